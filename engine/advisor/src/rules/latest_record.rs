//! ROW_NUMBER that sorts each partition, only for its first row to be kept.

use super::prelude::*;
use crate::outline::terms_of;
use crate::text::{Edit, encloses};
use tabquery_expressions::ColumnId;

pub const RULE: Rule =
    Rule { name: "latestRecord", title: "Keep the top row with ARRAY_AGG", finder: Finder::Query(find) };

/// A call of ROW_NUMBER, and the condition that keeps only its 1s.
struct Ranking<'a> {
    block: &'a Block<'a>,
    call: &'a ast::Expr,
    window: &'a ast::Window,
    number: ColumnId,
    filter: &'a ast::Expr,
    /// The block that `filter` is in, which for QUALIFY is the same.
    filtering: &'a Block<'a>,
}

fn find(subject: &Subject, report: Report) {
    for (call, _) in subject.search(&subject.outline.exprs) {
        let Some(window) = call_of(call, "ROW_NUMBER").and_then(|call| call.over.as_ref()) else { continue };
        let Some(ranking) = ranking(subject, call, window).filter(|_| subject.reads_tables) else { continue };
        let message = "ROW_NUMBER sorts all the rows of a partition on one slot, which can fail with \"Resources exceeded\", \
            and then only the first is kept. `ARRAY_AGG(… ORDER BY … LIMIT 1)` holds one row for each group and gives \
            the same rows, except that it may break a tie differently.";
        let rewrite = rewrite(subject, &ranking).map(|edits| Rewrite::tried("Use ARRAY_AGG", edits, false));
        report(Advice { span: call.span, message: message.to_owned(), rewrite });
    }
}

fn ranking<'a>(subject: &'a Subject, call: &'a ast::Expr, window: &'a ast::Window) -> Option<Ranking<'a>> {
    let number = subject.column(call).filter(|_| !window.partition_by.is_empty() && !window.order_by.is_empty())?.id;
    let block = subject.blocks.iter().rfind(|block| encloses(block.query.span, call.span))?;
    let keeps_first = |term: &&ast::Expr| match subject.meaning(term).and_then(tabquery_plan::as_comparison) {
        Some((rank, operator, bound)) => {
            term.children().iter().any(|side| crate::outline::is_literal(side))
                && rank.as_column().is_some_and(|rank| subject.statistics.root(rank) == number)
                && matches!((operator, bound.as_int()), ("=" | "<=", Some(1)) | ("<", Some(2)))
        }
        None => false,
    };
    subject.blocks.iter().find_map(|filtering| {
        let qualify = filtering.select.and_then(|select| select.qualify.as_ref());
        let filter = filtering.filters.iter().copied().chain(qualify).flat_map(terms_of).find(keeps_first)?;
        Some(Ranking { block, call, window, number, filter, filtering })
    })
}

/// Puts the chosen rows in place of the table, under the same alias, so that the rest of the query stays as it is.
fn rewrite(subject: &Subject, ranking: &Ranking) -> Option<Vec<Edit>> {
    let Ranking { block, call, window, .. } = *ranking;
    let (text, select, [item]) = (subject.text, block.select?, block.items.as_slice()) else { return None };
    let is_simple = select.group_by.is_none()
        && block.calls(true).len() == 1
        && window
            .order_by
            .iter()
            .all(|key| key.direction.nulls_first.is_none() && !matches!(key.expr.kind, ExprKind::Integer(_)));
    item.plan.filter(|_| is_simple)?;

    let (table, end) = (item.table.span, select.filter.as_ref().map_or(item.table.span, |filter| filter.span));
    let alias = item.alias().filter(|alias| !alias.ends_with('*')).map_or_else(|| text.fresh("t"), quote_identifier);
    let mut fields: Vec<String> = Vec::new();
    for (name, column) in subject.mentions(block.query.span) {
        let is_kept = !encloses(call.span, name) && !encloses(table.to(end), name);
        fields.extend(item.name_of(&column).map(quote_identifier).filter(|field| is_kept && !fields.contains(field)));
    }
    let is_whole = !block.stars().is_empty() || fields.is_empty();
    let row = if is_whole { alias.clone() } else { text.write("STRUCT({})", &[&fields.join(", ")]) };
    let partition = window.partition_by.first()?.span.to(window.partition_by.last()?.span);
    let order = between(
        window.order_by.first()?.expr.span.start,
        text.before(between(window.span.end - 1, window.span.end)).end,
    );

    let outer = text.separator(text.before(table));
    let inner = if outer == " " { outer.clone() } else { outer.clone() + "  " };
    let (opening, closing) = if outer == " " { ("", "") } else { (&*inner, &*outer) };
    let head = "({}SELECT AS VALUE ARRAY_AGG({} ORDER BY {} LIMIT 1)[OFFSET(0)]{}FROM ";
    let mut edits = vec![insert(table.start, text.write(head, &[opening, &row, text.of(order), &inner]))];
    if item.table.alias.is_none() && is_whole && !text.of(table).ends_with(&alias) {
        edits.push(insert(table.end, text.write(" AS {}", &[&alias])));
    }
    let keyword = text.before(end);
    if select.filter.is_some() && outer != " " && text.separator(keyword) == outer {
        edits.push(insert(keyword.start, "  "));
    }
    let tail = text.write("GROUP BY {}{}) AS {}", &[text.of(partition), closing, &alias]);
    edits.push(text.append(end, text.before(table), &if outer == " " { tail } else { format!("  {tail}") }));
    edits.extend(without_number(subject, ranking)?);
    Some(edits)
}

