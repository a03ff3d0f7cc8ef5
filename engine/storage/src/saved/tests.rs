//! The saved form against a storage in memory that can fail at any of its steps.

use super::*;
use crate::{ColumnSchema, Dataset, Table, TableName, TableWriter};
use std::future::Future;
use tabquery_columns::job::{Job, native_stopwatch};
use tabquery_columns::{Batch, Field, Type, Value, Vector};

#[derive(Clone, Default, PartialEq, Debug)]
struct Disk {
    manifest: Vec<u8>,
    blobs: BTreeMap<String, Vec<u8>>,
    file: Vec<u8>,
    /// How many more changes succeed.
    changes_left: Option<usize>,
}

impl Disk {
    fn run<T, F: Future<Output = Result<T>> + 'static>(&mut self, work: impl FnOnce(Task) -> F) -> Result<T> {
        Job::new(native_stopwatch(), work).finish(|need| {
            if let (Need::Store { .. } | Need::Commit(_) | Need::Discard(_), Some(left)) =
                (&need, &mut self.changes_left)
            {
                *left = left.checked_sub(1).ok_or_else(|| Error::invalid("the disk failed"))?;
            }
            let part = |bytes: &[u8], start: u64, length: usize| {
                bytes.iter().skip(start as usize).take(length).copied().collect()
            };
            match need {
                Need::Manifest => return Ok(self.manifest.clone()),
                Need::BlobKeys => return Ok(serde_json::to_vec(&self.blobs.keys().collect::<Vec<_>>()).unwrap()),
                Need::Blob { key, range: None } => return Ok(self.blobs[&key].clone()),
                Need::Blob { key, range: Some(range) } => {
                    return Ok(part(&self.blobs[&key], range.start, range.count()));
                }
                Need::Input { start, length, .. } => return Ok(part(&self.file, start, length)),
                Need::Output(bytes) => self.file.extend(bytes),
                Need::Store { key, bytes } => drop(self.blobs.insert(key, bytes)),
                Need::Discard(keys) => self.blobs.retain(|key, _| !keys.contains(key)),
                Need::Commit(manifest) => self.manifest = manifest,
                other => unreachable!("{other:?}"),
            }
            Ok(Vec::new())
        })
    }

    /// Opens the storage, adds a table of `rows` rows or replaces it, and commits.
    fn write(&mut self, name: &'static str, rows: i64) -> Result<()> {
        self.run(|task| async move {
            let vault = Vault::default();
            let mut catalog = match vault.open(&task).await? {
                Some(catalog) => catalog,
                None => {
                    vault.commit(&Catalog::default(), &task).await?;
                    Catalog::default()
                }
            };
            catalog.datasets.entry(Default::default()).or_insert_with(|| Rc::new(Dataset::default()));
            catalog.put_table(table(name, rows, &task).await?)?;
            vault.commit(&catalog, &task).await?;
            vault.sweep(&task).await;
            Ok(())
        })
    }

    fn read(&mut self) -> Result<Vec<Vec<Value>>> {
        self.run(|task| async move { contents(&Vault::default().open(&task).await?.unwrap(), &task).await })
    }
}

/// Each column gets another encoding.
fn columns(rows: i64) -> Vec<(Type, Vec<Value>)> {
    let pair = Type::structure([Field::new("flag", Type::Bool), Field::new("wide", Type::Numeric)]);
    let column = |ty: Type, value: fn(i64) -> Value| {
        (ty, (0..rows).map(|row| if row == 1 { Value::Null } else { value(row) }).collect())
    };
    let mut lists: (Type, Vec<Value>) = column(Type::array(pair), |row| {
        Value::Array([Value::Struct([(row % 2 == 0).into(), (i128::from(row) << 70).into()].into())].into())
    });
    lists.1[1] = Value::Array([].into());
    vec![
        column(Type::Int64, |row| (row * 3).into()),
        column(Type::Float64, |row| (row as f64 / 100.0).into()),
        column(Type::Float64, |row| (row as f64).sqrt().into()),
        column(Type::String, |row| (row % 3).to_string().into()),
        column(Type::String, |row| row.to_string().into()),
        column(Type::Date, |_| Value::Null),
        lists,
    ]
}

