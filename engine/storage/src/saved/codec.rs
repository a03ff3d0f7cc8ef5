//! Segments and their statistics as bytes, little-endian. A change here needs a new [`super::VERSION`].
//!
//! Checksums catch damage before anything is decoded. Lengths and codes are checked all the same.

use super::damaged;
use crate::{Codes, Encoded, Meaning, Packed, Stats};
use std::rc::Rc;
use tabquery_columns::{
    ArrowNativeType, BooleanBuffer, Buffer, Data, NullBuffer, Ranges, Result, ScalarBuffer, Strings, StringsBuilder,
    ToByteSlice, Type, Value, Vector,
};
use tabquery_keys::Sketch;

/// Deeper than any column's type may nest.
const MOST_DEPTH: usize = 64;

#[derive(Default)]
pub struct Encoder(pub Vec<u8>);

impl Encoder {
    pub fn number(&mut self, value: u64) {
        self.0.extend(value.to_le_bytes());
    }

    fn tag(&mut self, tag: u8) {
        self.0.push(tag);
    }

    fn slice<T: ArrowNativeType>(&mut self, values: &[T]) {
        self.number(size_of_val(values) as u64);
        self.0.extend_from_slice(values.to_byte_slice());
    }

    fn tagged<T: ArrowNativeType>(&mut self, tag: u8, values: &[T]) {
        self.tag(tag);
        self.slice(values);
    }

    fn bits(&mut self, bits: &BooleanBuffer) {
        self.number(bits.len() as u64);
        self.slice(&bits.sliced()[..bits.len().div_ceil(8)]);
    }

    fn nulls(&mut self, nulls: Option<&NullBuffer>) {
        self.tag(nulls.is_some().into());
        nulls.into_iter().for_each(|nulls| self.bits(nulls.inner()));
    }

    fn vector(&mut self, vector: &Vector) {
        let vector = vector.flatten();
        match vector.data() {
            Data::Bool(bits) => {
                self.tag(0);
                self.bits(bits);
            }
            Data::Int(values) => self.tagged(1, values),
            Data::Float(values) => self.tagged(2, values),
            Data::Numeric(values) => self.tagged(3, values),
            Data::BigNumeric(values) => self.tagged(4, values),
            Data::Interval(values) => self.tagged(5, values),
            Data::Bytes(strings) => {
                let mut packed = StringsBuilder::default();
                packed.extend(strings);
                self.tagged(6, &packed.offsets);
                self.slice(&packed.bytes);
            }
            _ => unreachable!("nested columns are stored by their leaves"),
        }
        self.nulls(vector.nulls());
    }

    fn codes(&mut self, codes: &Codes) {
        match codes {
            Codes::U8(codes) => self.tagged(1, codes),
            Codes::U16(codes) => self.tagged(2, codes),
            Codes::U32(codes) => self.tagged(4, codes),
        }
    }

    pub fn encoded(&mut self, encoded: &Encoded) {
        match encoded {
            Encoded::Null => self.tag(0),
            Encoded::Plain(values) => {
                self.tag(1);
                self.vector(values);
            }
            Encoded::Packed(Packed { codes, base, step, max_code, has_nulls, meaning }) => {
                let (meaning, divisor) = match meaning {
                    Meaning::Int => (0, 0),
                    Meaning::Numeric => (1, 0),
                    Meaning::Float { divisor } => (2, divisor.to_bits() as i64),
                };
                self.tagged(2, &[*base, *step, i64::from(*max_code), i64::from(*has_nulls), meaning, divisor]);
                self.codes(codes);
            }
            Encoded::Dictionary { codes, values } => {
                self.tag(3);
                self.vector(values);
                self.codes(codes);
            }
            Encoded::List { offsets, elements } => {
                self.tagged(4, offsets);
                self.encoded(elements);
            }
            Encoded::Struct { nulls, fields } => {
                self.tag(5);
                self.nulls(nulls.as_ref());
                self.number(fields.len() as u64);
                fields.iter().for_each(|field| self.encoded(field));
            }
        }
    }

    fn bound(&mut self, value: &Value) {
        let ty = match value {
            Value::Null | Value::Array(_) | Value::Struct(_) => return self.tag(0),
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::Int64,
            Value::Float(_) => Type::Float64,
            Value::Numeric(_) => Type::Numeric,
            Value::BigNumeric(_) => Type::BigNumeric,
            Value::Interval(_) => Type::Interval,
            Value::Bytes(_) => Type::Bytes,
        };
        self.tag(1);
        self.vector(&Vector::from_values(&ty, [value]));
    }

    pub fn stats(&mut self, Stats { nulls, min, max, bytes, sketch, children }: &Stats) {
        self.number(*nulls as u64);
        self.bound(min);
        self.bound(max);
        self.number(*bytes);
        self.slice(sketch.as_ref().map_or(&[][..], |sketch| &sketch.registers));
        self.number(children.len() as u64);
        children.iter().for_each(|child| self.stats(child));
    }
}

pub struct Decoder<'a>(pub &'a [u8]);

pub fn ensure(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged("its contents contradict each other")) }
}

