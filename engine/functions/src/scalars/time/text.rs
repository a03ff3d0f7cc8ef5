//! Formats and parses dates and times with `%` format elements.

use crate::Zone;
use crate::declaration::Overload;
use crate::format::{calendar_reader, percent};
use crate::scalars::prelude::*;

const FORMAT_DATETIME: Overload = total("STRING, DATETIME -> STRING", format);
const FORMAT_TIMESTAMP: Overload = fallible("STRING, TIMESTAMP, STRING? -> STRING", format);

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["FORMAT_DATE"],
        doc: "A date as text, by a format of `%` elements as in C's `strftime`. `%Q` is the quarter.",
        examples: &[
            ("FORMAT_DATE('%a %-d %B %Y, Q%Q', DATE '2024-07-04')", r#""Thu 4 July 2024, Q3""#),
            ("FORMAT_DATE('%G-W%V-%u %j', DATE '2021-01-03')", r#""2020-W53-7 003""#),
        ],
        overloads: &[total("STRING, DATE -> STRING", format), FORMAT_DATETIME, FORMAT_TIMESTAMP],
    },
    Scalar {
        names: &["FORMAT_TIME"],
        doc: "A time as text. `%E3S` is the second with three decimals, and `%E*S` with all of them.",
        examples: &[("FORMAT_TIME('%l:%M:%E3S %p', TIME '13:05:09.25')", r#"" 1:05:09.250 PM""#)],
        overloads: &[total("STRING, TIME -> STRING", format)],
    },
    Scalar {
        names: &["FORMAT_DATETIME"],
        doc: "A datetime as text.",
        examples: &[("FORMAT_DATETIME('%c', DATETIME '2024-07-04 13:05:09')", r#""Thu Jul  4 13:05:09 2024""#)],
        overloads: &[FORMAT_DATETIME, FORMAT_TIMESTAMP],
    },
    Scalar {
        names: &["FORMAT_TIMESTAMP"],
        doc: "An instant as text, in the given or the default time zone.",
        examples: &[(
            "FORMAT_TIMESTAMP('%FT%T%Ez %Z', TIMESTAMP '2024-07-04 12:00:00+00', 'America/New_York')",
            r#""2024-07-04T08:00:00-04:00 UTC-4""#,
        )],
        overloads: &[FORMAT_TIMESTAMP, FORMAT_DATETIME],
    },
    Scalar {
        names: &["PARSE_DATE"],
        doc: "Reads a date by a format. Parts that the format lacks come from 1970-01-01.",
        examples: &[
            ("PARSE_DATE('%Y%m%d', '20240704')", r#"DATE "2024-07-04""#),
            ("PARSE_DATE('%G-W%V-%u', '2020-W53-7')", r#"DATE "2021-01-03""#),
            ("PARSE_DATE('%g %j', '84 005')", r#"DATE "1970-01-05""#),
            ("PARSE_DATE('%F', '2023-02-29')", "error: Failed to parse"),
        ],
        overloads: &[fallible("STRING, STRING -> DATE", parse)],
    },
    Scalar {
        names: &["PARSE_TIME"],
        doc: "Reads a time by a format.",
        examples: &[("PARSE_TIME('%I:%M %p', '2:23 pm')", r#"TIME "14:23:00""#)],
        overloads: &[fallible("STRING, STRING -> TIME", parse)],
    },
    Scalar {
        names: &["PARSE_DATETIME"],
        doc: "Reads a datetime by a format.",
        examples: &[(
            "PARSE_DATETIME('%e %b %y %H:%M:%E*S', '4 jul 24 13:05:09.25')",
            r#"DATETIME "2024-07-04 13:05:09.250""#,
        )],
        overloads: &[fallible("STRING, STRING -> DATETIME", parse)],
    },
    Scalar {
        names: &["PARSE_TIMESTAMP"],
        doc: "Reads an instant by a format. A zone in the text wins over the one given.",
        examples: &[("PARSE_TIMESTAMP('%F %R%z', '2024-07-04 08:00-0400')", r#"TIMESTAMP "2024-07-04 12:00:00+00""#)],
        overloads: &[fallible("STRING, STRING, STRING? -> TIMESTAMP", parse)],
    },
];

fn format(call: &Call) -> Result<Vector> {
    let (ty, mut template, mut zone) = (&call.types[1], None, None);
    if let (Some(format), Some(offset), None) = (call.constant_bytes(0), call.fixed_offset(2), call.nulls())
        && call.len > 64
        && let Some(all) =
            percent::for_writing(format, ty).write_all(ty, call.args[1].flatten().natives(), &Zone::fixed(offset))
    {
        return Ok(all.into());
    }
    call.texts(|row, out| {
        let template = row.kept(&mut template, 0, |text| Ok(percent::for_writing(text, ty)))?;
        row.kept_zone(&mut zone, 2).map(|zone| template.write(out, ty, row.int(1), zone))
    })
}

fn parse(call: &Call) -> Result<Vector> {
    let (mut template, mut zone) = (None, None);
    call.rows(|row| {
        let template = row.kept(&mut template, 0, |text| percent::for_reading(text, call.result))?;
        calendar_reader::read(template, row.bytes(1), call.result, row.kept_zone(&mut zone, 2)?, (1970, 1))
    })
}
