//! SELECT, for its rows or into a destination table.

use super::Outcome;
use crate::destination::Destination;
use crate::result::{ResultSet, Rows};
use crate::schema::{columns_of, fields_of_query, result_fields};
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::Result;
use tabquery_storage::Table;
use tabquery_syntax::ast;

impl Session {
    pub fn select(&mut self, query: &ast::Query) -> Result<Rows> {
        let query = self.binder().bind_query(query)?;
        Ok(Rows::new(result_fields(fields_of_query(&query)), self.execute(query)?))
    }

    pub(super) async fn run_select(&mut self, query: &ast::Query) -> Result<Outcome> {
        Ok(Outcome { rows: self.select(query)?.collect().await?, ..Outcome::of("SELECT") })
    }

    /// As in BigQuery, the result is the whole destination table, with any rows that it kept.
    pub async fn select_into(&mut self, query: &ast::Query, destination: Destination) -> Result<Outcome> {
        let mut rows = self.select(query)?;
        let (name, now) = (&destination.name, self.now());
        let mut sink = destination
            .open(self, &columns_of(&rows.fields), &|columns| Ok(Table::new(name.clone(), columns.to_vec(), now)))?;
        while let Some(batch) = rows.next().await? {
            sink.push(&batch).await?;
        }
        self.catalog.put_table(sink.finish().await?)?;
        let table = Rc::clone(self.catalog.table(name)?);
        let rows = match self.is_dry_run {
            true => ResultSet { fields: rows.fields, batches: Vec::new() },
            false => self.read_table(&table)?.collect().await?,
        };
        Ok(Outcome { rows, ..Outcome::of("SELECT") })
    }
}
