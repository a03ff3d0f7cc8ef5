//! Rows that are made once and read many times: a WITH that was not inlined, and recursive queries.

use crate::build::{Site, layout_of, positions, types_of};
use crate::key_filter::Pushed;
use crate::union::branch;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use tabquery_columns::{Batch, Error, Result, Stream, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{Node, SharedId};

/// As in BigQuery.
const MAX_ROUNDS: usize = 500;

pub(crate) struct SharedRows {
    layout: Vec<Column>,
    /// Drained by the first reader, so a definition that nobody reads never runs.
    source: Cell<Option<Stream>>,
    batches: OnceCell<Vec<Batch>>,
}

/// Builds `site` with `rows` to read under `id`.
fn reading<T>(site: Site, id: SharedId, rows: SharedRows, build: impl FnOnce(Site) -> T) -> T {
    let mut shared = site.shared.clone();
    shared.insert(id, Rc::new(rows));
    build(Site { shared: &shared, ..site })
}

pub(crate) fn with(site: Site, id: SharedId, wanted: &[Column], pushed: Vec<Pushed>) -> Result<Stream> {
    let mut read = Vec::new();
    site.plan.inputs[1].visit(&mut |plan| match &plan.node {
        Node::Read { id: source, columns, .. } if *source == id => {
            read.extend(columns.iter().map(|(_, read)| read.clone()))
        }
        _ => {}
    });
    let layout = layout_of(&read, []);
    let source = Cell::new(Some(site.input(0).build(&layout, Vec::new())?));
    reading(site.input(1), id, SharedRows { layout, source, batches: OnceCell::new() }, |body| {
        body.build(wanted, pushed)
    })
}

pub(crate) fn read(site: Site, id: SharedId, columns: &[(Column, Column)], wanted: &[Column]) -> Result<Stream> {
    let rows = site.shared.get(&id).ok_or_else(|| Error::internal("a WITH is read outside its scope"))?.clone();
    let sources: Vec<Column> =
        positions(wanted, site.plan.node.defined())?.into_iter().map(|at| columns[at].1.clone()).collect();
    let (kept, task) = (positions(&sources, &rows.layout)?, site.context.task.clone());
    Ok(Stream::new(async move |out| {
        if let Some(source) = rows.source.take() {
            let batches = source.collect().await?;
            rows.batches.get_or_init(|| batches);
        }
        for batch in rows.batches.get().into_iter().flatten() {
            out.emit(batch.project(&kept)).await;
            task.checkpoint().await?;
        }
        Ok(())
    }))
}

pub(crate) fn recursive(
    site: Site,
    id: SharedId,
    columns: &[Column],
    branches: &[Vec<Expr>],
    wanted: &[Column],
) -> Result<Stream> {
    let mut input = branch(site.input(0), branches[0].iter().collect(), Vec::new())?;
    let (kept, layout, step_exprs) = (positions(wanted, columns)?, columns.to_vec(), branches[1].clone());
    let step = site.input(1);
    let (plan, profile, context, shared) =
        (step.plan.clone(), step.profile.clone(), step.context.clone(), step.shared.clone());
    Ok(Stream::new(async move |out| {
        for _ in 0..=MAX_ROUNDS {
            let mut round = Vec::new();
            while let Some(batch) = input.next().await? {
                out.emit(batch.project(&kept)).await;
                round.push(batch);
            }
            let round = Batch::gather(&types_of(&layout), round, &context.task).await?;
            if round.rows == 0 {
                return Ok(());
            }
            let rows = SharedRows {
                layout: layout.clone(),
                source: Cell::new(None),
                batches: round.split().collect::<Vec<_>>().into(),
            };
            let step = Site { plan: &plan, profile: &profile, context: &context, shared: &shared };
            input = reading(step, id, rows, |step| branch(step, step_exprs.iter().collect(), Vec::new()))?;
        }
        fail!("A recursive CTE has reached the maximum number of iterations: {MAX_ROUNDS}")
    }))
}
