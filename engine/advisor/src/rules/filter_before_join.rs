//! A WHERE condition on the optional side of a LEFT JOIN, which drops the very rows that LEFT kept.

use super::prelude::*;
use crate::outline::strict_operands;

pub const RULE: Rule = Rule { name: "filterBeforeJoin", title: "Filter before the join", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    for block in subject.search(&subject.blocks) {
        (1..block.items.len()).filter_map(|at| advise(subject, block, at)).for_each(&mut *report);
    }
}

fn advise(subject: &Subject, block: &Block, at: usize) -> Option<Advice> {
    let (text, item) = (subject.text, &block.items[at]);
    let join = item.join.filter(|join| join.kind == ast::JoinKind::Left && item.plan.is_some())?;
    let is_optional =
        |operand: &ast::Expr| subject.column(operand).is_some_and(|column| block.owner(column) == Some(at));
    let mut filters = block.terms.iter().filter(|term| term.is_filter && term.items == [at]).map(|term| term.written);
    let term =
        filters.find(|term| strict_operands(term).is_some_and(|operands| operands.into_iter().any(is_optional)))?;
    let message = format!(
        "As written, this condition waits for the LEFT JOIN and then drops every row that had no match in {}, so the \
         join keeps them for nothing. Write INNER JOIN, which lets the filter shrink the table first; if you meant to \
         keep those rows, move the condition into ON.",
        item.title(),
    );
    let keywords = between(join.span.start, item.table.span.start);
    let mut edits = vec![replace(text.find(keywords, "LEFT")?, text.write("INNER", &[]))];
    edits.extend(text.find(keywords, "OUTER").map(|outer| text.remove(outer)));
    let has_condition = join.condition != ast::JoinCondition::None;
    Some(Advice {
        span: term.span,
        message,
        rewrite: has_condition.then(|| Rewrite::new("Write INNER JOIN", edits, true)),
    })
}
