//! Charges time and memory to whichever operator has the thread.

use super::Profile;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use tabquery_columns::job::Stopwatch;
use tabquery_columns::memory;

pub(crate) struct Meter {
    stopwatch: Stopwatch,
    current: RefCell<Option<Rc<Profile>>>,
    /// The time and the bytes in use at the last change of turn.
    mark: Cell<(f64, i64)>,
}

impl Meter {
    pub fn new(stopwatch: Stopwatch) -> Rc<Meter> {
        Rc::new(Meter { stopwatch, current: RefCell::default(), mark: Cell::default() })
    }

    pub fn now_ms(&self) -> f64 {
        (self.stopwatch)()
    }

    pub fn turn<T>(&self, operator: &Rc<Profile>, work: impl FnOnce() -> T) -> T {
        let consumer = self.switch_to(Some(operator.clone()));
        let outcome = work();
        self.switch_to(consumer);
        outcome
    }

    fn switch_to(&self, next: Option<Rc<Profile>>) -> Option<Rc<Profile>> {
        let (now, used, peak) = (self.now_ms(), memory::used() as i64, memory::take_peak() as i64);
        let (then, used_then) = self.mark.replace((now, used));
        let last = self.current.replace(next);
        if let Some(last) = &last {
            let mut counts = last.counts.borrow_mut();
            counts.elapsed_ms += now - then;
            counts.peak_memory = counts.peak_memory.max(counts.held + peak - used_then);
            counts.held += used - used_then;
        }
        last
    }

    /// The batch that `producer` gave, which is all that it allocated beyond its state, is now its consumer's.
    pub fn hand_over(&self, producer: &Profile, has_ended: bool) {
        let mut counts = producer.counts.borrow_mut();
        let held = counts.held;
        counts.held = if has_ended { 0 } else { *counts.state.get_or_insert(held) }.min(held);
        if let Some(consumer) = &*self.current.borrow() {
            consumer.counts.borrow_mut().held += held - counts.held;
        }
    }
}
