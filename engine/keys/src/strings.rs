//! Numbers distinct byte strings.

use crate::hash::{hash_bytes, same_bytes};
use crate::ints::{COLD_SLOTS, grown_slots};
use std::hint::black_box;
use std::ops::Range;
use tabquery_columns::{NO_ROW, Result, Strings, StringsBuilder, memory};

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    id: u32,
}

#[derive(Default)]
pub(crate) struct StringTable {
    /// Each key, at its id.
    keys: StringsBuilder,
    slots: Vec<Slot>,
}

impl StringTable {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Sets one id aside, for NULL.
    pub fn skip_id(&mut self) -> u32 {
        self.keys.end_row();
        self.keys.len() as u32 - 1
    }

    /// Appends the id of each key to `ids`, giving new keys the next ones.
    pub fn insert(&mut self, keys: &Strings, ids: &mut Vec<u32>) -> Result<()> {
        if self.slots.is_empty() {
            self.grow()?;
        }
        let source = keys.bytes.as_slice();
        for (range, hash) in keys.ranges.iter().zip(self.hashes(keys)) {
            let at = self.probe(&source[range.clone()], hash);
            let id = self.slots[at].id;
            ids.push(if id == NO_ROW { self.add(at, hash, source, range)? } else { id });
        }
        Ok(())
    }

    pub fn find(&self, keys: &Strings) -> Vec<u32> {
        if self.slots.is_empty() {
            return vec![NO_ROW; keys.len()];
        }
        keys.iter().zip(self.hashes(keys)).map(|(key, hash)| self.slots[self.probe(key, hash)].id).collect()
    }

    fn add(&mut self, at: usize, hash: u32, source: &[u8], range: Range<usize>) -> Result<u32> {
        let id = self.keys.len() as u32;
        if self.keys.bytes.len() + range.len() > self.keys.bytes.capacity() {
            memory::reserve((self.keys.bytes.len() + range.len()) as u64)?;
        }
        self.keys.push_from(source, range);
        self.slots[at] = Slot { hash, id };
        if self.keys.len() * 2 >= self.slots.len() {
            self.grow()?;
        }
        Ok(id)
    }

    /// Also touches each home slot, so that the cache misses overlap.
    fn hashes(&self, keys: &Strings) -> Vec<u32> {
        let hashes: Vec<u32> = keys.iter().map(|key| (hash_bytes(key) >> 32) as u32).collect();
        if self.slots.len() >= COLD_SLOTS {
            black_box(hashes.iter().fold(0, |sum, hash| sum ^ self.slots[self.home(*hash)].id));
        }
        hashes
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        (hash >> (32 - self.slots.len().trailing_zeros())) as usize
    }

    /// The slot that holds `key`, or the empty one where it belongs.
    #[inline(always)]
    fn probe(&self, key: &[u8], hash: u32) -> usize {
        let mut at = self.home(hash);
        loop {
            let slot = self.slots[at];
            if slot.id == NO_ROW || slot.hash == hash && same_bytes(self.keys.get(slot.id as usize), key) {
                return at;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let size = grown_slots(self.keys.len());
        memory::reserve_for::<Slot>(size)?;
        let old = std::mem::replace(&mut self.slots, vec![Slot { hash: 0, id: NO_ROW }; size]);
        for slot in old.into_iter().filter(|slot| slot.id != NO_ROW) {
            let mut at = self.home(slot.hash);
            while self.slots[at].id != NO_ROW {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = slot;
        }
        Ok(())
    }
}
