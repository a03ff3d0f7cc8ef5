//! Collects the result of the row loop.

use std::ops::Range;
use std::rc::Rc;
use tabquery_columns::{
    Data, Interval, Lists, NullBuffer, Ranges, Result, Strings, StringsBuilder, Type, Vector, bits, i256, memory,
};

/// A RANGE, with the extremes of `i64` for unbounded ends, so that bounds compare as integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bounds {
    pub start: i64,
    pub end: i64,
}

/// Values of one type. Only the fields that its layout needs are filled.
#[derive(Default)]
pub struct Output {
    /// Also holds each BOOL, and the two bounds of each RANGE.
    ints: Vec<i64>,
    floats: Vec<f64>,
    wides: Vec<i128>,
    bigs: Vec<i256>,
    text: StringsBuilder,
    /// The bytes of the first argument, when strings are slices of it.
    source: Option<tabquery_columns::Buffer>,
    starts: Vec<u32>,
    ends: Vec<u32>,
    len: usize,
    null_rows: Vec<u32>,
    /// Offsets, when the values are the elements of arrays.
    pub(super) list_ends: Vec<u32>,
    /// The size up to which the memory budget has been checked.
    checked: usize,
}

/// Something that a function may give as a row's answer.
pub trait Answer {
    /// Returns false, having stored nothing, for NULL.
    fn store(self, output: &mut Output) -> bool;
}

macro_rules! answers {
    ($($ty:ty => |$value:ident, $output:ident| $store:expr;)*) => {$(
        impl Answer for $ty {
            #[inline]
            fn store(self, $output: &mut Output) -> bool {
                let $value = self;
                $store;
                $output.len += 1;
                true
            }
        }
    )*};
}

answers! {
    bool => |value, output| output.ints.push(value.into());
    i64 => |value, output| output.ints.push(value);
    f64 => |value, output| output.floats.push(value);
    i128 => |value, output| output.wides.push(value);
    i256 => |value, output| output.bigs.push(value);
    Interval => |value, output| output.wides.push(value.to_bits());
    Bounds => |value, output| output.ints.extend([value.start, value.end]);
}

/// The row is what has been written to [`Output::text`].
impl Answer for () {
    #[inline]
    fn store(self, output: &mut Output) -> bool {
        output.text.end_row();
        output.len += 1;
        true
    }
}

impl<T: Answer> Answer for Option<T> {
    #[inline]
    fn store(self, output: &mut Output) -> bool {
        self.is_some_and(|value| value.store(output))
    }
}

