//! Aggregates that pick one of their values.

use super::prelude::*;
use super::string_extremes::StringExtreme;
use crate::Groups;
use crate::fold::Slider;
use std::cmp::Ordering;
use std::ops::Range;
use tabquery_columns::{NO_ROW, NullBuffer, float_rank};

const MAX: Declaration = Declaration {
    names: &["MAX"],
    doc: "The greatest value that is not NULL; NaN if there is one.",
    signatures: &["ORDERED -> ORDERED"],
    examples: &[("(SELECT MAX(x) FROM UNNEST(['b', NULL, 'ab']) x)", "\"b\"")],
    clauses: &[Clause::Distinct, Clause::Window],
    nulls: Nulls::Ignored,
    body: Body::Streaming(|function| extreme(function.result(), true)),
};

const MAX_BY: Declaration = Declaration {
    names: &["MAX_BY"],
    doc: "The first argument in a row where the second is greatest.",
    signatures: &["T, ORDERED -> T"],
    examples: &[("(SELECT MAX_BY(x, LENGTH(x)) FROM UNNEST(['b', 'ab']) x)", "\"ab\"")],
    clauses: &[],
    nulls: Nulls::Ignored,
    body: Body::Extreme { greatest: true },
};

const ANY_VALUE: Declaration = Declaration {
    names: &["ANY_VALUE"],
    doc: "One of the values, and NULL only if all are.",
    signatures: &["T -> T"],
    examples: &[("(SELECT ANY_VALUE(x HAVING MIN -x) FROM UNNEST([1, 3, 2]) x)", "3")],
    body: Body::Streaming(|_| first_value()),
    ..MAX
};

pub const ALL: &[Declaration] = &[
    MAX,
    Declaration {
        names: &["MIN"],
        doc: "The least value that is not NULL; NaN if there is one.",
        examples: &[("(SELECT MIN(x) FROM UNNEST([2.5, NULL, -1]) x)", "-1.0")],
        body: Body::Streaming(|function| extreme(function.result(), false)),
        ..MAX
    },
    MAX_BY,
    Declaration {
        names: &["MIN_BY"],
        doc: "The first argument in a row where the second is least.",
        examples: &[("(SELECT MIN_BY(x, LENGTH(x)) FROM UNNEST(['b', 'ab']) x)", "\"b\"")],
        body: Body::Extreme { greatest: false },
        ..MAX_BY
    },
    ANY_VALUE,
];

pub static SINGLE_VALUE: Declaration = Declaration {
    names: &["SINGLE_VALUE"],
    nulls: Nulls::Respected,
    body: Body::Streaming(|_| Box::new(First { crowded: Some(Vec::new()), ..First::default() })),
    ..ANY_VALUE
};

fn extreme(ty: &Type, greatest: bool) -> Box<dyn Accumulator> {
    let (is_float, wanted) = (*ty == Type::Float64, if greatest { Ordering::Greater } else { Ordering::Less });
    if is_float || ty.is_integer_backed() {
        folding(WordExtreme { flip: -i64::from(!greatest), is_float })
    } else if *ty == Type::Numeric {
        folding(NumericExtreme { flip: -i128::from(!greatest) })
    } else if matches!(ty, Type::String | Type::Bytes) {
        Box::new(StringExtreme::new(wanted))
    } else {
        folding(ValueExtreme { wanted })
    }
}

/// Keeps the greatest rank. Inverting the ranks makes that the least value.
struct WordExtreme {
    flip: i64,
    is_float: bool,
}

#[derive(Clone)]
struct Best {
    rank: i64,
    is_set: bool,
}

impl Default for Best {
    fn default() -> Best {
        Best { rank: i64::MIN, is_set: false }
    }
}

impl Fold for WordExtreme {
    type Input = Vec<i64>;
    type State = Best;
    const IS_SMALL: bool = true;

    fn input(&self, args: &[Vector]) -> Result<Vec<i64>> {
        let flip = self.flip;
        let rank = |value: &f64| if value.is_nan() { i64::MAX } else { float_rank(*value) ^ flip };
        Ok(match self.is_float {
            true => slots(&args[0])?.iter().map(rank).collect(),
            false => slots::<i64>(&args[0])?.iter().map(|value| value ^ flip).collect(),
        })
    }

    #[inline]
    fn add(&self, best: &mut Best, ranks: &Vec<i64>, row: usize) {
        *best = Best { rank: best.rank.max(ranks[row]), is_set: true };
    }

    fn add_all(&self, best: &mut Best, ranks: &Vec<i64>) -> bool {
        // Few batches hold a new best, and telling that takes only comparisons, which have SIMD.
        let known = best.rank;
        best.is_set && !ranks.iter().fold(false, |any, rank| any | (*rank > known))
    }

