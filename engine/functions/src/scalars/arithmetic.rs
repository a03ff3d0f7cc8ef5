//! The arithmetic operators. A batch is computed without branches, and only one in which something
//! may have gone wrong is computed again row by row.

use super::interval;
use super::prelude::*;
use super::time::shift;
use crate::decimal::{Decimal, short_product};
use crate::kernel::doubted;
use crate::text;
use tabquery_columns::{NullBuffer, bits, i256};

pub const NUMBERS: &str =
    "INT64|FLOAT64|NUMERIC|BIGNUMERIC, INT64|FLOAT64|NUMERIC|BIGNUMERIC -> INT64|FLOAT64|NUMERIC|BIGNUMERIC";
const MOVED: &str = "DATETIME|TIMESTAMP, INTERVAL -> DATETIME|TIMESTAMP";
pub const NUMBER: &str = "INT64|FLOAT64|NUMERIC|BIGNUMERIC -> INT64|FLOAT64|NUMERIC|BIGNUMERIC";
pub const FRACTIONS: &str = "FLOAT64|NUMERIC|BIGNUMERIC, FLOAT64|NUMERIC|BIGNUMERIC -> FLOAT64|NUMERIC|BIGNUMERIC";

pub const OPERATORS: &[Scalar] = &[
    Scalar {
        names: &["+"],
        doc: "Adds numbers or intervals, days to a date, or an interval to a point in time.",
        examples: &[
            ("1 + 2.5", "3.5"),
            ("DATE '2024-01-31' + INTERVAL 1 MONTH", r#"DATETIME "2024-02-29 00:00:00""#),
            ("9223372036854775807 + 1", "error: Integer Overflow"),
        ],
        overloads: &[
            fallible(NUMBERS, add),
            fallible("DATE, INT64 -> DATE", |call| shift::by_days(call, 1)),
            fallible("INT64, DATE -> DATE", |call| swapped(call, |call| shift::by_days(call, 1))),
            fallible(MOVED, |call| shift::by_interval(call, 1)),
            fallible("INTERVAL, DATETIME|TIMESTAMP -> DATETIME|TIMESTAMP", |call| {
                swapped(call, |call| shift::by_interval(call, 1))
            }),
            fallible("INTERVAL, INTERVAL -> INTERVAL", |call| interval::add(call, 1)),
        ],
    },
    Scalar {
        names: &["-"],
        doc: "Subtracts as `+` adds. Two points in time give an interval.",
        examples: &[("NUMERIC '0.3' - 0.1", r#"NUMERIC "0.2""#), ("DATE '2024-03-01' - 1", r#"DATE "2024-02-29""#)],
        overloads: &[
            fallible(NUMBERS, subtract),
            fallible("DATE, INT64 -> DATE", |call| shift::by_days(call, -1)),
            total("DATE|DATETIME|TIMESTAMP|TIME, DATE|DATETIME|TIMESTAMP|TIME -> INTERVAL", interval::between),
            fallible(MOVED, |call| shift::by_interval(call, -1)),
            fallible("INTERVAL, INTERVAL -> INTERVAL", |call| interval::add(call, -1)),
        ],
    },
    Scalar {
        names: &["*"],
        doc: "Multiplies numbers, or an interval by a number.",
        examples: &[("6 * 7", "42"), ("1e308 * 10", "error: overflow")],
        overloads: &[
            fallible(NUMBERS, multiply),
            fallible("INTERVAL, INT64|FLOAT64 -> INTERVAL", interval::multiply),
            fallible("INT64|FLOAT64, INTERVAL -> INTERVAL", |call| swapped(call, interval::multiply)),
        ],
    },
    Scalar {
        names: &["/"],
        doc: "Divides numbers, or an interval by an integer. Two integers give a FLOAT64.",
        examples: &[
            ("7 / 2", "3.5"),
            ("NUMERIC '2' / 3", "NUMERIC \"0.666666667\""),
            ("1 / 0", "error: division by zero"),
        ],
        overloads: &[fallible(FRACTIONS, divide), fallible("INTERVAL, INT64 -> INTERVAL", interval::divide)],
    },
    Scalar {
        names: &["NEGATE"],
        doc: "Unary minus.",
        examples: &[("-(1 + 2)", "-3")],
        overloads: &[fallible(NUMBER, negate), total("INTERVAL -> INTERVAL", interval::negate)],
    },
];

/// Runs `body` with the two arguments the other way round.
pub fn swapped(call: &Call, body: impl FnOnce(&Call) -> Result<Vector>) -> Result<Vector> {
    let (args, types) = ([1, 0].map(|at| call.args[at].clone()), [1, 0].map(|at| call.types[at].clone()));
    body(&Call { args: &args, types: &types, ..*call })
}

/// The arguments around an operator's symbol or after a function's name, for a message.
pub fn operation(row: &Row, symbol: &str) -> String {
    let zone = &row.call.environment.zone;
    let show = |at: usize| text::written(|out| text::write_value(out, &row.call.types[at], &row.value(at), zone));
    match (0..row.count()).map(show).collect::<Vec<_>>().as_slice() {
        [left, right] if symbol.len() == 1 => format!("{left} {symbol} {right}"),
        arguments => format!("{symbol}({})", arguments.join(", ")),
    }
}

#[cold]
pub fn overflow(row: &Row, symbol: &str) -> Error {
    let kind = match row.call.result {
        Type::Int64 => "Integer Overflow",
        Type::Float64 => "double overflow",
        Type::Numeric => "numeric overflow",
        Type::BigNumeric => "BIGNUMERIC overflow",
        Type::Interval => "Interval overflow",
        Type::Date => "Date overflow",
        Type::DateTime => "Datetime overflow",
        _ => "Timestamp overflow",
    };
    Error::query(format!("{kind}: {}", operation(row, symbol)))
}

#[cold]
pub fn division_by_zero(row: &Row, symbol: &str) -> Error {
    Error::query(format!("division by zero: {}", operation(row, symbol)))
}

/// A float, and a word that is negative unless it is finite.
#[inline(always)]
pub fn finite(value: f64) -> (f64, i64) {
    (value, (value.abs().to_bits() as i64).wrapping_add(1 << 52))
}

/// One operator on each type of number, where `None` is failure.
struct Operator {
    symbol: &'static str,
    int: fn(i64, i64) -> Option<i64>,
    float: fn(f64, f64) -> f64,
    numeric: fn(i128, i128) -> Option<i128>,
    big: fn(i256, i256) -> Option<i256>,
}

impl Operator {
    fn finish(&self, call: &Call, unchecked: Option<Vector>) -> Result<Vector> {
        if let Some(vector) = unchecked {
            return Ok(vector);
        }
        // The SAFE_ functions drop their faults, so they need no messages.
        let is_safe = call.name.starts_with("SAFE_");
        let failure = |row: &Row, is_by_zero: bool| match self.symbol {
            _ if is_safe => Ok(()),
            "/" if is_by_zero => Err(division_by_zero(row, "/")),
            symbol => Err(overflow(row, symbol)),
        };
        fn each<T: tabquery_columns::Native + crate::kernel::Answer>(
            call: &Call,
            compute: &dyn Fn(T, T) -> Option<T>,
            failure: &dyn Fn(&Row, bool) -> Result<()>,
        ) -> Result<Vector> {
            call.rows(|row| match compute(row.native(0), row.native(1)) {
                None => failure(row, row.native::<T>(1) == T::default()).map(|()| None),
                answer => Ok(answer),
            })
        }
        let float = |left: f64, right: f64| {
            let answer = (self.float)(left, right);
            let is_by_zero = self.symbol == "/" && right == 0.0;
            (!is_by_zero && (answer.is_finite() || !left.is_finite() || !right.is_finite())).then_some(answer)
        };
        match call.result {
            Type::Int64 => each(call, &self.int, &failure),
            Type::Float64 => each(call, &float, &failure),
            Type::Numeric => each(call, &self.numeric, &failure),
            _ => each(call, &self.big, &failure),
        }
    }
}

pub fn add(call: &Call) -> Result<Vector> {
    let unchecked = match call.result {
        Type::Int64 => call.zip_checked(|left: i64, right: i64| {
            let sum = left.wrapping_add(right);
            (sum, (left ^ sum) & (right ^ sum))
        }),
        Type::Float64 => call.zip_checked(|left: f64, right: f64| finite(left + right)),
        Type::Numeric => call.zip_checked(|left: i128, right: i128| modest(left.wrapping_add(right))),
        _ => None,
    };
    Operator { symbol: "+", int: i64::checked_add, float: |a, b| a + b, numeric: i128::plus, big: i256::plus }
        .finish(call, unchecked)
}

/// A NUMERIC sum, doubted from 2^124 up. One that wrapped around is larger than that too.
#[inline(always)]
fn modest(sum: i128) -> (i128, i64) {
    let high = (sum >> 64) as i64;
    (sum, ((1 << 60) - 1) - (high ^ (high >> 63)))
}

pub fn subtract(call: &Call) -> Result<Vector> {
    let unchecked = match call.result {
        Type::Int64 => call.zip_checked(|left: i64, right: i64| {
            let difference = left.wrapping_sub(right);
            (difference, (left ^ right) & (left ^ difference))
        }),
        Type::Float64 => call.zip_checked(|left: f64, right: f64| finite(left - right)),
        Type::Numeric => call.zip_checked(|left: i128, right: i128| modest(left.wrapping_sub(right))),
        _ => None,
    };
    Operator { symbol: "-", int: i64::checked_sub, float: |a, b| a - b, numeric: i128::minus, big: i256::minus }
        .finish(call, unchecked)
}

/// Doubted unless both factors fit 32 bits, which has SIMD.
#[inline(always)]
fn narrow_product(left: i64, right: i64) -> (i64, i64) {
    let high_bits = (left.wrapping_add(1 << 31) | right.wrapping_add(1 << 31)) as u64 >> 32;
    (left.wrapping_mul(right), -(high_bits as i64))
}

pub fn multiply(call: &Call) -> Result<Vector> {
    let unchecked = match call.result {
        // A checked multiplication is a library call in wasm, but factors with 62 bits between them are safe.
        Type::Int64 => call.zip_checked(narrow_product).or_else(|| {
            call.zip_checked(|left: i64, right: i64| {
                let spare = |factor: i64| i64::from((factor ^ (factor >> 63)).leading_zeros());
                (left.wrapping_mul(right), spare(left) + spare(right) - 66)
            })
        }),
        Type::Float64 => call.zip_checked(|left: f64, right: f64| finite(left * right)),
        Type::Numeric => {
            call.zip_checked(short_product).or_else(|| call.zip_checked(|left: i128, right| doubted(left.times(right))))
        }
        _ => None,
    };
    Operator { symbol: "*", int: i64::checked_mul, float: |a, b| a * b, numeric: i128::times, big: i256::times }
        .finish(call, unchecked)
}

pub fn divide(call: &Call) -> Result<Vector> {
    let unchecked = match call.result {
        Type::Float64 => divide_floats(call),
        Type::Numeric => call.zip_checked(|left: i128, right: i128| doubted(left.divided_by(right))),
        _ => None,
    };
    let (numeric, big) = (i128::divided_by, i256::divided_by);
    Operator { symbol: "/", int: i64::checked_div, float: |a, b| a / b, numeric, big }.finish(call, unchecked)
}

/// A divisor of zero is common where it does no harm: in the slot of a NULL, or for SAFE_DIVIDE.
fn divide_floats(call: &Call) -> Option<Vector> {
    let quotients = call.zip_checked(|left: f64, right: f64| finite(left / if right == 0.0 { 1.0 } else { right }))?;
    let divisible = NullBuffer::new(bits::collect(call.args[1].flatten().natives(), |right: f64| right != 0.0));
    let null_count = |values: &Vector| values.nulls().map_or(0, NullBuffer::null_count);
    let before = null_count(&quotients);
    Some(quotients.with_nulls(Some(&divisible)))
        .filter(|all| call.name.starts_with("SAFE_") || null_count(all) == before)
}

pub fn negate(call: &Call) -> Result<Vector> {
    match call.result {
        Type::Int64 => call.map_or_fail(i64::checked_neg, |row| overflow(row, "-")),
        Type::Float64 => call.map(|value: f64| -value),
        Type::Numeric => call.map(i128::wrapping_neg),
        _ => call.rows(|row| row.native::<i256>(0).checked_neg().ok_or_else(|| overflow(row, "-"))),
    }
}
