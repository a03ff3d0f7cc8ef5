//! For a profile: how many rows of each side every key has, to name the keys that made a join explode.

use super::table::JoinTable;
use crate::Profile;
use crate::profile::HotKey;
use std::rc::Rc;
use tabquery_columns::{Type, Vector, gather};

const REPORTED_KEYS: usize = 5;

/// Reports when it is dropped, so that a join which was stopped half way does too.
pub(super) struct Tally {
    profile: Rc<Profile>,
    types: Vec<Type>,
    right_keys: Vec<Vector>,
    /// These three are by key id.
    first_rows: Vec<u32>,
    right: Vec<u32>,
    left: Vec<u64>,
}

impl Tally {
    /// `None` if no key has two rows on the right, so that no row can multiply.
    pub fn new(profile: Rc<Profile>, table: &JoinTable, types: Vec<Type>, right_keys: Vec<Vector>) -> Option<Tally> {
        let (_, starts) = table.starts.split_last().filter(|_| !table.members.is_empty() && !types.is_empty())?;
        let last = table.members.len() as u32 - 1;
        let first_rows = gather(&table.members, &starts.iter().map(|start| last.min(*start)).collect::<Vec<_>>());
        let right = table.starts.windows(2).map(|ends| ends[1] - ends[0]).collect();
        Some(Tally { profile, types, right_keys, first_rows, right, left: vec![0; starts.len()] })
    }

    pub fn count(&mut self, ids: &[u32]) {
        ids.iter().for_each(|id| self.left.get_mut(*id as usize).into_iter().for_each(|rows| *rows += 1));
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let pairs = |id: usize| self.left[id] * u64::from(self.right[id]);
        let mut worst: Vec<usize> = Vec::new();
        for id in (0..self.left.len()).filter(|id| pairs(*id) > 1) {
            worst.insert(worst.partition_point(|known| pairs(*known) >= pairs(id)), id);
            worst.truncate(REPORTED_KEYS);
        }
        let describe = |id: usize| {
            let rows = vec![self.left[id], self.right[id].into()];
            HotKey::new(&self.types, &self.right_keys, self.first_rows[id] as usize, rows)
        };
        self.profile.counts.borrow_mut().worst_keys = worst.into_iter().map(describe).collect();
    }
}
