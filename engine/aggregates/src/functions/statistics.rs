//! Variance, covariance and correlation, from running means and centred sums of products.

use super::prelude::*;
use tabquery_columns::{Data, i256};
use tabquery_functions::decimal::Decimal;

const VAR_SAMP: Declaration = Declaration {
    names: &["VAR_SAMP", "VARIANCE"],
    doc: "The variance of a sample; NULL for fewer than two values.",
    signatures: &["FLOAT64|NUMERIC|BIGNUMERIC -> FLOAT64"],
    examples: &[("(SELECT VAR_SAMP(x) FROM UNNEST([1, 3, 5]) x)", "4.0")],
    clauses: &[Clause::Distinct, Clause::Window],
    nulls: Nulls::Ignored,
    body: Body::Streaming(|function| statistic(function, |moments| moments.covariance(1.0))),
};

const COVAR_SAMP: Declaration = Declaration {
    names: &["COVAR_SAMP"],
    doc: "The covariance of a sample of pairs, leaving out those with a NULL.",
    signatures: &["FLOAT64|NUMERIC|BIGNUMERIC, FLOAT64|NUMERIC|BIGNUMERIC -> FLOAT64"],
    examples: &[("(SELECT COVAR_SAMP(x, -x) FROM UNNEST([1, 3, 5]) x)", "-4.0")],
    clauses: &[Clause::Window],
    ..VAR_SAMP
};

pub const ALL: &[Declaration] = &[
    VAR_SAMP,
    Declaration {
        names: &["VAR_POP"],
        doc: "The variance of a whole population.",
        examples: &[("(SELECT VAR_POP(x) FROM UNNEST([1, 5]) x)", "4.0")],
        body: Body::Streaming(|function| statistic(function, |moments| moments.covariance(0.0))),
        ..VAR_SAMP
    },
    Declaration {
        names: &["STDDEV_SAMP", "STDDEV"],
        doc: "The standard deviation of a sample; NULL for fewer than two values.",
        examples: &[("(SELECT STDDEV_SAMP(x) FROM UNNEST([1, 3, 5]) x)", "2.0")],
        body: Body::Streaming(|function| statistic(function, |moments| moments.deviation(1.0))),
        ..VAR_SAMP
    },
    Declaration {
        names: &["STDDEV_POP"],
        doc: "The standard deviation of a whole population.",
        examples: &[("(SELECT STDDEV_POP(x) FROM UNNEST([1, 5]) x)", "2.0")],
        body: Body::Streaming(|function| statistic(function, |moments| moments.deviation(0.0))),
        ..VAR_SAMP
    },
    COVAR_SAMP,
    Declaration {
        names: &["COVAR_POP"],
        doc: "The covariance of a whole population of pairs, leaving out those with a NULL.",
        examples: &[("(SELECT COVAR_POP(x, -x) FROM UNNEST([1, 5]) x)", "-4.0")],
        body: Body::Streaming(|function| statistic(function, |moments| moments.covariance(0.0))),
        ..COVAR_SAMP
    },
    Declaration {
        names: &["CORR"],
        doc: "Pearson's correlation of pairs, leaving out those with a NULL.",
        examples: &[("(SELECT CORR(x, -x) FROM UNNEST([1, 3, 5, 7, 9]) x) < -0.999", "true")],
        body: Body::Streaming(|function| statistic(function, Moments::correlation)),
        ..COVAR_SAMP
    },
];

/// A function of one argument sees it as both of a pair.
type Formula = fn(&Moments) -> Option<f64>;

fn statistic(function: &Function, formula: Formula) -> Box<dyn Accumulator> {
    match function.parameters()[0] {
        Type::Numeric => folding(OfDecimals { formula, unit: 10f64.powi(i128::SCALE as i32) }),
        Type::BigNumeric => folding(OfDecimals { formula, unit: 10f64.powi(i256::SCALE as i32) }),
        _ => folding(OfFloats(formula)),
    }
}

/// 2^-600: a side whose squares could overflow is kept multiplied by it.
const SHRINK: f64 = f64::from_bits((1023 - 600) << 52);

#[derive(Clone, Default)]
struct Moments {
    count: f64,
    means: [f64; 2],
    squares: [f64; 2],
    product: f64,
    shrunk: [bool; 2],
}

impl Moments {
    #[inline]
    fn add(&mut self, mut pair: [f64; 2]) {
        for (side, value) in pair.iter_mut().enumerate() {
            if value.abs() > 1e140 || self.shrunk[side] {
                self.shrink(side);
                *value *= SHRINK;
            }
        }
        self.combine(1.0, pair);
    }

    #[cold]
    fn shrink(&mut self, side: usize) {
        if !std::mem::replace(&mut self.shrunk[side], true) {
            self.means[side] *= SHRINK;
            self.squares[side] = self.squares[side] * SHRINK * SHRINK;
            self.product *= SHRINK;
        }
    }

    /// Takes in `count` pairs with the given means, but for their spread around those.
    #[inline]
    fn combine(&mut self, count: f64, means: [f64; 2]) {
        let share = count / (self.count + count);
        let (gaps, weight) = ([means[0] - self.means[0], means[1] - self.means[1]], self.count * share);
        for (side, gap) in gaps.into_iter().enumerate() {
            self.means[side] += gap * share;
            self.squares[side] += gap * weight * gap;
        }
        self.product += gaps[0] * weight * gaps[1];
        self.count += count;
    }

