//! BigQuery's schedule text, such as `every 6 hours` or `1st,3rd monday of month 15:30`. All of it is in UTC.

use tabquery_columns::{Error, MICROS_PER_DAY, Result};
use tabquery_functions::civil::{self, HOUR, MINUTE, MONTHS, WEEKDAYS};

const SHORTEST_INTERVAL: i64 = 5 * MINUTE;
/// The longest wait for a day that exists, such as a fifth Monday of February.
const LONGEST_SEARCH_DAYS: i64 = 41 * 366;
const ANY: u32 = u32::MAX;

#[derive(Debug, PartialEq)]
pub enum Pattern {
    OnDemand,
    /// Counted from the schedule's start.
    Every(i64),
    /// Counted from `from` each day, until `to`, which may be on the next day.
    Within {
        step: i64,
        from: i64,
        to: i64,
    },
    /// Each set has a bit for each member, counted from 0.
    Days {
        weeks: u32,
        weekdays: u32,
        days: u32,
        months: u32,
        time: i64,
    },
}

fn time_of(text: &str) -> Option<i64> {
    let (hour, minute) = text.split_once(':')?;
    civil::time_from_parts(hour.parse().ok()?, minute.parse().ok()?, 0)
}

fn set_of(list: &str, member: &dyn Fn(&str) -> Option<usize>) -> Option<u32> {
    list.split(',').try_fold(0, |set, word| Some(set | 1 << member(word)?))
}

fn named(names: &[&str], word: &str) -> Option<usize> {
    names.iter().position(|name| word.len() >= 3 && name.to_lowercase().starts_with(word))
}

fn interval(count: &str, unit: &str, rest: &[&str]) -> Option<Pattern> {
    let unit = match unit.trim_end_matches('s') {
        "min" | "minute" => MINUTE,
        "hour" => HOUR,
        _ => return None,
    };
    let step = i64::from(count.parse::<u16>().ok()?) * unit;
    match rest {
        [] => Some(Pattern::Every(step)),
        ["synchronized"] => Some(Pattern::Within { step, from: 0, to: MICROS_PER_DAY - 1 }),
        ["from", from, "to", to] => Some(Pattern::Within { step, from: time_of(from)?, to: time_of(to)? }),
        _ => None,
    }
}

