//! CAST between every pair of types that has one. SAFE_CAST is the same with its faults dropped.

use super::prelude::*;
use crate::coercion::can_cast;
use crate::decimal::{self, Decimal};
use crate::kernel::Answer;
use crate::text::{self, lossy};
use crate::{Resolved, ScalarCall, civil, small_ints};
use tabquery_columns::{Data, MICROS_PER_DAY, Value, bits, i256};

/// `options` counts the STRING arguments after the value: FORMAT, then AT TIME ZONE.
pub fn resolve_cast(from: &Type, to: &Type, options: usize) -> Result<ScalarCall> {
    if !can_cast(from, to) {
        let is_array = from.element().is_some() && to.element().is_some();
        let cause =
            if is_array { "Casting between arrays with incompatible element types is not supported: " } else { "" };
        fail!("{cause}Invalid cast from {from} to {to}");
    }
    let overload = match options {
        0 if is_total(from, to) => total("", cast),
        0 => fallible("", cast),
        _ => super::formatted_cast::overload(from, to, options)?,
    };
    let parameters = std::iter::once(from.clone()).chain(vec![Type::String; options]).collect();
    let resolved = Resolved { overload: 0, parameters, labels: vec![""; options + 1], result: to.clone() };
    Ok(ScalarCall::new("CAST", overload, resolved))
}

fn is_total(from: &Type, to: &Type) -> bool {
    use Type::*;
    match (from, to) {
        _ if from.is_equivalent(to) => true,
        (Struct(from), Struct(to)) => from.iter().zip(to.iter()).all(|(from, to)| is_total(&from.ty, &to.ty)),
        (String, to) => *to == Bytes,
        (from, String) => *from != Bytes,
        (Bool | Int64, _) | (_, Float64 | Time) | (Numeric, BigNumeric) | (Date | DateTime, Date | DateTime) => true,
        _ => false,
    }
}

/// Converts the first argument to the result's type. A second argument names a time zone.
pub fn cast(call: &Call) -> Result<Vector> {
    use Type::*;
    match (&call.types[0], call.result) {
        (from, to) if from.is_equivalent(to) => Ok(call.args[0].clone()),
        (String, Bytes) => Ok(call.args[0].clone()),
        (String, _) => from_string(call),
        (_, String) => to_string(call),
        (Struct(_), _) => cast_fields(call),
        (Bool, _) => {
            let flat = call.args[0].flatten();
            Ok(Vector::from_natives(flat.bools().iter().map(i64::from).collect(), call.nulls()))
        }
        (Int64, Bool) => {
            let bits = bits::collect(call.args[0].flatten().natives(), |value: i64| value != 0);
            Ok(Vector::new(Data::Bool(bits), call.nulls()))
        }
        (from, _) if from.is_number() => cast_number(call),
        _ => cast_temporal(call),
    }
}

fn cast_fields(call: &Call) -> Result<Vector> {
    let (mut fields, mut faults) = (Vec::new(), tabquery_columns::Faults::default());
    for (index, (from, to)) in call.types[0].fields().iter().zip(call.result.fields()).enumerate() {
        let (args, types) = ([call.args[0].field(index)], [from.ty.clone()]);
        let field = cast(&Call { args: &args, types: &types, result: &to.ty, ..*call })?;
        faults = faults.or(&field.faults());
        fields.push(field.without_faults());
    }
    Ok(Vector::structure(call.len, fields, call.nulls()).with_faults(faults))
}

fn parsed<A: Answer>(call: &Call, parse: impl Fn(&[u8]) -> Option<A>) -> Result<Vector> {
    call.rows(|row| parse(row.bytes(0)).ok_or_else(|| text::invalid(call.result, row.bytes(0))))
}

fn from_string(call: &Call) -> Result<Vector> {
    match call.result {
        Type::Bool => parsed(call, text::parse_bool),
        Type::Int64 => parsed(call, text::parse_int),
        Type::Float64 => parsed(call, text::parse_float),
        Type::Numeric => parsed(call, i128::parse),
        Type::BigNumeric => parsed(call, i256::parse),
        Type::Date => parsed(call, text::parse_date),
        Type::Time => parsed(call, text::parse_time),
        Type::DateTime => parsed(call, text::parse_datetime),
        Type::Interval => parsed(call, text::parse_interval),
        Type::Range(bound) => call.rows(|row| text::parse_range(bound, row.bytes(0), &call.environment.zone)),
        _ => call.rows(|row| {
            let written = row.bytes(0);
            if row.has(1)
                && text::parse_datetime(written).is_none()
                && text::parse_timestamp(written, &call.environment.zone).is_some()
            {
                fail!("Timezone is not allowed in \"{}\"", lossy(written));
            }
            text::parse_timestamp(written, &*row.zone(1)?).ok_or_else(|| text::invalid(call.result, written))
        }),
    }
}

