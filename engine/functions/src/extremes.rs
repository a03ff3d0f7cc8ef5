//! Runs every overload and every cast on extreme values, in every encoding.

use crate::civil::{MAX_DATE, MAX_MICROS, MIN_DATE, MIN_MICROS, is_in_range};
use crate::decimal::{MAX_NUMERIC, is_numeric};
use crate::signature::pattern::{self, Pattern};
use crate::{
    Argument, Environment, ScalarCall, Volatility, Zone, interval, keyword, registry, resolve_cast, resolve_scalar,
    text,
};
use std::rc::Rc;
use tabquery_columns::{Field, Interval, MICROS_PER_DAY, Native, Reason, Type, Value, Vector, i256, memory};

const TEXTS: &[&str] = &[
    "",
    " ",
    "a",
    "é日😀",
    "a,b,,é",
    "%",
    "\\",
    "_%_",
    "(a)|(é*)",
    r"\1\0",
    "$",
    "$.a[1]",
    "$[99999999999]",
    "lax $.a",
    "$.\"",
    "{\"a\": [1, \"\\u00e9",
    "[1,{\"a\":null}]",
    "-9223372036854775808",
    "1e999999999999",
    "-0.0",
    "0x",
    "P1Y",
    "-10000-0",
    "9999-12-31 23:59:60",
    "0001-01-01 00:00:00+14",
    "Pacific/Apia",
    "+14",
    "%c%E*S%E99S%s%J%G%V%Z%Ez%-",
    "%Y",
    "%s",
    "%C%U",
    "%G",
    "%*.*f",
    "%#'020.3x",
    "%T",
    "%.999g",
    "YYYY-MM-DD HH24:MI:SS.FF9 TZH",
    "Y,YYY",
    "RR",
    "S9.9EEEE",
    "0X",
    "B.99PR",
    "FMRN",
    "base8",
    "//a..b",
    "a.b.ck.",
    ".com",
    "::1",
    "99999",
    "round",
    "[2024-01-01, NULL)",
];