fn calendar(mut words: &[&str]) -> Option<Pattern> {
    let time = words.last().and_then(|last| time_of(last));
    words = &words[..words.len() - usize::from(time.is_some())];
    let (words, months) = match words {
        [words @ .., "of", "month"] => (words, ANY),
        [words @ .., "of", "quarter"] => (words, 0b001_001_001_001),
        [words @ .., "of", list] => (words, set_of(list, &|word| named(&MONTHS, word))?),
        _ => (words, ANY),
    };
    let weekdays = |list: &str| set_of(list, &|word| named(&WEEKDAYS, word));
    let ordinal = |word: &str| {
        let ordinals = ["1st", "2nd", "3rd", "4th", "5th", "first", "second", "third", "fourth", "fifth"];
        ordinals.iter().position(|ordinal| *ordinal == word).map(|at| at % 5)
    };
    let day_of_month = |word: &str| word.parse::<usize>().ok()?.checked_sub(1).filter(|day| *day < 31);
    let (weeks, weekdays, days) = match words {
        ["every", "day"] => (ANY, ANY, ANY),
        ["every", list] => (ANY, weekdays(list)?, ANY),
        [weeks, list] => (set_of(weeks, &ordinal)?, weekdays(list)?, ANY),
        [days] => (ANY, ANY, set_of(days, &day_of_month)?),
        _ => return None,
    };
    Some(Pattern::Days { weeks, weekdays, days, months, time: time.unwrap_or(0) })
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Pattern> {
        let tidy = text.to_lowercase().split(',').map(str::trim).collect::<Vec<_>>().join(",");
        let pattern = match &tidy.split_whitespace().collect::<Vec<_>>()[..] {
            ["on", "demand"] => Some(Pattern::OnDemand),
            ["every", "hour"] => Some(Pattern::Every(HOUR)),
            ["every", count, unit, rest @ ..] if count.parse::<u64>().is_ok() => interval(count, unit, rest),
            words => calendar(words).filter(|pattern| pattern.next_after(0, 0).is_some()),
        };
        match pattern {
            Some(Pattern::Every(step) | Pattern::Within { step, .. }) if step < SHORTEST_INTERVAL => {
                Err(Error::invalid("A schedule's shortest interval is 5 minutes"))
            }
            Some(pattern) => Ok(pattern),
            None => Err(Error::invalid(format!(
                "Invalid schedule \"{text}\". Write it like \"every 6 hours\", \"every day 09:00\", \"every mon,thu 23:30\", \
                 \"1,15 of month 06:00\", \"1st monday of jan,jul 15:30\" or \"on demand\"."
            ))),
        }
    }

    /// The first time later than `time`, for a schedule that starts at `start`.
    pub fn next_after(&self, time: i64, start: i64) -> Option<i64> {
        let today = time.div_euclid(MICROS_PER_DAY);
        let next_step = |start: i64, step: i64| time + step - (time - start).rem_euclid(step);
        match *self {
            Pattern::OnDemand => None,
            Pattern::Every(step) => Some(next_step(start, step)),
            Pattern::Within { step, from, to } => (today - 1..=today + 1).find_map(|day| {
                let first = day * MICROS_PER_DAY + from;
                Some(next_step(first, step).max(first))
                    .filter(|next| next - first <= (to - from).rem_euclid(MICROS_PER_DAY))
            }),
            Pattern::Days { weeks, weekdays, days, months, time: of_day } => {
                let matches = |date: &i64| {
                    let (_, month, day) = civil::date_parts(*date);
                    let members = [
                        (weeks, (day - 1) / 7),
                        (weekdays, civil::weekday(*date)),
                        (days, day - 1),
                        (months, month - 1),
                    ];
                    members.iter().all(|(set, member)| set >> member & 1 == 1)
                };
                let dates = (today..today + LONGEST_SEARCH_DAYS).filter(matches);
                dates.map(|date| date * MICROS_PER_DAY + of_day).find(|next| *next > time)
            }
        }
        .filter(|next| civil::is_moment(*next))
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;
    use tabquery_functions::text::{parse_datetime, write_datetime, written};

    /// From Wednesday 2024-01-31 12:10.
    fn next_three(text: &str) -> String {
        let (pattern, start) = (Pattern::parse(text).unwrap(), parse_datetime(b"2024-01-31 12:10:00").unwrap());
        let times = std::iter::successors(Some(start), |time| pattern.next_after(*time, start)).skip(1).take(3);
        times.map(|time| written(|out| write_datetime(out, time))[5..16].to_string()).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn each_form_gives_its_times() {
        for (text, expected) in [
            ("every 6 hours", "01-31 18:10, 02-01 00:10, 02-01 06:10"),
            ("every 30 minutes synchronized", "01-31 12:30, 01-31 13:00, 01-31 13:30"),
            ("every 2 hours from 23:00 to 02:00", "01-31 23:00, 02-01 01:00, 02-01 23:00"),
            ("Every Day 09:00", "02-01 09:00, 02-02 09:00, 02-03 09:00"),
            ("every wed, fri of jan,jun 13:15", "01-31 13:15, 06-05 13:15, 06-07 13:15"),
            ("1st,3rd monday of month 15:30", "02-05 15:30, 02-19 15:30, 03-04 15:30"),
            ("first sunday of quarter 00:00", "04-07 00:00, 07-07 00:00, 10-06 00:00"),
            ("1,31 of month 06:00", "02-01 06:00, 03-01 06:00, 03-31 06:00"),
            ("on demand", ""),
        ] {
            assert_eq!(next_three(text), expected, "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in
            ["", "0 9 * * *", "every 4 minutes", "every 0 hours", "every day 25:00", "30 of feb", "every blursday"]
        {
            assert!(Pattern::parse(text).is_err(), "{text}");
        }
    }
}
