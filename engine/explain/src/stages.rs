//! Cuts a plan into stages where BigQuery would shuffle, and shares each operator's measured time among slots.

use crate::operators::{Distribution, Operator};
use serde::Serialize;
use tabquery_executor::SLOTS;
use tabquery_plan::{AggregateCall, Node, SharedId};

/// An input stage gets a slot for this many rows, up to [`SLOTS`].
const ROWS_PER_INPUT_SLOT: u64 = 4096;

#[derive(Serialize)]
pub struct Step {
    pub kind: &'static str,
    pub substeps: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Slot {
    pub records: f64,
    /// Read from other stages.
    pub bytes_in: f64,
    pub scan_ms: f64,
    pub compute_ms: f64,
    /// Its share of the rows at the stage's current step.
    pub share: f64,
}

#[derive(Default)]
pub struct Draft {
    pub kind: &'static str,
    pub has_other_work: bool,
    pub inputs: Vec<usize>,
    pub reads: Vec<Step>,
    /// In order of execution.
    pub steps: Vec<Step>,
    pub operators: Vec<usize>,
    pub slots: Vec<Slot>,
    pub records_written: u64,
    pub bytes_written: u64,
    pub is_running: bool,
}

/// Inputs come before the stages that read them.
pub fn cut(root: &Operator) -> Vec<Draft> {
    let mut cutter = Cutter::default();
    let mut last = cutter.stage_of(root);
    (last.kind, last.has_other_work) = ("Output", false);
    cutter.close(last, root, root.rows_out, None);
    cutter.closed
}

/// Whether slots can each aggregate their own rows, and shuffle only small states.
pub fn is_partial(calls: &[AggregateCall]) -> bool {
    let collects =
        |call: &AggregateCall| ["ARRAY_AGG", "STRING_AGG", "ARRAY_CONCAT_AGG"].contains(&call.function.name());
    calls.iter().all(|call| !call.modifiers.distinct && (!collects(call) || call.modifiers.limit.is_some()))
}

fn shares_of(weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| if total > 0.0 { weight / total } else { 1.0 / weights.len() as f64 }).collect()
}

fn even(rows: u64) -> Vec<f64> {
    shares_of(&vec![1.0; rows.div_ceil(ROWS_PER_INPUT_SLOT).clamp(1, SLOTS as u64) as usize])
}

fn by_key(operator: &Operator, input: usize) -> Vec<f64> {
    shares_of(&operator.counts.spreads[input].rows_per_slot().map(|rows| rows as f64))
}

