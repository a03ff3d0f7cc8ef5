//! Operators that deal with each row by itself.

use crate::build::{Site, positions};
use crate::key_filter::{Pushed, through_definitions};
use tabquery_columns::{Batch, Result, Stream, Vector};
use tabquery_expressions::{Column, Expr};

/// A call out of the engine cannot pause, so it gets few rows at a time.
const FOREIGN_ROWS: usize = 32;

/// Applies `transform` to each batch of the only input.
fn map(site: Site, mut input: Stream, mut transform: impl FnMut(Batch) -> Result<Batch> + 'static) -> Stream {
    let is_slow = site.plan.node.exprs().into_iter().any(Expr::calls_foreign);
    let task = site.context.task.clone();
    Stream::new(async move |out| {
        while let Some(batch) = input.next().await? {
            if !is_slow {
                out.emit(transform(batch)?).await;
                continue;
            }
            for start in (0..batch.rows).step_by(FOREIGN_ROWS) {
                out.emit(transform(batch.slice(start, FOREIGN_ROWS.min(batch.rows - start)))?).await;
                task.checkpoint().await?;
            }
        }
        Ok(())
    })
}

pub(crate) fn filter(site: Site, terms: &[Expr], wanted: &[Column], pushed: Vec<Pushed>) -> Result<Stream> {
    let layout = site.input_layout(wanted);
    let (mut predicate, kept) = (site.predicate(terms, &layout)?, positions(wanted, &layout)?);
    Ok(map(site, site.input(0).build(&layout, pushed)?, move |batch| {
        Ok(batch.project(&kept).select(&predicate.select(&batch)?))
    }))
}

pub(crate) fn compute(
    site: Site,
    columns: &[(Column, Expr)],
    wanted: &[Column],
    pushed: Vec<Pushed>,
) -> Result<Stream> {
    let layout = site.input_layout(wanted);
    let mut evaluators = site.evaluators(columns.iter().map(|(_, expr)| expr), &layout)?;
    let kept = positions(wanted, layout.iter().chain(site.plan.node.defined()))?;
    let pushed = through_definitions(pushed, columns.iter().map(|(column, expr)| (column, expr)));
    Ok(map(site, site.input(0).build(&layout, pushed)?, move |mut batch| {
        let computed = evaluators.run(&batch)?;
        batch.columns.extend(computed.columns);
        Ok(batch.project(&kept))
    }))
}

pub(crate) fn number(site: Site, column: &Column, wanted: &[Column]) -> Result<Stream> {
    let layout = site.input_layout(wanted);
    let (kept, mut next) = (positions(wanted, layout.iter().chain([column]))?, 0i64);
    Ok(map(site, site.input(0).build(&layout, Vec::new())?, move |mut batch| {
        batch.columns.push((next..next + batch.rows as i64).collect::<Vec<_>>().into());
        next += batch.rows as i64;
        Ok(batch.project(&kept))
    }))
}

pub(crate) fn values(site: Site, columns: &[Column], rows: &[Vec<Expr>], wanted: &[Column]) -> Result<Stream> {
    let mut vectors = Vec::new();
    for (column, at) in wanted.iter().zip(positions(wanted, columns)?) {
        let cells = rows.iter().map(|row| &row[at]);
        vectors.push(match cells.clone().map(Expr::as_literal).collect::<Option<Vec<_>>>() {
            Some(literals) => Vector::from_values(&column.ty, literals),
            None => Vector::concat(&column.ty, &site.evaluators(cells, &[])?.run(&Batch::new(1, Vec::new()))?.columns)?,
        });
    }
    let all = Batch::new(rows.len(), vectors);
    Ok(Stream::new(async move |out| {
        for batch in all.split() {
            out.emit(batch).await;
        }
        Ok(())
    }))
}
