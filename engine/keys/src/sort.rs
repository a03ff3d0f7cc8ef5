//! A stable sort that can pause. It never compares two rows: it orders runs of rows by some bits of one key, with a
//! radix sort, and then returns to the runs that tie for more bits. Short runs are sorted many at a time, with the
//! number of the run above the key's bits, so that their lengths cost no mispredicted branches.

use crate::Grouped;
use crate::radix::{DIGIT_BITS, sort_items};
use crate::words::{Words, narrowed};
use std::ops::Range;
use tabquery_columns::job::{BoxFuture, Task};
use tabquery_columns::{Data, NullBuffer, Result, Vector, memory};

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

/// Runs are sorted together up to this many rows, which stay in the cache.
const BLOCK_ROWS: usize = 1 << 13;

/// A flat vector of a scalar layout. A key has one, or several if it is a range.
struct Part {
    values: Vector,
    nulls: Option<NullBuffer>,
    direction: Direction,
}

/// Runs of positions whose rows tie in all that comes before `(word - base) & mask`, for word `depth` of `part`.
struct Ties {
    runs: Vec<Range<u32>>,
    part: usize,
    depth: usize,
    base: u64,
    mask: u64,
}

impl Ties {
    fn before(part: usize, depth: usize) -> Ties {
        Ties { runs: Vec::new(), part, depth, base: 0, mask: u64::MAX }
    }

    /// Takes out one long run, or enough short ones.
    fn next_block(&mut self) -> Ties {
        let mut rows = 0;
        let fitting = self.runs.iter().rev().take_while(|run| {
            rows += run.len();
            rows <= BLOCK_ROWS
        });
        let first = self.runs.len() - fitting.count().max(1);
        Ties { runs: self.runs.drain(first..).collect(), ..*self }
    }
}

impl Grouped {
    /// Orders the rows within each group, and tells for each position whether its row ties with the one before.
    /// Only the `wanted` positions are sure to be right, which saves work for LIMIT and OFFSET.
    pub fn sort<'a>(
        &'a mut self,
        keys: &'a [SortKey],
        wanted: Range<usize>,
        task: &'a Task,
    ) -> BoxFuture<'a, Result<Vec<bool>>> {
        Box::pin(async move {
            let mut parts = Vec::new();
            for key in keys.iter().filter(|key| key.values.as_constant().is_none()) {
                add_parts(&as_flat(&key.values, task).await?, key.direction, &mut parts);
            }
            let (mut is_tied, mut groups) = (task.filled(true, self.rows.len()).await?, Ties::before(0, 0));
            task.in_strides(self.offsets.len() - 1, &mut |stride| {
                for ends in self.offsets[stride.start..=stride.end].windows(2) {
                    is_tied.get_mut(ends[0] as usize).into_iter().for_each(|first| *first = false);
                    groups.runs.extend((ends[1] - ends[0] > 1 && !parts.is_empty()).then_some(ends[0]..ends[1]));
                }
            })
            .await?;
            let (items, words) = Default::default();
            let mut sorter = Sorter { rows: &mut self.rows, is_tied, wanted, parts: &parts, items, words, task };
            let mut open = vec![groups];
            while let Some(ties) = open.last_mut() {
                if ties.runs.is_empty() {
                    open.pop();
                    continue;
                }
                let block = ties.next_block();
                open.pop_if(|rest| rest.runs.is_empty());
                open.extend(sorter.order(block).await?.into_iter().filter(|ties| !ties.runs.is_empty()));
                task.checkpoint().await?;
            }
            Ok(sorter.is_tied)
        })
    }
}

