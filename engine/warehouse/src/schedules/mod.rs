//! Scheduled queries and the clock. The engine has no timer: each reply says when the next run is due, and the host
//! asks again then.

mod definition;
mod pattern;

use crate::database::Shared;
use crate::metadata::{iso, without_nulls};
use crate::names::already_exists;
use crate::request::{self, QueryRequest, to_json};
use crate::session::Session;
use definition::{Definition, Times, moment};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Error, Reason, Result};
use tabquery_functions::civil;
use tabquery_storage::{Catalog, Clock, Run, Schedule};

const DEFAULT_SCHEDULE: &str = "every 24 hours";
const MOST_KEPT_RUNS: usize = 1000;
/// Of one backfill or one move of the clock.
const MOST_RUNS: usize = 10_000;

/// A request that may move the next run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Timed {
    Create { definition: Box<Definition>, replace: bool },
    Pause { name: String, paused: bool },
    Remove { name: String },
    Run { name: String },
    Backfill { name: String, start: String, end: String },
    RunDue {},
    SetClock { time: Option<String>, stopped: bool },
    Advance { milliseconds: f64 },
}

fn find<'a>(catalog: &'a Catalog, name: &str) -> Result<&'a Schedule> {
    catalog.schedules.get(name).ok_or_else(|| {
        Error::new(Reason::NotFound, format!("Not found: Scheduled query {name}"))
            .suggest(name, catalog.schedules.keys())
    })
}

fn edit<'a>(catalog: &'a mut Catalog, name: &str) -> Result<&'a mut Schedule> {
    find(catalog, name)?;
    Ok(Rc::make_mut(&mut catalog.schedules).entry(name.into()).or_default())
}

fn times_of(schedule: &Schedule) -> Result<Times> {
    request::parse::<Definition>(&schedule.definition)?.times(schedule.created)
}

fn plan_next(schedule: &mut Schedule, after: i64) -> Result<()> {
    schedule.next_run = times_of(schedule)?.next_after(after).filter(|_| !schedule.is_paused);
    Ok(())
}

/// Passes over the runs that were due while the database was closed, or that the clock jumped.
pub fn skip_missed(catalog: &mut Catalog, now: i64) -> Result<()> {
    Rc::make_mut(&mut catalog.schedules).values_mut().try_for_each(|schedule| plan_next(schedule, now))
}

fn next_due(catalog: &Catalog) -> Option<(i64, String)> {
    let planned = catalog.schedules.iter().filter_map(|(name, schedule)| Some((schedule.next_run?, name)));
    planned.min().map(|(time, name)| (time, name.clone()))
}

fn describe_run(name: &str, run: &Run) -> Json {
    without_nulls(json!({
        "name": name, "runTime": iso(run.meant_for), "startTime": iso(run.started),
        "state": if run.error.is_some() { "FAILED" } else { "SUCCEEDED" },
        "error": run.error.as_ref().map(|(reason, message)| json!({ "reason": reason, "message": message })),
        "destination": run.destination, "rowCount": run.rows,
        "totalBytesProcessed": run.bytes_processed, "totalBytesBilled": run.bytes_billed,
    }))
}

fn describe(name: &str, schedule: &Schedule) -> Result<Json> {
    let mut json: Json = request::parse(&schedule.definition)?;
    json["created"] = iso(schedule.created).into();
    json["paused"] = schedule.is_paused.into();
    json["nextRunTime"] = schedule.next_run.map(iso).into();
    json["lastRun"] = schedule.runs.back().map(|run| describe_run(name, run)).into();
    Ok(without_nulls(json))
}

fn describe_clock(clock: Clock, now: i64) -> Json {
    json!({ "now": iso(now), "isSet": clock != Clock::Machine, "isStopped": matches!(clock, Clock::Stopped(_)) })
}

pub fn list(shared: &Shared) -> Result<String> {
    to_json(
        &shared
            .snapshot()
            .schedules
            .iter()
            .map(|(name, schedule)| describe(name, schedule))
            .collect::<Result<Json>>()?,
    )
}

pub fn list_runs(shared: &Shared, name: &str) -> Result<String> {
    to_json(&find(&shared.snapshot(), name)?.runs.iter().map(|run| describe_run(name, run)).collect::<Json>())
}

pub fn read_clock(shared: &Shared) -> Result<String> {
    to_json(&describe_clock(shared.snapshot().clock, shared.now()))
}

pub async fn timed(shared: Rc<Shared>, request: Timed, task: Task) -> Result<String> {
    let mut session = Session::new(shared, &QueryRequest::default(), task)?;
    let value = session.carry_out(request).await?;
    let now = session.read_clock();
    let due = next_due(&session.catalog)
        .filter(|(time, _)| *time <= now || !matches!(session.catalog.clock, Clock::Stopped(_)));
    session.commit().await?;
    to_json(&json!({ "value": value, "dueInMs": due.map(|(time, _)| (time - now).max(0) / 1000 + 1) }))
}

