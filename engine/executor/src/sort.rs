//! ORDER BY, and the first rows of each group. When only the first rows of all are wanted, the scan below learns
//! how good a row has to be.

use crate::build::{Site, layout_of, positions};
use crate::key_filter::{KeyFilter, Pushed};
use crate::slot_memory::SlotMemory;
use crate::union::branch;
use tabquery_columns::{BATCH_ROWS, Result, Stream, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{Keep, KeyIndex, Ranking};
use tabquery_plan::SortExpr;

pub(crate) fn keep_first(count: u64) -> Keep {
    Keep::First(count.min(u32::MAX.into()) as usize)
}

/// Rows come out by group of the values `per`, and within a group by `keys`, but for the first `skip`.
pub(crate) fn build(
    site: Site,
    per: &[Expr],
    keys: &[SortExpr],
    (skip, keep): (u64, Keep),
    wanted: &[Column],
) -> Result<Stream> {
    let layout = layout_of(wanted, []);
    let kept = positions(wanted, &layout)?;
    let mut exprs: Vec<Expr> = layout.iter().map(Column::expr).collect();
    let mut key_positions = Vec::new();
    for key in keys {
        let at = exprs.iter().position(|known| *known == key.expr).unwrap_or(exprs.len());
        exprs.extend((at == exprs.len()).then(|| key.expr.clone()));
        key_positions.push((at, key.direction));
    }
    let first = keys.first().filter(|_| keep != Keep::All && per.is_empty());
    let threshold = first.and_then(|key| Some((Pushed::new(key.expr.as_column()?), key.direction)));
    let pushed = threshold.iter().map(|(pushed, _)| pushed.clone()).collect();
    let mut input = branch(site.input(0), exprs.iter().chain(per).collect(), pushed)?;
    let types: Vec<Type> = exprs.into_iter().map(|expr| expr.ty).collect();
    let most_rows = match keep {
        Keep::All => u64::MAX,
        Keep::First(count) => count as u64,
        Keep::Best => 1,
    };
    let (width, mut slot) = (types.len(), SlotMemory::new(site, "ORDER BY operations", types.clone()));
    let (mut ranking, task) = (Ranking::new(types, key_positions.clone(), keep), site.context.task.clone());
    Ok(Stream::new(async move |out| {
        let mut index = KeyIndex::default();
        while let Some(mut batch) = input.next().await? {
            let values = batch.columns.split_off(width);
            let keys = key_positions.iter().map(|(at, _)| &batch.columns[*at]);
            values.iter().chain(keys).try_for_each(|key| key.check())?;
            index.make_room(batch.rows, &task).await?;
            let groups = if values.is_empty() { vec![0; batch.rows] } else { index.insert(&values)? };
            slot.iter_mut().try_for_each(|slot| slot.hold(&batch, &groups, most_rows))?;
            ranking.push(batch, &groups, index.len().max(1), &task).await?;
            if let Some((pushed, direction)) = &threshold
                && let Some(worst) = ranking.worst_kept()
            {
                pushed.publish(KeyFilter::at_least_as_good_as(worst.value(0), *direction));
            }
        }
        let ranked = ranking
            .finish_past(skip.min(u32::MAX.into()) as usize, std::mem::take(&mut index).len().max(1), &task)
            .await?;
        let rows = ranked.batch.project(&kept);
        for order in ranked.order.chunks(BATCH_ROWS) {
            out.emit(rows.take(order)).await;
            task.checkpoint().await?;
        }
        Ok(())
    }))
}
