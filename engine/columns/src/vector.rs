//! A column of values in flight. Cloning and slicing share buffers.
//!
//! Invariant: a constant or dictionary vector has no NULLs or faults of its own; its values hold
//! them, and are flat. Invariant: a row with a fault is also NULL, and children have no faults.
//! The slot of a NULL row holds an arbitrary value, so a kernel must not fail on it.

use crate::{Builder, Error, Faults, Interval, Lists, Result, Strings, Type, Value};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, ScalarBuffer, i256};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Data {
    Bool(BooleanBuffer),
    /// INT64, DATE, TIME, DATETIME and TIMESTAMP.
    Int(ScalarBuffer<i64>),
    Float(ScalarBuffer<f64>),
    Numeric(ScalarBuffer<i128>),
    BigNumeric(ScalarBuffer<i256>),
    /// See [`Interval::from_bits`].
    Interval(ScalarBuffer<i128>),
    Bytes(Strings),
    List(Lists),
    /// STRUCT and RANGE. The fields of a NULL row are arbitrary: read them with [`Vector::field`].
    Struct(Rc<[Vector]>),
    /// One row, repeated.
    Constant(Rc<Vector>),
    /// Row `i` is `values[codes[i]]`. Values may repeat or go unused. Work on them can be kept for
    /// as long as later vectors point to the same `Rc`.
    Dictionary {
        codes: ScalarBuffer<u32>,
        values: Rc<Vector>,
    },
}

#[derive(Clone, Debug)]
pub struct Vector {
    pub(crate) data: Data,
    pub(crate) len: usize,
    pub(crate) nulls: Option<NullBuffer>,
    pub(crate) faults: Faults,
}

/// A fixed-width value that a vector can hand out as a slice.
pub trait Native: ArrowNativeType + Into<Value> {
    fn wrap(values: ScalarBuffer<Self>) -> Data;
    fn unwrap(data: &Data) -> Option<&ScalarBuffer<Self>>;
}

macro_rules! native {
    ($($native:ty => $variant:ident $(| $also:ident)?),*) => {$(
        impl Native for $native {
            fn wrap(values: ScalarBuffer<Self>) -> Data {
                Data::$variant(values)
            }

            #[inline]
            fn unwrap(data: &Data) -> Option<&ScalarBuffer<Self>> {
                if let Data::$variant(values) $(| Data::$also(values))? = data { Some(values) } else { None }
            }
        }
    )*};
}

native!(i64 => Int, f64 => Float, i128 => Numeric | Interval, i256 => BigNumeric);

/// Matches the fixed-width layouts with one body, in which `$wrap` is the variant's constructor.
#[macro_export]
macro_rules! match_fixed {
    ($data:expr, |$values:pat_param, $wrap:pat_param| $body:expr, $($rest:tt)*) => {
        match $data {
            $crate::Data::Int($values) => { let $wrap = $crate::Data::Int; $body }
            $crate::Data::Float($values) => { let $wrap = $crate::Data::Float; $body }
            $crate::Data::Numeric($values) => { let $wrap = $crate::Data::Numeric; $body }
            $crate::Data::BigNumeric($values) => { let $wrap = $crate::Data::BigNumeric; $body }
            $crate::Data::Interval($values) => { let $wrap = $crate::Data::Interval; $body }
            $($rest)*
        }
    };
}

impl Vector {
    /// A flat vector of any layout but a struct.
    pub fn new(data: Data, nulls: Option<NullBuffer>) -> Vector {
        let len = match_fixed!(&data, |values, _| values.len(),
            Data::Bool(bits) => bits.len(),
            Data::Bytes(strings) => strings.len(),
            Data::List(lists) => lists.ranges.len(),
            Data::Struct(_) | Data::Constant(_) | Data::Dictionary { .. } => unreachable!("has its own constructor"),
        );
        Vector::assemble(data, len, nulls)
    }

    pub(crate) fn assemble(data: Data, len: usize, nulls: Option<NullBuffer>) -> Vector {
        Vector { data, len, nulls: nulls.filter(|nulls| nulls.null_count() > 0), faults: Faults::default() }
    }

    pub fn from_natives<T: Native>(values: Vec<T>, nulls: Option<NullBuffer>) -> Vector {
        Vector::new(T::wrap(values.into()), nulls)
    }

