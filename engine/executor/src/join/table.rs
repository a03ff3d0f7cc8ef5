//! The right side of a join, held in memory and found by key.

use super::dense::{DenseKeys, bounds};
use super::packing::Packing;
use crate::key_filter::{Bloom, KeyFilter, Members};
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Data, NO_ROW, NullBuffer, Result, Type, Value, Vector, bits, memory};
use tabquery_keys::{Grouped, KeyIndex};

pub(super) struct JoinTable {
    pub rows: usize,
    /// These may end in one more row, of NULLs, to pad with.
    columns: Vec<Rc<Vector>>,
    /// If there is one, `index` and `nulls_match` are of the packed key.
    packing: Option<Packing>,
    index: Index,
    nulls_match: Vec<bool>,
    /// How many distinct keys there are.
    pub key_count: usize,
    /// The id of each row's key; [`NO_ROW`] for a row that can match nothing.
    pub ids: Vec<u32>,
    /// The rows of key `id` are `members[starts[id]..starts[id + 1]]`. If no key has two rows,
    /// `starts` is empty and the row is `members[id]`.
    pub starts: Vec<u32>,
    pub members: Vec<u32>,
}

enum Index {
    /// No keys: every row matches every row.
    Whole,
    Dense(Rc<DenseKeys>),
    Hashed(KeyIndex),
}

/// The rows whose keys can match anything.
fn matchable(keys: &[Vector], nulls_match: &[bool]) -> Option<NullBuffer> {
    let strict = keys.iter().zip(nulls_match).filter(|(_, nulls_match)| !**nulls_match);
    strict.fold(None, |all, (key, _)| NullBuffer::union(all.as_ref(), key.logical_nulls().as_ref()))
}

impl JoinTable {
    pub async fn new(
        rows: usize,
        columns: Vec<Vector>,
        keys: &[Vector],
        nulls_match: Vec<bool>,
        task: &Task,
    ) -> Result<JoinTable> {
        memory::reserve_for::<[u32; 3]>(rows)?;
        let (mut keys, mut nulls_match) = (keys.to_vec(), nulls_match);
        let packing = (keys.len() > 1 && !nulls_match.contains(&true)).then(|| Packing::of(&keys)).flatten();
        if let Some(packing) = &packing {
            let mut parts = Vec::new();
            for batch in Batch::new(rows, keys).split() {
                parts.push(packing.pack(&batch.columns));
                task.checkpoint().await?;
            }
            (keys, nulls_match) = (vec![Vector::concat_many(&Type::Int64, &parts, task).await?], vec![false]);
        }
        let dense = match &keys[..] {
            [key] if matches!(key.data(), Data::Int(_)) && (!nulls_match[0] || key.nulls().is_none()) => {
                DenseKeys::of(key.without_nulls().flatten().natives())?
            }
            _ => None,
        };
        let index = match dense {
            _ if keys.is_empty() => Index::Whole,
            Some(dense) => Index::Dense(Rc::new(dense)),
            None => Index::Hashed(KeyIndex::default()),
        };
        let columns = columns.into_iter().map(Rc::new).collect();
        let ids = Vec::with_capacity(rows);
        let mut table = JoinTable {
            rows,
            columns,
            packing,
            index,
            nulls_match,
            key_count: 0,
            ids,
            starts: Vec::new(),
            members: Vec::new(),
        };
        for (number, keys) in Batch::new(rows, keys).split().enumerate() {
            if let Index::Hashed(index) = &mut table.index {
                index.make_room(keys.rows, task).await?;
            }
            let ids = table.number(&keys, KeyIndex::insert)?;
            table.ids.extend(ids);
            if number % 16 == 15 {
                task.checkpoint().await?;
            }
        }
        table.key_count = match &table.index {
            Index::Whole => 1,
            Index::Dense(keys) => keys.count,
            Index::Hashed(index) => index.len(),
        };
        Ok(table)
    }

