//! Files into tables: the load job, and what it shares with LOAD DATA.

use crate::database::Shared;
use crate::destination::{CreateDisposition, Destination, SchemaUpdate, Sink, WriteDisposition};
use crate::jobs::JobRecord;
use crate::layout::Layout;
use crate::names;
use crate::request::{LoadRequest, QueryRequest, Rest, parse_rest, to_json};
use crate::schema::{FieldSchema, columns_of, wanted_of};
use crate::session::Session;
use serde::Serialize;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Error, Result};
use tabquery_formats::{Event, HostInput, ReadOptions, Reader, Report, Selection, Source, binary_format};
use tabquery_storage::{ColumnSchema, Table};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    table: String,
    schema: Vec<FieldSchema>,
    row_count: u64,
    elapsed_ms: f64,
    #[serde(flatten)]
    report: Report,
}

pub struct Loaded {
    pub table: Table,
    pub rows: u64,
    pub report: Report,
}

pub struct Load<'a> {
    pub destination: &'a Destination,
    pub reading: &'a ReadOptions,
    /// The file's columns. They are detected if `None`.
    pub columns: Option<&'a [ColumnSchema]>,
    /// Makes the table if there is none.
    pub blank: &'a dyn Fn(&[ColumnSchema]) -> Result<Table>,
}

impl Load<'_> {
    /// Gives the table's next version, which the caller puts in the catalog.
    pub async fn run(&self, session: &Session, source: Rc<dyn Source>) -> Result<Loaded> {
        // A file with a schema of its own is read by it, so that the columns it lacks can get their defaults.
        let mut columns = self.columns;
        if let Some(table) = session.catalog.find(&self.destination.name)
            && columns == Some(&table.columns)
            && table.columns.iter().any(|column| column.default.is_some())
            && binary_format(&source.read(0, 128, false).await?)?.is_some()
        {
            columns = None;
        }
        let wanted = columns.map(wanted_of);
        let selection = Selection { wanted: wanted.as_deref(), ..Selection::default() };
        let mut reader = Reader::open(source, self.reading, selection, &session.task).await?;
        let mut sink: Option<Sink> = None;
        while let Some(event) = reader.next().await? {
            match (event, &mut sink) {
                (Event::Rows(batch), Some(sink)) => sink.push(&batch).await?,
                (Event::Rows(_), None) => break,
                (Event::Start(fields), _) => {
                    let detected = columns_of(&fields);
                    sink = Some(self.destination.open(session, columns.unwrap_or(&detected), self.blank)?);
                }
            }
        }
        let sink = sink.ok_or_else(|| Error::internal("a reader gave no schema"))?;
        Ok(Loaded { rows: sink.rows, table: sink.finish().await?, report: reader.report })
    }
}

pub async fn load(shared: Rc<Shared>, request: LoadRequest, task: Task) -> Result<String> {
    let started = task.now_ms();
    let (layout, reading): (Rest, Rest) =
        request.rest.into_iter().partition(|(name, _)| Layout::OPTIONS.contains(&name.as_str()));
    let (layout, reading): (Layout, ReadOptions) = (parse_rest(&layout)?, parse_rest(&reading)?);
    let mut session = Session::new(shared, &QueryRequest::default(), task.clone())?;
    let write = request.write_disposition.unwrap_or(WriteDisposition::Append);
    let destination = Destination {
        create: request.create_disposition.unwrap_or(CreateDisposition::CreateIfNeeded),
        updates: request.schema_update_options,
        ignores_unknown: reading.ignore_unknown_values,
        ..Destination::parse(&request.table, &session.default_dataset, write)?
    };
    let existing = destination.existing(&session)?.filter(|table| destination.keeps_schema_of(table));
    let columns = match (&request.schema, existing) {
        (Some(schema), _) => Some(schema.to_columns()?),
        (None, Some(table))
            if !request.autodetect && !destination.updates.contains(&SchemaUpdate::AllowFieldAddition) =>
        {
            let may_relax = destination.updates.contains(&SchemaUpdate::AllowFieldRelaxation);
            Some(
                table
                    .columns
                    .into_iter()
                    .map(|column| ColumnSchema { required: column.required && !may_relax, ..column })
                    .collect(),
            )
        }
        (None, _) => None,
    };
    columns.as_deref().map(names::check_columns).transpose()?;

    let blank = &|columns: &[ColumnSchema]| layout.table(&session, &destination.name, columns);
    let load = Load { destination: &destination, reading: &reading, columns: columns.as_deref(), blank };
    let loaded = load.run(&session, HostInput::of(&task)).await;
    session.log_job(JobRecord { error: loaded.as_ref().err().cloned(), ..JobRecord::default() });
    let Loaded { table, rows, report } = loaded?;
    let schema = FieldSchema::of_columns(&table.columns);
    destination.store(&mut session, table)?;
    session.commit().await?;
    let table = names::dotted(&destination.name);
    to_json(&Reply { table, schema, row_count: rows, elapsed_ms: task.now_ms() - started, report })
}
