//! Catalog objects as the GoogleSQL that creates them.

use crate::names::dotted;
use tabquery_columns::Type;
use tabquery_functions::text::literal;
use tabquery_storage::{
    ColumnSchema, Dataset, Key, Options, Partitioning, Rules, Table, TableKind, TableName, TimeUnit,
};
use tabquery_syntax::quote_identifier;

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// As INFORMATION_SCHEMA has it.
    Full,
    /// For rebuilding elsewhere: without the project, and with an external table as a base table.
    Portable,
}

fn type_text(ty: &Type, rules: &Rules, with_options: bool) -> String {
    match ty {
        Type::Array(element) => format!("ARRAY<{}>", type_text(element, rules.child(0), with_options)),
        Type::Struct(fields) => {
            let each = fields.iter().enumerate().map(|(at, field)| {
                let own = rules.child(at);
                let description = own.description.as_deref().filter(|_| with_options);
                format!(
                    "{} {}{}{}",
                    quote_identifier(&field.name),
                    type_text(&field.ty, own, with_options),
                    if own.required { " NOT NULL" } else { "" },
                    description.map_or(String::new(), |text| format!(
                        " OPTIONS(description={})",
                        literal(&Type::String, &text.into())
                    ))
                )
            });
            format!("STRUCT<{}>", each.collect::<Vec<_>>().join(", "))
        }
        _ if rules.parameters.is_empty() => ty.to_string(),
        _ => format!("{ty}({})", rules.parameters.iter().map(u64::to_string).collect::<Vec<_>>().join(", ")),
    }
}

/// A type with its limits, and with its field names quoted where they need it.
pub fn data_type(ty: &Type, rules: &Rules) -> String {
    type_text(ty, rules, false)
}

pub fn name_list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(|name| quote_identifier(name)).collect::<Vec<_>>().join(", ")
}

/// An option's value as BigQuery shows it, where each label is a `STRUCT(…)`.
pub fn option_text(ty: &Type, text: &str) -> String {
    if ty.element().is_none() {
        return text.into();
    }
    let Ok(tabquery_syntax::ast::ExprKind::Array { elements, .. }) =
        tabquery_syntax::parse_expression(text, 0).map(|expr| expr.kind)
    else {
        return text.into();
    };
    format!(
        "[{}]",
        elements.iter().map(|each| format!("STRUCT{}", each.span.text(text))).collect::<Vec<_>>().join(", ")
    )
}

fn option_list(options: &Options) -> Vec<String> {
    options.iter().map(|(name, (ty, value))| format!("{name}={}", option_text(ty, value))).collect()
}

/// `OPTIONS(…)` on lines of its own, or nothing.
fn options_text(options: &Options) -> String {
    if options.is_empty() { String::new() } else { format!("\nOPTIONS(\n  {}\n)", option_list(options).join(",\n  ")) }
}

fn column_options_text(ColumnSchema { options, .. }: &ColumnSchema) -> String {
    if options.is_empty() { String::new() } else { format!(" OPTIONS({})", option_list(options).join(", ")) }
}

fn column_text(column: &ColumnSchema) -> String {
    let default = column.default.as_ref().map_or(String::new(), |default| format!(" DEFAULT {default}"));
    let not_null = if column.required { " NOT NULL" } else { "" };
    let (name, ty) = (quote_identifier(&column.name), type_text(&column.ty, &column.rules, true));
    format!("{name} {ty}{default}{not_null}{}", column_options_text(column))
}

fn name_text(name: &TableName, naming: Naming) -> String {
    if naming == Naming::Full {
        format!("`{}`", dotted(name))
    } else {
        format!("`{}.{}`", name.dataset.dataset, name.table)
    }
}

fn key_text(key: &Key, naming: Naming) -> String {
    let own = name_list(key.columns.iter());
    let Some((table, columns)) = &key.references else { return format!("PRIMARY KEY ({own}) NOT ENFORCED") };
    let (name, table, columns) = (quote_identifier(&key.name), name_text(table, naming), name_list(columns.iter()));
    format!("CONSTRAINT {name} FOREIGN KEY ({own}) REFERENCES {table}({columns}) NOT ENFORCED")
}

/// The expression after PARTITION BY.
pub fn partitioning_text(table: &Table) -> Option<String> {
    let name = |column: usize| quote_identifier(&table.columns[column].name);
    let (key, ty, unit) = match *table.partitioning.as_ref()? {
        Partitioning::Ingestion { unit } => ("_PARTITIONTIME".into(), &Type::Timestamp, unit),
        Partitioning::Time { column, unit } => (name(column), &table.columns[column].ty, unit),
        Partitioning::Range { column, start, end, step } => {
            return Some(format!("RANGE_BUCKET({}, GENERATE_ARRAY({start}, {end}, {step}))", name(column)));
        }
    };
    Some(match (ty, unit) {
        (Type::Date, TimeUnit::Day) => key,
        (_, TimeUnit::Day) => format!("DATE({key})"),
        _ => format!("{ty}_TRUNC({key}, {})", format!("{unit:?}").to_uppercase()),
    })
}

