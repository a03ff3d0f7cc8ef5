//! GoogleSQL's types. A type decides what values mean; [`crate::Data`] is how they are laid out.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    Int64,
    Float64,
    /// An `i128` in units of 10^-9.
    Numeric,
    /// An `i256` in units of 10^-38.
    BigNumeric,
    String,
    Bytes,
    /// Days since 1970-01-01.
    Date,
    /// Microseconds since midnight.
    Time,
    /// Microseconds since 1970-01-01T00:00:00, in no time zone.
    DateTime,
    /// Microseconds since the Unix epoch.
    Timestamp,
    Interval,
    /// Canonical JSON text.
    Json,
    /// Laid out as a struct of start and end, where NULL is unbounded.
    Range(Arc<Type>),
    Array(Arc<Type>),
    Struct(Arc<[Field]>),
}

/// A field of a struct. An anonymous one has an empty name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Field {
        Field { name: name.into(), ty }
    }
}

impl Type {
    pub fn array(element: Type) -> Type {
        Type::Array(Arc::new(element))
    }

    pub fn range(element: Type) -> Type {
        Type::Range(Arc::new(element))
    }

    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Type {
        Type::Struct(fields.into_iter().collect())
    }

    /// The scalar type with this name or alias in SQL, in any letter case.
    pub fn from_name(name: &str) -> Option<Type> {
        Some(match name.to_ascii_uppercase().as_str() {
            "BOOL" | "BOOLEAN" => Type::Bool,
            "INT64" | "INT" | "SMALLINT" | "INTEGER" | "BIGINT" | "TINYINT" | "BYTEINT" => Type::Int64,
            "FLOAT64" => Type::Float64,
            "NUMERIC" | "DECIMAL" => Type::Numeric,
            "BIGNUMERIC" | "BIGDECIMAL" => Type::BigNumeric,
            "STRING" => Type::String,
            "BYTES" => Type::Bytes,
            "DATE" => Type::Date,
            "TIME" => Type::Time,
            "DATETIME" => Type::DateTime,
            "TIMESTAMP" => Type::Timestamp,
            "INTERVAL" => Type::Interval,
            "JSON" => Type::Json,
            _ => return None,
        })
    }

    /// The name without parameters, such as `ARRAY`.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Type::Bool => "BOOL",
            Type::Int64 => "INT64",
            Type::Float64 => "FLOAT64",
            Type::Numeric => "NUMERIC",
            Type::BigNumeric => "BIGNUMERIC",
            Type::String => "STRING",
            Type::Bytes => "BYTES",
            Type::Date => "DATE",
            Type::Time => "TIME",
            Type::DateTime => "DATETIME",
            Type::Timestamp => "TIMESTAMP",
            Type::Interval => "INTERVAL",
            Type::Json => "JSON",
            Type::Range(_) => "RANGE",
            Type::Array(_) => "ARRAY",
            Type::Struct(_) => "STRUCT",
        }
    }

    /// The element type of an array.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::Array(element) => Some(element),
            _ => None,
        }
    }

    /// The fields of a struct; none for any other type.
    pub fn fields(&self) -> &[Field] {
        match self {
            Type::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// The types of the child vectors in this type's layout.
    pub fn children(&self) -> Vec<&Type> {
        match self {
            Type::Range(bound) => vec![bound, bound],
            Type::Array(element) => vec![element],
            _ => self.fields().iter().map(|field| &field.ty).collect(),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Int64 | Type::Float64 | Type::Numeric | Type::BigNumeric)
    }

    /// Whether values are laid out as `i64`.
    pub fn is_integer_backed(&self) -> bool {
        matches!(self, Type::Int64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp)
    }

    /// Whether this type, or one nested in it, passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }

    /// Whether ORDER BY and `<` accept it.
    pub fn is_orderable(&self) -> bool {
        !matches!(self, Type::Json | Type::Array(_) | Type::Struct(_))
    }

    /// Whether `=` accepts it.
    pub fn has_equality(&self) -> bool {
        !self.contains(&|ty| matches!(ty, Type::Json | Type::Array(_)))
    }

    /// Whether GROUP BY and DISTINCT accept it.
    pub fn is_groupable(&self) -> bool {
        !self.contains(&|ty| matches!(ty, Type::Json))
    }

    /// Equal but for the names of struct fields.
    pub fn is_equivalent(&self, other: &Type) -> bool {
        let (ours, theirs) = (self.children(), other.children());
        self.kind_name() == other.kind_name()
            && ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|(ours, theirs)| ours.is_equivalent(theirs))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.kind_name())?;
        match self {
            Type::Range(element) | Type::Array(element) => write!(out, "<{element}>"),
            Type::Struct(fields) => {
                let fields: Vec<String> = fields.iter().map(Field::to_string).collect();
                write!(out, "<{}>", fields.join(", "))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() { write!(out, "{}", self.ty) } else { write!(out, "{} {}", self.name, self.ty) }
    }
}
