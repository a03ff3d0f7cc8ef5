//! The columns and rows of each metadata view.

use super::{Metadata, field_paths, location, stored_bytes, table_type};
use crate::ddl::{self, Naming};
use crate::jobs::JobRecord;
use crate::options::text_option;
use crate::statements::RoutineFacts;
use std::rc::Rc;
use tabquery_binder::parse_routine;
use tabquery_columns::{MICROS_PER_DAY, Result, Value};
use tabquery_storage::{Chunk, Dataset, Options, Partitioning, Routine, Table, TableKind, TableName};

/// What may qualify a view's name.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Dataset,
    Region,
    Either,
    /// `dataset.__TABLES__`, which is free.
    Legacy,
}

type Row = Vec<Value>;

/// What a view has rows for.
pub enum Each {
    Dataset(fn(&Dataset) -> Vec<Row>),
    Table(fn(&Table, &Metadata) -> Vec<Row>),
    Routine(fn(&Routine) -> Result<Row>),
    Job(fn(&JobRecord, &str) -> Row),
}

pub struct View {
    pub name: &'static str,
    pub level: Level,
    /// Each is a STRING unless it has a type. `T3` stands for the three parts of a table's name.
    columns: &'static str,
    pub rows: Each,
}

/// Tables that make one piece of a view.
const PIECE_TABLES: usize = 64;
const LONG_TERM: i64 = 90 * MICROS_PER_DAY;
const NULL: Value = Value::Null;

impl View {
    pub fn row_type(&self) -> String {
        let columns = self.columns.replace("T3", "table_catalog; table_schema; table_name");
        let typed = columns
            .split("; ")
            .map(|column| if column.contains(' ') { column.into() } else { format!("{column} STRING") });
        format!("STRUCT<{}>", typed.collect::<Vec<String>>().join(", "))
    }
}

impl Each {
    /// The rows, some at a time so that the job can pause.
    pub fn pieces<'a>(&'a self, of: &'a Metadata) -> Box<dyn Iterator<Item = Result<Vec<Row>>> + 'a> {
        let datasets = of.datasets.iter();
        match self {
            Each::Dataset(rows) => Box::new(datasets.map(|dataset| Ok(rows(dataset)))),
            Each::Routine(row) => {
                Box::new(datasets.map(|dataset| dataset.routines.values().map(|each| row(each)).collect()))
            }
            Each::Job(row) => {
                let jobs = of.shared.jobs.borrow();
                let own = jobs.iter().filter(|_| of.project == of.shared.project);
                Box::new([Ok(own.map(|job| row(job, &of.project)).collect())].into_iter())
            }
            Each::Table(rows) => {
                let mut tables = datasets.flat_map(|dataset| dataset.tables.values()).peekable();
                Box::new(std::iter::from_fn(move || {
                    tables.peek()?;
                    Some(Ok(tables.by_ref().take(PIECE_TABLES).flat_map(|table| rows(table, of)).collect()))
                }))
            }
        }
    }
}

/// A row of anything that converts to a value, which may start with `name;` for the three parts of a name.
macro_rules! row {
    ($name:expr; $($value:expr),* $(,)?) => { [parts($name), row![$($value),*]].concat() };
    ($($value:expr),* $(,)?) => { vec![$(Value::from($value)),*] };
}

fn parts(name: &TableName) -> Row {
    row![&*name.dataset.project, &*name.dataset.dataset, &*name.table]
}

fn flag(holds: bool) -> &'static str {
    if holds { "YES" } else { "NO" }
}

