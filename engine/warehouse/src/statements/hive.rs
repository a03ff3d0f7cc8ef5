//! Hive's external tables: a folder of files that INSERT can write. This is the one extension to GoogleSQL.

use crate::files::{self, external::files_of};
use crate::names;
use crate::request::{self, to_json};
use crate::result::Rows;
use crate::schema::fields_of;
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Error, Result, fail};
use tabquery_formats::{FileWriter, ReadOptions, WriteOptions};
use tabquery_storage::{External, Table, TableKind, TableName};
use tabquery_syntax::ast::{CreateTable, HiveStorage};

const DEFAULT_DELIMITER: &str = "\u{1}";
const PARQUET: &str = "PARQUET";

fn writing(external: &External) -> WriteOptions {
    WriteOptions { format: PARQUET.into(), compression: external.compression.clone(), ..WriteOptions::default() }
}

impl Session {
    pub(super) fn hive_table(&self, name: TableName, create: &CreateTable, hive: &HiveStorage) -> Result<Table> {
        let Some(location) = &hive.location else { fail!(at hive.span, "An external table needs a LOCATION") };
        let location = format!("{}/", location.trim_end_matches('/'));
        let pattern = format!("{location}*");
        files::check_uri(&pattern, 1).map_err(|error| error.at(hive.span))?;

        let mut reading = match &hive.stored_as {
            Some(format) if format.is(PARQUET) => {
                ReadOptions { format: Some(PARQUET.into()), ..ReadOptions::default() }
            }
            Some(format) if !format.is("TEXTFILE") => {
                return Err(Error::unsupported(format_args!("STORED AS {format}")).at(format.span));
            }
            _ => ReadOptions {
                format: Some("CSV".into()),
                skip_leading_rows: Some(0),
                field_delimiter: Some(hive.field_delimiter.as_deref().unwrap_or(DEFAULT_DELIMITER).into()),
                quote: Some(String::new()),
                null_marker: Some("\\N".into()),
                allow_jagged_rows: true,
                ignore_unknown_values: true,
                ..ReadOptions::default()
            },
        };
        let is_text = reading.field_delimiter.is_some();
        if !is_text && hive.field_delimiter.is_some() {
            fail!(at hive.span, "Parquet files have no field delimiter");
        }
        let mut compression = None;
        for (property, value) in &hive.properties {
            match property.name.to_lowercase().as_str() {
                "parquet.compress" | "parquet.compression" if !is_text => compression = Some(value.clone()),
                "serialization.null.format" if is_text => reading.null_marker = Some(value.clone()),
                "skip.header.line.count" if is_text => {
                    let Ok(count) = value.parse() else { fail!(at property.span, "{property} must be a whole number") };
                    reading.skip_leading_rows = Some(count);
                }
                _ => {
                    return Err(Error::unsupported(format_args!("the table property {property} for this format"))
                        .at(property.span));
                }
            }
        }

        let columns = self.external_columns(create)?;
        names::check_columns(&columns)?;
        let external =
            External { uris: vec![pattern], reading: to_json(&reading)?, location: Some(location), compression };
        // A codec that cannot be written is refused now, and not at the first INSERT.
        FileWriter::new(&fields_of(&columns), &writing(&external))?;
        let mut table = Table { kind: TableKind::External(external), ..self.new_table(name, columns)? };
        self.set_table_options(&mut table, &create.definition.options).map(|()| table)
    }

    /// Adds a file of `rows` to the table's folder, and counts them. With `overwrites`, it replaces the files there.
    pub async fn insert_into_files(
        &mut self,
        table: &Table,
        external: &External,
        rows: Rows,
        overwrites: bool,
    ) -> Result<u64> {
        let Some(location) = &external.location else {
            fail!("DML statements cannot modify the external table {}. Use EXPORT DATA to write files.", table.name);
        };
        if request::parse::<ReadOptions>(&external.reading)?.format.as_deref() != Some(PARQUET) {
            return Err(Error::unsupported("INSERT into a Hive table of text. Use STORED AS PARQUET, or EXPORT DATA"));
        }
        if overwrites {
            for file in files_of(external, &self.catalog)? {
                Rc::make_mut(&mut self.catalog.files).remove(&file.uri);
            }
        }
        let mut uris = (0..).map(|number| format!("{location}{number:06}_0.parquet"));
        let uri = uris.find(|uri| !self.catalog.files.contains_key(uri)).unwrap_or_default();
        self.store_rows(rows, uri, &writing(external)).await
    }
}
