//! Subqueries in expressions, and the forms that are rewritten as one. Each becomes an `Apply` node.

use super::conditional::no_signature;
use super::locals::sharing;
use super::{not, not_if};
use crate::Binder;
use crate::operand::{Operand, construct, supertype};
use crate::scope::{Item, Names};
use std::rc::Rc;
use tabquery_columns::{Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_functions::Argument;
use tabquery_plan::{AggregateCall, ApplyKind, Direction, Node, Plan, SortExpr};
use tabquery_syntax::ast::{self, SubqueryKind};

impl Binder<'_> {
    pub(super) fn subquery(&mut self, kind: SubqueryKind, query: &ast::Query, span: Span) -> Result<Expr> {
        match kind {
            SubqueryKind::Exists => {
                let plan = self.query(query)?.plan;
                let output = Column::new("exists", Type::Bool);
                Ok(self.apply(ApplyKind::Exists { output: output.clone() }, output, plan, span))
            }
            SubqueryKind::Scalar => {
                let (plan, value) = self.single_column(query, "Scalar")?;
                Ok(self.scalar_subquery(plan, value.expr, span))
            }
            SubqueryKind::Array => {
                let (plan, value) = self.single_column(query, "ARRAY")?;
                self.array_subquery(plan, value.expr, span)
            }
        }
    }

    fn single_column(&mut self, query: &ast::Query, kind: &str) -> Result<(Plan, Operand)> {
        let result = self.query(query)?;
        match result.names.outputs().as_slice() {
            [only] => Ok((result.plan, only.opaque().operand(query.span))),
            _ if kind == "IN" => fail!(at query.span, "Subquery of type IN must have only one output column"),
            _ => fail!(
                "{kind} subquery cannot have more than one column unless using SELECT AS STRUCT to build STRUCT values"
            ),
        }
    }

    fn apply(&mut self, kind: ApplyKind, output: Column, subquery: Plan, span: Span) -> Expr {
        self.level.defer(output, Plan::new(Node::Apply(kind), vec![Plan::unit(), subquery]).at(span))
    }

    fn scalar_subquery(&mut self, plan: Plan, value: Expr, span: Span) -> Expr {
        let output = Column::new("subquery", value.ty.clone());
        self.apply(ApplyKind::Scalar { output: output.clone(), value }, output, plan, span)
    }

    /// The aggregate `name` of `value` over all the rows of a subquery.
    fn summary(&mut self, plan: Plan, name: &str, value: Expr, span: Span) -> Result<Expr> {
        let function = tabquery_aggregates::resolve(name, &[Argument::expression(value.ty.clone())])?;
        let call = AggregateCall::new(function, vec![value]);
        let result = call.output.expr();
        Ok(self.scalar_subquery(
            plan.then(Node::Aggregate { keys: Vec::new(), calls: vec![call] }).at(span),
            result,
            span,
        ))
    }

    fn array_subquery(&mut self, plan: Plan, element: Expr, span: Span) -> Result<Expr> {
        if element.ty.element().is_some() {
            fail!(
                "Cannot use array subquery with column of type {} because nested arrays are not supported",
                element.ty
            );
        }
        let array = self.summary(plan, "ARRAY_AGG", element, span)?;
        let ty = array.ty.clone();
        Ok(Expr::new(ExprKind::Coalesce, vec![array, construct(ty.clone(), Vec::new())], ty))
    }

    pub(super) fn in_subquery(&mut self, needle: &ast::Expr, query: &ast::Query, span: Span) -> Result<Expr> {
        let needle = self.operand(needle)?;
        let (plan, item) = self.single_column(query, "IN")?;
        let Some(ty) = supertype([&needle, &item]).filter(Type::has_equality) else {
            fail!("Cannot execute IN subquery with uncomparable types {} and {}", needle.ty(), item.ty())
        };
        let (needle, item) = (self.coerce(needle, &ty)?, self.coerce(item, &ty)?);
        let output = Column::new("in", Type::Bool);
        Ok(self.apply(ApplyKind::In { output: output.clone(), needle, item }, output, plan, span))
    }

    /// `ALL` is bound as "not any that fails".
    pub(super) fn quantified_like(
        &mut self,
        text: &ast::Expr,
        patterns: &ast::ValueSet,
        all: bool,
        negated: bool,
        span: Span,
    ) -> Result<Expr> {
        let text = self.operand(text)?;
        let like =
            |text: &Expr, pattern: Expr| not_if(negated != all, Expr::call("LIKE", vec![text.clone(), pattern])?);
        let text_type = |operands: Vec<&Operand>| match supertype(operands.iter().copied()) {
            Some(ty @ (Type::String | Type::Bytes)) => Ok(ty),
            _ if operands.iter().all(|each| each.argument().is_untyped()) => Ok(Type::String),
            _ => Err(no_signature(if all { "operator LIKE ALL" } else { "operator LIKE ANY" }, operands)),
        };
        let (plan, pattern) = match patterns {
            ast::ValueSet::List(list) => {
                let patterns = self.operands(list)?;
                let ty = text_type([&text].into_iter().chain(&patterns).collect())?;
                let patterns = self.coerce_all(patterns, &ty)?;
                let any = sharing(self.coerce(text, &ty)?, patterns.len(), |text| {
                    Ok(Expr::or(patterns.into_iter().map(|pattern| like(text, pattern)).collect::<Result<_>>()?))
                });
                return not_if(all, any?);
            }
            ast::ValueSet::Query(query) => self.single_column(query, "LIKE")?,
            ast::ValueSet::Unnest(array) => {
                let array = self.operand(array)?;
                let fallback = Type::array(if *text.ty() == Type::Bytes { Type::Bytes } else { Type::String });
                let array = if array.argument().is_untyped() { self.coerce(array, &fallback)? } else { array.expr };
                let (plan, element, _) = elements(array)?;
                (plan, Operand::new(element.expr(), span))
            }
        };
        let ty = text_type(vec![&text, &pattern])?;
        let mut text = self.coerce(text, &ty)?;
        if !super::is_repeatable(&text) {
            text = self.level.defer_value("text", text, span);
        }
        // The best outcome of any pattern, where a match outranks NULL and NULL outranks a miss.
        let rank = |rank: i64| Expr::literal(rank, Type::Int64);
        let outcome = sharing(like(&text, pattern.expr)?, usize::MAX, |matches| {
            Ok(Expr::new(
                ExprKind::Case,
                vec![matches.clone(), rank(2), not(matches.clone())?, rank(0), rank(1)],
                Type::Int64,
            ))
        })?;
        let best = self.summary(plan, "MAX", outcome, span)?;
        let is = |value: i64| Expr::call("=", vec![best.clone(), rank(value)]);
        let cases = vec![is(2)?, Expr::boolean(!all), is(1)?, Expr::null(Type::Bool), Expr::boolean(all)];
        Ok(Expr::new(ExprKind::Case, cases, Type::Bool))
    }

    /// ARRAY_FILTER and ARRAY_TRANSFORM.
    pub(super) fn array_lambda(&mut self, name: &str, call: &ast::Call, span: Span) -> Result<Expr> {
        let [array, ast::Expr { kind: ast::ExprKind::Lambda { parameters, body }, .. }] = call.arguments.as_slice()
        else {
            fail!("No matching signature for function {name}\n  Signature: {name}(ARRAY<T>, element -> expression)")
        };
        if parameters.len() > 2 {
            fail!("No matching signature for function {name}\n  A lambda takes an element and, if it likes, an index");
        }
        let array = self.operand(array)?;
        let array = if array.ty().element().is_some() {
            array.expr
        } else {
            self.require(array, &Type::array(Type::Int64), name)?
        };
        let array = self.level.defer_value("array", array, span);
        let (plan, element, offset) = elements(array.clone())?;
        let items =
            parameters.iter().zip([&element, &offset]).map(|(name, column)| Item::new(&name.name, column.expr()));
        let names = Rc::new(Names::of_columns(items.collect()));
        let (plan, value) = self.on_new_level(|binder| {
            let value = binder.within(&names, |binder| binder.row_wise(body, "a lambda"))?;
            let value =
                if name == "ARRAY_FILTER" { binder.require(value, &Type::Bool, "The lambda")? } else { value.expr };
            Ok((binder.attach(plan, [&value])?, value))
        })?;
        let (plan, value) =
            if name == "ARRAY_FILTER" { (plan.filter(vec![value]), element.expr()) } else { (plan, value) };
        let order = Node::Sort {
            keys: vec![SortExpr { expr: offset.expr(), direction: Direction::ASCENDING }],
            keep: None,
            skip: 0,
        };
        let result = self.array_subquery(plan.then(order), value, span)?;
        Ok(Expr::if_else(Expr::call("IS NULL", vec![array])?, Expr::null(result.ty.clone()), result))
    }
}

/// A row for each element of `array`, with the columns of the element and its offset.
fn elements(array: Expr) -> Result<(Plan, Column, Column)> {
    let Some(ty) = array.ty.element() else { fail!("Values referenced in UNNEST must be arrays, not {}", array.ty) };
    let (element, offset) = (Column::new("element", ty.clone()), Column::new("offset", Type::Int64));
    let node = Node::Unnest {
        array,
        element: element.clone(),
        offset: Some(offset.clone()),
        outer: false,
        condition: Vec::new(),
    };
    Ok((Plan::unit().then(node), element, offset))
}
