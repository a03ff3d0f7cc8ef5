//! Identifiers, aliases, dotted names and string literals.

use super::Parser;
use crate::ast::{Ident, Path};
use crate::literals::decode;
use crate::tokens::Kind;
use tabquery_columns::{Result, Span, fail};

impl Parser<'_> {
    pub(super) fn at_ident(&self) -> bool {
        self.ident_ahead(0)
    }

    pub(super) fn ident_ahead(&self, distance: usize) -> bool {
        matches!(self.kind_ahead(distance), Kind::Word | Kind::Backticked)
    }

    pub(super) fn ident(&mut self) -> Result<Ident> {
        if self.peek().kind == Kind::Reserved {
            let (found, word) = (self.describe_next(), self.text());
            return Err(self.syntax_error(&format!("Unexpected {found}; to use it as a name, write `{word}`")));
        }
        self.any_word()
    }

    /// A name in a place where even a reserved word is one, as after a dot.
    pub(super) fn any_word(&mut self) -> Result<Ident> {
        let name = match self.peek().kind {
            Kind::Word | Kind::Reserved => self.text().to_owned(),
            Kind::Backticked if self.text() == "``" => return Err(self.syntax_error("Invalid empty identifier")),
            Kind::Backticked => self.decoded_text(false)?,
            _ => return Err(self.unexpected()),
        };
        Ok(Ident { name, span: self.advance() })
    }

    fn decoded_text(&self, hive: bool) -> Result<String> {
        Ok(String::from_utf8_lossy(&decode(self.text(), self.here(), hive)?.1).into_owned())
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.string_literal(false)
    }

    pub(super) fn string_literal(&mut self, hive: bool) -> Result<String> {
        if self.peek().kind != Kind::Text {
            return Err(self.expected("string literal"));
        }
        let text = self.decoded_text(hive)?;
        self.advance();
        Ok(text)
    }

    pub(super) fn alias(&mut self) -> Result<Option<Ident>> {
        // Taken for an alias, the first word of a foreign form would hide the hint about it.
        let foreign = self.at_any(&["FILTER (", "OMIT RECORD", "EACH BY"]);
        if self.eat("AS") || (self.at_ident() && !foreign) { self.ident().map(Some) } else { Ok(None) }
    }

    pub(super) fn column_list(&mut self) -> Result<Vec<Ident>> {
        self.parenthesized_list(Self::ident)
    }

    /// Continues a dotted name whose first part has been read.
    pub(super) fn path_from(&mut self, first: Ident) -> Result<Path> {
        let mut path = Path::from(first);
        while self.at(".") && !self.ahead(1, "*") {
            self.advance();
            self.lengthen_chain()?;
            path.parts.push(self.any_word()?);
        }
        path.span = self.since(path.span);
        Ok(path)
    }

    pub(super) fn path(&mut self) -> Result<Path> {
        let first = self.ident()?;
        self.below(0, |parser| parser.path_from(first))
    }

    /// The name of a table, dataset or routine. Unquoted, it may hold dashes and digits that the tokenizer has read
    /// as operators and numbers, as in `my-project-12.logs.2024_01`.
    pub(crate) fn object_name(&mut self) -> Result<Path> {
        let start = self.here();
        if self.at("[") {
            fail!(at start, "Syntax error: Unexpected \"[\". If this is a table identifier, escape the name with `, \
                e.g. `project.dataset.table` rather than [project:dataset.table], which is legacy SQL");
        }
        let mut pieces = vec![self.ident()?];
        while self.continues_name() {
            self.check_name_length(pieces.len())?;
            pieces.push(match self.peek().kind {
                Kind::Number | Kind::Symbol => Ident { name: self.text().to_owned(), span: self.advance() },
                _ => self.any_word()?,
            });
        }
        let span = self.since(start);
        if self.at("*") && self.touches_previous() {
            let name = span.text(self.sql);
            return Err(self.syntax_error(&format!("Unexpected \"*\"; a wildcard table needs backticks: `{name}*`")));
        }
        if self.at(":") && self.touches_previous() {
            return Err(self.syntax_error("Unexpected \":\"; GoogleSQL writes a table name as project.dataset.table"));
        }
        split_at_dots(self.sql, &pieces, span)
    }

    fn check_name_length(&self, pieces: usize) -> Result<()> {
        if pieces > crate::MAX_DEPTH { Err(self.syntax_error("The name has too many parts")) } else { Ok(()) }
    }

    fn continues_name(&self) -> bool {
        let previous = self.previous().text(self.sql);
        let unquoted_run = self.touches_previous() && !previous.ends_with('`');
        match self.peek().kind {
            Kind::Symbol => self.at(".") || (self.at("-") && unquoted_run),
            Kind::Number => unquoted_run || self.text().starts_with('.'),
            Kind::Word | Kind::Reserved => unquoted_run || previous.ends_with('.'),
            Kind::Backticked => previous.ends_with('.'),
            Kind::Text | Kind::End => false,
        }
    }
}

/// Joins `pieces` and splits them again at every dot, those inside backticks included.
pub(super) fn split_at_dots(sql: &str, pieces: &[Ident], span: Span) -> Result<Path> {
    let mut parts: Vec<Ident> = Vec::new();
    let mut starts_part = true;
    for piece in pieces {
        let source = piece.span.text(sql);
        let mut offset = piece.span.start as usize + usize::from(source.starts_with('`'));
        let verbatim = source.trim_matches('`') == piece.name && piece.name.contains('.');
        for (index, name) in piece.name.split('.').enumerate() {
            let own_span = if verbatim { Span::new(offset, offset + name.len()) } else { piece.span };
            offset += name.len() + 1;
            match parts.last_mut() {
                Some(last) if index == 0 && !starts_part => {
                    last.span = if last.name.is_empty() { own_span } else { last.span.to(own_span) };
                    last.name += name;
                }
                _ => parts.push(Ident { name: name.to_owned(), span: own_span }),
            }
            starts_part = false;
        }
    }
    if parts.iter().any(|part| part.name.is_empty()) || parts.len() > crate::MAX_DEPTH {
        fail!(at span, "Syntax error: Invalid name {}", span.text(sql));
    }
    Ok(Path { parts, span })
}
