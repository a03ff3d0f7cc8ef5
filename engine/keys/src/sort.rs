//! A stable sort that can pause. It never compares two rows: it orders a run by 32 bits of one key,
//! with a radix sort if the run is long, and then returns to each run of ties for more bits.

use crate::words::Words;
use std::ops::Range;
use tabquery_columns::job::{BoxFuture, Task};
use tabquery_columns::{Data, NullBuffer, Result, Vector, gather, memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Direction {
    pub const ASCENDING: Direction = Direction { descending: false, nulls_first: true };
    pub const DESCENDING: Direction = Direction { descending: true, nulls_first: false };
}

#[derive(Clone)]
pub struct SortKey {
    pub values: Vector,
    pub direction: Direction,
}

pub struct Sorted {
    /// Row numbers, in order.
    pub rows: Vec<u32>,
    /// For each position, the index of the first key in which its row differs from the one before:
    /// 0 at the start, and [`Sorted::TIED`] if there is none.
    pub breaks: Vec<u16>,
}

impl Sorted {
    pub const TIED: u16 = u16::MAX;
}

/// Rows handled between checkpoints.
const STRIDE: usize = 1 << 17;
const RADIX_FROM: usize = 512;
const DIGIT_BITS: u32 = 11;

/// A flat vector of a scalar layout. A key has one, or several if it is a struct or a range.
struct Part {
    values: Vector,
    nulls: Option<NullBuffer>,
    direction: Direction,
    key: u16,
}

/// Positions whose rows are equal up to word `depth` of `part`; before the NULL test if `None`.
struct Run {
    positions: Range<usize>,
    part: usize,
    depth: Option<usize>,
}

/// Orders `len` rows. Only the `wanted` positions are sure to be right, which saves work for LIMIT.
pub fn sort<'a>(
    keys: &'a [SortKey],
    len: usize,
    wanted: Range<usize>,
    task: &'a Task,
) -> BoxFuture<'a, Result<Sorted>> {
    Box::pin(async move {
        memory::reserve(len as u64 * 34)?;
        let mut parts = Vec::new();
        for (key, index) in keys.iter().zip(0..).filter(|(key, _)| key.values.as_constant().is_none()) {
            add_parts(&rank_dictionary(&key.values, task).await?, key.direction, index, &mut parts);
        }
        let sorted = Sorted { rows: (0..len as u32).collect(), breaks: vec![Sorted::TIED; len] };
        let mut sorter =
            Sorter { sorted, wanted, runs: Vec::new(), words: Vec::new(), items: Vec::new(), spare: Vec::new() };
        sorter.schedule(0..len, 0, None);
        let mut since_checkpoint = 0;
        while let Some(run) = sorter.runs.pop() {
            let Some(part) = parts.get(run.part) else { continue };
            since_checkpoint += run.positions.len() + 16;
            match (run.depth, &part.nulls) {
                (None, Some(nulls)) => sorter.split_nulls(run, part, nulls),
                _ => sorter.order(run, part, parts.len(), task).await?,
            }
            if since_checkpoint > STRIDE {
                since_checkpoint = 0;
                task.checkpoint().await?;
            }
        }
        sorter.sorted.breaks.iter_mut().take(1).for_each(|first| *first = 0);
        Ok(sorter.sorted)
    })
}

/// Replaces dictionary codes by the ranks of their entries, so that each entry is read once.
async fn rank_dictionary(vector: &Vector, task: &Task) -> Result<Vector> {
    match vector.data() {
        Data::Dictionary { codes, values }
            if values.len() <= codes.len() && !matches!(values.data(), Data::Struct(_)) =>
        {
            let entries = [SortKey { values: Vector::clone(values), direction: Direction::ASCENDING }];
            let sorted = sort(&entries, values.len(), 0..values.len(), task).await?;
            let (mut ranks, mut rank) = (vec![0i64; values.len()], 0);
            for (entry, first_difference) in sorted.rows.iter().zip(sorted.breaks) {
                rank += i64::from(first_difference != Sorted::TIED);
                ranks[*entry as usize] = rank;
            }
            Ok(Vector::from_natives(gather(&ranks, codes), vector.logical_nulls()))
        }
        _ => Ok(vector.flatten()),
    }
}

