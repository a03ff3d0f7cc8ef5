//! Keeps rows and gives them back by group and in order. Where only the first few of each group are
//! wanted it holds little more than those, so one piece serves ORDER BY with LIMIT, ordered
//! aggregates such as `ARRAY_AGG(x ORDER BY y LIMIT 1)`, and HAVING MAX.

use crate::{Direction, Grouped, SortKey, leading_words};
use tabquery_columns::job::{STRIDE, Task};
use tabquery_columns::{BATCH_ROWS, Batch, Result, Type, Vector, bits, gather};

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    First(usize),
    /// The rows that tie with the first.
    Best,
}

pub struct Ranking {
    types: Vec<Type>,
    /// Positions among the columns.
    keys: Vec<(usize, Direction)>,
    keep: Keep,
    batches: Vec<Batch>,
    groups: Vec<u32>,
    /// How many rows the last trim left.
    settled: usize,
    /// For each group, the worst leading word that can still be kept.
    cutoffs: Vec<u64>,
    /// The first key of the last row that the last trim left.
    worst: Option<Vector>,
}

/// The rows kept. Those of group `g` are `batch.take(&order[offsets[g]..offsets[g + 1]])`.
pub struct Ranked {
    pub batch: Batch,
    pub order: Vec<u32>,
    pub offsets: Vec<u32>,
}

impl Ranked {
    /// The rows kept, in order and in batches, each with its group.
    pub fn batches(&self) -> impl Iterator<Item = (Batch, Vec<u32>)> {
        self.order.chunks(BATCH_ROWS).zip((0..).step_by(BATCH_ROWS)).map(|(rows, start)| {
            let (mut groups, mut group) = (Vec::new(), self.offsets.partition_point(|offset| *offset <= start) - 1);
            while groups.len() < rows.len() {
                groups.resize(rows.len().min((self.offsets[group + 1] - start) as usize), group as u32);
                group += 1;
            }
            (self.batch.take(rows), groups)
        })
    }
}

impl Ranking {
    pub fn new(types: Vec<Type>, keys: Vec<(usize, Direction)>, keep: Keep) -> Ranking {
        Ranking {
            types,
            keys,
            keep,
            batches: Vec::new(),
            groups: Vec::new(),
            settled: 0,
            cutoffs: Vec::new(),
            worst: None,
        }
    }

    /// `groups` has an id below `group_count` for each row.
    pub async fn push(&mut self, batch: Batch, groups: &[u32], group_count: usize, task: &Task) -> Result<()> {
        if self.keeps_one() {
            self.cutoffs.resize(group_count, u64::MAX);
            let (words, cutoffs) = (self.leading_words(&batch), self.cutoffs.as_mut_slice());
            words
                .iter()
                .zip(groups)
                .for_each(|(word, group)| cutoffs[*group as usize] = cutoffs[*group as usize].min(*word));
            self.admit(batch, groups, &words);
        } else if self.cutoffs.is_empty() {
            self.groups.extend_from_slice(groups);
            self.batches.push(batch);
        } else {
            self.cutoffs.resize(group_count, u64::MAX);
            let words = self.leading_words(&batch);
            self.admit(batch, groups, &words);
        }
        let fewest = if let Keep::First(count) = self.keep { count } else { 1 };
        let enough = self.settled.max(fewest).max(group_count).max(512);
        let is_fragmented = self.batches.len() > 256 + self.settled.max(group_count);
        let mut is_due = is_fragmented || self.groups.len() / 2 > enough;
        if is_due && self.keeps_one() {
            self.drop_beaten(task).await?;
            // What is still too much is ties on the leading word, which only a sort can settle.
            is_due = is_fragmented || self.groups.len() > enough + enough / 2;
        }
        if self.keep != Keep::All && self.groups.len() > fewest && is_due {
            self.trim(group_count, fewest, task).await?;
        }
        Ok(())
    }

    /// Then each group's cutoff is simply the best word so far, and is kept up to date without sorting.
    fn keeps_one(&self) -> bool {
        !self.keys.is_empty() && matches!(self.keep, Keep::First(1) | Keep::Best)
    }

    fn admit(&mut self, batch: Batch, groups: &[u32], words: &[u64]) {
        let cutoffs = self.cutoffs.as_slice();
        let rows = bits::rows(&match *cutoffs {
            [only] => bits::collect(words, |word| word <= only),
            _ => bits::collect_pairs(words, groups, |word, group| word <= cutoffs[group as usize]),
        });
        if !rows.is_empty() {
            self.groups.extend(gather(groups, &rows));
            self.batches.push(batch.select(&rows));
        }
    }

