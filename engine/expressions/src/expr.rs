//! Typed expressions. Names are resolved and casts are explicit; subqueries and aggregates are plan
//! nodes, whose output columns expressions refer to.

use std::cell::Cell;
use std::fmt::Debug;
use std::rc::Rc;
use tabquery_columns::{Result, Type, Value, Vector};
use tabquery_functions::{Argument, ScalarCall, Volatility, resolve_cast, resolve_scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(u64);

/// A column of a plan. Exactly one node defines it; the name is only for showing.
#[derive(Clone, Debug)]
pub struct Column {
    pub id: ColumnId,
    pub name: Rc<str>,
    pub ty: Type,
}

impl Column {
    /// A column that differs from every other.
    pub fn new(name: &str, ty: Type) -> Column {
        thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
        Column { id: ColumnId(NEXT.replace(NEXT.get() + 1)), name: name.into(), ty }
    }

    /// A new column of the same name and type.
    pub fn twin(&self) -> Column {
        Column::new(&self.name, self.ty.clone())
    }

    pub fn expr(&self) -> Expr {
        Expr::new(ExprKind::Column(self.clone()), Vec::new(), self.ty.clone())
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Column) -> bool {
        self.id == other.id
    }
}

/// A function that runs outside the engine, such as a JavaScript UDF.
pub trait ForeignFunction: Debug {
    fn name(&self) -> &str;
    fn is_deterministic(&self) -> bool;
    /// As for a kernel: arguments have no faults, and a row's failure is a fault on the result.
    fn call(&self, args: &[Vector], rows: usize) -> Result<Vector>;
}

#[derive(Clone, Debug)]
pub struct Foreign(pub Rc<dyn ForeignFunction>);

impl PartialEq for Foreign {
    fn eq(&self, other: &Foreign) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// What an expression does with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Column(Column),
    Literal(Value),
    /// A function, an operator or a cast.
    Call(ScalarCall),
    /// `SAFE.f(…)` or `SAFE_CAST`: the call's own failures become NULL, but not its arguments'.
    SafeCall(ScalarCall),
    Foreign(Foreign),
    /// Of any number of arguments.
    And,
    Or,
    /// A condition and its result, any number of times, and then the ELSE result.
    Case,
    Coalesce,
    /// The first argument, or the second where the first fails.
    IfError,
    IsError,
    /// `value IN (items…)`, all of one type, with `=`'s rules for NULL, NaN and structs.
    In,
    /// `value IN UNNEST(array)`.
    InArray,
    /// Of a struct.
    Field(usize),
    /// Constructors. The type of a `Struct` may be a range too.
    Struct,
    Array,
    /// Evaluates the first argument once; the second sees it as this column. It may fail only where used.
    Let(Column),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub args: Vec<Expr>,
    pub ty: Type,
}

impl Expr {
    pub fn new(kind: ExprKind, args: Vec<Expr>, ty: Type) -> Expr {
        Expr { kind, args, ty }
    }

    pub fn literal(value: impl Into<Value>, ty: Type) -> Expr {
        Expr::new(ExprKind::Literal(value.into()), Vec::new(), ty)
    }

    pub fn boolean(value: bool) -> Expr {
        Expr::literal(value, Type::Bool)
    }

    pub fn null(ty: Type) -> Expr {
        Expr::literal(Value::Null, ty)
    }

    /// Calls a built-in function or operator, casting the arguments as its signature asks.
    pub fn call(name: &str, args: Vec<Expr>) -> Result<Expr> {
        let call =
            resolve_scalar(name, &args.iter().map(|arg| Argument::expression(arg.ty.clone())).collect::<Vec<_>>())?;
        let args = args.into_iter().zip(call.parameters()).map(|(arg, ty)| arg.cast(ty)).collect::<Result<_>>()?;
        let ty = call.result().clone();
        Ok(Expr::new(ExprKind::Call(call), args, ty))
    }

    pub fn cast(self, to: &Type) -> Result<Expr> {
        if self.ty == *to {
            return Ok(self);
        }
        Ok(Expr::new(ExprKind::Call(resolve_cast(&self.ty, to, 0)?), vec![self], to.clone()))
    }

    /// TRUE for no terms.
    pub fn and(terms: Vec<Expr>) -> Expr {
        Expr::junction(ExprKind::And, terms)
    }

    /// FALSE for no terms.
    pub fn or(terms: Vec<Expr>) -> Expr {
        Expr::junction(ExprKind::Or, terms)
    }

    fn junction(kind: ExprKind, terms: Vec<Expr>) -> Expr {
        match <[Expr; 1]>::try_from(terms) {
            Ok([only]) => only,
            Err(terms) if terms.is_empty() => Expr::boolean(kind == ExprKind::And),
            Err(terms) => Expr::new(kind, terms, Type::Bool),
        }
    }

    pub fn if_else(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let ty = then.ty.clone();
        Expr::new(ExprKind::Case, vec![condition, then, otherwise], ty)
    }

    /// A field of this expression, which has to be a struct with that many fields.
    pub fn field(self, index: usize) -> Expr {
        let ty = self.ty.children()[index].clone();
        Expr::new(ExprKind::Field(index), vec![self], ty)
    }

    /// The terms that have to be all true for this to be.
    pub fn into_conjuncts(self) -> Vec<Expr> {
        match self.kind {
            ExprKind::And => self.args.into_iter().flat_map(Expr::into_conjuncts).collect(),
            ExprKind::Literal(Value::Bool(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn as_column(&self) -> Option<&Column> {
        if let ExprKind::Column(column) = &self.kind { Some(column) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let ExprKind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    /// The name of the function or operator at the top, and its arguments.
    pub fn as_call(&self) -> Option<(&str, &[Expr])> {
        if let ExprKind::Call(call) = &self.kind { Some((call.name(), &self.args)) } else { None }
    }

    /// Whether this expression, or one inside it, passes `test`.
    pub fn any(&self, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    /// Visits each use of a column that is defined outside this expression.
    pub fn for_each_column(&self, visit: &mut dyn FnMut(&Column)) {
        match &self.kind {
            ExprKind::Column(column) => visit(column),
            ExprKind::Let(local) => {
                self.args[0].for_each_column(visit);
                self.args[1].for_each_column(&mut |column| {
                    if column != local {
                        visit(column);
                    }
                });
            }
            _ => self.args.iter().for_each(|arg| arg.for_each_column(visit)),
        }
    }

    /// The columns used, each once.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.for_each_column(&mut |column| columns.push(column.clone()));
        columns.sort_by_key(|column| column.id);
        columns.dedup();
        columns
    }

    /// Replaces each use of a column for which `replacement` has an expression.
    pub fn substitute(&mut self, replacement: &mut dyn FnMut(&Column) -> Option<Expr>) {
        match self.as_column().and_then(&mut *replacement) {
            Some(expr) => *self = expr,
            None => self.args.iter_mut().for_each(|arg| arg.substitute(replacement)),
        }
    }

    /// Whether two evaluations on one row may differ, as with `RAND()`.
    pub fn is_volatile(&self) -> bool {
        self.any(&mut |expr| match &expr.kind {
            ExprKind::Call(call) | ExprKind::SafeCall(call) => call.volatility() == Volatility::Volatile,
            ExprKind::Foreign(function) => !function.0.is_deterministic(),
            _ => false,
        })
    }

    /// Whether it has one value for all rows.
    pub fn is_constant(&self) -> bool {
        !self.any(&mut |expr| matches!(expr.kind, ExprKind::Column(_))) && !self.is_volatile()
    }

    pub fn calls_foreign(&self) -> bool {
        self.any(&mut |expr| matches!(expr.kind, ExprKind::Foreign(_)))
    }

    /// Whether it can fail on columns that have no faults themselves.
    pub fn can_fail(&self) -> bool {
        match &self.kind {
            ExprKind::IsError => false,
            ExprKind::IfError => self.args[1].can_fail(),
            ExprKind::Foreign(_) => true,
            ExprKind::Call(call) if call.can_fail() && !self.is_like_with_sound_pattern() => true,
            _ => self.args.iter().any(Expr::can_fail),
        }
    }

    /// LIKE fails only for a backslash that escapes nothing.
    fn is_like_with_sound_pattern(&self) -> bool {
        let Some(("LIKE", [_, pattern])) = self.as_call() else { return false };
        pattern.as_literal().and_then(Value::as_bytes).is_some_and(|pattern| !pattern.contains(&b'\\'))
    }

    /// How many nodes it has.
    pub fn size(&self) -> usize {
        1 + self.args.iter().map(Expr::size).sum::<usize>()
    }
}