impl<'a> Decoder<'a> {
    fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        ensure(length <= self.0.len() as u64)?;
        let taken;
        (taken, self.0) = self.0.split_at(length as usize);
        Ok(taken)
    }

    pub fn number(&mut self) -> Result<u64> {
        Ok(self.take(8)?.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)))
    }

    fn tag(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn slice<T: ArrowNativeType>(&mut self) -> Result<ScalarBuffer<T>> {
        let length = self.number()?;
        ensure(length % size_of::<T>() as u64 == 0)?;
        Ok(Buffer::from_slice_ref(self.take(length)?).into())
    }

    fn offsets(&mut self) -> Result<ScalarBuffer<u32>> {
        let offsets = self.slice::<u32>()?;
        ensure(!offsets.is_empty() && offsets.is_sorted())?;
        Ok(offsets)
    }

    fn bits(&mut self) -> Result<BooleanBuffer> {
        let (length, bytes) = (self.number()?, self.slice::<u8>()?);
        ensure(length.div_ceil(8) == bytes.len() as u64)?;
        Ok(BooleanBuffer::new(bytes.into_inner(), 0, length as usize))
    }

    fn nulls(&mut self) -> Result<Option<NullBuffer>> {
        (self.tag()? == 1).then(|| self.bits().map(NullBuffer::new)).transpose()
    }

    fn vector(&mut self) -> Result<Vector> {
        let data = match self.tag()? {
            0 => Data::Bool(self.bits()?),
            1 => Data::Int(self.slice()?),
            2 => Data::Float(self.slice()?),
            3 => Data::Numeric(self.slice()?),
            4 => Data::BigNumeric(self.slice()?),
            5 => Data::Interval(self.slice()?),
            _ => {
                let (offsets, bytes) = (self.offsets()?, self.slice::<u8>()?);
                ensure(offsets.last() == Some(&(bytes.len() as u32)))?;
                Data::Bytes(Strings { ranges: Ranges::from_offsets(offsets), bytes: bytes.into_inner() })
            }
        };
        let (vector, nulls) = (Vector::new(data, None), self.nulls()?);
        ensure(nulls.as_ref().is_none_or(|nulls| nulls.len() == vector.len()))?;
        Ok(vector.with_nulls(nulls.as_ref()))
    }

    fn codes_of<T: ArrowNativeType + Ord + Into<u64>>(&mut self, limit: u64) -> Result<Vec<T>> {
        let codes = self.slice::<T>()?.to_vec();
        ensure(codes.iter().copied().max().is_none_or(|greatest| greatest.into() < limit))?;
        Ok(codes)
    }

    /// Codes below `limit`.
    fn codes(&mut self, limit: u64) -> Result<Codes> {
        Ok(match self.tag()? {
            1 => Codes::U8(self.codes_of(limit)?),
            2 => Codes::U16(self.codes_of(limit)?),
            _ => Codes::U32(self.codes_of(limit)?),
        })
    }

    pub fn encoded(&mut self, depth: usize) -> Result<Encoded> {
        ensure(depth < MOST_DEPTH)?;
        Ok(match self.tag()? {
            0 => Encoded::Null,
            1 => Encoded::Plain(self.vector()?),
            2 => {
                let [base, step, max_code, has_nulls, meaning, divisor] = self.slice::<i64>()?[..] else {
                    return Err(damaged("a column's header has the wrong length"));
                };
                let meaning = match meaning {
                    0 => Meaning::Int,
                    1 => Meaning::Numeric,
                    _ => Meaning::Float { divisor: f64::from_bits(divisor as u64) },
                };
                ensure((0..=i32::MAX.into()).contains(&max_code) && step != 0)?;
                let (max_code, has_nulls) = (max_code as u32, has_nulls == 1);
                let codes = self.codes(u64::from(max_code) + 1 + u64::from(has_nulls))?;
                Encoded::Packed(Packed { codes, base, step, max_code, has_nulls, meaning })
            }
            3 => {
                let values = Rc::new(self.vector()?);
                Encoded::Dictionary { codes: self.codes(values.len() as u64)?, values }
            }
            4 => Encoded::List { offsets: self.offsets()?, elements: Box::new(self.encoded(depth + 1)?) },
            _ => {
                let nulls = self.nulls()?;
                Encoded::Struct {
                    nulls,
                    fields: (0..self.number()?).map(|_| self.encoded(depth + 1)).collect::<Result<_>>()?,
                }
            }
        })
    }

    fn bound(&mut self) -> Result<Value> {
        if self.tag()? == 0 {
            return Ok(Value::Null);
        }
        Ok(self.vector()?.values().next().unwrap_or_default())
    }

    pub fn stats(&mut self, depth: usize) -> Result<Stats> {
        let (nulls, min, max, bytes) = (self.number()? as usize, self.bound()?, self.bound()?, self.number()?);
        let registers = self.slice::<u8>()?.to_vec();
        ensure(
            depth < MOST_DEPTH
                && (registers.is_empty() || (registers.len() >= 16 && registers.len().is_power_of_two())),
        )?;
        let sketch = (!registers.is_empty()).then_some(Sketch { registers });
        let children = (0..self.number()?).map(|_| self.stats(depth + 1)).collect::<Result<_>>()?;
        Ok(Stats { nulls, min, max, bytes, sketch, children })
    }
}
