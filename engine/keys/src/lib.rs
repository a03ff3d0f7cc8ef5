//! Rows by key. [`KeyIndex`] numbers distinct keys, which is all that grouping, DISTINCT, joins and
//! dictionary encoding need; [`Grouped`] orders rows. Neither knows about plans or SQL.

mod distinct;
mod grouped;
mod hash;
mod index;
mod int_set;
mod ints;
mod key_bytes;
mod radix;
mod ranking;
mod set;
mod sketch;
mod slots;
mod sort;
mod strings;
mod words;

pub use distinct::DistinctCounter;
pub use grouped::Grouped;
pub use hash::{hash_bytes, hash_int, hash_rows};
pub use index::{KeyIndex, first_rows};
pub use ranking::{Keep, Ranked, Ranking};
pub use set::KeySet;
pub use sketch::Sketch;
pub use sort::{Direction, SortKey};
pub use words::leading_words;
