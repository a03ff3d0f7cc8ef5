//! Makes, normalizes and computes with intervals.

use super::arithmetic::{division_by_zero, overflow};
use super::prelude::*;
use super::time::part;
use crate::interval::{checked, counted, parts, quotient, sum};
use crate::keyword::Part;
use crate::text;
use tabquery_columns::{Interval, MICROS_PER_DAY};

const DAY: i128 = MICROS_PER_DAY as i128;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["INTERVAL"],
        doc: "An interval, written `INTERVAL n part` or `INTERVAL 'text' part TO part`.",
        examples: &[
            ("INTERVAL 90 MINUTE", r#"INTERVAL "0-0 0 1:30:0" YEAR TO SECOND"#),
            ("INTERVAL '-8 20 17' MONTH TO HOUR", r#"INTERVAL "-0-8 20 17:0:0" YEAR TO SECOND"#),
        ],
        overloads: &[
            fallible("INT64, INTERVAL_UNIT -> INTERVAL", |call| {
                let part = part(call, 1);
                call.rows(|row| sum([counted(row.int(0), part)]).ok_or_else(|| overflow(row, "INTERVAL")))
            }),
            fallible("STRING, INTERVAL_UNIT, INTERVAL_UNIT? -> INTERVAL", from_text),
        ],
    },
    Scalar {
        names: &["MAKE_INTERVAL"],
        doc: "The interval with the given parts. Those left out are 0.",
        examples: &[("MAKE_INTERVAL(1, 6, minute => 5)", r#"INTERVAL "1-6 0 0:5:0" YEAR TO SECOND"#)],
        overloads: &[fallible(
            "year: INT64?, month: INT64?, day: INT64?, hour: INT64?, minute: INT64?, second: INT64? -> INTERVAL",
            make,
        )],
    },
    Scalar {
        names: &["JUSTIFY_HOURS"],
        doc: "Turns each 24 hours into a day.",
        examples: &[("JUSTIFY_HOURS(INTERVAL 50 HOUR)", r#"INTERVAL "0-0 2 2:0:0" YEAR TO SECOND"#)],
        overloads: &[fallible("INTERVAL -> INTERVAL", |call| {
            reshape(call, |[months, days, micros]| [months, (days * DAY + micros) / DAY, (days * DAY + micros) % DAY])
        })],
    },
    Scalar {
        names: &["JUSTIFY_DAYS"],
        doc: "Turns each 30 days into a month.",
        examples: &[("JUSTIFY_DAYS(INTERVAL 40 DAY)", r#"INTERVAL "0-1 10 0:0:0" YEAR TO SECOND"#)],
        overloads: &[fallible("INTERVAL -> INTERVAL", |call| {
            reshape(call, |[months, days, micros]| [(months * 30 + days) / 30, (months * 30 + days) % 30, micros])
        })],
    },
    Scalar {
        names: &["JUSTIFY_INTERVAL"],
        doc: "Turns hours into days and days into months, so that all parts have one sign.",
        examples: &[("JUSTIFY_INTERVAL(INTERVAL '29 49' DAY TO HOUR)", r#"INTERVAL "0-1 1 1:0:0" YEAR TO SECOND"#)],
        overloads: &[fallible("INTERVAL -> INTERVAL", |call| {
            reshape(call, |[months, days, micros]| {
                let total = (months * 30 + days) * DAY + micros;
                [total / DAY / 30, total / DAY % 30, total % DAY]
            })
        })],
    },
];

fn from_text(call: &Call) -> Result<Vector> {
    let from = part(call, 1);
    let to = call.part(2).unwrap_or(from);
    call.rows(|row| {
        text::parse_interval_parts(row.bytes(0), from, to).ok_or_else(|| text::invalid(call.result, row.bytes(0)))
    })
}

fn make(call: &Call) -> Result<Vector> {
    let units: Vec<Part> =
        call.labels.iter().filter_map(|label| Part::parse(label.to_ascii_uppercase().as_bytes())).collect();
    call.rows(|row| {
        sum(units.iter().enumerate().map(|(at, unit)| counted(row.int(at), *unit)))
            .ok_or_else(|| overflow(row, call.name))
    })
}

fn reshape(call: &Call, change: fn([i128; 3]) -> [i128; 3]) -> Result<Vector> {
    call.rows(|row| sum([change(parts(row.interval(0)))]).ok_or_else(|| overflow(row, call.name)))
}

pub fn negate(call: &Call) -> Result<Vector> {
    reshape(call, |parts| parts.map(|part| -part))
}

pub fn add(call: &Call, sign: i128) -> Result<Vector> {
    call.rows(|row| {
        sum([parts(row.interval(0)), parts(row.interval(1)).map(|part| sign * part)])
            .ok_or_else(|| overflow(row, call.name))
    })
}

pub fn multiply(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let product = match call.types[1] {
            Type::Int64 => sum([parts(row.interval(0)).map(|part| part * i128::from(row.int(1)))]),
            _ => scale(row.interval(0), row.float(1)),
        };
        product.ok_or_else(|| overflow(row, "*"))
    })
}

/// A fraction of a month passes on as days, and one of a day as hours.
fn scale(interval: Interval, factor: f64) -> Option<Interval> {
    let months = f64::from(interval.months) * factor;
    let days = f64::from(interval.days) * factor + months.fract() * 30.0;
    let micros = interval.micros as f64 * factor + days.fract() * DAY as f64;
    checked(months as i128, days as i128, micros.round() as i128).filter(|_| micros.is_finite())
}

pub fn divide(call: &Call) -> Result<Vector> {
    call.rows(|row| match row.int(1) {
        0 => Err(division_by_zero(row, "/")),
        divisor => quotient(parts(row.interval(0)), divisor.into()).ok_or_else(|| overflow(row, "/")),
    })
}

/// Only dates and datetimes have days between them; instants and times have hours.
pub fn between(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let distance = row.int(0) - row.int(1);
        let (days, micros) = match call.types[0] {
            Type::Date => (distance, 0),
            Type::DateTime => (distance / MICROS_PER_DAY, distance % MICROS_PER_DAY),
            _ => (0, distance),
        };
        Ok(Interval { months: 0, days: days as i32, micros })
    })
}
