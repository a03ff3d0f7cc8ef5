//! What overload resolution knows about an argument: its type, and how it was written.

use std::fmt;
use tabquery_columns::{Type, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// For an untyped argument, the type that it has where nothing asks for another.
    pub ty: Type,
    pub form: Form,
    /// The name in `name => value`.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Expression,
    /// A literal written without a type, which coerces more freely than an expression.
    Literal(Value),
    /// A bare `NULL`.
    Null,
    /// A bare `[]`.
    EmptyArray,
    /// A query parameter.
    Parameter,
    /// A date part or other bare word, in upper case. Kernels get it as a STRING constant.
    Keyword(String),
    /// A struct constructor without a type, which coerces field by field.
    Struct(Vec<Argument>),
}

impl Argument {
    fn new(ty: Type, form: Form) -> Argument {
        Argument { ty, form, name: None }
    }

    pub fn expression(ty: Type) -> Argument {
        Argument::new(ty, Form::Expression)
    }

    pub fn literal(ty: Type, value: Value) -> Argument {
        Argument::new(ty, Form::Literal(value))
    }

    pub fn null() -> Argument {
        Argument::new(Type::Int64, Form::Null)
    }

    pub fn empty_array() -> Argument {
        Argument::new(Type::array(Type::Int64), Form::EmptyArray)
    }

    pub fn parameter(ty: Type) -> Argument {
        Argument::new(ty, Form::Parameter)
    }

    pub fn keyword(text: &str) -> Argument {
        Argument::new(Type::String, Form::Keyword(text.to_ascii_uppercase()))
    }

    pub fn structure(ty: Type, fields: Vec<Argument>) -> Argument {
        Argument::new(ty, Form::Struct(fields))
    }

    pub fn named(self, name: impl Into<String>) -> Argument {
        Argument { name: Some(name.into()), ..self }
    }

    pub fn is_untyped(&self) -> bool {
        matches!(self.form, Form::Null | Form::EmptyArray)
    }

    /// The value of a literal; NULL for anything else.
    pub(crate) fn value(&self) -> &Value {
        if let Form::Literal(value) = &self.form { value } else { &Value::Null }
    }

    /// A field of a struct, as an argument of its own.
    pub(crate) fn field(&self, index: usize) -> Argument {
        let ty = self.ty.fields()[index].ty.clone();
        match &self.form {
            Form::Struct(fields) => fields[index].clone(),
            Form::Literal(Value::Struct(values)) => Argument::literal(ty, values[index].clone()),
            _ => Argument::expression(ty),
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(out, "{name} => ")?;
        }
        match self.form {
            Form::Null => out.write_str("NULL"),
            Form::Keyword(_) => out.write_str("DATE_TIME_PART"),
            _ => self.ty.fmt(out),
        }
    }
}
