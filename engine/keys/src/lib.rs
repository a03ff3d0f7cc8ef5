//! Rows by key. [`KeyIndex`] numbers distinct keys, which is all that grouping, DISTINCT, joins and
//! dictionary encoding need; [`sort`] orders rows. Neither knows about plans or SQL.

mod distinct;
mod hash;
mod index;
mod ints;
mod key_bytes;
mod ranking;
mod sketch;
mod sort;
mod strings;
mod words;

pub use distinct::DistinctCounter;
pub use hash::{hash_bytes, hash_int, hash_rows};
pub use index::{KeyIndex, first_rows};
pub use ranking::{Keep, Ranked, Ranking};
pub use sketch::Sketch;
pub use sort::{Direction, SortKey, Sorted, sort};
pub use words::Words;
