//! Comparisons and tests of truth. Numbers and dates compare 64 at a time, straight into bitmaps.

use super::arithmetic::swapped;
use super::prelude::*;
use crate::kernel::Operand;
use std::cmp::Ordering;
use tabquery_columns::{BooleanBuffer, Data, Native, NullBuffer, Strings, bits};
use wide::u8x16;

const EQUALITY: &str = "EQUATABLE, EQUATABLE -> BOOL";
const ORDER: &str = "ORDERED, ORDERED -> BOOL";

pub const OPERATORS: &[Scalar] = &[
    Scalar {
        names: &["="],
        doc: "Whether two values are equal. Structs compare field by field, and NaN equals nothing.",
        examples: &[("1 = 1.0", "true"), ("NULL = NULL", "NULL"), ("(1, NULL) = (2, NULL)", "false")],
        overloads: &[total(EQUALITY, equal)],
    },
    Scalar {
        names: &["!=", "<>"],
        doc: "Whether two values differ.",
        examples: &[("'a' != 'A'", "true"), ("(1, NULL) != (1, NULL)", "NULL")],
        overloads: &[total(EQUALITY, |call| Ok(not(&equal(call)?)))],
    },
    Scalar {
        names: &["<"],
        doc: "Whether the left value comes first. Strings compare by code point.",
        examples: &[("'Z' < 'a'", "true"), ("DATE '2024-01-31' < '2024-02-01'", "true")],
        overloads: &[total(ORDER, |call| compare(call, Test::Less))],
    },
    Scalar {
        names: &["<="],
        doc: "Whether the left value comes first or is equal.",
        examples: &[("2 <= 2", "true"), ("CAST('nan' AS FLOAT64) <= 2", "false")],
        overloads: &[total(ORDER, |call| compare(call, Test::AtMost))],
    },
    Scalar {
        names: &[">"],
        doc: "Whether the left value comes last.",
        examples: &[("TRUE > FALSE", "true"), ("INTERVAL 1 MONTH > INTERVAL 30 DAY", "false")],
        overloads: &[total(ORDER, |call| compare(call, Test::Greater))],
    },
    Scalar {
        names: &[">="],
        doc: "Whether the left value comes last or is equal.",
        examples: &[("NUMERIC '0.1' >= 0.1", "true")],
        overloads: &[total(ORDER, |call| compare(call, Test::AtLeast))],
    },
    Scalar {
        names: &["IS DISTINCT FROM"],
        doc: "Whether GROUP BY would keep two values apart. Never NULL.",
        examples: &[("NULL IS DISTINCT FROM NULL", "false"), ("1 IS DISTINCT FROM NULL", "true")],
        overloads: &[total("GROUPABLE, GROUPABLE -> BOOL", is_distinct)],
    },
    Scalar {
        names: &["IS NULL"],
        doc: "Whether a value is NULL.",
        examples: &[("NULL IS NULL", "true"), ("'' IS NULL", "false")],
        overloads: &[total("ANY -> BOOL", |call| Ok((!&valid_rows(&call.args[0])).into()))],
    },
    Scalar {
        names: &["IS TRUE"],
        doc: "Whether a value is TRUE. Never NULL.",
        examples: &[("NULL IS TRUE", "false")],
        overloads: &[total("BOOL -> BOOL", |call| Ok(call.args[0].true_rows().into()))],
    },
    Scalar {
        names: &["IS FALSE"],
        doc: "Whether a value is FALSE. Never NULL.",
        examples: &[("NULL IS FALSE", "false"), ("FALSE IS FALSE", "true")],
        overloads: &[total("BOOL -> BOOL", |call| Ok(not(&call.args[0]).true_rows().into()))],
    },
    Scalar {
        names: &["NOT"],
        doc: "The opposite of a BOOL.",
        examples: &[("NOT FALSE", "true"), ("NOT NULL", "NULL")],
        overloads: &[total("BOOL -> BOOL", |call| Ok(not(&call.args[0])))],
    },
];

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Test {
    /// The test that gives the same answer with its operands swapped.
    fn mirrored(self) -> Test {
        match self {
            Test::Equal => Test::Equal,
            Test::Less => Test::Greater,
            Test::AtMost => Test::AtLeast,
            Test::Greater => Test::Less,
            Test::AtLeast => Test::AtMost,
        }
    }

    #[inline]
    fn accepts(self, order: Ordering) -> bool {
        match order {
            Ordering::Less => matches!(self, Test::Less | Test::AtMost),
            Ordering::Equal => matches!(self, Test::Equal | Test::AtMost | Test::AtLeast),
            Ordering::Greater => matches!(self, Test::Greater | Test::AtLeast),
        }
    }
}

