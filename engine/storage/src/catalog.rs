//! Names, and what they stand for.

use crate::{Clock, Schedule, Stamp, StoredFile, Table};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;
use tabquery_columns::{Error, Reason, Result};

/// `OPTIONS (…)` by lower-case name: each value's type and its text as a SQL literal.
pub type Options = BTreeMap<String, (tabquery_columns::Type, String)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DatasetName {
    pub project: String,
    pub dataset: String,
}

/// The full name of a table, view or routine.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub dataset: DatasetName,
    pub table: String,
}

/// As BigQuery's messages write it: `project:dataset`.
impl fmt::Display for DatasetName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.project, self.dataset)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.dataset, self.table)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RoutineKind {
    Function,
    TableFunction,
    Procedure,
}

/// Kept as text and parsed where it is used, so the stored form does not depend on the syntax tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routine {
    pub name: TableName,
    pub kind: RoutineKind,
    /// The whole CREATE statement.
    pub definition: String,
    /// Microseconds since the Unix epoch.
    pub created: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dataset {
    pub name: DatasetName,
    pub options: Options,
    pub case_insensitive: bool,
    pub created: i64,
    pub modified: i64,
    /// By [`Dataset::key`].
    pub tables: BTreeMap<String, Rc<Table>>,
    pub routines: BTreeMap<String, Rc<Routine>>,
}

impl Dataset {
    /// The key in `tables` of a table's name.
    pub fn key(&self, table: &str) -> String {
        if self.case_insensitive { table.to_lowercase() } else { table.to_owned() }
    }
}

/// Its serde form is the saved one: a field added here, or in a type it holds, needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Catalog {
    #[serde(serialize_with = "as_list", deserialize_with = "by_name")]
    pub datasets: BTreeMap<DatasetName, Rc<Dataset>>,
    /// By address.
    pub files: Rc<BTreeMap<String, Rc<StoredFile>>>,
    pub clock: Clock,
    /// By name.
    pub schedules: Rc<BTreeMap<String, Schedule>>,
    /// The latest version that a table was given.
    pub last_version: u64,
}

fn as_list<S: Serializer>(datasets: &BTreeMap<DatasetName, Rc<Dataset>>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(datasets.values())
}

fn by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<DatasetName, Rc<Dataset>>, D::Error> {
    Ok(Vec::<Rc<Dataset>>::deserialize(deserializer)?
        .into_iter()
        .map(|dataset| (dataset.name.clone(), dataset))
        .collect())
}

impl Catalog {
    pub fn dataset(&self, name: &DatasetName) -> Result<&Rc<Dataset>> {
        let siblings = || self.datasets.values().filter(|each| each.name.project == name.project);
        let folded =
            || siblings().find(|each| each.case_insensitive && each.name.dataset.eq_ignore_ascii_case(&name.dataset));
        self.datasets.get(name).or_else(folded).ok_or_else(|| {
            Error::new(Reason::NotFound, format!("Not found: Dataset {name} was not found in location US"))
                .suggest(&name.dataset, siblings().map(|each| &each.name.dataset))
        })
    }

    pub fn dataset_mut(&mut self, name: &DatasetName) -> Result<&mut Dataset> {
        let exact = self.dataset(name)?.name.clone();
        Ok(Rc::make_mut(self.datasets.entry(exact).or_default()))
    }

    pub fn table(&self, name: &TableName) -> Result<&Rc<Table>> {
        let dataset = self.dataset(&name.dataset)?;
        dataset.tables.get(&dataset.key(&name.table)).ok_or_else(|| {
            Error::new(Reason::NotFound, format!("Not found: Table {name} was not found in location US"))
                .suggest(&name.table, dataset.tables.values().map(|table| &table.name.table))
        })
    }

    /// [`Self::table`] without the error, whose search for a likely name costs time in a large dataset.
    pub fn find(&self, name: &TableName) -> Option<&Rc<Table>> {
        let dataset = self.dataset(&name.dataset).ok()?;
        dataset.tables.get(&dataset.key(&name.table))
    }

    /// Adds `table`, or replaces the one of its name.
    pub fn put_table(&mut self, mut table: Table) -> Result<()> {
        table.stamp.rewritten = self.last_version + 1;
        self.put_appended(table)
    }

    /// [`Self::put_table`] for a version that only adds rows to the one before.
    pub fn put_appended(&mut self, mut table: Table) -> Result<()> {
        self.last_version += 1;
        table.stamp = Stamp { version: self.last_version, ..table.stamp };
        let dataset = self.dataset_mut(&table.name.dataset)?;
        // In a case-insensitive dataset, names keep the spelling that they were created with.
        table.name.dataset = dataset.name.clone();
        dataset.tables.insert(dataset.key(&table.name.table), Rc::new(table));
        Ok(())
    }

    pub fn tables(&self) -> impl Iterator<Item = &Rc<Table>> {
        self.datasets.values().flat_map(|dataset| dataset.tables.values())
    }

    /// Drops the tables and partitions whose time is up.
    pub fn expire(&mut self, now: i64) {
        let is_over = |table: &Table| table.expires.is_some_and(|time| time <= now);
        let has_old_partition = |table: &Table| {
            table.partition_lifetime.is_some() && table.chunks.iter().any(|chunk| table.has_expired(chunk, now))
        };
        let due: Vec<Rc<Table>> =
            self.tables().filter(|table| is_over(table) || has_old_partition(table)).cloned().collect();
        for table in due {
            let chunks = table.chunks.iter().filter(|chunk| !table.has_expired(chunk, now)).cloned().collect();
            // Neither fails, as the table is there.
            _ = match is_over(&table) {
                true => self.remove_table(&table.name),
                false => self.put_table(Table { chunks, ..Table::clone(&table) }),
            };
        }
    }

    pub fn remove_table(&mut self, name: &TableName) -> Result<()> {
        self.table(name)?;
        let dataset = self.dataset_mut(&name.dataset)?;
        dataset.tables.remove(&dataset.key(&name.table));
        Ok(())
    }
}
