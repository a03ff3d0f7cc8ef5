//! Numbers distinct byte strings. Each has a head of sixteen bytes, and a short string is no more than its head, so
//! that hashing and comparing it take no loop and no second cache miss.

use crate::hash::{GOLDEN, absorb};
use crate::slots::{MANY_KEYS, Slots};
use std::ops::Range;
use tabquery_columns::job::Task;
use tabquery_columns::{NO_ROW, Result, Strings, append_range, bits, memory};
use wide::u8x16;

/// Up to [`SHORT`] bytes, then zeros, then the length. For a longer string: a hash above its length, and [`LONG`].
type Head = [u64; 2];

const SHORT: usize = 15;
const LONG: u64 = 0xff << 56;

#[derive(Default)]
pub(crate) struct StringTable {
    /// At each id. That of a long key has the key's start in `bytes` below [`LONG`].
    heads: Vec<Head>,
    bytes: Vec<u8>,
    skipped: Option<u32>,
    slots: Slots,
}

/// A batch of keys, with the ids of most of those that are present.
struct Guessed {
    heads: Vec<Head>,
    hashes: Vec<u32>,
    ids: Vec<u32>,
    /// The rows of all other keys.
    missed: Vec<u32>,
}

impl StringTable {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// Sets one id aside, for NULL.
    pub fn skip_id(&mut self) -> u32 {
        self.heads.push([0, LONG - 1]);
        *self.skipped.insert(self.len() as u32 - 1)
    }

    /// The id of each key, giving new keys the next ones.
    pub fn insert(&mut self, keys: &Strings) -> Result<Vec<u32>> {
        self.grow(keys)?;
        let Guessed { heads, hashes, mut ids, missed } = self.guess(keys);
        for row in missed.into_iter().map(|row| row as usize) {
            let (mut head, hash) = (heads[row], hashes[row]);
            ids[row] = self.slots.probe(hash, |id| self.holds(id, head, keys, row)).unwrap_or_else(|vacancy| {
                self.slots.fill(vacancy, hash, self.heads.len() as u32);
                if head[1] == LONG {
                    head[1] |= self.bytes.len() as u64;
                    append_range(&mut self.bytes, &keys.bytes, keys.ranges.get(row));
                }
                self.heads.push(head);
                self.heads.len() as u32 - 1
            });
        }
        Ok(ids)
    }

    pub fn find(&self, keys: &Strings) -> Vec<u32> {
        if self.slots.capacity() == 0 {
            return vec![NO_ROW; keys.len()];
        }
        let Guessed { heads, hashes, mut ids, missed } = self.guess(keys);
        for row in missed.into_iter().map(|row| row as usize) {
            ids[row] = self.slots.probe(hashes[row], |id| self.holds(id, heads[row], keys, row)).unwrap_or(NO_ROW);
        }
        ids
    }

    /// Works in passes over the batch, so that each one's cache misses overlap.
    fn guess(&self, keys: &Strings) -> Guessed {
        let heads = heads_of(keys);
        let hashes: Vec<u32> = heads.iter().map(|head| hash(*head)).collect();
        let mut ids = self.slots.guesses(&hashes);
        let starts = confirm_heads(&self.heads, &heads, &mut ids);
        if !self.bytes.is_empty() {
            std::hint::black_box(
                starts.iter().fold(0, |any, start| any | self.bytes.get(*start as usize).unwrap_or(&0)),
            );
            for ((key, start), id) in keys.iter().zip(starts).zip(&mut ids) {
                if key.len() > SHORT && *id != NO_ROW && !starts_with(&self.bytes[start as usize..], key) {
                    *id = NO_ROW;
                }
            }
        }
        let missed = bits::rows(&bits::collect(&ids, |id| id == NO_ROW));
        Guessed { heads, hashes, ids, missed }
    }

    #[inline(always)]
    fn holds(&self, id: u32, head: Head, keys: &Strings, row: usize) -> bool {
        let known = self.heads[id as usize];
        without_start(known) == head
            && (head[1] != LONG || starts_with(&self.bytes[known[1] as u32 as usize..], keys.get(row)))
    }

    /// Grows a large table, with pauses, before an insert of `coming` keys has to.
    pub async fn make_room(&mut self, coming: usize, task: &Task) -> Result<()> {
        if self.len() >= MANY_KEYS && self.len() + coming > self.slots.capacity() {
            self.slots = Slots::default();
            let slots = Slots::holding_many(self.len() + coming, &mut self.entries(), task).await?;
            self.slots = slots;
        }
        if self.len() >= MANY_KEYS {
            task.make_room(&mut self.heads, coming).await?;
            let likely_bytes = 2 * coming * self.bytes.len().div_ceil(self.len());
            task.make_room(&mut self.bytes, likely_bytes).await?;
        }
        Ok(())
    }

