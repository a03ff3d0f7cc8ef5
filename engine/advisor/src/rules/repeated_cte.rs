//! A WITH query that is read three times, or twice if it does real work. BigQuery may run it for each reader.

use super::prelude::*;
use crate::text::encloses;
use tabquery_plan::Plan;

pub const RULE: Rule =
    Rule { name: "repeatedCte", title: "Store a reused WITH query in a temporary table", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    subject.bound.plan.visit(&mut |plan| _ = advise(subject, plan).map(&mut *report));
}

fn advise(subject: &Subject, with: &Plan) -> Option<Advice> {
    let Node::With { id, name } = &with.node else { return None };
    let definition = &with.inputs[0];
    let is_work =
        |node: &Node| matches!(node, Node::Aggregate { .. } | Node::Join { .. } | Node::Window { .. } | Node::Apply(_));
    let cte = subject.ctes().find(|cte| Some(cte.name.span) == with.span)?;
    let reads = subject.reads_of(*id);
    if reads < if definition.any(&is_work) { 2 } else { 3 } || !subject.statistics.size(definition).grows {
        return None;
    }
    let has_arrays = definition.outputs().iter().any(|column| column.ty.contains(&|ty| ty.element().is_some()));
    // A table keeps no order and no NULL array, and computes RAND() once for all readers.
    let same_result =
        !has_arrays && !definition.is_volatile() && cte.query.order_by.is_none() && cte.query.limit.is_none();
    let message = format!(
        "`{name}` is read {reads} times, and BigQuery may compute it anew each time, since WITH only names a query. A \
         temporary table computes it once, which saves slot time, though reading that table is billed too{}.",
        if same_result { "" } else { " and it keeps no order, no NULL array and only one draw of random values" },
    );
    Some(Advice { span: cte.name.span, message, rewrite: rewrite(subject, cte, definition, same_result) })
}

fn rewrite(subject: &Subject, cte: &ast::Cte, definition: &Plan, same_result: bool) -> Option<Rewrite> {
    let (text, statement) = (subject.text, subject.statement.span);
    let with = subject.query.with.as_ref().filter(|with| !with.recursive && subject.is_shown())?;
    let at = with.tables.iter().position(|each| each.span == cte.span)?;
    // The new table would hide one of its name from earlier WITH queries and from later statements.
    let is_hiding = [between(0, cte.span.start), between(statement.end, u32::MAX)]
        .iter()
        .any(|others| text.find(*others, &cte.name.name).is_some());
    (!is_hiding).then_some(())?;
    let reads_earlier = definition.any(&|node| matches!(node, Node::Read { name, .. } if with.tables[..at].iter().any(|earlier| earlier.name.is(name))));
    let body = between(text.after(text.after(cte.name.span)).start, cte.span.end);
    let earlier = if reads_earlier {
        format!("{} ", text.of(between(with.span.start, with.tables[at - 1].span.end)))
    } else {
        String::new()
    };
    let create = text.write("CREATE TEMP TABLE {} AS {}{};\n", &[text.of(cte.name.span), &earlier, text.of(body)]);
    let removal = text
        .remove_member(cte.span, ",")
        .unwrap_or_else(|| replace(between(with.span.start, text.after(with.span).start), ""));
    encloses(statement, removal.span).then(|| {
        Rewrite::tried("Make it a temporary table", vec![insert(statement.start, create), removal], same_result)
    })
}
