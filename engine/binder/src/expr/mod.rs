//! Expressions. This file dispatches on the kind of node and binds literals and plain operators.

mod aggregate;
mod binary;
mod call;
mod conditional;
mod constructor;
mod locals;
mod name;
mod subquery;
mod window;

pub(crate) use aggregate::restrict;
pub(crate) use locals::{Locals, is_repeatable};

use crate::operand::{Operand, Written};
use crate::scope::Relation;
use crate::types::plain_type;
use crate::{Binder, ParameterName};
use tabquery_columns::{Error, Result, Span, Type, Value, fail};
use tabquery_expressions::{Expr, ExprKind, evaluate_constant};
use tabquery_functions::text;
use tabquery_syntax::ast::{self, ExprKind as Syntax, IsTest, UnaryOperator};

pub(crate) fn not(expr: Expr) -> Result<Expr> {
    Expr::call("NOT", vec![expr])
}

fn not_if(negated: bool, expr: Expr) -> Result<Expr> {
    if negated { not(expr) } else { Ok(expr) }
}

/// The column name that an expression gives itself, or "".
pub(crate) fn implicit_name(expr: &ast::Expr) -> &str {
    match &expr.kind {
        Syntax::Path(path) if !name::is_clock_function(path) => &path.last().name,
        Syntax::Field { name, .. } => &name.name,
        _ => "",
    }
}

pub(crate) fn name_of<'a>(expr: &'a ast::Expr, alias: &'a Option<ast::Ident>) -> &'a str {
    alias.as_ref().map_or_else(|| implicit_name(expr), |alias| &alias.name)
}