fn check_run_count(count: usize) -> Result<()> {
    if count > MOST_RUNS {
        return Err(Error::invalid(format!(
            "That would take more than {MOST_RUNS} scheduled runs. Ask for a shorter time."
        )));
    }
    Ok(())
}

impl Session {
    async fn carry_out(&mut self, request: Timed) -> Result<Json> {
        let now = self.now();
        match request {
            Timed::Create { mut definition, replace } => {
                definition.schedule.get_or_insert_with(|| DEFAULT_SCHEDULE.into());
                definition.check(self)?;
                let name = &definition.name;
                if !replace && self.catalog.schedules.contains_key(name) {
                    return Err(already_exists("Scheduled query", name));
                }
                let new = Schedule { created: now, ..Schedule::default() };
                let schedule = Rc::make_mut(&mut self.catalog.schedules).entry(name.clone()).or_insert(new);
                schedule.definition = to_json(&definition)?;
                plan_next(schedule, now)?;
                describe(name, schedule)
            }
            Timed::Pause { name, paused } => {
                let schedule = edit(&mut self.catalog, &name)?;
                schedule.is_paused = paused;
                plan_next(schedule, now)?;
                describe(&name, schedule)
            }
            Timed::Remove { name } => {
                find(&self.catalog, &name)?;
                Rc::make_mut(&mut self.catalog.schedules).remove(&name);
                Ok(Json::Null)
            }
            Timed::Run { name } => self.run_scheduled(&name, now).await,
            Timed::Backfill { name, start, end } => self.backfill(&name, moment(&start)?, moment(&end)?).await,
            Timed::RunDue {} => {
                // After a long sleep, each query runs once rather than once for every time that it missed.
                while let Some((time, name)) = next_due(&self.catalog).filter(|(time, _)| *time <= now) {
                    self.run_scheduled(&name, time).await?;
                    plan_next(edit(&mut self.catalog, &name)?, now)?;
                }
                Ok(Json::Null)
            }
            Timed::SetClock { time, stopped } => {
                self.catalog.clock = if stopped { Clock::Stopped(now) } else { Clock::Machine };
                let time = time.as_deref().map(moment).transpose()?;
                time.inspect(|time| self.move_clock(*time));
                let now = time.unwrap_or_else(|| self.read_clock());
                skip_missed(&mut self.catalog, now)?;
                Ok(describe_clock(self.catalog.clock, now))
            }
            Timed::Advance { milliseconds } => {
                let end = now.saturating_add((milliseconds * 1000.0) as i64);
                if milliseconds < 0.0 || !civil::is_moment(end) {
                    return Err(Error::invalid("The clock can only be advanced forwards, and not past the year 9999"));
                }
                self.advance(now, end).await
            }
        }
    }

    fn move_clock(&mut self, time: i64) {
        self.catalog.clock = match self.catalog.clock {
            Clock::Stopped(_) => Clock::Stopped(time),
            _ => Clock::Ahead(time - (self.shared.host.clock)()),
        };
        self.environment.now = time;
        self.catalog.expire(time);
    }

    async fn run_scheduled(&mut self, name: &str, meant_for: i64) -> Result<Json> {
        let definition: Definition = request::parse(&find(&self.catalog, name)?.definition)?;
        let run = Box::pin(definition.run(self, meant_for)).await?;
        let (described, runs) = (describe_run(name, &run), &mut edit(&mut self.catalog, name)?.runs);
        if runs.len() == MOST_KEPT_RUNS {
            runs.pop_front();
        }
        runs.push_back(Rc::new(run));
        Ok(described)
    }

    async fn backfill(&mut self, name: &str, start: i64, end: i64) -> Result<Json> {
        if start >= end {
            return Err(Error::invalid("A backfill's start must be before its end"));
        }
        let times = times_of(find(&self.catalog, name)?)?;
        let due = std::iter::successors(times.any_after(start - 1), |time| times.any_after(*time));
        let due: Vec<i64> = due.take_while(|time| *time < end).take(MOST_RUNS + 1).collect();
        check_run_count(due.len())?;
        let mut runs = Vec::new();
        for time in due {
            runs.push(self.run_scheduled(name, time).await?);
        }
        Ok(runs.into())
    }

    async fn advance(&mut self, start: i64, end: i64) -> Result<Json> {
        let mut count = 0;
        for schedule in self.catalog.schedules.values() {
            let times = times_of(schedule)?;
            let due = std::iter::successors(schedule.next_run, |time| times.next_after(*time));
            count += due.take_while(|time| *time <= end).take(MOST_RUNS + 1).count();
            check_run_count(count)?;
        }
        let mut runs = Vec::new();
        while let Some((time, name)) = next_due(&self.catalog).filter(|(time, _)| *time <= end) {
            // Runs that share a time follow one another, so the clock must not go back for the second.
            self.move_clock(time.max(start).max(self.read_clock()));
            runs.push(self.run_scheduled(&name, time).await?);
            plan_next(edit(&mut self.catalog, &name)?, time)?;
        }
        self.move_clock(end.max(self.read_clock()));
        Ok(runs.into())
    }
}