/// Values that sort as `vector` does. Dictionary codes become the ranks of their entries, so that each is read once.
async fn as_flat(vector: &Vector, task: &Task) -> Result<Vector> {
    let (codes, values) = match vector.data() {
        Data::Dictionary { codes, values }
            if values.len() <= codes.len() && !matches!(values.data(), Data::Struct(_)) =>
        {
            (codes, values)
        }
        _ => return narrowed(vector.flatten(), task).await,
    };
    let entries = [SortKey { values: Vector::clone(values), direction: Direction::ASCENDING }];
    let mut sorted = Grouped::whole(values.len(), task).await?;
    let is_tied = sorted.sort(&entries, 0..values.len(), task).await?;
    let (mut ranks, mut rank) = (task.filled(0u32, values.len()).await?, 0);
    task.in_strides(values.len(), &mut |stride| {
        for (entry, is_tied) in sorted.rows[stride.clone()].iter().zip(&is_tied[stride]) {
            rank += u32::from(!is_tied);
            ranks[*entry as usize] = rank;
        }
    })
    .await?;
    memory::reserve_for::<i64>(codes.len())?;
    let mut ranked = Vec::with_capacity(codes.len());
    let rank_of = |code: &u32| i64::from(ranks[*code as usize]);
    task.in_strides(codes.len(), &mut |stride| ranked.extend(codes[stride].iter().map(rank_of))).await?;
    Ok(Vector::from_natives(ranked, vector.logical_nulls()))
}

fn add_parts(flat: &Vector, direction: Direction, parts: &mut Vec<Part>) {
    parts.push(Part { values: flat.clone(), nulls: flat.nulls().cloned(), direction });
    if let Data::Struct(fields) = flat.data() {
        // The only structs with an order are ranges: an unbounded start is least, an unbounded end greatest.
        for index in 0..fields.len() {
            let nulls_first = (index == 0) != direction.descending;
            add_parts(&flat.field(index).flatten(), Direction { nulls_first, ..direction }, parts);
        }
    }
}

struct Sorter<'a> {
    rows: &'a mut [u32],
    is_tied: Vec<bool>,
    wanted: Range<usize>,
    parts: &'a [Part],
    /// From the top: the number of a run, a bit that tells NULLs apart, bits of a word, and in the lower half a row.
    items: Vec<u64>,
    /// The word of each item, and once those are used, room to work in.
    words: Vec<u64>,
    task: &'a Task,
}

#[inline(always)]
fn is_null(nulls: Option<&NullBuffer>, item: u64) -> bool {
    nulls.is_some_and(|nulls| nulls.is_null(item as u32 as usize))
}

