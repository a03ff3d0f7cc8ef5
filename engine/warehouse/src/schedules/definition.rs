//! One scheduled query: its options, its times, and what a run does.

use super::pattern::Pattern;
use crate::destination::{Destination, SchemaUpdate, WriteDisposition};
use crate::jobs::JobRecord;
use crate::layout::{ByTime, Layout};
use crate::query;
use crate::request::QueryRequest;
use crate::session::Session;
use crate::statements::Outcome;
use serde::{Deserialize, Serialize};
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use tabquery_binder::Constant;
use tabquery_columns::job::Task;
use tabquery_columns::{Error, MICROS_PER_DAY, Reason, Result, Type};
use tabquery_expressions::{Expr, evaluate_constant};
use tabquery_functions::text::parse_timestamp;
use tabquery_functions::{Environment, Zone, civil};
use tabquery_storage::Run;

/// Every other job waits for a run, and nobody may be there to cancel it.
const LONGEST_RUN_SECONDS: f64 = 60.0;

/// web/client/schedules.ts describes each option.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Definition {
    pub name: String,
    query: String,
    pub schedule: Option<String>,
    destination: Option<String>,
    write_disposition: Option<WriteDisposition>,
    partitioning_field: Option<String>,
    default_dataset: Option<String>,
    start_time: Option<String>,
    end_time: Option<String>,
}

/// When a query runs.
pub struct Times {
    pattern: Pattern,
    /// What intervals are counted from.
    anchor: i64,
    start: Option<i64>,
    end: Option<i64>,
}

pub fn moment(text: &str) -> Result<i64> {
    parse_timestamp(text.as_bytes(), &Zone::utc())
        .ok_or_else(|| Error::invalid(format!("Invalid time \"{text}\". Write it like 2024-01-31T09:00:00Z.")))
}

impl Times {
    /// Without regard to the schedule's start and end, as a backfill has it.
    pub fn any_after(&self, time: i64) -> Option<i64> {
        self.pattern.next_after(time, self.anchor)
    }

    pub fn next_after(&self, time: i64) -> Option<i64> {
        self.any_after(self.start.map_or(time, |start| time.max(start - 1)))
            .filter(|next| self.end.is_none_or(|end| *next <= end))
    }
}

/// `None` if the work was dropped for taking too long.
async fn within_limit<T>(work: impl Future<Output = T>, task: &Task) -> Option<T> {
    let (mut work, deadline) = (pin!(work), task.now_ms() + LONGEST_RUN_SECONDS * 1000.0);
    poll_fn(|context| if task.now_ms() > deadline { Poll::Ready(None) } else { work.as_mut().poll(context).map(Some) })
        .await
}

/// Such as `-1h30m` or `+1.5h`, in microseconds.
fn offset_of(text: &str) -> Option<i64> {
    let Some(mut rest) = text.strip_prefix(['+', '-']) else { return text.is_empty().then_some(0) };
    let mut micros = 0.0;
    for (letter, unit) in [('h', civil::HOUR), ('m', civil::MINUTE), ('s', civil::SECOND)] {
        if let Some((count, after)) = rest.split_once(letter) {
            (micros, rest) = (micros + count.parse::<f64>().ok()? * unit as f64, after);
        }
    }
    rest.is_empty().then_some(if text.starts_with('-') { -micros } else { micros } as i64)
}

/// What `{template}` stands for in a destination's name.
fn expand(template: &str, run_time: i64) -> Option<String> {
    let (offset, format) = match template {
        "run_date" => ("", "%Y%m%d"),
        _ => template.strip_prefix("run_time")?.split_once('|')?,
    };
    let time = run_time.checked_add(offset_of(offset)?).filter(|time| civil::is_moment(*time))?;
    let arguments = vec![Expr::literal(format.trim_matches('"'), Type::String), Expr::literal(time, Type::Timestamp)];
    let text = evaluate_constant(&Expr::call("FORMAT_TIMESTAMP", arguments).ok()?, &Environment::default()).ok()?;
    text.as_str().map(Into::into)
}

impl Definition {
    pub fn times(&self, created: i64) -> Result<Times> {
        let [start, end] = [&self.start_time, &self.end_time].map(|time| time.as_deref().map(moment).transpose());
        let (start, end, pattern) = (start?, end?, Pattern::parse(self.schedule.as_deref().unwrap_or_default())?);
        Ok(Times { pattern, anchor: start.unwrap_or(created - created.rem_euclid(civil::SECOND)), start, end })
    }

    fn destination_at(&self, run_time: i64) -> Result<Option<String>> {
        let Some(mut rest) = self.destination.as_deref() else { return Ok(None) };
        let mut name = String::new();
        while let Some((before, after)) = rest.split_once('{') {
            let filled = after.split_once('}').and_then(|(template, after)| Some((expand(template, run_time)?, after)));
            let (text, after) = filled.ok_or_else(|| {
                Error::invalid("Invalid template in the destination. Write {run_date} or {run_time-1h|\"%Y%m%d\"}.")
            })?;
            (name, rest) = (name + before + &text, after);
        }
        Ok(Some(name + rest))
    }

