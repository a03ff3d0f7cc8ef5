//! The proleptic Gregorian calendar in integer arithmetic. A date is a count of days since 1970-01-01.
//!
//! Dates far outside years 1 to 9999 give meaningless answers, but never a panic.

use crate::small_ints;
use tabquery_columns::{MICROS_PER_DAY, Type};

pub const MIN_DATE: i64 = -719_162;
pub const MAX_DATE: i64 = 2_932_896;
/// The limits of DATETIME and TIMESTAMP.
pub const MIN_MICROS: i64 = MIN_DATE * MICROS_PER_DAY;
pub const MAX_MICROS: i64 = (MAX_DATE + 1) * MICROS_PER_DAY - 1;

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;

pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// Counting from the 1st of March of the year -400 keeps every date positive and ends years on leap days.
const SHIFT_YEARS: i64 = 400;
const SHIFT_DAYS: i64 = 719_468 + 146_097;

pub fn is_date(days: i64) -> bool {
    (MIN_DATE..=MAX_DATE).contains(&days)
}

/// Whether a DATETIME or TIMESTAMP is in range.
pub fn is_moment(micros: i64) -> bool {
    (MIN_MICROS..=MAX_MICROS).contains(&micros)
}

/// Whether `value` is a DATE, TIME, DATETIME or TIMESTAMP, as `ty` says.
#[inline]
pub fn is_in_range(ty: &Type, value: i64) -> bool {
    match ty {
        Type::Date => is_date(value),
        Type::Time => (0..MICROS_PER_DAY).contains(&value),
        _ => is_moment(value),
    }
}

