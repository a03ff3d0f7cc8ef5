//! A file as UTF-8 text: unzipped, transcoded and without its byte order mark, a window at a time.

use crate::source::{PIECE_BYTES, Source};
use flate2::{Decompress, FlushDecompress, Status};
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{Error, Result, memory};

pub const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Latin1,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    const ALL: [Encoding; 4] = [Encoding::Utf8, Encoding::Latin1, Encoding::Utf16Le, Encoding::Utf16Be];

    pub fn name(self) -> &'static str {
        ["UTF-8", "ISO-8859-1", "UTF-16LE", "UTF-16BE"][self as usize]
    }

    pub fn from_name(name: &str) -> Result<Encoding> {
        let plain = |name: &str| name.to_ascii_uppercase().replace(['-', '_'], "");
        Encoding::ALL.into_iter().find(|encoding| plain(encoding.name()) == plain(name)).ok_or_else(|| {
            Error::invalid(format!("Unknown encoding '{name}'. Use UTF-8, ISO-8859-1, UTF-16LE or UTF-16BE."))
        })
    }
}

const BYTE_ORDER_MARKS: [(&[u8], Encoding); 3] =
    [(b"\xef\xbb\xbf", Encoding::Utf8), (b"\xff\xfe", Encoding::Utf16Le), (b"\xfe\xff", Encoding::Utf16Be)];

/// As browsers read ISO-8859-1: its unused control codes are the characters that Windows, and so Excel, puts there.
fn from_latin1(byte: u8) -> char {
    const WINDOWS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    (0x80..0xa0).contains(&byte).then(|| WINDOWS.chars().nth(usize::from(byte - 0x80))).flatten().unwrap_or(byte.into())
}

/// The source's bytes, unzipped if need be.
struct Pieces {
    source: Rc<dyn Source>,
    position: u64,
    has_source_ended: bool,
    is_single_pass: bool,
    gzip: Option<Gzip>,
}

struct Gzip {
    /// `None` between two members.
    member: Option<Decompress>,
    input: Vec<u8>,
    used: usize,
}

impl Pieces {
    async fn read_source(&mut self) -> Result<Vec<u8>> {
        if self.has_source_ended {
            return Ok(Vec::new());
        }
        let piece = self.source.read(self.position, PIECE_BYTES, self.is_single_pass).await?;
        self.position += piece.len() as u64;
        self.has_source_ended = piece.len() < PIECE_BYTES;
        Ok(piece)
    }

    /// Empty at the end.
    async fn next(&mut self, task: &Task) -> Result<Vec<u8>> {
        let Some(mut gzip) = self.gzip.take() else { return self.read_source().await };
        let damaged = |cause: &dyn std::fmt::Display| Error::invalid(format!("The gzip file is damaged: {cause}"));
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        while piece.len() < PIECE_BYTES {
            task.checkpoint().await?;
            if gzip.used == gzip.input.len() {
                (gzip.input, gzip.used) = (self.read_source().await?, 0);
            }
            if gzip.member.is_none() {
                if gzip.input.is_empty() {
                    break;
                }
                // Zeros may pad a member to a block's end.
                gzip.used += gzip.input[gzip.used..].iter().take_while(|byte| **byte == 0).count();
                if gzip.used == gzip.input.len() {
                    continue;
                }
            }
            let member = gzip.member.get_or_insert_with(|| Decompress::new_gzip(15));
            let (read_before, length_before) = (member.total_in(), piece.len());
            let status = member.decompress_vec(&gzip.input[gzip.used..], &mut piece, FlushDecompress::None);
            gzip.used += (member.total_in() - read_before) as usize;
            if status.map_err(|error| damaged(&error))? == Status::StreamEnd {
                gzip.member = None;
            } else if gzip.input.is_empty() && piece.len() == length_before {
                return Err(damaged(&"it ends too early"));
            }
        }
        self.gzip = Some(gzip);
        Ok(piece)
    }
}

pub struct TextStream {
    pieces: Pieces,
    pub encoding: Encoding,
    is_at_start: bool,
    /// The start of a UTF-16 character that the next piece completes.
    held: Vec<u8>,
    text: Vec<u8>,
    consumed: usize,
    has_ended: bool,
}

impl TextStream {
    pub fn new(source: Rc<dyn Source>, is_gzip: bool, encoding: Encoding) -> TextStream {
        let gzip = is_gzip.then(|| Gzip { member: None, input: Vec::new(), used: 0 });
        let pieces = Pieces { source, position: 0, has_source_ended: false, is_single_pass: false, gzip };
        TextStream { pieces, encoding, is_at_start: true, held: vec![], text: vec![], consumed: 0, has_ended: false }
    }

    pub fn rewind(&mut self) -> Result<()> {
        if self.pieces.is_single_pass {
            return Err(Error::invalid(
                "A late value shows that earlier numbers or dates were spelled otherwise than they were read. Set \
                 decimalSeparator or dateFormat.",
            ));
        }
        *self = TextStream::new(self.pieces.source.clone(), self.pieces.gzip.is_some(), self.encoding);
        Ok(())
    }

    /// Lets the source forget what has been read, which rules out a rewind.
    pub fn forgo_rewind(&mut self) {
        self.pieces.is_single_pass = true;
    }

    /// The next `length` bytes, and whether they are the last. The UTF-8 is not checked yet.
    pub async fn window(&mut self, length: usize, task: &Task) -> Result<(&[u8], bool)> {
        while self.text.len() - self.consumed <= length && !self.has_ended {
            self.text.drain(..std::mem::take(&mut self.consumed));
            memory::reserve(2 * (self.text.len() + 2 * PIECE_BYTES) as u64)?;
            let piece = self.pieces.next(task).await?;
            self.has_ended = piece.is_empty();
            self.append(&piece)?;
        }
        let rest = &self.text[self.consumed..];
        Ok((&rest[..length.min(rest.len())], rest.len() <= length))
    }

    pub fn consume(&mut self, length: usize) {
        self.consumed += length;
    }

    fn append(&mut self, mut piece: &[u8]) -> Result<()> {
        if std::mem::take(&mut self.is_at_start)
            && let Some((mark, encoding)) = BYTE_ORDER_MARKS.iter().find(|(mark, _)| piece.starts_with(mark))
        {
            (piece, self.encoding) = (&piece[mark.len()..], *encoding);
        }
        match self.encoding {
            Encoding::Utf8 => self.text.extend_from_slice(piece),
            Encoding::Latin1 => {
                self.text.extend(piece.iter().map(|byte| from_latin1(*byte)).collect::<String>().bytes())
            }
            Encoding::Utf16Le => self.append_utf16(piece, u16::from_le_bytes)?,
            Encoding::Utf16Be => self.append_utf16(piece, u16::from_be_bytes)?,
        }
        Ok(())
    }

    fn append_utf16(&mut self, piece: &[u8], unit: fn([u8; 2]) -> u16) -> Result<()> {
        self.held.extend_from_slice(piece);
        let mut units: Vec<u16> = self.held.as_chunks().0.iter().map(|pair| unit(*pair)).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.held.drain(..2 * units.len());
        match String::from_utf16(&units) {
            Ok(text) if !self.has_ended || self.held.is_empty() => self.text.extend_from_slice(text.as_bytes()),
            _ => return Err(Error::invalid(format!("The file is not valid {} text", self.encoding.name()))),
        }
        Ok(())
    }
}
