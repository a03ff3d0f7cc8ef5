//! Remembers which integers it has met. While they lie close together that takes a bit each.

use crate::first_rows;
use crate::ints::{IntTable, dense_range};
use tabquery_columns::{Result, gather, memory};

const BITS_PER_KEY: u64 = 256;

pub(crate) enum IntSet {
    /// Bit `key - base` of `words` is set for each of `keys`.
    Dense {
        keys: Vec<i64>,
        base: i64,
        words: Vec<u32>,
    },
    Sparse(IntTable),
}

impl Default for IntSet {
    fn default() -> IntSet {
        IntSet::Dense { keys: Vec::new(), base: 0, words: Vec::new() }
    }
}

impl IntSet {
    /// The rows whose keys are met for the first time.
    pub fn insert(&mut self, coming: &[i64]) -> Result<Vec<u32>> {
        let mut rows = vec![0; coming.len() + 1];
        let (mut done, mut found) = (0, 0);
        while let IntSet::Dense { keys, base, words } = self {
            let before = found;
            (done, found) = set_bits(words, *base, coming, done, &mut rows, found);
            keys.extend(gather(coming, &rows[before..found]));
            if done == coming.len() {
                break;
            }
            self.rebuild(&coming[done..])?;
        }
        rows.truncate(found);
        if let IntSet::Sparse(table) = self {
            let known = table.len();
            rows.extend(first_rows(&table.insert(&coming[done..])?, known).iter().map(|row| row + done as u32));
        }
        Ok(rows)
    }

    /// As [`IntTable::rekey`].
    pub fn rekey(&mut self, rewrite: impl Fn(i64) -> i64) -> Result<()> {
        match self {
            IntSet::Sparse(table) => table.rekey(rewrite),
            IntSet::Dense { keys, .. } if keys.is_empty() => {}
            IntSet::Dense { keys, .. } => {
                keys.iter_mut().for_each(|key| *key = rewrite(*key));
                self.rebuild(&[])?;
            }
        }
        Ok(())
    }

    fn rebuild(&mut self, coming: &[i64]) -> Result<()> {
        let IntSet::Dense { keys, base, words } = std::mem::take(self) else { return Ok(()) };
        let outgrown = (!words.is_empty() && !coming.is_empty()).then_some(base);
        drop(words);
        let all = keys.iter().chain(coming).copied();
        let Some((base, bits)) = dense_range(all, keys.len() + coming.len(), BITS_PER_KEY, outgrown) else {
            let mut table = IntTable::default();
            table.insert(&keys)?;
            *self = IntSet::Sparse(table);
            return Ok(());
        };
        memory::reserve(bits / 8)?;
        let mut words = vec![0u32; bits.div_ceil(32) as usize];
        for at in keys.iter().map(|key| key.wrapping_sub(base) as u64) {
            words[(at / 32) as usize] |= 1 << (at % 32);
        }
        *self = IntSet::Dense { keys, base, words };
        Ok(())
    }
}

/// Goes from row `start` to the first key outside `words`, listing new keys' rows after the `found` in `rows`.
#[inline(never)]
fn set_bits(
    words: &mut [u32],
    base: i64,
    keys: &[i64],
    start: usize,
    rows: &mut [u32],
    mut found: usize,
) -> (usize, usize) {
    for (row, key) in keys.iter().enumerate().skip(start) {
        let at = key.wrapping_sub(base) as u64;
        if at / 32 >= words.len() as u64 {
            return (row, found);
        }
        let word = &mut words[(at / 32) as usize];
        rows[found] = row as u32;
        found += (!*word >> (at % 32) & 1) as usize;
        *word |= 1 << (at % 32);
    }
    (keys.len(), found)
}
