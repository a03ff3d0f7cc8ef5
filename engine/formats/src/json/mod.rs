//! JSON records: one object after another, or one array of objects. Also the values of query parameters.
//!
//! [`tape`] finds each window's values, [`shape`] knows their types, and [`read`] makes vectors of them.

mod cells;
mod keys;
mod read;
mod shape;
mod tape;
pub mod writer;

use crate::options::{ReadOptions, Report, Wanted, shown};
use crate::text::column::settle;
use crate::text::spelling::Spelling;
use crate::text::stream::TextStream;
use crate::text::{Parser, TextReader, Window};
use read::Reading;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use shape::{Context, Origin, Shape};
use std::collections::BTreeMap;
use tabquery_columns::{Batch, Data, Error, Field, Result, Type, Value, memory};
use tape::{BYTES_PER_BYTE, Kind, NodeId, Tape};

/// Where the reader is in the file's outermost structure.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    BeforeElement,
    AfterElement,
}

struct JsonParser {
    root: Shape,
    context: Context,
    /// The positions and names of the REQUIRED columns.
    required: Vec<(usize, String)>,
    max_bad_records: u64,
    place: Place,
    has_changed: bool,
}

/// How the lines start that people paste above JSON.
const REMARKS: [&[u8]; 4] = [b"```", b"//", b"/*", b"#"];

/// Whether the text starts as JSON records do. Remarks are passed over here, so that they get JSON's error.
pub fn is_json(start: &[u8]) -> bool {
    let lines = start.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let rest = lines.skip_while(|line| line.is_empty() || REMARKS.iter().any(|mark| line.starts_with(mark)));
    let mut significant = rest.flatten().filter(|byte| !byte.is_ascii_whitespace());
    match (significant.next(), significant.next()) {
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']' | b'[')) => true,
        // A list of plain values, unlike a CSV header such as `[2024],[2025]`, is valid as far as it goes.
        (Some(b'['), _) => serde_json::from_slice::<IgnoredAny>(start).err().is_none_or(|error| error.is_eof()),
        _ => false,
    }
}

pub fn open(stream: TextStream, options: &ReadOptions, wanted: Option<&[Wanted]>) -> Result<TextReader> {
    let origin = if options.is_from_objects { Origin::Objects } else { Origin::File };
    let context = Context::new(origin, Spelling::new(options, None)?, options.ignore_unknown_values);
    let given = |wanted: &[Wanted]| Shape::given(&Type::structure(wanted.iter().map(Wanted::field)), &context);
    let required = wanted.unwrap_or_default().iter().enumerate().filter(|(_, column)| column.is_required);
    let parser = JsonParser {
        root: wanted.map_or_else(Shape::guessed, given),
        required: required.map(|(at, column)| (at, column.name.clone())).collect(),
        context,
        max_bad_records: options.max_bad_records,
        place: Place::Outside,
        has_changed: false,
    };
    Ok(TextReader::new(stream, Box::new(parser), 0, b'\n'))
}

/// A parameter as the client writes it. Without `ty`, its type is that of its JavaScript value.
pub fn read_parameter(json: &str, ty: Option<&Type>) -> Result<(Type, Value)> {
    let mut context = Context::new(Origin::Parameter, Spelling::new(&ReadOptions::default(), None)?, false);
    let mut shape = ty.map_or_else(Shape::guessed, |ty| Shape::given(ty, &context));
    memory::reserve(BYTES_PER_BYTE * json.len() as u64)?;
    let mut tape = Tape::new(json, true);
    let id = tape.scan(0).ok_or_else(|| Error::invalid("invalid JSON"))?;
    let window = Window { text: tape.text, is_last: true, first_line: 1, line_end: b'\n' };
    let mut reading = Reading { window, tape: &tape, context: &mut context, faults: Vec::new() };
    let vector = reading.vector(&mut shape, &[id], 0)?;
    match reading.faults.into_iter().min_by_key(|fault| fault.node) {
        Some(fault) => Err(Error::invalid(fault.describe())),
        None => Ok((shape.ty(&Type::Int64), vector.value(0))),
    }
}

/// A window's complete records.
struct Records<'a> {
    tape: Tape<'a>,
    objects: Vec<NodeId>,
    /// What is wrong with each bad record, by its offset.
    faults: BTreeMap<usize, String>,
    /// The bytes that they all take.
    used: usize,
}

