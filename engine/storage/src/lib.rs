//! Storage: a [`Catalog`] of [`Table`]s, each a list of shared, immutable [`Chunk`]s.
//!
//! Nothing here changes in place. A statement edits a copy of the catalog, which costs pointers only,
//! and commits by swapping it in; snapshots, rollback and clones follow from that.

mod catalog;
mod chunk;
mod editor;
mod encode;
mod encoded;
mod files;
mod packed;
mod partition;
mod patch;
mod rules;
mod saved;
mod shape;
mod stats;
mod table;
mod timetable;
mod writer;

pub use catalog::{Catalog, Dataset, DatasetName, Options, Routine, RoutineKind, TableName};
pub use chunk::{Chunk, Segment};
pub use editor::TableEditor;
pub use encoded::{Encoded, Rows};
pub use files::{FileBuilder, StoredFile};
pub use packed::{Codes, Meaning, Packed};
pub use partition::{Partition, Partitioning, TimeUnit};
pub use rules::Rules;
pub use saved::{Vault, read_archive, write_archive};
pub use shape::Shape;
pub use stats::{Stats, logical_bytes};
pub use table::{ColumnSchema, External, Key, Materialized, Origin, Stamp, Table, TableKind};
pub use timetable::{Clock, Run, Schedule};
pub use writer::{CHUNK_ROWS, TableWriter};
