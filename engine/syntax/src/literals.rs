//! Decodes string literals, bytes literals and backticked names from their source text.

use std::str::Chars;
use tabquery_columns::{Error, Result, Span, fail};

#[derive(Clone, Copy, Default)]
pub(crate) struct Prefix {
    pub raw: bool,
    pub bytes: bool,
}

pub(crate) fn prefix_of(word: &str) -> Option<Prefix> {
    let known = ["r", "b", "rb", "br"].iter().any(|prefix| prefix.eq_ignore_ascii_case(word));
    known.then(|| Prefix { raw: word.contains(['r', 'R']), bytes: word.contains(['b', 'B']) })
}

/// Decodes a whole token, quotes included. Unless the prefix says bytes, the result is UTF-8.
/// With `hive`, a backslash before any other character stands for that character.
pub(crate) fn decode(token: &str, span: Span, hive: bool) -> Result<(Prefix, Vec<u8>)> {
    let (prefix, quoted) = token.split_at(token.find(['\'', '"', '`']).unwrap_or(0));
    let prefix = prefix_of(prefix).unwrap_or_default();
    let quote = quoted.chars().next().unwrap_or('\'');
    let triple = quoted.len() >= 6 && (quoted.starts_with("'''") || quoted.starts_with("\"\"\""));
    let width = if triple { 3 } else { 1 };
    let mut rest = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default().chars();
    let mut decoded = Vec::with_capacity(quoted.len());
    while let Some(character) = rest.next() {
        match character {
            '\\' if prefix.raw => [character].into_iter().chain(rest.next()).for_each(|each| push(&mut decoded, each)),
            '\\' => unescape(&mut rest, prefix.bytes, hive, &mut decoded).map_err(|error| error.at(span))?,
            '\n' | '\r' if !triple => {
                let what = if quote == '`' { "identifier" } else { "string" };
                fail!(at span, "Syntax error: Unclosed {what} literal")
            }
            '\r' if rest.as_str().starts_with('\n') => {}
            _ if character == quote && !triple => fail!(
                at span,
                "Syntax error: concatenated string literals must be separated by whitespace or comments; \
                 to put a quote inside a string, write \\{quote}"
            ),
            _ => push(&mut decoded, character),
        }
    }
    Ok((prefix, decoded))
}

fn push(decoded: &mut Vec<u8>, character: char) {
    decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

fn unescape(rest: &mut Chars, bytes: bool, hive: bool, decoded: &mut Vec<u8>) -> Result<()> {
    let sequence = rest.as_str();
    let letter = rest.next().unwrap_or('\\');
    let illegal = |why: &str| Error::query(format!("Syntax error: Illegal escape sequence: \\{letter}{why}"));
    let mut number = |from: usize, digits: usize, radix: u32| {
        let text = sequence.get(from..from + digits).filter(|text| !text.starts_with('+'));
        let code = text.and_then(|text| u32::from_str_radix(text, radix).ok());
        let code = code.ok_or_else(|| illegal(&format!(" needs {digits} digits in base {radix}")))?;
        *rest = sequence[from + digits..].chars();
        Ok::<u32, Error>(code)
    };
    let code = match letter {
        'a' => 7,
        'b' => 8,
        't' => 9,
        'n' => 10,
        'v' => 11,
        'f' => 12,
        'r' => 13,
        '\\' | '?' | '"' | '\'' | '`' => letter.into(),
        '0'..='3' => number(0, 3, 8)?,
        'x' | 'X' => number(1, 2, 16)?,
        'u' | 'U' if bytes => return Err(illegal(" cannot be used in a bytes literal")),
        'u' => number(1, 4, 16)?,
        'U' => number(1, 8, 16)?,
        _ if hive => letter.into(),
        _ => return Err(illegal("; for a regular expression, write a raw string such as r'\\d'")),
    };
    if bytes {
        decoded.push(code as u8);
    } else {
        push(decoded, char::from_u32(code).ok_or_else(|| illegal(&format!("{code:x} is not a Unicode character")))?);
    }
    Ok(())
}
