//! Updates and deletes rows by their ids. Only the chunks that hold them are rewritten, and of a chunk that loses no
//! row, only the columns that change.

use crate::patch::{patched, picked};
use crate::{Chunk, Rows, Segment, Shape, Table};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, BooleanBufferBuilder, Error, Result, Type, Vector, bits};

/// A row's id is its chunk's position in the table, times 2^32, plus its own in the chunk.
pub struct TableEditor {
    table: Table,
    /// The columns that updates give values for.
    columns: Vec<usize>,
    edits: BTreeMap<usize, Edit>,
}

/// What becomes of one chunk.
struct Edit {
    /// Set for each row that is neither updated nor deleted.
    untouched: BooleanBufferBuilder,
    /// The rows that `values` are for.
    updated: Vec<u32>,
    values: Vec<Batch>,
    deleted: usize,
}

/// The positions in `ids` of each chunk's rows.
fn by_chunk(ids: &[i64]) -> BTreeMap<usize, Vec<u32>> {
    let (mut positions, mut start) = (BTreeMap::<usize, Vec<u32>>::new(), 0);
    for run in ids.chunk_by(|a, b| a >> 32 == b >> 32) {
        positions.entry((run[0] >> 32) as usize).or_default().extend(start..start + run.len() as u32);
        start += run.len() as u32;
    }
    positions
}

impl TableEditor {
    pub fn new(table: Table, columns: Vec<usize>) -> TableEditor {
        TableEditor { table, columns, edits: BTreeMap::new() }
    }

    /// Deletes rows, or with `values` updates them. Gives the number of rows that it had not edited before.
    pub fn edit(&mut self, ids: &[i64], values: Option<Batch>) -> Result<usize> {
        let admitted = |batch: Batch| {
            let each =
                self.columns.iter().zip(&batch.columns).map(|(at, values)| self.table.columns[*at].admit(values));
            Ok::<_, Error>(Batch::new(batch.rows, each.collect::<Result<_>>()?))
        };
        let (values, mut fresh) = (values.map(admitted).transpose()?, 0);
        for (number, positions) in by_chunk(ids) {
            let edit = self.edits.entry(number).or_insert_with(|| {
                let mut untouched = BooleanBufferBuilder::new(0);
                untouched.append_n(self.table.chunks[number].rows, true);
                Edit { untouched, updated: Vec::new(), values: Vec::new(), deleted: 0 }
            });
            let (rows, before) = (positions.iter().map(|position| ids[*position as usize] as u32), fresh);
            for row in rows.clone() {
                fresh += usize::from(edit.untouched.get_bit(row as usize));
                edit.untouched.set_bit(row as usize, false);
            }
            match &values {
                Some(values) => {
                    edit.updated.extend(rows);
                    edit.values.push(values.clone().select(&positions));
                }
                None => edit.deleted += fresh - before,
            }
        }
        Ok(fresh)
    }

    /// Each chunk that has edits, by position, and whether all its rows are deleted.
    pub fn touched(&self) -> impl Iterator<Item = (usize, bool)> {
        self.edits.iter().map(|(number, edit)| (*number, edit.deleted == edit.untouched.len()))
    }

    /// The table's next version. A row that was updated may not have been edited again.
    pub async fn finish(mut self, now: i64, task: &Task) -> Result<Table> {
        for (number, Edit { untouched: mut kept, updated, values, deleted }) in self.edits {
            let chunk = Rc::make_mut(&mut self.table.chunks[number]);
            for (place, at) in self.columns.iter().enumerate().filter(|_| !updated.is_empty()) {
                let (ty, parts) =
                    (&self.table.columns[*at].ty, values.iter().map(|batch| batch.columns[place].clone()));
                let values = Vector::concat(ty, &parts.collect::<Vec<_>>())?;
                chunk.segments[*at] = Rc::new(update(ty, chunk, *at, &updated, values, task).await?);
                task.checkpoint().await?;
            }
            (chunk.rows, chunk.written) = (chunk.rows - deleted, now);
            if deleted > 0 && chunk.rows > 0 {
                updated.iter().for_each(|row| kept.set_bit(*row as usize, true));
                let kept = bits::rows(&kept.finish());
                for (segment, column) in chunk.segments.iter_mut().zip(&self.table.columns) {
                    *segment = Rc::new(picked(&column.ty, segment.load(task).await?, &segment.stats, &kept)?);
                    task.checkpoint().await?;
                }
            }
        }
        self.table.chunks.retain(|chunk| chunk.rows > 0);
        Ok(Table { modified: now, ..self.table })
    }
}

/// The chunk's column `at`, with `values` in `rows`.
async fn update(ty: &Type, chunk: &Chunk, at: usize, rows: &[u32], values: Vector, task: &Task) -> Result<Segment> {
    if rows.len() == chunk.rows && rows.is_sorted() {
        return Segment::new(ty, &values);
    }
    let (segment, count) = (&chunk.segments[at], chunk.rows as u32);
    let data = segment.load(task).await?;
    if let Some(segment) = patched(ty, data, &segment.stats, rows, &values)? {
        return Ok(segment);
    }
    let mut sources: Vec<u32> = (0..count).collect();
    rows.iter().zip(count..).for_each(|(row, source)| sources[*row as usize] = source);
    let old = data.read(ty, &Rows::Range(0..chunk.rows), &Shape::Whole);
    Segment::new(ty, &Vector::concat(ty, &[old, values])?.take(&sources))
}
