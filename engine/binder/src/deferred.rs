//! The parts of an expression that need a plan node: subqueries, aggregates, windows and values computed once.
//!
//! An expression is bound before it is known where in the plan it will stand. So such a part becomes a column
//! whose node waits here, until [`Binder::attach`] puts the nodes that some expressions need on top of a plan.

use crate::Binder;
use hashbrown::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use tabquery_columns::{Result, Span, fail};
use tabquery_expressions::{Column, ColumnId, Expr, ExprKind};
use tabquery_plan::{ColumnSet, MAX_DEPTH, Node, Plan, too_complex};
use tabquery_syntax::ast;

/// The state of one query.
#[derive(Default)]
pub(crate) struct Level {
    /// A column is made after those that it uses, so this order is one in which they can be computed.
    pub deferred: BTreeMap<ColumnId, Deferred>,
    /// The aggregates and windows that were deferred, by the [`fingerprint`]s of their expressions.
    calls: HashMap<u64, Vec<ColumnId>>,
    /// The WINDOW clause, with the windows that its entries extend merged in.
    pub windows: Vec<(ast::Ident, ast::Window)>,
    /// Calls of SQL functions that deferred something: name, arguments and result. Repeating one gives the same
    /// result, which lets GROUP BY recognize it.
    pub inlined: Vec<(String, Vec<Expr>, Expr)>,
}

pub(crate) struct Deferred {
    pub output: Column,
    /// The node, with a stand-in as its first input.
    pub plan: Plan,
    pub uses: Vec<Column>,
}

impl Deferred {
    pub fn is_aggregate(&self) -> bool {
        matches!(self.plan.node, Node::Aggregate { .. })
    }

    pub fn is_window(&self) -> bool {
        matches!(self.plan.node, Node::Window { .. })
    }
}

impl Level {
    pub fn defer(&mut self, output: Column, plan: Plan) -> Expr {
        let expr = output.expr();
        self.deferred.insert(output.id, Deferred { output, uses: plan.outer_columns(), plan });
        expr
    }

    /// Defers an aggregate or a window, unless one is waiting for which `is_same` holds.
    pub fn defer_call(&mut self, output: Column, node: Node, span: Span, is_same: fn(&Node, &Node) -> bool) -> Expr {
        let print = node.exprs().into_iter().map(fingerprint).fold(0, u64::wrapping_add);
        let alike = self.calls.entry(print).or_default();
        if let Some(known) =
            alike.iter().filter_map(|id| self.deferred.get(id)).find(|known| is_same(&known.plan.node, &node))
        {
            return known.output.expr();
        }
        alike.push(output.id);
        self.defer(output, Plan::unit().then(node).at(span))
    }

    /// A column that holds `value`.
    pub fn defer_value(&mut self, name: &str, value: Expr, span: Span) -> Expr {
        let output = Column::new(name, value.ty.clone());
        self.defer(output.clone(), Plan::unit().compute(vec![(output, value)]).at(span))
    }

    /// What a column of [`Level::defer_value`] holds; any other expression stands for itself.
    pub fn definition<'a>(&'a self, expr: &'a Expr) -> &'a Expr {
        match expr.as_column().and_then(|column| self.deferred.get(&column.id)).map(|each| &each.plan.node) {
            Some(Node::Compute(columns)) => &columns[0].1,
            _ => expr,
        }
    }

    /// The waiting nodes that `exprs` need, each after those that it needs itself.
    pub fn needed<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<&Deferred> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::new());
        if !self.deferred.is_empty() {
            exprs.into_iter().for_each(|expr| expr.for_each_column(&mut |column| open.push(column.id)));
        }
        while let Some(id) = open.pop() {
            if let Some(deferred) = self.deferred.get(&id)
                && found.insert(id)
            {
                open.extend(deferred.uses.iter().map(|column| column.id));
            }
        }
        found.iter().map(|id| &self.deferred[id]).collect()
    }

    /// Whether `expr`, or a node that it needs, uses one of `columns`.
    pub fn reaches(&self, expr: &Expr, columns: &ColumnSet) -> bool {
        let indirect = || self.needed([expr]).iter().flat_map(|each| &each.uses).any(|used| columns.contains(&used.id));
        tabquery_plan::uses_any(expr, columns) || indirect()
    }

    pub fn forbid_aggregates(&self, expr: &Expr, clause: &str) -> Result<()> {
        let Some(found) = self.needed([expr]).into_iter().find(|each| each.is_aggregate()) else { return Ok(()) };
        fail!(at found.plan.span, "Aggregate function {} not allowed in {clause}", found.output.name.to_uppercase())
    }

    pub fn forbid_windows(&self, expr: &Expr, clause: &str) -> Result<()> {
        let Some(found) = self.needed([expr]).into_iter().find(|each| each.is_window()) else { return Ok(()) };
        let hint = if matches!(clause, "WHERE clause" | "HAVING clause") { "; filter on it with QUALIFY" } else { "" };
        fail!(at found.plan.span, "Analytic function not allowed in {clause}{hint}")
    }

    /// Refuses what looks beyond one row.
    pub fn require_row_wise(&self, expr: &Expr, clause: &str) -> Result<()> {
        self.forbid_windows(expr, clause)?;
        self.forbid_aggregates(expr, clause)
    }
}

