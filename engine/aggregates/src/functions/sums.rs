//! SUM and AVG. Only the final sum can overflow, so the order of the rows never decides whether it does.

use super::prelude::*;
use num_bigint::BigInt;
use std::marker::PhantomData;
use tabquery_columns::{Interval, Native, i256};
use tabquery_functions::decimal::{Decimal, Rounding};
use tabquery_functions::interval;

const SUM: Declaration = Declaration {
    names: &["SUM"],
    doc: "Adds up the values that are not NULL.",
    signatures: &["INT64|FLOAT64|NUMERIC|BIGNUMERIC|INTERVAL -> INT64|FLOAT64|NUMERIC|BIGNUMERIC|INTERVAL"],
    examples: &[
        ("(SELECT SUM(x) FROM UNNEST([9223372036854775807, 5, -6]) x)", "9223372036854775806"),
        ("(SELECT SUM(x) FROM UNNEST([9223372036854775807, 1]) x)", "error: overflow"),
    ],
    clauses: &[Clause::Distinct, Clause::Window],
    nulls: Nulls::Ignored,
    body: Body::Streaming(|function| summing(&function.parameters()[0], false)),
};

pub const ALL: &[Declaration] = &[
    SUM,
    Declaration {
        names: &["AVG"],
        doc: "The mean of the values that are not NULL.",
        signatures: &["INT64|FLOAT64|NUMERIC|BIGNUMERIC|INTERVAL -> FLOAT64|FLOAT64|NUMERIC|BIGNUMERIC|INTERVAL"],
        examples: &[("(SELECT AVG(x) FROM UNNEST([1, 2, NULL]) x)", "1.5")],
        body: Body::Streaming(|function| summing(&function.parameters()[0], true)),
        ..SUM
    },
];

pub(crate) fn summing(ty: &Type, average: bool) -> Box<dyn Accumulator> {
    match ty {
        Type::Float64 => folding(FloatSum { average }),
        Type::Numeric => folding(ExactSum::<i128> { average, of: PhantomData }),
        Type::BigNumeric => folding(ExactSum::<i256> { average, of: PhantomData }),
        Type::Interval => folding(IntervalSum { average }),
        _ => folding(ExactSum::<i64> { average, of: PhantomData }),
    }
}

struct FloatSum {
    average: bool,
}

#[derive(Clone, Default)]
struct FloatTotal {
    ordinary: f64,
    /// Values that could overflow the sum, scaled down; infinities and NaNs too.
    huge: f64,
    count: i64,
}

const HUGE_SCALE: f64 = (1u128 << 100) as f64;

impl Fold for FloatSum {
    type Input = ScalarBuffer<f64>;
    type State = FloatTotal;
    const IS_SMALL: bool = true;

    fn input(&self, args: &[Vector]) -> Result<Self::Input> {
        slots(&args[0])
    }

    #[inline]
    fn add(&self, total: &mut FloatTotal, input: &Self::Input, row: usize) {
        let value = input[row];
        total.count += 1;
        if value.abs() < 1e280 {
            total.ordinary += value;
        } else {
            std::hint::cold_path();
            total.huge += value / HUGE_SCALE;
        }
    }

    fn add_all(&self, total: &mut FloatTotal, input: &Self::Input) -> bool {
        let (blocks, rest) = input.as_chunks::<8>();
        let lanes =
            blocks.iter().fold([0.0; 8], |sums: [f64; 8], block| std::array::from_fn(|at| sums[at] + block[at]));
        // A lane that overflowed, or holds a huge value, is left to the careful way.
        let is_ordinary = lanes.iter().chain(rest).all(|sum| sum.abs() < 1e280);
        if is_ordinary {
            self.merge(
                total,
                &FloatTotal { ordinary: lanes.iter().chain(rest).sum(), huge: 0.0, count: input.len() as i64 },
            );
        }
        is_ordinary
    }

    fn merge(&self, total: &mut FloatTotal, other: &FloatTotal) {
        total.ordinary += other.ordinary;
        total.huge += other.huge;
        total.count += other.count;
    }

    #[inline]
    fn finish(&self, total: &FloatTotal) -> Result<Value> {
        if total.count == 0 {
            return Ok(Value::Null);
        }
        let divisor = if self.average { total.count as f64 } else { 1.0 };
        let result = total.ordinary / divisor + total.huge / divisor * HUGE_SCALE;
        if result.is_infinite() && total.huge.is_finite() {
            fail!("double overflow in SUM");
        }
        Ok(Value::Float(result))
    }
}

/// An integer whose sums may wrap around on the way.
trait Wrapping: Native + Ord {
    /// The sum, and whether it wrapped.
    fn add_wrapping(self, other: Self) -> (Self, bool);
    /// The sum, if the values are small enough to add with SIMD and no check.
    fn modest_sum(_values: &[Self]) -> Option<Self> {
        None
    }
    fn finish(total: &ExactTotal<Self>, average: bool) -> Result<Value>;
}

struct ExactSum<T> {
    average: bool,
    of: PhantomData<T>,
}

/// The true sum is `low + wraps * 2^bits`.
#[derive(Clone, Default)]
struct ExactTotal<T> {
    low: T,
    wraps: i64,
    count: i64,
}

