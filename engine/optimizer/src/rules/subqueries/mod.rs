//! Turns every subquery into a join, outermost first, so that none runs once per row.
//!
//! Most correlation is a few terms that can be lifted into the join's condition (`lift`). Anything
//! else is run once for the set of all outer values, and joined back (`domain`).

mod domain;
mod lift;

use super::Rule;
use domain::Domain;
use hashbrown::HashMap;
use tabquery_columns::{Result, Type};
use tabquery_expressions::{Column, ColumnId, Expr, ExprKind};
use tabquery_functions::Argument;
use tabquery_plan::{AggregateCall, ApplyKind, ColumnSet, JoinKind, Node, Plan};

pub const SUBQUERIES_TO_JOINS: Rule = Rule {
    name: "subqueries_to_joins",
    why: "A subquery runs once, as a join, and not once for each row that uses it.",
    required: true,
    apply: |query, _| {
        if !query.plan.any(&|node| matches!(node, Node::Apply(_))) {
            return Ok(false);
        }
        let mut required = columns_only_required(&query.plan);
        query.columns.iter().for_each(|column| _ = required.remove(&column.id));
        rewrite(&mut query.plan, &required).map(|()| true)
    },
};

/// The columns whose only use is as a term of a filter, where NULL is as good as FALSE.
fn columns_only_required(plan: &Plan) -> ColumnSet {
    let mut only_required: HashMap<ColumnId, bool> = HashMap::new();
    plan.visit(&mut |plan| {
        for expr in plan.node.exprs() {
            let is_term = matches!(plan.node, Node::Filter(_)) && expr.as_column().is_some();
            expr.for_each_column(&mut |column| *only_required.entry(column.id).or_insert(true) &= is_term);
        }
        if let Node::Read { columns, .. } = &plan.node {
            only_required.extend(columns.iter().map(|(_, read)| (read.id, false)));
        }
    });
    only_required.into_iter().filter(|(_, only)| *only).map(|(id, _)| id).collect()
}

fn rewrite(plan: &mut Plan, required: &ColumnSet) -> Result<()> {
    while let Node::Apply(kind) = &plan.node {
        let (kind, span) = (kind.clone(), plan.span);
        let (input, subquery) = (plan.inputs[0].take(), plan.inputs[1].take());
        *plan = match kind {
            ApplyKind::Scalar { output, value } => scalar(input, subquery, output, value)?,
            ApplyKind::Exists { output } => exists(input, subquery, output)?,
            ApplyKind::In { output, needle, item } => {
                let is_required = required.contains(&output.id);
                membership(input, subquery, output, [needle, item], is_required)?
            }
            ApplyKind::Lateral { outer, condition } => {
                join(input, subquery, if outer { JoinKind::Left } else { JoinKind::Inner }, condition)?
            }
        };
        plan.span = plan.span.or(span);
    }
    plan.inputs.iter_mut().try_for_each(|input| rewrite(input, required))
}

/// Joins each row of `input` with the rows that `subquery` gives for it.
fn join(input: Plan, mut subquery: Plan, kind: JoinKind, condition: Vec<Expr>) -> Result<Plan> {
    let outer: ColumnSet = subquery.outer_columns().iter().map(|column| column.id).collect();
    let mut lifted = subquery.clone();
    if let Some(terms) = lift::lift(&mut lifted, &outer)? {
        return Ok(input.join(kind, lifted, [terms, condition].concat()));
    }
    let domain = Domain::new(input, &subquery);
    let bindings = domain.push(&mut subquery)?;
    domain.join_back(kind, subquery, &bindings, condition)
}

fn exists(input: Plan, mut subquery: Plan, mark: Column) -> Result<Plan> {
    while matches!(subquery.node, Node::Compute(_) | Node::Sort { .. } | Node::Limit { count: 1.., offset: 0, .. }) {
        subquery = subquery.inputs[0].take();
    }
    if subquery.outer_columns().is_empty() {
        subquery = subquery.then(Node::Limit { count: 1, offset: 0, per: Vec::new() });
    }
    join(input, subquery, JoinKind::Mark { mark, null_aware: false }, Vec::new())
}