    /// Drops the rows that later ones have beaten.
    async fn drop_beaten(&mut self, task: &Task) -> Result<()> {
        let (groups, mut start, before) = (std::mem::take(&mut self.groups), 0, self.batches.len());
        for batch in std::mem::replace(&mut self.batches, Vec::with_capacity(before)) {
            let (words, end) = (self.leading_words(&batch), start + batch.rows);
            self.admit(batch, &groups[start..end], &words);
            if start / STRIDE != end / STRIDE {
                task.checkpoint().await?;
            }
            start = end;
        }
        Ok(())
    }

    /// With one group: a first key that no row needs to be worse than, once there are enough.
    pub fn worst_kept(&self) -> Option<Vector> {
        if self.keeps_one() {
            return self.batches.last().map(|latest| latest.columns[self.keys[0].0].slice(0, 1));
        }
        self.worst.clone().filter(|_| self.keep == Keep::First(self.settled))
    }

    async fn trim(&mut self, group_count: usize, fewest: usize, task: &Task) -> Result<()> {
        // Only the worst row that is kept has to be in its place.
        let ranked = self.finish_past(fewest.saturating_sub(1), group_count, task).await?;
        let (mut kept, mut words) = (Vec::new(), Vec::with_capacity(ranked.order.len()));
        for (batch, groups) in ranked.batches() {
            let batch = Batch::concat(&self.types, &[batch])?;
            self.groups.extend(groups);
            words.extend(self.leading_words(&batch));
            kept.push(batch);
            task.checkpoint().await?;
        }
        let cutoff = |ends: &[u32]| {
            if (ends[1] - ends[0]) as usize >= fewest.max(1) { words[ends[1] as usize - 1] } else { u64::MAX }
        };
        self.cutoffs = ranked.offsets.windows(2).map(cutoff).collect();
        if self.keys.is_empty() {
            // Without an order a full group takes no more rows: they all have word 1.
            self.cutoffs.iter_mut().filter(|cutoff| **cutoff == 1).for_each(|cutoff| *cutoff = 0);
        }
        (self.settled, self.batches) = (words.len(), kept);
        self.worst =
            self.keys.first().zip(self.batches.last()).map(|((at, _), last)| last.columns[*at].slice(last.rows - 1, 1));
        Ok(())
    }

    fn leading_words(&self, batch: &Batch) -> Vec<u64> {
        let Some((column, direction)) = self.keys.first() else { return vec![1; batch.rows] };
        leading_words(&batch.columns[*column], *direction)
    }

    /// Takes the rows out.
    pub async fn finish(&mut self, group_count: usize, task: &Task) -> Result<Ranked> {
        self.finish_past(0, group_count, task).await
    }

    /// [`Self::finish`], where an only group's first `unordered` rows may come in any order, as an OFFSET drops them.
    pub async fn finish_past(&mut self, unordered: usize, group_count: usize, task: &Task) -> Result<Ranked> {
        if self.keeps_one() {
            self.drop_beaten(task).await?;
        }
        let batch = Batch::gather(&self.types, std::mem::take(&mut self.batches), task).await?;
        let groups = std::mem::take(&mut self.groups);
        let key = |(at, direction): &(usize, Direction)| SortKey {
            values: batch.columns[*at].clone(),
            direction: *direction,
        };
        let keys: Vec<SortKey> = self.keys.iter().map(key).collect();
        let (mut grouped, wanted) = match (group_count, self.keep) {
            (1, Keep::First(count)) => (Grouped::whole(batch.rows, task).await?, unordered..count),
            (1, _) => (Grouped::whole(batch.rows, task).await?, 0..batch.rows),
            _ => (Grouped::by_ids(&groups, group_count, task).await?, 0..batch.rows),
        };
        drop(groups);
        if !keys.is_empty() || self.keep != Keep::All {
            let is_tied = grouped.sort(&keys, wanted, task).await?;
            self.keep.cut(&mut grouped, &is_tied, task).await?;
        }
        Ok(Ranked { batch, order: grouped.rows, offsets: grouped.offsets })
    }
}

impl Keep {
    /// Drops the rows past those to keep from each sorted group.
    async fn cut(self, Grouped { rows, offsets }: &mut Grouped, is_tied: &[bool], task: &Task) -> Result<()> {
        let (mut read, mut written) = (0, 0);
        task.in_strides(offsets.len() - 1, &mut |stride| {
            for end in &mut offsets[1..][stride] {
                let size = *end as usize - read;
                let kept = match self {
                    Keep::All => size,
                    Keep::First(count) => size.min(count),
                    Keep::Best => size.min(1) + is_tied[read..read + size].iter().skip(1).take_while(|is| **is).count(),
                };
                // Most groups keep a row or two, and copying a slice is a call out of wasm.
                match kept {
                    _ if read == written => {}
                    1 => rows[written] = rows[read],
                    _ => rows.copy_within(read..read + kept, written),
                }
                (read, written) = (read + size, written + kept);
                *end = written as u32;
            }
        })
        .await?;
        rows.truncate(written);
        Ok(())
    }
}
