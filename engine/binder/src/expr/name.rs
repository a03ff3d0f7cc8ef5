//! Names in expressions, and access to fields and elements.

use crate::Binder;
use crate::limits::check_type;
use crate::operand::field_of;
use crate::scope::{Meaning, TableAlias};
use std::rc::Rc;
use tabquery_columns::{Error, Result, Type, fail};
use tabquery_expressions::Expr;
use tabquery_syntax::ast::{self, Ident, SubscriptMode};

/// These may be called without parentheses.
pub(super) fn is_clock_function(path: &ast::Path) -> bool {
    let names = ["CURRENT_DATE", "CURRENT_TIME", "CURRENT_DATETIME", "CURRENT_TIMESTAMP"];
    path.parts.len() == 1 && names.iter().any(|name| path.first().is(name))
}

impl Binder<'_> {
    /// What `name` means in the innermost scope that has it.
    pub(crate) fn lookup(&self, name: &Ident) -> Result<Option<Meaning<'_>>> {
        let scopes = self.text.scopes.iter().rev().map(|names| &**names).chain([&self.text.arguments]);
        scopes.map(|names| names.find(name)).find_map(Result::transpose).transpose()
    }

    /// The table that `expr` is the alias of, if it is one.
    pub(crate) fn table_alias(&self, expr: &ast::Expr) -> Result<Option<Rc<TableAlias>>> {
        Ok(match expr.as_ident().map(|name| self.lookup(name)).transpose()?.flatten() {
            Some(Meaning::Table(table)) => Some(table.clone()),
            _ => None,
        })
    }

    pub(crate) fn path(&mut self, path: &ast::Path) -> Result<Expr> {
        let (first, mut rest) = (path.first(), &path.parts[1..]);
        let base = match (self.lookup(first)?, rest) {
            (Some(Meaning::Column(item)), _) => item.expr.clone(),
            (Some(Meaning::Table(table)), [column, fields @ ..]) if table.value.is_none() => {
                let Some(at) = table.columns.position_of(column)? else {
                    let error = Error::query(format!("Name {column} not found inside {first}")).at(column.span);
                    return Err(error.suggest(&column.name, table.columns.iter().map(|item| &item.name)));
                };
                rest = fields;
                table.columns[at].expr.clone()
            }
            (Some(Meaning::Table(table)), _) => {
                let row = table.row();
                check_type(&row.ty)?;
                self.budget.spend(row.args.len())?;
                row
            }
            (None, _) => match self.in_statement().then(|| self.context.variable(&first.name)).flatten() {
                Some(variable) => Expr::literal(variable.value, variable.ty),
                None if is_clock_function(path) => Expr::call(&first.name, Vec::new())?,
                None => return Err(self.unrecognized(first)),
            },
        };
        rest.iter().try_fold(base, member)
    }

    pub(crate) fn unrecognized(&self, name: &Ident) -> Error {
        let scopes = self.text.scopes.iter().rev().map(|names| &**names).chain([&self.text.arguments]);
        let known = scopes.flat_map(|names| {
            names.columns.iter().map(|item| &*item.name).chain(names.tables.iter().map(|table| table.name.as_str()))
        });
        Error::query(format!("Unrecognized name: {name}")).at(name.span).suggest(&name.name, known)
    }

    pub(super) fn subscript(&mut self, base: &ast::Expr, index: &ast::Expr, mode: SubscriptMode) -> Result<Expr> {
        let base = self.operand(base)?;
        let (name, first) = match mode {
            SubscriptMode::Bare => ("[]", 0),
            SubscriptMode::Offset => ("OFFSET", 0),
            SubscriptMode::Ordinal => ("ORDINAL", 1),
            SubscriptMode::SafeOffset => ("SAFE_OFFSET", 0),
            SubscriptMode::SafeOrdinal => ("SAFE_ORDINAL", 1),
        };
        match base.ty() {
            Type::Struct(_) if name.starts_with("SAFE") => {
                fail!("{name} is not supported for access to a field of a STRUCT")
            }
            Type::Struct(fields) => {
                let position = self.count(index, "The position of a STRUCT's field")?;
                match position.checked_sub(first).filter(|at| *at < fields.len() as u64) {
                    Some(at) => Ok(field_of(base.expr, at as usize)),
                    None => fail!(at index.span, "Field position {position} is out of bounds in {}", base.ty()),
                }
            }
            Type::Array(_) | Type::Json => {
                let operands = vec![base, self.operand(index)?];
                self.operator(name, operands)
            }
            other => fail!(at base.span, "Element access using [] is not supported on values of type {other}"),
        }
    }
}

/// `base.name`.
pub(super) fn member(base: Expr, name: &Ident) -> Result<Expr> {
    let fields = match &base.ty {
        Type::Json => return Expr::call("[]", vec![base, Expr::literal(name.name.as_str(), Type::String)]),
        Type::Struct(fields) => fields,
        array @ Type::Array(_) => {
            fail!(at name.span, "Cannot access field {name} on a value with type {array}; read its elements with UNNEST or [OFFSET(n)]")
        }
        other => fail!(at name.span, "Cannot access field {name} on a value with type {other}"),
    };
    let mut matches = (0..fields.len()).filter(|at| name.is(&fields[*at].name));
    match (matches.next(), matches.next()) {
        (Some(at), None) => Ok(field_of(base, at)),
        (Some(_), Some(_)) => fail!(at name.span, "Struct field name {name} is ambiguous"),
        (None, _) => {
            let error = Error::query(format!("Field name {name} does not exist in {}", base.ty)).at(name.span);
            Err(error.suggest(&name.name, fields.iter().map(|field| &field.name)))
        }
    }
}
