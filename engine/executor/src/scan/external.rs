//! Reads rows that are made at query time.

use crate::build::{Site, positions};
use std::rc::Rc;
use tabquery_columns::{Result, Stream};
use tabquery_expressions::Column;
use tabquery_plan::{ExternalSource, Scan};

pub(super) fn build(site: Site, scan: &Scan, source: &Rc<dyn ExternalSource>, wanted: &[Column]) -> Result<Stream> {
    let layout: Vec<Column> = scan.columns.iter().map(|each| each.column.clone()).collect();
    let (mut predicate, kept) = (site.predicate(&scan.filters, &layout)?, positions(wanted, &layout)?);
    let (task, profile) = (site.context.task.clone(), site.profile.clone());
    let mut input = source.clone().read(&scan.columns, &scan.filters, &task);
    Ok(Stream::new(async move |out| {
        while let Some(rows) = input.next().await? {
            profile.counts.borrow_mut().rows_scanned += rows.rows as u64;
            for batch in rows.split() {
                out.emit(batch.project(&kept).select(&predicate.select(&batch)?)).await;
                task.checkpoint().await?;
            }
        }
        Ok(())
    }))
}
