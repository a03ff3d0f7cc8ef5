//! Which conversions GoogleSQL makes unasked, which it makes for CAST, and common supertypes.

use crate::decimal::Decimal;
use crate::{Argument, Environment, Form, resolve_cast, text};
use tabquery_columns::{Error, Field, Result, Type, Value, Vector, i256};

/// How wide a type is among those that it can be coerced to.
pub(crate) fn width(ty: &Type) -> u32 {
    match ty {
        Type::Numeric | Type::Date => 1,
        Type::BigNumeric | Type::DateTime => 2,
        Type::Float64 | Type::Time => 3,
        Type::Timestamp => 4,
        _ => 0,
    }
}

/// Whether `argument` may stand where a `to` is needed.
pub fn can_coerce(argument: &Argument, to: &Type) -> bool {
    use Type::*;
    match (&argument.form, &argument.ty, to) {
        (Form::Keyword(_), ..) => false,
        (Form::Null, ..) | (Form::EmptyArray, _, Array(_)) => true,
        (Form::Literal(_), Float64, Numeric | BigNumeric) => true,
        (Form::Literal(_) | Form::Parameter, String, Date | Time | DateTime | Timestamp) => true,
        (_, Date, DateTime) => true,
        (_, from, to) if from.is_number() && to.is_number() => width(from) <= width(to),
        (_, Struct(from), Struct(to)) => {
            from.len() == to.len() && to.iter().enumerate().all(|(at, to)| can_coerce(&argument.field(at), &to.ty))
        }
        (_, from, to) => from.is_equivalent(to),
    }
}

/// Whether INSERT, UPDATE or SET may store `argument` in a `to`.
pub fn can_assign(argument: &Argument, to: &Type) -> bool {
    can_coerce(argument, to)
}

/// Whether `CAST` converts between these types.
pub fn can_cast(from: &Type, to: &Type) -> bool {
    use Type::*;
    match (from, to) {
        (Struct(from), Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to.iter()).all(|(from, to)| can_cast(&from.ty, &to.ty))
        }
        (Array(_) | Struct(_) | Json, _) | (_, Array(_) | Struct(_) | Json) => from.is_equivalent(to),
        (String, _) | (_, String) | (Bool, Int64) | (Int64, Bool) => true,
        (Date | DateTime | Timestamp, Date | DateTime | Timestamp) | (DateTime | Timestamp, Time) => true,
        _ => from == to || from.is_number() && to.is_number(),
    }
}

/// The narrowest type that all of `arguments` coerce to. Structs take the first one's field names.
pub fn supertype(arguments: &[Argument]) -> Option<Type> {
    let typed: Vec<&Argument> = arguments.iter().filter(|argument| !argument.is_untyped()).collect();
    let Some(first) = typed.first() else {
        let has_array = arguments.iter().any(|argument| argument.form == Form::EmptyArray);
        return Some(if has_array { Type::array(Type::Int64) } else { Type::Int64 });
    };
    let fits = |ty: &Type| arguments.iter().all(|argument| can_coerce(argument, ty));
    if let Type::Struct(fields) = &first.ty {
        if typed.iter().any(|other| !matches!(&other.ty, Type::Struct(theirs) if theirs.len() == fields.len())) {
            return None;
        }
        let merged = fields.iter().enumerate().map(|(at, field)| {
            let column: Vec<Argument> = typed.iter().map(|argument| argument.field(at)).collect();
            Some(Field::new(&field.name, supertype(&column)?))
        });
        return Some(Type::Struct(merged.collect::<Option<_>>()?)).filter(fits);
    }
    let mut candidates: Vec<&Type> = Vec::new();
    for argument in typed {
        if !candidates.iter().any(|known| known.kind_name() == argument.ty.kind_name()) {
            candidates.push(&argument.ty);
        }
    }
    candidates.into_iter().filter(|ty| fits(ty)).min_by_key(|ty| width(ty)).cloned()
}

/// A literal as the type that it is coerced to. A float keeps the decimal digits that were written,
/// where a cast would take those of the nearest binary fraction.
pub fn convert_literal(value: &Value, from: &Type, to: &Type, environment: &Environment) -> Result<Value> {
    let converted = match (value, to) {
        (Value::Null, _) => Some(Value::Null),
        (Value::Array(items), _) if items.is_empty() => Some(value.clone()),
        (Value::Float(float), Type::Numeric) => i128::parse(format!("{float:e}").as_bytes()).map(Value::from),
        (Value::Float(float), Type::BigNumeric) => i256::parse(format!("{float:e}").as_bytes()).map(Value::from),
        (Value::Struct(values), Type::Struct(fields)) => {
            let fields = values.iter().zip(from.fields()).zip(fields.iter());
            let fields = fields.map(|((value, from), to)| convert_literal(value, &from.ty, &to.ty, environment));
            Some(Value::Struct(fields.collect::<Result<_>>()?))
        }
        _ => {
            let cast = resolve_cast(from, to, 0)?.kernel(environment).run(&[Vector::constant(from, value, 1)], 1)?;
            cast.check().ok().map(|()| cast.value(0))
        }
    };
    converted.ok_or_else(|| Error::query(format!("Could not cast literal {} to type {to}", text::literal(from, value))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Type::*;

    #[test]
    fn literals_give_way_to_expressions() {
        let (column, half) = (Argument::expression, Argument::literal(Float64, Value::Float(0.5)));
        let text = Argument::literal(String, "2020-01-01".into());
        assert_eq!(supertype(&[half.clone(), column(Numeric)]), Some(Numeric));
        assert_eq!(supertype(&[half, column(Int64)]), Some(Float64));
        assert_eq!(supertype(&[column(Float64), column(Numeric)]), Some(Float64));
        assert_eq!(supertype(&[text, column(Date), Argument::null()]), Some(Date));
        assert_eq!(supertype(&[column(String), column(Date)]), None);
        assert_eq!(supertype(&[column(DateTime), column(Date)]), Some(DateTime));
        assert_eq!(supertype(&[Argument::empty_array(), column(Type::array(Bool))]), Some(Type::array(Bool)));
        assert_eq!(supertype(&[column(Type::array(Int64)), column(Type::array(Float64))]), None);
    }

    #[test]
    fn struct_constructors_coerce_by_field() {
        let pair = |a, b| Type::structure([Field::new("a", a), Field::new("b", b)]);
        let written = Argument::structure(pair(Int64, Float64), vec![Argument::null(), Argument::expression(Float64)]);
        assert_eq!(supertype(&[written, Argument::expression(pair(String, Int64))]), Some(pair(String, Float64)));
    }
}
