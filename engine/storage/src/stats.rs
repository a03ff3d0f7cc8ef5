//! What is known about a stored column without reading it.

use crate::Shape;
use tabquery_columns::{Data, Type, Value, Vector};
use tabquery_keys::Sketch;

#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub nulls: usize,
    /// Bounds in the order of ORDER BY, so a NaN is the minimum. NULL if unknown, or if every row is.
    pub min: Value,
    pub max: Value,
    /// The logical size of a scalar column; a nested one has its size in `children`.
    pub bytes: u64,
    /// Of the distinct values. Left out where nearly all are distinct.
    pub sketch: Option<Sketch>,
    pub children: Vec<Stats>,
}

impl Stats {
    /// BigQuery's size of the leaves that `shape` uses.
    pub fn logical_bytes(&self, shape: &Shape) -> u64 {
        let children = self.children.iter().enumerate();
        let used: u64 = children.filter_map(|(at, child)| Some(child.logical_bytes(shape.child(at)?))).sum();
        // Lengths and NULLs have no column of their own: they come with the smallest leaf.
        let outline = || self.children.iter().map(|child| child.logical_bytes(&Shape::OUTLINE)).min().unwrap_or(0);
        self.bytes + if *shape == Shape::OUTLINE { outline() } else { used }
    }
}

/// The logical size of a non-NULL value, not counting the contents of a string, array or struct.
pub(crate) fn fixed_bytes(ty: &Type) -> u64 {
    match ty {
        Type::Json | Type::Array(_) | Type::Struct(_) => 0,
        Type::Bool => 1,
        Type::String | Type::Bytes => 2,
        Type::Int64 | Type::Float64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp => 8,
        Type::Numeric | Type::Interval | Type::Range(_) => 16,
        Type::BigNumeric => 32,
    }
}

/// BigQuery's size of values that are not stored.
pub fn logical_bytes(ty: &Type, values: &Vector) -> u64 {
    let present = values.without_nulls().flatten();
    let contents = match (ty, present.data()) {
        (Type::Array(element), Data::List(lists)) => logical_bytes(element, &lists.used_elements()),
        (_, Data::Bytes(strings)) => strings.ranges.total(),
        _ => ty.fields().iter().enumerate().map(|(at, field)| logical_bytes(&field.ty, &present.field(at))).sum(),
    };
    contents + fixed_bytes(ty) * present.len() as u64
}
