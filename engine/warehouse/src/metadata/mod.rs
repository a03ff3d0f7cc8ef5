//! What the database says of itself: to SQL through INFORMATION_SCHEMA and `__TABLES__`, and to the client as JSON.

pub mod describe;
mod views;

use crate::billing::LEAST_PER_TABLE;
use crate::database::Shared;
use crate::lookup::TEMPORARY_DATASET;
use crate::options::text_option;
use crate::session::Session;
use serde_json::Value as Json;
use std::fmt;
use std::rc::Rc;
use tabquery_binder::{Found, resolve_type};
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Field, Reason, Result, Stream, Type, Value, Vector, fail};
use tabquery_expressions::Expr;
use tabquery_functions::text::{write_iso_datetime, written};
use tabquery_plan::{ExternalSource, ScanColumn, ScanField};
use tabquery_storage::{ColumnSchema, Dataset, DatasetName, Rules, Stats, Table, TableKind};
use tabquery_syntax::ast::Path;
use views::{Level, VIEWS, View};

/// A TIMESTAMP as the client writes it.
pub fn iso(time: i64) -> String {
    written(|out| write_iso_datetime(out, time)) + "Z"
}

/// An object without its absent members.
pub fn without_nulls(mut json: Json) -> Json {
    if let Json::Object(members) = &mut json {
        members.retain(|_, value| !value.is_null());
    }
    json
}

fn table_type(table: &Table) -> &'static str {
    match table.kind {
        TableKind::Table if table.is_snapshot() => "SNAPSHOT",
        TableKind::Table if table.origin.is_some() => "CLONE",
        TableKind::Table => "BASE TABLE",
        TableKind::View { .. } => "VIEW",
        TableKind::External(_) => "EXTERNAL",
        TableKind::Materialized(_) => "MATERIALIZED VIEW",
    }
}

fn location(dataset: &Dataset) -> String {
    text_option(&dataset.options, "location").unwrap_or_else(|| "US".into())
}

fn stored_bytes(table: &Table, column: usize) -> u64 {
    table.chunks.iter().map(|chunk| chunk.segments[column].stored_bytes()).sum()
}

/// A column, or a field nested in it.
struct FieldPath<'a> {
    path: String,
    ty: &'a Type,
    rules: &'a Rules,
    description: Option<String>,
    /// The positions that lead to it among the children of the column's type.
    steps: Vec<usize>,
}

impl FieldPath<'_> {
    fn stats<'a>(&self, of_column: &'a Stats) -> Option<&'a Stats> {
        self.steps.iter().try_fold(of_column, |stats, at| stats.children.get(*at))
    }
}

/// The column, and then each field before its own.
fn field_paths(column: &ColumnSchema) -> Vec<FieldPath<'_>> {
    let description = text_option(&column.options, "description");
    let root =
        FieldPath { path: column.name.clone(), ty: &column.ty, rules: &column.rules, description, steps: Vec::new() };
    let (mut waiting, mut found) = (vec![root], Vec::new());
    while let Some(next) = waiting.pop() {
        let (ty, rules, through) =
            next.ty.element().map_or((next.ty, next.rules, &[][..]), |ty| (ty, next.rules.child(0), &[0]));
        waiting.extend(ty.fields().iter().enumerate().rev().map(|(at, field)| FieldPath {
            path: format!("{}.{}", next.path, field.name),
            ty: &field.ty,
            rules: rules.child(at),
            description: rules.child(at).description.clone(),
            steps: [&next.steps[..], through, &[at]].concat(),
        }));
        found.push(next);
    }
    found
}

/// One view over the datasets that its qualifier covers. Its rows are made when it is read.
struct Metadata {
    view: &'static View,
    fields: Vec<Field>,
    project: String,
    datasets: Vec<Rc<Dataset>>,
    shared: Rc<Shared>,
    now: i64,
}

impl fmt::Debug for Metadata {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.view.name)
    }
}

impl ExternalSource for Metadata {
    fn table(&self) -> Option<&Rc<Table>> {
        None
    }

