//! Parquet, read a row group at a time. Only the footer and the column chunks that are needed are fetched.

use crate::fragile::{Fragile, contained};
use crate::reader::Pruner;
use crate::source::{InPieces, Source};
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field as ArrowField, FieldRef, Fields, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use parquet::DecodeResult;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::push_decoder::{ParquetPushDecoder, ParquetPushDecoderBuilder};
use parquet::basic::{Compression, ConvertedType, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, PageIndexPolicy, ParquetMetaDataPushDecoder, RowGroupMetaData};
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use tabquery_columns::{BATCH_ROWS, Error, Result, Value, memory};

pub const MAGIC: &[u8] = b"PAR1";

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The file is not valid Parquet: {cause}"))
}

async fn fetch(source: &dyn Source, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
    let size = source.size().await?;
    let mut pieces = Vec::new();
    for range in ranges {
        if range.start > range.end || range.end > size {
            return Err(damaged("it points past its own end"));
        }
        memory::reserve(range.end - range.start)?;
        pieces.push(source.read(range.start, (range.end - range.start) as usize, false).await?.into());
    }
    Ok(pieces)
}

/// A leaf column, and whether its values are mostly codes into a dictionary.
type Leaf<'a> = (&'a ColumnDescPtr, bool);

fn is_coded(column: &ColumnChunkMetaData) -> bool {
    // A string that is written out takes four bytes for its length alone.
    column.dictionary_page_offset().is_some() && column.uncompressed_size() / 4 < column.num_values()
}

/// INT96 is read as microseconds in UTC, because nanoseconds end in 2262, and ENUM as text. Coded text stays coded.
fn retyped(field: &FieldRef, leaves: &mut dyn Iterator<Item = Leaf>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(|field| retyped(field, leaves)).collect()),
        DataType::List(element) => DataType::List(retyped(element, leaves)),
        DataType::LargeList(element) => DataType::LargeList(retyped(element, leaves)),
        DataType::FixedSizeList(element, length) => DataType::FixedSizeList(retyped(element, leaves), *length),
        DataType::Map(entries, is_sorted) => DataType::Map(retyped(entries, leaves), *is_sorted),
        other => match leaves.next() {
            Some((leaf, _)) if leaf.physical_type() == Physical::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            Some((leaf, _)) if leaf.converted_type() == ConvertedType::ENUM => DataType::Utf8,
            Some((_, true)) if *other == DataType::Utf8 => {
                DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8))
            }
            _ => other.clone(),
        },
    };
    Arc::new(ArrowField::clone(field).with_data_type(data_type))
}

/// A file whose footer has been read.
pub struct ParquetFile {
    source: Rc<dyn Source>,
    metadata: ArrowReaderMetadata,
}

impl ParquetFile {
    pub async fn open(source: Rc<dyn Source>) -> Result<ParquetFile> {
        let decoder = ParquetMetaDataPushDecoder::try_new(source.size().await?).map_err(damaged)?;
        let mut decoder = Fragile::new(decoder.with_page_index_policy(PageIndexPolicy::Skip));
        let footer = loop {
            match decoder.run(|decoder| decoder.try_decode()).map_err(damaged)? {
                DecodeResult::NeedsData(ranges) => {
                    let pieces = fetch(&*source, &ranges).await?;
                    decoder.run(|decoder| decoder.push_ranges(ranges, pieces)).map_err(damaged)?;
                }
                DecodeResult::Data(footer) => break Arc::new(footer),
                DecodeResult::Finished => return Err(damaged("it has no footer")),
            }
        };
        for column in footer.row_groups().iter().flat_map(RowGroupMetaData::columns) {
            if matches!(column.compression(), Compression::BROTLI(_) | Compression::LZO) {
                return Err(Error::unsupported(
                    "Parquet compressed with Brotli or LZO. Use Snappy, gzip, Zstandard or LZ4",
                ));
            }
            let offsets =
                [column.dictionary_page_offset().unwrap_or(0), column.data_page_offset(), column.compressed_size()];
            if offsets.iter().any(|offset| *offset < 0) {
                return Err(damaged("a column has a negative offset"));
            }
        }
        let plain =
            contained(|| ArrowReaderMetadata::try_new(footer.clone(), ArrowReaderOptions::new())).map_err(damaged)?;
        let are_coded =
            (0..).map(|at| footer.row_groups().first().and_then(|group| group.columns().get(at)).is_some_and(is_coded));
        let mut leaves = plain.parquet_schema().columns().iter().zip(are_coded);
        let fields: Fields = plain.schema().fields().iter().map(|field| retyped(field, &mut leaves)).collect();
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        Ok(ParquetFile {
            metadata: contained(|| ArrowReaderMetadata::try_new(footer, options)).map_err(damaged)?,
            source,
        })
    }

