//! DATE, TIME, DATETIME and TIMESTAMP in their canonical formats.

use super::{Cursor, write_padded};
use crate::Zone;
use crate::civil::{self, MINUTE, SECOND};
use crate::zone::parse_offset;
use tabquery_columns::MICROS_PER_DAY;

/// Takes years 0 and 10000, in which a timestamp's local date can fall.
#[inline]
fn read_date(cursor: &mut Cursor) -> Option<i64> {
    if let Some((full, rest)) = cursor.0.split_first_chunk()
        && let Some(days) = full_date(full)
    {
        cursor.0 = rest;
        return Some(days);
    }
    checked_date(cursor.number(4, 5)?, number_after(cursor, b'-')?, number_after(cursor, b'-')?)
}

#[inline(always)]
fn checked_date(year: i64, month: i64, day: i64) -> Option<i64> {
    let is_valid = year <= 10_000 && (1..=12).contains(&month) && day >= 1 && day <= civil::days_in_month(year, month);
    is_valid.then(|| civil::days_of(year, month, day))
}

/// Exactly `YYYY-MM-DD`, where the year may be 0. It makes no call, and so suits a hot loop.
#[inline(always)]
pub fn full_date(text: &[u8; 10]) -> Option<i64> {
    let [high @ b'0'..=b'9', low @ b'0'..=b'9', rest @ ..] = text else { return None };
    let [year, month, day] = three_pairs(rest, b'-')?;
    checked_date(i64::from(high - b'0') * 1000 + i64::from(low - b'0') * 100 + year, month, day)
}

/// As [`full_date`], for `YYYY-MM-DD HH:MM:SS` with a space or a `T`.
#[inline(always)]
pub fn full_datetime(text: &[u8; 19]) -> Option<i64> {
    let [hour, minute, second] = three_pairs(&text[11..], b':').filter(|_| matches!(text[10], b' ' | b'T'))?;
    Some(full_date(text.first_chunk()?)? * MICROS_PER_DAY + civil::time_from_parts(hour, minute, second)?)
}

fn number_after(cursor: &mut Cursor, mark: u8) -> Option<i64> {
    cursor.expect(mark).and_then(|()| cursor.number(1, 2))
}

/// Three numbers of two digits with `mark` between them, read as one word.
#[inline(always)]
fn three_pairs(text: &[u8], mark: u8) -> Option<[i64; 3]> {
    let digits =
        u64::from_le_bytes(*text.first_chunk()?) ^ u64::from_le_bytes([b'0', b'0', mark, b'0', b'0', mark, b'0', b'0']);
    // Adding these sets the top bit of a digit above 9, and of a mark that differs.
    let is_exact = (digits | digits.wrapping_add(0x7676_7f76_767f_7676)) & 0x8080_8080_8080_8080 == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    is_exact.then(|| [0, 24, 48].map(|shift| (pairs >> shift & 0xff) as i64))
}

/// A leap second is read as the start of the next minute.
#[inline]
fn read_time(cursor: &mut Cursor) -> Option<i64> {
    let [hour, minute, second] = match three_pairs(cursor.0, b':') {
        Some(parts) => {
            cursor.take(8);
            parts
        }
        None => [cursor.number(1, 2)?, number_after(cursor, b':')?, number_after(cursor, b':')?],
    };
    let micros = if cursor.eat(b'.') { cursor.micros(6)? } else { 0 };
    let start = civil::time_from_parts(hour, minute, second.min(59))?;
    (second <= 60).then_some(start + if second == 60 { SECOND } else { micros })
}

#[inline]
fn read_datetime(cursor: &mut Cursor) -> Option<i64> {
    let midnight = read_date(cursor)? * MICROS_PER_DAY;
    let [b' ' | b'T' | b't', b'0'..=b'9', ..] = cursor.0 else { return Some(midnight) };
    cursor.next_byte();
    Some(midnight + read_time(cursor)?)
}

#[inline]
fn whole(text: &[u8], read: impl Fn(&mut Cursor) -> Option<i64>) -> Option<i64> {
    let mut cursor = Cursor(text);
    read(&mut cursor).filter(|_| cursor.is_done())
}

