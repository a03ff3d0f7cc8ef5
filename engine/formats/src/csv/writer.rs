//! Rows as delimited text, spelled so that BigQuery loads it. NULL is an empty field, and empty text is `""`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tabquery_columns::{Batch, Error, Field, Result, Type, Value};
use tabquery_functions::{Zone, text};

pub struct CsvStyle {
    pub delimiter: u8,
    pub escapes_formulas: bool,
}

/// A scalar's text in a file.
pub fn write_text(out: &mut Vec<u8>, ty: &Type, value: &Value) {
    match (ty, value) {
        (Type::Bytes, Value::Bytes(bytes)) => out.extend(BASE64_STANDARD.encode(bytes).bytes()),
        (_, Value::Bytes(text)) => out.extend_from_slice(text),
        (Type::Timestamp, Value::Int(micros)) => {
            text::write_datetime(out, *micros);
            out.extend(b" UTC");
        }
        // Rust's shortest spelling always reads back as the same double, and keeps the point in 1.0.
        (_, Value::Float(float)) if float.is_finite() => out.extend(format!("{float:?}").bytes()),
        (_, Value::Float(float)) if float.is_nan() => out.extend(b"NaN"),
        (_, Value::Float(float)) => out.extend(if *float > 0.0 { "Infinity" } else { "-Infinity" }.bytes()),
        _ => text::write_value(out, ty, value, &Zone::utc()),
    }
}

impl CsvStyle {
    pub fn check(fields: &[Field]) -> Result<()> {
        match fields.iter().find(|field| matches!(field.ty, Type::Array(_) | Type::Struct(_))) {
            Some(nested) => Err(Error::invalid(format!(
                "Operation cannot be performed on a nested schema. Field: {}. Use JSON or Parquet.",
                nested.name
            ))),
            None => Ok(()),
        }
    }

    pub fn write_header(&self, out: &mut Vec<u8>, fields: &[Field]) {
        for (at, field) in fields.iter().enumerate() {
            out.extend((at > 0).then_some(self.delimiter));
            self.write_cell(out, field.name.as_bytes(), true);
        }
        out.push(b'\n');
    }

    pub fn write_rows(&self, out: &mut Vec<u8>, fields: &[Field], batch: &Batch) {
        let mut cell = Vec::new();
        for row in 0..batch.rows {
            for (at, (field, column)) in fields.iter().zip(&batch.columns).enumerate() {
                out.extend((at > 0).then_some(self.delimiter));
                let value = column.value(row);
                cell.clear();
                if !value.is_null() {
                    write_text(&mut cell, &field.ty, &value);
                }
                // A lone NULL would be a blank line, which readers skip.
                if !value.is_null() || fields.len() == 1 {
                    self.write_cell(out, &cell, matches!(value, Value::Bytes(_)));
                }
            }
            out.push(b'\n');
        }
    }

    fn write_cell(&self, out: &mut Vec<u8>, cell: &[u8], is_text: bool) {
        let is_formula = self.escapes_formulas
            && is_text
            && (matches!(cell.first(), Some(b'\t' | b'\r'))
                || matches!(cell.trim_ascii_start().first(), Some(b'=' | b'+' | b'-' | b'@')));
        // A spreadsheet may split on a semicolon or a tab as well, and so start a new cell inside this one.
        let is_special = |byte: &u8| *byte == self.delimiter || matches!(byte, b'"' | b'\n' | b'\r' | b';' | b'\t');
        if !is_formula && cell.first().is_some_and(|first| *first != b' ') && !cell.iter().any(is_special) {
            return out.extend_from_slice(cell);
        }
        out.extend(if is_formula { &b"\"'"[..] } else { b"\"" });
        for byte in cell {
            out.extend((*byte == b'"').then_some(b'"'));
            out.push(*byte);
        }
        out.push(b'"');
    }
}
