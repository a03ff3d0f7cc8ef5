//! Checks JSON and finds its values without copying or converting them. Numbers stay text, so that no digit is lost
//! before a type is chosen. A first pass marks every byte that can end a string, so the second never looks inside one.
//!
//! What is refused here is shown to `serde_json`, which words the error.

use crate::text::blocks::{BLOCK, lanes_of, mask, padded, push_positions};
use std::borrow::Cow;
use std::ops::Range;
use tabquery_columns::{COPY_BLOCK, Type, copy_range};
use wide::u8x16;

const LANE: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// A key that the object lacks.
    #[default]
    Missing,
    Null,
    Bool,
    Integer,
    /// A number with a fraction or an exponent.
    Decimal,
    Text,
    /// A string with a backslash.
    Escaped,
    /// What JSON cannot spell, as the client writes it: an object whose one key is a NUL and a type's name.
    Tagged,
    Array,
    Object,
}

/// A value's position on the tape. The values inside it follow it.
pub type NodeId = u32;
pub const MISSING: NodeId = 0;

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub kind: Kind,
    /// Its text, without a string's quotes.
    start: u32,
    end: u32,
    /// Its key in the object around it, without quotes.
    key: (u32, u32),
    /// The node after it and all that it holds. While it is open, the one around it.
    next: NodeId,
}

impl Node {
    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn key(&self) -> Range<usize> {
        self.key.0 as usize..self.key.1 as usize
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Missing | Kind::Null)
    }
}

pub struct Tape<'a> {
    pub text: &'a [u8],
    nodes: Vec<Node>,
    /// The positions of all quotes, backslashes and control characters.
    marks: Vec<u32>,
    /// No mark before this one lies ahead.
    next_mark: usize,
    allows_tags: bool,
}

/// The most memory that a byte of text can take, on the tape and in the vectors made from it.
pub const BYTES_PER_BYTE: u64 = 32;

impl<'a> Tape<'a> {
    pub fn new(text: &'a str, allows_tags: bool) -> Tape<'a> {
        let mut nodes = Vec::with_capacity(text.len() / 12 + 2);
        nodes.push(Node::default());
        let (mut marks, (blocks, rest)) = (Vec::with_capacity(text.len() / 4), text.as_bytes().as_chunks::<BLOCK>());
        for (index, block) in blocks.iter().chain([&padded(rest)]).enumerate() {
            push_positions(&mut marks, index * BLOCK, mask(&lanes_of(block), ends_plain_text));
        }
        Tape { text: text.as_bytes(), nodes, marks, next_mark: 0, allows_tags }
    }

    #[inline(always)]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// The elements of an array, or the members of an object.
    #[inline(always)]
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let (mut child, end) = (id + 1, self.node(id).next);
        std::iter::from_fn(move || {
            let node = (child < end).then(|| self.node(child))?;
            Some((std::mem::replace(&mut child, node.next), node))
        })
    }

