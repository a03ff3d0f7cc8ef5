//! JSON, worked on as text: nothing here builds a tree.
//!
//! A JSON value is stored in canonical form: no spaces, each object's keys sorted and unique, the
//! fewest escapes, and each number either a 64-bit integer or a float in its shortest form.

mod canonical;
pub(crate) mod scan;

pub(crate) use canonical::{Numbers, rewrite, write_object};
pub use canonical::{normalize, write_float, write_string};

/// How deeply arrays and objects may nest.
pub const MAX_DEPTH: usize = 500;