fn samples(ty: &Type) -> Vec<Value> {
    fn all<T: Into<Value>>(values: impl IntoIterator<Item = T>) -> Vec<Value> {
        values.into_iter().map(Into::into).chain([Value::Null]).collect()
    }
    let span =
        |sign: i128| interval::checked(sign * 120_000, sign * 3_660_000, sign * 87_840_000 * 3_600_000_000).unwrap();
    let part = |months, days, micros| Interval { months, days, micros };
    match ty {
        Type::Bool => all([false, true]),
        Type::Int64 => all([i64::MIN, i64::MIN + 1, -400, -1, 0, 1, 2, 4, 64, 1 << 32, i64::MAX]),
        Type::Float64 => {
            all([f64::NEG_INFINITY, f64::MIN, -1.0, -0.0, 5e-324, 0.5, 1.0, 1e19, f64::MAX, f64::INFINITY, f64::NAN])
        }
        Type::Numeric => all([-MAX_NUMERIC, i64::MIN.into(), -1, 0, 1, 1_000_000_000, MAX_NUMERIC]),
        Type::BigNumeric => {
            all([i256::MIN, i256::MINUS_ONE, i256::ZERO, i256::ONE, i256::from(10i128.pow(38)), i256::MAX])
        }
        Type::String => all(TEXTS.iter().copied()),
        Type::Bytes => all([&b""[..], b"\0", b"\xff\xfe\x80a", b"(\xff)*", b"_%", b"\\", &[0xff; 16]]),
        Type::Date => all([MIN_DATE, -1, 0, MAX_DATE]),
        Type::Time => all([0, MICROS_PER_DAY - 1]),
        Type::DateTime | Type::Timestamp => all([MIN_MICROS, -1, 0, MAX_MICROS]),
        Type::Interval => {
            all([span(-1), span(1), part(0, 0, 0), part(0, 0, 1), part(0, 3_660_000, 0), part(120_000, 0, 0)])
        }
        Type::Json => {
            all(["null", "\"\"", "-1e+308", "18446744073709551615", "[]", "{}", r#"{"":[[]],"a":[null,{"a":"\"é"}]}"#])
        }
        Type::Array(element) => {
            let each = samples(element);
            let singles = each.iter().step_by(3).map(|value| Value::Array([value.clone()].into()));
            all(singles.chain([Value::Array([].into()), Value::Array(each.as_slice().into())]))
        }
        Type::Range(bound) => {
            let each = samples(bound);
            all([[0, 3], [1, 2], [4, 0], [3, 4], [4, 4]]
                .map(|ends| Value::Struct(ends.map(|at| each[at].clone()).into())))
        }
        Type::Struct(fields) => all((0..8).map(|at| {
            Value::Struct(fields.iter().map(|field| samples(&field.ty).into_iter().cycle().nth(at).unwrap()).collect())
        })),
    }
}

fn types() -> Vec<Type> {
    let names = "BOOL INT64 FLOAT64 NUMERIC BIGNUMERIC STRING BYTES DATE TIME DATETIME TIMESTAMP INTERVAL JSON";
    let pair = |ty| Type::structure([Field::new("a", ty), Field::new("a", Type::String)]);
    let nested = [Type::range(Type::Date), Type::array(Type::String), pair(Type::Float64), pair(Type::Int64)];
    names.split(' ').filter_map(Type::from_name).chain(nested).collect()
}

/// Leaves the worst value in the slot of each NULL.
fn poisoned(vector: Vector) -> Vector {
    fn fill<T: Native>(vector: &Vector, poison: T) -> Option<Vector> {
        let slots = T::unwrap(vector.data())?
            .iter()
            .enumerate()
            .map(|(row, slot)| if vector.is_null(row) { poison } else { *slot });
        Some(Vector::from_natives(slots.collect(), vector.nulls().cloned()))
    }
    let numeric = || fill(&vector, i128::MIN).filter(|_| matches!(vector.data(), tabquery_columns::Data::Numeric(_)));
    fill(&vector, i64::MIN).or_else(numeric).or_else(|| fill(&vector, i256::MIN)).unwrap_or(vector.clone())
}

/// Whether `value` is within its type's range. Storage would refuse to read any other back.
fn exists(ty: &Type, value: &Value) -> bool {
    match (ty, value) {
        (Type::Int64, _) => true,
        (Type::String, Value::Bytes(text)) => str::from_utf8(text).is_ok(),
        (_, Value::Int(value)) => is_in_range(ty, *value),
        (_, Value::Numeric(value)) => is_numeric(*value),
        (Type::Array(element), Value::Array(all)) => all.iter().all(|value| exists(element, value)),
        (_, Value::Struct(all)) => ty.children().into_iter().zip(all.iter()).all(|(ty, value)| exists(ty, value)),
        _ => true,
    }
}

/// Each row's value or error, or `None` if the batch ran out of memory.
fn outcomes(call: &ScalarCall, args: &[Vector], rows: usize, environment: &Environment) -> Option<Vec<String>> {
    let result = match call.kernel(environment).run(args, rows) {
        Err(error) if error.reason() == Reason::ResourcesExceeded => return None,
        result => result.unwrap(),
    };
    assert_eq!(result.len(), rows);
    assert!(call.can_fail() || result.faults().is_empty(), "failed: {:?}", result.check());
    for (row, value) in result.values().enumerate() {
        assert!(
            exists(call.result(), &value),
            "{value:?} from {:?}",
            Vec::from_iter(args.iter().map(|it| it.value(row)))
        );
    }
    let mut shown: Vec<String> = result.values().map(|value| text::literal(call.result(), &value)).collect();
    result.faults().iter().for_each(|(row, error)| shown[row] = error.to_string());
    Some(shown)
}

/// Checks that nothing panics, and that a row's outcome is the same whichever arguments are constants.
fn exercise(call: &ScalarCall, choices: &[Vec<Value>], random: &mut fastrand::Rng) {
    const ROWS: usize = 200;
    println!("{call:?}");
    let zone = if random.bool() { Zone::utc() } else { Zone::parse(b"America/St_Johns").unwrap() };
    let environment = Environment::new(zone, 0, 0);
    let column = |(ty, values): (&Type, &Vec<Value>)| {
        let codes: Vec<u32> = (0..ROWS).map(|_| random.u32(..values.len() as u32)).collect();
        Vector::dictionary(codes, &Rc::new(poisoned(Vector::from_values(ty, values))))
    };
    let columns: Vec<Vector> = call.parameters().iter().zip(choices).map(column).collect();
    let together = outcomes(call, &columns, ROWS, &environment);
    for row in 0..if together.is_some() { ROWS / 4 } else { ROWS } {
        let alone =
            |column: &Vector| if random.bool() { column.repeat(row, 1) } else { column.slice(row, 1).flatten() };
        let args: Vec<Vector> = columns.iter().map(alone).collect();
        if let (Some(alone), Some(together), true) =
            (outcomes(call, &args, 1, &environment), &together, call.volatility() != Volatility::Volatile)
        {
            assert_eq!(alone[0], together[row], "{:?}", args.iter().map(|it| it.value(0)).collect::<Vec<_>>());
        }
    }
}

#[test]
fn no_overload_panics_or_depends_on_encoding() {
    memory::set_limit(16 << 20);
    let (mut random, words) =
        (fastrand::Rng::with_seed(1), keyword::SETS.iter().flat_map(|(_, members)| members.split(' ')));
    let words: Vec<&str> =
        words.filter(|word| !keyword::is_set(word) && !word.contains('(')).chain(["WEEK(FRIDAY)"]).collect();
    for function in registry::functions() {
        for signature in function.signatures().into_iter().flat_map(|text| pattern::parse(text).to_vec()) {
            let mut done = Vec::new();
            for ty in types().iter().cycle().take(100) {
                let parameters = &signature.parameters
                    [..signature.parameters.len().saturating_sub(random.usize(..4).saturating_sub(1))];
                let argument = |parameter: &pattern::Parameter| {
                    let argument = match &parameter.pattern {
                        Pattern::Keyword(set) => Argument::keyword(
                            random
                                .choice(words.iter().filter(|word| keyword::is_member(set, word)).collect::<Vec<_>>())
                                .unwrap(),
                        ),
                        _ if function.names[0] == "REGEXP_EXTRACT_GROUPS" => {
                            Argument::literal(Type::String, "(?<n__INT64>.)(a)?".into())
                        }
                        pattern => {
                            Argument::expression(pattern.instantiate(&|_| Some(ty.clone())).unwrap_or(ty.clone()))
                        }
                    };
                    if parameter.positional { argument } else { argument.named(parameter.label) }
                };
                let arguments: Vec<Argument> = parameters.iter().map(argument).collect();
                if let (Ok(call), false) = (resolve_scalar(function.names[0], &arguments), done.contains(&arguments)) {
                    let choices = |(argument, ty): (&Argument, &Type)| match &argument.form {
                        crate::Form::Keyword(word) => vec![word.as_str().into()],
                        crate::Form::Literal(value) => vec![value.clone()],
                        _ => samples(ty),
                    };
                    exercise(
                        &call,
                        &arguments.iter().zip(call.parameters()).map(choices).collect::<Vec<_>>(),
                        &mut random,
                    );
                    done.push(arguments);
                }
            }
            assert!(!done.is_empty(), "no call fits {signature:?} of {}", function.names[0]);
        }
    }
}

#[test]
fn no_cast_panics_or_depends_on_encoding() {
    let mut random = fastrand::Rng::with_seed(1);
    for (from, to) in types().iter().flat_map(|from| types().into_iter().map(move |to| (from, to))) {
        for call in (0..3).filter_map(|options| resolve_cast(from, &to, options).ok()) {
            exercise(&call, &call.parameters().iter().map(samples).collect::<Vec<_>>(), &mut random);
        }
    }
}
