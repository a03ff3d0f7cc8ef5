//! UNION ALL.

use crate::build::{Site, layout_of, positions};
use crate::key_filter::{Pushed, through_definitions};
use tabquery_columns::{Result, Stream};
use tabquery_expressions::{Column, Expr};

pub(crate) fn build(
    site: Site,
    columns: &[Column],
    branches: &[Vec<Expr>],
    wanted: &[Column],
    pushed: Vec<Pushed>,
) -> Result<Stream> {
    let kept = positions(wanted, columns)?;
    let mut inputs = Vec::new();
    for (at, exprs) in branches.iter().enumerate() {
        let pushed = through_definitions(pushed.clone(), columns.iter().zip(exprs));
        inputs.push(branch(site.input(at), kept.iter().map(|at| &exprs[*at]).collect(), pushed)?);
    }
    Ok(Stream::new(async move |out| {
        for mut input in inputs {
            while let Some(batch) = input.next().await? {
                out.emit(batch).await;
            }
        }
        Ok(())
    }))
}

/// The values of `exprs` on the rows of `input`.
pub(crate) fn branch(input: Site, exprs: Vec<&Expr>, pushed: Vec<Pushed>) -> Result<Stream> {
    let layout = layout_of(&[], exprs.iter().copied());
    let (mut evaluators, mut rows) = (input.evaluators(exprs, &layout)?, input.build(&layout, pushed)?);
    Ok(Stream::new(async move |out| {
        while let Some(batch) = rows.next().await? {
            out.emit(evaluators.run(&batch)?).await;
        }
        Ok(())
    }))
}
