//! Sorts all rows by partition and order, and then gives them out with the calls' results.

use super::{Columns, Partitioned, options_of};
use crate::build::Site;
use tabquery_aggregates::{Frame, Partitions};
use tabquery_columns::{BATCH_ROWS, Batch, Result, Stream, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{Direction, Grouped, SortKey};
use tabquery_plan::{SortExpr, WindowCall};

/// The position of `expr` in `exprs`, which gets it if it is new.
fn place_of(exprs: &mut Vec<Expr>, expr: &Expr) -> usize {
    exprs.iter().position(|known| known == expr && !expr.is_volatile()).unwrap_or_else(|| {
        exprs.push(expr.clone());
        exprs.len() - 1
    })
}

pub(super) fn build(
    site: Site,
    mut input: Partitioned,
    order_by: &[SortExpr],
    calls: &[WindowCall],
    Columns { layout, carried, kept }: Columns,
) -> Result<Stream> {
    // What is held of each row: the carried columns, the keys, and the arguments that vary. Each value is held once.
    let mut held: Vec<Expr> = carried.iter().map(Column::expr).collect();
    let keys: Vec<(usize, Direction)> =
        order_by.iter().map(|key| (place_of(&mut held, &key.expr), key.direction)).collect();
    let mut constants = Vec::new();
    let mut source_of = |arg: &Expr| match arg.is_constant() {
        true => Source::Constant(place_of(&mut constants, arg)),
        false => Source::Held(place_of(&mut held, arg)),
    };
    let calls: Vec<(WindowCall, Vec<Source>)> =
        calls.iter().map(|each| (each.clone(), each.call.args.iter().map(&mut source_of).collect())).collect();
    let (mut evaluators, mut constants) = (site.evaluators(&held, &layout)?, site.evaluators(&constants, &[])?);
    let (types, task) = (held.into_iter().map(|expr| expr.ty).collect::<Vec<Type>>(), site.context.task.clone());
    Ok(Stream::new(async move |out| {
        let (mut batches, mut ids) = (Vec::new(), Vec::new());
        while let Some((batch, more_ids)) = input.next().await? {
            let batch = evaluators.run(&batch)?;
            keys.iter().try_for_each(|(at, _)| batch.columns[*at].check())?;
            if !input.key_types.is_empty() {
                ids.extend(more_ids);
            }
            batches.push(batch);
        }
        let count = input.partition_count();
        drop(input);
        let all = Batch::gather(&types, batches, &task).await?;
        if all.rows == 0 {
            return Ok(());
        }
        let mut sorted = match count {
            1 => Grouped::whole(all.rows, &task).await?,
            _ => Grouped::by_ids(&ids, count, &task).await?,
        };
        drop(ids);
        let key =
            |(at, direction): &(usize, Direction)| SortKey { values: all.columns[*at].clone(), direction: *direction };
        let is_tied = sorted.sort(&keys.iter().map(key).collect::<Vec<_>>(), 0..all.rows, &task).await?;
        let Grouped { rows: order, offsets } = sorted;
        let in_order = async |at: usize| all.columns[at].take_many(&types[at], &order, &task).await;

        let mut measure = None;
        if let Some((at, direction)) = keys.first()
            && calls.iter().any(|(each, _)| each.frame.as_ref().is_some_and(Frame::measures_keys))
        {
            measure = Some(SortKey { values: in_order(*at).await?.flatten(), direction: *direction });
        }
        let partitions = Partitions::new(offsets, &is_tied, measure, &task).await?;
        let (constants, mut arguments) = (constants.run(&Batch::new(1, Vec::new()))?, vec![None; types.len()]);
        let mut prepared = Vec::new();
        for (WindowCall { call, frame }, sources) in &calls {
            let mut args = Vec::new();
            for source in sources {
                args.push(match *source {
                    Source::Constant(at) => constants.columns[at].repeat(0, all.rows),
                    Source::Held(at) => match &arguments[at] {
                        Some(known) => Clone::clone(known),
                        None => arguments[at].insert(in_order(at).await?).clone(),
                    },
                });
                task.checkpoint().await?;
            }
            let (function, options, frame, partitions) =
                (&call.function, options_of(call), frame.as_ref(), &partitions);
            prepared.push(tabquery_aggregates::WindowCall { function, options, args, frame, partitions, task: &task });
        }
        let mut results = Vec::new();
        for call in &prepared {
            results.push(call.start().await?);
            task.checkpoint().await?;
        }
        for (rows, start) in order.chunks(BATCH_ROWS).zip((0..).step_by(BATCH_ROWS)) {
            let carry = |at: usize| {
                arguments[at]
                    .as_ref()
                    .map_or_else(|| all.columns[at].take(rows), |values| values.slice(start, rows.len()))
            };
            let mut batch = Batch::new(rows.len(), (0..carried.len()).map(carry).collect());
            for each in &mut results {
                batch.columns.push(each.next(start as u32..(start + rows.len()) as u32).await?);
            }
            out.emit(batch.project(&kept)).await;
            task.checkpoint().await?;
        }
        Ok(())
    }))
}

/// Where an argument comes from.
enum Source {
    Constant(usize),
    Held(usize),
}
