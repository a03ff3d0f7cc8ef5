//! The clauses that define a table: its columns, partitioning, clustering and options.

use crate::names;
use crate::options::{DESCRIPTIVE, Expected, OptionList};
use crate::session::Session;
use tabquery_binder::resolve_type;
use tabquery_columns::{Error, Result, Type, fail};
use tabquery_storage::{ColumnSchema, Options, Partitioning, Table, TableName, TimeUnit};
use tabquery_syntax::ast::{self, Expr, ExprKind, Ident, TableDefinition, TypeKind, TypeName};

const MOST_CLUSTERING_COLUMNS: usize = 4;

pub const TABLE_OPTIONS_NOT_BUILT: [&str; 8] = [
    "default_rounding_mode",
    "enable_change_history",
    "expiration_timestamp",
    "kms_key_name",
    "max_staleness",
    "partition_expiration_days",
    "require_partition_filter",
    "tags",
];

/// Refuses what only a column's type can say, and no table here can keep.
fn check_plain(type_name: &TypeName) -> Result<()> {
    match &type_name.kind {
        TypeKind::Named { parameters, .. } if parameters.is_empty() => Ok(()),
        TypeKind::Named { .. } => Err(Error::unsupported("parameterized types in a column").at(type_name.span)),
        TypeKind::Array(element) | TypeKind::Range(element) => check_plain(element),
        TypeKind::Struct(fields) => fields.iter().try_for_each(|field| {
            if field.not_null || field.default.is_some() || !field.options.is_empty() {
                return Err(Error::unsupported("NOT NULL, DEFAULT or OPTIONS on a nested field").at(field.span));
            }
            check_plain(&field.type_name)
        }),
    }
}

/// The arguments of `expr`, if it is a plain call of `name`.
fn arguments_of<'a>(expr: &'a Expr, name: &str) -> Option<&'a [Expr]> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    (call.name.parts.len() == 1 && call.name.first().is(name) && call.over.is_none()).then_some(&call.arguments[..])
}

fn ident_of(expr: &Expr) -> Option<&Ident> {
    if let ExprKind::Path(path) = &expr.kind { (path.parts.len() == 1).then(|| path.first()) } else { None }
}

pub fn position_of(name: &Ident, table: &Table) -> Result<usize> {
    table.column_position(&name.name).ok_or_else(|| {
        let names = table.columns.iter().map(|column| &column.name);
        Error::query(format!("Unrecognized name: {name}")).suggest(&name.name, names).at(name.span)
    })
}

impl Session {
    pub(super) fn defined_columns(&self, fields: &[ast::Field]) -> Result<Vec<ColumnSchema>> {
        let column = |field: &ast::Field| {
            check_plain(&field.type_name)?;
            let name = field.name.as_ref().map_or("", |name| &name.name);
            let ty = resolve_type(&field.type_name)?;
            if field.not_null && ty.element().is_some() {
                fail!(at field.span, "NOT NULL cannot be applied to ARRAY field '{name}'. NULL arrays are always stored as an empty array.");
            }
            field.default.as_ref().map(|default| self.constant(default, name, &ty)).transpose()?;
            Ok(ColumnSchema {
                required: field.not_null,
                default: field.default.as_ref().map(|default| default.span.text(&self.sql).into()),
                options: self.column_options(&field.options)?,
                ..ColumnSchema::new(name, ty)
            })
        };
        fields.iter().map(column).collect()
    }

    pub(super) fn column_options(&self, entries: &[ast::OptionEntry]) -> Result<Options> {
        let mut list = OptionList::new(self, entries)?;
        let options = list.keep(&[("description", Expected::Text)])?;
        list.finish(&["rounding_mode", "data_policies"]).map(|()| options)
    }

    pub(super) fn table_options(&self, entries: &[ast::OptionEntry]) -> Result<Options> {
        let mut list = OptionList::new(self, entries)?;
        let options = list.keep(&DESCRIPTIVE)?;
        list.finish(&TABLE_OPTIONS_NOT_BUILT).map(|()| options)
    }

