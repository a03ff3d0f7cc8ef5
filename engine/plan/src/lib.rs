//! The logical plan: what the binder makes, the optimizer rewrites and the executor runs. Start at [`Node`].
//!
//! Invariant: columns are bound by id, and each is defined by exactly one node.
//! Invariant: the binder and the optimizer bound a plan's depth, so passes may recurse.

mod depth;
mod display;
mod join_keys;
mod node;
mod pruning;
mod scan;
mod walk;

pub use depth::{Depths, MAX_DEPTH, too_complex};
pub use join_keys::{JoinKey, as_equality, split_condition};
pub use node::{AggregateCall, ApplyKind, JoinKind, Modifiers, Node, Plan, Query, SharedId, SortExpr, WindowCall};
pub use pruning::{Extent, RangeTest, as_comparison, implied_by};
pub use scan::{ExternalSource, Scan, ScanColumn, ScanField, Shard, Source};
pub use tabquery_keys::Direction;
pub use walk::{ColumnSet, uses_any, uses_only};
