//! Expressions.

use super::{Ident, OrderItem, Path, Query, TypeName};
use tabquery_columns::Span;

/// Parentheses make no node; they widen the span of what they enclose.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// Includes a leading minus sign.
    Integer(i64),
    /// The digits as written, with any minus sign, since the literal may become an exact NUMERIC.
    Float(String),
    String(String),
    Bytes(Vec<u8>),
    /// `DATE '2024-01-31'`, `NUMERIC '1.5'`, `JSON '{}'`, `RANGE<DATE> '[…)'`.
    Typed {
        type_name: Box<TypeName>,
        text: String,
    },
    /// `INTERVAL value part [TO last_part]`.
    Interval {
        value: Box<Expr>,
        part: Ident,
        last_part: Option<Ident>,
    },
    /// `a` or `a.b.c`. A date part such as `DAY` in an argument list is one too.
    Path(Path),
    /// A field of something that is not a path, as in `f(x).name`.
    Field {
        base: Box<Expr>,
        name: Ident,
    },
    Subscript {
        base: Box<Expr>,
        index: Box<Expr>,
        mode: SubscriptMode,
    },
    /// `@name`.
    Parameter(Ident),
    /// `?`, numbered from 0 through the whole text.
    PositionalParameter(usize),
    /// `@@name` or `@@error.message`.
    SystemVariable(Path),
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    Binary {
        operator: BinaryOperator,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Two or more operands.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Is {
        operand: Box<Expr>,
        test: IsTest,
        negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
    },
    In {
        operand: Box<Expr>,
        set: ValueSet,
        negated: bool,
    },
    /// `LIKE ANY`, `LIKE SOME` or, with `all`, `LIKE ALL`.
    QuantifiedLike {
        operand: Box<Expr>,
        patterns: ValueSet,
        all: bool,
        negated: bool,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Cast(Box<Cast>),
    /// `part` is a path such as `DAY` or a call such as `WEEK(MONDAY)`.
    Extract {
        part: Box<Expr>,
        source: Box<Expr>,
        time_zone: Option<Box<Expr>>,
    },
    Call(Box<Call>),
    /// `name -> body` or `(first, second) -> body`, in an argument list.
    Lambda {
        parameters: Vec<Ident>,
        body: Box<Expr>,
    },
    Array {
        element_type: Option<Box<TypeName>>,
        elements: Vec<Expr>,
    },
    /// `STRUCT(…)`, `STRUCT<…>(…)` or `(a, b)`.
    Struct {
        type_name: Option<Box<TypeName>>,
        fields: Vec<Aliased>,
        /// The last form, whose fields have no names.
        tuple: bool,
    },
    Subquery {
        kind: SubqueryKind,
        query: Box<Query>,
    },
    /// `WITH(name AS value, …, body)`.
    With {
        variables: Vec<(Ident, Expr)>,
        body: Box<Expr>,
    },
    /// `DEFAULT`, as a value in INSERT or UPDATE.
    Default,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aliased {
    pub expr: Expr,
    pub alias: Option<Ident>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubscriptMode {
    /// `a[0]`, which also reads a JSON member.
    Bare,
    Offset,
    Ordinal,
    SafeOffset,
    SafeOrdinal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    BitNot,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Concat,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitXor,
    BitOr,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Like,
    NotLike,
    IsDistinctFrom,
    IsNotDistinctFrom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsTest {
    Null,
    True,
    False,
    Unknown,
}

/// What follows `IN` or `LIKE ANY`.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueSet {
    List(Vec<Expr>),
    Unnest(Box<Expr>),
    Query(Box<Query>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    Scalar,
    Array,
    Exists,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cast {
    pub operand: Expr,
    pub target: TypeName,
    pub safe: bool,
    pub format: Option<Expr>,
    pub time_zone: Option<Expr>,
}

/// A call of a scalar, aggregate or window function. A chained call `(x).f(y)` is stored as `f(x, y)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Without a `SAFE.` prefix.
    pub name: Path,
    pub safe: bool,
    pub arguments: Vec<Expr>,
    /// `name => value`; these follow the positional arguments.
    pub named_arguments: Vec<(Ident, Expr)>,
    /// `COUNT(*)`.
    pub star: bool,
    pub distinct: bool,
    /// `IGNORE NULLS` is true and `RESPECT NULLS` false.
    pub ignore_nulls: Option<bool>,
    /// The `WHERE` inside an aggregate's parentheses.
    pub filter: Option<Expr>,
    pub having: Option<HavingBound>,
    pub order_by: Vec<OrderItem>,
    pub limit: Option<Expr>,
    pub over: Option<Window>,
}

/// `HAVING MAX key` or `HAVING MIN key`.
#[derive(Clone, Debug, PartialEq)]
pub struct HavingBound {
    pub max: bool,
    pub key: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// The named window that this one is, or extends.
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<Frame>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// `RANGE` rather than `ROWS`.
    pub range: bool,
    pub start: FrameBound,
    pub end: FrameBound,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Box<Expr>),
    CurrentRow,
    Following(Box<Expr>),
    UnboundedFollowing,
}

impl Expr {
    /// The expressions directly below this one. Those inside a subquery are not among them: see [`Expr::subquery`].
    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Null | Bool(_) | Integer(_) | Float(_) | String(_) | Bytes(_) | Typed { .. } | Path(_) | Default => vec![],
            Parameter(_) | PositionalParameter(_) | SystemVariable(_) | Subquery { .. } => vec![],
            Interval { value: only, .. } | Field { base: only, .. } | Lambda { body: only, .. } => vec![only],
            Unary { operand, .. } | Is { operand, .. } => vec![operand],
            Subscript { base: left, index: right, .. } | Binary { left, right, .. } => vec![left, right],
            And(list) | Or(list) | Array { elements: list, .. } => list.iter().collect(),
            Between { operand, low, high, .. } => vec![operand, low, high],
            In { operand, set, .. } | QuantifiedLike { operand, patterns: set, .. } => match set {
                ValueSet::List(list) => [&**operand].into_iter().chain(list).collect(),
                ValueSet::Unnest(array) => vec![operand, array],
                ValueSet::Query(_) => vec![operand],
            },
            Case { operand, branches, otherwise } => {
                let branches = branches.iter().flat_map(|(when, then)| [when, then]);
                operand.as_deref().into_iter().chain(branches).chain(otherwise.as_deref()).collect()
            }
            Cast(cast) => [&cast.operand].into_iter().chain(&cast.format).chain(&cast.time_zone).collect(),
            Extract { source, time_zone, .. } => [&**source].into_iter().chain(time_zone.as_deref()).collect(),
            Call(call) => call.children(),
            Struct { fields, .. } => fields.iter().map(|field| &field.expr).collect(),
            With { variables, body } => variables.iter().map(|(_, value)| value).chain([&**body]).collect(),
        }
    }

    /// The query directly below this expression.
    pub fn subquery(&self) -> Option<&Query> {
        match &self.kind {
            ExprKind::Subquery { query, .. }
            | ExprKind::In { set: ValueSet::Query(query), .. }
            | ExprKind::QuantifiedLike { patterns: ValueSet::Query(query), .. } => Some(query),
            _ => None,
        }
    }

    /// The name, if this is one unqualified name.
    pub fn as_ident(&self) -> Option<&Ident> {
        match &self.kind {
            ExprKind::Path(path) if path.parts.len() == 1 => Some(path.first()),
            _ => None,
        }
    }
}

impl Call {
    /// A call with no modifiers.
    pub fn new(name: Path, arguments: Vec<Expr>) -> Call {
        Call {
            name,
            safe: false,
            arguments,
            named_arguments: Vec::new(),
            star: false,
            distinct: false,
            ignore_nulls: None,
            filter: None,
            having: None,
            order_by: Vec::new(),
            limit: None,
            over: None,
        }
    }

    fn children(&self) -> Vec<&Expr> {
        let mut children: Vec<&Expr> = self.arguments.iter().collect();
        children.extend(self.named_arguments.iter().map(|(_, value)| value));
        children.extend(&self.filter);
        children.extend(self.having.as_ref().map(|having| &having.key));
        children.extend(self.order_by.iter().map(|item| &item.expr));
        children.extend(&self.limit);
        if let Some(window) = &self.over {
            children.extend(&window.partition_by);
            children.extend(window.order_by.iter().map(|item| &item.expr));
        }
        children
    }
}
