//! Type names to types.

use crate::limits::check_type;
use tabquery_columns::{Error, Field, Result, Type, fail};
use tabquery_syntax::ast::{Ident, TypeKind, TypeName};

/// Other dialects' names, and GoogleSQL's.
const REPLACEMENTS: &[(&str, &str)] = &[
    ("FLOAT DOUBLE REAL FLOAT32", "FLOAT64"),
    ("VARCHAR CHAR TEXT NVARCHAR CHARACTER UUID", "STRING"),
    ("INT32 UINT32 UINT64 LONG SERIAL", "INT64"),
    ("NUMBER MONEY", "NUMERIC"),
    ("BLOB BINARY VARBINARY BYTEA", "BYTES"),
    ("TIMESTAMPTZ", "TIMESTAMP"),
    ("RECORD", "STRUCT<…>"),
];

/// The type of a column or variable. Parameters such as the 10 of `STRING(10)` are checked and then left to the caller.
pub fn resolve_type(name: &TypeName) -> Result<Type> {
    resolve(name, true)
}

/// The type in a cast, a constructor or a routine's signature, which takes no parameters.
pub(crate) fn plain_type(name: &TypeName) -> Result<Type> {
    resolve(name, false)
}

fn resolve(name: &TypeName, with_parameters: bool) -> Result<Type> {
    let ty = match &name.kind {
        TypeKind::Named { parameters, .. } if !with_parameters && !parameters.is_empty() => {
            fail!(at name.span, "Parameterized types are only allowed on columns and variables")
        }
        TypeKind::Named { name: word, parameters } => {
            let ty = Type::from_name(&word.name).ok_or_else(|| not_found(word))?;
            check_parameters(&ty, parameters).map_err(|error| error.at(name.span))?;
            ty
        }
        TypeKind::Array(element) => match resolve(element, with_parameters)? {
            Type::Array(_) => fail!(at name.span, "Arrays of arrays are not supported"),
            element => Type::array(element),
        },
        TypeKind::Range(bound) => match resolve(bound, with_parameters)? {
            bound @ (Type::Date | Type::DateTime | Type::Timestamp) => Type::range(bound),
            other => fail!(at name.span, "Unsupported type: RANGE<{other}> is not supported"),
        },
        TypeKind::Struct(fields) => {
            let fields = fields.iter().map(|field| {
                let name = field.name.as_ref().map_or("", |name| &name.name);
                Ok(Field::new(name, resolve(&field.type_name, with_parameters)?))
            });
            Type::Struct(fields.collect::<Result<_>>()?)
        }
    };
    check_type(&ty).map_err(|error| error.at(name.span))?;
    Ok(ty)
}

fn not_found(word: &Ident) -> Error {
    let replacement = REPLACEMENTS.iter().find(|(names, _)| names.split(' ').any(|name| word.is(name)));
    let known = "INT64 FLOAT64 NUMERIC BIGNUMERIC BOOL STRING BYTES DATE TIME DATETIME TIMESTAMP INTERVAL JSON";
    match replacement {
        _ if word.is("GEOGRAPHY") => Error::unsupported("the type GEOGRAPHY"),
        Some((_, instead)) => Error::query(format!("Type not found: {word}; GoogleSQL has {instead}")),
        None => Error::query(format!("Type not found: {word}")).suggest(&word.name, known.split(' ')),
    }
    .at(word.span)
}

pub fn check_parameters(ty: &Type, parameters: &[u64]) -> Result<()> {
    let (integer_digits, max_scale) = if *ty == Type::Numeric { (29, 9) } else { (38, 38) };
    match (ty, parameters) {
        (_, []) | (Type::String | Type::Bytes, [1..=u64::MAX]) => Ok(()),
        (Type::String | Type::Bytes, _) => fail!("{ty} takes one parameter, a length that is more than 0"),
        (Type::Numeric | Type::BigNumeric, [precision] | [precision, _]) => {
            let scale = *parameters.get(1).unwrap_or(&0);
            if scale > max_scale {
                fail!("In {ty}(P, S), S must be between 0 and {max_scale}");
            }
            if !(scale.max(1)..=scale + integer_digits).contains(precision) {
                fail!("In {ty}(P, {scale}), P must be between {} and {}", scale.max(1), scale + integer_digits);
            }
            Ok(())
        }
        (Type::Timestamp, [12]) => Err(Error::unsupported("picosecond timestamps")),
        (Type::Timestamp, [6]) => Ok(()),
        _ => fail!("{ty} does not support these type parameters"),
    }
}
