//! One column of a window's values to a vector. The usual spellings have loops of their own; any other goes through
//! [`Column::read`].

use super::column::Column;
use super::digits::{plain, printed_float};
use super::spelling::Spelling;
use std::ops::Range;
use tabquery_columns::{Builder, Native, NullBuffer, Type, Value, Vector, bits};
use tabquery_functions::text::{parse_date, parse_datetime, parse_int, parse_timestamp};

/// Why a value cannot be loaded.
pub struct Misfit {
    pub row: usize,
    pub fault: String,
}

/// The column moved to another reading, and has to be read again.
pub struct Widened;

/// The values of one column, as they lie in a window.
pub trait Cells {
    fn text(&self) -> &[u8];

    fn spelling(&self) -> &Spelling;

    /// Whether some word stands for NULL, so that no value may be taken at its face.
    fn has_null_markers(&self) -> bool;

    /// Each row's text without its quotes, or `None` for a NULL. Whatever is unusual in it is left to [`Self::value`].
    fn ranges(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>>;

    fn value(&self, row: usize, column: &mut Column, misfits: &mut Vec<Misfit>) -> Result<Value, Widened>;

    fn strings(&self, misfits: &mut Vec<Misfit>) -> Vector;
}

pub fn nulls_at(rows: &[u32], len: usize) -> Option<NullBuffer> {
    (!rows.is_empty()).then(|| NullBuffer::new(!&bits::from_rows(rows, len)))
}

/// A value that does not fit is NULL, and is added to `misfits`.
pub fn read_column(cells: &impl Cells, column: &mut Column, misfits: &mut Vec<Misfit>) -> Vector {
    loop {
        misfits.clear();
        let (text, separator) = (cells.text(), column.reading().convention.separator());
        let is_plain = !cells.has_null_markers() && cells.spelling().format_of(column.ty()).is_none();
        let outcome = match column.ty() {
            Type::String if !column.is_blank => Ok(cells.strings(misfits)),
            // A column with no value so far is a STRING, until one turns up.
            Type::String => (0..cells.ranges().len())
                .try_for_each(|row| cells.value(row, column, &mut Vec::new()).map(drop))
                .map(|()| cells.strings(misfits)),
            Type::Int64 if is_plain => natives(cells, column, misfits, Value::as_int, |field, _| {
                let long = || {
                    matches!(text[field.clone()], [b'1'..=b'9', .., b'0'..=b'9'])
                        .then(|| parse_int(&text[field.clone()]))?
                };
                plain(text, field.clone(), None).map(|number| number.units).or_else(long)
            }),
            // Until the separator is proved, every value that has one must be weighed.
            Type::Float64 if is_plain => natives(cells, column, misfits, Value::as_float, |field, is_proved| {
                let short =
                    plain(text, field.clone(), is_proved.then_some(separator)).and_then(|number| number.to_float());
                short.or_else(|| (is_proved && separator == b'.').then(|| printed_float(&text[field]))?)
            }),
            Type::Numeric if is_plain => natives(cells, column, misfits, as_numeric, |field, is_proved| {
                plain(text, field, is_proved.then_some(separator))?.to_numeric()
            }),
            Type::Date if is_plain => natives(cells, column, misfits, Value::as_int, |field, _| {
                Some(&text[field]).filter(|date| date.len() == 10 && date[4] == b'-').and_then(parse_date)
            }),
            Type::Timestamp if is_plain => natives(cells, column, misfits, Value::as_int, |field, _| {
                parse_timestamp(Some(&text[field]).filter(|moment| is_iso(moment))?, cells.spelling().zone())
            }),
            Type::DateTime if is_plain => natives(cells, column, misfits, Value::as_int, |field, _| {
                Some(&text[field]).filter(|moment| is_iso(moment)).and_then(parse_datetime)
            }),
            _ => values(cells, column, misfits),
        };
        if let Ok(vector) = outcome {
            return vector;
        }
    }
}

/// `usual` reads a field's range of the text, and is told whether the column's convention is proved.
#[inline(never)]
fn natives<T: Native>(
    cells: &impl Cells,
    column: &mut Column,
    misfits: &mut Vec<Misfit>,
    from_value: fn(&Value) -> Option<T>,
    usual: impl Fn(Range<usize>, bool) -> Option<T>,
) -> Result<Vector, Widened> {
    let (mut values, mut null_rows) = (vec![T::default(); cells.ranges().len()], Vec::new());
    for (row, (field, slot)) in cells.ranges().zip(&mut values).enumerate() {
        let value = match field.map(|field| usual(field, column.is_proved)) {
            Some(None) => from_value(&cells.value(row, column, misfits)?),
            value => value.flatten(),
        };
        *slot = value.unwrap_or_else(|| {
            null_rows.push(row as u32);
            T::default()
        });
    }
    let nulls = nulls_at(&null_rows, values.len());
    Ok(Vector::from_natives(values, nulls))
}

fn values(cells: &impl Cells, column: &mut Column, misfits: &mut Vec<Misfit>) -> Result<Vector, Widened> {
    let mut builder = Builder::new(column.ty());
    for row in 0..cells.ranges().len() {
        builder.push(&cells.value(row, column, misfits)?);
    }
    Ok(builder.finish())
}

fn as_numeric(value: &Value) -> Option<i128> {
    if let Value::Numeric(units) = value { Some(*units) } else { None }
}

/// Whether it starts like `2024-01-31 13:05:09`, without a leap second.
#[inline]
fn is_iso(text: &[u8]) -> bool {
    text.first_chunk::<19>().is_some_and(|start| start[4] == b'-' && start[16] == b':' && start[17] < b'6')
}