pub static VIEWS: [View; 13] = [
    View {
        name: "__TABLES__",
        level: Level::Legacy,
        columns: "project_id; dataset_id; table_id; creation_time INT64; last_modified_time INT64; row_count INT64; \
                  size_bytes INT64; type INT64",
        rows: Each::Table(|table, _| {
            let code: i64 = match table.kind {
                TableKind::Table => 1,
                TableKind::View { .. } | TableKind::Materialized(_) => 2,
                TableKind::External(_) => 3,
            };
            let (created, modified) = (table.created.div_euclid(1000), table.modified.div_euclid(1000));
            vec![row![&table.name; created, modified, table.rows() as i64, table.logical_bytes() as i64, code]]
        }),
    },
    View {
        name: "SCHEMATA",
        level: Level::Region,
        columns: "catalog_name; schema_name; schema_owner; creation_time TIMESTAMP; last_modified_time TIMESTAMP; location; \
                  ddl; default_collation_name",
        rows: Each::Dataset(|dataset| {
            let (name, text) = (&dataset.name, ddl::schema_text(dataset, Naming::Full));
            vec![row![
                &*name.project,
                &*name.dataset,
                NULL,
                dataset.created,
                dataset.modified,
                location(dataset),
                text,
                NULL
            ]]
        }),
    },
    View {
        name: "SCHEMATA_OPTIONS",
        level: Level::Region,
        columns: "catalog_name; schema_name; option_name; option_type; option_value",
        rows: Each::Dataset(|dataset| options(row![&*dataset.name.project, &*dataset.name.dataset], &dataset.options)),
    },
    View {
        name: "TABLES",
        level: Level::Either,
        columns: "T3; table_type; managed_table_type; is_insertable_into; is_typed; creation_time TIMESTAMP; \
                  base_table_catalog; base_table_schema; base_table_name; snapshot_time_ms TIMESTAMP; ddl; default_collation_name",
        rows: Each::Table(|table, _| {
            let (is_native, origin) = (table.kind == TableKind::Table, table.origin.as_ref());
            let insertable = flag(is_native && !table.is_snapshot());
            vec![
                [
                    row![&table.name; table_type(table), is_native.then_some("NATIVE"), insertable, "NO", table.created],
                    origin.map_or(vec![NULL; 3], |origin| parts(&origin.table)),
                    row![origin.map(|origin| origin.time), ddl::table_text(table, Naming::Full), "NULL"],
                ]
                .concat(),
            ]
        }),
    },
    View {
        name: "TABLE_OPTIONS",
        level: Level::Either,
        columns: "T3; option_name; option_type; option_value",
        rows: Each::Table(|table, _| options(parts(&table.name), &table.options)),
    },
    View {
        name: "COLUMNS",
        level: Level::Either,
        columns: "T3; column_name; ordinal_position INT64; is_nullable; data_type; is_generated; generation_expression; \
                  is_stored; is_hidden; is_updatable; is_system_defined; is_partitioning_column; \
                  clustering_ordinal_position INT64; collation_name; column_default; rounding_mode",
        rows: Each::Table(columns),
    },
    View {
        name: "COLUMN_FIELD_PATHS",
        level: Level::Either,
        columns: "T3; column_name; field_path; data_type; description; collation_name; rounding_mode",
        rows: Each::Table(|table, _| {
            let paths =
                table.columns.iter().flat_map(|column| field_paths(column).into_iter().map(move |path| (column, path)));
            let each = paths.map(|(column, path)| {
                let (ty, rounding) =
                    (ddl::data_type(path.ty, path.rules), path.rules.rounds_half_even.then_some("ROUND_HALF_EVEN"));
                row![&table.name; &*column.name, path.path, ty, path.description, "NULL", rounding]
            });
            each.collect()
        }),
    },
    View {
        name: "VIEWS",
        level: Level::Either,
        columns: "T3; view_definition; check_option; use_standard_sql",
        rows: Each::Table(|table, _| match &table.kind {
            TableKind::View { sql, .. } => vec![row![&table.name; &**sql, NULL, "YES"]],
            _ => Vec::new(),
        }),
    },
    View {
        name: "MATERIALIZED_VIEWS",
        level: Level::Either,
        columns: "T3; last_refresh_time TIMESTAMP; refresh_watermark TIMESTAMP",
        rows: Each::Table(|table, _| match &table.kind {
            TableKind::Materialized(view) => {
                let refreshed = (!view.sources.is_empty()).then_some(view.refreshed);
                vec![row![&table.name; refreshed, refreshed]]
            }
            _ => Vec::new(),
        }),
    },
    View {
        name: "ROUTINES",
        level: Level::Either,
        columns: "specific_catalog; specific_schema; specific_name; routine_catalog; routine_schema; routine_name; \
                  routine_type; data_type; routine_body; routine_definition; external_language; is_deterministic; \
                  security_type; created TIMESTAMP; last_altered TIMESTAMP; ddl; connection",
        rows: Each::Routine(|routine| {
            let definition = parse_routine(routine, 0)?;
            let RoutineFacts { kind, is_javascript, body, result } = RoutineFacts::of(routine, &definition);
            let (language, form) = if is_javascript { (Some("JAVASCRIPT"), "EXTERNAL") } else { (None, "SQL") };
            let (deterministic, made) = (definition.deterministic.map(flag), routine.created);
            let ddl = format!("{};", routine.definition);
            let rest =
                row![&routine.name; kind, result, form, body, language, deterministic, NULL, made, made, ddl, NULL];
            Ok([parts(&routine.name), rest].concat())
        }),
    },
    View {
        name: "PARTITIONS",
        level: Level::Dataset,
        columns: "T3; partition_id; total_rows INT64; total_logical_bytes INT64; total_billable_bytes INT64; \
                  last_modified_time TIMESTAMP; storage_tier",
        rows: Each::Table(|table, of| {
            let partition = |chunks: &[Rc<Chunk>]| {
                let id = table.partitioning.as_ref().zip(chunks.first()).map(|(by, chunk)| by.id_of(chunk.partition));
                let (rows, bytes, modified) = summary(table, chunks);
                let tier = if of.now - modified >= LONG_TERM { "LONG_TERM" } else { "ACTIVE" };
                row![&table.name; id, rows, bytes, bytes, modified, tier]
            };
            match table.kind {
                TableKind::View { .. } | TableKind::External(_) => Vec::new(),
                _ if table.partitioning.is_none() => vec![partition(&table.chunks)],
                _ => table.partitions().map(partition).collect(),
            }
        }),
    },
    View {
        name: "TABLE_STORAGE",
        level: Level::Region,
        columns: "project_id; project_number INT64; T3; creation_time TIMESTAMP; total_rows INT64; total_partitions INT64; \
                  total_logical_bytes INT64; active_logical_bytes INT64; long_term_logical_bytes INT64; \
                  current_physical_bytes INT64; total_physical_bytes INT64; active_physical_bytes INT64; \
                  long_term_physical_bytes INT64; time_travel_physical_bytes INT64; storage_last_modified_time TIMESTAMP; \
                  deleted BOOL; table_type; fail_safe_physical_bytes INT64",
        rows: Each::Table(storage),
    },
    View {
        name: "JOBS",
        level: Level::Region,
        columns: "creation_time TIMESTAMP; project_id; user_email; job_id; parent_job_id; job_type; statement_type; priority; \
                  start_time TIMESTAMP; end_time TIMESTAMP; query; state; total_bytes_processed INT64; \
                  total_bytes_billed INT64; total_slot_ms INT64; cache_hit BOOL; \
                  error_result STRUCT<reason STRING, message STRING>; \
                  referenced_tables ARRAY<STRUCT<project_id STRING, dataset_id STRING, table_id STRING>>; \
                  dml_statistics STRUCT<inserted_row_count INT64, deleted_row_count INT64, updated_row_count INT64>",
        rows: Each::Job(job),
    },
];

