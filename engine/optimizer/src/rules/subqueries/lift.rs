//! Lifts the terms that mention the outer query out of a subquery, so that a join can test them.

use super::add_keys;
use tabquery_columns::Result;
use tabquery_expressions::Expr;
use tabquery_plan::{ColumnSet, JoinKey, JoinKind, Node, Plan, split_condition, uses_any};

fn is_correlated(plan: &Plan, outer: &ColumnSet) -> bool {
    plan.any(&|node| node.exprs().into_iter().any(|expr| uses_any(expr, outer)))
}

/// `None`, with `plan` spoiled, if it uses `outer` in some other way.
pub(super) fn lift(plan: &mut Plan, outer: &ColumnSet) -> Result<Option<Vec<Expr>>> {
    if !is_correlated(plan, outer) {
        return Ok(Some(Vec::new()));
    }
    let liftable_inputs = match &plan.node {
        Node::Join { kind: JoinKind::Inner, .. } => 2,
        Node::Join { kind: JoinKind::Right | JoinKind::Full, .. }
        | Node::Union { .. }
        | Node::With { .. }
        | Node::Recursive { .. } => 0,
        _ => 1,
    };
    let mut lifted = Vec::new();
    for (at, input) in plan.inputs.iter_mut().enumerate() {
        match if at < liftable_inputs { lift(input, outer)? } else { (!is_correlated(input, outer)).then(Vec::new) } {
            Some(terms) => lifted.extend(terms),
            None => return Ok(None),
        }
    }
    if let Node::Filter(terms) | Node::Join { kind: JoinKind::Inner, condition: terms } = &mut plan.node {
        // A term that can fail goes too, as the lifted ones may have been shielding it.
        let all: Vec<Expr> = std::mem::take(terms).into_iter().flat_map(Expr::into_conjuncts).collect();
        let (moved, kept): (Vec<Expr>, _) = all
            .into_iter()
            .partition(|term| uses_any(term, outer) || term.can_fail() && tabquery_plan::as_equality(term).is_none());
        *terms = kept;
        lifted.extend(moved);
        return Ok(Some(lifted));
    }
    if plan.node.exprs().into_iter().any(|expr| uses_any(expr, outer)) {
        return Ok(None);
    }
    if !matches!(plan.node, Node::Aggregate { .. } | Node::Window { .. } | Node::Limit { .. }) {
        return Ok(Some(lifted));
    }
    // These work on sets of rows. An equality picks the set, so each of its values can be a group.
    let (keys, rest) = split_condition(&lifted, &plan.inputs[0].output_set(), outer);
    if !rest.is_empty() {
        return Ok(None);
    }
    let inner = keys.iter().map(|key| key.left.clone());
    match &mut plan.node {
        Node::Window { partition_by: groups, .. } | Node::Limit { per: groups, .. } => groups.extend(inner),
        Node::Aggregate { keys: groups, .. } if !groups.is_empty() => {
            let columns = add_keys(groups, inner);
            let equal = |(key, column): (JoinKey, tabquery_expressions::Column)| {
                JoinKey { left: column.expr(), ..key }.into_term()
            };
            lifted = keys.into_iter().zip(columns).map(equal).collect::<Result<_>>()?;
        }
        _ => return Ok(None),
    }
    Ok(Some(lifted))
}
