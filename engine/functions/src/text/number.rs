//! BOOL, INT64 and FLOAT64 as text.

use super::Cursor;
use std::io::Write;

pub const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut at) = ([1; 20], 1);
    while at < 20 {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

pub fn parse_bool(text: &[u8]) -> Option<bool> {
    let is_true = text.eq_ignore_ascii_case(b"true");
    (is_true || text.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

/// The sign, the digits and how many of them follow the point, for short text with nothing else in it.
#[inline]
pub fn plain_decimal(text: &[u8]) -> Option<(bool, u64, usize)> {
    let (is_negative, rest) = text.strip_prefix(b"-").map_or((false, text), |rest| (true, rest));
    if rest.len() > 18 || !rest.first()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut places) = (0, 0);
    for (at, byte) in rest.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ ..10 => digits = digits * 10 + u64::from(digit),
            _ if *byte == b'.' && places == 0 && at + 1 < rest.len() => places = rest.len() - at - 1,
            _ => return None,
        }
    }
    Some((is_negative, digits, places))
}

/// Decimal, or hexadecimal after `0x`.
#[inline]
pub fn parse_int(text: &[u8]) -> Option<i64> {
    match plain_decimal(text) {
        Some((is_negative, digits, 0)) => Some(if is_negative { -(digits as i64) } else { digits as i64 }),
        _ => parse_unusual_int(text),
    }
}

fn parse_unusual_int(text: &[u8]) -> Option<i64> {
    let mut cursor = Cursor(text.trim_ascii());
    let sign = cursor.sign().unwrap_or(1);
    let radix = if cursor.eat_word("0x") { 16 } else { 10 };
    cursor.peek().filter(u8::is_ascii_alphanumeric)?;
    i64::try_from(i128::from(sign) * i128::from(u64::from_str_radix(cursor.rest(), radix).ok()?)).ok()
}

/// Also reads `inf`, `infinity` and `nan`, in any letter case.
#[inline]
pub fn parse_float(text: &[u8]) -> Option<f64> {
    match Some(text).filter(|text| text.len() <= 15).and_then(plain_decimal) {
        // Both operands are exact, so the quotient is the nearest float.
        Some((is_negative, digits, places)) => {
            let magnitude = digits as i64 as f64 / POWERS_OF_TEN[places] as i64 as f64;
            Some(if is_negative { -magnitude } else { magnitude })
        }
        _ => fast_float2::parse(text.trim_ascii()).ok(),
    }
}

/// The float nearest to a NUMERIC.
pub fn float_of_numeric(units: i128) -> f64 {
    let mut text = [0; 48];
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(units).as_bytes();
    text[..digits.len()].copy_from_slice(digits);
    text[digits.len()..][..3].copy_from_slice(b"e-9");
    fast_float2::parse(&text[..digits.len() + 3]).unwrap_or(f64::NAN)
}

#[inline]
pub fn write_int(out: &mut Vec<u8>, value: i64) {
    match u32::try_from(value) {
        Ok(small @ ..100_000_000) => write_digits(out, small, 1),
        _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

/// From `width` to eight digits, worked out side by side in one word and written without a call.
#[inline(always)]
fn write_digits(out: &mut Vec<u8>, value: u32, width: usize) {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (twos - 10 * tens) << 8;
    let dropped = (digits.trailing_zeros() as usize / 8).min(8 - width.max(1));
    let end = out.len() + 8 - dropped;
    out.extend_from_slice(&((digits | 0x3030_3030_3030_3030) >> (8 * dropped)).to_le_bytes());
    out.truncate(end);
}

/// Writes a number, with zeros in front to fill `width` unless it is negative.
#[inline(always)]
pub fn write_padded(out: &mut Vec<u8>, value: i64, width: usize) {
    match value {
        0..100 if width == 2 => out.extend_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10]),
        _ => write_any_padded(out, value, width),
    }
}

fn write_any_padded(out: &mut Vec<u8>, value: i64, width: usize) {
    if value < 0 {
        return write_int(out, value);
    } else if value < 100_000_000 && width <= 8 {
        return write_digits(out, value as u32, width);
    }
    let (high, low) = (value / 100_000_000, value % 100_000_000);
    write_any_padded(out, high, width.saturating_sub(8));
    write_digits(out, low as u32, 8);
}

/// Writes a whole part and a fraction of `places` digits, less its last zeros.
pub fn write_decimal(out: &mut Vec<u8>, is_negative: bool, (whole, fraction): (u64, u64), places: usize) {
    out.extend(is_negative.then_some(b'-'));
    write_padded(out, whole as i64, 1);
    if fraction != 0 {
        out.push(b'.');
        // Eight digits are written at once, and a ninth is rare.
        let (fraction, places) =
            if places == 9 && fraction % 10 == 0 { (fraction / 10, 8) } else { (fraction, places) };
        write_padded(out, fraction as i64, places);
        out.truncate(out.iter().rposition(|digit| *digit != b'0').map_or(0, |last| last + 1));
    }
}

/// The significant digits of a finite float, which is `d.ddd * 10^exponent`.
pub struct Digits {
    is_negative: bool,
    digits: [u8; 24],
    len: usize,
    pub exponent: i32,
}

impl Digits {
    /// The fewest digits that read back as `value`.
    pub fn shortest(value: f64) -> Digits {
        Digits::read(ryu::Buffer::new().format_finite(value).as_bytes())
    }

    fn exactly(value: f64, count: usize) -> Digits {
        let mut text = [b' '; 32];
        // The buffer holds any float at up to 17 digits.
        let _ = write!(&mut text[..], "{value:.*e}", count - 1);
        Digits::read(text.trim_ascii())
    }

