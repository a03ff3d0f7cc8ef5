//! Calls of aggregate functions, and GROUPING.

use crate::Binder;
use crate::deferred::interchangeable;
use crate::operand::{Operand, construct};
use crate::query::sort_key;
use tabquery_aggregates::{Over, Usage, resolve};
use tabquery_columns::{Error, Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{AggregateCall, Modifiers, Node};
use tabquery_syntax::ast;

impl Binder<'_> {
    pub(super) fn aggregate_or_window(&mut self, name: &str, call: &ast::Call, span: Span) -> Result<Expr> {
        match &call.over {
            Some(window) => self.window_call(name, call, window, span),
            None => {
                let call = self.plain_aggregate(name, call)?;
                let (output, node) = (call.output.clone(), Node::Aggregate { keys: Vec::new(), calls: vec![call] });
                Ok(self.level.defer_call(output, node, span, same_aggregate))
            }
        }
    }

    /// An aggregate without OVER.
    pub(crate) fn plain_aggregate(&mut self, name: &str, call: &ast::Call) -> Result<AggregateCall> {
        let call = self.aggregate_call(name, call, None)?;
        for deferred in self.level.needed(call.exprs()) {
            if deferred.is_window() {
                fail!(at deferred.plan.span, "Analytic functions cannot be arguments to aggregate functions");
            }
            if deferred.is_aggregate() {
                fail!("Aggregations of aggregations are not allowed");
            }
        }
        Ok(call)
    }

    pub(super) fn aggregate_call(&mut self, name: &str, call: &ast::Call, over: Option<Over>) -> Result<AggregateCall> {
        if call.star && name != "COUNT" {
            fail!("Argument * can only be used in COUNT(*)");
        }
        if name == "COUNT" && !call.star && call.arguments.is_empty() {
            fail!("No matching signature for aggregate function COUNT with no arguments; write COUNT(*)");
        }
        let operands =
            self.operands(call.arguments.iter().chain(call.named_arguments.iter().map(|(_, value)| value)))?;
        let mut arguments: Vec<_> = operands.iter().map(Operand::argument).collect();
        for (argument, (label, _)) in arguments[call.arguments.len()..].iter_mut().zip(&call.named_arguments) {
            argument.name = Some(label.name.clone());
        }
        let function = resolve(name, &arguments)?;
        function.check(&Usage {
            distinct: call.distinct,
            null_handling: call.ignore_nulls.is_some(),
            having: call.having.is_some(),
            order_by: !call.order_by.is_empty(),
            limit: call.limit.is_some(),
            over,
        })?;
        if let Some(at) = function.constant_argument()
            && let Some(Operand { expr, span, .. }) = operands.get(at)
            && !self.text.arguments_unknown
            && (!expr.columns().is_empty() || expr.is_volatile())
        {
            fail!(at * span, "Argument {} to {name} must be a literal or query parameter", at + 1);
        }
        let args = self.coerce_each(operands, function.parameters())?;
        let modifiers = self.modifiers(call, &args)?;
        let filter = call.filter.as_ref().map(|filter| self.operand(filter)).transpose()?;
        let bound = AggregateCall { modifiers, ..AggregateCall::new(function, args) };
        match filter {
            Some(filter) => restrict(bound, self.require(filter, &Type::Bool, "WHERE modifier")?),
            None => Ok(bound),
        }
    }

    fn modifiers(&mut self, call: &ast::Call, args: &[Expr]) -> Result<Modifiers> {
        let mut modifiers = Modifiers {
            distinct: call.distinct,
            ignore_nulls: call.ignore_nulls,
            safe: call.safe,
            ..Modifiers::default()
        };
        if let Some(having) = &call.having {
            let direction = ast::Direction { descending: having.max, nulls_first: None };
            modifiers.having = Some(sort_key(self.operand(&having.key)?, direction, "HAVING modifier")?);
        }
        for item in &call.order_by {
            if matches!(item.expr.kind, ast::ExprKind::Integer(_)) {
                fail!(at item.expr.span, "Aggregate functions do not allow ORDER BY ordinals; write the expression itself");
            }
            let key = sort_key(self.operand(&item.expr)?, item.direction, "ORDER BY")?;
            if call.distinct && !args.iter().any(|arg| interchangeable(&[arg], &[&key.expr])) {
                fail!(at item.expr.span, "An aggregate function that has both DISTINCT and ORDER BY arguments can only ORDER BY expressions that are arguments to the function");
            }
            modifiers.order_by.push(key);
        }
        modifiers.limit = call.limit.as_ref().map(|limit| self.count(limit, "LIMIT")).transpose()?;
        Ok(modifiers)
    }

    /// Waits as an `Aggregate` node with the argument as its key.
    pub(super) fn grouping_call(&mut self, call: &ast::Call, span: Span) -> Result<Expr> {
        let [key] = call.arguments.as_slice() else { fail!("GROUPING can only have a single expression argument") };
        let key = self.row_wise(key, "GROUPING")?.expr;
        let output = Column::new("grouping", Type::Int64);
        let node = Node::Aggregate { keys: vec![(output.clone(), key)], calls: Vec::new() };
        Ok(self.level.defer_call(output, node, span, same_aggregate))
    }
}

