//! What each operator did, counted while it runs. Putting that into words and stages is `tabquery-explain`'s job.

mod meter;
mod spread;

pub(crate) use meter::Meter;
pub use spread::{HotKey, SLOTS, Spread};

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::pin::pin;
use std::rc::Rc;
use tabquery_columns::{Batch, Stream, Type, Vector};
use tabquery_expressions::Expr;
use tabquery_plan::Plan;
use tabquery_storage::{Table, logical_bytes};

/// Live counters, in a tree of the plan's shape.
pub struct Profile {
    pub inputs: Vec<Rc<Profile>>,
    pub counts: RefCell<Counts>,
    meter: Rc<Meter>,
}

#[derive(Default)]
pub struct Counts {
    pub rows_out: u64,
    pub width: RowWidth,
    /// Whether it was asked for rows, and has not yet given its last.
    pub is_running: bool,
    /// Without the time of its inputs.
    pub elapsed_ms: f64,
    pub peak_memory: i64,
    /// For a scan, the rows that it read.
    pub rows_scanned: u64,
    /// For a scan: a table, the position of a chunk in it, and how many of its rows were read.
    pub chunks_read: Vec<(Rc<Table>, usize, u64)>,
    /// How the keys of each input fall into slots.
    pub spreads: [Spread; 2],
    /// For a join, the keys that gave the most pairs.
    pub worst_keys: Vec<HotKey>,
    /// The milliseconds that each of its expressions took.
    pub expressions: Vec<(Expr, f64)>,
    /// Bytes allocated on its turns and not handed on.
    held: i64,
    /// What it held when it gave its first batch: its tables and buffers.
    state: Option<i64>,
}

/// The logical size of a row, from a few rows of some batches.
#[derive(Default)]
pub struct RowWidth {
    batches: u64,
    rows: u64,
    bytes: u64,
}

impl RowWidth {
    pub(crate) fn observe(&mut self, types: &[Type], batch: &Batch) {
        self.batches += 1;
        if self.batches.is_power_of_two() {
            let sample = batch.slice(0, batch.rows.min(128));
            self.rows += sample.rows as u64;
            self.bytes += types.iter().zip(&sample.columns).map(|(ty, values)| logical_bytes(ty, values)).sum::<u64>();
        }
    }

    pub fn bytes_of(&self, rows: u64) -> u64 {
        (rows as f64 * self.bytes as f64 / self.rows.max(1) as f64).round() as u64
    }
}

impl Profile {
    pub(crate) fn of(plan: &Plan, meter: &Rc<Meter>) -> Rc<Profile> {
        let inputs = plan.inputs.iter().map(|input| Profile::of(input, meter)).collect();
        Rc::new(Profile { inputs, counts: RefCell::default(), meter: meter.clone() })
    }

    pub(crate) fn measure(self: &Rc<Self>, mut stream: Stream, types: Vec<Type>) -> Stream {
        let profile = self.clone();
        Stream::new(async move |out| {
            profile.counts.borrow_mut().is_running = true;
            loop {
                let mut next = pin!(stream.next());
                // Metering each poll leaves out the time that the job spends paused.
                let outcome = poll_fn(|context| profile.meter.turn(&profile, || next.as_mut().poll(context))).await?;
                profile.meter.hand_over(&profile, outcome.is_none());
                let Some(batch) = outcome else { break };
                profile.count(&types, &batch);
                out.emit(batch).await;
            }
            profile.counts.borrow_mut().is_running = false;
            Ok(())
        })
    }

    fn count(&self, types: &[Type], batch: &Batch) {
        let mut counts = self.counts.borrow_mut();
        counts.rows_out += batch.rows as u64;
        counts.width.observe(types, batch);
    }

    pub(crate) fn observe_keys(&self, input: usize, types: &[Type], keys: &[Vector]) {
        self.counts.borrow_mut().spreads[input].observe(types, keys);
    }

    pub(crate) fn timer(self: &Rc<Self>, expr: &Expr) -> Timer {
        let expressions = &mut self.counts.borrow_mut().expressions;
        // A recursive query builds its operators again for each round.
        let at = expressions.iter().position(|(known, _)| known == expr).unwrap_or_else(|| {
            expressions.push((expr.clone(), 0.0));
            expressions.len() - 1
        });
        Timer(Some((self.clone(), at)))
    }
}

/// Adds up the time of one expression, if there is a profile.
#[derive(Default)]
pub(crate) struct Timer(Option<(Rc<Profile>, usize)>);

impl Timer {
    pub fn time<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let started = self.0.as_ref().map(|(profile, at)| (profile, *at, profile.meter.now_ms()));
        let outcome = evaluate();
        if let Some((profile, at, start)) = started {
            profile.counts.borrow_mut().expressions[at].1 += profile.meter.now_ms() - start;
        }
        outcome
    }
}
