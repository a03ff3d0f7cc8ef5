//! Dates and times as files spell them: `2024-01-31`, `31/01/2024`, `31.01.24`, `Jan 31, 2024`, `1:05 PM`.

use tabquery_functions::civil::{MONTHS, date_from_parts, time_from_parts};

/// As in `%y`, two-digit years from this one on are in the 1900s.
const FIRST_YEAR_OF_LAST_CENTURY: i64 = 69;

/// A date, perhaps with a time of day and a zone.
pub struct Moment<'a> {
    pub days: i64,
    pub micros: Option<i64>,
    pub zone: &'a [u8],
    pub has_short_year: bool,
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        self.0 = rest;
        taken
    }

    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(*first)
    }

    /// A number of up to four digits, and how many they were.
    fn number(&mut self) -> Option<(i64, usize)> {
        let digits = self.take_while(u8::is_ascii_digit);
        (1..=4).contains(&digits.len()).then(|| (value_of(digits), digits.len()))
    }

    fn small_number(&mut self) -> Option<i64> {
        self.number().filter(|(_, width)| *width <= 2).map(|(value, _)| value)
    }

    fn two_digits(&mut self) -> Option<i64> {
        self.number().filter(|(_, width)| *width == 2).map(|(value, _)| value)
    }

    fn month_name(&mut self) -> Option<i64> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        let is_named = |name: &&str| {
            (word.len() == 3 || word.len() == name.len() || word.eq_ignore_ascii_case(b"sept"))
                && name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        MONTHS.iter().position(is_named).map(|index| index as i64 + 1)
    }

    fn skip_gap(&mut self) {
        self.take_while(|byte| b" -/.,".contains(byte));
    }

    /// The year with its width, the month and the day.
    fn date(&mut self, is_month_first: bool) -> Option<((i64, usize), i64, i64)> {
        if self.0.first()?.is_ascii_alphabetic() {
            let month = self.month_name()?;
            self.skip_gap();
            let day = self.small_number()?;
            self.skip_gap();
            return Some((self.number()?, month, day));
        }
        let (first, first_width) = self.number()?;
        let mark = self.eat(b"-/. ")?;
        if self.0.trim_ascii_start().first()?.is_ascii_alphabetic() {
            self.skip_gap();
            let month = self.month_name()?;
            self.skip_gap();
            let last = self.number()?;
            return Some(if first_width == 4 { ((first, 4), month, last.0) } else { (last, month, first) });
        }
        let (second, second_width) = self.number().filter(|(_, width)| *width <= 2 && mark != b' ')?;
        self.eat(&[mark])?;
        if first_width == 4 {
            return Some(((first, 4), second, self.small_number()?));
        }
        let year = self.number().filter(|_| first_width <= 2)?;
        // Short forms such as 1.2.10 and 10-11-12 are more often versions and codes.
        if year.1 == 2 && (mark == b'-' || (mark == b'.' && first_width + second_width < 4)) {
            return None;
        }
        // Where dates are written with dots, the day comes first.
        Some(if is_month_first && mark != b'.' { (year, first, second) } else { (year, second, first) })
    }

    fn time(&mut self) -> Option<i64> {
        let mut hour = self.small_number()?;
        self.eat(b":")?;
        let minute = self.two_digits()?;
        let (mut second, mut micros) = (0, 0);
        if self.eat(b":").is_some() {
            second = self.two_digits()?;
            if self.eat(b".").is_some() {
                let digits = self.take_while(u8::is_ascii_digit);
                let (kept, lost) = digits.split_at(digits.len().min(6));
                if kept.is_empty() || lost.iter().any(|digit| *digit != b'0') {
                    return None;
                }
                micros = value_of(kept) * 10_i64.pow(6 - kept.len() as u32);
            }
        }
        if let [half @ (b'a' | b'A' | b'p' | b'P'), b'm' | b'M', rest @ ..] = self.0.trim_ascii_start()
            && matches!(rest, [] | [b' ', ..])
        {
            (1..=12).contains(&hour).then_some(())?;
            hour = hour % 12 + if half.eq_ignore_ascii_case(&b'p') { 12 } else { 0 };
            self.0 = rest;
        }
        Some(time_from_parts(hour, minute, second)? + micros)
    }
}

fn value_of(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |value, digit| value * 10 + (digit - b'0') as i64)
}

/// `is_month_first` decides how `03/04/2024` is read.
pub fn read_moment(text: &[u8], is_month_first: bool) -> Option<Moment<'_>> {
    let mut cursor = Cursor(text);
    let ((year, year_width), month, day) = cursor.date(is_month_first)?;
    let year = match year_width {
        4 => year,
        2 => year + if year < FIRST_YEAR_OF_LAST_CENTURY { 2000 } else { 1900 },
        _ => return None,
    };
    let days = date_from_parts(year, month, day)?;
    let mut micros = None;
    if !cursor.0.is_empty() {
        cursor.eat(b"Tt ,")?;
        cursor.take_while(|byte| *byte == b' ');
        micros = Some(cursor.time()?);
    }
    Some(Moment { days, micros, zone: cursor.0, has_short_year: year_width == 2 })
}

pub fn read_time(text: &[u8]) -> Option<i64> {
    let mut cursor = Cursor(text);
    cursor.time().filter(|_| cursor.0.is_empty())
}
