//! Lists the pairs of rows with equal keys, a batch at a time however many there are.

use super::table::JoinTable;
use std::ops::Range;
use tabquery_columns::{BATCH_ROWS, NO_ROW, bits, gather};

#[derive(Default)]
pub(super) struct Pairs {
    /// Ascending.
    pub left: Vec<u32>,
    /// [`NO_ROW`] pads a left row without a match.
    pub right: Vec<u32>,
}

pub(super) struct Matches<'a> {
    table: &'a JoinTable,
    /// The key id of each left row.
    ids: &'a [u32],
    /// Where each left row's matches are among the table's members; empty if no key has two rows.
    pub runs: Vec<Range<u32>>,
    pads: bool,
    row: usize,
    /// How many of that row's matches were listed.
    listed: usize,
}

impl<'a> Matches<'a> {
    pub fn new(table: &'a JoinTable, ids: &'a [u32], pads: bool) -> Matches<'a> {
        let run =
            |id: &u32| if *id == NO_ROW { 0..0 } else { table.starts[*id as usize]..table.starts[*id as usize + 1] };
        let runs = if table.starts.is_empty() { Vec::new() } else { ids.iter().map(run).collect() };
        Matches { table, ids, runs, pads, row: 0, listed: 0 }
    }

    fn all_unique(&self) -> Pairs {
        let members = self.table.members.as_slice();
        if self.pads {
            // No branch, as rows with and without a match come in any order.
            let member =
                |id: &u32| members[(*id as usize).min(members.len() - 1)] | u32::from(*id == NO_ROW).wrapping_neg();
            let right = if members.is_empty() { self.ids.to_vec() } else { self.ids.iter().map(member).collect() };
            return Pairs { left: (0..self.ids.len() as u32).collect(), right };
        }
        let left = bits::rows(&bits::collect(self.ids, |id| id != NO_ROW));
        let right = if left.len() == self.ids.len() {
            gather(members, self.ids)
        } else {
            gather(members, &gather(self.ids, &left))
        };
        Pairs { left, right }
    }
}

impl Iterator for Matches<'_> {
    type Item = Pairs;

    fn next(&mut self) -> Option<Pairs> {
        if self.row == self.ids.len() {
            return None;
        }
        let JoinTable { starts, members, .. } = self.table;
        if starts.is_empty() {
            self.row = self.ids.len();
            return Some(self.all_unique());
        }
        let mut pairs = Pairs { left: Vec::with_capacity(BATCH_ROWS), right: Vec::with_capacity(BATCH_ROWS) };
        while let Some(run) = self.runs.get(self.row).filter(|_| pairs.left.len() < BATCH_ROWS) {
            let all = &members[run.start as usize..run.end as usize];
            let rest = if all.is_empty() && self.pads { &[NO_ROW] } else { &all[self.listed..] };
            let fitting = rest.len().min(BATCH_ROWS - pairs.left.len());
            // Copying a slice is a call out of wasm, which pays only for a long one.
            if fitting > 16 {
                pairs.right.extend_from_slice(&rest[..fitting]);
                pairs.left.resize(pairs.right.len(), self.row as u32);
            } else {
                for right in &rest[..fitting] {
                    pairs.left.push(self.row as u32);
                    pairs.right.push(*right);
                }
            }
            (self.row, self.listed) =
                if fitting == rest.len() { (self.row + 1, 0) } else { (self.row, self.listed + fitting) };
        }
        Some(pairs)
    }
}
