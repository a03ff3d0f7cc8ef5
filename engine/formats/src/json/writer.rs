//! Rows as newline-delimited JSON, spelled so that BigQuery loads it.

use crate::csv::writer::write_text;
use tabquery_columns::{Batch, Field, Type, Value};
use tabquery_functions::json::write_string;

pub fn write_rows(out: &mut Vec<u8>, fields: &[Field], batch: &Batch) {
    for row in 0..batch.rows {
        write_object(out, fields, batch.columns.iter().map(|column| column.value(row)));
        out.push(b'\n');
    }
}

fn write_object(out: &mut Vec<u8>, fields: &[Field], values: impl Iterator<Item = Value>) {
    out.push(b'{');
    // In a JSON column `null` is a value, so there NULL is a missing key.
    let members = fields.iter().zip(values).filter(|(field, value)| field.ty != Type::Json || !value.is_null());
    for (at, (field, value)) in members.enumerate() {
        out.extend((at > 0).then_some(b','));
        write_string(out, field.name.as_bytes());
        out.push(b':');
        write_value(out, &field.ty, &value);
    }
    out.push(b'}');
}

fn write_value(out: &mut Vec<u8>, ty: &Type, value: &Value) {
    match (ty, value) {
        (_, Value::Null) => out.extend(b"null"),
        (Type::Struct(fields), _) => write_object(out, fields, value.items().iter().cloned()),
        (Type::Range(bound), _) => {
            let bounds = ["start", "end"].map(|name| Field::new(name, Type::clone(bound)));
            write_object(out, &bounds, value.items().iter().cloned());
        }
        (Type::Array(element), _) => {
            out.push(b'[');
            for (at, item) in value.items().iter().enumerate() {
                out.extend((at > 0).then_some(b','));
                write_value(out, element, item);
            }
            out.push(b']');
        }
        (Type::String, Value::Bytes(text)) => write_string(out, text),
        (Type::Json | Type::Bool, _) => write_text(out, ty, value),
        (_, Value::Float(float)) if float.is_finite() => write_text(out, ty, value),
        // As in BigQuery's exports, INT64 is quoted, so that no JSON reader rounds it.
        _ => {
            out.push(b'"');
            write_text(out, ty, value);
            out.push(b'"');
        }
    }
}
