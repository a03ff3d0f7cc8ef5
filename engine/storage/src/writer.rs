//! Appends rows to a table: checks them, sorts them into partitions and clusters, and cuts chunks.

use crate::{Chunk, Partition, Partitioning, Segment, Table};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Data, Error, Result, Type, Vector};
use tabquery_keys::{Direction, Grouped, SortKey};

pub const CHUNK_ROWS: usize = 1 << 16;
/// Wide rows make shorter chunks, so that encoding one never takes long.
const CHUNK_BYTES: u64 = 16 << 20;
/// A clustered table is sorted in runs of this size, which bounds the memory that a write needs.
const CLUSTER_BYTES: u64 = 192 << 20;
const MAX_PARTITIONS: usize = 10_000;

/// The table that it was made from is untouched; [`TableWriter::finish`] gives the next version.
pub struct TableWriter {
    table: Table,
    types: Vec<Type>,
    task: Task,
    only_partition: Option<Partition>,
    /// Rows of a partitioned table wait here, or each batch would fall into as many slivers as there are partitions.
    unsplit: Pending,
    pending: BTreeMap<Partition, Pending>,
}

#[derive(Default)]
struct Pending {
    batches: Vec<Batch>,
    rows: usize,
    bytes: u64,
}

impl Pending {
    fn push(&mut self, batch: Batch) {
        self.rows += batch.rows;
        self.bytes += batch.columns.iter().map(approximate_bytes).sum::<u64>();
        self.batches.push(batch);
    }
}

impl TableWriter {
    /// `now` becomes the table's modification time and the rows' ingestion time.
    pub fn new(table: Table, now: i64, task: &Task) -> TableWriter {
        let types = table.types();
        let table = Table { modified: now, ..table };
        TableWriter {
            table,
            types,
            task: task.clone(),
            only_partition: None,
            unsplit: Pending::default(),
            pending: BTreeMap::new(),
        }
    }

    /// Refuses rows of any other partition. Those of an ingestion-time table go there.
    pub fn confine_to(&mut self, partition: Partition) {
        self.only_partition = Some(partition);
    }

    /// Takes rows with the table's columns, in its order and types, and raises their deferred errors. For an
    /// ingestion-time table, one more column may give each row's `_PARTITIONTIME`.
    pub async fn push(&mut self, mut batch: Batch) -> Result<()> {
        batch.check()?;
        for (column, values) in self.table.columns.iter().zip(&mut batch.columns) {
            *values = column.admit(values)?;
        }
        if self.table.partitioning.as_ref().and_then(Partitioning::column).is_none() {
            return self.distribute(batch).await;
        }
        self.unsplit.push(batch);
        if self.unsplit.rows < CHUNK_ROWS && self.unsplit.bytes < CHUNK_BYTES { Ok(()) } else { self.flush().await }
    }

    async fn flush(&mut self) -> Result<()> {
        let batch = Batch::gather(&self.types, std::mem::take(&mut self.unsplit).batches, &self.task).await?;
        self.distribute(batch).await
    }

    async fn distribute(&mut self, batch: Batch) -> Result<()> {
        for (partition, rows) in self.split(batch) {
            if let Some(partitioning) = &self.table.partitioning
                && let Some(only) = self.only_partition.filter(|only| *only != partition)
            {
                let (found, wanted) = (partitioning.id_of(partition), partitioning.id_of(only));
                return Err(Error::invalid(format!(
                    "Some rows belong to the partition {found} rather than to the destination partition {wanted}"
                )));
            }
            let pending = self.pending.entry(partition).or_default();
            pending.push(rows);
            let is_full = if self.table.clustering.is_empty() {
                pending.rows >= CHUNK_ROWS || pending.bytes >= CHUNK_BYTES
            } else {
                pending.bytes >= CLUSTER_BYTES
            };
            if is_full {
                let full = std::mem::take(pending);
                self.seal(partition, full).await?;
            }
        }
        check_partition_count(self.pending.len())
    }

    pub async fn finish(mut self) -> Result<Table> {
        if self.unsplit.rows > 0 {
            self.flush().await?;
        }
        for (partition, mut pending) in std::mem::take(&mut self.pending) {
            // Absorbing only chunks no larger than the new rows keeps both the number of chunks and
            // the cost of many small inserts logarithmic.
            while let Some(at) = self.table.chunks.iter().rposition(|chunk| chunk.partition == partition) {
                let last = &self.table.chunks[at];
                let too_large = last.rows + pending.rows > CHUNK_ROWS || last.logical_bytes() > CHUNK_BYTES / 2;
                if last.rows > pending.rows || too_large {
                    break;
                }
                let last = self.table.chunks.remove(at);
                pending.push(last.read(&self.types, &self.task).await?);
                pending.batches.rotate_right(1);
            }
            self.seal(partition, pending).await?;
        }
        self.table.chunks.sort_by_key(|chunk| chunk.partition);
        check_partition_count(self.table.partitions().count())?;
        Ok(self.table)
    }

