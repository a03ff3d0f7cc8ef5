//! Turns an expression into steps that hold their kernels and know their columns by position.

use crate::by_date::by_date;
use crate::evaluate::{Op, Step};
use crate::membership::ValueSet;
use crate::per_entry::PerEntry;
use crate::{Column, Expr, ExprKind};
use tabquery_columns::{Error, Result, Type, Value, Vector};
use tabquery_functions::Environment;

pub(crate) struct Compiler<'a> {
    layout: &'a [Column],
    environment: &'a Environment,
    locals: Vec<Column>,
    /// Set within a [`PerEntry`], whose only column is this expression's value.
    subject: Option<&'a Expr>,
}

impl<'a> Compiler<'a> {
    pub fn new(layout: &'a [Column], environment: &'a Environment) -> Compiler<'a> {
        Compiler { layout, environment, locals: Vec::new(), subject: None }
    }

    pub fn compile(&mut self, expr: &Expr) -> Result<Step> {
        let step = |op: Op, args: Vec<Step>| Ok(Step { op, args, ty: expr.ty.clone() });
        if self.subject == Some(expr) {
            return step(Op::Column(0), Vec::new());
        }
        if !expr.args.is_empty() && expr.is_constant() {
            let body = Compiler::new(&[], self.environment).operation(expr)?;
            return step(Op::Once(None), vec![body]);
        }
        if let Some(by_date) = by_date(expr) {
            return step(Op::IfError, vec![self.compile(&by_date)?, self.operation(expr)?]);
        }
        let whole = if self.subject.is_none() { sole_subject(expr) } else { None };
        let Some(subject) = whole.or(sole_argument(expr).filter(|argument| self.subject != Some(argument))) else {
            return self.operation(expr);
        };
        let body = Compiler { subject: Some(subject), ..Compiler::new(&[], self.environment) }.compile(expr)?;
        let per_entry = PerEntry::new(body, &subject.ty, is_costly(expr, subject));
        step(Op::PerEntry(Box::new(per_entry)), vec![self.compile(subject)?])
    }

    fn operation(&mut self, expr: &Expr) -> Result<Step> {
        let step = |op: Op, args: Vec<Step>| Ok(Step { op, args, ty: expr.ty.clone() });
        let op = match &expr.kind {
            ExprKind::Column(column) => self.column(column)?,
            ExprKind::Literal(value) => Op::Constant(Vector::constant(&expr.ty, value, 1)),
            ExprKind::Call(call) => Op::Call { kernel: call.kernel(self.environment), safe: false },
            ExprKind::SafeCall(call) => Op::Call { kernel: call.kernel(self.environment), safe: true },
            ExprKind::Foreign(function) => Op::Foreign(function.clone()),
            ExprKind::And => Op::Junction { decisive: false },
            ExprKind::Or => Op::Junction { decisive: true },
            ExprKind::Case => Op::Case { is_cheap: expr.args.iter().map(is_cheap).collect() },
            ExprKind::Coalesce => Op::Coalesce,
            ExprKind::IfError => Op::IfError,
            ExprKind::IsError => Op::IsError,
            ExprKind::Field(index) => Op::Field(*index),
            ExprKind::Struct => Op::Struct,
            ExprKind::Array => Op::Array,
            ExprKind::Let(local) => {
                let value = self.compile(&expr.args[0])?;
                self.locals.push(local.clone());
                let body = self.compile(&expr.args[1]);
                self.locals.pop();
                return step(Op::Let, vec![value, body?]);
            }
            ExprKind::In | ExprKind::InArray => match literal_items(expr) {
                Some(items) => {
                    let set = ValueSet::new(&expr.args[0].ty, &items)?;
                    return step(Op::InSet(Box::new(set)), vec![self.compile(&expr.args[0])?]);
                }
                None if expr.kind == ExprKind::In => return self.compile(&as_equalities(expr)?),
                None => {
                    let element = expr.args[1].ty.children()[0].clone();
                    let equality = Expr::call("=", vec![Expr::null(element.clone()), Expr::null(element)])?;
                    let ExprKind::Call(call) = equality.kind else { unreachable!("`Expr::call` makes a call") };
                    Op::InArray(call.kernel(self.environment))
                }
            },
        };
        step(op, expr.args.iter().map(|arg| self.compile(arg)).collect::<Result<_>>()?)
    }

    fn column(&self, column: &Column) -> Result<Op> {
        let local = self.locals.iter().rposition(|local| local == column).map(Op::Local);
        let found = local.or_else(|| self.layout.iter().position(|each| each == column).map(Op::Column));
        found.ok_or_else(|| Error::internal(format_args!("column {} is not in scope", column.name)))
    }
}

