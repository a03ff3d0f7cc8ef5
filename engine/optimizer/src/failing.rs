//! What may fail on some row. A rule must not let such a term meet rows that it would not have met as written.

use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_plan::{AggregateCall, ApplyKind, ColumnSet, Node, Plan, uses_any};

/// The aggregate and window functions that fail only where an argument has.
const SAFE_CALLS: [&str; 10] =
    ["COUNT", "COUNTIF", "MIN", "MAX", "ANY_VALUE", "LOGICAL_AND", "LOGICAL_OR", "ROW_NUMBER", "RANK", "DENSE_RANK"];

/// The columns that may carry a deferred error.
#[derive(Default)]
pub(crate) struct Failing(ColumnSet);

impl Failing {
    pub fn of(plan: &Plan) -> Failing {
        let mut failing = Failing::default();
        failing.add(plan);
        failing
    }

    pub fn may_fail(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::IfError => self.may_fail(&expr.args[1]),
            _ => expr.can_fail() || uses_any(expr, &self.0),
        }
    }

    fn note(&mut self, column: &Column, fails: bool) {
        self.0.extend(fails.then_some(column.id));
    }

    fn note_call(&mut self, call: &AggregateCall) {
        let is_safe = SAFE_CALLS.contains(&call.function.name());
        self.note(&call.output, !is_safe || call.exprs().into_iter().any(|expr| self.may_fail(expr)));
    }

    fn add(&mut self, plan: &Plan) {
        plan.inputs.iter().for_each(|input| self.add(input));
        match &plan.node {
            Node::Compute(columns) => columns.iter().for_each(|(column, expr)| self.note(column, self.may_fail(expr))),
            Node::Values { columns, rows }
            | Node::Union { columns, branches: rows }
            | Node::Recursive { columns, branches: rows, .. } => {
                for (column, expr) in rows.iter().flat_map(|row| columns.iter().zip(row)) {
                    self.note(column, self.may_fail(expr));
                }
            }
            Node::Read { columns, .. } => {
                columns.iter().for_each(|(own, read)| self.note(own, self.0.contains(&read.id)))
            }
            Node::Aggregate { calls, .. } => calls.iter().for_each(|call| self.note_call(call)),
            Node::Window { calls, .. } => calls.iter().for_each(|each| self.note_call(&each.call)),
            Node::Apply(ApplyKind::Scalar { output, .. }) => self.note(output, true),
            _ => {}
        }
    }
}
