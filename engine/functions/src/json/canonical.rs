//! Checks JSON text and writes it in canonical form, in one pass.

use super::{MAX_DEPTH, scan};
use crate::text::{self, Cursor, Digits, lossy};
use std::io::Write;
use std::ops::Range;
use tabquery_columns::{Error, Result, fail};

/// What becomes of numbers, and with them of the order of keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// A number that no integer or float holds exactly is an error.
    Exact,
    Rounded,
    /// Numbers and members stay as written, for the functions that take JSON as a STRING.
    Verbatim,
}

/// Appends the canonical form of `text`, rounding numbers that a float cannot hold.
pub fn normalize(out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
    if str::from_utf8(text).is_err() {
        fail!("Invalid JSON: the text is not UTF-8");
    }
    rewrite(out, text, Numbers::Rounded)
}

pub fn rewrite(out: &mut Vec<u8>, text: &[u8], numbers: Numbers) -> Result<()> {
    let mut rewriter = Rewriter { cursor: Cursor(text), out, numbers, starts: Vec::new() };
    rewriter.value(0)?;
    rewriter.cursor.skip_spaces();
    if rewriter.cursor.is_done() { Ok(()) } else { Err(rewriter.unexpected("the end of the input")) }
}

struct Rewriter<'a> {
    cursor: Cursor<'a>,
    out: &'a mut Vec<u8>,
    numbers: Numbers,
    /// Where the members of the open objects start in `out`.
    starts: Vec<usize>,
}

impl Rewriter<'_> {
    fn unexpected(&self, expected: &str) -> Error {
        let found = match lossy(&self.cursor.0[..self.cursor.0.len().min(20)]) {
            rest if rest.is_empty() => "end of input".to_string(),
            rest => format!("'{rest}'"),
        };
        Error::query(format!(
            "Invalid JSON: syntax error while parsing value - unexpected {found}; expected {expected}"
        ))
    }

    /// Copies `byte` if it comes next.
    fn pass(&mut self, byte: u8) -> bool {
        scan::punctuation(&mut self.cursor, byte).map(|()| self.out.push(byte)).is_some()
    }

    fn value(&mut self, depth: usize) -> Result<()> {
        self.cursor.skip_spaces();
        match self.cursor.peek() {
            Some(b'[' | b'{') if depth == MAX_DEPTH => fail!("Max nesting of {MAX_DEPTH} has been exceeded in JSON"),
            Some(open @ (b'[' | b'{')) => self.container(open, depth),
            Some(b'"') => self.string(),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ => {
                let word =
                    ["true", "false", "null"].into_iter().find(|word| self.cursor.0.starts_with(word.as_bytes()));
                let word = word.ok_or_else(|| self.unexpected("a value"))?;
                self.out.extend_from_slice(self.cursor.take(word.len()));
                Ok(())
            }
        }
    }

    fn container(&mut self, open: u8, depth: usize) -> Result<()> {
        let (close, first_member) = (if open == b'[' { b']' } else { b'}' }, self.starts.len());
        self.pass(open);
        if self.pass(close) {
            return Ok(());
        }
        loop {
            if open == b'{' {
                self.starts.push(self.out.len());
                self.cursor.skip_spaces();
                self.string()?;
                if !self.pass(b':') {
                    return Err(self.unexpected("':'"));
                }
            }
            self.value(depth + 1)?;
            if self.pass(close) {
                break;
            } else if !self.pass(b',') {
                return Err(self.unexpected("',' or a closing bracket"));
            }
        }
        if open == b'{' && self.numbers != Numbers::Verbatim {
            sort_members(self.out, &self.starts[first_member..]);
        }
        self.starts.truncate(first_member);
        Ok(())
    }

    fn string(&mut self) -> Result<()> {
        let rest = self.cursor.0;
        let len = scan::string_len(rest).filter(|len| rest[0] == b'"' && rest[..*len].iter().all(|byte| *byte >= b' '));
        match len.and_then(|len| scan::unquote(&rest[..len])).ok_or_else(|| self.unexpected("a string"))? {
            std::borrow::Cow::Borrowed(plain) => self.out.extend_from_slice(&rest[..plain.len() + 2]),
            unescaped => write_string(self.out, &unescaped),
        }
        self.cursor.take(len.unwrap_or(0));
        Ok(())
    }

    fn number(&mut self) -> Result<()> {
        let mut cursor = self.cursor;
        let looks_whole = scan::number(&mut cursor).ok_or_else(|| self.unexpected("a number"))?;
        let number = self.cursor.take(self.cursor.0.len() - cursor.0.len());
        let is_integer = looks_whole && (text::parse_int(number).is_some() || lossy(number).parse::<u64>().is_ok());
        if is_integer || self.numbers == Numbers::Verbatim {
            self.out.extend_from_slice(if number == b"-0" { b"0" } else { number });
            return Ok(());
        }
        let Some(float) = text::parse_float(number).filter(|float| float.is_finite()) else {
            fail!("Invalid JSON: number overflow parsing '{}'", lossy(number));
        };
        let start = self.out.len();
        write_float(self.out, float);
        if self.numbers == Numbers::Exact && !significant(number).eq(significant(&self.out[start..])) {
            fail!("Input number: {} cannot round-trip through string representation", lossy(number));
        }
        Ok(())
    }
}

