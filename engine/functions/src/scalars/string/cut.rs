//! Functions that give parts of a string. They share its bytes and copy nothing.

use super::Units;
use super::search::Needle;
use crate::scalars::prelude::*;

const SIDE: &str = "STRING|BYTES, INT64 -> STRING|BYTES";
const TRIM_STRING: &str = "STRING, STRING? -> STRING";
const TRIM_BYTES: &str = "BYTES, BYTES -> BYTES";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["SUBSTR", "SUBSTRING"],
        doc: "The part from a position, up to an optional length. 1 is the start, and -1 the last character.",
        examples: &[("SUBSTR('déjà vu', 2, 3)", r#""éjà""#), ("SUBSTR('lantern', -3)", r#""ern""#)],
        overloads: &[
            total(SIDE, substring),
            fallible("STRING|BYTES, INT64, INT64 -> STRING|BYTES", substring).refined(check_length),
        ],
    },
    Scalar {
        names: &["LEFT"],
        doc: "The first characters or bytes.",
        examples: &[("LEFT('banana', 3)", r#""ban""#), ("LEFT('banana', -1)", "error: cannot be negative")],
        overloads: &[fallible(SIDE, |call| {
            let units = Units::of_first(call);
            call.slices(|row| Ok(Some(units.split(row.bytes(0), length(row, 1)?).0)))
        })
        .refined(check_length)],
    },
    Scalar {
        names: &["RIGHT"],
        doc: "The last characters or bytes.",
        examples: &[("RIGHT('café', 2)", r#""fé""#)],
        overloads: &[fallible(SIDE, |call| {
            let units = Units::of_first(call);
            call.slices(|row| Ok(Some(units.split(row.bytes(0), units.count(row.bytes(0)) - length(row, 1)?).1)))
        })
        .refined(check_length)],
    },
    Scalar {
        names: &["TRIM"],
        doc: "Removes white space, or any of the given characters or bytes, from both ends.",
        examples: &[(r"TRIM('\u2003 a b \n')", r#""a b""#), ("TRIM('¡¡hola!!', '!¡')", r#""hola""#)],
        overloads: &[total(TRIM_STRING, trim), total(TRIM_BYTES, trim)],
    },
    Scalar {
        names: &["LTRIM"],
        doc: "TRIM for the start only.",
        examples: &[("LTRIM('00120', '0')", r#""120""#)],
        overloads: &[total(TRIM_STRING, trim), total(TRIM_BYTES, trim)],
    },
    Scalar {
        names: &["RTRIM"],
        doc: "TRIM for the end only.",
        examples: &[("RTRIM(' a ')", r#"" a""#)],
        overloads: &[total(TRIM_STRING, trim), total(TRIM_BYTES, trim)],
    },
    Scalar {
        names: &["SPLIT"],
        doc: "The parts between delimiters, which are commas by default. An empty delimiter gives each character.",
        examples: &[("SPLIT('a,,b')", r#"["a", "", "b"]"#), ("SPLIT('né', '')", r#"["n", "é"]"#)],
        overloads: &[total("STRING, STRING? -> ARRAY<STRING>", split), total("BYTES, BYTES -> ARRAY<BYTES>", split)],
    },
];

fn check_length(arguments: &[Argument], _: &mut Resolved, can_fail: &mut bool) -> Result<()> {
    *can_fail = arguments.last().and_then(|length| length.value().as_int()).is_none_or(|length| length < 0);
    Ok(())
}

#[inline]
fn length(row: &Row, argument: usize) -> Result<i64> {
    match row.int_or(argument, i64::MAX) {
        ..0 => fail!(
            "{} argument in {}() cannot be negative",
            if argument == 1 { "Second" } else { "Third" },
            row.call.name
        ),
        length => Ok(length),
    }
}

fn substring(call: &Call) -> Result<Vector> {
    let units = Units::of_first(call);
    call.slices(|row| {
        let (text, position) = (row.bytes(0), row.int(1));
        let skipped = if position < 0 { units.count(text) + position } else { position - 1 };
        Ok(Some(units.split(units.split(text, skipped).1, length(row, 2)?).0))
    })
}

fn trim(call: &Call) -> Result<Vector> {
    let (units, trims_start, trims_end) = (Units::of(&call.types[0]), call.name != "RTRIM", call.name != "LTRIM");
    call.slices(|row| {
        let is_trimmed = |unit: &&[u8]| match unit {
            _ if row.has(1) => units.each(row.bytes(1)).any(|listed| listed == *unit),
            [byte] => char::from(*byte).is_whitespace(),
            _ => str::from_utf8(unit).is_ok_and(|character| character.trim_start().is_empty()),
        };
        let mut text = row.bytes(0);
        if trims_start {
            text = &text[units.each(text).take_while(is_trimmed).map(<[u8]>::len).sum()..];
        }
        if trims_end {
            text = &text[..text.len() - units.each(text).rev().take_while(is_trimmed).map(<[u8]>::len).sum::<usize>()];
        }
        Ok(Some(text))
    })
}

fn split(call: &Call) -> Result<Vector> {
    let (units, comma) = (Units::of(&call.types[0]), Needle::new(b",")?);
    let mut given = None;
    call.slice_lists(|row, output| {
        let (mut rest, delimiter) =
            (row.bytes(0), if row.has(1) { row.kept(&mut given, 1, Needle::new)? } else { &comma });
        if delimiter.size() == 0 && !rest.is_empty() {
            units.each(rest).for_each(|unit| output.push_slice(unit));
            return Ok(true);
        }
        if let (1, Some(mut places)) = (delimiter.size(), delimiter.candidates(row, rest)) {
            let mut start = 0;
            places |= 1 << rest.len();
            output.push_parts(
                rest,
                (0..places.count_ones()).map(move |_| {
                    let part = start..places.trailing_zeros();
                    (start, places) = (part.end + 1, places & places.wrapping_sub(1));
                    part
                }),
            );
            return Ok(true);
        }
        while let Some(at) = delimiter.find(row, rest).filter(|_| !rest.is_empty()) {
            output.push_slice(&rest[..at]);
            rest = &rest[at + delimiter.size()..];
        }
        output.push_slice(rest);
        Ok(true)
    })
}
