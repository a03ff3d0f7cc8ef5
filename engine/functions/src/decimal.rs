//! NUMERIC (`i128`) and BIGNUMERIC (`i256`) arithmetic. Results round half away from zero, and
//! `None` means out of range.
//!
//! 128-bit multiplication and division are library calls in wasm, so NUMERIC works in 64 bits
//! wherever its operands fit. Everything else goes through big integers.

use crate::Divisor;
use crate::text::{self, Cursor};
use num_bigint::{BigInt, Sign};
use num_traits::{Signed, ToPrimitive, Zero};
use tabquery_columns::{Native, i256};

/// NUMERIC 1.
pub const ONE: i128 = BILLION as i128;
/// The largest NUMERIC.
pub const MAX_NUMERIC: i128 = 10i128.pow(38) - 1;
const BILLION: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    HalfAwayFromZero,
    HalfEven,
    TowardZero,
    Floor,
    Ceiling,
}

impl Rounding {
    /// Whether a quotient that was cut short grows in magnitude. `to_half` compares what was cut to a half.
    fn rounds_away(self, is_negative: bool, is_odd: bool, to_half: std::cmp::Ordering) -> bool {
        match self {
            Rounding::HalfAwayFromZero => to_half.is_ge(),
            Rounding::HalfEven => to_half.is_gt() || to_half.is_eq() && is_odd,
            Rounding::TowardZero => false,
            Rounding::Floor => is_negative,
            Rounding::Ceiling => !is_negative,
        }
    }

    /// `dividend / divisor`, which must not be zero.
    pub fn divide(self, dividend: &BigInt, divisor: &BigInt) -> BigInt {
        let quotient = dividend / divisor;
        let remainder = dividend - &quotient * divisor;
        let is_negative = dividend.is_negative() != divisor.is_negative();
        let to_half = (&remainder + &remainder).magnitude().cmp(divisor.magnitude());
        let is_away = !remainder.is_zero() && self.rounds_away(is_negative, quotient.bit(0), to_half);
        quotient + BigInt::from(if is_negative { -i64::from(is_away) } else { i64::from(is_away) })
    }

    #[inline]
    fn divide_small(self, magnitude: u64, divisor: u64, is_negative: bool) -> u64 {
        let quotient = magnitude / divisor;
        let remainder = magnitude - quotient * divisor;
        if self == Rounding::HalfAwayFromZero {
            return quotient + u64::from(remainder >= divisor - remainder);
        }
        let to_half = remainder.cmp(&(divisor - remainder));
        quotient + u64::from(remainder != 0 && self.rounds_away(is_negative, quotient & 1 == 1, to_half))
    }
}

