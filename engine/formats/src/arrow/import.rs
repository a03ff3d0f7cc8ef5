//! Arrow arrays of any layout to vectors. A value outside its SQL type's range is an error.

use super::export::{EXTENSION_KEY, INTERVAL_EXTENSION, JSON_EXTENSION, RANGE_EXTENSION};
use crate::conform::cast;
use crate::names::{check_column_count, column_name, make_unique};
use arrow_array::cast::AsArray;
use arrow_array::types::Float16Type;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::{ArrowNativeType, IntervalDayTime, IntervalMonthDayNano, ScalarBuffer};
use arrow_schema::{DataType, Field as ArrowField, Fields, IntervalUnit, TimeUnit};
use std::cell::Cell;
use std::rc::Rc;
use tabquery_columns::{
    Batch, Data, Error, Field, Interval, Lists, MICROS_PER_DAY, NO_ROW, Ranges, Result, Strings, StringsBuilder, Type,
    Vector, i256, memory,
};
use tabquery_functions::civil::is_in_range;
use tabquery_functions::decimal::is_numeric;

/// The field that wraps an array inside an array, which GoogleSQL does not allow directly.
const INNER_LIST: &str = "list";

pub fn fields_of(fields: &Fields) -> Result<Vec<Field>> {
    check_column_count(fields.len())?;
    let field = |(at, field): (usize, &std::sync::Arc<ArrowField>)| {
        let name = Some(column_name(field.name())).filter(|name| !name.is_empty());
        Ok(Field::new(name.unwrap_or_else(|| format!("field_{at}")), type_of(field)?))
    };
    let mut fields: Vec<Field> = fields.iter().enumerate().map(field).collect::<Result<_>>()?;
    make_unique(fields.iter_mut().map(|field| &mut field.name));
    Ok(fields)
}

fn type_of(field: &ArrowField) -> Result<Type> {
    use DataType::*;
    let extension = field.metadata().get(EXTENSION_KEY).map(String::as_str);
    let unsupported =
        || Error::unsupported(format_args!("the type {} of the column {}", field.data_type(), field.name()));
    Ok(match field.data_type() {
        Boolean => Type::Bool,
        Null | Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => Type::Int64,
        Float16 | Float32 | Float64 => Type::Float64,
        Utf8 | LargeUtf8 | Utf8View if extension == Some(JSON_EXTENSION) => Type::Json,
        Utf8 | LargeUtf8 | Utf8View if extension == Some(INTERVAL_EXTENSION) => Type::Interval,
        Utf8 | LargeUtf8 | Utf8View => Type::String,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::Bytes,
        Date32 | Date64 => Type::Date,
        Time32(_) | Time64(_) => Type::Time,
        Timestamp(_, None) => Type::DateTime,
        Timestamp(_, Some(_)) => Type::Timestamp,
        Duration(_) | Interval(_) => Type::Interval,
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => match (*precision as i32 - *scale as i32, *scale) {
            (..=29, -29..=9) => Type::Numeric,
            (_, -38..=38) => Type::BigNumeric,
            _ => return Err(unsupported()),
        },
        Dictionary(_, values) => type_of(&field.clone().with_data_type(DataType::clone(values)))?,
        List(element) | LargeList(element) | FixedSizeList(element, _) | Map(element, _) => match type_of(element)? {
            inner @ Type::Array(_) => Type::array(Type::structure([Field::new(INNER_LIST, inner)])),
            element => Type::array(element),
        },
        Struct(fields) => match &fields_of(fields)?[..] {
            [] => return Err(unsupported()),
            [start, end]
                if extension == Some(RANGE_EXTENSION)
                    && start.ty == end.ty
                    && matches!(start.ty, Type::Date | Type::DateTime | Type::Timestamp) =>
            {
                Type::range(start.ty.clone())
            }
            fields => Type::structure(fields.iter().cloned()),
        },
        _ => return Err(unsupported()),
    })
}

#[derive(Default)]
pub struct Importer {
    /// Some time had digits finer than a microsecond, which no SQL type holds.
    pub has_cut_nanoseconds: Cell<bool>,
}

fn slots<T: ArrowNativeType>(array: &dyn Array) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

fn widened<T: ArrowNativeType + Into<i64>>(array: &dyn Array) -> Vec<i64> {
    slots::<T>(array).iter().map(|value| (*value).into()).collect()
}

fn out_of_range(ty: &Type) -> Error {
    Error::invalid(format!("a value is out of range for {ty}"))
}

/// Converts the rows that are not NULL.
fn checked<S: Copy, T: Default>(
    array: &dyn Array,
    values: &[S],
    ty: &Type,
    convert: impl Fn(S) -> Option<T>,
) -> Result<Vec<T>> {
    let convert = |(row, value): (usize, &S)| match convert(*value) {
        Some(value) => Ok(value),
        None if array.is_null(row) => Ok(T::default()),
        None => Err(out_of_range(ty)),
    };
    values.iter().enumerate().map(convert).collect()
}

