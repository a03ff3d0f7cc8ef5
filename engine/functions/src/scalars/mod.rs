//! The declarations of all operators and scalar functions, by family.

mod arithmetic;
pub mod cast;
mod comparison;
pub mod conditional;
mod like;

use crate::declaration::Scalar;

/// What nearly every family needs.
mod prelude {
    pub use crate::declaration::{Scalar, fallible, total};
    pub use crate::kernel::{Call, Row};
    pub use tabquery_columns::{Error, Result, Type, Vector, fail};
}

pub const OPERATORS: &[&[Scalar]] = &[comparison::OPERATORS, like::OPERATORS, arithmetic::OPERATORS];

/// Each family's title in the reference, and its declarations.
pub const FAMILIES: &[(&str, &[&[Scalar]])] = &[("Operators", OPERATORS)];
