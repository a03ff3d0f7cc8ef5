//! Rows by key. [`KeyIndex`] numbers distinct keys, which is all that grouping, DISTINCT, joins and
//! dictionary encoding need; [`sort`] orders rows. Neither knows about plans or SQL.

mod distinct;
mod hash;
mod index;
mod int_set;
mod ints;
mod key_bytes;
mod ranking;
mod set;
mod sketch;
mod slots;
mod sort;
mod strings;
mod words;

pub use distinct::DistinctCounter;
pub use hash::{hash_bytes, hash_int, hash_rows};
pub use index::{KeyIndex, first_rows};
pub use ranking::{Keep, Ranked, Ranking};
pub use set::KeySet;
pub use sketch::Sketch;
pub use sort::{Direction, SortKey, Sorted, sort};
pub use words::{Words, leading_words};
