//! The syntax tree. Every `span` covers exactly the node's own text, so `span.text(sql)` can be parsed again.
//!
//! Invariant: a tree's depth is bounded, so code that walks one may recurse.

mod definition;
mod expr;
mod query;
mod statement;

pub use definition::*;
pub use expr::*;
pub use query::*;
pub use statement::*;

use std::fmt;
use tabquery_columns::Span;

/// A name, without its backticks and in the letter case it was written in.
#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    pub name: String,
    pub span: Span,
}

impl Ident {
    /// Whether this is `name`, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

impl fmt::Display for Ident {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

/// A dotted name with at least one part. In the name of a table, dataset or routine, a backticked `a.b.c` is
/// split into three parts, and the last part of a wildcard table ends in `*`.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub parts: Vec<Ident>,
    pub span: Span,
}

impl Path {
    pub fn first(&self) -> &Ident {
        &self.parts[0]
    }

    pub fn last(&self) -> &Ident {
        &self.parts[self.parts.len() - 1]
    }

    pub fn names(&self) -> Vec<&str> {
        self.parts.iter().map(|part| part.name.as_str()).collect()
    }
}

impl From<Ident> for Path {
    fn from(ident: Ident) -> Path {
        Path { span: ident.span, parts: vec![ident] }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.names().join("."))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeName {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// `INT64`, `STRING(10)`, `NUMERIC(10, 2)`.
    Named {
        name: Ident,
        parameters: Vec<u64>,
    },
    Array(Box<TypeName>),
    Range(Box<TypeName>),
    Struct(Vec<Field>),
}

/// A table's column or a struct's field. Only a table definition can set what follows `type_name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Always present on a column.
    pub name: Option<Ident>,
    pub type_name: TypeName,
    pub not_null: bool,
    pub default: Option<Expr>,
    pub options: Vec<OptionEntry>,
    pub span: Span,
}

/// One `name = value` of an `OPTIONS (…)` list.
#[derive(Clone, Debug, PartialEq)]
pub struct OptionEntry {
    pub name: Ident,
    pub value: Expr,
}