/// The year, month and day, by the method of Neri and Schneider.
#[inline]
pub fn date_parts(days: i64) -> (i64, i64, i64) {
    let quarter_days = (days.wrapping_add(SHIFT_DAYS) as u32 & 0x00ff_ffff) * 4 + 3;
    let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
    let (year, day_of_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
    let scaled = 2141 * day_of_year + 197_913;
    let is_next_year = u32::from(day_of_year >= 306);
    let (month, day) = ((scaled >> 16) - 12 * is_next_year, (scaled & 0xffff) / 2141 + 1);
    (i64::from(year + is_next_year) - SHIFT_YEARS, month.into(), day.into())
}

/// The date of parts that are known to be valid.
#[inline]
pub fn days_of(year: i64, month: i64, day: i64) -> i64 {
    let is_early = u32::from(month < 3);
    let year = (year.wrapping_add(SHIFT_YEARS) as u32).wrapping_sub(is_early) & 0xffff;
    let month = (month as u32 & 15) + 12 * is_early;
    i64::from(1461 * year / 4 - year / 100 + year / 400 + (979 * month - 2919) / 32) + day - 1 - SHIFT_DAYS
}

/// The date with these parts, if there is one.
#[inline]
pub fn date_from_parts(year: i64, month: i64, day: i64) -> Option<i64> {
    let is_valid = (1..=9999).contains(&year) && (1..=12).contains(&month) && day >= 1;
    (is_valid && day <= days_in_month(year, month)).then(|| days_of(year, month, day))
}

/// The time of day with these parts, if there is one.
#[inline]
pub fn time_from_parts(hour: i64, minute: i64, second: i64) -> Option<i64> {
    let is_valid = (0..24).contains(&hour) && (0..60).contains(&minute) && (0..60).contains(&second);
    is_valid.then(|| hour * HOUR + minute * MINUTE + second * SECOND)
}

#[inline]
pub fn days_in_month(year: i64, month: i64) -> i64 {
    // Two bits for each month, and no branch, as the months of a column come in no order.
    let year = year.wrapping_add(SHIFT_YEARS) as u32;
    let is_leap = year & if year.is_multiple_of(25) { 15 } else { 3 } == 0;
    28 + i64::from((0x03bb_eecc | u32::from(is_leap) << 4) >> (2 * (month as u32 & 15)) & 3)
}

/// `micros.div_euclid(unit)` for a moment and a unit of a minute or more, in a form that has SIMD. Without their common
/// factors of two, both are small enough.
#[inline(always)]
pub fn whole_units(micros: i64, unit: i64) -> i64 {
    let twos = unit.trailing_zeros();
    small_ints::from_float(small_ints::floor_quotient(small_ints::to_float(micros >> twos), (unit >> twos) as f64))
}

/// The date and the time of day.
#[inline]
pub fn split(micros: i64) -> (i64, i64) {
    (micros.div_euclid(MICROS_PER_DAY), micros.rem_euclid(MICROS_PER_DAY))
}

/// The hour, minute, second and microsecond of a time of day.
#[inline]
pub fn time_parts(micros: i64) -> (i64, i64, i64, i64) {
    let seconds = (micros / SECOND) as u32;
    ((seconds / 3600).into(), (seconds / 60 % 60).into(), (seconds % 60).into(), micros % SECOND)
}

/// The day of the week, where Sunday is 0.
#[inline]
pub fn weekday(days: i64) -> i64 {
    ((days.wrapping_add(SHIFT_DAYS + 3) as u32) % 7).into()
}

/// The last date, up to this one, that falls on `first_day`.
#[inline]
pub fn week_start(days: i64, first_day: i64) -> i64 {
    days.wrapping_sub(weekday(days.wrapping_sub(first_day)))
}

/// The day of the year, from 1.
#[inline]
pub fn day_of_year(days: i64) -> i64 {
    days.wrapping_sub(days_of(date_parts(days).0, 1, 0))
}

/// The week of the year. Days before its first `first_day` are in week 0.
#[inline]
pub fn week_of_year(days: i64, first_day: i64) -> i64 {
    day_of_year(days).wrapping_add(6 - weekday(days.wrapping_sub(first_day))) / 7
}

/// The ISO 8601 year and week.
#[inline]
pub fn iso_week(days: i64) -> (i64, i64) {
    let thursday = week_start(days, 1).wrapping_add(3);
    (date_parts(thursday).0, day_of_year(thursday).wrapping_add(6) / 7)
}

/// The Monday on which an ISO 8601 year starts.
pub fn iso_year_start(year: i64) -> i64 {
    week_start(days_of(year, 1, 4), 1)
}

/// The same day of another month, or that month's last day if it is shorter.
#[inline]
pub fn add_months(days: i64, months: i64) -> Option<i64> {
    let (year, month, day) = date_parts(days);
    let total = u32::try_from((year * 12 + month - 1).checked_add(months)?).ok()?;
    let (year, month) = (i64::from(total / 12), i64::from(total % 12 + 1));
    (1..=9999).contains(&year).then(|| days_of(year, month, day.min(days_in_month(year, month))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_agree_with_jiff() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for days in (MIN_DATE..=MAX_DATE).step_by(97).chain([MAX_DATE]).chain(11_000..12_500) {
            let date = epoch + jiff::Span::new().days(days);
            let (year, month, day) = (date.year().into(), date.month().into(), date.day().into());
            assert_eq!(date_parts(days), (year, month, day));
            assert_eq!(date_from_parts(year, month, day), Some(days));
            assert_eq!(days_in_month(year, month), date.days_in_month().into());
            assert_eq!(weekday(days), date.weekday().to_sunday_zero_offset().into());
            assert_eq!(iso_week(days), (date.iso_week_date().year().into(), date.iso_week_date().week().into()));
        }
    }

    proptest::proptest! {
        #[test]
        fn whole_units_are_exact_at_their_edges(micros in MIN_MICROS - MICROS_PER_DAY..MAX_MICROS + MICROS_PER_DAY) {
            for unit in [MINUTE, HOUR, MICROS_PER_DAY] {
                let start = micros - micros.rem_euclid(unit);
                for at in [micros, start - 1, start, start + 1] {
                    assert_eq!(whole_units(at, unit), at.div_euclid(unit));
                }
            }
        }
    }
}
