//! A resolved call as plans hold it, and the kernel that runs it.

use crate::declaration::Overload;
use crate::kernel::{Call, Memo};
use crate::{Resolved, Zone};
use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use tabquery_columns::{Result, Type, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volatility {
    /// Depends only on its arguments and the default time zone.
    Immutable,
    /// The same throughout one query.
    Stable,
    /// Differs from row to row.
    Volatile,
}

/// What a query's functions may know of the world. Clones share one random sequence.
#[derive(Clone, Debug)]
pub struct Environment {
    pub zone: Rc<Zone>,
    /// When the query started, in microseconds since the Unix epoch.
    pub now: i64,
    pub(crate) random: Rc<RefCell<fastrand::Rng>>,
}

impl Environment {
    pub fn new(zone: impl Into<Rc<Zone>>, now: i64, seed: u64) -> Environment {
        Environment { zone: zone.into(), now, random: Rc::new(RefCell::new(fastrand::Rng::with_seed(seed))) }
    }

    pub fn next_random(&self) -> u64 {
        self.random.borrow_mut().u64(..)
    }
}

/// UTC, at the epoch.
impl Default for Environment {
    fn default() -> Environment {
        Environment::new(Zone::utc(), 0, 0)
    }
}

pub trait Kernel {
    /// Each of `args` has `rows` rows, in any encoding, and no faults.
    fn run(&mut self, args: &[Vector], rows: usize) -> Result<Vector>;
}

#[derive(Clone)]
pub struct ScalarCall {
    name: &'static str,
    overload: Overload,
    resolved: Rc<Resolved>,
}

impl ScalarCall {
    pub(crate) fn new(name: &'static str, overload: Overload, resolved: Resolved) -> ScalarCall {
        ScalarCall { name, overload, resolved: Rc::new(resolved) }
    }

    /// The function's main name in upper case, an operator's symbol, or `CAST`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn is_operator(&self) -> bool {
        crate::registry::is_operator(self.name)
    }

    /// The type of each argument, in the order written.
    pub fn parameters(&self) -> &[Type] {
        &self.resolved.parameters
    }

    /// The name of each argument's parameter, or "" where it has none.
    pub fn labels(&self) -> &[&'static str] {
        &self.resolved.labels
    }

    pub fn result(&self) -> &Type {
        &self.resolved.result
    }

    pub fn can_fail(&self) -> bool {
        self.overload.can_fail
    }

    pub fn volatility(&self) -> Volatility {
        self.overload.volatility
    }

    pub fn kernel(&self, environment: &Environment) -> Box<dyn Kernel> {
        Box::new(Running { call: self.clone(), environment: environment.clone(), memo: Memo::default() })
    }
}

impl PartialEq for ScalarCall {
    fn eq(&self, other: &ScalarCall) -> bool {
        self.name == other.name && self.resolved == other.resolved
    }
}

impl fmt::Debug for ScalarCall {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self.parameters().iter().map(Type::to_string).collect();
        write!(out, "{}({}) -> {}", self.name, parameters.join(", "), self.result())
    }
}

struct Running {
    call: ScalarCall,
    environment: Environment,
    memo: Memo,
}

impl Kernel for Running {
    fn run(&mut self, args: &[Vector], rows: usize) -> Result<Vector> {
        let Running { call, environment, memo } = self;
        if rows == 0 {
            return Ok(Vector::from_values(call.result(), []));
        }
        let (name, types, labels, result) = (call.name, call.parameters(), call.labels(), call.result());
        (call.overload.body)(&Call { name, args, len: rows, types, labels, result, environment, memo })
    }
}
