//! Chooses the encoding of one column of one chunk, and gathers its statistics. Nothing is lossy.

use crate::stats::fixed_bytes;
use crate::{Codes, Encoded, Meaning, Packed, Stats};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;
use tabquery_columns::{BATCH_ROWS, COPY_BLOCK, Data, Result, Type, Value, Vector, bits, float_of_rank, float_rank};
use tabquery_functions::{Divisor, small_ints};
use tabquery_keys::{KeyIndex, Sketch, first_rows, hash_rows};

const SKETCH_PRECISION: u32 = 8;
/// Longer strings are not kept as bounds.
const MAX_BOUND_BYTES: usize = 256;

pub(crate) fn encode(ty: &Type, values: &Vector) -> Result<(Encoded, Stats)> {
    let nulls = values.logical_nulls().map_or(0, |nulls| nulls.null_count());
    let mut stats = Stats { nulls, bytes: fixed_bytes(ty) * (values.len() - nulls) as u64, ..Stats::default() };
    let encoded = match ty {
        Type::Array(element) => encode_list(element, &values.flatten(), &mut stats)?,
        Type::Struct(_) | Type::Range(_) => encode_struct(ty, &values.flatten(), &mut stats)?,
        _ if nulls == values.len() => Encoded::Null,
        Type::String | Type::Bytes | Type::Json => encode_strings(ty, values, &mut stats)?,
        _ => {
            let flat = values.flatten();
            let packed = pack(&flat, &mut stats);
            packed
                .map_or_else(|| Vector::concat(ty, &[flat]).map(Encoded::Plain), |packed| Ok(Encoded::Packed(packed)))?
        }
    };
    Ok((encoded, stats))
}

fn encode_list(element: &Type, flat: &Vector, stats: &mut Stats) -> Result<Encoded> {
    let (mut offsets, mut used) = (vec![0], Vec::new());
    for (row, range) in flat.lists().ranges.iter().enumerate() {
        if !flat.is_null(row) {
            used.extend(range.start as u32..range.end as u32);
        }
        offsets.push(used.len() as u32);
    }
    let (elements, element_stats) = encode(element, &flat.lists().elements.take(&used))?;
    (stats.nulls, stats.children) = (0, vec![element_stats]);
    Ok(Encoded::List { offsets: offsets.into(), elements: Box::new(elements) })
}

fn encode_struct(ty: &Type, flat: &Vector, stats: &mut Stats) -> Result<Encoded> {
    let mut fields = Vec::new();
    for (at, field_type) in ty.children().into_iter().enumerate() {
        let (field, field_stats) = encode(field_type, &flat.field(at))?;
        fields.push(field);
        if matches!(ty, Type::Struct(_)) {
            stats.children.push(field_stats);
        }
    }
    Ok(Encoded::Struct { nulls: flat.nulls().cloned(), fields })
}

fn encode_strings(ty: &Type, values: &Vector, stats: &mut Stats) -> Result<Encoded> {
    let flat = values.flatten();
    let present = flat.without_nulls();
    stats.bytes += present.strings().ranges.total();
    let Some((codes, entry_rows)) = few_distinct(values)? else {
        set_string_bounds(&present, stats);
        let is_compact =
            flat.strings().ranges.contiguous().is_some_and(|all| all.len() + COPY_BLOCK >= flat.strings().bytes.len());
        return Ok(Encoded::Plain(if is_compact { flat } else { Vector::concat(ty, &[flat])? }));
    };
    let entries = Vector::concat(ty, &[flat.take(&entry_rows)])?;
    *stats = Stats { nulls: stats.nulls, bytes: stats.bytes, ..entry_stats(&entries) };
    Ok(Encoded::Dictionary { codes: Codes::new(codes.into_iter(), entries.len() as u32 - 1), values: Rc::new(entries) })
}

/// The bounds and the sketch of a column of strings, from its dictionary, which has a value besides NULL.
pub(crate) fn entry_stats(entries: &Vector) -> Stats {
    let present = entries.without_nulls();
    let mut sketch = Sketch::new(SKETCH_PRECISION);
    sketch.add_all(&hash_rows(&present));
    let mut stats = Stats { sketch: Some(sketch), ..Stats::default() };
    set_string_bounds(&present, &mut stats);
    stats
}

/// Each row's code and a row for each code, unless too many values are distinct for a dictionary to pay.
fn few_distinct(values: &Vector) -> Result<Option<(Vec<u32>, Vec<u32>)>> {
    let (mut index, mut codes) = (KeyIndex::default(), Vec::with_capacity(values.len()));
    for start in (0..values.len()).step_by(BATCH_ROWS) {
        codes.extend(index.insert(&[values.slice(start, BATCH_ROWS.min(values.len() - start))])?);
        let hardly_repeats = codes.len() >= BATCH_ROWS && index.len() * 100 > codes.len() * 97;
        if hardly_repeats || index.len() > (values.len() / 2).max(256) {
            return Ok(None);
        }
    }
    let entry_rows = first_rows(&codes, 0);
    Ok(Some((codes, entry_rows)))
}

