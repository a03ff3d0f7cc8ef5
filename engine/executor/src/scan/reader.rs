//! A scan's columns within one chunk, stored or not.

use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Result, Value, Vector, fail};
use tabquery_plan::{Extent, ScanColumn, ScanField, Shard};
use tabquery_storage::{Chunk, Encoded, Rows};

/// Where each column is in the shard's table, if it has it.
pub(super) fn stored_positions(shard: &Shard, columns: &[ScanColumn]) -> Result<Vec<Option<usize>>> {
    let position = |each: &ScanColumn| {
        let Some(at) = each.position_in(&shard.table) else { return Ok(None) };
        let (stored, expected) = (&shard.table.columns[at].ty, &each.column.ty);
        if !stored.is_equivalent(expected) {
            fail!(
                "Cannot read field of type {stored} as {expected}. Field: {}, table: {}",
                each.column.name,
                shard.table.name
            );
        }
        Ok(Some(at))
    };
    columns.iter().map(position).collect()
}

pub(super) struct ChunkReader<'a> {
    shard: &'a Shard,
    number: usize,
    chunk: &'a Chunk,
    columns: &'a [ScanColumn],
    stored: &'a [Option<usize>],
    data: Vec<Option<&'a Encoded>>,
}

impl<'a> ChunkReader<'a> {
    pub fn new(shard: &'a Shard, number: usize, columns: &'a [ScanColumn], stored: &'a [Option<usize>]) -> Self {
        ChunkReader { shard, number, chunk: &shard.table.chunks[number], columns, stored, data: Vec::new() }
    }

    /// Needs no data.
    pub fn extent(&self, column: usize) -> Extent {
        match self.stored[column] {
            Some(at) => Extent::of(&self.chunk.segments[at].stats, self.chunk.rows),
            None if self.columns[column].field == ScanField::RowId => {
                Extent { min: Value::Null, max: Value::Null, has_values: true, has_nulls: false }
            }
            None => Extent::of_value(self.constant(column)),
        }
    }

    pub async fn load(&mut self, task: &Task) -> Result<()> {
        for at in self.stored {
            self.data.push(match at {
                Some(at) => Some(self.chunk.segments[*at].load(task).await?),
                None => None,
            });
        }
        Ok(())
    }

    pub fn encoded(&self, column: usize) -> Option<&'a Encoded> {
        self.data[column]
    }

    fn constant(&self, column: usize) -> Value {
        self.columns[column].constant_in(self.shard, Some(self.chunk)).unwrap_or_default()
    }

    pub fn read(&self, column: usize, rows: &Rows) -> Vector {
        let ScanColumn { column: output, field, shape, .. } = &self.columns[column];
        let row_id = |row: usize| (self.number as i64) << 32 | row as i64;
        match (self.data[column], field, rows) {
            (Some(encoded), ..) => encoded.read(&output.ty, rows, shape),
            (None, ScanField::RowId, Rows::Range(range)) => range.clone().map(row_id).collect::<Vec<_>>().into(),
            (None, ScanField::RowId, Rows::Picked(rows)) => {
                rows.iter().map(|row| row_id(*row as usize)).collect::<Vec<_>>().into()
            }
            (None, ..) => Vector::constant(&output.ty, &self.constant(column), rows.len()),
        }
    }

    pub fn batch(&self, columns: &[usize], rows: &Rows) -> Batch {
        Batch::new(rows.len(), columns.iter().map(|column| self.read(*column, rows)).collect())
    }
}