fn listed<'e>(exprs: impl Iterator<Item = &'e tabquery_expressions::Expr>) -> Option<String> {
    Some(exprs.map(ToString::to_string).collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn output_name(stage: usize) -> String {
    format!("__stage{stage:02X}_output")
}

impl Draft {
    fn new(kind: &'static str, shares: &[f64]) -> Draft {
        Draft {
            kind,
            slots: shares.iter().map(|share| Slot { share: *share, ..Slot::default() }).collect(),
            ..Draft::default()
        }
    }

    fn shares(&self) -> Vec<f64> {
        self.slots.iter().map(|slot| slot.share).collect()
    }

    fn list(&mut self, operator: &Operator) {
        self.operators.push(operator.id);
        self.is_running |= operator.counts.is_running;
    }

    /// Adds `operator` as a step that takes `part` of its time.
    fn step(mut self, kind: &'static str, operator: &Operator, part: f64) -> Draft {
        let calls_udf = operator.plan.node.exprs().into_iter().any(|expr| expr.calls_foreign());
        let kind = if calls_udf && kind == "COMPUTE" { "USER_DEFINED_FUNCTION" } else { kind };
        self.slots.iter_mut().for_each(|slot| slot.compute_ms += operator.elapsed_ms * part * slot.share);
        self.steps.push(Step { kind, substeps: operator.details.clone() });
        self.list(operator);
        self
    }

    fn join(self, join: &Operator, how: &str) -> Draft {
        let mut stage = self.step("JOIN", join, 1.0);
        let title = join.name.to_uppercase();
        let title = if join.counts.spreads[1].rows > 0 { title.replace(" JOIN", " HASH JOIN") } else { title };
        stage.steps.last_mut().into_iter().for_each(|step| step.substeps.insert(0, format!("{title} EACH WITH {how}")));
        stage
    }
}

#[derive(Default)]
struct Cutter {
    closed: Vec<Draft>,
    shared: Vec<(SharedId, usize)>,
}

impl Cutter {
    /// Ends a stage that writes `records` rows as wide as `last`'s, and gives its id.
    fn close(&mut self, mut stage: Draft, last: &Operator, records: u64, hashed_by: Option<String>) -> usize {
        let id = self.closed.len();
        let substeps = [Some(format!("TO {}", output_name(id))), hashed_by.map(|keys| format!("BY HASH({keys})"))];
        stage.steps.insert(0, Step { kind: "WRITE", substeps: substeps.into_iter().flatten().collect() });
        (stage.records_written, stage.bytes_written) = (records, last.counts.width.bytes_of(records));
        self.closed.push(stage);
        id
    }

    fn close_whole(&mut self, operator: &Operator, hashed_by: Option<String>) -> usize {
        let stage = self.stage_of(operator);
        self.close(stage, operator, operator.rows_out, hashed_by)
    }

    /// Each slot of `stage` reads its share of the closed stage `source`.
    fn read(&self, mut stage: Draft, source: usize, shares: &[f64]) -> Draft {
        for (slot, share) in stage.slots.iter_mut().zip(shares) {
            slot.records += self.closed[source].records_written as f64 * share;
            slot.bytes_in += self.closed[source].bytes_written as f64 * share;
        }
        stage.inputs.push(source);
        stage.reads.push(Step { kind: "READ", substeps: vec![format!("FROM {}", output_name(source))] });
        stage
    }

    fn after(&self, kind: &'static str, source: usize, shares: &[f64]) -> Draft {
        self.read(Draft::new(kind, shares), source, shares)
    }

    /// The open stage in which `operator` gives its rows.
    fn stage_of(&mut self, operator: &Operator) -> Draft {
        let inputs = &operator.inputs;
        let mut stage = match &operator.plan.node {
            Node::Read { id, .. } if let Some((_, source)) = self.shared.iter().find(|(known, _)| known == id) => {
                let mut stage = self.after("Input", *source, &even(operator.rows_out));
                stage.list(operator);
                return stage;
            }
            Node::Scan(_) | Node::Values { .. } | Node::Read { .. } => return input_stage(operator),
            Node::Filter(_) => return self.stage_of(&inputs[0]).step("FILTER", operator, 1.0),
            Node::Limit { .. } => return self.stage_of(&inputs[0]).step("LIMIT", operator, 1.0),
            Node::With { id, .. } => {
                let definition = self.close_whole(&inputs[0], None);
                self.shared.push((*id, definition));
                let mut body = self.stage_of(&inputs[1]);
                body.list(operator);
                return body;
            }
            Node::Union { .. } | Node::Recursive { .. } => {
                let shares = even(operator.rows_in);
                let sources: Vec<usize> = inputs.iter().map(|input| self.close_whole(input, None)).collect();
                let stage = Draft::new("Repartition", &shares);
                sources
                    .into_iter()
                    .fold(stage, |stage, source| self.read(stage, source, &shares))
                    .step("COMPUTE", operator, 1.0)
            }
            Node::Join { condition, .. } => self.join(operator, condition),
            Node::Aggregate { keys, calls } => self.aggregate(operator, listed(keys.iter().map(|(_, key)| key)), calls),
            Node::Window { partition_by, .. } => {
                let source = self.close_whole(&inputs[0], listed(partition_by.iter()));
                let shares = if partition_by.is_empty() { vec![1.0] } else { by_key(operator, 0) };
                self.after("Sort", source, &shares).step("ANALYTIC_FUNCTION", operator, 1.0)
            }
            Node::Top { per, .. } => self.aggregate(operator, listed(per.iter()), &[]),
            Node::Sort { keep, .. } => {
                let below = self.stage_of(&inputs[0]);
                let records = keep.unwrap_or(u64::MAX).saturating_mul(below.slots.len() as u64).min(operator.rows_in);
                let first_part = 1.0 - records as f64 / operator.rows_in.max(1) as f64;
                let below = if keep.is_some() { below.step("SORT", operator, first_part) } else { below };
                let source = self.close(below, &inputs[0], records, None);
                self.after("Sort", source, &[1.0]).step("SORT", operator, 1.0 - first_part)
            }
            _ => return self.stage_of(&inputs[0]).step("COMPUTE", operator, 1.0),
        };
        stage.has_other_work = stage.steps.len() > 1;
        stage
    }

    fn join(&mut self, join: &Operator, condition: &[tabquery_expressions::Expr]) -> Draft {
        let (left, right) = (&join.inputs[0], &join.inputs[1]);
        if join.distribution == Some(Distribution::Broadcast) {
            let source = self.close_whole(right, None);
            let stage = Draft { kind: "Join", ..self.stage_of(left) };
            return self.read(stage, source, &[1.0; SLOTS]).join(join, "ALL");
        }
        let (keys, _) = tabquery_plan::split_condition(condition, &left.plan.output_set(), &right.plan.output_set());
        let right_source = self.close_whole(right, listed(keys.iter().map(|key| &key.right)));
        let left_source = self.close_whole(left, listed(keys.iter().map(|key| &key.left)));
        // The pairs of the worst keys are made on those keys' slots, and the others where the left rows are.
        let (left_shares, right_shares) = (by_key(join, 0), by_key(join, 1));
        let mut made = [0.0; SLOTS];
        join.counts.worst_keys.iter().for_each(|key| made[key.slot] += key.rows.iter().product::<u64>() as f64);
        let others = (join.rows_out as f64 - made.iter().sum::<f64>()).max(0.0);
        let work = |slot: usize| {
            made[slot]
                + left_shares[slot] * (others + left.rows_out as f64)
                + right_shares[slot] * right.rows_out as f64
        };
        let stage = Draft::new("Join", &shares_of(&(0..SLOTS).map(work).collect::<Vec<_>>()));
        self.read(self.read(stage, left_source, &left_shares), right_source, &right_shares).join(join, "EACH")
    }

    fn aggregate(&mut self, operator: &Operator, keys: Option<String>, calls: &[AggregateCall]) -> Draft {
        let (input, below) = (&operator.inputs[0], self.stage_of(&operator.inputs[0]));
        if !is_partial(calls) {
            let shares = if keys.is_some() { by_key(operator, 0) } else { vec![1.0] };
            let source = self.close(below, input, input.rows_out, keys);
            return self.after("Aggregate", source, &shares).step("AGGREGATE", operator, 1.0);
        }
        // Each slot writes at most one row for each group.
        let most = |share: &f64| (share * input.rows_out as f64).min(operator.rows_out as f64);
        let records = (below.shares().iter().map(most).sum::<f64>().round() as u64).max(operator.rows_out);
        let last_part = records as f64 / (records + input.rows_out).max(1) as f64;
        let mut below = below.step("AGGREGATE", operator, 1.0 - last_part);
        below.has_other_work = true;
        let source = self.close(below, operator, records, keys);
        let shares = shares_of(&vec![1.0; (operator.rows_out as usize).clamp(1, even(records).len())]);
        self.after("Aggregate", source, &shares).step("AGGREGATE", operator, last_part)
    }
}

fn input_stage(operator: &Operator) -> Draft {
    let rows = operator.rows_in.max(operator.rows_out);
    let mut stage = Draft::new("Input", &even(rows));
    // What a scan spends on its filters is computing, as it would be in BigQuery.
    let filter_ms = operator.counts.expressions.iter().map(|(_, ms)| ms).sum::<f64>().min(operator.elapsed_ms);
    for slot in &mut stage.slots {
        slot.records = rows as f64 * slot.share;
        (slot.scan_ms, slot.compute_ms) = ((operator.elapsed_ms - filter_ms) * slot.share, filter_ms * slot.share);
    }
    let substeps = match (&operator.plan.node, operator.details.as_slice()) {
        (Node::Scan(_), [table, columns, filters @ ..]) => {
            [&[columns.clone(), format!("FROM {table}")], filters].concat()
        }
        _ => operator.details.clone(),
    };
    stage.reads.push(Step { kind: "READ", substeps });
    stage.list(operator);
    stage
}
