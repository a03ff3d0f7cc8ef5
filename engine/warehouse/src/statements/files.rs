//! LOAD DATA, EXPORT DATA and CREATE EXTERNAL TABLE, over the file store.

use super::Outcome;
use super::settings::TABLE_OPTIONS_NOT_BUILT;
use crate::destination::{Destination, WriteDisposition};
use crate::export::write_file;
use crate::files::{self, infer};
use crate::load::Load;
use crate::names::{self, already_exists};
use crate::options::{DESCRIPTIVE, OptionList, missing};
use crate::request::to_json;
use crate::result::Rows;
use crate::schema::columns_of;
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Error, Result, Span, fail};
use tabquery_formats::{FileWriter, Format, ReadOptions, WriteOptions};
use tabquery_storage::{ColumnSchema, External, FileBuilder, Table, TableKind, TableName};
use tabquery_syntax::ast::{CreateTable, LoadData, OptionEntry, Query};

const READING_NOT_BUILT: [&str; 8] = [
    "column_name_character_map",
    "decimal_target_types",
    "enable_logical_types",
    "hive_partition_uri_prefix",
    "json_extension",
    "reference_file_schema_uri",
    "require_hive_partition_filter",
    "source_column_match",
];

/// Takes the options that say which files to read, and how.
fn take_reading(list: &mut OptionList, span: Span) -> Result<(Vec<String>, ReadOptions)> {
    let uris = list.texts("uris")?;
    uris.first().ok_or_else(|| missing("uris", span))?;
    uris.iter().try_for_each(|uri| files::check_uri(uri, 1))?;
    let format = list.text("format")?.ok_or_else(|| missing("format", span))?;
    Format::from_name(&format)?;
    // A file shows by itself whether it is zipped.
    if list.text("compression")?.is_some_and(|name| !["GZIP", "NONE"].contains(&name.to_uppercase().as_str())) {
        fail!(at span, "The compression must be GZIP or NONE");
    }
    for always_on in ["enable_list_inference", "enum_as_string", "preserve_ascii_control_characters"] {
        if list.flag(always_on)? == Some(false) {
            return Err(Error::unsupported(format_args!("{always_on} = FALSE")).at(span));
        }
    }
    let reading = ReadOptions {
        format: Some(format),
        skip_leading_rows: list.count("skip_leading_rows")?.map(|rows| usize::try_from(rows).unwrap_or(usize::MAX)),
        field_delimiter: list.text("field_delimiter")?,
        quote: list.text("quote")?,
        allow_quoted_newlines: list.flag("allow_quoted_newlines")?,
        allow_jagged_rows: list.flag("allow_jagged_rows")?.unwrap_or(false),
        ignore_unknown_values: list.flag("ignore_unknown_values")?.unwrap_or(false),
        max_bad_records: list.count("max_bad_records")?.unwrap_or(0),
        null_marker: list.text("null_marker")?,
        null_markers: list.texts("null_markers")?,
        encoding: list.text("encoding")?,
        decimal_separator: list.text("decimal_separator")?,
        date_format: list.text("date_format")?,
        datetime_format: list.text("datetime_format")?,
        time_format: list.text("time_format")?,
        timestamp_format: list.text("timestamp_format")?,
        time_zone: list.text("time_zone")?,
        is_from_objects: false,
    };
    Ok((uris, reading))
}

impl Session {
    pub(super) async fn load_data(&mut self, load: &LoadData, span: Span) -> Result<Outcome> {
        let mut list = OptionList::new(self, &load.files)?;
        let (uris, mut reading) = take_reading(&mut list, span)?;
        list.finish(&READING_NOT_BUILT)?;
        let files = files::required(&self.catalog, &uris)?;

        let definition = &load.definition;
        let name = match load.temporary {
            true => self.new_name(&load.table, true)?,
            false => self.table_name(&load.table)?,
        };
        let write = if load.overwrite { WriteDisposition::Truncate } else { WriteDisposition::Append };
        let mut destination =
            Destination { ignores_unknown: reading.ignore_unknown_values, ..Destination::new(name.clone(), write) };
        let existing = destination.existing(self).map_err(|error| error.at(load.table.span))?;
        let columns = match existing.as_ref().filter(|table| destination.keeps_schema_of(table)) {
            _ if !definition.columns.is_empty() => Some(self.defined_columns(&definition.columns)?),
            Some(table) => Some(table.columns.clone()),
            None if files.len() > 1 || self.is_dry_run => {
                Some(columns_of(&infer::common_fields(&files, &reading, &self.task).await?))
            }
            None => None,
        };

        let has_layout =
            definition.partition_by.is_some() || !definition.cluster_by.is_empty() || !definition.options.is_empty();
        if let Some(mut table) = existing.filter(|_| has_layout) {
            if load.overwrite {
                self.catalog.remove_table(&name)?;
            } else {
                let layout = tabquery_syntax::ast::TableDefinition { options: Vec::new(), ..definition.clone() };
                let asked = self.defined_table(name.clone(), table.columns.clone(), &layout)?;
                let differs = (asked.partitioning.is_some() && asked.partitioning != table.partitioning)
                    || (!asked.clustering.is_empty() && asked.clustering != table.clustering);
                if differs {
                    fail!(at load.table.span, "The partitioning and clustering must be those that the table has");
                }
                self.set_table_options(&mut table, &definition.options)?;
                self.catalog.put_table(Table { modified: self.now(), ..table })?;
            }
        }

        for file in files.iter().filter(|file| file.stored.size > 0 || files.len() == 1) {
            let blank = &|columns: &[ColumnSchema]| self.defined_table(name.clone(), columns.to_vec(), definition);
            let table = match &columns {
                Some(columns) if self.is_dry_run => destination.open(self, columns, blank)?.finish().await?,
                _ => {
                    let load =
                        Load { destination: &destination, reading: &reading, columns: columns.as_deref(), blank };
                    let loaded = load.run(self, file.open(&self.task)).await.map_err(|error| file.blame(error))?;
                    reading.max_bad_records -= loaded.report.bad_records;
                    loaded.table
                }
            };
            destination.store(self, table)?;
            destination.write = WriteDisposition::Append;
        }
        Ok(Outcome::of("LOAD_DATA"))
    }