    fn request(&self) -> QueryRequest {
        QueryRequest {
            sql: self.query.clone(),
            default_dataset: self.default_dataset.clone(),
            ..QueryRequest::default()
        }
    }

    /// Refuses what could never run. Tables may still be missing.
    pub fn check(&self, session: &Session) -> Result<()> {
        if self.name.trim().is_empty() {
            return Err(Error::invalid("A scheduled query needs a name"));
        }
        let statements = query::parse(&self.query, 0)?;
        let trial = Session::new(session.shared.clone(), &self.request(), session.task.clone())?;
        match self.destination_at(session.now())? {
            Some(name) => {
                query::split_query(&statements)?;
                Destination::parse(&name, &trial.default_dataset, WriteDisposition::Append).map(drop)
            }
            None if self.write_disposition.is_some() || self.partitioning_field.is_some() => {
                Err(Error::invalid("writeDisposition and partitioningField need a destination"))
            }
            None => Ok(()),
        }
    }

    /// Gives the outcome, and the rows written or changed.
    async fn execute(&self, session: &mut Session, destination: Option<&str>) -> Result<(Outcome, Option<u64>)> {
        let statements = query::parse(&self.query, 0)?;
        let Some(name) = destination else {
            let outcome = session.run_script(&statements).await?;
            let rows = outcome.affected_rows;
            return Ok((outcome, rows));
        };
        let by_day = |field: &String| ByTime { field: Some(field.clone()), ..ByTime::default() };
        let layout = Layout { time_partitioning: self.partitioning_field.as_ref().map(by_day), ..Layout::default() };
        let destination = Destination {
            updates: vec![SchemaUpdate::AllowFieldAddition, SchemaUpdate::AllowFieldRelaxation],
            ..Destination::parse(
                name,
                &session.default_dataset,
                self.write_disposition.unwrap_or(WriteDisposition::Append),
            )?
        };
        let rows = query::write_into(session, &statements, &destination, &layout).await?;
        Ok((Outcome::of("SELECT"), Some(rows)))
    }

    /// Runs the query on the session's catalog. A failure is part of the record.
    pub async fn run(&self, session: &mut Session, meant_for: i64) -> Result<Run> {
        session.restart(&self.request())?;
        session.parameters = vec![
            (Some("run_time".into()), Constant { ty: Type::Timestamp, value: meant_for.into() }),
            (Some("run_date".into()), Constant { ty: Type::Date, value: meant_for.div_euclid(MICROS_PER_DAY).into() }),
        ];
        let destination = self.destination_at(meant_for)?;
        let (before, task) = (session.catalog.clone(), session.task.clone());
        let finished = within_limit(self.execute(session, destination.as_deref()), &task).await;
        session.settle();
        let outcome = finished.unwrap_or_else(|| {
            session.catalog = before;
            Err(Error::new(Reason::Stopped, format!("A scheduled run is stopped after {LONGEST_RUN_SECONDS} seconds")))
        });
        let outcome = outcome.map_err(|error| query::located(error, &self.query));
        session.log_job(JobRecord::of_query(&self.query, outcome.as_ref().map(|(outcome, _)| outcome)));
        let (bytes_processed, bytes_billed) = session.meter.totals();
        Ok(Run {
            meant_for,
            started: session.created,
            rows: outcome.as_ref().ok().and_then(|(_, rows)| *rows),
            error: outcome.err().map(|error| (error.reason(), error.to_string())),
            destination,
            bytes_processed,
            bytes_billed,
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Database, Host};
    use std::cell::Cell;
    use std::rc::Rc;

    #[test]
    fn an_endless_run_is_stopped_and_undone() {
        let seconds = Cell::new(0.0);
        let host = Host {
            stopwatch: Rc::new(move || 1000.0 * seconds.replace(seconds.get() + 0.1)),
            clock: Rc::new(|| 0),
            random: Rc::new(|| 0),
            sandbox: Rc::new(|_, _| unreachable!()),
        };
        let database = Database::new("{}", host);
        let ask = |request: &str| database.start(request).job.finish(|_| Ok(Vec::new())).unwrap();
        ask(r#"{"open":{}}"#);
        let definition = r#"{"name":"endless","query":"CREATE TABLE t (n INT64); LOOP END LOOP"}"#;
        ask(&format!(r#"{{"timed":{{"create":{{"replace":false,"definition":{definition}}}}}}}"#));
        assert!(ask(r#"{"timed":{"run":{"name":"endless"}}}"#).contains("stopped after 60 seconds"));
        assert!(ask(r#"{"catalog":{}}"#).contains(r#""tables":[]"#));
    }
}
