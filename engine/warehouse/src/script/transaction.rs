//! Transactions. Writers take turns, so one needs only the catalog to go back to.

use crate::lookup::TEMPORARY_DATASET;
use crate::session::Session;
use crate::statements::Outcome;
use tabquery_columns::{Result, fail};
use tabquery_storage::Catalog;
use tabquery_syntax::ast::{ObjectKind, Statement, StatementKind};

pub struct Transaction {
    before: Catalog,
    /// CURRENT_TIMESTAMP, all through it.
    pub started: i64,
}

impl Session {
    pub fn begin_transaction(&mut self) -> Result<Outcome> {
        if self.script.transaction.is_some() {
            fail!("A transaction is already open, and transactions cannot be nested");
        }
        self.script.transaction = Some(Transaction { before: self.catalog.clone(), started: self.now() });
        Ok(Outcome::of("BEGIN_TRANSACTION"))
    }

    pub fn end_transaction(&mut self, commits: bool) -> Result<Outcome> {
        if self.script.transaction.is_none() {
            fail!("Cannot {} without an active transaction", if commits { "commit" } else { "roll back" });
        }
        if commits {
            self.script.transaction = None;
        }
        self.roll_back();
        Ok(Outcome::of(if commits { "COMMIT_TRANSACTION" } else { "ROLLBACK_TRANSACTION" }))
    }

    /// Undoes the open transaction, if there is one.
    pub fn roll_back(&mut self) {
        if let Some(transaction) = self.script.transaction.take() {
            self.catalog = transaction.before;
        }
    }

    /// As in BigQuery, a transaction cannot create, alter or drop anything permanent.
    pub fn check_allowed_in_transaction(&self, statement: &Statement) -> Result<()> {
        use StatementKind::*;
        let is_allowed = match &statement.kind {
            _ if self.script.transaction.is_none() => true,
            CreateTable(create) => create.temporary,
            CreateRoutine(create) => create.temporary,
            Drop(drop) if drop.kind == ObjectKind::Function => {
                self.routine_name(&drop.name)?.dataset.dataset == TEMPORARY_DATASET
            }
            Drop(drop) => self.table_name(&drop.name)?.dataset.dataset == TEMPORARY_DATASET,
            CreateSchema(_) | CreateView(_) | Alter(_) | LoadData(_) | ExportData { .. } => false,
            _ => true,
        };
        if !is_allowed {
            fail!(at statement.span, "A transaction supports only queries, DML, and DDL on temporary tables and functions");
        }
        Ok(())
    }
}
