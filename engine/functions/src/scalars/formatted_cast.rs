//! CAST with a FORMAT clause, and the functions that convert as CAST does.

use super::cast::cast;
use super::prelude::*;
use crate::decimal::Decimal;
use crate::declaration::Overload;
use crate::format::binary::Codec;
use crate::format::{calendar_reader, model, number};
use crate::kernel::Answer;
use crate::text::{Cursor, lossy};
use crate::{Volatility, civil};
use tabquery_columns::i256;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["PARSE_NUMERIC"],
        doc: "Reads a NUMERIC that may have commas, spaces around it, and its sign at either end.",
        examples: &[("PARSE_NUMERIC(' 1,234.5 - ')", r#"NUMERIC "-1234.5""#)],
        overloads: &[fallible("STRING -> NUMERIC", parse_decimal::<i128>)],
    },
    Scalar {
        names: &["PARSE_BIGNUMERIC"],
        doc: "PARSE_NUMERIC for a BIGNUMERIC.",
        examples: &[("PARSE_BIGNUMERIC('1.5e-20')", r#"BIGNUMERIC "0.000000000000000000015""#)],
        overloads: &[fallible("STRING -> BIGNUMERIC", parse_decimal::<i256>)],
    },
    Scalar {
        names: &["STRING"],
        doc: "The text of a JSON string, or a date or time as text. A timestamp takes a time zone.",
        examples: &[
            (r#"STRING(JSON '"sky"')"#, r#""sky""#),
            ("STRING(TIMESTAMP '2024-07-01 12:00:00+00', 'Asia/Kolkata')", r#""2024-07-01 17:30:00+05:30""#),
        ],
        overloads: &[
            fallible("TIMESTAMP, STRING? -> STRING", cast),
            total("DATE|TIME|DATETIME -> STRING", cast),
            fallible("JSON -> STRING", super::json::convert::string),
        ],
    },
];

/// The arguments are the value, the format and perhaps a time zone.
pub fn overload(from: &Type, to: &Type, options: usize) -> Result<Overload> {
    let is_temporal = |ty: &Type| ty.is_integer_backed() && *ty != Type::Int64;
    if options > 1 && ![from, to].contains(&&Type::Timestamp) {
        fail!("AT TIME ZONE is not allowed for cast from {from} to {to}");
    }
    Ok(match (from, to) {
        (Type::Bytes, Type::String) => {
            fallible("", |call| call.texts(|row, out| row.compiled(1, Codec::parse)?.encode(out, row.bytes(0))))
        }
        (Type::String, Type::Bytes) => {
            fallible("", |call| call.texts(|row, out| row.compiled(1, Codec::parse)?.decode(out, row.bytes(0))))
        }
        (from, Type::String) if from.is_number() => fallible("", |call| {
            call.texts(|row, out| row.compiled(1, number::Model::parse).map(|model| model.write(out, &row.value(0))))
        }),
        (from, Type::String) if is_temporal(from) => fallible("", write_temporal),
        (Type::String, to) if is_temporal(to) => fallible("", read_temporal).with(Volatility::Stable),
        _ => fail!("FORMAT is not allowed for cast from {from} to {to}"),
    })
}

fn write_temporal(call: &Call) -> Result<Vector> {
    let ty = &call.types[0];
    call.texts(|row, out| {
        let template = row.compiled(1, |format| model::for_writing(format, ty))?;
        row.zone(2).map(|zone| template.write(out, ty, row.int(0), &zone))
    })
}

/// A missing year or month is the current one.
fn read_temporal(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let (template, zone) = (row.compiled(1, |format| model::for_reading(format, call.result))?, row.zone(2)?);
        let (year, month, _) = civil::date_parts(civil::split(zone.to_local(call.environment.now)).0);
        calendar_reader::read(&template, row.bytes(0), call.result, &zone, (year, month))
    })
}

fn parse_decimal<D: Decimal + Answer>(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let (sign, mut cursor) = match row.bytes(0).trim_ascii() {
            [sign @ (b'+' | b'-'), rest @ ..] | [rest @ .., sign @ (b'+' | b'-')] => (*sign, Cursor(rest.trim_ascii())),
            unsigned => (b'+', Cursor(unsigned)),
        };
        let whole =
            cursor.take_while(|byte| byte.is_ascii_digit() || byte == b',').iter().filter(|byte| **byte != b',');
        let plain: Vec<u8> = [sign].iter().chain(whole).chain(cursor.0).copied().collect();
        D::parse(&plain)
            .ok_or_else(|| Error::query(format!("Invalid input to {}: \"{}\"", call.name, lossy(row.bytes(0)))))
    })
}
