//! The user's SQL as tokens, and edits to it that keep its comments and follow its style.

use tabquery_columns::{Result, Span};
use tabquery_syntax::ast::{Expr, ExprKind};

pub struct Text<'a> {
    sql: &'a str,
    /// Only white space and comments lie between them.
    tokens: Vec<Span>,
    is_lower_case: bool,
}

pub struct Edit {
    pub span: Span,
    pub text: String,
}

pub fn replace(span: Span, text: impl Into<String>) -> Edit {
    Edit { span, text: text.into() }
}

pub fn insert(at: u32, text: impl Into<String>) -> Edit {
    replace(between(at, at), text)
}

pub fn between(start: u32, end: u32) -> Span {
    Span { start, end }
}

pub fn encloses(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl<'a> Text<'a> {
    pub fn new(sql: &'a str) -> Result<Text<'a>> {
        let tokens = tabquery_syntax::token_spans(sql)?;
        let is_lower_case = tokens.first().is_some_and(|first| first.text(sql).starts_with(char::is_lowercase));
        Ok(Text { sql, tokens, is_lower_case })
    }

    pub fn of(&self, span: Span) -> &'a str {
        span.text(self.sql)
    }

    /// As the operand of an operator: in parentheses, unless it is one term.
    pub fn operand(&self, expr: &Expr) -> String {
        use ExprKind::*;
        let is_compound = matches!(
            expr.kind,
            Unary { .. }
                | Binary { .. }
                | And(_)
                | Or(_)
                | Is { .. }
                | Between { .. }
                | In { .. }
                | QuantifiedLike { .. }
        );
        if is_compound { format!("({})", self.of(expr.span)) } else { self.of(expr.span).to_owned() }
    }

    /// On one line and cut short, to quote in a message.
    pub fn excerpt(&self, span: Span) -> String {
        let mut shown = String::new();
        let mut end = span.start;
        for token in self.tokens_in(span) {
            if shown.len() > 50 {
                return shown + " …";
            }
            shown += if token.start > end { " " } else { "" };
            shown += self.of(*token).trim_matches('`');
            end = token.end;
        }
        shown
    }

    fn position(&self, offset: u32) -> usize {
        self.tokens.partition_point(|token| token.start < offset)
    }

    pub fn tokens_in(&self, span: Span) -> &[Span] {
        self.tokens.get(self.position(span.start)..self.position(span.end)).unwrap_or_default()
    }

    pub fn is(&self, token: Span, word: &str) -> bool {
        self.of(token).trim_matches('`').eq_ignore_ascii_case(word)
    }

    pub fn find(&self, span: Span, word: &str) -> Option<Span> {
        self.tokens_in(span).iter().copied().find(|token| self.is(*token, word))
    }

    /// The token before `span`, or an empty span at the start of the text.
    pub fn before(&self, span: Span) -> Span {
        self.position(span.start).checked_sub(1).map_or(Span::default(), |at| self.tokens[at])
    }

    /// The token after `span`, or an empty span at its end.
    pub fn after(&self, span: Span) -> Span {
        self.tokens.get(self.position(span.end)).copied().unwrap_or(between(span.end, span.end))
    }

    /// A name that the text does not use.
    pub fn fresh(&self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while self.tokens.iter().any(|token| self.is(*token, &name)) {
            name.push('_');
        }
        name
    }

    /// Fills each `{}` of `template`, whose own words take the letter case of the user's keywords.
    pub fn write(&self, template: &str, parts: &[&str]) -> String {
        let template = if self.is_lower_case { template.to_lowercase() } else { template.to_owned() };
        let parts = parts.iter().copied().chain([""]);
        template.split("{}").zip(parts).flat_map(<[&str; 2]>::from).collect()
    }

    /// What separates clauses, going by the one that starts at `clause`: a new line and its indent, or a space.
    pub fn separator(&self, clause: Span) -> String {
        let gap = self.of(between(self.before(clause).end, clause.start));
        match gap.rsplit_once('\n') {
            Some((end, indent)) if indent.trim().is_empty() => {
                format!("{}\n{indent}", if end.ends_with('\r') { "\r" } else { "" })
            }
            _ => " ".to_owned(),
        }
    }

    /// Adds `clause` after `last`, spaced like the clause `model`. A comment at the end of that line stays on it.
    pub fn append(&self, last: Span, model: Span, clause: &str) -> Edit {
        let separator = self.separator(model);
        let rest = self.sql.get(last.end as usize..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let is_comment = ["--", "#"].iter().any(|marker| rest.trim_start().starts_with(marker));
        let skipped = if is_comment && separator != " " { rest.len() } else { 0 };
        insert(last.end + skipped as u32, separator + clause)
    }

    /// Removes `span` with the white space before it.
    pub fn remove(&self, span: Span) -> Edit {
        let gap = between(self.before(span).end, span.start);
        replace(if self.of(gap).trim().is_empty() { gap.to(span) } else { span }, "")
    }

    /// Removes one of several members of a list, with a `separator` next to it.
    pub fn remove_member(&self, member: Span, separator: &str) -> Option<Edit> {
        let (before, after) = (self.before(member), self.after(member));
        if self.is(before, separator) {
            return Some(self.remove(before.to(member)));
        }
        self.is(after, separator).then(|| replace(between(member.start, self.after(after).start), ""))
    }

    /// The whole text after `edits`, if they can be made. Comments in what an edit drops go in front of it.
    pub fn edited(&self, edits: Vec<Edit>) -> Option<String> {
        // Positional parameters take their values by their order, which an edit must not disturb.
        let touches = |edit: &Edit| edit.text.replace("(?i", "").contains('?') || self.find(edit.span, "?").is_some();
        if edits.iter().any(touches) && self.find(between(0, u32::MAX), "?").is_some() {
            return None;
        }
        let mut ordered: Vec<&Edit> = Vec::new();
        for edit in &edits {
            let place = |edit: &Edit| (edit.span.start, edit.span.end);
            ordered.insert(ordered.partition_point(|known| place(known) <= place(edit)), edit);
        }
        let (mut result, mut done) = (String::new(), 0);
        for Edit { span, text } in ordered {
            result += self.sql.get(done..span.start as usize)?;
            let mut start = span.start;
            for token in self.tokens_in(*span).iter().chain([&between(span.end, span.end)]) {
                let comment = self.of(between(start, token.start)).trim();
                if !comment.is_empty() && !edits.iter().any(|edit| edit.text.contains(comment)) {
                    let is_open = !comment.ends_with("*/") || comment.contains("--") || comment.contains('#');
                    let gap = self.of(between(start, token.start));
                    let indent = gap.rsplit_once('\n').map_or("", |(_, indent)| indent);
                    result += if result.ends_with([' ', '\n', '(']) { "" } else { " " };
                    result.extend([comment, if is_open { "\n" } else { " " }]);
                    result += if is_open && indent.trim().is_empty() { indent } else { "" };
                }
                start = token.end;
            }
            // Two words must not run together where there was punctuation.
            let is_word = |character: char| character.is_alphanumeric() || character == '_';
            let rest = self.sql.get(span.end as usize..)?;
            result += if result.ends_with(is_word) && text.starts_with(is_word) { " " } else { "" };
            result += text;
            result += if result.ends_with(is_word) && rest.starts_with(is_word) { " " } else { "" };
            done = span.end as usize;
        }
        Some(result + self.sql.get(done..)?)
    }
}