impl Output {
    pub(super) fn new(ty: &Type, rows: usize, source: Option<&Strings>) -> Output {
        let mut output = Output { source: source.map(|strings| strings.bytes.clone()), ..Output::default() };
        (output.list_ends, output.checked) = (vec![0], 1 << 20);
        match ty {
            _ if source.is_some() => {
                [&mut output.starts, &mut output.ends].into_iter().for_each(|all| all.reserve(rows))
            }
            Type::String | Type::Bytes | Type::Json => output.text = StringsBuilder::with_capacity(rows, rows * 32),
            Type::Float64 => output.floats.reserve(rows),
            Type::Numeric | Type::Interval => output.wides.reserve(rows),
            _ => output.ints.reserve(rows),
        }
        output
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Rows may share one long input, so the output can dwarf the arguments.
    #[inline]
    pub(super) fn check_growth(&mut self) -> Result<()> {
        let written = self.text.bytes.len() + 16 * self.len;
        if written <= self.checked {
            return Ok(());
        }
        self.checked = written + written / 4;
        memory::reserve(2 * written as u64)
    }

    /// Stores a value, which must not be NULL.
    #[inline]
    pub fn push(&mut self, value: impl Answer) {
        value.store(self);
    }

    pub fn push_ints(&mut self, values: impl ExactSizeIterator<Item = i64>) {
        self.len += values.len();
        self.ints.extend(values);
    }

    /// Where the current string is written. `push(())` ends it.
    #[inline]
    pub fn text(&mut self) -> &mut Vec<u8> {
        &mut self.text.bytes
    }

    /// Stores a part of the first argument without copying it.
    #[inline]
    pub fn push_slice(&mut self, slice: &[u8]) {
        let start = self.start_of(slice);
        self.starts.push(start as u32);
        self.ends.push((start + slice.len()) as u32);
        self.len += 1;
    }

    /// [`Self::push_slice`] for several parts of `slice`.
    #[inline]
    pub fn push_parts(&mut self, slice: &[u8], parts: impl ExactSizeIterator<Item = Range<u32>>) {
        let base = self.start_of(slice) as u32;
        self.len += parts.len();
        for part in parts {
            self.starts.push(base + part.start);
            self.ends.push(base + part.end);
        }
    }

    #[inline]
    fn start_of(&self, slice: &[u8]) -> usize {
        let base = self.source.as_ref().map_or(0, |bytes| bytes.as_ptr().addr());
        if slice.is_empty() { 0 } else { slice.as_ptr().addr() - base }
    }

    pub fn push_null(&mut self, ty: &Type) {
        self.null_rows.push(self.len as u32);
        match ty {
            _ if self.source.is_some() => self.push_slice(&[]),
            Type::String | Type::Bytes | Type::Json => {
                self.discard_text();
                self.push(());
            }
            Type::Float64 => self.push(0.0),
            Type::Numeric | Type::Interval => self.push(0i128),
            Type::BigNumeric => self.push(i256::ZERO),
            Type::Range(_) => self.push(Bounds { start: 0, end: 0 }),
            _ => self.push(0i64),
        }
    }

    /// Forgets a string that was begun and not ended.
    pub(super) fn discard_text(&mut self) {
        self.text.bytes.truncate(self.text.offsets[self.text.len()] as usize);
    }

    pub(super) fn finish(self, ty: &Type) -> Vector {
        let nulls = nulls_at(&self.null_rows, self.len);
        let data = match (ty, self.source) {
            (_, Some(bytes)) => {
                Data::Bytes(Strings { ranges: Ranges { starts: self.starts.into(), ends: self.ends.into() }, bytes })
            }
            (Type::String | Type::Bytes | Type::Json, _) => Data::Bytes(self.text.finish()),
            (Type::Bool, _) => Data::Bool(bits::collect(&self.ints, |flag| flag != 0)),
            (Type::Float64, _) => Data::Float(self.floats.into()),
            (Type::Numeric, _) => Data::Numeric(self.wides.into()),
            (Type::Interval, _) => Data::Interval(self.wides.into()),
            (Type::BigNumeric, _) => Data::BigNumeric(self.bigs.into()),
            (Type::Range(_), _) => {
                let bounds = [(0, i64::MIN), (1, i64::MAX)].map(|(first, unbounded)| {
                    let values: Vec<i64> = self.ints.iter().copied().skip(first).step_by(2).collect();
                    let bounded = NullBuffer::new(bits::collect(&values, |value| value != unbounded));
                    Vector::from_natives(values, Some(bounded))
                });
                return Vector::structure(self.len, bounds.into(), nulls);
            }
            _ => Data::Int(self.ints.into()),
        };
        Vector::new(data, nulls)
    }
}

/// Checks the memory budget before `extra` bytes are added to `out`.
#[inline]
pub fn make_room(out: &[u8], extra: usize) -> Result<()> {
    let needed = (out.len() as u64).saturating_add(extra as u64);
    if needed < 1 << 20 { Ok(()) } else { memory::reserve(needed.saturating_mul(2)) }
}

fn nulls_at(rows: &[u32], len: usize) -> Option<NullBuffer> {
    (!rows.is_empty()).then(|| NullBuffer::new(!&bits::from_rows(rows, len)))
}

pub(super) fn list_vector(offsets: Vec<u32>, elements: Vector, null_rows: &[u32]) -> Vector {
    let nulls = nulls_at(null_rows, offsets.len() - 1);
    Vector::new(Data::List(Lists { ranges: Ranges::from_offsets(offsets), elements: Rc::new(elements) }), nulls)
}
