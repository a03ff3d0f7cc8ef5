//! The nodes of a plan. Each one's comment says which inputs it takes and which columns it gives.
//!
//! The binder writes everything else in terms of these:
//! - DISTINCT is an `Aggregate` with keys alone.
//! - Grouping sets are a `Union` of `Aggregate`s that `Read` one `With`; GROUPING() is a literal per branch.
//! - INTERSECT and EXCEPT are a DISTINCT and a semi or anti `Join` on `NOT (a IS DISTINCT FROM b)`.
//! - PIVOT is an `Aggregate` of CASEs, UNPIVOT an `Unnest` of an array of structs, TABLESAMPLE a `Filter`.
//! - `ARRAY(query)` is a scalar `Apply` of ARRAY_AGG over the query, with NULL turned into `[]`.
//!
//! A `Sort`'s order lasts through `Filter`, `Compute`, `Limit`, `Unnest` and `Apply`, and is the order
//! in which an `Aggregate` above it sees its rows.

use crate::Scan;
use tabquery_aggregates::{Frame, Function};
use tabquery_columns::Span;
use tabquery_expressions::{Column, Expr};
use tabquery_keys::Direction;

/// A plan and the columns of its result, in order. A column may be listed twice.
#[derive(Clone, Debug)]
pub struct Query {
    pub plan: Plan,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub node: Node,
    pub inputs: Vec<Plan>,
    /// The SQL that it came from.
    pub span: Option<Span>,
    /// The optimizer's estimate of the rows it gives.
    pub estimate: Option<f64>,
}

#[derive(Clone, Debug)]
pub enum Node {
    /// No input.
    Scan(Scan),
    /// No input. A SELECT without FROM starts from one row of no columns.
    Values { columns: Vec<Column>, rows: Vec<Vec<Expr>> },
    /// Keeps the rows for which every term is true.
    Filter(Vec<Expr>),
    /// Adds columns to its input's. The expressions see the input's columns, and not each other.
    Compute(Vec<(Column, Expr)>),
    /// A left and a right input; the executor streams the left against a table of the right.
    /// Rows match where every term is true, so with no terms all do.
    Join { kind: JoinKind, condition: Vec<Expr> },
    /// An input, and a subquery that may use the input's columns (and those of any enclosing
    /// `Apply`'s input) anywhere in its expressions. The optimizer turns it into joins.
    Apply(ApplyKind),
    /// Repeats each input row for each element of `array`, adding the element and its offset.
    /// `outer` is LEFT JOIN: a row with no element that meets `condition` stays, with NULLs.
    Unnest { array: Expr, element: Column, offset: Option<Column>, outer: bool, condition: Vec<Expr> },
    /// Gives the keys and the calls only. With no keys it gives exactly one row.
    Aggregate { keys: Vec<(Column, Expr)>, calls: Vec<AggregateCall> },
    /// Adds a column for each call.
    Window { partition_by: Vec<Expr>, order_by: Vec<SortExpr>, calls: Vec<WindowCall> },
    /// The optimizer sets the rest: only `keep` leading rows are wanted, and the first `skip` of them in any order.
    Sort { keys: Vec<SortExpr>, keep: Option<u64>, skip: u64 },
    /// The first `count` rows by `keys` in each group of the values `per`. `with_ties`, for a count of 1, adds
    /// the rows equal to the first. Only the optimizer makes it.
    Top { per: Vec<Expr>, keys: Vec<SortExpr>, count: u64, with_ties: bool },
    /// With `per`, which only the optimizer sets, it counts within each group of those values.
    Limit { count: u64, offset: u64, per: Vec<Expr> },
    /// UNION ALL. `branches[i]` computes `columns` from input `i`.
    Union { columns: Vec<Column>, branches: Vec<Vec<Expr>> },
    /// A definition and a body. Gives the body's rows; the body may `Read` the definition's any
    /// number of times, zero included. The optimizer decides whether to inline it.
    With { id: SharedId, name: String },
    /// No input. Pairs each of its own new columns with the column that it reads: one that the
    /// `With`'s definition gives, or one of the `Recursive`'s `columns`.
    Read { id: SharedId, name: String, columns: Vec<(Column, Column)> },
    /// A base and a step, which `Read`s the rows of the previous round. `branches` as for `Union`.
    Recursive { id: SharedId, columns: Vec<Column>, branches: Vec<Vec<Expr>> },
    /// Adds a column that counts rows from 0. Only the optimizer makes it.
    Number(Column),
}