impl<T: Wrapping> Fold for ExactSum<T> {
    type Input = ScalarBuffer<T>;
    type State = ExactTotal<T>;
    const IS_SMALL: bool = size_of::<T>() == 8;

    fn input(&self, args: &[Vector]) -> Result<Self::Input> {
        slots(&args[0])
    }

    #[inline]
    fn add(&self, total: &mut ExactTotal<T>, input: &Self::Input, row: usize) {
        self.merge(total, &ExactTotal { low: input[row], wraps: 0, count: 1 });
    }

    fn add_all(&self, total: &mut ExactTotal<T>, input: &Self::Input) -> bool {
        let sum = T::modest_sum(input).map(|low| ExactTotal { low, wraps: 0, count: input.len() as i64 });
        sum.inspect(|sum| self.merge(total, sum)).is_some()
    }

    #[inline]
    fn merge(&self, total: &mut ExactTotal<T>, other: &ExactTotal<T>) {
        let (low, has_wrapped) = total.low.add_wrapping(other.low);
        if has_wrapped {
            std::hint::cold_path();
            total.wraps += if other.low < T::default() { -1 } else { 1 };
        }
        (total.low, total.wraps, total.count) = (low, total.wraps + other.wraps, total.count + other.count);
    }

    #[inline]
    fn finish(&self, total: &ExactTotal<T>) -> Result<Value> {
        if total.count == 0 { Ok(Value::Null) } else { T::finish(total, self.average) }
    }
}

impl Wrapping for i64 {
    fn modest_sum(values: &[i64]) -> Option<i64> {
        let add = |(sum, bits): (i64, i64), value: &i64| (sum.wrapping_add(*value), bits | value ^ value >> 63);
        let (sum, bits) = values.iter().fold((0, 0), add);
        (bits < i64::MAX / values.len().max(1) as i64).then_some(sum)
    }

    fn add_wrapping(self, other: i64) -> (i64, bool) {
        self.overflowing_add(other)
    }

    fn finish(total: &ExactTotal<i64>, average: bool) -> Result<Value> {
        match (average, total.wraps) {
            (false, 0) => Ok(Value::Int(total.low)),
            (false, _) => fail!("int64 overflow in SUM"),
            (true, wraps) => {
                Ok(Value::Float((total.low as f64 + wraps as f64 * (1u128 << 64) as f64) / total.count as f64))
            }
        }
    }
}

impl Wrapping for i128 {
    fn modest_sum(values: &[i128]) -> Option<i128> {
        let high_bits = |value: &i128| (value >> 64 ^ value >> 127) as i64;
        let (sum, bits) =
            values.iter().fold((0i128, 0), |(sum, bits), value| (sum.wrapping_add(*value), bits | high_bits(value)));
        (bits < i64::MAX / values.len().max(1) as i64).then_some(sum)
    }

    #[inline(always)]
    fn add_wrapping(self, other: i128) -> (i128, bool) {
        self.overflowing_add(other)
    }

    fn finish(total: &ExactTotal<i128>, average: bool) -> Result<Value> {
        finish_decimal(total, average)
    }
}

impl Wrapping for i256 {
    fn add_wrapping(self, other: i256) -> (i256, bool) {
        (self.wrapping_add(other), self.checked_add(other).is_none())
    }

    fn finish(total: &ExactTotal<i256>, average: bool) -> Result<Value> {
        finish_decimal(total, average)
    }
}

fn finish_decimal<T: Decimal>(total: &ExactTotal<T>, average: bool) -> Result<Value> {
    let sum = total.low.plus(T::default()).filter(|_| total.wraps == 0);
    let result = match sum {
        _ if !average => sum,
        Some(sum) => sum.divided_by(T::from_int(total.count)),
        None => {
            let exact = total.low.to_big() + (BigInt::from(total.wraps) << (8 * size_of::<T>()));
            T::from_big(&Rounding::HalfAwayFromZero.divide(&exact, &total.count.into()))
        }
    };
    result.map(Into::into).ok_or_else(|| Error::query(format!("{} overflow: SUM", T::NAME)))
}

struct IntervalSum {
    average: bool,
}

impl Fold for IntervalSum {
    type Input = ScalarBuffer<i128>;
    /// Months, days and microseconds, and a count.
    type State = ([i128; 3], i128);

    fn input(&self, args: &[Vector]) -> Result<Self::Input> {
        slots(&args[0])
    }

    fn add(&self, total: &mut Self::State, input: &Self::Input, row: usize) {
        self.merge(total, &(interval::parts(Interval::from_bits(input[row])), 1));
    }

    fn merge(&self, total: &mut Self::State, other: &Self::State) {
        *total = (std::array::from_fn(|part| total.0[part] + other.0[part]), total.1 + other.1);
    }

    fn finish(&self, (parts, count): &Self::State) -> Result<Value> {
        if *count == 0 {
            return Ok(Value::Null);
        }
        let result = interval::quotient(*parts, if self.average { *count } else { 1 });
        result.map(Value::Interval).ok_or_else(|| Error::query("Interval overflow in SUM"))
    }
}