impl Sorter<'_> {
    /// Sorts each run of `block` a little further, and gives those that still tie.
    async fn order(&mut self, block: Ties) -> Result<[Ties; 3]> {
        let (part, task) = (&self.parts[block.part], self.task);
        // The first round on a part sets its NULLs aside.
        let nulls = part.nulls.as_ref().filter(|_| block.depth == 0 && block.mask == u64::MAX);
        let shifts = self.list(&block.runs).await?;
        let varying = self.read_words(&block, nulls.is_some()).await?;
        let (least, span) = self.narrow_words(bit_count(varying), nulls).await?;

        let (len, run_bits, null_bits) = (self.items.len(), bit_count(shifts.len() as u64 - 1), nulls.is_some() as u32);
        // Where few positions are wanted, one pass finds the rows that are worth more.
        let most_bits = if len > BLOCK_ROWS.max(4 * self.wanted.len()) { DIGIT_BITS } else { 32 };
        let kept = bit_count(span).min(most_bits - run_bits - null_bits);
        let (dropped, below_run) = (bit_count(span) - kept, kept + null_bits);
        let later = u64::from(null_bits) << kept;
        let (null_key, value_flag) = if part.direction.nulls_first { (0, later) } else { (later, 0) };
        let Sorter { items, words, .. } = self;
        task.in_strides(len, &mut |stride| {
            let (least, dropped, below_run, nulls) = (least, dropped, below_run, nulls);
            for (item, word) in items[stride.clone()].iter_mut().zip(&words[stride]) {
                let key =
                    if is_null(nulls, *item) { null_key } else { word.wrapping_sub(least) >> dropped | value_flag };
                *item = (*item >> 32 << below_run | key) << 32 | *item & u64::from(u32::MAX);
            }
        })
        .await?;
        sort_items(items, words, run_bits + below_run, task).await?;

        let position = |at: usize, item: u64| at + shifts[(item >> 32 >> below_run) as usize] as usize;
        let edge_count = self.write_back(position).await?;
        let base = block.base.wrapping_add(least);
        let mut finer = Ties { base, mask: (1 << dropped) - 1, ..Ties::before(block.part, block.depth) };
        let (mut deeper, mut next) = (Ties::before(block.part, block.depth + 1), Ties::before(block.part + 1, 0));
        let Sorter { items, words: edges, wanted, parts, .. } = self;
        task.in_strides(edge_count.div_ceil(2), &mut |stride| {
            for number in stride {
                let start = edges[2 * number] as usize - 1;
                let end = if 2 * number + 1 < edge_count { edges[2 * number + 1] as usize } else { len };
                let (item, first) = (items[start], position(start, items[start]));
                let has_value = !is_null(nulls, item);
                let ties = match () {
                    _ if first >= wanted.end || first + end - start <= wanted.start => continue,
                    _ if has_value && dropped > varying.trailing_zeros() => &mut finer,
                    _ if has_value && Words(&part.values).continues(item as u32, block.depth) => &mut deeper,
                    _ if next.part < parts.len() => &mut next,
                    _ => continue,
                };
                ties.runs.push(first as u32..(first + end - start) as u32);
            }
        })
        .await?;
        Ok([next, deeper, finer])
    }

    /// Makes an item for each position of `runs`. Gives for each run how far its positions are from its items.
    async fn list(&mut self, runs: &[Range<u32>]) -> Result<Vec<u32>> {
        let Sorter { rows, items, words, task, .. } = self;
        let len: usize = runs.iter().map(Range::len).sum();
        for buffer in [&mut *items, words] {
            buffer.clear();
            memory::reserve_for::<u64>(len.saturating_sub(buffer.capacity()))?;
            buffer.reserve_exact(len);
        }
        if let [only] = runs {
            let rows = &rows[only.start as usize..only.end as usize];
            task.in_strides(len, &mut |stride| items.extend(rows[stride].iter().map(|row| u64::from(*row)))).await?;
            return Ok(vec![only.start]);
        }
        let list_run = |(run, number): (&Range<u32>, u64)| {
            let shift = run.start - items.len() as u32;
            items.extend(rows[run.start as usize..run.end as usize].iter().map(|row| number << 32 | u64::from(*row)));
            shift
        };
        Ok(runs.iter().zip(0..).map(list_run).collect())
    }

    /// Gives the bits in which words differ within some run.
    async fn read_words(&mut self, block: &Ties, has_nulls: bool) -> Result<u64> {
        let part = &self.parts[block.part];
        let Sorter { items, words, task, .. } = self;
        let (flip, mut varying) = (if part.direction.descending { u64::MAX } else { 0 }, 0);
        task.in_strides(items.len(), &mut |stride| {
            let (base, mask, from) = (block.base, block.mask, stride.start.saturating_sub(1));
            Words(&part.values).read(items[stride.clone()].iter().map(|item| *item as u32), block.depth, words);
            words[stride].iter_mut().for_each(|word| *word = (*word ^ flip).wrapping_sub(base) & mask);
            let (items, words) = (&items[from..], &words[from..]);
            let pairs = items.iter().zip(&items[1..]).zip(words.iter().zip(&words[1..]));
            varying |= pairs.fold(0, |all, (items, words)| {
                all | (words.0 ^ words.1) & u64::from((items.0 ^ items.1) >> 32 == 0).wrapping_neg()
            });
        })
        .await?;
        Ok(if has_nulls { block.mask } else { varying })
    }

    /// Keeps the `low_bits` of each word. Gives the least word, and how far the greatest is from it.
    async fn narrow_words(&mut self, low_bits: u32, nulls: Option<&NullBuffer>) -> Result<(u64, u64)> {
        let Sorter { items, words, task, .. } = self;
        let mut bounds = (u64::MAX, 0);
        task.in_strides(items.len(), &mut |stride| {
            let ((mut min, mut max), mask) = (bounds, u64::MAX.unbounded_shr(u64::BITS - low_bits));
            for (word, item) in words[stride.clone()].iter_mut().zip(&items[stride]) {
                *word &= mask;
                if (*word < min || *word > max) && !is_null(nulls, *item) {
                    std::hint::cold_path();
                    (min, max) = (min.min(*word), max.max(*word));
                }
            }
            bounds = (min, max);
        })
        .await?;
        Ok((bounds.0, bounds.1.saturating_sub(bounds.0)))
    }

    /// Puts the rows of the sorted items in their positions. Leaves in `words` each item that ties with the one before
    /// while that one did not, or the other way round, and gives how many those are.
    async fn write_back(&mut self, position: impl Fn(usize, u64) -> usize) -> Result<usize> {
        let Sorter { rows, is_tied, items, words: edges, task, .. } = self;
        let mut state = (0, !items[0], false);
        task.in_strides(items.len(), &mut |stride| {
            let (mut count, mut previous, mut was_tied) = state;
            let (rows, is_tied, edges) = (&mut rows[..], &mut is_tied[..], &mut edges[..]);
            for (item, at) in items[stride.clone()].iter().zip(stride.start..) {
                let (position, ties) = (position(at, *item), (item ^ previous) >> 32 == 0);
                (rows[position], is_tied[position], edges[count]) = (*item as u32, ties, at as u64);
                (count, previous, was_tied) = (count + usize::from(ties != was_tied), *item, ties);
            }
            state = (count, previous, was_tied);
        })
        .await?;
        Ok(state.0)
    }
}

