//! INTERVAL values: their limits, and how they are made from counts of date parts.

use crate::civil::HOUR;
use crate::keyword::Part;
use tabquery_columns::Interval;

const MAX_MONTHS: u128 = 12 * 10_000;
const MAX_DAYS: u128 = 366 * 10_000;
const MAX_MICROS: u128 = 24 * MAX_DAYS * HOUR as u128;

/// An interval with these parts, if each is within about 10,000 years.
pub fn checked(months: i128, days: i128, micros: i128) -> Option<Interval> {
    let fits = months.unsigned_abs() <= MAX_MONTHS && days.unsigned_abs() <= MAX_DAYS;
    let interval = Interval { months: months as i32, days: days as i32, micros: micros as i64 };
    (fits && micros.unsigned_abs() <= MAX_MICROS).then_some(interval)
}

/// The months, days and microseconds, wide enough to compute with.
pub fn parts(interval: Interval) -> [i128; 3] {
    [interval.months.into(), interval.days.into(), interval.micros.into()]
}

/// The interval of `parts / divisor`, which must not be zero. What is left of a month passes on as
/// 30 days, and of a day as 24 hours.
pub fn quotient([months, days, micros]: [i128; 3], divisor: i128) -> Option<Interval> {
    let days = days + months % divisor * 30;
    let micros = micros + days % divisor * 24 * i128::from(HOUR);
    checked(months / divisor, days / divisor, micros / divisor)
}

/// `count` times `part`, as months, days and microseconds.
pub(crate) fn counted(count: i64, part: Part) -> [i128; 3] {
    let count = i128::from(count);
    match part {
        Part::Day => [0, count, 0],
        Part::Week(_) => [0, 7 * count, 0],
        _ => [count * i128::from(part.months().unwrap_or(0)), 0, count * i128::from(part.micros().unwrap_or(0))],
    }
}

/// The interval that several [`counted`] parts add up to.
pub(crate) fn sum(terms: impl IntoIterator<Item = [i128; 3]>) -> Option<Interval> {
    let add = |total: [i128; 3], term: [i128; 3]| [total[0] + term[0], total[1] + term[1], total[2] + term[2]];
    let [months, days, micros] = terms.into_iter().fold([0; 3], add);
    checked(months, days, micros)
}
