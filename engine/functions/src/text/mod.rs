//! Values to and from text, by the rules of CAST. Parsers give `None` for text that is not a value
//! of their type, and writers append to a buffer; for the common types, neither allocates.

mod cursor;
mod interval;
mod number;
mod temporal;
pub(crate) mod utf8;
mod value;

pub(crate) use cursor::Cursor;
pub use interval::{parse_interval, write_interval};
pub(crate) use interval::{parse_interval_parts, write_duration};
pub(crate) use number::{Digits, float_of_numeric, plain_decimal, write_decimal, write_padded};
pub use number::{POWERS_OF_TEN, parse_bool, parse_float, parse_int, write_float, write_int};
pub(crate) use temporal::write_offset;
pub use temporal::{
    full_date, full_datetime, parse_date, parse_datetime, parse_time, parse_timestamp, write_date, write_datetime,
    write_iso_datetime, write_time, write_timestamp,
};
pub(crate) use value::{invalid, parse_range, write_literal, write_printable};
pub use value::{literal, parse_value, write_value};

/// What `write` writes, as a string.
pub fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    lossy(&out).into_owned()
}

/// Bytes as text for a message.
pub(crate) fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
