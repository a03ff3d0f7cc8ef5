//! What each operator did. Every figure here is measured.

use serde::Serialize;
use std::cell::Cell;
use std::future::{Future, poll_fn};
use std::pin::pin;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Span, Stream};
use tabquery_plan::Plan;

/// Live counters, in a tree of the plan's shape.
#[derive(Default)]
pub struct Profile {
    fixed: OperatorProfile,
    pub(crate) inputs: Vec<Rc<Profile>>,
    rows: Cell<u64>,
    /// With the time of its inputs.
    total_ms: Cell<f64>,
    pub(crate) rows_scanned: Cell<u64>,
    pub(crate) rows_skipped: Cell<u64>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OperatorProfile {
    pub name: &'static str,
    pub details: Vec<String>,
    pub span: Option<Span>,
    pub estimated_rows: Option<f64>,
    /// For a scan, the rows of the chunks that it read.
    pub rows_in: u64,
    pub rows_out: u64,
    /// For a scan, the rows of the chunks that it did not have to read.
    pub rows_skipped: u64,
    /// Without the time of its inputs.
    pub elapsed_ms: f64,
    pub inputs: Vec<OperatorProfile>,
}

impl Profile {
    pub(crate) fn of(plan: &Plan, described: bool) -> Rc<Profile> {
        let details = if described { plan.node.details() } else { Vec::new() };
        let fixed = OperatorProfile {
            name: plan.node.title(),
            details,
            span: plan.span,
            estimated_rows: plan.estimate,
            ..Default::default()
        };
        let inputs = plan.inputs.iter().map(|input| Profile::of(input, described)).collect();
        Rc::new(Profile { fixed, inputs, ..Profile::default() })
    }

    pub(crate) fn measure(self: &Rc<Self>, mut stream: Stream, task: &Task) -> Stream {
        let (profile, task) = (self.clone(), task.clone());
        Stream::new(async move |out| {
            loop {
                let mut next = pin!(stream.next());
                // Timing each poll leaves out the time that the job spends paused.
                let timed = poll_fn(|context| {
                    let start = task.now_ms();
                    let outcome = next.as_mut().poll(context);
                    profile.total_ms.update(|total| total + task.now_ms() - start);
                    outcome
                });
                let Some(batch) = timed.await? else { return Ok(()) };
                profile.rows.update(|rows| rows + batch.rows as u64);
                out.emit(batch).await;
            }
        })
    }

    pub fn snapshot(&self) -> OperatorProfile {
        let inputs_ms: f64 = self.inputs.iter().map(|input| input.total_ms.get()).sum();
        OperatorProfile {
            rows_in: self.rows_scanned.get() + self.inputs.iter().map(|input| input.rows.get()).sum::<u64>(),
            rows_out: self.rows.get(),
            rows_skipped: self.rows_skipped.get(),
            elapsed_ms: (self.total_ms.get() - inputs_ms).max(0.0),
            inputs: self.inputs.iter().map(|input| input.snapshot()).collect(),
            ..self.fixed.clone()
        }
    }
}
