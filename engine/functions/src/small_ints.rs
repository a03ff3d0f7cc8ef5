//! Integers of under 51 bits by way of floats. Wasm has SIMD for dividing floats, but none for dividing 64-bit integers
//! or for converting them. Larger values give meaningless answers, but never a panic.

/// Adding this to a whole float leaves that number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// A word that is negative unless `value` is small enough for all of this.
#[inline(always)]
pub fn doubt(value: i64) -> i64 {
    value.wrapping_add(1 << 50) | (1i64 << 50).wrapping_sub(value)
}

#[inline(always)]
pub fn to_float(value: i64) -> f64 {
    f64::from_bits(value.wrapping_add(ROUNDER.to_bits() as i64) as u64) - ROUNDER
}

/// The nearest integer.
#[inline(always)]
pub fn from_float(value: f64) -> i64 {
    ((value + ROUNDER).to_bits() as i64).wrapping_sub(ROUNDER.to_bits() as i64)
}

/// The quotient of whole numbers, rounded down. Half a unit is more than the product's rounding can lose.
#[inline(always)]
pub fn floor_quotient(dividend: f64, divisor: f64) -> f64 {
    ((dividend + 0.5) * (1.0 / divisor)).floor()
}

/// `/` and `%`, for a positive divisor.
#[inline(always)]
pub fn divide(dividend: i64, divisor: f64) -> (i64, i64) {
    let dividend = to_float(dividend);
    let quotient = floor_quotient(dividend.abs(), divisor).copysign(dividend);
    (from_float(quotient), from_float(dividend - quotient * divisor))
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn division_is_exact_beside_multiples(value in -(1i64 << 50) + 1..1 << 50, bits in 0..50u32, divisor in 0..1i64 << 50) {
            let divisor = (divisor >> bits) + 1i64;
            let multiple = value / divisor * divisor;
            for dividend in [value, multiple - 1, multiple, multiple + 1] {
                assert!(super::doubt(dividend) >= 0);
                assert_eq!(super::divide(dividend, divisor as f64), (dividend / divisor, dividend % divisor));
            }
            assert!([i64::MIN, i64::MAX, (1 << 50) + 1, -(1 << 50) - 1].iter().all(|large| super::doubt(*large) < 0));
        }
    }
}