/// Each node has one call, or the one key of a GROUPING.
fn same_aggregate(ours: &Node, theirs: &Node) -> bool {
    match (ours, theirs) {
        (Node::Aggregate { calls, .. }, Node::Aggregate { calls: their_calls, .. }) => {
            match (&calls[..], &their_calls[..]) {
                ([call], [their_call]) => same_call(call, their_call),
                ([], []) => ours.exprs() == theirs.exprs(),
                _ => false,
            }
        }
        _ => false,
    }
}

pub(super) fn same_call(ours: &AggregateCall, theirs: &AggregateCall) -> bool {
    ours.function == theirs.function
        && ours.modifiers == theirs.modifiers
        && interchangeable(&ours.exprs(), &theirs.exprs())
}

/// The same aggregate, with a new output, over only the rows that meet `condition`: the others give it NULLs.
pub(crate) fn restrict(mut call: AggregateCall, condition: Expr) -> Result<AggregateCall> {
    let name = call.function.name();
    if call.args.is_empty() {
        let function = resolve("COUNTIF", &[tabquery_functions::Argument::expression(Type::Bool)])?;
        call = AggregateCall { modifiers: call.modifiers, ..AggregateCall::new(function, vec![Expr::boolean(true)]) };
    } else if name == "ARRAY_AGG" && call.modifiers.ignore_nulls != Some(true) && !call.modifiers.distinct {
        // A NULL array is skipped where a NULL element is not.
        let ty = call.output.ty.clone();
        let function = resolve("ARRAY_CONCAT_AGG", &[tabquery_functions::Argument::expression(ty.clone())])?;
        let modifiers = Modifiers { ignore_nulls: None, ..call.modifiers };
        call = AggregateCall { modifiers, ..AggregateCall::new(function, vec![construct(ty, call.args)]) };
    } else if name.starts_with("APPROX_TOP") || !call.modifiers.ignore_nulls.unwrap_or(name != "ARRAY_AGG") {
        return Err(Error::unsupported(format!("PIVOT or WHERE on {name} where it counts NULL inputs")));
    }
    let varying = call.args.iter_mut().enumerate().filter(|(index, arg)| *index == 0 || !arg.columns().is_empty());
    for value in varying.map(|(_, arg)| arg).chain(call.modifiers.having.as_mut().map(|having| &mut having.expr)) {
        *value = Expr::if_else(condition.clone(), value.clone(), Expr::null(value.ty.clone()));
    }
    Ok(AggregateCall { output: call.output.twin(), ..call })
}
