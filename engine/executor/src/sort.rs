//! ORDER BY. When only the first rows are wanted, the scan below learns how good a row has to be.

use crate::build::{Site, layout_of};
use crate::key_filter::{KeyFilter, Pushed};
use crate::slot_memory::SlotMemory;
use crate::union::branch;
use tabquery_columns::{BATCH_ROWS, Result, Stream, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{Keep, Ranking};
use tabquery_plan::SortExpr;

pub(crate) fn build(site: Site, keys: &[SortExpr], keep: Option<u64>, wanted: &[Column]) -> Result<Stream> {
    let layout = layout_of(wanted, []);
    let kept = crate::build::positions(wanted, &layout)?;
    let mut exprs: Vec<Expr> = layout.iter().map(Column::expr).collect();
    let mut key_positions = Vec::new();
    for key in keys {
        let at = exprs.iter().position(|known| *known == key.expr).unwrap_or(exprs.len());
        exprs.extend((at == exprs.len()).then(|| key.expr.clone()));
        key_positions.push((at, key.direction));
    }
    let first = keys.first().filter(|_| keep.is_some());
    let threshold = first.and_then(|key| Some((Pushed::new(key.expr.as_column()?), key.direction)));
    let mut input =
        branch(site.input(0), exprs.iter().collect(), threshold.iter().map(|(pushed, _)| pushed.clone()).collect())?;
    let types: Vec<Type> = exprs.into_iter().map(|expr| expr.ty).collect();
    let (mut slot, kept_rows) = (SlotMemory::new(site, "ORDER BY operations", types.clone()), keep.unwrap_or(u64::MAX));
    let keep = keep.map_or(Keep::All, |keep| Keep::First(keep.min(u32::MAX.into()) as usize));
    let mut ranking = Ranking::new(types, key_positions.clone(), keep);
    let task = site.context.task.clone();
    Ok(Stream::new(async move |out| {
        while let Some(batch) = input.next().await? {
            key_positions.iter().try_for_each(|(at, _)| batch.columns[*at].check())?;
            let groups = vec![0; batch.rows];
            slot.iter_mut().try_for_each(|slot| slot.hold(&batch, &groups, kept_rows))?;
            ranking.push(batch, &groups, 1, &task).await?;
            if let (Some((pushed, direction)), Some(worst)) = (&threshold, ranking.worst_kept()) {
                pushed.publish(KeyFilter::at_least_as_good_as(worst.value(0), *direction));
            }
        }
        let ranked = ranking.finish(1, &task).await?;
        let rows = ranked.batch.project(&kept);
        for order in ranked.order.chunks(BATCH_ROWS) {
            out.emit(rows.take(order)).await;
            task.checkpoint().await?;
        }
        Ok(())
    }))
}
