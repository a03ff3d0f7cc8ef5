use super::Rule;
use tabquery_columns::Type;
use tabquery_expressions::Expr;
use tabquery_plan::{Node, Plan, as_comparison};

pub const TOP_N_PER_GROUP: Rule = Rule {
    name: "top_n_per_group",
    why: "A filter for the first few ROW_NUMBERs only has to remember the best few rows of each partition, not sort them all.",
    required: false,
    apply: |query, _| {
        let mut changed = false;
        query.plan.visit_mut(&mut |plan| changed |= limit_window(plan).is_some());
        Ok(changed)
    },
};

fn limit_window(plan: &mut Plan) -> Option<()> {
    let Node::Filter(terms) = &plan.node else { return None };
    let window = &mut plan.inputs[0];
    let Node::Window { partition_by, order_by, calls } = &window.node else { return None };
    let [only] = calls.as_slice() else { return None };
    let last_wanted = |term: &Expr| match as_comparison(term)
        .filter(|(subject, ..)| subject.as_column() == Some(&only.call.output))?
    {
        (_, "=" | "<=", bound) => bound.as_int(),
        (_, "<", bound) => bound.as_int()?.checked_sub(1),
        _ => None,
    };
    let count = u64::try_from(terms.iter().filter_map(last_wanted).min()?).ok().filter(|count| *count > 0)?;
    let with_ties = match only.call.function.name() {
        "ROW_NUMBER" => false,
        "RANK" | "DENSE_RANK" if count == 1 && !order_by.is_empty() => true,
        _ => return None,
    };
    if window.node.exprs().into_iter().any(Expr::is_volatile) {
        return None;
    }
    let top = Node::Top { per: partition_by.clone(), keys: order_by.clone(), count, with_ties };
    let (number, span) = (only.call.output.clone(), window.span);
    window.inputs[0] = window.inputs[0].take().then(top).at(span);
    if count == 1 {
        *window = window.inputs[0].take().compute(vec![(number, Expr::literal(1i64, Type::Int64))]).at(span);
    }
    Some(())
}
