//! The format models of `CAST(number AS STRING FORMAT '$999,999.00')`.

use super::real::Real;
use crate::text::{self, Cursor, lossy};
use tabquery_columns::{Error, Result, Value};

#[derive(Clone, Copy, Default, PartialEq)]
enum Sign {
    /// A minus or a space in front.
    #[default]
    Implicit,
    Leading,
    Trailing,
    TrailingMinus,
    Brackets,
}

#[derive(Default)]
pub struct Model {
    /// The digit elements and group separators before the point.
    whole: Vec<u8>,
    /// The number of digit elements after the point or the `V`.
    decimals: usize,
    has_point: bool,
    is_scaled: bool,
    exponent: Option<u8>,
    sign: Sign,
    currency: &'static str,
    blanks_zero: bool,
    is_compact: bool,
    /// The first letter of `RN`, whose case the numerals take.
    roman: Option<u8>,
}

impl Model {
    pub fn parse(format: &[u8]) -> Result<Model> {
        Model::read(Cursor(format)).ok_or_else(|| Error::query(format!("Error in format string: {}", lossy(format))))
    }

    fn read(mut cursor: Cursor) -> Option<Model> {
        let mut model = Model::default();
        while let Some(first) = cursor.peek() {
            let is_closed = model.exponent.is_some() || !matches!(model.sign, Sign::Implicit | Sign::Leading);
            let (is_fraction, is_unsigned) = (model.has_point || model.is_scaled, model.sign == Sign::Implicit);
            let word = ["FM", "EEEE", "MI", "PR", "RN"].into_iter().find(|word| cursor.eat_word(word));
            match (word, if word.is_some() { 0 } else { cursor.next_byte()?.to_ascii_uppercase() }) {
                (Some("FM"), _) if !model.is_compact => model.is_compact = true,
                (Some("EEEE"), _) if !is_closed && !model.is_scaled => model.exponent = Some(first),
                (Some("MI"), _) if is_unsigned => model.sign = Sign::TrailingMinus,
                (Some("PR"), _) if is_unsigned => model.sign = Sign::Brackets,
                (Some("RN"), _) if model.roman.is_none() => model.roman = Some(first),
                (_, b'S') if is_unsigned && model.whole.is_empty() && !is_fraction => model.sign = Sign::Leading,
                (_, b'S') if is_unsigned => model.sign = Sign::Trailing,
                (_, b'0' | b'9') if is_fraction && !is_closed => model.decimals += 1,
                (_, b'0' | b'9' | b'X') if !is_fraction && !is_closed => model.whole.push(first),
                (_, b',' | b'G') if !is_fraction && !is_closed && !model.whole.is_empty() => model.whole.push(b','),
                (_, b'.' | b'D') if !is_fraction && !is_closed => model.has_point = true,
                (_, b'V') if !is_fraction && !is_closed => model.is_scaled = true,
                (_, b'$' | b'L') if model.currency.is_empty() => model.currency = "$",
                (_, b'C') if model.currency.is_empty() => model.currency = if first == b'C' { "USD" } else { "usd" },
                (_, b'B') if !model.blanks_zero => model.blanks_zero = true,
                _ => return None,
            }
        }
        let is_plain = !model.has_point && !model.is_scaled && model.exponent.is_none() && model.currency.is_empty();
        let is_valid = match model.roman {
            Some(_) => is_plain && model.whole.is_empty() && model.sign == Sign::Implicit,
            None if model.is_hex() => {
                is_plain && model.whole.len() <= 16 && model.whole.iter().all(|it| b"0Xx".contains(it))
            }
            None => (1..=1000).contains(&(model.whole.len() + model.decimals)),
        };
        is_valid.then_some(model)
    }

    fn is_hex(&self) -> bool {
        self.whole.iter().any(|element| element.eq_ignore_ascii_case(&b'x'))
    }

    pub fn write(&self, out: &mut Vec<u8>, value: &Value) {
        let (is_negative, real) = Real::new(value);
        let shown = match (real, self.roman) {
            (real, Some(case)) => {
                roman(real.filter(|_| !is_negative).and_then(|real| real.fixed(0).parse().ok()), case)
            }
            (Some(real), _) => self.show(&real, is_negative),
            (None, _) => {
                let word = text::written(|out| text::write_float(out, value.as_float().unwrap_or(f64::NAN).abs()));
                self.signed(&word.to_ascii_uppercase(), is_negative)
            }
        };
        out.extend(shown.bytes().filter(|byte| !self.is_compact || *byte != b' '));
    }

