//! Inner joins that start from a small table.

use super::prelude::*;
use crate::text::Edit;

pub const RULE: Rule = Rule { name: "joinOrder", title: "Put the largest table first", finder: Finder::Query(find) };

const LEAST_RATIO: f64 = 4.0;

fn find(subject: &Subject, report: Report) {
    subject.search(&subject.blocks).filter_map(|block| advise(subject, block)).for_each(report);
}

fn advise(subject: &Subject, block: &Block) -> Option<Advice> {
    let inner = block.items.iter().take_while(|item| item.is_inner() && item.plan.is_some());
    let rows: Vec<f64> = inner.filter_map(|item| item.plan).map(|plan| subject.statistics.size(plan).rows).collect();
    let largest =
        (1..rows.len()).filter(|at| block.items[*at].scan().is_some()).max_by(|a, b| rows[*a].total_cmp(&rows[*b]))?;
    let is_joined = block.keys.iter().any(|key| key.items.contains(&largest));
    if !is_joined || block.items[0].scan().is_none() || rows[largest] < LEAST_RATIO * rows[0].max(1.0) {
        return None;
    }
    let shows_order = block.shows_every_column() || subject.depends_on_order;
    let caveat = if shows_order { ", and columns or unsorted rows may come in another order" } else { "" };
    let message = format!(
        "The join starts from {} ({} rows), while {} has {}. Google advises the largest table first, so that the small \
         ones are the ones broadcast to each slot; the optimizer usually finds that order itself{caveat}.",
        block.items[0].title(),
        count(rows[0]),
        block.items[largest].title(),
        count(rows[largest]),
    );
    // With USING, the left side decides the type of the shared column.
    let same_result = !shows_order && block.keys.iter().all(|key| key.columns[0].ty == key.columns[1].ty);
    let title = format!("Start from {}", block.items[largest].title().replace('`', ""));
    // A condition that moves sees other tables, and a table function may use the tables before it.
    let is_bound_to_place = |item: &crate::block::Item| {
        matches!(item.table.kind, ast::TableKind::Function(_))
            || item.join.is_some_and(|join| join.condition != ast::JoinCondition::None)
    };
    let moves_names = largest > 1 && block.items[..=largest].iter().any(is_bound_to_place);
    let rewrite =
        reordered(subject, block, largest).map(|edits| Rewrite::new(title, edits, same_result).tried_if(moves_names));
    Some(Advice { span: block.items[0].table.span, message, rewrite })
}

/// Moves the tables up to `largest` among their places, each with a condition that needs only those before it.
fn reordered(subject: &Subject, block: &Block, largest: usize) -> Option<Vec<Edit>> {
    let (text, items) = (subject.text, &block.items[..=largest]);
    let moved = |to: Span, from: Span| replace(to, text.of(from));
    let condition = |at: usize| match &items[at].join?.condition {
        ast::JoinCondition::On(condition) => Some(condition.span),
        _ => None,
    };
    let mut edits = vec![moved(items[0].table.span, items[largest].table.span)];
    if largest == 1 || items.iter().filter_map(|item| item.join).all(|join| join.condition == ast::JoinCondition::None)
    {
        edits.push(moved(items[largest].table.span, items[0].table.span));
        return Some(edits);
    }
    let (mut placed, mut unused) = (vec![largest], (1..=largest).map(condition).collect::<Option<Vec<Span>>>()?);
    for at in 1..=largest {
        let (position, next) = unused.iter().enumerate().find_map(|(position, span)| {
            let mut missing = block.items_in(subject, *span);
            missing.retain(|item| !placed.contains(item));
            if let [next] = missing[..] { Some((position, next)) } else { None }
        })?;
        edits.push(moved(items[at].table.span, items[next].table.span));
        edits.push(moved(condition(at)?, unused.remove(position)));
        placed.push(next);
    }
    Some(edits)
}
