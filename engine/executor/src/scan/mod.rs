//! Reads tables. It skips the chunks that statistics rule out, tests the others in their encoded
//! form, and only then decodes the wanted columns of the rows that are left.

mod external;
mod reader;
mod sieve;

use crate::build::{Site, positions};
use crate::key_filter::Pushed;
use reader::ChunkReader;
use sieve::Sieve;
use tabquery_columns::{BATCH_ROWS, Result, Stream};
use tabquery_expressions::Column;
use tabquery_plan::{RangeTest, Scan, Shard, Source};
use tabquery_storage::Rows;

/// Rows filtered at a time: enough that even a strict filter leaves a batch worth passing on.
const SPAN_ROWS: usize = 4 * BATCH_ROWS;
/// The test of each column goes through all the filters.
const MOST_BOUNDED_COLUMNS: usize = 32;

pub(crate) fn build(site: Site, scan: &Scan, wanted: &[Column], mut pushed: Vec<Pushed>) -> Result<Stream> {
    if let Source::External(source) = &scan.source {
        return external::build(site, scan, source, wanted);
    }
    let (context, observer) = (site.context.clone(), site.observer());
    let layout: Vec<Column> = scan.columns.iter().map(|each| each.column.clone()).collect();
    let kept = positions(wanted, &layout)?;
    pushed.retain(|each| layout.contains(&each.column));
    let mut sieve = Sieve::new(site, &scan.filters, pushed, &layout)?;
    let mut bounds: Vec<(usize, RangeTest)> = Vec::new();
    let filtered = crate::build::layout_of(&[], &scan.filters);
    for (column, at) in filtered.iter().zip(positions(&filtered, &layout)?).take(MOST_BOUNDED_COLUMNS) {
        bounds.extend(
            Some((at, RangeTest::new(&scan.filters, column, &context.environment)))
                .filter(|(_, test)| test.is_useful()),
        );
    }
    let shards: Vec<Shard> = scan.matching_shards(&context.environment)?.into_iter().cloned().collect();
    let columns = scan.columns.clone();
    context.task.advance(0, shards.iter().map(|shard| shard.table.rows()).sum());
    Ok(Stream::new(async move |out| {
        let task = &context.task;
        for shard in &shards {
            let stored = reader::stored_positions(shard, &columns)?;
            for (number, chunk) in shard.table.chunks.iter().enumerate() {
                let mut reader = ChunkReader::new(shard, number, &columns, &stored);
                let is_possible =
                    |(at, test): &mut (usize, RangeTest)| test.may_match(&layout[*at].ty, &reader.extent(*at));
                if !bounds.iter_mut().all(is_possible) || !sieve.may_match(&reader) {
                    task.advance(chunk.rows as u64, 0);
                    continue;
                }
                reader.load(task).await?;
                sieve.start_chunk(&reader)?;
                for start in (0..chunk.rows).step_by(SPAN_ROWS) {
                    let span = start..chunk.rows.min(start + SPAN_ROWS);
                    if let Some(mut counts) = observer.as_ref().map(|profile| profile.counts.borrow_mut()) {
                        counts.rows_scanned += span.len() as u64;
                        counts.chunks_read.push((shard.table.clone(), number, span.len() as u64));
                    }
                    task.advance(span.len() as u64, 0);
                    let picked = sieve.select(&reader, span.clone())?;
                    task.checkpoint().await?;
                    for rows in pieces(&picked.as_deref().map_or(Rows::Range(span), Rows::Picked)) {
                        out.emit(reader.batch(&kept, &rows)).await;
                        task.checkpoint().await?;
                    }
                }
            }
        }
        Ok(())
    }))
}

/// `rows` in batches.
fn pieces<'a>(rows: &Rows<'a>) -> Vec<Rows<'a>> {
    match rows {
        Rows::Range(range) => range
            .clone()
            .step_by(BATCH_ROWS)
            .map(|start| Rows::Range(start..range.end.min(start + BATCH_ROWS)))
            .collect(),
        Rows::Picked(picked) => picked.chunks(BATCH_ROWS).map(Rows::Picked).collect(),
    }
}