fn set_string_bounds(present: &Vector, stats: &mut Stats) {
    let strings = present.strings();
    let extreme = |wanted: Ordering| strings.get(strings.extreme_row(wanted));
    let (min, max) = (extreme(Ordering::Less), extreme(Ordering::Greater));
    if min.len().max(max.len()) <= MAX_BOUND_BYTES {
        (stats.min, stats.max) = (min.into(), max.into());
    }
}

fn bounds(integers: impl Iterator<Item = i64>) -> (i64, i64) {
    // New extremes are rare, so a branch beats the 64-bit minimum that wasm's SIMD lacks.
    let (mut min, mut max) = (i64::MAX, i64::MIN);
    for value in integers {
        if value < min || value > max {
            std::hint::cold_path();
            (min, max) = (min.min(value), max.max(value));
        }
    }
    (min, max)
}

/// Fills in the bounds of a fixed-width column with at least one value, and packs it if that is exact.
fn pack(flat: &Vector, stats: &mut Stats) -> Option<Packed> {
    let present = flat.without_nulls();
    let converted = match present.data() {
        Data::Int(values) => Some((values.clone(), Meaning::Int)),
        Data::Float(values) => {
            scaled_floats(values).map(|(scaled, divisor)| (scaled.into(), Meaning::Float { divisor }))
        }
        Data::Numeric(values) if values.iter().all(|value| i64::try_from(*value).is_ok()) => {
            Some((values.iter().map(|value| *value as i64).collect(), Meaning::Numeric))
        }
        _ => None,
    };
    let Some((integers, meaning)) = converted else {
        set_bounds(&present, stats);
        return None;
    };
    let (base, max) = bounds(integers.iter().copied());
    let span = max.abs_diff(base);
    let step = if matches!(meaning, Meaning::Float { .. }) { 1 } else { decimal_step(&integers, base, span) };
    let max_code = u32::try_from(span / step).ok().filter(|code| *code < i32::MAX as u32);
    let mut sketch = Sketch::new(SKETCH_PRECISION);
    sketch.add_ints(&distinct_or_all(&integers, base, span));
    stats.sketch = Some(sketch);
    let Some(max_code) = max_code else {
        set_bounds(&present, stats);
        return None;
    };
    let offsets = integers.iter().map(|value| value.wrapping_sub(base) as u64);
    let divisor = Divisor::new(step);
    let codes = match flat.nulls() {
        None if step == 1 => Codes::new(offsets.map(|offset| offset as u32), max_code),
        None => Codes::new(offsets.map(|offset| divisor.exactly(offset) as u32), max_code),
        Some(nulls) => {
            let (mut codes, rows) = (vec![max_code + 1; flat.len()], bits::rows(nulls.inner()));
            rows.iter().zip(offsets).for_each(|(row, offset)| codes[*row as usize] = divisor.exactly(offset) as u32);
            Codes::new(codes.into_iter(), max_code + 1)
        }
    };
    let packed = Packed { codes, base, step: step as i64, max_code, has_nulls: flat.nulls().is_some(), meaning };
    (stats.min, stats.max) = (packed.value(0), packed.value(max_code));
    Some(packed)
}

/// Where values repeat a lot, listing each once is cheaper than hashing them all.
fn distinct_or_all(integers: &[i64], base: i64, span: u64) -> Cow<'_, [i64]> {
    if span >= integers.len() as u64 / 2 {
        return integers.into();
    }
    let mut is_present = vec![false; span as usize + 1];
    integers.iter().for_each(|value| is_present[value.wrapping_sub(base) as usize] = true);
    bits::rows(&bits::collect(&is_present, |is_present| is_present)).iter().map(|at| base + i64::from(*at)).collect()
}

fn set_bounds(present: &Vector, stats: &mut Stats) {
    (stats.min, stats.max) = match present.data() {
        Data::Int(values) => {
            let (min, max) = bounds(values.iter().copied());
            (min.into(), max.into())
        }
        Data::Float(values) => {
            let (min, max) = bounds(values.iter().map(|value| float_rank(*value)));
            (float_of_rank(min).into(), float_of_rank(max).into())
        }
        Data::Bool(bits) => ((bits.count_set_bits() == bits.len()).into(), (bits.count_set_bits() > 0).into()),
        Data::Numeric(values) => (values.iter().min().copied().into(), values.iter().max().copied().into()),
        _ => (
            present.values().min_by(Value::order).unwrap_or_default(),
            present.values().max_by(Value::order).unwrap_or_default(),
        ),
    };
}

