//! The fields at one position of a window's rows, as the cells of a column.

use super::scanner::{Cell, Dialect, Fields, Row};
use crate::options::shown;
use crate::text::Window;
use crate::text::cells::{Cells, Misfit, Widened, nulls_at};
use crate::text::column::Column;
use crate::text::spelling::Spelling;
use std::ops::Range;
use tabquery_columns::{COPY_BLOCK, Data, Ranges, Strings, Type, Value, Vector, copy_range, copy_short, places_of};

pub struct CsvCells<'a> {
    pub window: Window<'a>,
    pub fields: &'a Fields,
    pub rows: &'a [Row],
    pub position: usize,
    pub dialect: Dialect,
    pub spelling: &'a Spelling,
    /// Empty if NULL is spelled as an empty field.
    pub null_markers: &'a [Vec<u8>],
}

impl CsvCells<'_> {
    fn is_marker(&self, text: &[u8]) -> bool {
        self.null_markers.iter().any(|marker| marker == text)
    }

    /// Copies values from row `first` on, after `offsets[0]`, for as long as they are short, not NULL and free of
    /// doubled quotes. Gives their number. This loop makes no call, which would cost it its registers.
    #[inline(never)]
    fn copy_usual(&self, first: usize, out: &mut [u8], offsets: &mut [u32]) -> usize {
        let (starts, position, text, quote) =
            (self.fields.starts(), self.position, self.window.text, self.dialect.quote);
        let mut end = offsets[0] as usize;
        let mut copy = |(row, offset): (&Row, &mut u32)| {
            let mut field = Some(row.field(starts, position)).filter(|field| field.start < field.end)?;
            let block = text.get(field.start..)?.first_chunk::<COPY_BLOCK>()?;
            if Some(block[0]) == quote {
                let last = Some(field.end - field.start - 1).filter(|last| *last < COPY_BLOCK)?;
                ((places_of(block[0], block) >> 1).trailing_zeros() as usize + 1 == last).then_some(())?;
                field = field.start + 1..field.end - 1;
            }
            end = copy_short(out, end, text, field)?;
            *offset = end as u32;
            Some(())
        };
        let rows = &self.rows[first..];
        rows.iter().zip(&mut offsets[1..]).position(|next| copy(next).is_none()).unwrap_or(rows.len())
    }

    fn is_quoted(&self, row: Row) -> bool {
        matches!(self.dialect.cell(self.window.text, self.fields.range(row, self.position)), Cell::Quoted(_))
    }
}

impl Cells for CsvCells<'_> {
    fn text(&self) -> &[u8] {
        self.window.text
    }

    fn spelling(&self) -> &Spelling {
        self.spelling
    }

    fn has_null_markers(&self) -> bool {
        !self.null_markers.is_empty()
    }

    #[inline(always)]
    fn ranges(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        let (starts, position, text) = (self.fields.starts(), self.position, self.window.text);
        let quote = self.dialect.quote.filter(|_| self.fields.has_quotes);
        self.rows.iter().map(
            #[inline(always)]
            move |row| {
                let mut field = row.field(starts, position);
                if let Some(quote) = quote
                    && matches!(text[field.clone()], [first, .., last] if first == quote && last == quote)
                {
                    field = field.start + 1..field.end - 1;
                }
                (!field.is_empty()).then_some(field)
            },
        )
    }

    #[inline(never)]
    fn value(&self, index: usize, column: &mut Column, misfits: &mut Vec<Misfit>) -> Result<Value, Widened> {
        let (text, row, position) = (self.window.text, self.rows[index], self.position);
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
        if cell.trim_ascii().is_empty() && !(cell.is_empty() && *column.ty() == Type::Bytes && self.is_quoted(row)) {
            return Ok(Value::Null);
        }
        let line = || self.window.line_of(self.fields.start(row));
        if let Some(value) = column.read_or_widen(cell, self.spelling, &line)? {
            return Ok(value);
        }
        misfits.push(Misfit { row: index, fault: format!("could not parse {} as {}", shown(cell), column.ty()) });
        Ok(Value::Null)
    }

    #[inline(never)]
    fn strings(&self, misfits: &mut Vec<Misfit>) -> Vector {
        let (text, position) = (self.window.text, self.position);
        let total: usize = self.rows.iter().map(|row| self.fields.range(*row, position).len()).sum();
        let (mut bytes, mut offsets) = (vec![0; total + COPY_BLOCK], vec![0; self.rows.len() + 1]);
        let (mut null_rows, mut end) = (Vec::new(), 0);
        let mut index = 0;
        loop {
            if self.null_markers.is_empty() && !self.dialect.is_padded {
                index += self.copy_usual(index, &mut bytes, &mut offsets[index..]);
                end = offsets[index] as usize;
            }
            let Some(row) = self.rows.get(index) else { break };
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
            index += 1;
            offsets[index] = end as u32;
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
