//! GROUP BY and DISTINCT. Groups come out in the order in which they first appeared.

use crate::build::{Site, layout_of, positions, types_of};
use crate::key_filter::{Pushed, through_definitions};
use tabquery_aggregates::{Aggregator, Groups, Options};
use tabquery_columns::{BATCH_ROWS, Batch, Result, Stream, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{KeyIndex, KeySet, first_rows};
use tabquery_plan::{AggregateCall, SortExpr};

pub(crate) fn options_of(call: &AggregateCall) -> Options {
    let (modifiers, typed) = (&call.modifiers, |key: &SortExpr| (key.expr.ty.clone(), key.direction));
    Options {
        distinct: modifiers.distinct,
        ignore_nulls: modifiers.ignore_nulls,
        having: modifiers.having.as_ref().map(typed),
        order_by: modifiers.order_by.iter().map(typed).collect(),
        limit: modifiers.limit,
        safe: modifiers.safe,
    }
}

pub(crate) fn build(
    site: Site,
    keys: &[(Column, Expr)],
    calls: &[AggregateCall],
    wanted: &[Column],
    pushed: Vec<Pushed>,
) -> Result<Stream> {
    let layout = layout_of(&[], site.plan.node.exprs());
    let (key_columns, outputs) = (keys.iter().map(|(column, _)| column), calls.iter().map(|call| &call.output));
    let given: Vec<Column> = key_columns.clone().filter(|column| wanted.contains(column)).cloned().collect();
    let (wanted_keys, kept) = (positions(&given, key_columns)?, positions(wanted, given.iter().chain(outputs))?);
    let mut key_evaluators = site.evaluators(keys.iter().map(|(_, expr)| expr), &layout)?;
    let mut aggregators = Vec::new();
    for call in calls {
        aggregators
            .push((site.evaluators(call.exprs(), &layout)?, Aggregator::new(&call.function, &options_of(call))?));
    }
    let pushed = through_definitions(pushed, keys.iter().map(|(column, expr)| (column, expr)));
    let mut input = site.input(0).build(&layout, pushed)?;
    let key_types: Vec<Type> = keys.iter().map(|(column, _)| column.ty.clone()).collect();
    let mut found = GroupKeys { types: types_of(&given), ..GroupKeys::default() };
    let (task, observer) = (site.context.task.clone(), site.observer());
    Ok(Stream::new(async move |out| {
        let (is_grouped, mut index) = (!key_types.is_empty(), KeyIndex::default());
        let mut seen = KeySet::default();
        while let Some(batch) = input.next().await? {
            let groups = if is_grouped {
                let (keys, known) = (Batch::new(batch.rows, key_evaluators.run_checked(&batch)?), index.len());
                observer.iter().for_each(|profile| profile.observe_keys(0, &key_types, &keys.columns));
                // With nothing to aggregate a group is complete at once, so a LIMIT can stop early.
                if aggregators.is_empty() {
                    seen.make_room(batch.rows, &task).await?;
                    out.emit(keys.project(&wanted_keys).project(&kept).select(&seen.insert(&keys.columns)?)).await;
                    continue;
                }
                index.make_room(batch.rows, &task).await?;
                let ids = index.insert(&keys.columns)?;
                if index.len() > known {
                    found.push(keys.project(&wanted_keys).select(&first_rows(&ids, known)))?;
                }
                Groups::new(ids, index.len())
            } else {
                Groups::single(batch.rows)
            };
            for (arguments, aggregator) in &mut aggregators {
                aggregator.update(&groups, arguments.run(&batch)?, &task).await?;
            }
        }
        let group_count = if is_grouped { std::mem::take(&mut index).len() } else { 1 };
        for (_, aggregator) in &mut aggregators {
            aggregator.close(group_count, &task).await?;
        }
        found.seal()?;
        let mut start = 0;
        for mut batch in if is_grouped { found.sealed } else { vec![Batch::new(1, Vec::new())] } {
            for (_, aggregator) in &mut aggregators {
                batch.columns.push(aggregator.results(start..start + batch.rows)?);
            }
            start += batch.rows;
            out.emit(batch.project(&kept)).await;
            task.checkpoint().await?;
        }
        Ok(())
    }))
}

/// The keys of the groups, in batches of a useful size that hold on to nothing else.
#[derive(Default)]
struct GroupKeys {
    types: Vec<Type>,
    sealed: Vec<Batch>,
    pending: Vec<Batch>,
    pending_rows: usize,
}

impl GroupKeys {
    fn push(&mut self, keys: Batch) -> Result<()> {
        self.pending_rows += keys.rows;
        self.pending.push(keys);
        if self.pending_rows >= BATCH_ROWS / 2 || self.pending.len() >= 64 { self.seal() } else { Ok(()) }
    }

    fn seal(&mut self) -> Result<()> {
        if self.pending_rows > 0 {
            self.sealed.push(Batch::concat(&self.types, &std::mem::take(&mut self.pending))?);
        }
        self.pending_rows = 0;
        Ok(())
    }
}
