//! A recursive-descent parser that never backtracks. This file moves over tokens and bounds the tree's depth;
//! the other files each hold one part of the grammar.

mod alter;
mod call;
mod create;
mod dml;
mod expr;
mod from;
mod names;
mod pipe;
mod primary;
mod query;
mod routine;
mod script;
mod types;

use crate::tokens::{Kind, Token, tokenize};
use crate::{MAX_DEPTH, NESTING_COST};
use tabquery_columns::{Error, Result, Span};

pub(crate) struct Parser<'a> {
    sql: &'a str,
    tokens: Vec<Token>,
    position: usize,
    /// The depth of the node being parsed.
    depth: usize,
    /// The depth of the deepest node below it so far.
    deepest: usize,
    positional_parameters: usize,
    enclosing: Vec<script::Enclosing>,
}

impl<'a> Parser<'a> {
    /// Applies `rule` to all of `sql`.
    pub fn whole<T>(sql: &'a str, depth: usize, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        let tokens = tokenize(sql)?;
        let mut parser =
            Parser { sql, tokens, position: 0, depth, deepest: depth, positional_parameters: 0, enclosing: Vec::new() };
        let parsed = rule(&mut parser)?;
        if parser.peek().kind == Kind::End { Ok(parsed) } else { Err(parser.expected("end of input")) }
    }

    fn token(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token {
        self.token(self.position)
    }

    fn kind_ahead(&self, distance: usize) -> Kind {
        self.token(self.position + distance).kind
    }

    fn text(&self) -> &'a str {
        self.peek().span.text(self.sql)
    }

    fn advance(&mut self) -> Span {
        let span = self.peek().span;
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    fn previous(&self) -> Span {
        self.token(self.position.saturating_sub(1)).span
    }

    /// Whether the next token follows the previous one with nothing between them.
    fn touches_previous(&self) -> bool {
        self.peek().kind != Kind::End && self.previous().end == self.peek().span.start
    }

    fn here(&self) -> Span {
        self.peek().span
    }

    /// From `start` to the end of the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous())
    }

    /// How many tokens from `index` spell `phrase`: keywords and symbols, with spaces between them.
    fn spelled_at(&self, index: usize, phrase: &str) -> Option<usize> {
        let (mut rest, mut count) = (phrase.as_bytes(), 0);
        loop {
            let Span { start, end } = self.token(index + count).span;
            let text = &self.sql.as_bytes()[start as usize..end as usize];
            let (word, after) = rest.split_at_checked(text.len())?;
            count += 1;
            match after {
                _ if !word.eq_ignore_ascii_case(text) => return None,
                [] => return Some(count),
                [b' ', next @ ..] => rest = next,
                _ => return None,
            }
        }
    }

    fn ahead(&self, distance: usize, phrase: &str) -> bool {
        self.spelled_at(self.position + distance, phrase).is_some()
    }

    fn at(&self, phrase: &str) -> bool {
        self.ahead(0, phrase)
    }

