//! The options of tables and columns, and what a column's type says besides the type.

use crate::options::{DESCRIPTIVE, Expected, OptionList, number_option, option_value, text_option};
use crate::session::Session;
use tabquery_columns::{Error, MICROS_PER_DAY, Result, Type, fail};
use tabquery_functions::text::literal;
use tabquery_storage::{ColumnSchema, Options, Partitioning, Rules, Table, TableKind, TableName};
use tabquery_syntax::ast::{Expr, OptionEntry, TypeKind, TypeName};

pub const TABLE_OPTIONS_NOT_BUILT: [&str; 4] =
    ["default_rounding_mode", "enable_change_history", "kms_key_name", "tags"];
const EXPIRATION: &str = "expiration_timestamp";
pub const PARTITION_EXPIRATION: &str = "partition_expiration_days";
pub const REQUIRE_FILTER: &str = "require_partition_filter";

/// The limits and the attributes of nested fields that a type's text has.
pub fn rules_of(session: &Session, type_name: &TypeName) -> Result<Rules> {
    let mut rules = Rules::default();
    match &type_name.kind {
        TypeKind::Named { name, .. } if name.is("TIMESTAMP") => {}
        TypeKind::Named { parameters, .. } => rules.parameters = parameters.clone(),
        TypeKind::Range(_) => {}
        TypeKind::Array(element) => rules.children.push(rules_of(session, element)?),
        TypeKind::Struct(fields) => {
            for field in fields {
                if field.default.is_some() {
                    fail!(at field.span, "A default value can be set on a column, but not on one of its fields");
                }
                let mut own =
                    ColumnSchema { rules: rules_of(session, &field.type_name)?, ..ColumnSchema::new("", Type::Bool) };
                session.set_column_options(&mut own, &field.options)?;
                let description = text_option(&own.options, "description");
                rules.children.push(Rules { required: field.not_null, description, ..own.rules });
            }
        }
    }
    if rules.children.iter().all(Rules::is_empty) {
        rules.children.clear();
    }
    Ok(rules)
}

fn days_in_micros(days: f64) -> i64 {
    (days * MICROS_PER_DAY as f64) as i64
}

impl Session {
    /// Sets the options in `entries`, and removes those that are NULL there.
    pub(super) fn set_options(
        &self,
        options: &mut Options,
        entries: &[OptionEntry],
        known: &[(&'static str, Expected)],
        not_built: &[&str],
    ) -> Result<()> {
        let mut list = OptionList::new(self, entries)?;
        options.retain(|name, _| !entries.iter().any(|entry| entry.name.is(name)));
        options.extend(list.keep(known)?);
        list.finish(not_built)
    }

    pub(super) fn set_column_options(&self, column: &mut ColumnSchema, entries: &[OptionEntry]) -> Result<()> {
        let known = [("description", Expected::Text), ("rounding_mode", Expected::Text)];
        self.set_options(&mut column.options, entries, &known, &["data_policies"])?;
        column.rules.rounds_half_even = match text_option(&column.options, "rounding_mode").as_deref() {
            None | Some("ROUND_HALF_AWAY_FROM_ZERO") => false,
            Some("ROUND_HALF_EVEN") => true,
            Some(other) => fail!("The rounding_mode must be ROUND_HALF_AWAY_FROM_ZERO or ROUND_HALF_EVEN, not {other}"),
        };
        Ok(())
    }

    pub(super) fn set_default(&self, column: &mut ColumnSchema, default: &Expr) -> Result<()> {
        // It is bound again by every INSERT, where this script's variables and functions are gone.
        let bare = Session::new(self.shared.clone(), &Default::default(), self.task.clone())?;
        bare.constant(default, &column.name, &column.ty)?;
        column.default = Some(default.span.text(&self.sql).into());
        Ok(())
    }

    /// An empty base table, which expires as its dataset says.
    pub fn new_table(&self, name: TableName, columns: Vec<ColumnSchema>) -> Result<Table> {
        let days = number_option(&self.catalog.dataset(&name.dataset)?.options, "default_table_expiration_days");
        let mut table = Table::new(name, columns, self.now());
        if let Some(days) = days {
            let expires = self.now().saturating_add(days_in_micros(days)).min(tabquery_functions::civil::MAX_MICROS);
            table.options.insert(EXPIRATION.into(), (Type::Timestamp, literal(&Type::Timestamp, &expires.into())));
            table.expires = Some(expires);
        }
        Ok(table)
    }

    /// Partitions a new table, whose partitions then expire as its dataset says.
    pub fn set_partitioning(&self, table: &mut Table, partitioning: Option<Partitioning>) -> Result<()> {
        let default = self.catalog.dataset(&table.name.dataset)?.options.get("default_partition_expiration_days");
        if let Some(days) = default.filter(|_| partitioning.as_ref().and_then(Partitioning::unit).is_some()) {
            table.options.remove(EXPIRATION);
            table.options.insert(PARTITION_EXPIRATION.into(), days.clone());
        }
        table.partitioning = partitioning;
        self.set_table_options(table, &[])
    }

    pub fn set_table_options(&self, table: &mut Table, entries: &[OptionEntry]) -> Result<()> {
        let mut known = [&DESCRIPTIVE[..], &[(EXPIRATION, Expected::Moment)]].concat();
        match table.kind {
            TableKind::Table => {
                known.extend([(PARTITION_EXPIRATION, Expected::Amount), (REQUIRE_FILTER, Expected::Flag)])
            }
            TableKind::Materialized(_) => known.extend([
                ("enable_refresh", Expected::Flag),
                ("refresh_interval_minutes", Expected::Amount),
                ("allow_non_incremental_definition", Expected::Flag),
                ("max_staleness", Expected::Period),
            ]),
            _ => {}
        }
        self.set_options(&mut table.options, entries, &known, &TABLE_OPTIONS_NOT_BUILT)?;
        table.expires = option_value(&table.options, EXPIRATION).and_then(|time| time.as_int());
        table.partition_lifetime = number_option(&table.options, PARTITION_EXPIRATION).map(days_in_micros);
        let fault = if table.expires.is_some_and(|time| time <= self.now()) {
            "The expiration_timestamp must be in the future"
        } else if table.partition_lifetime.is_some()
            && table.partitioning.as_ref().and_then(Partitioning::unit).is_none()
        {
            "The option partition_expiration_days needs a table that is partitioned by time"
        } else if table.has_flag(REQUIRE_FILTER) && table.partitioning.is_none() {
            "The option require_partition_filter needs a partitioned table"
        } else {
            return Ok(());
        };
        Err(Error::query(fault).at(entries.first().map(|entry| entry.name.span)))
    }
}
