//! Errors, identifiers, sketches and facts about the query itself.

use super::prelude::*;
use crate::Volatility;
use tabquery_columns::Faults;
use tabquery_keys::DistinctCounter;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["ERROR"],
        doc: "Fails the query with a message, if its value is needed. It can stand for any type.",
        examples: &[("IF(TRUE, 'fine', ERROR('unused'))", r#""fine""#), ("ERROR('no stock')", "error: no stock")],
        overloads: &[fallible("STRING -> INT64", error)],
    },
    Scalar {
        names: &["GENERATE_UUID"],
        doc: "A random version 4 UUID.",
        examples: &[("LENGTH(GENERATE_UUID())", "36"), ("GENERATE_UUID() = GENERATE_UUID()", "false")],
        overloads: &[total("-> STRING", uuids).with(Volatility::Volatile)],
    },
    Scalar {
        names: &["HLL_COUNT.EXTRACT"],
        doc: "The number of distinct values in a sketch from HLL_COUNT.INIT, or 0 for NULL.",
        examples: &[("(SELECT HLL_COUNT.EXTRACT(HLL_COUNT.INIT(x)) FROM UNNEST([1, 2, 1]) x)", "2")],
        overloads: &[fallible("BYTES -> INT64", |call| call.strict_in(0).rows(sketch_count))],
    },
    Scalar {
        names: &["TYPEOF"],
        doc: "The name of a value's type.",
        examples: &[("TYPEOF([1.5])", r#""ARRAY<FLOAT64>""#)],
        overloads: &[total("ANY -> STRING", |call| {
            Ok(Vector::constant(call.result, &call.types[0].to_string().into(), call.len))
        })],
    },
    Scalar {
        names: &["SESSION_USER"],
        doc: "The user's address. A database has no accounts, so this is always the same.",
        examples: &[("SESSION_USER()", r#""user@localhost""#)],
        overloads: &[total("-> STRING", |call| Ok(Vector::constant(call.result, &"user@localhost".into(), call.len)))],
    },
];

fn error(call: &Call) -> Result<Vector> {
    let failure =
        |row| Error::query(call.args[0].value(row).as_str().unwrap_or("ERROR function called with NULL value"));
    if call.args[0].as_constant().is_some() {
        return Ok(Vector::failed(call.result, failure(0), call.len));
    }
    Ok(Vector::null(call.result, call.len)
        .with_faults((0..call.len).map(|row| (row, failure(row))).collect::<Faults>()))
}

fn sketch_count(row: &Row) -> Result<i64> {
    let count =
        if row.is_null(0) { Some(0) } else { DistinctCounter::from_bytes(row.bytes(0)).map(|sketch| sketch.count()) };
    count.ok_or_else(|| Error::query("Invalid or incompatible sketch in HLL_COUNT.EXTRACT"))
}

fn uuids(call: &Call) -> Result<Vector> {
    let mut random = call.environment.random.borrow_mut();
    call.write(|_, out| {
        let uuid = uuid::Builder::from_random_bytes(random.u128(..).to_le_bytes()).into_uuid();
        out.extend_from_slice(uuid.hyphenated().encode_lower(&mut [0; 36]).as_bytes());
    })
}
