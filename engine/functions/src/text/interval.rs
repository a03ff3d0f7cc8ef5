//! INTERVAL as text: the canonical `Y-M D H:M:S.F`, its parts, and ISO 8601 durations.

use super::temporal::write_fraction;
use super::{Cursor, write_int};
use crate::civil::{HOUR, MINUTE, SECOND};
use crate::decimal::Decimal;
use crate::interval::{counted, sum};
use crate::keyword::Part;
use tabquery_columns::Interval;

/// The fields in order, each with the character that comes before it.
const FIELDS: [(Part, u8); 6] = [
    (Part::Year, b' '),
    (Part::Month, b'-'),
    (Part::Day, b' '),
    (Part::Hour, b' '),
    (Part::Minute, b':'),
    (Part::Second, b':'),
];

/// Any run of two or more fields that its punctuation identifies, or an ISO 8601 duration.
pub fn parse_interval(text: &[u8]) -> Option<Interval> {
    if let Some(duration) = text.strip_prefix(b"P") {
        return parse_duration(Cursor(duration));
    }
    let runs = [(0, 5), (0, 4), (0, 3), (0, 2), (0, 1), (1, 5), (1, 4), (1, 3), (2, 5), (2, 4), (3, 5)];
    runs.into_iter().find_map(|(first, last)| parse_fields(text, &FIELDS[first..=last]))
}

/// The text of `INTERVAL '…' from TO to`, where both are the same for a single part.
pub fn parse_interval_parts(text: &[u8], from: Part, to: Part) -> Option<Interval> {
    if from == to {
        return parse_fields(text, &[(from, b' ')]);
    }
    let position = |part| FIELDS.iter().position(|(field, _)| *field == part);
    parse_fields(text, FIELDS.get(position(from)?..=position(to)?).filter(|fields| !fields.is_empty())?)
}

fn parse_fields(text: &[u8], fields: &[(Part, u8)]) -> Option<Interval> {
    let (mut cursor, mut sign, mut terms) = (Cursor(text), 1, Vec::new());
    for (at, (part, separator)) in fields.iter().enumerate() {
        if at > 0 {
            cursor.expect(*separator)?;
        }
        if at == 0 || *separator == b' ' {
            sign = cursor.sign().unwrap_or(1);
        }
        let is_bare_fraction = *part == Part::Second && at == 0 && cursor.peek() == Some(b'.');
        terms.push(counted(sign * cursor.number(usize::from(!is_bare_fraction), 18)?, *part));
        if *part == Part::Second && cursor.eat(b'.') {
            terms.push(counted(sign * cursor.micros(6)?, Part::Microsecond));
        }
    }
    sum(terms).filter(|_| cursor.is_done())
}

fn parse_duration(mut cursor: Cursor) -> Option<Interval> {
    let (mut is_time, mut terms) = (false, Vec::new());
    cursor.peek()?;
    while !cursor.is_done() {
        if !is_time && cursor.eat(b'T') {
            is_time = true;
            continue;
        }
        let sign = if cursor.eat(b'-') { -1 } else { 1 };
        let count = sign * cursor.number(1, 18)?;
        if cursor.eat(b'.') || cursor.eat(b',') {
            terms.push(counted(sign * cursor.micros(6).filter(|_| cursor.peek() == Some(b'S'))?, Part::Microsecond));
        }
        let part = match (is_time, cursor.next_byte()?) {
            (false, b'Y') => Part::Year,
            (false, b'M') => Part::Month,
            (false, b'W') => Part::Week(0),
            (false, b'D') => Part::Day,
            (true, b'H') => Part::Hour,
            (true, b'M') => Part::Minute,
            (true, b'S') => Part::Second,
            _ => return None,
        };
        terms.push(counted(count, part));
    }
    sum(terms)
}

pub fn write_interval(out: &mut Vec<u8>, interval: Interval) {
    let (months, micros) = (i64::from(interval.months).abs(), interval.micros.saturating_abs());
    let values =
        [months / 12, months % 12, interval.days.into(), micros / HOUR, micros / MINUTE % 60, micros / SECOND % 60];
    for ((part, separator), value) in FIELDS.into_iter().zip(values) {
        out.extend((part != Part::Year).then_some(separator));
        let is_negative = part == Part::Year && interval.months < 0 || part == Part::Hour && interval.micros < 0;
        out.extend(is_negative.then_some(b'-'));
        write_int(out, value);
    }
    write_fraction(out, micros % SECOND);
}

/// Writes an ISO 8601 duration.
pub fn write_duration(out: &mut Vec<u8>, interval: Interval) {
    let (months, micros) = (i64::from(interval.months), interval.micros);
    let counts = [months / 12, months % 12, interval.days.into(), micros / HOUR, micros / MINUTE % 60];
    out.push(b'P');
    for (count, unit) in counts.into_iter().zip(*b"YMDHM") {
        out.extend((unit == b'H' && micros != 0).then_some(b'T'));
        if count != 0 || unit == b'Y' && interval == Interval::default() {
            write_int(out, count);
            out.push(unit);
        }
    }
    if micros % MINUTE != 0 {
        i128::from(micros % MINUTE * 1000).write(out);
        out.push(b'S');
    }
}
