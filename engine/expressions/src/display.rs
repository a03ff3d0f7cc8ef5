//! Expressions as SQL-like text, for plans.

use crate::{Expr, ExprKind};
use std::fmt::{self, Display, Formatter};
use tabquery_functions::{ScalarCall, text};

/// Longer lists are cut short.
const SHOWN_ITEMS: usize = 12;

fn list(items: &[Expr]) -> String {
    let mut shown: Vec<String> = items.iter().take(SHOWN_ITEMS).map(Expr::to_string).collect();
    shown.extend((items.len() > SHOWN_ITEMS).then(|| "…".to_owned()));
    shown.join(", ")
}

fn is_infix(call: &ScalarCall) -> bool {
    let name = call.name();
    name == "LIKE" || name.starts_with("IS ") || name != "[]" && !name.starts_with(char::is_alphabetic)
}

/// In parentheses where it could be misread without.
fn operand(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Call(call) if is_infix(call) => format!("({expr})"),
        ExprKind::And | ExprKind::Or => format!("({expr})"),
        _ => expr.to_string(),
    }
}

fn write_call(out: &mut Formatter<'_>, call: &ScalarCall, args: &[Expr]) -> fmt::Result {
    match (call.name(), args) {
        ("CAST", [value, ..]) => write!(out, "CAST({value} AS {})", call.result()),
        ("NEGATE", [value]) => write!(out, "-{}", operand(value)),
        ("NOT" | "~", [value]) => write!(out, "{} {}", call.name(), operand(value)),
        (name, [value]) if is_infix(call) => write!(out, "{} {name}", operand(value)),
        (name, [left, right]) if is_infix(call) => write!(out, "{} {name} {}", operand(left), operand(right)),
        ("[]", [value, key]) => write!(out, "{}[{key}]", operand(value)),
        (name, _) => write!(out, "{name}({})", list(args)),
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let args = self.args.as_slice();
        match &self.kind {
            ExprKind::Column(column) => out.write_str(&column.name),
            ExprKind::Literal(value) => out.write_str(&text::literal(&self.ty, value)),
            ExprKind::Call(call) => write_call(out, call, args),
            ExprKind::SafeCall(call) => {
                out.write_str(if call.name() == "CAST" { "SAFE_" } else { "SAFE." })?;
                write_call(out, call, args)
            }
            ExprKind::Foreign(function) => write!(out, "{}({})", function.0.name(), list(args)),
            ExprKind::And | ExprKind::Or => {
                let bare =
                    |term: &Expr| if matches!(term.kind, ExprKind::Call(_)) { term.to_string() } else { operand(term) };
                let separator = if self.kind == ExprKind::And { " AND " } else { " OR " };
                out.write_str(&args.iter().map(bare).collect::<Vec<_>>().join(separator))
            }
            ExprKind::Case => {
                let (branches, otherwise) = args.as_chunks::<2>();
                out.write_str("CASE")?;
                branches.iter().try_for_each(|[when, then]| write!(out, " WHEN {when} THEN {then}"))?;
                write!(out, " ELSE {} END", list(otherwise))
            }
            ExprKind::Coalesce => write!(out, "COALESCE({})", list(args)),
            ExprKind::IfError => write!(out, "IFERROR({})", list(args)),
            ExprKind::IsError => write!(out, "ISERROR({})", list(args)),
            ExprKind::In => write!(out, "{} IN ({})", operand(&args[0]), list(&args[1..])),
            ExprKind::InArray => write!(out, "{} IN UNNEST({})", operand(&args[0]), args[1]),
            ExprKind::Field(index) => match args[0].ty.fields().get(*index).filter(|field| !field.name.is_empty()) {
                Some(field) => write!(out, "{}.{}", operand(&args[0]), field.name),
                None => write!(out, "{}[{index}]", operand(&args[0])),
            },
            ExprKind::Struct => write!(out, "STRUCT({})", list(args)),
            ExprKind::Array => write!(out, "[{}]", list(args)),
            ExprKind::Let(local) => write!(out, "WITH({} AS {}, {})", local.name, args[0], args[1]),
        }
    }
}
