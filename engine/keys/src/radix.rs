//! Sorts 64-bit items by their upper halves, stably and with pauses.

use tabquery_columns::Result;
use tabquery_columns::job::Task;

pub(crate) const DIGIT_BITS: u32 = 11;
/// Fewer items than this do not repay the counters.
const FEWEST: usize = 256;

/// Only the low `bits` of an upper half may be set, and the lower halves of equal ones must ascend. `spare` is as long
/// as `items`, and the two may be swapped.
pub(crate) async fn sort_items(items: &mut Vec<u64>, spare: &mut Vec<u64>, bits: u32, task: &Task) -> Result<()> {
    if items.is_sorted() {
        return Ok(());
    } else if items.len() < FEWEST {
        items.sort_unstable();
        return Ok(());
    }
    let digit_bits = bits.div_ceil(bits.div_ceil(DIGIT_BITS));
    for shift in (32..32 + bits).step_by(digit_bits as usize) {
        let (digits, mut next) = (Digits { shift, mask: (1 << digit_bits) - 1 }, Box::new([0; 1 << DIGIT_BITS]));
        task.in_strides(items.len(), &mut |stride| digits.count(&items[stride], &mut next)).await?;
        next[..=digits.mask].iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        task.in_strides(items.len(), &mut |stride| digits.scatter(&items[stride], &mut next, spare)).await?;
        std::mem::swap(items, spare);
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Digits {
    shift: u32,
    mask: usize,
}

type Counters = [u32; 1 << DIGIT_BITS];

impl Digits {
    #[inline(always)]
    fn of(self, item: u64) -> usize {
        ((item >> self.shift) as usize & self.mask) % (1 << DIGIT_BITS)
    }

    fn count(self, items: &[u64], counts: &mut Counters) {
        items.iter().for_each(|item| counts[self.of(*item)] += 1);
    }

    fn scatter(self, items: &[u64], next: &mut Counters, out: &mut [u64]) {
        for item in items {
            let position = &mut next[self.of(*item)];
            out[*position as usize] = *item;
            *position += 1;
        }
    }
}
