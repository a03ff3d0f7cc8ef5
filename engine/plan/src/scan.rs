//! Where rows come from.

use std::fmt::Debug;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Field, Stream, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_storage::{Shape, Table};

#[derive(Clone, Debug)]
pub struct Scan {
    /// As the user would know it, such as `shop.sales` or `logs.events_*`.
    pub name: String,
    pub source: Source,
    pub columns: Vec<ScanColumn>,
    /// Set by the optimizer: terms over `columns` that every row given has to meet.
    pub filters: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// One table, or those that a wildcard matches.
    Tables(Vec<Shard>),
    External(Rc<dyn ExternalSource>),
}

#[derive(Clone, Debug)]
pub struct Shard {
    pub table: Rc<Table>,
    /// What the `*` of a wildcard matched; `None` if the table was named.
    pub suffix: Option<String>,
}

/// Rows that are made at query time: an external table's, or a metadata view's.
pub trait ExternalSource: Debug {
    /// Its entry in the catalog, if it has one.
    fn table(&self) -> Option<&Rc<Table>>;

    fn estimated_rows(&self) -> f64;
    /// Bytes processed by reading `columns`, whose fields are all [`ScanField::Stored`].
    fn bytes_processed(&self, columns: &[ScanColumn]) -> u64;
    /// Batches of `columns`. `filters` may be used to skip data; the executor applies them anyway.
    fn read(self: Rc<Self>, columns: &[ScanColumn], filters: &[Expr], task: &Task) -> Stream;
}

#[derive(Clone, Debug)]
pub struct ScanColumn {
    pub column: Column,
    pub field: ScanField,
    /// Narrowed by the optimizer.
    pub shape: Shape,
    /// Where it is in the table that it was bound to, and so in most shards.
    likely_position: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScanField {
    /// The column of this name; NULL in a shard that lacks it.
    Stored(String),
    TableSuffix,
    /// `_PARTITIONTIME` if the column is a TIMESTAMP, `_PARTITIONDATE` if it is a DATE.
    IngestionTime,
    /// An INT64 for DML: the chunk's position in the table, times 2^32, plus the row's in the chunk.
    RowId,
}

impl ScanColumn {
    pub fn new(name: &str, ty: Type, field: ScanField) -> ScanColumn {
        ScanColumn { column: Column::new(name, ty), field, shape: Shape::Whole, likely_position: 0 }
    }

    /// The columns of a table, in its order.
    pub fn all_stored(fields: impl IntoIterator<Item = Field>) -> Vec<ScanColumn> {
        let stored = |(at, Field { name, ty }): (usize, Field)| ScanColumn {
            likely_position: at,
            ..ScanColumn::new(&name, ty, ScanField::Stored(name.clone()))
        };
        fields.into_iter().enumerate().map(stored).collect()
    }

    /// Its position among `table`'s columns, if it is stored there.
    pub fn position_in(&self, table: &Table) -> Option<usize> {
        let ScanField::Stored(name) = &self.field else { return None };
        let is_there = table.columns.get(self.likely_position).is_some_and(|column| column.name == *name);
        if is_there { Some(self.likely_position) } else { table.column_position(name) }
    }
}

impl Scan {
    /// All stored columns of one table.
    pub fn of_table(table: Rc<Table>) -> Scan {
        let columns =
            ScanColumn::all_stored(table.columns.iter().map(|column| Field::new(&column.name, column.ty.clone())));
        let name = format!("{}.{}", table.name.dataset.dataset, table.name.table);
        Scan { name, source: Source::Tables(vec![Shard { table, suffix: None }]), columns, filters: Vec::new() }
    }

    pub fn shards(&self) -> &[Shard] {
        if let Source::Tables(shards) = &self.source { shards } else { &[] }
    }
}
