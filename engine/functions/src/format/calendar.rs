//! A compiled format for dates and times, and how a value is written by it.

use crate::Zone;
use crate::civil::{self, HOUR, MINUTE, SECOND};
use crate::text::{self, POWERS_OF_TEN};
use tabquery_columns::{MICROS_PER_DAY, Strings, StringsBuilder, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Year,
    /// The last digits of the year, as many as the element is wide.
    YearEnd,
    /// Two digits, read as a year from 1969 to 2068.
    ShortYear,
    /// Two digits, read as a year near this one.
    NearYear,
    Century,
    Millennium,
    IsoYear,
    ShortIsoYear,
    Quarter,
    Month,
    Day,
    DayOfYear,
    IsoDayOfYear,
    /// Starts on the given day, where Sunday is 0.
    Week(i64),
    IsoWeek,
    /// Numbered from `base` on the day `first`.
    Weekday {
        first: i64,
        base: i64,
    },
    Hour,
    Hour12,
    /// 0 before noon, and then 1.
    Meridian,
    Minute,
    Second,
    SecondOfDay,
    EpochSecond,
    OffsetMinute,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Upper,
    Title,
    Lower,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    Literal(u8),
    /// Filled to `width` with `fill`, if there is one.
    Number {
        field: Field,
        width: usize,
        fill: Option<u8>,
    },
    /// One of `names`, cut or filled to `width` if there is one.
    Name {
        field: Field,
        names: &'static [&'static str],
        width: Option<usize>,
        case: Case,
    },
    /// Decimals of the second; without a count, those up to the last that is not zero.
    Fraction {
        digits: Option<usize>,
        has_point: bool,
    },
    /// The zone's offset, with minutes if there is a separator for them.
    Offset(Option<&'static str>),
    ZoneName,
}

impl Field {
    /// Whether it places a date in the ordinary calendar, as ISO 8601's fields and a weekday do not.
    pub fn is_civil_date(self) -> bool {
        use Field::*;
        matches!(
            self,
            Year | YearEnd | ShortYear | NearYear | Century | Millennium | Quarter | Month | Day | DayOfYear | Week(_)
        )
    }
}

pub const WEEKDAY: Field = Field::Weekday { first: 0, base: 0 };

impl Element {
    pub const fn number(field: Field, width: usize) -> Element {
        Element::Number { field, width, fill: Some(b'0') }
    }

    pub fn field(&self) -> Option<Field> {
        if let Element::Number { field, .. } | Element::Name { field, .. } = self { Some(*field) } else { None }
    }

    /// Whether values of `ty` have what this shows.
    pub fn suits(&self, ty: &Type) -> bool {
        use Field::*;
        match (self, self.field()) {
            (Element::Literal(_), _) => true,
            (Element::Offset(_) | Element::ZoneName, _) | (_, Some(OffsetMinute)) => *ty == Type::Timestamp,
            (_, Some(EpochSecond)) => matches!(ty, Type::DateTime | Type::Timestamp),
            (_, None | Some(Hour | Hour12 | Meridian | Minute | Second | SecondOfDay)) => *ty != Type::Date,
            _ => *ty != Type::Time,
        }
    }
}

pub struct Template(pub Vec<Element>);

/// A value, taken apart.
struct Moment {
    days: i64,
    date: (i64, i64, i64),
    time: (i64, i64, i64, i64),
    local: i64,
    offset: i64,
}

impl Moment {
    #[inline(always)]
    fn of(ty: &Type, value: i64, zone: &Zone) -> Moment {
        let offset = if matches!(ty, Type::Timestamp) { zone.offset_at(value) / MINUTE * MINUTE } else { 0 };
        let local = if matches!(ty, Type::Date) { value * MICROS_PER_DAY } else { value + offset };
        let (days, time) = civil::split(local);
        Moment { days, date: civil::date_parts(days), time: civil::time_parts(time), local, offset }
    }

    #[inline(never)]
    fn number_of_name(&self, field: Field) -> i64 {
        self.get(field, 0)
    }

    #[inline(always)]
    fn get(&self, field: Field, width: usize) -> i64 {
        let Moment { days, date: (year, month, day), time: (hour, minute, second, _), .. } = *self;
        match field {
            Field::Year => year,
            Field::YearEnd => year % POWERS_OF_TEN[width] as i64,
            Field::ShortYear | Field::NearYear => year % 100,
            Field::Century => year / 100,
            Field::Millennium => year / 1000,
            Field::IsoYear => civil::iso_week(days).0,
            Field::ShortIsoYear => civil::iso_week(days).0 % 100,
            Field::Quarter => (month + 2) / 3,
            Field::Month => month,
            Field::Day => day,
            Field::DayOfYear => civil::day_of_year(days),
            Field::IsoDayOfYear => days - civil::iso_year_start(civil::iso_week(days).0) + 1,
            Field::Week(first) => civil::week_of_year(days, first),
            Field::IsoWeek => civil::iso_week(days).1,
            Field::Weekday { first, base } => civil::weekday(days - first) + base,
            Field::Hour => hour,
            Field::Hour12 => (hour + 11) % 12 + 1,
            Field::Meridian => hour / 12,
            Field::Minute => minute,
            Field::Second => second,
            Field::SecondOfDay => hour * 3600 + minute * 60 + second,
            Field::EpochSecond => (self.local - self.offset).div_euclid(SECOND),
            Field::OffsetMinute => self.offset.abs() % HOUR / MINUTE,
        }
    }
}

