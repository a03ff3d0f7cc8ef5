//! What names in SQL stand for in a session: tables, routines and parameters. This is the binder's [`Context`].

use crate::files::external::{ExternalTable, FILE_NAME};
use crate::schema::fields_of;
use crate::session::Session;
use crate::{javascript, names};
use std::rc::Rc;
use tabquery_binder::{Binder, Constant, Context, Found, ParameterName, Relation, Signature};
use tabquery_columns::{Error, Field, Result, Type, Value, fail};
use tabquery_expressions::{Expr, Foreign, evaluate_constant};
use tabquery_functions::Environment;
use tabquery_storage::{Dataset, DatasetName, Routine, Table, TableKind, TableName};
use tabquery_syntax::ast::{self, Path};

/// Temporary tables and functions live in a dataset of this name, which is never committed.
pub const TEMPORARY_DATASET: &str = "_SESSION";

/// What the binder has been given.
#[derive(Default)]
pub struct Used {
    pub tables: Vec<Rc<Table>>,
    pub routines: Vec<Rc<Routine>>,
    /// Whether it was given something that can change while those stay the same.
    pub is_changeable: bool,
    /// The functions that have yet to be made ready.
    pub javascript: Vec<Rc<javascript::Function>>,
    /// The FOR SYSTEM_TIME AS OF of each table that has one.
    times: Vec<(TableName, i64)>,
}

fn qualified(path: &Path, default: &DatasetName) -> Result<TableName> {
    let (project, dataset) = match path.names()[..] {
        [_] => (default.project.as_str(), default.dataset.as_str()),
        [dataset, _] => (default.project.as_str(), dataset),
        [project, dataset, _] => (project, dataset),
        _ => fail!(at path.span, "Invalid name {path}. Write name, dataset.name or project.dataset.name."),
    };
    let dataset = DatasetName { project: project.into(), dataset: dataset.into() };
    names::check_dataset(&dataset).map_err(|error| error.at(path.span))?;
    Ok(TableName { dataset, table: path.last().name.clone() })
}

impl Session {
    pub fn binder(&self) -> Binder<'_> {
        Binder::new(self)
    }

    pub fn temporary_dataset(&self) -> DatasetName {
        DatasetName { project: self.shared.project.clone(), dataset: TEMPORARY_DATASET.into() }
    }

    /// The name that `path` would have as a temporary object, if it is written as one can be.
    fn temporary_name(&self, path: &Path) -> Option<TableName> {
        let is_local = matches!(path.names()[..], [_] | [TEMPORARY_DATASET, _]);
        is_local.then(|| TableName { dataset: self.temporary_dataset(), table: path.last().name.clone() })
    }

    /// The table that a statement's own text means. A temporary one hides a permanent one.
    pub fn table_name(&self, path: &Path) -> Result<TableName> {
        let temporaries = self.catalog.datasets.get(&self.temporary_dataset());
        let exists = |name: &TableName| temporaries.is_some_and(|dataset| dataset.tables.contains_key(&name.table));
        self.temporary_name(path).filter(exists).map_or_else(|| qualified(path, &self.default_dataset), Ok)
    }

    /// As [`Self::table_name`], for a routine. Temporary functions go by their lower-case names.
    pub fn routine_name(&self, path: &Path) -> Result<TableName> {
        let temporaries = self.catalog.datasets.get(&self.temporary_dataset());
        let exists = |name: &TableName| temporaries.is_some_and(|dataset| dataset.routines.contains_key(&name.table));
        let temporary = self.temporary_name(path).map(|name| TableName { table: name.table.to_lowercase(), ..name });
        temporary.filter(exists).map_or_else(|| qualified(path, &self.default_dataset), Ok)
    }

    /// The name of an object that is being created.
    pub fn new_name(&mut self, path: &Path, is_temporary: bool) -> Result<TableName> {
        if !is_temporary {
            let name = qualified(path, &self.default_dataset)?;
            if name.dataset.dataset == TEMPORARY_DATASET {
                fail!(at path.span, "Only a temporary object can be created in {TEMPORARY_DATASET}");
            }
            return Ok(name);
        }
        let Some(name) = self.temporary_name(path) else {
            fail!(at path.span, "Temporary tables and functions may not be qualified")
        };
        let dataset = || Rc::new(Dataset { name: name.dataset.clone(), ..Dataset::default() });
        self.catalog.datasets.entry(name.dataset.clone()).or_insert_with(dataset);
        Ok(name)
    }

    /// A table, view or external table as the binder takes it.
    pub fn found(&self, table: &Rc<Table>) -> Result<Found> {
        let name = format!("{}.{}", table.name.dataset.dataset, table.name.table);
        Ok(match &table.kind {
            TableKind::Table => Found::Table(table.clone()),
            TableKind::View { sql, default_dataset } => Found::View {
                name,
                sql: sql.clone(),
                home: default_dataset.as_ref().unwrap_or(&table.name.dataset).clone(),
                columns: table.columns.iter().map(|column| column.name.clone()).collect(),
            },
            TableKind::Materialized(view) if self.is_fresh(&table.name, view) => Found::Table(table.clone()),
            TableKind::Materialized(view) => Found::View {
                name,
                sql: view.sql.clone(),
                home: view.default_dataset.clone(),
                columns: table.columns.iter().map(|column| column.name.clone()).collect(),
            },
            TableKind::External(external) => Found::External {
                source: Rc::new(ExternalTable::new(&name, table, external, self)?),
                name,
                columns: fields_of(&table.columns),
                pseudo_columns: vec![Field::new(FILE_NAME, Type::String)],
            },
        })
    }

    /// An expression that uses no table, converted as for storing it in `target`.
    pub fn standalone(&self, expr: &ast::Expr, target: &Field) -> Result<Expr> {
        let bound = self.binder().bind_value(&mut Relation::unit(), expr, Some(target), &target.name)?;
        if !bound.columns().is_empty() {
            fail!(at expr.span, "A subquery is not allowed in {}", target.name);
        }
        Ok(bound)
    }

    /// The value of such an expression. `name` says what it is for.
    pub fn constant(&self, expr: &ast::Expr, name: &str, ty: &Type) -> Result<Value> {
        evaluate_constant(&self.standalone(expr, &Field::new(name, ty.clone()))?, &self.environment)
            .map_err(|error| error.at(expr.span))
    }
}

