//! Narrow unsigned codes, and numbers stored as such codes.

use crate::Rows;
use std::ops::{Range, RangeInclusive};
use tabquery_columns::{BooleanBuffer, NullBuffer, Value, Vector, bits};
use wide::{u8x16, u16x8, u32x4};

#[derive(Clone, Debug)]
pub enum Codes {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
}

/// Runs one body on the slice of whichever width.
macro_rules! with_codes {
    ($codes:expr, |$slice:ident| $body:expr) => {
        match $codes {
            Codes::U8($slice) => $body,
            Codes::U16($slice) => $body,
            Codes::U32($slice) => $body,
        }
    };
}

/// A bit for each code that is at most `$width` above `$low`. The hottest loop of a scan is not left to the compiler.
macro_rules! within_lanes {
    ($simd:ty, $lanes:literal, $codes:expr, $low:expr, $width:expr) => {{
        let (codes, low, width) = ($codes, $low, $width);
        let (blocks, rest) = codes.as_chunks::<64>();
        let word_of = |block: &[_; 64]| {
            block.as_chunks::<$lanes>().0.iter().enumerate().fold(0, |word, (at, lanes)| {
                let distances = <$simd>::from(*lanes) - <$simd>::splat(low);
                word | u64::from(distances.min(<$simd>::splat(width)).simd_eq(distances).to_bitmask()) << ($lanes * at)
            })
        };
        let last = rest.iter().rev().fold(0, |word, code| word << 1 | u64::from(code.wrapping_sub(low) <= width));
        bits::from_words(blocks.iter().map(word_of).chain([last]).collect(), codes.len())
    }};
}

#[allow(clippy::useless_conversion, clippy::unnecessary_cast, reason = "one body serves all three widths")]
impl Codes {
    /// Up to this many runs of wanted codes are each tested as a range.
    pub const FEW_RUNS: usize = 4;

    /// In the narrowest width that holds `max`.
    pub fn new(codes: impl Iterator<Item = u32>, max: u32) -> Codes {
        match max {
            0..=0xFF => Codes::U8(codes.map(|code| code as u8).collect()),
            0x100..=0xFFFF => Codes::U16(codes.map(|code| code as u16).collect()),
            _ => Codes::U32(codes.collect()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        with_codes!(self, |codes| codes.len())
    }

    #[inline]
    pub fn map<T>(&self, rows: &Rows, decode: impl Fn(u32) -> T) -> Vec<T> {
        with_codes!(self, |codes| match rows {
            Rows::Range(range) => codes[range.clone()].iter().map(|code| decode(u32::from(*code))).collect(),
            Rows::Picked(rows) => rows.iter().map(|row| decode(u32::from(codes[*row as usize]))).collect(),
        })
    }

    /// Which rows pass `test`.
    #[inline]
    pub fn test(&self, rows: &Rows, test: impl Fn(u32) -> bool) -> BooleanBuffer {
        with_codes!(self, |codes| match rows {
            Rows::Range(range) => bits::collect(&codes[range.clone()], |code| test(u32::from(code))),
            Rows::Picked(rows) => bits::collect(rows, |row| test(u32::from(codes[row as usize]))),
        })
    }

    /// Which rows have a code in `wanted`, whose ends have to fit the width. Compares up to sixteen at once.
    pub fn within(&self, rows: &Rows, wanted: RangeInclusive<u32>) -> BooleanBuffer {
        let (low, width) = (*wanted.start(), wanted.end().wrapping_sub(*wanted.start()));
        match rows {
            _ if wanted.is_empty() => BooleanBuffer::new_unset(rows.len()),
            Rows::Range(range) => match self {
                Codes::U8(codes) => within_lanes!(u8x16, 16, &codes[range.clone()], low as u8, width as u8),
                Codes::U16(codes) => within_lanes!(u16x8, 8, &codes[range.clone()], low as u16, width as u16),
                Codes::U32(codes) => within_lanes!(u32x4, 4, &codes[range.clone()], low, width),
            },
            Rows::Picked(_) => self.test(rows, |code| code.wrapping_sub(low) <= width),
        }
    }

    /// Which rows have a code whose bit is set in `wanted`.
    pub fn among(&self, rows: &Rows, wanted: &BooleanBuffer) -> BooleanBuffer {
        let runs: Vec<(usize, usize)> = wanted.set_slices().take(Codes::FEW_RUNS + 1).collect();
        if runs.len() <= if matches!(rows, Rows::Range(_)) { Codes::FEW_RUNS } else { 1 } {
            let each = runs.iter().map(|(start, end)| self.within(rows, *start as u32..=*end as u32 - 1));
            return each.reduce(|all, next| &all | &next).unwrap_or_else(|| BooleanBuffer::new_unset(rows.len()));
        }
        let flags = bits::flags(wanted);
        self.test(rows, |code| flags[code as usize] != 0)
    }
}

/// What the integer `base + code * step` stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Int,
    Numeric,
    /// Itself divided by this power of ten, as with prices in cents.
    Float {
        divisor: f64,
    },
}

#[derive(Clone, Debug)]
pub struct Packed {
    pub codes: Codes,
    pub base: i64,
    pub step: i64,
    /// The greatest code of a value. The next one stands for NULL.
    pub max_code: u32,
    pub has_nulls: bool,
    pub meaning: Meaning,
}

impl Packed {
    pub fn read(&self, rows: &Rows) -> Vector {
        self.decode(&self.codes, rows)
    }

