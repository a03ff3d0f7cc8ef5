//! Hashes made of 64-bit multiplications only: wasm has no 128-bit product, on which the usual
//! fast hashers rely. They are unseeded, so sketches built from them can be stored and merged.

use crate::key_bytes::key_bytes;
use tabquery_columns::{Data, Vector, float_rank};

pub(crate) const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline(always)]
pub(crate) fn absorb(state: u64, word: u64) -> u64 {
    let mixed = (state ^ word).wrapping_mul(GOLDEN);
    mixed ^ mixed >> 32
}

#[inline]
pub fn hash_int(value: i64) -> u64 {
    absorb(absorb(absorb(GOLDEN, value as u64), 0), 0)
}

/// A word that, with the length, identifies a string of under eight bytes.
#[inline(always)]
fn short_word(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk::<4>(), bytes.last_chunk::<4>(), bytes) {
        (Some(head), Some(tail), _) => {
            u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << 32
        }
        (_, _, [first, .., last]) => u64::from(*first) | u64::from(bytes[1]) << 8 | u64::from(*last) << 16,
        (_, _, [only]) => u64::from(*only),
        _ => 0,
    }
}

#[inline]
pub fn hash_bytes(bytes: &[u8]) -> u64 {
    let seed = GOLDEN.wrapping_mul(bytes.len() as u64 + 1);
    let Some(tail) = bytes.last_chunk::<8>() else { return absorb(absorb(seed, short_word(bytes)), 0) };
    let words = bytes[..bytes.len() - 1].as_chunks::<8>().0.iter();
    let state = words.fold(seed, |state, word| absorb(state, u64::from_le_bytes(*word)));
    absorb(absorb(state, u64::from_le_bytes(*tail)), 0)
}

/// A hash of each row, equal where GROUP BY finds rows equal. That of a NULL row is arbitrary.
pub fn hash_rows(vector: &Vector) -> Vec<u64> {
    match vector.data() {
        Data::Int(values) => values.iter().map(|value| hash_int(*value)).collect(),
        Data::Float(values) => values.iter().map(|value| hash_int(float_rank(*value))).collect(),
        Data::Bytes(strings) => strings.iter().map(hash_bytes).collect(),
        Data::Dictionary { codes, values } if values.len() < codes.len() => {
            tabquery_columns::gather(&hash_rows(values), codes)
        }
        Data::Dictionary { .. } | Data::Constant(_) => hash_rows(&vector.flatten()),
        _ => key_bytes(vector).iter().map(hash_bytes).collect(),
    }
}
