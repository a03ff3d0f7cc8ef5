//! A file of any format as batches. Start at [`Reader::open`].

use crate::arrow::import::{Importer, fields_of};
use crate::arrow::{self, IpcReader};
use crate::conform::Conformer;
use crate::options::{Format, ReadOptions, Report, Wanted};
use crate::parquet::{self, ParquetFile, ParquetReader};
use crate::source::{PIECE_BYTES, Source};
use crate::text::stream::{Encoding, GZIP_MAGIC, TextStream};
use crate::text::{TextReader, WINDOW_BYTES};
use crate::{csv, json};
use arrow_array::RecordBatch;
use std::rc::Rc;
use tabquery_columns::job::{BoxFuture, Task};
use tabquery_columns::{BATCH_ROWS, Batch, Error, Field, Result, Value};

pub enum Event {
    /// Rows of this schema follow. If it comes again, a later value has changed a type, and earlier rows are void.
    Start(Vec<Field>),
    Rows(Batch),
}

/// Says whether rows may be wanted, given a way to ask for the least and greatest value of a column among them.
pub type Pruner<'a> = &'a dyn Fn(&dyn Fn(usize) -> Option<(Value, Value)>) -> bool;

/// What to take from a file. By default, everything, with the types that it has.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// The columns that the file has to fill.
    pub wanted: Option<&'a [Wanted]>,
    /// The positions in `wanted` of the columns to give.
    pub only: Option<&'a [usize]>,
    /// Its columns are those of `only`.
    pub pruner: Option<Pruner<'a>>,
}

enum Body {
    Text { reader: Box<TextReader>, projection: Option<Vec<usize>> },
    Columnar(Box<Columnar>),
}

enum Records {
    Parquet(ParquetReader),
    Arrow(IpcReader),
}

struct Columnar {
    records: Records,
    /// The columns as they come from the file.
    fields: Vec<Field>,
    importer: Importer,
    conformer: Option<Conformer>,
    /// The schema to announce, until it has been.
    start: Option<Vec<Field>>,
    /// The rest of a long record batch.
    rest: Option<RecordBatch>,
}

pub struct Reader {
    body: Body,
    task: Task,
    pub report: Report,
}

/// The first piece of a source, kept so that it is fetched once.
struct WithHead {
    head: Vec<u8>,
    source: Rc<dyn Source>,
}

impl Source for WithHead {
    fn read(&self, start: u64, length: usize, is_last_use: bool) -> BoxFuture<'_, Result<Vec<u8>>> {
        let is_held = start + length as u64 <= self.head.len() as u64 || self.head.len() < PIECE_BYTES;
        if is_held { self.head.read(start, length, false) } else { self.source.read(start, length, is_last_use) }
    }

    fn size(&self) -> BoxFuture<'_, Result<u64>> {
        self.source.size()
    }
}

pub fn binary_format(head: &[u8]) -> Result<Option<Format>> {
    let refusals: [(&[u8], &str); 6] = [
        (b"PK\x03\x04", "a ZIP archive or an Excel workbook. Unzip it, or save the sheet as CSV"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook. Save the sheet as CSV"),
        (b"\x28\xb5\x2f\xfd", "compressed with Zstandard. Unpack it, or use gzip"),
        (b"\xfd7zXZ", "compressed with xz. Unpack it, or use gzip"),
        (b"Obj\x01", "Avro, which is not supported. Convert it to Parquet"),
        (b"%PDF-", "a PDF document, not a table"),
    ];
    if let Some((_, kind)) = refusals.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Err(Error::invalid(format!("The file is {kind}.")));
    }
    // A heading may well start with PAR1, but what follows it in Parquet is never printable.
    let is_parquet =
        head.starts_with(parquet::MAGIC) && head.iter().take(64).any(|byte| *byte < b'\t' || *byte == 0x15);
    let is_arrow = head.starts_with(b"ARROW1\0") || head.starts_with(arrow::STREAM_MAGIC);
    Ok(is_parquet.then_some(Format::Parquet).or(is_arrow.then_some(Format::Arrow)))
}

