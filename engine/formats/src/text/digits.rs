//! The usual spelling of a number, read sixteen bytes at once. Lengths vary from row to row, so a loop over the
//! digits would spend most of its time on mispredicted branches.

use std::ops::Range;
use tabquery_functions::text::{POWERS_OF_TEN, parse_float};
use wide::u8x16;

const WIDTH: usize = 16;
/// Sixteen bytes from position `n` on have their last `n` set.
const LAST_BYTES: [[u8; WIDTH]; 2] = [[0; WIDTH], [0xff; WIDTH]];

/// `units` divided by ten to the power of `scale`.
pub struct Plain {
    pub units: i64,
    pub scale: usize,
}

#[inline(always)]
fn last_bytes(count: usize) -> Option<u8x16> {
    LAST_BYTES.as_flattened().get(count..)?.first_chunk().map(|mask| u8x16::from(*mask))
}

/// Eight digits, the first in the lowest byte.
#[inline(always)]
fn value_of(digits: [u8; 8]) -> i64 {
    let twos = u64::from_le_bytes(digits).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

/// Up to sixteen digits, with at most a minus sign and one `separator` between digits. A zero before another digit
/// marks a code, such as 00501, and is refused.
#[inline(always)]
pub fn plain(text: &[u8], field: Range<usize>, separator: Option<u8>) -> Option<Plain> {
    let window: &[u8; WIDTH + 1] = text.get(field.end.checked_sub(WIDTH + 1)?..)?.first_chunk()?;
    let is_negative = *text.get(field.start)? == b'-';
    let length = field.len().checked_sub(usize::from(is_negative)).filter(|length| (1..=WIDTH).contains(length))?;
    let load = |bytes: &[u8]| bytes.first_chunk().map(|bytes| u8x16::from(*bytes) - u8x16::splat(b'0'));
    let (mut digits, mut kept) = (load(&window[1..])?, last_bytes(length)?);
    let others = !digits.min(u8x16::splat(9)).simd_eq(digits).to_bitmask() & kept.to_bitmask();
    let (first, mut scale) = (WIDTH - length, 0);
    if others != 0 {
        let at = others.trailing_zeros() as usize;
        let is_point = (others.count_ones() == 1) & (at > first) & (at < WIDTH - 1);
        (is_point && Some(window[at + 1]) == separator).then_some(())?;
        // The digits before the separator move up into its place.
        scale = WIDTH - 1 - at;
        let fraction = last_bytes(scale)?;
        (digits, kept) = (digits & fraction | load(window)? & !fraction, last_bytes(length - 1)?);
    }
    let whole_digits = length - scale - usize::from(scale > 0);
    let digits = (digits & kept).to_array();
    let magnitude = value_of(*digits.first_chunk()?) * 100_000_000 + value_of(*digits.last_chunk()?);
    let is_code = (window[first + 1] == b'0') & (whole_digits > 1);
    // Minus zero is left to the general reader, as a float keeps its sign.
    (!is_code & !(is_negative & (magnitude == 0)))
        .then_some(Plain { units: if is_negative { -magnitude } else { magnitude }, scale })
}

impl Plain {
    /// With fifteen digits at most, they and the power of ten are both exact, so one division rounds rightly.
    #[inline(always)]
    pub fn to_float(&self) -> Option<f64> {
        (self.units.unsigned_abs() < POWERS_OF_TEN[15])
            .then(|| self.units as f64 / POWERS_OF_TEN[self.scale] as i64 as f64)
    }

    #[inline(always)]
    pub fn to_numeric(&self) -> Option<i128> {
        let unit = POWERS_OF_TEN[9usize.checked_sub(self.scale)?] as i64;
        Some(if self.units.unsigned_abs() < 1 << 33 {
            (self.units * unit).into()
        } else {
            i128::from(self.units) * i128::from(unit)
        })
    }
}

/// A double as programs print it: up to seventeen digits, with a point among the first nine.
pub fn printed_float(text: &[u8]) -> Option<f64> {
    let (whole, rest) = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', b'.', fraction @ ..] if fraction.len() <= 17 => (&b"0"[..], fraction),
        digits @ [b'1'..=b'9', ..] if digits.len() <= 18 => {
            let point = digits.iter().take(10).position(|byte| *byte == b'.')?;
            (&digits[..point], &digits[point + 1..])
        }
        _ => return None,
    };
    let is_digits = |part: &[u8]| part.iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    (is_digits(whole) && is_digits(rest)).then(|| parse_float(text))?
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
