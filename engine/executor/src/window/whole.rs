//! Aggregates of entire partitions need no sort: they are worked out as for GROUP BY, and then looked up for each row.

use super::{Columns, Partitioned, options_of};
use crate::build::{Site, positions};
use tabquery_aggregates::{Aggregator, Groups};
use tabquery_columns::{BATCH_ROWS, Result, Stream, Vector};
use tabquery_plan::WindowCall;

pub(super) fn build(site: Site, mut input: Partitioned, calls: &[WindowCall], columns: Columns) -> Result<Stream> {
    let (carried, task) = (positions(&columns.carried, &columns.layout)?, site.context.task.clone());
    let mut aggregators = Vec::new();
    for WindowCall { call, .. } in calls {
        let aggregator = Aggregator::new(&call.function, &options_of(call))?;
        aggregators.push((site.evaluators(&call.args, &columns.layout)?, aggregator, call.function.result().clone()));
    }
    Ok(Stream::new(async move |out| {
        let mut held = Vec::new();
        while let Some((batch, ids)) = input.next().await? {
            let groups = Groups::new(ids, input.partition_count());
            for (arguments, aggregator, _) in &mut aggregators {
                aggregator.update(&groups, arguments.run(&batch)?, &task).await?;
            }
            held.push((batch.project(&carried), groups.ids));
        }
        let (count, mut results) = (input.partition_count(), Vec::new());
        drop(input);
        for (_, mut aggregator, ty) in aggregators {
            aggregator.close(count, &task).await?;
            let mut parts = Vec::new();
            for start in (0..count).step_by(BATCH_ROWS) {
                parts.push(aggregator.results(start..count.min(start + BATCH_ROWS))?);
                task.checkpoint().await?;
            }
            results.push(Vector::concat_many(&ty, &parts, &task).await?);
        }
        for (mut batch, ids) in held {
            let of_rows = |all: &Vector| if count == 1 { all.repeat(0, ids.len()) } else { all.take(&ids) };
            batch.columns.extend(results.iter().map(of_rows));
            out.emit(batch.project(&columns.kept)).await;
            task.checkpoint().await?;
        }
        Ok(())
    }))
}
