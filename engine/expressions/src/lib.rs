//! Typed expressions ([`Expr`]), and their evaluation a batch at a time ([`Evaluator`]).
//!
//! Invariant: a row's failure is a fault on the result, raised by whoever uses the value. Evaluation
//! itself fails only when a resource runs out.

mod by_date;
mod compile;
mod conditional;
mod display;
mod evaluate;
mod expr;
mod membership;
mod per_entry;
mod scope;

pub use evaluate::{Evaluator, Predicate, evaluate_constant};
pub use expr::{Column, ColumnId, Expr, ExprKind, Foreign, ForeignFunction};
