//! Numbers as files spell them.

use std::borrow::Cow;

/// A double tells apart all decimals of this many digits.
const SAFE_DIGITS: usize = 15;

/// A zero before another digit marks a code, such as 00501, and not a quantity.
#[inline(always)]
fn has_leading_zero(digits: &[u8]) -> bool {
    matches!(digits, [b'0', b'0'..=b'9', ..])
}

#[inline(always)]
fn without_minus(text: &[u8]) -> (bool, &[u8]) {
    if let [b'-', digits @ ..] = text { (true, digits) } else { (false, text) }
}

/// A number in SQL's spelling, with what detection needs to know about it.
pub struct Number<'a> {
    pub text: Cow<'a, [u8]>,
    /// It had thousands separators.
    pub was_grouped: bool,
    whole_digits: usize,
    /// Up to the last one that is not zero.
    pub fraction_digits: usize,
    has_separator: bool,
    has_exponent: bool,
}

impl<'a> Number<'a> {
    /// Reads `-1,234.5e3`, or with a comma for `separator`, `-1.234,5e3`.
    pub fn read(text: &'a [u8], separator: u8) -> Option<Number<'a>> {
        let sign = usize::from(matches!(text.first()?, b'-' | b'+'));
        let mantissa_end = text.iter().position(|byte| matches!(byte, b'e' | b'E')).unwrap_or(text.len());
        let (mantissa, exponent) = (text.get(sign..mantissa_end)?, &text[mantissa_end..]);
        let whole_end = mantissa.iter().position(|byte| *byte == separator).unwrap_or(mantissa.len());
        let (whole, fraction) = (&mantissa[..whole_end], mantissa.get(whole_end + 1..).unwrap_or_default());

        let is_digits = |text: &[u8]| text.iter().all(u8::is_ascii_digit);
        let was_grouped = !is_digits(whole);
        let is_exponent = matches!(exponent, [] | [_, b'0'..=b'9', ..] | [_, b'+' | b'-', _, ..])
            && is_digits(exponent.get(2..).unwrap_or_default());
        if whole.len() + fraction.len() == 0 || !is_digits(fraction) || !is_exponent {
            return None;
        }
        if was_grouped && !is_grouped(whole, if separator == b'.' { "," } else { "." }) {
            return None;
        }
        let has_separator = whole_end < mantissa.len();
        let text = if was_grouped || (has_separator && separator != b'.') {
            let digits: Vec<u8> = whole.iter().copied().filter(u8::is_ascii_digit).collect();
            Cow::Owned([&text[..sign], &digits, if has_separator { b"." } else { b"" }, fraction, exponent].concat())
        } else {
            Cow::Borrowed(text)
        };
        Some(Number {
            text,
            was_grouped,
            whole_digits: whole.iter().filter(|byte| byte.is_ascii_digit()).count(),
            fraction_digits: fraction.iter().rposition(|digit| *digit != b'0').map_or(0, |last| last + 1),
            has_separator,
            has_exponent: !exponent.is_empty(),
        })
    }

    pub fn is_whole(&self) -> bool {
        !self.has_separator && !self.has_exponent
    }

    pub fn has_exponent(&self) -> bool {
        self.has_exponent
    }

    /// Whether it looks like a code or a telephone number, whose first character a number would drop.
    pub fn is_code(&self) -> bool {
        match &*self.text {
            [b'+', digits @ ..] => has_leading_zero(digits) || (self.is_whole() && digits.len() > 6),
            text => has_leading_zero(without_minus(text).1),
        }
    }

    /// Whether `value`, the nearest double, loses none of the digits.
    pub fn is_kept_by(&self, value: f64) -> bool {
        let digits = self.whole_digits + self.fraction_digits;
        if digits <= SAFE_DIGITS || self.has_exponent {
            return value.is_finite();
        }
        if self.is_whole() {
            return value.abs() < (1u64 << 53) as f64;
        }
        // A small number with up to 17 digits is a printed double.
        let leading_zeros =
            self.text.iter().take_while(|byte| !matches!(byte, b'1'..=b'9')).filter(|byte| **byte == b'0');
        (self.whole_digits < 10 && digits - leading_zeros.count().min(digits) <= 17)
            || [format!("{value}"), format!("{value:.*}", self.fraction_digits.min(400))]
                .iter()
                .any(|printed| significant(printed.as_bytes()) == significant(&self.text))
    }
}

fn significant(decimal: &[u8]) -> String {
    decimal
        .iter()
        .filter(|byte| byte.is_ascii_digit())
        .map(|byte| *byte as char)
        .collect::<String>()
        .trim_matches('0')
        .into()
}

/// Whether `whole` is digits in groups of three, split by `mark`, an apostrophe or a no-break space.
fn is_grouped(whole: &[u8], mark: &str) -> bool {
    let Ok(whole) = str::from_utf8(whole) else { return false };
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    !whole.starts_with('0')
        && [mark, "'", "\u{2019}", "\u{a0}", "\u{202f}"].into_iter().any(|mark| {
            let mut groups = whole.split(mark);
            groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first))
                && groups.all(|group| group.len() == 3 && is_digits(group))
        })
}
