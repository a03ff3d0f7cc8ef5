//! The hash table behind integer and string keys: it finds the id of a key that is stored elsewhere.
//!
//! A slot is four bytes, some bits of the hash above an id, and four of them are compared at once. So the table
//! stays in the cache for long, and nearly every lookup ends in its first bucket, which branch prediction likes.

use std::hint::black_box;
use tabquery_columns::job::Task;
use tabquery_columns::{Result, memory};
use wide::i32x4;

const BUCKET: usize = 4;
/// From this size on the table misses the cache.
const COLD_SLOTS: usize = 1 << 16;
/// From this many keys on, laying a table out afresh is too long for one step.
pub(crate) const MANY_KEYS: usize = 1 << 18;

#[derive(Default)]
pub(crate) struct Slots {
    /// A slot is 0 if empty, and else `hash << id_bits | id + 1`.
    buckets: Vec<[i32; BUCKET]>,
    id_bits: u32,
}

/// An empty slot.
pub(crate) struct Vacancy(usize);

impl Slots {
    /// A table with room for more than `count` keys, holding `entries`: pairs of a hash and an id.
    pub fn holding(count: usize, entries: &mut impl Iterator<Item = (u32, u32)>) -> Result<Slots> {
        let id_bits = Slots::reserve(count)?;
        let mut slots = Slots { buckets: vec![[0; BUCKET]; (1 << id_bits) / BUCKET], id_bits };
        while slots.take_some(entries) {}
        Ok(slots)
    }

    /// [`Self::holding`] for [`MANY_KEYS`].
    pub async fn holding_many(
        count: usize,
        entries: &mut impl Iterator<Item = (u32, u32)>,
        task: &Task,
    ) -> Result<Slots> {
        let id_bits = Slots::reserve(count)?;
        let size = (1 << id_bits) / BUCKET;
        let mut slots = Slots { buckets: Vec::with_capacity(size), id_bits };
        while slots.buckets.len() < size {
            slots.buckets.resize(size.min(slots.buckets.len() + MANY_KEYS), [0; BUCKET]);
            task.checkpoint().await?;
        }
        while (0..64).all(|_| slots.take_some(entries)) {
            task.checkpoint().await?;
        }
        Ok(slots)
    }

    /// Gives the bits of an id.
    fn reserve(count: usize) -> Result<u32> {
        // Small tables grow fourfold, to rehash less.
        let least_bits = (2 * count as u64 + 2).next_power_of_two().trailing_zeros().max(7);
        let id_bits = if least_bits < 21 { least_bits | 1 } else { least_bits };
        memory::reserve(4 << id_bits).map(|()| id_bits)
    }

    /// Adds the next few entries, and tells whether there may be more.
    fn take_some(&mut self, entries: &mut impl Iterator<Item = (u32, u32)>) -> bool {
        const BLOCK: usize = 512;
        let (hashes, ids): (Vec<u32>, Vec<u32>) = entries.take(BLOCK).unzip();
        self.warm(&hashes);
        for (hash, id) in hashes.iter().zip(ids) {
            if let Err(vacancy) = self.probe(*hash, |_| false) {
                self.fill(vacancy, *hash, id);
            }
        }
        hashes.len() == BLOCK
    }

    /// How many keys it may hold.
    pub fn capacity(&self) -> usize {
        self.buckets.len() * BUCKET / 2
    }

    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        (hash >> (32 + BUCKET.ilog2() - self.id_bits)) as usize
    }

    /// Wasm has no prefetch, but loads in a loop without branches overlap their cache misses.
    pub fn warm(&self, hashes: &[u32]) {
        if self.buckets.len() * BUCKET >= COLD_SLOTS {
            black_box(hashes.iter().fold(0, |sum, hash| sum ^ self.buckets[self.home(*hash)][0]));
        }
    }

    /// For each hash, the first id in its home bucket that may be its key, or `NO_ROW`. Nearly every key that is
    /// present is found so, without a branch.
    #[inline(never)]
    pub fn guesses(&self, hashes: &[u32]) -> Vec<u32> {
        self.warm(hashes);
        let (id_bits, id_mask) = (self.id_bits, (1 << self.id_bits) - 1);
        let guess = |hash: &u32| {
            let (bucket, tag) = (&self.buckets[self.home(*hash)], (hash << id_bits) as i32);
            let tagged = (i32x4::from(*bucket) & i32x4::splat(!id_mask)).simd_eq(i32x4::splat(tag)).to_bitmask();
            let slot = bucket[tagged.trailing_zeros() as usize % BUCKET];
            ((slot & id_mask & -i32::from(tagged != 0)) as u32).wrapping_sub(1)
        };
        hashes.iter().map(guess).collect()
    }

    /// The id for which `is_key` holds, or where to put one. The capacity must not be 0.
    #[inline(always)]
    pub fn probe(&self, hash: u32, is_key: impl Fn(u32) -> bool) -> Result<u32, Vacancy> {
        let (tag, id_mask) = ((hash << self.id_bits) as i32, (1 << self.id_bits) - 1);
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets[at];
            let slots = i32x4::from(*bucket);
            let empty = slots.simd_eq(i32x4::ZERO).to_bitmask();
            let mut tagged = (slots & i32x4::splat(!id_mask)).simd_eq(i32x4::splat(tag)).to_bitmask() & !empty;
            while tagged != 0 {
                let id = (bucket[tagged.trailing_zeros() as usize % BUCKET] & id_mask) as u32 - 1;
                if is_key(id) {
                    return Ok(id);
                }
                tagged &= tagged - 1;
            }
            if empty != 0 {
                return Err(Vacancy(at * BUCKET + empty.trailing_zeros() as usize));
            }
            at = (at + 1) & (self.buckets.len() - 1);
        }
    }

    #[inline(always)]
    pub fn fill(&mut self, Vacancy(at): Vacancy, hash: u32, id: u32) {
        self.buckets.as_flattened_mut()[at] = (hash << self.id_bits | (id + 1)) as i32;
    }
}