    /// A value as it is written.
    pub fn raw(&self, id: NodeId) -> &'a [u8] {
        let node = self.node(id);
        let quote = usize::from(matches!(node.kind, Kind::Text | Kind::Escaped));
        &self.text[node.start as usize - quote..node.end as usize + quote]
    }

    /// What the inside of a string stands for.
    pub fn unescaped(&self, inner: Range<usize>) -> Result<Vec<u8>, String> {
        let mut text = vec![0; inner.len() + COPY_BLOCK];
        let end = self.unescape(inner, &mut text, 0)?;
        text.truncate(end);
        Ok(text)
    }

    /// Writes that at `at`, and gives its end. `out` must have [`COPY_BLOCK`] bytes to spare.
    #[inline(never)]
    pub fn unescape(&self, mut inner: Range<usize>, out: &mut [u8], mut at: usize) -> Result<usize, String> {
        let text = self.text;
        let unit_at = |escape: usize| {
            let digits = text.get(escape..)?.strip_prefix(b"\\u")?.get(..4)?;
            digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
        };
        loop {
            let escape = find(text, inner.start, ends_plain_text);
            at = copy_range(out, at, text, inner.start..escape);
            if escape == inner.end {
                return Ok(at);
            }
            let (character, length) = match text[escape + 1] {
                b'u' => match char::decode_utf16([escape, escape + 6].into_iter().map_while(unit_at)).next() {
                    Some(Ok(character)) => (character, 6 * character.len_utf16()),
                    _ => return Err("invalid JSON: a \\u escape is half of a surrogate pair".into()),
                },
                b'b' => ('\u{8}', 2),
                b'f' => ('\u{c}', 2),
                b'n' => ('\n', 2),
                b'r' => ('\r', 2),
                b't' => ('\t', 2),
                other => (other.into(), 2),
            };
            (at, inner.start) = (at + character.encode_utf8(&mut out[at..]).len(), escape + length);
        }
    }

    /// A scalar's text. `None` for an array or an object.
    pub fn scalar(&self, id: NodeId) -> Result<Option<Cow<'a, [u8]>>, String> {
        let node = self.node(id);
        match node.kind {
            Kind::Array | Kind::Object => Ok(None),
            Kind::Tagged => self.scalar(id + 1),
            Kind::Escaped => Ok(Some(self.unescaped(node.range())?.into())),
            _ => Ok(Some(Cow::Borrowed(&self.text[node.range()]))),
        }
    }

    /// The type that an object's first key names.
    pub fn tag(&self, id: NodeId) -> Option<Type> {
        let name = self.text[self.node(id + 1).key()].strip_prefix(b"\\u0000")?;
        Type::from_name(str::from_utf8(name).ok()?)
    }

    /// Adds the value that starts at `at`, which is past those added before. `None` if it is invalid, or cut off.
    pub fn scan(&mut self, at: usize) -> Option<NodeId> {
        let first = self.nodes.len();
        let marks = std::mem::take(&mut self.marks);
        self.next_mark += marks[self.next_mark..].iter().take_while(|mark| (**mark as usize) < at).count();
        let ahead = self.scan_value(at, &marks[self.next_mark..]);
        match ahead {
            Some(ahead) => self.next_mark = marks.len() - ahead,
            None => self.nodes.truncate(first),
        }
        self.marks = marks;
        ahead.map(|_| first as NodeId)
    }

    /// Says how many of the marks are left.
    fn scan_value(&mut self, mut at: usize, mut marks: &[u32]) -> Option<usize> {
        let text = self.text;
        let (mut open, mut is_in_object) = (MISSING, false);
        loop {
            let mut key = (0, 0);
            if is_in_object {
                (significant(text, &mut at)? == b'"').then_some(())?;
                let end = string_end(text, at + 1, &mut marks)?.0;
                (key, at) = ((at as u32 + 1, end as u32), end + 1);
                (significant(text, &mut at)? == b':').then_some(())?;
                at += 1;
            }
            let first = significant(text, &mut at)?;
            let id = self.nodes.len() as NodeId;
            let word =
                |word: &[u8; 4], from: usize| (text.get(from..)?.first_chunk() == Some(word)).then_some(from + 4);
            let (end, kind) = match first {
                b'"' => string_end(text, at + 1, &mut marks)?,
                b'{' => (at + 1, Kind::Object),
                b'[' => (at + 1, Kind::Array),
                b'n' => (word(b"null", at)?, Kind::Null),
                b't' => (word(b"true", at)?, Kind::Bool),
                b'f' => (word(b"alse", at + 1)?, Kind::Bool),
                _ => number_end(text, at + usize::from(first == b'-'))?,
            };
            let (quote, is_opening) = (usize::from(first == b'"'), matches!(kind, Kind::Object | Kind::Array));
            let next = if is_opening { open } else { id + 1 };
            self.nodes.push(Node { kind, start: (at + quote) as u32, end: end as u32, key, next });
            at = end + quote;
            if is_opening {
                (open, is_in_object) = (id, kind == Kind::Object);
                if !matches!(significant(text, &mut at)?, b'}' | b']') {
                    continue;
                }
            }
            loop {
                if open == MISSING {
                    return Some(marks.len());
                }
                let byte = significant(text, &mut at)?;
                at += 1;
                if byte == b',' {
                    break;
                }
                (byte == if is_in_object { b'}' } else { b']' }).then_some(())?;
                open = self.close(open, at);
                is_in_object = self.node(open).kind == Kind::Object;
            }
        }
    }

    /// Gives the node around it.
    #[inline(always)]
    fn close(&mut self, id: NodeId, end: usize) -> NodeId {
        let next = self.nodes.len() as NodeId;
        let is_tagged = self.allows_tags
            && next == id + 2
            && matches!(self.node(id + 1).kind, Kind::Text | Kind::Escaped)
            && self.tag(id).is_some();
        let node = &mut self.nodes[id as usize];
        (node.end, node.kind) = (end as u32, if is_tagged { Kind::Tagged } else { node.kind });
        std::mem::replace(&mut node.next, next)
    }
}