    fn merge(&self, best: &mut Best, other: &Best) {
        *best = Best { rank: best.rank.max(other.rank), is_set: best.is_set | other.is_set };
    }

    fn finish(&self, best: &Best) -> Result<Value> {
        Ok(match best.rank {
            _ if !best.is_set => Value::Null,
            rank if !self.is_float => Value::Int(rank ^ self.flip),
            i64::MAX => Value::Float(f64::NAN),
            rank => Value::Float(tabquery_columns::float_of_rank(rank ^ self.flip)),
        })
    }
}

/// As [`WordExtreme`]. No NUMERIC is near the ends of `i128`, so ranks are kept as distances from its least value.
struct NumericExtreme {
    flip: i128,
}

impl Fold for NumericExtreme {
    type Input = ScalarBuffer<i128>;
    type State = u128;

    fn input(&self, args: &[Vector]) -> Result<Self::Input> {
        slots(&args[0])
    }

    #[inline]
    fn add(&self, best: &mut u128, values: &Self::Input, row: usize) {
        self.merge(best, &((values[row] ^ self.flip ^ i128::MIN) as u128));
    }

    fn add_all(&self, best: &mut u128, values: &Self::Input) -> bool {
        let mut local = *best;
        (0..values.len()).for_each(|row| self.add(&mut local, values, row));
        *best = local;
        true
    }

    #[inline]
    fn merge(&self, best: &mut u128, other: &u128) {
        if other > best {
            std::hint::cold_path();
            *best = *other;
        }
    }

    fn finish(&self, best: &u128) -> Result<Value> {
        Ok((*best > 0).then_some(*best as i128 ^ i128::MIN ^ self.flip).into())
    }
}

struct ValueExtreme {
    /// How a better value compares with a worse one.
    wanted: Ordering,
}

impl Fold for ValueExtreme {
    type Input = Vector;
    type State = Value;

    fn input(&self, args: &[Vector]) -> Result<Vector> {
        Ok(args[0].flatten())
    }

    fn add(&self, best: &mut Value, values: &Vector, row: usize) {
        self.merge(best, &values.value(row));
    }

    fn merge(&self, best: &mut Value, other: &Value) {
        let order = match (other, &*best) {
            // Of two ranges with one start, the one without an end is the greater.
            (Value::Struct(new), Value::Struct(old)) => {
                new[0].order(&old[0]).then(new[1].is_null().cmp(&old[1].is_null())).then(new[1].order(&old[1]))
            }
            _ => other.order(best),
        };
        if best.is_null() || !other.is_null() && order == self.wanted {
            *best = other.clone();
        }
    }

    fn finish(&self, best: &Value) -> Result<Value> {
        Ok(best.clone())
    }
}

pub(crate) fn first_value() -> Box<dyn Accumulator> {
    Box::new(First::default())
}

#[derive(Default)]
struct First {
    /// For each group, where its value is in `values` laid end to end.
    positions: Vec<u32>,
    values: Vec<Vector>,
    length: u32,
    /// Whether each group has had a second row, if that is an error.
    crowded: Option<Vec<bool>>,
}

impl Accumulator for First {
    fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()> {
        self.positions.resize(groups.count, NO_ROW);
        self.crowded.iter_mut().for_each(|crowded| crowded.resize(groups.count, false));
        let mut rows = Vec::new();
        for (group, row) in groups.ids.iter().map(|id| *id as usize).zip(0..) {
            if self.positions[group] == NO_ROW {
                self.positions[group] = self.length;
                self.length += 1;
                rows.push(row);
            } else if let Some(crowded) = &mut self.crowded {
                crowded[group] = true;
            }
        }
        self.values.extend((!rows.is_empty()).then(|| args[0].take(&rows)));
        Ok(())
    }

    fn finish(&mut self, groups: Range<usize>, ty: &Type) -> Result<Vector> {
        if self.values.len() != 1 {
            self.values = vec![Vector::concat(ty, &self.values)?];
        }
        self.positions.resize(groups.end.max(self.positions.len()), NO_ROW);
        let crowded = self.crowded.iter().flat_map(|crowded| crowded.iter().take(groups.end).skip(groups.start));
        let error = || Error::query("Scalar subquery produced more than one element");
        let faults = crowded.enumerate().filter(|(_, crowded)| **crowded).map(|(row, _)| (row, error())).collect();
        Ok(self.values[0].take_or_null(ty, &self.positions[groups]).with_faults(faults))
    }

    fn into_slider(self: Box<Self>, args: &[Vector], _: Option<NullBuffer>, ty: &Type) -> Result<Option<Slider>> {
        Ok(Some(super::first_in_frames(&args[0], ty)))
    }
}
