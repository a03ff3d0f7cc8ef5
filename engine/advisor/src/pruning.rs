//! Which scans could skip partitions or shards, and the conditions that bear on that.

use crate::block::Block;
use crate::subject::Subject;
use tabquery_columns::Span;
use tabquery_expressions::{Column, Expr, evaluate_constant};
use tabquery_plan::{ColumnSet, Node, RangeTest, Scan, ScanColumn, ScanField, implied_by};
use tabquery_storage::Partitioning;
use tabquery_syntax::ast;

/// A condition, as written, that mentions a column which decides what is read.
pub struct KeyTerm<'a> {
    /// Where the table is named.
    pub scan: Span,
    pub block: &'a Block<'a>,
    pub written: &'a ast::Expr,
    pub is_filter: bool,
    pub key: &'a Column,
    pub is_suffix: bool,
}

/// The columns that a filter can prune it by, the table suffix first.
pub fn keys_of(scan: &Scan) -> Vec<&ScanColumn> {
    let is_key = |each: &&ScanColumn| match (&each.field, scan.shards().first()) {
        (ScanField::Stored(_), Some(shard)) => {
            let column = shard.table.partitioning.as_ref().and_then(Partitioning::column);
            column.is_some() && each.position_in(&shard.table) == column
        }
        (field, _) => matches!(field, ScanField::TableSuffix | ScanField::IngestionTime),
    };
    scan.columns.iter().rev().filter(is_key).collect()
}

/// The scans that have such columns and cost something, as they were bound.
pub fn prunable_scans<'a>(subject: &Subject<'a>) -> Vec<(Span, &'a Scan)> {
    let mut scans = Vec::new();
    subject.bound.plan.visit(&mut |plan| {
        if let (Some(span), Node::Scan(scan)) = (plan.span, &plan.node)
            && !keys_of(scan).is_empty()
        {
            scans.push((span, scan));
        }
    });
    let is_paid = |scan: &Scan| scan.columns.iter().any(|each| matches!(each.field, ScanField::Stored(_)));
    scans.retain(|(span, scan)| subject.billed_scans(*span, scan).into_iter().any(is_paid));
    scans
}

fn can_prune(terms: &[Expr], key: &Column, is_suffix: bool, subject: &Subject) -> bool {
    match is_suffix {
        true => terms.iter().any(|term| implied_by(term, &ColumnSet::from_iter([key.id])).is_some()),
        false => RangeTest::new(terms, key, subject.environment).is_useful(),
    }
}

/// Whether a filter that prunes reaches every use of the scan at `span`.
pub fn is_pruned(subject: &Subject, span: Span, scan: &Scan) -> bool {
    subject.billed_scans(span, scan).into_iter().all(|billed| {
        let prunes =
            |key: &ScanColumn| can_prune(&billed.filters, &key.column, key.field == ScanField::TableSuffix, subject);
        keys_of(billed).into_iter().any(prunes)
    })
}

/// The conditions on the keys of any scan, apart from those that join it to another table.
pub fn key_terms<'a>(subject: &'a Subject) -> Vec<KeyTerm<'a>> {
    let mut found = Vec::new();
    for block in &subject.blocks {
        for term in
            block.terms.iter().filter(|term| term.items.len() == 1 || matches!(term.written.kind, ast::ExprKind::Or(_)))
        {
            let key = crate::outline::parts_of(term.written).into_iter().find_map(|part| {
                let stored = subject.stored(part)?;
                let is_key = keys_of(stored.scan).into_iter().any(|key| key.column == stored.field.column);
                is_key.then_some((stored.span, subject.column(part)?, stored.field.field == ScanField::TableSuffix))
            });
            found.extend(key.map(|(scan, key, is_suffix)| KeyTerm {
                scan,
                block,
                written: term.written,
                is_filter: term.is_filter,
                key,
                is_suffix,
            }));
        }
    }
    found
}

/// Whether `term` prunes by `key`, wherever it reaches the scan.
pub fn prunes(subject: &Subject, term: &ast::Expr, key: &Column, is_suffix: bool) -> bool {
    fn fold(expr: &mut Expr, subject: &Subject) {
        match expr.is_constant().then(|| evaluate_constant(expr, subject.environment)) {
            Some(Ok(value)) => *expr = Expr::literal(value, expr.ty.clone()),
            _ => expr.args.iter_mut().for_each(|arg| fold(arg, subject)),
        }
    }
    subject.meaning(term).filter(|bound| !bound.calls_foreign()).cloned().is_some_and(|mut bound| {
        fold(&mut bound, subject);
        can_prune(&[bound], key, is_suffix, subject)
    })
}
