//! Function calls: finds what kind of function a name is, and binds calls of the built-in scalar ones.

use super::conditional::conditional_names;
use crate::Binder;
use crate::operand::{Operand, Written};
use tabquery_aggregates::kind_of;
use tabquery_columns::{Result, Span, fail};
use tabquery_expressions::{Expr, ExprKind};
use tabquery_functions::{Argument, ArgumentSyntax, argument_syntax, is_scalar, resolve_scalar};
use tabquery_syntax::ast;

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &ast::Call, span: Span) -> Result<Operand> {
        let name = call.name.to_string().to_ascii_uppercase();
        let is_aggregate = kind_of(&name).is_some();
        let is_special = conditional_names().any(|known| known == name)
            || matches!(&*name, "GROUPING" | "ARRAY_FILTER" | "ARRAY_TRANSFORM");
        let is_built_in = is_aggregate || is_special || is_function(&name);
        let callee = self.callee(&call.name)?.filter(|callee| callee.definition.temporary || !is_built_in);
        if callee.is_none() && is_aggregate {
            return Ok(Operand::new(self.aggregate_or_window(&name, call, span)?, span));
        }
        if callee.is_none() && !is_built_in {
            return Err(not_found(&call.name));
        }
        refuse_modifiers(call, &name)?;
        let expr = match &callee {
            Some(callee) => self.call_routine(callee, call, span)?,
            None if is_special => self.special_function(&name, call, span)?,
            None => self.scalar(&name, call)?,
        };
        let written = if callee.is_none() && name == "ERROR" { Written::Failure } else { Written::Expression };
        Ok(Operand { expr, written, span })
    }

    fn special_function(&mut self, name: &str, call: &ast::Call, span: Span) -> Result<Expr> {
        // A conditional has no errors of its own for SAFE to hide.
        if call.safe && !matches!(name, "IF" | "IFNULL" | "COALESCE" | "NULLIF") {
            fail!("SAFE with function {} is not supported", name.to_lowercase());
        }
        if let Some((label, _)) = call.named_arguments.first() {
            fail!(at label.span, "Named argument {label} not found in signature for call to function {name}");
        }
        match name {
            "GROUPING" => self.grouping_call(call, span),
            "ARRAY_FILTER" | "ARRAY_TRANSFORM" => self.array_lambda(name, call, span),
            _ => self.operands(&call.arguments).and_then(|operands| self.conditional(name, operands)),
        }
    }

    fn scalar(&mut self, name: &str, call: &ast::Call) -> Result<Expr> {
        let mut operands = Vec::new();
        for value in &call.arguments {
            match (argument_syntax(name, operands.len()), &value.kind) {
                (ArgumentSyntax::Keyword, _) => operands.push(keyword(value)?),
                (ArgumentSyntax::Interval, ast::ExprKind::Interval { value, part, last_part: None }) => {
                    operands.extend([self.operand(value)?, Operand::keyword(&part.name, part.span)]);
                }
                (ArgumentSyntax::Interval, _) if call.arguments.len() == 2 => {
                    fail!(at value.span, "Expected INTERVAL expression, as in {name}(value, INTERVAL 1 DAY)")
                }
                _ => operands.push(self.operand(value)?),
            }
        }
        let mut arguments: Vec<Argument> = operands.iter().map(Operand::argument).collect();
        for (label, value) in &call.named_arguments {
            let operand = self.operand(value)?;
            arguments.push(operand.argument().named(&label.name));
            operands.push(operand);
        }
        self.resolved_call(name, &arguments, operands, call.safe)
    }

    pub(super) fn operator(&self, name: &str, operands: Vec<Operand>) -> Result<Expr> {
        self.resolved_call(name, &operands.iter().map(Operand::argument).collect::<Vec<_>>(), operands, false)
    }

    fn resolved_call(&self, name: &str, arguments: &[Argument], operands: Vec<Operand>, safe: bool) -> Result<Expr> {
        let call = resolve_scalar(name, arguments)?;
        let (args, ty) = (self.coerce_each(operands, call.parameters())?, call.result().clone());
        Ok(Expr::new(if safe { ExprKind::SafeCall(call) } else { ExprKind::Call(call) }, args, ty))
    }

    pub(super) fn extract(
        &mut self,
        part: &ast::Expr,
        source: &ast::Expr,
        time_zone: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let mut operands = self.operands([source].into_iter().chain(time_zone))?;
        operands.insert(1, keyword(part)?);
        self.operator("EXTRACT", operands)
    }
}

/// Operators are registered as functions too, but cannot be called as such.
fn is_function(name: &str) -> bool {
    let is_operator = matches!(
        name,
        "NEGATE" | "OFFSET" | "ORDINAL" | "SAFE_OFFSET" | "SAFE_ORDINAL" | "NOT" | "LIKE" | "EXTRACT" | "INTERVAL"
    );
    is_scalar(name) && !is_operator && name.starts_with(char::is_alphabetic) && !name.contains(' ')
}

fn not_found(path: &ast::Path) -> tabquery_columns::Error {
    let name = path.to_string();
    let plain = tabquery_columns::Error::query(format!("Function not found: {name}"));
    let error = resolve_scalar(&name, &[]).err().filter(|_| !is_scalar(&name)).unwrap_or(plain.clone());
    let others = tabquery_aggregates::names().chain(conditional_names()).map(str::to_lowercase);
    if error == plain { error.suggest(&name, others) } else { error }.at(path.span)
}

/// A date part or another bare word.
fn keyword(expr: &ast::Expr) -> Result<Operand> {
    if let Some(word) = expr.as_ident() {
        return Ok(Operand::keyword(&word.name, expr.span));
    }
    if let ast::ExprKind::Call(call) = &expr.kind
        && let [day] = call.arguments.as_slice()
        && let Some(day) = day.as_ident()
    {
        return Ok(Operand::keyword(&format!("{}({day})", call.name), expr.span));
    }
    fail!(at expr.span, "A valid date part name is required, written without quotes, such as DAY or MONTH")
}

fn refuse_modifiers(call: &ast::Call, name: &str) -> Result<()> {
    let modifiers = [
        (call.star, "*"),
        (call.distinct, "DISTINCT"),
        (call.ignore_nulls.is_some(), "IGNORE NULLS and RESPECT NULLS"),
        (call.filter.is_some(), "WHERE"),
        (call.having.is_some(), "HAVING MAX and HAVING MIN"),
        (!call.order_by.is_empty(), "ORDER BY in arguments"),
        (call.limit.is_some(), "LIMIT in arguments"),
        (call.over.is_some(), "an OVER clause"),
    ];
    match modifiers.iter().find(|(present, _)| *present) {
        Some((_, modifier)) => fail!("Function {name} does not support {modifier}"),
        None => Ok(()),
    }
}
