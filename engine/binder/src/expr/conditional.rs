//! Forms that choose among their operands, and so cannot be kernels: CASE, IF, COALESCE and their like, BETWEEN and IN.

use super::locals::sharing;
use crate::Binder;
use crate::operand::{Operand, supertype, type_list};
use tabquery_columns::{Error, Result, Span, Type, fail};
use tabquery_expressions::{Expr, ExprKind};
use tabquery_functions::resolve_signature;
use tabquery_syntax::ast;

const SIGNATURES: &[(&str, &str)] = &[
    ("IF", "BOOL, T, T -> T"),
    ("IFNULL", "T, T -> T"),
    ("COALESCE", "T, T... -> T"),
    ("NULLIF", "EQUATABLE, EQUATABLE -> EQUATABLE"),
    ("IFERROR", "T, T -> T"),
    ("ISERROR", "ANY -> BOOL"),
    ("NULLIFERROR", "T -> T"),
];

pub(super) fn conditional_names() -> impl Iterator<Item = &'static str> {
    SIGNATURES.iter().map(|(name, _)| *name)
}

pub(super) fn no_signature<'a>(subject: &str, operands: impl IntoIterator<Item = &'a Operand>) -> Error {
    Error::query(format!("No matching signature for {subject}\n  Argument types: {}", type_list(operands)))
}

impl Binder<'_> {
    /// `name` is in upper case.
    pub(super) fn conditional(&mut self, name: &str, operands: Vec<Operand>) -> Result<Expr> {
        let signatures: Vec<&str> =
            SIGNATURES.iter().filter(|(known, _)| *known == name).map(|(_, text)| *text).collect();
        let resolved =
            resolve_signature(name, &signatures, &operands.iter().map(Operand::argument).collect::<Vec<_>>())?;
        let (mut args, ty) = (self.coerce_each(operands, &resolved.parameters)?, resolved.result);
        let kind = match name {
            "IF" => ExprKind::Case,
            "IFNULL" | "COALESCE" => ExprKind::Coalesce,
            "IFERROR" => ExprKind::IfError,
            "ISERROR" => ExprKind::IsError,
            "NULLIFERROR" => {
                args.push(Expr::null(ty.clone()));
                ExprKind::IfError
            }
            _ => {
                let (unwanted, value) = (args.remove(1), args.remove(0));
                return sharing(value, 2, |value| {
                    Ok(Expr::if_else(Expr::call("=", vec![value.clone(), unwanted])?, Expr::null(ty), value.clone()))
                });
            }
        };
        Ok(Expr::new(kind, args, ty))
    }

    pub(super) fn case(
        &mut self,
        subject: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let mut tests = self.operands(subject.into_iter().chain(branches.iter().map(|(when, _)| when)))?;
        let mut results = self.operands(branches.iter().map(|(_, then)| then).chain(otherwise))?;
        if otherwise.is_none() {
            results.push(Operand::null(Span::default()));
        }
        let Some(ty) = supertype(&results) else {
            fail!(
                "No matching signature for operator CASE; all THEN/ELSE arguments must be coercible to a common type but found: {}",
                type_list(&results)
            )
        };
        let results = self.coerce_all(results, &ty)?;
        let interleave = |tests: Vec<Expr>| {
            let mut results = results.into_iter();
            let mut args: Vec<Expr> = tests.into_iter().zip(&mut results).flat_map(<[Expr; 2]>::from).collect();
            args.extend(results);
            Expr::new(ExprKind::Case, args, ty)
        };
        if subject.is_none() {
            if !tests.iter().all(|test| test.coerces_to(&Type::Bool)) {
                fail!(
                    "No matching signature for operator CASE; all WHEN arguments must be coercible to BOOL but found: {}",
                    type_list(&tests)
                );
            }
            return Ok(interleave(self.coerce_all(tests, &Type::Bool)?));
        }
        let compared =
            supertype(&tests).filter(Type::has_equality).ok_or_else(|| no_signature("operator CASE", &tests))?;
        let subject = self.coerce(tests.remove(0), &compared)?;
        let values = self.coerce_all(tests, &compared)?;
        sharing(subject, 8 * values.len(), |subject| {
            let tests = values.into_iter().map(|value| Expr::call("=", vec![subject.clone(), value]));
            Ok(interleave(tests.collect::<Result<_>>()?))
        })
    }

    pub(super) fn between(&mut self, value: &ast::Expr, low: &ast::Expr, high: &ast::Expr) -> Result<Expr> {
        let operands = self.operands([value, low, high])?;
        let ty = supertype(&operands)
            .filter(Type::is_orderable)
            .ok_or_else(|| no_signature("operator BETWEEN", &operands))?;
        let mut bounds = self.coerce_all(operands, &ty)?;
        sharing(bounds.remove(0), 2, |value| {
            let tests =
                [">=", "<="].into_iter().zip(bounds).map(|(test, bound)| Expr::call(test, vec![value.clone(), bound]));
            Ok(Expr::and(tests.collect::<Result<_>>()?))
        })
    }

    pub(super) fn membership(&mut self, needle: &ast::Expr, set: &ast::ValueSet, span: Span) -> Result<Expr> {
        match set {
            ast::ValueSet::List(items) => {
                let operands = self.operands([needle].into_iter().chain(items))?;
                let ty = supertype(&operands)
                    .filter(Type::has_equality)
                    .ok_or_else(|| no_signature("operator IN", &operands))?;
                Ok(Expr::new(ExprKind::In, self.coerce_all(operands, &ty)?, Type::Bool))
            }
            ast::ValueSet::Unnest(array) => {
                let operands = self.operands([needle, array])?;
                let arguments: Vec<_> = operands.iter().map(Operand::argument).collect();
                let resolved =
                    resolve_signature("operator IN UNNEST", &["EQUATABLE, ARRAY<EQUATABLE> -> BOOL"], &arguments)?;
                Ok(Expr::new(ExprKind::InArray, self.coerce_each(operands, &resolved.parameters)?, Type::Bool))
            }
            ast::ValueSet::Query(query) => self.in_subquery(needle, query, span),
        }
    }
}
