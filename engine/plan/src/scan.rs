//! Where rows come from.

use std::fmt::Debug;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Stream, Type};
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
        ScanColumn { column: Column::new(name, ty), field, shape: Shape::Whole }
    }

    pub fn stored(name: &str, ty: Type) -> ScanColumn {
        ScanColumn::new(name, ty, ScanField::Stored(name.to_owned()))
    }

    /// Its position among `table`'s columns, if it is stored there.
    pub fn position_in(&self, table: &Table) -> Option<usize> {
        if let ScanField::Stored(name) = &self.field { table.column_position(name) } else { None }
    }
}

impl Scan {
    /// All stored columns of one table.
    pub fn of_table(table: Rc<Table>) -> Scan {
        let columns = table.columns.iter().map(|column| ScanColumn::stored(&column.name, column.ty.clone())).collect();
        let name = format!("{}.{}", table.name.dataset.dataset, table.name.table);
        Scan { name, source: Source::Tables(vec![Shard { table, suffix: None }]), columns, filters: Vec::new() }
    }

    pub fn shards(&self) -> &[Shard] {
        if let Source::Tables(shards) = &self.source { shards } else { &[] }
    }
}
