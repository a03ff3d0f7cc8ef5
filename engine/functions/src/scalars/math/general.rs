//! Signs, safe arithmetic, extremes and distances.

use crate::decimal::Decimal;
use crate::scalars::arithmetic::{self, FRACTIONS, NUMBER, NUMBERS, overflow};
use crate::scalars::prelude::*;
use crate::{Volatility, declaration::Body};
use std::cmp::Ordering;
use tabquery_columns::{Data, Value, bits, i256};

const EXTREME: &str = "ORDERED, ORDERED... -> ORDERED";
const DENSE: &str = "ARRAY<FLOAT64>, ARRAY<FLOAT64> -> FLOAT64";
const SPARSE: &str = "ARRAY<STRUCT<INT64|STRING, FLOAT64>>, ARRAY<STRUCT<INT64|STRING, FLOAT64>> -> FLOAT64";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["ABS"],
        doc: "The absolute value.",
        examples: &[("ABS(-2.5)", "2.5"), ("ABS(-9223372036854775808)", "error: Overflow")],
        overloads: &[fallible(NUMBER, |call| match call.result {
            Type::Int64 => call.map_or_fail(i64::checked_abs, |row| overflow(row, "ABS")),
            Type::Float64 => call.map(f64::abs),
            Type::Numeric => call.map(i128::wrapping_abs),
            _ => call.rows(|row| row.native::<i256>(0).checked_abs().ok_or_else(|| overflow(row, "ABS"))),
        })],
    },
    Scalar {
        names: &["SIGN"],
        doc: "-1, 0 or 1.",
        examples: &[("SIGN(-25)", "-1"), ("SIGN(0.0)", "0.0")],
        overloads: &[total(NUMBER, |call| match call.result {
            Type::Int64 => call.map(i64::signum),
            Type::Float64 => call.map(|value: f64| if value == 0.0 { 0.0 } else { value.signum() }),
            Type::Numeric => call.map(|value: i128| i128::from_int(value.signum() as i64)),
            _ => call.map(|value: i256| i256::from_int(value.cmp(&i256::ZERO) as i64)),
        })],
    },
    Scalar {
        names: &["IS_INF"],
        doc: "Whether a float is infinite.",
        examples: &[("IS_INF(IEEE_DIVIDE(-1, 0))", "true")],
        overloads: &[total("FLOAT64 -> BOOL", |call| test(call, f64::is_infinite))],
    },
    Scalar {
        names: &["IS_NAN"],
        doc: "Whether a float is NaN.",
        examples: &[("IS_NAN(IEEE_DIVIDE(0, 0))", "true")],
        overloads: &[total("FLOAT64 -> BOOL", |call| test(call, f64::is_nan))],
    },
    Scalar {
        names: &["IEEE_DIVIDE"],
        doc: "Divides without ever failing, giving infinity or NaN.",
        examples: &[("IEEE_DIVIDE(1, 0)", r#"CAST("inf" AS FLOAT64)"#)],
        overloads: &[total("FLOAT64, FLOAT64 -> FLOAT64", |call| call.zip(|left: f64, right| left / right))],
    },
    Scalar {
        names: &["SAFE_ADD"],
        doc: "`+`, with NULL for overflow.",
        examples: &[("SAFE_ADD(9223372036854775807, 1)", "NULL")],
        overloads: &[total(NUMBERS, arithmetic::add)],
    },
    Scalar {
        names: &["SAFE_SUBTRACT"],
        doc: "`-`, with NULL for overflow.",
        examples: &[("SAFE_SUBTRACT(5, 3)", "2")],
        overloads: &[total(NUMBERS, arithmetic::subtract)],
    },
    Scalar {
        names: &["SAFE_MULTIPLY"],
        doc: "`*`, with NULL for overflow.",
        examples: &[("SAFE_MULTIPLY(4294967296, 2147483648)", "NULL")],
        overloads: &[total(NUMBERS, arithmetic::multiply)],
    },
    Scalar {
        names: &["SAFE_DIVIDE"],
        doc: "`/`, with NULL for overflow and for division by zero.",
        examples: &[("SAFE_DIVIDE(1, 0)", "NULL")],
        overloads: &[total(FRACTIONS, arithmetic::divide)],
    },
    Scalar {
        names: &["SAFE_NEGATE"],
        doc: "Unary minus, with NULL for overflow.",
        examples: &[("SAFE_NEGATE(-9223372036854775808)", "NULL")],
        overloads: &[total(NUMBER, |call| Ok(arithmetic::negate(call)?.without_faults()))],
    },
    Scalar {
        names: &["GREATEST"],
        doc: "The greatest argument. NULL if any is NULL, and otherwise NaN if any is NaN.",
        examples: &[("GREATEST(1, 2.5, 2)", "2.5"), ("GREATEST(1, NULL)", "NULL")],
        overloads: &[total(EXTREME, |call| extreme(call, Ordering::Greater))],
    },
    Scalar {
        names: &["LEAST"],
        doc: "The least argument. NULL if any is NULL, and otherwise NaN if any is NaN.",
        examples: &[("LEAST('pear', 'fig')", r#""fig""#)],
        overloads: &[total(EXTREME, |call| extreme(call, Ordering::Less))],
    },
    Scalar {
        names: &["RAND"],
        doc: "A random float from 0 up to, but not including, 1.",
        examples: &[("RAND() < 1", "true")],
        overloads: &[total("-> FLOAT64", RANDOM).with(Volatility::Volatile)],
    },
    Scalar {
        names: &["RANGE_BUCKET"],
        doc: "How many elements of a sorted array are at most the given value.",
        examples: &[("RANGE_BUCKET(20, [0, 10, 20, 30])", "3"), ("RANGE_BUCKET(1, [2, 1])", "error: ascending order")],
        overloads: &[fallible("ORDERED, ARRAY<ORDERED> -> INT64", bucket)],
    },
    Scalar {
        names: &["EUCLIDEAN_DISTANCE"],
        doc: "The distance between two vectors: arrays of floats, or of (dimension, magnitude) structs.",
        examples: &[("EUCLIDEAN_DISTANCE([0.0, 3.0], [4.0, 0.0])", "5.0")],
        overloads: &[fallible(DENSE, euclidean), fallible(SPARSE, euclidean)],
    },
    Scalar {
        names: &["COSINE_DISTANCE"],
        doc: "1 less the cosine of the angle between two vectors.",
        examples: &[("COSINE_DISTANCE([('a', 2.0)], [('b', 5.0)])", "1.0")],
        overloads: &[fallible(DENSE, cosine), fallible(SPARSE, cosine)],
    },
];

const RANDOM: Body = |call| {
    let mut random = call.environment.random.borrow_mut();
    Ok((0..call.len).map(|_| random.f64()).collect::<Vec<f64>>().into())
};

fn test(call: &Call, passes: fn(f64) -> bool) -> Result<Vector> {
    Ok(Vector::new(Data::Bool(bits::collect(call.args[0].flatten().natives(), passes)), call.nulls()))
}

fn extreme(call: &Call, wanted: Ordering) -> Result<Vector> {
    call.args[1..].iter().try_fold(call.args[0].clone(), |best, next| {
        let pair = Call { args: &[best, next.clone()], ..*call };
        match call.result {
            ty if ty.is_integer_backed() => {
                pair.zip(|best: i64, next| if next.cmp(&best) == wanted { next } else { best })
            }
            Type::Float64 => {
                pair.zip(
                    |best: f64, next| {
                        if next.is_nan() || next.partial_cmp(&best) == Some(wanted) { next } else { best }
                    },
                )
            }
            Type::Numeric => pair
                .rows(|row| Ok(row.native::<i128>(usize::from(row.native::<i128>(1).cmp(&row.native(0)) == wanted)))),
            Type::String | Type::Bytes => {
                pair.write(|row, out| row.append(usize::from(row.bytes(1).cmp(row.bytes(0)) == wanted), out))
            }
            Type::Range(_) => pair.rows(|row| Ok(row.bounds(usize::from(row.bounds(1).cmp(&row.bounds(0)) == wanted)))),
            ty => {
                let pick = |(best, next): (Value, Value)| if next.order(&best) == wanted { next } else { best };
                let picked: Vec<Value> = pair.args[0].values().zip(pair.args[1].values()).map(pick).collect();
                Ok(Vector::from_values(ty, &picked).with_nulls(pair.nulls().as_ref()))
            }
        }
    })
}

fn bucket(call: &Call) -> Result<Vector> {
    let is_nan = |value: &Value| value.as_float().is_some_and(f64::is_nan);
    let (is_constant, mut bounds) = (call.args[1].as_constant().is_some(), None::<Value>);
    call.rows(|row| {
        let array = match bounds.take().filter(|_| is_constant) {
            Some(checked) => checked,
            None => match row.value(1) {
                array if array.items().iter().any(|bound| bound.is_null() || is_nan(bound)) => {
                    fail!("Elements in input array to RANGE_BUCKET cannot be NULL or NaN")
                }
                array if !array.items().is_sorted_by(|left, right| left.order(right).is_le()) => {
                    fail!("Elements in input array to RANGE_BUCKET must be in ascending order")
                }
                array => array,
            },
        };
        let (point, bounds) = (row.value(0), bounds.insert(array).items());
        Ok((!is_nan(&point)).then(|| bounds.partition_point(|bound| bound.order(&point).is_le()) as i64))
    })
}

/// The two vectors' magnitudes, dimension by dimension.
fn magnitudes(row: &Row) -> Result<Vec<[f64; 2]>> {
    let null = || Error::query(format!("Cannot compute {} with a NULL element", row.call.name));
    let vectors = [row.value(0), row.value(1)];
    if row.call.types[0].element() == Some(&Type::Float64) {
        let [left, right] = vectors.each_ref().map(Value::items);
        if left.len() != right.len() {
            fail!("Array length mismatch: {} and {}", left.len(), right.len());
        }
        let pairs = left.iter().zip(right).map(|(left, right)| Some([left.as_float()?, right.as_float()?]));
        return pairs.collect::<Option<_>>().ok_or_else(null);
    }
    let mut dimensions = std::collections::BTreeMap::<_, [Option<f64>; 2]>::new();
    for (side, entry) in (0..2).flat_map(|side| vectors[side].items().iter().map(move |entry| (side, entry))) {
        let [key @ (Value::Int(_) | Value::Bytes(_)), Value::Float(magnitude)] = entry.items() else {
            return Err(null());
        };
        if dimensions.entry((key.as_int(), key.as_bytes())).or_default()[side].replace(*magnitude).is_some() {
            fail!("Duplicate index found in the input array of {}", row.call.name);
        }
    }
    Ok(dimensions.into_values().map(|pair| pair.map(Option::unwrap_or_default)).collect())
}

fn euclidean(call: &Call) -> Result<Vector> {
    call.rows(|row| Ok(magnitudes(row)?.iter().fold(0.0, |sum, [left, right]| sum + (left - right).powi(2)).sqrt()))
}

fn cosine(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let pairs = magnitudes(row)?;
        let dot = |first: usize, second: usize| pairs.iter().map(|pair| pair[first] * pair[second]).sum::<f64>();
        if dot(0, 0) == 0.0 || dot(1, 1) == 0.0 {
            fail!("Cannot compute cosine distance against zero vector");
        }
        Ok(1.0 - dot(0, 1) / (dot(0, 0).sqrt() * dot(1, 1).sqrt()))
    })
}
