//! JSONPath: reading a path, and following it through JSON text.

use super::{MAX_DEPTH, scan};
use crate::text::{Cursor, lossy};
use tabquery_columns::{Error, Result, fail};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(Vec<u8>),
    Index(usize),
}

/// How far a path looks into arrays that it does not mention.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Strict,
    Lax,
    LaxRecursive,
}

impl Mode {
    /// Reads no words, `strict`, `lax`, or `lax` and `recursive` in either order.
    pub fn parse(words: &[u8]) -> Option<Mode> {
        match lossy(words).to_ascii_lowercase().split_whitespace().collect::<Vec<_>>().as_slice() {
            [] | ["strict"] => Some(Mode::Strict),
            ["lax"] => Some(Mode::Lax),
            ["lax", "recursive"] | ["recursive", "lax"] => Some(Mode::LaxRecursive),
            _ => None,
        }
    }

    /// Visits a value, or the values in it if it is an array that this mode looks into.
    pub fn unwrap<'a>(self, value: &'a [u8], visit: &mut dyn FnMut(&'a [u8])) {
        match (self, value) {
            (Mode::Lax, [b'[', ..]) => scan::elements(value).for_each(visit),
            (Mode::LaxRecursive, [b'[', ..]) => scan::elements(value).for_each(|element| self.unwrap(element, visit)),
            _ => visit(value),
        }
    }
}

/// Which paths a function takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Quotes keys as `['a.b']`.
    Legacy,
    /// Quotes keys as `."a.b"`.
    Standard,
    /// Like `Standard`, and may start with a mode.
    WithModes,
}

pub struct Path {
    pub mode: Mode,
    pub steps: Vec<Step>,
}

impl Path {
    pub fn parse(text: &[u8], dialect: Dialect) -> Result<Path> {
        let mut cursor = Cursor(text);
        let mode = Mode::parse(cursor.take_while(|byte| byte != b'$' && dialect == Dialect::WithModes));
        let Some(mode) = mode.filter(|_| cursor.eat(b'$')) else {
            let modifiers =
                if dialect == Dialect::WithModes { "zero or more unique modifiers followed by " } else { "" };
            fail!("JSONPath must start with {modifiers}'$'");
        };
        let mut steps = Vec::new();
        while !cursor.is_done() && cursor.0 != b"." {
            let rest = cursor.0;
            steps.push(step(&mut cursor, dialect).ok_or_else(|| invalid(rest))?);
            if steps.len() > MAX_DEPTH {
                fail!("JSONPath is deeper than the limit of {MAX_DEPTH}");
            }
        }
        Ok(Path { mode, steps })
    }

    /// Every value that a lax path leads to.
    pub fn find_all<'a>(&self, json: &'a [u8]) -> Vec<&'a [u8]> {
        self.steps.iter().fold(vec![json], |values, step| {
            let mut found = Vec::new();
            for value in values {
                match step {
                    Step::Key(_) => self.mode.unwrap(value, &mut |object| found.extend(child(object, step))),
                    Step::Index(0) if !value.starts_with(b"[") => found.push(value),
                    Step::Index(_) => found.extend(child(value, step)),
                }
            }
            found
        })
    }
}

fn invalid(rest: &[u8]) -> Error {
    let rest = lossy(rest);
    Error::query(match ["*", "..", "@"].into_iter().find(|operator| rest.contains(operator)) {
        Some(operator) => format!("Unsupported operator in JSONPath: {operator}"),
        None => format!("Invalid token in JSONPath at: {rest}"),
    })
}

fn step(cursor: &mut Cursor, dialect: Dialect) -> Option<Step> {
    let name = |cursor: &mut Cursor| {
        let name =
            cursor.take_while(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-: ".contains(&byte));
        (!name.is_empty()).then(|| name.to_vec())
    };
    if cursor.eat(b'.') {
        let is_quoted = dialect != Dialect::Legacy && cursor.eat(b'"');
        return if is_quoted { quoted(cursor, b'"') } else { name(cursor) }.map(Step::Key);
    }
    cursor.expect(b'[')?;
    cursor.skip_spaces();
    let step = match cursor.number(1, 18) {
        Some(index) => Step::Index(usize::try_from(index).unwrap_or(usize::MAX)),
        None if dialect != Dialect::Legacy => return None,
        None => Step::Key(if cursor.eat(b'\'') { quoted(cursor, b'\'')? } else { name(cursor)? }),
    };
    scan::punctuation(cursor, b']').map(|()| step)
}

fn quoted(cursor: &mut Cursor, quote: u8) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    loop {
        match cursor.next_byte()? {
            b'\\' if cursor.eat(quote) => key.push(quote),
            byte if byte == quote => return Some(key),
            byte => key.push(byte),
        }
    }
}

/// Moves from the start of a value to the start of one inside it, reading no further than that.
#[inline]
fn enter(cursor: &mut Cursor, step: &Step) -> Option<()> {
    let skip = |cursor: &mut Cursor| scan::value(cursor).and_then(|_| scan::punctuation(cursor, b','));
    match step {
        Step::Index(index) => scan::punctuation(cursor, b'[').and_then(|()| (0..*index).try_for_each(|_| skip(cursor))),
        Step::Key(key) => {
            scan::punctuation(cursor, b'{')?;
            while !is_key(scan::key(cursor)?, key) {
                skip(cursor)?;
            }
            Some(())
        }
    }
}

/// Escapes only make a key longer, so most keys are told apart by length or by their first bytes.
#[inline]
fn is_key(quoted: &[u8], key: &[u8]) -> bool {
    let written = &quoted[1..quoted.len() - 1];
    match written.iter().zip(key).find(|(written, wanted)| written != wanted || **written == b'\\') {
        None => written.len() == key.len(),
        Some((b'\\', _)) => scan::unquote(quoted).is_some_and(|written| *written == *key),
        Some(_) => false,
    }
}

pub fn child<'a>(json: &'a [u8], step: &Step) -> Option<&'a [u8]> {
    find(json, std::slice::from_ref(step))
}

/// The value that `steps` lead to.
#[inline]
pub fn find<'a>(json: &'a [u8], steps: &[Step]) -> Option<&'a [u8]> {
    let mut cursor = Cursor(json);
    steps.iter().try_for_each(|step| enter(&mut cursor, step))?;
    scan::value(&mut cursor)
}
