//! Numbers distinct integers. Keys that lie close together index an array; others are hashed. The
//! choice is made again whenever the table has to grow, so it needs no statistics.

use crate::hash::GOLDEN;
use std::hint::black_box;
use tabquery_columns::{NO_ROW, Result, memory};

/// An array of this many slots is always worth it.
const FREE_SLOTS: u64 = 1 << 20;
/// Beyond that, how many slots each key may pay for.
const SLOTS_PER_KEY: u64 = 12;
/// From this size on a hash table misses the cache.
pub(crate) const COLD_SLOTS: usize = 1 << 15;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: i64,
    id: u32,
}

#[derive(Default)]
pub(crate) struct IntTable {
    /// Each key, at its id. An id handed out by [`Self::skip_id`] holds nothing of meaning.
    keys: Vec<i64>,
    skipped: Option<u32>,
    base: i64,
    /// Ids at `key - base`. At most one of `direct` and `hashed` is in use.
    direct: Vec<u32>,
    hashed: Vec<Slot>,
}

impl IntTable {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Sets one id aside, for NULL.
    pub fn skip_id(&mut self) -> u32 {
        self.skipped = Some(self.keys.len() as u32);
        self.keys.push(0);
        self.keys.len() as u32 - 1
    }

    /// Appends the id of each key to `ids`, giving new keys the next ones.
    pub fn insert(&mut self, mut keys: &[i64], ids: &mut Vec<u32>) -> Result<()> {
        let mut done = ids.len();
        ids.resize(done + keys.len(), 0);
        while !keys.is_empty() {
            let fitted = if self.hashed.is_empty() {
                self.insert_direct(keys, &mut ids[done..])
            } else {
                self.insert_hashed(keys, &mut ids[done..])
            };
            (keys, done) = (&keys[fitted..], done + fitted);
            if !keys.is_empty() {
                self.rebuild(keys)?;
            }
        }
        Ok(())
    }

    /// Stops at the first key outside the array.
    fn insert_direct(&mut self, keys: &[i64], ids: &mut [u32]) -> usize {
        let (base, direct) = (self.base, self.direct.as_mut_slice());
        for (done, (key, id)) in keys.iter().zip(ids).enumerate() {
            let offset = key.wrapping_sub(base) as u64;
            if offset >= direct.len() as u64 {
                return done;
            }
            let slot = &mut direct[offset as usize];
            if *slot == NO_ROW {
                *slot = self.keys.len() as u32;
                self.keys.push(*key);
            }
            *id = *slot;
        }
        keys.len()
    }

    /// Stops once the table is half full.
    fn insert_hashed(&mut self, keys: &[i64], ids: &mut [u32]) -> usize {
        self.prefetch(keys);
        let slots = self.hashed.as_mut_slice();
        for (done, (key, id)) in keys.iter().zip(ids).enumerate() {
            let at = probe(slots, *key);
            if slots[at].id == NO_ROW {
                if self.keys.len() * 2 >= slots.len() {
                    return done;
                }
                slots[at] = Slot { key: *key, id: self.keys.len() as u32 };
                self.keys.push(*key);
            }
            *id = slots[at].id;
        }
        keys.len()
    }

    /// Wasm has no prefetch, but loads in a loop without branches overlap their cache misses.
    fn prefetch(&self, keys: &[i64]) {
        if self.hashed.len() >= COLD_SLOTS {
            black_box(keys.iter().fold(0, |sum, key| sum ^ self.hashed[home(self.hashed.len(), *key)].id));
        }
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        if self.hashed.is_empty() {
            let slot = |key: &i64| self.direct.get(usize::try_from(key.wrapping_sub(self.base) as u64).ok()?).copied();
            return keys.iter().map(|key| slot(key).unwrap_or(NO_ROW)).collect();
        }
        self.prefetch(keys);
        keys.iter().map(|key| self.hashed[probe(&self.hashed, *key)].id).collect()
    }

    /// Replaces every key, keeping its id. `rewrite` must keep distinct keys distinct.
    pub fn rekey(&mut self, rewrite: impl Fn(i64) -> i64) -> Result<()> {
        self.keys.iter_mut().for_each(|key| *key = rewrite(*key));
        self.rebuild(&[])
    }

    /// Lays the table out afresh, with room for the first of `coming` at least.
    #[cold]
    fn rebuild(&mut self, coming: &[i64]) -> Result<()> {
        let had_array = !self.direct.is_empty();
        (self.direct, self.hashed) = (Vec::new(), Vec::new());
        let entries = || self.keys.iter().copied().zip(0u32..).filter(|(_, id)| Some(*id) != self.skipped);
        let all = entries().map(|(key, _)| key).chain(coming.iter().copied());
        let (min, max) = all.fold((i64::MAX, i64::MIN), |(min, max), key| (min.min(key), max.max(key)));
        if min > max {
            return Ok(());
        }
        let span = max.abs_diff(min);
        if span < FREE_SLOTS.max(self.keys.len() as u64 * SLOTS_PER_KEY) {
            // Keys that outgrew one array are likely to go on, so leave room in their direction.
            let room = if had_array { span } else { span / 16 };
            let below = if had_array && min < self.base { room } else { span / 16 };
            let slots = (below + span + room + 1) as usize;
            memory::reserve_for::<u32>(slots)?;
            let (base, mut direct) = (min.wrapping_sub(below as i64), vec![NO_ROW; slots]);
            entries().for_each(|(key, id)| direct[key.wrapping_sub(base) as usize] = id);
            (self.base, self.direct) = (base, direct);
        } else {
            let slots = grown_slots(self.keys.len());
            memory::reserve_for::<Slot>(slots)?;
            let mut hashed = vec![Slot { key: 0, id: NO_ROW }; slots];
            for (key, id) in entries() {
                let at = probe(&hashed, key);
                hashed[at] = Slot { key, id };
            }
            self.hashed = hashed;
        }
        Ok(())
    }
}

/// The size of the next hash table for `keys` keys: small tables grow faster, to rehash less.
pub(crate) fn grown_slots(keys: usize) -> usize {
    let growth = if keys < 1 << 19 { 5 } else { 3 };
    keys.saturating_mul(growth).clamp(256, 1 << 30).next_power_of_two()
}

#[inline(always)]
fn home(slots: usize, key: i64) -> usize {
    let folded = key as u64 ^ key as u64 >> 29;
    (folded.wrapping_mul(GOLDEN) >> (64 - slots.trailing_zeros())) as usize
}

/// The slot that holds `key`, or the empty one where it belongs.
#[inline(always)]
fn probe(slots: &[Slot], key: i64) -> usize {
    let mut at = home(slots.len(), key);
    while { slots[at].key } != key && slots[at].id != NO_ROW {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}
