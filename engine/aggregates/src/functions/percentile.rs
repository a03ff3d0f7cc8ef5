//! Exact percentiles of each partition. The position is worked out in whole numbers, so that a
//! fraction that falls on a row never takes in its neighbour.

use super::prelude::*;
use crate::fold::Results;
use crate::window::{Cursor, WindowCall};
use num_bigint::BigInt;
use num_traits::{Float, ToPrimitive, Zero};
use tabquery_columns::i256;
use tabquery_functions::decimal::{Decimal, Rounding, power_of_ten};
use tabquery_keys::{Direction, Grouped, SortKey};

const CONTINUOUS: Declaration = Declaration {
    names: &["PERCENTILE_CONT"],
    doc: "The value at a fraction of the way through the partition, interpolated between rows.",
    signatures: &["FLOAT64|NUMERIC|BIGNUMERIC, FLOAT64|NUMERIC|BIGNUMERIC -> FLOAT64|NUMERIC|BIGNUMERIC"],
    examples: &[("(SELECT DISTINCT PERCENTILE_CONT(x, 0.5) OVER () FROM UNNEST([1, 2, 4, 9]) x)", "3.0")],
    clauses: &[Clause::WholePartition, Clause::NullHandling],
    nulls: Nulls::Ignored,
    body: Body::Window(|call| Box::pin(percentiles(call, interpolated))),
};

pub const ALL: &[Declaration] = &[
    CONTINUOUS,
    Declaration {
        names: &["PERCENTILE_DISC"],
        doc: "The first value that at least that fraction of the partition does not exceed.",
        signatures: &["ORDERED, FLOAT64|NUMERIC|BIGNUMERIC -> ORDERED"],
        examples: &[("(SELECT DISTINCT PERCENTILE_DISC(x, 0.5) OVER () FROM UNNEST([1, 2, 4, 9]) x)", "2")],
        body: Body::Window(|call| Box::pin(percentiles(call, discrete))),
        ..CONTINUOUS
    },
];

struct Fraction {
    numerator: BigInt,
    denominator: BigInt,
}

impl Fraction {
    /// `None` unless it is from 0 to 1.
    fn of(value: &Value) -> Option<Fraction> {
        let (numerator, denominator) = match value {
            Value::Float(value) if (0.0..=1.0).contains(value) => {
                let (mantissa, exponent, _) = value.integer_decode();
                (mantissa.into(), BigInt::from(1) << usize::from(exponent.unsigned_abs()))
            }
            Value::Numeric(value) => (value.to_big(), power_of_ten(i128::SCALE)),
            Value::BigNumeric(value) => (value.to_big(), power_of_ten(i256::SCALE)),
            _ => return None,
        };
        (BigInt::ZERO <= numerator && numerator <= denominator).then_some(Fraction { numerator, denominator })
    }

    /// The whole part of this fraction of `count`, and the rest.
    fn times(&self, count: usize) -> (usize, Fraction) {
        let product = &self.numerator * count;
        let whole = (&product / &self.denominator).to_usize().unwrap_or(0);
        (whole, Fraction { numerator: product % &self.denominator, denominator: self.denominator.clone() })
    }

    fn to_float(&self) -> f64 {
        let excess = self.denominator.bits().saturating_sub(1000);
        let float = |whole: &BigInt| (whole >> excess).to_f64().unwrap_or(0.0);
        float(&self.numerator) / float(&self.denominator)
    }

    fn between<T: Decimal>(&self, low: T, high: T) -> Value {
        let sum = low.to_big() * (&self.denominator - &self.numerator) + high.to_big() * &self.numerator;
        T::from_big(&Rounding::HalfAwayFromZero.divide(&sum, &self.denominator)).into()
    }
}

/// Picks from a partition's sorted rows, of which there is one at least.
type Picker = fn(&Vector, &[u32], &Fraction) -> Value;

fn discrete(values: &Vector, sorted: &[u32], fraction: &Fraction) -> Value {
    let (whole, rest) = fraction.times(sorted.len());
    values.value(sorted[whole.saturating_sub(rest.numerator.is_zero().into())] as usize)
}

fn interpolated(values: &Vector, sorted: &[u32], fraction: &Fraction) -> Value {
    let (whole, rest) = fraction.times(sorted.len() - 1);
    let low = values.value(sorted[whole] as usize);
    if rest.numerator.is_zero() {
        return low;
    }
    match (low, values.value(sorted[whole + 1] as usize)) {
        (Value::Float(low), Value::Float(high)) if low == high => Value::Float(low),
        (Value::Float(low), Value::Float(high)) => {
            let complement =
                Fraction { numerator: &rest.denominator - &rest.numerator, denominator: rest.denominator.clone() };
            Value::Float(low * complement.to_float() + high * rest.to_float())
        }
        (Value::Numeric(low), Value::Numeric(high)) => rest.between(low, high),
        (Value::BigNumeric(low), Value::BigNumeric(high)) => rest.between(low, high),
        (_, high) => high,
    }
}

async fn percentiles<'a>(call: &'a WindowCall<'a>, pick: Picker) -> Result<Cursor<'a>> {
    let Some(fraction) = Fraction::of(&call.args[1].value(0)) else {
        fail!("The second argument to the function {} must be in [0, 1]", call.function.name());
    };
    let (values, starts, ty) = (&call.args[0], &call.partitions.starts, call.function.result());
    let mut sorted = Grouped { offsets: starts.clone(), ..Grouped::whole(values.len(), call.task).await? };
    let key = SortKey { values: values.clone(), direction: Direction::ASCENDING };
    sorted.sort(&[key], 0..values.len(), call.task).await?;
    let faults = values.faults().relocate(|row| Some(starts.partition_point(|start| *start as usize <= row) - 1));
    let is_ignored = |row: &u32| call.ignores_nulls() && values.is_null(*row as usize);
    Ok(Box::new(move |rows| {
        let numbers = call.partitions.map(rows, |at| at.partition_number as u32);
        let covered: Vec<u32> = (numbers[0]..=numbers[numbers.len() - 1]).collect();
        let mut results = Results::new(ty, covered.len());
        for number in covered.iter().map(|number| *number as usize) {
            let rows = &sorted.rows[starts[number] as usize..starts[number + 1] as usize];
            let rows = &rows[rows.partition_point(is_ignored)..];
            results.push(Ok(if rows.is_empty() { Value::Null } else { pick(values, rows, &fraction) }));
        }
        let places: Vec<u32> = numbers.iter().map(|number| number - covered[0]).collect();
        Ok(results.finish().with_faults(faults.take(&covered)).take(&places))
    }))
}
