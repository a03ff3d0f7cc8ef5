//! Partitioning and clustering as BigQuery's API gives them, for a table that a load or a scheduled query creates.

use crate::session::Session;
use crate::statements::{PARTITION_EXPIRATION, REQUIRE_FILTER};
use serde::Deserialize;
use tabquery_columns::{Error, Result, Type};
use tabquery_storage::{ColumnSchema, Table, TableName};
use tabquery_syntax::ast::{Statement, StatementKind};
use tabquery_syntax::quote_identifier;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Layout {
    pub time_partitioning: Option<ByTime>,
    pub range_partitioning: Option<ByRange>,
    pub clustering: Option<Clustering>,
    pub require_partition_filter: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ByTime {
    #[serde(rename = "type")]
    pub unit: Option<String>,
    pub field: Option<String>,
    pub expiration_ms: Option<f64>,
}

#[derive(Deserialize)]
pub struct ByRange {
    field: String,
    range: Range,
}

#[derive(Deserialize)]
struct Range {
    start: i64,
    end: i64,
    interval: i64,
}

#[derive(Deserialize)]
pub struct Clustering {
    fields: Vec<String>,
}

impl Layout {
    pub const OPTIONS: [&str; 4] = ["timePartitioning", "rangePartitioning", "clustering", "requirePartitionFilter"];

    /// The clauses of CREATE TABLE that say the same, so that one set of rules checks both.
    fn clauses(&self, columns: &[ColumnSchema]) -> Result<String> {
        let (mut text, mut options) = (String::new(), Vec::new());
        match (&self.time_partitioning, &self.range_partitioning) {
            (Some(_), Some(_)) => return Err(Error::invalid("Give timePartitioning or rangePartitioning, not both")),
            (Some(ByTime { unit, field, expiration_ms }), _) => {
                let field = field.as_deref().unwrap_or("_PARTITIONTIME");
                let is_date =
                    columns.iter().any(|column| column.name.eq_ignore_ascii_case(field) && column.ty == Type::Date);
                let function = if is_date { "DATE_TRUNC" } else { "TIMESTAMP_TRUNC" };
                let unit = quote_identifier(unit.as_deref().unwrap_or("DAY"));
                text = format!("PARTITION BY {function}({}, {unit})", quote_identifier(field));
                options.extend(expiration_ms.map(|ms| format!("{PARTITION_EXPIRATION} = {:e}", ms / 86_400_000.0)));
            }
            (_, Some(ByRange { field, range: Range { start, end, interval } })) => {
                let field = quote_identifier(field);
                text = format!("PARTITION BY RANGE_BUCKET({field}, GENERATE_ARRAY({start}, {end}, {interval}))");
            }
            _ => {}
        }
        if let Some(Clustering { fields }) = self.clustering.as_ref().filter(|given| !given.fields.is_empty()) {
            text += &format!(" CLUSTER BY {}", crate::ddl::name_list(fields.iter()));
        }
        options.extend(self.require_partition_filter.then(|| format!("{REQUIRE_FILTER} = TRUE")));
        Ok(if options.is_empty() { text } else { format!("{text} OPTIONS ({})", options.join(", ")) })
    }

    pub fn table(&self, session: &Session, name: &TableName, columns: &[ColumnSchema]) -> Result<Table> {
        let define = || match &tabquery_syntax::parse_script(&format!(
            "CREATE TABLE t (c BOOL) {}",
            self.clauses(columns)?
        ))?[..]
        {
            [Statement { kind: StatementKind::CreateTable(create), .. }] => {
                session.defined_table(name.clone(), columns.to_vec(), &create.definition)
            }
            _ => Err(Error::internal("a layout is not one statement")),
        };
        define().map_err(|error| if error.span().is_some() { Error::invalid(error.message()) } else { error })
    }
}
