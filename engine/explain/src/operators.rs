//! Each operator's measured figures.

use crate::scans::{ScanDetails, scan_details};
use serde::Serialize;
use std::cell::Ref;
use tabquery_columns::Span;
use tabquery_executor::{Counts, Profile};
use tabquery_plan::{Node, Plan};

/// The model copies a join's second input to every slot if it is no larger. BigQuery's own bound is not
/// published; this one is scaled to data that fits a browser.
const BROADCAST_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Distribution {
    Broadcast,
    Shuffle,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Operator<'a> {
    pub id: usize,
    pub name: &'static str,
    pub details: Vec<String>,
    pub span: Option<Span>,
    estimated_rows: Option<f64>,
    pub rows_in: u64,
    pub rows_out: u64,
    rows_skipped: u64,
    pub elapsed_ms: f64,
    peak_memory_bytes: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distribution: Option<Distribution>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scan: Option<ScanDetails>,
    pub inputs: Vec<Operator<'a>>,
    #[serde(skip)]
    pub plan: &'a Plan,
    #[serde(skip)]
    pub counts: Ref<'a, Counts>,
}

pub fn describe<'a>(
    plan: &'a Plan,
    profile: &'a Profile,
    locate: &dyn Fn(Span) -> Span,
    next_id: &mut usize,
) -> Operator<'a> {
    let inputs: Vec<Operator> = plan
        .inputs
        .iter()
        .zip(&profile.inputs)
        .map(|(plan, profile)| describe(plan, profile, locate, next_id))
        .collect();
    let counts = profile.counts.borrow();
    let scan = if let Node::Scan(scan) = &plan.node { Some(scan) } else { None };
    let stored_rows: u64 = scan.iter().flat_map(|scan| scan.shards()).map(|shard| shard.table.rows()).sum();
    let distribution = matches!(plan.node, Node::Join { .. }).then(|| {
        let has_keys = counts.spreads[1].rows > 0;
        if has_keys && inputs[1].bytes_out() > BROADCAST_BYTES {
            Distribution::Shuffle
        } else {
            Distribution::Broadcast
        }
    });
    *next_id += 1;
    Operator {
        id: *next_id - 1,
        name: plan.node.title(),
        details: plan.node.details(),
        span: plan.span.map(locate),
        estimated_rows: plan.estimate.map(f64::round),
        rows_in: counts.rows_scanned + inputs.iter().map(|input| input.rows_out).sum::<u64>(),
        rows_out: counts.rows_out,
        rows_skipped: stored_rows.saturating_sub(counts.rows_scanned),
        elapsed_ms: counts.elapsed_ms,
        peak_memory_bytes: counts.peak_memory,
        distribution,
        scan: scan.and_then(|scan| scan_details(scan, &counts)),
        inputs,
        plan,
        counts,
    }
}

impl<'a> Operator<'a> {
    pub fn bytes_out(&self) -> u64 {
        self.counts.width.bytes_of(self.rows_out)
    }

    /// Its inputs, theirs and so on, and itself last.
    pub fn all(&self) -> Vec<&Operator<'a>> {
        self.inputs.iter().flat_map(Operator::all).chain([self]).collect()
    }
}
