//! Which names BigQuery allows, and names that come from options rather than from SQL.

use std::collections::HashSet;
use tabquery_columns::{Error, Reason, Result, Type};
use tabquery_formats::{MOST_COLUMNS, RESERVED_PREFIXES, is_reserved};
use tabquery_storage::{ColumnSchema, DatasetName, TableName};

const MOST_NAME_BYTES: usize = 1024;
const MOST_COLUMN_CHARACTERS: usize = 300;
const MOST_NESTING: usize = 15;

fn check(kind: &str, name: &str, allowed: &str, is_allowed: impl Fn(char) -> bool) -> Result<()> {
    if (1..=MOST_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Invalid {kind} ID \"{name}\". It can have {allowed}, and up to {MOST_NAME_BYTES} bytes."
    )))
}

pub fn check_project(name: &str) -> Result<()> {
    check("project", name, "letters, digits, underscores and dashes", |each| {
        each.is_ascii_alphanumeric() || "-_".contains(each)
    })
}

pub fn check_dataset(name: &DatasetName) -> Result<()> {
    check_project(&name.project)?;
    check("dataset", &name.dataset, "letters, digits and underscores", |each| {
        each.is_ascii_alphanumeric() || each == '_'
    })
}

pub fn check_table(name: &TableName) -> Result<()> {
    let is_allowed =
        |each: char| each.is_alphanumeric() || "-_ ".contains(each) || ('\u{300}'..='\u{36f}').contains(&each);
    check("table", &name.table, "letters, digits, underscores, dashes and spaces", is_allowed)
}

/// `project.dataset.table`.
pub fn dotted(name: &TableName) -> String {
    format!("{}.{}.{}", name.dataset.project, name.dataset.dataset, name.table)
}

pub fn already_exists(kind: &str, name: impl std::fmt::Display) -> Error {
    Error::new(Reason::Duplicate, format!("Already Exists: {kind} {name}"))
}

/// `[project.]dataset`, or bq's `project:dataset`.
pub fn parse_dataset(text: &str, project: &str) -> Result<DatasetName> {
    let text = text.replace('`', "");
    let (project, dataset) = text.split_once(['.', ':']).unwrap_or((project, &text));
    let name = DatasetName { project: project.into(), dataset: dataset.into() };
    check_dataset(&name).map(|()| name)
}

/// `[[project.]dataset.]table`, with or without backticks.
pub fn parse_table(text: &str, default: &DatasetName) -> Result<TableName> {
    let text = text.replace('`', "");
    let name = match text.rsplit_once('.') {
        Some((dataset, table)) => TableName { dataset: parse_dataset(dataset, &default.project)?, table: table.into() },
        None => TableName { dataset: default.clone(), table: text },
    };
    check_table(&name).map(|()| name)
}

/// Whether a table or view can have these columns.
pub fn check_columns(columns: &[ColumnSchema]) -> Result<()> {
    if columns.is_empty() {
        return Err(Error::invalid("A table needs at least one column"));
    }
    for ColumnSchema { name, .. } in columns {
        if is_reserved(name) {
            return Err(Error::invalid(format!(
                "Invalid field name \"{name}\". Field names are not allowed to start with the (case-insensitive) prefixes {}",
                RESERVED_PREFIXES.join(", ")
            )));
        }
    }
    let count = check_fields(&mut columns.iter().map(|column| (column.name.as_str(), &column.ty)), 0)?;
    if count > MOST_COLUMNS {
        return Err(Error::invalid(format!(
            "Too many total leaf fields: {count}, max allowed field count: {MOST_COLUMNS}"
        )));
    }
    Ok(())
}

/// Gives the number of leaves.
fn check_fields(fields: &mut dyn Iterator<Item = (&str, &Type)>, depth: usize) -> Result<usize> {
    let (mut seen, mut leaves) = (HashSet::new(), 0);
    for (name, ty) in fields {
        if name.is_empty() || name.chars().count() > MOST_COLUMN_CHARACTERS {
            return Err(Error::invalid(format!(
                "Invalid field name \"{name}\". It must have 1 to {MOST_COLUMN_CHARACTERS} characters."
            )));
        }
        if name.contains(char::is_control) {
            return Err(Error::invalid(format!("Invalid field name {name:?}. It must not have control characters.")));
        }
        if !seen.insert(name.to_lowercase()) {
            return Err(Error::invalid(format!("Field {name} already exists in schema")));
        }
        leaves += match ty.element().unwrap_or(ty) {
            Type::Struct(_) if depth == MOST_NESTING => {
                return Err(Error::invalid(format!(
                    "Field {name} is too deeply nested. The limit is {MOST_NESTING} levels."
                )));
            }
            Type::Struct(fields) => {
                check_fields(&mut fields.iter().map(|field| (field.name.as_str(), &field.ty)), depth + 1)?
            }
            _ => 1,
        };
    }
    Ok(leaves)
}
