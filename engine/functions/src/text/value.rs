//! A value of any type as text: as CAST gives it, as FORMAT's `%t` prints it, and as a SQL literal.

use super::*;
use crate::decimal::Decimal;
use crate::kernel::Bounds;
use crate::{Zone, json};
use std::io::Write;
use tabquery_columns::{Error, Result, Type, Value, fail, i256};

/// The error for text that is not a `ty`.
pub fn invalid(ty: &Type, text: &[u8]) -> Error {
    let text = lossy(text);
    Error::query(match ty {
        Type::Bool => format!("Bad bool value: {text}"),
        Type::Int64 => format!("Bad int64 value: {text}"),
        Type::Float64 => format!("Bad double value: {text}"),
        Type::Date => format!("Invalid date: '{text}'"),
        Type::Timestamp => format!("Invalid timestamp: '{text}'"),
        Type::Time => format!("Invalid time string \"{text}\""),
        Type::DateTime => format!("Invalid datetime string \"{text}\""),
        Type::Interval => format!("Invalid INTERVAL value '{text}'"),
        Type::String => "Invalid cast of bytes to UTF8 string".into(),
        _ => format!("Invalid {ty} value: {text}"),
    })
}

/// Reads a value of any type but ARRAY and STRUCT.
pub fn parse_value(ty: &Type, text: &[u8], zone: &Zone) -> Result<Value> {
    let value = match ty {
        Type::Bool => parse_bool(text).map(Value::from),
        Type::Int64 => parse_int(text).map(Value::from),
        Type::Float64 => parse_float(text).map(Value::from),
        Type::Numeric => i128::parse(text).map(Value::from),
        Type::BigNumeric => i256::parse(text).map(Value::from),
        Type::String => str::from_utf8(text).ok().map(Value::from),
        Type::Bytes => Some(text.into()),
        Type::Date => parse_date(text).map(Value::from),
        Type::Time => parse_time(text).map(Value::from),
        Type::DateTime => parse_datetime(text).map(Value::from),
        Type::Timestamp => parse_timestamp(text, zone).map(Value::from),
        Type::Interval => parse_interval(text).map(Value::from),
        Type::Json => {
            let mut canonical = Vec::new();
            json::normalize(&mut canonical, text)?;
            Some(canonical.as_slice().into())
        }
        Type::Range(bound) => {
            let Bounds { start, end } = parse_range(bound, text, zone)?;
            let bounds = [(start != i64::MIN).then_some(start), (end != i64::MAX).then_some(end)];
            Some(Value::Struct(bounds.map(Value::from).into()))
        }
        Type::Array(_) | Type::Struct(_) => None,
    };
    value.ok_or_else(|| invalid(ty, text))
}

/// `[start, end)`, where either may be `UNBOUNDED` or `NULL`.
pub fn parse_range(bound: &Type, text: &[u8], zone: &Zone) -> Result<Bounds> {
    let shown = lossy(text);
    let inner = shown.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(')'));
    let Some((start, end)) = inner.and_then(|inner| inner.split_once(',')) else {
        fail!("Failed to parse range: range must be formatted exactly as [START, END), but was {shown}");
    };
    let read = |text: &str, unbounded| match text.trim() {
        text if text.eq_ignore_ascii_case("UNBOUNDED") || text.eq_ignore_ascii_case("NULL") => Ok(unbounded),
        text => parse_value(bound, text.as_bytes(), zone).map(|value| value.as_int().unwrap_or(unbounded)),
    };
    Bounds::checked(read(start, i64::MIN)?, read(end, i64::MAX)?)
}

impl Bounds {
    pub fn checked(start: i64, end: i64) -> Result<Bounds> {
        if start >= end {
            fail!("Range start element must be smaller than range end element");
        }
        Ok(Bounds { start, end })
    }
}

fn write_items(out: &mut Vec<u8>, ty: &Type, items: &[Value], write: &dyn Fn(&mut Vec<u8>, &Type, &Value)) {
    let (open, close) = if ty.element().is_some() { (b'[', b']') } else { (b'(', b')') };
    out.push(open);
    for (at, item) in items.iter().enumerate() {
        out.extend_from_slice(if at == 0 { b"" } else { b", " });
        write(out, ty.element().unwrap_or_else(|| &ty.fields()[at].ty), item);
    }
    out.push(close);
}

/// Writes a value as `CAST(… AS STRING)` does. NULLs, arrays and structs come out as with `%t`.
pub fn write_value(out: &mut Vec<u8>, ty: &Type, value: &Value, zone: &Zone) {
    match (value, ty) {
        (Value::Null, _) => out.extend_from_slice(b"NULL"),
        (Value::Bool(value), _) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
        (Value::Int(days), Type::Date) => write_date(out, *days),
        (Value::Int(micros), Type::Time) => write_time(out, *micros),
        (Value::Int(micros), Type::DateTime) => write_datetime(out, *micros),
        (Value::Int(micros), Type::Timestamp) => write_timestamp(out, *micros, zone),
        (Value::Int(value), _) => write_int(out, *value),
        (Value::Float(value), _) => write_float(out, *value),
        (Value::Numeric(value), _) => value.write(out),
        (Value::BigNumeric(value), _) => value.write(out),
        (Value::Interval(value), _) => write_interval(out, *value),
        (Value::Bytes(bytes), _) => out.extend_from_slice(bytes),
        (Value::Struct(bounds), Type::Range(ty)) => {
            for (before, bound) in ["[", ", "].into_iter().zip(bounds.iter()) {
                out.extend(before.bytes());
                if bound.is_null() { out.extend_from_slice(b"UNBOUNDED") } else { write_value(out, ty, bound, zone) }
            }
            out.push(b')');
        }
        (Value::Array(_) | Value::Struct(_), _) => write_printable(out, ty, value, zone),
    }
}

