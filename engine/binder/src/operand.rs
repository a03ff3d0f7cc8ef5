//! An expression together with how it was written, which decides what it may be coerced to.

use crate::Binder;
use std::rc::Rc;
use tabquery_columns::{Error, Result, Span, Type, Value, fail};
use tabquery_expressions::{Expr, ExprKind};
use tabquery_functions::{Argument, Form, coercion, text};

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub expr: Expr,
    pub written: Written,
    pub span: Span,
}

/// It holds a literal's value itself, because the expression may by now be a column of a set operation's input.
#[derive(Clone, Debug, Default)]
pub(crate) enum Written {
    #[default]
    Expression,
    Null,
    EmptyArray,
    Literal(Value),
    /// With its digits, of which NUMERIC keeps more than FLOAT64.
    Float(f64, Rc<str>),
    Parameter(Value),
    /// A call of ERROR, which stands for any type.
    Failure,
    Keyword(String),
    /// A struct constructor without a type.
    Struct(Vec<Written>),
}

impl Written {
    fn argument(&self, ty: &Type) -> Argument {
        let form = match self {
            Written::Expression => Form::Expression,
            Written::Null | Written::Failure => Form::Null,
            Written::EmptyArray => Form::EmptyArray,
            Written::Literal(value) => Form::Literal(value.clone()),
            Written::Float(value, _) => Form::Literal(Value::Float(*value)),
            Written::Parameter(_) => Form::Parameter,
            Written::Keyword(word) => Form::Keyword(word.clone()),
            Written::Struct(fields) => Form::Struct(
                fields.iter().zip(ty.fields()).map(|(written, field)| written.argument(&field.ty)).collect(),
            ),
        };
        Argument { ty: ty.clone(), form, name: None }
    }
}

impl Operand {
    pub fn new(expr: Expr, span: Span) -> Operand {
        Operand { expr, written: Written::Expression, span }
    }

    pub fn literal(value: Value, ty: Type, span: Span) -> Operand {
        Operand { expr: Expr::literal(value.clone(), ty), written: Written::Literal(value), span }
    }

    pub fn null(span: Span) -> Operand {
        Operand { expr: Expr::null(Type::Int64), written: Written::Null, span }
    }

    pub fn keyword(word: &str, span: Span) -> Operand {
        let word = word.to_ascii_uppercase();
        Operand { expr: Expr::literal(word.as_str(), Type::String), written: Written::Keyword(word), span }
    }

    pub fn ty(&self) -> &Type {
        &self.expr.ty
    }

    pub fn argument(&self) -> Argument {
        self.written.argument(self.ty())
    }

    pub fn coerces_to(&self, ty: &Type) -> bool {
        coercion::can_coerce(&self.argument(), ty)
    }

    /// The fields of a struct constructor.
    pub fn into_fields(self) -> Vec<Operand> {
        let Written::Struct(forms) = self.written else { return Vec::new() };
        let exprs = match self.expr.kind {
            ExprKind::Struct => self.expr.args,
            _ => (0..forms.len()).map(|index| field_of(self.expr.clone(), index)).collect(),
        };
        exprs.into_iter().zip(forms).map(|(expr, written)| Operand { expr, written, span: self.span }).collect()
    }

    /// A floating point literal as the NUMERIC or BIGNUMERIC that its digits spell.
    pub fn exact_decimal(&self, to: &Type, binder: &Binder) -> Option<Expr> {
        let (Written::Float(_, digits), Type::Numeric | Type::BigNumeric) = (&self.written, to) else { return None };
        let value = text::parse_value(to, digits.as_bytes(), &binder.context.environment().zone).ok()?;
        Some(Expr::literal(value, to.clone()))
    }
}