    /// The value of each code, NULL's included.
    pub fn domain(&self) -> Vector {
        let last = self.max_code + u32::from(self.has_nulls);
        self.decode(&Codes::new(0..=last, last), &Rows::Range(0..last as usize + 1))
    }

    fn decode(&self, codes: &Codes, rows: &Rows) -> Vector {
        let nulls = self.has_nulls.then(|| NullBuffer::new(codes.within(rows, 0..=self.max_code)));
        let (base, step) = (self.base, self.step);
        let scaled = move |code: u32| base.wrapping_add(i64::from(code).wrapping_mul(step));
        match self.meaning {
            Meaning::Int if step == 1 => {
                Vector::from_natives(codes.map(rows, |code| base.wrapping_add(code.into())), nulls)
            }
            Meaning::Int => Vector::from_natives(codes.map(rows, scaled), nulls),
            Meaning::Numeric => Vector::from_natives(codes.map(rows, |code| i128::from(scaled(code))), nulls),
            // With few codes, looking their values up is faster than dividing.
            Meaning::Float { divisor } if divisor != 1.0 && self.max_code < 255 && rows.len() > 1024 => {
                let mut values = [0.0; 256];
                for (value, code) in values.iter_mut().zip(0..=self.max_code as i32) {
                    *value = (f64::from(code) + base as f64) / divisor;
                }
                Vector::from_natives(codes.map(rows, |code| values[code as usize % 256]), nulls)
            }
            // Codes are below 2^31, and only the signed conversion is a single instruction.
            Meaning::Float { divisor: 1.0 } => {
                Vector::from_natives(codes.map(rows, |code| f64::from(code as i32) + base as f64), nulls)
            }
            Meaning::Float { divisor } => {
                Vector::from_natives(codes.map(rows, |code| (f64::from(code as i32) + base as f64) / divisor), nulls)
            }
        }
    }

    pub fn value(&self, code: u32) -> Value {
        let scaled = self.base.wrapping_add(i64::from(code).wrapping_mul(self.step));
        match self.meaning {
            Meaning::Int => Value::Int(scaled),
            Meaning::Numeric => Value::Numeric(scaled.into()),
            Meaning::Float { divisor } => Value::Float(scaled as f64 / divisor),
        }
    }

    /// The first code whose value is not `below`; values rise with their codes.
    pub fn first_code_not(&self, below: impl Fn(&Value) -> bool) -> u32 {
        let mut candidates: Range<u32> = 0..self.max_code + 1;
        while !candidates.is_empty() {
            let middle = candidates.start.midpoint(candidates.end);
            candidates = if below(&self.value(middle)) { middle + 1..candidates.end } else { candidates.start..middle };
        }
        candidates.start
    }
}
