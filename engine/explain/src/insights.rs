//! What the counts of a run show to be slow or wasteful. Each function in [`FINDERS`] looks at one operator.

use crate::operators::{Distribution, Operator};
use crate::slots::Stage;
use crate::stages::is_partial;
use serde::Serialize;
use tabquery_columns::Span;
use tabquery_executor::{HotKey, SLOTS};
use tabquery_plan::{ColumnSet, Node, uses_only};

/// Fewer rows than this teach nothing.
const FEW_ROWS: u64 = 1000;
/// Less time than this is noise: a browser's clock ticks in tenths of a millisecond.
const LITTLE_MS: f64 = 5.0;

#[derive(Serialize)]
pub struct Insight {
    kind: &'static str,
    message: String,
    operator: usize,
    stage: usize,
    span: Option<Span>,
    keys: Vec<Key>,
}

#[derive(Serialize)]
struct Key {
    key: String,
    rows: Vec<u64>,
}

struct Finding(&'static str, String, Vec<HotKey>);

/// Takes an operator, and the milliseconds of all operators.
type Finder = fn(&Operator, f64) -> Option<Finding>;
const FINDERS: [Finder; 5] = [join_explosion, skew, late_filter, slow_expression, single_slot];

pub fn find(root: &Operator, stages: &[Stage]) -> Vec<Insight> {
    let operators = root.all();
    let total_ms = operators.iter().map(|operator| operator.elapsed_ms).sum();
    let mut insights = Vec::new();
    for finder in FINDERS {
        for operator in &operators {
            let Some(Finding(kind, message, keys)) = finder(operator, total_ms) else { continue };
            let stage = stages.iter().rfind(|stage| stage.operators.contains(&operator.id)).map_or(0, |stage| stage.id);
            let keys = keys.into_iter().map(|HotKey { key, rows, .. }| Key { key, rows }).collect();
            insights.push(Insight { kind, message, operator: operator.id, stage, span: operator.span, keys });
        }
    }
    insights
}

/// With commas between thousands.
fn count(rows: u64) -> String {
    if rows < 1000 { rows.to_string() } else { format!("{},{:03}", count(rows / 1000), rows % 1000) }
}

fn percent(part: f64, whole: f64) -> u64 {
    (100.0 * part / whole).min(100.0) as u64
}

fn join_explosion(join: &Operator, _: f64) -> Option<Finding> {
    let (Node::Join { .. }, [left, right]) = (&join.plan.node, join.inputs.as_slice()) else { return None };
    if join.rows_out < FEW_ROWS || join.rows_out <= 2 * join.rows_in {
        return None;
    }
    let sizes = format!(
        "This join made {} rows from {} and {}.",
        count(join.rows_out),
        count(left.rows_out),
        count(right.rows_out)
    );
    let worst = &join.counts.worst_keys;
    let describe = |key: &HotKey| format!("{} ({} × {} rows)", key.key, count(key.rows[0]), count(key.rows[1]));
    let cause = if worst.is_empty() {
        "It has no equal keys, so every row meets every other. Add the join condition that is missing.".to_owned()
    } else {
        format!(
            "Its keys repeat on both sides, most of all {}. Join on keys that are unique on one side, or aggregate that \
             side first.",
            worst.iter().take(3).map(describe).collect::<Vec<_>>().join(", ")
        )
    };
    Some(Finding("joinExplosion", format!("{sizes} {cause}"), worst.clone()))
}

fn skew(operator: &Operator, _: f64) -> Option<Finding> {
    let spreads = operator.counts.spreads.iter().enumerate().take(operator.inputs.len());
    let (side, spread, mut hot) =
        spreads.filter(|(_, spread)| spread.rows >= FEW_ROWS).find_map(|(side, spread)| {
            // A hot key would fill several slots by itself, and is not just one of a few keys of like size.
            let fair_share = spread.rows / spread.least_distinct().min(SLOTS) as u64;
            let hot: Vec<HotKey> = spread.frequent_keys().filter(|key| key.rows[0] > 3 * fair_share).collect();
            (!hot.is_empty()).then_some((side, spread, hot))
        })?;
    hot.sort_by_key(|key| std::cmp::Reverse(key.rows[0]));
    let describe = |key: &HotKey| format!("{} has about {}%", key.key, percent(key.rows[0] as f64, spread.rows as f64));
    let shares = hot.iter().map(describe).collect::<Vec<_>>().join(" and ");
    let effect = match &operator.plan.node {
        Node::Aggregate { calls, .. } if is_partial(calls) => {
            "Here each slot aggregates its own rows first, which hides the skew; a join or window on this key would not."
        }
        _ if operator.distribution == Some(Distribution::Broadcast) => {
            "The other side is small enough to broadcast; once it grows, one slot gets all those rows."
        }
        _ => "One slot gets all those rows while the others wait. Filter the key out early, or handle it separately.",
    };
    for key in &mut hot {
        let rows_in = |input: usize| {
            let same = operator.counts.spreads[input].frequent_keys().find(|other| other.key == key.key);
            if input == side { key.rows[0] } else { same.map_or(0, |other| other.rows[0]) }
        };
        key.rows = (0..operator.inputs.len()).map(rows_in).collect();
    }
    Some(Finding("skew", format!("The keys are skewed: {shares} of {} rows. {effect}", count(spread.rows)), hot))
}

fn late_filter(filter: &Operator, _: f64) -> Option<Finding> {
    let Node::Filter(terms) = &filter.plan.node else { return None };
    let mut below = &filter.inputs[0];
    while matches!(below.plan.node, Node::Compute(_) | Node::Filter(_)) {
        below = &below.inputs[0];
    }
    let is_late = match &below.plan.node {
        Node::Join { .. } | Node::Sort { keep: None, .. } => true,
        Node::Aggregate { keys, .. } => {
            let keys: ColumnSet = keys.iter().map(|(column, _)| column.id).collect();
            terms.iter().any(|term| uses_only(term, &keys))
        }
        _ => false,
    };
    let dropped = filter.rows_in - filter.rows_out.min(filter.rows_in);
    let is_notable = below.rows_in.max(filter.rows_in) >= FEW_ROWS && dropped > 3 * filter.rows_out;
    let message = format!(
        "This filter drops {}% of {} rows, but only after the {} has worked on them. Filter the inputs first where you can.",
        percent(dropped as f64, filter.rows_in as f64),
        count(filter.rows_in),
        below.name.to_lowercase()
    );
    (is_late && is_notable).then_some(Finding("lateFilter", message, Vec::new()))
}

fn slow_expression(operator: &Operator, total_ms: f64) -> Option<Finding> {
    let (expr, ms) = operator.counts.expressions.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    if *ms < LITTLE_MS || *ms < total_ms / 2.0 {
        return None;
    }
    let (kind, advice) = match expr.calls_foreign() {
        true => ("slowUdf", "A JavaScript function runs row by row in a sandbox. Write it in SQL if you can."),
        false => ("slowExpression", "Use a cheaper function, or apply it to fewer rows."),
    };
    let text: String = expr.to_string().chars().take(200).collect();
    Some(Finding(kind, format!("{text} took {}% of the time. {advice}", percent(*ms, total_ms)), Vec::new()))
}

fn single_slot(operator: &Operator, _: f64) -> Option<Finding> {
    let (what, rows, advice) = match &operator.plan.node {
        Node::Sort { keep, .. } => (
            "ORDER BY",
            keep.map_or(operator.rows_in, |keep| keep.min(operator.rows_in) / 10),
            "Add a small LIMIT, or leave the sort out.",
        ),
        Node::Window { partition_by, .. } if partition_by.is_empty() => (
            "A window without PARTITION BY",
            operator.rows_in,
            "Partition it, or use an aggregate such as APPROX_QUANTILES.",
        ),
        _ => return None,
    };
    let message = format!(
        "{what} puts {} rows on one slot, which in BigQuery ends in \"Resources exceeded\" as the data grows. {advice}",
        count(operator.rows_in)
    );
    (rows >= FEW_ROWS).then_some(Finding("singleSlot", message, Vec::new()))
}
