//! Execution: an optimized plan goes in, and batches come out. Start at [`execute`].
//!
//! Each operator is a coroutine that pulls batches from its inputs, and gives exactly the columns
//! that its consumer asked for. Nothing starts before it is pulled, so a join has built its table,
//! and told the scans below what keys it holds, before they read a row.
//!
//! Invariant: whatever produces rows passes a checkpoint for each batch, so a job can always pause.

mod aggregate;
mod build;
mod join;
mod key_filter;
mod limit;
mod profile;
mod row_wise;
mod scan;
mod shared;
mod slot_memory;
mod sort;
mod union;
mod unnest;
mod window;

pub use profile::{Counts, HotKey, Profile, SLOTS, Spread};

use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Result, Stream};
use tabquery_functions::Environment;
use tabquery_plan::Query;

#[derive(Clone)]
pub struct Context {
    pub task: Task,
    pub environment: Environment,
    /// Whether to count what each operator does.
    pub profile: bool,
    /// The bytes that one of BigQuery's slots is taken to hold, if queries are to fail as they would there.
    pub slot_memory: Option<u64>,
    /// Whether a join may spare its left side the rows that cannot match.
    pub join_filters: bool,
}

impl Context {
    pub fn new(task: Task, environment: Environment) -> Context {
        Context { task, environment, profile: false, slot_memory: None, join_filters: true }
    }
}

pub struct Execution {
    /// Batches of the query's columns, without faults.
    pub stream: Stream,
    /// Fills in as the stream is read, so it also tells how far a failed query got.
    pub profile: Rc<Profile>,
}

pub fn execute(query: &Query, context: &Context) -> Result<Execution> {
    let profile = Profile::of(&query.plan, &profile::Meter::new(context.task.stopwatch()));
    let root = build::Site { plan: &query.plan, profile: &profile, context, shared: &Default::default() };
    let mut rows = root.build(&query.columns, Vec::new())?;
    let stream = Stream::new(async move |out| {
        while let Some(batch) = rows.next().await? {
            batch.check()?;
            out.emit(batch).await;
        }
        Ok(())
    });
    Ok(Execution { stream, profile })
}
