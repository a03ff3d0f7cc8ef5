//! Regular expressions in RE2's syntax, run by `regex-automata`.
//!
//! The two syntaxes are close. A pattern is rewritten where they differ: RE2's `\d`, `\s`, `\w` and
//! `\b` are ASCII, it has `\Q…\E` and `\C`, and it takes as literals some characters that mean
//! something to the library.

use crate::text::{Cursor, lossy};
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;
use regex_automata::{Input, PatternID};
use regex_syntax::hir::{Hir, HirKind};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use tabquery_columns::{Error, Result};

pub struct Pattern {
    regex: Regex,
    group_count: usize,
    scratch: RefCell<(Cache, Captures)>,
    /// See [`margins_of`]. With them, the latest match stands in for the captures.
    margins: Option<[usize; 2]>,
    latest: Cell<[usize; 2]>,
}

impl Pattern {
    /// A pattern for BYTES takes each of its bytes as a character.
    pub fn compile(pattern: &[u8], is_text: bool) -> Result<Pattern> {
        let invalid = |cause: &str| Error::query(format!("Cannot parse regular expression: {cause}"));
        let rewritten = rewrite(pattern, is_text).map_err(invalid)?;
        let config = Regex::config().utf8_empty(is_text).nfa_size_limit(Some(4 << 20)).hybrid_cache_capacity(1 << 20);
        let syntax = syntax::Config::new().unicode(is_text).utf8(false).octal(true).nest_limit(100);
        let tree = syntax::parse_with(&lossy(&rewritten), &syntax)
            .map_err(|error| invalid(error.to_string().rsplit("error: ").next().unwrap_or_default()))?;
        let regex = Regex::builder()
            .configure(config)
            .build_from_hir(&tree)
            .map_err(|_| invalid("the pattern is too large"))?;
        Ok(Pattern {
            group_count: regex.captures_len() - 1,
            scratch: RefCell::new((regex.create_cache(), regex.create_captures())),
            margins: margins_of(&tree),
            latest: Cell::default(),
            regex,
        })
    }

    /// The name of each capturing group, or "".
    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.regex.group_info().pattern_names(PatternID::ZERO).skip(1).map(Option::unwrap_or_default)
    }

    pub fn group_count(&self) -> usize {
        self.group_count
    }

    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.regex.search_half_with(&mut self.scratch.borrow_mut().0, &Input::new(text).earliest(true)).is_some()
    }

    /// The first match at or after `from`. With `captures`, [`Self::group`] then gives its groups.
    #[inline]
    pub fn find(&self, text: &[u8], from: usize, captures: bool) -> Option<Range<usize>> {
        let (input, (cache, groups)) = (Input::new(text).range(from..), &mut *self.scratch.borrow_mut());
        if !captures || self.margins.is_some() {
            let found = self.regex.search_with(cache, &input)?;
            self.latest.set([found.start(), found.end()]);
            return Some(found.range());
        }
        self.regex.search_captures_with(cache, &input, groups);
        groups.get_match().map(|found| found.range())
    }

    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        match (self.margins, self.latest.get()) {
            (Some(_), [start, end]) if index == 0 => Some(start..end),
            (Some([before, after]), [start, end]) => Some(start + before..end - after),
            (None, _) => self.scratch.borrow().1.get_group(index).map(|span| span.range()),
        }
    }
}

/// How many bytes of a match lie before and after its only group, if that never varies, as in `id=(\d+);`. Finding a
/// match is several times as fast as finding its groups.
fn margins_of(tree: &Hir) -> Option<[usize; 2]> {
    let parts = if let HirKind::Concat(parts) = tree.kind() { &parts[..] } else { std::slice::from_ref(tree) };
    let is_group = |part: &Hir| matches!(part.kind(), HirKind::Capture(_));
    let at = parts.iter().position(is_group).filter(|_| tree.properties().explicit_captures_len() == 1)?;
    let fixed =
        |part: &Hir| part.properties().minimum_len().filter(|least| part.properties().maximum_len() == Some(*least));
    let length = |parts: &[Hir]| parts.iter().try_fold(0usize, |sum, part| sum.checked_add(fixed(part)?));
    Some([length(&parts[..at])?, length(&parts[at + 1..])?])
}

fn rewrite(pattern: &[u8], is_text: bool) -> Result<Vec<u8>, &'static str> {
    let (mut cursor, mut out) = (Cursor(pattern), Vec::new());
    while let Some(byte) = cursor.next_byte() {
        match byte {
            b'\\' if cursor.eat(b'Q') => {
                let quoted = cursor.take(memchr::memmem::find(cursor.0, b"\\E").unwrap_or(usize::MAX));
                quoted.iter().for_each(|byte| literal(&mut out, *byte, is_text));
                cursor.take(2);
            }
            b'\\' => escape(&mut cursor, &mut out, is_text)?,
            b'[' => class(&mut cursor, &mut out, is_text)?,
            b'{' => {
                let counts = Cursor(cursor.0).take_while(|byte| byte.is_ascii_digit() || byte == b',');
                let is_closed = cursor.0.get(counts.len()) == Some(&b'}');
                if is_closed && counts.first().is_some_and(u8::is_ascii_digit) {
                    out.push(b'{');
                    out.extend_from_slice(cursor.take(counts.len() + 1));
                } else {
                    literal(&mut out, byte, is_text);
                }
            }
            0x80.. => literal(&mut out, byte, is_text),
            _ => out.push(byte),
        }
    }
    Ok(out)
}

