//! Arrow IPC, as a stream or as a file, and the bridge between Arrow's arrays and vectors that Parquet shares.

pub mod export;
pub mod import;

use crate::fragile::{Fragile, contained};
use crate::source::{PIECE_BYTES, Source};
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{FileDecoder, StreamDecoder, read_footer_length};
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_ipc::{Block, MetadataVersion, root_as_footer};
use arrow_schema::SchemaRef;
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

pub struct IpcReader {
    source: Rc<dyn Source>,
    layout: Layout,
}

enum Layout {
    /// `waiting` is a batch that was read while looking for the schema.
    Stream { position: u64, piece: Buffer, decoder: Fragile<StreamDecoder>, waiting: Option<RecordBatch> },
    /// Read by its footer, as some writers put the schema nowhere else.
    File { decoder: Fragile<FileDecoder>, blocks: std::vec::IntoIter<Block> },
}

/// A message with its body.
async fn read_block(source: &dyn Source, block: &Block) -> Result<Buffer> {
    const LEAST_HEADER_BYTES: i32 = 8;
    let length =
        u32::try_from(block.bodyLength()).ok().and_then(|body| body.checked_add_signed(block.metaDataLength()));
    let length = length.filter(|_| block.metaDataLength() >= LEAST_HEADER_BYTES && block.offset() >= 0);
    let length = length.ok_or_else(|| damaged("its footer lists an impossible block"))? as usize;
    let bytes = source.read(block.offset() as u64, length, false).await?;
    if bytes.len() < length { Err(damaged("it ends too early")) } else { Ok(Buffer::from_vec(bytes)) }
}

async fn open_file(source: &dyn Source) -> Result<(Layout, SchemaRef)> {
    const TRAILER_BYTES: usize = 10;
    let cut_off = || damaged("it ends too early");
    let end = source.size().await?.checked_sub(TRAILER_BYTES as u64).ok_or_else(cut_off)?;
    let trailer = source.read(end, TRAILER_BYTES, false).await?.try_into().map_err(|_| cut_off())?;
    let length = read_footer_length(trailer).map_err(|_| cut_off())?;
    let bytes = source.read(end.checked_sub(length as u64).ok_or_else(cut_off)?, length, false).await?;
    let footer = root_as_footer(&bytes).map_err(damaged)?;
    let schema = footer.schema().ok_or_else(|| damaged("it has no schema"))?;
    let schema = SchemaRef::new(contained(|| try_fb_to_schema(schema)).map_err(damaged)?);
    let mut decoder = Fragile::new(FileDecoder::new(schema.clone(), footer.version()));
    for block in footer.dictionaries().into_iter().flatten() {
        let bytes = read_block(source, block).await?;
        decoder.run(|decoder| decoder.read_dictionary(block, &bytes)).map_err(damaged)?;
    }
    let blocks: Vec<Block> = footer.recordBatches().into_iter().flatten().copied().collect();
    Ok((Layout::File { decoder, blocks: blocks.into_iter() }, schema))
}

impl IpcReader {
    pub async fn open(source: Rc<dyn Source>, head: &[u8]) -> Result<(IpcReader, SchemaRef)> {
        if head.starts_with(FILE_MAGIC) {
            let (layout, schema) = open_file(&*source).await?;
            return Ok((IpcReader { source, layout }, schema));
        }
        if !head.starts_with(STREAM_MAGIC) {
            return Err(damaged("it has no header"));
        }
        let layout = Layout::Stream {
            position: 0,
            piece: Buffer::default(),
            decoder: Fragile::new(StreamDecoder::new()),
            waiting: None,
        };
        let mut reader = IpcReader { source, layout };
        let (first, mut schema) = (reader.next().await?, None);
        if let Layout::Stream { decoder, waiting, .. } = &mut reader.layout {
            (*waiting, schema) = (first, decoder.run(|decoder| Result::<_>::Ok(decoder.schema())).map_err(damaged)?);
        }
        Ok((reader, schema.ok_or_else(|| damaged("it has no schema"))?))
    }

    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        match &mut self.layout {
            Layout::File { decoder, blocks } => match blocks.next() {
                Some(block) => {
                    let bytes = read_block(&*self.source, &block).await?;
                    decoder.run(|decoder| decoder.read_record_batch(&block, &bytes)).map_err(damaged)
                }
                None => Ok(None),
            },
            Layout::Stream { position, piece, decoder, waiting } => {
                let (start, mut batch) = (*position, waiting.take());
                while batch.is_none() {
                    if piece.is_empty() {
                        // The decoder gathers a whole message before it decodes it.
                        memory::reserve(2 * (*position - start))?;
                        *piece = Buffer::from_vec(self.source.read(*position, PIECE_BYTES, true).await?);
                        *position += piece.len() as u64;
                    }
                    if piece.is_empty() {
                        return decoder
                            .run(StreamDecoder::finish)
                            .map(|()| None)
                            .map_err(|_| damaged("it ends too early"));
                    }
                    let mut rest = std::mem::take(piece);
                    (batch, *piece) = decoder
                        .run(move |decoder| decoder.decode(&mut rest).map(|batch| (batch, rest)))
                        .map_err(damaged)?;
                }
                Ok(batch)
            }
        }
    }
}