    pub(super) async fn export_data(&mut self, options: &[OptionEntry], query: &Query, span: Span) -> Result<Outcome> {
        let mut list = OptionList::new(self, options)?;
        let pattern = list.text("uri")?.ok_or_else(|| missing("uri", span))?;
        let format = list.text("format")?.ok_or_else(|| missing("format", span))?;
        let is_csv = Format::from_name(&format)? == Format::Csv;
        let writing = WriteOptions {
            format,
            compression: list.text("compression")?,
            header: list.flag("header")?.or(is_csv.then_some(false)),
            field_delimiter: list.text("field_delimiter")?,
            escape_formulas: Some(false),
        };
        let overwrites = list.flag("overwrite")?.unwrap_or(false);
        list.finish(&["use_avro_logical_types"])?;
        files::check_uri(&pattern, 1)?;
        if !pattern.contains('*') {
            fail!(at span, "Invalid uri specification. Option 'uri' value must be a wild card URI, such as gs://bucket/name-*.csv");
        }
        if let Some(file) = files::matching(&self.catalog, &pattern).first().filter(|_| !overwrites) {
            return Err(already_exists("File", format_args!("{}. Set overwrite = TRUE to replace it.", file.uri)));
        }
        let rows = self.select(query)?;
        self.store_rows(rows, pattern.replace('*', "000000000000"), &writing).await?;
        Ok(Outcome::of("EXPORT_DATA"))
    }

    /// Writes `rows` as one file of the file store, and counts them.
    pub(super) async fn store_rows(&mut self, rows: Rows, uri: String, writing: &WriteOptions) -> Result<u64> {
        let (writer, mut file) = (FileWriter::new(&rows.fields, writing)?, FileBuilder::default());
        let count = write_file(rows, writer, &self.task, async |piece| file.append(&piece)).await?;
        let file = Rc::new(file.finish(self.now()));
        Rc::make_mut(&mut self.catalog.files).insert(uri, file);
        Ok(count)
    }

    pub(super) async fn external_table(&self, name: TableName, create: &CreateTable) -> Result<Table> {
        let mut list = OptionList::new(self, &create.definition.options)?;
        let (uris, reading) = take_reading(&mut list, create.name.span)?;
        let options = list.keep(&DESCRIPTIVE)?;
        list.finish(
            &[&READING_NOT_BUILT[..], &TABLE_OPTIONS_NOT_BUILT, &["expiration_timestamp", "max_staleness"]].concat(),
        )?;
        let mut columns = self.external_columns(create)?;
        if columns.is_empty() {
            columns =
                columns_of(&infer::common_fields(&files::required(&self.catalog, &uris)?, &reading, &self.task).await?);
        }
        names::check_columns(&columns)?;
        let kind =
            TableKind::External(External { uris, reading: to_json(&reading)?, location: None, compression: None });
        Ok(Table { kind, options, ..Table::new(name, columns, self.now()) })
    }

    pub(super) fn external_columns(&self, create: &CreateTable) -> Result<Vec<ColumnSchema>> {
        let definition = &create.definition;
        let has_defaults = definition.columns.iter().any(|column| column.default.is_some());
        if definition.partition_by.is_some()
            || !definition.cluster_by.is_empty()
            || !definition.constraints.is_empty()
            || has_defaults
        {
            fail!(at create.name.span, "An external table cannot have PARTITION BY, CLUSTER BY, keys or default values");
        }
        self.defined_columns(&definition.columns)
    }
}