fn literal(out: &mut Vec<u8>, byte: u8, is_text: bool) {
    if byte.is_ascii() || !is_text { out.extend(format!("\\x{byte:02x}").bytes()) } else { out.push(byte) }
}

/// Rewrites what follows a backslash.
fn escape(cursor: &mut Cursor, out: &mut Vec<u8>, is_text: bool) -> Result<(), &'static str> {
    let letter = cursor.next_byte().ok_or("trailing \\")?;
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    let rewritten = match letter {
        b'd' | b'D' => format!("[{negation}0-9]"),
        b's' | b'S' => format!("[{negation}\\t\\n\\f\\r ]"),
        b'w' | b'W' => format!("[{negation}0-9A-Za-z_]"),
        b'b' | b'B' => format!("(?-u:\\{})", char::from(letter)),
        b'C' if is_text => "(?s:.)".into(),
        b'C' => "(?s-u:.)".into(),
        b'p' | b'P' | b'x' if cursor.eat(b'{') => {
            let letter = if cursor.eat(b'^') { letter ^ 0x20 } else { letter };
            let name = lossy(cursor.take_while(|byte| byte != b'}'));
            cursor.expect(b'}').ok_or("missing }")?;
            format!("\\{}{{{name}}}", char::from(letter))
        }
        b'1'..=b'9' if !matches!(cursor.peek(), Some(b'0'..=b'7')) => return Err("back-references are not supported"),
        b'u' | b'U' | b'Z' => return Err("invalid escape sequence"),
        _ if letter.is_ascii_alphanumeric() => format!("\\{}", char::from(letter)),
        _ => {
            literal(out, letter, is_text);
            return Ok(());
        }
    };
    out.extend(rewritten.bytes());
    Ok(())
}

/// Rewrites what follows a `[`, escaping everything but ranges and named classes.
fn class(cursor: &mut Cursor, out: &mut Vec<u8>, is_text: bool) -> Result<(), &'static str> {
    out.extend_from_slice(if cursor.eat(b'^') { b"[^" } else { b"[" });
    let first = out.len();
    // Whether the last item was one character that may start a range, and whether it is open.
    let (mut may_start_range, mut is_in_range) = (false, false);
    loop {
        let byte = cursor.next_byte().ok_or("missing ]")?;
        let name_len =
            memchr::memmem::find(&cursor.0[..cursor.0.len().min(12)], b":]").filter(|_| cursor.peek() == Some(b':'));
        let is_set = byte == b'\\' && cursor.peek().is_some_and(|letter| b"dDsSwWpP".contains(&letter))
            || byte == b'[' && name_len.is_some();
        match (byte, name_len) {
            (b']', _) if out.len() > first => break,
            (b'-', _) if may_start_range && cursor.peek() != Some(b']') => {
                out.push(b'-');
                (may_start_range, is_in_range) = (false, true);
                continue;
            }
            (b'[', Some(len)) => out.extend(b"[".iter().chain(cursor.take(len + 2))),
            (b'\\', _) => {
                // The digits of a code, or the letter of a class, belong to the escape.
                let more = match cursor.0 {
                    [b'x' | b'p' | b'P', b'{', ..] => 0,
                    [b'x' | b'0'..=b'7', ..] => {
                        Cursor(&cursor.0[1..]).take_while(|it| it.is_ascii_hexdigit()).len().min(2)
                    }
                    [b'p' | b'P', ..] => 1,
                    _ => 0,
                };
                escape(cursor, out, is_text)?;
                out.extend_from_slice(cursor.take(more));
            }
            _ => {
                literal(out, byte, is_text);
                out.extend_from_slice(cursor.take_while(|next| is_text && !crate::text::utf8::starts_character(next)));
            }
        }
        (may_start_range, is_in_range) = (!is_set && !is_in_range, false);
    }
    out.push(b']');
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_re2() {
        for (pattern, text, expected) in [
            (r"\w+", "é٣ab_1", "ab_1"),
            (r"\bb", "ab éb", "b"),
            (r"[\w-.]+", "!a-b.c!", "a-b.c"),
            (r"[a-c-e]+", "db-ed", "b-e"),
            (r"[]a[&&~~]+", "x][&~", "][&~"),
            (r"[[:digit:]\x41-\x43é-ë]+", "-1Bê-", "1Bê"),
            (r"{a}{,2}x{2}", "{a}{,2}xx", "{a}{,2}xx"),
            (r"\Qa.b\E\<\/", "axb</ a.b</", "a.b</"),
            (r"(?i)\p{^Latin}É", "aé αé", "αé"),
        ] {
            let found = Pattern::compile(pattern.as_bytes(), true).unwrap().find(text.as_bytes(), 0, false);
            assert_eq!(found.map(|range| &text[range]), Some(expected), "{pattern}");
        }
        for pattern in [r"(a)\1", "(?=a)", "[a", "a\\", "(a"] {
            assert!(Pattern::compile(pattern.as_bytes(), true).is_err(), "{pattern}");
        }
    }
}
