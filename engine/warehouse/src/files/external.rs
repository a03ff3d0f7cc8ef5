//! An external table as a source of rows. Its files are read again by every query.

use super::File;
use crate::billing::Meter;
use crate::request;
use crate::schema::wanted_of;
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Result, Stream, Type, Value, Vector};
use tabquery_expressions::Expr;
use tabquery_formats::{Event, Format, ReadOptions, Reader, Selection};
use tabquery_functions::Environment;
use tabquery_plan::{Extent, ExternalSource, RangeTest, ScanColumn};
use tabquery_storage::{Catalog, External, Table, logical_bytes};

pub const FILE_NAME: &str = "_FILE_NAME";
/// A guess, for the optimizer.
const BYTES_PER_VALUE: f64 = 6.0;

#[derive(Debug)]
pub struct ExternalTable {
    /// As the plan calls it.
    name: String,
    table: Rc<Table>,
    files: Vec<File>,
    reading: ReadOptions,
    environment: Environment,
    /// Parquet is billed by the values read, which are known only as they are.
    columnar_meter: Option<Rc<Meter>>,
}

impl ExternalTable {
    pub fn new(name: &str, table: &Rc<Table>, external: &External, session: &Session) -> Result<ExternalTable> {
        let reading: ReadOptions = request::parse(&external.reading)?;
        let is_parquet = reading.format.as_deref().map(Format::from_name).transpose()? == Some(Format::Parquet);
        Ok(ExternalTable {
            name: name.into(),
            table: table.clone(),
            files: files_of(external, &session.catalog)?,
            reading,
            environment: session.environment.clone(),
            columnar_meter: is_parquet.then(|| session.meter.clone()),
        })
    }

    fn size(&self) -> u64 {
        self.files.iter().map(|file| file.stored.size).sum()
    }

    async fn read_file(
        &self,
        file: &File,
        selection: Selection<'_>,
        task: &Task,
        emit: &impl AsyncFn(&File, Batch),
    ) -> Result<()> {
        let mut reader = Reader::open(file.open(task), &self.reading, selection, task).await?;
        reader.next().await?;
        while let Some(event) = reader.next().await? {
            let Event::Rows(batch) = event else {
                return Err(Error::invalid(
                    "Its numbers or dates are spelled in two ways. Set decimal_separator or date_format.",
                ));
            };
            emit(file, batch).await;
        }
        Ok(())
    }
}

pub fn files_of(external: &External, catalog: &Catalog) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for uri in &external.uris {
        // A folder may be empty, but a file that is named has to be there.
        files.extend(if uri.contains('*') {
            super::matching(catalog, uri)
        } else {
            super::required(catalog, std::slice::from_ref(uri))?
        });
    }
    // Hive passes over markers such as _SUCCESS.
    let is_marker = |file: &File| {
        external.location.is_some() && file.uri.rsplit('/').next().is_some_and(|name| name.starts_with(['_', '.']))
    };
    files.retain(|file| file.stored.size > 0 && !is_marker(file));
    Ok(files)
}

impl ExternalSource for ExternalTable {
    fn table(&self) -> Option<&Rc<Table>> {
        Some(&self.table)
    }

    fn estimated_rows(&self) -> f64 {
        self.size() as f64 / (BYTES_PER_VALUE * self.table.columns.len() as f64)
    }

    fn bytes_processed(&self, _: &[ScanColumn]) -> u64 {
        if self.columnar_meter.is_some() { 0 } else { self.size() }
    }

    fn read(self: Rc<Self>, columns: &[ScanColumn], filters: &[Expr], task: &Task) -> Stream {
        let (columns, filters, task) = (columns.to_vec(), filters.to_vec(), task.clone());
        Stream::new(async move |emitter| {
            let mut only: Vec<usize> = columns.iter().filter_map(|column| column.position_in(&self.table)).collect();
            only.sort_unstable();
            only.dedup();
            // The file's name, which no file has as a column, comes after those that are read.
            let place = |column: &ScanColumn| {
                only.partition_point(|other| column.position_in(&self.table).is_none_or(|position| *other < position))
            };
            let order: Vec<usize> = columns.iter().map(place).collect();
            let types: Vec<&Type> = only.iter().map(|at| &self.table.columns[*at].ty).collect();

            let pruner = |bounds: &dyn Fn(usize) -> Option<(Value, Value)>| {
                columns.iter().zip(&order).all(|(ScanColumn { column, .. }, at)| {
                    let Some((min, max)) = bounds(*at) else { return true };
                    let extent = Extent { min, max, has_values: true, has_nulls: true };
                    RangeTest::new(&filters, column, &self.environment).may_match(&column.ty, &extent)
                })
            };
            let emit = async |file: &File, mut batch: Batch| {
                if let Some(meter) = &self.columnar_meter {
                    meter.add(
                        &self.name,
                        types.iter().zip(&batch.columns).map(|(ty, values)| logical_bytes(ty, values)).sum(),
                    );
                }
                batch.columns.push(Vector::constant(&Type::String, &file.uri.as_str().into(), batch.rows));
                for slice in batch.project(&order).split() {
                    emitter.emit(slice).await;
                }
            };
            let wanted = wanted_of(&self.table.columns);
            let selection = Selection { wanted: Some(&wanted), only: Some(&only), pruner: Some(&pruner) };
            for file in &self.files {
                self.read_file(file, selection, &task, &emit).await.map_err(|error| file.blame(error))?;
            }
            self.columnar_meter.as_ref().map_or(Ok(()), |meter| meter.check_limit())
        })
    }
}
