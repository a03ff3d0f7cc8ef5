//! LIMIT and OFFSET, over all rows or within each group.

use crate::build::{Site, positions};
use std::ops::Range;
use tabquery_columns::{Result, Stream, bits};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::KeyIndex;

pub(crate) fn build(site: Site, window: Range<u64>, per: &[Expr], wanted: &[Column]) -> Result<Stream> {
    let layout = site.input_layout(wanted);
    let (mut input, kept) = (site.input(0).build(&layout, Vec::new())?, positions(wanted, &layout)?);
    if per.is_empty() {
        return Ok(Stream::new(async move |out| {
            let mut seen = 0;
            while seen < window.end
                && !window.is_empty()
                && let Some(batch) = input.next().await?
            {
                let within = |position: u64| position.saturating_sub(seen).min(batch.rows as u64) as usize;
                let (start, end) = (within(window.start), within(window.end));
                seen += batch.rows as u64;
                out.emit(batch.project(&kept).slice(start, end - start)).await;
            }
            Ok(())
        }));
    }
    let (mut keys, task) = (site.evaluators(per, &layout)?, site.context.task.clone());
    Ok(Stream::new(async move |out| {
        let (mut groups, mut seen) = (KeyIndex::default(), Vec::<u64>::new());
        while let Some(batch) = input.next().await? {
            groups.make_room(batch.rows, &task).await?;
            let ids = groups.insert(&keys.run_checked(&batch)?)?;
            seen.resize(groups.len(), 0);
            let passes = bits::collect(&ids, |id| {
                seen[id as usize] += 1;
                window.contains(&(seen[id as usize] - 1))
            });
            out.emit(batch.project(&kept).select(&bits::rows(&passes))).await;
        }
        Ok(())
    }))
}