fn add_parts(flat: &Vector, direction: Direction, key: u16, parts: &mut Vec<Part>) {
    let values = match flat.data() {
        Data::Numeric(wide) if wide.iter().all(|value| i64::try_from(*value).is_ok()) => {
            wide.iter().map(|value| *value as i64).collect::<Vec<_>>().into()
        }
        _ => flat.clone(),
    };
    parts.push(Part { values, nulls: flat.nulls().cloned(), direction, key });
    if let Data::Struct(fields) = flat.data() {
        // The only structs with an order are ranges: an unbounded start is least, an unbounded end greatest.
        for index in 0..fields.len() {
            let nulls_first = (index == 0) != direction.descending;
            add_parts(&flat.field(index).flatten(), Direction { nulls_first, ..direction }, key, parts);
        }
    }
}

struct Sorter {
    sorted: Sorted,
    wanted: Range<usize>,
    runs: Vec<Run>,
    words: Vec<u64>,
    /// 32 bits of a word above a row number, which breaks ties and so keeps the sort stable.
    items: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    #[inline]
    fn schedule(&mut self, positions: Range<usize>, part: usize, depth: Option<usize>) {
        if positions.len() > 1 && positions.start < self.wanted.end && positions.end > self.wanted.start {
            self.runs.push(Run { positions, part, depth });
        }
    }

    fn split_nulls(&mut self, run: Run, part: &Part, nulls: &NullBuffer) {
        let rows = &mut self.sorted.rows[run.positions.clone()];
        let nulls_first = part.direction.nulls_first;
        self.spare.clear();
        let mut ahead = 0;
        for at in 0..rows.len() {
            if nulls.is_null(rows[at] as usize) == nulls_first {
                rows[ahead] = rows[at];
                ahead += 1;
            } else {
                self.spare.push(rows[at].into());
            }
        }
        rows[ahead..].iter_mut().zip(&self.spare).for_each(|(row, behind)| *row = *behind as u32);
        let middle = run.positions.start + ahead;
        let (first, second) = (run.positions.start..middle, middle..run.positions.end);
        if !first.is_empty() && !second.is_empty() {
            self.sorted.breaks[middle] = part.key;
        }
        let (missing, present) = if nulls_first { (first, second) } else { (second, first) };
        self.schedule(missing, run.part + 1, None);
        self.schedule(present, run.part, Some(0));
    }

    async fn order(&mut self, run: Run, part: &Part, part_count: usize, task: &Task) -> Result<()> {
        let (reader, depth, start) = (Words(&part.values), run.depth.unwrap_or(0), run.positions.start);
        let rows = &mut self.sorted.rows[run.positions.clone()];
        self.words.clear();
        for stride in rows.chunks(STRIDE) {
            reader.read(stride, depth, &mut self.words);
            if stride.len() == STRIDE {
                task.checkpoint().await?;
            }
        }
        let flip = if part.direction.descending { u64::MAX } else { 0 };
        let bounds = |(min, max): (u64, u64), word: &u64| (min.min(word ^ flip), max.max(word ^ flip));
        let (min, max) = self.words.iter().fold((u64::MAX, 0), bounds);
        let bits = 64 - (max - min).leading_zeros();
        let dropped = bits.saturating_sub(32);
        self.items.clear();
        let pairs = self.words.iter().zip(rows.iter());
        self.items.extend(pairs.map(|(word, row)| ((word ^ flip) - min) >> dropped << 32 | u64::from(*row)));
        if self.items.len() < RADIX_FROM {
            self.items.sort_unstable();
        } else if !self.items.is_sorted() {
            radix_sort(&mut self.items, &mut self.spare, bits - dropped, task).await?;
        }
        rows.iter_mut().zip(&self.items).for_each(|(row, item)| *row = *item as u32);

        let mut tie_start = 0;
        for at in 1..=self.items.len() {
            let prefix = self.items[tie_start] >> 32;
            if self.items.get(at).is_some_and(|item| item >> 32 == prefix) {
                continue;
            }
            if tie_start > 0 {
                self.sorted.breaks[start + tie_start] = part.key;
            }
            let ties = start + tie_start..start + at;
            tie_start = at;
            if ties.len() == 1 {
                continue;
            } else if dropped > 0 {
                self.schedule(ties, run.part, Some(depth));
            } else if reader.continues(depth, (prefix + min) ^ flip) {
                self.schedule(ties, run.part, Some(depth + 1));
            } else if run.part + 1 < part_count {
                self.schedule(ties, run.part + 1, None);
            }
        }
        Ok(())
    }
}

