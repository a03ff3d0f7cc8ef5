//! LIKE. A pattern is a list of pieces between `%` signs; the first and last are anchored, and the
//! others are matched as early as they can be, so nothing is ever tried twice.

use super::comparison::{Affix, same_bytes, test_strings, with_affix};
use super::prelude::*;
use crate::text::utf8;
use memchr::memmem::Finder;
use tabquery_columns::{BooleanBuffer, Data, Strings, bits};

pub const OPERATORS: &[Scalar] = &[Scalar {
    names: &["LIKE"],
    doc: "Matches a pattern in which `%` is any text, `_` is one character or byte, and `\\` escapes.",
    examples: &[("'café crème' LIKE 'caf_ %m%'", "true"), (r"'50%' LIKE r'%\%'", "true"), ("'A' LIKE 'a'", "false")],
    overloads: &[
        fallible("STRING, STRING -> BOOL", |call| like(call, |text| Pattern::parse(text, true))).refined(check_literal),
        fallible("BYTES, BYTES -> BOOL", |call| like(call, |text| Pattern::parse(text, false))),
    ],
}];

fn check_literal(arguments: &[Argument], _: &mut Resolved, can_fail: &mut bool) -> Result<()> {
    *can_fail = arguments[1].value().as_bytes().is_none_or(|pattern| pattern.ends_with(b"\\"));
    Ok(())
}

/// Literal runs, with a `_` between each two.
struct Piece {
    runs: Vec<Vec<u8>>,
    first_run: Finder<'static>,
}

pub struct Pattern {
    pieces: Vec<Piece>,
    is_text: bool,
}

impl Pattern {
    fn parse(pattern: &[u8], is_text: bool) -> Result<Pattern> {
        let (mut pieces, mut runs, mut run) = (Vec::new(), Vec::new(), Vec::new());
        let mut bytes = pattern.iter().copied();
        loop {
            match bytes.next() {
                Some(b'\\') => {
                    run.push(bytes.next().ok_or_else(|| Error::query("LIKE pattern ends with a backslash"))?)
                }
                Some(b'_') => runs.push(std::mem::take(&mut run)),
                end @ (Some(b'%') | None) => {
                    runs.push(std::mem::take(&mut run));
                    pieces.push(std::mem::take(&mut runs));
                    if end.is_none() {
                        return Ok(Pattern::new(pieces, is_text));
                    }
                }
                Some(byte) => run.push(byte),
            }
        }
    }

    fn new(pieces: Vec<Vec<Vec<u8>>>, is_text: bool) -> Pattern {
        let piece = |runs: Vec<Vec<u8>>| Piece { first_run: Finder::new(&runs[0]).into_owned(), runs };
        Pattern { pieces: pieces.into_iter().map(piece).collect(), is_text }
    }

    /// What follows `piece` at the start of `text`.
    #[inline]
    fn after<'a>(&self, piece: &Piece, mut text: &'a [u8]) -> Option<&'a [u8]> {
        for (at, run) in piece.runs.iter().enumerate() {
            if at > 0 {
                text = text.get(if self.is_text { utf8::width(*text.first()?) } else { 1 }..)?;
            }
            text = text.split_at_checked(run.len()).filter(|(start, _)| same_bytes(start, run))?.1;
        }
        Some(text)
    }

    /// What precedes `piece` at the end of `text`.
    #[inline]
    fn before<'a>(&self, piece: &Piece, mut text: &'a [u8]) -> Option<&'a [u8]> {
        for (at, run) in piece.runs.iter().rev().enumerate() {
            if at > 0 {
                text = &text[..text.iter().rposition(|byte| !self.is_text || utf8::starts_character(*byte))?];
            }
            let (rest, end) = text.split_at(text.len().checked_sub(run.len())?);
            text = same_bytes(end, run).then_some(rest)?;
        }
        Some(text)
    }

    /// What follows the first match of `piece` in `text`.
    fn after_first<'a>(&self, piece: &Piece, mut text: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            text = &text[piece.first_run.find(text)?..];
            if let Some(rest) = self.after(piece, text) {
                return Some(rest);
            }
            text = text.get(if self.is_text { utf8::width(*text.first()?) } else { 1 }..)?;
        }
    }

    #[inline]
    fn matches(&self, text: &[u8]) -> bool {
        let Some(rest) = self.after(&self.pieces[0], text) else { return false };
        let [_, middle @ .., last] = self.pieces.as_slice() else { return rest.is_empty() };
        let between = self.before(last, rest);
        between.and_then(|rest| middle.iter().try_fold(rest, |rest, piece| self.after_first(piece, rest))).is_some()
    }

    fn match_all(&self, strings: &Strings) -> BooleanBuffer {
        let [first, middle @ .., last] = self.pieces.as_slice() else {
            return test_strings(strings, |text| self.matches(text));
        };
        // One literal run picks the rows to try, and settles it if the pattern has nothing else.
        let (start, end) = (&first.runs[0], &last.runs[last.runs.len() - 1]);
        let longest = middle.iter().max_by_key(|piece| piece.runs[0].len());
        let candidates = match longest {
            _ if !start.is_empty() && start.len() >= end.len() => with_affix(strings, start, Affix::Start),
            _ if !end.is_empty() => with_affix(strings, end, Affix::End),
            Some(longest) if let Some(rows) = rows_containing(strings, &longest.first_run) => {
                bits::from_rows(&rows, strings.len())
            }
            _ => return test_strings(strings, |text| self.matches(text)),
        };
        let is_open = |piece: &&Piece| matches!(piece.runs.as_slice(), [run] if run.is_empty());
        let mut closed = self.pieces.iter().filter(|piece| !is_open(piece));
        if let (Some(only), None) = (closed.next(), closed.next())
            && only.runs.len() == 1
        {
            return candidates;
        }
        let mut rows = bits::rows(&candidates);
        rows.retain(|row| self.matches(strings.get(*row as usize)));
        bits::from_rows(&rows, strings.len())
    }
}