/// Dates or times that are in the right unit already.
fn in_range(array: &dyn Array, values: ScalarBuffer<i64>, ty: &Type) -> Result<Data> {
    let fits = |(row, value): (usize, &i64)| is_in_range(ty, *value) || array.is_null(row);
    if values.iter().enumerate().all(fits) { Ok(Data::Int(values)) } else { Err(out_of_range(ty)) }
}

fn strings<'a>(values: impl Iterator<Item = Option<&'a [u8]>>) -> Result<Data> {
    let mut strings = StringsBuilder::default();
    for value in values.map(Option::unwrap_or_default) {
        if strings.bytes.capacity() - strings.bytes.len() < value.len() {
            memory::reserve(2 * (strings.bytes.len() + value.len()) as u64)?;
        }
        strings.push(value);
    }
    Ok(Data::Bytes(strings.finish()))
}

fn offsets<T: ArrowNativeType>(offsets: &[T]) -> Vec<u32> {
    offsets.iter().map(|offset| offset.as_usize() as u32).collect()
}

impl Importer {
    pub fn batch(&self, fields: &[Field], batch: &RecordBatch) -> Result<Batch> {
        let column = |(field, array): (&Field, &arrow_array::ArrayRef)| {
            self.vector(&field.ty, array.as_ref()).map_err(|error| {
                let message = format!("Error while reading data, column {}: {error}", field.name);
                error.with_message(message)
            })
        };
        Ok(Batch::new(batch.num_rows(), fields.iter().zip(batch.columns()).map(column).collect::<Result<_>>()?))
    }

    fn micros(&self, count: i64, unit: &TimeUnit) -> Option<i64> {
        match unit {
            TimeUnit::Second => count.checked_mul(1_000_000),
            TimeUnit::Millisecond => count.checked_mul(1000),
            TimeUnit::Microsecond => Some(count),
            TimeUnit::Nanosecond => {
                self.has_cut_nanoseconds.set(self.has_cut_nanoseconds.get() || count % 1000 != 0);
                Some(count.div_euclid(1000))
            }
        }
    }

    fn vector(&self, ty: &Type, array: &dyn Array) -> Result<Vector> {
        use DataType::*;
        memory::reserve(32 * array.len() as u64)?;
        let temporal = |counts: &[i64], convert: &dyn Fn(i64) -> Option<i64>| -> Result<Data> {
            Ok(Data::Int(
                checked(array, counts, ty, |count| convert(count).filter(|value| is_in_range(ty, *value)))?.into(),
            ))
        };
        let data = match array.data_type() {
            Null => return Ok(Vector::null(ty, array.len())),
            Boolean => Data::Bool(array.as_boolean().values().clone()),
            Int8 => Data::Int(widened::<i8>(array).into()),
            Int16 => Data::Int(widened::<i16>(array).into()),
            Int32 => Data::Int(widened::<i32>(array).into()),
            Int64 => Data::Int(slots(array)),
            UInt8 => Data::Int(widened::<u8>(array).into()),
            UInt16 => Data::Int(widened::<u16>(array).into()),
            UInt32 => Data::Int(widened::<u32>(array).into()),
            UInt64 => Data::Int(checked(array, &slots::<u64>(array), ty, |value| i64::try_from(value).ok())?.into()),
            Float16 => {
                Data::Float(array.as_primitive::<Float16Type>().values().iter().map(|value| value.to_f64()).collect())
            }
            Float32 => Data::Float(slots::<f32>(array).iter().map(|value| *value as f64).collect()),
            Float64 => Data::Float(slots(array)),
            Utf8 | Binary => {
                let data = array.to_data();
                let bounds = ScalarBuffer::<u32>::new(data.buffers()[0].clone(), data.offset(), data.len() + 1);
                Data::Bytes(Strings { ranges: Ranges::from_offsets(bounds), bytes: data.buffers()[1].clone() })
            }
            LargeUtf8 => strings(array.as_string::<i64>().iter().map(|text| text.map(str::as_bytes)))?,
            Utf8View => strings(array.as_string_view().iter().map(|text| text.map(str::as_bytes)))?,
            LargeBinary => strings(array.as_binary::<i64>().iter())?,
            BinaryView => strings(array.as_binary_view().iter())?,
            FixedSizeBinary(_) => strings(array.as_fixed_size_binary().iter())?,
            Date32 => in_range(array, widened::<i32>(array).into(), ty)?,
            Timestamp(TimeUnit::Microsecond, _) => in_range(array, slots(array), ty)?,
            Date64 => temporal(&slots(array), &|millis| Some(millis.div_euclid(MICROS_PER_DAY / 1000)))?,
            Time32(unit) => temporal(&widened::<i32>(array), &|count| self.micros(count, unit))?,
            Time64(unit) | Timestamp(unit, _) => temporal(&slots(array), &|count| self.micros(count, unit))?,
            Duration(_) | Interval(_) => self.intervals(array)?,
            Decimal32(_, scale) => decimals(ty, array, *scale, widened::<i32>(array).into_iter().map(i256::from))?,
            Decimal64(_, scale) => decimals(ty, array, *scale, widened::<i64>(array).into_iter().map(i256::from))?,
            Decimal128(_, scale) => decimals(ty, array, *scale, slots(array).iter().copied().map(i256::from_i128))?,
            Decimal256(_, scale) => decimals(ty, array, *scale, slots(array).iter().copied())?,
            Dictionary(..) => return self.dictionary(ty, array),
            List(_) => self.lists(ty, offsets(array.as_list::<i32>().offsets()), array.as_list::<i32>().values())?,
            LargeList(_) => {
                self.lists(ty, offsets(array.as_list::<i64>().offsets()), array.as_list::<i64>().values())?
            }
            Map(..) => self.lists(ty, offsets(array.as_map().offsets()), array.as_map().entries())?,
            FixedSizeList(_, length) => {
                let bounds = (0..=array.len() as u32).map(|row| row * *length as u32).collect();
                self.lists(ty, bounds, array.as_fixed_size_list().values())?
            }
            _ => {
                let children = ty.children().into_iter().zip(array.as_struct().columns());
                let children = children.map(|(ty, child)| self.vector(ty, child)).collect::<Result<_>>()?;
                return Ok(Vector::structure(array.len(), children, array.nulls().cloned()));
            }
        };
        let is_spelled = matches!((&data, ty), (Data::Bytes(_), Type::Json | Type::Interval));
        let vector = Vector::new(data, array.nulls().cloned());
        if is_spelled { cast(&vector, &Type::String, ty) } else { Ok(vector) }
    }

