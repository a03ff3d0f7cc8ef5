//! Which group each row of a batch belongs to.

use std::cell::OnceCell;
use tabquery_columns::{bits, gather};

/// Up to this many groups, sorting a batch's rows by group is repaid by sums that stay in registers.
const FEW: usize = 8;

pub struct Groups {
    pub ids: Vec<u32>,
    /// How many groups there are so far, in this batch or before it.
    pub count: usize,
    /// Whether there will never be a second.
    pub(crate) is_only_one: bool,
    rows_by_group: OnceCell<Vec<Vec<u32>>>,
}

impl Groups {
    pub fn new(ids: Vec<u32>, count: usize) -> Groups {
        Groups { ids, count, is_only_one: false, rows_by_group: OnceCell::new() }
    }

    /// All rows in one group.
    pub fn single(rows: usize) -> Groups {
        Groups { is_only_one: true, ..Groups::new(vec![0; rows], 1) }
    }

    pub fn take(&self, rows: &[u32]) -> Groups {
        if self.is_only_one { Groups::single(rows.len()) } else { Groups::new(gather(&self.ids, rows), self.count) }
    }

    pub(crate) fn are_few(&self) -> bool {
        self.count <= FEW
    }

    /// Each group's rows, if there are few groups. Worked out once for all of a batch's aggregates.
    pub(crate) fn rows_by_group(&self) -> Option<&[Vec<u32>]> {
        let split = || {
            let narrow: Vec<u8> = self.ids.iter().map(|id| *id as u8).collect();
            (0..self.count as u8).map(|group| bits::rows(&bits::collect(&narrow, |id| id == group))).collect()
        };
        (self.are_few() && self.ids.len() >= 256).then(|| self.rows_by_group.get_or_init(split).as_slice())
    }
}