/// A number's digits, without the zeros at either end.
fn significant(number: &[u8]) -> impl Iterator<Item = &u8> {
    let mantissa = Cursor(number).take_while(|byte| !matches!(byte, b'e' | b'E'));
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let first = mantissa.iter().position(is_significant).unwrap_or(0);
    let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
    mantissa[first..end].iter().filter(|byte| **byte != b'.')
}

/// Puts in order the members of the object that ends `out`, given where each starts. Of members
/// with one key, the first stays.
fn sort_members(out: &mut Vec<u8>, starts: &[usize]) {
    let key = |start: usize| scan::unquote(&out[start..start + scan::string_len(&out[start..]).unwrap_or(0)]);
    if starts.windows(2).all(|pair| key(pair[0]) < key(pair[1])) {
        return;
    }
    let ends = starts[1..].iter().copied().chain([out.len()]);
    let mut members: Vec<(_, Range<usize>)> =
        starts.iter().zip(ends).map(|(at, end)| (key(*at), *at..end - 1)).collect();
    members.sort_by(|left, right| left.0.cmp(&right.0));
    members.dedup_by(|later, earlier| later.0 == earlier.0);
    let sorted = members.into_iter().map(|(_, member)| &out[member]).collect::<Vec<_>>().join(&b',');
    out.truncate(starts[0]);
    out.extend_from_slice(&sorted);
    out.push(b'}');
}

/// Writes a canonical object. `member` writes each key, a colon and a value.
pub fn write_object(
    out: &mut Vec<u8>,
    count: usize,
    member: &mut dyn FnMut(&mut Vec<u8>, usize) -> Result<()>,
) -> Result<()> {
    let mut starts = Vec::with_capacity(count);
    out.push(b'{');
    for index in 0..count {
        out.extend((index > 0).then_some(b','));
        starts.push(out.len());
        member(out, index)?;
    }
    out.push(b'}');
    sort_members(out, &starts);
    Ok(())
}

/// Writes a finite float in its shortest form, which never looks like an integer.
pub fn write_float(out: &mut Vec<u8>, value: f64) {
    let start = out.len();
    Digits::shortest(value).write(out, 15);
    if !out[start..].iter().any(|byte| matches!(byte, b'.' | b'e')) {
        out.extend_from_slice(b".0");
    }
}

/// Writes UTF-8 text as a JSON string.
pub fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    let mut cursor = Cursor(text);
    out.push(b'"');
    loop {
        out.extend_from_slice(cursor.take_while(|byte| byte >= b' ' && byte != b'"' && byte != b'\\'));
        let Some(byte) = cursor.next_byte() else { break };
        match b"\"\\\x08\x0c\n\r\t".iter().position(|special| *special == byte) {
            Some(at) => out.extend_from_slice(&[b'\\', b"\"\\bfnrt"[at]]),
            None => drop(write!(out, "\\u{byte:04x}")),
        }
    }
    out.push(b'"');
}