/// Refuses options that the format has no use for, rather than ignoring them.
fn check_options(format: Format, options: &ReadOptions) -> Result<()> {
    let for_csv = [
        ("skipLeadingRows", options.skip_leading_rows.is_some_and(|rows| rows > 0)),
        ("fieldDelimiter", options.field_delimiter.is_some()),
        ("quote", options.quote.is_some()),
        ("allowJaggedRows", options.allow_jagged_rows),
        ("nullMarker", options.null_marker.is_some() || !options.null_markers.is_empty()),
    ];
    let formats = [&options.date_format, &options.datetime_format, &options.time_format, &options.timestamp_format];
    let for_text = [
        ("encoding", options.encoding.is_some()),
        ("decimalSeparator", options.decimal_separator.is_some()),
        ("timeZone", options.time_zone.is_some()),
        ("A date or time format", formats.iter().any(|format| format.is_some())),
    ];
    let is_columnar = matches!(format, Format::Parquet | Format::Arrow);
    let mut idle = for_csv.iter().filter(|_| format != Format::Csv).chain(for_text.iter().filter(|_| is_columnar));
    match idle.find(|(_, is_set)| *is_set) {
        Some((name, _)) => Err(Error::invalid(format!("{name} does not apply to this file, which is {format:?}"))),
        None => Ok(()),
    }
}

impl Reader {
    pub async fn open(
        source: Rc<dyn Source>,
        options: &ReadOptions,
        selection: Selection<'_>,
        task: &Task,
    ) -> Result<Reader> {
        let given = options.format.as_deref().map(Format::from_name).transpose()?;
        let mut report = Report::default();
        let body = if given == Some(Format::Parquet) {
            open_parquet(source, options, selection).await?
        } else {
            let head = source.read(0, PIECE_BYTES, false).await?;
            let (magic, found) = (head[..head.len().min(128)].to_vec(), binary_format(&head)?);
            let source = Rc::new(WithHead { head, source });
            match (given, found) {
                (Some(given), Some(found)) if given != found => {
                    return Err(Error::invalid(format!("The file is {found:?}, but the format is set to {given:?}")));
                }
                (_, Some(Format::Parquet)) => open_parquet(source, options, selection).await?,
                (Some(Format::Arrow), _) | (_, Some(_)) => {
                    let (reader, schema) = IpcReader::open(source, &magic).await?;
                    let fields = fields_of(schema.fields())?;
                    let conformer = conformer_for(&fields, options, selection)?;
                    columnar(Records::Arrow(reader), fields, conformer)
                }
                _ => {
                    open_text(source, (given, magic.starts_with(GZIP_MAGIC)), options, selection, &mut report, task)
                        .await?
                }
            }
        };
        if let Body::Columnar(columnar) = &body {
            report.detected.format =
                if let Records::Parquet(_) = columnar.records { Format::Parquet } else { Format::Arrow };
            check_options(report.detected.format, options)?;
        }
        Ok(Reader { body, task: task.clone(), report })
    }

    /// The first event is always [`Event::Start`].
    pub async fn next(&mut self) -> Result<Option<Event>> {
        match &mut self.body {
            Body::Text { reader, projection } => {
                Ok(match (reader.next(&mut self.report, &self.task).await?, projection) {
                    (Some(Event::Start(fields)), Some(only)) => {
                        Some(Event::Start(only.iter().map(|at| fields[*at].clone()).collect()))
                    }
                    (Some(Event::Rows(batch)), Some(only)) => Some(Event::Rows(batch.project(only))),
                    (event, _) => event,
                })
            }
            Body::Columnar(columnar) => {
                self.task.checkpoint().await?;
                let event = columnar.next().await?;
                if event.is_none() && columnar.importer.has_cut_nanoseconds.take() {
                    self.report.detected.notes.push("Times in nanoseconds were cut to microseconds.".into());
                }
                Ok(event)
            }
        }
    }
}

