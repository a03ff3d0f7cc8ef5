//! Numbers distinct integers. Keys that lie close together index an array; others are hashed. The
//! choice is made again whenever the table has to grow, so it needs no statistics.

use crate::hash::GOLDEN;
use crate::slots::{MANY_KEYS, Slots};
use tabquery_columns::job::Task;
use tabquery_columns::{NO_ROW, Result, bits, memory};

#[derive(Default)]
pub(crate) struct IntTable {
    /// Each key, at its id. An id handed out by [`Self::skip_id`] holds nothing of meaning.
    keys: Vec<i64>,
    skipped: Option<u32>,
    base: i64,
    /// Ids at `key - base`. At most one of `direct` and `hashed` is in use.
    direct: Vec<u32>,
    hashed: Slots,
}

/// The first key and the length of an array for `keys`, of which there are `count`, unless it would have far more
/// than `per_key` places for each. `outgrown` is the first key of the array that this replaces.
pub(crate) fn dense_range(
    keys: impl Iterator<Item = i64>,
    count: usize,
    per_key: u64,
    outgrown: Option<i64>,
) -> Option<(i64, u64)> {
    let (min, max) = keys.fold((i64::MAX, i64::MIN), |(min, max), key| (min.min(key), max.max(key)));
    // The first keys may be a thin sample of a dense range.
    let (span, count) = (max.abs_diff(min), count as u64);
    let allowed = per_key * count.max((64 * count).min(1 << 17));
    (span < allowed.min(1 << 31)).then(|| {
        // Keys that outgrew one array are likely to go on, so leave room in their direction.
        let room = |is_growing: bool| if is_growing { span } else { span / 16 };
        let below = room(outgrown.is_some_and(|base| min < base));
        (min.wrapping_sub(below as i64), below + span + room(outgrown.is_some_and(|base| min >= base)) + 1)
    })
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

    /// The id of each key, giving new keys the next ones.
    pub fn insert(&mut self, keys: &[i64]) -> Result<Vec<u32>> {
        let (mut ids, mut done) = (vec![0; keys.len()], 0);
        loop {
            done += match self.direct.is_empty() {
                true => self.insert_hashed(&keys[done..], &mut ids[done..]),
                false => self.insert_direct(&keys[done..], &mut ids[done..]),
            };
            if done == keys.len() {
                return Ok(ids);
            }
            self.rebuild(&keys[done..])?;
        }
    }

    /// Stops at the first key outside the array.
    fn insert_direct(&mut self, keys: &[i64], ids: &mut [u32]) -> usize {
        const RUN: usize = 256;
        let mut done = 0;
        while done < keys.len() {
            done += known_prefix(&self.direct, self.base, &keys[done..], &mut ids[done..]);
            // New keys come in runs, so stay with the slower loop for a while.
            let (run, count) = (&keys[done..keys.len().min(done + RUN)], self.keys.len());
            self.keys.resize(count + run.len(), 0);
            let (fitted, count) = add_direct(&mut self.direct, self.base, run, &mut ids[done..], &mut self.keys, count);
            self.keys.truncate(count);
            done += fitted;
            if fitted < run.len() {
                break;
            }
        }
        done
    }

    /// Stops once the table is full.
    fn insert_hashed(&mut self, keys: &[i64], ids: &mut [u32]) -> usize {
        if self.hashed.capacity() == 0 {
            return 0;
        }
        let (found, missed) = self.guess(keys);
        ids.copy_from_slice(&found);
        // Room for every new key keeps calls, which cost registers, out of the loop.
        let mut count = self.keys.len();
        self.keys.resize((count + missed.len()).min(self.hashed.capacity()).max(count), 0);
        let (known, mut slots, mut done) = (self.keys.as_mut_slice(), std::mem::take(&mut self.hashed), keys.len());
        for row in missed.into_iter().map(|row| row as usize) {
            let (key, hash) = (keys[row], hash(keys[row]));
            ids[row] = match slots.probe(hash, |id| known.get(id as usize) == Some(&key)) {
                Ok(id) => id,
                Err(_) if count == known.len() => {
                    done = row;
                    break;
                }
                Err(vacancy) => {
                    slots.fill(vacancy, hash, count as u32);
                    (known[count], count) = (key, count + 1);
                    count as u32 - 1
                }
            };
        }
        self.keys.truncate(count);
        self.hashed = slots;
        done
    }

    /// The ids of most keys that are present, and the rows of all others.
    fn guess(&self, keys: &[i64]) -> (Vec<u32>, Vec<u32>) {
        let mut ids = self.hashed.guesses(&keys.iter().map(|key| hash(*key)).collect::<Vec<_>>());
        confirm(&self.keys, keys, &mut ids);
        let missed = bits::rows(&bits::collect(&ids, |id| id == NO_ROW));
        (ids, missed)
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        if self.hashed.capacity() == 0 {
            let slot = |key: &i64| self.direct.get(offset(*key, self.base)?).copied();
            return keys.iter().map(|key| slot(key).unwrap_or(NO_ROW)).collect();
        }
        let (mut ids, missed) = self.guess(keys);
        for (row, key) in missed.into_iter().map(|row| (row as usize, keys[row as usize])) {
            ids[row] = self.hashed.probe(hash(key), |id| self.keys.get(id as usize) == Some(&key)).unwrap_or(NO_ROW);
        }
        ids
    }

    /// Replaces every key, keeping its id. `rewrite` must keep distinct keys distinct. The next insert lays them out.
    pub fn rekey(&mut self, rewrite: impl Fn(i64) -> i64) {
        self.keys.iter_mut().for_each(|key| *key = rewrite(*key));
        (self.direct, self.hashed) = Default::default();
    }

    /// Grows a large hash table, with pauses, before an insert of `coming` keys has to.
    pub async fn make_room(&mut self, coming: usize, task: &Task) -> Result<()> {
        let is_full = self.direct.is_empty() && self.len() + coming > self.hashed.capacity();
        if self.len() >= MANY_KEYS && is_full && !self.start_afresh(&[])? {
            let slots = Slots::holding_many(self.len() + coming, &mut self.hashed_entries(), task).await?;
            self.hashed = slots;
        }
        if self.len() >= MANY_KEYS { task.make_room(&mut self.keys, coming).await } else { Ok(()) }
    }

    /// Lays the table out afresh, with room for the first of `coming` at least.
    #[inline(never)]
    fn rebuild(&mut self, coming: &[i64]) -> Result<()> {
        if !self.start_afresh(coming)? {
            let slots = Slots::holding(self.len(), &mut self.hashed_entries())?;
            self.hashed = slots;
        }
        Ok(())
    }

    /// Drops the layout. If an array will do, makes that and gives `true`.
    fn start_afresh(&mut self, coming: &[i64]) -> Result<bool> {
        const SLOTS_PER_KEY: u64 = 12;
        let outgrown = (!self.direct.is_empty() && !coming.is_empty()).then_some(self.base);
        (self.direct, self.hashed) = Default::default();
        let all = self.entries().map(|(key, _)| key).chain(coming.iter().copied());
        let Some((base, slots)) = dense_range(all, self.keys.len() + coming.len(), SLOTS_PER_KEY, outgrown) else {
            return memory::reserve_for::<[i64; 2]>(self.keys.len()).map(|()| false);
        };
        memory::reserve(4 * slots)?;
        let mut direct = vec![NO_ROW; slots as usize];
        self.entries().for_each(|(key, id)| direct[key.wrapping_sub(base) as usize] = id);
        (self.base, self.direct) = (base, direct);
        Ok(true)
    }

    fn entries(&self) -> impl Iterator<Item = (i64, u32)> {
        self.keys.iter().copied().zip(0u32..).filter(|(_, id)| Some(*id) != self.skipped)
    }

    fn hashed_entries(&self) -> impl Iterator<Item = (u32, u32)> {
        self.entries().map(|(key, id)| (hash(key), id))
    }
}

