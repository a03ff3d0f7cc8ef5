//! A database: its committed catalog, and the job for each request.

use crate::request::{self, Request, Settings, to_json};
use crate::{export, files, load, names, query};
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_columns::job::{BoxFuture, Job, Need, Stopwatch, Task};
use tabquery_columns::{Error, Result, memory};
use tabquery_storage::{Catalog, Dataset, DatasetName, Vault, read_archive, write_archive};

const DEFAULT_PROJECT: &str = "local";
const DEFAULT_DATASET: &str = "main";
/// What is left of wasm's 4 GiB is for the stack, the code's data and the allocator's gaps.
const MOST_MEMORY: f64 = 3.5 * (1u64 << 30) as f64;
const LEAST_MEMORY: f64 = (8 << 20) as f64;

/// What the engine cannot know by itself.
pub struct Host {
    pub stopwatch: Stopwatch,
    /// Microseconds since the Unix epoch.
    pub clock: Rc<dyn Fn() -> i64>,
    pub random: Rc<dyn Fn() -> u64>,
}

pub struct Database(Result<Rc<Shared>>, Stopwatch);

/// What all jobs of a database have in common.
pub(crate) struct Shared {
    pub host: Host,
    pub project: String,
    catalog: RefCell<Catalog>,
    vault: Option<Vault>,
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
        Database(request::parse(settings).and_then(|settings| Shared::new(settings, host)).map(Rc::new), stopwatch)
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
    fn new(settings: Settings, host: Host) -> Result<Shared> {
        let limit = settings.memory_limit_bytes.unwrap_or(memory::DEFAULT_LIMIT as f64);
        if !(LEAST_MEMORY..=MOST_MEMORY).contains(&limit) {
            return Err(Error::invalid("memoryLimitBytes must be between 8 MiB and 3.5 GiB"));
        }
        memory::set_limit(limit as u64);
        let project = settings.project.unwrap_or_else(|| DEFAULT_PROJECT.into());
        names::check_project(&project)?;
        Ok(Shared { host, project, catalog: RefCell::default(), vault: settings.is_stored.then(Vault::default) })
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
            Request::Restore {} => {
                Work::new(true, async move |task| to_json(&self.commit(read_archive(&task).await?, &task).await?))
            }
        })
    }

    async fn open(&self, task: &Task) -> Result<()> {
        let stored = match &self.vault {
            Some(vault) => vault.open(task).await?,
            None => None,
        };
        if let Some(catalog) = stored {
            self.catalog.replace(catalog);
            return Ok(());
        }
        let (name, now) = (self.default_dataset(), self.now());
        let main = Dataset { name: name.clone(), created: now, modified: now, ..Dataset::default() };
        self.commit(Catalog { datasets: [(name, Rc::new(main))].into(), ..Catalog::default() }, task).await
    }

    pub fn default_dataset(&self) -> DatasetName {
        DatasetName { project: self.project.clone(), dataset: DEFAULT_DATASET.into() }
    }

    pub fn now(&self) -> i64 {
        (self.host.clock)()
    }

    pub fn snapshot(&self) -> Catalog {
        self.catalog.borrow().clone()
    }

    /// Makes `catalog` the one that later jobs see, once the host has stored it.
    pub async fn commit(&self, catalog: Catalog, task: &Task) -> Result<()> {
        match &self.vault {
            Some(vault) => vault.commit(&catalog, task).await?,
            None => drop(task.ask(Need::Commit(Vec::new())).await?),
        }
        self.catalog.replace(catalog);
        if let Some(vault) = &self.vault {
            vault.sweep(task).await;
        }
        Ok(())
    }
}
