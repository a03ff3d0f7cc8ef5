//! The clauses that define a table: its columns, keys, partitioning and clustering.

use super::rules_of;
use crate::names;
use crate::schema::with_named_fields;
use crate::session::Session;
use tabquery_binder::resolve_type;
use tabquery_columns::{Error, Result, Type, fail};
use tabquery_storage::{ColumnSchema, Key, Partitioning, Table, TableName, TimeUnit};
use tabquery_syntax::ast::{self, Constraint, Expr, ExprKind, Ident, TableDefinition};

const MOST_CLUSTERING_COLUMNS: usize = 4;

/// The arguments of `expr`, if it is a plain call of `name`.
fn arguments_of<'a>(expr: &'a Expr, name: &str) -> Option<&'a [Expr]> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    (call.name.parts.len() == 1 && call.name.first().is(name) && call.over.is_none()).then_some(&call.arguments[..])
}

pub fn position_among(name: &Ident, columns: &[ColumnSchema]) -> Result<usize> {
    columns.iter().position(|column| name.is(&column.name)).ok_or_else(|| {
        let names = columns.iter().map(|column| &column.name);
        Error::query(format!("Unrecognized name: {name}")).suggest(&name.name, names).at(name.span)
    })
}

pub fn position_of(name: &Ident, table: &Table) -> Result<usize> {
    position_among(name, &table.columns)
}

impl Session {
    pub(super) fn defined_columns(&self, fields: &[ast::Field]) -> Result<Vec<ColumnSchema>> {
        let column = |field: &ast::Field| {
            let name = field.name.as_ref().map_or("", |name| &name.name);
            let ty = resolve_type(&field.type_name)?;
            // Repeated names are left for `check_columns` to refuse.
            let is_unnamed = |ty: &Type| ty.fields().iter().any(|field| field.name.is_empty());
            let ty = if ty.contains(&is_unnamed) { with_named_fields(&ty) } else { ty };
            if field.not_null && ty.element().is_some() {
                fail!(at field.span, "NOT NULL cannot be applied to ARRAY field '{name}'. NULL arrays are always stored as an empty array.");
            }
            let rules = rules_of(self, &field.type_name)?;
            let mut column = ColumnSchema { required: field.not_null, rules, ..ColumnSchema::new(name, ty) };
            self.set_column_options(&mut column, &field.options)?;
            field.default.iter().try_for_each(|default| self.set_default(&mut column, default))?;
            Ok(column)
        };
        fields.iter().map(column).collect()
    }

    pub(super) fn add_key(&self, table: &mut Table, constraint: &Constraint) -> Result<()> {
        let names_in = |names: &[Ident], table: &Table| -> Result<Vec<String>> {
            names.iter().map(|name| Ok(table.columns[position_of(name, table)?].name.clone())).collect()
        };
        let (mut name, mut references) = ("pk$".to_string(), None);
        if let Some((path, columns)) = &constraint.references {
            let other = self.catalog.table(&self.table_name(path)?).map_err(|error| error.at(path.span))?;
            name = constraint
                .name
                .as_ref()
                .map_or_else(|| format!("fk${}", table.keys.len() + 1), |name| name.name.clone());
            references = Some((other.name.clone(), names_in(columns, other)?));
        }
        if table.keys.iter().any(|key| key.name.eq_ignore_ascii_case(&name)) {
            fail!(at constraint.span, "The table already has a primary key, or a key of this name");
        }
        table.keys.push(Key { name, columns: names_in(&constraint.columns, table)?, references });
        Ok(())
    }

    /// An empty table with `columns`, laid out as `definition` says.
    pub fn defined_table(
        &self,
        name: TableName,
        columns: Vec<ColumnSchema>,
        definition: &TableDefinition,
    ) -> Result<Table> {
        names::check_columns(&columns)?;
        let mut table = self.new_table(name, columns)?;
        let partitioning = definition.partition_by.as_ref().map(|expr| self.partitioning(expr, &table)).transpose()?;
        self.set_partitioning(&mut table, partitioning)?;
        self.set_table_options(&mut table, &definition.options)?;
        definition.constraints.iter().try_for_each(|constraint| self.add_key(&mut table, constraint))?;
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
            let column = position_of(key.as_ident().ok_or_else(invalid)?, table)?;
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
                    .find(|(name, _)| unit.as_ident().is_some_and(|unit| unit.is(name)))
                    .ok_or_else(invalid)?;
                (key, *unit, &truncations[usize::from(*unit == TimeUnit::Hour)..])
            }
            _ => (expr, TimeUnit::Day, &truncations[..1]),
        };
        let key = key.as_ident().ok_or_else(invalid)?;
        let (ty, partitioning) = match key {
            _ if key.is("_PARTITIONTIME") => (&Type::Timestamp, Partitioning::Ingestion { unit }),
            _ if key.is("_PARTITIONDATE") => (&Type::Date, Partitioning::Ingestion { unit }),
            _ => position_of(key, table)
                .map(|column| (&table.columns[column].ty, Partitioning::Time { column, unit }))?,
        };
        if types.contains(ty) { Ok(partitioning) } else { Err(invalid()) }
    }
}
