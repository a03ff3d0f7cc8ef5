//! Batches to a file of any format, handed out in pieces as it grows.

use crate::arrow::export::{record_batch_of, schema_of};
use crate::csv::writer::CsvStyle;
use crate::options::{Format, delimiter_byte};
use crate::{arrow, json};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::SchemaRef;
use flate2::write::GzEncoder;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde::Deserialize;
use std::io::Write;
use tabquery_columns::{Batch, Error, Field, Result, memory};

/// Small enough that closing a group is one short step, and that a filter can skip most of a sorted file.
const ROW_GROUP_ROWS: usize = 1 << 16;
const ROW_GROUP_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct WriteOptions {
    pub format: String,
    pub compression: Option<String>,
    /// True unless given.
    pub header: Option<bool>,
    pub field_delimiter: Option<String>,
    /// True unless given.
    pub escape_formulas: Option<bool>,
}

enum Body {
    Csv(CsvStyle),
    Json,
    Parquet(Box<ArrowWriter<Vec<u8>>>),
    Arrow(Box<StreamWriter<Vec<u8>>>),
}

pub struct FileWriter {
    fields: Vec<Field>,
    schema: SchemaRef,
    body: Body,
    /// Text that has not been handed out.
    text: Vec<u8>,
    gzip: Option<GzEncoder<Vec<u8>>>,
}

impl FileWriter {
    pub fn new(fields: &[Field], options: &WriteOptions) -> Result<FileWriter> {
        let format = Format::from_name(&options.format)?;
        if format != Format::Csv && (options.header.is_some() || options.field_delimiter.is_some()) {
            return Err(Error::invalid("A header and a field delimiter can be set only for CSV"));
        }
        let compression = options.compression.as_deref().map(str::to_ascii_uppercase);
        let codec = match (format, compression.as_deref()) {
            (Format::Parquet, None | Some("SNAPPY")) => Compression::SNAPPY,
            (Format::Parquet, Some("ZSTD")) => Compression::ZSTD(Default::default()),
            (Format::Parquet, Some("LZ4" | "LZ4_RAW")) => Compression::LZ4_RAW,
            (Format::Csv | Format::Json | Format::Parquet, Some("GZIP")) => Compression::GZIP(Default::default()),
            (_, None | Some("NONE" | "UNCOMPRESSED")) => Compression::UNCOMPRESSED,
            (_, Some(other)) => {
                return Err(Error::invalid(format!("{} cannot be compressed with {other}", options.format)));
            }
        };
        let schema = schema_of(fields);
        let mut text = Vec::new();
        let body = match format {
            Format::Csv => {
                CsvStyle::check(fields)?;
                let delimiter = options.field_delimiter.as_deref().map_or(Ok(b','), delimiter_byte)?;
                let style = CsvStyle { delimiter, escapes_formulas: options.escape_formulas != Some(false) };
                if options.header != Some(false) {
                    style.write_header(&mut text, fields);
                }
                Body::Csv(style)
            }
            Format::Json => Body::Json,
            Format::Arrow => Body::Arrow(Box::new(arrow::stream_writer(&schema)?)),
            Format::Parquet => {
                let properties = WriterProperties::builder().set_compression(codec).build();
                let writer = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties));
                Body::Parquet(Box::new(writer.map_err(|error| Error::invalid(error.to_string()))?))
            }
        };
        let is_zipped = format != Format::Parquet && codec != Compression::UNCOMPRESSED;
        let gzip = is_zipped.then(|| GzEncoder::new(Vec::new(), flate2::Compression::new(3)));
        Ok(FileWriter { fields: fields.to_vec(), schema, body, text, gzip })
    }

    pub fn media_type(&self) -> &'static str {
        match self.body {
            _ if self.gzip.is_some() => "application/gzip",
            Body::Csv(_) => "text/csv",
            Body::Json => "application/x-ndjson",
            Body::Parquet(_) => "application/vnd.apache.parquet",
            Body::Arrow(_) => "application/vnd.apache.arrow.stream",
        }
    }

    /// Gives the bytes that are ready, which may be none.
    pub fn write(&mut self, batch: &Batch) -> Result<Vec<u8>> {
        let records = record_batch_of(&self.schema, &self.fields, batch)?;
        // Escaping can make text six times as long.
        memory::reserve(
            6 * records
                .columns()
                .iter()
                .map(|array| array.to_data().get_slice_memory_size().unwrap_or(0) as u64)
                .sum::<u64>(),
        )?;
        match &mut self.body {
            Body::Csv(style) => style.write_rows(&mut self.text, &self.fields, batch),
            Body::Json => json::writer::write_rows(&mut self.text, &self.fields, batch),
            Body::Arrow(writer) => writer.write(&records).map_err(Error::internal)?,
            Body::Parquet(writer) => {
                writer.write(&records).map_err(|error| Error::invalid(error.to_string()))?;
                if writer.in_progress_rows() >= ROW_GROUP_ROWS || writer.in_progress_size() >= ROW_GROUP_BYTES {
                    writer.flush().map_err(Error::internal)?;
                }
            }
        }
        self.take_ready(false)
    }

    /// Gives the file's last bytes.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        match &mut self.body {
            Body::Csv(_) | Body::Json => {}
            Body::Arrow(writer) => writer.finish().map_err(Error::internal)?,
            Body::Parquet(writer) => drop(writer.finish().map_err(Error::internal)?),
        }
        self.take_ready(true)
    }

    fn take_ready(&mut self, is_last: bool) -> Result<Vec<u8>> {
        let ready = std::mem::take(match &mut self.body {
            Body::Csv(_) | Body::Json => &mut self.text,
            Body::Arrow(writer) => writer.get_mut(),
            Body::Parquet(writer) => writer.inner_mut(),
        });
        let Some(gzip) = &mut self.gzip else { return Ok(ready) };
        gzip.write_all(&ready)
            .and_then(|()| if is_last { gzip.try_finish() } else { Ok(()) })
            .map_err(Error::internal)?;
        Ok(std::mem::take(gzip.get_mut()))
    }
}
