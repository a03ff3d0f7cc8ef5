//! The usual spelling of a number, read eight bytes at once. Lengths vary from row to row, so a loop over the
//! digits would spend most of its time on mispredicted branches.

use std::ops::Range;
use tabquery_functions::text::{POWERS_OF_TEN, parse_float};

const WIDTH: usize = 16;

/// `units` divided by ten to the power of `scale`.
pub struct Plain {
    pub units: i64,
    pub scale: usize,
}

/// Eight digits, the first in the lowest byte.
#[inline(always)]
fn value_of(digits: u64) -> i64 {
    let twos = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

/// Up to sixteen digits, with at most a minus sign and one `separator` between digits. A zero before another digit
/// marks a code, such as 00501, and is refused.
#[inline(always)]
pub fn plain(text: &[u8], field: Range<usize>, separator: Option<u8>) -> Option<Plain> {
    // Most numbers are short and start with a digit other than zero, which leaves little to check.
    if let (Some(bytes @ [b'1'..=b'9', ..]), length @ 1..=8) =
        (text.get(field.start..).and_then(<[u8]>::first_chunk::<8>), field.end - field.start)
    {
        let Digits { value, scale, .. } =
            digits_of(u64::from_le_bytes(*bytes) << (64 - 8 * length), length, separator)?;
        return (scale != Some(0)).then_some(Plain { units: value, scale: scale.unwrap_or(0) });
    }
    let window: &[u8; WIDTH] = text.get(field.end.checked_sub(WIDTH)?..)?.first_chunk()?;
    let is_negative = *text.get(field.start)? == b'-';
    let length = (field.end - field.start)
        .checked_sub(usize::from(is_negative))
        .filter(|length| (1..=WIDTH).contains(length))?;
    let (high, low) = (u64::from_le_bytes(*window.first_chunk()?), u64::from_le_bytes(*window.last_chunk()?));
    let Digits { value: mut magnitude, count, mut scale } = digits_of(low, length.min(8), separator)?;
    let mut all = count;
    if length > 8 {
        let more = digits_of(high, length - 8, separator.filter(|_| scale.is_none()))?;
        magnitude += more.value * POWERS_OF_TEN[count] as i64;
        (all, scale) = (count + more.count, more.scale.map(|places| places + 8).or(scale));
    }
    let (has_fraction, scale) = (scale != Some(0), scale.unwrap_or(0));
    let is_code = (window[WIDTH - length] == b'0') & (all - scale > 1);
    // Minus zero is left to the general reader, as a float keeps its sign.
    (has_fraction & (all > scale) & !is_code & !(is_negative & (magnitude == 0)))
        .then_some(Plain { units: if is_negative { -magnitude } else { magnitude }, scale })
}

struct Digits {
    value: i64,
    count: usize,
    /// How many follow the separator, if there is one.
    scale: Option<usize>,
}

/// The top `length` of `bytes`, which are digits but for one `separator` at most.
#[inline(always)]
fn digits_of(bytes: u64, length: usize, separator: Option<u8>) -> Option<Digits> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let digits = (bytes ^ (EACH * u64::from(b'0'))) & u64::MAX << (64 - 8 * length);
    // The lowest bit of each byte that is above 9.
    let others = (digits | digits.wrapping_add(EACH * 0x76)) >> 7 & EACH;
    let Some(separator) = separator else {
        return (others == 0).then(|| Digits { value: value_of(digits), count: length, scale: None });
    };
    let (point, before) = (others.wrapping_mul(0xff), others.saturating_sub(1));
    let is_sound = (others & before == 0) & (digits & point == others.wrapping_mul(u64::from(separator ^ b'0')));
    // The digits before the separator move up into its place.
    let value = value_of(digits & !(point | before) | (digits & before) << 8);
    let scale = (others != 0).then_some(others.leading_zeros() as usize / 8);
    is_sound.then_some(Digits { value, count: length - usize::from(others != 0), scale })
}

impl Plain {
    /// With fifteen digits at most, they and the power of ten are both exact, so one division rounds rightly.
    #[inline(always)]
    pub fn to_float(&self) -> Option<f64> {
        (self.units.unsigned_abs() < POWERS_OF_TEN[15])
            .then(|| self.units as f64 / POWERS_OF_TEN[self.scale] as i64 as f64)
    }

    /// [`Self::to_numeric`] where that takes no 128-bit product.
    #[inline(always)]
    pub fn to_small_numeric(&self) -> Option<i128> {
        (self.units.unsigned_abs() < 1 << 33).then_some(self.units.wrapping_mul(self.numeric_unit()?).into())
    }

    pub fn to_numeric(&self) -> Option<i128> {
        Some(i128::from(self.units) * i128::from(self.numeric_unit()?))
    }

    #[inline(always)]
    fn numeric_unit(&self) -> Option<i64> {
        Some(POWERS_OF_TEN[9usize.checked_sub(self.scale)?] as i64)
    }
}

/// A double as programs print it: up to seventeen digits, with a point among the first nine.
pub fn printed_float(text: &[u8]) -> Option<f64> {
    let is_printed = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', b'.', fraction @ ..] => fraction.len() <= 17,
        digits @ [b'1'..=b'9', ..] => digits.len() <= 18 && digits.iter().take(10).any(|byte| *byte == b'.'),
        _ => false,
    };
    is_printed.then(|| parse_float(text))?.filter(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(4000))]
        #[test]
        fn it_reads_just_the_usual_spellings(before in "[0-9.,-]{17}", field in "-?[0-9]{0,12}[.,x-]?[0-9]{0,7}") {
            let digits = field.strip_prefix('-').unwrap_or(&field);
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let is_usual = digits.len() <= 16
                && !digits.ends_with('.')
                && (whole == "0" || whole.starts_with(['1', '2', '3', '4', '5', '6', '7', '8', '9']));
            let units = field.replace('.', "").parse::<i64>().ok().filter(|units| is_usual && (*units != 0 || digits == field));
            let text = format!("{before}{field}");
            let read = super::plain(text.as_bytes(), before.len()..text.len(), Some(b'.'));
            assert_eq!(read.map(|read| (read.units, read.scale)), units.map(|units| (units, fraction.len())));
        }
    }
}
