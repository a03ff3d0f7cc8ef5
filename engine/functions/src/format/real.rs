//! A number of any type, rounded to the digits that a format asks for.

use crate::decimal::{Decimal, Rounding, power_of_ten};
use crate::text::{self, POWERS_OF_TEN};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use tabquery_columns::Value;

/// The magnitude of a finite number.
pub enum Real {
    Float(f64),
    /// In units of `10^-scale`.
    Decimal {
        units: BigInt,
        scale: i64,
    },
}

/// A float has no more decimals than this, and the rest are zeros.
const MOST_DECIMALS: usize = 1100;

impl Real {
    /// Whether the value is negative, and its magnitude unless that is infinite or NaN.
    pub fn new(value: &Value) -> (bool, Option<Real>) {
        let decimal = |units: BigInt, scale| (units.is_negative(), Some(Real::Decimal { units: units.abs(), scale }));
        match value {
            Value::Float(float) => {
                (float.is_sign_negative() && !float.is_nan(), float.is_finite().then_some(Real::Float(float.abs())))
            }
            Value::Numeric(numeric) => decimal(numeric.to_big(), 9),
            Value::BigNumeric(big) => decimal(big.to_big(), 38),
            _ => decimal(value.as_int().unwrap_or(0).into(), 0),
        }
    }

    /// The digits with `decimals` after the point, which is left out if there are none.
    pub fn fixed(&self, decimals: usize) -> String {
        if let Real::Float(float) = self
            && let Some(unit) = POWERS_OF_TEN.get(decimals).filter(|_| decimals < 10).map(|unit| *unit as i64)
            && let scaled = float * unit as f64
            // Away from a tie, the error of scaling cannot change the rounding.
            && scaled < 1e12
            && (scaled - scaled.floor() - 0.5).abs() > 1e-3
        {
            let units = (scaled + 0.5) as i64;
            return text::written(|out| {
                text::write_int(out, units / unit);
                if decimals > 0 {
                    out.push(b'.');
                    text::write_padded(out, units % unit, decimals);
                }
            });
        }
        let kept = decimals.min(MOST_DECIMALS);
        let digits = match self {
            Real::Float(float) => format!("{float:.kept$}"),
            Real::Decimal { units, scale } => {
                with_point(format!("{:0>width$}", rescale(units, kept as i64 - scale), width = kept + 1), kept)
            }
        };
        digits + &"0".repeat(decimals - kept)
    }

    /// One digit, `decimals` more after a point, and the exponent.
    pub fn scientific(&self, decimals: usize) -> (String, i64) {
        let kept = decimals.min(MOST_DECIMALS);
        let (digits, exponent) = match self {
            Real::Float(float) => {
                let text = format!("{float:.kept$e}");
                let (digits, exponent) = text.split_once('e').unwrap_or_default();
                (digits.to_string(), exponent.parse().unwrap_or(0))
            }
            Real::Decimal { units, .. } if units.is_zero() => (self.fixed(kept), 0),
            Real::Decimal { units, scale } => {
                let shift = kept as i64 + 1 - units.to_string().len() as i64;
                let mut digits = rescale(units, shift).to_string();
                let exponent = digits.len() as i64 - 1 - shift - scale;
                digits.truncate(kept + 1);
                (with_point(digits, kept), exponent)
            }
        };
        (digits + &"0".repeat(decimals - kept), exponent)
    }
}

fn rescale(units: &BigInt, shift: i64) -> BigInt {
    let power = power_of_ten(shift.unsigned_abs() as u32);
    if shift >= 0 { units * power } else { Rounding::HalfAwayFromZero.divide(units, &power) }
}

fn with_point(mut digits: String, decimals: usize) -> String {
    if decimals > 0 {
        digits.insert(digits.len() - decimals, '.');
    }
    digits
}
