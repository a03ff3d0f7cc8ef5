//! DROP, of any kind of object.

use super::Outcome;
use crate::session::Session;
use tabquery_columns::{Error, Reason, Result};
use tabquery_storage::{RoutineKind, Table, TableKind};
use tabquery_syntax::ast::{DropObject, ObjectKind};

/// The kind of object that a table is, and that kind in words.
pub fn kind_of(table: &Table) -> (ObjectKind, &'static str) {
    match table.kind {
        TableKind::Table if table.is_snapshot() => (ObjectKind::SnapshotTable, "a snapshot"),
        TableKind::Table => (ObjectKind::Table, "a table"),
        TableKind::Materialized(_) => (ObjectKind::MaterializedView, "a materialized view"),
        TableKind::View { .. } => (ObjectKind::View, "a view"),
        TableKind::External(_) => (ObjectKind::ExternalTable, "an external table"),
    }
}

impl Session {
    pub(super) fn drop_object(&mut self, drop: &DropObject) -> Result<Outcome> {
        let (statement_type, dropped) = match drop.kind {
            ObjectKind::Schema => ("DROP_SCHEMA", self.drop_schema(drop)),
            ObjectKind::Table => ("DROP_TABLE", self.drop_table(drop)),
            ObjectKind::ExternalTable => ("DROP_EXTERNAL_TABLE", self.drop_table(drop)),
            ObjectKind::SnapshotTable => ("DROP_SNAPSHOT_TABLE", self.drop_table(drop)),
            ObjectKind::View => ("DROP_VIEW", self.drop_table(drop)),
            ObjectKind::MaterializedView => ("DROP_MATERIALIZED_VIEW", self.drop_table(drop)),
            ObjectKind::Function => ("DROP_FUNCTION", self.drop_routine(drop, RoutineKind::Function)),
            ObjectKind::TableFunction => ("DROP_TABLE_FUNCTION", self.drop_routine(drop, RoutineKind::TableFunction)),
            ObjectKind::Procedure => ("DROP_PROCEDURE", self.drop_routine(drop, RoutineKind::Procedure)),
        };
        match dropped {
            Err(error) if !(drop.if_exists && error.reason() == Reason::NotFound) => Err(error.at(drop.name.span)),
            _ => Ok(Outcome::of(statement_type)),
        }
    }

    fn drop_schema(&mut self, drop: &DropObject) -> Result<()> {
        let dataset = self.catalog.dataset(&self.dataset_name(&drop.name)?)?.clone();
        if !(drop.cascade || dataset.tables.is_empty() && dataset.routines.is_empty()) {
            let message = format!("Dataset {} is still in use. Add CASCADE to drop what it holds.", dataset.name);
            return Err(Error::new(Reason::ResourceInUse, message));
        }
        self.catalog.datasets.remove(&dataset.name);
        Ok(())
    }

    fn drop_table(&mut self, drop: &DropObject) -> Result<()> {
        let name = self.table_name(&drop.name)?;
        let (kind, words) = kind_of(self.catalog.table(&name)?);
        if kind != drop.kind && (kind, drop.kind) != (ObjectKind::ExternalTable, ObjectKind::Table) {
            return Err(Error::invalid(format!("Cannot drop {name} with this statement, because it is {words}")));
        }
        self.catalog.remove_table(&name)
    }

    fn drop_routine(&mut self, drop: &DropObject, kind: RoutineKind) -> Result<()> {
        let name = self.routine_name(&drop.name)?;
        match self.catalog.dataset_mut(&name.dataset)?.routines.remove(&name.table) {
            None => Err(Error::new(Reason::NotFound, format!("Not found: Routine {name}"))),
            Some(routine) if routine.kind != kind => Err(Error::invalid(format!(
                "Cannot drop {name} with this statement, because it is another kind of routine"
            ))),
            Some(_) => Ok(()),
        }
    }
}
