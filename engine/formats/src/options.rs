//! How to read a file, and the report of how it was read. Names follow BigQuery's load options.

use crate::text::column::Line;
use serde::{Deserialize, Serialize};
use tabquery_columns::{Error, Field, Result, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    Json,
    Parquet,
    Arrow,
}

impl Format {
    pub fn from_name(name: &str) -> Result<Format> {
        match name.to_ascii_uppercase().as_str() {
            "CSV" => Ok(Format::Csv),
            "JSON" | "NEWLINE_DELIMITED_JSON" => Ok(Format::Json),
            "PARQUET" => Ok(Format::Parquet),
            "ARROW" => Ok(Format::Arrow),
            "AVRO" | "ORC" | "DATASTORE_BACKUP" | "GOOGLE_SHEETS" | "ICEBERG" | "DELTA_LAKE" => {
                Err(Error::unsupported(format_args!("the {name} format")))
            }
            _ => Err(Error::invalid(format!("Unknown format '{name}'. Use CSV, JSON, PARQUET or ARROW."))),
        }
    }
}

/// Whatever is left out is detected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ReadOptions {
    pub format: Option<String>,
    pub skip_leading_rows: Option<usize>,
    pub field_delimiter: Option<String>,
    pub quote: Option<String>,
    pub allow_quoted_newlines: Option<bool>,
    pub allow_jagged_rows: bool,
    pub ignore_unknown_values: bool,
    pub max_bad_records: u64,
    pub null_marker: Option<String>,
    pub null_markers: Vec<String>,
    pub encoding: Option<String>,
    pub decimal_separator: Option<String>,
    pub date_format: Option<String>,
    pub datetime_format: Option<String>,
    pub time_format: Option<String>,
    pub timestamp_format: Option<String>,
    pub time_zone: Option<String>,
    /// The JSON was made from JavaScript objects, whose strings are never numbers.
    pub is_from_objects: bool,
}

/// The byte that a `fieldDelimiter` option stands for.
pub(crate) fn delimiter_byte(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        [byte] if !matches!(byte, b'\n' | b'\r') => Ok(*byte),
        _ => Err(Error::invalid(format!("The field delimiter must be one ASCII character, but is {text:?}"))),
    }
}

/// A column that the file has to fill.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub name: String,
    pub ty: Type,
    pub is_required: bool,
}

impl Wanted {
    pub fn field(&self) -> Field {
        Field::new(&self.name, self.ty.clone())
    }
}

/// How a file was read, whether by detection or by option.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detected {
    pub format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compression: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_delimiter: Option<char>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_leading_rows: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_header: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal_separator: Option<char>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub detected: Detected,
    /// Rows skipped under `max_bad_records`.
    pub bad_records: u64,
    /// What was wrong with the first few of them.
    pub errors: Vec<String>,
}

impl Report {
    const MOST_ERRORS: usize = 10;

    /// Counts a bad row, and fails if that is one more than `allowed`.
    pub(crate) fn reject(&mut self, allowed: u64, line: Line, fault: &str) -> Result<()> {
        let message = || format!("Error while reading data, line {}: {fault}", line());
        self.bad_records += 1;
        if self.bad_records > allowed {
            let count =
                if allowed > 0 { format!(" (more than the {allowed} bad rows allowed)") } else { String::new() };
            return Err(Error::invalid(message() + &count));
        }
        if self.errors.len() < Report::MOST_ERRORS {
            self.errors.push(message());
        }
        Ok(())
    }
}

/// A value as an error message shows it: quoted, and cut short if it is long.
pub(crate) fn shown(value: &[u8]) -> String {
    const MOST_BYTES: usize = 80;
    let text = String::from_utf8_lossy(&value[..value.len().min(MOST_BYTES)]);
    format!("'{}{}'", text.replace('\n', "\\n").replace('\r', "\\r"), if value.len() > MOST_BYTES { "…" } else { "" })
}
