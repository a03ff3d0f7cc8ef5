//! Bytes processed, by BigQuery's rules and without reading data: the logical size of each leaf used,
//! once per query, over the shards, partitions and clustered blocks that the filters leave. It comes
//! from a fixed set of rules, so no optimizer switch changes it.

use crate::rules::{constants, ctes, filters, projections, unused};
use std::collections::BTreeMap;
use std::rc::Rc;
use tabquery_columns::{MICROS_PER_DAY, Result, Type, Value, fail};
use tabquery_functions::Environment;
use tabquery_plan::{Extent, Node, Plan, Query, RangeTest, Scan, ScanColumn, ScanField, Source};
use tabquery_storage::{Chunk, Partition, Partitioning, Shape, Table};

/// One table, wildcard or external source that a query reads.
#[derive(Debug, Default)]
pub struct Scanned {
    pub name: String,
    /// The tables that were not pruned away.
    pub tables: Vec<Rc<Table>>,
    pub bytes: u64,
    pub partitions: usize,
    /// The bytes of each chunk that was not pruned away, with the address of its table and its position there.
    pub chunks: Vec<(*const Table, usize, u64)>,
}

/// For one table version, the shape used of each column of each chunk.
struct Usage {
    name: String,
    table: Rc<Table>,
    shapes: BTreeMap<usize, BTreeMap<usize, Shape>>,
}

/// The query with each scan cut down to the columns used, and holding the filters that reach it.
pub fn as_billed(query: &Query, environment: &Environment) -> Result<Query> {
    let mut query = query.clone();
    ctes::inline_where(&mut query.plan, &|_| true);
    for rule in
        [projections::MERGE_PROJECTIONS, constants::FOLD_CONSTANTS, filters::PUSH_DOWN_FILTERS, unused::PRUNE_COLUMNS]
    {
        (rule.apply)(&mut query, environment)?;
    }
    Ok(query)
}

/// Fails if a table requires a partition filter and has none.
pub fn scanned(query: &Query, environment: &Environment) -> Result<Vec<Scanned>> {
    if !query.plan.any(&|node| matches!(node, Node::Scan(_))) {
        return Ok(Vec::new());
    }
    let query = as_billed(query, environment)?;
    let mut scans = Vec::new();
    live_scans(&query.plan, &mut scans);

    let mut sources: BTreeMap<String, Scanned> = BTreeMap::new();
    let mut usages: BTreeMap<*const Table, Usage> = BTreeMap::new();
    for scan in scans {
        let source = sources
            .entry(scan.name.clone())
            .or_insert_with(|| Scanned { name: scan.name.clone(), ..Scanned::default() });
        if let Source::External(external) = &scan.source {
            source.bytes = source.bytes.max(external.bytes_processed(&scan.columns));
            source.tables = external.table().into_iter().cloned().collect();
        }
        for shard in scan.matching_shards(environment)? {
            let new_usage = || Usage { name: scan.name.clone(), table: shard.table.clone(), shapes: BTreeMap::new() };
            usages.entry(Rc::as_ptr(&shard.table)).or_insert_with(new_usage).add(scan, environment)?;
        }
    }
    for usage in usages.into_values() {
        let source = sources.entry(usage.name.clone()).or_default();
        for (number, shapes) in &usage.shapes {
            let segments = &usage.table.chunks[*number].segments;
            let bytes = shapes.iter().map(|(at, shape)| segments[*at].stats.logical_bytes(shape)).sum();
            source.bytes += bytes;
            source.chunks.push((Rc::as_ptr(&usage.table), *number, bytes));
        }
        source.partitions += usage.partitions();
        source.tables.push(usage.table);
    }
    sources.values_mut().for_each(|source| source.tables.sort_by(|a, b| a.name.cmp(&b.name)));
    Ok(sources.into_values().collect())
}

/// Nothing is read below `LIMIT 0` or a filter that is never true.
fn live_scans<'a>(plan: &'a Plan, scans: &mut Vec<&'a Scan>) {
    match &plan.node {
        Node::Limit { count: 0, .. } => {}
        Node::Filter(terms) | Node::Scan(Scan { filters: terms, .. })
            if terms.iter().any(|term| term.as_literal().is_some()) => {}
        Node::Scan(scan) => scans.push(scan),
        _ => plan.inputs.iter().for_each(|input| live_scans(input, scans)),
    }
}

