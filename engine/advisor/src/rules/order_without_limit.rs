//! A final sort of every row, which one slot has to do alone.

use super::prelude::*;

pub const RULE: Rule =
    Rule { name: "orderWithoutLimit", title: "Add a LIMIT to ORDER BY", finder: Finder::Query(find) };

const SHOWN_ROWS: f64 = 1000.0;

fn find(subject: &Subject, report: Report) {
    let (text, plan) = (subject.text, &subject.bound.plan);
    let extent = subject.statistics.size(plan);
    let is_grouped = matches!(subject.statistics.source_of(plan, &mut Vec::new()).node, Node::Aggregate { .. });
    if !subject.is_shown() || !extent.grows || is_grouped && extent.rows <= SHOWN_ROWS {
        return;
    }
    for (query, _) in subject.outline.queries.iter().filter(|(_, place)| *place == Place::Outermost) {
        let (span, clause) = match (query.pipes.last(), &query.order_by, &query.limit) {
            (Some(ast::Pipe { kind: ast::PipeKind::OrderBy(_), span }), ..) => (*span, "|> LIMIT 1000"),
            (None, Some(order_by), None) => (order_by.span, "LIMIT 1000"),
            _ => continue,
        };
        let message = format!(
            "The last step of this sort puts every row, up to {} now, on one slot, which on a large result fails with \
             \"Resources exceeded\". If you need only the first rows, add a LIMIT, so that each slot keeps just that many; \
             the bytes billed stay the same.",
            count(extent.rows)
        );
        let edits = vec![text.append(span, span, &text.write(clause, &[]))];
        report(Advice { span, message, rewrite: Some(Rewrite::new("Keep the first 1,000 rows", edits, false)) });
    }
}
