//! Whether the parts of a saved catalog fit each other. Checksums catch accidents, but a saved file may come from
//! anyone, and the rest of the engine takes these things for granted.

use super::codec::ensure;
use crate::{Catalog, Encoded, Meaning, Partition, Partitioning, Segment, Stats, Table};
use serde_json::value::RawValue;
use std::mem::discriminant;
use tabquery_columns::{Data, Result, Type, Value, Vector};
use tabquery_functions::civil::{self, is_in_range};
use tabquery_functions::decimal::is_numeric;

/// Far more than a writer puts in one chunk.
const MOST_CHUNK_ROWS: usize = 1 << 20;

/// What a segment is used as.
#[derive(Debug, PartialEq)]
pub struct Role {
    pub ty: Type,
    pub rows: usize,
}

pub fn check_catalog(catalog: &Catalog) -> Result<()> {
    catalog.datasets.values().flat_map(|dataset| dataset.tables.values()).try_for_each(|table| check_table(table))
}

fn check_table(table: &Table) -> Result<()> {
    let type_at = |at: &usize| table.columns.get(*at).map(|column| &column.ty);
    ensure(table.columns.iter().all(|column| is_valid(&column.ty)))?;
    ensure(table.clustering.iter().all(|at| type_at(at).is_some_and(|ty| ty.children().is_empty() || is_range(ty))))?;
    ensure(match &table.partitioning {
        Some(Partitioning::Time { column, .. }) => type_at(column).is_some_and(is_dated),
        Some(Partitioning::Range { column, step, .. }) => type_at(column) == Some(&Type::Int64) && *step > 0,
        _ => true,
    })?;
    let is_timed = table.partitioning.as_ref().is_some_and(|partitioning| partitioning.unit().is_some());
    for chunk in &table.chunks {
        ensure((1..=MOST_CHUNK_ROWS).contains(&chunk.rows) && chunk.segments.len() == table.columns.len())?;
        ensure(!matches!(chunk.partition, Partition::From(start) if is_timed && !civil::is_moment(start)))?;
        for (segment, column) in chunk.segments.iter().zip(&table.columns) {
            check_segment(segment, Role { ty: column.ty.clone(), rows: chunk.rows })?;
        }
    }
    Ok(())
}

fn is_dated(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::DateTime | Type::Timestamp)
}

fn is_temporal(ty: &Type) -> bool {
    *ty == Type::Time || is_dated(ty)
}

fn is_range(ty: &Type) -> bool {
    matches!(ty, Type::Range(bound) if is_dated(bound))
}

fn is_valid(ty: &Type) -> bool {
    if let Type::Range(_) = ty { is_range(ty) } else { ty.children().into_iter().all(is_valid) }
}

/// Data that is still in storage is checked when it is read.
fn check_segment(segment: &Segment, role: Role) -> Result<()> {
    ensure(segment.stats.nulls <= role.rows && stats_fit(&segment.stats, &role.ty))?;
    if let Some(data) = segment.loaded() {
        ensure(fits(data, &role.ty, role.rows))?;
    } else if let Some(place) = segment.place.get()
        && !place.roles.borrow().contains(&role)
    {
        place.roles.borrow_mut().push(role);
    }
    Ok(())
}

fn stats_fit(stats: &Stats, ty: &Type) -> bool {
    let is_bound = |bound: &Value| match (bound, ty) {
        (Value::Int(_), Type::Int64) => true,
        (Value::Int(value), _) => is_temporal(ty) && is_in_range(ty, *value),
        (Value::Bytes(_), Type::String | Type::Bytes | Type::Json) => true,
        (Value::Bool(_), Type::Bool) | (Value::Float(_), Type::Float64) | (Value::Interval(_), Type::Interval) => true,
        (Value::Numeric(_), Type::Numeric) | (Value::BigNumeric(_), Type::BigNumeric) => true,
        _ => bound.is_null(),
    };
    let children = if is_range(ty) { Vec::new() } else { ty.children() };
    is_bound(&stats.min)
        && is_bound(&stats.max)
        && stats.children.len() == children.len()
        && stats.children.iter().zip(children).all(|(stats, ty)| stats_fit(stats, ty))
}

pub fn fits(data: &Encoded, ty: &Type, rows: usize) -> bool {
    match (data, ty) {
        (Encoded::List { offsets, elements }, Type::Array(element)) => {
            offsets.len() == rows + 1 && fits(elements, element, offsets[rows] as usize)
        }
        (Encoded::Struct { nulls, fields }, Type::Struct(_) | Type::Range(_)) => {
            nulls.as_ref().is_none_or(|nulls| nulls.len() == rows)
                && fields.len() == ty.children().len()
                && fields.iter().zip(ty.children()).all(|(field, ty)| fits(field, ty, rows))
        }
        (Encoded::Null, _) => true,
        (Encoded::Plain(values), _) => values.len() == rows && holds(values, ty),
        (Encoded::Dictionary { codes, values }, Type::String | Type::Bytes | Type::Json) => {
            codes.len() == rows && holds(values, ty)
        }
        (Encoded::Packed(packed), _) => {
            packed.codes.len() == rows
                && match packed.meaning {
                    Meaning::Int if *ty == Type::Int64 => true,
                    Meaning::Int => {
                        let last = packed
                            .step
                            .checked_mul(packed.max_code.into())
                            .and_then(|span| span.checked_add(packed.base));
                        is_temporal(ty)
                            && last.is_some_and(|last| is_in_range(ty, packed.base) && is_in_range(ty, last))
                    }
                    Meaning::Numeric => *ty == Type::Numeric,
                    Meaning::Float { .. } => *ty == Type::Float64,
                }
        }
        _ => false,
    }
}

fn holds(values: &Vector, ty: &Type) -> bool {
    let layout = |vector: &Vector| discriminant::<Data>(vector.data());
    let is_json = |text: &[u8]| serde_json::from_slice::<&RawValue>(text).is_ok();
    layout(values) == layout(&Vector::from_values(ty, []))
        && match ty {
            Type::String if !values.strings().bytes.is_ascii() => {
                values.without_nulls().strings().iter().all(|text| str::from_utf8(text).is_ok())
            }
            Type::Json => values.without_nulls().strings().iter().all(is_json),
            Type::Numeric => values.without_nulls().natives().iter().all(|value| is_numeric(*value)),
            _ if is_temporal(ty) => values.without_nulls().natives().iter().all(|value| is_in_range(ty, *value)),
            _ => true,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_do_not_pass_for_times_that_do_not_exist() {
        let encoded = |ty: &Type, values: Vector| Segment::new(ty, &values).unwrap().loaded().unwrap().clone();
        for (least, greatest) in [(-5, 7), (0, 7), (0, i64::MAX), (1 << 60, (1 << 60) + 1)] {
            let data = encoded(&Type::Int64, vec![least, greatest].into());
            assert!(fits(&data, &Type::Int64, 2));
            assert_eq!(fits(&data, &Type::Time, 2), (least, greatest) == (0, 7));
            assert_eq!(fits(&data, &Type::Date, 2), greatest == 7);
        }
        assert!(!fits(&encoded(&Type::Numeric, vec![0, i128::MAX].into()), &Type::Numeric, 2));
    }
}
