//! Tables that no condition ties together, so that each row of one meets every row of the other.

use super::prelude::*;
use crate::block::Groups;

pub const RULE: Rule = Rule { name: "crossJoin", title: "Add a join condition", finder: Finder::Query(find) };

/// CROSS JOIN says that it is meant, so it is mentioned only from this many pairs.
const MANY_PAIRS: f64 = 1e6;

fn find(subject: &Subject, report: Report) {
    for block in subject.search(&subject.blocks).filter(|block| block.items.len() > 1) {
        let mut groups = Groups::apart(block);
        block.terms.iter().for_each(|term| _ = groups.tie(&term.items));
        block.keys.iter().for_each(|key| _ = groups.tie(&key.items));
        for (at, item) in block.items.iter().enumerate() {
            // An array or a table function belongs to the rows that it is made from.
            let array = subject.trace.exprs.get(&item.table.span).map(|array| array.columns()).unwrap_or_default();
            let mut tied = block.items_in(subject, item.table.span);
            tied.extend(array.iter().filter_map(|column| block.owner(column)).chain([at]));
            groups.tie(&tied);
            // USING may be on fields, which are no keys.
            if matches!(item.join, Some(ast::Join { condition: ast::JoinCondition::Using(_), .. })) {
                groups.tie(&[at.saturating_sub(1), at]);
            }
        }
        let rows = |at: usize| {
            let extent = subject.statistics.size(block.items[at].plan?);
            (extent.grows && extent.rows != 1.0).then_some((at, extent.rows))
        };
        let mut large = (0..block.items.len()).filter_map(rows);
        let Some(first) = large.next() else { continue };
        for other in large {
            let is_meant = block.items[other.0].join.is_some_and(|join| join.kind == ast::JoinKind::Cross);
            if groups.tie(&[first.0, other.0]) && (!is_meant || first.1 * other.1 >= MANY_PAIRS) {
                report(advise(subject, block, [first.0, other.0], first.1 * other.1));
            }
        }
    }
}

fn advise(subject: &Subject, block: &Block, items: [usize; 2], pairs: f64) -> Advice {
    let (right, [first, second]) = (&block.items[items[1]], block.titles(items));
    let key = likely_key(subject, block, items);
    let example = key.as_ref().map_or(String::new(), |key| format!(", perhaps `{key}`"));
    let message = format!(
        "No condition ties {second} to {first}, so every row of one is paired with every row of the other: up to {} rows. Unless \
         you want all pairs, add the condition that says which rows belong together{example}.",
        count(pairs),
    );
    let edit = key.filter(|_| right.is_inner()).and_then(|key| block.filtered_by(subject, &key));
    let rewrite = edit.map(|edit| Rewrite::tried("Join on the shared column", vec![edit], false));
    Advice { span: right.join.map_or(right.table.span, |join| join.span), message, rewrite }
}

/// An equality on the only column that both tables have and that is unique in one.
fn likely_key(subject: &Subject, block: &Block, items: [usize; 2]) -> Option<String> {
    let [left, right] = items.map(|at| &block.items[at]);
    let is_key = |name: &&str| {
        let Some((ours, theirs)) = left.column(name).zip(right.column(name)) else { return false };
        let is_unique = |at: usize, column| {
            block.spread(&subject.statistics, at, vec![column]).is_some_and(|spread| !spread.repeats())
        };
        ours.ty == theirs.ty
            && ours.ty.has_equality()
            && (is_unique(items[0], ours.clone()) || is_unique(items[1], theirs.clone()))
    };
    let mut shared = left.columns.iter().map(|column| &*column.name).filter(is_key);
    let name = quote_identifier(shared.next().filter(|_| shared.next().is_none())?);
    Some(format!("{}.{name} = {}.{name}", quote_identifier(left.alias()?), quote_identifier(right.alias()?)))
}
