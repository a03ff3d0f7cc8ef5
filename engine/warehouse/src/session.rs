//! One job's view of the database: its own copy of the catalog, its settings, and the way from a plan to rows.

use crate::billing::{Cost, Meter};
use crate::database::Shared;
use crate::details::Recording;
use crate::history::Recorder;
use crate::lookup::Used;
use crate::names;
use crate::request::{GivenType, Parameter, QueryRequest};
use crate::result::Rows;
use crate::schema::fields_of;
use crate::script::Script;
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_binder::{Constant, Found, resolve_type};
use tabquery_columns::job::Task;
use tabquery_columns::{Error, Result, Stream};
use tabquery_executor::Context;
use tabquery_functions::{Environment, Zone};
use tabquery_optimizer::{JOIN_FILTERS, Options, Scanned, optimize, scanned};
use tabquery_plan::{Node, Plan, Query, Scan, Source};
use tabquery_storage::{Catalog, DatasetName, Table, TableName};

pub struct Session {
    pub shared: Rc<Shared>,
    pub task: Task,
    /// The text that spans refer to.
    pub sql: Rc<str>,
    pub catalog: Catalog,
    /// The catalog that the job started from.
    original: Catalog,
    recorder: Recorder,
    pub job_id: String,
    /// When the job began, by the database's clock and by the stopwatch.
    pub created: i64,
    pub started_ms: f64,
    pub script: Script,
    /// What the running statement's names stood for.
    pub used: RefCell<Used>,
    /// What decides a query's result besides its tables, if the job may keep it in the cache.
    pub cache_text: Option<String>,
    pub reads_cache: bool,
    /// The materialized views that this job made, and has not refreshed on request.
    pub young_views: Vec<TableName>,
    pub time_zone: String,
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
        let (catalog, now) = (shared.snapshot(), shared.now());
        let environment = Environment::new(zone, now, (shared.host.random)());
        Ok(Session {
            sql: request.sql.as_str().into(),
            original: catalog.clone(),
            recorder: Recorder::new(shared.clone(), catalog.clone()),
            catalog,
            job_id: format!("job_{:016x}", environment.next_random()),
            created: now,
            started_ms: task.now_ms(),
            script: Script::default(),
            used: RefCell::default(),
            cache_text: None,
            reads_cache: request.use_cache.unwrap_or(!request.profile),
            young_views: Vec::new(),
            time_zone: request.time_zone.as_deref().unwrap_or("UTC").into(),
            default_dataset,
            environment,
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

    /// Goes on as a new job would, on the catalog as it is now.
    pub fn restart(&mut self, request: &QueryRequest) -> Result<()> {
        let old = std::mem::replace(self, Session::new(self.shared.clone(), request, self.task.clone())?);
        (self.catalog, self.original, self.recorder) = (old.catalog, old.original, old.recorder);
        self.created = self.read_clock();
        self.environment.now = self.created;
        Ok(())
    }

    pub fn read_clock(&self) -> i64 {
        self.catalog.clock.read((self.shared.host.clock)())
    }

    /// Gives the catalog for [`Self::end_statement`] to go back to.
    pub fn begin_statement(&mut self) -> Catalog {
        self.environment.now = self.script.transaction.as_ref().map_or_else(|| self.read_clock(), |open| open.started);
        self.catalog.clone()
    }

    /// A statement that failed changes nothing and costs nothing.
    pub fn end_statement(&mut self, before: Catalog, has_succeeded: bool) -> Cost {
        if !has_succeeded {
            self.catalog = before;
        }
        if self.script.transaction.is_none() && !self.is_dry_run {
            self.recorder.record(&self.catalog);
        }
        self.used.take();
        self.meter.end_statement(has_succeeded)
    }

    /// Runs `work` as one statement.
    pub async fn atomically<T>(&mut self, work: impl AsyncFnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let before = self.begin_statement();
        let outcome = work(self).await;
        self.end_statement(before, outcome.is_ok());
        outcome
    }

    /// Drops what ends with a script: its open transaction, and its temporary tables and functions.
    pub fn settle(&mut self) {
        self.roll_back();
        self.catalog.datasets.remove(&self.temporary_dataset());
    }

    /// Ends the job, making its changes visible if it has any.
    pub async fn commit(mut self) -> Result<()> {
        self.settle();
        let (before, after) = (&self.original, &self.catalog);
        let is_unchanged = Rc::ptr_eq(&before.files, &after.files)
            && Rc::ptr_eq(&before.schedules, &after.schedules)
            && before.clock == after.clock
            && before.datasets.values().map(Rc::as_ptr).eq(after.datasets.values().map(Rc::as_ptr));
        if is_unchanged || self.is_dry_run {
            return Ok(());
        }
        self.refresh_due_views().await;
        self.recorder.record(&self.catalog);
        // Storage can free what was dropped only once nothing refers to it.
        let Session { shared, catalog, task, original, profile, recorder, used, .. } = self;
        drop((original, profile, used));
        shared.commit(catalog, &task).await.map(|()| recorder.keep())
    }

    pub fn optimizer_options(&self) -> Options<'_> {
        Options { disabled_rules: &self.disabled_rules, environment: &self.environment, blocks: self.script.blocks() }
    }

    /// Meters and optimizes a bound query, and starts it. A dry run gives no rows.
    pub fn execute(&mut self, query: Query) -> Result<Stream> {
        self.charge(&query)?;
        self.start(query)
    }

    pub fn charge(&self, query: &Query) -> Result<Vec<Scanned>> {
        scanned(query, &self.environment).inspect(|all| all.iter().for_each(|each| self.meter.add_scan(each)))
    }

    /// [`Self::execute`] for a query that has been charged for.
    pub fn start(&mut self, query: Query) -> Result<Stream> {
        if self.is_dry_run {
            return Ok(Stream::new(async |_| Ok(())));
        }
        self.meter.check_limit()?;
        let optimized = optimize(query, &self.optimizer_options())?;
        let (task, environment) = (self.task.clone(), self.environment.clone());
        let join_filters = self.disabled_rules.iter().all(|name| name != JOIN_FILTERS.name);
        let context =
            Context { task, environment, profile: self.wants_profile, slot_memory: self.slot_memory, join_filters };
        let execution = tabquery_executor::execute(&optimized.query, &context)?;
        self.profile =
            self.wants_profile.then(|| Recording::start(optimized, execution.profile, self.sql.clone(), &context));
        Ok(self.with_javascript(execution.stream))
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
