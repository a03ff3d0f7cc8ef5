//! The Parquet and Arrow libraries panic on some damaged files. In WebAssembly that would end the engine and every
//! table in its memory, so their decoders run behind a barrier that turns a panic into an error.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Calls its argument, and returns even if that panics.
pub type Barrier = fn(&mut dyn FnMut());

thread_local!(static BARRIER: Cell<Barrier> = const { Cell::new(|work| drop(catch_unwind(AssertUnwindSafe(work)))) });

/// For hosts where panics do not unwind.
pub fn set_barrier(barrier: Barrier) {
    BARRIER.set(barrier);
}

/// A decoder that shares nothing with the rest of the engine. After a panic it may be half changed, so it is leaked.
pub struct Fragile<D>(Option<D>);

impl<D> Fragile<D> {
    pub fn new(decoder: D) -> Fragile<D> {
        Fragile(Some(decoder))
    }

    pub fn run<T, E: Display>(&mut self, work: impl FnOnce(&mut D) -> Result<T, E>) -> Result<T, String> {
        let (mut call, mut outcome) = (self.0.as_mut().map(|decoder| (work, decoder)), None);
        BARRIER.get()(&mut || outcome = call.take().map(|(work, decoder)| work(decoder)));
        std::mem::forget(call);
        let Some(outcome) = outcome else {
            std::mem::forget(self.0.take());
            return Err("its contents contradict each other".into());
        };
        outcome.map_err(|error| error.to_string())
    }
}

/// [`Fragile::run`] for work that keeps no state.
pub fn contained<T, E: Display>(work: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    Fragile::new(()).run(|()| work())
}
