//! Statements: data manipulation, files and the procedural language. Definitions are in `definition`.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// Leaves out the closing semicolon.
    pub span: Span,
}

impl Statement {
    /// The statements directly inside this one.
    pub fn nested(&self) -> Vec<&Statement> {
        match &self.kind {
            StatementKind::Block { body, handler, .. } => body.iter().chain(handler.iter().flatten()).collect(),
            StatementKind::If { branches, otherwise, .. } => {
                branches.iter().flat_map(|(_, body)| body).chain(otherwise).collect()
            }
            StatementKind::Loop { body, .. } => body.iter().collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Box<Query>),

    Insert(Box<Insert>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),
    Truncate(Path),

    CreateSchema(Box<CreateSchema>),
    CreateTable(Box<CreateTable>),
    CreateView(Box<CreateView>),
    CreateRoutine(Box<CreateRoutine>),
    Alter(Box<Alter>),
    Drop(Box<DropObject>),

    LoadData(Box<LoadData>),
    ExportData {
        options: Vec<OptionEntry>,
        query: Box<Query>,
    },

    BeginTransaction,
    Commit,
    Rollback,

    Declare {
        names: Vec<Ident>,
        type_name: Option<Box<TypeName>>,
        default: Option<Box<Expr>>,
    },
    Set {
        target: SetTarget,
        value: Box<Expr>,
    },
    /// `BEGIN body [EXCEPTION WHEN ERROR THEN handler] END`.
    Block {
        label: Option<Ident>,
        body: Vec<Statement>,
        handler: Option<Vec<Statement>>,
    },
    /// `IF` and `CASE`. Only `CASE operand WHEN …` has an operand, which each branch's expression is compared with.
    If {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    Loop {
        label: Option<Ident>,
        kind: Box<LoopKind>,
        body: Vec<Statement>,
    },
    /// `BREAK` or `LEAVE`. The parser has checked that it is inside a loop, or a block with its label.
    Break(Option<Ident>),
    /// `CONTINUE` or `ITERATE`. The parser has checked that it is inside a loop with its label.
    Continue(Option<Ident>),
    Return,
    /// Without a message, it is inside an exception handler and raises the caught error again.
    Raise {
        message: Option<Box<Expr>>,
    },
    Assert {
        condition: Box<Expr>,
        description: Option<String>,
    },
    Call {
        procedure: Path,
        arguments: Vec<Expr>,
    },
    ExecuteImmediate {
        sql: Box<Expr>,
        into: Vec<Ident>,
        using: Vec<Aliased>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetTarget {
    Variable(Ident),
    /// `SET (a, b) = …`.
    Variables(Vec<Ident>),
    SystemVariable(Path),
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopKind {
    Forever,
    While(Expr),
    /// `REPEAT … UNTIL condition END REPEAT`.
    Until(Expr),
    For {
        variable: Ident,
        query: Box<Query>,
    },
}

/// The table that a statement changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub path: Path,
    pub alias: Option<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: Path,
    /// Hive's `INSERT OVERWRITE TABLE`.
    pub overwrite: bool,
    /// Empty when no list is given.
    pub columns: Vec<Ident>,
    pub source: InsertSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertSource {
    Values(Vec<Row>),
    Query(Box<Query>),
}

/// One parenthesized list after `VALUES`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub values: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub target: Target,
    pub assignments: Vec<Assignment>,
    pub from: Option<Table>,
    pub filter: Expr,
}

/// `path = value`. The path may start with the target's alias and may end in a struct's field.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub path: Path,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    pub target: Target,
    pub filter: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub target: Target,
    pub source: Table,
    pub condition: Expr,
    pub clauses: Vec<MergeClause>,
}

/// The parser has checked that the action suits the case.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeClause {
    pub case: MergeCase,
    pub condition: Option<Expr>,
    pub action: MergeAction,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeCase {
    Matched,
    NotMatchedByTarget,
    NotMatchedBySource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MergeAction {
    /// `INSERT ROW` has no values.
    Insert {
        columns: Vec<Ident>,
        values: Option<Row>,
    },
    Update(Vec<Assignment>),
    Delete,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoadData {
    pub overwrite: bool,
    pub temporary: bool,
    pub table: Path,
    pub definition: TableDefinition,
    /// The list after `FROM FILES`.
    pub files: Vec<OptionEntry>,
}
