//! APPROX_QUANTILES. A full buffer of values is sorted and passes every second one to the next
//! level, where each stands for twice as many. Until the first is full, answers are exact.

use super::prelude::*;
use crate::Groups;
use crate::fold::Results;
use std::cmp::Ordering;
use std::ops::Range;
use tabquery_columns::{float_of_rank, float_rank};

pub const ALL: &[Declaration] = &[Declaration {
    names: &["APPROX_QUANTILES"],
    doc: "The minimum, the maximum and the boundaries between that many equal shares: exact up to 4,095 values.",
    signatures: &["ORDERED, INT64 -> ARRAY<ORDERED>"],
    examples: &[("(SELECT APPROX_QUANTILES(x, 4) FROM UNNEST(GENERATE_ARRAY(1, 100)) x)", "[1, 25, 50, 75, 100]")],
    clauses: &[Clause::Distinct, Clause::NullHandling],
    nulls: Nulls::Ignored,
    body: Body::Streaming(|function| match &function.parameters()[0] {
        Type::Float64 => quantiles(
            |values| values.natives::<f64>().iter().map(|value| float_rank(*value)).collect(),
            |rank| float_of_rank(*rank).into(),
        ),
        ty if ty.is_integer_backed() => {
            quantiles(|values| values.natives::<i64>().to_vec(), |value| Value::Int(*value))
        }
        _ => quantiles(|values| values.values().collect(), Value::clone),
    }),
}];

const LEVEL_SIZE: usize = 4096;
const MAX_QUANTILES: i64 = 100_000;

trait Item: Clone + 'static {
    fn compare(&self, other: &Self) -> Ordering;
}

impl Item for i64 {
    fn compare(&self, other: &i64) -> Ordering {
        self.cmp(other)
    }
}

impl Item for Value {
    fn compare(&self, other: &Value) -> Ordering {
        self.order(other)
    }
}

#[derive(Clone)]
struct Summary<T> {
    levels: Vec<Vec<T>>,
    /// The least and greatest values of each buffer that was halved, until those are halved too.
    ends: Vec<T>,
    nulls: u64,
    /// A bit for each level: which half it passes on next. Alternating keeps errors from adding up.
    halves: u64,
}

impl<T: Item> Summary<T> {
    #[inline]
    fn add(&mut self, item: T) {
        self.levels[0].push(item);
        if self.levels[0].len() >= LEVEL_SIZE {
            self.halve(0);
        }
    }

    fn halve(&mut self, level: usize) {
        let mut items = std::mem::take(&mut self.levels[level]);
        // A higher level is two sorted runs, which the stable sort merges.
        if level == 0 {
            items.sort_unstable_by(T::compare)
        } else {
            items.sort_by(T::compare)
        }
        self.note_ends(items.first(), items.last());
        self.halves ^= 1 << level;
        self.levels.resize_with(self.levels.len().max(level + 2), Vec::new);
        self.levels[level + 1].extend(items.into_iter().skip((self.halves >> level & 1) as usize).step_by(2));
        if self.levels[level + 1].len() >= LEVEL_SIZE {
            self.halve(level + 1);
        }
    }

    fn note_ends(&mut self, least: Option<&T>, greatest: Option<&T>) {
        self.ends.extend(least.into_iter().chain(greatest).cloned());
        self.ends.sort_unstable_by(T::compare);
        self.ends.drain(self.ends.len().min(1)..self.ends.len().saturating_sub(1));
    }

    fn boundaries(mut self, shares: u64, value: fn(&T) -> Value) -> Value {
        let levels = std::mem::take(&mut self.levels).into_iter().enumerate();
        let mut weighted: Vec<(T, u64)> =
            levels.flat_map(|(level, items)| items.into_iter().map(move |item| (item, 1 << level))).collect();
        weighted.sort_unstable_by(|a, b| a.0.compare(&b.0));
        self.note_ends(weighted.first().map(|first| &first.0), weighted.last().map(|last| &last.0));
        let total = weighted.iter_mut().fold(self.nulls, |before, (_, weight)| {
            *weight += before;
            *weight
        });
        let boundary = |share: u64| match (total * share).div_ceil(shares).max(1) {
            rank if rank <= self.nulls => Value::Null,
            _ if share == 0 || share == shares => value(&self.ends[usize::from(share > 0)]),
            rank => value(&weighted[weighted.partition_point(|(_, through)| *through < rank)].0),
        };
        if total == 0 { Value::Null } else { Value::Array((0..=shares).map(boundary).collect()) }
    }
}

fn quantiles<T: Item>(read: fn(&Vector) -> Vec<T>, value: fn(&T) -> Value) -> Box<dyn Accumulator> {
    Box::new(Quantiles { read, value, shares: 1, summaries: Vec::new() })
}

struct Quantiles<T> {
    read: fn(&Vector) -> Vec<T>,
    value: fn(&T) -> Value,
    shares: u64,
    summaries: Vec<Summary<T>>,
}

impl<T: Item> Accumulator for Quantiles<T> {
    fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()> {
        let Some(shares) = args[1].value(0).as_int().filter(|shares| (1..=MAX_QUANTILES).contains(shares)) else {
            fail!("The second argument to APPROX_QUANTILES must be between 1 and {MAX_QUANTILES}");
        };
        self.shares = shares as u64;
        self.summaries
            .resize(groups.count, Summary { levels: vec![Vec::new()], ends: Vec::new(), nulls: 0, halves: 0 });
        let values = args[0].flatten();
        for (row, (group, item)) in groups.ids.iter().zip((self.read)(&values)).enumerate() {
            let summary = &mut self.summaries[*group as usize];
            if values.is_null(row) { summary.nulls += 1 } else { summary.add(item) }
        }
        Ok(())
    }

    fn finish(&mut self, groups: Range<usize>, ty: &Type) -> Result<Vector> {
        tabquery_columns::memory::reserve(groups.len() as u64 * self.shares * 16)?;
        let mut results = Results::new(ty, groups.len());
        for group in groups {
            results.push(Ok(self
                .summaries
                .get(group)
                .map_or(Value::Null, |summary| summary.clone().boundaries(self.shares, self.value))));
        }
        Ok(results.finish())
    }
}
