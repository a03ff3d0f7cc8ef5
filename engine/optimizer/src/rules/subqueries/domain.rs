//! Runs a correlated subquery for all outer rows at once. The outer values that it uses, its domain,
//! are joined in at its leaves and carried up through every node, which then works per outer value.
//! After Neumann and Kemper, "Unnesting Arbitrary Queries".

use super::{add_keys, keep_empty_results};
use crate::rules::ctes;
use tabquery_columns::{Error, Result, Type};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_functions::Argument;
use tabquery_plan::{AggregateCall, ColumnSet, JoinKey, JoinKind, Node, Plan, SharedId, uses_any};

const NAME: &str = "outer rows";

pub(super) struct Domain {
    id: SharedId,
    /// The outer rows, under columns of their own.
    source: Plan,
    /// Each outer column, and the one of `source` that stands for it.
    shared: Vec<(Column, Column)>,
    /// The outer columns in the domain, its keys first.
    columns: Vec<Column>,
    column_set: ColumnSet,
    /// With a row number for its key, the domain is the outer rows; otherwise, their distinct values.
    is_numbered: bool,
}

/// The columns that stand for [`Domain::columns`] at some node.
type Bindings = Vec<Column>;

impl Domain {
    pub fn new(mut input: Plan, subquery: &Plan) -> Domain {
        let mut columns = subquery.outer_columns();
        let groups_exactly =
            |ty: &Type| ty.children().is_empty() && !matches!(ty, Type::Float64 | Type::Interval | Type::Json);
        let reads_rows = subquery.any(&|node| matches!(node, Node::Scan(_) | Node::Read { .. }));
        let is_numbered =
            !reads_rows || subquery.is_volatile() || !columns.iter().all(|column| groups_exactly(&column.ty));
        if is_numbered {
            columns.insert(0, Column::new("row", Type::Int64));
            input = input.then(Node::Number(columns[0].clone()));
        }
        // The nodes above go on using the input's columns, so those now come from reading it.
        let (source, copied) = input.duplicate();
        let shared = input.outputs().into_iter().map(|column| (column.clone(), copied[&column.id].clone())).collect();
        let column_set = columns.iter().map(|column| column.id).collect();
        Domain { id: SharedId::unique(), source, shared, columns, column_set, is_numbered }
    }

