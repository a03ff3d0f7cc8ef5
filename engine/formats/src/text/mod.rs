//! What CSV and JSON share: the loop that feeds text to a parser, and the reading of single values.
//!
//! Types are judged on the whole file without holding it. Each column starts with the narrowest reading and moves
//! to a wider one when a value does not fit. If that happens after rows have gone out, the rest of the file is
//! judged, and then the file is read again from its start. So no value ever passes through a type it does not keep.

pub mod blocks;
pub mod cells;
pub mod column;
pub mod dates;
mod digits;
pub mod numbers;
pub mod spelling;
pub mod stream;

use crate::Event;
use crate::options::Report;
use stream::TextStream;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Field, Result};

/// Small enough that a window stays in the processor's cache while its columns are parsed one by one.
pub const WINDOW_BYTES: usize = 256 << 10;
pub const MOST_ROW_BYTES: usize = 100 << 20;

/// `\n`, or `\r` in text that has only those.
pub fn line_end_of(text: &[u8]) -> u8 {
    if !text.contains(&b'\n') && text.contains(&b'\r') { b'\r' } else { b'\n' }
}

/// A run of text that starts at a row's start.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub text: &'a [u8],
    pub is_last: bool,
    pub first_line: u64,
    pub line_end: u8,
}

impl<'a> Window<'a> {
    pub fn line_of(&self, offset: usize) -> u64 {
        self.first_line + memchr::memchr_iter(self.line_end, &self.text[..offset]).count() as u64
    }

    /// The first `length` bytes, if they are UTF-8.
    pub fn check_utf8(&self, length: usize) -> Result<&'a str> {
        simdutf8::compat::from_utf8(&self.text[..length]).map_err(|error| {
            Error::invalid(format!(
                "Error while reading data, line {}: the file is not UTF-8 text. Save it as UTF-8, or set encoding, \
                 for example to ISO-8859-1.",
                self.line_of(error.valid_up_to())
            ))
        })
    }
}

pub trait Parser {
    /// Reads the window's complete rows, and says how many bytes they took.
    fn parse(&mut self, window: Window, report: &mut Report) -> Result<(Batch, usize)>;

    /// Whether a column changed its reading since the last call.
    fn take_change(&mut self) -> bool;

    /// Called at the end of the file: decides what only the whole file can show, and reports it.
    fn settle(&mut self, report: &mut Report) -> Result<()>;

    /// Whether a second pass is too unlikely to keep a streamed file for.
    fn is_settled(&self) -> bool;

    /// Prepares for the file's start again, keeping the readings.
    fn rewind(&mut self);

    fn fields(&self) -> Vec<Field>;
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// No rows have gone out.
    Starting,
    Giving,
    /// The rows given are void, and the pass goes on only to judge types.
    Judging,
    Done,
}

pub struct TextReader {
    stream: TextStream,
    parser: Box<dyn Parser>,
    /// The bytes above the first row.
    preamble: usize,
    line_end: u8,
    /// Zero before the preamble is skipped.
    line: u64,
    pass: Pass,
    waiting: Option<Batch>,
}

impl TextReader {
    pub fn new(stream: TextStream, parser: Box<dyn Parser>, preamble: usize, line_end: u8) -> TextReader {
        TextReader { stream, parser, preamble, line_end, line: 0, pass: Pass::Starting, waiting: None }
    }

    pub async fn next(&mut self, report: &mut Report, task: &Task) -> Result<Option<Event>> {
        if let Some(batch) = self.waiting.take() {
            return Ok(Some(Event::Rows(batch)));
        }
        while self.pass != Pass::Done {
            task.checkpoint().await?;
            let batch = self.parse_window(report, task).await?;
            if batch.is_none() && self.pass != Pass::Judging {
                self.parser.settle(report)?;
            }
            if self.parser.take_change() && self.pass == Pass::Giving {
                self.pass = Pass::Judging;
            }
            match (self.pass, batch) {
                (Pass::Judging, None) => {
                    self.stream.rewind()?;
                    self.parser.rewind();
                    (self.line, self.pass, report.bad_records, report.errors) = (0, Pass::Starting, 0, Vec::new());
                }
                (Pass::Starting, batch) if batch.as_ref().is_none_or(|batch| batch.rows > 0) => {
                    self.pass = if batch.is_some() { Pass::Giving } else { Pass::Done };
                    self.waiting = batch;
                    return Ok(Some(Event::Start(self.parser.fields())));
                }
                (Pass::Giving, Some(batch)) if batch.rows > 0 => {
                    if self.parser.is_settled() {
                        self.stream.forgo_rewind();
                    }
                    return Ok(Some(Event::Rows(batch)));
                }
                (_, None) => self.pass = Pass::Done,
                (_, Some(_)) => {}
            }
        }
        Ok(None)
    }

    /// `None` at the end of the file.
    async fn parse_window(&mut self, report: &mut Report, task: &Task) -> Result<Option<Batch>> {
        let line_end = self.line_end;
        if self.line == 0 {
            let (text, is_last) = self.stream.window(self.preamble, task).await?;
            self.line = Window { text, is_last, first_line: 1, line_end }.line_of(text.len());
            self.stream.consume(self.preamble);
        }
        let mut length = WINDOW_BYTES;
        loop {
            let (text, is_last) = self.stream.window(length, task).await?;
            if text.is_empty() {
                return Ok(None);
            }
            let window = Window { text, is_last, first_line: self.line, line_end };
            let (batch, used) = self.parser.parse(window, report)?;
            if used > 0 {
                self.line = window.line_of(used);
                self.stream.consume(used);
                return Ok(Some(batch));
            }
            if is_last || length >= MOST_ROW_BYTES {
                let fault = "the row is longer than 100 MiB. It may have a quote that is never closed.";
                return Err(Error::invalid(format!("Error while reading data, line {}: {fault}", self.line)));
            }
            length = (length * 4).min(MOST_ROW_BYTES);
            task.checkpoint().await?;
        }
    }
}
