//! Batches from a coroutine. The producer is straight-line code that emits; the consumer pulls, and
//! stops it early by dropping it. A pause or a need in the producer passes through the consumer.

use crate::job::{BoxFuture, suspend};
use crate::{Batch, Result};
use std::cell::Cell;
use std::future::{Future, poll_fn};
use std::rc::Rc;
use std::task::Poll;

pub struct Stream {
    producer: Option<BoxFuture<'static, Result<()>>>,
    slot: Rc<Cell<Option<Batch>>>,
}

pub struct Emitter(Rc<Cell<Option<Batch>>>);

impl Emitter {
    /// Returns when the consumer wants more. An empty batch is dropped.
    pub async fn emit(&self, batch: Batch) {
        if batch.rows > 0 {
            self.0.set(Some(batch));
            suspend().await;
        }
    }
}

impl Stream {
    /// `produce` does not start until the first batch is asked for.
    pub fn new(produce: impl AsyncFnOnce(Emitter) -> Result<()> + 'static) -> Stream {
        let slot = Rc::new(Cell::new(None));
        Stream { producer: Some(Box::pin(produce(Emitter(slot.clone())))), slot }
    }

    #[allow(clippy::should_implement_trait, reason = "an iterator cannot pause")]
    pub fn next(&mut self) -> impl Future<Output = Result<Option<Batch>>> + '_ {
        poll_fn(|context| {
            let Some(producer) = &mut self.producer else { return Poll::Ready(Ok(None)) };
            match producer.as_mut().poll(context) {
                Poll::Pending => self.slot.take().map_or(Poll::Pending, |batch| Poll::Ready(Ok(Some(batch)))),
                Poll::Ready(outcome) => {
                    self.producer = None;
                    Poll::Ready(outcome.map(|()| None))
                }
            }
        })
    }

    pub async fn collect(mut self) -> Result<Vec<Batch>> {
        let mut batches = Vec::new();
        while let Some(batch) = self.next().await? {
            batches.push(batch);
        }
        Ok(batches)
    }
}
