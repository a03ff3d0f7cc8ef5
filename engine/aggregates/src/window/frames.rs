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

    pub fn is_unbounded(&self) -> bool {
        self.start == Bound::UnboundedPreceding && self.end == Bound::UnboundedFollowing
    }

    /// Whether an end lies at a distance in the ORDER BY key.
    pub fn measures_keys(&self) -> bool {
        let has_offset = |bound: &Bound| matches!(bound, Bound::Preceding(_) | Bound::Following(_));
        self.units == FrameUnits::Range && (has_offset(&self.start) || has_offset(&self.end))
    }
}

pub(crate) struct Frames<'a> {
    frame: &'a Frame,
    partitions: &'a Partitions,
    /// The latest start and end, from which those of a RANGE with offsets are searched for.
    latest: [u32; 2],
}

impl<'a> Frames<'a> {
    pub fn new(frame: &'a Frame, partitions: &'a Partitions) -> Frames<'a> {
        Frames { frame, partitions, latest: [0; 2] }
    }

    /// `rows` start where those of the last call ended.
    pub fn of_rows(&mut self, rows: Range<u32>) -> Vec<Range<u32>> {
        let (starts, ends) = (self.edges(false, rows.clone()), self.edges(true, rows));
        starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect()
    }

    /// For each row, the first row of its frame, or if `is_end` the first row past it.
    fn edges(&mut self, is_end: bool, rows: Range<u32>) -> Vec<u32> {
        let (partitions, bound) = (self.partitions, if is_end { &self.frame.end } else { &self.frame.start });
        let rows_away = |distance: i64| {
            let distance = distance.clamp(-(1 << 32), 1 << 32) + i64::from(is_end);
            partitions.map(rows.clone(), |at| {
                (i64::from(at.row) + distance).max(at.partition().start.into()).min(at.partition().end.into()) as u32
            })
        };
        match (self.frame.units, bound, &partitions.order) {
            (_, Bound::UnboundedPreceding, _) => rows_away(i64::MIN),
            (_, Bound::UnboundedFollowing, _) => rows_away(i64::MAX),
            (FrameUnits::Rows, Bound::Preceding(offset), _) => rows_away(-offset.as_int().unwrap_or(0)),
            (FrameUnits::Rows, Bound::Following(offset), _) => rows_away(offset.as_int().unwrap_or(0)),
            (FrameUnits::Rows, Bound::CurrentRow, _) => rows_away(0),
            (FrameUnits::Range, Bound::Preceding(offset) | Bound::Following(offset), Some(order)) => {
                let search = Search { order, offset, precedes: matches!(bound, Bound::Preceding(_)), is_end };
                search.edges(partitions, rows, &mut self.latest[usize::from(is_end)])
            }
            (FrameUnits::Range, ..) => partitions.map(rows, |at| peers_edge(at, is_end)),
        }
    }
}

#[inline(always)]
fn peers_edge(at: &Position, is_end: bool) -> u32 {
    if is_end { at.peers().end } else { at.peers().start }
}

/// One end of a RANGE frame that lies `offset` away from each row's key.
struct Search<'a> {
    order: &'a SortKey,
    offset: &'a Value,
    precedes: bool,
    is_end: bool,
}

impl Search<'_> {
    fn edges(&self, partitions: &Partitions, rows: Range<u32>, edge: &mut u32) -> Vec<u32> {
        let Search { order: SortKey { values, direction }, offset, precedes, is_end } = *self;
        let rest = |edge: u32, at: &Position| edge.max(at.partition().start)..at.partition().end;
        if let (Data::Int(keys), None, Value::Int(by)) = (values.data(), values.nulls(), offset) {
            // Turned around, descending keys ascend.
            let key_at =
                |row: u32| i128::from(if direction.descending { !keys[row as usize] } else { keys[row as usize] });
            let distance = i128::from(if precedes { -by } else { *by }) + i128::from(is_end);
            return partitions.map(rows, |at| {
                let target = key_at(at.row) + distance;
                *edge = rest(*edge, at).find(|row| key_at(*row) >= target).unwrap_or(at.partition().end);
                *edge
            });
        }
        let subtracts = precedes != direction.descending;
        partitions.map(rows, |at| {
            let key = values.value(at.row as usize);
            if key.is_null() || key.as_float().is_some_and(f64::is_nan) {
                *edge = peers_edge(at, is_end);
                return *edge;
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
            *edge = rest(*edge, at).find(|row| !is_before_edge(*row)).unwrap_or(at.partition().end);
            *edge
        })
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
