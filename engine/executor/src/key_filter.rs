//! What a join or a top-N learns at run time about the rows that it needs, sent down to the scans.
//! Such a filter is a hint: it may pass rows that are of no use, but never rejects one that is.

use crate::join::DenseKeys;
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_columns::{BooleanBuffer, Value, Vector, bits};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{Direction, hash_rows};
use tabquery_plan::Extent;

/// The place where a filter on `column` will appear.
#[derive(Clone)]
pub(crate) struct Pushed {
    pub column: Column,
    slot: Rc<RefCell<Option<Rc<KeyFilter>>>>,
}

impl Pushed {
    pub fn new(column: &Column) -> Pushed {
        Pushed { column: column.clone(), slot: Rc::default() }
    }

    /// The same filter, on a column that has the same values.
    pub fn onto(&self, column: &Column) -> Pushed {
        Pushed { column: column.clone(), slot: self.slot.clone() }
    }

    pub fn publish(&self, filter: Option<KeyFilter>) {
        self.slot.replace(filter.map(Rc::new));
    }

    pub fn current(&self) -> Option<Rc<KeyFilter>> {
        self.slot.borrow().clone()
    }
}

/// Follows columns that are plain copies of others. A filter on any other definition finds no scan.
pub(crate) fn through_definitions<'a>(
    mut pushed: Vec<Pushed>,
    definitions: impl Iterator<Item = (&'a Column, &'a Expr)>,
) -> Vec<Pushed> {
    for (column, source) in definitions.filter_map(|(column, expr)| Some((column, expr.as_column()?))) {
        pushed.iter_mut().filter(|each| each.column == *column).for_each(|each| each.column = source.clone());
    }
    pushed
}

pub(crate) struct KeyFilter {
    /// Inclusive; NULL where there is no bound.
    pub min: Value,
    pub max: Value,
    pub passes_nulls: bool,
    pub members: Members,
}

pub(crate) enum Members {
    Any,
    Exactly(Rc<DenseKeys>),
    Roughly(Bloom),
}

impl KeyFilter {
    pub fn at_least_as_good_as(worst: Value, direction: Direction) -> Option<KeyFilter> {
        if worst.is_null() || !worst.items().is_empty() {
            return None;
        }
        let (min, max) = if direction.descending { (worst, Value::Null) } else { (Value::Null, worst) };
        Some(KeyFilter { min, max, passes_nulls: direction.nulls_first, members: Members::Any })
    }

    pub fn is_below(&self, value: &Value) -> bool {
        !self.min.is_null() && value.order(&self.min).is_lt()
    }

    pub fn is_above(&self, value: &Value) -> bool {
        !self.max.is_null() && value.order(&self.max).is_gt()
    }

    pub fn may_match(&self, extent: &Extent) -> bool {
        let is_outside = !extent.min.is_null() && (self.is_below(&extent.max) || self.is_above(&extent.min));
        extent.has_nulls && self.passes_nulls || extent.has_values && !is_outside
    }

    /// Which of `values` may be members; `None` if any may.
    pub fn test(&self, values: &Vector) -> Option<BooleanBuffer> {
        match &self.members {
            Members::Any => None,
            Members::Exactly(keys) => Some(bits::collect(values.flatten().natives(), |key| keys.contains(key))),
            Members::Roughly(bloom) => Some(bits::collect(&hash_rows(values), |hash| bloom.may_contain(hash))),
        }
    }
}

/// Three bits in one word for each key, so that a test reads memory once.
pub(crate) struct Bloom(Vec<u64>);

impl Bloom {
    pub fn of(keys: &Vector) -> Bloom {
        let mut bloom = Bloom(vec![0; (keys.len() / 4).next_power_of_two().max(64)]);
        for hash in hash_rows(keys) {
            let (at, mask) = bloom.place(hash);
            bloom.0[at] |= mask;
        }
        bloom
    }

    #[inline]
    fn place(&self, hash: u64) -> (usize, u64) {
        ((hash >> 32) as usize & (self.0.len() - 1), 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
    }

    #[inline]
    fn may_contain(&self, hash: u64) -> bool {
        let (at, mask) = self.place(hash);
        self.0[at] & mask == mask
    }
}
