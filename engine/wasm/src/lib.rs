//! The engine as JavaScript sees it. web/client/scheduler.ts is the caller, and web/client/protocol.ts has the
//! shape of a step.
//!
//! Invariant: this is the only crate that knows about JavaScript, and it holds no logic of its own.

#[cfg(test)]
mod tests;

use js_sys::{Array, Date, Function, Math, Object, Reflect, Uint8Array};
use std::cell::Cell;
use std::rc::Rc;
use tabquery_columns::job::{Need, Step};
use tabquery_columns::{Error, Reason};
use tabquery_warehouse::{Database, Host, Started};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    #[wasm_bindgen(catch, js_namespace = Reflect)]
    fn apply(work: &mut dyn FnMut(), this: &JsValue, arguments: &Array) -> Result<(), JsValue>;
}

thread_local!(static IS_BEHIND_BARRIER: Cell<bool> = const { Cell::new(false) });

/// Calls `work` by way of JavaScript, which can catch a trap. Returning from here puts the stack pointer back.
#[inline(never)]
fn barrier(work: &mut dyn FnMut()) {
    IS_BEHIND_BARRIER.set(true);
    drop(apply(&mut || work(), &JsValue::NULL, &Array::new()));
    IS_BEHIND_BARRIER.set(false);
}

#[wasm_bindgen]
pub struct Engine(Database);

#[wasm_bindgen]
impl Engine {
    /// `settings` is JSON. A mistake in it fails the `open` request, which has to come first. `sandbox` is the
    /// warehouse's `Sandbox`, and throws an object with a `reason` and a `message`.
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str, sandbox: Function) -> Engine {
        // A panic would otherwise reach the caller as a bare "unreachable".
        std::panic::set_hook(Box::new(|panic| {
            if !IS_BEHIND_BARRIER.get() {
                wasm_bindgen::throw_str(&panic.to_string())
            }
        }));
        tabquery_formats::set_barrier(barrier);
        let latest = Cell::new(0);
        let host = Host {
            stopwatch: Rc::new(now),
            clock: Rc::new(move || {
                latest.set((Date::now() as i64 * 1000).max(latest.get() + 1));
                latest.get()
            }),
            sandbox: Rc::new(move |program, message| {
                let reply = sandbox.call2(&JsValue::NULL, &program.into(), &message.into());
                reply.map(|text| text.as_string().unwrap_or_default()).map_err(|thrown| {
                    let member = |name: &str| Reflect::get(&thrown, &name.into()).ok()?.as_string();
                    error_of(&member("reason").unwrap_or_default(), &member("message").unwrap_or_default())
                })
            }),
            random: Rc::new(|| Math::random().to_bits() ^ Math::random().to_bits().rotate_left(32)),
        };
        Engine(Database::new(settings, host))
    }

    pub fn start(&self, request: &str) -> Job {
        Job(self.0.start(request))
    }
}

/// Freeing a job cancels it.
#[wasm_bindgen]
pub struct Job(Started);

#[wasm_bindgen]
impl Job {
    #[wasm_bindgen(getter)]
    pub fn writes(&self) -> bool {
        self.0.writes
    }

    #[wasm_bindgen(getter)]
    pub fn completed(&self) -> f64 {
        self.0.job.progress().completed as f64
    }

    #[wasm_bindgen(getter)]
    pub fn total(&self) -> f64 {
        self.0.job.progress().total as f64
    }

    /// Never fails. The `Result` makes it return several values, which keeps V8 from inlining the call: V8 11.3
    /// aborts the process when it has to undo the inlining of a call that returns a reference.
    pub fn step(&mut self, budget_ms: f64) -> Result<Object, JsValue> {
        Ok(match self.0.job.step(budget_ms) {
            Step::Yield => object("yield", &[]),
            Step::Need(need) => describe(need),
            Step::Done(Ok(reply)) => object("done", &[("reply", reply.into())]),
            Step::Done(Err(error)) => {
                let failure =
                    serde_json::json!({ "reason": error.reason(), "message": error.message(), "span": error.span() });
                object("failed", &[("failure", failure.to_string().into())])
            }
        })
    }

    /// Ends a job that failed or is cancelled. If it was profiled, gives its plan so far as JSON.
    pub fn abandon(&mut self, is_cancelled: bool) -> Option<String> {
        self.0.job.abandon(is_cancelled)
    }

    pub fn answer(&mut self, bytes: Vec<u8>) {
        self.0.job.answer(Ok(bytes));
    }

    /// Fails the need that the last step returned.
    pub fn refuse(&mut self, reason: &str, message: &str) {
        self.0.job.answer(Err(error_of(reason, message)));
    }
}

fn error_of(reason: &str, message: &str) -> Error {
    Error::new(serde_json::from_value(reason.into()).unwrap_or(Reason::InternalError), message)
}

fn object(kind: &str, members: &[(&str, JsValue)]) -> Object {
    let object = Object::new();
    for (name, value) in members.iter().chain([&("kind", kind.into())]) {
        Reflect::set(&object, &JsValue::from_str(name), value).unwrap_throw();
    }
    object
}

fn describe(need: Need) -> Object {
    let number = |value: u64| JsValue::from(value as f64);
    let copy = |bytes: Vec<u8>| ("bytes", JsValue::from(Uint8Array::from(&bytes[..])));
    match need {
        Need::Input { start, length, is_last_use } => object(
            "input",
            &[("start", number(start)), ("length", number(length as u64)), ("isLastUse", is_last_use.into())],
        ),
        Need::InputSize => object("inputSize", &[]),
        Need::Output(bytes) => object("output", &[copy(bytes)]),
        Need::Blob { key, range: None } => object("blob", &[("key", key.into())]),
        Need::Blob { key, range: Some(range) } => {
            object("blob", &[("key", key.into()), ("start", number(range.start)), ("end", number(range.end))])
        }
        Need::BlobKeys => object("blobKeys", &[]),
        Need::Store { key, bytes } => object("store", &[("key", key.into()), copy(bytes)]),
        Need::Discard(keys) => {
            object("discard", &[("keys", keys.into_iter().map(JsValue::from).collect::<Array>().into())])
        }
        Need::Sandbox => object("sandbox", &[]),
        Need::Manifest => object("manifest", &[]),
        Need::Commit(bytes) => object("commit", &[copy(bytes)]),
    }
}
