//! Names in FROM: CTEs, tables, wildcard tables, views and external tables.

use crate::binder::Text;
use crate::scope::{Item, Names, Relation};
use crate::{Binder, Found};
use std::rc::Rc;
use tabquery_columns::{Error, Reason, Result, Type, fail};
use tabquery_plan::{Node, Plan, Scan, ScanColumn, ScanField, Shard, Source};
use tabquery_storage::{Dataset, Partitioning, Table, TableKind, TimeUnit};
use tabquery_syntax::ast;

impl Binder<'_> {
    pub(super) fn named_table(&mut self, path: &ast::Path, system_time: Option<&ast::Expr>) -> Result<Relation> {
        if let [name] = path.parts.as_slice()
            && let Some(rows) = self.read_cte(name)?
        {
            return match system_time {
                None => Ok(rows),
                Some(time) => {
                    fail!(at time.span, "FOR SYSTEM_TIME AS OF cannot be used with tables defined in WITH clause")
                }
            };
        }
        let as_of = system_time.map(|time| self.timestamp(time)).transpose()?;
        let found = self.context.table(path, self.text.home.as_ref(), as_of).map_err(|error| {
            let may_mean_cte = path.parts.len() == 1 && !error.message().contains("Did you mean");
            if may_mean_cte { error.suggest(&path.first().name, self.cte_names()) } else { error }.at(path.span)
        })?;
        let rows = match found {
            Found::Table(table) => Relation::of_scan(scan_of(table), ""),
            Found::Wildcard(dataset) => Relation::of_scan(wildcard(&dataset, path)?, ""),
            Found::External { name, source, columns, pseudo_columns } => {
                let (visible, fields) = (columns.len(), columns.into_iter().chain(pseudo_columns));
                let columns = ScanColumn::all_stored(fields);
                let items = columns
                    .iter()
                    .enumerate()
                    .map(|(at, each)| Item { hidden: at >= visible, ..Item::of(&each.column) });
                let names = Names::of_columns(items.collect());
                let scan = Scan { name, source: Source::External(source), columns, filters: Vec::new() };
                Relation::new(Plan::new(Node::Scan(scan), Vec::new()), names)
            }
            Found::View { name, sql, home, columns } => {
                self.budget.spend(sql.len())?;
                let text = Text { home: Some(home), ..Text::default() };
                self.expand(format!("view {name}"), text, path.span, |binder| binder.view(&sql, &columns))?
            }
        };
        self.budget.spend(rows.names.columns.len())?;
        let Relation { mut plan, names } = rows;
        plan.visit_mut(&mut |plan| plan.span = Some(path.span));
        Ok(Relation { plan, names })
    }

    fn timestamp(&mut self, time: &ast::Expr) -> Result<i64> {
        match self.constant(time, &Type::Timestamp, "FOR SYSTEM_TIME AS OF")?.as_int() {
            Some(micros) => Ok(micros),
            None => fail!(at time.span, "FOR SYSTEM_TIME AS OF must not be null"),
        }
    }

    fn view(&mut self, sql: &str, column_names: &[String]) -> Result<Relation> {
        let rows = self.query(&tabquery_syntax::parse_query(sql, self.budget.depth())?)?;
        let mut items: Vec<Item> = rows.names.visible().cloned().collect();
        if !column_names.is_empty() && column_names.len() != items.len() {
            fail!("The view names {} columns, but its query now gives {}", column_names.len(), items.len());
        }
        items.iter_mut().zip(column_names).for_each(|(item, name)| item.name = name.as_str().into());
        Ok(Relation::new(rows.plan, Names::of_columns(items)))
    }
}

/// All the columns of `table`, with the pseudo columns of ingestion-time partitioning.
pub fn scan_of(table: Rc<Table>) -> Scan {
    let mut pseudo_columns = Vec::new();
    if let Some(Partitioning::Ingestion { unit }) = table.partitioning {
        pseudo_columns.push(ScanColumn::new("_PARTITIONTIME", Type::Timestamp, ScanField::IngestionTime));
        if unit == TimeUnit::Day {
            pseudo_columns.push(ScanColumn::new("_PARTITIONDATE", Type::Date, ScanField::IngestionTime));
        }
    }
    let mut scan = Scan::of_table(table);
    scan.columns.extend(pseudo_columns);
    scan
}

/// The newest table that matches gives the columns.
fn wildcard(dataset: &Dataset, path: &ast::Path) -> Result<Scan> {
    let pattern = &path.last().name;
    let prefix = pattern.strip_suffix('*').unwrap_or(pattern);
    let key = dataset.key(prefix);
    let matching = dataset.tables.range(key.clone()..).take_while(|(name, _)| name.starts_with(&key));
    let tables: Vec<&Rc<Table>> = matching.map(|(_, table)| table).collect();
    let Some(newest) = tables.iter().max_by_key(|table| table.created) else {
        return Err(Error::new(Reason::Invalid, format!("{}.{pattern} does not match any table.", dataset.name)));
    };
    for table in &tables {
        if matches!(table.kind, TableKind::View { .. }) {
            fail!("Views cannot be queried through prefix. First view {}.", table.name);
        }
        if table.kind != TableKind::Table {
            fail!("Only ordinary tables can be queried through prefix, and {} is not one.", table.name);
        }
        let unit = |table: &Table| table.partitioning.as_ref().map(std::mem::discriminant);
        if unit(table) != unit(newest) {
            fail!("Wildcard matched incompatible partitioning: {} and {} differ.", table.name, newest.name);
        }
    }
    let shard = |table: &&Rc<Table>| {
        let suffix = table.name.table.chars().skip(prefix.chars().count()).collect();
        Shard { table: Rc::clone(table), suffix: Some(suffix) }
    };
    let mut scan = scan_of(Rc::clone(newest));
    scan.name = format!("{}.{pattern}", dataset.name.dataset);
    scan.source = Source::Tables(tables.iter().map(shard).collect());
    scan.columns.push(ScanColumn::new("_TABLE_SUFFIX", Type::String, ScanField::TableSuffix));
    Ok(scan)
}
