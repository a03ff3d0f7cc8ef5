//! CREATE FUNCTION, CREATE TABLE FUNCTION and CREATE PROCEDURE.

use super::Outcome;
use crate::files;
use crate::names::already_exists;
use crate::options::{Expected, OptionList};
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Result, Span};
use tabquery_storage::{Routine, RoutineKind};
use tabquery_syntax::ast::{CreateRoutine, OnConflict, ParameterType, RoutineBody};

/// A routine in INFORMATION_SCHEMA's words.
pub struct RoutineFacts {
    pub kind: &'static str,
    pub is_javascript: bool,
    pub body: String,
    /// The type after RETURNS.
    pub result: Option<String>,
}

impl RoutineFacts {
    pub fn of(routine: &Routine, definition: &CreateRoutine) -> RoutineFacts {
        let text = |span: Span| span.text(&routine.definition).to_string();
        let (kind, body) = match &definition.body {
            RoutineBody::Expression(body) => ("FUNCTION", text(body.span)),
            RoutineBody::Aggregate(body) => ("AGGREGATE FUNCTION", text(body.span)),
            RoutineBody::JavaScript(code) => ("FUNCTION", code.clone()),
            RoutineBody::Query(body) => ("TABLE FUNCTION", text(body.span)),
            RoutineBody::Procedure(body) => ("PROCEDURE", text(body.span)),
        };
        let result = match &definition.returns {
            Some(ParameterType::Value(name)) => tabquery_binder::resolve_type(name).ok().map(|ty| ty.to_string()),
            _ => None,
        };
        RoutineFacts { kind, is_javascript: matches!(definition.body, RoutineBody::JavaScript(_)), body, result }
    }
}

impl Session {
    pub(super) fn create_routine(&mut self, create: &CreateRoutine, span: Span) -> Result<Outcome> {
        let (kind, statement_type) = match create.body {
            RoutineBody::Procedure(_) => (RoutineKind::Procedure, "CREATE_PROCEDURE"),
            RoutineBody::Query(_) => (RoutineKind::TableFunction, "CREATE_TABLE_FUNCTION"),
            _ => (RoutineKind::Function, "CREATE_FUNCTION"),
        };
        let mut list = OptionList::new(self, &create.options)?;
        list.take("description", Expected::Text)?;
        match kind {
            RoutineKind::Procedure => drop(list.flag("strict_mode")?),
            _ if matches!(create.body, RoutineBody::JavaScript(_)) => {
                drop(files::required(&self.catalog, &list.texts("library")?)?)
            }
            _ => {}
        }
        list.finish(&["data_governance_type", "endpoint"])?;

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