/// Links `Read`s to their `With` or `Recursive`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedId(tabquery_expressions::ColumnId);

impl SharedId {
    pub fn unique() -> SharedId {
        SharedId(Column::new("", tabquery_columns::Type::Bool).id)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match, or have none.
    Semi,
    Anti,
    /// The same for the right rows.
    RightSemi,
    RightAnti,
    /// The left rows, and a column that tells whether each has a match. `null_aware` is for IN: the
    /// condition is one equality, and the mark is NULL where a NULL key leaves the answer unknown.
    Mark {
        mark: Column,
        null_aware: bool,
    },
}

#[derive(Clone, Debug)]
pub enum ApplyKind {
    /// Adds `output`: `value` on the subquery's only row, NULL if it has none, a fault if it has more.
    Scalar {
        output: Column,
        value: Expr,
    },
    Exists {
        output: Column,
    },
    /// Adds `output`: `needle IN (SELECT item …)`. Both have one type; `needle` sees the input's columns.
    In {
        output: Column,
        needle: Expr,
        item: Expr,
    },
    /// A correlated join, as to a subquery or a table function: adds all the subquery's columns.
    Lateral {
        outer: bool,
        condition: Vec<Expr>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortExpr {
    pub expr: Expr,
    pub direction: Direction,
}

#[derive(Clone, Debug)]
pub struct AggregateCall {
    pub output: Column,
    pub function: Function,
    pub args: Vec<Expr>,
    pub modifiers: Modifiers,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Modifiers {
    pub distinct: bool,
    /// IGNORE NULLS was written. RESPECT NULLS is `Some(false)`.
    pub ignore_nulls: Option<bool>,
    /// `HAVING MAX x` has a descending direction, and `HAVING MIN x` an ascending one.
    pub having: Option<SortExpr>,
    pub order_by: Vec<SortExpr>,
    pub limit: Option<u64>,
    /// The `SAFE.` prefix.
    pub safe: bool,
}

#[derive(Clone, Debug)]
pub struct WindowCall {
    pub call: AggregateCall,
    /// `None` is the default frame.
    pub frame: Option<Frame>,
}

impl AggregateCall {
    /// A call without modifiers, with a new output column.
    pub fn new(function: Function, args: Vec<Expr>) -> AggregateCall {
        let output = Column::new(&function.name().to_lowercase(), function.result().clone());
        AggregateCall { output, function, args, modifiers: Modifiers::default() }
    }
}

impl Plan {
    pub fn new(node: Node, inputs: Vec<Plan>) -> Plan {
        Plan { node, inputs, span: None, estimate: None }
    }

    /// One row of no columns.
    pub fn unit() -> Plan {
        Plan::new(Node::Values { columns: Vec::new(), rows: vec![Vec::new()] }, Vec::new())
    }

    pub fn at(self, span: impl Into<Option<Span>>) -> Plan {
        Plan { span: span.into(), ..self }
    }

    /// `node` with this plan as its only input.
    pub fn then(self, node: Node) -> Plan {
        Plan::new(node, vec![self])
    }

    pub fn filter(self, terms: Vec<Expr>) -> Plan {
        if terms.is_empty() { self } else { self.then(Node::Filter(terms)) }
    }

    pub fn compute(self, columns: Vec<(Column, Expr)>) -> Plan {
        if columns.is_empty() { self } else { self.then(Node::Compute(columns)) }
    }

    pub fn join(self, kind: JoinKind, right: Plan, condition: Vec<Expr>) -> Plan {
        Plan::new(Node::Join { kind, condition }, vec![self, right])
    }

    /// Moves the plan out, for rewriting in place.
    pub fn take(&mut self) -> Plan {
        std::mem::replace(self, Plan::unit())
    }
}