#[inline(always)]
fn offset(key: i64, base: i64) -> Option<usize> {
    usize::try_from(key.wrapping_sub(base) as u64).ok()
}

#[inline(always)]
fn hash(key: i64) -> u32 {
    ((key as u64 ^ key as u64 >> 29).wrapping_mul(GOLDEN) >> 32) as u32
}

/// Looks keys up until one is new, and gives how many were not.
#[inline(never)]
fn known_prefix(direct: &[u32], base: i64, keys: &[i64], ids: &mut [u32]) -> usize {
    let look_up = |(key, id): (&i64, &mut u32)| {
        let at = key.wrapping_sub(base) as u64;
        *id = if at < direct.len() as u64 { direct[at as usize] } else { NO_ROW };
        *id == NO_ROW
    };
    keys.iter().zip(ids).position(look_up).unwrap_or(keys.len())
}

/// Numbers keys up to the first outside the array, with no branch on whether one is new. `known` has `count` keys
/// and room for the rest. Gives how many fitted, and the new count.
#[inline(never)]
fn add_direct(
    direct: &mut [u32],
    base: i64,
    keys: &[i64],
    ids: &mut [u32],
    known: &mut [i64],
    mut count: usize,
) -> (usize, usize) {
    for (done, (key, id)) in keys.iter().zip(ids).enumerate() {
        let Some(slot) = offset(*key, base).and_then(|at| direct.get_mut(at)) else { return (done, count) };
        (*id, known[count]) = ((*slot).min(count as u32), *key);
        count += usize::from(*slot == NO_ROW);
        *slot = *id;
    }
    (keys.len(), count)
}

/// Sets the ids that are not their keys' to [`NO_ROW`].
#[inline(never)]
fn confirm(known: &[i64], keys: &[i64], ids: &mut [u32]) {
    let Some(last) = known.len().checked_sub(1) else { return };
    for (key, id) in keys.iter().zip(ids) {
        *id |= u32::from(known[last.min(*id as usize)] != *key).wrapping_neg();
    }
}
