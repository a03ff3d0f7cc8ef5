//! Reads a date or time from text by a compiled format. Where elements disagree, the last one wins, except
//! that ISO 8601 weeks and years give way to any other element of the date.

use super::calendar::{Element, Field, Template};
use crate::Zone;
use crate::civil::{self, HOUR, MINUTE, SECOND};
use crate::text::{Cursor, POWERS_OF_TEN, lossy};
use tabquery_columns::{Error, MICROS_PER_DAY, Result, Type};

/// What says which day of the year it is.
#[derive(Clone, Copy, Default)]
enum DayBasis {
    #[default]
    MonthAndDay,
    DayOfYear(i64),
    Week {
        first_day: i64,
        number: i64,
    },
}

#[derive(Default)]
struct Parts {
    year: i64,
    century: Option<i64>,
    month: i64,
    day: i64,
    basis: DayBasis,
    has_civil_date: bool,
    iso_year: Option<i64>,
    iso_week: Option<i64>,
    iso_day_of_year: Option<i64>,
    weekday: Option<i64>,
    hour: i64,
    is_twelve_hour: bool,
    is_afternoon: bool,
    minute: i64,
    second: i64,
    micros: i64,
    epoch_second: Option<i64>,
    /// The sign and the size.
    offset: Option<(i64, i64)>,
    zone: Option<Zone>,
}

/// `default` is the year and month for a format that has none.
pub fn read(template: &Template, text: &[u8], ty: &Type, zone: &Zone, default: (i64, i64)) -> Result<i64> {
    let mut parts = Parts { year: default.0, month: default.1, day: 1, ..Parts::default() };
    let value = parts.scan(&template.0, Cursor(text.trim_ascii())).and_then(|()| parts.value(ty, zone));
    value.ok_or_else(|| Error::query(format!("Failed to parse input string \"{}\"", lossy(text))))
}

impl Parts {
    fn scan(&mut self, elements: &[Element], mut cursor: Cursor) -> Option<()> {
        for (at, element) in elements.iter().enumerate() {
            match *element {
                Element::Literal(byte) if byte.is_ascii_whitespace() => cursor.skip_spaces(),
                Element::Literal(byte) => cursor.expect(byte)?,
                Element::Number { field, width, fill } => {
                    if fill == Some(b' ') {
                        cursor.skip_spaces();
                    }
                    let is_delimited = !matches!(elements.get(at + 1), Some(Element::Number { .. }));
                    let value = match field {
                        Field::EpochSecond => cursor.sign().unwrap_or(1) * cursor.number(1, 12)?,
                        Field::Year | Field::IsoYear => cursor.number(1, 4 + usize::from(is_delimited))?,
                        _ => cursor.number(1, width)?,
                    };
                    self.set(field, value, width)?;
                }
                Element::Name { field, names, .. } => {
                    let mut find =
                        |len: usize| names.iter().position(|name| cursor.eat_word(name.get(..len).unwrap_or(name)));
                    let index = find(usize::MAX).or_else(|| find(3).filter(|_| field != Field::Meridian))?;
                    self.set(field, index as i64 + i64::from(field == Field::Month), 0)?;
                }
                Element::Fraction { digits, has_point } => {
                    if !has_point || digits != Some(0) && cursor.eat(b'.') {
                        let count = Cursor(cursor.0).digits().len().min(digits.unwrap_or(usize::MAX));
                        self.micros = Cursor(cursor.take(count)).micros(6)?;
                    }
                }
                Element::Offset(separator) => self.offset = Some(read_offset(&mut cursor, separator.is_some())?),
                Element::ZoneName => {
                    self.zone = Some(Zone::find(cursor.take_while(|byte| !byte.is_ascii_whitespace()))?)
                }
            }
        }
        cursor.is_done().then_some(())
    }