    fn keys<'a>(&self, bindings: &'a [Column]) -> impl Iterator<Item = Expr> + use<'a> {
        bindings.iter().take(if self.is_numbered { 1 } else { bindings.len() }).map(Column::expr)
    }

    fn same_keys(&self, left: &[Column], right: &[Column]) -> Result<Vec<Expr>> {
        let same = |(left, right)| JoinKey { left, right, nulls_match: !self.is_numbered }.into_term();
        self.keys(left).zip(self.keys(right)).map(same).collect()
    }

    fn read(&self, columns: Vec<(Column, Column)>) -> Plan {
        Plan::new(Node::Read { id: self.id, name: NAME.to_owned(), columns }, Vec::new())
    }

    fn instance(&self) -> (Plan, Bindings) {
        let pair = |column: &Column| {
            self.shared.iter().find(|(outer, _)| outer == column).map(|(_, source)| (column.twin(), source.clone()))
        };
        let pairs: Vec<(Column, Column)> = self.columns.iter().filter_map(pair).collect();
        let bindings: Bindings = pairs.iter().map(|(own, _)| own.clone()).collect();
        if self.is_numbered {
            return (self.read(pairs), bindings);
        }
        let mut keys = Vec::new();
        let distinct = add_keys(&mut keys, self.keys(&bindings));
        (self.read(pairs).then(Node::Aggregate { keys, calls: Vec::new() }), distinct)
    }

    pub fn join_back(self, kind: JoinKind, subquery: Plan, bindings: &[Column], condition: Vec<Expr>) -> Result<Plan> {
        let condition = [self.same_keys(&self.columns, bindings)?, condition].concat();
        let body = self.read(self.shared.clone()).join(kind, subquery, condition);
        Ok(Plan::new(Node::With { id: self.id, name: NAME.to_owned() }, vec![self.source, body]))
    }

    fn is_used_in(&self, plan: &Plan) -> bool {
        plan.any(&|node| node.exprs().into_iter().any(|expr| uses_any(expr, &self.column_set)))
    }

    fn binding<'a>(&'a self, bindings: &'a [Column]) -> impl FnMut(&Column) -> Option<Expr> + 'a {
        |column| self.columns.iter().position(|outer| outer == column).map(|at| bindings[at].expr())
    }

    /// Makes `plan` give its rows for every value of the domain, each with that value.
    pub fn push(&self, plan: &mut Plan) -> Result<Bindings> {
        if !self.is_used_in(plan) {
            let (rows, bindings) = self.instance();
            let is_unit = matches!(&plan.node, Node::Values { columns, rows } if columns.is_empty() && rows.len() == 1);
            *plan = if is_unit { rows } else { rows.join(JoinKind::Inner, plan.take(), Vec::new()) };
            return Ok(bindings);
        }
        match &mut plan.node {
            Node::Values { columns, rows } => {
                let inputs = vec![Plan::unit(); rows.len()];
                *plan =
                    Plan::new(Node::Union { columns: std::mem::take(columns), branches: std::mem::take(rows) }, inputs);
                self.push(plan)
            }
            Node::With { .. } if self.is_used_in(&plan.inputs[0]) => {
                ctes::inline(plan);
                self.push(plan)
            }
            Node::With { .. } => self.push(&mut plan.inputs[1]),
            Node::Recursive { .. } => Err(Error::unsupported("a recursive query that uses a column of an outer query")),
            Node::Aggregate { keys, .. } if keys.is_empty() => {
                let defaults = keep_empty_results(plan);
                let (grouped, (every_value, bindings)) = (self.push(plan)?, self.instance());
                *plan = every_value
                    .join(JoinKind::Left, plan.take(), self.same_keys(&bindings, &grouped)?)
                    .compute(defaults);
                Ok(bindings)
            }
            Node::Union { columns, branches } => {
                for (input, branch) in plan.inputs.iter_mut().zip(branches) {
                    let bindings = self.push(input)?;
                    branch.iter_mut().for_each(|expr| expr.substitute(&mut self.binding(&bindings)));
                    branch.extend(bindings.iter().map(Column::expr));
                }
                let bindings: Bindings = self.columns.iter().map(Column::twin).collect();
                columns.extend(bindings.clone());
                Ok(bindings)
            }
            Node::Join { .. } => self.push_into_join(plan),
            _ => self.push_into_input(plan),
        }
    }

    fn push_into_input(&self, plan: &mut Plan) -> Result<Bindings> {
        let bindings = self.push(&mut plan.inputs[0])?;
        plan.node.exprs_mut().into_iter().for_each(|expr| expr.substitute(&mut self.binding(&bindings)));
        match &mut plan.node {
            Node::Apply(_) => plan.inputs[1].substitute(&mut self.binding(&bindings)),
            Node::Window { partition_by: groups, .. } | Node::Limit { per: groups, .. } => {
                groups.extend(self.keys(&bindings))
            }
            Node::Aggregate { keys, calls } => {
                let mut grouped = add_keys(keys, self.keys(&bindings));
                for carried in &bindings[grouped.len()..] {
                    let any_value =
                        tabquery_aggregates::resolve("ANY_VALUE", &[Argument::expression(carried.ty.clone())])?;
                    calls.push(AggregateCall {
                        output: carried.twin(),
                        ..AggregateCall::new(any_value, vec![carried.expr()])
                    });
                    grouped.extend(calls.last().map(|call| call.output.clone()));
                }
                return Ok(grouped);
            }
            _ => {}
        }
        Ok(bindings)
    }

    fn push_into_join(&self, plan: &mut Plan) -> Result<Bindings> {
        let Node::Join { kind, condition } = &mut plan.node else { return Err(Error::internal("not a join")) };
        let left = self.push(&mut plan.inputs[0])?;
        condition.iter_mut().for_each(|term| term.substitute(&mut self.binding(&left)));
        if !matches!(kind, JoinKind::Right | JoinKind::Full) && !self.is_used_in(&plan.inputs[1]) {
            return Ok(left);
        }
        let right = self.push(&mut plan.inputs[1])?;
        condition.splice(0..0, self.same_keys(&left, &right)?);
        if !matches!(kind, JoinKind::Right | JoinKind::Full) {
            return Ok(left);
        }
        let either = |(left, right): (&Column, &Column)| {
            (left.twin(), Expr::new(ExprKind::Coalesce, vec![left.expr(), right.expr()], left.ty.clone()))
        };
        let merged: Vec<(Column, Expr)> = left.iter().zip(&right).map(either).collect();
        let bindings = merged.iter().map(|(column, _)| column.clone()).collect();
        *plan = plan.take().compute(merged);
        Ok(bindings)
    }
}
