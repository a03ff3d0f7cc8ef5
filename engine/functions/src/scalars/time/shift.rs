//! Moves dates and times, and measures the distance between them.

use super::parts::{month_number, period_start};
use super::{part, unit_of};
use crate::civil;
use crate::declaration::Overload;
use crate::kernel::doubted;
use crate::keyword::Part;
use crate::scalars::arithmetic::overflow;
use crate::scalars::prelude::*;
use crate::text;
use tabquery_columns::{Interval, MICROS_PER_DAY};

const DATE: &str = "DATE, INT64, DATE_STEP -> DATE";
const DATETIME: &str = "DATETIME, INT64, DATETIME_STEP -> DATETIME";
const TIMESTAMP: &str = "TIMESTAMP, INT64, TIMESTAMP_STEP -> TIMESTAMP";
const TIME: &str = "TIME, INT64, TIME_STEP -> TIME";
const DIFF_DATETIME: Overload = total("DATETIME, DATETIME, DATETIME_UNIT -> INT64", boundaries_between);
const DIFF_TIMESTAMP: Overload = total("TIMESTAMP, TIMESTAMP, TIMESTAMP_UNIT -> INT64", units_between);

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["DATE_ADD"],
        doc: "Adds `INTERVAL n part` to a date. A day that the new month lacks becomes its last.",
        examples: &[
            ("DATE_ADD(DATE '2024-01-31', INTERVAL 1 MONTH)", r#"DATE "2024-02-29""#),
            ("DATE_ADD(DATE '9999-12-31', INTERVAL 1 DAY)", "error: overflow"),
        ],
        overloads: &[fallible(DATE, add), fallible(DATETIME, add), fallible(TIMESTAMP, add)],
    },
    Scalar {
        names: &["DATE_SUB"],
        doc: "Subtracts `INTERVAL n part` from a date.",
        examples: &[("DATE_SUB(DATE '2024-01-01', INTERVAL 2 WEEK)", r#"DATE "2023-12-18""#)],
        overloads: &[fallible(DATE, subtract), fallible(DATETIME, subtract), fallible(TIMESTAMP, subtract)],
    },
    Scalar {
        names: &["DATETIME_ADD"],
        doc: "Adds `INTERVAL n part` to a datetime.",
        examples: &[("DATETIME_ADD('2024-01-31 23:00:00', INTERVAL 2 HOUR)", r#"DATETIME "2024-02-01 01:00:00""#)],
        overloads: &[fallible(DATETIME, add), fallible(TIMESTAMP, add)],
    },
    Scalar {
        names: &["DATETIME_SUB"],
        doc: "Subtracts `INTERVAL n part` from a datetime.",
        examples: &[("DATETIME_SUB('2024-02-29 08:00:00', INTERVAL 1 YEAR)", r#"DATETIME "2023-02-28 08:00:00""#)],
        overloads: &[fallible(DATETIME, subtract), fallible(TIMESTAMP, subtract)],
    },
    Scalar {
        names: &["TIMESTAMP_ADD"],
        doc: "Adds `INTERVAL n part` to an instant. A day is always 24 hours.",
        examples: &[(
            "TIMESTAMP_ADD('2024-01-31 23:00:00+00', INTERVAL 1 DAY)",
            r#"TIMESTAMP "2024-02-01 23:00:00+00""#,
        )],
        overloads: &[fallible(TIMESTAMP, add), fallible(DATETIME, add)],
    },
    Scalar {
        names: &["TIMESTAMP_SUB"],
        doc: "Subtracts `INTERVAL n part` from an instant.",
        examples: &[("TIMESTAMP_SUB(TIMESTAMP '2024-01-31', INTERVAL 1 MONTH)", "error: does not support the MONTH")],
        overloads: &[fallible(TIMESTAMP, subtract), fallible(DATETIME, subtract)],
    },
    Scalar {
        names: &["TIME_ADD"],
        doc: "Adds `INTERVAL n part` to a time, going round at midnight.",
        examples: &[("TIME_ADD(TIME '23:30:00', INTERVAL 1 HOUR)", r#"TIME "00:30:00""#)],
        overloads: &[total(TIME, |call| round_the_clock(call, 1))],
    },
    Scalar {
        names: &["TIME_SUB"],
        doc: "Subtracts `INTERVAL n part` from a time, going round at midnight.",
        examples: &[("TIME_SUB(TIME '00:30:00', INTERVAL 1 HOUR)", r#"TIME "23:30:00""#)],
        overloads: &[total(TIME, |call| round_the_clock(call, -1))],
    },
    Scalar {
        names: &["DATE_DIFF"],
        doc: "How many periods start after the second date, up to and including the first.",
        examples: &[
            ("DATE_DIFF(DATE '2024-01-01', DATE '2023-12-31', YEAR)", "1"),
            ("DATE_DIFF(DATE '2024-01-06', DATE '2024-01-07', WEEK)", "-1"),
        ],
        overloads: &[total("DATE, DATE, DATE_UNIT -> INT64", boundaries_between), DIFF_DATETIME, DIFF_TIMESTAMP],
    },
    Scalar {
        names: &["DATETIME_DIFF"],
        doc: "How many periods start after the second datetime, up to and including the first.",
        examples: &[("DATETIME_DIFF('2024-01-01 10:00:00', '2024-01-01 09:59:59', HOUR)", "1")],
        overloads: &[DIFF_DATETIME, DIFF_TIMESTAMP],
    },
    Scalar {
        names: &["TIMESTAMP_DIFF"],
        doc: "How many whole units pass from the second instant to the first.",
        examples: &[("TIMESTAMP_DIFF('2024-01-01 10:00:00', '2024-01-01 09:59:59', HOUR)", "0")],
        overloads: &[DIFF_TIMESTAMP, DIFF_DATETIME],
    },
    Scalar {
        names: &["TIME_DIFF"],
        doc: "How many periods start after the second time, up to and including the first.",
        examples: &[("TIME_DIFF(TIME '15:30:00', TIME '14:35:00', MINUTE)", "55")],
        overloads: &[total("TIME, TIME, TIME_UNIT -> INT64", boundaries_between)],
    },
];

fn add(call: &Call) -> Result<Vector> {
    by_steps(call, 1, part(call, 2))
}

fn subtract(call: &Call) -> Result<Vector> {
    by_steps(call, -1, part(call, 2))
}

pub fn by_days(call: &Call, sign: i64) -> Result<Vector> {
    by_steps(call, sign, Part::Day)
}

fn by_steps(call: &Call, sign: i64, part: Part) -> Result<Vector> {
    let (ty, unit, is_monthly) = (call.result, unit_of(call.result), part.months().is_some());
    let step = sign * part.months().or(part.micros().map(|micros| micros / unit)).unwrap_or(1);
    // A count past this is out of range from any start, and one within it cannot overflow.
    let limit = 2 * civil::MAX_MICROS / step.abs();
    let moved = |value: i64, count: i64| {
        let distance = count.clamp(-limit, limit) * step;
        let moved = match is_monthly {
            true if unit > 1 => civil::add_months(value, distance)?,
            true => add_months(value, distance)?,
            false => value.wrapping_add(distance),
        };
        civil::is_in_range(ty, moved).then_some(moved)
    };
    let failure = |row: &Row| {
        let (verb, to) = if sign > 0 { ("Adding", "to") } else { ("Subtracting", "from") };
        let (count, part) = (row.int(1), text::lossy(call.keyword(2).unwrap_or(b"DAY")));
        Error::query(format!("{verb} {count} {part} {to} {} causes overflow", text::literal(ty, &row.value(0))))
    };
    let careful = || call.rows(|row| moved(row.int(0), row.int(1)).ok_or_else(|| failure(row)));
    let (first, last) =
        if unit > 1 { (civil::MIN_DATE, civil::MAX_DATE) } else { (civil::MIN_MICROS, civil::MAX_MICROS) };
    let unchecked = match is_monthly {
        true => call.zip_checked(|value, count| doubted(moved(value, count))),
        false => call.zip_checked(|value: i64, count: i64| {
            let moved = value.wrapping_add(count.wrapping_mul(step));
            let within = |value: i64, least: i64, most: i64| value.wrapping_sub(least) | most.wrapping_sub(value);
            (moved, within(count, -limit, limit) | within(moved, first, last))
        }),
    };
    unchecked.map_or_else(careful, Ok)
}

/// [`civil::add_months`] for a DATETIME.
#[inline]
pub fn add_months(micros: i64, months: i64) -> Option<i64> {
    let (date, time) = civil::split(micros);
    Some(civil::add_months(date, months)? * MICROS_PER_DAY + time)
}

/// A DATETIME, moved by the interval's months and then by the rest of it.
#[inline]
pub fn add_interval(micros: i64, interval: Interval, sign: i64) -> Option<i64> {
    let start = if interval.months == 0 { micros } else { add_months(micros, sign * i64::from(interval.months))? };
    let moved = start + sign * (i64::from(interval.days) * MICROS_PER_DAY + interval.micros);
    civil::is_moment(moved).then_some(moved)
}

pub fn by_interval(call: &Call, sign: i64) -> Result<Vector> {
    let is_timestamp = *call.result == Type::Timestamp;
    call.rows(|row| {
        if is_timestamp && row.interval(1).months != 0 {
            fail!("TIMESTAMP +/- INTERVAL is not supported for intervals with non-zero MONTH or YEAR part.");
        }
        add_interval(row.int(0), row.interval(1), sign).ok_or_else(|| overflow(row, call.name))
    })
}

fn round_the_clock(call: &Call, sign: i64) -> Result<Vector> {
    let step = part(call, 2).micros().unwrap_or(1);
    call.rows(|row| Ok((row.int(0) + row.int(1) % (MICROS_PER_DAY / step) * step * sign).rem_euclid(MICROS_PER_DAY)))
}

fn units_between(call: &Call) -> Result<Vector> {
    let unit = part(call, 2).micros().unwrap_or(1);
    call.zip(|end: i64, start| end.wrapping_sub(start) / unit)
}

fn boundaries_between(call: &Call) -> Result<Vector> {
    let (part, is_date) = (part(call, 2), call.types[0] == Type::Date);
    if is_date && part == Part::Day {
        return call.zip(i64::wrapping_sub);
    }
    let period: &dyn Fn(i64) -> i64 = &|value| {
        let days = if is_date { value } else { civil::split(value).0 };
        match part {
            Part::Day => days,
            Part::Week(_) | Part::IsoWeek => period_start(days, part).div_euclid(7),
            Part::Month => month_number(days),
            Part::Quarter => month_number(days) / 3,
            Part::Year => civil::date_parts(days).0,
            Part::IsoYear => civil::iso_week(days).0,
            _ => value.div_euclid(part.micros().unwrap_or(1)),
        }
    };
    call.zip(|end, start| period(end).wrapping_sub(period(start)))
}
