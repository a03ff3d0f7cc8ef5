//! A run of a table's rows, stored column by column.

use crate::encode::encode;
use crate::{Encoded, Partition, Rows, Shape, Stats};
use std::cell::OnceCell;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Result, Type, Vector};

#[derive(Clone, Debug)]
pub struct Chunk {
    pub rows: usize,
    /// A chunk never spans partitions.
    pub partition: Partition,
    /// When its newest row was written, in microseconds since the Unix epoch.
    pub written: i64,
    /// One for each column of the table.
    pub segments: Vec<Rc<Segment>>,
}

/// One column of one chunk.
#[derive(Debug)]
pub struct Segment {
    pub stats: Stats,
    data: OnceCell<Encoded>,
}

impl Segment {
    pub fn new(ty: &Type, values: &Vector) -> Result<Segment> {
        let (data, stats) = encode(ty, values)?;
        Ok(Segment { stats, data: data.into() })
    }

    /// The data, if it is in memory.
    pub fn loaded(&self) -> Option<&Encoded> {
        self.data.get()
    }

    pub async fn load(&self, _task: &Task) -> Result<&Encoded> {
        self.loaded().ok_or_else(|| Error::internal("a segment has no data"))
    }
}

impl Chunk {
    /// All rows of all columns.
    pub async fn read(&self, types: &[Type], task: &Task) -> Result<Batch> {
        let mut columns = Vec::new();
        for (segment, ty) in self.segments.iter().zip(types) {
            columns.push(segment.load(task).await?.read(ty, &Rows::Range(0..self.rows), &Shape::Whole));
        }
        Ok(Batch::new(self.rows, columns))
    }

    pub fn logical_bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.stats.logical_bytes(&Shape::Whole)).sum()
    }
}
