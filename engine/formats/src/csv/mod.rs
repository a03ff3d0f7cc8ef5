//! Delimited text. [`layout`] reads the start of the file, [`scanner`] finds each window's fields, and [`cells`]
//! turns them into vectors, a column at a time.

mod cells;
mod layout;
mod scanner;
pub mod writer;

use crate::names::{check_column_count, column_name, make_unique, name_key};
use crate::options::{ReadOptions, Report, Wanted, shown};
use crate::text::cells::{Misfit, read_column};
use crate::text::column::{Column, settle};
use crate::text::spelling::Spelling;
use crate::text::stream::TextStream;
use crate::text::{MOST_ROW_BYTES, Parser, TextReader, WINDOW_BYTES, Window, line_end_of};
use cells::CsvCells;
use layout::{Layout, find_dialect, find_layout};
use scanner::{Dialect, Fields, Row};
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Field, Result, Type, Vector, memory};

/// The layout is looked for in one step, which takes time for each line.
const MOST_OPENING_LINES: usize = 100_000;

struct CsvColumn {
    /// Empty if the file gives none.
    name: String,
    /// `None` for a wanted column that the header lacks.
    position: Option<usize>,
    is_required: bool,
    values: Column,
}

struct CsvParser {
    options: ReadOptions,
    dialect: Dialect,
    layout: Layout,
    spelling: Spelling,
    null_markers: Vec<Vec<u8>>,
    columns: Vec<CsvColumn>,
    is_detecting: bool,
    fields: Fields,
    blank_rows: u64,
    /// The latest row starts with a word such as Total.
    ends_in_total: bool,
}

fn null_markers(options: &ReadOptions) -> Vec<Vec<u8>> {
    let markers: Vec<Vec<u8>> =
        options.null_marker.iter().chain(&options.null_markers).map(|text| text.clone().into()).collect();
    if markers.iter().all(Vec::is_empty) { Vec::new() } else { markers }
}

/// With `only`, the reader gives just those of the wanted columns.
pub async fn open(
    mut stream: TextStream,
    options: &ReadOptions,
    (wanted, only): (Option<&[Wanted]>, Option<&[usize]>),
    report: &mut Report,
    task: &Task,
) -> Result<TextReader> {
    let mut length = WINDOW_BYTES / 4;
    let (dialect, spelling, layout, line_end) = loop {
        let (text, is_last) = stream.window(length, task).await?;
        memory::reserve(16 * text.len() as u64)?;
        let dialect = find_dialect(text, is_last, options)?;
        let spelling = Spelling::new(options, Some(dialect.delimiter))?;
        if let Some(layout) = find_layout((text, is_last), dialect, options, &spelling, wanted)? {
            let line_end = line_end_of(text);
            Window { text, is_last, first_line: 1, line_end }.check_utf8(layout.preamble)?;
            break (dialect, spelling, layout, line_end);
        }
        if memchr::memchr2_iter(b'\n', b'\r', text).count() / 2
            > MOST_OPENING_LINES.saturating_add(options.skip_leading_rows.unwrap_or(0))
        {
            return Err(Error::invalid(
                "The file has no row in its first 100,000 lines. They are blank, or a quote is never closed.",
            ));
        }
        if length >= MOST_ROW_BYTES {
            return Err(Error::invalid("The file's first rows are longer than 100 MiB. A quote may never be closed."));
        }
        length *= 4;
        task.checkpoint().await?;
    };
    report.detected.field_delimiter = Some(dialect.delimiter as char);
    report.detected.skip_leading_rows = Some(layout.skipped_rows);
    report.detected.has_header = Some(layout.header.is_some());

    let mut columns = match wanted {
        Some(wanted) => given_columns(wanted, &layout, options, &spelling)?,
        None => guessed_columns(&layout, &spelling)?,
    };
    if let Some(only) = only {
        let mut all: Vec<Option<CsvColumn>> = columns.into_iter().map(Some).collect();
        columns = only.iter().filter_map(|at| all[*at].take()).collect();
    }
    let preamble = layout.preamble;
    let parser = CsvParser {
        null_markers: null_markers(options),
        options: options.clone(),
        dialect,
        layout,
        spelling,
        columns,
        is_detecting: wanted.is_none(),
        fields: Fields::default(),
        blank_rows: 0,
        ends_in_total: false,
    };
    Ok(TextReader::new(stream, Box::new(parser), preamble, line_end))
}