fn not(vector: &Vector) -> Vector {
    let flat = vector.flatten();
    Vector::new(Data::Bool(!flat.bools()), flat.nulls().cloned())
}

fn valid_rows(vector: &Vector) -> BooleanBuffer {
    vector.logical_nulls().map_or_else(|| BooleanBuffer::new_set(vector.len()), NullBuffer::into_inner)
}

/// Structs differ if any fields do, and otherwise are unknown if any fields are.
fn equal(call: &Call) -> Result<Vector> {
    let Type::Struct(fields) = &call.types[0] else { return compare(call, Test::Equal) };
    let (mut same, mut differs) = (BooleanBuffer::new_set(call.len), BooleanBuffer::new_unset(call.len));
    for (index, field) in fields.iter().enumerate() {
        let args = [call.args[0].field(index), call.args[1].field(index)];
        let outcome = equal(&Call { args: &args, types: &[field.ty.clone(), field.ty.clone()], ..*call })?;
        same = &same & &outcome.true_rows();
        differs = &differs | &not(&outcome).true_rows();
    }
    let known = NullBuffer::new(&same | &differs);
    Ok(Vector::new(Data::Bool(same), NullBuffer::union(Some(&known), call.nulls().as_ref())))
}

fn is_distinct(call: &Call) -> Result<Vector> {
    if matches!(call.types[0], Type::Float64 | Type::Array(_) | Type::Struct(_)) {
        return call.strict_in(0).rows(|row| Ok(row.value(0).order(&row.value(1)).is_ne()));
    }
    let either = &valid_rows(&call.args[0]) | &valid_rows(&call.args[1]);
    Ok((&either & &!&compare(call, Test::Equal)?.true_rows()).into())
}

fn compare(call: &Call, test: Test) -> Result<Vector> {
    if call.args[0].as_constant().is_some() && call.args[1].as_constant().is_none() {
        return swapped(call, |call| compare(call, test.mirrored()));
    }
    let bits = match &call.types[0] {
        ty if ty.is_integer_backed() => compare_natives::<i64>(call, test),
        Type::Float64 => compare_natives::<f64>(call, test),
        Type::Numeric => compare_natives::<i128>(call, test),
        Type::String | Type::Bytes => compare_strings(call, test),
        Type::Range(_) => return call.rows(|row| Ok(test.accepts(row.bounds(0).cmp(&row.bounds(1))))),
        _ => return call.rows(|row| Ok(test.accepts(row.value(0).order(&row.value(1))))),
    };
    Ok(Vector::new(Data::Bool(bits), call.nulls()))
}

fn compare_natives<T: Native>(call: &Call, test: Test) -> BooleanBuffer {
    let left = call.args[0].flatten();
    let lefts = left.natives::<T>();
    match call.operand::<T>(1) {
        Operand::Constant(right) => match test {
            Test::Equal => bits::collect(lefts, |left| left == right),
            Test::Less => bits::collect(lefts, |left| left < right),
            Test::AtMost => bits::collect(lefts, |left| left <= right),
            Test::Greater => bits::collect(lefts, |left| left > right),
            Test::AtLeast => bits::collect(lefts, |left| left >= right),
        },
        Operand::Flat(right) => {
            let is_mirrored = matches!(test, Test::Greater | Test::AtLeast);
            let (lefts, rights) = if is_mirrored { (right.natives(), lefts) } else { (lefts, right.natives()) };
            match test {
                Test::Equal => bits::collect_pairs(lefts, rights, |left, right| left == right),
                Test::Less | Test::Greater => bits::collect_pairs(lefts, rights, |left, right| left < right),
                Test::AtMost | Test::AtLeast => bits::collect_pairs(lefts, rights, |left, right| left <= right),
            }
        }
    }
}