/// A column, or a field of one at any depth.
fn is_path(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Column(_)) || matches!(expr.kind, ExprKind::Field(_)) && is_path(&expr.args[0])
}

/// The one path that `expr` is a function of, if it is.
fn sole_subject(expr: &Expr) -> Option<&Expr> {
    fn agree<'a>(expr: &'a Expr, subject: &mut Option<&'a Expr>) -> bool {
        if is_path(expr) {
            *subject.get_or_insert(expr) == expr
        } else {
            expr.args.iter().all(|arg| agree(arg, subject))
        }
    }
    let mut subject = None;
    let is_function = !is_path(expr) && agree(expr, &mut subject) && !expr.is_volatile();
    subject.filter(|_| is_function && !expr.any(&mut |part| matches!(part.kind, ExprKind::Let(_))))
}

/// The one argument of a call that is not constant. It may repeat where the columns that it comes from do not.
fn sole_argument(expr: &Expr) -> Option<&Expr> {
    let mut varying = expr.args.iter().filter(|argument| !argument.is_constant());
    let is_call = matches!(&expr.kind, ExprKind::Call(_) | ExprKind::SafeCall(_));
    varying.next().filter(|_| is_call && varying.next().is_none())
}

/// A literal, a column of numbers or dates, or a few comparisons of such.
fn is_cheap(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(_) => true,
        ExprKind::Column(_) => expr.ty.is_integer_backed() || matches!(expr.ty, Type::Float64 | Type::Bool),
        ExprKind::Call(call) => {
            matches!(call.name(), "=" | "!=" | "<" | "<=" | ">" | ">=") && expr.args.iter().all(is_cheap)
        }
        ExprKind::And | ExprKind::Or => expr.args.len() < 4 && expr.args.iter().all(is_cheap),
        _ => false,
    }
}

/// Whether the calls from `subject` up to `expr` do more than arithmetic.
fn is_costly(expr: &Expr, subject: &Expr) -> bool {
    let is_named = matches!(&expr.kind, ExprKind::Call(call) | ExprKind::SafeCall(call) if call.name().len() > 2);
    let is_heavy =
        subject.ty == Type::Date || matches!(expr.ty, Type::String | Type::Bytes | Type::Date | Type::Interval);
    expr != subject && (is_named && is_heavy || expr.args.iter().any(|argument| is_costly(argument, subject)))
}

/// The items of an IN, if all are literals that compare as they group.
fn literal_items(expr: &Expr) -> Option<Vec<Value>> {
    if !expr.args[0].ty.fields().is_empty() {
        return None;
    }
    match expr.kind {
        ExprKind::InArray => Some(expr.args[1].as_literal()?.items().to_vec()),
        _ => expr.args[1..].iter().map(|item| item.as_literal().cloned()).collect(),
    }
}

fn as_equalities(expr: &Expr) -> Result<Expr> {
    let needle = Column::new("needle", expr.args[0].ty.clone());
    let tests = expr.args[1..].iter().map(|item| Expr::call("=", vec![needle.expr(), item.clone()]));
    let any = Expr::or(tests.collect::<Result<_>>()?);
    Ok(Expr::new(ExprKind::Let(needle), vec![expr.args[0].clone(), any], Type::Bool))
}
