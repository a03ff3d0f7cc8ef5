//! The order of joins, and which side of each is held in memory.

mod order;

use super::Rule;
use crate::estimate::{Estimator, rows_of};
use crate::failing::Failing;
use tabquery_columns::Result;
use tabquery_plan::{JoinKind, Node, Plan, uses_any};

pub const REORDER_JOINS: Rule = Rule {
    name: "reorder_joins",
    why: "Tables are joined in the order that keeps the rows in between fewest, whatever order they were written in.",
    required: false,
    apply: |query, environment| {
        if !query.plan.any(&|node| matches!(node, Node::Join { kind: JoinKind::Inner, .. })) {
            return Ok(false);
        }
        let (mut estimator, failing) = (Estimator::new(environment), Failing::of(&query.plan));
        estimator.annotate(&mut query.plan);
        let changed = reorder(&mut query.plan, &mut estimator, &failing)?;
        let mut sunk = false;
        query.plan.visit_mut(&mut |plan| sunk |= sink_semi_join(plan, &failing));
        if sunk {
            reorder(&mut query.plan, &mut estimator, &failing)?;
        }
        Ok(changed || sunk)
    },
};

pub const CHOOSE_BUILD_SIDE: Rule = Rule {
    name: "choose_build_side",
    why: "The smaller side of a join is the one held in memory, and its keys let the scan of the larger skip rows.",
    required: false,
    apply: |query, environment| {
        Estimator::new(environment).annotate(&mut query.plan);
        let mut changed = false;
        query.plan.visit_mut(&mut |plan| changed |= swap_sides(plan));
        Ok(changed)
    },
};

/// A right side this small costs nothing, and leaving it keeps rows in the order people expect.
const SMALL_ROWS: f64 = 256.0;

fn reorder(plan: &mut Plan, estimator: &mut Estimator, failing: &Failing) -> Result<bool> {
    if !order::is_inner_join(plan) {
        let changed = plan
            .inputs
            .iter_mut()
            .try_fold(false, |changed, input| reorder(input, estimator, failing).map(|now| changed | now))?;
        estimator.annotate_node(plan);
        return Ok(changed);
    }
    let mut region = order::Region::of(plan.take());
    let changed = region
        .relations
        .iter_mut()
        .try_fold(false, |changed, input| reorder(input, estimator, failing).map(|now| changed | now))?;
    let reordered;
    (*plan, reordered) = region.into_best_order(estimator, failing)?;
    Ok(changed || reordered)
}

/// Moves a semi join that concerns one side of an inner join onto that side, if it has no more rows.
fn sink_semi_join(plan: &mut Plan, failing: &Failing) -> bool {
    let Node::Join { kind: JoinKind::Semi, condition } = &plan.node else { return false };
    let inner = &plan.inputs[0];
    if !order::is_inner_join(inner) || condition.iter().any(|term| failing.may_fail(term)) {
        return false;
    }
    let is_unused = |side: usize| {
        let columns = inner.inputs[side].output_set();
        !condition.iter().any(|term| uses_any(term, &columns))
    };
    let Some(side) = (0..2).find(|side| is_unused(1 - side) && rows_of(&inner.inputs[*side]) <= 1.5 * rows_of(inner))
    else {
        return false;
    };
    let mut inner = plan.inputs[0].take();
    plan.inputs[0] = inner.inputs[side].take();
    inner.inputs[side] = plan.take();
    *plan = inner;
    true
}

fn swap_sides(plan: &mut Plan) -> bool {
    let Node::Join { kind, .. } = &mut plan.node else { return false };
    let (left, right) = (rows_of(&plan.inputs[0]), rows_of(&plan.inputs[1]));
    // Swapped, a left join has to hold every column of its left side, and loses that side's order.
    let margin = if *kind == JoinKind::Inner { 1.0 } else { 2.0 };
    if right <= SMALL_ROWS.max(left * margin) {
        return false;
    }
    *kind = match kind {
        JoinKind::Inner | JoinKind::Full => kind.clone(),
        JoinKind::Left => JoinKind::Right,
        JoinKind::Right => JoinKind::Left,
        JoinKind::Semi => JoinKind::RightSemi,
        JoinKind::Anti => JoinKind::RightAnti,
        _ => return false,
    };
    plan.inputs.swap(0, 1);
    true
}
