//! Vectors to Arrow arrays, with one Arrow layout for each SQL type. web/client/decode.ts reads these layouts.
//!
//! INTERVAL and JSON are text, since Arrow's intervals have a smaller range. A field's metadata names the SQL types
//! that its Arrow type does not show, as BigQuery's does.

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, ListArray, PrimitiveArray, RecordBatch, RecordBatchOptions, StringArray,
    StructArray,
};
use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType, Field as ArrowField, Fields, Schema, SchemaRef, TimeUnit};
use std::collections::HashMap;
use std::sync::Arc;
use tabquery_columns::{
    Batch, Error, Field, Interval, Native, Ranges, Result, Strings, StringsBuilder, Type, Vector, memory,
};
use tabquery_functions::text::write_interval;

pub const EXTENSION_KEY: &str = "ARROW:extension:name";
pub const JSON_EXTENSION: &str = "arrow.json";
pub const INTERVAL_EXTENSION: &str = "google:sqlType:interval";
pub const RANGE_EXTENSION: &str = "google:sqlType:range";

pub fn schema_of(fields: &[Field]) -> SchemaRef {
    Arc::new(Schema::new(fields.iter().map(|field| field_of(&field.name, &field.ty)).collect::<Fields>()))
}

fn field_of(name: &str, ty: &Type) -> ArrowField {
    let data_type = match ty {
        Type::Bool => DataType::Boolean,
        Type::Int64 => DataType::Int64,
        Type::Float64 => DataType::Float64,
        Type::Numeric => DataType::Decimal128(38, 9),
        Type::BigNumeric => DataType::Decimal256(76, 38),
        Type::String | Type::Json | Type::Interval => DataType::Utf8,
        Type::Bytes => DataType::Binary,
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Microsecond),
        Type::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::Array(element) => DataType::List(Arc::new(field_of("element", element))),
        Type::Range(bound) => DataType::Struct(vec![field_of("start", bound), field_of("end", bound)].into()),
        Type::Struct(fields) => DataType::Struct(fields.iter().map(|field| field_of(&field.name, &field.ty)).collect()),
    };
    let extension = match ty {
        Type::Json => JSON_EXTENSION,
        Type::Interval => INTERVAL_EXTENSION,
        Type::Range(_) => RANGE_EXTENSION,
        _ => return ArrowField::new(name, data_type, true),
    };
    let metadata = [(EXTENSION_KEY, extension), ("ARROW:extension:metadata", "")];
    ArrowField::new(name, data_type, true)
        .with_metadata(HashMap::from(metadata.map(|(key, value)| (key.to_string(), value.to_string()))))
}

pub fn record_batch_of(schema: &SchemaRef, fields: &[Field], batch: &Batch) -> Result<RecordBatch> {
    let columns = fields.iter().zip(schema.fields()).zip(&batch.columns);
    let arrays = columns
        .map(|((field, arrow), vector)| array_of(&field.ty, arrow.data_type(), vector))
        .collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
    RecordBatch::try_new_with_options(schema.clone(), arrays, &options).map_err(Error::internal)
}

fn array_of(ty: &Type, data_type: &DataType, vector: &Vector) -> Result<ArrayRef> {
    let vector = &vector.flatten();
    let nulls = vector.nulls().cloned();
    let array: Result<ArrayRef, ArrowError> = match (ty, data_type) {
        (Type::Bool, _) => Ok(Arc::new(BooleanArray::new(vector.bools().clone(), nulls))),
        (Type::Int64, _) => Ok(primitive::<Int64Type>(vector, data_type)),
        (Type::Float64, _) => Ok(primitive::<Float64Type>(vector, data_type)),
        (Type::Numeric, _) => Ok(primitive::<Decimal128Type>(vector, data_type)),
        (Type::BigNumeric, _) => Ok(primitive::<Decimal256Type>(vector, data_type)),
        (Type::Time, _) => Ok(primitive::<Time64MicrosecondType>(vector, data_type)),
        (Type::DateTime | Type::Timestamp, _) => Ok(primitive::<TimestampMicrosecondType>(vector, data_type)),
        (Type::Date, _) => {
            let days = vector.natives::<i64>().iter().map(|days| *days as i32).collect();
            Ok(Arc::new(PrimitiveArray::<Date32Type>::new(days, nulls)))
        }
        (Type::Interval, _) => {
            let mut texts = StringsBuilder::default();
            for (row, bits) in vector.natives::<i128>().iter().enumerate() {
                if !vector.is_null(row) {
                    write_interval(&mut texts.bytes, Interval::from_bits(*bits));
                }
                texts.end_row();
            }
            return array_of(&Type::String, data_type, &Vector::from(texts.finish()).with_nulls(nulls.as_ref()));
        }
        (Type::String | Type::Json | Type::Bytes, _) => {
            let Strings { ranges, bytes } = vector.strings();
            let ranges = without_nulls(ranges, vector);
            memory::reserve(3 * ranges.total())?;
            let bytes = match ranges.contiguous() {
                Some(all) => bytes.slice_with_length(all.start, all.len()),
                None => {
                    let mut packed = StringsBuilder::with_capacity(ranges.len(), ranges.total() as usize);
                    packed.extend(&Strings { ranges: ranges.clone(), bytes: bytes.clone() });
                    packed.finish().bytes
                }
            };
            match ty {
                Type::Bytes => {
                    BinaryArray::try_new(offsets_of(&ranges), bytes, nulls).map(|array| Arc::new(array) as _)
                }
                _ => StringArray::try_new(offsets_of(&ranges), bytes, nulls).map(|array| Arc::new(array) as _),
            }
        }
        (Type::Array(element), DataType::List(field)) => {
            let mut lists = vector.lists().clone();
            lists.ranges = without_nulls(&lists.ranges, vector);
            memory::reserve(32 * lists.ranges.total())?;
            let elements = array_of(element, field.data_type(), &lists.used_elements())?;
            // BigQuery gives a NULL array as an empty one.
            ListArray::try_new(field.clone(), offsets_of(&lists.ranges), elements, None)
                .map(|array| Arc::new(array) as _)
        }
        (_, DataType::Struct(fields)) => {
            let children = ty.children().into_iter().zip(fields).enumerate();
            let children = children.map(|(at, (ty, field))| array_of(ty, field.data_type(), &vector.field(at)));
            StructArray::try_new_with_length(fields.clone(), children.collect::<Result<_>>()?, nulls, vector.len())
                .map(|array| Arc::new(array) as _)
        }
        _ => return Err(Error::internal(format_args!("{ty} has no Arrow layout"))),
    };
    array.map_err(Error::internal)
}

fn primitive<T: ArrowPrimitiveType<Native: Native>>(vector: &Vector, data_type: &DataType) -> ArrayRef {
    let values = ScalarBuffer::from(vector.natives::<T::Native>().to_vec());
    Arc::new(PrimitiveArray::<T>::new(values, vector.nulls().cloned()).with_data_type(data_type.clone()))
}

/// The slot of a NULL row may hold anything, which must neither leak nor fail Arrow's checks.
fn without_nulls(ranges: &Ranges, vector: &Vector) -> Ranges {
    let Some(nulls) = vector.nulls() else { return ranges.clone() };
    let ends =
        nulls.iter().zip(ranges.iter()).map(|(is_valid, range)| if is_valid { range.end } else { range.start } as u32);
    Ranges { starts: ranges.starts.clone(), ends: ends.collect() }
}

fn offsets_of(ranges: &Ranges) -> OffsetBuffer<i32> {
    OffsetBuffer::from_lengths(ranges.iter().map(|range| range.len()))
}
