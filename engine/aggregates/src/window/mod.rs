//! Evaluates one window call on rows that are already sorted into whole partitions.

mod frames;

pub use frames::{Bound, Frame, FrameUnits};

use crate::declaration::Body;
use crate::{Aggregator, Function, Groups, Options};
use std::ops::Range;
use tabquery_columns::job::Task;
use tabquery_columns::{BATCH_ROWS, Batch, Faults, Result, Vector, fail};
use tabquery_keys::SortKey;

pub struct Partitions {
    /// Where each partition starts, and then the number of rows.
    pub starts: Vec<u32>,
    /// The same for each run of rows that tie in the window's order.
    pub peer_starts: Vec<u32>,
    /// The first ORDER BY key, for RANGE frames with offsets.
    pub order: Option<SortKey>,
}

pub(crate) struct Position {
    pub row: u32,
    pub partition: Range<u32>,
    pub partition_number: u32,
    pub peers: Range<u32>,
    /// Counts runs of peers within the partition, from 0.
    pub peer_group: u32,
}

impl Partitions {
    #[inline]
    pub(crate) fn map<T>(&self, mut of: impl FnMut(&Position) -> T) -> Vec<T> {
        let mut results = Vec::with_capacity(self.starts.last().map_or(0, |rows| *rows as usize));
        let mut peer_runs = self.peer_starts.windows(2).map(|ends| ends[0]..ends[1]).peekable();
        for (ends, partition_number) in self.starts.windows(2).zip(0..) {
            let runs = std::iter::from_fn(|| peer_runs.next_if(|peers| peers.start < ends[1]));
            for (peers, peer_group) in runs.zip(0..) {
                let position = |row| Position {
                    row,
                    partition: ends[0]..ends[1],
                    partition_number,
                    peers: peers.clone(),
                    peer_group,
                };
                results.extend(peers.clone().map(|row| of(&position(row))));
            }
        }
        results
    }
}

pub(crate) struct WindowCall<'a> {
    pub function: &'a Function,
    pub args: &'a [Vector],
    pub ignores_nulls: bool,
    pub partitions: &'a Partitions,
    pub frame: Option<&'a Frame>,
    pub task: &'a Task,
}

impl WindowCall<'_> {
    pub fn frames(&self) -> Vec<Range<u32>> {
        frames::of_rows(self.frame.unwrap_or(&Frame::DEFAULT), self.partitions)
    }

    /// An integer argument that is the same in every row, capped at what a row number can be.
    pub fn constant_at_least(&self, argument: usize, least: i64, subject: &str) -> Result<u32> {
        self.args[argument].check()?;
        match self.args[argument].value(0).as_int() {
            None => fail!("{subject} must not be NULL"),
            Some(value) if value < least => {
                fail!("{subject} must {}", if least == 0 { "not be negative" } else { "be positive" })
            }
            Some(value) => Ok(value.min(i32::MAX.into()) as u32),
        }
    }
}

/// One result for each row, of which there is one at least.
pub async fn evaluate_window(
    function: &Function,
    options: &Options,
    args: &[Vector],
    frame: Option<&Frame>,
    partitions: &Partitions,
    task: &Task,
) -> Result<Vector> {
    let call = WindowCall { function, args, ignores_nulls: function.ignores_nulls(options), partitions, frame, task };
    if let Body::Window(evaluate) = function.declaration.body {
        return evaluate(&call).await;
    }
    // Peers often share a frame, and whole partitions do.
    let mut frames = call.frames();
    let mut frame_of_row = Vec::with_capacity(frames.len());
    frames.iter().zip(frames.iter().skip(1)).fold(0, |number, (frame, next)| {
        frame_of_row.push(number);
        number + u32::from(frame != next)
    });
    frames.dedup();
    frame_of_row.push(frames.len() as u32 - 1);
    task.checkpoint().await?;
    let results = match slide(&call, options, &frames).await? {
        Some(results) => results,
        None => aggregate_each(&call, options, &frames).await?,
    };
    Ok(if frames.len() == frame_of_row.len() { results } else { results.take(&frame_of_row) })
}

async fn slide(call: &WindowCall<'_>, options: &Options, frames: &[Range<u32>]) -> Result<Option<Vector>> {
    let (Body::Streaming(make), false) = (&call.function.declaration.body, options.distinct) else { return Ok(None) };
    let valid = call.args.first().filter(|_| call.ignores_nulls).and_then(Vector::logical_nulls);
    let (accumulator, ty, mut parts) = (make(call.function), call.function.result(), Vec::new());
    let Some(mut slider) = accumulator.slider(call.args, valid, ty)? else { return Ok(None) };
    for stride in frames.chunks(8 * BATCH_ROWS) {
        parts.push(slider(stride)?);
        call.task.checkpoint().await?;
    }
    let results = if let [only] = &parts[..] { only.clone() } else { Vector::concat(ty, &parts)? };
    let faults = call.args.iter().fold(Faults::default(), |all, arg| all.or(&arg.faults()));
    let failed: Vec<u32> = faults.iter().map(|(row, _)| row as u32).collect();
    let first_failed = |frame: &Range<u32>| {
        failed.get(failed.partition_point(|row| *row < frame.start)).copied().filter(|row| *row < frame.end)
    };
    let sources: Vec<u32> =
        frames.iter().filter(|_| !failed.is_empty()).map(|frame| first_failed(frame).unwrap_or(u32::MAX)).collect();
    Ok(Some(if options.safe { results.without_faults() } else { results }.with_faults(faults.take(&sources))))
}

/// Feeds each frame's rows to an aggregator as a group.
async fn aggregate_each(call: &WindowCall<'_>, options: &Options, frames: &[Range<u32>]) -> Result<Vector> {
    let mut aggregator = Aggregator::new(call.function, options)?;
    let mut members =
        frames.iter().zip(0..).flat_map(|(frame, group)| frame.clone().map(move |row| (row, group))).peekable();
    while members.peek().is_some() {
        let (rows, ids): (Vec<u32>, Vec<u32>) = members.by_ref().take(BATCH_ROWS).unzip();
        let arguments = Batch::new(rows.len(), call.args.iter().map(|arg| arg.take(&rows)).collect());
        aggregator.update(&Groups::new(ids, frames.len()), arguments, call.task).await?;
        call.task.checkpoint().await?;
    }
    aggregator.close(frames.len(), call.task).await?;
    aggregator.results(0..frames.len())
}
