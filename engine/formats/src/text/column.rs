//! What is known so far about one column of text values: the first reading that fits them all, and whether
//! they prove its convention or leave it in doubt.

use super::cells::Widened;
use super::spelling::{Convention, Reading, Spelling};
use crate::options::{Report, shown};
use std::rc::Rc;
use tabquery_columns::{Error, Result, Type, Value};

/// Gives the line of the value in hand. Finding it takes a count, so it is asked for only when needed.
pub type Line<'a> = &'a dyn Fn() -> u64;

pub struct Column {
    readings: Rc<[Reading]>,
    at: usize,
    /// The type is being detected, not given.
    is_guess: bool,
    /// A guessed column that has held only NULLs so far.
    pub is_blank: bool,
    /// Some value fits the reading's convention and not its rival, or there is no rival.
    pub is_proved: bool,
    /// Some value means something else under the rival convention.
    differs: bool,
    /// The first such value whose other meaning is as likely.
    doubt: Option<(u64, String)>,
    has_short_year: bool,
    /// Why the column is wider than its first values suggested.
    widening: Option<String>,
    /// Values read before are void.
    pub has_changed: bool,
}

impl Column {
    pub fn given(ty: &Type, spelling: &Spelling) -> Column {
        let mut column = Column::guessed(spelling.readings(std::slice::from_ref(ty)).into());
        (column.is_guess, column.is_blank) = (false, false);
        column.is_proved = !spelling.is_contested(column.reading());
        column
    }

    /// `readings` must end in one for STRING.
    pub fn guessed(readings: Rc<[Reading]>) -> Column {
        Column {
            readings,
            at: 0,
            is_guess: true,
            is_blank: true,
            is_proved: true,
            differs: false,
            doubt: None,
            has_short_year: false,
            widening: None,
            has_changed: false,
        }
    }

    pub fn reading(&self) -> &Reading {
        &self.readings[if self.is_blank { self.readings.len() - 1 } else { self.at }]
    }

    pub fn ty(&self) -> &Type {
        &self.reading().ty
    }

    /// Whether no later value can void the ones so far.
    pub fn is_settled(&self) -> bool {
        !self.is_guess && (self.is_proved || !self.differs)
    }

    /// The value under the present reading, if it fits.
    pub fn read(&mut self, text: &[u8], spelling: &Spelling, line: Line) -> Option<Value> {
        if self.is_blank {
            return None;
        }
        let reading = &self.readings[self.at];
        let read = spelling.read(reading, text, self.is_guess)?;
        self.has_short_year |= read.has_short_year;
        if !self.is_proved {
            let is_number = reading.ty.is_number();
            let ty = if is_number { Type::BigNumeric } else { reading.ty.clone() };
            let under =
                |convention| spelling.read(&Reading { ty: ty.clone(), convention }, text, false).map(|read| read.value);
            match (under(reading.convention), under(reading.convention.rival())) {
                (Some(_), None) => self.is_proved = true,
                (own, rival) if own != rival => {
                    self.differs = true;
                    // Between commas, "1,234" is a thousand and more. Elsewhere it may be one and a bit.
                    let is_doubtful = !is_number || (read.was_grouped && spelling.delimiter != b',');
                    if is_doubtful && self.doubt.is_none() {
                        self.doubt = Some((line(), shown(text)));
                    }
                }
                _ => {}
            }
        }
        Some(read.value)
    }

    /// `None` if no reading that is left fits `text`.
    pub fn read_or_widen(&mut self, text: &[u8], spelling: &Spelling, line: Line) -> Result<Option<Value>, Widened> {
        match self.read(text, spelling, line) {
            None if self.widen(text, spelling, line) => Err(Widened),
            value => Ok(value),
        }
    }

    /// Moves to the next reading that fits `text`, and says whether there was one.
    pub fn widen(&mut self, text: &[u8], spelling: &Spelling, line: Line) -> bool {
        // A given column may change its convention, but not one that values have shown.
        if !self.is_guess && self.is_proved {
            return false;
        }
        let first = if self.is_blank { 0 } else { self.at + 1 };
        let fits = |at: &usize| spelling.read(&self.readings[*at], text, self.is_guess).is_some();
        let Some(next) = (first..self.readings.len()).find(fits) else { return false };
        let (before, after) = (self.ty(), &self.readings[next].ty);
        if !self.is_blank && self.widening.is_none() && before != after && matches!(after, Type::String | Type::Numeric)
        {
            self.widening = Some(format!("and not {before}, because line {} has {}", line(), shown(text)));
        }
        self.move_to(next);
        self.is_proved = !spelling.is_contested(self.reading());
        true
    }

    fn move_to(&mut self, at: usize) {
        self.has_changed |= self.differs || *self.ty() != self.readings[at].ty || (self.is_proved && !self.is_blank);
        (self.at, self.is_blank, self.differs, self.doubt, self.has_short_year) = (at, false, false, None, false);
    }

    fn ambiguity(&self, name: &str) -> Option<Error> {
        let (line, value) = self.doubt.as_ref()?;
        let choice = match self.ty() {
            Type::Date => "day first or month first. Set dateFormat, for example to DD/MM/YYYY or MM/DD/YYYY",
            Type::DateTime => "day first or month first. Set datetimeFormat, for example to DD/MM/YYYY HH24:MI:SS",
            Type::Timestamp => "day first or month first. Set timestampFormat, for example to DD/MM/YYYY HH24:MI:SS",
            _ => "a whole number or a decimal. Set decimalSeparator to \".\" or \",\"",
        };
        Some(Error::invalid(format!(
            "Error while reading data, line {line}: column {name} is ambiguous. No value shows whether {value} is {choice}."
        )))
    }
}

/// At the end of a file, lets the columns that proved a convention decide for those in doubt.
pub fn settle(columns: &mut [(String, &mut Column)], report: &mut Report) -> Result<()> {
    let with_values = columns.iter().filter(|(_, column)| column.is_proved && !column.is_blank);
    let proved: Vec<Convention> = with_values.map(|(_, column)| column.reading().convention).collect();
    report.detected.notes.clear();
    for (name, column) in columns {
        let convention = column.reading().convention;
        if let Some(ambiguity) = column.ambiguity(name).filter(|_| !column.is_proved) {
            let mut later = column.at..column.readings.len();
            let rival = later.find(|at| column.readings[*at].convention == convention.rival());
            match (proved.contains(&convention), proved.contains(&convention.rival()), rival) {
                (true, false, _) => {}
                (false, true, Some(rival)) => column.move_to(rival),
                _ => return Err(ambiguity),
            }
        }
        let mut note = |text: String| report.detected.notes.push(format!("Column {name} {text}."));
        if let Some(cause) = &column.widening {
            note(format!("is {} {cause}", column.ty()));
        }
        if column.has_short_year {
            note("has two-digit years, which were read as 1969 to 2068".into());
        }
        if convention == Convention::MonthFirst {
            note("was read with the month before the day".into());
        }
        if convention == Convention::DecimalComma && *column.ty() != Type::Int64 {
            report.detected.decimal_separator = Some(',');
        }
    }
    Ok(())
}
