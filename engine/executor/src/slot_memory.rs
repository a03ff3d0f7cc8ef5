//! BigQuery sorts a result, or one partition of a window, on a single slot, and fails if that runs out of memory.
//! With a limit set, this engine fails alike, so that the lesson can be had on small data.

use crate::build::Site;
use crate::profile::RowWidth;
use tabquery_columns::{Batch, Error, Result, Type};

pub(crate) struct SlotMemory {
    limit: u64,
    consumer: &'static str,
    types: Vec<Type>,
    width: RowWidth,
    /// The rows met so far, in each partition.
    rows: Vec<u64>,
}

impl SlotMemory {
    pub fn new(site: Site, consumer: &'static str, types: Vec<Type>) -> Option<SlotMemory> {
        let limit = site.context.slot_memory?;
        Some(SlotMemory { limit, consumer, types, width: RowWidth::default(), rows: Vec::new() })
    }

    /// Takes rows, each with the id of its partition, of which a slot keeps `kept` at most.
    pub fn hold(&mut self, batch: &Batch, partitions: &[u32], kept: u64) -> Result<()> {
        self.width.observe(&self.types, batch);
        let mut most = 0;
        for partition in partitions.iter().map(|id| *id as usize) {
            self.rows.resize(self.rows.len().max(partition + 1), 0);
            self.rows[partition] += 1;
            most = most.max(self.rows[partition]);
        }
        let needed = self.width.bytes_of(most.min(kept));
        if needed <= self.limit {
            return Ok(());
        }
        Err(Error::exceeded(format_args!(
            "The query could not be executed in the allotted memory. Peak usage: {}% of limit. \
             Top memory consumer(s): {}: 100%",
            needed.saturating_mul(100).div_ceil(self.limit.max(1)),
            self.consumer
        )))
    }
}
