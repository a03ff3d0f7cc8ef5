//! Bare words that stand as arguments, date parts above all, and the sets that signatures accept.

use tabquery_columns::{Error, MICROS_PER_DAY, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    /// Starts on the given day, where Sunday is 0.
    Week(u8),
    IsoWeek,
    Month,
    Quarter,
    Year,
    IsoYear,
    DayOfWeek,
    DayOfYear,
}

impl Part {
    pub fn parse(word: &[u8]) -> Option<Part> {
        Some(match word {
            b"MICROSECOND" => Part::Microsecond,
            b"MILLISECOND" => Part::Millisecond,
            b"SECOND" => Part::Second,
            b"MINUTE" => Part::Minute,
            b"HOUR" => Part::Hour,
            b"DAY" => Part::Day,
            b"WEEK" => Part::Week(0),
            b"ISOWEEK" => Part::IsoWeek,
            b"MONTH" => Part::Month,
            b"QUARTER" => Part::Quarter,
            b"YEAR" => Part::Year,
            b"ISOYEAR" => Part::IsoYear,
            b"DAYOFWEEK" => Part::DayOfWeek,
            b"DAYOFYEAR" => Part::DayOfYear,
            _ => {
                let day = word.strip_prefix(b"WEEK(")?.strip_suffix(b")")?;
                let start = crate::civil::WEEKDAYS.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(day))?;
                Part::Week(start as u8)
            }
        })
    }

    /// The length of a part that always has the same one.
    pub fn micros(self) -> Option<i64> {
        Some(match self {
            Part::Microsecond => 1,
            Part::Millisecond => 1_000,
            Part::Second => 1_000_000,
            Part::Minute => 60_000_000,
            Part::Hour => 3_600_000_000,
            Part::Day => MICROS_PER_DAY,
            Part::Week(_) | Part::IsoWeek => 7 * MICROS_PER_DAY,
            _ => return None,
        })
    }

    /// The length of a part that is a whole number of months.
    pub fn months(self) -> Option<i64> {
        match self {
            Part::Month => Some(1),
            Part::Quarter => Some(3),
            Part::Year => Some(12),
            _ => None,
        }
    }
}

/// Each set's name and members, which may be other sets. A `_STEP` follows `INTERVAL n`, a `_UNIT`
/// is a period, and a `_PART` is what EXTRACT takes.
pub const SETS: &[(&str, &str)] = &[
    ("TIME_STEP", "TIME_UNIT"),
    ("DATE_STEP", "DAY WEEK MONTH QUARTER YEAR"),
    ("DATETIME_STEP", "TIME_UNIT DATE_STEP"),
    ("TIMESTAMP_STEP", "TIME_UNIT DAY"),
    ("TIME_UNIT", "MICROSECOND MILLISECOND SECOND MINUTE HOUR"),
    ("TIMESTAMP_UNIT", "TIME_UNIT DAY"),
    ("LONG_UNIT", "WEEK WEEK(weekday) ISOWEEK MONTH QUARTER YEAR ISOYEAR"),
    ("DATE_UNIT", "DAY LONG_UNIT"),
    ("DATETIME_UNIT", "TIME_UNIT DATE_UNIT"),
    ("INTERVAL_UNIT", "TIME_UNIT DATE_STEP"),
    ("DATE_PART", "DATE_UNIT DAYOFWEEK DAYOFYEAR"),
    ("DATETIME_PART", "TIME_UNIT DATE_PART"),
    ("INTERVAL_PART", "TIME_UNIT DAY MONTH YEAR"),
    ("WHOLE_DATE", "DATE"),
    ("WHOLE_TIME", "TIME"),
    ("WHOLE_DATETIME", "DATETIME"),
    ("NORMAL_FORM", "NFC NFKC NFD NFKD"),
];

pub fn is_set(name: &str) -> bool {
    SETS.iter().any(|(set, _)| *set == name)
}

pub fn is_member(set: &str, word: &str) -> bool {
    match SETS.iter().find(|(name, _)| *name == set) {
        Some((_, members)) => members.split(' ').any(|member| is_member(member, word)),
        None if set == "WEEK(weekday)" => word.starts_with("WEEK(") && Part::parse(word.as_bytes()).is_some(),
        None => set == word,
    }
}

/// The error for a keyword that no signature of `function` takes.
pub fn refusal(function: &str, word: &str, operand: &Type) -> Error {
    Error::query(if function.starts_with("NORMALIZE") {
        format!("Invalid normalize mode: {word}")
    } else if !SETS.iter().any(|(set, _)| is_member(set, word)) && word != "NANOSECOND" {
        format!("A valid date part name is required but found {word}")
    } else if function == "EXTRACT" {
        format!("EXTRACT from {operand} does not support the {word} date part")
    } else {
        format!("{function} does not support the {word} date part when the argument is {operand} type")
    })
}
