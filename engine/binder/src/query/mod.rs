//! Queries. This file binds the clauses that any kind of query may have: WITH, ORDER BY, LIMIT and pipes.

mod group;
mod pipe;
mod regroup;
mod select;
mod select_list;
mod set_operation;
mod with;

pub(crate) use with::Cte;

use crate::Binder;
use crate::limits::QUERY_COST;
use crate::operand::Operand;
use crate::scope::{Item, Names, Relation};
use tabquery_columns::{Result, fail};
use tabquery_plan::{Direction, Node, Plan, SortExpr};
use tabquery_syntax::ast::{self, QueryBody};

impl Binder<'_> {
    /// The result's names are its columns, or its one value, and nothing else.
    pub(crate) fn query(&mut self, query: &ast::Query) -> Result<Relation> {
        self.query_defining(query, None)
    }

    /// `recursive` is the position of the CTE whose whole definition this query is, if it may refer to itself.
    fn query_defining(&mut self, query: &ast::Query, recursive: Option<usize>) -> Result<Relation> {
        let bind = |binder: &mut Self| {
            let outer_ctes = binder.text.ctes.len();
            let result = binder.query_with_ctes(query, recursive);
            let definitions = binder.end_ctes(outer_ctes);
            let Relation { plan, names } = result?;
            let plan = binder.wrap_in_definitions(plan, definitions)?;
            Ok(Relation::new(plan, Names::of_outputs(names.outputs(), names.value.is_some())))
        };
        self.deeper(QUERY_COST, |binder| binder.on_new_level(bind)).map_err(|error| error.at(query.span))
    }

    fn query_with_ctes(&mut self, query: &ast::Query, recursive: Option<usize>) -> Result<Relation> {
        if let Some(with) = &query.with {
            self.define_ctes(with)?;
        }
        let recursive =
            recursive.filter(|_| query.order_by.is_none() && query.limit.is_none() && query.pipes.is_empty());
        let mut order_by = query.order_by.as_ref();
        let mut result = match &query.body {
            QueryBody::Select(select) => self.select(select, order_by.take())?,
            QueryBody::Nested(inner) => self.query_defining(inner, recursive)?,
            QueryBody::From(table) => self.bind_table(table)?,
            QueryBody::SetOperation { operator, inputs } => self.set_operation(operator, inputs, recursive)?,
        };
        if let Some(order_by) = order_by {
            result = self.sort(result, order_by)?;
        }
        if let Some(limit) = &query.limit {
            result = self.limit(result, limit)?;
        }
        for pipe in &query.pipes {
            result = self.pipe(result, pipe).map_err(|error| error.at(pipe.span))?;
            self.budget.depths.check(&result.plan)?;
        }
        Ok(result)
    }

    /// An ORDER BY that sees only the columns of `input`.
    fn sort(&mut self, input: Relation, order_by: &ast::OrderBy) -> Result<Relation> {
        let keys = self.within(&input.names, |binder| binder.sort_keys(order_by, &input.names.outputs()))?;
        keys.iter().try_for_each(|key| self.level.forbid_aggregates(&key.expr, "this ORDER BY clause"))?;
        Ok(Relation { plan: self.sorted(input.plan, keys)?.at(order_by.span), ..input })
    }

    fn sorted(&mut self, plan: Plan, keys: Vec<SortExpr>) -> Result<Plan> {
        Ok(self.attach(plan, keys.iter().map(|key| &key.expr))?.then(Node::Sort { keys, keep: None, skip: 0 }))
    }

    /// A number stands for one of `columns`.
    fn sort_keys(&mut self, order_by: &ast::OrderBy, columns: &[Item]) -> Result<Vec<SortExpr>> {
        let key = |item: &ast::OrderItem| {
            let operand = match ordinal(&item.expr, columns.len(), "ORDER BY")? {
                Some(at) => columns[at].operand(item.expr.span),
                None => self.operand(&item.expr)?,
            };
            sort_key(operand, item.direction, "ORDER BY")
        };
        order_by.items.iter().map(key).collect()
    }

    fn limit(&mut self, input: Relation, limit: &ast::Limit) -> Result<Relation> {
        let count = self.count(&limit.count, "LIMIT")?;
        let offset = limit.offset.as_ref().map_or(Ok(0), |offset| self.count(offset, "OFFSET"))?;
        Ok(Relation { plan: input.plan.then(Node::Limit { count, offset, per: Vec::new() }).at(limit.span), ..input })
    }
}

/// The position that `expr` means, if it is a column number.
fn ordinal(expr: &ast::Expr, columns: usize, clause: &str) -> Result<Option<usize>> {
    let ast::ExprKind::Integer(number) = expr.kind else { return Ok(None) };
    match usize::try_from(number) {
        Ok(number) if (1..=columns).contains(&number) => Ok(Some(number - 1)),
        _ => {
            fail!(at expr.span, "{clause} column number {number} is out of range; column numbers go from 1 to {columns}")
        }
    }
}

pub(crate) fn sort_key(key: Operand, direction: ast::Direction, clause: &str) -> Result<SortExpr> {
    if !key.ty().is_orderable() {
        fail!(at key.span, "{clause} does not support expressions of type {}", key.ty());
    }
    let nulls_first = direction.nulls_first.unwrap_or(!direction.descending);
    Ok(SortExpr { expr: key.expr, direction: Direction { descending: direction.descending, nulls_first } })
}
