//! Statements, one file to a family. Each is a method of [`Session`] that edits the session's own catalog.

mod alter;
mod create_table;
mod definition;
mod drop;
mod files;
mod hive;
mod materialized;
mod routines;
mod schemas;
mod select;
mod settings;
mod views;

pub use definition::position_among;
pub use drop::kind_of;
pub use routines::RoutineFacts;
pub use settings::{PARTITION_EXPIRATION, REQUIRE_FILTER, rules_of};

use crate::result::ResultSet;

use crate::session::Session;
use serde::Serialize;
use tabquery_columns::{Error, Result};
use tabquery_syntax::ast::{Statement, StatementKind};

/// What a statement gives.
#[derive(Default)]
pub struct Outcome {
    /// BigQuery's name for it.
    pub statement_type: &'static str,
    pub rows: ResultSet,
    pub affected_rows: Option<u64>,
    pub dml: Option<DmlStats>,
    pub cache_hit: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct DmlStats {
    #[serde(rename = "insertedRowCount")]
    pub inserted: u64,
    #[serde(rename = "updatedRowCount")]
    pub updated: u64,
    #[serde(rename = "deletedRowCount")]
    pub deleted: u64,
}

impl DmlStats {
    pub fn total(self) -> u64 {
        self.inserted + self.updated + self.deleted
    }
}

impl Outcome {
    pub fn of(statement_type: &'static str) -> Outcome {
        Outcome { statement_type, ..Outcome::default() }
    }

    pub fn of_dml(statement_type: &'static str, stats: DmlStats) -> Outcome {
        Outcome { affected_rows: Some(stats.total()), dml: Some(stats), ..Outcome::of(statement_type) }
    }
}

/// Whether the statement can change anything that outlasts its job.
pub fn may_write(statement: &Statement) -> bool {
    use StatementKind::*;
    match &statement.kind {
        Query(_) | Declare { .. } | Set { .. } | Break(_) | Continue(_) | Return | Raise { .. } | Assert { .. } => {
            false
        }
        Block { .. } | If { .. } | Loop { .. } => statement.nested().into_iter().any(may_write),
        CreateRoutine(routine) => !routine.temporary,
        CreateTable(table) => !table.temporary,
        _ => true,
    }
}

impl Session {
    /// Runs a statement that is not one of the procedural language's own.
    pub async fn run_statement(&mut self, statement: &Statement) -> Result<Outcome> {
        use StatementKind::*;
        self.check_allowed_in_transaction(statement)?;
        match &statement.kind {
            Query(query) => self.run_select(query).await,
            Insert(insert) => self.insert(insert).await,
            Update(update) => self.update(update).await,
            Delete(delete) => self.delete(delete).await,
            Merge(merge) => self.merge(merge).await,
            Truncate(table) => self.truncate(table),
            CreateSchema(create) => self.create_schema(create),
            CreateTable(create) => self.create_table(create).await,
            CreateView(create) => self.create_view(create).await,
            CreateRoutine(create) => self.create_routine(create, statement.span),
            Alter(alter) => self.alter(alter).await,
            Drop(drop) => self.drop_object(drop),
            LoadData(load) => self.load_data(load, statement.span).await,
            ExportData { options, query } => self.export_data(options, query, statement.span).await,
            Assert { condition, description } => self.assert(condition, description.as_deref()).await,
            BeginTransaction => self.begin_transaction(),
            Commit => self.end_transaction(true),
            Rollback => self.end_transaction(false),
            _ => Err(Error::internal("a step of a script was run as a statement")),
        }
    }
}
