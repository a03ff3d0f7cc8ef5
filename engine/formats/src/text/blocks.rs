//! Text as bit masks, 64 bytes at a time.

use wide::u8x16;

pub const BLOCK: usize = 64;

#[inline(never)]
pub fn padded(rest: &[u8]) -> [u8; BLOCK] {
    let mut block = [0; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    block
}

#[inline(always)]
pub fn lanes_of(block: &[u8; BLOCK]) -> [u8x16; 4] {
    let lanes = block.as_chunks::<16>().0;
    [lanes[0].into(), lanes[1].into(), lanes[2].into(), lanes[3].into()]
}

#[inline(always)]
pub fn equal(lane: u8x16, byte: u8) -> u8x16 {
    lane.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
pub fn mask(lanes: &[u8x16; 4], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let bits = |at: usize| (test(lanes[at]).to_bitmask() as u64) << (16 * at);
    bits(0) | bits(1) | bits(2) | bits(3)
}

/// Adds `base` plus the position of each set bit.
#[inline(always)]
pub fn push_positions(positions: &mut Vec<u32>, base: usize, mut bits: u64) {
    positions.extend((0..bits.count_ones()).map(|_| {
        let position = base as u32 + bits.trailing_zeros();
        bits &= bits.wrapping_sub(1);
        position
    }));
}