    fn intervals(&self, array: &dyn Array) -> Result<Data> {
        let pack = |months: i32, days: i32, micros: Option<i64>| {
            let is_valid = months.unsigned_abs() <= 120_000 && days.unsigned_abs() <= 3_660_000;
            let micros =
                micros.filter(|micros| is_valid && micros.unsigned_abs() <= 3_660_000 * MICROS_PER_DAY as u64)?;
            Some(Interval { months, days, micros }.to_bits())
        };
        let ty = &Type::Interval;
        let bits = match array.data_type() {
            DataType::Duration(unit) => checked(array, &slots(array), ty, |count| pack(0, 0, self.micros(count, unit))),
            DataType::Interval(IntervalUnit::YearMonth) => {
                checked(array, &slots(array), ty, |months| pack(months, 0, Some(0)))
            }
            DataType::Interval(IntervalUnit::DayTime) => checked(array, &slots(array), ty, |span: IntervalDayTime| {
                pack(0, span.days, Some(span.milliseconds as i64 * 1000))
            }),
            _ => checked(array, &slots(array), ty, |span: IntervalMonthDayNano| {
                pack(span.months, span.days, self.micros(span.nanoseconds, &TimeUnit::Nanosecond))
            }),
        };
        Ok(Data::Interval(bits?.into()))
    }

    fn dictionary(&self, ty: &Type, array: &dyn Array) -> Result<Vector> {
        let dictionary = array.as_any_dictionary();
        let keys = self.vector(&Type::Int64, dictionary.keys())?;
        let values = self.vector(ty, dictionary.values())?;
        let null_code = values.len() as u32;
        let mut codes: Vec<u32> = keys.natives::<i64>().iter().map(|key| *key as u32).collect();
        let Some(nulls) = keys.nulls() else { return Ok(Vector::dictionary(codes, &Rc::new(values.flatten()))) };
        (!nulls.inner()).set_indices().for_each(|row| codes[row] = null_code);
        let entries: Vec<u32> = (0..null_code).chain([NO_ROW]).collect();
        Ok(Vector::dictionary(codes, &Rc::new(values.take_or_null(ty, &entries).flatten())))
    }

    fn lists(&self, ty: &Type, offsets: Vec<u32>, elements: &dyn Array) -> Result<Data> {
        let element = ty.children()[0];
        let is_list = |data_type: &DataType| {
            matches!(
                data_type,
                DataType::List(_) | DataType::LargeList(_) | DataType::FixedSizeList(..) | DataType::Map(..)
            )
        };
        let is_wrapped = match elements.data_type() {
            DataType::Dictionary(_, values) => is_list(values),
            other => is_list(other),
        };
        let elements = match is_wrapped {
            true => Vector::structure(elements.len(), vec![self.vector(element.children()[0], elements)?], None),
            false => self.vector(element, elements)?,
        };
        Ok(Data::List(Lists { ranges: Ranges::from_offsets(offsets), elements: Rc::new(elements) }))
    }
}

fn decimals(ty: &Type, array: &dyn Array, scale: i8, values: impl Iterator<Item = i256>) -> Result<Data> {
    let values: Vec<i256> = values.collect();
    let own_scale = if *ty == Type::Numeric { 9 } else { 38 };
    let factor = i256::from(10).wrapping_pow((own_scale - scale as i32) as u32);
    if *ty == Type::BigNumeric {
        return Ok(Data::BigNumeric(checked(array, &values, ty, |value| value.checked_mul(factor))?.into()));
    }
    let narrow = |value: i256| value.checked_mul(factor)?.to_i128().filter(|value| is_numeric(*value));
    Ok(Data::Numeric(checked(array, &values, ty, narrow)?.into()))
}