/// Sorts by the low `bits` of each item's upper half, least significant digit first.
async fn radix_sort(items: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32, task: &Task) -> Result<()> {
    spare.resize(items.len(), 0);
    let digit_bits = bits.div_ceil(bits.div_ceil(DIGIT_BITS));
    for shift in (32..32 + bits).step_by(digit_bits as usize) {
        let digit = move |item: u64| (item >> shift) as usize & ((1 << digit_bits) - 1);
        let mut next = vec![0u32; 1 << digit_bits];
        items.iter().for_each(|item| next[digit(*item)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for stride in items.chunks(STRIDE) {
            scatter(stride, &mut next, spare, digit);
            if stride.len() == STRIDE {
                task.checkpoint().await?;
            }
        }
        std::mem::swap(items, spare);
    }
    Ok(())
}

fn scatter(items: &[u64], next: &mut [u32], out: &mut [u64], digit: impl Fn(u64) -> usize) {
    for item in items {
        let position = &mut next[digit(*item)];
        out[*position as usize] = *item;
        *position += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{option, prelude::*};
    use tabquery_columns::job::{Job, native_stopwatch};
    use tabquery_columns::{Type, Value};

    fn row() -> impl Strategy<Value = [Value; 3]> {
        let float = prop_oneof![Just(f64::NAN), Just(-0.0), Just(0.0), Just(1.5), any::<f64>()];
        let wide = prop_oneof![-2i128..2, any::<i128>()];
        (option::of("(abcdefg)?[\0a]{0,2}"), option::of(float), option::of(wide))
            .prop_map(|(a, b, c)| [a.into(), b.into(), c.into()])
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        #[test]
        fn agrees_with_a_stable_comparison_sort(rows in proptest::collection::vec(row(), 0..1500), descending: [bool; 3]) {
            let keys: Vec<SortKey> = [Type::String, Type::Float64, Type::Numeric].iter().enumerate().map(|(at, ty)| SortKey {
                values: Vector::from_values(ty, rows.iter().map(|row| &row[at])),
                direction: if descending[at] { Direction::DESCENDING } else { Direction::ASCENDING },
            }).collect();
            let difference = |a: u32, b: u32| (0..3).find(|at| rows[a as usize][*at].order(&rows[b as usize][*at]).is_ne());
            let mut expected: Vec<u32> = (0..rows.len() as u32).collect();
            expected.sort_by(|a, b| difference(*a, *b).map_or(std::cmp::Ordering::Equal, |at| {
                let order = rows[*a as usize][at].order(&rows[*b as usize][at]);
                if descending[at] { order.reverse() } else { order }
            }));

            let len = rows.len();
            let job = Job::new(native_stopwatch(), |task| async move { sort(&keys, len, 0..len, &task).await });
            let sorted = job.finish(|_| unreachable!()).unwrap();
            assert_eq!(sorted.rows, expected);
            for (pair, first_difference) in expected.windows(2).zip(sorted.breaks.iter().skip(1)) {
                assert_eq!(*first_difference, difference(pair[0], pair[1]).map_or(Sorted::TIED, |at| at as u16));
            }
        }
    }
}
