//! One version of a table or view.

use crate::{Chunk, Options, Partitioning, Rules, Segment, Shape, TableName};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use tabquery_columns::{Result, Type, Value, Vector};
use tabquery_keys::Sketch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnSchema {
    pub name: String,
    pub ty: Type,
    /// NOT NULL.
    pub required: bool,
    /// The SQL text of the default value.
    pub default: Option<String>,
    pub options: Options,
    #[serde(default, skip_serializing_if = "Rules::is_empty")]
    pub rules: Rules,
}

impl ColumnSchema {
    pub fn new(name: impl Into<String>, ty: Type) -> ColumnSchema {
        ColumnSchema {
            name: name.into(),
            ty,
            required: false,
            default: None,
            options: Options::new(),
            rules: Rules::default(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum TableKind {
    #[default]
    Table,
    /// `default_dataset` is the one in force when the view was made.
    View {
        sql: String,
        default_dataset: Option<crate::DatasetName>,
    },
    External(External),
    /// A view whose rows, as they were at its last refresh, are the table's chunks.
    Materialized(Materialized),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Materialized {
    pub sql: String,
    pub default_dataset: crate::DatasetName,
    /// When it was last refreshed, the tables that it was made from then, and the bytes that it read of them.
    pub refreshed: i64,
    pub sources: Vec<(TableName, Stamp)>,
    pub source_bytes: u64,
}

/// Tells versions of tables apart. The catalog sets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub version: u64,
    /// The latest version that did more than add rows.
    pub rewritten: u64,
}

/// What a clone or snapshot was taken from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub table: TableName,
    pub time: i64,
    /// A snapshot cannot be written.
    pub is_snapshot: bool,
}

/// A primary or foreign key. As in BigQuery, it is never enforced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub columns: Vec<String>,
    pub references: Option<(TableName, Vec<String>)>,
}

/// Where an external table's rows are in the file store, and how they are spelled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct External {
    /// Each may have one `*`.
    pub uris: Vec<String>,
    /// The load options, as JSON.
    pub reading: String,
    /// Set for a Hive table, which INSERT can write: the folder of its files.
    pub location: Option<String>,
    /// The codec of the files that INSERT writes.
    pub compression: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    pub name: TableName,
    pub kind: TableKind,
    pub columns: Vec<ColumnSchema>,
    pub partitioning: Option<Partitioning>,
    /// Positions in `columns`.
    pub clustering: Vec<usize>,
    pub options: Options,
    /// Microseconds since the Unix epoch.
    pub created: i64,
    pub modified: i64,
    pub expires: Option<i64>,
    /// How long after its end a partition is dropped, in microseconds.
    pub partition_lifetime: Option<i64>,
    pub keys: Vec<Key>,
    pub origin: Option<Origin>,
    pub stamp: Stamp,
    /// In the order of their partitions.
    pub chunks: Vec<Rc<Chunk>>,
}

impl Table {
    /// An empty base table, made at `now`.
    pub fn new(name: TableName, columns: Vec<ColumnSchema>, now: i64) -> Table {
        Table { name, columns, created: now, modified: now, ..Table::default() }
    }

    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// Adds a column that is NULL in the rows so far.
    pub fn add_column(&mut self, column: ColumnSchema) -> Result<()> {
        for chunk in &mut self.chunks {
            let nulls = Segment::new(&column.ty, &Vector::null(&column.ty, chunk.rows))?;
            Rc::make_mut(chunk).segments.push(Rc::new(nulls));
        }
        self.columns.push(column);
        Ok(())
    }

    pub fn is_snapshot(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_snapshot)
    }

    /// Whether a BOOL option is set to TRUE.
    pub fn has_flag(&self, option: &str) -> bool {
        self.options.get(option).is_some_and(|(_, text)| text.eq_ignore_ascii_case("true"))
    }

    /// The chunks of each partition.
    pub fn partitions(&self) -> impl Iterator<Item = &[Rc<Chunk>]> {
        self.chunks.chunk_by(|a, b| a.partition == b.partition)
    }

    /// Whether the chunk's partition has outlived `partition_lifetime`.
    pub(crate) fn has_expired(&self, chunk: &Chunk, now: i64) -> bool {
        let unit = self.partitioning.as_ref().and_then(Partitioning::unit);
        match (self.partition_lifetime, unit, chunk.partition) {
            (Some(lifetime), Some(unit), crate::Partition::From(first)) => {
                unit.next(first).saturating_add(lifetime) <= now
            }
            _ => false,
        }
    }

    pub fn types(&self) -> Vec<Type> {
        self.columns.iter().map(|column| column.ty.clone()).collect()
    }

    pub fn rows(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.rows as u64).sum()
    }

    /// The size by BigQuery's rules.
    pub fn logical_bytes(&self) -> u64 {
        (0..self.columns.len()).map(|column| self.column_bytes(column, &Shape::Whole)).sum()
    }

    pub fn column_bytes(&self, column: usize, shape: &Shape) -> u64 {
        self.chunks.iter().map(|chunk| chunk.segments[column].stats.logical_bytes(shape)).sum()
    }

    /// About how many different values a column has.
    pub fn distinct_values(&self, column: usize) -> f64 {
        let (mut merged, mut unsketched) = (None::<Sketch>, 0.0);
        let (mut min, mut max) = (i64::MAX, i64::MIN);
        for chunk in &self.chunks {
            let stats = &chunk.segments[column].stats;
            match &stats.sketch {
                Some(sketch) => merged.get_or_insert_with(|| sketch.clone()).merge(sketch),
                None => unsketched += (chunk.rows - stats.nulls) as f64,
            }
            if let (Value::Int(low), Value::Int(high)) = (&stats.min, &stats.max) {
                (min, max) = (min.min(*low), max.max(*high));
            }
        }
        let estimate = merged.map_or(0.0, |sketch| sketch.estimate()) + unsketched;
        let bound = (max.abs_diff(min) as f64 + 1.0).min(self.rows() as f64);
        // Keys tend to be unique or dense, and then the bound is exact where the sketch is only close.
        if estimate > 0.8 * bound { bound } else { estimate }.max(1.0)
    }
}
