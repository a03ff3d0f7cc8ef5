//! How a function is declared, and which clauses a call to it may have.

use crate::fold::Accumulator;
use crate::window::{Cursor, WindowCall};
use std::fmt;
use std::rc::Rc;
use tabquery_columns::job::{BoxFuture, Task};
use tabquery_columns::{Result, Type, Value, Vector, fail};
use tabquery_functions::{Example, Resolved};
use tabquery_keys::Ranked;

pub(crate) struct Declaration {
    pub names: &'static [&'static str],
    pub doc: &'static str,
    pub signatures: &'static [&'static str],
    pub examples: &'static [Example],
    pub clauses: &'static [Clause],
    pub nulls: Nulls,
    pub body: Body,
}

/// What a call may, or must, have besides its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clause {
    Distinct,
    NullHandling,
    OrderAndLimit,
    /// OVER, with any window.
    Window,
    /// OVER with an ORDER BY and no frame.
    OrderedWindow,
    /// OVER with an ORDER BY.
    FramedWindow,
    /// OVER with no frame.
    UnframedWindow,
    /// OVER with partitions only.
    WholePartition,
}

/// What becomes of a row whose first argument is NULL, unless the call says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nulls {
    Ignored,
    Respected,
}

pub(crate) type Collect = for<'a> fn(&'a Function, &'a Ranked, &'a Task) -> BoxFuture<'a, Result<Vector>>;

pub(crate) enum Body {
    /// Takes rows as they come, in a state for each group.
    Streaming(fn(&Function) -> Box<dyn Accumulator>),
    /// Needs each group's rows in order.
    Collecting(Collect),
    /// The first argument where the second is greatest, or least.
    Extreme { greatest: bool },
    /// The heaviest values.
    Top,
    /// Not an aggregate.
    Window(for<'a> fn(&'a WindowCall<'a>) -> BoxFuture<'a, Result<Cursor<'a>>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Aggregate,
    /// Needs OVER.
    Window,
}

/// The clauses that a call has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub distinct: bool,
    pub null_handling: bool,
    pub having: bool,
    pub order_by: bool,
    pub limit: bool,
    pub over: Option<Over>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Over {
    pub ordered: bool,
    pub framed: bool,
}

/// A function with its types resolved.
#[derive(Clone)]
pub struct Function {
    pub(crate) declaration: &'static Declaration,
    pub(crate) resolved: Rc<Resolved>,
}

impl Declaration {
    pub fn kind(&self) -> Kind {
        if matches!(self.body, Body::Window(_)) { Kind::Window } else { Kind::Aggregate }
    }
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.declaration.names[0]
    }

    pub fn kind(&self) -> Kind {
        self.declaration.kind()
    }

    pub fn parameters(&self) -> &[Type] {
        &self.resolved.parameters
    }

    pub fn result(&self) -> &Type {
        &self.resolved.result
    }

    /// The aggregate's result for no rows.
    pub fn empty_value(&self) -> Value {
        let counts = matches!(self.name(), "COUNT" | "COUNTIF" | "APPROX_COUNT_DISTINCT" | "HLL_COUNT.MERGE");
        if counts { Value::Int(0) } else { Value::Null }
    }

    /// Whether the order in which rows arrive shows in the result.
    pub fn sees_order(&self) -> bool {
        matches!(self.declaration.body, Body::Collecting(_)) || self.name() == "ANY_VALUE"
    }

    /// The position of the argument that has to be the same for all rows.
    pub fn constant_argument(&self) -> Option<usize> {
        match self.name() {
            "NTILE" => Some(0),
            "LAG" | "LEAD" | "NTH_VALUE" | "PERCENTILE_CONT" | "PERCENTILE_DISC" | "STRING_AGG" => Some(1),
            "APPROX_QUANTILES" | "APPROX_TOP_COUNT" | "HLL_COUNT.INIT" => Some(1),
            "APPROX_TOP_SUM" => Some(2),
            _ => None,
        }
    }

    /// Refuses the clauses that BigQuery does.
    pub fn check(&self, usage: &Usage) -> Result<()> {
        let name = self.name();
        let allows = |clause: Clause| self.declaration.clauses.contains(&clause);
        if usage.distinct && !allows(Clause::Distinct) {
            fail!("DISTINCT is not allowed for function {name}");
        }
        if let Some(ty) = self.parameters().first().filter(|ty| usage.distinct && !ty.is_groupable()) {
            fail!("Aggregate functions with DISTINCT cannot be used with arguments of type {}", ty.kind_name());
        }
        if usage.distinct && self.parameters().is_empty() {
            fail!("COUNT(*) cannot be used with DISTINCT");
        }
        if usage.null_handling && !allows(Clause::NullHandling) {
            fail!("IGNORE NULLS and RESPECT NULLS are not allowed for function {name}");
        }
        if (usage.order_by || usage.limit) && !allows(Clause::OrderAndLimit) {
            fail!("{name} does not support {} in arguments", if usage.order_by { "ORDER BY" } else { "LIMIT" });
        }
        let Some(over) = usage.over else {
            if self.declaration.kind() == Kind::Window {
                fail!("Analytic function {name} cannot be called without an OVER clause");
            }
            return Ok(());
        };
        if usage.having || usage.order_by || usage.limit {
            let clause = if usage.having {
                "HAVING"
            } else if usage.limit {
                "LIMIT"
            } else {
                "ORDER BY"
            };
            fail!("{clause} in arguments is not supported on analytic functions");
        }
        if self.declaration.kind() == Kind::Aggregate && !allows(Clause::Window) {
            fail!("Aggregate function {name} does not support an OVER clause");
        }
        if !over.ordered && (allows(Clause::OrderedWindow) || allows(Clause::FramedWindow)) {
            fail!("Window ORDER BY is required for analytic function {}", name.to_lowercase());
        }
        if over.ordered && allows(Clause::WholePartition) {
            fail!("Window ORDER BY is not allowed for analytic function {}", name.to_lowercase());
        }
        if over.ordered && usage.distinct {
            fail!("Window ORDER BY is not allowed if DISTINCT is specified");
        }
        if over.framed && self.declaration.kind() == Kind::Window && !allows(Clause::FramedWindow) {
            fail!("Window framing clause is not allowed for analytic function {}", name.to_lowercase());
        }
        Ok(())
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        self.name() == other.name() && self.resolved == other.resolved
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
