//! Encodings of bytes as text.

use crate::kernel::make_room;
use crate::text::lossy;
use data_encoding::{
    BASE32, BASE32_NOPAD, BASE64, BASE64_NOPAD, DecodeError, Encoding, HEXLOWER_PERMISSIVE, Specification,
};
use tabquery_columns::{Error, Result, fail};

pub enum Codec {
    /// Binary, octal or hexadecimal digits.
    Digits(Encoding),
    Base32,
    Base64,
    /// Base64 in lines of 76 characters.
    Mime,
    Ascii,
    Utf8,
}

/// `data_encoding` panics past 8 MiB in wasm. A piece holds whole blocks of every encoding, which have 3, 5 or 8 bytes.
const PIECE_BYTES: usize = 120 << 12;

pub const HEX: Codec = Codec::Digits(HEXLOWER_PERMISSIVE);

impl Codec {
    /// The encoding that a CAST's format names.
    pub fn parse(name: &[u8]) -> Result<Codec> {
        let digits = |symbols: &str| {
            let specification = Specification { symbols: symbols.into(), ..Specification::new() };
            specification.encoding().map(Codec::Digits).map_err(Error::internal)
        };
        Ok(match name.to_ascii_uppercase().as_slice() {
            b"BASE2" => digits("01")?,
            b"BASE8" => digits("01234567")?,
            b"BASE16" | b"HEX" => HEX,
            b"BASE32" => Codec::Base32,
            b"BASE64" => Codec::Base64,
            b"BASE64M" => Codec::Mime,
            b"ASCII" => Codec::Ascii,
            b"UTF8" | b"UTF-8" => Codec::Utf8,
            _ => fail!("Invalid format '{}'", lossy(name)),
        })
    }

    pub fn encode(&self, out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
        match self {
            Codec::Digits(encoding) => append(out, encoding, bytes),
            Codec::Base32 => append(out, &BASE32, bytes),
            Codec::Base64 => append(out, &BASE64, bytes),
            Codec::Mime => bytes.chunks(57).enumerate().try_for_each(|(at, line)| {
                out.extend((at > 0).then_some(b'\n'));
                append(out, &BASE64, line)
            }),
            Codec::Ascii | Codec::Utf8 => self.decode(out, bytes),
        }
    }

    /// Padding and, in base64, white space are optional.
    pub fn decode(&self, out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
        let unpadded = |text: &[u8]| text.len() - text.iter().rev().take_while(|byte| **byte == b'=').count();
        match self {
            Codec::Digits(encoding) if encoding.encode_len(1) == 2 && text.len() % 2 == 1 => {
                self.decode(out, &[b"0", text].concat())
            }
            Codec::Digits(encoding) => decode(out, encoding, text),
            Codec::Base32 => decode(out, &BASE32_NOPAD, &text[..unpadded(text)].to_ascii_uppercase()),
            Codec::Base64 | Codec::Mime => {
                let symbols: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
                decode(out, &BASE64_NOPAD, &symbols[..unpadded(&symbols)])
            }
            Codec::Ascii if !text.is_ascii() => fail!("Failed to decode invalid ASCII string"),
            Codec::Utf8 if str::from_utf8(text).is_err() => fail!("Failed to decode invalid UTF-8 string"),
            Codec::Ascii | Codec::Utf8 => {
                out.extend_from_slice(text);
                Ok(())
            }
        }
    }
}

fn append(out: &mut Vec<u8>, encoding: &Encoding, bytes: &[u8]) -> Result<()> {
    make_room(out, bytes.len().saturating_mul(encoding.encode_len(3).div_ceil(3)))?;
    for piece in bytes.chunks(PIECE_BYTES) {
        let start = out.len();
        out.resize(start + encoding.encode_len(piece.len()), 0);
        encoding.encode_mut(piece, &mut out[start..]);
    }
    Ok(())
}

fn decode(out: &mut Vec<u8>, encoding: &Encoding, text: &[u8]) -> Result<()> {
    make_room(out, text.len())?;
    for (piece, offset) in text.chunks(PIECE_BYTES).zip((0..).step_by(PIECE_BYTES)) {
        let invalid = |cause: DecodeError| {
            let cause = DecodeError { position: offset + cause.position, ..cause };
            Error::query(format!("Failed to decode invalid encoded string: {cause}"))
        };
        let start = out.len();
        out.resize(start + encoding.decode_len(piece.len()).map_err(invalid)?, 0);
        encoding.decode_mut(piece, &mut out[start..]).map_err(|partial| invalid(partial.error))?;
    }
    Ok(())
}
