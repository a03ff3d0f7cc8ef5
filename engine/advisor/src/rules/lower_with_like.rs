//! A search that first changes the case of every character of every row.

use super::prelude::*;
use crate::outline::as_string;

pub const RULE: Rule =
    Rule { name: "lowerWithLike", title: "Search without converting every row", finder: Finder::Query(find) };

/// `LOWER(value) LIKE 'pattern'`, or the same with UPPER.
struct Search<'a> {
    value: &'a ast::Expr,
    pattern: &'a str,
    is_lower: bool,
}

fn search(expr: &ast::Expr) -> Option<Search<'_>> {
    let [converted, pattern] = operands_of(expr, BinaryOperator::Like)?;
    let call = call_of(converted, "LOWER UPPER")?;
    Some(Search {
        value: call.arguments.first()?,
        pattern: as_string(pattern)?,
        is_lower: call.name.first().is("LOWER"),
    })
}

/// The searches that `expr` is made of, if it is one or an OR of some on one value.
fn searches<'a>(subject: &Subject, expr: &'a ast::Expr) -> Option<Vec<Search<'a>>> {
    let ExprKind::Or(terms) = &expr.kind else { return Some(vec![search(expr)?]) };
    let all: Vec<Search> = terms.iter().map(search).collect::<Option<_>>()?;
    let first = subject.meaning(all.first()?.value)?;
    all.iter().all(|each| subject.meaning(each.value) == Some(first)).then_some(all)
}

fn find(subject: &Subject, report: Report) {
    let (text, mut covered) = (subject.text, Span::default());
    for (expr, _) in subject.search(&subject.outline.exprs).filter(|_| subject.reads_tables) {
        if crate::text::encloses(covered, expr.span) {
            continue;
        }
        let Some(all) = searches(subject, expr) else { continue };
        covered = expr.span;
        let is_stable = subject.meaning(all[0].value).is_some_and(|value| !value.is_volatile());
        let same_result = is_stable && all.iter().all(Search::is_same_as_folding);
        let outcome = match all.iter().find(|each| each.never_matches()) {
            Some(each) => format!("and finds rows that `{}` never can, being in the wrong case", each.pattern),
            None if same_result => "though on BigQuery a stored lower-case column gains more".to_owned(),
            None => "though it treats a few letters outside ASCII, such as İ and ſ, differently".to_owned(),
        };
        let message = format!(
            "This converts every character of `{}` in every row, {} before it searches. A regular expression with \
             `(?i)` does it all in one pass, {outcome}.",
            text.excerpt(all[0].value.span),
            if all.len() > 1 { "once for each pattern," } else { "just" },
        );
        let alternatives: Option<Vec<String>> = all.iter().map(|each| as_regexp(each.pattern)).collect();
        let rewrite = alternatives.map(|alternatives| {
            let flags = if alternatives.iter().any(|each| each.replace("\\.", "").contains('.')) { "is" } else { "i" };
            let regexp = format!("r'(?{flags}){}'", alternatives.join("|"));
            let call = text.write("REGEXP_CONTAINS({}, {})", &[text.of(all[0].value.span), &regexp]);
            Rewrite::new("Use REGEXP_CONTAINS", vec![replace(expr.span, call)], same_result)
        });
        // Grouping recognizes an expression by its spelling.
        let rewrite = rewrite.map(|rewrite| rewrite.tried_if(!subject.is_in_condition(expr)));
        report(Advice { span: expr.span, message, rewrite });
    }
}

impl Search<'_> {
    fn never_matches(&self) -> bool {
        self.pattern.chars().any(if self.is_lower { char::is_uppercase } else { char::is_lowercase })
    }

    /// Folding also takes ſ for s, and LOWER turns İ into an i and a dot that only a wildcard can match.
    /// UPPER has many more such letters.
    fn is_same_as_folding(&self) -> bool {
        self.is_lower
            && self.pattern.is_ascii()
            && !self.never_matches()
            && !self.pattern.contains(['s', '_'])
            && !self.pattern.contains("i%")
    }
}

/// The inside of a raw string that matches what a LIKE pattern does.
fn as_regexp(pattern: &str) -> Option<String> {
    if pattern.contains(|character: char| character == '\\' || character.is_control()) {
        return None;
    }
    let mut regexp = String::from(if pattern.starts_with('%') { "" } else { "^" });
    for character in pattern.trim_matches('%').chars() {
        match character {
            '%' => regexp += ".*",
            '_' => regexp += ".",
            _ if r"'.+*?()|[]{}^$".contains(character) => regexp.extend(['\\', character]),
            _ => regexp.push(character),
        }
    }
    Some(regexp + if pattern.ends_with('%') { "" } else { "$" })
}