pub fn table_text(table: &Table, naming: Naming) -> String {
    let name = name_text(&table.name, naming);
    let mut clauses = partitioning_text(table).map_or(String::new(), |key| format!("\nPARTITION BY {key}"));
    if !table.clustering.is_empty() {
        clauses += &format!("\nCLUSTER BY {}", name_list(table.clustering.iter().map(|key| &table.columns[*key].name)));
    }
    let mut options = table.options.clone();
    let keyword = match &table.kind {
        TableKind::View { sql, .. } => {
            let columns =
                table.columns.iter().map(|column| quote_identifier(&column.name) + &column_options_text(column));
            return format!(
                "CREATE VIEW {name} ({}){}\nAS {sql};",
                columns.collect::<Vec<_>>().join(", "),
                options_text(&options)
            );
        }
        TableKind::Materialized(view) => {
            return format!("CREATE MATERIALIZED VIEW {name}{clauses}{}\nAS {};", options_text(&options), view.sql);
        }
        TableKind::External(external) if naming == Naming::Full => {
            let uris = external.uris.iter().map(|uri| uri.as_str().into()).collect();
            let uris = literal(&Type::array(Type::String), &tabquery_columns::Value::Array(uris));
            let reading: serde_json::Value = serde_json::from_str(&external.reading).unwrap_or_default();
            for (name, value) in reading.as_object().into_iter().flatten() {
                let is_default = [serde_json::json!(null), false.into(), serde_json::json!([])].contains(value);
                let words =
                    name.chars().map(|letter| if letter.is_uppercase() { format!("_{letter}") } else { letter.into() });
                options.extend(
                    (!is_default)
                        .then(|| (words.collect::<String>().to_lowercase(), (Type::String, value.to_string()))),
                );
            }
            options.insert("uris".into(), (Type::String, uris));
            "EXTERNAL TABLE"
        }
        _ => "TABLE",
    };
    let elements = table.columns.iter().map(column_text).chain(table.keys.iter().map(|key| key_text(key, naming)));
    format!(
        "CREATE {keyword} {name}\n(\n  {}\n){clauses}{};",
        elements.collect::<Vec<_>>().join(",\n  "),
        options_text(&options)
    )
}

pub fn schema_text(dataset: &Dataset, naming: Naming) -> String {
    let (name, options) = (&dataset.name, options_text(&dataset.options));
    match naming {
        Naming::Full => format!("CREATE SCHEMA `{}.{}`{options};", name.project, name.dataset),
        Naming::Portable => format!("CREATE SCHEMA IF NOT EXISTS `{}`{options};", name.dataset),
    }
}

fn mentions(sql: &str, name: &str) -> bool {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    sql.match_indices(name)
        .any(|(at, _)| !sql[..at].ends_with(is_in_word) && !sql[at + name.len()..].starts_with(is_in_word))
}

/// A script for the dataset and everything in it. Each object comes after those that it names.
pub fn dataset_script(dataset: &Dataset) -> String {
    let mut script = vec![schema_text(dataset, Naming::Portable)];
    let mut waiting: Vec<(i64, &str, String, String)> = Vec::new();
    for table in dataset.tables.values() {
        let text = table_text(table, Naming::Portable);
        let referenced: Vec<&str> =
            table.keys.iter().filter_map(|key| Some(&*key.references.as_ref()?.0.table)).collect();
        let uses = match &table.kind {
            TableKind::View { sql, .. } => sql.clone(),
            TableKind::Materialized(view) => view.sql.clone(),
            _ => referenced.join(","),
        };
        if uses.is_empty() { script.push(text) } else { waiting.push((table.created, &table.name.table, uses, text)) }
    }
    for routine in dataset.routines.values() {
        waiting.push((
            routine.created,
            &routine.name.table,
            routine.definition.clone(),
            format!("{};", routine.definition),
        ));
    }
    waiting.sort();
    while !waiting.is_empty() {
        let is_ready = |at: &usize| {
            !waiting.iter().enumerate().any(|(other, (_, name, ..))| other != *at && mentions(&waiting[*at].2, name))
        };
        // Names that only look like uses can form a cycle, and then the oldest goes first.
        let next = (0..waiting.len()).find(is_ready).unwrap_or(0);
        script.push(waiting.remove(next).3);
    }
    script.join("\n\n") + "\n"
}
