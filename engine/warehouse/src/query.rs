//! The jobs that run SQL text and give rows.

use crate::database::{Shared, Work};
use crate::destination::{Destination, WriteDisposition};
use crate::names;
use crate::request::{QueryRequest, to_json};
use crate::schema::FieldSchema;
use crate::session::Session;
use crate::statements::{self, Outcome};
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

fn parse(sql: &str) -> Result<Vec<Statement>> {
    let statements = tabquery_syntax::parse_script(sql).map_err(|error| located(error, sql))?;
    if statements.is_empty() {
        return Err(Error::query("Syntax error: Unexpected end of script at [1:1]"));
    }
    Ok(statements)
}

fn sole_query(statements: &[Statement]) -> Option<&ast::Query> {
    if let [Statement { kind: StatementKind::Query(query), .. }] = statements { Some(query) } else { None }
}

pub fn query(shared: Rc<Shared>, request: QueryRequest) -> Result<Work> {
    let parsing_started = (shared.host.stopwatch)();
    let statements = parse(&request.sql)?;
    let parsing_ms = (shared.host.stopwatch)() - parsing_started;
    let writes = !request.dry_run && (request.destination.is_some() || statements.iter().any(statements::may_write));
    Ok(Work::new(writes, async move |task| {
        let started = task.now_ms() - parsing_ms;
        let mut session = Session::new(shared, &request, task.clone())?;
        let outcome = run(&mut session, &request, &statements).await;
        let reply = match outcome {
            Ok(outcome) => reply(&mut session, outcome, &statements, started).await,
            Err(error) => Err(located(error, &request.sql)),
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
        return session.run_script(statements).await;
    };
    let query = sole_query(statements).ok_or_else(|| Error::invalid("A destination can be set only for one SELECT"))?;
    let name = names::parse_table(destination, &session.default_dataset)?;
    let destination = Destination::new(name, request.write_disposition.unwrap_or(WriteDisposition::Empty));
    session.atomically(async |session| session.select_into(query, destination).await).await
}

async fn reply(session: &mut Session, outcome: Outcome, statements: &[Statement], started: f64) -> Result<String> {
    outcome.rows.send(&session.task).await?;
    let (processed, billed) = session.meter.totals();
    let stats = Stats {
        total_bytes_processed: processed,
        total_bytes_billed: if session.is_dry_run { 0 } else { billed },
        elapsed_ms: session.task.now_ms() - started,
        num_dml_affected_rows: outcome.affected_rows,
        cache_hit: false,
        statement_type: if statements.len() == 1 { outcome.statement_type } else { "SCRIPT" },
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
    let mut statements = parse(&request.sql)?;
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
            take(session.select(&query)?, &task).await
        };
        work.await.map_err(|error| located(error, &request.sql))
    }))
}

/// The first piece of output is the schema, as JSON.
pub fn stream(shared: Rc<Shared>, request: QueryRequest) -> Result<Work> {
    with_rows(shared, request, async |rows, task| {
        task.ask(Need::Output(to_json(&FieldSchema::of_fields(&rows.fields))?.into())).await?;
        to_json(&rows.send(task).await?)
    })
}
