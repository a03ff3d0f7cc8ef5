//! Divides multiples of a number with one multiplication, by the inverse of its odd part modulo 2^64.

pub struct Divisor {
    twos: u32,
    inverse: u64,
    most_quotient: u64,
}

impl Divisor {
    pub const fn new(divisor: u64) -> Divisor {
        let (twos, odd) = (divisor.trailing_zeros(), divisor >> divisor.trailing_zeros());
        // Each of Newton's steps doubles the number of bits that are right.
        let mut inverse = odd;
        while odd.wrapping_mul(inverse) != 1 {
            inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
        }
        Divisor { twos, inverse, most_quotient: u64::MAX / divisor }
    }

    /// For any other value than a multiple, this is greater than every true quotient.
    #[inline]
    pub fn exactly(&self, multiple: u64) -> u64 {
        multiple.wrapping_mul(self.inverse).rotate_right(self.twos)
    }

    #[inline]
    pub fn divides(&self, value: u64) -> bool {
        self.exactly(value) <= self.most_quotient
    }
}
