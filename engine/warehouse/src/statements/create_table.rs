//! CREATE TABLE, empty, from a query or from another table.

use super::Outcome;
use super::drop::kind_of;
use crate::names::{self, already_exists};
use crate::schema::{columns_of, fields_of, fields_of_query, with_named_fields};
use crate::session::Session;
use tabquery_columns::{Error, Field, Result, Span, Type, fail};
use tabquery_storage::{ColumnSchema, Origin, Table, TableKind, TableName, TableWriter};
use tabquery_syntax::ast::{CreateTable, ObjectKind, OnConflict, Path, Query, TableSource};

/// A query's columns as those of a table or view, where each needs a name of its own.
pub fn columns_of_query(fields: &[Field], statement: &str, span: Span) -> Result<Vec<ColumnSchema>> {
    let mut seen = std::collections::HashSet::new();
    for (field, number) in fields.iter().zip(1..) {
        if field.name.is_empty() {
            fail!(at span, "{statement} columns must be named, but column {number} has no name");
        }
        if !seen.insert(field.name.to_lowercase()) {
            fail!(at span, "{statement} has columns with duplicate name {}", field.name);
        }
    }
    Ok(columns_of(
        &fields.iter().map(|field| Field::new(&field.name, with_named_fields(&field.ty))).collect::<Vec<_>>(),
    ))
}

impl Session {
    /// Whether to go on and make an object of `kind` called `name`.
    pub(super) fn may_create(
        &self,
        name: &TableName,
        kind: ObjectKind,
        on_conflict: OnConflict,
        span: Span,
    ) -> Result<bool> {
        names::check_table(name).and_then(|()| self.catalog.dataset(&name.dataset)).map_err(|error| error.at(span))?;
        match (self.catalog.find(name).map(|table| kind_of(table)), on_conflict) {
            (None, _) => Ok(true),
            (Some(_), OnConflict::Skip) => Ok(false),
            (Some(_), OnConflict::Fail) => Err(already_exists("Table", name).at(span)),
            (Some((existing, _)), OnConflict::Replace) if existing == kind => Ok(true),
            (Some((_, words)), OnConflict::Replace) => {
                Err(Error::invalid(format!("{name} is not allowed for this operation because it is currently {words}"))
                    .at(span))
            }
        }
    }

    pub(super) async fn create_table(&mut self, create: &CreateTable) -> Result<Outcome> {
        let name = self.new_name(&create.name, create.temporary)?;
        let (statement_type, kind) = match create.source {
            TableSource::Query(_) | TableSource::Like { query: Some(_), .. } => {
                ("CREATE_TABLE_AS_SELECT", ObjectKind::Table)
            }
            TableSource::External(_) => ("CREATE_EXTERNAL_TABLE", ObjectKind::ExternalTable),
            TableSource::Clone { snapshot: true, .. } => ("CREATE_SNAPSHOT_TABLE", ObjectKind::SnapshotTable),
            _ => ("CREATE_TABLE", ObjectKind::Table),
        };
        if self.may_create(&name, kind, create.on_conflict, create.name.span)? {
            let table = match &create.source {
                TableSource::Query(query) => self.table_from_query(name, create, query).await?,
                TableSource::External(None) => self.external_table(name, create).await?,
                TableSource::External(Some(hive)) => self.hive_table(name, create, hive)?,
                TableSource::Like { table, query } => {
                    let table = self.modelled_on(table, None, name, create)?;
                    match query {
                        Some(query) => {
                            self.append(
                                table.clone(),
                                self.binder().bind_query_into(query, &fields_of(&table.columns))?,
                            )
                            .await?
                            .0
                        }
                        None => table,
                    }
                }
                TableSource::Copy(table) => self.modelled_on(table, None, name, create)?,
                TableSource::Clone { table, system_time, .. } => {
                    let time =
                        system_time.as_ref().map(|time| self.constant(time, "FOR SYSTEM_TIME AS OF", &Type::Timestamp));
                    let time = time.map(|time| {
                        time?.as_int().ok_or_else(|| Error::query("FOR SYSTEM_TIME AS OF must not be null"))
                    });
                    self.modelled_on(table, time.transpose()?, name, create)?
                }
                TableSource::Empty => {
                    self.defined_table(name, self.defined_columns(&create.definition.columns)?, &create.definition)?
                }
            };
            self.catalog.put_table(table)?;
        }
        Ok(Outcome::of(statement_type))
    }

