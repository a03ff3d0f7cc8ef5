//! Which rows each row's frame holds. Neither end of a frame ever moves back from one row to the next.

use super::{Partitions, Position};
use std::ops::Range;
use tabquery_columns::{Data, Value, i256};
use tabquery_keys::SortKey;

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub units: FrameUnits,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnits {
    Rows,
    Range,
}

/// An offset is not NULL or negative. It is an INT64 for ROWS, and of the order key's type for RANGE.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    UnboundedPreceding,
    Preceding(Value),
    CurrentRow,
    Following(Value),
    UnboundedFollowing,
}

impl Frame {
    /// Without an ORDER BY all rows are peers, so this is then the whole partition.
    pub const DEFAULT: Frame =
        Frame { units: FrameUnits::Range, start: Bound::UnboundedPreceding, end: Bound::CurrentRow };
}

pub(super) fn of_rows(frame: &Frame, partitions: &Partitions) -> Vec<Range<u32>> {
    let starts = edges(frame.units, &frame.start, false, partitions);
    let ends = edges(frame.units, &frame.end, true, partitions);
    starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect()
}

/// For each row, the first row of its frame, or if `is_end` the first row past it.
fn edges(units: FrameUnits, bound: &Bound, is_end: bool, partitions: &Partitions) -> Vec<u32> {
    let peers_edge = |at: &Position| if is_end { at.peers.end } else { at.peers.start };
    let rows_away = |distance: i64| {
        partitions.map(|at| {
            let edge = i64::from(at.row + u32::from(is_end)).saturating_add(distance);
            edge.clamp(at.partition.start.into(), at.partition.end.into()) as u32
        })
    };
    match (units, bound, &partitions.order) {
        (_, Bound::UnboundedPreceding, _) => partitions.map(|at| at.partition.start),
        (_, Bound::UnboundedFollowing, _) => partitions.map(|at| at.partition.end),
        (FrameUnits::Rows, Bound::Preceding(offset), _) => rows_away(-offset.as_int().unwrap_or(0)),
        (FrameUnits::Rows, Bound::Following(offset), _) => rows_away(offset.as_int().unwrap_or(0)),
        (FrameUnits::Rows, Bound::CurrentRow, _) => rows_away(0),
        (FrameUnits::Range, Bound::Preceding(offset) | Bound::Following(offset), Some(order)) => {
            let SortKey { values, direction } = order;
            let subtracts = matches!(bound, Bound::Preceding(_)) != direction.descending;
            let (values, mut edge) = (values.flatten(), 0);
            if let (Data::Int(keys), None, Value::Int(by)) = (values.data(), values.nulls(), offset) {
                // Turned around, descending keys ascend.
                let key_at =
                    |row: u32| i128::from(if direction.descending { !keys[row as usize] } else { keys[row as usize] });
                let distance =
                    i128::from(if matches!(bound, Bound::Preceding(_)) { -by } else { *by }) + i128::from(is_end);
                return partitions.map(|at| {
                    let (mut rows, target) =
                        (edge.max(at.partition.start)..at.partition.end, key_at(at.row) + distance);
                    edge = rows.find(|row| key_at(*row) >= target).unwrap_or(at.partition.end);
                    edge
                });
            }
            partitions.map(|at| {
                let key = values.value(at.row as usize);
                if key.is_null() || key.as_float().is_some_and(f64::is_nan) {
                    edge = peers_edge(at);
                    return edge;
                }
                let target = shifted(widened(key), &widened(offset.clone()), subtracts);
                let is_before_edge = |row: u32| match widened(values.value(row as usize)) {
                    Value::Null => direction.nulls_first,
                    value => {
                        let beyond = if subtracts { std::cmp::Ordering::Greater } else { std::cmp::Ordering::Less };
                        let order = target.as_ref().map_or(beyond, |target| value.order(target));
                        let order = if direction.descending { order.reverse() } else { order };
                        order.is_lt() || is_end && order.is_eq()
                    }
                };
                edge = (edge.max(at.partition.start)..at.partition.end)
                    .find(|row| !is_before_edge(*row))
                    .unwrap_or(at.partition.end);
                edge
            })
        }
        (FrameUnits::Range, ..) => partitions.map(peers_edge),
    }
}

fn widened(value: Value) -> Value {
    if let Value::Numeric(units) = value { Value::BigNumeric(i256::from_i128(units)) } else { value }
}

/// `None` if the result is beyond every value of the type.
fn shifted(key: Value, offset: &Value, subtracts: bool) -> Option<Value> {
    match (key, offset) {
        (Value::Int(key), Value::Int(by)) => {
            if subtracts { key.checked_sub(*by) } else { key.checked_add(*by) }.map(Value::Int)
        }
        (Value::BigNumeric(key), Value::BigNumeric(by)) => {
            if subtracts { key.checked_sub(*by) } else { key.checked_add(*by) }.map(Value::BigNumeric)
        }
        (Value::Float(key), Value::Float(by)) => {
            let by = if subtracts { -by } else { *by };
            // A finite step never reaches an infinity, and an infinite one reaches it from anywhere.
            let target = if by.is_infinite() {
                by
            } else if key.is_infinite() {
                key
            } else {
                (key + by).clamp(f64::MIN, f64::MAX)
            };
            Some(Value::Float(target))
        }
        (key, _) => Some(key),
    }
}
