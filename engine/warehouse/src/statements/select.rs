//! SELECT, for its rows or into a destination table.

use super::Outcome;
use crate::cache::Key;
use crate::destination::Destination;
use crate::layout::Layout;
use crate::result::Rows;
use crate::schema::{columns_of, fields_of_query, result_fields};
use crate::session::Session;
use tabquery_columns::Result;
use tabquery_plan::Query;
use tabquery_syntax::ast;

impl Session {
    pub fn select(&mut self, query: &ast::Query) -> Result<Rows> {
        self.rows_of(self.binder().bind_query(query)?)
    }

    fn rows_of(&mut self, query: Query) -> Result<Rows> {
        Ok(Rows::new(result_fields(fields_of_query(&query)), self.execute(query)?))
    }

    pub(super) async fn run_select(&mut self, query: &ast::Query) -> Result<Outcome> {
        let query = self.binder().bind_query(query)?;
        let key = self.cache_text.take().and_then(|text| Key::new(&text, &query.plan, &self.used.borrow()));
        if let Some(rows) =
            key.as_ref().filter(|_| self.reads_cache).and_then(|key| self.shared.cache.borrow().get(key, self.now()))
        {
            return Ok(Outcome { rows, cache_hit: true, ..Outcome::of("SELECT") });
        }
        let rows = self.rows_of(query)?.collect().await?;
        if let Some(key) = key {
            self.shared.cache.borrow_mut().put(key, &rows, self.now());
        }
        Ok(Outcome { rows, ..Outcome::of("SELECT") })
    }

    /// Gives the number of rows written. `layout` is for a table that does not exist yet.
    pub async fn select_into(&mut self, query: &ast::Query, destination: &Destination, layout: &Layout) -> Result<u64> {
        let mut rows = self.select(query)?;
        let mut sink = destination
            .open(self, &columns_of(&rows.fields), &|columns| layout.table(self, &destination.name, columns))?;
        while let Some(batch) = rows.next().await? {
            sink.push(&batch).await?;
        }
        let count = sink.rows;
        destination.store(self, sink.finish().await?).map(|()| count)
    }
}
