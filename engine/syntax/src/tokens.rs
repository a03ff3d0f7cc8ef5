//! Splits SQL text into tokens. `sqlparser` finds where words, numbers, literals and comments end; what each
//! token means is read from the source text, because its own decoding is not GoogleSQL's.

use crate::keywords::{is_reserved, is_word};
use crate::literals::prefix_of;
use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Location, Token as RawToken, Tokenizer};
use tabquery_columns::{Error, Result, Span, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An unquoted name, or a keyword that is not reserved.
    Word,
    Reserved,
    Backticked,
    Number,
    /// A string or bytes literal, with its prefix.
    Text,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Span,
    /// For an opening parenthesis, the index of the token that closes it; otherwise 0.
    pub closer: u32,
}

/// `>>` is not among them, because it may also close two types.
const PAIRED_SYMBOLS: [&str; 11] = ["<=", ">=", "<>", "!=", "<<", "||", "|>", "=>", "->", "@@", "::"];
const SINGLE_SYMBOLS: &str = "()[]{}<>=+-*/%&|^~,.;:?@";

/// Unlike the stock BigQuery dialect, this one lets a backslash protect a quote in raw and bytes literals, by
/// reading their prefix as a word of its own. It also keeps the library's parser out of the download.
#[derive(Debug)]
struct Boundaries;

impl Dialect for Boundaries {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_ascii_alphabetic()
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_ascii_alphanumeric()
    }

    fn is_delimited_identifier_start(&self, character: char) -> bool {
        character == '`'
    }

    fn supports_hash_comment(&self) -> bool {
        true
    }

    fn supports_triple_quoted_string(&self) -> bool {
        true
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }

    fn supports_national_string_literal(&self) -> bool {
        false
    }
}

/// Swaps, one for one, the characters that the tokenizer would read by another dialect's rules:
/// an escaped backtick, `f()._name`, `0X1F`, `||/* … */` and `$$`.
fn mask(sql: &str) -> String {
    let swap = |character| match character {
        '_' => 'z',
        'X' => 'x',
        '|' | '$' => '+',
        '\u{feff}' => ' ',
        other => other,
    };
    sql.replace("\\\\", "zz").replace("\\`", "zz").chars().map(swap).collect()
}

/// Turns the tokenizer's lines and columns, which only move forward, into byte offsets.
struct Cursor<'a> {
    sql: &'a str,
    offset: usize,
    location: Location,
}

impl Cursor<'_> {
    fn advance_to(&mut self, target: Location) -> usize {
        for character in self.sql[self.offset..].chars() {
            if self.location >= target {
                break;
            }
            self.offset += character.len_utf8();
            let Location { line, column } = self.location;
            self.location =
                if character == '\n' { Location::new(line + 1, 1) } else { Location::new(line, column + 1) };
        }
        self.offset
    }
}

/// The last token is always [`Kind::End`].
pub(crate) fn tokenize(sql: &str) -> Result<Vec<Token>> {
    if sql.len() > crate::MAX_SQL_BYTES {
        fail!("The query is too large. The maximum query length is {} MB", crate::MAX_SQL_BYTES >> 20);
    }
    let mut raw_tokens = Vec::new();
    let outcome = Tokenizer::new(&Boundaries, &mask(sql)).tokenize_with_location_into_buf(&mut raw_tokens);
    let mut cursor = Cursor { sql, offset: 0, location: Location::new(1, 1) };
    let mut tokens = Vec::new();
    for raw in raw_tokens {
        let span = Span::new(cursor.offset, cursor.advance_to(raw.span.end));
        if !matches!(raw.token, RawToken::Whitespace(_)) {
            push(&mut tokens, sql, span)?;
        }
    }
    if outcome.is_err() {
        let what = match sql[cursor.offset..].chars().next() {
            Some('/') => "comment",
            Some('`') => "identifier literal",
            _ => "string literal",
        };
        let typographic = sql[cursor.offset..].contains(['‘', '’', '“', '”']);
        let hint = if typographic { "; a typographic quote does not close it, so use a straight one" } else { "" };
        fail!(at Span::new(cursor.offset, sql.len()), "Syntax error: Unclosed {what}{hint}");
    }
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { start: end, end }, closer: 0 });
    match_parentheses(&mut tokens, sql);
    Ok(tokens)
}

fn push(tokens: &mut Vec<Token>, sql: &str, span: Span) -> Result<()> {
    let text = span.text(sql);
    let kind = match text.as_bytes() {
        [b'\'' | b'"', ..] => Kind::Text,
        [b'`', ..] => Kind::Backticked,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Kind::Number,
        _ if is_word(text) && is_reserved(text) => Kind::Reserved,
        _ if is_word(text) => Kind::Word,
        [b'x' | b'X', b'\'', ..] => {
            fail!(at span, r"Syntax error: Unexpected hexadecimal string; write bytes as b'\x1F' or FROM_HEX('1F')")
        }
        _ => return push_symbols(tokens, sql, span),
    };
    match tokens.last_mut() {
        Some(last) if kind == Kind::Text && last.span.end == span.start && prefix_of(last.span.text(sql)).is_some() => {
            *last = Token { kind, span: last.span.to(span), closer: 0 };
        }
        _ => tokens.push(Token { kind, span, closer: 0 }),
    }
    Ok(())
}

/// Other dialects have other operators, so symbols are taken apart and paired again by GoogleSQL's list.
fn push_symbols(tokens: &mut Vec<Token>, sql: &str, span: Span) -> Result<()> {
    for (offset, character) in span.text(sql).char_indices() {
        let start = span.start as usize + offset;
        let span = Span::new(start, start + character.len_utf8());
        if character.is_ascii_digit() {
            tokens.push(Token { kind: Kind::Number, span, closer: 0 });
            continue;
        }
        if !SINGLE_SYMBOLS.contains(character) && !sql[start..].starts_with("!=") {
            return Err(illegal_character(character).at(span));
        }
        match tokens.last_mut() {
            Some(last) if PAIRED_SYMBOLS.contains(&last.span.to(span).text(sql)) => last.span.end = span.end,
            _ => tokens.push(Token { kind: Kind::Symbol, span, closer: 0 }),
        }
    }
    Ok(())
}

fn illegal_character(character: char) -> Error {
    let hint = match character {
        '‘' | '’' | '‚' | '′' | '´' => "; this is a typographic quote, so replace it with a straight one (')",
        '“' | '”' | '„' | '″' => "; this is a typographic quote, so replace it with a straight one (\")",
        '–' | '—' | '−' => "; this is a typographic dash, so replace it with a hyphen (-)",
        '!' => "; write NOT to negate a condition",
        _ if character.is_alphabetic() => "; put a name with such letters in backticks",
        _ => "",
    };
    Error::query(format!("Syntax error: Illegal input character \"{character}\"{hint}"))
}

fn match_parentheses(tokens: &mut [Token], sql: &str) {
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        match tokens[index].span.text(sql) {
            "(" => open.push(index),
            ")" => open.pop().into_iter().for_each(|opener| tokens[opener].closer = index as u32),
            _ => {}
        }
    }
}
