//! Rounds numbers, and divides them into whole parts and remainders.

use super::FRACTION;
use crate::decimal::{Decimal, Rounding};
use crate::kernel::{Answer, doubted};
use crate::scalars::arithmetic::{division_by_zero, overflow};
use crate::scalars::cast::round_half_away;
use crate::scalars::prelude::*;
use crate::small_ints;
use crate::text::lossy;
use num_traits::Zero;
use tabquery_columns::i256;

const TO_DIGITS: &str = "FLOAT64|NUMERIC|BIGNUMERIC, INT64? -> FLOAT64|NUMERIC|BIGNUMERIC";
const EXACT: &str = "INT64|NUMERIC|BIGNUMERIC, INT64|NUMERIC|BIGNUMERIC -> INT64|NUMERIC|BIGNUMERIC";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["ROUND"],
        doc: "Rounds to a number of decimals, by default 0. Halves go away from zero unless ROUND_HALF_EVEN is given.",
        examples: &[
            ("ROUND(-2.5)", "-3.0"),
            ("ROUND(1234.567, -2)", "1200.0"),
            ("ROUND(NUMERIC '2.25', 1, 'ROUND_HALF_EVEN')", r#"NUMERIC "2.2""#),
        ],
        overloads: &[
            fallible(TO_DIGITS, |call| round(call, Rounding::HalfAwayFromZero)),
            fallible("NUMERIC|BIGNUMERIC, INT64, rounding_mode: STRING -> NUMERIC|BIGNUMERIC", |call| {
                round(call, Rounding::HalfAwayFromZero)
            }),
        ],
    },
    Scalar {
        names: &["TRUNC"],
        doc: "Rounds towards zero, to a number of decimals, by default 0.",
        examples: &[("TRUNC(-2.789, 1)", "-2.7")],
        overloads: &[fallible(TO_DIGITS, |call| round(call, Rounding::TowardZero))],
    },
    Scalar {
        names: &["CEIL", "CEILING"],
        doc: "The least whole number that is not less.",
        examples: &[("CEIL(-2.5)", "-2.0"), ("CEIL(NUMERIC '0.001')", r#"NUMERIC "1""#)],
        overloads: &[fallible(FRACTION, |call| round(call, Rounding::Ceiling))],
    },
    Scalar {
        names: &["FLOOR"],
        doc: "The greatest whole number that is not more.",
        examples: &[("FLOOR(-2.5)", "-3.0")],
        overloads: &[fallible(FRACTION, |call| round(call, Rounding::Floor))],
    },
    Scalar {
        names: &["DIV"],
        doc: "Divides and drops the remainder, rounding towards zero.",
        examples: &[("DIV(-7, 2)", "-3"), ("DIV(NUMERIC '7.5', 2)", r#"NUMERIC "3""#), ("SAFE.DIV(7, 0)", "NULL")],
        overloads: &[fallible(EXACT, |call| match call.result {
            Type::Int64 => {
                by_constant(call, |(quotient, _)| quotient).map_or_else(|| divide(call, i64::checked_div), Ok)
            }
            Type::Numeric => divide(call, whole_quotient::<i128>),
            _ => divide(call, whole_quotient::<i256>),
        })
        .refined(check_divisor)],
    },
    Scalar {
        names: &["MOD"],
        doc: "The remainder of DIV, which has the sign of the first argument.",
        examples: &[("MOD(-7, 2)", "-1"), ("MOD(7, 0)", "error: division by zero")],
        overloads: &[fallible(EXACT, |call| match call.result {
            Type::Int64 => by_constant(call, |(_, remainder)| remainder)
                .map_or_else(|| divide(call, |left: i64, right| (right != 0).then(|| left.wrapping_rem(right))), Ok),
            Type::Numeric => divide(call, i128::checked_rem),
            _ => divide(call, |left: i256, right| (right != i256::ZERO).then(|| left.wrapping_rem(right))),
        })
        .refined(check_divisor)],
    },
];

fn round(call: &Call, rounding: Rounding) -> Result<Vector> {
    match (call.result, rounding) {
        (Type::Numeric, Rounding::HalfAwayFromZero)
            if let (2, Some(digits @ 0..=9)) = (call.args.len(), call.constant_int(1)) =>
        {
            let rounded = |value: i128| value.rounded(digits, Rounding::HalfAwayFromZero);
            call.map_or_fail(rounded, |row| overflow(row, call.name))
        }
        (Type::Numeric, _) => round_decimal::<i128>(call, rounding),
        (Type::BigNumeric, _) => round_decimal::<i256>(call, rounding),
        (_, Rounding::Ceiling) => call.map(f64::ceil),
        (_, Rounding::Floor) => call.map(f64::floor),
        (_, Rounding::TowardZero) if call.args.len() == 1 => call.map(f64::trunc),
        _ if call.args.len() == 1 => call.map(round_half_away),
        _ => match call.constant_int(1).map(|digits| float_rounder(digits, rounding)) {
            Some(rounder) => call.map_or_fail(rounder, |row| overflow(row, call.name)),
            None => call
                .rows(|row| float_rounder(row.int(1), rounding)(row.float(0)).ok_or_else(|| overflow(row, call.name))),
        },
    }
}

fn float_rounder(digits: i64, rounding: Rounding) -> impl Fn(f64) -> Option<f64> {
    let scale = 10f64.powi(digits.unsigned_abs().min(400) as i32);
    move |value| {
        let scaled = if digits >= 0 { value * scale } else { value / scale };
        let mut whole = if rounding == Rounding::TowardZero { scaled.trunc() } else { round_half_away(scaled) };
        // Scaling may itself have rounded up to a half, as it does for 1.115, which is a little less.
        if (whole - scaled).abs() == 0.5 && digits > 0 && value.abs().mul_add(scale, -scaled.abs()) < 0.0 {
            whole = scaled.trunc();
        }
        match scaled.abs() < 2f64.powi(52) {
            false => Some(value),
            true if whole == 0.0 => Some(whole),
            true => Some(if digits >= 0 { whole / scale } else { whole * scale }).filter(|it| it.is_finite()),
        }
    }
}

fn round_decimal<D: Decimal + Answer>(call: &Call, rounding: Rounding) -> Result<Vector> {
    call.rows(|row| {
        let rounding = match row.has(2).then(|| row.bytes(2)) {
            None | Some(b"ROUND_HALF_AWAY_FROM_ZERO") => rounding,
            Some(b"ROUND_HALF_EVEN") => Rounding::HalfEven,
            Some(other) => fail!("Could not cast literal \"{}\" to type ROUNDING_MODE", lossy(other)),
        };
        row.native::<D>(0).rounded(row.int_or(1, 0), rounding).ok_or_else(|| overflow(row, call.name))
    })
}

fn check_divisor(arguments: &[Argument], _: &mut Resolved, can_fail: &mut bool) -> Result<()> {
    *can_fail = arguments[1].value().as_int().is_none_or(|divisor| divisor <= 0);
    Ok(())
}

/// What `pick` takes of each quotient and remainder, if the divisor is a constant and all numbers are small.
fn by_constant(call: &Call, pick: impl Fn((i64, i64)) -> i64) -> Option<Vector> {
    let divisor = call.constant_int(1).filter(|divisor| *divisor > 0 && small_ints::doubt(*divisor) >= 0)? as f64;
    call.map_checked(|value| (pick(small_ints::divide(value, divisor)), small_ints::doubt(value)))
}

fn whole_quotient<D: Decimal>(left: D, right: D) -> Option<D> {
    let divisor = Some(right.to_big()).filter(|divisor| !divisor.is_zero())?;
    D::from_big(&(left.to_big() / divisor * D::from_int(1).to_big()))
}

fn divide<T: tabquery_columns::Native + Answer>(call: &Call, compute: impl Fn(T, T) -> Option<T>) -> Result<Vector> {
    let failure = |row: &Row| {
        if row.native::<T>(1) == T::default() { division_by_zero(row, call.name) } else { overflow(row, call.name) }
    };
    let unchecked =
        if size_of::<T>() == 8 { call.zip_checked(|left, right| doubted(compute(left, right))) } else { None };
    unchecked.map_or_else(|| call.rows(|row| compute(row.native(0), row.native(1)).ok_or_else(|| failure(row))), Ok)
}