    fn at_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.at(phrase))
    }

    fn eat(&mut self, phrase: &str) -> bool {
        let count = self.spelled_at(self.position, phrase);
        self.position += count.unwrap_or(0);
        count.is_some()
    }

    /// Reads the first of the phrases that comes next, and gives its meaning.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, meaning)| *meaning)
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        match phrase.split(' ').find(|word| !self.eat(word)) {
            None => Ok(()),
            Some(word) if word.starts_with(char::is_alphabetic) => Err(self.expected(&format!("keyword {word}"))),
            Some(symbol) => Err(self.expected(&format!("\"{symbol}\""))),
        }
    }

    /// Applies `rule` if `phrase` comes next.
    fn after<T>(&mut self, phrase: &str, rule: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more items with commas between them.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items, and then `closer`.
    fn list_until<T>(&mut self, closer: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.at(closer) { Vec::new() } else { self.list(item)? };
        self.close_list(closer)?;
        Ok(items)
    }

    fn close_list(&mut self, closer: &str) -> Result<()> {
        if self.eat(closer) { Ok(()) } else { Err(self.expected(&format!("\"{closer}\" or \",\""))) }
    }

    fn parenthesized<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = rule(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    /// One or more items in parentheses.
    fn parenthesized_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let items = self.list(item)?;
        self.close_list(")")?;
        Ok(items)
    }

    /// Applies `rule` one level of nesting down. Every cycle in the grammar passes through here.
    fn nested<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.below(NESTING_COST, rule)
    }

    fn below<T>(&mut self, cost: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let deepest_sibling = self.deepest;
        self.depth += cost;
        self.deepest = self.depth;
        self.check_depth()?;
        let parsed = rule(self);
        self.depth -= cost;
        self.deepest = self.deepest.max(deepest_sibling);
        parsed
    }

    /// Notes that a new node goes on top of what has been parsed at this level, as in a left-leaning chain.
    fn lengthen_chain(&mut self) -> Result<()> {
        self.deepest += 1;
        self.check_depth()
    }

    fn check_depth(&self) -> Result<()> {
        if self.deepest <= MAX_DEPTH {
            return Ok(());
        }
        let cause =
            "the query is nested too deeply. The limit is about 250 levels of nesting, or 1,000 operators in a chain";
        Err(Error::exceeded(cause).at(self.here()))
    }

    fn describe_next(&self) -> String {
        let text = self.text();
        let shortened = text.char_indices().nth(40).map_or(text.to_owned(), |(at, _)| format!("{}...", &text[..at]));
        match self.peek().kind {
            Kind::End => "end of script".to_owned(),
            Kind::Reserved => format!("keyword {}", text.to_uppercase()),
            Kind::Word => format!("identifier \"{shortened}\""),
            Kind::Backticked => format!("identifier {shortened}"),
            Kind::Number if text.contains('.') => format!("floating point literal \"{shortened}\""),
            Kind::Number => format!("integer literal \"{shortened}\""),
            Kind::Text => format!("string literal {shortened}"),
            Kind::Symbol => format!("\"{text}\""),
        }
    }

    fn expected(&self, what: &str) -> Error {
        self.syntax_error(&format!("Expected {what} but got {}{}", self.describe_next(), self.hint()))
    }

    fn unexpected(&self) -> Error {
        self.syntax_error(&format!("Unexpected {}{}", self.describe_next(), self.hint()))
    }

    fn syntax_error(&self, message: &str) -> Error {
        Error::query(format!("Syntax error: {message}")).at(self.here())
    }

    /// The GoogleSQL way to write what another dialect would mean by the next tokens.
    fn hint(&self) -> String {
        let hint = FOREIGN_FORMS.iter().find(|(phrase, _)| self.at(phrase));
        hint.map_or(String::new(), |(_, hint)| format!("; {hint}"))
    }

    /// Refuses valid GoogleSQL that is not built, if it comes next.
    fn refuse_unsupported(&self, phrases: &[&str]) -> Result<()> {
        match phrases.iter().find(|phrase| self.at(phrase)) {
            Some(phrase) => Err(Error::unsupported(phrase.trim_end_matches(" (")).at(self.here())),
            None => Ok(()),
        }
    }
}

const FOREIGN_FORMS: &[(&str, &str)] = &[
    ("::", "GoogleSQL writes a cast as CAST(value AS type)"),
    ("%", "GoogleSQL writes a remainder as MOD(x, y)"),
    ("->", "GoogleSQL reads JSON with value.member or JSON_VALUE(value, '$.member')"),
    ("ILIKE", "GoogleSQL has no ILIKE, so write LOWER(value) LIKE LOWER(pattern)"),
    ("NOT ILIKE", "GoogleSQL has no ILIKE, so write LOWER(value) NOT LIKE LOWER(pattern)"),
    ("ESCAPE", "a LIKE pattern always escapes with a backslash, as in r'100\\%'"),
    ("FETCH", "GoogleSQL writes LIMIT count"),
    ("NATURAL", "GoogleSQL has no natural join, so write JOIN … USING (columns)"),
    ("LATERAL", "GoogleSQL writes a lateral join as JOIN UNNEST(ARRAY(SELECT AS STRUCT …))"),
    ("FILTER (", "GoogleSQL writes COUNTIF(condition) or SUM(IF(condition, value, NULL))"),
    ("WITHIN GROUP", "GoogleSQL puts ORDER BY inside the aggregate's parentheses"),
    ("WITHIN", "WITHIN is legacy SQL; GoogleSQL aggregates an array in a subquery over UNNEST(array)"),
    ("CONTAINS", "CONTAINS is legacy SQL; GoogleSQL writes LIKE '%text%' or STRPOS(value, text) > 0"),
    ("OMIT RECORD", "OMIT RECORD IF is legacy SQL; GoogleSQL writes WHERE NOT EXISTS (SELECT … FROM UNNEST(array))"),
    ("EACH", "EACH is legacy SQL; in GoogleSQL, leave it out"),
    ("IGNORE NULLS", "GoogleSQL puts IGNORE NULLS inside the function's parentheses"),
    ("EXCLUDE", "GoogleSQL writes * EXCEPT (columns)"),
    ("AT TIME ZONE", "GoogleSQL writes DATETIME(timestamp, time_zone)"),
];
