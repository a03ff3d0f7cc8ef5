//! The vocabulary that every other crate shares.

mod error;
pub mod job;
pub mod memory;

pub use error::{Error, Reason, Result, Span};