async fn open_text(
    source: Rc<dyn Source>,
    (given, is_gzip): (Option<Format>, bool),
    options: &ReadOptions,
    Selection { wanted, only, .. }: Selection<'_>,
    report: &mut Report,
    task: &Task,
) -> Result<Body> {
    let encoding = options.encoding.as_deref().map_or(Ok(Encoding::Utf8), Encoding::from_name)?;
    let mut stream = TextStream::new(source, is_gzip, encoding);
    let start = stream.window(WINDOW_BYTES / 4, task).await?.0;
    if memchr::memchr(0, start).is_some() {
        return Err(Error::invalid(
            "The file has NUL bytes, so it is not UTF-8 text. If it is UTF-16, set encoding. If it is a gzip of a \
             binary format, unpack it first.",
        ));
    }
    let is_json = json::is_json(start);
    let format = given.unwrap_or(if is_json || options.is_from_objects { Format::Json } else { Format::Csv });
    check_options(format, options)?;
    report.detected.format = format;
    report.detected.compression = is_gzip.then_some("GZIP");
    report.detected.encoding = Some(stream.encoding.name());
    Ok(match format {
        Format::Json => {
            Body::Text { reader: Box::new(json::open(stream, options, wanted)?), projection: only.map(Vec::from) }
        }
        _ => Body::Text {
            reader: Box::new(csv::open(stream, options, (wanted, only), report, task).await?),
            projection: None,
        },
    })
}

fn conformer_for(fields: &[Field], options: &ReadOptions, selection: Selection) -> Result<Option<Conformer>> {
    let Some(wanted) = selection.wanted else { return Ok(None) };
    let targets: Vec<Field> = match selection.only {
        Some(only) => only.iter().map(|at| wanted[*at].field()).collect(),
        None => wanted.iter().map(Wanted::field).collect(),
    };
    Conformer::new(fields, &targets, options.ignore_unknown_values || selection.only.is_some()).map(Some)
}

async fn open_parquet(source: Rc<dyn Source>, options: &ReadOptions, selection: Selection<'_>) -> Result<Body> {
    let file = ParquetFile::open(source).await?;
    let all = fields_of(file.schema().fields())?;
    let whole = conformer_for(&all, options, selection)?;
    let columns: Vec<usize> = (0..all.len()).filter(|at| whole.as_ref().is_none_or(|whole| whole.uses(*at))).collect();
    let reader = file.read(&columns, &|bounds| {
        let (Some(pruner), Some(whole)) = (selection.pruner, &whole) else { return true };
        pruner(&|target| bounds(whole.unchanged_source(target)?))
    })?;
    let fields: Vec<Field> = columns.iter().map(|at| all[*at].clone()).collect();
    let conformer = conformer_for(&fields, options, selection)?;
    Ok(columnar(Records::Parquet(reader), fields, conformer))
}

fn columnar(records: Records, fields: Vec<Field>, conformer: Option<Conformer>) -> Body {
    let start = Some(conformer.as_ref().map_or(&fields[..], Conformer::targets).to_vec());
    Body::Columnar(Box::new(Columnar { records, fields, importer: Importer::default(), conformer, start, rest: None }))
}

impl Columnar {
    async fn next(&mut self) -> Result<Option<Event>> {
        if let Some(fields) = self.start.take() {
            return Ok(Some(Event::Start(fields)));
        }
        let records = match (self.rest.take(), &mut self.records) {
            (Some(rest), _) => Some(rest),
            (None, Records::Parquet(reader)) => reader.next().await?,
            (None, Records::Arrow(reader)) => reader.next().await?,
        };
        let Some(mut records) = records else { return Ok(None) };
        let most = if self.fields.is_empty() { usize::MAX } else { 4 * BATCH_ROWS };
        if records.num_rows() > most {
            self.rest = Some(records.slice(most, records.num_rows() - most));
            records = records.slice(0, most);
        }
        let batch = self.importer.batch(&self.fields, &records)?;
        Ok(Some(Event::Rows(match &self.conformer {
            Some(conformer) => conformer.apply(&batch)?,
            None => batch,
        })))
    }
}