    fn split(&self, batch: Batch) -> Vec<(Partition, Batch)> {
        let (partitioning, column): (&Partitioning, usize) = match &self.table.partitioning {
            _ if batch.rows == 0 => return Vec::new(),
            None => return vec![(Partition::Whole, batch)],
            Some(partitioning) => match partitioning.column() {
                Some(column) => (partitioning, column),
                None if batch.columns.len() > self.types.len() => (partitioning, self.types.len()),
                None => {
                    let current = partitioning.partition_of(&Type::Timestamp, Some(self.table.modified));
                    return vec![(self.only_partition.unwrap_or(current), batch)];
                }
            },
        };
        let keys = batch.columns[column].flatten();
        let mut rows: BTreeMap<Partition, Vec<u32>> = BTreeMap::new();
        for (row, key) in keys.natives::<i64>().iter().enumerate() {
            let partition = partitioning
                .partition_of(self.types.get(column).unwrap_or(&Type::Timestamp), (!keys.is_null(row)).then_some(*key));
            rows.entry(partition).or_default().push(row as u32);
        }
        rows.into_iter().map(|(partition, rows)| (partition, batch.take(&rows))).collect()
    }

    async fn seal(&mut self, partition: Partition, pending: Pending) -> Result<()> {
        if pending.rows == 0 {
            return Ok(());
        }
        let gather = async |column: usize| {
            let parts: Vec<Vector> = pending.batches.iter().map(|batch| batch.columns[column].clone()).collect();
            Vector::concat_many(&self.types[column], &parts, &self.task).await
        };
        let mut order = None;
        if !self.table.clustering.is_empty() {
            let mut keys = Vec::new();
            for column in &self.table.clustering {
                keys.push(SortKey { values: gather(*column).await?, direction: Direction::ASCENDING });
            }
            let mut sorted = Grouped::whole(pending.rows, &self.task).await?;
            sorted.sort(&keys, 0..pending.rows, &self.task).await?;
            order = Some(sorted.rows);
        }
        // Clustered chunks are smaller, as a filter skips whole chunks.
        let (most_rows, most_bytes) =
            if order.is_some() { (CHUNK_ROWS / 8, CHUNK_BYTES) } else { (CHUNK_ROWS * 2, CHUNK_BYTES * 2) };
        let count = pending.rows.div_ceil(most_rows).max(pending.bytes.div_ceil(most_bytes) as usize);
        let size = pending.rows.div_ceil(count);
        let mut chunks: Vec<Chunk> = (0..pending.rows)
            .step_by(size)
            .map(|start| Chunk {
                rows: size.min(pending.rows - start),
                partition,
                written: self.table.modified,
                segments: Vec::new(),
            })
            .collect();
        for (column, ty) in self.types.iter().enumerate() {
            let values = gather(column).await?;
            for (chunk, start) in chunks.iter_mut().zip((0..).step_by(size)) {
                let rows = match &order {
                    Some(order) => values.take(&order[start..start + chunk.rows]),
                    None => values.slice(start, chunk.rows),
                };
                chunk.segments.push(Rc::new(Segment::new(ty, &rows)?));
                self.task.checkpoint().await?;
            }
        }
        self.table.chunks.extend(chunks.into_iter().map(Rc::new));
        Ok(())
    }
}

fn check_partition_count(count: usize) -> Result<()> {
    if count > MAX_PARTITIONS {
        return Err(Error::exceeded(format_args!("A table can have at most {MAX_PARTITIONS} partitions")));
    }
    Ok(())
}

fn approximate_bytes(vector: &Vector) -> u64 {
    let contents = match vector.data() {
        Data::Bytes(strings) => strings.ranges.total(),
        Data::List(lists) => {
            lists.ranges.total() * approximate_bytes(&lists.elements) / lists.elements.len().max(1) as u64
        }
        Data::Struct(fields) => fields.iter().map(approximate_bytes).sum(),
        _ => 0,
    };
    contents + 8 * vector.len() as u64
}
