//! JSON, worked on as text: nothing here builds a tree.
//!
//! A JSON value is stored in canonical form: no spaces, each object's keys sorted and unique, the
//! fewest escapes, and each number either a 64-bit integer or a float in its shortest form.

mod canonical;
pub(crate) mod edit;
pub(crate) mod encode;
pub(crate) mod path;
pub(crate) mod scan;

pub(crate) use canonical::{Numbers, rewrite, write_object};
pub use canonical::{normalize, write_float, write_string};

/// Refuses a value that has been built too deep for the functions that recurse into it.
pub(crate) fn check_depth(text: &[u8]) -> tabquery_columns::Result<()> {
    if text.len() > 2 * MAX_DEPTH && scan::depth(text) > MAX_DEPTH {
        tabquery_columns::fail!("Max nesting of {MAX_DEPTH} has been exceeded in JSON");
    }
    Ok(())
}

/// How deeply arrays and objects may nest.
pub const MAX_DEPTH: usize = 500;