/// Moves to the next byte that is not white space, and gives it.
#[inline(always)]
fn significant(text: &[u8], at: &mut usize) -> Option<u8> {
    loop {
        let byte = *text.get(*at)?;
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
            return Some(byte);
        }
        *at += 1;
    }
}

/// The sixteen bytes from `at` on, with zeros past the end of the text.
#[inline(always)]
pub fn lane_at(text: &[u8], at: usize) -> u8x16 {
    let rest = text.get(at..).unwrap_or_default();
    rest.first_chunk().map_or_else(|| lanes_of(&padded(rest))[0], |lane| u8x16::from(*lane))
}

/// The first position from `at` on whose byte passes `test`, which zero must do.
#[inline(always)]
fn find(text: &[u8], mut at: usize, test: impl Fn(u8x16) -> u8x16) -> usize {
    loop {
        match test(lane_at(text, at)).to_bitmask() {
            0 => at += LANE,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

#[inline(always)]
fn ends_plain_text(lane: u8x16) -> u8x16 {
    let is_control = lane.min(u8x16::splat(0x1f)).simd_eq(lane);
    lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\')) | is_control
}

/// The position of the closing quote.
#[inline(always)]
fn string_end(text: &[u8], mut at: usize, marks: &mut &[u32]) -> Option<(usize, Kind)> {
    let mut kind = Kind::Text;
    loop {
        let mark = *marks.split_off_first()? as usize;
        if mark < at {
            continue;
        }
        at = mark;
        if *text.get(at)? == b'"' {
            return Some((at, kind));
        }
        (at, kind) = (at + escape_length(&text[at..])?, Kind::Escaped);
    }
}

#[inline(always)]
fn escape_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Some(2),
        [b'\\', b'u', rest @ ..] => rest.get(..4)?.iter().all(u8::is_ascii_hexdigit).then_some(6),
        _ => None,
    }
}

/// `start` is past any sign.
#[inline(always)]
fn number_end(text: &[u8], start: usize) -> Option<(usize, Kind)> {
    let digits_end = |from: usize| {
        let end = find(text, from, |lane| {
            let values = lane - u8x16::splat(b'0');
            values.max(u8x16::splat(10)).simd_eq(values)
        });
        (end > from).then_some(end)
    };
    let whole_end = digits_end(start)?;
    (text[start] != b'0' || whole_end == start + 1).then_some(())?;
    let mut end = whole_end;
    if text.get(end) == Some(&b'.') {
        end = digits_end(end + 1)?;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits_end(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some((end, if end == whole_end { Kind::Integer } else { Kind::Decimal }))
}

#[cfg(test)]
mod tests {
    use serde_json::value::RawValue;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(4000))]
        #[test]
        fn it_unescapes_as_serde_json_does(inside in r#"(a{1,20}|é|\\[\\"/bfnrt]|\\u(00e9|d83d|DE00|0000)){0,6}"#) {
            let text = format!("\"{inside}\"");
            let ours = super::Tape::new(&text, false).unescaped(1..text.len() - 1);
            assert_eq!(ours.ok(), serde_json::from_str::<String>(&text).ok().map(String::into_bytes));
        }

        #[test]
        fn it_takes_just_what_serde_json_takes(
            inside in r#"([\[\]{},:" \n01.eE+\\-]|\{"a":|"b",|1,|1\}|\[\]|null|true|false|"\\u00e9"|"\\n0123456789abcdef"){0,6}"#
        ) {
            let text = format!("[{inside}]");
            let mut tape = super::Tape::new(&text, false);
            let theirs = serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>().next().unwrap();
            assert_eq!(tape.scan(0).map(|id| tape.raw(id)), theirs.ok().map(|raw| raw.get().as_bytes()));
        }
    }
}
