//! One value's text to a SQL value, under one reading.

use super::dates::{read_moment, read_time};
use super::numbers::Number;
use crate::ReadOptions;
use crate::conform::FormatCast;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use std::rc::Rc;
use tabquery_columns::{Error, MICROS_PER_DAY, Result, Type, Value};
use tabquery_functions::{Zone, text};

/// A choice that a single value may leave open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    DecimalPoint,
    DecimalComma,
    DayFirst,
    MonthFirst,
    Only,
}

impl Convention {
    pub fn rival(self) -> Convention {
        match self {
            Convention::DecimalPoint => Convention::DecimalComma,
            Convention::DecimalComma => Convention::DecimalPoint,
            Convention::DayFirst => Convention::MonthFirst,
            Convention::MonthFirst => Convention::DayFirst,
            Convention::Only => Convention::Only,
        }
    }

    pub fn separator(self) -> u8 {
        if self == Convention::DecimalComma { b',' } else { b'.' }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub ty: Type,
    pub convention: Convention,
}

/// A value, and what was assumed to get it.
pub struct Read {
    pub value: Value,
    pub was_grouped: bool,
    pub has_short_year: bool,
}

impl<T: Into<Value>> From<T> for Read {
    fn from(value: T) -> Read {
        Read { value: value.into(), was_grouped: false, has_short_year: false }
    }
}

/// How one file spells its values.
pub struct Spelling {
    /// The decimal conventions to try, the likelier first.
    decimals: Vec<Convention>,
    /// The file's field delimiter. JSON counts as having commas.
    pub delimiter: u8,
    is_separator_given: bool,
    zone: Option<Rc<Zone>>,
    utc: Rc<Zone>,
    formats: Vec<(Type, FormatCast)>,
}

impl Spelling {
    pub fn new(options: &ReadOptions, delimiter: Option<u8>) -> Result<Spelling> {
        use Convention::{DecimalComma, DecimalPoint};
        let decimals = match (options.decimal_separator.as_deref(), delimiter) {
            (Some("."), _) | (None, None) => vec![DecimalPoint],
            (Some(","), Some(_)) => vec![DecimalComma],
            (Some(other), _) => {
                let message = format!("decimalSeparator can be \".\", or \",\" in a CSV file, but is {other:?}");
                return Err(Error::invalid(message));
            }
            (None, Some(b';')) => vec![DecimalComma, DecimalPoint],
            (None, Some(_)) => vec![DecimalPoint, DecimalComma],
        };
        let zone = options.time_zone.as_ref().map(|name| Zone::parse(name.as_bytes()).map(Rc::new)).transpose()?;
        let given = [
            (Type::Date, &options.date_format),
            (Type::Time, &options.time_format),
            (Type::DateTime, &options.datetime_format),
            (Type::Timestamp, &options.timestamp_format),
        ];
        let utc = Rc::new(Zone::utc());
        let mut formats = Vec::new();
        for (ty, format) in given {
            if let Some(format) = format {
                formats.push((ty.clone(), FormatCast::new(&ty, format, zone.as_ref().unwrap_or(&utc))?));
            }
        }
        let is_separator_given = options.decimal_separator.is_some();
        Ok(Spelling { decimals, delimiter: delimiter.unwrap_or(b','), is_separator_given, zone, utc, formats })
    }

    pub fn zone(&self) -> &Zone {
        self.zone.as_ref().unwrap_or(&self.utc)
    }

    pub fn format_of(&self, ty: &Type) -> Option<&FormatCast> {
        self.formats.iter().find(|(formatted, _)| formatted == ty).map(|(_, format)| format)
    }

    /// Whether a value could be meant in the convention's rival, so that the column has to prove which it is.
    pub fn is_contested(&self, reading: &Reading) -> bool {
        match reading.convention {
            Convention::DayFirst | Convention::MonthFirst => true,
            Convention::DecimalPoint | Convention::DecimalComma => self.decimals.len() > 1,
            Convention::Only => false,
        }
    }

    /// The ways to read a column of one of `types`, in the order in which they are tried.
    pub fn readings(&self, types: &[Type]) -> Vec<Reading> {
        let is_dated = |ty: &Type| matches!(ty, Type::Date | Type::DateTime | Type::Timestamp);
        let conventions = |ty: &Type| match ty {
            _ if ty.is_number() => &self.decimals[..],
            _ if is_dated(ty) && self.format_of(ty).is_none() => &[Convention::DayFirst, Convention::MonthFirst],
            _ => &[Convention::Only],
        };
        let mut readings = Vec::new();
        for family in types.chunk_by(|a, b| conventions(a) == conventions(b)) {
            for convention in conventions(&family[0]) {
                readings.extend(family.iter().map(|ty| Reading { ty: ty.clone(), convention: *convention }));
            }
        }
        readings
    }

    /// The types that detection tries, the narrowest first. BigQuery takes a date and time to be a TIMESTAMP.
    pub fn detectable_types(&self) -> Vec<Type> {
        let plain = [Type::Date, Type::Timestamp, Type::Time].into_iter().filter(|ty| self.format_of(ty).is_none());
        let mut types: Vec<Type> = self.formats.iter().map(|(ty, _)| ty.clone()).collect();
        types.extend([Type::Bool, Type::Int64, Type::Float64, Type::Numeric, Type::BigNumeric]);
        types.extend(plain.chain([Type::String]));
        types
    }

