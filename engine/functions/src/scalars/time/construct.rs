//! Makes dates and times: from parts, from each other, from counts since the epoch, and from the clock.

use crate::Volatility::Stable;
use crate::civil::{self, SECOND};
use crate::scalars::arithmetic::{operation, overflow};
use crate::scalars::cast::cast;
use crate::scalars::prelude::*;
use crate::text;
use tabquery_columns::MICROS_PER_DAY;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["CURRENT_DATE"],
        doc: "The date on which the query started, in the given or the default time zone.",
        examples: &[("CURRENT_DATE('UTC') = DATE(CURRENT_TIMESTAMP(), 'UTC')", "true")],
        overloads: &[fallible("STRING? -> DATE", current).with(Stable)],
    },
    Scalar {
        names: &["CURRENT_TIME"],
        doc: "The time of day at which the query started, in the given or the default time zone.",
        examples: &[("CURRENT_TIME() = TIME(CURRENT_TIMESTAMP())", "true")],
        overloads: &[fallible("STRING? -> TIME", current).with(Stable)],
    },
    Scalar {
        names: &["CURRENT_DATETIME"],
        doc: "The date and time at which the query started, in the given or the default time zone.",
        examples: &[("CURRENT_DATETIME('+01') > CURRENT_DATETIME('UTC')", "true")],
        overloads: &[fallible("STRING? -> DATETIME", current).with(Stable)],
    },
    Scalar {
        names: &["CURRENT_TIMESTAMP"],
        doc: "The instant at which the query started.",
        examples: &[("CURRENT_TIMESTAMP() = CURRENT_TIMESTAMP()", "true")],
        overloads: &[total("-> TIMESTAMP", |call| Ok(now(call))).with(Stable)],
    },
    Scalar {
        names: &["DATE"],
        doc: "The date with a year, month and day, or the date of a point in time, in an optional time zone.",
        examples: &[
            ("DATE(2024, 2, 29)", r#"DATE "2024-02-29""#),
            ("DATE(TIMESTAMP '2024-01-01 03:00:00+00', 'America/New_York')", r#"DATE "2023-12-31""#),
        ],
        overloads: &[
            fallible("TIMESTAMP, STRING? -> DATE", cast),
            total("DATE|DATETIME -> DATE", cast),
            fallible("INT64, INT64, INT64 -> DATE", |call| call.rows(date_of)),
            fallible("STRING -> DATE", from_text),
        ],
    },
    Scalar {
        names: &["TIME"],
        doc: "The time with an hour, minute and second, or the time of a point in time, in an optional time zone.",
        examples: &[("TIME(13, 5, 0)", r#"TIME "13:05:00""#), ("TIME(24, 0, 0)", "error: invalid time")],
        overloads: &[
            total("TIME|DATETIME -> TIME", cast),
            fallible("TIMESTAMP, STRING? -> TIME", cast),
            fallible("INT64, INT64, INT64 -> TIME", |call| call.rows(|row| time_of(row, 0))),
        ],
    },
    Scalar {
        names: &["DATETIME"],
        doc: "The datetime with six parts, with a date and a time, or that a timestamp shows in a time zone.",
        examples: &[
            ("DATETIME(2024, 1, 31, 13, 5, 0)", r#"DATETIME "2024-01-31 13:05:00""#),
            ("DATETIME(TIMESTAMP '2024-07-01 12:00:00+00', 'Europe/Paris')", r#"DATETIME "2024-07-01 14:00:00""#),
        ],
        overloads: &[
            total("DATE, TIME -> DATETIME", |call| call.rows(|row| Ok(row.int(0) * MICROS_PER_DAY + row.int(1)))),
            fallible("TIMESTAMP, STRING? -> DATETIME", cast),
            total("DATE|DATETIME -> DATETIME", cast),
            fallible("INT64, INT64, INT64, INT64, INT64, INT64 -> DATETIME", |call| {
                call.rows(|row| Ok(date_of(row)? * MICROS_PER_DAY + time_of(row, 3)?))
            }),
            fallible("STRING -> DATETIME", from_text),
        ],
    },
    Scalar {
        names: &["TIMESTAMP"],
        doc: "The instant at which clocks in the given or the default time zone show a date and time.",
        examples: &[("TIMESTAMP('2024-07-01 14:00:00', 'Europe/Paris')", r#"TIMESTAMP "2024-07-01 12:00:00+00""#)],
        overloads: &[
            fallible("STRING|DATE|DATETIME, STRING? -> TIMESTAMP", cast),
            total("TIMESTAMP -> TIMESTAMP", cast),
        ],
    },
    Scalar {
        names: &["DATE_FROM_UNIX_DATE"],
        doc: "The date so many days after 1970-01-01.",
        examples: &[("DATE_FROM_UNIX_DATE(31)", r#"DATE "1970-02-01""#)],
        overloads: &[fallible("INT64 -> DATE", |call| from_count(call, 1))],
    },
    Scalar {
        names: &["TIMESTAMP_SECONDS"],
        doc: "The instant so many seconds after the Unix epoch.",
        examples: &[("TIMESTAMP_SECONDS(1700000000)", r#"TIMESTAMP "2023-11-14 22:13:20+00""#)],
        overloads: &[fallible("INT64 -> TIMESTAMP", |call| from_count(call, SECOND))],
    },
    Scalar {
        names: &["TIMESTAMP_MILLIS"],
        doc: "The instant so many milliseconds after the Unix epoch.",
        examples: &[("TIMESTAMP_MILLIS(1500)", r#"TIMESTAMP "1970-01-01 00:00:01.500+00""#)],
        overloads: &[fallible("INT64 -> TIMESTAMP", |call| from_count(call, 1000))],
    },
    Scalar {
        names: &["TIMESTAMP_MICROS"],
        doc: "The instant so many microseconds after the Unix epoch.",
        examples: &[("TIMESTAMP_MICROS(-1)", r#"TIMESTAMP "1969-12-31 23:59:59.999999+00""#)],
        overloads: &[fallible("INT64 -> TIMESTAMP", |call| from_count(call, 1))],
    },
    Scalar {
        names: &["UNIX_DATE"],
        doc: "The days since 1970-01-01.",
        examples: &[("UNIX_DATE(DATE '1970-02-01')", "31")],
        overloads: &[total("DATE -> INT64", |call| Ok(call.args[0].clone()))],
    },
    Scalar {
        names: &["UNIX_SECONDS"],
        doc: "The seconds since the Unix epoch, rounded down.",
        examples: &[("UNIX_SECONDS(TIMESTAMP '1969-12-31 23:59:59.5+00')", "-1")],
        overloads: &[total("TIMESTAMP -> INT64", |call| call.map(|micros: i64| micros.div_euclid(SECOND)))],
    },
    Scalar {
        names: &["UNIX_MILLIS"],
        doc: "The milliseconds since the Unix epoch, rounded down.",
        examples: &[("UNIX_MILLIS(TIMESTAMP '1970-01-01 00:00:01.5+00')", "1500")],
        overloads: &[total("TIMESTAMP -> INT64", |call| call.map(|micros: i64| micros.div_euclid(1000)))],
    },
    Scalar {
        names: &["UNIX_MICROS"],
        doc: "The microseconds since the Unix epoch.",
        examples: &[("UNIX_MICROS(TIMESTAMP '1970-01-01 00:00:01+00')", "1000000")],
        overloads: &[total("TIMESTAMP -> INT64", |call| Ok(call.args[0].clone()))],
    },
];

fn now(call: &Call) -> Vector {
    Vector::constant(&Type::Timestamp, &call.environment.now.into(), call.len)
}

fn current(call: &Call) -> Result<Vector> {
    cast(&Call { args: &[&[now(call)], call.args].concat(), types: &[Type::Timestamp, Type::String], ..*call })
}

fn date_of(row: &Row) -> Result<i64> {
    civil::date_from_parts(row.int(0), row.int(1), row.int(2))
        .ok_or_else(|| Error::query(format!("Input calculates to invalid date: {}", operation(row, row.call.name))))
}

fn time_of(row: &Row, first: usize) -> Result<i64> {
    civil::time_from_parts(row.int(first), row.int(first + 1), row.int(first + 2))
        .ok_or_else(|| Error::query(format!("Input calculates to invalid time: {}", operation(row, row.call.name))))
}

/// Text that names a zone is read as a timestamp, and then shown in the default zone.
fn from_text(call: &Call) -> Result<Vector> {
    let zone = &call.environment.zone;
    call.rows(|row| {
        let written = row.bytes(0);
        let local =
            text::parse_datetime(written).or_else(|| Some(zone.to_local(text::parse_timestamp(written, zone)?)));
        let local =
            local.filter(|local| civil::is_moment(*local)).ok_or_else(|| text::invalid(call.result, written))?;
        Ok(local.div_euclid(super::unit_of(call.result)))
    })
}

fn from_count(call: &Call, unit: i64) -> Result<Vector> {
    // Clamping to just past the range keeps the product from overflowing.
    let limit = civil::MAX_MICROS / unit + 1;
    let scaled =
        |count: i64| Some(count.clamp(-limit, limit) * unit).filter(|value| civil::is_in_range(call.result, *value));
    call.map_or_fail(scaled, |row| overflow(row, call.name))
}
