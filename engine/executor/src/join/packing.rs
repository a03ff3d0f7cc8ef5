//! Several integer keys as one, where their ranges are narrow enough. A row is then looked up once instead of once for
//! each key and once more for each pair.

use super::dense::bounds;
use tabquery_columns::{Data, NullBuffer, Vector};

/// For each key, its least value and how many there are up to its greatest.
pub(super) struct Packing(Vec<(i64, u64)>);

impl Packing {
    /// `keys` are those of all rows of the table.
    pub fn of(keys: &[Vector]) -> Option<Packing> {
        let range_of = |key: &Vector| {
            let present = Some(key).filter(|key| matches!(key.data(), Data::Int(_)))?.without_nulls();
            let (min, max) = bounds(present.natives());
            Some((min, max.abs_diff(min).checked_add(1)?))
        };
        let ranges: Vec<(i64, u64)> = keys.iter().map(range_of).collect::<Option<_>>()?;
        let combinations = ranges.iter().try_fold(1u64, |all, (_, count)| all.checked_mul(*count))?;
        (combinations <= i64::MAX as u64).then_some(Packing(ranges))
    }

    /// NULL where any key is, and -1, which the table lacks, where any is out of its range.
    pub fn pack(&self, keys: &[Vector]) -> Vector {
        let (mut packed, mut nulls) = (vec![0i64; keys[0].len()], None);
        for (key, &(min, count)) in keys.iter().map(Vector::flatten).zip(&self.0) {
            for (all, value) in packed.iter_mut().zip(key.natives::<i64>()) {
                let place = value.wrapping_sub(min);
                let is_outside = (*all < 0) | (place as u64 >= count);
                *all = all.wrapping_mul(count as i64).wrapping_add(place) | -i64::from(is_outside);
            }
            nulls = NullBuffer::union(nulls.as_ref(), key.nulls());
        }
        Vector::from_natives(packed, nulls)
    }
}