    fn estimated_rows(&self) -> f64 {
        self.datasets.iter().map(|dataset| 1.0 + dataset.tables.len() as f64).sum()
    }

    fn bytes_processed(&self, _: &[ScanColumn]) -> u64 {
        if self.view.level == Level::Legacy { 0 } else { LEAST_PER_TABLE }
    }

    fn read(self: Rc<Self>, columns: &[ScanColumn], _: &[Expr], task: &Task) -> Stream {
        let position = |column: &ScanColumn| {
            self.fields.iter().position(|field| matches!(&column.field, ScanField::Stored(name) if *name == field.name))
        };
        let (positions, task): (Vec<usize>, Task) = (columns.iter().filter_map(position).collect(), task.clone());
        Stream::new(async move |out| {
            for rows in self.view.rows.pieces(&self) {
                let rows: Vec<Vec<Value>> = rows?;
                let column = |at: &usize| Vector::from_values(&self.fields[*at].ty, rows.iter().map(|row| &row[*at]));
                for batch in Batch::new(rows.len(), positions.iter().map(column).collect()).split() {
                    out.emit(batch).await;
                }
                task.checkpoint().await?;
            }
            Ok(())
        })
    }
}

impl Session {
    /// The metadata view that `path` names, if it has the form of one.
    pub fn metadata(&self, path: &Path, default: &DatasetName) -> Result<Option<Found>> {
        let names = path.names();
        let (qualifier, name) = match &names[..] {
            [qualifier @ .., schema, name] if schema.eq_ignore_ascii_case("INFORMATION_SCHEMA") => {
                (qualifier, name.to_uppercase())
            }
            [qualifier @ .., name @ "__TABLES__"] => (qualifier, name.to_string()),
            _ => return Ok(None),
        };
        let name = name.trim_end_matches("_BY_PROJECT").trim_end_matches("_BY_USER");
        let Some(view) = VIEWS.iter().find(|view| view.name == name) else {
            let known: Vec<&str> =
                VIEWS.iter().filter(|view| view.level != Level::Legacy).map(|view| view.name).collect();
            let message = format!("Not found: Table {path}. INFORMATION_SCHEMA has {}.", known.join(", "));
            return Err(Error::new(Reason::NotFound, message));
        };
        let is_project =
            |name: &str| name == self.shared.project || self.catalog.datasets.keys().any(|each| each.project == name);
        let (project, place) = match *qualifier {
            [] if view.level == Level::Region => (default.project.as_str(), "region-us"),
            [] => (default.project.as_str(), default.dataset.as_str()),
            [project] if view.level == Level::Region && is_project(project) => (project, "region-us"),
            [place] => (default.project.as_str(), place),
            [project, place] => (project, place),
            _ => fail!("Invalid name {path}"),
        };
        let datasets = match (place.to_lowercase().strip_prefix("region-"), view.level) {
            (Some(_), Level::Dataset | Level::Legacy) => fail!("{name} needs a dataset before it, and not a region"),
            (None, Level::Region) => {
                fail!("{name} needs a region before it, as in `region-us`.INFORMATION_SCHEMA.{name}")
            }
            (Some(region), _) => {
                let is_there = |dataset: &&Rc<Dataset>| {
                    let DatasetName { project: own, dataset: name } = &dataset.name;
                    own == project && name != TEMPORARY_DATASET && location(dataset).eq_ignore_ascii_case(region)
                };
                self.catalog.datasets.values().filter(is_there).cloned().collect()
            }
            (None, _) => {
                vec![self.catalog.dataset(&DatasetName { project: project.into(), dataset: place.into() })?.clone()]
            }
        };
        let fields = resolve_type(&tabquery_syntax::parse_type(&view.row_type())?)?.fields().to_vec();
        let (shared, now) = (self.shared.clone(), self.now());
        let source = Rc::new(Metadata { view, fields: fields.clone(), project: project.into(), datasets, shared, now });
        Ok(Some(Found::External { name: path.to_string(), source, columns: fields, pseudo_columns: Vec::new() }))
    }
}
