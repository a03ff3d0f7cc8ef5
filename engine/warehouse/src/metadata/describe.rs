//! The catalog, a table's details and its preview, for the client. web/client/catalog.ts has their shapes.

use super::views::summary;
use super::{field_paths, iso, location, stored_bytes, table_type, without_nulls};
use crate::database::Shared;
use crate::ddl::{self, Naming};
use crate::names;
use crate::options::text_option;
use crate::request::to_json;
use crate::result::ResultSet;
use crate::schema::{FieldSchema, fields_of};
use crate::statements::{REQUIRE_FILTER, RoutineFacts, kind_of};
use serde_json::{Value as Json, json};
use std::rc::Rc;
use tabquery_binder::parse_routine;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Result};
use tabquery_storage::{Dataset, Routine, Rows, Shape, Table, TableKind};

fn table_info(table: &Table) -> Json {
    let query = match &table.kind {
        TableKind::View { sql, .. } => Some(sql),
        TableKind::Materialized(view) => Some(&view.sql),
        _ => None,
    };
    let cluster_by: Json = table.clustering.iter().map(|key| &*table.columns[*key].name).collect();
    without_nulls(json!({
        "project": table.name.dataset.project, "dataset": table.name.dataset.dataset, "name": table.name.table,
        "type": table_type(table), "description": text_option(&table.options, "description"),
        "schema": FieldSchema::of_columns(&table.columns), "rowCount": table.rows(), "logicalBytes": table.logical_bytes(),
        "created": iso(table.created), "modified": iso(table.modified), "expires": table.expires.map(iso), "query": query,
        "partitionBy": ddl::partitioning_text(table), "clusterBy": cluster_by,
        "requirePartitionFilter": table.has_flag(REQUIRE_FILTER),
    }))
}

fn routine_info(routine: &Rc<Routine>) -> Result<Json> {
    let facts = RoutineFacts::of(routine, &*parse_routine(routine, 0)?);
    Ok(json!({
        "name": routine.name.table, "type": facts.kind, "language": if facts.is_javascript { "JAVASCRIPT" } else { "SQL" },
        "created": iso(routine.created), "ddl": routine.definition,
    }))
}

async fn dataset_info(dataset: &Dataset, task: &Task) -> Result<String> {
    let mut tables = Vec::new();
    for table in dataset.tables.values() {
        tables.push(table_info(table).to_string());
        task.checkpoint().await?;
    }
    let rest = without_nulls(json!({
        "project": dataset.name.project, "name": dataset.name.dataset, "location": location(dataset),
        "description": text_option(&dataset.options, "description"),
        "created": iso(dataset.created), "modified": iso(dataset.modified),
        "routines": dataset.routines.values().map(routine_info).collect::<Result<Json>>()?,
    }));
    // Each table is text already, which takes far less memory than a tree of all of them.
    Ok(format!("{{\"tables\":[{}],{}", tables.join(","), &rest.to_string()[1..]))
}

pub async fn catalog(shared: &Shared, task: &Task) -> Result<String> {
    let mut datasets = Vec::new();
    for dataset in shared.snapshot().datasets.values() {
        datasets.push(dataset_info(dataset, task).await?);
    }
    Ok(format!("{{\"defaultProject\":{},\"datasets\":[{}]}}", json!(shared.project), datasets.join(",")))
}

fn find(shared: &Shared, name: &str) -> Result<Rc<Table>> {
    shared.snapshot().table(&names::parse_table(name, &shared.default_dataset())?).cloned()
}

pub fn table(shared: &Shared, name: &str) -> Result<String> {
    let table = find(shared, name)?;
    let mut columns = Vec::new();
    for (at, column) in table.columns.iter().enumerate() {
        for field in field_paths(column) {
            let stats = table.chunks.iter().filter_map(|chunk| field.stats(&chunk.segments[at].stats));
            columns.push(without_nulls(json!({
                "path": field.path, "type": ddl::data_type(field.ty, field.rules),
                "logicalBytes": stats.map(|stats| stats.logical_bytes(&Shape::Whole)).sum::<u64>(),
                "storedBytes": field.steps.is_empty().then(|| stored_bytes(&table, at)),
            })));
        }
    }
    let partitions = table.partitions().filter_map(|chunks| {
        let (id, (rows, bytes, modified)) =
            (table.partitioning.as_ref()?.id_of(chunks[0].partition), summary(&table, chunks));
        Some(json!({ "id": id, "rowCount": rows, "logicalBytes": bytes, "modified": iso(modified) }))
    });
    let mut details = table_info(&table);
    details["storedBytes"] = (0..table.columns.len()).map(|at| stored_bytes(&table, at)).sum::<u64>().into();
    details["columns"] = columns.into();
    details["partitions"] = partitions.collect();
    details["options"] = table.options.iter().map(|(name, (ty, text))| (name, ddl::option_text(ty, text))).collect();
    details["ddl"] = ddl::table_text(&table, Naming::Full).into();
    to_json(&details)
}

/// The output is the rows, and the reply their schema.
pub async fn preview(shared: &Shared, name: &str, start: u64, count: u64, task: &Task) -> Result<String> {
    let table = find(shared, name)?;
    if table.kind != TableKind::Table {
        return Err(Error::invalid(format!(
            "{} cannot be previewed, because it is {}. Query it.",
            table.name,
            kind_of(&table).1
        )));
    }
    let (mut rows, mut first) = (ResultSet { fields: fields_of(&table.columns), ..ResultSet::default() }, 0);
    for chunk in &table.chunks {
        let [from, to] =
            [start, start.saturating_add(count)].map(|row| row.saturating_sub(first).min(chunk.rows as u64) as usize);
        first += chunk.rows as u64;
        if from < to {
            let mut columns = Vec::new();
            for (segment, field) in chunk.segments.iter().zip(&rows.fields) {
                columns.push(segment.load(task).await?.read(&field.ty, &Rows::Range(from..to), &Shape::Whole));
                task.checkpoint().await?;
            }
            rows.batches.push(Batch::new(to - from, columns));
        }
    }
    rows.send(task).await?;
    to_json(&FieldSchema::of_fields(&rows.fields))
}
