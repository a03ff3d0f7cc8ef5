//! Resumable work. Engine code is written as `async` functions, used only as coroutines: there is
//! no runtime and no waker. The host calls [`Job::step`] until it is done and answers each [`Need`].
//! Dropping a job cancels it.

use crate::{Error, Result, memory};
use std::cell::{Cell, RefCell};
use std::future::{Future, poll_fn};
use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Rows that a simple loop gets through in about a millisecond, even if each misses the cache.
pub const STRIDE: usize = 1 << 16;

/// Milliseconds since any fixed moment; never runs backwards.
pub type Stopwatch = Rc<dyn Fn() -> f64>;

/// Something that only the host can do. The answer is a run of bytes, possibly empty.
#[derive(Debug)]
pub enum Need {
    /// A range of the source being loaded; short only at its end. `is_last_use` frees the bytes before it.
    Input { start: u64, length: usize, is_last_use: bool },
    /// The source's size, in decimal digits.
    InputSize,
    /// Takes a piece of the job's result.
    Output(Vec<u8>),
    /// A stored blob, or a range of it.
    Blob { key: String, range: Option<Range<u64>> },
    /// The keys of all stored blobs, as a JSON array.
    BlobKeys,
    /// Stores a blob. It counts for nothing until a committed manifest names it.
    Store { key: String, bytes: Vec<u8> },
    /// Deletes stored blobs.
    Discard(Vec<String>),
    /// The last committed manifest; empty for new storage.
    Manifest,
    /// Leave to make a write visible, with the manifest to store if there is storage. Past it, nothing cancels.
    Commit(Vec<u8>),
    /// Makes the job's JavaScript sandbox ready.
    Sandbox,
}

#[derive(Debug)]
pub enum Step<T> {
    /// The time slice is used up.
    Yield,
    Need(Need),
    Done(Result<T>),
}

/// How far a job has come, in rows for a query and in bytes for a load.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub completed: u64,
    pub total: u64,
}

/// A running job's line to its host.
#[derive(Clone)]
pub struct Task(Rc<TaskState>);

struct TaskState {
    stopwatch: Stopwatch,
    deadline: Cell<f64>,
    need: RefCell<Option<Need>>,
    answer: RefCell<Option<Result<Vec<u8>>>>,
    progress: Cell<Progress>,
    report: Cell<Option<Report>>,
}

/// Says how far a job got. It is told whether the job was cancelled, or else failed.
pub type Report = Box<dyn FnOnce(bool) -> Option<String>>;

impl Task {
    pub fn now_ms(&self) -> f64 {
        (self.0.stopwatch)()
    }

    pub fn stopwatch(&self) -> Stopwatch {
        self.0.stopwatch.clone()
    }

    /// Sets what [`Job::abandon`] gives.
    pub fn leave_report(&self, report: Report) {
        self.0.report.set(Some(report));
    }

    /// Call between bounded pieces of work: pauses if the slice is over, fails if memory is.
    pub async fn checkpoint(&self) -> Result<()> {
        if self.now_ms() >= self.0.deadline.get() {
            suspend().await;
        }
        memory::reserve(0)
    }

    /// Calls `work` on each [`STRIDE`] of `0..len`, with checkpoints between them.
    pub async fn in_strides(&self, len: usize, work: &mut dyn FnMut(Range<usize>)) -> Result<()> {
        for start in (0..len).step_by(STRIDE) {
            if start > 0 {
                self.checkpoint().await?;
            }
            work(start..len.min(start + STRIDE));
        }
        Ok(())
    }

    /// `vec![value; len]` for many values: even touching that much new memory takes several steps.
    pub async fn filled<T: Copy>(&self, value: T, len: usize) -> Result<Vec<T>> {
        memory::reserve_for::<T>(len)?;
        let mut values = Vec::with_capacity(len);
        self.in_strides(len, &mut |stride| values.resize(stride.end, value)).await?;
        Ok(values)
    }

    /// `values.reserve(more)` for many values, which are moved in strides.
    pub async fn make_room<T: Clone>(&self, values: &mut Vec<T>, more: usize) -> Result<()> {
        if values.len() + more > values.capacity() {
            let capacity = values.len() + more.max(values.len());
            memory::reserve_for::<T>(capacity)?;
            let old = std::mem::replace(values, Vec::with_capacity(capacity));
            self.in_strides(old.len(), &mut |stride| values.extend_from_slice(&old[stride])).await?;
        }
        Ok(())
    }

    pub async fn ask(&self, need: Need) -> Result<Vec<u8>> {
        self.0.need.replace(Some(need));
        suspend().await;
        self.0.answer.take().unwrap_or_else(|| Err(Error::internal("the host did not answer a need")))
    }

    /// Adds to the work done and to the work known of.
    pub fn advance(&self, completed: u64, total: u64) {
        let before = self.0.progress.get();
        self.0.progress.set(Progress { completed: before.completed + completed, total: before.total + total });
    }
}

/// Gives control back to whoever polls, once.
pub async fn suspend() {
    let mut resumed = false;
    poll_fn(|_| if std::mem::replace(&mut resumed, true) { Poll::Ready(()) } else { Poll::Pending }).await
}

pub struct Job<T> {
    task: Task,
    work: BoxFuture<'static, Result<T>>,
}

impl<T> Job<T> {
    pub fn new<F: Future<Output = Result<T>> + 'static>(stopwatch: Stopwatch, work: impl FnOnce(Task) -> F) -> Job<T> {
        let task = Task(Rc::new(TaskState {
            stopwatch,
            deadline: Cell::new(0.0),
            need: RefCell::new(None),
            answer: RefCell::new(None),
            progress: Cell::default(),
            report: Cell::default(),
        }));
        Job { work: Box::pin(work(task.clone())), task }
    }

    /// Works for about `budget_ms`. Must not be called again after [`Step::Done`].
    pub fn step(&mut self, budget_ms: f64) -> Step<T> {
        self.task.0.deadline.set(self.task.now_ms() + budget_ms);
        match self.work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => Step::Done(outcome),
            Poll::Pending => self.task.0.need.take().map_or(Step::Yield, Step::Need),
        }
    }

    /// Answers the need that the last step returned.
    pub fn answer(&mut self, answer: Result<Vec<u8>>) {
        self.task.0.answer.replace(Some(answer));
    }

    /// Drops the work of a job that failed or is cancelled, and gives the report that it left, if any.
    pub fn abandon(&mut self, is_cancelled: bool) -> Option<String>
    where
        T: 'static,
    {
        self.work = Box::pin(std::future::pending());
        self.task.0.report.take()?(is_cancelled)
    }

    pub fn progress(&self) -> Progress {
        self.task.0.progress.get()
    }

    /// Runs to the end on the calling thread, for native hosts and tests.
    pub fn finish(mut self, mut host: impl FnMut(Need) -> Result<Vec<u8>>) -> Result<T> {
        loop {
            match self.step(10.0) {
                Step::Yield => {}
                Step::Need(need) => self.answer(host(need)),
                Step::Done(outcome) => return outcome,
            }
        }
    }
}

/// The operating system's stopwatch. A browser has to supply its own.
#[cfg(not(target_arch = "wasm32"))]
pub fn native_stopwatch() -> Stopwatch {
    let start = std::time::Instant::now();
    Rc::new(move || start.elapsed().as_secs_f64() * 1000.0)
}