pub fn power_of_ten(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

/// The exact value of a finite float in units of `10^-scale`, rounded.
fn scale_float(value: f64, scale: u32) -> Option<BigInt> {
    let (mantissa, exponent, sign) = num_traits::Float::integer_decode(Some(value).filter(|value| value.is_finite())?);
    let scaled = BigInt::from(mantissa as i64 * i64::from(sign)) * power_of_ten(scale);
    let power = BigInt::from(1) << usize::from(exponent.unsigned_abs());
    Some(if exponent >= 0 { scaled * power } else { Rounding::HalfAwayFromZero.divide(&scaled, &power) })
}

/// The float nearest to `units * 10^-scale`.
pub fn big_to_float(units: &BigInt, scale: u32) -> f64 {
    text::parse_float(format!("{units}e-{scale}").as_bytes()).unwrap_or(f64::NAN)
}

/// Decimal text, with an optional exponent, in units of `10^-scale`.
pub(crate) fn parse_scaled(text: &[u8], scale: u32, rounding: Rounding) -> Option<BigInt> {
    let mut cursor = Cursor(text.trim_ascii());
    let sign = if cursor.sign() == Some(-1) { Sign::Minus } else { Sign::Plus };
    let whole = cursor.digits();
    let fraction = if cursor.eat(b'.') { cursor.digits() } else { &[] };
    let exponent = if cursor.eat(b'e') || cursor.eat(b'E') { cursor.rest().parse::<i64>().ok()? } else { 0 };
    if !cursor.is_done() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let mut digits: Vec<u8> =
        whole.iter().chain(fraction).map(|digit| digit - b'0').skip_while(|it| *it == 0).collect();
    // How many of the digits are left of the last place that is kept.
    let kept = exponent.saturating_add(digits.len() as i64 - fraction.len() as i64 + i64::from(scale));
    if digits.is_empty() || kept < 0 {
        return Some(BigInt::ZERO);
    }
    let kept = usize::try_from(kept).ok().filter(|kept| *kept < 120)?;
    let has_more = digits.iter().skip(kept + 1).any(|digit| *digit != 0);
    digits.resize(kept + 1, 0);
    digits.push(has_more.into());
    Some(rounding.divide(&BigInt::from_radix_be(sign, &digits, 10)?, &BigInt::from(100)))
}

/// Writes `digits * 10^-scale` without trailing zeros.
fn write_scaled(out: &mut Vec<u8>, is_negative: bool, digits: &[u8], scale: usize) {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend(is_negative.then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if let Some(last) = fraction.iter().rposition(|digit| *digit != b'0') {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(&fraction[..=last]);
    }
}

pub trait Decimal: Native + Ord {
    /// The number of digits after the point.
    const SCALE: u32;
    /// The type's name in SQL.
    const NAME: &'static str;

    /// The value in units of `10^-SCALE`.
    fn to_big(self) -> BigInt;
    fn from_big(units: &BigInt) -> Option<Self>;
    fn from_int(value: i64) -> Self;
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    /// Writes the value as CAST does.
    fn write(self, out: &mut Vec<u8>);

    fn times(self, other: Self) -> Option<Self> {
        exact::times(self, other)
    }

    /// Also `None` for a divisor of zero.
    fn divided_by(self, other: Self) -> Option<Self> {
        exact::divided_by(self, other)
    }

    /// Keeps `digits` places after the point; fewer than none clears places before it.
    fn rounded(self, digits: i64, rounding: Rounding) -> Option<Self> {
        exact::rounded(self, digits, rounding)
    }

    fn to_int(self) -> Option<i64> {
        exact::to_int(self)
    }

    fn to_float(self) -> f64 {
        big_to_float(&self.to_big(), Self::SCALE)
    }

    fn from_float(value: f64) -> Option<Self> {
        Self::from_big(&scale_float(value, Self::SCALE)?)
    }

    /// Reads text as CAST does.
    fn parse(text: &[u8]) -> Option<Self> {
        exact::parse(text)
    }

    fn show(self) -> String {
        text::written(|out| self.write(out))
    }
}

/// The operations that have a fast path, for operands of any size.
mod exact {
    use super::*;

    const HALF: Rounding = Rounding::HalfAwayFromZero;

    #[inline(never)]
    pub fn times<D: Decimal>(left: D, right: D) -> Option<D> {
        D::from_big(&HALF.divide(&(left.to_big() * right.to_big()), &power_of_ten(D::SCALE)))
    }

    #[inline(never)]
    pub fn divided_by<D: Decimal>(left: D, right: D) -> Option<D> {
        let divisor = Some(right.to_big()).filter(|divisor| !divisor.is_zero())?;
        D::from_big(&HALF.divide(&(left.to_big() * power_of_ten(D::SCALE)), &divisor))
    }

    #[inline(never)]
    pub fn rounded<D: Decimal>(value: D, digits: i64, rounding: Rounding) -> Option<D> {
        let unit = power_of_ten((i64::from(D::SCALE) - digits.clamp(-80, D::SCALE.into())) as u32);
        D::from_big(&(rounding.divide(&value.to_big(), &unit) * unit))
    }

    #[inline(never)]
    pub fn to_int<D: Decimal>(value: D) -> Option<i64> {
        HALF.divide(&value.to_big(), &power_of_ten(D::SCALE)).to_i64()
    }

    #[inline(never)]
    pub fn parse<D: Decimal>(text: &[u8]) -> Option<D> {
        D::from_big(&parse_scaled(text, D::SCALE, HALF)?)
    }
}

/// Whether `units` are within NUMERIC's range.
#[inline]
pub fn is_numeric(units: i128) -> bool {
    units.unsigned_abs() <= MAX_NUMERIC as u128
}

#[inline]
fn numeric(units: i128) -> Option<i128> {
    is_numeric(units).then_some(units)
}

/// The magnitude, if it fits 63 bits or so.
#[inline]
fn small(units: i128) -> Option<u64> {
    i64::try_from(units).ok().map(i64::unsigned_abs)
}

#[inline]
fn signed(magnitude: u128, is_negative: bool) -> i128 {
    if is_negative { -(magnitude as i128) } else { magnitude as i128 }
}

/// `value * factor`, from two 64-bit products.
#[inline]
fn widening_times(value: u64, factor: u32) -> u128 {
    let factor = u64::from(factor);
    (u128::from((value >> 32) * factor) << 32) + u128::from((value & 0xffff_ffff) * factor)
}

/// The product of NUMERICs with up to four and five places, as money and rates have, which needs no rounding and so no
/// division. With it comes a word that is negative if they have more, or are large.
#[inline(always)]
pub(crate) fn short_product(left: i128, right: i128) -> (i128, i64) {
    const FOUR_PLACES: Divisor = Divisor::new(100_000);
    const FIVE_PLACES: Divisor = Divisor::new(10_000);
    let (lows, excess) = ([left as i64, right as i64], |wide: i128| (wide >> 64) as i64 ^ wide as i64 >> 63);
    let factors = [FOUR_PLACES.exactly(lows[0].unsigned_abs()), FIVE_PLACES.exactly(lows[1].unsigned_abs())];
    let is_doubted = (excess(left) | excess(right)) as u64 | factors[0] >> 35 | factors[1] >> 28 != 0;
    let (magnitude, sign) = (factors[0].wrapping_mul(factors[1]) as i64, (lows[0] ^ lows[1]) >> 63);
    ((magnitude ^ sign).wrapping_sub(sign).into(), -i64::from(is_doubted))
}

impl Decimal for i128 {
    const SCALE: u32 = 9;
    const NAME: &'static str = "NUMERIC";

    fn to_big(self) -> BigInt {
        self.into()
    }

    fn from_big(units: &BigInt) -> Option<i128> {
        numeric(units.to_i128()?)
    }

    #[inline]
    fn from_int(value: i64) -> i128 {
        signed(widening_times(value.unsigned_abs(), BILLION as u32), value < 0)
    }

    #[inline]
    fn plus(self, other: i128) -> Option<i128> {
        numeric(self.checked_add(other)?)
    }

    #[inline]
    fn minus(self, other: i128) -> Option<i128> {
        numeric(self.checked_sub(other)?)
    }

    fn write(self, out: &mut Vec<u8>) {
        match small(self) {
            Some(magnitude) => text::write_decimal(out, self < 0, (magnitude / BILLION, magnitude % BILLION), 9),
            None => write_scaled(out, self < 0, itoa::Buffer::new().format(self.unsigned_abs()).as_bytes(), 9),
        }
    }

    #[inline]
    fn times(self, other: i128) -> Option<i128> {
        let (Some(left), Some(right)) = (small(self), small(other)) else { return exact::times(self, other) };
        let (whole, fraction) = (right / BILLION, right % BILLION);
        let by_fraction = match fraction {
            0 => 0,
            _ => left / BILLION * fraction + (left % BILLION * fraction + BILLION / 2) / BILLION,
        };
        let by_whole = match u32::try_from(whole) {
            Ok(whole) => widening_times(left, whole),
            Err(_) => u128::from(left) * u128::from(whole),
        };
        Some(signed(by_whole + u128::from(by_fraction), (self < 0) != (other < 0)))
    }

    #[inline]
    fn divided_by(self, other: i128) -> Option<i128> {
        let (dividend, divisor, is_negative) = (self.unsigned_abs(), other.unsigned_abs(), (self < 0) != (other < 0));
        if divisor == 0 || dividend >> 97 != 0 {
            return exact::divided_by(self, other);
        }
        if let (Some(dividend), Some(divisor)) = (small(self), small(other))
            && divisor % BILLION == 0
        {
            let quotient = Rounding::HalfAwayFromZero.divide_small(dividend, divisor / BILLION, is_negative);
            return Some(signed(quotient.into(), is_negative));
        }
        numeric(signed((dividend * u128::from(BILLION) + divisor / 2) / divisor, is_negative))
    }

    #[inline]
    fn rounded(self, digits: i64, rounding: Rounding) -> Option<i128> {
        let (Some(magnitude), 0..=9) = (small(self), digits) else { return exact::rounded(self, digits, rounding) };
        let unit = text::POWERS_OF_TEN[9 - digits as usize];
        Some(signed((rounding.divide_small(magnitude, unit, self < 0) * unit).into(), self < 0))
    }

    #[inline]
    fn to_int(self) -> Option<i64> {
        let Some(magnitude) = small(self) else { return exact::to_int(self) };
        Some(signed(((magnitude + BILLION / 2) / BILLION).into(), self < 0) as i64)
    }

    #[inline]
    fn to_float(self) -> f64 {
        match small(self) {
            Some(magnitude) if magnitude < 1 << 53 => self as i64 as f64 / BILLION as f64,
            // With cents or so, the quotient of two exact floats is still the nearest one.
            Some(magnitude) if magnitude % 10_000 == 0 => (self as i64 / 10_000) as f64 / 100_000.0,
            _ => text::float_of_numeric(self),
        }
    }

    #[inline]
    fn from_float(value: f64) -> Option<i128> {
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value);
        match exponent {
            ..-100 => Some(0),
            -100..0 => Some(signed(((widening_times(mantissa, BILLION as u32) >> (-exponent - 1)) + 1) >> 1, sign < 0)),
            _ => i128::from_big(&scale_float(value, 9)?),
        }
    }

    #[inline]
    fn parse(text: &[u8]) -> Option<i128> {
        match text::plain_decimal(text) {
            Some((is_negative, digits, places @ ..=9)) => {
                Some(signed(widening_times(digits, text::POWERS_OF_TEN[9 - places] as u32), is_negative))
            }
            _ => exact::parse(text),
        }
    }
}

/// A NUMERIC as a BIGNUMERIC.
pub fn widen(numeric: i128) -> i256 {
    i256::from_i128(numeric).wrapping_mul(i256::from_i128(10i128.pow(29)))
}

/// A BIGNUMERIC as a NUMERIC.
pub fn narrow(big: i256) -> Option<i128> {
    i128::from_big(&Rounding::HalfAwayFromZero.divide(&big.to_big(), &power_of_ten(29)))
}

impl Decimal for i256 {
    const SCALE: u32 = 38;
    const NAME: &'static str = "BIGNUMERIC";

    fn to_big(self) -> BigInt {
        BigInt::from_signed_bytes_le(&self.to_le_bytes())
    }

    fn from_big(units: &BigInt) -> Option<i256> {
        let (bytes, mut all) = (units.to_signed_bytes_le(), [if units.is_negative() { 0xff } else { 0 }; 32]);
        all.get_mut(..bytes.len())?.copy_from_slice(&bytes);
        Some(i256::from_le_bytes(all))
    }

    fn from_int(value: i64) -> i256 {
        widen(i128::from_int(value))
    }

    fn plus(self, other: i256) -> Option<i256> {
        self.checked_add(other)
    }

    fn minus(self, other: i256) -> Option<i256> {
        self.checked_sub(other)
    }

    fn write(self, out: &mut Vec<u8>) {
        write_scaled(out, self < i256::ZERO, self.to_big().magnitude().to_string().as_bytes(), 38);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn numerics() -> impl Strategy<Value = i128> {
        (-MAX_NUMERIC..=MAX_NUMERIC, 0..127, 0..10u32).prop_map(|(it, shift, zeros)| {
            let unit = 10i128.pow(zeros);
            (it >> shift) / unit * unit
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]
        #[test]
        fn a_short_product_is_right_or_doubted(a in -(1i128 << 36)..1 << 36, b in -(1i128 << 29)..1 << 29, odd in numerics()) {
            let (left, right) = (a * 100_000, b * 10_000);
            assert_eq!(short_product(left, right).1 >= 0, a.abs() < 1 << 35 && b.abs() < 1 << 28);
            for (left, right) in [(left, right), (left + 1, right), (left, odd), (odd, right), (left + (1 << 64), right)] {
                let (product, doubt) = short_product(left, right);
                assert!(doubt < 0 || Some(product) == exact::times(left, right));
            }
        }

        #[test]
        fn fast_paths_agree_with_big_integers(a in numerics(), b in numerics(), digits in -3..12i64) {
            assert_eq!(a.times(b), exact::times(a, b));
            assert_eq!(a.divided_by(b), exact::divided_by(a, b));
            assert_eq!(a.to_int(), exact::to_int(a));
            assert_eq!(a.to_float(), big_to_float(&a.to_big(), 9));
            assert_eq!(i128::from_float(a.to_float()), i128::from_big(&scale_float(a.to_float(), 9).unwrap()));
            assert_eq!(i128::parse(a.show().as_bytes()), Some(a));
            assert_eq!(i256::parse(widen(a).show().as_bytes()).and_then(narrow), Some(a));
            for mode in [Rounding::HalfEven, Rounding::HalfAwayFromZero, Rounding::Floor, Rounding::Ceiling] {
                assert_eq!(a.rounded(digits, mode), exact::rounded(a, digits, mode));
            }
        }
    }

    #[test]
    fn text_is_rounded_to_the_scale() {
        let read = |text: &str| i128::parse(text.as_bytes()).map(i128::show);
        assert_eq!(read(" -1.0000000005 ").unwrap(), "-1.000000001");
        assert_eq!(read(".5e-9").unwrap(), "0.000000001");
        assert_eq!(read("0e999999999").unwrap(), "0");
        assert_eq!([read("1e29"), read("."), read("1e"), read("1 2")], [None, None, None, None]);
    }
}