fn values(rows: i64) -> Vec<Vec<Value>> {
    columns(rows).into_iter().map(|(_, values)| values).collect()
}

async fn table(name: &str, rows: i64, task: &Task) -> Result<Table> {
    let columns = columns(rows);
    let schema = columns.iter().map(|(ty, _)| ColumnSchema::new("c", ty.clone())).collect();
    let mut writer =
        TableWriter::new(Table::new(TableName { table: name.into(), ..Default::default() }, schema, 0), 0, task);
    writer
        .push(Batch::new(rows as usize, columns.iter().map(|(ty, values)| Vector::from_values(ty, values)).collect()))
        .await?;
    writer.finish().await
}

async fn contents(catalog: &Catalog, task: &Task) -> Result<Vec<Vec<Value>>> {
    let mut columns = Vec::new();
    for table in catalog.datasets.values().flat_map(|dataset| dataset.tables.values()) {
        for chunk in &table.chunks {
            columns
                .extend(chunk.read(&table.types(), task).await?.columns.iter().map(|column| column.values().collect()));
        }
    }
    Ok(columns)
}

#[test]
fn a_commit_writes_only_new_chunks_and_drops_unused_ones() {
    let mut disk = Disk::default();
    disk.write("a", 900).unwrap();
    let first = disk.blobs.clone();
    disk.write("b", 5).unwrap();
    disk.write("b", 7).unwrap();
    assert!(first.iter().all(|(key, bytes)| disk.blobs[key] == *bytes));
    assert_eq!(disk.blobs.len(), 4);
    assert_eq!(disk.read().unwrap(), [values(900), values(7)].concat());
}

#[test]
fn a_failure_at_any_step_leaves_the_state_before_or_after() {
    let mut start = Disk::default();
    start.write("a", 5).unwrap();
    for changes in 0..5 {
        let mut disk = Disk { changes_left: Some(changes), ..start.clone() };
        let rows = if disk.write("a", 9).is_ok() { 9 } else { 5 };
        assert_eq!((disk.read().unwrap(), rows == 9), (values(rows), changes >= 3));
        disk.changes_left = None;
        disk.write("a", 3).unwrap();
        assert_eq!(disk.blobs.len(), 2);
    }
}

#[test]
fn damage_and_newer_versions_are_refused_and_left_alone() {
    let mut whole = Disk::default();
    whole.write("a", 5).unwrap();
    type Fault = fn(&mut Disk);
    let faults: [(Fault, &str); 6] = [
        (|disk| disk.manifest[8] = 2, "format version 2"),
        (|disk| disk.manifest[40] ^= 1, "checksum"),
        (|disk| disk.manifest.clear(), "manifest is missing"),
        (|disk| drop(disk.blobs.pop_first()), "is missing"),
        (|disk| disk.blobs.values_mut().next().unwrap()[9] ^= 1, "checksum"),
        (|disk| disk.blobs.values_mut().last().unwrap().truncate(9), "checksum"),
    ];
    for (fault, message) in faults {
        let mut disk = whole.clone();
        fault(&mut disk);
        let before = disk.clone();
        assert!(disk.read().unwrap_err().message().contains(message), "{message}");
        assert_eq!(disk, before);
    }
}

#[test]
fn an_archive_comes_back_whole_or_not_at_all() {
    let mut disk = Disk::default();
    disk.write("a", 4).unwrap();
    disk.run(|task| async move { write_archive(&Vault::default().open(&task).await?.unwrap(), &task).await }).unwrap();
    let restore = |file: &[u8]| {
        Disk { file: file.into(), ..Disk::default() }
            .run(|task| async move { contents(&read_archive(&task).await?, &task).await })
    };
    assert_eq!(restore(&disk.file).unwrap(), values(4));
    for at in 0..disk.file.len() {
        let mut changed = disk.file.clone();
        changed[at] ^= 0x40;
        assert!(restore(&changed).is_err() && restore(&disk.file[..at]).is_err(), "byte {at}");
    }
}
