//! A record of what the parts of a query's own text were bound to, for tools that talk about that text.

use crate::Binder;
use crate::scope::Item;
use hashbrown::HashMap;
use std::rc::Rc;
use tabquery_columns::{Result, Span};
use tabquery_expressions::Expr;
use tabquery_plan::{Plan, Query};
use tabquery_syntax::ast;

/// Everything is found by its span.
#[derive(Default)]
pub struct Trace {
    /// Before any coercion. An aggregate, a window or a subquery is the column that holds it.
    pub exprs: HashMap<Span, Expr>,
    /// The items of FROM clauses, but not their joins.
    pub tables: HashMap<Span, TracedTable>,
    /// What each star stands for, after EXCEPT.
    pub stars: HashMap<Span, Vec<TracedColumn>>,
    copied_nodes: usize,
}

/// Each part is copied once for every part around it, so a trace of a huge query stops here and is incomplete.
const MAX_COPIED_NODES: usize = 200_000;

impl Trace {
    pub(crate) fn add_expr(&mut self, span: Span, expr: &Expr) {
        if self.copied_nodes < MAX_COPIED_NODES || expr.args.is_empty() {
            self.copied_nodes += expr.size();
            self.exprs.insert(span, expr.clone());
        }
    }

    /// The first record of a span stands.
    pub(crate) fn add_table(&mut self, span: Span, plan: Option<&Plan>, columns: &[Item]) {
        if self.copied_nodes < MAX_COPIED_NODES && !self.tables.contains_key(&span) {
            let size = |plan: &Plan| {
                1 + plan.node.defined().len() + plan.node.exprs().into_iter().map(Expr::size).sum::<usize>()
            };
            plan.inspect(|plan| plan.visit(&mut |plan| self.copied_nodes += size(plan)));
            self.tables.insert(span, TracedTable { plan: plan.cloned(), columns: traced(columns) });
        }
    }
}

pub struct TracedTable {
    /// An array has none, and is among the trace's expressions.
    pub plan: Option<Plan>,
    pub columns: Vec<TracedColumn>,
}

pub struct TracedColumn {
    pub name: Rc<str>,
    pub value: Expr,
}

pub(crate) fn traced(items: &[Item]) -> Vec<TracedColumn> {
    items.iter().map(|item| TracedColumn { name: item.name.clone(), value: item.expr.clone() }).collect()
}

impl Binder<'_> {
    /// As [`Binder::bind_query`], with a record of its parts.
    pub fn trace_query(&mut self, query: &ast::Query) -> Result<(Query, Trace)> {
        self.trace = Some(Trace::default());
        Ok((self.bind_query(query)?, self.trace.take().unwrap_or_default()))
    }

    /// The record to add to, if one is kept and the text being bound is the statement's own.
    pub(crate) fn trace(&mut self) -> Option<&mut Trace> {
        if self.in_statement() { self.trace.as_mut() } else { None }
    }
}
