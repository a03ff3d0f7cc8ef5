//! Calls on a moment that depend on nothing but its date. As calls on that date they are worked out once for each
//! day, of which there are far fewer.

use crate::{Expr, ExprKind};
use tabquery_columns::Type;
use tabquery_functions::{Argument, resolve_scalar};

/// It may fail where `expr` does not, as a local date can be out of range.
pub(crate) fn by_date(expr: &Expr) -> Option<Expr> {
    let (name, args @ [first, second, zone @ ..]) = expr.as_call()? else { return None };
    let (moment, detail) = if name.starts_with("FORMAT_") { (second, first) } else { (first, second) };
    // The original stays as the fallback, so nesting would double the expression at each level.
    let is_simple = || args.iter().all(|argument| argument.size() < 16) && !expr.is_volatile();
    if !matches!(moment.ty, Type::Timestamp | Type::DateTime) || !is_simple() {
        return None;
    }
    let text = detail.as_literal()?.as_str()?;
    let date = || Expr::call("DATE", [std::slice::from_ref(moment), zone].concat()).ok();
    // Resolving it refuses the parts that a date lacks.
    let with_part = |name: &str| {
        let call = resolve_scalar(name, &[Argument::expression(Type::Date), Argument::keyword(text)]).ok()?;
        let ty = call.result().clone();
        Some(Expr::new(ExprKind::Call(call), vec![date()?, detail.clone()], ty))
    };
    match name {
        "FORMAT_TIMESTAMP" | "FORMAT_DATETIME" | "FORMAT_DATE" => {
            let shows_date = |element: &str| element.starts_with(|letter| "AaBbCDdeFGghjmQUuVWwYy".contains(letter));
            text.split('%').skip(1).all(shows_date).then_some(())?;
            Expr::call("FORMAT_DATE", vec![detail.clone(), date()?]).ok()
        }
        "EXTRACT" if expr.ty == Type::Int64 => with_part("EXTRACT"),
        "TIMESTAMP_TRUNC" | "DATETIME_TRUNC" | "DATE_TRUNC" => {
            Expr::call(expr.ty.kind_name(), [&[with_part("DATE_TRUNC")?], zone].concat()).ok()
        }
        _ => None,
    }
}
