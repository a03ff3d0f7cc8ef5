//! Roots, logarithms and powers of NUMERIC and BIGNUMERIC, right to their last digit.
//!
//! They are computed in binary fixed point, with far more places than either type keeps.

use crate::decimal::{Decimal, Rounding, power_of_ten};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use std::sync::LazyLock;

/// The bits after the point.
const PLACES: usize = 448;

/// A real number in units of `2^-PLACES`.
pub struct Fixed(BigInt);

fn one() -> BigInt {
    BigInt::from(1) << PLACES
}

/// The logarithm of a number from 1 to 2, as twice the inverse hyperbolic tangent of (x - 1) / (x + 1).
fn ln_near_one(value: &BigInt) -> BigInt {
    let mut power = ((value - one()) << PLACES) / (value + one());
    let (square, mut sum, mut divisor) = ((&power * &power) >> PLACES, BigInt::ZERO, 1u32);
    while !power.is_zero() {
        sum += &power / divisor;
        power = (power * &square) >> PLACES;
        divisor += 2;
    }
    sum << 1usize
}

static LN_2: LazyLock<BigInt> = LazyLock::new(|| ln_near_one(&(one() << 1usize)));

fn shifted(value: &BigInt, places: i64) -> BigInt {
    if places >= 0 { value << places as usize } else { value >> places.unsigned_abs() as usize }
}

impl Fixed {
    pub fn new<D: Decimal>(value: D) -> Fixed {
        Fixed((value.to_big() << PLACES) / power_of_ten(D::SCALE))
    }

    /// The nearest decimal. An exact half that was computed a hair short still rounds away from zero.
    pub fn to_decimal<D: Decimal>(&self) -> Option<D> {
        let nudged = &self.0 + (&self.0 >> (PLACES - 150));
        D::from_big(&Rounding::HalfAwayFromZero.divide(&(nudged * power_of_ten(D::SCALE)), &one()))
    }

    pub fn sqrt(&self) -> Option<Fixed> {
        (!self.0.is_negative()).then(|| Fixed((&self.0 << PLACES).sqrt()))
    }

    pub fn cbrt(&self) -> Option<Fixed> {
        Some(Fixed((&self.0 << (2 * PLACES)).cbrt()))
    }

    pub fn ln(&self) -> Option<Fixed> {
        let doublings = self.0.is_positive().then(|| self.0.bits() as i64 - 1 - PLACES as i64)?;
        Some(Fixed(ln_near_one(&shifted(&self.0, -doublings)) + &*LN_2 * doublings))
    }

    pub fn log(&self, base: &Fixed) -> Option<Fixed> {
        let divisor = base.ln().filter(|divisor| !divisor.0.is_zero())?;
        Some(Fixed((self.ln()?.0 << PLACES) / divisor.0))
    }

    pub fn log10(&self) -> Option<Fixed> {
        self.log(&Fixed(one() * 10))
    }

    /// Saturates far outside the range of either type.
    pub fn exp(&self) -> Option<Fixed> {
        let limit = one() * 100;
        let exponent = self.0.clone().clamp(-&limit, limit);
        let doublings = Rounding::Floor.divide(&exponent, &LN_2);
        let rest = exponent - &doublings * &*LN_2;
        let (mut term, mut sum, mut count) = (one(), BigInt::ZERO, 0u32);
        while !term.is_zero() {
            sum += &term;
            count += 1;
            term = ((term * &rest) >> PLACES) / count;
        }
        Some(Fixed(shifted(&sum, doublings.to_i64()?)))
    }

    pub fn pow(&self, exponent: &Fixed) -> Option<Fixed> {
        if self.0.is_zero() || exponent.0.is_zero() {
            return (!exponent.0.is_negative()).then(|| Fixed(if exponent.0.is_zero() { one() } else { BigInt::ZERO }));
        }
        let magnitude = Fixed((Fixed(self.0.abs()).ln()?.0 * &exponent.0) >> PLACES).exp()?;
        match exponent.0.trailing_zeros()?.cmp(&(PLACES as u64)) {
            std::cmp::Ordering::Less if self.0.is_negative() => None,
            std::cmp::Ordering::Equal if self.0.is_negative() => Some(Fixed(-magnitude.0)),
            _ => Some(magnitude),
        }
    }
}
