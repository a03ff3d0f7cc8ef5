//! Arrow IPC, as a stream or as a file, and the bridge between Arrow's arrays and vectors that Parquet shares.

pub mod export;
pub mod import;

use crate::source::{PIECE_BYTES, Source};
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::MetadataVersion;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_schema::{ArrowError, SchemaRef};
use std::rc::Rc;
use tabquery_columns::{Batch, Error, Field, Result, memory};

pub const FILE_MAGIC: &[u8] = b"ARROW1";
pub const STREAM_MAGIC: &[u8] = &[0xff; 4];

pub fn stream_writer(schema: &SchemaRef) -> Result<StreamWriter<Vec<u8>>> {
    let options = IpcWriteOptions::try_new(8, false, MetadataVersion::V5).map_err(Error::internal)?;
    StreamWriter::try_new_with_options(Vec::new(), schema, options).map_err(Error::internal)
}

/// A piece of a query's result: a schema message and one record batch message.
pub fn encode_piece(fields: &[Field], batch: &Batch) -> Result<Vec<u8>> {
    let schema = export::schema_of(fields);
    let mut writer = stream_writer(&schema)?;
    writer.write(&export::record_batch_of(&schema, fields, batch)?).map_err(Error::internal)?;
    Ok(std::mem::take(writer.get_mut()))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The file is not valid Arrow IPC: {cause}"))
}

/// Reads a stream. A file is a stream between a magic number and an index, so it is read the same way.
pub struct IpcReader {
    source: Rc<dyn Source>,
    position: u64,
    piece: Buffer,
    decoder: StreamDecoder,
    is_file: bool,
    /// A batch that was read while looking for the schema.
    waiting: Option<RecordBatch>,
}

impl IpcReader {
    pub async fn open(source: Rc<dyn Source>, head: &[u8]) -> Result<(IpcReader, SchemaRef)> {
        let is_file = head.starts_with(FILE_MAGIC);
        // Writers pad the magic number to 8 bytes or to 64.
        let start = head
            .chunks(8)
            .position(|word| word.starts_with(STREAM_MAGIC))
            .ok_or_else(|| damaged("it has no header"))?;
        let (piece, decoder) = (Buffer::default(), StreamDecoder::new());
        let mut reader = IpcReader { source, position: 8 * start as u64, piece, decoder, is_file, waiting: None };
        reader.waiting = reader.next().await?;
        let schema = reader.decoder.schema().ok_or_else(|| damaged("it has no schema"))?;
        Ok((reader, schema))
    }

    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(batch) = self.waiting.take() {
            return Ok(Some(batch));
        }
        let start = self.position;
        loop {
            if self.piece.is_empty() {
                // The decoder gathers a whole message before it decodes it.
                memory::reserve(2 * (self.position - start))?;
                self.piece = Buffer::from_vec(self.source.read(self.position, PIECE_BYTES, true).await?);
                self.position += self.piece.len() as u64;
            }
            if self.piece.is_empty() {
                let is_whole = self.decoder.finish().is_ok() && (self.decoder.is_finished() || !self.is_file);
                return if is_whole { Ok(None) } else { Err(damaged("it ends too early")) };
            }
            let decoded: Result<_, ArrowError> = self.decoder.decode(&mut self.piece);
            match decoded {
                Ok(Some(batch)) => return Ok(Some(batch)),
                _ if self.is_file && self.decoder.is_finished() => return Ok(None),
                Ok(None) => {}
                Err(error) => return Err(damaged(error)),
            }
        }
    }
}
