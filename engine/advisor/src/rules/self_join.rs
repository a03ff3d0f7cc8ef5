//! A table joined to itself to see a neighbouring row, earlier rows, or its group's total.

use super::prelude::*;
use crate::outline::is_inequality;

pub const RULE: Rule =
    Rule { name: "selfJoin", title: "Use a window function, not a self-join", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    for block in subject.search(&subject.blocks) {
        for (at, item) in block.items.iter().enumerate().skip(1) {
            let Some((purpose, window)) = (0..at).find_map(|earlier| window_for(subject, block, [earlier, at])) else {
                continue;
            };
            let message = format!(
                "This joins a table to itself to find {purpose}, which reads and shuffles it twice. A window function \
                 such as `{window}` does that in one pass, though it treats gaps, ties and NULL keys differently."
            );
            report(Advice { span: item.join.map_or(item.table.span, |join| join.span), message, rewrite: None });
        }
    }
}

/// What the join of two items is for, and the window function that does the same.
fn window_for(subject: &Subject, block: &Block, items: [usize; 2]) -> Option<(&'static str, String)> {
    let statistics = &subject.statistics;
    let same_column = |columns: &[&tabquery_expressions::Column]| {
        let [ours, theirs] = [statistics.origin(columns.first()?)?, statistics.origin(columns.last()?)?];
        (columns.len() == 2 && ours.is(&theirs)).then(|| quote_identifier(&ours.field.column.name))
    };
    let keys = block.keys.iter().filter(|key| key.items == items);
    let partition: Vec<String> = keys.filter_map(|key| same_column(&key.columns)).collect();
    let partition =
        if partition.is_empty() { String::new() } else { format!("PARTITION BY {} ", partition.join(", ")) };
    let source = |at: usize| Some(statistics.source_of(block.items[at].plan?, &mut Vec::new()));
    let sources = [source(items[0])?, source(items[1])?];
    for (rows, totals) in [(sources[0], sources[1]), (sources[1], sources[0])] {
        if let (Node::Scan(_), Node::Aggregate { calls, .. }) = (&rows.node, &totals.node)
            && matches!(statistics.source_of(&totals.inputs[0], &mut Vec::new()).node, Node::Scan(_))
            && let Some(call) = calls.first().filter(|_| !partition.is_empty())
        {
            return Some((
                "each row's group totals",
                format!("{}(…) OVER ({})", call.function.name(), partition.trim_end()),
            ));
        }
    }
    for term in
        block.terms.iter().filter(|term| term.items.len() == 2 && items.iter().all(|item| term.items.contains(item)))
    {
        let ExprKind::Binary { operator, left, right } = &term.written.kind else { continue };
        let columns = subject.meaning(term.written)?.columns();
        let Some(order) = same_column(&Vec::from_iter(&columns)) else { continue };
        if *operator == BinaryOperator::Equal && [left, right].into_iter().any(|side| is_step(side)) {
            return Some(("the row before or after", format!("LAG(…) OVER ({partition}ORDER BY {order})")));
        }
        // Pairs that are listed, or grouped by both sides, are what the query is after.
        let sides = block.group_keys(subject).into_iter().flatten().flat_map(|key| key.columns());
        let sides: Vec<usize> = sides.filter_map(|column| block.owner(&column)).collect();
        let is_direct = !partition.is_empty() || block.items.len() == 2;
        if is_direct && is_inequality(*operator) && sides.contains(&items[0]) != sides.contains(&items[1]) {
            let name =
                block.calls(false).first().map_or("SUM".to_owned(), |(_, call)| call.name.to_string().to_uppercase());
            return Some(("the rows before or after", format!("{name}(…) OVER ({partition}ORDER BY {order})")));
        }
    }
    None
}

fn is_step(side: &ast::Expr) -> bool {
    let steps = "DATE_ADD DATE_SUB DATE_DIFF DATETIME_ADD DATETIME_SUB TIMESTAMP_ADD TIMESTAMP_SUB";
    [BinaryOperator::Add, BinaryOperator::Subtract].into_iter().any(|operator| operands_of(side, operator).is_some())
        || call_of(side, steps).is_some()
}