    fn entries(&self) -> impl Iterator<Item = (u32, u32)> {
        let hashes = self.heads.iter().map(|head| hash(without_start(*head)));
        hashes.zip(0..).filter(|(_, id)| Some(*id) != self.skipped)
    }

    /// Enough for all of `keys` to be new.
    fn grow(&mut self, keys: &Strings) -> Result<()> {
        let bytes = self.bytes.len() as u64 + keys.ranges.total().min(keys.bytes.len() as u64);
        if bytes > self.bytes.capacity() as u64 {
            memory::reserve(2 * bytes)?;
        }
        if self.len() + keys.len() > self.heads.capacity() {
            memory::reserve_for::<Head>(self.len() + keys.len())?;
        }
        if (self.len() + keys.len()).max(1) > self.slots.capacity() {
            self.slots = Slots::default();
            let slots = Slots::holding(self.len() + keys.len(), &mut self.entries())?;
            self.slots = slots;
        }
        Ok(())
    }
}

#[inline(always)]
fn without_start([first, second]: Head) -> Head {
    [first, second.min(LONG)]
}

#[inline(always)]
fn hash([first, second]: Head) -> u32 {
    (absorb(absorb(0, first), second).wrapping_mul(GOLDEN) >> 32) as u32
}

#[inline(always)]
fn words_of(block: &[u8; 16]) -> [u64; 2] {
    let both = u128::from_le_bytes(*block);
    [both as u64, (both >> 64) as u64]
}

#[inline(never)]
fn heads_of(keys: &Strings) -> Vec<Head> {
    /// Sixteen bytes from position `16 - n` on have their first `n` set.
    const FIRST_BYTES: [[u8; 16]; 2] = [[0xff; 16], [0; 16]];
    let source = keys.bytes.as_slice();
    // The last keys of a buffer have no whole block to be read from.
    let tail_start = source.len().saturating_sub(16);
    let mut tail = [0; 32];
    tail[..source.len() - tail_start].copy_from_slice(&source[tail_start..]);
    let head = |Range { start, end }: Range<usize>| {
        let length = end - start;
        if length > SHORT {
            return Some([hash_long(&source[start..end]) << 32 | length as u64, LONG]);
        }
        let block = source[start..].first_chunk().or_else(|| tail[start - tail_start..].first_chunk())?;
        let ([first, second], kept) =
            (words_of(block), words_of(FIRST_BYTES.as_flattened()[16 - length..].first_chunk()?));
        Some([first & kept[0], second & kept[1] | (length as u64) << 56])
    };
    keys.ranges.iter().map(|range| head(range).unwrap_or_default()).collect()
}

/// The blocks of sixteen bytes that cover a long key, but for the last, which overlaps them.
#[inline(always)]
fn blocks_of(key: &[u8]) -> (&[[u8; 16]], &[u8; 16]) {
    (key[..key.len() - 1].as_chunks().0, key.last_chunk().unwrap_or(&[0; 16]))
}

#[inline(always)]
fn hash_long(key: &[u8]) -> u64 {
    let (blocks, last) = blocks_of(key);
    let mix = |[a, b]: [u64; 2], block: &[u8; 16]| [absorb(a, words_of(block)[0]), absorb(b, words_of(block)[1])];
    let [a, b] = mix(blocks.iter().fold([0, GOLDEN], mix), last);
    a.wrapping_add(b.rotate_left(23))
}

/// For a long `key`, and `known` at least as long.
#[inline(always)]
fn starts_with(known: &[u8], key: &[u8]) -> bool {
    let ((ours, our_last), (theirs, their_last)) = (blocks_of(&known[..key.len()]), blocks_of(key));
    let same = |a: &[u8; 16], b: &[u8; 16]| u8x16::from_array(*a).simd_eq(u8x16::from_array(*b));
    ours.iter().zip(theirs).fold(same(our_last, their_last), |all, (a, b)| all & same(a, b)).to_bitmask() == 0xffff
}

/// Sets the ids whose heads differ to [`NO_ROW`]. Gives where the others start, if they are long.
#[inline(never)]
fn confirm_heads(known: &[Head], heads: &[Head], ids: &mut [u32]) -> Vec<u32> {
    let Some(last) = known.len().checked_sub(1) else { return Vec::new() };
    let confirm = |(head, id): (&Head, &mut u32)| {
        let [first, second] = known[last.min(*id as usize)];
        *id |= u32::from((first != head[0]) | (second.min(LONG) != head[1])).wrapping_neg();
        second as u32
    };
    heads.iter().zip(ids).map(confirm).collect()
}
