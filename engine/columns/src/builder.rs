//! Builds a vector of any type a value at a time. Hot paths fill typed buffers instead.

use crate::{Data, Lists, StringsBuilder, Type, Value, Vector};
use arrow_buffer::{BooleanBufferBuilder, NullBufferBuilder, i256};

pub struct Builder {
    slots: Slots,
    nulls: NullBufferBuilder,
}

enum Slots {
    Bool(BooleanBufferBuilder),
    Int(Vec<i64>),
    Float(Vec<f64>),
    Numeric(Vec<i128>),
    BigNumeric(Vec<i256>),
    Interval(Vec<i128>),
    Bytes(StringsBuilder),
    List(Vec<u32>, Box<Builder>),
    Struct(Vec<Builder>),
}

impl Builder {
    pub fn new(ty: &Type) -> Builder {
        let slots = match ty {
            Type::Bool => Slots::Bool(BooleanBufferBuilder::new(0)),
            Type::Int64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp => Slots::Int(Vec::new()),
            Type::Float64 => Slots::Float(Vec::new()),
            Type::Numeric => Slots::Numeric(Vec::new()),
            Type::BigNumeric => Slots::BigNumeric(Vec::new()),
            Type::Interval => Slots::Interval(Vec::new()),
            Type::String | Type::Bytes | Type::Json => Slots::Bytes(StringsBuilder::default()),
            Type::Array(element) => Slots::List(vec![0], Box::new(Builder::new(element))),
            Type::Struct(_) | Type::Range(_) => Slots::Struct(ty.children().into_iter().map(Builder::new).collect()),
        };
        Builder { slots, nulls: NullBufferBuilder::new(0) }
    }

    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends `value`, which has to be NULL or of the builder's type.
    pub fn push(&mut self, value: &Value) {
        self.nulls.append(!value.is_null());
        match (&mut self.slots, value) {
            (Slots::Bool(bits), Value::Bool(value)) => bits.append(*value),
            (Slots::Int(values), Value::Int(value)) => values.push(*value),
            (Slots::Float(values), Value::Float(value)) => values.push(*value),
            (Slots::Numeric(values), Value::Numeric(value)) => values.push(*value),
            (Slots::BigNumeric(values), Value::BigNumeric(value)) => values.push(*value),
            (Slots::Interval(values), Value::Interval(value)) => values.push(value.to_bits()),
            (Slots::Bytes(strings), Value::Bytes(value)) => strings.push(value),
            (Slots::List(offsets, elements), Value::Array(_) | Value::Null) => {
                value.items().iter().for_each(|item| elements.push(item));
                offsets.push(elements.len() as u32);
            }
            (Slots::Struct(fields), Value::Struct(_) | Value::Null) => {
                for (index, field) in fields.iter_mut().enumerate() {
                    field.push(value.items().get(index).unwrap_or(&Value::Null));
                }
            }
            (Slots::Bool(bits), Value::Null) => bits.append(false),
            (Slots::Int(values), Value::Null) => values.push(0),
            (Slots::Float(values), Value::Null) => values.push(0.0),
            (Slots::Numeric(values) | Slots::Interval(values), Value::Null) => values.push(0),
            (Slots::BigNumeric(values), Value::Null) => values.push(i256::ZERO),
            (Slots::Bytes(strings), Value::Null) => strings.end_row(),
            _ => unreachable!("{value:?} does not fit the builder's type"),
        }
    }

    pub fn finish(mut self) -> Vector {
        let len = self.len();
        let data = match self.slots {
            Slots::Bool(mut bits) => Data::Bool(bits.finish()),
            Slots::Int(values) => Data::Int(values.into()),
            Slots::Float(values) => Data::Float(values.into()),
            Slots::Numeric(values) => Data::Numeric(values.into()),
            Slots::BigNumeric(values) => Data::BigNumeric(values.into()),
            Slots::Interval(values) => Data::Interval(values.into()),
            Slots::Bytes(strings) => Data::Bytes(strings.finish()),
            Slots::List(offsets, elements) => Data::List(Lists::new(offsets, elements.finish())),
            Slots::Struct(fields) => Data::Struct(fields.into_iter().map(Builder::finish).collect()),
        };
        Vector::assemble(data, len, self.nulls.finish())
    }
}