fn options(owner: Row, options: &Options) -> Vec<Row> {
    let each = options.iter().map(|(name, (ty, text))| row![&**name, ty.to_string(), ddl::option_text(ty, text)]);
    each.map(|option| [&owner[..], &option].concat()).collect()
}

fn columns(table: &Table, _: &Metadata) -> Vec<Row> {
    let key = table.partitioning.as_ref().and_then(Partitioning::column);
    let stored = table.columns.iter().enumerate().map(|(at, column)| {
        let is_nullable = flag(!column.required && column.ty.element().is_none());
        let cluster = table.clustering.iter().position(|key| *key == at).map(|place| place as i64 + 1);
        row![
            &table.name; &*column.name, at as i64 + 1, is_nullable, ddl::data_type(&column.ty, &column.rules), "NEVER", NULL,
            NULL, "NO", NULL, "NO", flag(key == Some(at)), cluster, "NULL", column.default.as_deref().unwrap_or("NULL"),
            text_option(&column.options, "rounding_mode"),
        ]
    });
    // As in BigQuery, `_PARTITIONDATE` is not listed.
    let pseudo = matches!(table.partitioning, Some(Partitioning::Ingestion { .. })).then(|| {
        row![
            &table.name; "_PARTITIONTIME", NULL, "YES", "TIMESTAMP", "NEVER", NULL, NULL, "YES", NULL, "YES", "YES", NULL,
            "NULL", "NULL", NULL,
        ]
    });
    stored.chain(pseudo).collect()
}