    /// A table made by LIKE, COPY or CLONE. It shares the other's chunks, so it is free whatever its size.
    fn modelled_on(&self, path: &Path, time: Option<i64>, name: TableName, create: &CreateTable) -> Result<Table> {
        let current = self.catalog.table(&self.table_name(path)?).map_err(|error| error.at(path.span))?;
        if current.kind != TableKind::Table {
            fail!(at path.span, "{} cannot be copied, because it is {}", current.name, kind_of(current).1);
        }
        let source = time
            .map_or(Ok(current.clone()), |time| self.version_at(current, time))
            .map_err(|error| error.at(path.span))?;
        let definition = &create.definition;
        let is_like = matches!(create.source, TableSource::Like { .. });
        let has_layout = definition.partition_by.is_some() || !definition.cluster_by.is_empty();
        if !definition.columns.is_empty() || has_layout && !is_like {
            fail!(at create.name.span, "A table takes its columns from the one that it is made from, and a copy its layout too");
        }
        let layout = tabquery_syntax::ast::TableDefinition { options: Vec::new(), ..definition.clone() };
        let mut table = self.defined_table(name, source.columns.clone(), &layout)?;
        table.partitioning = table.partitioning.or(source.partitioning.clone());
        if table.clustering.is_empty() {
            table.clustering = source.clustering.clone();
        }
        table.keys = source.keys.clone();
        table.options.extend(source.options.clone().into_iter().filter(|(name, _)| name != "expiration_timestamp"));
        table.chunks = if is_like { Vec::new() } else { source.chunks.clone() };
        if let TableSource::Clone { snapshot, .. } = create.source {
            table.origin =
                Some(Origin { table: source.name.clone(), time: time.unwrap_or(self.now()), is_snapshot: snapshot });
            // A snapshot keeps its rows, however old they get.
            table.options.retain(|name, _| !snapshot || name != super::PARTITION_EXPIRATION);
        }
        self.set_table_options(&mut table, &definition.options).map(|()| table)
    }

    async fn table_from_query(&mut self, name: TableName, create: &CreateTable, query: &Query) -> Result<Table> {
        let mut columns = self.defined_columns(&create.definition.columns)?;
        let plan = if columns.is_empty() {
            let plan = self.binder().bind_query(query)?;
            columns = columns_of_query(&fields_of_query(&plan), "CREATE TABLE", query.span)?;
            plan
        } else {
            self.binder().bind_query_into(query, &fields_of(&columns))?
        };
        let table = self.defined_table(name, columns, &create.definition)?;
        if table.partitioning.as_ref().is_some_and(|partitioning| partitioning.column().is_none()) {
            fail!(at query.span, "A table that is partitioned by ingestion time cannot be made from a query");
        }
        Ok(self.append(table, plan).await?.0)
    }

    /// Runs `plan`, whose columns are the table's. Gives the table's next version, and the number of rows added.
    pub async fn append(&mut self, table: Table, plan: tabquery_plan::Query) -> Result<(Table, u64)> {
        let mut rows = self.execute(plan)?;
        let (mut writer, mut count) = (TableWriter::new(table, self.now(), &self.task), 0);
        while let Some(batch) = rows.next().await? {
            count += batch.rows as u64;
            writer.push(batch).await?;
        }
        Ok((writer.finish().await?, count))
    }
}