/// Takes out the call and its filter. Where the number is still wanted, it becomes a 1.
fn without_number(subject: &Subject, ranking: &Ranking) -> Option<Vec<Edit>> {
    let Ranking { block, call, number, filter, filtering, .. } = *ranking;
    let (text, select) = (subject.text, block.select?);
    let remove_clause = |condition: Span| text.remove(text.before(condition).to(condition));
    if std::ptr::eq(block, filtering) {
        let mut edits =
            vec![remove_clause(select.qualify.as_ref().filter(|qualify| qualify.span == filter.span)?.span)];
        edits.extend((!encloses(filter.span, call.span)).then(|| replace(call.span, "1")));
        return Some(edits);
    }
    // Nothing else may see the rows that are numbered 2 and up.
    let is_source = |item: &crate::block::Item| match (&item.table.kind, item.plan.map(|plan| &plan.node)) {
        (ast::TableKind::Subquery(query), _) => std::ptr::eq(&**query, block.query),
        (_, Some(Node::Read { id, name, .. })) => {
            subject.ctes().any(|cte| std::ptr::eq(&cte.query, block.query) && cte.name.is(name))
                && subject.reads_of(*id) == 1
        }
        _ => false,
    };
    let is_direct =
        filtering.items.iter().any(is_source) && block.query.limit.is_none() && block.query.pipes.is_empty();
    let is_inner = filtering.items.iter().all(|item| item.is_inner());
    (is_direct && is_inner && select.qualify.is_none()).then_some(())?;

    let is_number = |column: &tabquery_expressions::Column| subject.statistics.root(column) == number;
    let is_shown = |star: &&ast::Star| {
        subject
            .trace
            .stars
            .get(&star.span)
            .into_iter()
            .flatten()
            .any(|each| each.value.as_column().is_some_and(is_number))
    };
    let uses = subject.mentions(subject.query.span).iter().filter(|(_, column)| is_number(column)).count();
    let alias = select.items.iter().find_map(|item| match item {
        ast::SelectItem::Expr(ast::Aliased { expr, alias }) if expr.span == call.span => alias.as_ref(),
        _ => None,
    });
    let is_unused = uses == 1 && filtering.select.is_some() && !filtering.stars().iter().any(is_shown);
    let Some(alias) = alias.filter(|_| is_unused) else { return Some(vec![replace(call.span, "1")]) };
    let mut edits = vec![text.remove_member(call.span.to(alias.span), ",")?];
    edits.push(text.remove_member(filter.span, "AND").unwrap_or_else(|| remove_clause(filter.span)));
    for name in filtering.stars().iter().flat_map(|star| &star.except).filter(|name| name.is(&alias.name)) {
        let whole = || text.remove(text.before(text.before(name.span)).to(text.after(name.span)));
        edits.push(text.remove_member(name.span, ",").unwrap_or_else(whole));
    }
    Some(edits)
}
