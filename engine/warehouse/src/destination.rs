//! Writing rows with a schema of their own into a table that may exist, by BigQuery's dispositions.

use crate::names::{self, already_exists};
use crate::schema::fields_of;
use crate::session::Session;
use serde::{Deserialize, Serialize};
use tabquery_columns::{Batch, Error, Result};
use tabquery_expressions::Evaluator;
use tabquery_formats::{Conformer, name_key};
use tabquery_storage::{ColumnSchema, DatasetName, Partition, Table, TableKind, TableName, TableWriter};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum WriteDisposition {
    #[serde(rename = "WRITE_APPEND")]
    Append,
    #[serde(rename = "WRITE_EMPTY")]
    Empty,
    /// Replaces the schema too.
    #[serde(rename = "WRITE_TRUNCATE")]
    Truncate,
    #[serde(rename = "WRITE_TRUNCATE_DATA")]
    TruncateData,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CreateDisposition {
    CreateIfNeeded,
    CreateNever,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SchemaUpdate {
    AllowFieldAddition,
    AllowFieldRelaxation,
}

pub struct Destination {
    pub name: TableName,
    /// What follows the `$` of a name that means one partition.
    pub partition: Option<String>,
    pub write: WriteDisposition,
    pub create: CreateDisposition,
    pub updates: Vec<SchemaUpdate>,
    pub ignores_unknown: bool,
}

/// Takes rows in the source's schema.
pub struct Sink {
    writer: TableWriter,
    conformer: Conformer,
    /// For each column that the source lacks and that has a default, by its position in the table.
    defaults: Vec<(usize, Evaluator)>,
    pub rows: u64,
}

impl Sink {
    pub async fn push(&mut self, batch: &Batch) -> Result<()> {
        self.rows += batch.rows as u64;
        let mut rows = self.conformer.apply(batch)?;
        for (at, default) in &mut self.defaults {
            rows.columns[*at] = default.run(&Batch::new(rows.rows, Vec::new()))?;
        }
        self.writer.push(rows).await
    }

    pub async fn finish(self) -> Result<Table> {
        self.writer.finish().await
    }
}

impl Destination {
    pub fn new(name: TableName, write: WriteDisposition) -> Destination {
        Destination {
            name,
            partition: None,
            write,
            create: CreateDisposition::CreateIfNeeded,
            updates: Vec::new(),
            ignores_unknown: false,
        }
    }

    /// `[[project.]dataset.]table[$partition]`.
    pub fn parse(text: &str, default: &DatasetName, write: WriteDisposition) -> Result<Destination> {
        let (table, partition) =
            text.split_once('$').map_or((text, None), |(table, id)| (table, Some(id.replace('`', ""))));
        Ok(Destination { partition, ..Destination::new(names::parse_table(table, default)?, write) })
    }

    fn partition_in(&self, table: &Table) -> Result<Option<Partition>> {
        let Some(id) = &self.partition else { return Ok(None) };
        let partitioning = table.partitioning.as_ref().ok_or_else(|| {
            Error::invalid(format!("{} is not partitioned, so its name cannot end in ${id}", self.name))
        })?;
        let partition = partitioning.partition_named(id);
        partition
            .map(Some)
            .ok_or_else(|| Error::invalid(format!("{id} is not the name of a partition of {}", self.name)))
    }

    /// Puts what a [`Sink`] made in the catalog.
    pub fn store(&self, session: &mut Session, table: Table) -> Result<()> {
        match self.write {
            WriteDisposition::Append if session.catalog.find(&self.name).is_some() => {
                session.catalog.put_appended(table)
            }
            _ => session.catalog.put_table(table),
        }
    }

    /// The table as it is, if there is one and it may be written.
    pub fn existing(&self, session: &Session) -> Result<Option<Table>> {
        session.catalog.dataset(&self.name.dataset)?;
        if self.create == CreateDisposition::CreateIfNeeded && session.catalog.find(&self.name).is_none() {
            return Ok(None);
        }
        let table = session.catalog.table(&self.name)?;
        if table.kind != TableKind::Table || table.is_snapshot() {
            return Err(Error::invalid(format!(
                "{} is not allowed for this operation because it is not a base table",
                self.name
            )));
        }
        let only = self.partition_in(table)?;
        if self.write == WriteDisposition::Empty
            && table.chunks.iter().any(|chunk| only.is_none_or(|only| chunk.partition == only))
        {
            return Err(already_exists("Table", &self.name));
        }
        Ok(Some(Table::clone(table)))
    }

    /// Whether rows have to fit the columns that `table` has now.
    pub fn keeps_schema_of(&self, table: &Table) -> bool {
        (self.write != WriteDisposition::Truncate || self.partition.is_some()) && !table.columns.is_empty()
    }

    /// Starts to write rows with `columns`. `blank` is the table to make if there is none, less its columns.
    pub fn open(
        &self,
        session: &Session,
        columns: &[ColumnSchema],
        blank: &dyn Fn(&[ColumnSchema]) -> Result<Table>,
    ) -> Result<Sink> {
        let mut table = match self.existing(session)? {
            None => blank(columns)?,
            Some(table) if self.keeps_schema_of(&table) => self.updated(table, columns)?,
            Some(table) => with_columns(table, columns)?,
        };
        let only = self.partition_in(&table)?;
        if matches!(self.write, WriteDisposition::Truncate | WriteDisposition::TruncateData) {
            table.chunks.retain(|chunk| only.is_some_and(|only| chunk.partition != only));
        }
        names::check_table(&table.name)?;
        names::check_columns(&table.columns)?;
        let conformer = Conformer::new(&fields_of(columns), &fields_of(&table.columns), self.ignores_unknown)?;
        let mut defaults = Vec::new();
        for (at, own) in table.columns.iter().enumerate().filter(|(_, own)| own.default.is_some()) {
            if !columns.iter().any(|given| name_key(&given.name) == name_key(&own.name)) {
                defaults.push((at, Evaluator::new(&session.default_of(own)?, &[], &session.environment)?));
            }
        }
        let mut writer = TableWriter::new(table, session.now(), &session.task);
        only.inspect(|only| writer.confine_to(*only));
        Ok(Sink { writer, conformer, defaults, rows: 0 })
    }

    fn updated(&self, mut table: Table, columns: &[ColumnSchema]) -> Result<Table> {
        if self.updates.contains(&SchemaUpdate::AllowFieldRelaxation) {
            for own in &mut table.columns {
                own.required &=
                    columns.iter().any(|given| given.required && given.name.eq_ignore_ascii_case(&own.name));
            }
        }
        if self.updates.contains(&SchemaUpdate::AllowFieldAddition) {
            for given in columns {
                if table.column_position(&given.name).is_none() {
                    table.add_column(ColumnSchema { required: false, ..given.clone() })?;
                }
            }
        }
        Ok(table)
    }
}

/// The table with other columns, among which those that partition and cluster it must be.
fn with_columns(mut table: Table, columns: &[ColumnSchema]) -> Result<Table> {
    table.keys.clear();
    let old = std::mem::replace(&mut table.columns, columns.to_vec());
    let keys =
        table.partitioning.iter_mut().filter_map(|partitioning| partitioning.column_mut()).chain(&mut table.clustering);
    for key in keys {
        let ColumnSchema { name, ty, .. } = &old[*key];
        *key = columns
            .iter()
            .position(|column| column.name.eq_ignore_ascii_case(name) && column.ty == *ty)
            .ok_or_else(|| {
                Error::invalid(format!(
                    "The table is partitioned or clustered by {name} {ty}, which the new schema lacks"
                ))
            })?;
    }
    Ok(table)
}