fn guessed_columns(layout: &Layout, spelling: &Spelling) -> Result<Vec<CsvColumn>> {
    if layout.width == 0 {
        return Err(Error::invalid(
            "The file has no complete row, so no schema can be detected. Check it, or give a schema.",
        ));
    }
    check_column_count(layout.width)?;
    let readings: Rc<[_]> = spelling.readings(&spelling.detectable_types()).into();
    let column = |position: usize| CsvColumn {
        name: layout.header.as_ref().map_or(String::new(), |header| column_name(&header[position])),
        position: Some(position),
        is_required: false,
        values: Column::guessed(readings.clone()),
    };
    Ok((0..layout.width).map(column).collect())
}

/// Columns are filled in order, as in BigQuery, unless a header that was recognized by its names says otherwise.
fn given_columns(
    wanted: &[Wanted],
    layout: &Layout,
    options: &ReadOptions,
    spelling: &Spelling,
) -> Result<Vec<CsvColumn>> {
    let mut positions: Vec<Option<usize>> = (0..wanted.len()).map(Some).collect();
    if let Some(header) = layout.header.as_ref().filter(|_| options.skip_leading_rows.is_none()) {
        let mut keys: Vec<String> = header[..layout.width].iter().map(|heading| name_key(heading)).collect();
        make_unique(&mut keys);
        let position_of: std::collections::HashMap<&String, usize> = keys.iter().zip(0..).collect();
        positions = wanted.iter().map(|column| position_of.get(&name_key(&column.name)).copied()).collect();
        let is_in_order =
            positions.iter().zip(0..).all(|(position, at)| position.is_none_or(|position| position == at));
        if is_in_order && layout.width == wanted.len() {
            positions = (0..wanted.len()).map(Some).collect();
        } else if let Some(unknown) = (0..layout.width).find(|at| !positions.contains(&Some(*at)))
            && !options.ignore_unknown_values
        {
            return Err(Error::invalid(format!(
                "The file has a column {} that the schema lacks. Set ignoreUnknownValues to leave it out.",
                shown(header[unknown].as_bytes())
            )));
        }
    }
    if let Some(nested) = wanted.iter().find(|column| matches!(column.ty, Type::Array(_) | Type::Struct(_))) {
        return Err(Error::invalid(format!("CSV cannot hold the nested column {}. Use JSON or Parquet.", nested.name)));
    }
    let column = |(wanted, position): (&Wanted, _)| CsvColumn {
        name: wanted.name.clone(),
        position,
        is_required: wanted.is_required,
        values: Column::given(&wanted.ty, spelling),
    };
    Ok(wanted.iter().zip(positions).map(column).collect())
}

impl CsvParser {
    /// What is wrong with a row whose shape is not the usual one, if anything.
    #[cold]
    fn shape_fault(&self, text: &[u8], row: Row) -> Option<String> {
        let (count, width) = (row.count as usize, self.layout.width);
        let is_empty = |position| text[self.fields.range(row, position)].trim_ascii().is_empty();
        let advice = if count < width {
            (!self.options.allow_jagged_rows).then_some("allowJaggedRows to read missing values as NULL")?
        } else {
            let is_trailing = self.layout.has_trailing_delimiter && (width..count).all(is_empty);
            (!is_trailing && !self.options.ignore_unknown_values)
                .then_some("ignoreUnknownValues to drop the extra ones")?
        };
        let line = &text[self.fields.start(row)..self.fields.end(row) - 1];
        Some(format!("expected {width} columns but found {count} in {}. Mend the row, or set {advice}", shown(line)))
    }

    /// Splits the scanned rows into those to read and those at fault, and drops blank ones.
    fn sort_rows(&mut self, text: &[u8]) -> (Vec<Row>, Vec<(usize, String)>) {
        let (mut rows, mut faults) = (Vec::with_capacity(self.fields.rows.len()), Vec::new());
        let width = self.layout.width;
        for row in self.fields.rows.iter().copied() {
            let (start, count) = (self.fields.start(row), row.count as usize);
            let line = &text[start..self.fields.end(row) - 1];
            if line.is_empty() || (count == 1 && width > 1 && line.trim_ascii().is_empty()) {
                continue;
            }
            // Spreadsheets save an empty row as its delimiters. Under a schema it is a row of NULLs, as in BigQuery.
            if self.is_detecting && line.len() + 1 == count {
                self.blank_rows += 1;
                continue;
            }
            let is_usual = count == width
                || (count == width + 1
                    && self.layout.has_trailing_delimiter
                    && self.fields.range(row, width).is_empty());
            if !is_usual && let Some(fault) = self.shape_fault(text, row) {
                faults.push((start, fault));
            } else if self.options.allow_quoted_newlines == Some(false) && memchr::memchr2(b'\n', b'\r', line).is_some()
            {
                faults.push((start, "a quoted value has a line break, but allowQuotedNewlines is false".into()));
            } else {
                rows.push(row);
            }
            if faults.len() as u64 > self.options.max_bad_records {
                break;
            }
        }
        (rows, faults)
    }
}

