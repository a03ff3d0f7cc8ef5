//! Numbers distinct byte strings.

use crate::hash::{hash_bytes, same_bytes};
use crate::slots::{MANY_KEYS, Slots};
use tabquery_columns::job::Task;
use tabquery_columns::{NO_ROW, Result, Strings, StringsBuilder, memory};

#[derive(Default)]
pub(crate) struct StringTable {
    /// Each key and its hash, at its id.
    keys: StringsBuilder,
    hashes: Vec<u32>,
    skipped: Option<u32>,
    slots: Slots,
}

impl StringTable {
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Sets one id aside, for NULL.
    pub fn skip_id(&mut self) -> u32 {
        self.keys.end_row();
        self.hashes.push(0);
        *self.skipped.insert(self.len() as u32 - 1)
    }

    /// The id of each key, giving new keys the next ones.
    pub fn insert(&mut self, keys: &Strings) -> Result<Vec<u32>> {
        self.grow(keys)?;
        let (source, mut ids) = (keys.bytes.as_slice(), self.hashes(keys));
        for (range, id) in keys.ranges.iter().zip(&mut ids) {
            let (key, hash) = (&source[range.clone()], *id);
            *id = self.slots.probe(hash, |id| same_bytes(self.keys.get(id as usize), key)).unwrap_or_else(|vacancy| {
                self.slots.fill(vacancy, hash, self.hashes.len() as u32);
                self.keys.push_from(source, range);
                self.hashes.push(hash);
                self.hashes.len() as u32 - 1
            });
        }
        Ok(ids)
    }

    pub fn find(&self, keys: &Strings) -> Vec<u32> {
        if self.slots.capacity() == 0 {
            return vec![NO_ROW; keys.len()];
        }
        let mut ids = self.hashes(keys);
        for (key, id) in keys.iter().zip(&mut ids) {
            *id = self.slots.probe(*id, |id| same_bytes(self.keys.get(id as usize), key)).unwrap_or(NO_ROW);
        }
        ids
    }

    fn hashes(&self, keys: &Strings) -> Vec<u32> {
        let hashes: Vec<u32> = keys.iter().map(|key| (hash_bytes(key) >> 32) as u32).collect();
        self.slots.warm(&hashes);
        hashes
    }

    /// Grows a large table, with pauses, before an insert of `coming` keys has to.
    pub async fn make_room(&mut self, coming: usize, task: &Task) -> Result<()> {
        if self.len() >= MANY_KEYS && self.len() + coming > self.slots.capacity() {
            self.slots = Slots::default();
            let slots = Slots::holding_many(self.len() + coming, &mut self.entries(), task).await?;
            self.slots = slots;
        }
        Ok(())
    }

    fn entries(&self) -> impl Iterator<Item = (u32, u32)> {
        self.hashes.iter().copied().zip(0..).filter(|(_, id)| Some(*id) != self.skipped)
    }

    /// Enough for all of `keys` to be new.
    fn grow(&mut self, keys: &Strings) -> Result<()> {
        let bytes = self.keys.bytes.len() as u64 + keys.ranges.total().min(keys.bytes.len() as u64);
        if bytes > self.keys.bytes.capacity() as u64 {
            memory::reserve(2 * bytes)?;
        }
        if self.len() + keys.len() > self.slots.capacity() {
            self.slots = Slots::default();
            let slots = Slots::holding(self.len() + keys.len(), &mut self.entries())?;
            self.slots = slots;
        }
        Ok(())
    }
}
