use super::Rule;
use tabquery_plan::{Node, Plan, SharedId};

pub const INLINE_CTES: Rule = Rule {
    name: "inline_ctes",
    why: "A WITH query that is used once, or is cheap to repeat, is copied to where it is used, so that filters reach into it.",
    required: false,
    apply: |query, _| Ok(inline_where(&mut query.plan, &is_cheap_to_repeat)),
};

/// Copies stop here, as a chain of WITH queries that each use the last one twice doubles every time.
const MAX_COPIED_NODES: usize = 2000;

fn is_cheap_to_repeat(definition: &Plan) -> bool {
    let is_costly = |node: &Node| {
        !matches!(
            node,
            Node::Scan(_)
                | Node::Values { .. }
                | Node::Filter(_)
                | Node::Compute(_)
                | Node::Union { .. }
                | Node::Unnest { .. }
                | Node::Read { .. }
        ) || node.exprs().into_iter().any(|expr| expr.calls_foreign())
    };
    !definition.any(&is_costly) && !definition.is_volatile()
}

/// Inlines the definitions that are read at most once, or that `may_repeat`.
pub(crate) fn inline_where(plan: &mut Plan, may_repeat: &dyn Fn(&Plan) -> bool) -> bool {
    let mut changed = false;
    plan.inputs.iter_mut().for_each(|input| changed |= inline_where(input, may_repeat));
    let Node::With { id, .. } = plan.node else { return changed };
    let (definition, reads) = (&plan.inputs[0], count_reads(&plan.inputs[1], id, 1));
    if reads > 1 && !(may_repeat(definition) && reads.saturating_mul(definition.size()) <= MAX_COPIED_NODES) {
        return changed;
    }
    inline(plan);
    true
}

/// A read within a recursive step runs many times, and counts as two.
fn count_reads(plan: &Plan, id: SharedId, weight: usize) -> usize {
    let repeats = |at: usize| at == 1 && matches!(plan.node, Node::Recursive { .. });
    let below =
        plan.inputs.iter().enumerate().map(|(at, input)| count_reads(input, id, if repeats(at) { 2 } else { weight }));
    below.sum::<usize>() + if matches!(plan.node, Node::Read { id: read, .. } if read == id) { weight } else { 0 }
}

/// Replaces a `With` by its body, with a copy of the definition for each `Read`.
pub(crate) fn inline(with: &mut Plan) {
    let Node::With { id, .. } = with.node else { return };
    let (definition, mut body) = (with.inputs[0].take(), with.inputs[1].take());
    body.visit_mut(&mut |plan| match &plan.node {
        Node::Read { id: read, columns, .. } if *read == id => {
            let (copy, copied) = definition.duplicate();
            let aliases = columns.iter().map(|(own, read)| (own.clone(), copied.get(&read.id).unwrap_or(read).expr()));
            *plan = copy.compute(aliases.collect());
        }
        _ => {}
    });
    *with = body;
}
