//! Takes dates and times apart: EXTRACT, truncation and buckets.

use super::{part, unit_of};
use crate::civil::{self, HOUR, MINUTE, SECOND};
use crate::declaration::Overload;
use crate::keyword::Part;
use crate::scalars::arithmetic::overflow;
use crate::scalars::cast::cast;
use crate::scalars::prelude::*;
use tabquery_columns::{Interval, MICROS_PER_DAY};

const TRUNC_DATE: Overload = fallible("DATE, DATE_UNIT -> DATE", truncate);
const TRUNC_DATETIME: Overload = fallible("DATETIME, DATETIME_UNIT -> DATETIME", truncate);
const TRUNC_TIMESTAMP: Overload = fallible("TIMESTAMP, DATETIME_UNIT, STRING? -> TIMESTAMP", truncate);
const BUCKET_DATE: Overload = fallible("DATE, INTERVAL, DATE? -> DATE", bucket);
const BUCKET_DATETIME: Overload = fallible("DATETIME, INTERVAL, DATETIME? -> DATETIME", bucket);
const BUCKET_TIMESTAMP: Overload = fallible("TIMESTAMP, INTERVAL, TIMESTAMP? -> TIMESTAMP", bucket);

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["EXTRACT"],
        doc: "One part of a value, written `EXTRACT(part FROM value [AT TIME ZONE zone])`. DAYOFWEEK is 1 on Sunday.",
        examples: &[
            ("EXTRACT(ISOWEEK FROM DATE '2021-01-03')", "53"),
            ("EXTRACT(WEEK(MONDAY) FROM DATE '2021-01-04')", "1"),
            ("EXTRACT(HOUR FROM TIMESTAMP '2024-07-01 12:00:00+00' AT TIME ZONE 'Asia/Tokyo')", "21"),
            ("EXTRACT(HOUR FROM DATE '2024-01-01')", "error: does not support the HOUR date part"),
        ],
        overloads: &[
            total("DATE, DATE_PART -> INT64", extract),
            total("DATETIME, DATETIME_PART -> INT64", extract),
            total("TIME, TIME_UNIT -> INT64", extract),
            total("TIMESTAMP, DATETIME_PART -> INT64", extract),
            fallible("TIMESTAMP, DATETIME_PART, STRING -> INT64", extract),
            total("INTERVAL, INTERVAL_PART -> INT64", extract_from_interval),
            total("DATE|DATETIME, WHOLE_DATE -> DATE", extract_whole),
            total("DATETIME, WHOLE_TIME -> TIME", extract_whole),
            fallible("TIMESTAMP, WHOLE_DATE|WHOLE_TIME|WHOLE_DATETIME, STRING? -> DATE|TIME|DATETIME", extract_whole),
        ],
    },
    Scalar {
        names: &["DATE_TRUNC"],
        doc: "The start of the period that a date is in. WEEK starts on Sunday, and ISOWEEK on Monday.",
        examples: &[
            ("DATE_TRUNC(DATE '2024-05-15', QUARTER)", r#"DATE "2024-04-01""#),
            ("DATE_TRUNC(DATE '2021-01-02', ISOYEAR)", r#"DATE "2019-12-30""#),
        ],
        overloads: &[TRUNC_DATE, TRUNC_DATETIME, TRUNC_TIMESTAMP],
    },
    Scalar {
        names: &["DATETIME_TRUNC"],
        doc: "The start of the period that a datetime is in.",
        examples: &[("DATETIME_TRUNC(DATETIME '2024-05-15 13:45:10', HOUR)", r#"DATETIME "2024-05-15 13:00:00""#)],
        overloads: &[TRUNC_DATETIME, TRUNC_TIMESTAMP],
    },
    Scalar {
        names: &["TIMESTAMP_TRUNC"],
        doc: "The start of the period that an instant is in, in the given or the default time zone.",
        examples: &[(
            "TIMESTAMP_TRUNC(TIMESTAMP '2024-05-15 20:00:00+00', DAY, 'Asia/Tokyo')",
            r#"TIMESTAMP "2024-05-15 15:00:00+00""#,
        )],
        overloads: &[TRUNC_TIMESTAMP, TRUNC_DATETIME],
    },
    Scalar {
        names: &["TIME_TRUNC"],
        doc: "The start of the period that a time is in.",
        examples: &[("TIME_TRUNC(TIME '13:45:10', MINUTE)", r#"TIME "13:45:00""#)],
        overloads: &[total("TIME, TIME_UNIT -> TIME", truncate)],
    },
    Scalar {
        names: &["LAST_DAY"],
        doc: "The last day of the month, or of another period, that a date is in.",
        examples: &[
            ("LAST_DAY(DATE '2024-02-10')", r#"DATE "2024-02-29""#),
            ("LAST_DAY(DATE '2024-02-10', WEEK(MONDAY))", r#"DATE "2024-02-11""#),
        ],
        overloads: &[fallible("DATE|DATETIME, LONG_UNIT? -> DATE", last_day)],
    },
    Scalar {
        names: &["DATE_BUCKET"],
        doc: "The start of a date's bucket, given the buckets' width and one's start, which is 1950-01-01 by default.",
        examples: &[("DATE_BUCKET(DATE '2024-05-15', INTERVAL 2 MONTH)", r#"DATE "2024-05-01""#)],
        overloads: &[BUCKET_DATE, BUCKET_DATETIME, BUCKET_TIMESTAMP],
    },
    Scalar {
        names: &["DATETIME_BUCKET"],
        doc: "DATE_BUCKET for a datetime.",
        examples: &[(
            "DATETIME_BUCKET(DATETIME '2024-05-15 13:50:00', INTERVAL 15 MINUTE)",
            r#"DATETIME "2024-05-15 13:45:00""#,
        )],
        overloads: &[BUCKET_DATETIME, BUCKET_DATE, BUCKET_TIMESTAMP],
    },
    Scalar {
        names: &["TIMESTAMP_BUCKET"],
        doc: "DATE_BUCKET for an instant. A day is 24 hours, and the width cannot be in months.",
        examples: &[(
            "TIMESTAMP_BUCKET(TIMESTAMP '2024-05-15 13:50:00+00', INTERVAL 12 HOUR)",
            r#"TIMESTAMP "2024-05-15 12:00:00+00""#,
        )],
        overloads: &[BUCKET_TIMESTAMP, BUCKET_DATE, BUCKET_DATETIME],
    },
];

/// What clocks show at each timestamp, in the zone that the third argument names.
fn local_times(call: &Call) -> Result<Vector> {
    match call.fixed_offset(2) {
        Some(0) => Ok(call.args[0].clone()),
        Some(offset) => call.map(|micros: i64| micros.wrapping_add(offset)),
        None => {
            let mut zone = None;
            call.rows(|row| Ok(row.kept_zone(&mut zone, 2)?.to_local(row.int(0))))
        }
    }
}

fn extract(call: &Call) -> Result<Vector> {
    if call.types[0] == Type::Timestamp {
        let local = local_times(call)?;
        let (faults, args) = (local.faults(), [local, call.args[1].clone()]);
        return Ok(extract(&Call { args: &args, types: &[Type::DateTime], ..*call })?.with_faults(faults));
    }
    match part(call, 1) {
        Part::Microsecond => call.map(|micros: i64| micros.rem_euclid(SECOND)),
        Part::Millisecond => call.map(|micros: i64| micros.rem_euclid(SECOND) / 1000),
        Part::Second => call.map(|micros: i64| micros.rem_euclid(MINUTE) / SECOND),
        Part::Minute => call.map(|micros: i64| units_into(micros, MINUTE, HOUR)),
        Part::Hour => call.map(|micros: i64| units_into(micros, HOUR, MICROS_PER_DAY)),
        part if call.types[0] == Type::Date => extract_from_date(call, part),
        part => extract_from_date(&Call { args: &[call.map(|micros| civil::split(micros).0)?], ..*call }, part),
    }
}

/// How many of `unit` have passed since the last whole `period`.
#[inline(always)]
fn units_into(micros: i64, unit: i64, period: i64) -> i64 {
    let whole_periods = (civil::whole_units(micros, period) as i32).wrapping_mul((period / unit) as i32);
    (civil::whole_units(micros, unit) as i32).wrapping_sub(whole_periods).into()
}

fn extract_from_date(call: &Call, part: Part) -> Result<Vector> {
    match part {
        Part::Year => call.map(|days| civil::date_parts(days).0),
        Part::Quarter => call.map(|days| (civil::date_parts(days).1 + 2) / 3),
        Part::Month => call.map(|days| civil::date_parts(days).1),
        Part::DayOfWeek => call.map(|days| civil::weekday(days) + 1),
        Part::DayOfYear => call.map(civil::day_of_year),
        Part::Week(first_day) => call.map(|days| civil::week_of_year(days, first_day.into())),
        Part::IsoWeek => call.map(|days| civil::iso_week(days).1),
        Part::IsoYear => call.map(|days| civil::iso_week(days).0),
        _ => call.map(|days| civil::date_parts(days).2),
    }
}

fn extract_whole(call: &Call) -> Result<Vector> {
    cast(&Call { args: &[&call.args[..1], &call.args[2..]].concat(), ..*call })
}

fn extract_from_interval(call: &Call) -> Result<Vector> {
    let part = part(call, 1);
    call.rows(|row| {
        let Interval { months, days, micros } = row.interval(0);
        Ok(match part {
            Part::Year => i64::from(months / 12),
            Part::Month => i64::from(months % 12),
            Part::Day => i64::from(days),
            Part::Hour => micros / HOUR,
            Part::Minute => micros % HOUR / MINUTE,
            Part::Second => micros % MINUTE / SECOND,
            Part::Millisecond => micros % SECOND / 1000,
            _ => micros % SECOND,
        })
    })
}

/// The first day of the period that a date is in.
#[inline]
pub fn period_start(days: i64, part: Part) -> i64 {
    let first_month = |month_of: fn(i64) -> i64| {
        let (year, month, _) = civil::date_parts(days);
        civil::days_of(year, month_of(month), 1)
    };
    match part {
        Part::Week(first_day) => civil::week_start(days, first_day.into()),
        Part::IsoWeek => civil::week_start(days, 1),
        Part::Month => days.wrapping_sub(civil::date_parts(days).2 - 1),
        Part::Quarter => first_month(|month| (month - 1) / 3 * 3 + 1),
        Part::Year => first_month(|_| 1),
        Part::IsoYear => civil::iso_year_start(civil::iso_week(days).0),
        _ => days,
    }
}

fn truncate(call: &Call) -> Result<Vector> {
    let (part, failure) = (part(call, 1), |row: &Row| overflow(row, call.name));
    let short_unit = part.micros().filter(|_| part < Part::Day);
    let start = |local: i64| match short_unit {
        Some(unit) => local.wrapping_sub(local.rem_euclid(unit)),
        None => period_start(civil::split(local).0, part).wrapping_mul(MICROS_PER_DAY),
    };
    let valid = |micros: i64| civil::is_moment(micros).then_some(micros);
    match if *call.result == Type::Timestamp { call.fixed_offset(2) } else { Some(0) } {
        _ if *call.result == Type::Date => {
            call.map_or_fail(|days| Some(period_start(days, part)).filter(|days| civil::is_date(*days)), failure)
        }
        // No such unit starts before the first moment.
        Some(0) if let Some(unit @ MINUTE..) = short_unit => {
            call.map(|micros| civil::whole_units(micros, unit).wrapping_mul(unit))
        }
        Some(offset) => call.map_or_fail(|at: i64| valid(start(at.wrapping_add(offset)).wrapping_sub(offset)), failure),
        None => call.rows(|row| {
            let zone = row.zone(2)?;
            let local = zone.to_local(row.int(0));
            // An hour that clocks show twice is truncated within its own showing.
            let start =
                if part < Part::Day { row.int(0) + start(local) - local } else { zone.to_timestamp(start(local)) };
            valid(start).ok_or_else(|| failure(row))
        }),
    }
}

fn last_day(call: &Call) -> Result<Vector> {
    let (part, units_a_day) = (part(call, 1), MICROS_PER_DAY / unit_of(&call.types[0]));
    // Far enough from a period's start to be in the next one, and no further.
    let stride = if part == Part::IsoYear { 371 } else { part.months().map_or(7, |months| 31 * months) };
    let last = |value: i64| {
        let next = period_start(period_start(value.div_euclid(units_a_day), part).wrapping_add(stride), part);
        Some(next.wrapping_sub(1)).filter(|days| civil::is_date(*days))
    };
    call.map_or_fail(last, |row| overflow(row, call.name))
}

fn bucket(call: &Call) -> Result<Vector> {
    let (name, unit, is_timestamp) = (call.name, unit_of(call.result), *call.result == Type::Timestamp);
    let midnight = civil::days_of(1950, 1, 1) * MICROS_PER_DAY;
    let default_origin = if is_timestamp { call.environment.zone.to_timestamp(midnight) } else { midnight / unit };
    call.rows(|row| {
        let (value, origin) = (row.int(0) * unit, row.int_or(2, default_origin) * unit);
        let Interval { months, days, micros } = row.interval(1);
        let length = i64::from(days) * MICROS_PER_DAY + micros;
        let start = match (i64::from(months), days, micros) {
            (1.., 0, 0) if is_timestamp => fail!("{name} doesn't support bucket width INTERVAL with a MONTH part"),
            (0, 0, 1..) if unit > 1 => fail!("{name} only supports bucket width INTERVAL with MONTH and DAY parts"),
            (width @ 1.., 0, 0) => month_bucket(value, width, origin),
            (0, 1.., 0) | (0, 0, 1..) => Some(value - (value - origin).rem_euclid(length)),
            (0.., 0.., 0..) => fail!("{name} requires exactly one non-zero INTERVAL part in bucket width"),
            _ => fail!("{name} doesn't support negative bucket width INTERVAL"),
        };
        let start = start.map(|micros| micros / unit).filter(|start| civil::is_in_range(call.result, *start));
        start.ok_or_else(|| overflow(row, name))
    })
}

fn month_bucket(value: i64, width: i64, origin: i64) -> Option<i64> {
    let start = |months| super::shift::add_months(origin, months);
    let months = (month_number(civil::split(value).0) - month_number(civil::split(origin).0)).div_euclid(width) * width;
    start(months).filter(|start| *start <= value).or_else(|| start(months - width))
}

/// The months from the start of year 0 to a date's month.
#[inline]
pub fn month_number(days: i64) -> i64 {
    let (year, month, _) = civil::date_parts(days);
    year * 12 + month - 1
}