    pub fn schema(&self) -> &SchemaRef {
        self.metadata.schema()
    }

    /// The least and greatest value of a top-level column in a row group, for the types whose order is plain.
    fn bounds(&self, group: &RowGroupMetaData, column: usize) -> Option<(Value, Value)> {
        let leaves = self.metadata.parquet_schema();
        let leaf = (0..leaves.num_columns()).find(|leaf| leaves.get_column_root_idx(*leaf) == column)?;
        let statistics = group.columns().get(leaf)?.statistics()?;
        let data_type = match self.schema().field(column).data_type() {
            DataType::Dictionary(_, values) => values,
            other => other,
        };
        match (data_type, statistics) {
            (DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Date32, Statistics::Int32(values)) => {
                Some((i64::from(*values.min_opt()?).into(), i64::from(*values.max_opt()?).into()))
            }
            (DataType::Int64 | DataType::Timestamp(TimeUnit::Microsecond, _), Statistics::Int64(values)) => {
                Some(((*values.min_opt()?).into(), (*values.max_opt()?).into()))
            }
            (DataType::Utf8, Statistics::ByteArray(values)) if !statistics.is_min_max_deprecated() => {
                Some((values.min_opt()?.data().into(), values.max_opt()?.data().into()))
            }
            _ => None,
        }
    }

    /// Reads `columns`, which must be in the file's order, from the row groups that `may_match` lets through.
    pub fn read(self, columns: &[usize], may_match: Pruner) -> Result<ParquetReader> {
        let all = self.metadata.metadata().row_groups();
        let groups: Vec<usize> =
            (0..all.len()).filter(|at| may_match(&|column| self.bounds(&all[*at], column))).collect();
        let rows = groups.iter().fold(0_u64, |sum, at| sum.saturating_add(all[*at].num_rows().max(0) as u64));
        let is_whole = groups.len() == all.len() && columns.len() == self.schema().fields().len();
        let source = if is_whole { InPieces::of(self.source) } else { self.source };
        let projection = ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied());
        let builder = ParquetPushDecoderBuilder::new_with_metadata(self.metadata);
        let builder = builder.with_batch_size(4 * BATCH_ROWS).with_projection(projection).with_row_groups(groups);
        let decoder = (!columns.is_empty())
            .then(|| contained(|| builder.build().map(Fragile::new)))
            .transpose()
            .map_err(damaged)?;
        Ok(ParquetReader { source, decoder, rows_left: rows })
    }
}

pub struct ParquetReader {
    source: Rc<dyn Source>,
    /// `None` if no column is read. The rows are then counted from the footer.
    decoder: Option<Fragile<ParquetPushDecoder>>,
    rows_left: u64,
}

impl ParquetReader {
    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let Some(decoder) = &mut self.decoder else {
            let rows = self.rows_left.min(1 << 20);
            self.rows_left -= rows;
            let options = RecordBatchOptions::new().with_row_count(Some(rows as usize));
            let batch = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &options);
            return (rows > 0).then_some(batch).transpose().map_err(damaged);
        };
        loop {
            match decoder.run(|decoder| decoder.try_decode()).map_err(damaged)? {
                DecodeResult::NeedsData(ranges) => {
                    let pieces = fetch(&*self.source, &ranges).await?;
                    decoder.run(|decoder| decoder.push_ranges(ranges, pieces)).map_err(damaged)?;
                }
                DecodeResult::Data(batch) => return Ok(Some(batch)),
                DecodeResult::Finished => return Ok(None),
            }
        }
    }
}
