//! A run of a table's rows, stored column by column.

use crate::encode::encode;
use crate::saved::Place;
use crate::{Encoded, Partition, Rows, Shape, Stats};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Result, Type, Vector};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub rows: usize,
    /// A chunk never spans partitions.
    pub partition: Partition,
    /// When its newest row was written, in microseconds since the Unix epoch.
    pub written: i64,
    /// One for each column of the table.
    #[serde(with = "crate::saved::links")]
    pub segments: Vec<Rc<Segment>>,
}

/// One column of one chunk.
#[derive(Debug)]
pub struct Segment {
    pub stats: Stats,
    data: OnceCell<Encoded>,
    /// Set once it is in storage.
    pub(crate) place: OnceCell<Place>,
}

impl Segment {
    pub fn new(ty: &Type, values: &Vector) -> Result<Segment> {
        let (data, stats) = encode(ty, values)?;
        Ok(Segment::holding(stats, data))
    }

    pub(crate) fn holding(stats: Stats, data: Encoded) -> Segment {
        Segment { stats, data: data.into(), place: OnceCell::new() }
    }

    pub(crate) fn at(stats: Stats, place: Place) -> Segment {
        Segment { stats, data: OnceCell::new(), place: place.into() }
    }

    /// What it takes in memory or, until it is loaded, in storage.
    pub fn stored_bytes(&self) -> u64 {
        self.loaded().map(Encoded::stored_bytes).or_else(|| Some(self.place.get()?.bytes())).unwrap_or(0)
    }

    /// The data, if it is in memory.
    pub fn loaded(&self) -> Option<&Encoded> {
        self.data.get()
    }

    /// The data, which stays in memory from now on.
    pub async fn load(&self, task: &Task) -> Result<&Encoded> {
        if let Some(data) = self.loaded() {
            return Ok(data);
        }
        let data = self.peek(task).await?;
        Ok(self.data.get_or_init(|| data))
    }

    /// A copy of the data, which is not kept if it comes from storage.
    pub(crate) async fn peek(&self, task: &Task) -> Result<Encoded> {
        match (self.loaded(), self.place.get()) {
            (Some(data), _) => Ok(data.clone()),
            (None, Some(place)) => place.read(task).await,
            (None, None) => Err(Error::internal("a segment has no data")),
        }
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
