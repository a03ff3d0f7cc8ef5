//! Files in and out: CSV, JSON, Parquet and Arrow. A [`Source`] goes into a [`Reader`], and batches come out;
//! batches go into a [`FileWriter`], and bytes come out.
//!
//! Invariant: no I/O happens here, and no Arrow or Parquet type leaves this crate.
//! Invariant: detection never loses anything. What it cannot decide is an error that names the option to set.

mod arrow;
mod conform;
mod csv;
mod fragile;
mod json;
mod names;
mod options;
mod parquet;
mod reader;
mod source;
#[cfg(test)]
mod tests;
mod text;
mod writer;

pub use arrow::encode_piece;
pub use conform::Conformer;
pub use fragile::set_barrier;
pub use json::read_parameter;
pub use names::{MOST_COLUMNS, RESERVED_PREFIXES, is_reserved, make_unique, name_key};
pub use options::{Format, ReadOptions, Report, Wanted};
pub use reader::{Event, Pruner, Reader, Selection, binary_format};
pub use source::{HostInput, PIECE_BYTES, Source};
pub use writer::{FileWriter, WriteOptions};
