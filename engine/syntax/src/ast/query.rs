//! Queries, in standard and in pipe syntax.

use super::{Aliased, Expr, Ident, Path, Window};
use tabquery_columns::Span;

/// The clauses apply in the order of the fields. The span leaves out enclosing parentheses.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Option<With>,
    pub body: QueryBody,
    pub order_by: Option<OrderBy>,
    pub limit: Option<Box<Limit>>,
    pub pipes: Vec<Pipe>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    Select(Box<Select>),
    /// Two or more inputs, combined from left to right.
    SetOperation {
        operator: SetOperator,
        inputs: Vec<Query>,
    },
    /// A query in parentheses.
    Nested(Box<Query>),
    /// A query that starts with `FROM`.
    From(Box<Table>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct With {
    pub recursive: bool,
    pub tables: Vec<Cte>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Ident,
    pub query: Query,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetOperator {
    pub kind: SetKind,
    pub distinct: bool,
    /// Set by `BY NAME` and `CORRESPONDING`; without it, columns match by position.
    pub by_name: Option<ByName>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetKind {
    Union,
    Intersect,
    Except,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ByName {
    pub mode: NameMatching,
    /// The list after `ON` or `BY`, or nothing.
    pub columns: Vec<Ident>,
}

/// Which columns a set operation by name keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameMatching {
    Strict,
    Inner,
    Left,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Select {
    pub distinct: bool,
    pub shape: SelectShape,
    pub items: Vec<SelectItem>,
    pub from: Option<Table>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    pub windows: Vec<(Ident, Window)>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelectShape {
    Columns,
    AsStruct,
    AsValue,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SelectItem {
    Expr(Aliased),
    Star(Star),
}

/// `*` or `base.*`, with its modifiers.
#[derive(Clone, Debug, PartialEq)]
pub struct Star {
    pub base: Option<Expr>,
    pub except: Vec<Ident>,
    pub replace: Vec<(Ident, Expr)>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GroupBy {
    /// `GROUP BY ALL`, which has no items.
    pub all: bool,
    pub items: Vec<GroupItem>,
    pub span: Span,
}

/// Inside `Rollup`, `Cube` and `Sets`, a parenthesized list is a `Struct` expression that stands for its fields.
#[derive(Clone, Debug, PartialEq)]
pub enum GroupItem {
    /// Only pipe syntax can give an alias or an order.
    Key(OrderedItem),
    /// `()`.
    Empty,
    Rollup(Vec<Expr>),
    Cube(Vec<Expr>),
    Sets(Vec<GroupItem>),
}

/// An item of the pipe operator `AGGREGATE`.
#[derive(Clone, Debug, PartialEq)]
pub struct OrderedItem {
    pub expr: Expr,
    pub alias: Option<Ident>,
    pub order: Option<Direction>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderBy {
    pub items: Vec<OrderItem>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderItem {
    pub expr: Expr,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Direction {
    pub descending: bool,
    /// Without `NULLS FIRST` or `NULLS LAST`, NULL is the smallest value.
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub count: Expr,
    pub offset: Option<Expr>,
    pub span: Span,
}

/// An item of a FROM clause, or a join of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub kind: TableKind,
    pub alias: Option<Ident>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableKind {
    /// A table, view or CTE, or an array reached from an earlier item, as in `FROM t, t.tags`.
    Named {
        path: Path,
        offset: Option<WithOffset>,
        system_time: Option<Box<Expr>>,
    },
    Unnest {
        array: Box<Expr>,
        offset: Option<WithOffset>,
    },
    Subquery(Box<Query>),
    Function(TableCall),
    Join {
        left: Box<Table>,
        join: Box<Join>,
    },
    /// A join in parentheses, which cannot see the items before it.
    Nested(Box<Table>),
    Pivot {
        input: Box<Table>,
        pivot: Box<Pivot>,
    },
    Unpivot {
        input: Box<Table>,
        unpivot: Box<Unpivot>,
    },
    Sample {
        input: Box<Table>,
        sample: Box<Sample>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct WithOffset {
    pub alias: Option<Ident>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableCall {
    pub name: Path,
    pub arguments: Vec<TableArgument>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableArgument {
    pub name: Option<Ident>,
    /// `TABLE t` is stored as the subquery `(FROM t)`.
    pub value: Expr,
}

/// The right-hand side of a join.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub right: Table,
    pub condition: JoinCondition,
    /// From the comma or the join's first keyword to the end of its condition.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Comma,
    Cross,
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Ident>),
}

/// `PIVOT(aggregates FOR key IN (values))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub aggregates: Vec<Aliased>,
    pub key: Expr,
    pub values: Vec<Aliased>,
    pub span: Span,
}

/// `UNPIVOT(value_columns FOR label_column IN (groups))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Unpivot {
    pub include_nulls: bool,
    pub value_columns: Vec<Ident>,
    pub label_column: Ident,
    pub groups: Vec<UnpivotGroup>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnpivotGroup {
    pub columns: Vec<Path>,
    pub label: Option<Expr>,
}

/// `TABLESAMPLE method (percent PERCENT)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub method: Ident,
    pub percent: Expr,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pipe {
    pub kind: PipeKind,
    /// Includes the `|>`.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PipeKind {
    /// Has no FROM, WHERE, GROUP BY, HAVING or QUALIFY.
    Select(Box<Select>),
    /// `EXTEND`, and its older spelling for window functions, `WINDOW`.
    Extend {
        items: Vec<SelectItem>,
        windows: Vec<(Ident, Window)>,
    },
    Set(Vec<(Ident, Expr)>),
    Drop(Vec<Ident>),
    /// Pairs of old and new name.
    Rename(Vec<(Ident, Ident)>),
    As(Ident),
    Where(Expr),
    /// `ordered` is `GROUP AND ORDER BY`.
    Aggregate {
        items: Vec<OrderedItem>,
        group_by: Option<GroupBy>,
        ordered: bool,
    },
    Distinct,
    OrderBy(OrderBy),
    Limit(Box<Limit>),
    Join(Box<Join>),
    SetOperation {
        operator: SetOperator,
        inputs: Vec<Query>,
    },
    Call {
        call: TableCall,
        alias: Option<Ident>,
    },
    With(With),
    Sample(Box<Sample>),
    Pivot {
        pivot: Box<Pivot>,
        alias: Option<Ident>,
    },
    Unpivot {
        unpivot: Box<Unpivot>,
        alias: Option<Ident>,
    },
}

impl Query {
    /// A query with no clause but its body.
    pub fn of(body: QueryBody, span: Span) -> Query {
        Query { with: None, body, order_by: None, limit: None, pipes: Vec::new(), span }
    }
}
