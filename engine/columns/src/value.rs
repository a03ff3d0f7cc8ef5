//! Single values, for literals, statistics and cold paths. Hot paths read vectors directly.

use arrow_buffer::i256;
use std::cmp::Ordering;
use std::rc::Rc;

pub const MICROS_PER_DAY: i64 = 86_400_000_000;

/// An INTERVAL. Its three parts are kept apart, but compare as if a month had 30 days of 24 hours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl Interval {
    pub fn total_micros(self) -> i128 {
        (self.months as i128 * 30 + self.days as i128) * MICROS_PER_DAY as i128 + self.micros as i128
    }

    /// The form stored in [`crate::Data::Interval`].
    pub fn to_bits(self) -> i128 {
        (self.months as i128) << 96 | (self.days as u32 as i128) << 64 | self.micros as u64 as i128
    }

    pub fn from_bits(bits: i128) -> Interval {
        Interval { months: (bits >> 96) as i32, days: (bits >> 64) as i32, micros: bits as i64 }
    }
}

/// One value, by layout. The [`crate::Type`] beside it says what it means: an `Int` may be a DATE,
/// and `Bytes` may be a STRING or JSON.
///
/// `==` is identity, as plans need it: NaN equals NaN, and 0.0 differs from -0.0.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Numeric(i128),
    BigNumeric(i256),
    Interval(Interval),
    Bytes(Rc<[u8]>),
    Array(Rc<[Value]>),
    Struct(Rc<[Value]>),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Value::Float(value) = self { Some(*value) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Value::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// An array's elements or a struct's fields; none for any other value.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) | Value::Struct(items) => items,
            _ => &[],
        }
    }

    /// The order of ORDER BY, between values of one type: NULL, then NaN, then the rest.
    /// Values that GROUP BY puts together are `Equal`.
    pub fn order(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) => float_rank(*a).cmp(&float_rank(*b)),
            (Value::Numeric(a), Value::Numeric(b)) => a.cmp(b),
            (Value::BigNumeric(a), Value::BigNumeric(b)) => a.cmp(b),
            (Value::Interval(a), Value::Interval(b)) => a.total_micros().cmp(&b.total_micros()),
            (Value::Bytes(a), Value::Bytes(b)) => a.cmp(b),
            (Value::Array(a), Value::Array(b)) | (Value::Struct(a), Value::Struct(b)) => {
                let difference = a.iter().zip(b.iter()).map(|(a, b)| a.order(b)).find(|order| order.is_ne());
                difference.unwrap_or(a.len().cmp(&b.len()))
            }
            _ => other.is_null().cmp(&self.is_null()),
        }
    }
}

/// An integer that sorts and groups as the float does: NaN comes first, and -0.0 is 0.0.
#[inline]
pub fn float_rank(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    if value.is_nan() { i64::MIN } else { bits ^ ((bits >> 63) & i64::MAX) }
}

/// The inverse of [`float_rank`].
pub fn float_of_rank(rank: i64) -> f64 {
    f64::from_bits((rank ^ ((rank >> 63) & i64::MAX)) as u64)
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Interval(a), Value::Interval(b)) => a == b,
            (Value::Array(a), Value::Array(b)) | (Value::Struct(a), Value::Struct(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self.order(other).is_eq(),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $make:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Value {
                $make(value)
            }
        }
    )*};
}

value_from! {
    bool => Value::Bool,
    i64 => Value::Int,
    f64 => Value::Float,
    i128 => Value::Numeric,
    i256 => Value::BigNumeric,
    Interval => Value::Interval,
    &[u8] => |bytes: &[u8]| Value::Bytes(bytes.into()),
    &str => |text: &str| Value::from(text.as_bytes()),
    String => |text: String| Value::from(text.as_bytes()),
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Null, Into::into)
    }
}
