//! Binding: turns a parsed query into a typed plan. Start at [`Binder::bind_query`].
//!
//! GoogleSQL's scoping and coercion rules live here. Later stages see column ids and explicit casts, so they
//! never resolve a name or guess a type. Views, SQL functions and table functions are inlined. Everything
//! outside the query's text is reached through a [`Context`].
//!
//! Invariant: plans and expressions leave with bounded depth and size, so later passes may recurse.

mod binder;
mod context;
mod deferred;
mod expr;
mod from;
mod items;
mod limits;
mod operand;
mod query;
mod routine;
mod scope;
mod statement;
#[cfg(test)]
mod tests;
mod trace;
mod types;

pub use binder::Binder;
pub use context::{Constant, Context, Found, ParameterName};
pub use from::scan_of;
pub use routine::{Signature, parse_routine};
pub use scope::{Names, Relation};
pub use trace::{Trace, TracedColumn, TracedTable};
pub use types::{check_parameters, resolve_type};
