//! The execution details of a job's latest query, for its reply or, if it fails or is stopped, for its error.

use crate::query::in_utf16;
use serde::Serialize;
use std::rc::Rc;
use tabquery_columns::job::{Stopwatch, Task};
use tabquery_columns::{Error, Result};
use tabquery_executor::{Context, Profile};
use tabquery_explain::{Details, Run, Status, explain};
use tabquery_optimizer::{Fired, Optimized};

pub struct Recording {
    optimized: Optimized,
    profile: Rc<Profile>,
    sql: Rc<str>,
    slot_memory: Option<u64>,
    stopwatch: Stopwatch,
    started_ms: f64,
}

#[derive(Serialize)]
struct PlanReply<'a> {
    #[serde(flatten)]
    details: Details<'a>,
    rules: &'a [Fired],
}

impl Recording {
    pub fn start(optimized: Optimized, profile: Rc<Profile>, sql: Rc<str>, context: &Context) -> Rc<Recording> {
        let task: &Task = &context.task;
        let (slot_memory, stopwatch, started_ms) = (context.slot_memory, task.stopwatch(), task.now_ms());
        let recording = Rc::new(Recording { optimized, profile, sql, slot_memory, stopwatch, started_ms });
        let reported = recording.clone();
        task.leave_report(Box::new(move |is_cancelled| {
            let plan = reported.to_json(if is_cancelled { Status::Cancelled } else { Status::Failed });
            plan.ok().map(|plan| plan.get().into())
        }));
        recording
    }

    pub fn to_json(&self, status: Status) -> Result<Box<serde_json::value::RawValue>> {
        let is_ascii = self.sql.is_ascii();
        let locate = |span| if is_ascii { span } else { in_utf16(span, &self.sql) };
        let details = explain(&Run {
            plan: &self.optimized.query.plan,
            profile: &self.profile,
            status,
            elapsed_ms: (self.stopwatch)() - self.started_ms,
            slot_memory: self.slot_memory,
            locate: &locate,
        });
        serde_json::value::to_raw_value(&PlanReply { details, rules: &self.optimized.fired }).map_err(Error::internal)
    }
}