fn compare_strings(call: &Call, test: Test) -> BooleanBuffer {
    let left = call.args[0].flatten();
    let lefts = left.strings();
    if let Some(right) = call.constant_bytes(1) {
        return match test {
            Test::Equal => with_affix(lefts, right, Affix::Whole),
            _ => test_strings(lefts, |left| test.accepts(order_bytes(left, right))),
        };
    }
    let right = call.args[1].flatten();
    let rights = right.strings();
    match test {
        Test::Equal => BooleanBuffer::collect_bool(call.len, |row| same_bytes(lefts.get(row), rights.get(row))),
        _ => BooleanBuffer::collect_bool(call.len, |row| test.accepts(order_bytes(lefts.get(row), rights.get(row)))),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Affix {
    Start,
    End,
    Whole,
}

/// A bit for each string that has `affix` there. Up to sixteen bytes of it are tested at once, without a branch.
pub fn with_affix(strings: &Strings, affix: &[u8], place: Affix) -> BooleanBuffer {
    let (bytes, length) = (strings.bytes.as_slice(), affix.len() as u32);
    let (wanted, ignored) =
        (u8x16::from_array(std::array::from_fn(|at| *affix.get(at).unwrap_or(&0))), !0 << length.min(16));
    let (most_spare, from_end) =
        (if place == Affix::Whole { 0 } else { i32::MAX as u32 }, u32::from(place == Affix::End));
    let found = bits::collect_pairs(&strings.ranges.starts, &strings.ranges.ends, |start, end| {
        let spare = (end - start).wrapping_sub(length);
        let fits = spare <= most_spare;
        let rest = bytes.get(start.wrapping_add(spare.wrapping_mul(from_end)) as usize..).unwrap_or_default();
        match rest.first_chunk() {
            Some(block) => fits & (u8x16::from_array(*block).simd_eq(wanted).to_bitmask() | ignored == u32::MAX),
            None => fits && affix.iter().zip(rest).all(|(wanted, byte)| wanted == byte),
        }
    });
    if length <= 16 {
        return found;
    }
    let mut rows = bits::rows(&found);
    rows.retain(|row| {
        let text = strings.get(*row as usize);
        same_bytes(&text[if place == Affix::End { text.len() - affix.len() } else { 0 }..][..affix.len()], affix)
    });
    bits::from_rows(&rows, strings.len())
}

/// A bit for each string that passes `test`.
#[inline]
pub fn test_strings(strings: &Strings, test: impl Fn(&[u8]) -> bool) -> BooleanBuffer {
    let (starts, ends, bytes) = (&strings.ranges.starts[..], &strings.ranges.ends[..], strings.bytes.as_slice());
    BooleanBuffer::collect_bool(starts.len(), |row| test(&bytes[starts[row] as usize..ends[row] as usize]))
}

/// `==` a word at a time; `memcmp` in wasm goes byte by byte.
#[inline]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    let (Some(left_end), Some(right_end)) = (left.last_chunk::<8>(), right.last_chunk::<8>()) else {
        return left.iter().zip(right).all(|(left, right)| left == right);
    };
    let same = |(left, right): (&[u8; 8], &[u8; 8])| u64::from_le_bytes(*left) == u64::from_le_bytes(*right);
    same((left_end, right_end)) && left.as_chunks().0.iter().zip(right.as_chunks().0).all(same)
}

#[inline]
fn order_bytes(left: &[u8], right: &[u8]) -> Ordering {
    let difference = left.iter().zip(right).find(|(left, right)| left != right);
    difference.map_or(left.len().cmp(&right.len()), |(left, right)| left.cmp(right))
}
