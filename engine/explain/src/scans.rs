//! The columns, partitions and shards that a scan read or skipped.

use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use tabquery_executor::Counts;
use tabquery_plan::{Scan, ScanColumn};
use tabquery_storage::{Partition, Shape};

#[derive(Serialize)]
pub struct ScanDetails {
    table: String,
    columns: Vec<ScannedColumn>,
    partitions: Vec<Part>,
    shards: Vec<Part>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ScannedColumn {
    name: String,
    bytes: u64,
    is_read: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    name: String,
    rows: u64,
    rows_read: u64,
}

/// `None` for an external table or a metadata view.
pub fn scan_details(scan: &Scan, counts: &Counts) -> Option<ScanDetails> {
    let schema = &scan.shards().last()?.table;
    let used: BTreeSet<usize> = scan.columns.iter().filter_map(|each| each.position_in(schema)).collect();
    let column = |(at, each): (usize, ScanColumn)| {
        let tables = scan.shards().iter().map(|shard| &shard.table);
        ScannedColumn {
            name: each.column.name.to_string(),
            bytes: tables.filter_map(|table| Some(table.column_bytes(each.position_in(table)?, &Shape::Whole))).sum(),
            is_read: used.contains(&at),
        }
    };
    let mut read = BTreeMap::new();
    for (table, chunk, rows) in &counts.chunks_read {
        *read.entry((Rc::as_ptr(table), *chunk)).or_insert(0) += rows;
    }
    let (mut partitions, mut shards) = (BTreeMap::<Partition, Part>::new(), Vec::new());
    for shard in scan.shards() {
        let mut whole = Part { name: shard.table.name.table.clone(), ..Part::default() };
        for (number, chunk) in shard.table.chunks.iter().enumerate() {
            let partition = shard.table.partitioning.as_ref().map(|partitioning| {
                let new = || Part { name: partitioning.id_of(chunk.partition), ..Part::default() };
                partitions.entry(chunk.partition).or_insert_with(new)
            });
            let rows_read = read.get(&(Rc::as_ptr(&shard.table), number)).map_or(0, |rows| *rows);
            for part in partition.into_iter().chain([&mut whole]) {
                part.rows += chunk.rows as u64;
                part.rows_read += rows_read.min(chunk.rows as u64);
            }
        }
        shards.extend(shard.suffix.is_some().then_some(whole));
    }
    Some(ScanDetails {
        table: scan.name.clone(),
        columns: Scan::of_table(schema.clone()).columns.into_iter().enumerate().map(column).collect(),
        partitions: partitions.into_values().collect(),
        shards,
    })
}
