//! Functions between characters, code points and bytes.

use crate::format::binary::{Codec, HEX};
use crate::scalars::prelude::*;
use crate::text::{lossy, utf8};
use tabquery_columns::{Data, Ranges, Strings};

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["ASCII"],
        doc: "The code of the first byte, or of the first character if that is ASCII. 0 if there is none.",
        examples: &[("ASCII('abc')", "97"), ("ASCII('é')", "error: not a structurally valid ASCII")],
        overloads: &[fallible("STRING|BYTES -> INT64", |call| {
            call.rows(|row| match row.bytes(0).first().map_or(0, |byte| i64::from(*byte)) {
                128.. if call.types[0] == Type::String => {
                    fail!("Argument to ASCII is not a structurally valid ASCII string: '{}'", row.text(0))
                }
                code => Ok(code),
            })
        })],
    },
    Scalar {
        names: &["UNICODE"],
        doc: "The code point of the first character, or 0 if there is none.",
        examples: &[("UNICODE('é')", "233")],
        overloads: &[total("STRING -> INT64", |call| {
            call.rows(|row| Ok(row.text(0).chars().next().map_or(0, |first| first as i64)))
        })],
    },
    Scalar {
        names: &["CHR"],
        doc: "The character with a code point.",
        examples: &[("CHR(233)", r#""é""#), ("CHR(0xD800)", "error: Invalid codepoint")],
        overloads: &[fallible("INT64 -> STRING", |call| call.texts(|row, out| push_character(out, row.int(0))))],
    },
    Scalar {
        names: &["TO_CODE_POINTS"],
        doc: "The code of each character or byte.",
        examples: &[("TO_CODE_POINTS('né')", "[110, 233]"), ("TO_CODE_POINTS(b'né')", "[110, 195, 169]")],
        overloads: &[total("STRING|BYTES -> ARRAY<INT64>", |call| {
            call.lists(|row, output| {
                match call.types[0] {
                    Type::String => row.text(0).chars().for_each(|character| output.push(character as i64)),
                    _ => row.bytes(0).iter().for_each(|byte| output.push(i64::from(*byte))),
                }
                Ok(true)
            })
        })],
    },
    Scalar {
        names: &["CODE_POINTS_TO_STRING"],
        doc: "The string with the given code points, or NULL if one is NULL.",
        examples: &[("CODE_POINTS_TO_STRING([110, 233])", r#""né""#)],
        overloads: &[fallible("ARRAY<INT64> -> STRING", |call| from_codes(call, push_character))],
    },
    Scalar {
        names: &["CODE_POINTS_TO_BYTES"],
        doc: "The bytes with the given codes, or NULL if one is NULL.",
        examples: &[("CODE_POINTS_TO_BYTES([65, 255])", r#"b"A\xff""#)],
        overloads: &[fallible("ARRAY<INT64> -> BYTES", |call| {
            from_codes(call, |out, code| {
                u8::try_from(code)
                    .map(|byte| out.push(byte))
                    .map_err(|_| Error::query(format!("Invalid ASCII value {code}")))
            })
        })],
    },
    Scalar {
        names: &["SAFE_CONVERT_BYTES_TO_STRING"],
        doc: "Reads bytes as UTF-8, with U+FFFD for any that are not.",
        examples: &[(r"SAFE_CONVERT_BYTES_TO_STRING(b'a\xff')", "\"a\u{fffd}\"")],
        overloads: &[total("BYTES -> STRING", |call| call.write(|row, out| out.extend(lossy(row.bytes(0)).bytes())))],
    },
    Scalar {
        names: &["TO_HEX"],
        doc: "Bytes as hexadecimal digits.",
        examples: &[(r"TO_HEX(b'\x00\xab')", r#""00ab""#)],
        overloads: &[total("BYTES -> STRING", to_hex)],
    },
    Scalar {
        names: &["FROM_HEX"],
        doc: "Reads hexadecimal digits. An odd number of them gets a 0 in front.",
        examples: &[("FROM_HEX('aFF')", r#"b"\x0a\xff""#)],
        overloads: &[fallible("STRING -> BYTES", |call| decode(call, &HEX))],
    },
    Scalar {
        names: &["TO_BASE32"],
        doc: "Bytes in base32.",
        examples: &[("TO_BASE32(b'abc')", r#""MFRGG===""#)],
        overloads: &[total("BYTES -> STRING", |call| encode(call, &Codec::Base32))],
    },
    Scalar {
        names: &["FROM_BASE32"],
        doc: "Reads base32.",
        examples: &[("FROM_BASE32('MFRGG===')", r#"b"abc""#)],
        overloads: &[fallible("STRING -> BYTES", |call| decode(call, &Codec::Base32))],
    },
    Scalar {
        names: &["TO_BASE64"],
        doc: "Bytes in base64.",
        examples: &[("TO_BASE64(b'ab')", r#""YWI=""#)],
        overloads: &[total("BYTES -> STRING", |call| encode(call, &Codec::Base64))],
    },
    Scalar {
        names: &["FROM_BASE64"],
        doc: "Reads base64, with or without padding.",
        examples: &[("FROM_BASE64('YWI')", r#"b"ab""#)],
        overloads: &[fallible("STRING -> BYTES", |call| decode(call, &Codec::Base64))],
    },
];

fn push_character(out: &mut Vec<u8>, code: i64) -> Result<()> {
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    character
        .map(|character| utf8::push(out, character))
        .ok_or_else(|| Error::query(format!("Invalid codepoint {code}")))
}

fn from_codes(call: &Call, push: fn(&mut Vec<u8>, i64) -> Result<()>) -> Result<Vector> {
    call.texts(|row, out| {
        let (codes, places) = row.elements(0);
        for place in places {
            let Some(code) = codes.value(place).as_int() else { return Ok(None) };
            push(out, code)?;
        }
        Ok(Some(()))
    })
}

/// Rows that lie end to end are encoded in one go.
fn to_hex(call: &Call) -> Result<Vector> {
    let packed = Vector::concat(&Type::Bytes, &[call.args[0].flatten()])?;
    let (strings, mut digits) = (packed.strings(), Vec::new());
    HEX.encode(&mut digits, &strings.bytes)?;
    let offsets: Vec<u32> = [0].iter().chain(strings.ranges.ends.iter()).map(|end| 2 * end).collect();
    Ok(Vector::new(Data::Bytes(Strings { ranges: Ranges::from_offsets(offsets), bytes: digits.into() }), call.nulls()))
}

fn encode(call: &Call, codec: &Codec) -> Result<Vector> {
    call.texts(|row, out| codec.encode(out, row.bytes(0)))
}

fn decode(call: &Call, codec: &Codec) -> Result<Vector> {
    call.texts(|row, out| codec.decode(out, row.bytes(0)))
}