/// Reads a field, straight from a constructor or a literal where that is what `base` is.
pub(crate) fn field_of(mut base: Expr, index: usize) -> Expr {
    let is_plain = |arg: &Expr| arg.as_column().is_some() || arg.as_literal().is_some();
    match &base.kind {
        ExprKind::Struct if base.args.iter().all(is_plain) => base.args.swap_remove(index),
        ExprKind::Literal(value) => {
            Expr::literal(value.items().get(index).cloned().unwrap_or_default(), base.ty.fields()[index].ty.clone())
        }
        _ => base.field(index),
    }
}

/// An array or struct of `parts`; a literal if they all are.
pub(crate) fn construct(ty: Type, parts: Vec<Expr>) -> Expr {
    let is_array = ty.element().is_some();
    match parts.iter().map(|part| part.as_literal().cloned()).collect::<Option<Rc<[Value]>>>() {
        Some(values) => Expr::literal(if is_array { Value::Array(values) } else { Value::Struct(values) }, ty),
        None => Expr::new(if is_array { ExprKind::Array } else { ExprKind::Struct }, parts, ty),
    }
}

pub(crate) fn supertype<'a>(operands: impl IntoIterator<Item = &'a Operand>) -> Option<Type> {
    coercion::supertype(&operands.into_iter().map(Operand::argument).collect::<Vec<_>>())
}

/// The operands' types for a message, each once.
pub(crate) fn type_list<'a>(operands: impl IntoIterator<Item = &'a Operand>) -> String {
    let mut names: Vec<String> = Vec::new();
    for name in operands.into_iter().map(|operand| operand.argument().to_string()) {
        if !names.contains(&name) && names.len() < 20 {
            names.push(name);
        }
    }
    names.join(", ")
}

impl Binder<'_> {
    /// Converts an operand that is known to coerce to `to`.
    pub(crate) fn coerce(&self, operand: Operand, to: &Type) -> Result<Expr> {
        if operand.ty() == to {
            return Ok(operand.expr);
        }
        if let Some(exact) = operand.exact_decimal(to, self) {
            return Ok(exact);
        }
        let span = operand.span;
        let convert = |value: &Value| {
            let converted = coercion::convert_literal(value, operand.ty(), to, self.context.environment());
            Ok(Expr::literal(converted?, to.clone()))
        };
        match &operand.written {
            Written::Null => Ok(Expr::null(to.clone())),
            Written::EmptyArray => Ok(construct(to.clone(), Vec::new())),
            Written::Literal(value) | Written::Parameter(value) => convert(value),
            Written::Float(value, _) => convert(&Value::Float(*value)),
            Written::Failure => {
                let failing = Expr::call("IS NULL", vec![operand.expr])?;
                Ok(Expr::if_else(failing, Expr::null(to.clone()), Expr::null(to.clone())))
            }
            Written::Struct(_) => {
                let fields = operand.into_fields().into_iter().zip(to.fields());
                Ok(construct(to.clone(), fields.map(|(field, to)| self.coerce(field, &to.ty)).collect::<Result<_>>()?))
            }
            Written::Expression | Written::Keyword(_) => operand.expr.cast(to),
        }
        .map_err(|error: Error| error.at(span))
    }

    pub(crate) fn coerce_all(&self, operands: Vec<Operand>, to: &Type) -> Result<Vec<Expr>> {
        operands.into_iter().map(|operand| self.coerce(operand, to)).collect()
    }

    /// Coerces each operand to the type that a resolved signature has for it.
    pub(crate) fn coerce_each(&self, operands: Vec<Operand>, types: &[Type]) -> Result<Vec<Expr>> {
        operands.into_iter().zip(types).map(|(operand, ty)| self.coerce(operand, ty)).collect()
    }

    /// Coerces the operand of a clause that takes one type.
    pub(crate) fn require(&self, operand: Operand, ty: &Type, clause: &str) -> Result<Expr> {
        if !operand.coerces_to(ty) {
            fail!(at operand.span, "{clause} should return type {ty}, but returns {}", operand.ty());
        }
        self.coerce(operand, ty)
    }
}
