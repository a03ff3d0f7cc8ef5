//! One column of a window's rows to a vector. The usual spellings have loops of their own; any other goes through
//! [`Column::read`].

use super::digits::{plain, printed_float};
use super::scanner::{Cell, Dialect, Fields, Row};
use crate::options::shown;
use crate::text::Window;
use crate::text::column::Column;
use crate::text::spelling::Spelling;
use std::ops::Range;
use tabquery_columns::{
    Builder, COPY_BLOCK, Data, Native, NullBuffer, Ranges, Strings, Type, Value, Vector, bits, copy_range,
};
use tabquery_functions::text::{parse_date, parse_datetime, parse_int, parse_timestamp};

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
            let (text, separator) = (self.window.text, column.reading().convention.separator());
            let is_plain = self.null_markers.is_empty() && self.spelling.format_of(column.ty()).is_none();
            let outcome = match column.ty() {
                Type::String if !column.is_blank => Ok(self.strings(position, misfits)),
                Type::String => self.blanks(position, column, misfits),
                Type::Int64 if is_plain => self.natives(position, column, misfits, Value::as_int, |field, _| {
                    let long = || {
                        matches!(text[field.clone()], [b'1'..=b'9', .., b'0'..=b'9'])
                            .then(|| parse_int(&text[field.clone()]))?
                    };
                    plain(text, field.clone(), None).map(|number| number.units).or_else(long)
                }),
                // Until the separator is proved, every value that has one must be weighed.
                Type::Float64 if is_plain => {
                    self.natives(position, column, misfits, Value::as_float, |field, is_proved| {
                        let short = plain(text, field.clone(), is_proved.then_some(separator))
                            .and_then(|number| number.to_float());
                        short.or_else(|| (is_proved && separator == b'.').then(|| printed_float(&text[field]))?)
                    })
                }
                Type::Numeric if is_plain => self.natives(position, column, misfits, as_numeric, |field, is_proved| {
                    plain(text, field, is_proved.then_some(separator))?.to_numeric()
                }),
                Type::Date if is_plain => self.natives(position, column, misfits, Value::as_int, |field, _| {
                    Some(&text[field]).filter(|date| date.len() == 10 && date[4] == b'-').and_then(parse_date)
                }),
                Type::Timestamp if is_plain => self.natives(position, column, misfits, Value::as_int, |field, _| {
                    parse_timestamp(Some(&text[field]).filter(|moment| is_iso(moment))?, self.spelling.zone())
                }),
                Type::DateTime if is_plain => self.natives(position, column, misfits, Value::as_int, |field, _| {
                    Some(&text[field]).filter(|moment| is_iso(moment)).and_then(parse_datetime)
                }),
                _ => self.values(position, column, misfits),
            };
            if let Ok(vector) = outcome {
                return vector;
            }
        }
    }

    /// `usual` reads a field's range of the text, and is told whether the column's convention is proved.
    #[inline(never)]
    fn natives<T: Native>(
        &self,
        position: usize,
        column: &mut Column,
        misfits: &mut Vec<Misfit>,
        from_value: fn(&Value) -> Option<T>,
        usual: impl Fn(Range<usize>, bool) -> Option<T>,
    ) -> Result<Vector, Widened> {
        let (mut values, mut null_rows) = (vec![T::default(); self.rows.len()], Vec::new());
        for (index, (row, slot)) in self.rows.iter().zip(&mut values).enumerate() {
            let mut field = self.fields.range(*row, position);
            if let Some(quote) = self.dialect.quote
                && matches!(self.window.text[field.clone()], [first, .., last] if first == quote && last == quote)
            {
                field = field.start + 1..field.end - 1;
            }
            let value = match usual(field.clone(), column.is_proved) {
                None if !field.is_empty() => from_value(&self.value(index, position, column, misfits)?),
                value => value,
            };
            *slot = value.unwrap_or_else(|| {
                null_rows.push(index as u32);
                T::default()
            });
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

    #[inline(never)]
    fn strings(&self, position: usize, misfits: &mut Vec<Misfit>) -> Vector {
        let text = self.window.text;
        let total: usize = self.rows.iter().map(|row| self.fields.range(*row, position).len()).sum();
        let (mut bytes, mut offsets) = (vec![0; total + COPY_BLOCK], vec![0; self.rows.len() + 1]);
        let (mut null_rows, mut end) = (Vec::new(), 0);
        for (index, (row, offset)) in self.rows.iter().zip(&mut offsets[1..]).enumerate() {
            let range = self.fields.range(*row, position);
            let written = match self.dialect.cell(text, range.clone()) {
                Cell::Bare(bare) => {
                    let is_null = match self.null_markers {
                        [] => bare.is_empty(),
                        _ => position >= row.count as usize || self.is_marker(&text[bare.clone()]),
                    };
                    null_rows.extend(is_null.then_some(index as u32));
                    Some(if is_null { end } else { copy_range(&mut bytes, end, text, bare) })
                }
                Cell::Quoted(inner) => self.dialect.unescape(text, inner, &mut bytes, end),
                Cell::Malformed => None,
            };
            end = written.unwrap_or_else(|| {
                misfits.push(Misfit { row: index, fault: text_after_quote(&text[range]) });
                end
            });
            *offset = end as u32;
        }
        let strings = Strings { ranges: Ranges::from_offsets(offsets), bytes: bytes.into() };
        Vector::new(Data::Bytes(strings), nulls_at(&null_rows, self.rows.len()))
    }
}

#[cold]
fn text_after_quote(field: &[u8]) -> String {
    format!(
        "{} has text after a closing quote. Double a quote that is inside a quoted value, or set quote to \"\" if the \
         file does not use quoting",
        shown(field)
    )
}

fn as_numeric(value: &Value) -> Option<i128> {
    if let Value::Numeric(units) = value { Some(*units) } else { None }
}

/// Whether it starts like `2024-01-31 13:05:09`, without a leap second.
#[inline]
fn is_iso(text: &[u8]) -> bool {
    text.first_chunk::<19>().is_some_and(|start| start[4] == b'-' && start[16] == b':' && start[17] < b'6')
}