fn membership(input: Plan, subquery: Plan, mark: Column, [needle, item]: [Expr; 2], is_required: bool) -> Result<Plan> {
    // As columns, the two are a join key even if one is a constant.
    let (needle_column, item_column) =
        (Column::new(&needle.to_string(), needle.ty.clone()), Column::new(&item.to_string(), item.ty.clone()));
    let (input, subquery) =
        (input.compute(vec![(needle_column.clone(), needle)]), subquery.compute(vec![(item_column.clone(), item)]));
    let is_simple =
        subquery.outer_columns().is_empty() && item_column.ty.fields().is_empty() && item_column.ty == needle_column.ty;
    if is_required || is_simple {
        let equal = Expr::call("=", vec![needle_column.expr(), item_column.expr()])?;
        return join(input, subquery, JoinKind::Mark { mark, null_aware: !is_required }, vec![equal]);
    }
    let function = tabquery_aggregates::resolve("ARRAY_AGG", &[Argument::expression(item_column.ty.clone())])?;
    let items = AggregateCall::new(function, vec![item_column.expr()]);
    let found = Expr::new(ExprKind::InArray, vec![needle_column.expr(), items.output.expr()], Type::Bool);
    scalar(input, subquery.then(Node::Aggregate { keys: Vec::new(), calls: vec![items] }), mark, found)
}

/// Whether it is one row, or an aggregate into one row, under nothing but computed columns.
fn is_one_row(plan: &Plan) -> bool {
    match &plan.node {
        Node::Compute(_) => is_one_row(&plan.inputs[0]),
        Node::Aggregate { keys, .. } => keys.is_empty(),
        Node::Values { columns, rows } => columns.is_empty() && rows.len() == 1,
        _ => false,
    }
}

fn scalar(input: Plan, subquery: Plan, output: Column, value: Expr) -> Result<Plan> {
    if !is_one_row(&subquery) {
        let only =
            AggregateCall { output, ..AggregateCall::new(tabquery_aggregates::single_value(&value.ty), vec![value]) };
        return beside_each_row(input, subquery.then(Node::Aggregate { keys: Vec::new(), calls: vec![only] }));
    }
    beside_each_row(input, subquery.compute(vec![(output, value)]))
}

/// Adds the columns of `one_row` to each row of `input`.
fn beside_each_row(input: Plan, mut one_row: Plan) -> Result<Plan> {
    if matches!(one_row.node, Node::Values { .. }) {
        return Ok(input);
    }
    if one_row.outer_columns().is_empty() && one_row.any(&|node| matches!(node, Node::Aggregate { .. })) {
        return Ok(input.join(JoinKind::Inner, one_row, Vec::new()));
    }
    if matches!(one_row.node, Node::Compute(_)) {
        one_row.inputs[0] = beside_each_row(input, one_row.inputs[0].take())?;
        return Ok(one_row);
    }
    let defaults = keep_empty_results(&mut one_row);
    Ok(join(input, one_row, JoinKind::Left, Vec::new())?.compute(defaults))
}

/// Prepares an aggregate without keys for being grouped by outer values. It then gives no row where
/// it gave one for empty input, so a COUNT that a left join pads has to become 0 again. Until it has
/// real keys, a constant one marks it as free to give no row.
fn keep_empty_results(aggregate: &mut Plan) -> Vec<(Column, Expr)> {
    let Node::Aggregate { keys, calls } = &mut aggregate.node else { return Vec::new() };
    keys.push((Column::new("", Type::Bool), Expr::boolean(true)));
    let counts = calls.iter_mut().filter(|call| !call.function.empty_value().is_null());
    let restore = |call: &mut AggregateCall| {
        let (padded, ty) = (call.output.twin(), call.output.ty.clone());
        let value = Expr::new(
            ExprKind::Coalesce,
            vec![padded.expr(), Expr::literal(call.function.empty_value(), ty.clone())],
            ty,
        );
        (std::mem::replace(&mut call.output, padded), value)
    };
    counts.map(restore).collect()
}

/// Adds keys to an aggregate, in place of the mark that [`keep_empty_results`] left.
fn add_keys(keys: &mut Vec<(Column, Expr)>, added: impl IntoIterator<Item = Expr>) -> Vec<Column> {
    keys.retain(|(column, expr)| !(column.name.is_empty() && *expr == Expr::boolean(true)));
    let first = keys.len();
    keys.extend(added.into_iter().map(|expr| (Column::new(&expr.to_string(), expr.ty.clone()), expr)));
    keys[first..].iter().map(|(column, _)| column.clone()).collect()
}
