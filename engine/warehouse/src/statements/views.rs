//! CREATE VIEW and CREATE MATERIALIZED VIEW.

use super::Outcome;
use super::create_table::columns_of_query;
use crate::schema::fields_of_query;
use crate::session::Session;
use tabquery_columns::{Result, fail};
use tabquery_storage::{Materialized, TableKind};
use tabquery_syntax::ast::{CreateView, ObjectKind, TableDefinition};

impl Session {
    pub(super) async fn create_view(&mut self, create: &CreateView) -> Result<Outcome> {
        if !create.materialized && (create.partition_by.is_some() || !create.cluster_by.is_empty()) {
            fail!(at create.name.span, "Only a materialized view can be partitioned or clustered");
        }
        let (kind, statement_type) = match create.materialized {
            true => (ObjectKind::MaterializedView, "CREATE_MATERIALIZED_VIEW"),
            false => (ObjectKind::View, "CREATE_VIEW"),
        };
        let name = self.new_name(&create.name, false)?;
        if self.may_create(&name, kind, create.on_conflict, create.name.span)? {
            let query = self.binder().bind_view(&create.name.to_string(), &create.query, &self.default_dataset)?;
            let mut fields = fields_of_query(&query);
            if !create.columns.is_empty() && create.columns.len() != fields.len() {
                let (named, given) = (create.columns.len(), fields.len());
                fail!(at create.query.span, "The view names {named} columns, but its query has {given}");
            }
            fields.iter_mut().zip(&create.columns).for_each(|(field, (name, _))| field.name = name.name.clone());
            let mut columns = columns_of_query(&fields, "CREATE VIEW", create.query.span)?;
            for (column, (_, options)) in columns.iter_mut().zip(&create.columns) {
                self.set_column_options(column, options)?;
            }
            let (partition_by, cluster_by) = (create.partition_by.clone(), create.cluster_by.clone());
            let mut view =
                self.defined_table(name, columns, &TableDefinition { partition_by, cluster_by, ..Default::default() })?;
            let (sql, default_dataset) = (create.query.span.text(&self.sql).into(), self.default_dataset.clone());
            view.kind = if create.materialized {
                self.check_materializable(&query).map_err(|error| error.at(create.query.span))?;
                self.young_views.push(view.name.clone());
                // Its rows must all stay for as long as their sources do.
                view.options.remove(super::PARTITION_EXPIRATION);
                TableKind::Materialized(Materialized {
                    sql,
                    default_dataset,
                    refreshed: 0,
                    sources: Vec::new(),
                    source_bytes: 0,
                })
            } else {
                TableKind::View { sql, default_dataset: Some(default_dataset) }
            };
            self.set_table_options(&mut view, &create.options)?;
            self.catalog.put_table(view.clone())?;
            self.refresh_in_background(&view).await;
        }
        Ok(Outcome::of(statement_type))
    }
}
