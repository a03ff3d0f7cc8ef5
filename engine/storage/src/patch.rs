//! Changes some rows of a segment without decoding the others. Statistics stay exact, but for the sketch of distinct
//! values, which only grows. Nothing of a deleted or overwritten value is kept.

use crate::encode::encode;
use crate::stats::fixed_bytes;
use crate::{Codes, Encoded, Meaning, Packed, Rows, Segment, Shape, Stats};
use std::rc::Rc;
use tabquery_columns::{Data, Native, Result, Type, Vector, float_of_rank, float_rank, gather};
use tabquery_keys::{KeyIndex, first_rows};

/// Past this, a scaled float is no longer sure to give its value back.
const MOST_SCALED: u64 = 1 << 50;

fn widened(codes: &Codes) -> Vec<u32> {
    codes.map(&Rows::Range(0..codes.len()), |code| code)
}

/// The segment with only `rows`.
pub fn picked(ty: &Type, data: &Encoded, stats: &Stats, rows: &[u32]) -> Result<Segment> {
    let kept = match data {
        Encoded::Packed(packed) => {
            let codes = match &packed.codes {
                Codes::U8(codes) => Codes::U8(gather(codes, rows)),
                Codes::U16(codes) => Codes::U16(gather(codes, rows)),
                Codes::U32(codes) => Codes::U32(gather(codes, rows)),
            };
            of_packed(ty, Packed { codes, ..*packed }, stats)
        }
        Encoded::Dictionary { codes, values } => {
            of_dictionary(ty, codes.map(&Rows::Picked(rows), |code| code), values)?
        }
        Encoded::Plain(values) if matches!(values.data(), Data::Bytes(_)) => of_strings(ty, &values.take(rows), stats)?,
        Encoded::Plain(values) => of_plain(&values.take(rows), stats),
        _ => None,
    };
    kept.map_or_else(|| Segment::new(ty, &data.read(ty, &Rows::Picked(rows), &Shape::Whole)), Ok)
}

/// The segment with `values` in `rows`, or `None` if it has to be encoded anew.
pub fn patched(ty: &Type, data: &Encoded, stats: &Stats, rows: &[u32], values: &Vector) -> Result<Option<Segment>> {
    if let Encoded::Plain(old) = data {
        let values = values.flatten();
        return Ok(match old.data() {
            _ if old.nulls().is_some() || values.nulls().is_some() => None,
            Data::Int(old) => of_plain(&scattered(old, rows, values.natives()), stats),
            Data::Float(old) => of_plain(&scattered(old, rows, values.natives()), stats),
            _ => None,
        });
    }
    match (data, encode(ty, values)?) {
        (Encoded::Packed(old), (Encoded::Packed(new), added)) => {
            let mut stats = stats.clone();
            stats.sketch.iter_mut().zip(&added.sketch).for_each(|(sketch, added)| sketch.merge(added));
            Ok(merged(old, rows, &new).and_then(|packed| of_packed(ty, packed, &stats)))
        }
        (Encoded::Dictionary { codes, values: old }, (Encoded::Dictionary { codes: new_codes, values: new }, _)) => {
            let mut codes = widened(codes);
            rows.iter().zip(widened(&new_codes)).for_each(|(row, code)| codes[*row as usize] = old.len() as u32 + code);
            of_dictionary(ty, codes, &Vector::concat(ty, &[Vector::clone(old), Vector::clone(&new)])?)
        }
        _ => Ok(None),
    }
}

fn scattered<T: Native>(old: &[T], rows: &[u32], values: &[T]) -> Vector {
    let mut all = old.to_vec();
    rows.iter().zip(values).for_each(|(row, value)| all[*row as usize] = *value);
    all.into()
}

