//! Storage: a [`Catalog`] of [`Table`]s, each a list of shared, immutable [`Chunk`]s.
//!
//! Nothing here changes in place. A statement edits a copy of the catalog, which costs pointers only,
//! and commits by swapping it in; snapshots, rollback and clones follow from that.

mod catalog;
mod chunk;
mod encode;
mod encoded;
mod packed;
mod partition;
mod shape;
mod stats;
mod table;
mod writer;

pub use catalog::{Catalog, Dataset, DatasetName, Options, Routine, RoutineKind, TableName};
pub use chunk::{Chunk, Segment};
pub use encoded::{Encoded, Rows};
pub use packed::{Codes, Meaning, Packed};
pub use partition::{Partition, Partitioning, TimeUnit};
pub use shape::Shape;
pub use stats::Stats;
pub use table::{ColumnSchema, Table, TableKind};
pub use writer::{CHUNK_ROWS, TableWriter};
