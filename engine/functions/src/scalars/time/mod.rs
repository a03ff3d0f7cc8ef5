//! Functions of DATE, TIME, DATETIME and TIMESTAMP.

pub mod construct;
pub mod parts;
pub mod shift;
pub mod text;

use super::prelude::*;
use crate::keyword::Part;
use tabquery_columns::MICROS_PER_DAY;

/// How many microseconds one of the type's units is.
pub fn unit_of(ty: &Type) -> i64 {
    if *ty == Type::Date { MICROS_PER_DAY } else { 1 }
}

/// The date part that an argument names, or MONTH if it is left out.
pub fn part(call: &Call, index: usize) -> Part {
    call.part(index).unwrap_or(Part::Month)
}