impl Usage {
    fn add(&mut self, scan: &Scan, environment: &Environment) -> Result<()> {
        let table = &self.table;
        let stored: Vec<(usize, &ScanColumn)> =
            scan.columns.iter().filter_map(|each| Some((each.position_in(table)?, each))).collect();
        let test = |each: &ScanColumn| {
            Some((each.column.ty.clone(), RangeTest::new(&scan.filters, &each.column, environment)))
                .filter(|(_, test)| test.is_useful())
        };
        let partition_column = table.partitioning.as_ref().and_then(Partitioning::column);
        let is_key = |each: &&ScanColumn| {
            each.field == ScanField::IngestionTime
                || partition_column.is_some() && each.position_in(table) == partition_column
        };
        let mut partition_tests: Vec<(Type, RangeTest)> = scan.columns.iter().filter(is_key).filter_map(test).collect();
        let clustered = stored.iter().filter(|(at, _)| table.clustering.contains(at));
        let mut block_tests: Vec<(usize, (Type, RangeTest))> =
            clustered.filter_map(|(at, each)| Some((*at, test(each)?))).collect();
        if partition_tests.is_empty() {
            refuse_unfiltered(table)?;
        }
        for (number, chunk) in table.chunks.iter().enumerate() {
            let in_partition =
                |(ty, test): &mut (Type, RangeTest)| test.may_match(ty, &partition_extent(table, chunk, ty));
            let in_block = |(at, (ty, test)): &mut (usize, (Type, RangeTest))| {
                test.may_match(ty, &Extent::of(&chunk.segments[*at].stats, chunk.rows))
            };
            if partition_tests.iter_mut().all(in_partition) && block_tests.iter_mut().all(in_block) {
                let shapes = self.shapes.entry(number).or_default();
                stored.iter().for_each(|(at, each)| shapes.entry(*at).or_insert(Shape::OUTLINE).add(&each.shape));
            }
        }
        Ok(())
    }

    fn partitions(&self) -> usize {
        let mut partitions: Vec<Partition> =
            self.shapes.keys().map(|number| self.table.chunks[*number].partition).collect();
        partitions.dedup();
        partitions.iter().filter(|partition| **partition != Partition::Whole).count()
    }
}

fn refuse_unfiltered(table: &Table) -> Result<()> {
    let Some(partitioning) = table.partitioning.as_ref().filter(|_| table.has_flag("require_partition_filter")) else {
        return Ok(());
    };
    let columns = match partitioning.column() {
        Some(at) => format!("'{}'", table.columns[at].name),
        None => "'_PARTITION_LOAD_TIME', '_PARTITIONDATE', '_PARTITIONTIME'".to_owned(),
    };
    let name = table.name.to_string().replace(':', ".");
    fail!(
        "Cannot query over table '{name}' without a filter over column(s) {columns} that can be used for partition elimination"
    )
}

/// The keys, of type `ty`, that a chunk's partition could hold.
fn partition_extent(table: &Table, chunk: &Chunk, ty: &Type) -> Extent {
    let in_units = |micros: i64| if *ty == Type::Date { micros.div_euclid(MICROS_PER_DAY) } else { micros };
    let (first, last) = match (chunk.partition, &table.partitioning) {
        (Partition::From(first), Some(Partitioning::Range { step, .. })) => (first, first.saturating_add(step - 1)),
        (Partition::From(first), Some(Partitioning::Ingestion { .. })) => (in_units(first), in_units(first)),
        (Partition::From(first), Some(Partitioning::Time { unit, .. })) => {
            (in_units(first), in_units(unit.next(first) - 1))
        }
        (_, Some(partitioning)) if let Some(at) = partitioning.column() => {
            return Extent::of(&chunk.segments[at].stats, chunk.rows);
        }
        _ => return Extent::of_value(Value::Null),
    };
    Extent { min: first.into(), max: last.into(), has_values: true, has_nulls: false }
}
