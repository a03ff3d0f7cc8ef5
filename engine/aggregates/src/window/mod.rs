//! Evaluates one window call on rows that are already sorted into partitions, a batch at a time.

mod framed;
mod frames;
mod partitions;

pub use frames::{Bound, Frame, FrameUnits};
pub use partitions::Partitions;
pub(crate) use partitions::Position;

use crate::declaration::Body;
use crate::{Function, Options};
use framed::Framed;
use frames::Frames;
use std::ops::Range;
use tabquery_columns::job::Task;
use tabquery_columns::{Result, Vector, fail};

pub struct WindowCall<'a> {
    pub function: &'a Function,
    pub options: Options,
    /// For all rows, in their sorted order.
    pub args: Vec<Vector>,
    pub frame: Option<&'a Frame>,
    pub partitions: &'a Partitions,
    pub task: &'a Task,
}

/// Gives the results of the next rows, of which there is one at least.
pub(crate) type Cursor<'a> = Box<dyn FnMut(Range<u32>) -> Result<Vector> + 'a>;

pub struct WindowResults<'a>(Method<'a>);

enum Method<'a> {
    Function(Cursor<'a>),
    Aggregate(Box<Framed<'a>>),
}

impl WindowResults<'_> {
    /// `rows` start where those of the last call ended.
    pub async fn next(&mut self, rows: Range<u32>) -> Result<Vector> {
        match &mut self.0 {
            Method::Function(cursor) => cursor(rows),
            Method::Aggregate(framed) => framed.next(rows).await,
        }
    }
}

impl<'a> WindowCall<'a> {
    pub async fn start(&'a self) -> Result<WindowResults<'a>> {
        Ok(WindowResults(match self.function.declaration.body {
            Body::Window(start) => Method::Function(start(self).await?),
            _ => Method::Aggregate(Box::new(Framed::new(self)?)),
        }))
    }

    pub(crate) fn ignores_nulls(&self) -> bool {
        self.function.ignores_nulls(&self.options)
    }

    pub(crate) fn frames(&self) -> Frames<'a> {
        Frames::new(self.frame.unwrap_or(&Frame::DEFAULT), self.partitions)
    }

    /// An integer argument that is the same in every row, capped at what a row number can be.
    pub(crate) fn constant_at_least(&self, argument: usize, least: i64, subject: &str) -> Result<u32> {
        let first = self.args[argument].slice(0, 1);
        first.check()?;
        match first.value(0).as_int() {
            None => fail!("{subject} must not be NULL"),
            Some(value) if value < least => {
                fail!("{subject} must {}", if least == 0 { "not be negative" } else { "be positive" })
            }
            Some(value) => Ok(value.min(i32::MAX.into()) as u32),
        }
    }
}
