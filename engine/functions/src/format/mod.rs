//! Format strings, compiled once and then applied to many values.
//!
//! Dates and times have two languages, `percent` for functions and `model` for CAST. Both compile
//! to the templates of `calendar`.

pub mod binary;
pub mod calendar;
pub mod calendar_reader;
pub mod model;
pub mod number;
pub mod percent;
pub mod printf;
mod real;
