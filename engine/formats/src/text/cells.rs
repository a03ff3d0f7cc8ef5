//! One column of a window's values to a vector. The usual spellings have loops of their own; any other goes through
//! [`Column::read`].

use super::column::Column;
use super::digits::{plain, printed_float};
use super::spelling::Spelling;
use std::ops::Range;
use tabquery_columns::{Builder, NO_ROW, Native, NullBuffer, Type, Value, Vector, bits};
use tabquery_functions::Zone;
use tabquery_functions::civil::{is_date, is_moment};
use tabquery_functions::text::{full_date, full_datetime, parse_datetime, parse_int, parse_timestamp};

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
        let proved_separator = column.is_proved.then_some(separator);
        let outcome = match column.ty() {
            Type::String if !column.is_blank => Ok(cells.strings(misfits)),
            // A column with no value so far is a STRING, until one turns up.
            Type::String => (0..cells.ranges().len())
                .try_for_each(|row| cells.value(row, column, &mut Vec::new()).map(drop))
                .map(|()| cells.strings(misfits)),
            Type::Int64 if is_plain => {
                let long = |field: Range<usize>, _| {
                    Some(&text[field])
                        .filter(|digits| matches!(digits, [b'1'..=b'9', .., b'0'..=b'9']))
                        .and_then(parse_int)
                };
                let quick = quickly(cells, |field| Some(plain(text, field, None)?.units));
                natives(cells, quick, column, misfits, Value::as_int, &long)
            }
            // Until the separator is proved, every value that has one must be weighed.
            Type::Float64 if is_plain => {
                let long = |field: Range<usize>, is_proved: bool| {
                    let printed =
                        (is_proved && separator == b'.').then(|| printed_float(&text[field.clone()])).flatten();
                    printed.or_else(|| plain(text, field, is_proved.then_some(separator))?.to_float())
                };
                let quick = quickly(cells, |field| plain(text, field, proved_separator)?.to_float());
                natives(cells, quick, column, misfits, Value::as_float, &long)
            }
            Type::Numeric if is_plain => {
                let long = |field, is_proved: bool| plain(text, field, is_proved.then_some(separator))?.to_numeric();
                let quick = quickly(cells, |field| plain(text, field, proved_separator)?.to_small_numeric());
                natives(cells, quick, column, misfits, as_numeric, &long)
            }
            Type::Date if is_plain => {
                let quick = quickly(cells, |field| full_date(text[field].as_array()?).filter(|days| is_date(*days)));
                natives(cells, quick, column, misfits, Value::as_int, &|_, _| None)
            }
            ty @ (Type::Timestamp | Type::DateTime) if is_plain => {
                let zone = (*ty == Type::Timestamp).then(|| cells.spelling().zone());
                let long = |field: Range<usize>, _| {
                    let moment = Some(&text[field]).filter(|moment| is_iso(moment))?;
                    zone.map_or_else(|| parse_datetime(moment), |zone| parse_timestamp(moment, zone))
                };
                let offset = zone.map_or(Some(0), Zone::fixed_offset);
                let quick = quickly(cells, |field| {
                    Some(full_datetime(text[field].as_array()?)? - offset?).filter(|micros| is_moment(*micros))
                });
                natives(cells, quick, column, misfits, Value::as_int, &long)
            }
            _ => values(cells, column, misfits),
        };
        if let Ok(vector) = outcome {
            return vector;
        }
    }
}

/// The values that `read` gives, and the rows and ranges of the others. A call in this loop would cost its registers,
/// so `read` should make none.
#[inline(never)]
fn quickly<T: Native>(cells: &impl Cells, read: impl Fn(Range<usize>) -> Option<T>) -> (Vec<T>, Vec<[u32; 3]>) {
    let (mut others, mut count) = (vec![[0; 3]; cells.ranges().len()], 0);
    let value_of = |(field, row): (Option<Range<usize>>, usize)| {
        field.clone().and_then(&read).unwrap_or_else(|| {
            others[count] =
                field.map_or([row as u32, NO_ROW, 0], |field| [row, field.start, field.end].map(|at| at as u32));
            count += 1;
            T::default()
        })
    };
    let mut values = vec![T::default(); cells.ranges().len()];
    cells.ranges().zip(0..).map(value_of).zip(&mut values).for_each(|(value, slot)| *slot = value);
    others.truncate(count);
    (values, others)
}

/// Completes the work of [`quickly`]. `long` reads longer spellings that are usual too, and is told whether the column's
/// convention is proved.
fn natives<T: Native>(
    cells: &impl Cells,
    (mut values, others): (Vec<T>, Vec<[u32; 3]>),
    column: &mut Column,
    misfits: &mut Vec<Misfit>,
    from_value: fn(&Value) -> Option<T>,
    long: &dyn Fn(Range<usize>, bool) -> Option<T>,
) -> Result<Vector, Widened> {
    let mut null_rows = Vec::new();
    for [row, start, end] in others {
        let value = match (start != NO_ROW).then(|| long(start as usize..end as usize, column.is_proved)) {
            Some(None) => from_value(&cells.value(row as usize, column, misfits)?),
            value => value.flatten(),
        };
        match value {
            Some(value) => values[row as usize] = value,
            None => null_rows.push(row),
        }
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
