//! Bitmaps of rows, and the lists of row numbers that they stand for.

use arrow_buffer::{BooleanBuffer, Buffer};
use wide::u8x16;

pub fn from_words(words: Vec<u64>, len: usize) -> BooleanBuffer {
    BooleanBuffer::new(Buffer::from_vec(words), 0, len)
}

/// Values tested at a time. With a fixed count the compiler would unroll the loop, and then fail to vectorize it.
const RUN: usize = 512;

/// Packs the first `count` flags, each 0 or 255, into words.
fn pack(flags: &[u8; RUN], count: usize, words: &mut Vec<u64>) {
    let word_of = |flags: &[u8; 64]| {
        let lanes = flags.as_chunks::<16>().0.iter().enumerate();
        lanes.fold(0, |word, (at, lane)| word | u64::from(u8x16::from_array(*lane).to_bitmask()) << (16 * at))
    };
    words.extend(flags.as_chunks().0[..count.div_ceil(64)].iter().map(word_of));
    if let (Some(last), used @ 1..) = (words.last_mut(), count % 64) {
        *last &= (1 << used) - 1;
    }
}

/// A bit for each value that passes `test`. Simple tests compile to SIMD.
#[inline]
pub fn collect<T: Copy>(values: &[T], mut test: impl FnMut(T) -> bool) -> BooleanBuffer {
    let (mut flags, mut words) = ([0; RUN], Vec::with_capacity(values.len().div_ceil(64)));
    for run in values.chunks(RUN) {
        flags.iter_mut().zip(run).for_each(|(flag, value)| *flag = u8::from(test(*value)).wrapping_neg());
        pack(&flags, run.len(), &mut words);
    }
    from_words(words, values.len())
}

/// [`collect`] over two slices of one length.
#[inline]
pub fn collect_pairs<A: Copy, B: Copy>(left: &[A], right: &[B], test: impl Fn(A, B) -> bool) -> BooleanBuffer {
    let (mut flags, mut words) = ([0; RUN], Vec::with_capacity(left.len().div_ceil(64)));
    for (left, right) in left.chunks(RUN).zip(right.chunks(RUN)) {
        let pairs = flags.iter_mut().zip(left.iter().zip(right));
        pairs.for_each(|(flag, (a, b))| *flag = u8::from(test(*a, *b)).wrapping_neg());
        pack(&flags, left.len(), &mut words);
    }
    from_words(words, left.len())
}

/// The bits at `rows`.
pub fn take(bits: &BooleanBuffer, rows: &[u32]) -> BooleanBuffer {
    // A byte for each bit is faster to pick from, if there are not many more bits than picks.
    if bits.len() <= 2 * rows.len() {
        let flags = flags(bits);
        return collect(&crate::gather(&flags, rows), |flag| flag != 0);
    }
    let (bytes, offset) = (bits.values(), bits.offset());
    collect(rows, |row| {
        let at = row as usize + offset;
        bytes[at / 8] >> (at % 8) & 1 != 0
    })
}

/// A byte for each bit, which is 0 if the bit is.
pub fn flags(bits: &BooleanBuffer) -> Vec<u8> {
    let spread = |byte: u8| ((u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201).to_le_bytes();
    let words: Vec<[[u8; 8]; 8]> = bits.bit_chunks().iter_padded().map(|word| word.to_le_bytes().map(spread)).collect();
    let mut flags = words.into_flattened().into_flattened();
    flags.truncate(bits.len());
    flags
}

/// For each byte, the positions of its set bits.
static POSITIONS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut rest, mut found) = (byte as u32, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros();
            rest &= rest - 1;
            found += 1;
        }
        byte += 1;
    }
    table
};

/// The positions of the set bits, ascending.
pub fn rows(bits: &BooleanBuffer) -> Vec<u32> {
    let count = bits.count_set_bits();
    if count == bits.len() {
        return (0..count as u32).collect();
    }
    let mut rows = vec![0u32; count + 8];
    let (mut found, mut base) = (0, 0u32);
    let sparse = count * 24 < bits.len();
    for mut word in bits.bit_chunks().iter_padded() {
        if sparse {
            while word != 0 {
                rows[found] = base + word.trailing_zeros();
                word &= word - 1;
                found += 1;
            }
        } else if word != 0 {
            // Writing eight positions for every byte is faster than a branch for every bit.
            for (byte, start) in word.to_le_bytes().into_iter().zip((base..).step_by(8)) {
                let slots = rows[found..found + 8].iter_mut();
                slots.zip(POSITIONS[byte as usize]).for_each(|(slot, position)| *slot = start + position);
                found += byte.count_ones() as usize;
            }
        }
        base += 64;
    }
    rows.truncate(count);
    rows
}

/// The opposite of [`rows`].
pub fn from_rows(rows: &[u32], len: usize) -> BooleanBuffer {
    let mut words = vec![0u64; len.div_ceil(64)];
    rows.iter().for_each(|row| words[*row as usize / 64] |= 1 << (row % 64));
    from_words(words, len)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn rows_are_the_values_that_pass(values in proptest::collection::vec(0u8..100, 0..1200), below in 0u8..101) {
            let expected: Vec<u32> = (0..values.len() as u32).filter(|at| values[*at as usize] < below).collect();
            let bits = collect(&values, |value| value < below);
            assert_eq!(rows(&bits), expected);
            assert_eq!(from_rows(&expected, values.len()), bits);
            assert_eq!(collect_pairs(&values, &vec![below; values.len()], |a, b| a < b), bits);
            assert_eq!(take(&bits, &expected).count_set_bits(), expected.len());
        }
    }
}
