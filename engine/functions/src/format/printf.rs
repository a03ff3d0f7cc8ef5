//! The format strings of FORMAT, which are close to C's `printf`.

use super::real::Real;
use crate::json::encode;
use crate::kernel::{Row, make_room};
use crate::text::{self, Cursor, utf8};
use std::io::Write;
use tabquery_columns::{Result, Type, Value, fail};

/// A width or precision.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    Absent,
    Given(i64),
    FromArgument,
}

impl Size {
    fn read(cursor: &mut Cursor) -> Option<Size> {
        if cursor.eat(b'*') { Some(Size::FromArgument) } else { cursor.number(1, 18).map(Size::Given) }
    }
}

struct Specifier {
    flags: Vec<u8>,
    width: Size,
    precision: Size,
    letter: u8,
}

/// Each specifier with the text before it, and the text after the last.
pub struct Template {
    pieces: Vec<(Vec<u8>, Specifier)>,
    end: Vec<u8>,
}

impl Template {
    pub fn parse(format: &[u8]) -> Result<Template> {
        let (mut cursor, mut pieces, mut literal) = (Cursor(format), Vec::new(), Vec::new());
        while let Some(byte) = cursor.next_byte() {
            if byte != b'%' || cursor.eat(b'%') {
                literal.push(byte);
                continue;
            }
            let flags = cursor.take_while(|byte| b"-+ #0'".contains(&byte)).to_vec();
            let width = Size::read(&mut cursor).unwrap_or(Size::Absent);
            let precision =
                if cursor.eat(b'.') { Size::read(&mut cursor).unwrap_or(Size::Given(0)) } else { Size::Absent };
            let Some(letter) = cursor.next_byte().filter(|letter| b"dioxXfFeEgGsptPT".contains(letter)) else {
                fail!("Invalid format specifier in FORMAT string: {}", text::lossy(format));
            };
            pieces.push((std::mem::take(&mut literal), Specifier { flags, width, precision, letter }));
        }
        Ok(Template { pieces, end: literal })
    }

    /// The type that each argument after the format must have, which is its own if that will do.
    pub fn expected_types(&self, given: &[Type]) -> Result<Vec<Type>> {
        let mut letters = Vec::new();
        for (_, Specifier { width, precision, letter, .. }) in &self.pieces {
            letters.extend([width, precision].into_iter().filter(|size| **size == Size::FromArgument).map(|_| b'd'));
            letters.push(letter.to_ascii_lowercase());
        }
        if letters.len() != given.len() {
            let problem = if letters.len() < given.len() { "many" } else { "few" };
            fail!("Too {problem} arguments to FORMAT; Expected {}; Got {}", letters.len() + 1, given.len() + 1);
        }
        let expected = |(letter, given): (u8, &Type)| match letter {
            b'd' | b'i' | b'o' | b'x' => Type::Int64,
            b'f' | b'e' | b'g' if !matches!(given, Type::Numeric | Type::BigNumeric) => Type::Float64,
            b's' => Type::String,
            b'p' => Type::Json,
            _ => given.clone(),
        };
        Ok(letters.into_iter().zip(given).map(expected).collect())
    }

    /// Makes sure that the arguments after the format suit it.
    pub fn checked(self, given: &[Type]) -> Result<Template> {
        for ((expected, ty), position) in self.expected_types(given)?.iter().zip(given).zip(2..) {
            if expected != ty {
                fail!("Invalid type for argument {position} to FORMAT; Expected {expected}; Got {ty}");
            }
        }
        Ok(self)
    }

    /// Gives `None`, for NULL, if an argument is NULL and not for `%t` or `%T`.
    pub fn write(&self, out: &mut Vec<u8>, row: &Row) -> Result<Option<()>> {
        let mut argument = 0;
        for (literal, specifier) in &self.pieces {
            out.extend(literal);
            let mut size = |size| match size {
                Size::Absent => Some(None),
                Size::Given(size) => Some(Some(size)),
                Size::FromArgument => {
                    argument += 1;
                    row.value(argument).as_int().map(Some)
                }
            };
            let (Some(width), Some(precision)) = (size(specifier.width), size(specifier.precision)) else {
                return Ok(None);
            };
            argument += 1;
            if row.is_null(argument) && !matches!(specifier.letter, b't' | b'T') {
                return Ok(None);
            }
            specifier.write(out, row, argument, width.unwrap_or(0), precision.filter(|precision| *precision >= 0))?;
        }
        out.extend(&self.end);
        Ok(Some(()))
    }
}

/// The most that one specifier may fill.
const MOST_WIDTH: u64 = 1 << 20;