    fn show(&self, real: &Real, is_negative: bool) -> String {
        let (digits, exponent) = match self.exponent {
            Some(letter) => {
                let (digits, exponent) = real.scientific(self.decimals);
                (digits, format!("{}{exponent:+03}", char::from(letter)))
            }
            None => (real.fixed(self.decimals), String::new()),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let whole = match whole.trim_start_matches('0') {
            "" if !self.has_point || self.exponent.is_some() => "0".to_string(),
            whole if self.is_hex() => format!("{:X}", whole.parse().unwrap_or(u128::MAX)),
            whole => whole.to_string(),
        };
        let body = match self.fill_whole(&whole) {
            Some(filled) if self.is_compact && self.has_point => format!("{filled}.{}", fraction.trim_end_matches('0')),
            Some(filled) => format!("{filled}{}{fraction}", if self.has_point { "." } else { "" }),
            None => {
                let whole = self.whole.iter().map(|element| if *element == b',' { ',' } else { '#' });
                whole.chain(self.has_point.then_some('.')).chain(std::iter::repeat_n('#', self.decimals)).collect()
            }
        };
        let shown = self.signed(&(body + &exponent), is_negative);
        if self.blanks_zero && matches!(whole.as_str(), "" | "0") { " ".repeat(shown.len()) } else { shown }
    }

    /// The digits before the point among their separators, or `None` if they do not fit.
    fn fill_whole(&self, digits: &str) -> Option<String> {
        let first_zero = self.whole.iter().position(|element| *element == b'0').unwrap_or(usize::MAX);
        let (mut digits, mut filled, mut is_lower) = (digits.bytes().rev().peekable(), Vec::new(), false);
        for (at, element) in self.whole.iter().enumerate().rev() {
            is_lower = *element == b'x' || is_lower && *element == b'0';
            if digits.peek().is_none() && at < first_zero {
                break;
            }
            let digit = if *element == b',' { b',' } else { digits.next().unwrap_or(b'0') };
            filled.push(char::from(if is_lower { digit.to_ascii_lowercase() } else { digit }));
        }
        digits.all(|digit| digit == b'0' && self.whole.is_empty()).then(|| filled.iter().rev().collect())
    }

    /// Adds the currency and the sign, and a space for each place that `body` leaves empty.
    fn signed(&self, body: &str, is_negative: bool) -> String {
        let (before, after) = match (self.sign, is_negative) {
            (Sign::Implicit | Sign::Leading, true) => ("-", ""),
            (Sign::Implicit, false) => (" ", ""),
            (Sign::Leading, false) => ("+", ""),
            (Sign::Trailing | Sign::TrailingMinus, true) => ("", "-"),
            (Sign::Trailing, false) => ("", "+"),
            (Sign::TrailingMinus, false) => ("", " "),
            (Sign::Brackets, true) => ("<", ">"),
            (Sign::Brackets, false) => (" ", " "),
        };
        let places =
            if self.exponent.is_some() { 0 } else { self.whole.len() + usize::from(self.has_point) + self.decimals };
        format!("{}{before}{}{body}{after}", " ".repeat(places.saturating_sub(body.len())), self.currency)
    }
}

fn roman(number: Option<usize>, case: u8) -> String {
    let Some(mut rest @ 1..4000) = number else { return "#".repeat(15) };
    let mut numerals = String::new();
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    for (value, numeral) in values.into_iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
        numerals += &numeral.repeat(rest / value);
        rest %= value;
    }
    format!("{:>15}", if case == b'r' { numerals.to_ascii_lowercase() } else { numerals })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_fill_their_models() {
        for (value, format, expected) in [
            (-12345.678, "$999,999.999", " -$12,345.678"),
            (1234567.89, "$999,999.999", " $###,###.###"),
            (12.0, "000.000", " 012.000"),
            (0.5, "99.9", "   .5"),
            (43981.0, "0X0x", " ABcd"),
            (-12.0, "9999PR", "  <12>"),
            (-12.0, "9999S", "  12-"),
            (0.23, "B99.999S", "       "),
            (299792458.0, "S9.999EEEE", "+2.998E+08"),
            (12.5, "999999.000FM", "12.5"),
            (2021.0, "FMRN", "MMXXI"),
            (23.5, "S000V00", "+02350"),
        ] {
            let model = Model::parse(format.as_bytes()).unwrap();
            assert_eq!(text::written(|out| model.write(out, &Value::Float(value))), expected, "{format}");
        }
    }
}