    pub fn structure(len: usize, fields: Vec<Vector>, nulls: Option<NullBuffer>) -> Vector {
        Vector::assemble(Data::Struct(fields.into()), len, nulls)
    }

    pub fn dictionary(codes: impl Into<ScalarBuffer<u32>>, values: &Rc<Vector>) -> Vector {
        let codes = codes.into();
        if !values.is_flat() {
            return values.take(&codes);
        }
        let len = codes.len();
        Vector::assemble(Data::Dictionary { codes, values: values.clone() }, len, None)
    }

    pub fn from_values<'a>(ty: &Type, values: impl IntoIterator<Item = &'a Value>) -> Vector {
        let mut builder = Builder::new(ty);
        values.into_iter().for_each(|value| builder.push(value));
        builder.finish()
    }

    pub fn constant(ty: &Type, value: &Value, len: usize) -> Vector {
        Vector::from_values(ty, [value]).repeat(0, len)
    }

    pub fn null(ty: &Type, len: usize) -> Vector {
        Vector::constant(ty, &Value::Null, len)
    }

    /// `len` copies of one row.
    pub fn repeat(&self, row: usize, len: usize) -> Vector {
        let single = match &self.data {
            Data::Constant(single) => single.clone(),
            _ => Rc::new(self.slice(row, 1).flatten()),
        };
        Vector::assemble(Data::Constant(single), len, None)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn is_flat(&self) -> bool {
        self.encoded_values().is_none()
    }

    /// The values behind a constant or a dictionary.
    #[inline]
    pub fn encoded_values(&self) -> Option<&Rc<Vector>> {
        match &self.data {
            Data::Constant(values) | Data::Dictionary { values, .. } => Some(values),
            _ => None,
        }
    }

    /// The single row of a constant vector.
    pub fn as_constant(&self) -> Option<&Vector> {
        if let Data::Constant(single) = &self.data { Some(single) } else { None }
    }

    /// The same rows with the top level decoded. Strings and arrays keep sharing their contents.
    pub fn flatten(&self) -> Vector {
        match &self.data {
            Data::Constant(single) if self.len == 1 => Vector::clone(single),
            Data::Constant(single) => single.take(&vec![0; self.len]),
            Data::Dictionary { codes, values } => values.take(codes),
            _ => self.clone(),
        }
    }

    /// Which rows of a flat vector are valid; `None` if all are.
    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        debug_assert!(self.is_flat());
        self.nulls.as_ref()
    }

    /// [`Self::nulls`] in any encoding.
    pub fn logical_nulls(&self) -> Option<NullBuffer> {
        match &self.data {
            Data::Constant(single) => (single.nulls.is_some() && self.len > 0).then(|| NullBuffer::new_null(self.len)),
            Data::Dictionary { codes, values } => crate::select::take_nulls(values.nulls.as_ref(), codes),
            _ => self.nulls.clone(),
        }
    }

    /// The flat vector and the position in it that hold `row`.
    #[inline]
    pub fn locate(&self, row: usize) -> (&Vector, usize) {
        match &self.data {
            Data::Constant(single) => (single, 0),
            Data::Dictionary { codes, values } => (values, codes[row] as usize),
            _ => (self, row),
        }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        let (flat, row) = self.locate(row);
        flat.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Also makes NULL the rows that `nulls` marks.
    pub fn with_nulls(self, nulls: Option<&NullBuffer>) -> Vector {
        if nulls.is_none_or(|nulls| nulls.null_count() == 0) {
            return self;
        }
        let flat = self.flatten();
        Vector { nulls: NullBuffer::union(flat.nulls.as_ref(), nulls), ..flat }
    }

    /// The slots of a flat fixed-width vector.
    #[inline]
    pub fn natives<T: Native>(&self) -> &[T] {
        T::unwrap(&self.data).unwrap_or_else(|| wrong_layout())
    }

    #[inline]
    pub fn bools(&self) -> &BooleanBuffer {
        if let Data::Bool(bits) = &self.data { bits } else { wrong_layout() }
    }

    #[inline]
    pub fn strings(&self) -> &Strings {
        if let Data::Bytes(strings) = &self.data { strings } else { wrong_layout() }
    }

    #[inline]
    pub fn lists(&self) -> &Lists {
        if let Data::List(lists) = &self.data { lists } else { wrong_layout() }
    }

    /// A field of a struct or range in any encoding; NULL where the struct is.
    pub fn field(&self, index: usize) -> Vector {
        match &self.data {
            Data::Struct(fields) => fields[index].clone().with_nulls(self.nulls.as_ref()),
            Data::Constant(single) => single.field(index).repeat(0, self.len),
            Data::Dictionary { codes, values } => {
                let Data::Struct(fields) = &values.data else { wrong_layout() };
                fields[index].take(codes).with_nulls(self.logical_nulls().as_ref())
            }
            _ => wrong_layout(),
        }
    }

    /// The rows of a BOOL vector in any encoding that are TRUE, so neither FALSE nor NULL.
    pub fn true_rows(&self) -> BooleanBuffer {
        let flat = self.flatten();
        flat.nulls.as_ref().map_or_else(|| flat.bools().clone(), |nulls| flat.bools() & nulls.inner())
    }

    pub fn value(&self, row: usize) -> Value {
        if self.is_null(row) {
            return Value::Null;
        }
        match &self.data {
            Data::Bool(bits) => bits.value(row).into(),
            Data::Int(values) => values[row].into(),
            Data::Float(values) => values[row].into(),
            Data::Numeric(values) => values[row].into(),
            Data::BigNumeric(values) => values[row].into(),
            Data::Interval(values) => Interval::from_bits(values[row]).into(),
            Data::Bytes(strings) => strings.get(row).into(),
            Data::List(lists) => Value::Array(lists.ranges.get(row).map(|at| lists.elements.value(at)).collect()),
            Data::Struct(fields) => Value::Struct(fields.iter().map(|field| field.value(row)).collect()),
            Data::Constant(single) => single.value(0),
            Data::Dictionary { codes, values } => values.value(codes[row] as usize),
        }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> + '_ {
        (0..self.len).map(|row| self.value(row))
    }

    /// The deferred errors, in any encoding.
    pub fn faults(&self) -> Faults {
        match &self.data {
            Data::Constant(single) if !single.faults.is_empty() => single.faults.take(&vec![0; self.len]),
            Data::Dictionary { codes, values } => values.faults.take(codes),
            _ => self.faults.clone(),
        }
    }

    /// Marks rows as failed, and so as NULL. On a row that already failed, the new fault wins.
    pub fn with_faults(self, faults: Faults) -> Vector {
        if faults.is_empty() {
            return self;
        }
        let nulls = NullBuffer::new(!&faults.mask(self.len));
        let flat = self.with_nulls(Some(&nulls));
        Vector { faults: faults.or(&flat.faults), ..flat }
    }

    /// Turns failed rows into plain NULLs, as `SAFE.` does.
    pub fn without_faults(self) -> Vector {
        if self.encoded_values().is_some_and(|values| !values.faults.is_empty()) {
            return self.flatten().without_faults();
        }
        Vector { faults: Faults::default(), ..self }
    }

    /// `len` rows that all fail with `error`.
    pub fn failed(ty: &Type, error: Error, len: usize) -> Vector {
        Vector::from_values(ty, [&Value::Null]).with_faults(Faults::from_iter([(0, error)])).repeat(0, len)
    }

    /// Raises the first deferred error. Call it where values are put to use.
    pub fn check(&self) -> Result<()> {
        self.faults().iter().next().map_or(Ok(()), |(_, error)| Err(error.clone()))
    }
}

#[cold]
#[track_caller]
fn wrong_layout() -> ! {
    unreachable!("a vector was read with another type's layout, or without being flattened")
}

impl<T: Native> From<Vec<T>> for Vector {
    fn from(values: Vec<T>) -> Vector {
        Vector::from_natives(values, None)
    }
}

impl From<BooleanBuffer> for Vector {
    fn from(bits: BooleanBuffer) -> Vector {
        Vector::new(Data::Bool(bits), None)
    }
}

impl From<Strings> for Vector {
    fn from(strings: Strings) -> Vector {
        Vector::new(Data::Bytes(strings), None)
    }
}