    fn merge(&mut self, mut other: Moments) {
        if other.count == 0.0 {
            return;
        }
        for side in 0..2 {
            if self.shrunk[side] || other.shrunk[side] {
                self.shrink(side);
                other.shrink(side);
            }
            self.squares[side] += other.squares[side];
        }
        self.product += other.product;
        self.combine(other.count, other.means);
    }

    fn restore(&self, side: usize, value: f64) -> f64 {
        if self.shrunk[side] { value / SHRINK } else { value }
    }

    /// `sum` divided by the count less `lost` degrees of freedom; NaN after an infinite value.
    fn per_degree(&self, sum: f64, lost: f64) -> Option<f64> {
        let is_finite = self.means.iter().all(|mean| mean.is_finite());
        (self.count > lost).then(|| if is_finite { sum / (self.count - lost) } else { f64::NAN })
    }

    fn covariance(&self, lost: f64) -> Option<f64> {
        Some(self.restore(0, self.restore(1, self.per_degree(self.product, lost)?)))
    }

    fn deviation(&self, lost: f64) -> Option<f64> {
        Some(self.restore(0, self.per_degree(self.squares[0], lost)?.sqrt()))
    }

    fn correlation(&self) -> Option<f64> {
        self.per_degree(0.0, 1.0)
            .map(|zero| zero + (self.product / self.squares[0].sqrt() / self.squares[1].sqrt()).clamp(-1.0, 1.0))
    }
}

/// Both sides, and the rows in which the second is not NULL.
type Pairs<T> = ([ScalarBuffer<T>; 2], Option<tabquery_columns::NullBuffer>);

fn pairs<T: tabquery_columns::Native>(
    args: &[Vector],
    read: fn(&Vector) -> Result<ScalarBuffer<T>>,
) -> Result<Pairs<T>> {
    let first = read(&args[0])?;
    let second = args.get(1).map_or(Ok(first.clone()), read)?;
    Ok(([first, second], args.get(1).and_then(Vector::logical_nulls)))
}

#[inline]
fn pair_at<T: tabquery_columns::Native>((sides, valid): &Pairs<T>, row: usize) -> Option<[T; 2]> {
    valid.as_ref().is_none_or(|valid| valid.is_valid(row)).then(|| [sides[0][row], sides[1][row]])
}

struct OfFloats(Formula);

impl Fold for OfFloats {
    type Input = Pairs<f64>;
    type State = Moments;

    fn input(&self, args: &[Vector]) -> Result<Pairs<f64>> {
        pairs(args, slots)
    }

    #[inline(always)]
    fn add(&self, moments: &mut Moments, input: &Pairs<f64>, row: usize) {
        pair_at(input, row).into_iter().for_each(|pair| moments.add(pair));
    }

    fn merge(&self, moments: &mut Moments, other: &Moments) {
        moments.merge(other.clone());
    }

    fn finish(&self, moments: &Moments) -> Result<Value> {
        Ok(self.0(moments).into())
    }
}

/// Works on exact distances from the first pair, so that large, close decimals keep their differences.
struct OfDecimals {
    formula: Formula,
    unit: f64,
}

impl OfDecimals {
    fn distances(&self, from: &[i256; 2], to: &[i256; 2]) -> [f64; 2] {
        let magnitude = |units: i256| match units.to_i128().and_then(|units| i64::try_from(units).ok()) {
            Some(small) => small as f64,
            None => {
                let (low, high) = units.to_parts();
                (high + i128::from(low >> 127 == 1)) as f64 * 2f64.powi(128) + low as i128 as f64
            }
        };
        let distance = |side: usize| {
            to[side].checked_sub(from[side]).map_or_else(|| magnitude(to[side]) - magnitude(from[side]), magnitude)
        };
        [distance(0) / self.unit, distance(1) / self.unit]
    }
}

impl Fold for OfDecimals {
    type Input = Pairs<i256>;
    type State = (Option<[i256; 2]>, Moments);

    fn input(&self, args: &[Vector]) -> Result<Pairs<i256>> {
        pairs(args, |values| match values.flatten().data() {
            Data::Numeric(narrow) => Ok(narrow.iter().map(|value| i256::from_i128(*value)).collect()),
            _ => slots(values),
        })
    }

    fn add(&self, (origin, moments): &mut Self::State, input: &Pairs<i256>, row: usize) {
        pair_at(input, row).into_iter().for_each(|pair| moments.add(self.distances(origin.get_or_insert(pair), &pair)));
    }

    fn merge(&self, (origin, moments): &mut Self::State, (other_origin, other): &Self::State) {
        let Some(other_origin) = other_origin else { return };
        let shift = self.distances(origin.get_or_insert(*other_origin), other_origin);
        moments.merge(Moments { means: [other.means[0] + shift[0], other.means[1] + shift[1]], ..other.clone() });
    }

    fn finish(&self, (_, moments): &Self::State) -> Result<Value> {
        Ok((self.formula)(moments).into())
    }
}
