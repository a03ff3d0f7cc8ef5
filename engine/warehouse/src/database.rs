//! A database: its committed catalog, and the job for each request.

use crate::cache::Cache;
use crate::history::History;
use crate::javascript::Sandbox;
use crate::jobs::JobLog;
use crate::metadata::describe;
use crate::request::{self, Request, Settings, to_json};
use crate::{export, files, load, names, query, schedules};
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_columns::job::{BoxFuture, Job, Need, Stopwatch, Task};
use tabquery_columns::{Error, Result, memory};
use tabquery_storage::{Catalog, Dataset, DatasetName, Vault, read_archive, write_archive};

const DEFAULT_PROJECT: &str = "local";
const DEFAULT_DATASET: &str = "main";
/// What is left of wasm's 4 GiB is for the stack, the code's data and the allocator's gaps.
const MOST_MEMORY: f64 = 3.5 * (1u64 << 30) as f64;
const PREVIEW_ROWS: u64 = 100;
const LEAST_MEMORY: f64 = (8 << 20) as f64;

/// What the engine cannot know by itself.
pub struct Host {
    pub stopwatch: Stopwatch,
    /// Microseconds since the Unix epoch. Time travel needs each reading to be later than the one before.
    pub clock: Rc<dyn Fn() -> i64>,
    pub random: Rc<dyn Fn() -> u64>,
    pub sandbox: Sandbox,
}

pub struct Database(Result<Rc<Shared>>, Stopwatch);

/// What all jobs of a database have in common.
pub(crate) struct Shared {
    pub host: Host,
    pub project: String,
    catalog: RefCell<Catalog>,
    vault: Option<Vault>,
    pub history: RefCell<History>,
    pub cache: RefCell<Cache>,
    pub jobs: RefCell<JobLog>,
}

pub struct Started {
    /// Whether it may commit, and so has to wait for the writes before it.
    pub writes: bool,
    pub job: Job<String>,
}

/// A request's work, which begins at the job's first step.
pub(crate) struct Work {
    writes: bool,
    run: Box<dyn FnOnce(Task) -> BoxFuture<'static, Result<String>>>,
}

impl Work {
    pub fn new(writes: bool, run: impl AsyncFnOnce(Task) -> Result<String> + 'static) -> Work {
        Work { writes, run: Box::new(|task| Box::pin(run(task))) }
    }
}

impl Database {
    /// A mistake in `settings` fails every request. The first request has to be `open`.
    pub fn new(settings: &str, host: Host) -> Database {
        let stopwatch = host.stopwatch.clone();
        Database(request::parse(settings).and_then(|settings| Shared::new(settings, host)), stopwatch)
    }

    pub(crate) fn shared(&self) -> Result<Rc<Shared>> {
        self.0.clone()
    }

    /// Spans in the job's errors count UTF-16 units.
    pub fn start(&self, request: &str) -> Started {
        let work = self.shared().and_then(|shared| shared.work(request::parse(request)?));
        let Work { writes, run } = work.unwrap_or_else(|error| Work::new(false, async |_| Err(error)));
        Started { writes, job: Job::new(self.1.clone(), run) }
    }
}

impl Shared {
    fn new(settings: Settings, host: Host) -> Result<Rc<Shared>> {
        let limit = settings.memory_limit_bytes.unwrap_or(memory::DEFAULT_LIMIT as f64);
        if !(LEAST_MEMORY..=MOST_MEMORY).contains(&limit) {
            return Err(Error::invalid("memoryLimitBytes must be between 8 MiB and 3.5 GiB"));
        }
        memory::set_limit(limit as u64);
        let project = settings.project.unwrap_or_else(|| DEFAULT_PROJECT.into());
        names::check_project(&project)?;
        let (catalog, history, cache, jobs) = Default::default();
        let vault = settings.is_stored.then(Vault::default);
        let shared = Rc::new(Shared { host, project, catalog, vault, history, cache, jobs });
        let weak = Rc::downgrade(&shared);
        memory::on_shortage(move || weak.upgrade().is_some_and(|shared| shared.free_spare_memory()));
        Ok(shared)
    }

    /// Whether there was any.
    fn free_spare_memory(&self) -> bool {
        self.cache.try_borrow_mut().is_ok_and(|mut cache| cache.drop_oldest())
            || self.history.try_borrow_mut().is_ok_and(|mut history| history.drop_oldest())
    }