    /// The id of each probing row's key, or [`NO_ROW`].
    pub fn find(&mut self, keys: &Batch) -> Result<Vec<u32>> {
        let packed = self.packing.as_ref().map(|packing| Batch::new(keys.rows, vec![packing.pack(&keys.columns)]));
        self.number(packed.as_ref().unwrap_or(keys), KeyIndex::find)
    }

    fn number(&mut self, keys: &Batch, hashed: fn(&mut KeyIndex, &[Vector]) -> Result<Vec<u32>>) -> Result<Vec<u32>> {
        let (mut ids, valid) = match &mut self.index {
            Index::Whole => (vec![if self.rows == 0 { NO_ROW } else { 0 }; keys.rows], None),
            Index::Dense(dense) => (dense.find(keys.columns[0].flatten().natives()), keys.columns[0].logical_nulls()),
            Index::Hashed(index) => (hashed(index, &keys.columns)?, matchable(&keys.columns, &self.nulls_match)),
        };
        for row in valid.map(|valid| bits::rows(&!valid.inner())).unwrap_or_default() {
            ids[row as usize] = NO_ROW;
        }
        Ok(ids)
    }

    /// Fills in `starts` and `members`, which only joins that pair rows up need.
    pub async fn list_members(&mut self, task: &Task) -> Result<()> {
        let keyed = self.ids.iter().filter(|id| **id != NO_ROW).count();
        if keyed > self.key_count || self.ids.len() > keyed && matches!(self.index, Index::Hashed(_)) {
            Grouped { rows: self.members, offsets: self.starts } =
                Grouped::by_ids(&self.ids, self.key_count, task).await?;
            return Ok(());
        }
        self.members = task.filled(0, keyed).await?;
        task.in_strides(self.rows, &mut |stride| {
            for (id, row) in self.ids[stride.clone()].iter().zip(stride.start as u32..) {
                self.members.get_mut(*id as usize).into_iter().for_each(|member| *member = row);
            }
        })
        .await
    }

    /// What the left side's scans can use to drop rows whose `key` is not in the table.
    pub fn key_filter(&self, key: &Vector, is_worth_hashing: bool) -> Result<Option<KeyFilter>> {
        let filter =
            |min: Value, max: Value, members: Members| Some(KeyFilter { min, max, passes_nulls: false, members });
        let exactly = |keys: Rc<DenseKeys>| filter(keys.min.into(), keys.max.into(), Members::Exactly(keys));
        if let (Index::Dense(keys), None) = (&self.index, &self.packing) {
            return Ok(exactly(keys.clone()));
        }
        let present = key.without_nulls().flatten();
        let roughly = || if is_worth_hashing { Members::Roughly(Bloom::of(&present)) } else { Members::Any };
        let Data::Int(keys) = present.data() else { return Ok(filter(Value::Null, Value::Null, roughly())) };
        let (min, max) = bounds(keys);
        Ok(DenseKeys::of(keys)?
            .map_or_else(|| filter(min.into(), max.into(), roughly()), |keys| exactly(Rc::new(keys))))
    }

    pub fn stored(&self) -> Batch {
        Batch::new(self.rows, self.columns.iter().map(|column| column.slice(0, self.rows)).collect())
    }

    /// A column at `rows`, which may hold [`NO_ROW`] if `is_padded`.
    pub fn take(&self, column: usize, rows: &[u32], is_padded: bool) -> Vector {
        let (values, padding) = (&self.columns[column], self.rows as u32);
        match values.data() {
            _ if is_padded => self.take(column, &rows.iter().map(|row| padding.min(*row)).collect::<Vec<_>>(), false),
            _ if values.len() == 1 => values.repeat(0, rows.len()),
            // Row numbers serve as codes, so later work on these strings is done once for each row here.
            Data::Bytes(_) => Vector::dictionary(rows.to_vec(), values),
            _ => values.take(rows),
        }
    }
}