/// `YYYY-[M]M-[D]D`.
#[inline]
pub fn parse_date(text: &[u8]) -> Option<i64> {
    whole(text, read_date).filter(|days| civil::is_date(*days))
}

/// `[H]H:[M]M:[S]S[.F]`.
pub fn parse_time(text: &[u8]) -> Option<i64> {
    whole(text, read_time).map(|micros| micros % MICROS_PER_DAY)
}

/// A date, and optionally a space or `T` and a time.
#[inline]
pub fn parse_datetime(text: &[u8]) -> Option<i64> {
    whole(text, read_datetime).filter(|micros| civil::is_moment(*micros))
}

/// A datetime, and optionally `Z`, an offset or a zone's name to use in place of `zone`.
#[inline]
pub fn parse_timestamp(text: &[u8], zone: &Zone) -> Option<i64> {
    let mut cursor = Cursor(text);
    let local = read_datetime(&mut cursor)?;
    let timestamp = match cursor.0 {
        [] => zone.to_timestamp(local),
        b"Z" | b"z" | b" UTC" => local,
        [b' ', name @ ..] => Zone::find(name)?.to_timestamp(local),
        offset => local - parse_offset(offset)?,
    };
    civil::is_moment(timestamp).then_some(timestamp)
}

#[inline]
pub fn write_date(out: &mut Vec<u8>, days: i64) {
    let (year, month, day) = civil::date_parts(days);
    write_padded(out, year / 100, 2);
    write_pairs(out, [year % 100, month, day], b'-');
}

/// The opposite of [`three_pairs`].
#[inline(always)]
fn write_pairs(out: &mut Vec<u8>, [first, second, third]: [i64; 3], mark: u8) {
    let pairs = (first | second << 24 | third << 48) as u64;
    let tens = pairs.wrapping_mul(103) >> 10 & 0x000f_0000_0f00_000f;
    let zeros = u64::from_le_bytes([b'0', b'0', mark, b'0', b'0', mark, b'0', b'0']);
    out.extend_from_slice(&(tens | pairs.wrapping_sub(10 * tens) << 8 | zeros).to_le_bytes());
}

/// Writes no, three or six digits after the second.
pub fn write_time(out: &mut Vec<u8>, micros: i64) {
    let (hour, minute, second, micros) = civil::time_parts(micros);
    write_pairs(out, [hour, minute, second], b':');
    write_fraction(out, micros);
}

pub(super) fn write_fraction(out: &mut Vec<u8>, micros: i64) {
    if micros != 0 {
        out.push(b'.');
        if micros % 1000 == 0 { write_padded(out, micros / 1000, 3) } else { write_padded(out, micros, 6) }
    }
}

fn write_joined(out: &mut Vec<u8>, micros: i64, separator: u8) {
    let (date, time) = civil::split(micros);
    write_date(out, date);
    out.push(separator);
    write_time(out, time);
}

/// With a space between the date and the time.
pub fn write_datetime(out: &mut Vec<u8>, micros: i64) {
    write_joined(out, micros, b' ');
}

/// With a `T` between the date and the time.
pub fn write_iso_datetime(out: &mut Vec<u8>, micros: i64) {
    write_joined(out, micros, b'T');
}

/// The local time and its offset, such as `2024-01-31 13:05:00+00`.
pub fn write_timestamp(out: &mut Vec<u8>, timestamp: i64, zone: &Zone) {
    // An offset is shown in whole minutes, so the time shown has to agree with that.
    let offset = zone.offset_at(timestamp) / MINUTE * MINUTE;
    write_datetime(out, timestamp + offset);
    write_offset(out, offset, (offset % civil::HOUR != 0).then_some(":"));
}

/// The sign and hours of an offset, then its minutes if there is a separator for them.
pub fn write_offset(out: &mut Vec<u8>, offset: i64, separator: Option<&str>) {
    out.push(if offset < 0 { b'-' } else { b'+' });
    write_padded(out, offset.abs() / civil::HOUR, 2);
    if let Some(separator) = separator {
        out.extend(separator.bytes());
        write_padded(out, offset.abs() / MINUTE % 60, 2);
    }
}