impl Context for Session {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn blocks(&self) -> usize {
        self.script.blocks()
    }

    fn table(&self, path: &Path, home: Option<&DatasetName>, as_of: Option<i64>) -> Result<Found> {
        let is_wildcard = path.last().name.ends_with('*');
        let metadata = self.metadata(path, home.unwrap_or(&self.default_dataset))?;
        if as_of.is_some() && (is_wildcard || metadata.is_some()) {
            return Err(Error::unsupported("FOR SYSTEM_TIME AS OF on a wildcard table or on metadata"));
        }
        let mut used = self.used.borrow_mut();
        used.is_changeable |= is_wildcard || metadata.is_some() || as_of.is_some();
        if let Some(found) = metadata {
            return Ok(found);
        }
        let name = home.map_or_else(|| self.table_name(path), |home| qualified(path, home))?;
        if home.is_some() && name.dataset.dataset == TEMPORARY_DATASET {
            fail!("A view or a stored routine cannot use a temporary table");
        }
        if is_wildcard {
            return Ok(Found::Wildcard(self.catalog.dataset(&name.dataset)?.clone()));
        }
        let table = self.catalog.table(&name)?;
        let earlier = used.times.iter().find(|(name, _)| *name == table.name).map(|(_, time)| *time);
        if earlier != as_of && used.tables.iter().any(|other| Rc::ptr_eq(other, table)) {
            fail!(
                "If a 'FOR SYSTEM_TIME AS OF' expression is used, all references of a table should use the same TIMESTAMP value."
            );
        }
        used.times.extend(as_of.map(|time| (table.name.clone(), time)));
        used.is_changeable |= matches!(table.kind, TableKind::External(_));
        used.tables.push(table.clone());
        match as_of {
            Some(time) => self.version_at(table, time).map(Found::Table),
            None => self.found(table),
        }
    }

    fn routine(&self, path: &Path, home: Option<&DatasetName>) -> Option<Rc<Routine>> {
        let name = home.map_or_else(|| self.routine_name(path), |home| qualified(path, home)).ok()?;
        let is_temporary = name.dataset.dataset == TEMPORARY_DATASET;
        let routine = self.catalog.dataset(&name.dataset).ok()?.routines.get(&name.table)?;
        // A stored function never hides a built-in one: it is then called with its dataset.
        let is_hidden = || path.parts.len() == 1 && tabquery_functions::is_scalar(&name.table);
        (if is_temporary { home.is_none() } else { !is_hidden() }).then(|| {
            self.used.borrow_mut().routines.push(routine.clone());
            routine.clone()
        })
    }

    fn javascript(&self, definition: &ast::CreateRoutine, code: &str, signature: &Signature) -> Result<Foreign> {
        self.javascript_function(definition, code, signature)
    }

    fn parameter(&self, name: ParameterName) -> Option<Constant> {
        let found = match name {
            ParameterName::Named(name) => self
                .parameters
                .iter()
                .find(|(given, _)| given.as_ref().is_some_and(|given| given.eq_ignore_ascii_case(name))),
            ParameterName::Positional(at) => {
                self.parameters.get(at).filter(|(given, _)| given.is_none() || self.is_dynamic())
            }
        };
        found.map(|(_, constant)| constant.clone())
    }

    fn variable(&self, name: &str) -> Option<Constant> {
        self.variable_value(name)
    }

    fn system_variable(&self, name: &str) -> Option<Constant> {
        self.used.borrow_mut().is_changeable = true;
        self.system_value(name)
    }
}
