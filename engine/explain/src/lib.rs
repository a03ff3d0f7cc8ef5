//! Execution details: a plan and the counts of its run go in, and what `profile: true` reports comes out.
//! Start at [`explain`]. web/client/plan.ts describes each field, and docs/execution-details.md the model.
//!
//! Invariant: `operators` holds only what was measured; all that is modelled is in `stages` and `slots`.

mod insights;
mod operators;
mod scans;
mod slots;
mod stages;

use serde::Serialize;
use tabquery_columns::Span;
use tabquery_executor::Profile;
use tabquery_plan::Plan;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Complete,
    Failed,
    Cancelled,
}

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub profile: &'a Profile,
    pub status: Status,
    pub elapsed_ms: f64,
    pub slot_memory: Option<u64>,
    /// Turns a span into the caller's units.
    pub locate: &'a dyn Fn(Span) -> Span,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Details<'a> {
    elapsed_ms: f64,
    total_slot_ms: f64,
    bytes_shuffled: u64,
    bytes_spilled: u64,
    stages: Vec<slots::Stage>,
    operators: operators::Operator<'a>,
    insights: Vec<insights::Insight>,
    modelled: Vec<String>,
}

pub fn explain<'a>(run: &Run<'a>) -> Details<'a> {
    let operators = operators::describe(run.plan, run.profile, run.locate, &mut 0);
    let stages = slots::model(stages::cut(&operators), run);
    Details {
        elapsed_ms: run.elapsed_ms,
        total_slot_ms: stages.iter().map(|stage| stage.slot_ms).sum(),
        bytes_shuffled: stages.iter().map(|stage| stage.shuffle_output_bytes).sum(),
        bytes_spilled: stages.iter().map(|stage| stage.shuffle_output_bytes_spilled).sum(),
        insights: insights::find(&operators, &stages),
        modelled: slots::modelled_fields(),
        stages,
        operators,
    }
}
