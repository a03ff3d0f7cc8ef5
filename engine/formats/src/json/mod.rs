//! JSON records: one object after another, or one array of objects. Also the values of query parameters.

mod shape;
mod tree;
pub mod writer;

use crate::options::{ReadOptions, Report, Wanted, shown};
use crate::text::column::settle;
use crate::text::spelling::Spelling;
use crate::text::stream::TextStream;
use crate::text::{Parser, TextReader, Window};
use serde_json::value::RawValue;
use shape::{Context, Origin, Shape};
use tabquery_columns::{Batch, Error, Field, Result, Type, Value, Vector, memory};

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
    /// The positions of the REQUIRED columns.
    required: Vec<usize>,
    max_bad_records: u64,
    place: Place,
    has_changed: bool,
}

pub fn open(stream: TextStream, options: &ReadOptions, wanted: Option<&[Wanted]>) -> Result<TextReader> {
    let origin = if options.is_from_objects { Origin::Objects } else { Origin::File };
    let context = Context::new(origin, Spelling::new(options, None)?, options.ignore_unknown_values);
    let given = |wanted: &[Wanted]| Shape::given(&Type::structure(wanted.iter().map(Wanted::field)), &context);
    let required = wanted.unwrap_or_default().iter().enumerate().filter(|(_, column)| column.is_required);
    let parser = JsonParser {
        root: wanted.map_or_else(Shape::guessed, given),
        required: required.map(|(at, _)| at).collect(),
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
    let raw: &RawValue = serde_json::from_str(json).map_err(|error| Error::invalid(tree::describe(&error)))?;
    loop {
        let value = shape.convert(raw, 0, &mut context, &|| 1).map_err(|fault| Error::invalid(fault.describe()))?;
        if !std::mem::take(&mut context.has_changed) {
            return Ok((shape.ty(&Type::Int64), value));
        }
    }
}

/// A record's offset, and its text or what is wrong with it.
type Record<'a> = (usize, Result<&'a RawValue, String>);

impl JsonParser {
    /// The window's complete records, and the bytes that they take.
    fn split<'a>(&mut self, window: Window<'a>) -> Result<(Vec<Record<'a>>, usize)> {
        // The window may end inside a character, which cannot be part of a complete record.
        let valid = match simdutf8::compat::from_utf8(window.text) {
            Err(error) if error.error_len().is_none() && !window.is_last => error.valid_up_to(),
            _ => window.text.len(),
        };
        let text = window.check_utf8(valid)?;
        let fatal =
            |at, fault: &str| Error::invalid(format!("Error while reading data, line {}: {fault}", window.line_of(at)));
        let (mut records, mut at) = (Vec::new(), 0);
        loop {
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
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
            match values.next() {
                Some(Ok(raw)) if window.is_last || raw.get().len() < rest.len() => {
                    let is_object = raw.get().starts_with('{');
                    let fault = || format!("a record must be a JSON object, but is {}", shown(raw.get().as_bytes()));
                    records.push((at, if is_object { Ok(raw) } else { Err(fault()) }));
                    at += raw.get().len();
                    if self.place == Place::BeforeElement {
                        self.place = Place::AfterElement;
                    }
                }
                // A number cut off by the window's end is reported as invalid and not as early, so wait for its line.
                Some(Err(error)) if window.is_last || (!error.is_eof() && is_inside(&error, rest)) => {
                    if self.place != Place::Outside {
                        return Err(fatal(at, &tree::describe(&error)));
                    }
                    let length = rest.find('\n').unwrap_or(rest.len());
                    if length == rest.len() && !window.is_last {
                        break;
                    }
                    records.push((
                        at,
                        Err(format!("{}, in {}", tree::describe(&error), shown(&rest.as_bytes()[..length]))),
                    ));
                    at += length;
                }
                _ => break,
            }
            if records.last().is_some_and(|(_, record)| record.is_err()) && self.max_bad_records == 0 {
                break;
            }
        }
        Ok((records, at))
    }
}

/// Whether the error lies before the last byte of `text`.
fn is_inside(error: &serde_json::Error, text: &str) -> bool {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    line_start + error.column() < text.len()
}

impl Parser for JsonParser {
    fn parse(&mut self, window: Window, report: &mut Report) -> Result<(Batch, usize)> {
        let (records, used) = self.split(window)?;
        memory::reserve(32 * used as u64)?;
        let mut rows = Vec::with_capacity(records.len());
        loop {
            rows.clear();
            for (at, record) in &records {
                let line = || window.line_of(*at);
                let convert =
                    |raw| self.root.convert(raw, 0, &mut self.context, &line).map_err(|fault| fault.describe());
                rows.push(record.clone().and_then(convert));
                memory::reserve(0)?;
            }
            if !std::mem::take(&mut self.context.has_changed) {
                break;
            }
            self.has_changed = true;
        }

        let fields = self.fields();
        let mut good = Vec::with_capacity(rows.len());
        for ((at, _), row) in records.iter().zip(rows) {
            let row = row.and_then(|row| match self.required.iter().find(|column| row.items()[**column].is_null()) {
                Some(column) => Err(format!("field {} is REQUIRED, but has no value", fields[*column].name)),
                None => Ok(row),
            });
            match row {
                Ok(row) => good.push(row),
                Err(fault) => report.reject(self.max_bad_records, &|| window.line_of(*at), &fault)?,
            }
        }
        let column = |(at, field): (usize, &Field)| {
            memory::reserve(0)?;
            Ok(Vector::from_values(&field.ty, good.iter().map(|row| &row.items()[at])))
        };
        Ok((Batch::new(good.len(), fields.iter().enumerate().map(column).collect::<Result<_>>()?), used))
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
