//! A function that hides a filtered column: IFNULL with a fallback that fails the filter anyway, or any function
//! around a column that the table is clustered by.

use super::prelude::*;
use crate::outline::{is_literal, strict_operands};
use tabquery_expressions::{Expr, evaluate_constant};

pub const RULE: Rule = Rule { name: "hiddenFilter", title: "Filter on the bare column", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    subject
        .search(&subject.blocks)
        .flat_map(|block| &block.terms)
        .filter_map(|term| needless_fallback(subject, term.written).or_else(|| hidden_cluster(subject, term.written)))
        .for_each(report);
}

fn hidden_cluster(subject: &Subject, term: &ast::Expr) -> Option<Advice> {
    let [wrapper, other] = operands_of(term, BinaryOperator::Equal)?;
    let bound = subject
        .meaning(wrapper)
        .filter(|bound| bound.as_column().is_none() && subject.meaning(other).is_some_and(Expr::is_constant))?;
    let [column] = &bound.columns()[..] else { return None };
    let (table, _) = subject.statistics.origin(column)?.place().filter(|(table, at)| table.clustering.contains(at))?;
    let is_fallback = call_of(wrapper, "IFNULL COALESCE").is_some();
    (!is_fallback && !crate::pruning::prunes(subject, term, column, false)).then(|| {
        let message = format!(
            "`{}` is clustered by `{}`, but the expression around that column keeps this filter from skipping any block. \
             Compare the bare column with a constant, or cluster by a column that stores this expression.",
            table.name.table, column.name,
        );
        Advice { span: wrapper.span, message, rewrite: None }
    })
}

fn needless_fallback(subject: &Subject, term: &ast::Expr) -> Option<Advice> {
    let wrapper = strict_operands(term)?.into_iter().find(|operand| call_of(operand, "IFNULL COALESCE").is_some())?;
    let [column, fallback] = call_of(wrapper, "IFNULL COALESCE")?.arguments.as_slice() else { return None };
    let is_plain = subject.column(column)?.ty == subject.meaning(wrapper)?.ty
        && is_literal(fallback)
        && term.children().into_iter().all(|other| std::ptr::eq(other, wrapper) || is_literal(other));
    let mut on_null = subject.meaning(term).filter(|_| is_plain)?.clone();
    on_null.substitute(&mut |column| Some(Expr::null(column.ty.clone())));
    if evaluate_constant(&on_null, subject.environment).ok()?.as_bool() == Some(true) {
        return None;
    }
    let (text, name) = (subject.text, subject.text.excerpt(column.span));
    let message = format!(
        "The function around `{name}` hides the column, so this filter cannot skip data or run before an outer join. \
         Its fallback, `{}`, fails the test just as NULL does, so testing the bare column keeps the same rows.",
        text.excerpt(fallback.span),
    );
    let table = subject.stored(column).and_then(|stored| stored.place());
    let may_prune = table.is_some_and(|(table, _)| table.partitioning.is_some() || !table.clustering.is_empty());
    let make: fn(String, _, _) -> Rewrite = if may_prune { Rewrite::priced } else { Rewrite::new };
    let rewrite = make(format!("Test {name} itself"), vec![replace(wrapper.span, text.of(column.span))], true);
    Some(Advice { span: wrapper.span, message, rewrite: Some(rewrite) })
}