fn bit_count(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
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

    /// Checks the wanted positions against a stable comparison sort.
    fn check(rows: &[[Value; 3]], descending: [bool; 3], group_count: u32, wanted: Range<usize>) {
        let key = |(at, ty): (usize, &Type)| SortKey {
            values: Vector::from_values(ty, rows.iter().map(|row| &row[at])),
            direction: if descending[at] { Direction::DESCENDING } else { Direction::ASCENDING },
        };
        let keys: Vec<SortKey> = [Type::String, Type::Float64, Type::Numeric].iter().enumerate().map(key).collect();
        let ids: Vec<u32> = (0..rows.len() as u32).map(|row| row * 7919 % group_count).collect();
        let order = |a: &u32, b: &u32| {
            (0..3).fold(ids[*a as usize].cmp(&ids[*b as usize]), |order, at| {
                let next = rows[*a as usize][at].order(&rows[*b as usize][at]);
                order.then(if descending[at] { next.reverse() } else { next })
            })
        };
        let mut expected: Vec<u32> = (0..rows.len() as u32).collect();
        expected.sort_by(order);

        let (groups, positions) = (ids.clone(), wanted.clone());
        let job = Job::new(native_stopwatch(), |task| async move {
            let mut grouped = Grouped::by_ids(&groups, group_count as usize, &task).await?;
            let is_tied = grouped.sort(&keys, positions, &task).await?;
            Ok((grouped.rows, is_tied))
        });
        let (sorted, is_tied) = job.finish(|_| unreachable!()).unwrap();
        assert_eq!(sorted[wanted.clone()], expected[wanted.clone()]);
        for at in wanted {
            assert_eq!(is_tied[at], at > 0 && order(&expected[at - 1], &expected[at]).is_eq());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        #[test]
        fn agrees_with_a_stable_comparison_sort(
            rows in proptest::collection::vec(row(), 0..1500),
            descending: [bool; 3],
            group_count in prop_oneof![Just(1), 2u32..900],
        ) {
            check(&rows, descending, group_count, 0..rows.len());
        }
    }

    #[test]
    fn sorts_long_runs_whole_or_in_part() {
        let row = |number: i64| {
            let mixed = crate::hash_int(number);
            let text = (!mixed.is_multiple_of(11)).then(|| format!("a shared start {}", mixed % 5));
            [text.into(), (((mixed >> 8) % 3001) as f64 / 7.0 - 99.0).into(), i128::from((mixed >> 20) % 4).into()]
        };
        let rows: Vec<[Value; 3]> = (0..70_000).map(row).collect();
        check(&rows, [false, true, false], 1, 0..70_000);
        check(&rows, [true, false, false], 1, 41_000..41_020);
        check(&rows, [false, false, true], 9_000, 0..70_000);
    }
}
