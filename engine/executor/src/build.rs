//! Turns each node into its operator, and works out which columns flow between them.

use crate::key_filter::Pushed;
use crate::profile::Timer;
use crate::shared::SharedRows;
use crate::{Context, Profile, aggregate, join, limit, row_wise, scan, shared, sort, union, unnest, window};
use hashbrown::HashMap;
use std::rc::Rc;
use tabquery_columns::{Batch, Error, Result, Stream, Type, Vector};
use tabquery_expressions::{Column, Evaluator, Expr, Predicate};
use tabquery_keys::Keep;
use tabquery_plan::{Node, Plan, SharedId};

/// A node, with all that building its operator takes.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub plan: &'a Plan,
    pub profile: &'a Rc<Profile>,
    pub context: &'a Context,
    pub shared: &'a HashMap<SharedId, Rc<SharedRows>>,
}

impl Site<'_> {
    /// Batches of the `wanted` columns. Rows that a `pushed` filter rejects may be left out.
    pub fn build(self, wanted: &[Column], pushed: Vec<Pushed>) -> Result<Stream> {
        let stream = match &self.plan.node {
            Node::Scan(source) => scan::build(self, source, wanted, pushed),
            Node::Values { columns, rows } => row_wise::values(self, columns, rows, wanted),
            Node::Filter(terms) => row_wise::filter(self, terms, wanted, pushed),
            Node::Compute(columns) => row_wise::compute(self, columns, wanted, pushed),
            Node::Number(column) => row_wise::number(self, column, wanted),
            Node::Join { kind, condition } => join::build(self, kind, condition, wanted, pushed),
            Node::Unnest { .. } => unnest::build(self, wanted, pushed),
            Node::Aggregate { keys, calls } => aggregate::build(self, keys, calls, wanted, pushed),
            Node::Window { partition_by, order_by, calls } => {
                window::build(self, partition_by, order_by, calls, wanted)
            }
            Node::Sort { keys, keep, skip } => {
                sort::build(self, &[], keys, (*skip, keep.map_or(Keep::All, sort::keep_first)), wanted)
            }
            Node::Top { per, keys, count, with_ties } => sort::build(
                self,
                per,
                keys,
                (0, if *with_ties { Keep::Best } else { sort::keep_first(*count) }),
                wanted,
            ),
            Node::Limit { count, offset, per } => {
                limit::build(self, *offset..offset.saturating_add(*count), per, wanted)
            }
            Node::Union { columns, branches } => union::build(self, columns, branches, wanted, pushed),
            Node::With { id, .. } => shared::with(self, *id, wanted, pushed),
            Node::Read { id, columns, .. } => shared::read(self, *id, columns, wanted),
            Node::Recursive { id, columns, branches } => shared::recursive(self, *id, columns, branches, wanted),
            Node::Apply(_) => Err(Error::internal("a subquery was not turned into a join")),
        }?;
        Ok(if self.context.profile { self.profile.measure(stream, types_of(wanted)) } else { stream })
    }

    pub fn input(&self, at: usize) -> Site<'_> {
        Site { plan: &self.plan.inputs[at], profile: &self.profile.inputs[at], ..*self }
    }

    /// The columns to ask the only input for: the wanted ones that this node passes on, and those it uses.
    pub fn input_layout(&self, wanted: &[Column]) -> Vec<Column> {
        let defined = self.plan.node.defined();
        let mut layout = layout_of(wanted, self.plan.node.exprs());
        layout.retain(|column| !defined.contains(&column));
        layout
    }

    pub fn evaluators<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, layout: &[Column]) -> Result<Evaluators> {
        let compile = |expr: &Expr| Ok((Evaluator::new(expr, layout, &self.context.environment)?, self.timer(expr)));
        exprs.into_iter().map(compile).collect::<Result<_>>().map(Evaluators)
    }

    pub fn predicate(&self, terms: &[Expr], layout: &[Column]) -> Result<Selector> {
        let timer = if self.context.profile { self.timer(&Expr::and(terms.to_vec())) } else { Timer::default() };
        Ok(Selector(Predicate::new(terms, layout, &self.context.environment)?, timer))
    }

    pub fn timer(&self, expr: &Expr) -> Timer {
        if self.context.profile && !expr.args.is_empty() { self.profile.timer(expr) } else { Timer::default() }
    }

    /// The profile, if one is wanted.
    pub fn observer(&self) -> Option<Rc<Profile>> {
        self.context.profile.then(|| self.profile.clone())
    }
}

pub(crate) struct Selector(Predicate, Timer);

impl Selector {
    /// The rows that pass, ascending.
    pub fn select(&mut self, batch: &Batch) -> Result<Vec<u32>> {
        self.1.time(|| self.0.select(batch))
    }
}

pub(crate) struct Evaluators(Vec<(Evaluator, Timer)>);

impl Evaluators {
    pub fn run(&mut self, batch: &Batch) -> Result<Batch> {
        let columns = self.0.iter_mut().map(|(each, timer)| timer.time(|| each.run(batch))).collect::<Result<_>>()?;
        Ok(Batch::new(batch.rows, columns))
    }

    /// For keys, whose faults have to be raised.
    pub fn run_checked(&mut self, batch: &Batch) -> Result<Vec<Vector>> {
        self.0.iter_mut().map(|(each, timer)| timer.time(|| each.run_checked(batch))).collect()
    }
}

/// `columns` and those that `exprs` use, each once.
pub(crate) fn layout_of<'e>(columns: &[Column], exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Column> {
    let mut layout = columns.to_vec();
    exprs.into_iter().for_each(|expr| expr.for_each_column(&mut |column| layout.push(column.clone())));
    let mut seen = hashbrown::HashSet::new();
    layout.retain(|column| seen.insert(column.id));
    layout
}

/// Where each of `wanted` is in `layout`.
pub(crate) fn positions<'c>(wanted: &[Column], layout: impl IntoIterator<Item = &'c Column>) -> Result<Vec<usize>> {
    let known: HashMap<_, usize> = layout.into_iter().map(|column| column.id).zip(0..).collect();
    let missing = |column: &Column| Error::internal(format_args!("column {} is not produced", column.name));
    wanted.iter().map(|column| known.get(&column.id).copied().ok_or_else(|| missing(column))).collect()
}

pub(crate) fn types_of(columns: &[Column]) -> Vec<Type> {
    columns.iter().map(|column| column.ty.clone()).collect()
}