impl Binder<'_> {
    /// Puts on top of `plan` the nodes that `exprs` need. Any aggregates among them have been placed already.
    pub(crate) fn attach<'e>(&mut self, plan: Plan, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Plan> {
        self.level.inlined.clear();
        // Nodes of one rank do not use each other, so those that are alike can be one node.
        let mut ranks: HashMap<ColumnId, usize> = HashMap::new();
        let mut ranked: BTreeMap<usize, Vec<Plan>> = BTreeMap::new();
        for id in self.level.needed(exprs).iter().map(|each| each.output.id).collect::<Vec<_>>() {
            let Some(deferred) = self.level.deferred.remove(&id) else { continue };
            let rank = deferred.uses.iter().filter_map(|used| ranks.get(&used.id)).max().map_or(0, |below| below + 1);
            ranks.insert(id, rank);
            merge_into(ranked.entry(rank).or_default(), deferred.plan);
        }
        if ranked.values().map(Vec::len).sum::<usize>() > MAX_DEPTH {
            return Err(too_complex());
        }
        let stack = |below: Plan, mut node: Plan| {
            node.inputs[0] = below;
            node
        };
        Ok(ranked.into_values().flatten().fold(plan, stack))
    }
}

fn merge_into(nodes: &mut Vec<Plan>, mut new: Plan) {
    for known in nodes.iter_mut().take(MAX_DEPTH) {
        match (&mut known.node, &mut new.node) {
            (Node::Compute(columns), Node::Compute(more)) => columns.append(more),
            (
                Node::Window { partition_by, order_by, calls },
                Node::Window { partition_by: same_partition, order_by: same_order, calls: more },
            ) if partition_by == same_partition && order_by == same_order => calls.append(more),
            _ => continue,
        }
        known.span = known.span.zip(new.span).map(|(known, new)| known.to(new));
        return;
    }
    nodes.push(new);
}

/// Equality that overlooks which columns the two use for their own `Let`s.
pub(crate) fn equivalent(ours: &Expr, theirs: &Expr) -> bool {
    fn same(ours: &Expr, theirs: &Expr, locals: &mut Vec<(ColumnId, ColumnId)>) -> bool {
        let same_kind = match (&ours.kind, &theirs.kind) {
            (ExprKind::Let(our), ExprKind::Let(their)) => {
                locals.push((our.id, their.id));
                true
            }
            (ExprKind::Column(our), ExprKind::Column(their)) => {
                return our == their || locals.contains(&(our.id, their.id));
            }
            (our, their) => our == their && ours.ty == theirs.ty,
        };
        same_kind
            && ours.args.len() == theirs.args.len()
            && ours.args.iter().zip(&theirs.args).all(|(our, their)| same(our, their, locals))
    }
    same(ours, theirs, &mut Vec::new())
}

/// The same for expressions that are [`equivalent`], and seldom for others. It is made of their first few nodes.
pub(crate) fn fingerprint(expr: &Expr) -> u64 {
    let (mut hasher, mut left) = (DefaultHasher::new(), 32);
    expr.any(&mut |part| {
        match &part.kind {
            ExprKind::Column(column) => column.id.hash(&mut hasher),
            ExprKind::Field(index) => index.hash(&mut hasher),
            ExprKind::Literal(value) => (value.as_int(), value.as_bytes()).hash(&mut hasher),
            _ => {}
        }
        left -= 1;
        left == 0 || matches!(part.kind, ExprKind::Let(_))
    });
    hasher.finish()
}

/// Whether the lists are equivalent and give the same values every time.
pub(crate) fn interchangeable(ours: &[&Expr], theirs: &[&Expr]) -> bool {
    ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(our, their)| equivalent(our, their) && !our.is_volatile())
}
