//! Tells which rows bring a new key. That is all that DISTINCT needs, and less work than numbering keys.

use crate::KeyIndex;
use crate::index::{Pairing, first_rows};
use crate::int_set::IntSet;
use tabquery_columns::job::Task;
use tabquery_columns::{Data, Result, Vector, bits, gather};

/// Keys are equal as for [`KeyIndex`].
#[derive(Default)]
pub struct KeySet {
    leading: KeyIndex,
    last: KeyIndex,
    pairing: Pairing,
    seen: IntSet,
    has_null: bool,
}

impl KeySet {
    /// The rows whose keys are met for the first time. `keys` has the same types in every call.
    pub fn insert(&mut self, keys: &[Vector]) -> Result<Vec<u32>> {
        match keys {
            [only] if matches!(only.encoded_values().map_or(only, |values| values).data(), Data::Int(_)) => {
                self.insert_ints(&only.flatten())
            }
            [leading @ .., last] if !leading.is_empty() => {
                let (first, second) = (self.leading.insert(leading)?, self.last.insert(std::slice::from_ref(last))?);
                self.insert_pairs(&first, &second, self.last.len())
            }
            _ => {
                let known = self.last.len();
                Ok(first_rows(&self.last.insert(keys)?, known))
            }
        }
    }

    /// As [`KeyIndex::make_room`].
    pub async fn make_room(&mut self, rows: usize, task: &Task) -> Result<()> {
        self.leading.make_room(rows, task).await?;
        self.last.make_room(rows, task).await?;
        let IntSet::Sparse(table) = &mut self.seen else { return Ok(()) };
        self.pairing.widen_ahead(rows).into_iter().for_each(|rewrite| table.rekey(rewrite));
        table.make_room(rows, task).await
    }

    /// As [`Self::insert`], where the key is a value and the id of a group, of which there are `group_count`.
    pub fn insert_in_groups(&mut self, values: &Vector, groups: &[u32], group_count: usize) -> Result<Vec<u32>> {
        let ids = self.last.insert(std::slice::from_ref(values))?;
        self.insert_pairs(&ids, groups, group_count)
    }

    fn insert_pairs(&mut self, first: &[u32], second: &[u32], second_count: usize) -> Result<Vec<u32>> {
        if let Some(rewrite) = self.pairing.widen(second_count) {
            self.seen.rekey(rewrite)?;
        }
        self.seen.insert(&self.pairing.keys(first, second))
    }

    fn insert_ints(&mut self, flat: &Vector) -> Result<Vec<u32>> {
        let Some(nulls) = flat.nulls() else { return self.seen.insert(flat.natives()) };
        let valid = bits::rows(nulls.inner());
        let mut rows = gather(&valid, &self.seen.insert(&gather(flat.natives(), &valid))?);
        if !std::mem::replace(&mut self.has_null, true) {
            let first_null = nulls.iter().take_while(|valid| *valid).count() as u32;
            rows.insert(rows.partition_point(|row| *row < first_null), first_null);
        }
        Ok(rows)
    }
}
