//! Scalar functions, operators and casts: which one a call means, and the kernel that computes it.
//! Start at [`resolve_scalar`]; the declarations are in `scalars`.
//!
//! Invariant: a kernel reports a row's failure as a fault on its result. It returns `Err` only when
//! it runs out of a resource, and it never panics on any value.

mod argument;
mod call;
pub mod civil;
pub mod coercion;
pub mod decimal;
mod declaration;
mod divisor;
mod format;
pub mod interval;
pub mod json;
mod kernel;
mod keyword;
mod re2;
mod registry;
mod scalars;
mod signature;
pub mod small_ints;
pub mod text;
mod transcendental;
mod zone;

#[cfg(test)]
mod extremes;

pub use argument::{Argument, Form};
pub use call::{Environment, Kernel, ScalarCall, Volatility};
pub use declaration::{Example, Page, Section};
pub use divisor::Divisor;
pub use keyword::SETS as KEYWORD_SETS;
pub use registry::{ArgumentSyntax, argument_syntax, is_scalar, reference, resolve_scalar};
pub use scalars::cast::resolve_cast;
pub use signature::{Resolved, resolve_signature};
pub use zone::Zone;
