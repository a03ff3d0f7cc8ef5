//! The jobs that run SQL text and give rows.

use crate::database::{Shared, Work};
use crate::destination::{Destination, WriteDisposition};
use crate::jobs::JobRecord;
use crate::layout::Layout;
use crate::request::{QueryRequest, to_json};
use crate::result::ResultSet;
use crate::schema::FieldSchema;
use crate::session::Session;
use crate::statements::{self, DmlStats, Outcome};
use crate::{names, script};
use serde::Serialize;
use std::rc::Rc;
use tabquery_columns::job::{Need, Task};
use tabquery_columns::{Error, Reason, Result, Span};
use tabquery_explain::Status;
use tabquery_syntax::ast::{self, Statement, StatementKind};

#[derive(Serialize)]
struct Reply {
    schema: Vec<FieldSchema>,
    stats: Stats,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<Box<serde_json::value::RawValue>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stats {
    total_bytes_processed: u64,
    total_bytes_billed: u64,
    elapsed_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_dml_affected_rows: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dml_stats: Option<DmlStats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_bytes_processed_accuracy: Option<&'static str>,
    total_partitions_processed: usize,
    referenced_tables: Vec<String>,
    job_id: String,
    cache_hit: bool,
    statement_type: &'static str,
}

pub fn in_utf16(span: Span, sql: &str) -> Span {
    let units = |offset: u32| sql.get(..offset as usize).unwrap_or(sql).encode_utf16().count();
    Span::new(units(span.start), units(span.end))
}

/// An error as the client gets it: with its line and column in the message, and its span in UTF-16 units.
pub fn located(error: Error, sql: &str) -> Error {
    let Some(span) = error.span() else { return error };
    let error = error.moved_to(in_utf16(span, sql));
    if !matches!(error.reason(), Reason::InvalidQuery | Reason::Unsupported) {
        return error;
    }
    let (line, column) = span.line_and_column(sql);
    let message = format!("{error} at [{line}:{column}]");
    error.with_message(message)
}

pub fn parse(sql: &str, depth: usize) -> Result<Vec<Statement>> {
    let statements = tabquery_syntax::parse_script_at(sql, depth).map_err(|error| located(error, sql))?;
    if statements.is_empty() {
        return Err(Error::query("Syntax error: Unexpected end of script at [1:1]"));
    }
    Ok(statements)
}

/// The temporary functions that come first, and the one SELECT that a destination needs.
pub fn split_query(statements: &[Statement]) -> Result<(&[Statement], &ast::Query)> {
    match statements {
        [functions @ .., Statement { kind: StatementKind::Query(query), .. }] if !script::is_script(statements) => {
            Ok((functions, query))
        }
        _ => Err(Error::invalid("A destination can be set only for one SELECT")),
    }
}

/// Gives the number of rows written.
pub async fn write_into(
    session: &mut Session,
    statements: &[Statement],
    destination: &Destination,
    layout: &Layout,
) -> Result<u64> {
    let (functions, query) = split_query(statements)?;
    session.run_script(functions).await?;
    session.atomically(async |session| session.select_into(query, destination, layout).await).await
}

pub fn query(shared: Rc<Shared>, request: QueryRequest) -> Result<Work> {
    let parsing_started = (shared.host.stopwatch)();
    let statements = parse(&request.sql, 0)?;
    let parsing_ms = (shared.host.stopwatch)() - parsing_started;
    let writes = !request.dry_run && (request.destination.is_some() || statements.iter().any(statements::may_write));
    Ok(Work::new(writes, async move |task| {
        let mut session = Session::new(shared, &request, task.clone())?;
        session.started_ms -= parsing_ms;
        let outcome = run(&mut session, &request, &statements).await.map_err(|error| located(error, &request.sql));
        session.log_job(JobRecord::of_query(&request.sql, outcome.as_ref()));
        let reply = match outcome {
            Ok(outcome) => reply(&mut session, outcome).await,
            Err(error) => Err(error),
        };
        // As in BigQuery, the statements of a script before one that fails stay in effect.
        session.commit().await?;
        reply
    }))
}

pub async fn run(session: &mut Session, request: &QueryRequest, statements: &[Statement]) -> Result<Outcome> {
    let Some(destination) = &request.destination else {
        if request.write_disposition.is_some() {
            return Err(Error::invalid("writeDisposition needs a destination"));
        }
        if !(script::is_script(statements) || request.dry_run) {
            let settings = (&request.params, &request.default_dataset, &request.time_zone, &request.disabled_rules);
            session.cache_text = Some(format!("{settings:?}{}", request.sql));
        }
        return session.run_script(statements).await;
    };
    let write = request.write_disposition.unwrap_or(WriteDisposition::Empty);
    let destination = Destination::parse(destination, &session.default_dataset, write)?;
    write_into(session, statements, &destination, &Layout::default()).await?;
    // As in BigQuery, the result is the whole destination table, with any rows that it kept.
    let rows = session.read_table(session.catalog.table(&destination.name)?)?;
    let rows = if request.dry_run {
        ResultSet { fields: rows.fields, ..ResultSet::default() }
    } else {
        rows.collect().await?
    };
    Ok(Outcome { rows, ..Outcome::of("SELECT") })
}

async fn reply(session: &mut Session, outcome: Outcome) -> Result<String> {
    outcome.rows.send(&session.task).await?;
    let cost = session.meter.total();
    let accuracy = match cost.is_upper_bound {
        _ if session.script.was_cut_short => "LOWER_BOUND",
        true => "UPPER_BOUND",
        false => "PRECISE",
    };
    let stats = Stats {
        total_bytes_processed: cost.processed,
        total_bytes_billed: if session.is_dry_run { 0 } else { cost.billed },
        elapsed_ms: session.task.now_ms() - session.started_ms,
        num_dml_affected_rows: outcome.affected_rows.filter(|_| !session.is_dry_run),
        dml_stats: outcome.dml.filter(|_| !session.is_dry_run),
        total_bytes_processed_accuracy: session.is_dry_run.then_some(accuracy),
        total_partitions_processed: cost.partitions,
        referenced_tables: cost.tables.iter().map(names::dotted).collect(),
        job_id: session.job_id.clone(),
        cache_hit: outcome.cache_hit,
        statement_type: outcome.statement_type,
    };
    to_json(&Reply {
        schema: FieldSchema::of_fields(&outcome.rows.fields),
        stats,
        plan: session.profile.take().map(|profile| profile.to_json(Status::Complete)).transpose()?,
    })
}

/// A job that does something of its own with the rows of one SELECT, which may follow temporary functions.
pub fn with_rows(
    shared: Rc<Shared>,
    request: QueryRequest,
    take: impl AsyncFnOnce(crate::result::Rows, &Task) -> Result<String> + 'static,
) -> Result<Work> {
    let mut statements = parse(&request.sql, 0)?;
    let query = match statements.pop().map(|last| last.kind) {
        Some(StatementKind::Query(query)) if !statements.iter().any(statements::may_write) => query,
        _ => return Err(Error::invalid("Only a SELECT can be streamed or exported")),
    };
    if request.dry_run || request.profile || request.destination.is_some() || request.write_disposition.is_some() {
        return Err(Error::invalid("dryRun, profile and destination are options of db.query alone"));
    }
    Ok(Work::new(false, async move |task| {
        let mut session = Session::new(shared, &request, task.clone())?;
        let work = async {
            session.run_script(&statements).await?;
            session.atomically(async |session| take(session.select(&query)?, &task).await).await
        };
        let reply = work.await.map_err(|error| located(error, &request.sql));
        session.log_job(JobRecord::of_query(&request.sql, reply.as_ref().and(Ok(&Outcome::of("SELECT")))));
        reply
    }))
}

/// The first piece of output is the schema, as JSON.
pub fn stream(shared: Rc<Shared>, request: QueryRequest) -> Result<Work> {
    with_rows(shared, request, async |rows, task| {
        task.ask(Need::Output(to_json(&FieldSchema::of_fields(&rows.fields))?.into())).await?;
        to_json(&rows.send(task).await?)
    })
}
