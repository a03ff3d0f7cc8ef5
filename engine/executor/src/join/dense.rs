//! Integer keys that lie close together, as a bitmap. It is small enough to stay in the cache where
//! a hash table would not, and counting the bits before a key numbers it.

use tabquery_columns::{NO_ROW, Result, memory};

/// A bitmap of this many bits is always worth it.
const FREE_BITS: u64 = 1 << 23;
const BITS_PER_KEY: u64 = 256;

pub(crate) struct DenseKeys {
    pub min: i64,
    pub max: i64,
    /// Bit `key - min`. The last word is empty, and stands for every key out of range.
    words: Vec<u32>,
    /// How many keys come before each word.
    ranks: Vec<u32>,
    pub count: usize,
}

pub(crate) fn bounds(keys: &[i64]) -> (i64, i64) {
    keys.iter().fold((i64::MAX, i64::MIN), |(min, max), key| (min.min(*key), max.max(*key)))
}

impl DenseKeys {
    /// `None` if the keys are too far apart.
    pub fn of(keys: &[i64]) -> Result<Option<DenseKeys>> {
        let (min, max) = bounds(keys);
        let span = max.abs_diff(min);
        if keys.is_empty() || span > FREE_BITS.max(keys.len() as u64 * BITS_PER_KEY).min(1 << 29) {
            return Ok(None);
        }
        memory::reserve(span / 4)?;
        let mut words = vec![0u32; span as usize / 32 + 2];
        keys.iter().map(|key| key.wrapping_sub(min) as u32).for_each(|at| words[at as usize / 32] |= 1 << (at % 32));
        let mut count = 0;
        let mut count_before = |word: &u32| {
            count += word.count_ones();
            count - word.count_ones()
        };
        let ranks = words.iter().map(&mut count_before).collect();
        Ok(Some(DenseKeys { min, max, words, ranks, count: count as usize }))
    }

    #[inline(always)]
    fn word_of(&self, key: i64) -> (usize, u32) {
        let at = key.wrapping_sub(self.min) as u64;
        ((at / 32).min(self.words.len() as u64 - 1) as usize, at as u32 % 32)
    }

    #[inline]
    pub fn contains(&self, key: i64) -> bool {
        let (word, bit) = self.word_of(key);
        self.words[word] >> bit & 1 != 0
    }

    /// [`Self::contains`] for `base + offset`, in 32 bits, if `base` is near enough for that.
    pub fn test_of_offsets(&self, base: i64) -> Option<impl Fn(u32) -> bool + '_> {
        let shift = i32::try_from(base.checked_sub(self.min)?).ok().filter(|shift| shift.unsigned_abs() < 1 << 30)?;
        let (words, last) = (self.words.as_slice(), self.words.len().checked_sub(1)?);
        Some(move |offset: u32| {
            let at = offset.wrapping_add_signed(shift);
            words[(at as usize / 32).min(last)] >> (at % 32) & 1 != 0
        })
    }

    /// Each key's position among the keys in ascending order, or [`NO_ROW`].
    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        let (min, count) = (self.min, self.count as u64);
        if self.max.abs_diff(min) < count {
            // With no gaps, a key's position is its distance from the least.
            let position = |key: &i64| key.wrapping_sub(min) as u64;
            return keys.iter().map(position).map(|at| if at < count { at as u32 } else { NO_ROW }).collect();
        }
        let rank = |key: &i64| {
            let (at, bit) = self.word_of(*key);
            let through_key = self.words[at] << (31 - bit);
            let rank = (self.ranks[at] + through_key.count_ones()).wrapping_sub(1);
            if through_key >> 31 == 0 { NO_ROW } else { rank }
        };
        keys.iter().map(rank).collect()
    }
}