impl Parser for CsvParser {
    fn parse(&mut self, window: Window, report: &mut Report) -> Result<(Batch, usize)> {
        let text = window.text;
        memory::reserve(16 * text.len() as u64)?;
        self.fields.scan(text, window.is_last, self.dialect);
        let mut used = self.fields.rows.last().map_or(0, |row| self.fields.end(*row).min(text.len()));
        window.check_utf8(used)?;
        let (rows, mut faults) = self.sort_rows(text);
        if let Some(last) = rows.last() {
            let first = self.dialect.value(text, self.fields.range(*last, 0)).to_ascii_lowercase();
            self.ends_in_total =
                [&b"total"[..], b"totals", b"total:", b"grand total", b"sum"].contains(&first.trim_ascii());
        }
        if self.fields.is_quote_open {
            faults.push((used, format!("a quote is never closed, in {}", shown(&text[used..]))));
            used = text.len();
        }
        memory::reserve(32 * rows.len() as u64 * self.columns.len() as u64)?;

        let (fields, spelling, null_markers) = (&self.fields, &self.spelling, &self.null_markers);
        let cells = |position| CsvCells {
            window,
            fields,
            rows: &rows,
            position,
            dialect: self.dialect,
            spelling,
            null_markers,
        };
        let mut bad_rows = std::collections::BTreeMap::new();
        let mut vectors = Vec::with_capacity(self.columns.len());
        for column in &mut self.columns {
            let mut misfits = Vec::new();
            let vector = match column.position {
                Some(position) => read_column(&cells(position), &mut column.values, &mut misfits),
                None => Vector::null(column.values.ty(), rows.len()),
            };
            if column.is_required && vector.logical_nulls().is_some() {
                let null_rows = (0..rows.len()).filter(|row| vector.is_null(*row));
                misfits.extend(
                    null_rows.map(|row| Misfit { row, fault: "the column is REQUIRED, but has no value".into() }),
                );
            }
            let number = column.position.map_or(String::new(), |position| format!(" {}", position + 1));
            for Misfit { row, fault } in misfits {
                let name = if column.name.is_empty() { String::new() } else { format!(" ({})", column.name) };
                let is_top = window.first_line == 1 && row == 0 && self.layout.skipped_rows == 0;
                let advice = if is_top { ". If this row is a header, set skipLeadingRows to 1" } else { "" };
                bad_rows.entry(row).or_insert_with(|| format!("column{number}{name}: {fault}{advice}"));
            }
            vectors.push(vector);
        }

        let mut batch = Batch::new(rows.len(), vectors);
        if !bad_rows.is_empty() {
            batch = batch.take(
                &(0..rows.len() as u32).filter(|row| !bad_rows.contains_key(&(*row as usize))).collect::<Vec<_>>(),
            );
        }
        faults.extend(bad_rows.into_iter().map(|(row, fault)| (fields.start(rows[row]), fault)));
        faults.sort_by_key(|(start, _)| *start);
        for (start, fault) in faults {
            report.reject(self.options.max_bad_records, &|| window.line_of(start), &fault)?;
        }
        Ok((batch, used))
    }

    fn take_change(&mut self) -> bool {
        self.columns.iter_mut().fold(false, |any, column| any | std::mem::take(&mut column.values.has_changed))
    }

    fn settle(&mut self, report: &mut Report) -> Result<()> {
        let names = self.fields().into_iter().map(|field| field.name);
        settle(&mut names.zip(self.columns.iter_mut().map(|column| &mut column.values)).collect::<Vec<_>>(), report)?;
        if self.ends_in_total {
            report.detected.notes.push("The last row looks like a total, and was loaded as data.".into());
        }
        if self.blank_rows > 0 {
            report.detected.notes.push(format!("Rows with only delimiters were left out: {}.", self.blank_rows));
        }
        Ok(())
    }

    fn is_settled(&self) -> bool {
        self.columns.iter().all(|column| column.values.is_settled())
    }

    fn rewind(&mut self) {
        self.blank_rows = 0;
    }

    fn fields(&self) -> Vec<Field> {
        let field = |(at, column): (usize, &CsvColumn)| {
            let ty = column.values.ty().clone();
            let kind = if ty == Type::Float64 { "double".into() } else { ty.kind_name().to_lowercase() };
            Field::new(if column.name.is_empty() { format!("{kind}_field_{at}") } else { column.name.clone() }, ty)
        };
        let mut fields: Vec<Field> = self.columns.iter().enumerate().map(field).collect();
        make_unique(fields.iter_mut().map(|field| &mut field.name));
        fields
    }
}