/// The rows that contain a needle, found in one pass over the column's bytes. `None` unless the rows
/// lie in order and close together.
pub fn rows_containing(strings: &Strings, finder: &Finder) -> Option<Vec<u32>> {
    let (starts, ends, needle) = (&strings.ranges.starts[..], &strings.ranges.ends[..], finder.needle().len());
    let (mut from, end) = (*starts.first()? as usize, *ends.last()? as usize);
    let is_dense = || {
        ends.iter().zip(&starts[1..]).all(|(end, next)| end <= next)
            && (end - from) as u64 <= 4 * strings.ranges.total()
    };
    if needle == 0 || strings.ranges.contiguous().is_none() && !is_dense() {
        return None;
    }
    let (bytes, mut rows, mut row) = (&strings.bytes.as_slice()[..end], Vec::new(), 0);
    while let Some(found) = finder.find(&bytes[from..]) {
        let found = from + found;
        while ends[row] as usize <= found {
            row += 1;
        }
        if found < starts[row] as usize {
            from = starts[row] as usize;
            continue;
        }
        if found + needle <= ends[row] as usize {
            rows.push(row as u32);
        }
        from = ends[row] as usize;
    }
    Some(rows)
}

fn like(call: &Call, parse: fn(&[u8]) -> Result<Pattern>) -> Result<Vector> {
    if let Some(Ok(pattern)) = call.constant_bytes(1).map(|text| call.memo.compiled(1, text, parse)) {
        return Ok(Vector::new(Data::Bool(pattern.match_all(call.args[0].flatten().strings())), call.nulls()));
    }
    call.rows(|row| Ok(row.compiled(1, parse)?.matches(row.bytes(0))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use tabquery_columns::StringsBuilder;

    fn backtrack(pattern: &[char], text: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skipped| backtrack(rest, &text[skipped..])),
            [first, rest @ ..] => {
                text.first().is_some_and(|it| it == first || *first == '_') && backtrack(rest, &text[1..])
            }
        }
    }

    proptest::proptest! {
        #[test]
        fn columns_match_as_backtracking_does(
            pattern in "%?[aé%_]{0,5}%?",
            texts in proptest::collection::vec("[aéb]{0,6}", 1..30),
            step in 1..3usize,
        ) {
            let mut builder = StringsBuilder::default();
            texts.iter().for_each(|text| builder.push(text.as_bytes()));
            let all = Vector::from(builder.finish());
            let picked = all.take(&(0..texts.len() as u32).step_by(step).collect::<Vec<_>>());
            let chars = |text: &str| text.chars().collect::<Vec<_>>();
            for vector in [all, picked] {
                let found = Pattern::parse(pattern.as_bytes(), true).unwrap().match_all(vector.strings());
                for (row, is_match) in found.iter().enumerate() {
                    assert_eq!(is_match, backtrack(&chars(&pattern), &chars(vector.strings().text(row))));
                }
            }
        }
    }
}
