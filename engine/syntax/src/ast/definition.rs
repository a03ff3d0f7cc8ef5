//! CREATE, ALTER and DROP.

use super::*;

/// What CREATE does when the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Fail,
    /// `OR REPLACE`.
    Replace,
    /// `IF NOT EXISTS`.
    Skip,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateSchema {
    pub name: Path,
    pub on_conflict: OnConflict,
    pub options: Vec<OptionEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub name: Path,
    pub on_conflict: OnConflict,
    pub temporary: bool,
    pub definition: TableDefinition,
    pub source: TableSource,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableDefinition {
    /// Empty when no list is given.
    pub columns: Vec<Field>,
    /// Includes the keys written on single columns.
    pub constraints: Vec<Constraint>,
    pub partition_by: Option<Expr>,
    pub cluster_by: Vec<Ident>,
    pub options: Vec<OptionEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableSource {
    Empty,
    Query(Box<Query>),
    Like {
        table: Path,
        query: Option<Box<Query>>,
    },
    Copy(Path),
    /// `CLONE`; with `snapshot`, in `CREATE SNAPSHOT TABLE`.
    Clone {
        table: Path,
        system_time: Option<Expr>,
        snapshot: bool,
    },
    /// `CREATE EXTERNAL TABLE`. BigQuery's form uses the definition's options, and Hive's form these clauses.
    External(Option<HiveStorage>),
}

/// Hive's clauses for an external table. Where they appear, the column type `double` is read as FLOAT64.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HiveStorage {
    /// `ROW FORMAT DELIMITED FIELDS TERMINATED BY`, with its escapes decoded.
    pub field_delimiter: Option<String>,
    /// `STORED AS`: `PARQUET`, `TEXTFILE`, …
    pub stored_as: Option<Ident>,
    pub location: Option<String>,
    /// `TBLPROPERTIES`.
    pub properties: Vec<(Ident, String)>,
    pub span: Span,
}

/// A primary or foreign key, which is never enforced.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: Option<Ident>,
    pub columns: Vec<Ident>,
    /// The table and columns that a foreign key points at.
    pub references: Option<(Path, Vec<Ident>)>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: Path,
    pub on_conflict: OnConflict,
    pub materialized: bool,
    /// Names for the query's columns, each with its options; empty when no list is given.
    pub columns: Vec<(Ident, Vec<OptionEntry>)>,
    pub partition_by: Option<Expr>,
    pub cluster_by: Vec<Ident>,
    pub options: Vec<OptionEntry>,
    pub query: Query,
}

/// A function, aggregate function, table function or procedure.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateRoutine {
    pub name: Path,
    pub on_conflict: OnConflict,
    pub temporary: bool,
    pub parameters: Vec<Parameter>,
    pub returns: Option<ParameterType>,
    /// `DETERMINISTIC` or `NOT DETERMINISTIC`.
    pub deterministic: Option<bool>,
    pub options: Vec<OptionEntry>,
    pub body: RoutineBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RoutineBody {
    Expression(Expr),
    /// `CREATE AGGREGATE FUNCTION`.
    Aggregate(Expr),
    JavaScript(String),
    /// `CREATE TABLE FUNCTION`.
    Query(Box<Query>),
    /// `CREATE PROCEDURE`; the statement is a `Block`.
    Procedure(Statement),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Ident,
    pub parameter_type: ParameterType,
    pub mode: ParameterMode,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ParameterType {
    Value(TypeName),
    AnyType,
    Table(Vec<Field>),
    AnyTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterMode {
    In,
    Out,
    InOut,
    /// `NOT AGGREGATE`: one value for the whole group.
    NotAggregate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Schema,
    Table,
    ExternalTable,
    SnapshotTable,
    View,
    MaterializedView,
    Function,
    TableFunction,
    Procedure,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropObject {
    pub kind: ObjectKind,
    pub name: Path,
    pub if_exists: bool,
    pub cascade: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alter {
    pub kind: ObjectKind,
    pub name: Path,
    pub if_exists: bool,
    pub actions: Vec<AlterAction>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterAction {
    SetOptions(Vec<OptionEntry>),
    RenameTo(Path),
    AddColumn {
        column: Box<Field>,
        if_not_exists: bool,
    },
    /// `if_exists` is about the column.
    Column {
        name: Ident,
        if_exists: bool,
        change: ColumnChange,
    },
    AddConstraint {
        constraint: Constraint,
        if_not_exists: bool,
    },
    /// Without a name, `DROP PRIMARY KEY`.
    DropConstraint {
        name: Option<Ident>,
        if_exists: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    Drop,
    RenameTo(Ident),
    SetOptions(Vec<OptionEntry>),
    SetType(TypeName),
    SetDefault(Expr),
    DropDefault,
    DropNotNull,
}
