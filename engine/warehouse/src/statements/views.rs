//! CREATE VIEW.

use super::Outcome;
use super::create_table::columns_of_query;
use crate::names;
use crate::schema::fields_of_query;
use crate::session::Session;
use tabquery_columns::{Error, Result, fail};
use tabquery_storage::{Table, TableKind};
use tabquery_syntax::ast::{CreateView, ObjectKind};

impl Session {
    pub(super) fn create_view(&mut self, create: &CreateView) -> Result<Outcome> {
        if create.materialized {
            return Err(Error::unsupported("materialized views").at(create.name.span));
        }
        if create.partition_by.is_some() || !create.cluster_by.is_empty() {
            fail!(at create.name.span, "Only a materialized view can be partitioned or clustered");
        }
        let name = self.new_name(&create.name, false)?;
        if self.may_create(&name, ObjectKind::View, create.on_conflict, create.name.span)? {
            let mut fields = fields_of_query(&self.binder().bind_view(
                &create.name.to_string(),
                &create.query,
                &self.default_dataset,
            )?);
            if !create.columns.is_empty() && create.columns.len() != fields.len() {
                let (named, given) = (create.columns.len(), fields.len());
                fail!(at create.query.span, "The view names {named} columns, but its query has {given}");
            }
            fields.iter_mut().zip(&create.columns).for_each(|(field, (name, _))| field.name = name.name.clone());
            let mut columns = columns_of_query(&fields, "CREATE VIEW", create.query.span)?;
            for (column, (_, options)) in columns.iter_mut().zip(&create.columns) {
                column.options = self.column_options(options)?;
            }
            names::check_columns(&columns)?;
            let sql = create.query.span.text(&self.sql).into();
            let kind = TableKind::View { sql, default_dataset: Some(self.default_dataset.clone()) };
            let options = self.table_options(&create.options)?;
            self.catalog.put_table(Table { kind, options, ..Table::new(name, columns, self.now()) })?;
        }
        Ok(Outcome::of("CREATE_VIEW"))
    }
}
