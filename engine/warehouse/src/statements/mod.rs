//! Statements, one file to a family. Each is a method of [`Session`] that edits the session's own catalog.

mod create_table;
mod definition;
mod drop;
mod files;
mod hive;
mod insert;
mod routines;
mod schemas;
mod select;
mod views;

use crate::result::ResultSet;
use crate::session::Session;
use tabquery_columns::{Error, Result};
use tabquery_syntax::ast::{Statement, StatementKind};

/// What a statement gives.
#[derive(Default)]
pub struct Outcome {
    /// BigQuery's name for it.
    pub statement_type: &'static str,
    pub rows: ResultSet,
    pub affected_rows: Option<u64>,
}

impl Outcome {
    fn of(statement_type: &'static str) -> Outcome {
        Outcome { statement_type, ..Outcome::default() }
    }
}

/// Whether the statement can change anything that outlasts its job.
pub fn may_write(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Query(_) => false,
        StatementKind::CreateRoutine(routine) => !routine.temporary,
        StatementKind::CreateTable(table) => !table.temporary,
        _ => true,
    }
}

impl Session {
    /// Stops at the first statement that fails. Gives the last one's outcome.
    pub async fn run_script(&mut self, statements: &[Statement]) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for statement in statements {
            drop(outcome);
            self.task.checkpoint().await?;
            outcome = self.atomically(async |session| session.run_statement(statement).await).await?;
        }
        Ok(outcome)
    }

    async fn run_statement(&mut self, statement: &Statement) -> Result<Outcome> {
        match &statement.kind {
            StatementKind::Query(query) => self.run_select(query).await,
            StatementKind::Insert(insert) => self.insert(insert).await,
            StatementKind::CreateSchema(create) => self.create_schema(create),
            StatementKind::CreateTable(create) => self.create_table(create).await,
            StatementKind::CreateView(create) => self.create_view(create),
            StatementKind::CreateRoutine(create) => self.create_routine(create, statement.span),
            StatementKind::Drop(drop) => self.drop_object(drop),
            StatementKind::LoadData(load) => self.load_data(load, statement.span).await,
            StatementKind::ExportData { options, query } => self.export_data(options, query, statement.span).await,
            _ => {
                let keyword = statement.span.text(&self.sql).split_whitespace().next().unwrap_or_default();
                Err(Error::unsupported(format_args!("{} statements", keyword.to_uppercase())).at(statement.span))
            }
        }
    }
}
