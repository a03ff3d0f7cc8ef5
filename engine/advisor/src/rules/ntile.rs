//! NTILE over a whole table, which one slot has to sort.

use super::prelude::*;

pub const RULE: Rule = Rule { name: "ntile", title: "Use quantiles in place of NTILE", finder: Finder::Query(find) };

const MOST_QUANTILES: i64 = 100_000;

fn find(subject: &Subject, report: Report) {
    for (expr, _) in subject.search(&subject.outline.exprs) {
        let Some(call) = call_of(expr, "NTILE") else { continue };
        let is_whole = |window: &&ast::Window| window.partition_by.is_empty() && window.base.is_none();
        let Some(window) = call.over.as_ref().filter(is_whole).filter(|_| subject.reads_tables) else { continue };
        let message = "NTILE without PARTITION BY sorts every row on one slot, which on a large table fails with \
            \"Resources exceeded\". Comparing each row with the boundaries from APPROX_QUANTILES needs no sort, but the \
            groups are only about equal in size, and equal values always share one.";
        report(Advice { span: expr.span, message: message.to_owned(), rewrite: rewrite(subject, expr, call, window) });
    }
}

/// A row's group is the first boundary after the minimum that its value does not exceed. NULL sorts lowest.
fn rewrite(subject: &Subject, expr: &ast::Expr, call: &ast::Call, window: &ast::Window) -> Option<Rewrite> {
    let block = subject.blocks.iter().find(|block| block.calls(true).iter().any(|(each, _)| each.span == expr.span))?;
    let (text, select, [key], [groups]) = (subject.text, block.select?, &window.order_by[..], &call.arguments[..])
    else {
        return None;
    };
    let from = select.from.as_ref().filter(|_| select.group_by.is_none() && select.qualify.is_none())?.span;
    subject.meaning(groups)?.as_literal()?.as_int().filter(|groups| (1..=MOST_QUANTILES).contains(groups))?;
    let rows = text.of(select.filter.as_ref().map_or(from, |filter| from.to(filter.span)));
    let (value, groups) = (text.operand(&key.expr), text.operand(groups));
    let [bounds, bound, place] = ["bounds", "bound", "place"].map(|name| text.fresh(name));
    let flip = if key.direction.descending { format!("{groups} + 1 - ") } else { String::new() };
    let label = "(SELECT {}IFNULL(MIN({}), 1) FROM UNNEST({}) AS {} WITH OFFSET AS {} WHERE {} > 0 AND {} <= {})";
    let join =
        text.write("CROSS JOIN (SELECT APPROX_QUANTILES({}, {}) AS {} FROM {})", &[&value, &groups, &bounds, rows]);
    let mut edits = vec![
        replace(expr.span, text.write(label, &[&flip, &place, &bounds, &bound, &place, &place, &value, &bound])),
        text.append(from, text.before(from), &join),
    ];
    for star in block.stars().into_iter().filter(|star| star.base.is_none()) {
        edits.push(match star.except.last() {
            Some(last) => insert(last.span.end, format!(", {bounds}")),
            None => insert(star.span.start + 1, text.write(" EXCEPT ({})", &[&bounds])),
        });
    }
    Some(Rewrite::tried("Use APPROX_QUANTILES", edits, false))
}
