//! A subquery that groups before a join without reducing anything, in a query that aggregates again.

use super::prelude::*;
use crate::block::is_plain_call;

pub const RULE: Rule =
    Rule { name: "lateAggregation", title: "Aggregate once, after the join", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    for outer in
        subject.search(&subject.blocks).filter(|block| !block.keys.is_empty() && !block.calls(false).is_empty())
    {
        for item in &outer.items {
            if let ast::TableKind::Subquery(query) = &item.table.kind {
                subject.block_of(query).and_then(|inner| advise(subject, inner)).map(&mut *report);
            }
        }
    }
}

fn advise(subject: &Subject, inner: &Block) -> Option<Advice> {
    let (text, select, calls) = (subject.text, inner.select?, inner.calls(false));
    let keys =
        inner.group_keys(subject)?.into_iter().map(|key| key.as_column().cloned()).collect::<Option<Vec<_>>>()?;
    // With several keys, statistics cannot tell that their combinations are all different.
    let is_unique = |key: &tabquery_expressions::Column| {
        inner.spread(&subject.statistics, 0, vec![key.clone()]).is_some_and(|spread| !spread.repeats())
    };
    if inner.items.len() > 1 || calls.is_empty() || !keys.iter().any(is_unique) {
        return None;
    }
    let group_by = select.group_by.as_ref()?.span;
    let message = format!(
        "Nearly every row of {} is a group of its own, so this GROUP BY costs a shuffle and reduces nothing. Aggregate \
         once, after the join, but only if the key is unique: where it repeats, the join multiplies the other side's sums.",
        inner.items[0].title(),
    );
    let bare = |(expr, call): &(&ast::Expr, &ast::Call)| {
        is_plain_call(expr, "SUM MIN MAX ANY_VALUE")
            .then_some(replace(expr.span, text.operand(call.arguments.first()?)))
    };
    let edits = calls.iter().map(bare).chain([Some(text.remove(group_by))]).collect::<Option<Vec<_>>>();
    let rewrite = edits.map(|edits| Rewrite::tried("Remove this aggregation", edits, false));
    Some(Advice { span: group_by, message, rewrite })
}
