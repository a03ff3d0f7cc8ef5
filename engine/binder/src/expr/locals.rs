//! Values that are written once and used many times: a function's arguments, the variables of `WITH(…)`, and the
//! first operand of BETWEEN, CASE and NULLIF. Each is evaluated once, unless repeating it makes no difference.

use crate::Binder;
use crate::deferred::{Deferred, Level};
use crate::scope::{Item, Names};
use std::rc::Rc;
use tabquery_columns::{Result, Span, Type};
use tabquery_expressions::{Column, ColumnId, Expr, ExprKind};
use tabquery_plan::Plan;
use tabquery_syntax::ast;

/// Copies are better than a `Let` up to this many nodes in all, since later passes see through them.
const MAX_COPIED_NODES: usize = 32;

/// Whether any number of copies of `value` are as good as one.
pub(crate) fn is_repeatable(value: &Expr) -> bool {
    let limit = if value.columns().is_empty() { MAX_COPIED_NODES } else { 3 };
    can_copy(value, limit)
}

fn can_copy(value: &Expr, max_nodes: usize) -> bool {
    let mut nodes = 0;
    let too_large = value.any(&mut |_| {
        nodes += 1;
        nodes > max_nodes
    });
    !too_large && !value.is_volatile() && !value.calls_foreign()
}

/// Builds an expression that mentions `value` `uses` times.
pub(super) fn sharing(value: Expr, uses: usize, build: impl FnOnce(&Expr) -> Result<Expr>) -> Result<Expr> {
    if can_copy(&value, (MAX_COPIED_NODES / uses.max(1)).max(1)) {
        return build(&value);
    }
    let local = Column::new("value", value.ty.clone());
    let body = build(&local.expr())?;
    Ok(bind_local(local, value, body))
}

pub(super) fn bind_local(local: Column, value: Expr, body: Expr) -> Expr {
    let ty = body.ty.clone();
    Expr::new(ExprKind::Let(local), vec![value, body], ty)
}

/// Named values, collected before the body that uses them is bound.
pub(crate) struct Locals {
    /// Every column made since is greater.
    start: ColumnId,
    values: Vec<(Column, Expr)>,
}

impl Locals {
    pub fn new() -> Locals {
        Locals { start: Column::new("", Type::Bool).id, values: Vec::new() }
    }

    /// What `name` stands for in the body.
    pub fn add(&mut self, name: &str, value: Expr) -> Item {
        if is_repeatable(&value) {
            return Item::new(name, value);
        }
        let local = Column::new(name, value.ty.clone());
        self.values.push((local.clone(), value));
        Item::of(&local)
    }

    pub fn deferred_since<'a>(&self, level: &'a mut Level) -> impl Iterator<Item = &'a mut Deferred> + use<'a> {
        level.deferred.range_mut(self.start..).map(|(_, deferred)| deferred)
    }

    /// Defines the values around `body`. One that a subquery or an aggregate uses has to be a column of the plan.
    pub fn close(self, mut body: Expr, level: &mut Level, span: Span) -> Expr {
        for (local, value) in self.values.into_iter().rev() {
            if level.deferred.range(self.start..).any(|(_, deferred)| deferred.uses.contains(&local)) {
                level.defer(local.clone(), Plan::unit().compute(vec![(local, value)]).at(span));
            } else {
                body = bind_local(local, value, body);
            }
        }
        body
    }
}

impl Binder<'_> {
    pub(super) fn with_expression(
        &mut self,
        variables: &[(ast::Ident, ast::Expr)],
        body: &ast::Expr,
        span: Span,
    ) -> Result<Expr> {
        self.below(variables.len(), |binder| {
            let (mut locals, mut names) = (Locals::new(), Rc::new(Names::default()));
            for (name, value) in variables {
                if names.find(name)?.is_some() {
                    tabquery_columns::fail!(at name.span, "Duplicate variable name {name} in WITH expression");
                }
                let value = binder.within(&names, |binder| binder.operand(value))?;
                Rc::make_mut(&mut names).columns.push(locals.add(&name.name, value.expr));
            }
            let body = binder.within(&names, |binder| binder.operand(body))?;
            Ok(locals.close(body.expr, &mut binder.level, span))
        })
    }
}
