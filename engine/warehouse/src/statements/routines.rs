//! CREATE FUNCTION and CREATE TABLE FUNCTION.

use super::Outcome;
use crate::names::already_exists;
use crate::options::{Expected, OptionList};
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Error, Result, Span};
use tabquery_storage::{Routine, RoutineKind};
use tabquery_syntax::ast::{CreateRoutine, OnConflict, RoutineBody};

impl Session {
    pub(super) fn create_routine(&mut self, create: &CreateRoutine, span: Span) -> Result<Outcome> {
        let (kind, statement_type) = match create.body {
            RoutineBody::Procedure(_) => return Err(Error::unsupported("procedures").at(create.name.span)),
            RoutineBody::Query(_) => (RoutineKind::TableFunction, "CREATE_TABLE_FUNCTION"),
            _ => (RoutineKind::Function, "CREATE_FUNCTION"),
        };
        let mut list = OptionList::new(self, &create.options)?;
        list.take("description", Expected::Text)?;
        list.finish(&["library", "data_governance_type", "endpoint"])?;

        let mut name = self.new_name(&create.name, create.temporary)?;
        if create.temporary {
            name.table = name.table.to_lowercase();
        }
        let dataset = self.catalog.dataset(&name.dataset).map_err(|error| error.at(create.name.span))?;
        match (dataset.routines.get(&name.table), create.on_conflict) {
            (Some(_), OnConflict::Skip) => return Ok(Outcome::of(statement_type)),
            (Some(existing), on_conflict) if on_conflict == OnConflict::Fail || existing.kind != kind => {
                return Err(already_exists("Routine", &name).at(create.name.span));
            }
            _ => {}
        }
        self.binder().check_routine(create, (!create.temporary).then_some(&name.dataset))?;
        let routine =
            Routine { name: name.clone(), kind, definition: span.text(&self.sql).into(), created: self.now() };
        self.catalog.dataset_mut(&name.dataset)?.routines.insert(name.table, Rc::new(routine));
        Ok(Outcome::of(statement_type))
    }
}
