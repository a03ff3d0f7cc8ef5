//! MIN and MAX of strings. The best values so far share one buffer, so that millions of groups are not millions of
//! allocations to make and to free.

use super::prelude::*;
use crate::Groups;
use crate::fold::Slider;
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::Range;
use tabquery_columns::{
    COPY_BLOCK, Data, NO_ROW, NullBuffer, StringsBuilder, append_range, bits, memory, order_ranges,
};

const UNSET: [u32; 2] = [NO_ROW; 2];

pub(super) struct StringExtreme {
    /// How a better value compares with a worse one.
    wanted: Ordering,
    /// The start and end in `bytes` of each group's best value.
    places: Vec<[u32; 2]>,
    bytes: Vec<u8>,
    /// How many of `bytes` belong to values that were beaten.
    beaten: usize,
}

fn range_of([start, end]: [u32; 2]) -> Range<usize> {
    start as usize..end as usize
}

impl StringExtreme {
    pub fn new(wanted: Ordering) -> StringExtreme {
        StringExtreme { wanted, places: Vec::new(), bytes: Vec::new(), beaten: 0 }
    }

    fn grow(&mut self, count: usize) -> Result<()> {
        if count > self.places.capacity() {
            memory::reserve_for::<[u32; 2]>(count)?;
        }
        self.places.resize(count.max(self.places.len()), UNSET);
        Ok(())
    }

    #[inline(always)]
    fn offer(&mut self, group: u32, source: &[u8], range: Range<usize>) -> Result<()> {
        let place = &mut self.places[group as usize];
        if *place != UNSET && order_ranges((source, range.clone()), (&self.bytes, range_of(*place))) != self.wanted {
            return Ok(());
        }
        let start = self.bytes.len();
        if start + range.len() + COPY_BLOCK > self.bytes.capacity() {
            memory::reserve(2 * (start + range.len()) as u64)?;
        }
        append_range(&mut self.bytes, source, range);
        self.beaten += range_of(*place).len();
        *place = [start as u32, self.bytes.len() as u32];
        Ok(())
    }

    fn drop_beaten(&mut self) {
        let mut kept = Vec::with_capacity(self.bytes.len() - self.beaten + COPY_BLOCK);
        for place in self.places.iter_mut().filter(|place| **place != UNSET) {
            let start = kept.len() as u32;
            append_range(&mut kept, &self.bytes, range_of(*place));
            *place = [start, kept.len() as u32];
        }
        (self.bytes, self.beaten) = (kept, 0);
    }
}

impl Accumulator for StringExtreme {
    fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()> {
        self.grow(groups.count)?;
        let values = args[0].flatten();
        let (strings, source) = (values.strings(), values.strings().bytes.as_slice());
        if groups.count == 1 {
            self.offer(0, source, strings.ranges.get(strings.extreme_row(self.wanted)))?;
        } else {
            // Loads in a loop without branches overlap their cache misses.
            let first_byte = |id: &u32| self.bytes.get(self.places[*id as usize][0] as usize).copied().unwrap_or(0);
            std::hint::black_box(groups.ids.iter().map(first_byte).fold(0, u8::wrapping_add));
            groups.ids.iter().zip(strings.ranges.iter()).try_for_each(|(id, range)| self.offer(*id, source, range))?;
        }
        if self.beaten > (self.bytes.len() / 4 * 3).max(1 << 20) {
            self.drop_beaten();
        }
        Ok(())
    }

    fn finish(&mut self, groups: Range<usize>, _: &Type) -> Result<Vector> {
        self.grow(groups.end)?;
        let (places, mut results) = (&self.places[groups], StringsBuilder::default());
        for place in places {
            results.push_from(&self.bytes, if *place == UNSET { 0..0 } else { range_of(*place) });
        }
        let valid = NullBuffer::new(bits::collect(places, |place| place != UNSET));
        Ok(Vector::new(Data::Bytes(results.finish()), Some(valid)))
    }

    /// Keeps the rows of the frame that no later one has matched. The first of them is the best.
    fn into_slider(self: Box<Self>, args: &[Vector], valid: Option<NullBuffer>, ty: &Type) -> Result<Option<Slider>> {
        let (values, ty, mut unmatched, mut reached) = (args[0].flatten(), ty.clone(), VecDeque::<u32>::new(), 0);
        Ok(Some(Box::new(move |frames| {
            let text = |row: u32| (values.strings().bytes.as_slice(), values.strings().ranges.get(row as usize));
            let best_in = |frame: &Range<u32>| {
                let is_valid = |row: &u32| valid.as_ref().is_none_or(|valid| valid.is_valid(*row as usize));
                for row in (reached.max(frame.start)..frame.end).filter(is_valid) {
                    while unmatched.pop_back_if(|last| order_ranges(text(*last), text(row)) != self.wanted).is_some() {}
                    unmatched.push_back(row);
                }
                reached = reached.max(frame.end);
                while unmatched.pop_front_if(|first| *first < frame.start).is_some() {}
                unmatched.front().copied().unwrap_or(NO_ROW)
            };
            Ok(values.take_or_null(&ty, &frames.iter().map(best_in).collect::<Vec<_>>()))
        })))
    }
}