impl Template {
    /// [`Self::write`] for many values, an element at a time. `None` unless the format has only literals and numbers of
    /// two or four digits, so that each has the same place in every row.
    pub fn write_all(&self, ty: &Type, values: &[i64], zone: &Zone) -> Option<Strings> {
        let (mut blank, mut numbers) = (Vec::new(), Vec::new());
        for element in Some(&self.0).filter(|elements| (1..64).contains(&elements.len()))? {
            match *element {
                Element::Literal(byte) => blank.push(byte),
                Element::Number { field, width, fill: Some(b'0') }
                    if width == 2 || width == 4 || field == Field::Year =>
                {
                    let digits = if field == Field::Year { width.max(4) } else { width };
                    // A year that is not filled is shorter before 1000.
                    numbers.push((field, blank.len()..blank.len() + digits, if digits > width { 1000 } else { 0 }));
                    blank.resize(blank.len() + digits, 0);
                }
                _ => return None,
            }
        }
        let moments: Vec<Moment> = values.iter().map(|value| Moment::of(ty, *value, zone)).collect();
        let mut strings = StringsBuilder { bytes: blank.repeat(values.len()), offsets: Vec::new() };
        for (field, place, least) in numbers {
            for (row, moment) in strings.bytes.chunks_exact_mut(blank.len()).zip(&moments) {
                let number = u32::try_from(moment.get(field, place.len())).ok()?;
                let pair = |pair: u32| [b'0' + (pair / 10) as u8, b'0' + (pair % 10) as u8];
                match row[place.clone()].as_chunks_mut() {
                    ([only], []) if number < 100 => *only = pair(number),
                    ([high, low], []) if (least..10_000).contains(&number) => {
                        (*high, *low) = (pair(number / 100), pair(number % 100))
                    }
                    _ => return None,
                }
            }
        }
        strings.offsets.extend((0..=values.len()).map(|row| (row * blank.len()) as u32));
        Some(strings.finish())
    }

    pub fn write(&self, out: &mut Vec<u8>, ty: &Type, value: i64, zone: &Zone) {
        let moment @ Moment { offset, .. } = Moment::of(ty, value, zone);
        for element in &self.0 {
            let start = out.len();
            match *element {
                Element::Literal(byte) => out.push(byte),
                Element::Number { field, width, fill } => {
                    text::write_padded(out, moment.get(field, width), if fill.is_some() { width } else { 1 });
                    if fill == Some(b' ') {
                        let last = out.len() - 1;
                        out[start..last].iter_mut().take_while(|digit| **digit == b'0').for_each(|zero| *zero = b' ');
                    }
                }
                Element::Name { field, names, width, case } => {
                    let name =
                        names[(moment.number_of_name(field) - i64::from(field == Field::Month)) as usize].as_bytes();
                    (0..width.unwrap_or(name.len())).for_each(|at| out.push(name.get(at).copied().unwrap_or(b' ')));
                    match case {
                        Case::Upper => out[start..].make_ascii_uppercase(),
                        Case::Lower => out[start..].make_ascii_lowercase(),
                        Case::Title => {}
                    }
                }
                Element::Fraction { digits, has_point } => write_fraction(out, moment.time.3, digits, has_point),
                Element::Offset(separator) => text::write_offset(out, offset, separator),
                Element::ZoneName => {
                    out.extend_from_slice(b"UTC");
                    if offset % HOUR != 0 {
                        text::write_offset(out, offset, Some(""));
                    } else if offset != 0 {
                        out.extend((offset > 0).then_some(b'+'));
                        text::write_int(out, offset / HOUR);
                    }
                }
            }
        }
    }
}

fn write_fraction(out: &mut Vec<u8>, micros: i64, digits: Option<usize>, has_point: bool) {
    let needed = || (0..6).find(|digits| micros % POWERS_OF_TEN[6 - digits] as i64 == 0).unwrap_or(6);
    let digits = digits.unwrap_or_else(|| needed().max(usize::from(!has_point)));
    out.extend((has_point && digits > 0).then_some(b'.'));
    let start = out.len();
    text::write_padded(out, micros, 6);
    out.resize(start + digits, b'0');
}