    /// An empty table with `columns`, laid out as `definition` says.
    pub(super) fn defined_table(
        &self,
        name: TableName,
        columns: Vec<ColumnSchema>,
        definition: &TableDefinition,
    ) -> Result<Table> {
        names::check_columns(&columns)?;
        if let Some(constraint) = definition.constraints.first() {
            return Err(Error::unsupported("primary and foreign keys").at(constraint.span));
        }
        let mut table =
            Table { options: self.table_options(&definition.options)?, ..Table::new(name, columns, self.now()) };
        table.partitioning =
            definition.partition_by.as_ref().map(|expr| self.partitioning(expr, &table)).transpose()?;
        for key in &definition.cluster_by {
            let position = position_of(key, &table)?;
            let ty = &table.columns[position].ty;
            if !ty.is_orderable() || matches!(ty, Type::Float64 | Type::Bytes | Type::Time | Type::Interval) {
                fail!(at key.span, "CLUSTER BY expression must be groupable, but type is {}", ty.kind_name());
            }
            if table.clustering.contains(&position) || table.clustering.len() == MOST_CLUSTERING_COLUMNS {
                fail!(at key.span, "A table can be clustered by up to {MOST_CLUSTERING_COLUMNS} different columns");
            }
            table.clustering.push(position);
        }
        Ok(table)
    }

    fn partitioning(&self, expr: &Expr, table: &Table) -> Result<Partitioning> {
        let invalid = || {
            Error::query(
                "PARTITION BY expression must be _PARTITIONDATE, DATE(_PARTITIONTIME), DATE(<timestamp_column>), \
                 DATE(<datetime_column>), DATETIME_TRUNC(<datetime_column>, DAY/HOUR/MONTH/YEAR), a DATE column, \
                 TIMESTAMP_TRUNC(<timestamp_column>, DAY/HOUR/MONTH/YEAR), DATE_TRUNC(<date_column>, MONTH/YEAR), or \
                 RANGE_BUCKET(<int64_column>, GENERATE_ARRAY(<int64_value>, <int64_value>[, <int64_value>]))",
            )
            .at(expr.span)
        };
        if let Some([key, buckets]) = arguments_of(expr, "RANGE_BUCKET") {
            let column = position_of(ident_of(key).ok_or_else(invalid)?, table)?;
            let bound = |bound: &Expr| self.constant(bound, "RANGE_BUCKET", &Type::Int64)?.as_int().ok_or_else(invalid);
            let bounds: Vec<i64> = arguments_of(buckets, "GENERATE_ARRAY")
                .ok_or_else(invalid)?
                .iter()
                .map(bound)
                .collect::<Result<_>>()?;
            return match (&bounds[..], bounds.get(2).copied().unwrap_or(1)) {
                (&[start, end] | &[start, end, _], step)
                    if start < end && step > 0 && table.columns[column].ty == Type::Int64 =>
                {
                    Ok(Partitioning::Range { column, start, end, step })
                }
                _ => Err(invalid()),
            };
        }

        let units =
            [("HOUR", TimeUnit::Hour), ("DAY", TimeUnit::Day), ("MONTH", TimeUnit::Month), ("YEAR", TimeUnit::Year)];
        let truncations = [Type::Date, Type::DateTime, Type::Timestamp];
        let truncated = truncations.iter().find_map(|ty| Some((ty, arguments_of(expr, &format!("{ty}_TRUNC"))?)));
        let (key, unit, types) = match (arguments_of(expr, "DATE"), truncated) {
            (Some([key]), _) => (key, TimeUnit::Day, &truncations[1..]),
            (_, Some((_, [key, unit]))) => {
                let (_, unit) = units
                    .iter()
                    .find(|(name, _)| ident_of(unit).is_some_and(|unit| unit.is(name)))
                    .ok_or_else(invalid)?;
                (key, *unit, &truncations[usize::from(*unit == TimeUnit::Hour)..])
            }
            _ => (expr, TimeUnit::Day, &truncations[..1]),
        };
        let key = ident_of(key).ok_or_else(invalid)?;
        let (ty, partitioning) = match key {
            _ if key.is("_PARTITIONTIME") => (&Type::Timestamp, Partitioning::Ingestion { unit }),
            _ if key.is("_PARTITIONDATE") => (&Type::Date, Partitioning::Ingestion { unit }),
            _ => position_of(key, table)
                .map(|column| (&table.columns[column].ty, Partitioning::Time { column, unit }))?,
        };
        if types.contains(ty) { Ok(partitioning) } else { Err(invalid()) }
    }
}
