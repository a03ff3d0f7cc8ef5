//! One version of a table or view.

use crate::{Chunk, Options, Partitioning, Segment, Shape, TableName};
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
}

impl ColumnSchema {
    pub fn new(name: impl Into<String>, ty: Type) -> ColumnSchema {
        ColumnSchema { name: name.into(), ty, required: false, default: None, options: Options::new() }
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
