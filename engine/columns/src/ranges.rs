//! Variable-length layouts. A row is a start and an end in shared storage, so selecting, repeating
//! or trimming rows never copies bytes or elements.

use crate::Vector;
use arrow_buffer::{Buffer, ScalarBuffer};
use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;
use wide::u8x16;

#[derive(Clone, Debug)]
pub struct Ranges {
    pub starts: ScalarBuffer<u32>,
    pub ends: ScalarBuffer<u32>,
}

impl Ranges {
    /// From Arrow-style offsets, of which there is one more than there are rows.
    pub fn from_offsets(offsets: impl Into<ScalarBuffer<u32>>) -> Ranges {
        let offsets: ScalarBuffer<u32> = offsets.into();
        let rows = offsets.len() - 1;
        Ranges { starts: offsets.slice(0, rows), ends: offsets.slice(1, rows) }
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.ends[row] as usize
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + '_ {
        self.starts.iter().zip(self.ends.iter()).map(|(start, end)| *start as usize..*end as usize)
    }

    /// The lengths of all rows, added up.
    pub fn total(&self) -> u64 {
        self.contiguous().map_or_else(|| self.iter().map(|range| range.len() as u64).sum(), |all| all.len() as u64)
    }

    /// The one range that the rows cover, if they are known to lie end to end.
    pub fn contiguous(&self) -> Option<Range<usize>> {
        let share_offsets = self.starts.as_ptr().wrapping_add(1) == self.ends.as_ptr();
        let (first, last) = (*self.starts.first()?, *self.ends.last()?);
        (share_offsets || self.len() == 1).then_some(first as usize..last as usize)
    }

    pub fn slice(&self, offset: usize, len: usize) -> Ranges {
        Ranges { starts: self.starts.slice(offset, len), ends: self.ends.slice(offset, len) }
    }

    pub fn take(&self, rows: &[u32]) -> Ranges {
        Ranges { starts: gather(&self.starts, rows).into(), ends: gather(&self.ends, rows).into() }
    }

    /// Appends the offsets that these rows would have if laid end to end after `offsets`.
    pub fn extend_offsets(&self, offsets: &mut Vec<u32>) {
        let mut end = offsets.last().copied().unwrap_or(0);
        offsets.extend(self.iter().map(|range| {
            end += range.len() as u32;
            end
        }));
    }
}

/// `values[row]` for each of `rows`.
#[inline]
pub fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|row| values[*row as usize]).collect()
}

/// STRING, BYTES or JSON values.
#[derive(Clone, Debug)]
pub struct Strings {
    pub ranges: Ranges,
    pub bytes: Buffer,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes.as_slice()[self.ranges.get(row)]
    }

    /// A row of a STRING or JSON vector. This checks the encoding, so hot loops prefer [`Self::get`].
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        str::from_utf8(self.get(row)).unwrap_or_default()
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone + '_ {
        let bytes = self.bytes.as_slice();
        self.ranges.iter().map(move |range| &bytes[range])
    }

    /// The first row of the least value, for `Less`, or of the greatest. There must be a row.
    pub fn extreme_row(&self, wanted: Ordering) -> usize {
        let flip = u8x16::splat(if wanted == Ordering::Less { 0 } else { u8::MAX });
        let bytes = self.bytes.as_slice();
        let start_of =
            |range: &Range<usize>| bytes[range.start..].first_chunk().map(|start| u8x16::from_array(*start) ^ flip);
        let (mut best_row, mut best) = (0, self.ranges.get(0));
        let mut best_start = start_of(&best);
        for (row, range) in self.ranges.iter().enumerate() {
            // Most rows lose within their first sixteen bytes.
            if let (Some(own), Some(other)) = (start_of(&range), best_start) {
                let differs =
                    !own.simd_eq(other).to_bitmask() & ((1 << (range.end - range.start).min(best.len()).min(16)) - 1);
                if differs.isolate_lowest_one() & own.max(other).simd_eq(own).to_bitmask() != 0 {
                    continue;
                }
            }
            if order_ranges((bytes, range.clone()), (bytes, best.clone())) == wanted {
                (best_row, best_start, best) = (row, start_of(&range), range);
            }
        }
        best_row
    }
}

/// Compares parts of two buffers sixteen bytes at a time; wasm's `memcmp` goes byte by byte.
#[inline(always)]
pub fn order_ranges((a_bytes, a): (&[u8], Range<usize>), (b_bytes, b): (&[u8], Range<usize>)) -> Ordering {
    let (shared, mut at) = ((a.end - a.start).min(b.end - b.start), 0);
    while at < shared {
        let (Some(left), Some(right)) = (a_bytes[a.start + at..].first_chunk(), b_bytes[b.start + at..].first_chunk())
        else {
            return a_bytes[a].cmp(&b_bytes[b]);
        };
        let same = u8x16::from_array(*left).simd_eq(u8x16::from_array(*right)).to_bitmask().trailing_ones() as usize;
        at += same;
        if same < 16 && at < shared {
            return left[same].cmp(&right[same]);
        }
    }
    a.len().cmp(&b.len())
}

