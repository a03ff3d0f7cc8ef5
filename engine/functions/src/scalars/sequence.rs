//! Arrays of evenly spaced numbers, dates and instants.

use super::prelude::*;
use super::time::{part, unit_of};
use crate::civil;
use crate::decimal::Decimal;
use crate::kernel::{Answer, Output};
use tabquery_columns::{i256, memory};

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["GENERATE_ARRAY"],
        doc: "The numbers from a start to an end, both included, in steps of 1 or of the third argument.",
        examples: &[
            ("GENERATE_ARRAY(10, 0, -4)", "[10, 6, 2]"),
            ("GENERATE_ARRAY(0, 1, 0.5)", "[0.0, 0.5, 1.0]"),
            ("GENERATE_ARRAY(1, 0)", "[]"),
        ],
        overloads: &[
            fallible("INT64, INT64, INT64? -> ARRAY<INT64>", |call| {
                call.lists(|row, output| integers(output, row.int(0), row.int(1), row.int_or(2, 1).into()))
            }),
            fallible("FLOAT64, FLOAT64, FLOAT64? -> ARRAY<FLOAT64>", floats),
            fallible("NUMERIC, NUMERIC, NUMERIC? -> ARRAY<NUMERIC>", decimals::<i128>),
            fallible("BIGNUMERIC, BIGNUMERIC, BIGNUMERIC? -> ARRAY<BIGNUMERIC>", decimals::<i256>),
        ],
    },
    Scalar {
        names: &["GENERATE_DATE_ARRAY"],
        doc: "The dates from a start to an end, both included, in steps of a day or of `INTERVAL n part`.",
        examples: &[(
            "GENERATE_DATE_ARRAY('2024-01-01', '2024-03-15', INTERVAL 2 MONTH)",
            r#"[DATE "2024-01-01", DATE "2024-03-01"]"#,
        )],
        overloads: &[
            fallible("DATE, DATE -> ARRAY<DATE>", |call| {
                call.lists(|row, output| integers(output, row.int(0), row.int(1), 1))
            }),
            fallible("DATE, DATE, INT64, DATE_STEP -> ARRAY<DATE>", times),
        ],
    },
    Scalar {
        names: &["GENERATE_TIMESTAMP_ARRAY"],
        doc: "The instants from a start to an end, both included, in steps of `INTERVAL n part`.",
        examples: &[("ARRAY_LENGTH(GENERATE_TIMESTAMP_ARRAY('2024-01-01', '2024-01-02', INTERVAL 1 HOUR))", "25")],
        overloads: &[fallible("TIMESTAMP, TIMESTAMP, INT64, TIMESTAMP_STEP -> ARRAY<TIMESTAMP>", times)],
    },
];

/// Checks the step, and that the elements will fit in memory.
fn prepare<T>(output: &Output, distance: f64, step: f64) -> Result<()> {
    if step == 0.0 {
        fail!("Sequence step cannot be 0.");
    } else if step.is_nan() || distance.is_nan() {
        fail!("Sequence start, end and step cannot be NaN.");
    }
    let count = (distance / step) as u64;
    memory::reserve(count.saturating_add(output.len() as u64).saturating_mul(2 * size_of::<T>() as u64))
}

fn integers(output: &mut Output, start: i64, end: i64, step: i128) -> Result<bool> {
    let distance = i128::from(end) - i128::from(start);
    prepare::<i64>(output, distance as f64, step as f64)?;
    let count = if distance.signum() == -step.signum() { 0 } else { distance / step + 1 };
    output.push_ints((0..count as u32).map(|index| start.wrapping_add(i64::from(index).wrapping_mul(step as i64))));
    Ok(true)
}

/// Each value from `start` on, while it has not passed `end`.
fn stepping<T: Answer + PartialOrd + Copy>(
    output: &mut Output,
    start: T,
    end: T,
    is_rising: bool,
    next: impl Fn(T) -> Option<T>,
) {
    let values = std::iter::successors(Some(start), |value| next(*value));
    values
        .take_while(|value| if is_rising { *value <= end } else { *value >= end })
        .for_each(|value| output.push(value));
}

fn floats(call: &Call) -> Result<Vector> {
    call.lists(|row, output| {
        let (start, end, step) = (row.float(0), row.float(1), if row.has(2) { row.float(2) } else { 1.0 });
        if step.is_infinite() {
            fail!("Sequence step cannot be +/-inf.");
        }
        prepare::<f64>(output, end - start, step)?;
        stepping(output, start, end, step > 0.0, |value| Some(value + step).filter(|next| *next != value));
        Ok(true)
    })
}

fn decimals<D: Decimal + Answer>(call: &Call) -> Result<Vector> {
    call.lists(|row, output| {
        let (start, end, step): (D, D, D) =
            (row.native(0), row.native(1), if row.has(2) { row.native(2) } else { D::from_int(1) });
        let distance = end.minus(start).map_or_else(|| end.to_float() - start.to_float(), D::to_float);
        prepare::<D>(output, distance, step.to_float())?;
        stepping(output, start, end, step > D::default(), |value| value.plus(step));
        Ok(true)
    })
}

fn times(call: &Call) -> Result<Vector> {
    let (part, unit) = (part(call, 3), unit_of(&call.types[0]));
    call.lists(|row, output| {
        let (start, end, count) = (row.int(0), row.int(1), row.int(2));
        let Some(months) = part.months().filter(|_| count != 0) else {
            return integers(output, start, end, i128::from(count) * i128::from(part.micros().unwrap_or(0) / unit));
        };
        stepping(output, start, end, count > 0, |date| civil::add_months(date, count.saturating_mul(months)));
        Ok(true)
    })
}