/// `old` with the values of `new` in `rows`, if they lie on its scale.
fn merged(old: &Packed, rows: &[u32], new: &Packed) -> Option<Packed> {
    let factor = match (old.meaning, new.meaning) {
        (Meaning::Float { divisor }, Meaning::Float { divisor: coarser }) => (divisor / coarser) as i128,
        _ => 1,
    };
    let step = i128::from(old.step);
    let (distance, stride) = (i128::from(new.base) * factor - i128::from(old.base), i128::from(new.step) * factor);
    if factor == 0 || distance % step != 0 || (new.max_code > 0 && stride % step != 0) {
        return None;
    }
    // In steps from the old base.
    let (first, stride) = (distance / step, stride / step);
    let (low, high) = (first.min(0), (first + stride * i128::from(new.max_code)).max(old.max_code.into()));
    let max_code = u32::try_from(high - low).ok().filter(|code| *code < i32::MAX as u32)?;
    let base = i64::try_from(i128::from(old.base) + low * step).ok()?;
    if matches!(old.meaning, Meaning::Float { .. }) && base.unsigned_abs() + u64::from(max_code) >= MOST_SCALED {
        return None;
    }
    let (shift, first, stride) = (-low as u32, (first - low) as u32, stride as u32);
    let mut codes = old
        .codes
        .map(&Rows::Range(0..old.codes.len()), |code| if code > old.max_code { max_code + 1 } else { code + shift });
    for (row, code) in rows.iter().zip(widened(&new.codes)) {
        codes[*row as usize] = if code > new.max_code { max_code + 1 } else { first + code * stride };
    }
    let has_nulls = old.has_nulls || new.has_nulls;
    let codes = Codes::new(codes.into_iter(), max_code + u32::from(has_nulls));
    Some(Packed { codes, base, max_code, has_nulls, ..*old })
}

/// The least and greatest codes up to `max_code`, and how many are above it.
fn code_bounds<T: Copy + Ord + Default + Into<u32>>(codes: &[T], max_code: u32, has_nulls: bool) -> (u32, u32, usize) {
    let first = codes.first().copied().unwrap_or_default();
    let (low, high) = codes.iter().fold((first, first), |(low, high), code| (low.min(*code), high.max(*code)));
    if !has_nulls {
        return (low.into(), high.into(), 0);
    }
    let codes = codes.iter().map(|code| (*code).into());
    let high = codes.clone().fold(0, |high, code: u32| high.max(if code > max_code { 0 } else { code }));
    (low.into(), high, codes.filter(|code| *code > max_code).count())
}

/// `None` if every row is NULL.
fn of_packed(ty: &Type, mut packed: Packed, old: &Stats) -> Option<Segment> {
    let (low, high, nulls) = match &packed.codes {
        Codes::U8(codes) => code_bounds(codes, packed.max_code, packed.has_nulls),
        Codes::U16(codes) => code_bounds(codes, packed.max_code, packed.has_nulls),
        Codes::U32(codes) => code_bounds(codes, packed.max_code, packed.has_nulls),
    };
    let (rows, old_max) = (packed.codes.len(), packed.max_code);
    if nulls == rows {
        return None;
    }
    packed.has_nulls = nulls > 0;
    if (low, high) != (0, old_max) {
        let max_code = high - low;
        let codes =
            packed.codes.map(&Rows::Range(0..rows), |code| if code > old_max { max_code + 1 } else { code - low });
        let base = packed.base.wrapping_add(i64::from(low).wrapping_mul(packed.step));
        packed =
            Packed { codes: Codes::new(codes.into_iter(), max_code + u32::from(nulls > 0)), base, max_code, ..packed };
    }
    let (min, max, bytes) = (packed.value(0), packed.value(packed.max_code), fixed_bytes(ty) * (rows - nulls) as u64);
    Some(Segment::holding(Stats { nulls, min, max, bytes, ..old.clone() }, Encoded::Packed(packed)))
}

/// For 64-bit numbers without NULLs.
fn of_plain(values: &Vector, old: &Stats) -> Option<Segment> {
    let widen = |(min, max): (i64, i64), value: i64| (min.min(value), max.max(value));
    let (min, max) = match values.data() {
        _ if values.nulls().is_some() => return None,
        Data::Int(values) => {
            let (min, max) = values.iter().copied().fold((i64::MAX, i64::MIN), widen);
            (min.into(), max.into())
        }
        Data::Float(values) => {
            let (min, max) = values.iter().map(|value| float_rank(*value)).fold((i64::MAX, i64::MIN), widen);
            (float_of_rank(min).into(), float_of_rank(max).into())
        }
        _ => return None,
    };
    let stats = Stats { nulls: 0, min, max, bytes: 8 * values.len() as u64, ..old.clone() };
    Some(Segment::holding(stats, Encoded::Plain(values.clone())))
}

/// For some of the strings that `old` is about. Finding its bounds among them is cheaper than finding new ones.
fn of_strings(ty: &Type, values: &Vector, old: &Stats) -> Result<Option<Segment>> {
    let present = values.without_nulls();
    let holds = |bound: &[u8]| present.strings().iter().any(|value| value == bound);
    if !(old.min.as_bytes().is_some_and(holds) && old.max.as_bytes().is_some_and(holds)) {
        return Ok(None);
    }
    let bytes = fixed_bytes(ty) * present.len() as u64 + present.strings().ranges.total();
    let stats = Stats { nulls: values.len() - present.len(), bytes, ..old.clone() };
    Ok(Some(Segment::holding(stats, Encoded::Plain(Vector::concat(ty, std::slice::from_ref(values))?))))
}

