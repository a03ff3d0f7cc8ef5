//! An aggregate over each row's frame. Peers often share a frame, and then it is aggregated once.

use super::WindowCall;
use super::frames::Frames;
use crate::declaration::Body;
use crate::fold::Slider;
use crate::{Aggregator, Groups};
use std::ops::Range;
use tabquery_columns::job::STRIDE;
use tabquery_columns::{BATCH_ROWS, Batch, Faults, NO_ROW, Result, Vector};

pub(super) struct Framed<'a> {
    call: &'a WindowCall<'a>,
    frames: Frames<'a>,
    /// `None` if each frame has to be aggregated afresh.
    slider: Option<Slider>,
    /// The end of the last frame that the slider has seen.
    reached: u32,
    /// Of the arguments, and the rows that have them.
    faults: (Faults, Vec<u32>),
    /// The last frame and its result, as the next rows may share it.
    latest: Option<(Range<u32>, Vector)>,
}

impl<'a> Framed<'a> {
    pub fn new(call: &'a WindowCall<'a>) -> Result<Framed<'a>> {
        let slider = match (&call.function.declaration.body, call.options.distinct) {
            (Body::Streaming(make), false) => {
                let valid = call.args.first().filter(|_| call.ignores_nulls()).and_then(Vector::logical_nulls);
                make(call.function).into_slider(&call.args, valid, call.function.result())?
            }
            _ => None,
        };
        let faults = call.args.iter().fold(Faults::default(), |all, arg| all.or(&arg.faults()));
        let failed = faults.iter().map(|(row, _)| row as u32).collect();
        Ok(Framed { call, frames: call.frames(), slider, reached: 0, faults: (faults, failed), latest: None })
    }

    pub async fn next(&mut self, rows: Range<u32>) -> Result<Vector> {
        let (frames, frame_of_row) = distinct(self.frames.of_rows(rows));
        let known = self.latest.take().filter(|(frame, _)| *frame == frames[0]);
        let mut parts = Vec::from_iter(known.map(|(_, result)| result));
        let fresh = &frames[parts.len()..];
        if self.slider.is_some() {
            self.slide(fresh, &mut parts).await?;
        } else if !fresh.is_empty() {
            parts.push(self.aggregate_each(fresh).await?);
        }
        let ty = self.call.function.result();
        let results = if let [only] = &parts[..] { only.clone() } else { Vector::concat(ty, &parts)? };
        self.latest = frames.last().map(|last| (last.clone(), results.slice(frames.len() - 1, 1)));
        Ok(if frames.len() == frame_of_row.len() { results } else { results.take(&frame_of_row) })
    }

    async fn slide(&mut self, mut frames: &[Range<u32>], parts: &mut Vec<Vector>) -> Result<()> {
        let (Some(slider), (faults, failed)) = (&mut self.slider, &self.faults) else { return Ok(()) };
        while let Some(first) = frames.first() {
            let limit = self.reached.max(first.start) + STRIDE as u32;
            let (near, far) = frames.split_at(frames.partition_point(|frame| frame.end <= limit));
            if near.is_empty() {
                // A long frame is reached by way of shorter ones, so that the work can pause.
                slider(std::slice::from_ref(&(first.start..limit)))?;
            } else {
                let first_failed = |frame: &Range<u32>| {
                    let row = failed.get(failed.partition_point(|row| *row < frame.start));
                    row.copied().filter(|row| *row < frame.end).unwrap_or(NO_ROW)
                };
                let sources: Vec<u32> = near.iter().take_while(|_| !failed.is_empty()).map(first_failed).collect();
                let results = slider(near)?;
                let results = if self.call.options.safe { results.without_faults() } else { results };
                parts.push(results.with_faults(faults.take(&sources)));
            }
            (self.reached, frames) = (near.last().map_or(limit, |last| last.end), far);
            if !far.is_empty() {
                self.call.task.checkpoint().await?;
            }
        }
        Ok(())
    }

    /// Feeds each frame's rows to an aggregator as a group.
    async fn aggregate_each(&self, frames: &[Range<u32>]) -> Result<Vector> {
        let WindowCall { function, options, args, task, .. } = self.call;
        let mut aggregator = Aggregator::new(function, options)?;
        let mut members =
            frames.iter().zip(0..).flat_map(|(frame, group)| frame.clone().map(move |row| (row, group))).peekable();
        while members.peek().is_some() {
            let (rows, ids): (Vec<u32>, Vec<u32>) = members.by_ref().take(BATCH_ROWS).unzip();
            let arguments = Batch::new(rows.len(), args.iter().map(|arg| arg.take(&rows)).collect());
            aggregator.update(&Groups::new(ids, frames.len()), arguments, task).await?;
            task.checkpoint().await?;
        }
        aggregator.close(frames.len(), task).await?;
        aggregator.results(0..frames.len())
    }
}

/// `frames` without repeats, and the place among those of each one given.
fn distinct(mut frames: Vec<Range<u32>>) -> (Vec<Range<u32>>, Vec<u32>) {
    let (mut places, mut last, mut previous) = (vec![0; frames.len()], 0, frames[0].clone());
    for (at, place) in places.iter_mut().enumerate() {
        let frame = frames[at].clone();
        last += usize::from((frame.start != previous.start) | (frame.end != previous.end));
        (frames[last], *place, previous) = (frame.clone(), last as u32, frame);
    }
    frames.truncate(last + 1);
    (frames, places)
}
