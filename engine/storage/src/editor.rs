//! Updates and deletes rows by their ids. Only the chunks that hold them are rewritten, and of a chunk that loses no
//! row, only the columns that change.

use crate::{Chunk, Codes, Encoded, Packed, Rows, Segment, Shape, Stats, Table};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, NO_ROW, Result, Type, Vector, gather};

/// A row's id is its chunk's position in the table, times 2^32, plus its own in the chunk.
pub struct TableEditor {
    table: Table,
    /// The columns that updates give values for.
    columns: Vec<usize>,
    edits: BTreeMap<usize, Edit>,
}

/// What becomes of one chunk.
struct Edit {
    /// For each row, its place among the old rows followed by `values`, or [`NO_ROW`] once it is deleted.
    sources: Vec<u32>,
    values: Vec<Batch>,
    updated: usize,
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
            let rows = self.table.chunks[number].rows as u32;
            let untouched = || Edit { sources: (0..rows).collect(), values: Vec::new(), updated: 0, deleted: 0 };
            let edit = self.edits.entry(number).or_insert_with(untouched);
            let (before, first_value) = (fresh, rows + edit.updated as u32);
            for (position, value) in positions.iter().zip(first_value..) {
                let row = ids[*position as usize] as u32;
                let source = &mut edit.sources[row as usize];
                fresh += usize::from(*source == row);
                *source = if values.is_some() { value } else { NO_ROW };
            }
            match &values {
                Some(values) => {
                    edit.updated += positions.len();
                    edit.values.push(values.clone().select(&positions));
                }
                None => edit.deleted += fresh - before,
            }
        }
        Ok(fresh)
    }

    /// Each chunk that has edits, by position, and whether all its rows are deleted.
    pub fn touched(&self) -> impl Iterator<Item = (usize, bool)> {
        self.edits.iter().map(|(number, edit)| (*number, edit.deleted == edit.sources.len()))
    }

    /// The table's next version. No row may have been updated twice.
    pub async fn finish(mut self, now: i64, task: &Task) -> Result<Table> {
        for (number, Edit { mut sources, values, updated, deleted }) in self.edits {
            let old = self.table.chunks[number].clone();
            let kept: Vec<u32> = match deleted {
                0 => Vec::new(),
                _ => (0..old.rows as u32).filter(|row| sources[*row as usize] != NO_ROW).collect(),
            };
            let mut chunk = Chunk { rows: old.rows - deleted, written: now, ..Chunk::clone(&old) };
            let keeps_old_values = updated < chunk.rows;
            if updated > 0 {
                sources.retain(|source| *source != NO_ROW);
                if !keeps_old_values {
                    sources.iter_mut().for_each(|source| *source -= old.rows as u32);
                }
            }
            for (at, segment) in chunk.segments.iter_mut().enumerate().filter(|_| deleted < old.rows) {
                let ty = &self.table.columns[at].ty;
                match self.columns.iter().position(|column| *column == at).filter(|_| updated > 0) {
                    Some(place) => {
                        let mut parts = Vec::new();
                        if keeps_old_values {
                            parts.push(segment.load(task).await?.read(ty, &Rows::Range(0..old.rows), &Shape::Whole));
                        }
                        parts.extend(values.iter().map(|batch| batch.columns[place].clone()));
                        *segment = Rc::new(Segment::new(ty, &Vector::concat(ty, &parts)?.take(&sources))?);
                    }
                    None if deleted > 0 => {
                        *segment = Rc::new(pick(ty, segment.load(task).await?, &segment.stats, &kept)?)
                    }
                    None => continue,
                }
                task.checkpoint().await?;
            }
            self.table.chunks[number] = Rc::new(chunk);
        }
        self.table.chunks.retain(|chunk| chunk.rows > 0);
        Ok(Table { modified: now, ..self.table })
    }
}

fn pick_codes(codes: &Codes, rows: &[u32]) -> Codes {
    match codes {
        Codes::U8(codes) => Codes::U8(gather(codes, rows)),
        Codes::U16(codes) => Codes::U16(gather(codes, rows)),
        Codes::U32(codes) => Codes::U32(gather(codes, rows)),
    }
}

/// Some rows of a segment. Codes are kept as they are, unless a dictionary would hold on to a deleted value.
fn pick(ty: &Type, data: &Encoded, stats: &Stats, rows: &[u32]) -> Result<Segment> {
    let all = Rows::Range(0..rows.len());
    match data {
        Encoded::Packed(packed) => {
            let codes = pick_codes(&packed.codes, rows);
            let mut present = codes.map(&all, |code| code);
            if packed.has_nulls {
                present.retain(|code| *code <= packed.max_code);
            }
            if !present.is_empty() {
                let (low, high) =
                    present.iter().fold((u32::MAX, 0), |(low, high), code| (low.min(*code), high.max(*code)));
                let stats = Stats {
                    nulls: rows.len() - present.len(),
                    min: packed.value(low),
                    max: packed.value(high),
                    bytes: crate::stats::fixed_bytes(ty) * present.len() as u64,
                    ..stats.clone()
                };
                return Ok(Segment::holding(stats, Encoded::Packed(Packed { codes, ..*packed })));
            }
        }
        Encoded::Dictionary { codes, values } if matches!(ty, Type::String | Type::Bytes | Type::Json) => {
            let (codes, mut counts) = (pick_codes(codes, rows), vec![0; values.len()]);
            codes.map(&all, |code| code).into_iter().for_each(|code| counts[code as usize] += 1);
            if !counts.contains(&0) {
                let mut stats = Stats { nulls: 0, bytes: 0, ..stats.clone() };
                for (entry, count) in counts.into_iter().enumerate() {
                    if values.is_null(entry) {
                        stats.nulls += count;
                    } else {
                        stats.bytes +=
                            count as u64 * (crate::stats::fixed_bytes(ty) + values.strings().get(entry).len() as u64);
                    }
                }
                return Ok(Segment::holding(stats, Encoded::Dictionary { codes, values: values.clone() }));
            }
        }
        _ => {}
    }
    Segment::new(ty, &data.read(ty, &Rows::Picked(rows), &Shape::Whole))
}