impl Binder<'_> {
    pub(crate) fn operand(&mut self, expr: &ast::Expr) -> Result<Operand> {
        let operand = self.below(1, |binder| binder.dispatch(expr)).map_err(|error| error.at(expr.span))?;
        if let Some(trace) = self.trace() {
            trace.add_expr(expr.span, &operand.expr);
        }
        Ok(operand)
    }

    pub(crate) fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e ast::Expr>) -> Result<Vec<Operand>> {
        exprs.into_iter().map(|expr| self.operand(expr)).collect()
    }

    /// An expression in a clause that allows no aggregate or window.
    pub(crate) fn row_wise(&mut self, expr: &ast::Expr, clause: &str) -> Result<Operand> {
        let operand = self.operand(expr)?;
        self.level.require_row_wise(&operand.expr, clause)?;
        Ok(operand)
    }

    /// The value of an expression that uses no column.
    pub(crate) fn constant(&mut self, expr: &ast::Expr, ty: &Type, clause: &str) -> Result<Value> {
        let operand = self.row_wise(expr, clause)?;
        let value = self.require(operand, ty, clause)?;
        if value.columns().is_empty() && !value.is_volatile() && !value.calls_foreign() {
            return evaluate_constant(&value, self.context.environment()).map_err(|error| error.at(expr.span));
        }
        if self.text.arguments_unknown {
            // Any value will do to check the rest of the body.
            let one = text::parse_value(ty, b"1", &self.context.environment().zone);
            return Ok(one.unwrap_or(Value::Int(self.context.environment().now)));
        }
        fail!(at expr.span, "{clause} must be a constant, such as a literal or a parameter")
    }

    /// A constant that counts rows.
    pub(crate) fn count(&mut self, expr: &ast::Expr, clause: &str) -> Result<u64> {
        match self.constant(expr, &Type::Int64, clause)?.as_int().map(u64::try_from) {
            Some(Ok(count)) => Ok(count),
            Some(Err(_)) => fail!(at expr.span, "{clause} expects a non-negative integer literal or parameter"),
            None => fail!(at expr.span, "{clause} must not be null"),
        }
    }

    /// Keeps the rows of `input` that meet a WHERE clause.
    pub(crate) fn filter(&mut self, mut input: Relation, condition: &ast::Expr) -> Result<Relation> {
        let terms = self.bind_condition(&mut input, condition, "WHERE clause")?.into_conjuncts();
        Ok(Relation { plan: input.plan.then(tabquery_plan::Node::Filter(terms)).at(condition.span), ..input })
    }

    fn dispatch(&mut self, expr: &ast::Expr) -> Result<Operand> {
        let span = expr.span;
        match &expr.kind {
            Syntax::Null => Ok(Operand::null(span)),
            Syntax::Bool(value) => Ok(Operand::literal(Value::Bool(*value), Type::Bool, span)),
            Syntax::Integer(value) => Ok(Operand::literal(Value::Int(*value), Type::Int64, span)),
            Syntax::String(value) => Ok(Operand::literal(value.as_str().into(), Type::String, span)),
            Syntax::Bytes(value) => Ok(Operand::literal(value.as_slice().into(), Type::Bytes, span)),
            Syntax::Float(digits) => float_literal(digits, span),
            Syntax::Parameter(name) => self.parameter(ParameterName::Named(&name.name), span),
            Syntax::PositionalParameter(index) => self.parameter(ParameterName::Positional(*index), span),
            Syntax::Array { element_type, elements } => self.array(element_type.as_deref(), elements, span),
            Syntax::Struct { type_name, fields, tuple } => self.structure(type_name.as_deref(), fields, *tuple, span),
            Syntax::Call(call) => self.call(call, span),
            Syntax::Binary { operator, left, right } => Ok(Operand::new(self.binary(*operator, left, right)?, span)),
            _ => Ok(Operand::new(self.computed(expr)?, span)),
        }
    }

    /// The kinds of expression that coerce by their type alone.
    #[inline(never)]
    fn computed(&mut self, expr: &ast::Expr) -> Result<Expr> {
        match &expr.kind {
            Syntax::Typed { type_name, text } => self.typed_literal(type_name, text),
            Syntax::Interval { value, part, last_part } => self.interval(value, part, last_part.as_ref()),
            Syntax::Path(path) => self.path(path),
            Syntax::SystemVariable(path) => self.system_variable(path),
            Syntax::Field { base, name } => self.operand(base).and_then(|base| name::member(base.expr, name)),
            Syntax::Subscript { base, index, mode } => self.subscript(base, index, *mode),
            Syntax::Unary { operator, operand } => self.unary(*operator, operand),
            Syntax::And(terms) => self.junction(ExprKind::And, "AND", terms),
            Syntax::Or(terms) => self.junction(ExprKind::Or, "OR", terms),
            Syntax::Is { operand, test, negated } => not_if(*negated, self.is(operand, *test)?),
            Syntax::Between { operand, low, high, negated } => not_if(*negated, self.between(operand, low, high)?),
            Syntax::In { operand, set, negated } => not_if(*negated, self.membership(operand, set, expr.span)?),
            Syntax::QuantifiedLike { operand, patterns, all, negated } => {
                self.quantified_like(operand, patterns, *all, *negated, expr.span)
            }
            Syntax::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            Syntax::Cast(cast) => self.cast(cast),
            Syntax::Extract { part, source, time_zone } => self.extract(part, source, time_zone.as_deref()),
            Syntax::Subquery { kind, query } => self.subquery(*kind, query, expr.span),
            Syntax::With { variables, body } => self.with_expression(variables, body, expr.span),
            Syntax::Lambda { .. } => fail!("A lambda is only allowed as the argument of a function that takes one"),
            _ => fail!("DEFAULT is only allowed as a whole value in INSERT, UPDATE or MERGE"),
        }
    }

    fn typed_literal(&self, type_name: &ast::TypeName, content: &str) -> Result<Expr> {
        let ty = plain_type(type_name)?;
        match text::parse_value(&ty, content.as_bytes(), &self.context.environment().zone) {
            Ok(value) => Ok(Expr::literal(value, ty)),
            Err(cause) if matches!(ty, Type::Json | Type::Range(_)) => {
                fail!("Invalid {} literal: {cause}", ty.kind_name())
            }
            Err(_) => fail!("Invalid {ty} literal: {content:?}"),
        }
    }

    fn interval(&mut self, value: &ast::Expr, part: &ast::Ident, last_part: Option<&ast::Ident>) -> Result<Expr> {
        let parts = [part].into_iter().chain(last_part).map(|part| Operand::keyword(&part.name, part.span));
        let operands = [self.operand(value)?].into_iter().chain(parts).collect();
        self.operator("INTERVAL", operands)
    }

    fn parameter(&self, name: ParameterName, span: Span) -> Result<Operand> {
        if !self.in_statement() {
            fail!("Query parameters cannot be used inside views or routine bodies");
        }
        let constant = self.context.parameter(name).ok_or_else(|| match name {
            ParameterName::Named(name) => Error::query(format!("Query parameter '{name}' not found")),
            ParameterName::Positional(index) => {
                Error::query(format!("Query parameter number {} is not defined", index + 1))
            }
        })?;
        Ok(Operand {
            expr: Expr::literal(constant.value.clone(), constant.ty),
            written: Written::Parameter(constant.value),
            span,
        })
    }

    fn system_variable(&self, path: &ast::Path) -> Result<Expr> {
        match self.context.system_variable(&path.to_string().to_lowercase()) {
            Some(constant) => Ok(Expr::literal(constant.value, constant.ty)),
            None => fail!("System variable not found: @@{path}"),
        }
    }

    fn unary(&mut self, operator: UnaryOperator, operand: &ast::Expr) -> Result<Expr> {
        let operand = self.operand(operand)?;
        let name = match operator {
            UnaryOperator::Plus if operand.ty().is_number() => return Ok(operand.expr),
            UnaryOperator::Plus => fail!("No matching signature for operator + for argument types: {}", operand.ty()),
            UnaryOperator::Minus => "NEGATE",
            UnaryOperator::BitNot => "~",
            UnaryOperator::Not => "NOT",
        };
        self.operator(name, vec![operand])
    }

    fn junction(&mut self, kind: ExprKind, name: &str, terms: &[ast::Expr]) -> Result<Expr> {
        let terms = self.operands(terms)?;
        if !terms.iter().all(|term| term.coerces_to(&Type::Bool)) {
            return Err(conditional::no_signature(&format!("operator {name}"), &terms));
        }
        Ok(Expr::new(kind, self.coerce_all(terms, &Type::Bool)?, Type::Bool))
    }

    fn is(&mut self, operand: &ast::Expr, test: IsTest) -> Result<Expr> {
        let operands = vec![self.operand(operand)?];
        match test {
            IsTest::Unknown if !operands[0].coerces_to(&Type::Bool) => {
                Err(conditional::no_signature("operator IS UNKNOWN", &operands))
            }
            IsTest::Null | IsTest::Unknown => self.operator("IS NULL", operands),
            IsTest::True => self.operator("IS TRUE", operands),
            IsTest::False => self.operator("IS FALSE", operands),
        }
    }
}

fn float_literal(digits: &str, span: Span) -> Result<Operand> {
    let value: f64 = digits.parse().map_err(|_| Error::query(format!("Invalid floating point literal: {digits}")))?;
    Ok(Operand { expr: Expr::literal(value, Type::Float64), written: Written::Float(value, digits.into()), span })
}
