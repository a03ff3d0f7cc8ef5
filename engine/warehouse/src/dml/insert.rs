//! INSERT, from VALUES or from a query.

use super::{check_writable, writable_columns};
use crate::result::Rows;
use crate::schema::fields_of;
use crate::session::Session;
use crate::statements::{DmlStats, Outcome, position_among};
use tabquery_columns::{Field, Result, Type, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::Query;
use tabquery_storage::{ColumnSchema, Table, TableKind};
use tabquery_syntax::ast::{self, Insert, InsertSource};

/// The positions among `columns` of those that a statement names. With no names, they are all of the table's own.
pub(super) fn positions_of(names: &[ast::Ident], columns: &[ColumnSchema], table: &Table) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for name in names {
        let position = position_among(name, columns)?;
        if positions.contains(&position) {
            fail!(at name.span, "INSERT has columns with duplicate name: {name}");
        }
        positions.push(position);
    }
    Ok(if names.is_empty() { (0..table.columns.len()).collect() } else { positions })
}

impl Session {
    /// What a column gets where a statement gives it no value.
    pub fn default_of(&self, column: &ColumnSchema) -> Result<Expr> {
        let Some(text) = &column.default else { return Ok(Expr::null(column.ty.clone())) };
        let target = Field::new(&column.name, column.ty.clone());
        tabquery_syntax::parse_expression(text, self.depth())
            .and_then(|expr| self.standalone(&expr, &target))
            .map_err(|error| error.moved_to(None))
    }

    pub async fn insert(&mut self, insert: &Insert) -> Result<Outcome> {
        let table = self.existing_table(&insert.table)?;
        let count = match &table.kind {
            TableKind::External(external) => {
                let rows = Rows::new(fields_of(&table.columns), self.execute(self.rows_to_insert(insert, &table)?)?);
                self.insert_into_files(&table, external, rows, insert.overwrite).await?
            }
            _ if insert.overwrite => {
                fail!(at insert.table.span, "INSERT OVERWRITE is Hive's, and is only for its external tables. Use CREATE OR REPLACE TABLE.")
            }
            _ => {
                check_writable(&table).map_err(|error| error.at(insert.table.span))?;
                let (table, count) = self.append(Table::clone(&table), self.rows_to_insert(insert, &table)?).await?;
                if count > 0 {
                    self.catalog.put_appended(table)?;
                }
                count
            }
        };
        Ok(Outcome::of_dml("INSERT", DmlStats { inserted: count, ..DmlStats::default() }))
    }

    /// A query with the table's columns, in which those that the statement leaves out have their defaults.
    fn rows_to_insert(&self, insert: &Insert, table: &Table) -> Result<Query> {
        let writable = writable_columns(table);
        let (positions, all) = (positions_of(&insert.columns, &writable, table)?, fields_of(&writable));
        let targets: Vec<Field> = positions.iter().map(|position| all[*position].clone()).collect();
        let given = match &insert.source {
            InsertSource::Values(rows) => {
                self.binder().bind_values(rows, &targets, &|at| self.default_of(&writable[positions[at]]))?
            }
            InsertSource::Query(query) if table.kind != TableKind::Table => self.bind_as_hive_does(query, targets)?,
            InsertSource::Query(query) => self.binder().bind_query_into(query, &targets)?,
        };

        let (mut columns, mut computed) = (Vec::new(), Vec::new());
        for (position, schema) in writable.iter().enumerate() {
            let value = match positions.iter().position(|given| *given == position).map(|at| &given.columns[at]) {
                Some(column) if column.ty == schema.ty => {
                    columns.push(column.clone());
                    continue;
                }
                Some(column) => column.expr().cast(&schema.ty)?,
                None => self.default_of(schema)?,
            };
            let column = Column::new(&schema.name, schema.ty.clone());
            columns.push(column.clone());
            computed.push((column, value));
        }
        Ok(Query { plan: given.plan.compute(computed), columns })
    }

    /// Hive lets a DATE into a timestamp column. Such a column is left for the caller to cast.
    fn bind_as_hive_does(&self, query: &ast::Query, mut targets: Vec<Field>) -> Result<Query> {
        for (target, column) in targets.iter_mut().zip(self.binder().bind_query(query)?.columns) {
            if (&column.ty, &target.ty) == (&Type::Date, &Type::Timestamp) {
                target.ty = Type::Date;
            }
        }
        self.binder().bind_query_into(query, &targets)
    }
}
