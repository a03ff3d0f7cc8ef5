//! Array and struct constructors, and CAST.

use super::name_of;
use crate::Binder;
use crate::limits::check_type;
use crate::operand::{Operand, Written, construct, supertype, type_list};
use crate::types::plain_type;
use tabquery_columns::{Field, Result, Span, Type, fail};
use tabquery_expressions::{Expr, ExprKind};
use tabquery_functions::resolve_cast;
use tabquery_syntax::ast;

impl Binder<'_> {
    pub(super) fn array(
        &mut self,
        declared: Option<&ast::TypeName>,
        elements: &[ast::Expr],
        span: Span,
    ) -> Result<Operand> {
        let elements = self.operands(elements)?;
        let written = if declared.is_none() && elements.is_empty() { Written::EmptyArray } else { Written::Expression };
        let element_type = match declared.map(plain_type).transpose()?.or_else(|| supertype(&elements)) {
            Some(nested @ Type::Array(_)) => {
                fail!("Cannot construct array with element type {nested} because nested arrays are not supported")
            }
            Some(ty) => ty,
            None => fail!("Array elements of types {{{}}} do not have a common supertype", type_list(&elements)),
        };
        if let Some(misfit) = elements.iter().find(|element| !element.coerces_to(&element_type)) {
            fail!(at misfit.span, "Array element type {} does not coerce to {element_type}", misfit.ty());
        }
        let elements = self.coerce_all(elements, &element_type)?;
        Ok(Operand { expr: construct(Type::array(element_type), elements), written, span })
    }

    pub(super) fn structure(
        &mut self,
        declared: Option<&ast::TypeName>,
        fields: &[ast::Aliased],
        tuple: bool,
        span: Span,
    ) -> Result<Operand> {
        let values = self.operands(fields.iter().map(|field| &field.expr))?;
        let Some(declared) = declared else {
            let ty = Type::structure(fields.iter().zip(&values).map(|(field, value)| {
                Field::new(if tuple { "" } else { name_of(&field.expr, &field.alias) }, value.ty().clone())
            }));
            check_type(&ty)?;
            let (exprs, forms) = values.into_iter().map(|value| (value.expr, value.written)).unzip();
            return Ok(Operand { expr: construct(ty, exprs), written: Written::Struct(forms), span });
        };
        let ty = plain_type(declared)?;
        if let Some(alias) = fields.iter().find_map(|field| field.alias.as_ref()) {
            fail!(at alias.span, "STRUCT constructors cannot specify both an explicit type and field names with AS");
        }
        if values.len() != ty.fields().len() {
            fail!("STRUCT type has {} fields but constructor call has {} fields", ty.fields().len(), values.len());
        }
        let mut exprs = Vec::new();
        for (index, (value, field)) in values.into_iter().zip(ty.fields()).enumerate() {
            if !value.coerces_to(&field.ty) {
                fail!(at value.span, "Struct field {} has type {} which does not coerce to {}", index + 1, value.ty(), field.ty);
            }
            exprs.push(self.coerce(value, &field.ty)?);
        }
        Ok(Operand::new(construct(ty, exprs), span))
    }

    pub(super) fn cast(&mut self, cast: &ast::Cast) -> Result<Expr> {
        // A rounding mode is passed to ROUND as its name.
        let is_mode = matches!(&cast.target.kind, ast::TypeKind::Named { name, .. } if name.is("ROUNDING_MODE"));
        let (operand, to) =
            (self.operand(&cast.operand)?, if is_mode { Type::String } else { plain_type(&cast.target)? });
        let mut options = Vec::new();
        for (option, clause) in [(&cast.format, "FORMAT"), (&cast.time_zone, "AT TIME ZONE")] {
            if let Some(option) = option {
                let option = self.operand(option)?;
                options.push(self.require(option, &Type::String, clause)?);
            }
        }
        if options.is_empty() {
            self.convert(operand, &to, cast.safe)
        } else {
            cast_call(operand.expr, &to, options, cast.safe)
        }
    }

    /// A literal that cannot be cast fails when it is evaluated, so not in a branch that is never taken.
    fn convert(&self, operand: Operand, to: &Type, safe: bool) -> Result<Expr> {
        if let Some(exact) = operand.exact_decimal(to, self) {
            return Ok(exact);
        }
        match (&operand.written, to) {
            _ if operand.ty() == to => Ok(operand.expr),
            (Written::Null | Written::Failure, _) | (Written::EmptyArray, Type::Array(_)) => self.coerce(operand, to),
            (Written::Struct(forms), Type::Struct(fields)) if forms.len() == fields.len() => {
                // A failure in one field makes the whole struct NULL, so only fields that cannot fail are converted here.
                let prepare = |(value, field): (Operand, &Field)| {
                    let is_untyped =
                        value.argument().is_untyped() || (matches!(value.written, Written::Struct(_)) && !safe);
                    if is_untyped { self.convert(value, &field.ty, false) } else { Ok(value.expr) }
                };
                let values: Vec<Expr> =
                    operand.into_fields().into_iter().zip(fields.iter()).map(prepare).collect::<Result<_>>()?;
                let ty = Type::structure(
                    values.iter().zip(fields.iter()).map(|(value, to)| Field::new(&to.name, value.ty.clone())),
                );
                self.convert(Operand::new(construct(ty, values), Span::default()), to, safe)
            }
            _ => cast_call(operand.expr, to, Vec::new(), safe),
        }
    }
}

fn cast_call(value: Expr, to: &Type, options: Vec<Expr>, safe: bool) -> Result<Expr> {
    let call = resolve_cast(&value.ty, to, options.len())?;
    let kind = if safe { ExprKind::SafeCall(call) } else { ExprKind::Call(call) };
    Ok(Expr::new(kind, [value].into_iter().chain(options).collect(), to.clone()))
}
