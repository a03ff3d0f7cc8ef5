//! Narrows the pairs of a join on inequalities, such as a value between two bounds.
//!
//! The rows of each key are sorted by one right-hand expression. For a term `right > left`, no row can match before
//! the running maximum of `right` reaches `left`; for `right < left`, none after the minimum of the rest has passed
//! it. Binary searches find both ends. The terms are still tested on the pairs that are left.

use super::table::JoinTable;
use crate::build::{Evaluators, Site};
use std::ops::Range;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Result, Type, Vector, gather};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::{Direction, Grouped, SortKey, leading_words};
use tabquery_plan::{ColumnSet, uses_any, uses_only};

/// With fewer rows to a key, testing them all is as fast.
const FEWEST_ROWS: usize = 16;

pub(super) struct Band {
    left: Evaluators,
    right: Evaluators,
    /// For each term, whether its right side has to be the greater.
    is_floor: Vec<bool>,
    /// For each term, the running extreme at each position of the table's members. Empty until it is sorted.
    extremes: Vec<Vec<u64>>,
}

impl Band {
    /// `layouts` name the columns of left batches and of the table.
    pub fn new(site: Site, terms: &[Expr], sides: &[ColumnSet; 2], layouts: [&[Column]; 2]) -> Result<Option<Band>> {
        let is_on = |expr: &Expr, side: usize| uses_any(expr, &sides[side]) && uses_only(expr, &sides[side]);
        let bounds = terms.iter().filter(|term| !term.is_volatile() && !term.calls_foreign()).filter_map(|term| {
            let (lesser, greater) = match term.as_call()? {
                ("<" | "<=", [a, b]) | (">" | ">=", [b, a]) => (a, b),
                _ => return None,
            };
            let has_words = lesser.ty == greater.ty && lesser.ty.children().is_empty() && lesser.ty != Type::Interval;
            let ways = [(lesser, greater, true), (greater, lesser, false)];
            ways.into_iter().find(|(left, right, _)| has_words && is_on(left, 0) && is_on(right, 1))
        });
        let bounds: Vec<(&Expr, &Expr, bool)> = bounds.collect();
        if bounds.is_empty() {
            return Ok(None);
        }
        Ok(Some(Band {
            left: site.evaluators(bounds.iter().map(|bound| bound.0), layouts[0])?,
            right: site.evaluators(bounds.iter().map(|bound| bound.1), layouts[1])?,
            is_floor: bounds.iter().map(|bound| bound.2).collect(),
            extremes: Vec::new(),
        }))
    }

    /// Sorts the table's members, unless that cannot pay or an expression fails.
    pub async fn prepare(mut self, table: &mut JoinTable, task: &Task) -> Result<Option<Band>> {
        if table.starts.is_empty() || table.members.len() < FEWEST_ROWS * table.key_count {
            return Ok(None);
        }
        let mut words = vec![Vec::new(); self.is_floor.len()];
        for batch in table.stored().split() {
            let Some(batch) = words_of(&self.right.run(&batch)?) else { return Ok(None) };
            words.iter_mut().zip(batch).for_each(|(all, more)| all.extend(more));
            task.checkpoint().await?;
        }
        let firsts: Vec<i64> = words[0].iter().map(|word| (word ^ 1 << 63) as i64).collect();
        let key = SortKey { values: Vector::from(firsts), direction: Direction::ASCENDING };
        let mut members = Grouped { rows: std::mem::take(&mut table.members), offsets: table.starts.clone() };
        members.sort(&[key], 0..table.rows, task).await?;
        table.members = members.rows;
        for (words, is_floor) in words.iter().zip(&self.is_floor) {
            let mut extremes = gather(words, &table.members);
            for ends in table.starts.windows(2) {
                let of_key = extremes[ends[0] as usize..ends[1] as usize].iter_mut();
                let keep = |word: &mut u64, extreme: u64| {
                    *word = extreme;
                    extreme
                };
                match is_floor {
                    true => of_key.fold(0, |most, word| keep(word, most.max(*word))),
                    false => of_key.rev().fold(u64::MAX, |least, word| keep(word, least.min(*word))),
                };
            }
            self.extremes.push(extremes);
        }
        Ok(Some(self))
    }

    /// Shortens each left row's run of members.
    pub fn narrow(&mut self, left: &Batch, runs: &mut [Range<u32>]) -> Result<()> {
        let words = words_of(&self.left.run(left)?).unwrap_or_default();
        for ((words, extremes), is_floor) in words.iter().zip(&self.extremes).zip(&self.is_floor) {
            for (run, word) in runs.iter_mut().zip(words) {
                let extremes = &extremes[run.start as usize..run.end as usize];
                match is_floor {
                    true => run.start += extremes.partition_point(|most| most < word) as u32,
                    false => run.end = run.start + extremes.partition_point(|least| least <= word) as u32,
                }
            }
        }
        Ok(())
    }
}

/// `None` if a value failed, which is for the terms themselves to raise. A NULL matches nothing, so any word will do.
fn words_of(values: &Batch) -> Option<Vec<Vec<u64>>> {
    values
        .check()
        .is_ok()
        .then(|| values.columns.iter().map(|column| leading_words(column, Direction::ASCENDING)).collect())
}
