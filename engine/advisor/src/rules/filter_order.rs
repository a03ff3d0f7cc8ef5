//! A costly condition written before a cheap one that rules out most rows.

use super::prelude::*;
use crate::outline::terms_of;
use tabquery_expressions::{Expr, ExprKind as Bound};

pub const RULE: Rule =
    Rule { name: "filterOrder", title: "Put the most selective condition first", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    subject
        .search(&subject.blocks)
        .flat_map(|block| &block.filters)
        .filter_map(|filter| advise(subject, filter))
        .for_each(report);
}

fn advise(subject: &Subject, filter: &ast::Expr) -> Option<Advice> {
    let (text, terms) = (subject.text, terms_of(filter));
    let first = terms.iter().position(|term| subject.meaning(term).is_some_and(is_costly))?;
    let narrowing = terms.iter().enumerate().filter_map(|(at, term)| Some((at, values_per_match(subject, term)?)));
    let (best, narrowed) = narrowing.min_by(|(_, a), (_, b)| b.total_cmp(a)).filter(|(at, _)| *at > first)?;
    let (costly, cheap) = (terms[first].span, terms[best].span);
    let message = format!(
        "`{}` is costly to test, and comes before `{}`, which is cheap and keeps about 1 row in {}. Put the cheap \
         one first: that can save slot time but no bytes, and BigQuery does not promise to follow either order.",
        text.excerpt(costly),
        text.excerpt(cheap),
        count(narrowed),
    );
    // Moving it in front leaves the others in an order in which one may guard the next.
    let separator = text.separator(text.after(costly));
    let moved = insert(costly.start, text.write("{}{}AND ", &[text.of(cheap), &separator]));
    let same_result = !subject.meaning(filter)?.is_volatile();
    let rewrite = text
        .remove_member(cheap, "AND")
        .map(|removal| Rewrite::new("Move it first", vec![moved, removal], same_result));
    Some(Advice { span: costly, message, rewrite })
}

fn is_costly(term: &Expr) -> bool {
    term.any(&mut |part| match &part.kind {
        Bound::Call(call) | Bound::SafeCall(call) => {
            let families = ["LIKE", "REGEXP_", "JSON_", "CONTAINS_SUBSTR", "EDIT_DISTANCE", "NORMALIZE", "NET."];
            families.iter().any(|family| call.name().starts_with(family))
        }
        Bound::Foreign(_) => true,
        _ => false,
    })
}

/// For `column = constant` or `column IN (constants)`: how many values there are for each one that it keeps.
fn values_per_match(subject: &Subject, term: &ast::Expr) -> Option<f64> {
    let bound = subject.meaning(term)?;
    let is_lookup = bound.kind == Bound::In || matches!(bound.as_call(), Some(("=", _)));
    let mut varying = bound.args.iter().filter(|arg| arg.as_literal().is_none());
    let column = varying.next()?.as_column().filter(|_| is_lookup && varying.next().is_none())?;
    let ratio = subject.statistics.spread_of(column)?.keys / (bound.args.len() - 1) as f64;
    (ratio >= 1.9).then_some(ratio)
}