fn to_string(call: &Call) -> Result<Vector> {
    match &call.types[0] {
        Type::Int64 => call.write(|row, out| text::write_int(out, row.int(0))),
        Type::Date => call.write(|row, out| text::write_date(out, row.int(0))),
        Type::Bytes => call.slices(|row| match str::from_utf8(row.bytes(0)) {
            Ok(text) => Ok(Some(text.as_bytes())),
            Err(_) => Err(text::invalid(&Type::String, &[])),
        }),
        Type::Float64 => call.write(|row, out| text::write_float(out, row.float(0))),
        Type::Numeric => call.write(|row, out| row.native::<i128>(0).write(out)),
        Type::Timestamp => {
            let mut zone = None;
            call.texts(|row, out| row.kept_zone(&mut zone, 1).map(|zone| text::write_timestamp(out, row.int(0), zone)))
        }
        ty => {
            let mut zone = None;
            call.texts(|row, out| {
                row.kept_zone(&mut zone, 1).map(|zone| text::write_value(out, ty, &row.value(0), zone))
            })
        }
    }
}

/// Rounds half away from zero.
#[inline]
pub fn float_to_int(value: f64) -> Option<i64> {
    (-(2f64.powi(63))..2f64.powi(63)).contains(&value).then(|| round_half_away(value) as i64)
}

/// `f64::round`, which wasm has no instruction for.
#[inline(always)]
pub fn round_half_away(value: f64) -> f64 {
    (value + 0.499_999_999_999_999_94f64.copysign(value)).trunc()
}

fn cast_number(call: &Call) -> Result<Vector> {
    use Type::*;
    fn checked<A: tabquery_columns::Native, R: Answer>(call: &Call, convert: fn(A) -> Option<R>) -> Result<Vector> {
        call.rows(|row| convert(row.native(0)).ok_or_else(|| out_of_range(row)))
    }
    match (&call.types[0], call.result) {
        (Int64, Float64) => call
            .map_checked(|value| (small_ints::to_float(value), small_ints::doubt(value)))
            .map_or_else(|| call.map(|value: i64| value as f64), Ok),
        (Int64, Numeric) => call.map(i128::from_int),
        (Int64, _) => call.map(i256::from_int),
        (Float64, Int64) => call.map_or_fail(float_to_int, out_of_range),
        (Float64, Numeric) => call.map_or_fail(i128::from_float, out_of_range),
        (Float64, _) => checked(call, i256::from_float),
        (Numeric, Int64) => checked(call, i128::to_int),
        (Numeric, Float64) => call.map(i128::to_float),
        (Numeric, _) => call.map(decimal::widen),
        (_, Int64) => checked(call, i256::to_int),
        (_, Float64) => call.map(i256::to_float),
        _ => checked(call, decimal::narrow),
    }
}

#[cold]
fn out_of_range(row: &Row) -> Error {
    let (value, to) = (row.value(0), row.call.result);
    let shown = text::written(|out| text::write_value(out, &row.call.types[0], &value, &row.call.environment.zone));
    Error::query(match value {
        Value::Float(float) if !float.is_finite() => {
            let target = if *to == Type::Int64 { "an integer" } else { to.kind_name() };
            format!("Illegal conversion of non-finite floating point number to {target}: {shown}")
        }
        _ => format!("{} out of range: {shown}", to.kind_name().to_ascii_lowercase()),
    })
}

/// Each value is converted by way of the DATETIME that it shows.
fn cast_temporal(call: &Call) -> Result<Vector> {
    let (from, to) = (&call.types[0], call.result);
    let is_zoned = *from == Type::Timestamp || *to == Type::Timestamp;
    let offset = if is_zoned { call.fixed_offset(1) } else { Some(0) };
    let unchecked = offset.and_then(|offset| {
        let scale = if *from == Type::Date { MICROS_PER_DAY } else { 1 };
        let shift = if *to == Type::Timestamp { -offset } else { offset };
        let moved = |value: i64, finish: fn(i64) -> i64| {
            let micros = value.wrapping_mul(scale).wrapping_add(shift);
            (finish(micros), micros.wrapping_sub(civil::MIN_MICROS) | civil::MAX_MICROS.wrapping_sub(micros))
        };
        match to {
            Type::Date if (scale, shift) == (1, 0) => {
                call.map_checked(|micros| (civil::whole_units(micros, MICROS_PER_DAY), 0))
            }
            Type::Date => call.map_checked(|value| moved(value, |micros| civil::whole_units(micros, MICROS_PER_DAY))),
            Type::Time => call.map_checked(|value| moved(value, |micros| civil::split(micros).1)),
            _ => call.map_checked(|value| moved(value, |micros| micros)),
        }
    });
    let mut zone = None;
    let exact = |row: &Row| {
        let local = match from {
            Type::Date => row.int(0) * MICROS_PER_DAY,
            Type::Timestamp => row.kept_zone(&mut zone, 1)?.to_local(row.int(0)),
            _ => row.int(0),
        };
        let micros = if *to == Type::Timestamp { row.kept_zone(&mut zone, 1)?.to_timestamp(local) } else { local };
        match to {
            Type::Time => Ok(civil::split(micros).1),
            _ if !civil::is_moment(micros) => fail!("{} is out of range for {to}", text::literal(from, &row.value(0))),
            Type::Date => Ok(civil::split(micros).0),
            _ => Ok(micros),
        }
    };
    unchecked.map_or_else(|| call.rows(exact), Ok)
}