/// `entries` may repeat or go unused. `None` if the rows are not strings, or are all NULL.
fn of_dictionary(ty: &Type, codes: Vec<u32>, entries: &Vector) -> Result<Option<Segment>> {
    if !matches!(ty, Type::String | Type::Bytes | Type::Json) {
        return Ok(None);
    }
    let mut counts = vec![0u32; entries.len()];
    codes.iter().for_each(|code| counts[*code as usize] += 1);
    let used: Vec<u32> = (0..entries.len() as u32).filter(|entry| counts[*entry as usize] > 0).collect();
    let (mut index, mut new_codes, mut nulls, mut bytes) = (KeyIndex::default(), vec![0; entries.len()], 0, 0);
    let groups = index.insert(&[entries.take(&used)])?;
    for (entry, group) in used.iter().map(|entry| *entry as usize).zip(&groups) {
        new_codes[entry] = *group;
        match entries.is_null(entry) {
            true => nulls += counts[entry] as usize,
            false => bytes += u64::from(counts[entry]) * (fixed_bytes(ty) + entries.strings().get(entry).len() as u64),
        }
    }
    if nulls == codes.len() {
        return Ok(None);
    }
    let values = Vector::concat(ty, &[entries.take(&gather(&used, &first_rows(&groups, 0)))])?;
    let stats = Stats { nulls, bytes, ..crate::encode::entry_stats(&values) };
    let codes = Codes::new(codes.into_iter().map(|code| new_codes[code as usize]), values.len() as u32 - 1);
    Ok(Some(Segment::holding(stats, Encoded::Dictionary { codes, values: Rc::new(values) })))
}

#[cfg(test)]
mod tests {
    use super::*;
    use tabquery_columns::Value;

    fn assert_same(ty: &Type, segment: &Segment, expected: &[Value]) {
        let read = segment.loaded().unwrap().read(ty, &Rows::Range(0..expected.len()), &Shape::Whole);
        assert_eq!(read.values().collect::<Vec<_>>(), expected);
        let facts = |stats: &Stats| (stats.nulls, stats.bytes, stats.min.clone(), stats.max.clone());
        assert_eq!(facts(&segment.stats), facts(&Segment::new(ty, &read).unwrap().stats), "{expected:?}");
    }

    /// Every choice of four old values and two new ones, against encoding the result anew.
    fn check(ty: Type, pool: &[Value]) {
        let mut shortcuts = 0;
        for choice in 0..pool.len().pow(6) {
            let chosen: Vec<Value> = (0..6).map(|at| pool[choice / pool.len().pow(at) % pool.len()].clone()).collect();
            let old = Segment::new(&ty, &Vector::from_values(&ty, &chosen[..4])).unwrap();
            let (data, new) = (old.loaded().unwrap(), Vector::from_values(&ty, &chosen[4..]));
            assert_same(&ty, &picked(&ty, data, &old.stats, &[1, 2]).unwrap(), &chosen[1..3]);
            if let Some(segment) = patched(&ty, data, &old.stats, &[3, 0], &new).unwrap() {
                assert_same(&ty, &segment, &[5, 1, 2, 4].map(|at| chosen[at].clone()));
                shortcuts += 1;
            }
        }
        assert!(shortcuts > 100);
    }

    #[test]
    fn distinct_strings_keep_exact_statistics() {
        let all: Vec<Value> = (0..3000).map(|n| (n != 7).then(|| n.to_string()).into()).collect();
        let old = Segment::new(&Type::String, &Vector::from_values(&Type::String, &all)).unwrap();
        assert!(matches!(old.loaded(), Some(Encoded::Plain(_))));
        for rows in [0..1000, 1..1000, 0..999, 7..8] {
            let kept = picked(&Type::String, old.loaded().unwrap(), &old.stats, &Vec::from_iter(rows.clone())).unwrap();
            assert_same(&Type::String, &kept, &all[rows.start as usize..rows.end as usize]);
        }
    }

    #[test]
    fn shortcuts_give_what_encoding_gives() {
        check(Type::Int64, &[None, Some(-3000), Some(7), Some(255_000), Some(i64::MAX)].map(Value::from));
        check(Type::Int64, &[None, Some(0i64), Some(254), Some(255), Some(256)].map(Value::from));
        check(Type::Float64, &[None, Some(-2.0), Some(0.25), Some(1e14), Some(1.0 / 3.0)].map(Value::from));
        check(Type::String, &[None, Some(""), Some("a"), Some("ab")].map(Value::from));
    }
}
