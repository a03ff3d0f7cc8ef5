//! Materialized views. One holds its rows as of its last refresh, and serves them only while its tables are
//! unchanged. Otherwise a query runs its definition, so it is never stale.

use crate::billing::Meter;
use crate::cache::is_repeatable;
use crate::lookup::TEMPORARY_DATASET;
use crate::options::number_option;
use crate::schema::fields_of_query;
use crate::session::Session;
use std::rc::Rc;
use tabquery_columns::{Error, Result, fail};
use tabquery_functions::civil;
use tabquery_plan::Query;
use tabquery_storage::{Materialized, Stamp, Table, TableKind, TableName, TableWriter};

const DEFAULT_REFRESH_MINUTES: f64 = 30.0;

fn refreshes_itself(view: &Table) -> bool {
    !view.options.contains_key("enable_refresh") || view.has_flag("enable_refresh")
}

impl Session {
    fn sources_are(&self, view: &Materialized, alike: fn(Stamp, Stamp) -> bool) -> bool {
        let holds =
            |(name, then): &(TableName, Stamp)| self.catalog.find(name).is_some_and(|now| alike(*then, now.stamp));
        !view.sources.is_empty() && view.sources.iter().all(holds)
    }

    /// Whether queries may read the view's own rows. BigQuery's first refresh runs after the job that makes the view.
    pub fn is_fresh(&self, name: &TableName, view: &Materialized) -> bool {
        !self.young_views.contains(name) && self.sources_are(view, |then, now| then == now)
    }

    /// Refuses a query whose rows could change while its tables do not.
    pub(super) fn check_materializable(&self, query: &Query) -> Result<()> {
        let used = self.used.borrow();
        let is_plain = |table: &Rc<Table>| {
            matches!(table.kind, TableKind::Table | TableKind::View { .. })
                && table.name.dataset.dataset != TEMPORARY_DATASET
        };
        if used.is_changeable || used.tables.is_empty() || !used.tables.iter().all(is_plain) {
            fail!(
                "A materialized view must read base tables: no wildcard, external table, metadata or other materialized view"
            );
        }
        if !used.routines.is_empty() || !is_repeatable(&query.plan) {
            fail!(
                "Materialized views do not support user-defined or non-deterministic functions, such as CURRENT_DATE and RAND"
            );
        }
        Ok(())
    }

    async fn refresh(&mut self, table: &Table, view: &Materialized) -> Result<()> {
        self.used.take();
        let parsed = tabquery_syntax::parse_query(&view.sql, self.depth())?;
        let query = self.binder().bind_view(&table.name.table, &parsed, &view.default_dataset)?;
        self.check_materializable(&query)?;
        let types = table.types();
        let fields = fields_of_query(&query);
        if fields.len() != types.len() || !fields.iter().zip(&types).all(|(field, ty)| field.ty.is_equivalent(ty)) {
            fail!("The query of {} now gives other columns. Create the view again.", table.name);
        }
        let sources = self.used.borrow().tables.iter().map(|table| (table.name.clone(), table.stamp)).collect();
        let scanned = self.charge(&query)?;
        let source_bytes = scanned.iter().map(|each| each.bytes).sum();
        // BigQuery refreshes from the view itself and the rows added since, if nothing else has changed.
        if let [only] = &scanned[..]
            && self.sources_are(view, |then, now| then.rewritten == now.rewritten)
        {
            self.meter.refund(&only.name, view.source_bytes);
            self.meter
                .add(&table.name.to_string(), if source_bytes > view.source_bytes { table.logical_bytes() } else { 0 });
        }
        let kind =
            TableKind::Materialized(Materialized { refreshed: self.now(), sources, source_bytes, ..view.clone() });
        let mut writer = TableWriter::new(Table { kind, chunks: Vec::new(), ..table.clone() }, self.now(), &self.task);
        let mut rows = self.start(query)?;
        while let Some(batch) = rows.next().await? {
            writer.push(batch).await?;
        }
        self.catalog.put_table(writer.finish().await?)
    }

    /// BQ.REFRESH_MATERIALIZED_VIEW.
    pub async fn refresh_on_request(&mut self, name: &TableName) -> Result<()> {
        let table = self.catalog.table(name)?.clone();
        let TableKind::Materialized(view) = &table.kind else {
            return Err(Error::invalid(format!("{name} is not a materialized view")));
        };
        self.young_views.retain(|young| *young != table.name);
        self.refresh(&table, view).await.map_err(|error| error.moved_to(None))
    }

    /// A refresh that no job pays for. If it fails, queries run the definition and meet the error themselves.
    pub(super) async fn refresh_in_background(&mut self, table: &Table) {
        if let TableKind::Materialized(view) = &table.kind
            && refreshes_itself(table)
            && !self.is_dry_run
        {
            let kept = (std::mem::replace(&mut self.meter, Rc::new(Meter::default())), self.profile.take());
            Box::pin(self.refresh(table, view)).await.ok();
            (self.meter, self.profile) = kept;
        }
    }

    /// Refreshes each view that is out of date, unless its last refresh is more recent than its interval.
    pub async fn refresh_due_views(&mut self) {
        let is_due = |table: &&Rc<Table>| {
            let TableKind::Materialized(view) = &table.kind else { return false };
            let minutes = number_option(&table.options, "refresh_interval_minutes").unwrap_or(DEFAULT_REFRESH_MINUTES);
            self.now().abs_diff(view.refreshed) as f64 >= minutes * civil::MINUTE as f64
                && !self.sources_are(view, |then, now| then == now)
        };
        for table in self.catalog.tables().filter(is_due).cloned().collect::<Vec<_>>() {
            self.refresh_in_background(&table).await;
        }
    }
}