impl JsonParser {
    fn split<'a>(&mut self, window: Window<'a>) -> Result<Records<'a>> {
        // The window may end inside a character, which cannot be part of a complete record.
        let valid = match simdutf8::compat::from_utf8(window.text) {
            Err(error) if error.error_len().is_none() && !window.is_last => error.valid_up_to(),
            _ => window.text.len(),
        };
        let text = window.check_utf8(valid)?;
        let fatal =
            |at, fault: &str| Error::invalid(format!("Error while reading data, line {}: {fault}", window.line_of(at)));
        let mut tape = Tape::new(text, self.context.origin != Origin::File);
        let (mut objects, mut faults, mut at) = (Vec::new(), BTreeMap::new(), 0);
        while faults.len() as u64 <= self.max_bad_records {
            at = text.len() - text[at..].trim_ascii_start().len();
            let rest = &text[at..];
            let punctuation = match (self.place, rest.as_bytes().first()) {
                (Place::Outside, None) => break,
                (_, None) if window.is_last => return Err(fatal(at, "the array of records is never closed")),
                (_, None) => break,
                (Place::Outside, Some(b'[')) | (Place::AfterElement, Some(b',')) => Some(Place::BeforeElement),
                (Place::BeforeElement | Place::AfterElement, Some(b']')) => Some(Place::Outside),
                (Place::AfterElement, _) => return Err(fatal(at, "invalid JSON: expected `,` or `]`")),
                _ => None,
            };
            if let Some(place) = punctuation {
                (self.place, at) = (place, at + 1);
                continue;
            }
            if let Some(id) = tape.scan(at).filter(|id| tape.node(*id).kind == Kind::Object) {
                objects.push(id);
                at = tape.node(id).range().end;
            } else {
                let (length, fault) = match serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next() {
                    Some(Ok(raw)) if window.is_last || raw.get().len() < rest.len() => (
                        raw.get().len(),
                        format!("a record must be a JSON object, but is {}", shown(raw.get().as_bytes())),
                    ),
                    // A number cut off by the window's end is reported as invalid and not as early, so wait for its line.
                    Some(Err(error)) if window.is_last || (!error.is_eof() && end_of(&error, rest) < rest.len()) => {
                        if self.place != Place::Outside {
                            return Err(fatal(at + end_of(&error, rest).saturating_sub(1), &describe(&error, rest)));
                        }
                        let length = rest.find('\n').unwrap_or(rest.len());
                        if length == rest.len() && !window.is_last {
                            break;
                        }
                        (length, format!("{}, in {}", describe(&error, rest), shown(&rest.as_bytes()[..length])))
                    }
                    _ => break,
                };
                faults.insert(at, fault);
                at += length;
            }
            if self.place == Place::BeforeElement {
                self.place = Place::AfterElement;
            }
        }
        Ok(Records { tape, objects, faults, used: at })
    }
}

/// The offset just past the byte of `text` that is at fault.
fn end_of(error: &serde_json::Error, text: &str) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    (line_start + error.column()).min(text.len())
}

/// The cause, without serde_json's position, which counts from the start of a record.
fn describe(error: &serde_json::Error, text: &str) -> String {
    let (before, rest) = text.as_bytes().split_at(end_of(error, text).saturating_sub(1));
    let message = error.to_string();
    let cause = match rest {
        _ if error.is_eof() => "the file ends inside a record",
        [b'`', ..] => "remove the Markdown fence",
        [b'/' | b'#', ..] => "comments are not allowed",
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => "NaN and Infinity must be in quotes",
        [b'}' | b']', ..] if before.trim_ascii_end().ends_with(b",") => "remove the comma before the closing bracket",
        [b'\'', ..] => "strings and keys must be in double quotes",
        _ => message.split(" at line ").next().unwrap_or_default(),
    };
    format!("invalid JSON: {cause}")
}

impl Parser for JsonParser {
    fn parse(&mut self, window: Window, report: &mut Report) -> Result<(Batch, usize)> {
        memory::reserve(BYTES_PER_BYTE * window.text.len() as u64)?;
        let Records { tape, objects, mut faults, used } = self.split(window)?;
        let mut reading = Reading { window, tape: &tape, context: &mut self.context, faults: Vec::new() };
        let records = reading.vector(&mut self.root, &objects, 0)?;
        let columns = if let Data::Struct(columns) = records.data() { columns.to_vec() } else { Vec::new() };
        let mut batch = Batch::new(objects.len(), columns);

        let start_of = |row: usize| tape.node(objects[row]).range().start;
        // Each record's first fault in the text is the one that counts.
        let by_node: BTreeMap<NodeId, read::Fault> =
            reading.faults.into_iter().rev().map(|fault| (fault.node, fault)).collect();
        for (node, fault) in by_node {
            faults.entry(start_of(objects.partition_point(|id| *id <= node) - 1)).or_insert_with(|| fault.describe());
        }
        for (at, name) in self.required.iter().filter(|(at, _)| batch.columns[*at].logical_nulls().is_some()) {
            for row in (0..batch.rows).filter(|row| batch.columns[*at].is_null(*row)) {
                faults.entry(start_of(row)).or_insert_with(|| format!("field {name} is REQUIRED, but has no value"));
            }
        }
        for (start, fault) in &faults {
            report.reject(self.max_bad_records, &|| window.line_of(*start), fault)?;
        }
        if !faults.is_empty() {
            let good = (0..batch.rows as u32).filter(|row| !faults.contains_key(&start_of(*row as usize)));
            batch = batch.take(&good.collect::<Vec<_>>());
        }
        self.has_changed |= std::mem::take(&mut self.context.has_changed);
        Ok((batch, used))
    }

    fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    fn settle(&mut self, report: &mut Report) -> Result<()> {
        if self.place != Place::Outside {
            return Err(Error::invalid("Error while reading data: the array of records is never closed"));
        }
        if self.fields().is_empty() {
            return Err(Error::invalid(
                "There is no record with a field, so no schema can be detected. Give a schema.",
            ));
        }
        self.root.settle_empty_records(true, &mut self.context);
        let mut columns = Vec::new();
        self.root.collect_columns(String::new(), &mut columns);
        settle(&mut columns, report)?;
        let changes = columns.into_iter().map(|(_, column)| std::mem::take(&mut column.has_changed));
        self.has_changed =
            changes.filter(|has_changed| *has_changed).count() > 0 || std::mem::take(&mut self.context.has_changed);
        Ok(())
    }

    fn is_settled(&self) -> bool {
        false
    }

    fn rewind(&mut self) {
        self.place = Place::Outside;
    }

    fn fields(&self) -> Vec<Field> {
        self.root.ty(&Type::String).fields().to_vec()
    }
}
