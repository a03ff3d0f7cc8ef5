//! A run of rows as it passes between operators.

use crate::job::Task;
use crate::{Result, Type, Vector};

/// Small enough that a batch's columns stay in the processor's cache.
pub const BATCH_ROWS: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// Kept apart from the columns, of which there may be none.
    pub rows: usize,
    pub columns: Vec<Vector>,
}

impl Batch {
    pub fn new(rows: usize, columns: Vec<Vector>) -> Batch {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Batch { rows, columns }
    }

    pub fn slice(&self, offset: usize, rows: usize) -> Batch {
        Batch::new(rows, self.columns.iter().map(|column| column.slice(offset, rows)).collect())
    }

    pub fn take(&self, rows: &[u32]) -> Batch {
        Batch::new(rows.len(), self.columns.iter().map(|column| column.take(rows)).collect())
    }

    /// [`Self::take`] for ascending rows without repeats, which may well be all of them.
    pub fn select(self, rows: &[u32]) -> Batch {
        if rows.len() == self.rows { self } else { self.take(rows) }
    }

    /// The columns at `positions`.
    pub fn project(&self, positions: &[usize]) -> Batch {
        Batch::new(self.rows, positions.iter().map(|at| self.columns[*at].clone()).collect())
    }

    /// The same rows, in slices of at most [`BATCH_ROWS`].
    pub fn split(&self) -> impl Iterator<Item = Batch> + '_ {
        (0..self.rows).step_by(BATCH_ROWS).map(|start| self.slice(start, BATCH_ROWS.min(self.rows - start)))
    }

    pub fn concat(types: &[Type], batches: &[Batch]) -> Result<Batch> {
        let column = |(at, ty): (usize, &Type)| {
            Vector::concat(ty, &batches.iter().map(|batch| batch.columns[at].clone()).collect::<Vec<_>>())
        };
        let columns = types.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Batch::new(batches.iter().map(|batch| batch.rows).sum(), columns))
    }

    /// [`Self::concat`] for many rows: it can pause, and frees each column's parts as it goes.
    pub async fn gather(types: &[Type], mut batches: Vec<Batch>, task: &Task) -> Result<Batch> {
        let mut columns = Vec::new();
        for ty in types.iter().rev() {
            let parts: Vec<Vector> = batches.iter_mut().filter_map(|batch| batch.columns.pop()).collect();
            columns.push(Vector::concat_many(ty, &parts, task).await?);
            task.checkpoint().await?;
        }
        columns.reverse();
        Ok(Batch::new(batches.iter().map(|batch| batch.rows).sum(), columns))
    }

    /// Raises the first deferred error of any column.
    pub fn check(&self) -> Result<()> {
        self.columns.iter().try_for_each(Vector::check)
    }
}
