//! A regular expression that only looks for plain text.

use super::prelude::*;
use crate::outline::as_string;

pub const RULE: Rule =
    Rule { name: "regexpForLike", title: "Use LIKE for a plain search", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    subject.search(&subject.outline.exprs).filter_map(|(expr, parent)| advise(subject, expr, *parent)).for_each(report);
}

fn advise(subject: &Subject, expr: &ast::Expr, parent: Option<&ast::Expr>) -> Option<Advice> {
    let [value, regexp] = call_of(expr, "REGEXP_CONTAINS")?.arguments.as_slice() else { return None };
    let (text, (pattern, same_result)) = (subject.text, as_like(as_string(regexp)?)?);
    let caveat = if same_result { "" } else { ", except that its `%` also matches a line break, which `.*` does not" };
    let message = format!(
        "This pattern is only plain text, so it needs no regular expression. `LIKE {pattern}` finds the same rows \
         with less work{caveat}."
    );
    let stands_alone = parent.is_none_or(|parent| {
        matches!(
            parent.kind,
            ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Call(_) | ExprKind::Case { .. } | ExprKind::Unary { .. }
        )
    });
    let like = text.write(if stands_alone { "{} LIKE {}" } else { "({} LIKE {})" }, &[&text.operand(value), &pattern]);
    let rewrite = Rewrite::new("Use LIKE", vec![replace(expr.span, like)], same_result);
    Some(Advice { span: expr.span, message, rewrite: Some(rewrite.tried_if(!subject.is_in_condition(expr))) })
}

/// The literal of a LIKE pattern for `regexp`, and whether it matches exactly the same.
fn as_like(regexp: &str) -> Option<(String, bool)> {
    let is_anchored = regexp.starts_with('^');
    let (mut pattern, mut is_exact) = (String::from(if is_anchored { "" } else { "%" }), true);
    let mut rest = regexp.chars().skip(is_anchored.into()).peekable();
    let (mut is_open, mut has_gap) = (true, false);
    while let Some(mut character) = rest.next() {
        if character == '.' && rest.next_if_eq(&'*').is_some() {
            has_gap = true;
            continue;
        }
        // Before the first character of an unanchored search, a gap makes no difference.
        if std::mem::take(&mut has_gap) && pattern != "%" {
            (pattern, is_exact) = (pattern + "%", false);
        }
        match character {
            '$' if rest.peek().is_none() => is_open = false,
            '\\' => character = rest.next().filter(char::is_ascii_punctuation)?,
            _ if ".+*?()|[]{}^$".contains(character) || character.is_control() => return None,
            _ => {}
        }
        if is_open {
            pattern += match character {
                '%' | '_' => r"\\",
                '\\' => r"\\\",
                '\'' => r"\",
                _ => "",
            };
            pattern.push(character);
        }
    }
    Some((format!("'{pattern}{}'", if is_open && pattern != "%" { "%" } else { "" }), is_exact))
}
