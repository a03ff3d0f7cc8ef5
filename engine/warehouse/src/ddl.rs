//! Catalog objects as the GoogleSQL that creates them. Names leave out the project.

use tabquery_columns::Type;
use tabquery_storage::{ColumnSchema, Dataset, Options, Partitioning, Table, TableKind};
use tabquery_syntax::quote_identifier;

/// A type with its field names quoted where they need it.
pub fn type_text(ty: &Type) -> String {
    match ty {
        Type::Array(element) => format!("ARRAY<{}>", type_text(element)),
        Type::Struct(fields) => {
            let fields: Vec<String> = fields
                .iter()
                .map(|field| format!("{} {}", quote_identifier(&field.name), type_text(&field.ty)))
                .collect();
            format!("STRUCT<{}>", fields.join(", "))
        }
        _ => ty.to_string(),
    }
}

/// `OPTIONS(…)` after `gap`, or nothing.
fn options_text(gap: &str, options: &Options) -> String {
    let entries: Vec<String> = options.iter().map(|(name, (_, value))| format!("{name}={value}")).collect();
    if entries.is_empty() { String::new() } else { format!("{gap}OPTIONS({})", entries.join(", ")) }
}

fn column_text(column: &ColumnSchema) -> String {
    let default = column.default.as_ref().map_or(String::new(), |default| format!(" DEFAULT {default}"));
    let not_null = if column.required { " NOT NULL" } else { "" };
    format!(
        "  {} {}{default}{not_null}{}",
        quote_identifier(&column.name),
        type_text(&column.ty),
        options_text(" ", &column.options)
    )
}

fn partitioning_text(partitioning: &Partitioning, columns: &[ColumnSchema]) -> String {
    let name = |column: &usize| quote_identifier(&columns[*column].name);
    match partitioning {
        Partitioning::Ingestion { unit } => {
            format!("TIMESTAMP_TRUNC(_PARTITIONTIME, {})", format!("{unit:?}").to_uppercase())
        }
        Partitioning::Time { column, unit } => match (&columns[*column].ty, format!("{unit:?}").to_uppercase()) {
            (Type::Date, unit) if unit == "DAY" => name(column).to_string(),
            (ty, unit) => format!("{ty}_TRUNC({}, {unit})", name(column)),
        },
        Partitioning::Range { column, start, end, step } => {
            format!("RANGE_BUCKET({}, GENERATE_ARRAY({start}, {end}, {step}))", name(column))
        }
    }
}

/// An external table comes out as a base table.
pub fn table_text(table: &Table) -> String {
    let name = format!("`{}.{}`", table.name.dataset.dataset, table.name.table);
    let options = options_text("\n", &table.options);
    if let TableKind::View { sql, .. } = &table.kind {
        let columns: Vec<String> =
            table.columns.iter().map(|column| quote_identifier(&column.name).to_string()).collect();
        return format!("CREATE VIEW {name} ({}){options}\nAS {sql};", columns.join(", "));
    }
    let mut text =
        format!("CREATE TABLE {name}\n(\n{}\n)", table.columns.iter().map(column_text).collect::<Vec<_>>().join(",\n"));
    if let Some(partitioning) = &table.partitioning {
        text += &format!("\nPARTITION BY {}", partitioning_text(partitioning, &table.columns));
    }
    if !table.clustering.is_empty() {
        let keys: Vec<String> =
            table.clustering.iter().map(|key| quote_identifier(&table.columns[*key].name).to_string()).collect();
        text += &format!("\nCLUSTER BY {}", keys.join(", "));
    }
    text + &options + ";"
}

fn mentions(sql: &str, name: &str) -> bool {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    sql.match_indices(name)
        .any(|(at, _)| !sql[..at].ends_with(is_in_word) && !sql[at + name.len()..].starts_with(is_in_word))
}

/// A script for the dataset and everything in it. A view or routine comes after those that it names.
pub fn dataset_script(dataset: &Dataset) -> String {
    let mut script =
        vec![format!("CREATE SCHEMA IF NOT EXISTS `{}`{};", dataset.name.dataset, options_text(" ", &dataset.options))];
    let mut waiting: Vec<(i64, &str, &str, String)> = Vec::new();
    for table in dataset.tables.values() {
        match &table.kind {
            TableKind::View { sql, .. } => waiting.push((table.created, &table.name.table, sql, table_text(table))),
            _ => script.push(table_text(table)),
        }
    }
    for routine in dataset.routines.values() {
        waiting.push((routine.created, &routine.name.table, &routine.definition, format!("{};", routine.definition)));
    }
    waiting.sort();
    while !waiting.is_empty() {
        let is_ready = |at: &usize| {
            !waiting.iter().enumerate().any(|(other, (_, name, ..))| other != *at && mentions(waiting[*at].2, name))
        };
        // Names that only look like uses can form a cycle, and then the oldest goes first.
        let next = (0..waiting.len()).find(is_ready).unwrap_or(0);
        script.push(waiting.remove(next).3);
    }
    script.join("\n\n") + "\n"
}
