//! Bitwise operators and functions, on integers and on BYTES.

use super::prelude::*;

const INTS: &str = "INT64, INT64 -> INT64";
const BYTES: &str = "BYTES, BYTES -> BYTES";
const SHIFT: &str = "INT64|BYTES, INT64 -> INT64|BYTES";

pub const OPERATORS: &[Scalar] = &[
    Scalar {
        names: &["&"],
        doc: "Bitwise AND. BYTES must be of one length.",
        examples: &[("12 & 10", "8")],
        overloads: &[
            total(INTS, |call| call.zip(|left: i64, right| left & right)),
            fallible(BYTES, |call| bytewise(call, |left, right| left & right)),
        ],
    },
    Scalar {
        names: &["|"],
        doc: "Bitwise OR.",
        examples: &[("b'A' | b' '", r#"b"a""#)],
        overloads: &[
            total(INTS, |call| call.zip(|left: i64, right| left | right)),
            fallible(BYTES, |call| bytewise(call, |left, right| left | right)),
        ],
    },
    Scalar {
        names: &["^"],
        doc: "Bitwise exclusive OR.",
        examples: &[("12 ^ 10", "6")],
        overloads: &[
            total(INTS, |call| call.zip(|left: i64, right| left ^ right)),
            fallible(BYTES, |call| bytewise(call, |left, right| left ^ right)),
        ],
    },
    Scalar {
        names: &["~"],
        doc: "Bitwise NOT.",
        examples: &[("~0", "-1")],
        overloads: &[
            total("INT64 -> INT64", |call| call.map(|value: i64| !value)),
            total("BYTES -> BYTES", |call| call.write(|row, out| out.extend(row.bytes(0).iter().map(|byte| !byte)))),
        ],
    },
    Scalar {
        names: &["<<"],
        doc: "Shifts bits to the left, keeping the length.",
        examples: &[("1 << 64", "0"), (r"b'\x01\x81' << 1", r#"b"\x03\x02""#)],
        overloads: &[fallible(SHIFT, |call| shift(call, 1))],
    },
    Scalar {
        names: &[">>"],
        doc: "Shifts bits to the right, filling with zeros whatever the sign.",
        examples: &[("-1 >> 60", "15"), (r"b'\x03\x02' >> 9", r#"b"\x00\x01""#)],
        overloads: &[fallible(SHIFT, |call| shift(call, -1))],
    },
];

pub const FUNCTIONS: &[Scalar] = &[Scalar {
    names: &["BIT_COUNT"],
    doc: "The number of bits that are set.",
    examples: &[("BIT_COUNT(-1)", "64"), (r"BIT_COUNT(b'\x05')", "2")],
    overloads: &[
        total("INT64 -> INT64", |call| call.map(|value: i64| i64::from(value.count_ones()))),
        total("BYTES -> INT64", |call| {
            call.rows(|row| Ok(row.bytes(0).iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>()))
        }),
    ],
}];

fn bytewise(call: &Call, combine: fn(u8, u8) -> u8) -> Result<Vector> {
    call.texts(|row, out| {
        let (left, right) = (row.bytes(0), row.bytes(1));
        if left.len() != right.len() {
            let (left, right) = (left.len(), right.len());
            fail!(
                "Bitwise binary operator for BYTES requires equal length of the inputs. Got {left} and {right} bytes"
            );
        }
        out.extend(left.iter().zip(right).map(|(left, right)| combine(*left, *right)));
        Ok(())
    })
}

/// `direction` is 1 for left and -1 for right.
fn shift(call: &Call, direction: i64) -> Result<Vector> {
    let distance = |row: &Row| match row.int(1) {
        ..0 => fail!("Bitwise shift by negative offset."),
        distance => Ok(distance),
    };
    if *call.result == Type::Int64 {
        if let Some(distance @ 0..64) = call.constant_int(1) {
            let (left, right) = if direction > 0 { (distance, 0) } else { (0, distance) };
            return call.map(|value: i64| ((value as u64) << left >> right) as i64);
        }
        return call.rows(|row| {
            let (bits, distance) = (row.int(0) as u64, distance(row)?.min(64) as u32);
            Ok(if direction > 0 { bits.unbounded_shl(distance) } else { bits.unbounded_shr(distance) } as i64)
        });
    }
    call.texts(|row, out| {
        let (bytes, distance) = (row.bytes(0), direction * distance(row)?);
        let byte = |at: i64| usize::try_from(at).ok().and_then(|at| bytes.get(at)).copied().unwrap_or(0);
        let sources = (0..bytes.len() as i64).map(|at| at + distance.div_euclid(8));
        out.extend(
            sources.map(|at| (u16::from_be_bytes([byte(at), byte(at + 1)]) << distance.rem_euclid(8) >> 8) as u8),
        );
        Ok(())
    })
}
