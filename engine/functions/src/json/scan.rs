//! Finds the values in JSON text. Only brackets and quotes are checked, so this is quick on stored
//! JSON; on malformed text it stops early.

use crate::text::{Cursor, utf8};
use std::borrow::Cow;

/// The length of the string that starts `text`, with its quotes.
#[inline]
pub fn string_len(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of the value that starts `text`.
#[inline]
fn value_len(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b'"' => string_len(text),
        b'[' | b'{' => {
            let (mut at, mut depth) = (1, 1);
            while depth > 0 {
                match text.get(at)? {
                    b'"' => at += string_len(&text[at..])? - 1,
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                at += 1;
            }
            Some(at)
        }
        _ => Some(text.iter().take_while(|byte| !matches!(byte, b',' | b']' | b'}' | ..=b' ')).count())
            .filter(|len| *len > 0),
    }
}

/// Reads one value, and the spaces before it.
#[inline]
pub fn value<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    cursor.skip_spaces();
    Some(cursor.take(value_len(cursor.0)?))
}

/// Reads `byte`, and the spaces before it.
#[inline]
pub fn punctuation(cursor: &mut Cursor, byte: u8) -> Option<()> {
    cursor.skip_spaces();
    cursor.expect(byte)
}

/// Reads a member's key, with its quotes, and the colon after it.
#[inline]
pub fn key<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let key = value(cursor).filter(|key| key[0] == b'"')?;
    punctuation(cursor, b':').map(|()| key)
}

/// The elements of an array; none for any other value.
pub fn elements(array: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (mut cursor, mut before) = (Cursor(array), b'[');
    std::iter::from_fn(move || {
        punctuation(&mut cursor, std::mem::replace(&mut before, b','))?;
        value(&mut cursor)
    })
}

/// The quoted keys and the values of an object; none for any other value.
pub fn members(object: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let (mut cursor, mut before) = (Cursor(object), b'{');
    std::iter::from_fn(move || {
        punctuation(&mut cursor, std::mem::replace(&mut before, b','))?;
        Some((key(&mut cursor)?, value(&mut cursor)?))
    })
}

/// Reads a number, and says whether it is written as an integer.
#[inline]
pub fn number(cursor: &mut Cursor) -> Option<bool> {
    cursor.eat(b'-');
    let mut is_valid = matches!(cursor.digits(), [_] | [b'1'..=b'9', ..]);
    let after_whole = cursor.0.len();
    is_valid &= !cursor.eat(b'.') || !cursor.digits().is_empty();
    if cursor.eat(b'e') || cursor.eat(b'E') {
        cursor.sign();
        is_valid &= !cursor.digits().is_empty();
    }
    is_valid.then_some(after_whole == cursor.0.len())
}

/// The text of a string, number or boolean; `None` for any other value.
#[inline]
pub fn scalar(value: &[u8]) -> Option<Cow<'_, [u8]>> {
    let mut cursor = Cursor(value);
    match value {
        [b'"', ..] => unquote(value),
        b"true" | b"false" => Some(value.into()),
        _ => number(&mut cursor).filter(|_| cursor.is_done()).map(|_| value.into()),
    }
}

/// How deeply arrays and objects nest.
pub fn depth(text: &[u8]) -> usize {
    let (mut at, mut depth, mut deepest) = (0, 0usize, 0);
    while let Some(byte) = text.get(at) {
        depth = (depth + usize::from(matches!(byte, b'[' | b'{'))).saturating_sub(matches!(byte, b']' | b'}').into());
        deepest = deepest.max(depth);
        at += if *byte == b'"' { string_len(&text[at..]).unwrap_or(text.len()) } else { 1 };
    }
    deepest
}

/// The text of a quoted string; `None` if an escape is malformed.
#[inline]
pub fn unquote(quoted: &[u8]) -> Option<Cow<'_, [u8]>> {
    let inner = quoted.get(1..quoted.len().checked_sub(1)?)?;
    if inner.iter().all(|byte| *byte != b'\\') { Some(inner.into()) } else { unescape(inner).map(Cow::Owned) }
}

fn unescape(escaped: &[u8]) -> Option<Vec<u8>> {
    let (mut cursor, mut out) = (Cursor(escaped), Vec::with_capacity(escaped.len()));
    let code_unit = |cursor: &mut Cursor| {
        (0..4).try_fold(0, |unit, _| Some(unit * 16 + char::from(cursor.next_byte()?).to_digit(16)? as u16))
    };
    loop {
        out.extend_from_slice(cursor.take_while(|byte| byte != b'\\'));
        if !cursor.eat(b'\\') {
            return Some(out);
        }
        let character = match cursor.next_byte()? {
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            same @ (b'"' | b'\\' | b'/') => same.into(),
            b'u' => {
                let first = code_unit(&mut cursor)?;
                let has_second = (0xd800..0xdc00).contains(&first) && cursor.take(2) == b"\\u";
                let second = if has_second { code_unit(&mut cursor)? } else { 0 };
                char::decode_utf16([first, second]).next()?.ok()?
            }
            _ => return None,
        };
        utf8::push(&mut out, character);
    }
}
