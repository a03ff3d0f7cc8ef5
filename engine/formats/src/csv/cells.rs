//! One column of a window's rows to a vector. The usual spellings have loops of their own; any other goes through
//! [`Column::read`].

use super::scanner::{Cell, Dialect, Fields, Row};
use crate::options::shown;
use crate::text::Window;
use crate::text::column::Column;
use crate::text::numbers::{plain_float, plain_int};
use crate::text::spelling::Spelling;
use tabquery_columns::{Builder, COPY_BLOCK, Data, Native, NullBuffer, StringsBuilder, Type, Value, Vector, bits};
use tabquery_functions::text::parse_date;

/// The rows of a window, ready to be read by column.
pub struct Cells<'a> {
    pub window: Window<'a>,
    pub fields: &'a Fields,
    pub rows: &'a [Row],
    pub dialect: Dialect,
    pub spelling: &'a Spelling,
    /// Empty if NULL is spelled as an empty field.
    pub null_markers: &'a [Vec<u8>],
}

/// Why a value cannot be loaded.
pub struct Misfit {
    pub row: usize,
    pub fault: String,
}

/// The column moved to another reading, and has to be read again.
struct Widened;

fn nulls_at(rows: &[u32], len: usize) -> Option<NullBuffer> {
    (!rows.is_empty()).then(|| NullBuffer::new(!&bits::from_rows(rows, len)))
}

impl Cells<'_> {
    /// Reads the field at `position` of each row. A value that does not fit is NULL, and is added to `misfits`.
    pub fn read(&self, position: usize, column: &mut Column, misfits: &mut Vec<Misfit>) -> Vector {
        loop {
            misfits.clear();
            let separator = column.reading().convention.separator();
            let is_plain = self.null_markers.is_empty() && self.spelling.format_of(column.ty()).is_none();
            let outcome = match column.ty() {
                Type::String if !column.is_blank => Ok(self.strings(position, misfits)),
                Type::String => self.blanks(position, column, misfits),
                Type::Int64 if is_plain => {
                    self.natives(position, column, misfits, Value::as_int, |text, _| plain_int(text))
                }
                Type::Float64 if is_plain => {
                    // Until the separator is proved, every value that has one must be weighed.
                    let plain = |text: &[u8], is_proved: bool| plain_float(text, is_proved.then_some(separator));
                    self.natives(position, column, misfits, Value::as_float, plain)
                }
                Type::Date if is_plain => {
                    let plain =
                        |text: &[u8], _| if text.len() == 10 && text[4] == b'-' { parse_date(text) } else { None };
                    self.natives(position, column, misfits, Value::as_int, plain)
                }
                _ => self.values(position, column, misfits),
            };
            if let Ok(vector) = outcome {
                return vector;
            }
        }
    }

    #[inline(always)]
    fn natives<T: Native>(
        &self,
        position: usize,
        column: &mut Column,
        misfits: &mut Vec<Misfit>,
        from_value: fn(&Value) -> Option<T>,
        plain: impl Fn(&[u8], bool) -> Option<T>,
    ) -> Result<Vector, Widened> {
        let mut values = vec![T::default(); self.rows.len()];
        let mut null_rows = Vec::new();
        for (index, (row, slot)) in self.rows.iter().zip(&mut values).enumerate() {
            let text = &self.window.text[self.fields.range(*row, position)];
            *slot = match plain(text, column.is_proved) {
                Some(value) => value,
                None if text.is_empty() => {
                    null_rows.push(index as u32);
                    continue;
                }
                None => {
                    let unquoted =
                        self.dialect.quote.and_then(|quote| text.strip_prefix(&[quote])?.strip_suffix(&[quote]));
                    match unquoted.and_then(|text| plain(text, column.is_proved)) {
                        Some(value) => value,
                        None => from_value(&self.value(index, position, column, misfits)?).unwrap_or_else(|| {
                            null_rows.push(index as u32);
                            T::default()
                        }),
                    }
                }
            };
        }
        Ok(Vector::from_natives(values, nulls_at(&null_rows, self.rows.len())))
    }

    fn values(&self, position: usize, column: &mut Column, misfits: &mut Vec<Misfit>) -> Result<Vector, Widened> {
        let mut builder = Builder::new(column.ty());
        for index in 0..self.rows.len() {
            builder.push(&self.value(index, position, column, misfits)?);
        }
        Ok(builder.finish())
    }

    /// A column with no value so far is a STRING, until one turns up.
    fn blanks(&self, position: usize, column: &mut Column, misfits: &mut Vec<Misfit>) -> Result<Vector, Widened> {
        for index in 0..self.rows.len() {
            self.value(index, position, column, &mut Vec::new())?;
        }
        Ok(self.strings(position, misfits))
    }

    fn is_marker(&self, text: &[u8]) -> bool {
        self.null_markers.iter().any(|marker| marker == text)
    }

    #[inline(never)]
    fn value(
        &self,
        index: usize,
        position: usize,
        column: &mut Column,
        misfits: &mut Vec<Misfit>,
    ) -> Result<Value, Widened> {
        let (text, row) = (self.window.text, self.rows[index]);
        let range = self.fields.range(row, position);
        let unquoted;
        let cell = match self.dialect.cell(text, range.clone()) {
            Cell::Bare(bare) if self.is_marker(&text[bare.clone()]) => return Ok(Value::Null),
            Cell::Bare(bare) => &text[bare],
            _ => {
                unquoted = self.dialect.value(text, range);
                &unquoted
            }
        };
        if cell.trim_ascii().is_empty()
            && !(cell.is_empty() && *column.ty() == Type::Bytes && self.is_quoted(row, position))
        {
            return Ok(Value::Null);
        }
        let line = || self.window.line_of(self.fields.start(row));
        if let Some(value) = column.read(cell, self.spelling, &line) {
            return Ok(value);
        }
        if column.widen(cell, self.spelling, &line) {
            return Err(Widened);
        }
        misfits.push(Misfit { row: index, fault: format!("could not parse {} as {}", shown(cell), column.ty()) });
        Ok(Value::Null)
    }

    fn is_quoted(&self, row: Row, position: usize) -> bool {
        matches!(self.dialect.cell(self.window.text, self.fields.range(row, position)), Cell::Quoted(_))
    }

    fn strings(&self, position: usize, misfits: &mut Vec<Misfit>) -> Vector {
        let text = self.window.text;
        let total: usize = self.rows.iter().map(|row| self.fields.range(*row, position).len()).sum();
        let mut strings = StringsBuilder::with_capacity(self.rows.len(), total + COPY_BLOCK);
        let mut null_rows = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            let range = self.fields.range(*row, position);
            match self.dialect.cell(text, range.clone()) {
                Cell::Bare(bare) => {
                    let is_null = match self.null_markers {
                        [] => bare.is_empty(),
                        _ => position >= row.count as usize || self.is_marker(&text[bare.clone()]),
                    };
                    if is_null {
                        null_rows.push(index as u32);
                        strings.end_row();
                    } else {
                        strings.push_from(text, bare);
                    }
                }
                Cell::Quoted(inner) if self.dialect.unescape(&text[inner.clone()], &mut strings.bytes) => {
                    strings.end_row()
                }
                _ => {
                    let fault = format!(
                        "{} has text after a closing quote. Double a quote that is inside a quoted value, or set \
                         quote to \"\" if the file does not use quoting",
                        shown(&text[range])
                    );
                    misfits.push(Misfit { row: index, fault });
                    strings.end_row();
                }
            }
        }
        Vector::new(Data::Bytes(strings.finish()), nulls_at(&null_rows, self.rows.len()))
    }
}
