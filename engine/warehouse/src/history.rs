//! Earlier versions of tables, for FOR SYSTEM_TIME AS OF. They are held in memory only, and the oldest go first when
//! they pass their window, outgrow their share of the memory limit, or memory runs short.

use crate::database::Shared;
use crate::lookup::TEMPORARY_DATASET;
use crate::options::number_option;
use crate::session::Session;
use std::collections::{HashSet, VecDeque};
use std::rc::Rc;
use tabquery_columns::{Error, MICROS_PER_DAY, Result, memory};
use tabquery_functions::civil;
use tabquery_storage::{Catalog, Table, TableKind, TableName};

const LONGEST_WINDOW: i64 = 7 * MICROS_PER_DAY;
/// History takes at most the memory limit divided by this.
const SHARE_OF_MEMORY: u64 = 8;
/// About what a column takes in a version or a chunk, besides its data.
const COLUMN_OVERHEAD: u64 = 200;

struct Version {
    number: u64,
    table: Rc<Table>,
    /// When the next version took its place.
    until: i64,
    /// What the next version does not share.
    bytes: u64,
}

#[derive(Default)]
pub struct History {
    /// Oldest first.
    versions: VecDeque<Version>,
    next_number: u64,
    bytes: u64,
}

fn retired_bytes(old: &Table, new: &Table) -> u64 {
    let shared = old.chunks.iter().zip(&new.chunks).take_while(|(old, new)| Rc::ptr_eq(old, new)).count();
    let kept: HashSet<_> = new.chunks[shared..].iter().flat_map(|chunk| &chunk.segments).map(Rc::as_ptr).collect();
    let segments = old.chunks[shared..].iter().flat_map(|chunk| &chunk.segments);
    let retired = segments.filter(|segment| !kept.contains(&Rc::as_ptr(segment)));
    let own = 8 * old.chunks.len() as u64 + COLUMN_OVERHEAD * (2 + old.columns.len() as u64);
    own + retired.map(|segment| COLUMN_OVERHEAD + segment.stored_bytes()).sum::<u64>()
}

impl History {
    fn add(&mut self, old: &Rc<Table>, new: &Table) {
        let (bytes, until) = (retired_bytes(old, new), new.modified);
        self.versions.push_back(Version { number: self.next_number, table: old.clone(), until, bytes });
        (self.next_number, self.bytes) = (self.next_number + 1, self.bytes + bytes);
        while self.bytes > memory::limit() / SHARE_OF_MEMORY
            || self.versions.front().is_some_and(|oldest| oldest.until < until - LONGEST_WINDOW)
        {
            self.drop_oldest();
        }
    }

    /// Whether there was one.
    pub fn drop_oldest(&mut self) -> bool {
        self.versions.pop_front().map(|oldest| self.bytes -= oldest.bytes).is_some()
    }

    fn retain(&mut self, is_kept: &dyn Fn(&Version) -> bool) {
        self.versions.retain(is_kept);
        self.bytes = self.versions.iter().map(|version| version.bytes).sum();
    }

    pub fn bytes_of(&self, name: &TableName) -> u64 {
        self.versions.iter().filter(|version| version.table.name == *name).map(|version| version.bytes).sum()
    }
}

/// Adds a job's versions to the history as it goes, and takes them out again unless the job commits.
pub struct Recorder {
    shared: Rc<Shared>,
    recorded: Catalog,
    first_number: Option<u64>,
}

impl Recorder {
    pub fn new(shared: Rc<Shared>, catalog: Catalog) -> Recorder {
        Recorder { shared, recorded: catalog, first_number: None }
    }

    /// Keeps the versions that `catalog` replaces. A table that is dropped takes its history with it.
    pub fn record(&mut self, catalog: &Catalog) {
        let mut history = self.shared.history.borrow_mut();
        let mut has_changed = catalog.datasets.len() != self.recorded.datasets.len();
        for (name, before) in &self.recorded.datasets {
            let after = catalog.datasets.get(name);
            if after.is_some_and(|after| Rc::ptr_eq(before, after)) {
                continue;
            }
            has_changed = true;
            let mut later = after.into_iter().flat_map(|after| &after.tables).peekable();
            for (key, old) in before.tables.iter().filter(|_| name.dataset != TEMPORARY_DATASET) {
                while later.next_if(|(other, new)| !Rc::ptr_eq(old, new) && *other < key).is_some() {}
                match later.next_if(|(other, new)| Rc::ptr_eq(old, new) || *other == key).map(|(_, new)| new) {
                    None => history.retain(&|version| version.table.name != old.name),
                    Some(new) if !Rc::ptr_eq(old, new) && old.kind == TableKind::Table => {
                        self.first_number.get_or_insert(history.next_number);
                        history.add(old, new);
                    }
                    Some(_) => {}
                }
            }
        }
        if has_changed {
            self.recorded = catalog.clone();
        }
    }

    pub fn keep(mut self) {
        self.first_number = None;
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some(first) = self.first_number {
            self.shared.history.borrow_mut().retain(&|version| version.number < first);
        }
    }
}

impl Session {
    /// The version that `table` had at `time`.
    pub fn version_at(&self, table: &Rc<Table>, time: i64) -> Result<Rc<Table>> {
        let name = &table.name;
        match table.kind {
            TableKind::Table if name.dataset.dataset != TEMPORARY_DATASET => {}
            TableKind::View { .. } => return Err(Error::unsupported("FOR SYSTEM_TIME AS OF on a view")),
            _ => {
                return Err(Error::query(format!("FOR SYSTEM_TIME AS OF needs a permanent base table, unlike {name}")));
            }
        }
        let hours = number_option(&self.catalog.dataset(&name.dataset)?.options, "max_time_travel_hours");
        let window = hours.map_or(LONGEST_WINDOW, |hours| hours as i64 * civil::HOUR);
        let invalid = |bound: &str, limit: i64| {
            let (time, limit) = (time.div_euclid(1000), limit.div_euclid(1000));
            Error::invalid(format!("Invalid snapshot time {time} for table {name}@{time}. Cannot read {bound} {limit}"))
        };
        if time > self.now() {
            return Err(invalid("after", self.now()));
        }
        if time < self.now() - window {
            return Err(invalid("before", self.now() - window));
        }
        if table.modified <= time {
            return Ok(table.clone());
        }
        let history = self.shared.history.borrow();
        let versions = || history.versions.iter().filter(|version| version.table.name == *name);
        if let Some(version) = versions().rfind(|version| (version.table.modified..version.until).contains(&time)) {
            return Ok(version.table.clone());
        }
        let oldest = versions().next().map_or(table, |version| &version.table);
        let error = invalid("before", oldest.modified);
        let message = format!("{error}. History lasts only while the database is open and has memory to spare.");
        Err(if time < oldest.created { error } else { error.with_message(message) })
    }
}
