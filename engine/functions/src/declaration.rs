//! How a function is declared. The binder, the reference page and the tests all read these values.

use crate::kernel::Call;
use crate::{Argument, Resolved, Volatility};
use tabquery_columns::{Result, Vector};

/// An expression and its value as `FORMAT('%T', …)` shows it, or `error: ` and part of its message.
pub type Example = (&'static str, &'static str);

/// A function's entry in the reference.
#[derive(Clone, Debug)]
pub struct Page {
    /// The name, then its aliases.
    pub names: &'static [&'static str],
    pub doc: &'static str,
    pub signatures: Vec<&'static str>,
    pub examples: &'static [Example],
}

/// A family of functions in the reference.
#[derive(Clone, Debug)]
pub struct Section {
    pub title: &'static str,
    pub pages: Vec<Page>,
}

pub struct Scalar {
    pub names: &'static [&'static str],
    pub doc: &'static str,
    pub examples: &'static [Example],
    pub overloads: &'static [Overload],
}

/// Computes one batch.
pub type Body = fn(&Call) -> Result<Vector>;

/// Uses literal arguments to refuse a call, to settle its result type, or to clear `can_fail`.
pub type Refine = fn(&[Argument], &mut Resolved, can_fail: &mut bool) -> Result<()>;

#[derive(Clone, Copy)]
pub struct Overload {
    pub signature: &'static str,
    pub body: Body,
    pub can_fail: bool,
    pub volatility: Volatility,
    pub refine: Option<Refine>,
}

/// An overload that fails on some values.
pub const fn fallible(signature: &'static str, body: Body) -> Overload {
    Overload { signature, body, can_fail: true, volatility: Volatility::Immutable, refine: None }
}

/// An overload that has an answer for every value.
pub const fn total(signature: &'static str, body: Body) -> Overload {
    Overload { can_fail: false, ..fallible(signature, body) }
}

impl Overload {
    pub const fn refined(self, refine: Refine) -> Overload {
        Overload { refine: Some(refine), ..self }
    }

    pub const fn with(self, volatility: Volatility) -> Overload {
        Overload { volatility, ..self }
    }
}

impl Scalar {
    pub fn signatures(&self) -> Vec<&'static str> {
        self.overloads.iter().map(|overload| overload.signature).collect()
    }

    pub fn page(&self) -> Page {
        Page { names: self.names, doc: self.doc, signatures: self.signatures(), examples: self.examples }
    }
}