/// Writes a value as `%t` does.
pub fn write_printable(out: &mut Vec<u8>, ty: &Type, value: &Value, zone: &Zone) {
    let start = out.len();
    match (value, ty) {
        (Value::Array(items) | Value::Struct(items), Type::Array(_) | Type::Struct(_)) => {
            write_items(out, ty, items, &|out, ty, item| write_printable(out, ty, item, zone));
        }
        (Value::Bytes(bytes), Type::Bytes) => write_escaped(out, bytes, None, true),
        _ => write_value(out, ty, value, zone),
    }
    if ty.is_number() && *ty != Type::Int64 && out[start..].iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') {
        out.extend_from_slice(b".0");
    }
}

fn write_escaped(out: &mut Vec<u8>, bytes: &[u8], quote: Option<u8>, is_binary: bool) {
    for byte in bytes {
        match byte {
            b'\n' if !is_binary => out.extend_from_slice(b"\\n"),
            b'\r' if !is_binary => out.extend_from_slice(b"\\r"),
            b'\t' if !is_binary => out.extend_from_slice(b"\\t"),
            _ if *byte == b'\\' || Some(*byte) == quote => out.extend_from_slice(&[b'\\', *byte]),
            _ if byte.is_ascii_control() || is_binary && !byte.is_ascii() => drop(write!(out, "\\x{byte:02x}")),
            _ => out.push(*byte),
        }
    }
}

fn write_quoted(out: &mut Vec<u8>, prefix: &str, bytes: &[u8], is_binary: bool) {
    let prefers_single = prefix == "JSON " || bytes.contains(&b'"') && !bytes.contains(&b'\'');
    let quote = if prefers_single { b'\'' } else { b'"' };
    out.extend(prefix.bytes().chain([quote]));
    write_escaped(out, bytes, Some(quote), is_binary);
    out.push(quote);
}

/// Writes a value as `%T` does.
pub fn write_literal(out: &mut Vec<u8>, ty: &Type, value: &Value, zone: &Zone) {
    let plain = || written(|out| write_value(out, ty, value, zone));
    match (value, ty) {
        (Value::Float(float), _) if !float.is_finite() => drop(write!(out, "CAST(\"{}\" AS FLOAT64)", plain())),
        (Value::Null, _) | (_, Type::Bool | Type::Int64 | Type::Float64) => write_printable(out, ty, value, zone),
        (Value::Bytes(bytes), Type::String) => write_quoted(out, "", bytes, false),
        (Value::Bytes(bytes), Type::Bytes) => write_quoted(out, "b", bytes, true),
        (_, Type::Interval) => drop(write!(out, "INTERVAL \"{}\" YEAR TO SECOND", plain())),
        (_, Type::Array(_) | Type::Struct(_)) => {
            if matches!(ty, Type::Struct(fields) if fields.len() < 2) {
                out.extend_from_slice(b"STRUCT");
            }
            write_items(out, ty, value.items(), &|out, ty, item| write_literal(out, ty, item, zone));
        }
        _ => write_quoted(out, &format!("{ty} "), plain().as_bytes(), false),
    }
}

/// SQL for a value. A NULL or an empty array is written without its type.
pub fn literal(ty: &Type, value: &Value) -> String {
    written(|out| write_literal(out, ty, value, &Zone::utc()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(ty: Type, text: &str, expected: &str) {
        let shown = parse_value(&ty, text.as_bytes(), &Zone::utc()).map(|value| literal(&ty, &value));
        assert_eq!(shown.unwrap_or_else(|error| error.to_string()), expected);
    }

    #[test]
    fn text_becomes_canonical() {
        check(Type::Date, "2024-2-9", "DATE \"2024-02-09\"");
        check(Type::Date, "2023-02-29", "Invalid date: '2023-02-29'");
        check(Type::Time, "23:59:60.5", "TIME \"00:00:00\"");
        check(Type::DateTime, "2024-01-31T1:2:3.25", "DATETIME \"2024-01-31 01:02:03.250\"");
        check(Type::Timestamp, "2024-07-01 00:00:00 Europe/Paris", "TIMESTAMP \"2024-06-30 22:00:00+00\"");
        check(Type::Timestamp, "2024-07-01T00:00:00-5:30", "TIMESTAMP \"2024-07-01 05:30:00+00\"");
        check(Type::Interval, "-1-2 3 -4:5:6.7", "INTERVAL \"-1-2 3 -4:5:6.700\" YEAR TO SECOND");
        check(Type::Interval, "P1Y2WT90M", "INTERVAL \"1-0 14 1:30:0\" YEAR TO SECOND");
        check(Type::Json, r#" {"b": 1e2, "a": "\u0041", "b": 2} "#, r#"JSON '{"a":"A","b":100.0}'"#);
        check(Type::range(Type::Date), "[2024-01-01, null)", "RANGE<DATE> \"[2024-01-01, UNBOUNDED)\"");
        check(Type::String, "a\"\n", "'a\"\\n'");
    }
}
