use super::Rule;
use tabquery_plan::{Node, Plan};

pub const TOP_N: Rule = Rule {
    name: "top_n",
    why: "A sort that feeds a LIMIT only has to remember its best few rows.",
    required: false,
    apply: |query, _| {
        let mut changed = false;
        query.plan.visit_mut(&mut |plan| changed |= limit_sort(plan));
        Ok(changed)
    },
};

fn limit_sort(plan: &mut Plan) -> bool {
    let Node::Limit { count, offset, per } = &plan.node else { return false };
    // The Limit stays and skips the offset, so those rows have to survive the sort.
    let (wanted, offset, is_global) = (count.saturating_add(*offset), *offset, per.is_empty());
    let mut below = &mut plan.inputs[0];
    while matches!(below.node, Node::Compute(_)) {
        below = &mut below.inputs[0];
    }
    let (Node::Sort { keep, skip, .. }, true) = (&mut below.node, is_global) else { return false };
    (*keep, *skip) = (Some(wanted), offset);
    compute_after_sort(below);
    true
}

/// Leaves the columns that the sort only carries to be computed for the rows that it keeps.
fn compute_after_sort(sort: &mut Plan) {
    let keys: Vec<_> = sort.node.exprs().into_iter().flat_map(|key| key.columns()).collect();
    let span = sort.inputs[0].span;
    let Node::Compute(columns) = &mut sort.inputs[0].node else { return };
    let late: Vec<_> = columns.extract_if(.., |(column, _)| !keys.contains(column)).collect();
    if columns.is_empty() {
        sort.inputs[0] = sort.inputs[0].inputs[0].take();
    }
    if !late.is_empty() {
        *sort = sort.take().compute(late).at(span);
    }
}