impl Specifier {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn write(&self, out: &mut Vec<u8>, row: &Row, argument: usize, width: i64, precision: Option<i64>) -> Result<()> {
        if width.unsigned_abs().max(precision.unwrap_or(0) as u64) > MOST_WIDTH {
            fail!("Output string too long while evaluating FORMAT; limit is 1MB");
        }
        let (start, precision) = (out.len(), precision.map(|precision| precision as usize));
        // Where zeros go to fill the width, if they may.
        let zeros_at = match self.letter.to_ascii_lowercase() {
            b'd' | b'i' | b'o' | b'x' => {
                let digits_at = self.write_integer(out, row.int(argument), precision)?;
                precision.is_none().then_some(digits_at)
            }
            b'f' | b'e' | b'g' => self.write_real(out, &row.value(argument), precision.unwrap_or(6)),
            _ => {
                self.write_text(out, row, argument)?;
                out.truncate(precision.map_or(out.len(), |most| start + utf8::skip(&out[start..], most)));
                None
            }
        };
        if matches!(self.letter, b'X' | b'F' | b'E' | b'G') {
            out[start..].make_ascii_uppercase();
        }
        if width != 0 {
            let missing = (width.unsigned_abs() as usize).saturating_sub(utf8::count(&out[start..]));
            match zeros_at {
                _ if width < 0 || self.has(b'-') => out.resize(out.len() + missing, b' '),
                Some(at) if self.has(b'0') => fill(out, at, b'0', missing),
                _ => fill(out, start, b' ', missing),
            }
        }
        make_room(out, 0)
    }

    fn write_text(&self, out: &mut Vec<u8>, row: &Row, argument: usize) -> Result<()> {
        let (ty, zone) = (&row.call.types[argument], &row.call.environment.zone);
        match self.letter {
            b't' => text::write_printable(out, ty, &row.value(argument), zone),
            b'T' => text::write_literal(out, ty, &row.value(argument), zone),
            b'P' => encode::write_pretty(out, row.bytes(argument))?,
            _ => row.append(argument, out),
        }
        Ok(())
    }

    fn write_sign(&self, out: &mut Vec<u8>, is_negative: bool) {
        out.extend(if is_negative { Some(b'-') } else { b"+ ".iter().copied().find(|flag| self.has(*flag)) });
    }

    /// Returns where the digits start.
    fn write_integer(&self, out: &mut Vec<u8>, value: i64, precision: Option<usize>) -> Result<usize> {
        let is_decimal = matches!(self.letter, b'd' | b'i');
        if is_decimal {
            self.write_sign(out, value < 0);
        } else if value < 0 {
            fail!("Invalid value for FORMAT specifier %{}: {value} is negative", char::from(self.letter));
        } else if self.has(b'#') && value != 0 {
            out.extend_from_slice(if self.letter == b'o' { b"0" } else { b"0x" });
        }
        let start = out.len();
        match self.letter {
            _ if value == 0 && precision == Some(0) => {}
            b'o' => drop(write!(out, "{value:o}")),
            b'x' | b'X' => drop(write!(out, "{value:x}")),
            _ => out.extend_from_slice(itoa::Buffer::new().format(value.unsigned_abs()).as_bytes()),
        }
        let end = out.len();
        if self.has(b'\'') {
            let separator = if is_decimal || self.letter == b'o' { b',' } else { b':' };
            group(out, start, end, if is_decimal { 3 } else { 4 }, separator);
        }
        if let Some(digits) = precision {
            fill(out, start, b'0', digits.saturating_sub(end - start));
        }
        Ok(start)
    }

    /// Returns where the digits start, if there are any.
    fn write_real(&self, out: &mut Vec<u8>, value: &Value, precision: usize) -> Option<usize> {
        let (is_negative, real) = Real::new(value);
        self.write_sign(out, is_negative);
        let start = out.len();
        let Some(real) = real else {
            text::write_float(out, value.as_float()?.abs());
            return None;
        };
        let scientific = |decimals| Some(real.scientific(decimals)).map(|(digits, exponent)| (digits, Some(exponent)));
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            b'f' => (real.fixed(precision), None),
            b'e' => scientific(precision)?,
            _ => match (scientific(precision.max(1) - 1)?, precision.max(1) as i64) {
                ((_, Some(exponent)), most) if (-4..most).contains(&exponent) => {
                    (real.fixed((most - 1 - exponent) as usize), None)
                }
                (shown, _) => shown,
            },
        };
        match digits.contains('.') {
            false if self.has(b'#') => digits.push('.'),
            true if self.letter.eq_ignore_ascii_case(&b'g') && !self.has(b'#') => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        out.extend_from_slice(digits.as_bytes());
        if self.has(b'\'') {
            group(out, start, start + digits.find('.').unwrap_or(digits.len()), 3, b',');
        }
        out.extend(exponent.map(|exponent| format!("e{exponent:+03}")).unwrap_or_default().bytes());
        Some(start)
    }
}

fn fill(out: &mut Vec<u8>, at: usize, byte: u8, count: usize) {
    out.splice(at..at, std::iter::repeat_n(byte, count));
}

/// Separates `out[start..end]` into groups, counted from its end.
fn group(out: &mut Vec<u8>, start: usize, end: usize, size: usize, separator: u8) {
    (start + 1..=end).rev().step_by(size).skip(1).for_each(|at| out.insert(at, separator));
}