    fn read(text: &[u8]) -> Digits {
        let mut cursor = Cursor(text);
        let mut read = Digits { is_negative: cursor.eat(b'-'), digits: [b'0'; 24], len: 0, exponent: -1 };
        let whole = cursor.digits();
        let fraction = if cursor.eat(b'.') { cursor.digits() } else { &[] };
        read.exponent +=
            whole.len() as i32 + if cursor.eat(b'e') { parse_int(cursor.0).unwrap_or(0) as i32 } else { 0 };
        for digit in whole.iter().chain(fraction) {
            if read.len == 0 && *digit == b'0' {
                read.exponent -= 1;
            } else {
                read.digits[read.len] = *digit;
                read.len += 1;
            }
        }
        match read.digits[..read.len].iter().rposition(|digit| *digit != b'0') {
            Some(last) => Digits { len: last + 1, ..read },
            None => Digits { len: 1, exponent: 0, ..read },
        }
    }

    /// Writes as C's `%g` does, with an exponent from `10^limit` upwards.
    pub fn write(&self, out: &mut Vec<u8>, limit: i32) {
        let is_scientific = self.exponent < -4 || self.exponent >= limit;
        let point = if is_scientific { 1 } else { self.exponent + 1 };
        out.extend(self.is_negative.then_some(b'-'));
        if point <= 0 {
            out.extend(&b"0.000"[..(2 - point) as usize]);
        }
        for (at, digit) in (0..).zip(&self.digits[..self.len.max(point.max(0) as usize)]) {
            out.extend((at == point && at > 0).then_some(b'.'));
            out.push(*digit);
        }
        if is_scientific {
            out.extend_from_slice(if self.exponent < 0 { b"e-" } else { b"e+" });
            write_padded(out, self.exponent.abs().into(), 2);
        }
    }
}

/// The digits that [`write_float`] gives a magnitude from 0.001 to 10^15, and how many of them follow the point.
fn everyday_digits(magnitude: f64) -> Option<(u64, usize)> {
    if !(1e-3..1e15).contains(&magnitude) {
        return None;
    }
    let exponent = match (magnitude as i64).checked_ilog10() {
        Some(exponent) => exponent as i32,
        None => -1 - i32::from(magnitude < 0.1) - i32::from(magnitude < 0.01),
    };
    let places = (14 - exponent) as usize;
    // The power and the rounded product are exact, so the quotient is what their text would read as.
    let power = POWERS_OF_TEN[places] as i64 as f64;
    let units = (magnitude * power).round_ties_even();
    if units / power == magnitude {
        return Some((units as i64 as u64, places));
    }
    let (mantissa, twos, _) = num_traits::Float::integer_decode(magnitude);
    let (scaled, shift) = (u128::from(mantissa) * u128::from(POWERS_OF_TEN[places + 2]), twos.unsigned_abs());
    let half_to_even = (1 << (shift - 1)) - 1 + (scaled >> shift & 1);
    Some((((scaled + half_to_even) >> shift) as u64, places + 2))
}

/// Writes 15 significant digits if they read back as `value`, and otherwise 17.
pub fn write_float(out: &mut Vec<u8>, value: f64) {
    if !value.is_finite() {
        return out.extend_from_slice(if value.is_nan() { b"nan" } else { &b"-inf"[usize::from(value > 0.0)..] });
    }
    if let Some((units, places)) = everyday_digits(value.abs()) {
        let whole = units / POWERS_OF_TEN[places];
        return write_decimal(out, value < 0.0, (whole, units - whole * POWERS_OF_TEN[places]), places);
    }
    match Digits::shortest(value) {
        shortest if shortest.len == 17 => shortest.write(out, 17),
        shortest if shortest.len == 16 => Digits::exactly(value, 17).write(out, 17),
        _ if value.is_subnormal() => Digits::exactly(value, 15).write(out, 15),
        shortest => shortest.write(out, 15),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::written;

    #[test]
    fn floats_are_written_as_bigquery_writes_them() {
        let values = [0.0, -1.5, 100.0, 0.0001, 0.00001, 1e15, 123456789012345.0, 0.1 + 0.2, 1.0 / 3.0, f64::MIN];
        assert_eq!(
            values.map(|value| written(|out| write_float(out, value))).join(" "),
            "0 -1.5 100 0.0001 1e-05 1e+15 123456789012345 0.30000000000000004 0.33333333333333331 \
             -1.7976931348623157e+308"
        );
    }

    #[test]
    fn integers_take_signs_spaces_and_hexadecimal() {
        let read = |text: &str| parse_int(text.as_bytes());
        assert_eq!([read(" +12 "), read("-0x1F"), read("-9223372036854775808")], [Some(12), Some(-31), Some(i64::MIN)]);
        assert_eq!(["", "-", "1.", "1.0", "-+1", "0x", "9223372036854775808"].map(read), [None; 7]);
    }

    proptest::proptest! {
        #[test]
        fn everyday_floats_get_the_digits_of_printf(power in -3.0..15.0f64, places in 0..18, eighths in 1..1i64 << 52) {
            let long = 10f64.powf(power);
            for value in [long, (long * 10f64.powi(places)).ceil() / 10f64.powi(places), eighths as f64 / 8.0] {
                let count = if format!("{value:.14e}").parse() == Ok(value) { 15 } else { 17 };
                let expected = written(|out| Digits::exactly(value, count).write(out, count as i32));
                assert_eq!(written(|out| write_float(out, value)), expected);
            }
        }

        #[test]
        fn floats_read_back(value in proptest::num::f64::ANY, cents in -1_000_000_000..1_000_000_000i64) {
            for value in [value, cents as f64 / 100.0] {
                let read = parse_float(written(|out| write_float(out, value)).as_bytes()).unwrap();
                assert!(read == value || read.is_nan() && value.is_nan());
            }
        }
    }
}
