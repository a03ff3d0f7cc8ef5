//! SQL values as JSON.

use super::{Numbers, rewrite, scan, write_object, write_string};
use crate::decimal::Decimal;
use crate::format::binary::Codec;
use crate::kernel::make_room;
use crate::text::{self, Cursor};
use tabquery_columns::{Data, Result, Type, Value, Vector};

/// What becomes of a number that a float cannot hold exactly.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// It is an error, unless it is a 64-bit integer.
    Exact,
    Rounded,
    /// It is a string.
    Stringified,
    /// TO_JSON_STRING's text: it is a string, as is any decimal fraction, and fields stay in order.
    Text,
}

/// Writes one row of a vector.
pub fn write(out: &mut Vec<u8>, ty: &Type, vector: &Vector, row: usize, style: Style) -> Result<()> {
    let (flat, row) = vector.locate(row);
    make_room(out, 0)?;
    match (ty, flat.data()) {
        _ if flat.is_null(row) => out.extend_from_slice(b"null"),
        (Type::String, Data::Bytes(strings)) => write_string(out, strings.get(row)),
        (Type::Json, Data::Bytes(strings)) => out.extend_from_slice(strings.get(row)),
        (Type::Array(element), Data::List(lists)) => {
            let places = lists.ranges.get(row);
            write_list(out, b"[]", places.len(), &mut |out, at| {
                write(out, element, &lists.elements, places.start + at, style)
            })?;
        }
        (_, Data::Struct(fields)) => {
            let member = &mut |out: &mut Vec<u8>, at: usize| {
                let (name, ty) = match ty {
                    Type::Range(bound) => (["start", "end"][at], &**bound),
                    _ => (ty.fields()[at].name.as_str(), &ty.fields()[at].ty),
                };
                write_string(out, name.as_bytes());
                out.push(b':');
                write(out, ty, &fields[at], row, style)
            };
            match style {
                Style::Text => write_list(out, b"{}", fields.len(), member)?,
                _ => write_object(out, fields.len(), member)?,
            }
        }
        _ => write_scalar(out, ty, &flat.value(row), style)?,
    }
    Ok(())
}

/// Writes `count` items between brackets, with commas between them.
pub fn write_list(
    out: &mut Vec<u8>,
    brackets: &[u8; 2],
    count: usize,
    item: &mut dyn FnMut(&mut Vec<u8>, usize) -> Result<()>,
) -> Result<()> {
    out.push(brackets[0]);
    for index in 0..count {
        out.extend((index > 0).then_some(b','));
        item(out, index)?;
    }
    out.push(brackets[1]);
    Ok(())
}

fn write_scalar(out: &mut Vec<u8>, ty: &Type, value: &Value, style: Style) -> Result<()> {
    let is_narrow = |int: i64| int.unsigned_abs() <= 1 << 53;
    match (value, ty) {
        (Value::Bool(truth), _) => out.extend_from_slice(if *truth { b"true" } else { b"false" }),
        (Value::Int(int), Type::Int64) if is_narrow(*int) || matches!(style, Style::Exact | Style::Rounded) => {
            text::write_int(out, *int)
        }
        (Value::Float(float), _) if float.is_finite() && style == Style::Text => text::write_float(out, *float + 0.0),
        (Value::Float(float), _) if float.is_finite() => super::write_float(out, *float + 0.0),
        (Value::Numeric(_) | Value::BigNumeric(_), _) => {
            let digits = match value {
                Value::Numeric(numeric) => numeric.show(),
                _ => text::written(|out| text::write_value(out, ty, value, &crate::Zone::utc())),
            };
            let (digits, start) = (digits.as_bytes(), out.len());
            let is_number = match style {
                Style::Exact => return rewrite(out, digits, Numbers::Exact),
                Style::Rounded => return rewrite(out, digits, Numbers::Rounded),
                _ if digits.contains(&b'.') => style == Style::Stringified,
                _ => text::parse_int(digits).is_some_and(is_narrow),
            };
            if !is_number || rewrite(out, digits, Numbers::Exact).is_err() {
                out.truncate(start);
                write_string(out, digits);
            }
        }
        _ => {
            out.push(b'"');
            match (value, ty) {
                (Value::Float(float), _) if float.is_nan() => out.extend_from_slice(b"NaN"),
                (Value::Float(float), _) => out.extend_from_slice(&b"-Infinity"[usize::from(*float > 0.0)..]),
                (Value::Bytes(bytes), _) => Codec::Base64.encode(out, bytes)?,
                (Value::Interval(interval), _) => text::write_duration(out, *interval),
                (Value::Int(micros), Type::DateTime | Type::Timestamp) => text::write_iso_datetime(out, *micros),
                _ => text::write_value(out, ty, value, &crate::Zone::utc()),
            }
            out.extend_from_slice(if *ty == Type::Timestamp { b"Z\"" } else { b"\"" });
        }
    }
    Ok(())
}

/// Writes compact JSON text with each element and member on an indented line of its own.
pub fn write_pretty(out: &mut Vec<u8>, compact: &[u8]) -> Result<()> {
    let (mut cursor, mut depth) = (Cursor(compact), 0usize);
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        make_room(out, 2 * depth).map(|()| out.resize(out.len() + 2 * depth, b' '))
    };
    while !cursor.is_done() {
        let len = match cursor.0 {
            [b'"', ..] => scan::string_len(cursor.0).unwrap_or(usize::MAX),
            [b'[', b']', ..] | [b'{', b'}', ..] => 2,
            _ => 1,
        };
        let token = cursor.take(len);
        if matches!(token, b"]" | b"}") {
            depth = depth.saturating_sub(1);
            new_line(out, depth)?;
        }
        out.extend_from_slice(token);
        depth += usize::from(matches!(token, b"[" | b"{"));
        match token {
            b"[" | b"{" | b"," => new_line(out, depth)?,
            b":" => out.push(b' '),
            _ => {}
        }
    }
    Ok(())
}