/// ARRAY values. A NULL array may have any range; the elements may be in any encoding.
#[derive(Clone, Debug)]
pub struct Lists {
    pub ranges: Ranges,
    pub elements: Rc<Vector>,
}

impl Lists {
    pub fn new(offsets: Vec<u32>, elements: Vector) -> Lists {
        Lists { ranges: Ranges::from_offsets(offsets), elements: Rc::new(elements) }
    }

    /// The elements of all rows, end to end.
    pub fn used_elements(&self) -> Vector {
        match self.ranges.contiguous() {
            Some(all) => self.elements.slice(all.start, all.len()),
            None => self.elements.take(&self.ranges.iter().flatten().map(|at| at as u32).collect::<Vec<_>>()),
        }
    }
}

/// Collects strings end to end. A row is either pushed whole, or written to `bytes` and then ended.
#[derive(Clone, Debug)]
pub struct StringsBuilder {
    pub bytes: Vec<u8>,
    pub offsets: Vec<u32>,
}

impl Default for StringsBuilder {
    fn default() -> StringsBuilder {
        StringsBuilder::with_capacity(0, 0)
    }
}

impl StringsBuilder {
    pub fn with_capacity(rows: usize, bytes: usize) -> StringsBuilder {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        StringsBuilder { bytes: Vec::with_capacity(bytes), offsets }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.push_from(value, 0..value.len());
    }

    /// Pushes `source[range]`. Faster than [`Self::push`] for short values, as it may read past them.
    #[inline]
    pub fn push_from(&mut self, source: &[u8], range: Range<usize>) {
        append_range(&mut self.bytes, source, range);
        self.end_row();
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.offsets.push(self.bytes.len() as u32);
    }

    pub fn extend(&mut self, strings: &Strings) {
        let source = strings.bytes.as_slice();
        match strings.ranges.contiguous() {
            Some(all) => self.bytes.extend_from_slice(&source[all]),
            None => strings.ranges.iter().for_each(|range| append_range(&mut self.bytes, source, range)),
        }
        strings.ranges.extend_offsets(&mut self.offsets);
    }

    pub fn finish(mut self) -> Strings {
        self.bytes.reserve_exact(COPY_BLOCK);
        self.bytes.extend_from_slice(&[0; COPY_BLOCK]);
        Strings { ranges: Ranges::from_offsets(self.offsets), bytes: Buffer::from_vec(self.bytes) }
    }
}

/// The most bytes that [`append_range`] copies at once. Built strings are padded with as many, so that it always can.
pub const COPY_BLOCK: usize = 64;

/// Appends `source[range]`. In wasm a copy of unknown length is a call out of the module, which
/// costs more than copying a fixed block and cutting off the excess.
#[inline(always)]
pub fn append_range(out: &mut Vec<u8>, source: &[u8], range: Range<usize>) {
    let length = range.end - range.start;
    let end = out.len() + length;
    match source[range.start..].first_chunk::<COPY_BLOCK>() {
        Some(block) if length <= COPY_BLOCK => {
            let (halves, _) = block.as_chunks::<{ COPY_BLOCK / 2 }>();
            out.extend_from_slice(&halves[0]);
            if length > COPY_BLOCK / 2 {
                out.extend_from_slice(&halves[1]);
            }
            out.truncate(end);
        }
        _ => out.extend_from_slice(&source[range]),
    }
}

/// [`append_range`] at `at` in a buffer of known size, which may be overwritten past the copy. Gives the copy's end.
#[inline(always)]
pub fn copy_range(out: &mut [u8], at: usize, source: &[u8], range: Range<usize>) -> usize {
    copy_short(out, at, source, range.clone()).unwrap_or_else(|| {
        out[at..at + range.len()].copy_from_slice(&source[range.clone()]);
        at + range.len()
    })
}

/// [`copy_range`] where that takes no call: for up to [`COPY_BLOCK`] bytes, with as many on both sides.
#[inline(always)]
pub fn copy_short(out: &mut [u8], at: usize, source: &[u8], range: Range<usize>) -> Option<usize> {
    const HALF: usize = COPY_BLOCK / 2;
    let length = range.end - range.start;
    let block = source.get(range.start..)?.first_chunk::<COPY_BLOCK>().filter(|_| length <= COPY_BLOCK)?;
    let target = out.get_mut(at..)?.first_chunk_mut::<COPY_BLOCK>()?;
    // Given a choice of two copies, the compiler would make them one of unknown length.
    target[..HALF].copy_from_slice(&block[..HALF]);
    if length > HALF {
        target[HALF..].copy_from_slice(&block[HALF..]);
    }
    Some(at + length)
}

/// A bit for each byte of `block` that is `byte`.
#[inline(always)]
pub fn places_of(byte: u8, block: &[u8; COPY_BLOCK]) -> u64 {
    let lanes = block.as_chunks::<16>().0;
    let lane =
        |at: usize| u64::from(u8x16::from_array(lanes[at]).simd_eq(u8x16::splat(byte)).to_bitmask()) << (16 * at);
    lane(0) | lane(1) | lane(2) | lane(3)
}