    /// `is_guess` refuses what would lose anything, or what is more likely text.
    pub fn read(&self, reading: &Reading, text: &[u8], is_guess: bool) -> Option<Read> {
        let ty = &reading.ty;
        if *ty == Type::String {
            return Some(text.into());
        }
        let text = text.trim_ascii();
        if let Some(format) = self.format_of(ty) {
            return format.read(text).map(Read::from);
        }
        match ty {
            Type::Bool if is_guess => text::parse_bool(text).map(Read::from),
            Type::Bool => {
                let is_one_of = |words: [&str; 5]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text));
                let is_true = is_one_of(["true", "t", "yes", "y", "1"]);
                (is_true || is_one_of(["false", "f", "no", "n", "0"])).then(|| is_true.into())
            }
            _ if ty.is_number() => self.read_number(reading, text, is_guess),
            // "1:30" is as likely a score or a duration.
            Type::Time if is_guess && text.len() < 5 => None,
            Type::Time => read_time(text).map(Read::from),
            Type::Date | Type::DateTime | Type::Timestamp => self
                .read_dated(reading, text)
                .or_else(|| epoch_seconds(text).filter(|_| !is_guess && *ty == Type::Timestamp)),
            Type::Bytes => BASE64_STANDARD.decode(text).ok().map(|bytes| bytes.as_slice().into()),
            _ => text::parse_value(ty, text, self.zone()).ok().map(Read::from),
        }
    }

    fn read_number(&self, reading: &Reading, text: &[u8], is_guess: bool) -> Option<Read> {
        let separator = reading.convention.separator();
        let magnitude = match text {
            // An accountant's brackets and trailing minus, and the typographic minus sign.
            [b'(', digits @ .., b')'] | [digits @ .., b'-'] if !is_guess || digits.contains(&separator) => Some(digits),
            _ => text.strip_prefix("\u{2212}".as_bytes()),
        };
        let negative = magnitude.map(|digits| [b"-", digits].concat());
        let text = negative.as_deref().unwrap_or(text);
        let Some(number) = Number::read(text, separator) else {
            let is_special =
                [&b"NaN"[..], b"nan", b"inf", b"-inf", b"Inf", b"-Inf", b"Infinity", b"-Infinity"].contains(&text);
            return text::parse_float(text)
                .filter(|_| reading.ty == Type::Float64 && (is_special || !is_guess))
                .map(Read::from);
        };
        // Digits split by dots alone are a number only where commas are known to be decimal, and never an IP address.
        if number.was_grouped && number.is_whole() && text.contains(&b'.') {
            let dots = text.iter().filter(|byte| **byte == b'.').count();
            (self.is_separator_given || (self.delimiter != b',' && dots != 3)).then_some(())?;
        }
        if is_guess && number.is_code() {
            return None;
        }
        let value: Value = match reading.ty {
            Type::Int64
                if number.is_whole() || (!is_guess && number.fraction_digits == 0 && !number.has_exponent()) =>
            {
                text::parse_int(number.text.split(|byte| *byte == b'.').next()?)?.into()
            }
            Type::Int64 => return None,
            Type::Float64 => text::parse_float(&number.text)
                .filter(|value| value.is_finite() && (!is_guess || number.is_kept_by(*value)))?
                .into(),
            _ => {
                let scale = if reading.ty == Type::Numeric { 9 } else { 38 };
                (!is_guess || (number.fraction_digits <= scale && !number.has_exponent())).then_some(())?;
                text::parse_value(&reading.ty, &number.text, &self.utc).ok()?
            }
        };
        Some(Read { was_grouped: number.was_grouped, ..value.into() })
    }

    fn read_dated(&self, reading: &Reading, text: &[u8]) -> Option<Read> {
        let moment = read_moment(text, reading.convention == Convention::MonthFirst)?;
        let local = moment.days * MICROS_PER_DAY + moment.micros.unwrap_or(0);
        let value = match (&reading.ty, moment.zone) {
            (Type::Date, _) => moment.micros.is_none().then_some(moment.days)?,
            (Type::DateTime, zone) => zone.is_empty().then_some(local)?,
            (_, b"Z" | b" UTC") => local,
            (_, b"") if self.zone.is_none() => local,
            (_, zone) => {
                let mut canonical = Vec::new();
                text::write_datetime(&mut canonical, local);
                match *zone.trim_ascii_start() {
                    [sign @ (b'+' | b'-'), h1, h2, m1 @ b'0'..=b'9', m2] => {
                        canonical.extend([sign, h1, h2, b':', m1, m2])
                    }
                    ref offset @ [b'+' | b'-', ..] => canonical.extend(offset),
                    _ => canonical.extend(zone),
                }
                text::parse_timestamp(&canonical, self.zone())?
            }
        };
        Some(Read { has_short_year: moment.has_short_year, ..value.into() })
    }
}

fn epoch_seconds(text: &[u8]) -> Option<Read> {
    let Ok(Value::Numeric(nanos)) = text::parse_value(&Type::Numeric, text, &Zone::utc()) else { return None };
    let micros = i64::try_from(nanos / 1000).ok()?;
    tabquery_functions::civil::is_moment(micros).then(|| micros.into())
}
