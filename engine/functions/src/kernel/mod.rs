//! The loops that functions share. They deal with encodings, NULLs and faults, so that a function
//! only says what one row's answer is.
//!
//! `row` calls a function for each row, and is compiled once but for its innermost loop.
//! `map` has loops that are
//! compiled for each use and vectorize; they are kept for the few functions that are that hot.

mod map;
mod memo;
mod output;
mod row;

pub use map::{Operand, doubted};
pub use memo::Memo;
pub use output::{Answer, Bounds, Output, make_room};
pub use row::Row;

use crate::keyword::Part;
use crate::{Environment, Zone};
use tabquery_columns::{NullBuffer, Type, Vector};

/// One batch of one call. It has at least one row.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'static str,
    pub args: &'a [Vector],
    pub len: usize,
    pub types: &'a [Type],
    pub labels: &'a [&'static str],
    pub result: &'a Type,
    pub environment: &'a Environment,
    pub memo: &'a Memo,
}

impl Call<'_> {
    /// The rows in which no argument is NULL.
    pub fn nulls(&self) -> Option<NullBuffer> {
        self.args.iter().fold(None, |all, argument| NullBuffer::union(all.as_ref(), argument.logical_nulls().as_ref()))
    }

    /// The same call with another result type, for a step on the way to the real result.
    pub fn giving<'b>(&'b self, result: &'b Type) -> Call<'b> {
        Call { result, ..*self }
    }

    /// An argument's bytes, if it is a constant other than NULL.
    pub fn constant_bytes(&self, index: usize) -> Option<&[u8]> {
        let single = self.args.get(index)?.as_constant().filter(|single| !single.is_null(0))?;
        Some(single.strings().get(0))
    }

    /// An integer argument's value, if it is a constant other than NULL.
    pub fn constant_int(&self, index: usize) -> Option<i64> {
        self.args.get(index)?.as_constant()?.value(0).as_int()
    }

    /// A keyword argument, which is the same in every row.
    pub fn keyword(&self, index: usize) -> Option<&[u8]> {
        let (flat, row) = self.args.get(index)?.locate(0);
        Some(flat.strings().get(row))
    }

    pub fn part(&self, index: usize) -> Option<Part> {
        Part::parse(self.keyword(index)?)
    }

    /// The offset of the time zone that an optional argument names, if it is one offset throughout.
    pub fn fixed_offset(&self, index: usize) -> Option<i64> {
        if index >= self.args.len() {
            return self.environment.zone.fixed_offset();
        }
        self.memo.compiled(index, self.constant_bytes(index)?, Zone::parse).ok()?.fixed_offset()
    }

    /// Where the argument for a named parameter is. If the call has none, an index past the last.
    pub fn position(&self, label: &str) -> usize {
        self.labels.iter().position(|known| *known == label).unwrap_or(self.args.len())
    }
}
