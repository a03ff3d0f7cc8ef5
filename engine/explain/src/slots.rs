//! The slot model: turns the work of each stage's slots into BigQuery's times, ratios and shuffle figures.

use crate::stages::{Draft, Slot, Step};
use crate::{Run, Status};
use serde::Serialize;
use std::collections::BTreeMap;

/// How fast a slot is taken to write to the shuffle, or read from it: 500 MB/s.
const SHUFFLE_BYTES_PER_MS: f64 = 500_000.0;
/// Unless a query sets its own. Shuffled bytes beyond it spill.
const SLOT_MEMORY: u64 = 64 << 20;
const PHASES: [&str; 4] = ["wait", "read", "compute", "write"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stage {
    pub id: usize,
    name: String,
    status: Status,
    input_stages: Vec<usize>,
    start_ms: f64,
    end_ms: f64,
    steps: Vec<Step>,
    records_read: u64,
    records_written: u64,
    parallel_inputs: usize,
    completed_parallel_inputs: usize,
    pub shuffle_output_bytes: u64,
    pub shuffle_output_bytes_spilled: u64,
    pub slot_ms: f64,
    records_per_slot: Vec<u64>,
    pub operators: Vec<usize>,
    /// `waitMsAvg` and its fifteen siblings.
    #[serde(flatten)]
    times: BTreeMap<String, f64>,
}

fn time_field(phase: &str, unit: &str, statistic: &str) -> String {
    format!("{phase}{unit}{statistic}")
}

pub fn modelled_fields() -> Vec<String> {
    let named = "totalSlotMs bytesShuffled bytesSpilled distribution startMs endMs recordsRead recordsWritten \
        parallelInputs completedParallelInputs shuffleOutputBytes shuffleOutputBytesSpilled slotMs recordsPerSlot";
    let times = ["Ms", "Ratio"].into_iter().flat_map(|unit| {
        PHASES.into_iter().flat_map(move |phase| ["Avg", "Max"].map(|statistic| time_field(phase, unit, statistic)))
    });
    named.split(' ').map(String::from).chain(times).collect()
}

/// A slot's milliseconds in each of [`PHASES`]. It waits for the slowest of the stages that it reads.
fn phases(slot: &Slot, draft: &Draft, wait_ms: f64) -> [f64; 4] {
    let written = draft.bytes_written as f64 * slot.share;
    [wait_ms, slot.scan_ms + slot.bytes_in / SHUFFLE_BYTES_PER_MS, slot.compute_ms, written / SHUFFLE_BYTES_PER_MS]
}

pub fn model(drafts: Vec<Draft>, run: &Run) -> Vec<Stage> {
    let (mut stages, mut longest): (Vec<Stage>, f64) = (Vec::new(), 0.0);
    let memory = run.slot_memory.unwrap_or(SLOT_MEMORY) as f64;
    for (id, draft) in drafts.into_iter().enumerate() {
        let start_ms = draft.inputs.iter().map(|input| stages[*input].end_ms).fold(0.0, f64::max);
        let slots: Vec<[f64; 4]> = draft.slots.iter().map(|slot| phases(slot, &draft, start_ms)).collect();
        let mut times = BTreeMap::new();
        for (at, phase) in PHASES.into_iter().enumerate() {
            let most = slots.iter().map(|slot| slot[at]).fold(0.0, f64::max);
            let average = slots.iter().map(|slot| slot[at]).sum::<f64>() / slots.len() as f64;
            times.extend([(time_field(phase, "Ms", "Avg"), average.min(most)), (time_field(phase, "Ms", "Max"), most)]);
            longest = longest.max(most);
        }
        // What does not fit the readers is charged to the stages that wrote it.
        let excess: f64 = draft.slots.iter().map(|slot| (slot.bytes_in - memory).max(0.0)).sum();
        let offered: u64 = draft.inputs.iter().map(|input| stages[*input].shuffle_output_bytes).sum();
        for input in &draft.inputs {
            let part = (excess / offered.max(1) as f64).min(1.0);
            stages[*input].shuffle_output_bytes_spilled = (stages[*input].shuffle_output_bytes as f64 * part) as u64;
        }
        let is_cut_short =
            draft.is_running || draft.inputs.iter().any(|input| stages[*input].status != Status::Complete);
        let status = if is_cut_short { run.status } else { Status::Complete };
        stages.push(Stage {
            id,
            name: format!(
                "S{id:02X}: {}{}",
                draft.kind,
                if draft.has_other_work && draft.kind != "Input" { "+" } else { "" }
            ),
            status,
            start_ms,
            end_ms: slots.iter().map(|slot| slot.iter().sum()).fold(0.0, f64::max),
            records_read: draft.slots.iter().map(|slot| slot.records).sum::<f64>().round() as u64,
            records_written: draft.records_written,
            parallel_inputs: slots.len(),
            completed_parallel_inputs: if status == Status::Complete { slots.len() } else { 0 },
            shuffle_output_bytes: draft.bytes_written,
            shuffle_output_bytes_spilled: 0,
            slot_ms: slots.iter().flat_map(|slot| &slot[1..]).sum(),
            records_per_slot: draft.slots.iter().map(|slot| slot.records.round() as u64).collect(),
            input_stages: draft.inputs,
            // BigQuery lists the reads, then the other steps from last to first, then the write.
            steps: draft.reads.into_iter().chain(draft.steps.into_iter().rev()).collect(),
            operators: draft.operators,
            times,
        });
    }
    for stage in &mut stages {
        for (phase, statistic) in PHASES.into_iter().flat_map(|phase| [(phase, "Avg"), (phase, "Max")]) {
            let ratio = stage.times[&time_field(phase, "Ms", statistic)] / longest.max(f64::MIN_POSITIVE);
            stage.times.insert(time_field(phase, "Ratio", statistic), ratio);
        }
    }
    stages
}