/// The rows and logical bytes of a partition, or of a whole table that has none, and when it last changed.
pub fn summary(table: &Table, chunks: &[Rc<Chunk>]) -> (i64, i64, i64) {
    let written = chunks.iter().map(|chunk| chunk.written).max().filter(|_| table.partitioning.is_some());
    let (rows, bytes) =
        chunks.iter().fold((0, 0), |(rows, bytes), chunk| (rows + chunk.rows, bytes + chunk.logical_bytes()));
    (rows as i64, bytes as i64, written.unwrap_or(table.modified))
}

fn storage(table: &Table, of: &Metadata) -> Vec<Row> {
    if matches!(table.kind, TableKind::View { .. } | TableKind::External(_)) {
        return Vec::new();
    }
    let old = || table.partitions().filter(|chunks| of.now - summary(table, chunks).2 >= LONG_TERM).flatten();
    let old_logical = old().map(|chunk| chunk.logical_bytes()).sum::<u64>() as i64;
    let old_physical =
        old().flat_map(|chunk| &chunk.segments).map(|segment| segment.stored_bytes()).sum::<u64>() as i64;
    let physical = (0..table.columns.len()).map(|at| stored_bytes(table, at)).sum::<u64>() as i64;
    let (logical, history) = (table.logical_bytes() as i64, of.shared.history.borrow().bytes_of(&table.name) as i64);
    let partitions = table.partitioning.as_ref().map_or(0, |_| table.partitions().count() as i64);
    let rest = row![
        &table.name; table.created, table.rows() as i64, partitions, logical, logical - old_logical, old_logical, physical,
        physical + history, physical + history - old_physical, old_physical, history, table.modified, false,
        table_type(table), 0i64,
    ];
    vec![[row![&*of.project, NULL], rest].concat()]
}

fn job(job: &JobRecord, project: &str) -> Row {
    let structure = |row: Row| Value::Struct(row.into());
    let error =
        job.error.as_ref().map(|error| structure(row![serde_json::json!(error.reason()).as_str(), error.message()]));
    let tables = Value::Array(job.cost.tables.iter().map(|name| structure(parts(name))).collect());
    let dml = job.dml.map(|dml| structure(row![dml.inserted as i64, dml.deleted as i64, dml.updated as i64]));
    let (kind, ended) =
        (if job.query.is_some() { "QUERY" } else { "LOAD" }, job.created + (job.elapsed_ms * 1000.0) as i64);
    row![
        job.created,
        project,
        NULL,
        &*job.id,
        job.parent.as_deref(),
        kind,
        job.statement_type,
        "INTERACTIVE",
        job.created,
        ended.min(tabquery_functions::civil::MAX_MICROS),
        job.query.as_deref(),
        "DONE",
        job.cost.processed as i64,
        job.cost.billed as i64,
        job.elapsed_ms.ceil() as i64,
        job.cache_hit,
        error,
        tables,
        dml,
    ]
}
