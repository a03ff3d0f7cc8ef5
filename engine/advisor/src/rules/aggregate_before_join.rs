//! A large table that is joined row by row, only to be summed up afterwards.

use super::prelude::*;
use crate::block::is_plain_call;
use crate::text::encloses;
use tabquery_expressions::Column;

pub const RULE: Rule =
    Rule { name: "aggregateBeforeJoin", title: "Aggregate before the join", finder: Finder::Query(find) };

const LEAST_REDUCTION: f64 = 10.0;

type Calls<'a> = [(&'a ast::Expr, &'a ast::Call)];

fn find(subject: &Subject, report: Report) {
    for block in
        subject.search(&subject.blocks).filter(|block| !block.keys.is_empty() && block.group_keys(subject).is_some())
    {
        let calls = block.calls(false);
        let can_split = |(expr, _): &(&ast::Expr, &ast::Call)| is_plain_call(expr, "SUM COUNT MIN MAX");
        if !calls.is_empty() && calls.iter().all(can_split) {
            (0..block.items.len()).find_map(|at| advise(subject, block, at, &calls)).map(&mut *report);
        }
    }
}

fn advise(subject: &Subject, block: &Block, at: usize, calls: &Calls) -> Option<Advice> {
    let item = &block.items[at];
    let is_left = |other: &crate::block::Item| other.join.is_some_and(|join| join.kind == ast::JoinKind::Left);
    let is_never_padded =
        item.is_inner() && block.items.iter().all(|other| other.plan.is_some() && (other.is_inner() || is_left(other)));
    let is_own = |(expr, _): &(&ast::Expr, &ast::Call)| {
        subject.mentions(expr.span).iter().all(|(_, column)| block.owner(column) == Some(at))
    };
    item.scan().filter(|_| is_never_padded && calls.iter().all(is_own))?;

    // Whatever is used outside the aggregates has to be a key of the early grouping.
    let mentions = subject.mentions(block.query.span);
    let outside = mentions.iter().filter(|(name, _)| !calls.iter().any(|(call, _)| encloses(call.span, *name)));
    let mut keys: Vec<Column> = Vec::new();
    for column in block.keys.iter().flat_map(|key| key.columns).chain(outside.map(|(_, column)| column)) {
        if block.owner(column) == Some(at) && !keys.contains(column) {
            keys.push(column.clone());
        }
    }
    let spread = block
        .spread(&subject.statistics, at, keys.clone())
        .filter(|spread| spread.rows_per_key() >= LEAST_REDUCTION)?;
    let is_rounded = calls.iter().any(|(expr, _)| {
        is_plain_call(expr, "SUM") && subject.meaning(expr).is_some_and(|sum| sum.ty == Type::Float64)
    });
    let names: Vec<String> = keys.iter().map(|key| item.name_of(key).map(quote_identifier)).collect::<Option<_>>()?;
    let message = format!(
        "All {} rows of {} go through the join, and are then only aggregated. Grouping them by `{}` first leaves about \
         {} rows to join{}.",
        count(subject.statistics.size(item.plan?).rows),
        item.title(),
        names.join(", "),
        count(spread.keys),
        if is_rounded { ", and changes only the last digits of FLOAT64 sums" } else { "" },
    );
    // Grouping first also computes the arguments on rows that the join would drop.
    let arguments = calls.iter().flat_map(|(_, call)| &call.arguments).filter_map(|argument| subject.meaning(argument));
    let is_safe = arguments.into_iter().all(|argument| {
        !argument.is_volatile() && argument.columns().iter().all(|column| block.owner(column).is_some())
    });
    let may_fail = calls
        .iter()
        .flat_map(|(_, call)| &call.arguments)
        .any(|argument| subject.meaning(argument).is_none_or(|bound| bound.can_fail()));
    let rewrite = rewrite(subject, item, &names.join(", "), calls, !is_rounded && !may_fail).filter(|_| is_safe);
    Some(Advice { span: item.table.span, message, rewrite })
}

fn rewrite(
    subject: &Subject,
    item: &crate::block::Item,
    keys: &str,
    calls: &Calls,
    same_result: bool,
) -> Option<Rewrite> {
    let text = subject.text;
    let (mut edits, mut list, mut parts) = (Vec::new(), keys.to_owned(), Vec::new());
    for (expr, call) in calls {
        let (function, value) = (text.of(call.name.span), subject.meaning(expr)?);
        let known = parts.iter().position(|known| *known == value);
        let name = text.fresh(&format!("{}_{}", function.to_lowercase(), known.unwrap_or(parts.len()) + 1));
        if known.is_none() {
            parts.push(value);
            list += &text.write(", {} AS {}", &[text.of(expr.span), &name]);
        }
        let combined = if call.name.first().is("COUNT") { text.write("SUM", &[]) } else { function.to_owned() };
        edits.push(replace(expr.span, format!("{combined}({name})")));
    }
    let (table, alias) = (text.of(item.table.span), quote_identifier(item.alias()?));
    edits.push(replace(
        item.table.span,
        text.write("(SELECT {} FROM {} GROUP BY {}) AS {}", &[&list, table, keys, &alias]),
    ));
    Some(Rewrite::tried("Aggregate in a subquery first", edits, same_result))
}
