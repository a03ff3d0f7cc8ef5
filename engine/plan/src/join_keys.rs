//! Finds the terms of a join's condition that a hash table can answer.

use crate::{ColumnSet, uses_any, uses_only};
use tabquery_columns::{Result, Type};
use tabquery_expressions::Expr;

#[derive(Clone, Debug)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    pub nulls_match: bool,
}

impl JoinKey {
    pub fn into_term(self) -> Result<Expr> {
        let sides = vec![self.left, self.right];
        if self.nulls_match {
            Expr::call("NOT", vec![Expr::call("IS DISTINCT FROM", sides)?])
        } else {
            Expr::call("=", sides)
        }
    }
}

/// The two sides of `a = b` or `NOT (a IS DISTINCT FROM b)`, and whether it is the latter.
pub fn as_equality(term: &Expr) -> Option<(&Expr, &Expr, bool)> {
    match term.as_call()? {
        ("=", [a, b]) => Some((a, b, false)),
        ("NOT", [inner]) => match inner.as_call()? {
            ("IS DISTINCT FROM", [a, b]) => Some((a, b, true)),
            _ => None,
        },
        _ => None,
    }
}

/// The keys, and the terms that each pair of rows with equal keys still has to meet.
pub fn split_condition(condition: &[Expr], left: &ColumnSet, right: &ColumnSet) -> (Vec<JoinKey>, Vec<Expr>) {
    let (mut keys, mut residual) = (Vec::new(), Vec::new());
    for term in condition {
        let is_on = |expr: &Expr, side: &ColumnSet| uses_any(expr, side) && uses_only(expr, side);
        let sides = as_equality(term).filter(|_| !term.is_volatile()).and_then(|(a, b, nulls_match)| {
            let (a, b) = [(a, b), (b, a)].into_iter().find(|(a, b)| is_on(a, left) && is_on(b, right))?;
            // Numbers of two types that are equal are also equal as floats.
            let ty = if a.ty.is_equivalent(&b.ty) { None } else { Some(Type::Float64) };
            let key = |side: &Expr| side.clone().cast(ty.as_ref().unwrap_or(&side.ty)).ok();
            let differs_from_grouping = !nulls_match && matches!(a.ty, Type::Float64 | Type::Struct(_));
            Some((JoinKey { left: key(a)?, right: key(b)?, nulls_match }, ty.is_some() || differs_from_grouping))
        });
        if sides.as_ref().is_none_or(|(_, recheck)| *recheck) {
            residual.push(term.clone());
        }
        keys.extend(sides.map(|(key, _)| key));
    }
    (keys, residual)
}
