//! Conversions between JSON and SQL values.

use crate::decimal::Decimal;
use crate::json::encode::{self, Style};
use crate::json::{self, Numbers, scan};
use crate::scalars::cast::float_to_int;
use crate::scalars::prelude::*;
use crate::text::{self, lossy};
use tabquery_columns::i256;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["PARSE_JSON"],
        doc: "Reads JSON text. A number that would lose digits is an error, unless `wide_number_mode` is `round`.",
        examples: &[
            (r#"PARSE_JSON('{"b": 1, "a": 2.50}')"#, r#"JSON '{"a":2.5,"b":1}'"#),
            ("PARSE_JSON('922337203685477580701', wide_number_mode => 'round')", "JSON '9.223372036854776e+20'"),
        ],
        overloads: &[fallible("STRING, wide_number_mode => STRING? -> JSON", |call| {
            call.texts(|row, out| json::rewrite(out, row.bytes(0), wide_number_mode(row, b"exact")?))
        })],
    },
    Scalar {
        names: &["TO_JSON"],
        doc: "Any value as JSON. With `stringify_wide_numbers`, a number that no float holds becomes a string.",
        examples: &[
            ("TO_JSON(STRUCT(1 AS id, [DATE '2024-01-31'] AS days))", r#"JSON '{"days":["2024-01-31"],"id":1}'"#),
            ("TO_JSON(9007199254740993, stringify_wide_numbers => TRUE)", r#"JSON '"9007199254740993"'"#),
        ],
        overloads: &[fallible("ANY, stringify_wide_numbers => BOOL? -> JSON", |call| {
            call.strict_in(0).texts(|row, out| match row.has(1) && row.is_null(1) {
                true => Ok(None),
                false => write_json(out, row, 0, if row.bool_or(1, false) { Style::Stringified } else { Style::Exact })
                    .map(Some),
            })
        })],
    },
    Scalar {
        names: &["TO_JSON_STRING"],
        doc: "Any value as JSON text, which is indented if the second argument is TRUE.",
        examples: &[
            (
                "TO_JSON_STRING(STRUCT(1.0 AS z, NUMERIC '1.5' AS n, INTERVAL 90 SECOND AS i))",
                r#"'{"z":1,"n":"1.5","i":"PT1M30S"}'"#,
            ),
            ("TO_JSON_STRING([1, NULL], TRUE)", r#""[\n  1,\n  null\n]""#),
        ],
        overloads: &[fallible("ANY, pretty_print: BOOL? -> STRING", to_text)],
    },
    Scalar {
        names: &["BOOL"],
        doc: "A JSON boolean as a BOOL. Any other value is an error.",
        examples: &[("BOOL(JSON 'true')", "true"), ("BOOL(JSON 'null')", "error: not a boolean")],
        overloads: &[fallible("JSON -> BOOL", |call| {
            call.rows(|row| text::parse_bool(row.bytes(0)).ok_or_else(|| is_not("a boolean")))
        })],
    },
    Scalar {
        names: &["INT64"],
        doc: "A whole JSON number as an INT64. Any other value is an error.",
        examples: &[("INT64(JSON '10.0')", "10"), ("INT64(JSON '10.5')", "error: not an integer")],
        overloads: &[fallible("JSON -> INT64", |call| {
            call.rows(|row| {
                let whole_float =
                    || text::parse_float(row.bytes(0)).filter(|float| float.fract() == 0.0).and_then(float_to_int);
                text::parse_int(row.bytes(0)).or_else(whole_float).ok_or_else(|| is_not("an integer"))
            })
        })],
    },
    Scalar {
        names: &["FLOAT64"],
        doc: "A JSON number as a FLOAT64, rounded unless `wide_number_mode` is `exact`. Any other value is an error.",
        examples: &[
            ("FLOAT64(JSON '9')", "9.0"),
            ("FLOAT64(JSON '9007199254740993', wide_number_mode => 'exact')", "error: loss of precision"),
        ],
        overloads: &[fallible("JSON, wide_number_mode => STRING? -> FLOAT64", float)],
    },
    Scalar {
        names: &["LAX_BOOL"],
        doc: "A JSON boolean, number or string as a BOOL, or else NULL.",
        examples: &[(r#"LAX_BOOL(JSON '"TRUE"')"#, "true"), ("LAX_BOOL(JSON '0.0')", "false")],
        overloads: &[total("JSON -> BOOL", |call| {
            call.rows(|row| {
                Ok(text::parse_float(row.bytes(0))
                    .map(|number| number != 0.0)
                    .or_else(|| text::parse_bool(&scan::scalar(row.bytes(0))?)))
            })
        })],
    },
    Scalar {
        names: &["LAX_INT64"],
        doc: "A JSON boolean, number or string as an INT64, rounded, or else NULL.",
        examples: &[(r#"LAX_INT64(JSON '"+1.5"')"#, "2"), ("LAX_INT64(JSON 'true')", "1")],
        overloads: &[total("JSON -> INT64", |call| call.rows(|row| Ok(lax_int(row.bytes(0)))))],
    },
    Scalar {
        names: &["LAX_FLOAT64"],
        doc: "A JSON number or string as a FLOAT64, or else NULL.",
        examples: &[(r#"LAX_FLOAT64(JSON '"1.1e2"')"#, "110.0"), ("LAX_FLOAT64(JSON 'true')", "NULL")],
        overloads: &[total("JSON -> FLOAT64", |call| {
            call.rows(|row| Ok(scan::scalar(row.bytes(0)).and_then(|text| text::parse_float(&text))))
        })],
    },
    Scalar {
        names: &["LAX_STRING"],
        doc: "A JSON boolean, number or string as a STRING, or else NULL.",
        examples: &[("LAX_STRING(JSON '10.0')", r#""10""#), ("LAX_STRING(JSON '[]')", "NULL")],
        overloads: &[total("JSON -> STRING", |call| {
            call.texts(|row, out| {
                let json = row.bytes(0);
                Ok(scan::scalar(json.strip_suffix(b".0").unwrap_or(json)).map(|text| out.extend_from_slice(&text)))
            })
        })],
    },
];

/// Writes an argument, which may be NULL.
pub fn write_json(out: &mut Vec<u8>, row: &Row, argument: usize, style: Style) -> Result<()> {
    let ((flat, place), start) = (row.locate(argument), out.len());
    encode::write(out, &row.call.types[argument], flat, place, style)?;
    json::check_depth(&out[start..])
}

fn to_text(call: &Call) -> Result<Vector> {
    call.strict_in(0).texts(|row, out| {
        if row.has(1) && row.is_null(1) {
            return Ok(None);
        }
        let start = out.len();
        write_json(out, row, 0, Style::Text)?;
        if row.bool_or(1, false) {
            let compact = out.split_off(start);
            encode::write_pretty(out, &compact)?;
        }
        Ok(Some(()))
    })
}

fn wide_number_mode(row: &Row, default: &'static [u8]) -> Result<Numbers> {
    match row.bytes_or(1, default) {
        b"exact" => Ok(Numbers::Exact),
        b"round" => Ok(Numbers::Rounded),
        other => fail!("Invalid `wide_number_mode` specified: {}", lossy(other)),
    }
}

fn is_not(kind: &str) -> Error {
    Error::query(format!("The provided JSON input is not {kind}"))
}

pub fn string(call: &Call) -> Result<Vector> {
    call.texts(|row, out| {
        let text = Some(row.bytes(0)).filter(|json| json.starts_with(b"\"")).and_then(scan::unquote);
        text.map(|text| out.extend_from_slice(&text)).ok_or_else(|| is_not("a string"))
    })
}

fn float(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let is_exact = wide_number_mode(row, b"round")? == Numbers::Exact;
        let float = text::parse_float(row.bytes(0)).ok_or_else(|| is_not("a number"))?;
        if is_exact && row.text(0).parse::<i128>().is_ok_and(|integer| integer.unsigned_abs() > 1 << 53) {
            fail!("JSON number: {} cannot be converted to FLOAT64 without loss of precision", row.text(0));
        }
        Ok(float)
    })
}

fn lax_int(json: &[u8]) -> Option<i64> {
    match json {
        [b'"', ..] => i256::parse(&scan::unquote(json)?)?.to_int(),
        b"true" | b"false" => Some((json == b"true").into()),
        _ => text::parse_int(json).or_else(|| float_to_int(text::parse_float(json)?)),
    }
}
