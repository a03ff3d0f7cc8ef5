//! One job's view of the database: its own copy of the catalog, its settings, and the way from a plan to rows.

use crate::billing::Meter;
use crate::database::Shared;
use crate::details::Recording;
use crate::names;
use crate::request::{GivenType, Parameter, QueryRequest};
use crate::result::Rows;
use crate::schema::fields_of;
use std::rc::Rc;
use tabquery_binder::{Constant, Found, resolve_type};
use tabquery_columns::job::Task;
use tabquery_columns::{Error, Result, Stream};
use tabquery_executor::Context;
use tabquery_functions::{Environment, Zone};
use tabquery_optimizer::{Options, optimize, scanned};
use tabquery_plan::{Node, Plan, Query, Scan, Source};
use tabquery_storage::{Catalog, DatasetName, Table};

pub struct Session {
    pub shared: Rc<Shared>,
    pub task: Task,
    /// The text that spans refer to.
    pub sql: Rc<str>,
    pub catalog: Catalog,
    /// The catalog that the job started from.
    original: Catalog,
    pub default_dataset: DatasetName,
    /// Made anew for each statement, so that CURRENT_TIMESTAMP moves between them.
    pub environment: Environment,
    /// Each with its name, or in order without one.
    pub parameters: Vec<(Option<String>, Constant)>,
    /// Statements are checked and metered, and edit the job's catalog, but no query runs.
    pub is_dry_run: bool,
    pub meter: Rc<Meter>,
    disabled_rules: Vec<String>,
    wants_profile: bool,
    slot_memory: Option<u64>,
    pub profile: Option<Rc<Recording>>,
}

fn read_parameter(number: usize, parameter: &Parameter) -> Result<(Option<String>, Constant)> {
    let read = || {
        let ty = match &parameter.ty {
            Some(GivenType::Name(name)) => Some(resolve_type(&tabquery_syntax::parse_type(name)?)?),
            Some(GivenType::Field(field)) => Some(field.to_type()?),
            None => None,
        };
        tabquery_formats::read_parameter(&parameter.json, ty.as_ref())
    };
    let (ty, value) = read().map_err(|error| {
        let name = parameter.name.clone().unwrap_or_else(|| (number + 1).to_string());
        Error::invalid(format!("Invalid query parameter {name}: {error}"))
    })?;
    Ok((parameter.name.clone(), Constant { ty, value }))
}

impl Session {
    /// Takes the snapshot that the job works on.
    pub fn new(shared: Rc<Shared>, request: &QueryRequest, task: Task) -> Result<Session> {
        let zone = request.time_zone.as_ref().map_or(Ok(Zone::utc()), |name| Zone::parse(name.as_bytes()))?;
        let default_dataset = match &request.default_dataset {
            Some(name) => names::parse_dataset(name, &shared.project)?,
            None => shared.default_dataset(),
        };
        Ok(Session {
            sql: request.sql.as_str().into(),
            catalog: shared.snapshot(),
            original: shared.snapshot(),
            default_dataset,
            environment: Environment::new(zone, shared.now(), (shared.host.random)()),
            parameters: request
                .params
                .iter()
                .enumerate()
                .map(|(at, each)| read_parameter(at, each))
                .collect::<Result<_>>()?,
            is_dry_run: request.dry_run,
            meter: Rc::new(Meter::new(request.maximum_bytes_billed)),
            disabled_rules: request.disabled_rules.clone(),
            wants_profile: request.profile,
            slot_memory: request.slot_memory_bytes.map(|bytes| bytes as u64),
            profile: None,
            shared,
            task,
        })
    }

    /// When the running statement began.
    pub fn now(&self) -> i64 {
        self.environment.now
    }

    /// Runs one statement. If it fails, it changes nothing and costs nothing.
    pub async fn atomically<T>(&mut self, statement: impl AsyncFnOnce(&mut Session) -> Result<T>) -> Result<T> {
        self.environment.now = self.shared.now();
        let before = self.catalog.clone();
        let outcome = statement(self).await;
        self.meter.end_statement(outcome.is_ok());
        if outcome.is_err() {
            self.catalog = before;
        }
        outcome
    }

    /// Ends the job, making its changes visible if it has any.
    pub async fn commit(mut self) -> Result<()> {
        self.catalog.datasets.remove(&self.temporary_dataset());
        let (before, after) = (&self.original.datasets, &self.catalog.datasets);
        let is_unchanged = Rc::ptr_eq(&self.original.files, &self.catalog.files)
            && before.values().map(Rc::as_ptr).eq(after.values().map(Rc::as_ptr));
        if is_unchanged || self.is_dry_run {
            return Ok(());
        }
        // Storage can free what was dropped only once nothing refers to it.
        let Session { shared, catalog, task, original, profile, .. } = self;
        drop((original, profile));
        shared.commit(catalog, &task).await
    }

    pub fn optimizer_options(&self) -> Options<'_> {
        Options { disabled_rules: &self.disabled_rules, environment: &self.environment }
    }

    /// Meters and optimizes a bound query, and starts it. A dry run gives no rows.
    pub fn execute(&mut self, query: Query) -> Result<Stream> {
        for table in scanned(&query, &self.environment)? {
            self.meter.add(&table.name, table.bytes);
        }
        if self.is_dry_run {
            return Ok(Stream::new(async |_| Ok(())));
        }
        self.meter.check_limit()?;
        let optimized = optimize(query, &self.optimizer_options())?;
        let (task, environment) = (self.task.clone(), self.environment.clone());
        let context = Context { task, environment, profile: self.wants_profile, slot_memory: self.slot_memory };
        let execution = tabquery_executor::execute(&optimized.query, &context)?;
        self.profile =
            self.wants_profile.then(|| Recording::start(optimized, execution.profile, self.sql.clone(), &context));
        Ok(execution.stream)
    }

    /// All rows of a base or external table, for free.
    pub fn read_table(&self, table: &Rc<Table>) -> Result<Rows> {
        let mut scan = Scan::of_table(table.clone());
        if let Found::External { source, .. } = self.found(table)? {
            scan.source = Source::External(source);
        }
        let columns = scan.columns.iter().map(|scanned| scanned.column.clone()).collect();
        let query = Query { plan: Plan::new(Node::Scan(scan), Vec::new()), columns };
        let context = Context::new(self.task.clone(), self.environment.clone());
        Ok(Rows::new(fields_of(&table.columns), tabquery_executor::execute(&query, &context)?.stream))
    }
}
