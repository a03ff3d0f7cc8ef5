//! Functions of JSON values, and of strings that hold JSON text.

pub mod build;
pub mod convert;
pub mod extract;