    fn set(&mut self, field: Field, value: i64, width: usize) -> Option<()> {
        let within = |low, high| (low..=high).contains(&value).then_some(value);
        let from_1969 = value + if value < 69 { 2000 } else { 1900 };
        self.has_civil_date |= field.is_civil_date();
        match field {
            Field::Year => (self.year, self.century) = (value, None),
            Field::YearEnd => self.year += value - self.year % POWERS_OF_TEN[width] as i64,
            Field::ShortYear => self.year = from_1969,
            Field::NearYear => self.year = (self.year / 100 + self.year % 100 / 50 - value / 50) * 100 + value,
            Field::Century => self.century = Some(value),
            Field::Millennium => self.year = value * 1000,
            Field::IsoYear => self.iso_year = Some(value),
            Field::ShortIsoYear => self.iso_year = Some(from_1969),
            Field::Quarter => (self.month, self.day) = (within(1, 4)? * 3 - 2, 1),
            Field::Month => (self.month, self.basis) = (within(1, 12)?, DayBasis::MonthAndDay),
            Field::Day => (self.day, self.basis) = (within(1, 31)?, DayBasis::MonthAndDay),
            Field::DayOfYear => self.basis = DayBasis::DayOfYear(within(1, 366)?),
            Field::IsoDayOfYear => self.iso_day_of_year = Some(within(1, 371)?),
            Field::Week(first_day) => self.basis = DayBasis::Week { first_day, number: within(0, 53)? },
            Field::IsoWeek => (self.iso_week, self.iso_day_of_year) = (Some(within(1, 53)?), None),
            Field::Weekday { first, base } => self.weekday = Some((within(base, base + 6)? - base + first) % 7),
            Field::Hour => (self.hour, self.is_twelve_hour) = (within(0, 23)?, false),
            Field::Hour12 => (self.hour, self.is_twelve_hour) = (within(1, 12)? % 12, true),
            Field::Meridian => self.is_afternoon = value == 1,
            Field::Minute => self.minute = within(0, 59)?,
            Field::Second => self.second = within(0, 60)?,
            Field::SecondOfDay => (self.minute, self.second) = (within(0, 86_399)? / 60, value % 60),
            Field::EpochSecond => self.epoch_second = Some(value),
            Field::OffsetMinute => self.offset.get_or_insert((1, 0)).1 += within(0, 59)? * MINUTE,
        }
        Some(())
    }

    fn date(&self) -> Option<i64> {
        let year = self.century.map_or(self.year, |century| century * 100 + self.year % 100);
        let into_week = |first_day: i64| (self.weekday.unwrap_or(first_day) + 7 - first_day) % 7;
        if let Some(iso_year) = self.iso_year.filter(|_| !self.has_civil_date) {
            let by_week = self.iso_week.map_or(0, |week| (week - 1) * 7) + into_week(1);
            let days = civil::iso_year_start(iso_year) + self.iso_day_of_year.map_or(by_week, |day| day - 1);
            return Some(days).filter(|days| civil::iso_week(*days).0 == iso_year);
        }
        let new_year = || civil::date_from_parts(year, 1, 1);
        match self.basis {
            DayBasis::DayOfYear(day) => Some(new_year()? + day - 1).filter(|days| civil::date_parts(*days).0 == year),
            DayBasis::Week { first_day, number } => {
                Some(civil::week_start(new_year()? + 6, first_day) + (number - 1) * 7 + into_week(first_day))
            }
            DayBasis::MonthAndDay => civil::date_from_parts(year, self.month, self.day),
        }
    }

    fn value(&self, ty: &Type, zone: &Zone) -> Option<i64> {
        let hour = self.hour + 12 * i64::from(self.is_twelve_hour && self.is_afternoon);
        let time =
            hour * HOUR + self.minute * MINUTE + self.second * SECOND + if self.second < 60 { self.micros } else { 0 };
        let local = || Some(self.date()? * MICROS_PER_DAY + time);
        let micros = match (ty, self.epoch_second, self.offset) {
            (Type::Date, ..) => return self.date().filter(|days| civil::is_date(*days)),
            (Type::Time, ..) => time % MICROS_PER_DAY,
            (_, Some(second), _) => second * SECOND,
            (Type::DateTime, ..) => local()?,
            (_, _, Some((sign, size))) => local()? - sign * size,
            _ => self.zone.as_ref().unwrap_or(zone).to_timestamp(local()?),
        };
        civil::is_moment(micros).then_some(micros)
    }
}

fn read_offset(cursor: &mut Cursor, has_minutes: bool) -> Option<(i64, i64)> {
    if has_minutes && cursor.eat_word("Z") {
        return Some((1, 0));
    }
    let sign = cursor.sign().or_else(|| (!has_minutes && cursor.eat(b' ')).then_some(1))?;
    let hours = cursor.number(1, 2).filter(|hours| *hours <= 14)?;
    let minutes = match has_minutes {
        true if cursor.eat(b':') => cursor.number(2, 2)?,
        true => cursor.number(2, 2).unwrap_or(0),
        false => 0,
    };
    (minutes < 60).then_some((sign, hours * HOUR + minutes * MINUTE))
}