    fn work(self: Rc<Self>, request: Request) -> Result<Work> {
        Ok(match request {
            Request::Open {} => Work::new(true, async move |task| to_json(&self.open(&task).await?)),
            Request::Functions {} => Work::new(false, async |_| crate::reference::functions()),
            Request::Rules {} => Work::new(false, async |_| crate::reference::rules()),
            Request::Advise(request) => crate::advise::advise(self, request),
            Request::Query(request) => query::query(self, request)?,
            Request::Stream(request) => query::stream(self, request)?,
            Request::Load(request) => Work::new(true, async move |task| load::load(self, request, task).await),
            Request::Export(options) => export::export(self, options)?,
            Request::ExportDataset { dataset } => {
                Work::new(false, async move |task| export::dataset(self, &dataset, task).await)
            }
            Request::PutFile { uri } => Work::new(true, async move |task| files::put(&self, uri, &task).await),
            Request::GetFile { uri } => Work::new(false, async move |task| files::get(&self, &uri, &task).await),
            Request::ListFiles { prefix } => Work::new(false, async move |_| files::list(&self, &prefix)),
            Request::RemoveFile { uri } => Work::new(true, async move |task| files::remove(&self, &uri, &task).await),
            Request::Save {} => {
                Work::new(false, async move |task| to_json(&write_archive(&self.snapshot(), &task).await?))
            }
            Request::Restore {} => Work::new(true, async move |task| to_json(&self.restore(&task).await?)),
            Request::Catalog {} => Work::new(false, async move |task| describe::catalog(&self, &task).await),
            Request::Table { table } => Work::new(false, async move |_| describe::table(&self, &table)),
            Request::Preview { table, start_index, max_results } => Work::new(false, async move |task| {
                describe::preview(&self, &table, start_index.unwrap_or(0), max_results.unwrap_or(PREVIEW_ROWS), &task)
                    .await
            }),
            Request::Timed(request) => Work::new(true, async move |task| schedules::timed(self, request, task).await),
            Request::ListSchedules {} => Work::new(false, async move |_| schedules::list(&self)),
            Request::ListRuns { name } => Work::new(false, async move |_| schedules::list_runs(&self, &name)),
            Request::ReadClock {} => Work::new(false, async move |_| schedules::read_clock(&self)),
        })
    }

    async fn open(&self, task: &Task) -> Result<()> {
        let stored = match &self.vault {
            Some(vault) => vault.open(task).await?,
            None => None,
        };
        if let Some(catalog) = stored {
            self.catalog.replace(self.resumed(catalog)?);
            return Ok(());
        }
        let (name, now) = (self.default_dataset(), self.now());
        let main = Dataset { name: name.clone(), created: now, modified: now, ..Dataset::default() };
        self.commit(Catalog { datasets: [(name, Rc::new(main))].into(), ..Catalog::default() }, task).await
    }

    /// A saved catalog, with its schedules carrying on from now.
    fn resumed(&self, mut catalog: Catalog) -> Result<Catalog> {
        let now = catalog.clock.read((self.host.clock)());
        schedules::skip_missed(&mut catalog, now).map(|()| catalog)
    }

    async fn restore(&self, task: &Task) -> Result<()> {
        self.commit(self.resumed(read_archive(task).await?)?, task).await?;
        self.history.take();
        Ok(())
    }

    pub fn default_dataset(&self) -> DatasetName {
        DatasetName { project: self.project.clone(), dataset: DEFAULT_DATASET.into() }
    }

    pub fn now(&self) -> i64 {
        self.catalog.borrow().clock.read((self.host.clock)())
    }

    /// The committed catalog, less what has expired. Storage catches up with that at the next commit.
    pub fn snapshot(&self) -> Catalog {
        let now = self.now();
        self.catalog.borrow_mut().expire(now);
        self.catalog.borrow().clone()
    }

    /// Makes `catalog` the one that later jobs see, once the host has stored it.
    pub async fn commit(&self, catalog: Catalog, task: &Task) -> Result<()> {
        match &self.vault {
            Some(vault) => vault.commit(&catalog, task).await?,
            None => drop(task.ask(Need::Commit(Vec::new())).await?),
        }
        self.cache.borrow_mut().drop_outdated(&catalog);
        self.catalog.replace(catalog);
        if let Some(vault) = &self.vault {
            vault.sweep(task).await;
        }
        Ok(())
    }
}
