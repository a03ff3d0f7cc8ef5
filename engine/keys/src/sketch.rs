//! HyperLogLog: an estimate of how many distinct hashes were seen, in a byte per register.

#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    /// A power of two of them.
    pub registers: Vec<u8>,
}

impl Sketch {
    /// The standard error is about `1.04 / sqrt(2^precision)`.
    pub fn new(precision: u32) -> Sketch {
        Sketch { registers: vec![0; 1 << precision] }
    }

    pub fn precision(&self) -> u32 {
        self.registers.len().trailing_zeros()
    }

    #[inline]
    pub fn add(&mut self, hash: u64) {
        self.add_all(&[hash]);
    }

    #[inline]
    pub fn add_all(&mut self, hashes: &[u64]) {
        let (precision, registers) = (self.precision(), self.registers.as_mut_slice());
        for hash in hashes {
            let rank = (hash << precision | 1 << (precision - 1)).leading_zeros() as u8 + 1;
            let register = &mut registers[(hash >> (64 - precision)) as usize];
            *register = rank.max(*register);
        }
    }

    /// Adds the hash of each value. Once every register is set few hashes can raise one, and the rest cost one test.
    pub fn add_ints(&mut self, values: &[i64]) {
        for values in values.chunks(8 * self.registers.len()) {
            let (precision, least_rank) = (self.precision(), self.registers.iter().copied().min().unwrap_or(0));
            let (mut hashes, mut count, bound) = (vec![0; values.len()], 0, u64::MAX >> least_rank.min(63));
            for hash in values.iter().map(|value| crate::hash_int(*value)) {
                hashes[count] = hash;
                count += usize::from(hash << precision <= bound);
            }
            self.add_all(&hashes[..count]);
        }
    }

    /// Adds what `other` saw. The result has the lower of the two precisions.
    pub fn merge(&mut self, other: &Sketch) {
        if other.precision() < self.precision() {
            let finer = std::mem::replace(self, other.clone());
            return self.merge(&finer);
        }
        let extra = other.precision() - self.precision();
        for (at, rank) in other.registers.iter().enumerate().filter(|(_, rank)| **rank > 0) {
            // The index bits that a coarser sketch lacks are the first bits of its rank.
            let dropped = at as u32 & ((1 << extra) - 1);
            let rank = if dropped == 0 { rank.saturating_add(extra as u8) } else { (extra - dropped.ilog2()) as u8 };
            self.registers[at >> extra] = rank.max(self.registers[at >> extra]);
        }
    }

    /// Ertl's estimator ("New cardinality estimation algorithms for HyperLogLog sketches"), which
    /// needs no table of biases.
    pub fn estimate(&self) -> f64 {
        let count = self.registers.len() as f64;
        let empty = self.registers.iter().filter(|rank| **rank == 0).count() as f64 / count;
        if empty == 1.0 {
            return 0.0;
        }
        let (mut sigma, mut power, mut weight) = (empty, empty, 1.0);
        while power > 0.0 {
            power *= power;
            sigma += power * weight;
            weight *= 2.0;
        }
        let filled = self.registers.iter().filter(|rank| **rank > 0);
        let sum: f64 = filled.map(|rank| 1.0 / (1u64 << (*rank).min(63)) as f64).sum();
        count * count / (2.0 * std::f64::consts::LN_2) / (count * sigma + sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{hash_bytes, hash_int};

    fn sketch(precision: u32, hashes: impl Iterator<Item = u64>) -> Sketch {
        let mut sketch = Sketch::new(precision);
        hashes.for_each(|hash| sketch.add(hash));
        sketch
    }

    #[test]
    fn estimates_are_within_three_standard_errors() {
        for count in [100i64, 10_000, 300_000] {
            let ints = sketch(14, (0..count).map(|n| hash_int(n << 20)));
            let texts = sketch(14, (0..count).map(|n| hash_bytes(format!("user-{n}").as_bytes())));
            for estimate in [ints.estimate(), texts.estimate()] {
                assert!((estimate / count as f64 - 1.0).abs() < 0.025, "{estimate} for {count}");
            }
        }
    }

    #[test]
    fn merging_lowers_precision_without_loss() {
        let mut merged = sketch(12, (0..5000).map(hash_int));
        merged.merge(&sketch(10, (4000..9000).map(hash_int)));
        assert_eq!(merged, sketch(10, (0..9000).map(hash_int)));
    }
}