/// The greatest power of ten that divides every distance from `base`, as with whole seconds or cents.
fn decimal_step(integers: &[i64], base: i64, span: u64) -> u64 {
    let divides_all = |step: &u64| {
        let divisor = Divisor::new(*step);
        integers.iter().all(|value| divisor.divides(value.wrapping_sub(base) as u64))
    };
    let mut steps =
        (1..=9).rev().map(|zeros| 10u64.pow(zeros)).filter(|step| span > 0xFF && span.is_multiple_of(*step));
    steps.find(divides_all).unwrap_or(1)
}

/// The floats as integers over the least power of ten that gives each one back bit for bit.
fn scaled_floats(values: &[f64]) -> Option<(Vec<i64>, f64)> {
    const LIMIT: f64 = (1u64 << 50) as f64;
    let is_exact = |value: f64, divisor: f64| {
        let scaled = (value * divisor).round_ties_even() + 0.0;
        ((scaled / divisor).to_bits() == value.to_bits()) & (scaled.abs() < LIMIT)
    };
    let all_exact = |block: &[f64], divisor: f64| block.iter().fold(true, |all, value| all & is_exact(*value, divisor));
    let divisor = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6]
        .into_iter()
        .find(|divisor| values.chunks(256).all(|block| all_exact(block, *divisor)))?;
    let integer = |value: &f64| small_ints::from_float(value * divisor);
    Some((values.iter().map(integer).collect(), divisor))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rows, Shape};
    use proptest::{collection::vec, option, prelude::*};
    use tabquery_columns::Field;

    fn column<T: Into<Value> + std::fmt::Debug + 'static>(
        ty: Type,
        value: impl Strategy<Value = T> + 'static,
    ) -> BoxedStrategy<(Type, Vec<Value>)> {
        vec(option::weighted(0.9, value).prop_map(Value::from), 1..400)
            .prop_map(move |values| (ty.clone(), values))
            .boxed()
    }

    fn columns() -> impl Strategy<Value = (Type, Vec<Value>)> {
        prop_oneof![
            column(Type::Int64, -3i64..253),
            column(Type::Int64, any::<i64>()),
            column(Type::Int64, (0i64..9).prop_map(|n| i64::MAX - n)),
            column(Type::Timestamp, (-9000i64..9000).prop_map(|n| n * 1_000_000 + 7)),
            column(Type::Float64, (-99999i32..99999).prop_map(|cents| f64::from(cents) / 100.0)),
            column(Type::Float64, prop_oneof![Just(-0.0), Just(1.0), Just(f64::NAN), Just(1e300)]),
            column(Type::Numeric, (-500i128..500).prop_map(|n| n * 10_000_000)),
            column(Type::Numeric, any::<i128>()),
            column(Type::Bool, any::<bool>()),
            column(Type::String, "[ab]{0,2}"),
            column(Type::String, "[a-z]{0,20}"),
        ]
    }

    proptest! {
        #[test]
        fn every_encoding_gives_its_values_back((ty, values) in columns()) {
            let (encoded, stats) = encode(&ty, &Vector::from_values(&ty, &values)).unwrap();
            assert_eq!(encoded.read(&ty, &Rows::Range(0..values.len()), &Shape::Whole).values().collect::<Vec<_>>(), values);
            let odd: Vec<u32> = (1..values.len() as u32).step_by(2).collect();
            assert!(encoded.read(&ty, &Rows::Picked(&odd), &Shape::Whole).values().eq(values.iter().skip(1).step_by(2).cloned()));
            let present = || values.iter().filter(|value| !value.is_null()).cloned();
            assert!(stats.min.order(&present().min_by(Value::order).unwrap_or_default()).is_eq());
            assert!(stats.max.order(&present().max_by(Value::order).unwrap_or_default()).is_eq());
        }
    }

    #[test]
    fn nested_columns_are_sized_and_read_by_leaf() {
        let ty = Type::array(Type::structure([Field::new("n", Type::Int64), Field::new("s", Type::String)]));
        let item = |n: Value, s: Value| Value::Array([Value::Struct([n, s].into())].into());
        let rows = [item(1i64.into(), "abc".into()), Value::Null, item(Value::Null, "".into())];
        let (encoded, stats) = encode(&ty, &Vector::from_values(&ty, &rows)).unwrap();
        let only_text = Shape::within(0, Shape::within(1, Shape::Whole));
        assert_eq!((stats.logical_bytes(&Shape::Whole), stats.logical_bytes(&only_text)), (15, 7));
        let read: Vec<Value> = encoded.read(&ty, &Rows::Picked(&[0, 1]), &only_text).values().collect();
        assert_eq!(read, [item(Value::Null, "abc".into()), Value::Array([].into())]);
    }
}
