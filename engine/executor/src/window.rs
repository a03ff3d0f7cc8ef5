//! Window functions: sorts all rows, then evaluates the calls on runs of whole partitions.

use crate::aggregate::options_of;
use crate::build::{Site, positions, types_of};
use crate::slot_memory::SlotMemory;
use std::ops::Range;
use tabquery_aggregates::{Partitions, evaluate_window};
use tabquery_columns::{BATCH_ROWS, Batch, Result, Stream, Type, Vector, bits};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{Direction, KeyIndex, SortKey, Sorted, sort};
use tabquery_plan::{SortExpr, WindowCall};

/// Small partitions are evaluated together until they have this many rows.
const RUN_ROWS: usize = 4 * BATCH_ROWS;

pub(crate) fn build(
    site: Site,
    partition_by: &[Expr],
    order_by: &[SortExpr],
    calls: &[WindowCall],
    wanted: &[Column],
) -> Result<Stream> {
    let defined = site.plan.node.defined();
    let mut carried = crate::build::layout_of(wanted, calls.iter().flat_map(|each| &each.call.args));
    carried.retain(|column| !defined.contains(&column));
    let layout = site.input_layout(&carried);
    let (carried_positions, kept) = (positions(&carried, &layout)?, positions(wanted, carried.iter().chain(defined))?);
    let mut partition_keys = site.evaluators(partition_by, &layout)?;
    let mut order_keys = site.evaluators(order_by.iter().map(|key| &key.expr), &layout)?;
    let key_types: Vec<Type> =
        std::iter::once(Type::Int64).chain(order_by.iter().map(|key| key.expr.ty.clone())).collect();
    let directions: Vec<Direction> =
        std::iter::once(Direction::ASCENDING).chain(order_by.iter().map(|key| key.direction)).collect();
    let mut calls: Vec<_> = calls
        .iter()
        .map(|each| Ok((site.evaluators(&each.call.args, &carried)?, each.clone())))
        .collect::<Result<_>>()?;
    let (mut input, task) = (site.input(0).build(&layout, Vec::new())?, site.context.task.clone());
    let mut slot = SlotMemory::new(site, "sort operations used for analytic OVER() clauses", types_of(&layout));
    let (observer, partition_types) =
        (site.observer(), partition_by.iter().map(|key| key.ty.clone()).collect::<Vec<_>>());
    Ok(Stream::new(async move |out| {
        let (mut partitions, mut rows, mut keys) = (KeyIndex::default(), Vec::new(), Vec::new());
        while let Some(batch) = input.next().await? {
            let values = partition_keys.run_checked(&batch)?;
            partitions.make_room(batch.rows, &task).await?;
            let ids = if values.is_empty() { vec![0; batch.rows] } else { partitions.insert(&values)? };
            observer.iter().for_each(|profile| profile.observe_keys(0, &partition_types, &values));
            slot.iter_mut().try_for_each(|slot| slot.hold(&batch, &ids, u64::MAX))?;
            let numbered =
                (!values.is_empty()).then(|| Vector::from(ids.into_iter().map(i64::from).collect::<Vec<_>>()));
            let columns = numbered.into_iter().chain(order_keys.run_checked(&batch)?).collect();
            keys.push(Batch::new(batch.rows, columns));
            rows.push(batch.project(&carried_positions));
        }
        drop(partitions);
        let rows = Batch::gather(&types_of(&carried), rows, &task).await?;
        let whole = partition_types.is_empty().then(|| Vector::null(&Type::Int64, rows.rows));
        let keys = Batch::gather(&key_types[usize::from(whole.is_some())..], keys, &task).await?.columns;
        let keys = whole.into_iter().chain(keys).zip(directions);
        let keys: Vec<SortKey> = keys.map(|(values, direction)| SortKey { values, direction }).collect();
        let sorted = sort(&keys, rows.rows, 0..rows.rows, &task).await?;
        let mut start = 0;
        while start < rows.rows {
            let end = (start + RUN_ROWS..rows.rows).find(|at| sorted.breaks[*at] == 0).unwrap_or(rows.rows);
            let needs_order = calls.iter().any(|(_, each)| each.frame.is_some());
            let partitions = partitions_of(&sorted, start..end, keys.get(1).filter(|_| needs_order));
            let mut run = rows.take(&sorted.rows[start..end]);
            for (arguments, WindowCall { call, frame }) in &mut calls {
                task.checkpoint().await?;
                let args = arguments.run(&run)?.columns;
                run.columns.push(
                    evaluate_window(&call.function, &options_of(call), &args, frame.as_ref(), &partitions, &task)
                        .await?,
                );
            }
            for batch in run.project(&kept).split() {
                out.emit(batch).await;
                task.checkpoint().await?;
            }
            start = end;
        }
        Ok(())
    }))
}

fn partitions_of(sorted: &Sorted, run: Range<usize>, order: Option<&SortKey>) -> Partitions {
    let starts = |deepest: u16| {
        let mut starts = bits::rows(&bits::collect(&sorted.breaks[run.clone()], |key| key <= deepest));
        starts.push(run.len() as u32);
        starts
    };
    let order =
        order.map(|key| SortKey { values: key.values.take(&sorted.rows[run.clone()]), direction: key.direction });
    Partitions { starts: starts(0), peer_starts: starts(Sorted::TIED - 1), order }
}
