use super::Rule;
use tabquery_columns::Type;
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_functions::Argument;
use tabquery_plan::{AggregateCall, Modifiers, Node, Plan, SharedId};

pub const ROLL_UP_GROUPS: Rule = Rule {
    name: "roll_up_groups",
    why: "ROLLUP and CUBE read the rows once, for their finest groups, and add those up into the coarser ones.",
    required: false,
    apply: |query, _| {
        let mut changed = false;
        query.plan.visit_mut(&mut |plan| changed |= share_finest(plan).is_some());
        Ok(changed)
    },
};

/// One grouping set, in terms of the columns of the rows that all of them read.
struct Set {
    keys: Vec<(Column, Column)>,
    calls: Vec<AggregateCall>,
}

fn set_of(branch: &Plan, shared: SharedId) -> Option<Set> {
    let Node::Aggregate { keys, calls } = &branch.node else { return None };
    let Node::Read { id, columns, .. } = &branch.inputs[0].node else { return None };
    let source = |column: &Column| columns.iter().find(|(own, _)| own == column).map(|(_, read)| read.clone());
    let mut calls = calls.clone();
    for argument in calls.iter_mut().flat_map(|call| &mut call.args) {
        argument.columns().iter().all(|column| source(column).is_some()).then_some(())?;
        argument.substitute(&mut |column| Some(source(column)?.expr()));
    }
    let keys = keys.iter().map(|(key, expr)| Some((key.clone(), source(expr.as_column()?)?))).collect::<Option<_>>()?;
    (*id == shared).then_some(Set { keys, calls })
}

/// The aggregate that puts results of `call` together.
fn combiner(call: &AggregateCall) -> Option<tabquery_aggregates::Function> {
    let name = match call.function.name() {
        "COUNT" | "COUNTIF" => "SUM",
        same @ ("SUM" | "MIN" | "MAX" | "LOGICAL_AND" | "LOGICAL_OR") => same,
        _ => return None,
    };
    let is_plain = call.modifiers == Modifiers::default() && !call.args.iter().any(Expr::is_volatile);
    tabquery_aggregates::resolve(name, &[Argument::expression(call.output.ty.clone())]).ok().filter(|_| is_plain)
}

fn share_finest(plan: &mut Plan) -> Option<()> {
    let Node::With { id, name } = plan.node.clone() else { return None };
    let (Node::Union { .. }, branches) = (&plan.inputs[1].node, &plan.inputs[1].inputs) else { return None };
    let sets: Vec<Set> = branches.iter().map(|branch| set_of(branch, id)).collect::<Option<_>>()?;
    let finest = sets.iter().max_by_key(|set| set.keys.len()).filter(|set| !set.keys.is_empty())?;
    let keys: Vec<(Column, Expr)> = finest.keys.iter().map(|(key, source)| (key.twin(), source.expr())).collect();
    let twin = |call: &AggregateCall| AggregateCall { output: call.output.twin(), ..call.clone() };
    let calls: Vec<AggregateCall> = finest.calls.iter().map(twin).collect();
    let roll_up = |set: &Set| {
        let mut columns = Vec::new();
        let mut read = |source: &Column| {
            columns.push((source.twin(), source.clone()));
            columns[columns.len() - 1].0.expr()
        };
        let (mut own_keys, mut own_calls, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        for (key, source) in &set.keys {
            own_keys.push((key.clone(), read(&keys.iter().find(|(_, expr)| *expr == source.expr())?.0)));
        }
        for call in &set.calls {
            let partial =
                calls.iter().find(|each| each.function.name() == call.function.name() && each.args == call.args)?;
            let mut total = AggregateCall::new(combiner(call).and(combiner(partial))?, vec![read(&partial.output)]);
            if call.function.empty_value().is_null() {
                total.output = call.output.clone();
            } else {
                let or_zero = vec![total.output.expr(), Expr::literal(0i64, Type::Int64)];
                counts.push((call.output.clone(), Expr::new(ExprKind::Coalesce, or_zero, Type::Int64)));
            }
            own_calls.push(total);
        }
        let groups = Plan::new(Node::Read { id, name: name.clone(), columns }, Vec::new());
        Some(groups.then(Node::Aggregate { keys: own_keys, calls: own_calls }).at(plan.span).compute(counts))
    };
    plan.inputs[1].inputs = sets.iter().map(roll_up).collect::<Option<_>>()?;
    plan.inputs[0] = plan.inputs[0].take().then(Node::Aggregate { keys, calls }).at(plan.span);
    Some(())
}
