//! Reads the text of a signature, whose grammar is described in the parent module.

use crate::keyword;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_columns::{Field, Type};

#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    Exact(Type),
    Any,
    Printable,
    Variable(&'static str),
    Array(Box<Pattern>),
    Range(Box<Pattern>),
    Struct(Vec<(&'static str, Pattern)>),
    /// The name of a set of keywords.
    Keyword(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Required,
    Optional,
    Repeated,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub pattern: Pattern,
    pub count: Count,
    /// The name that a call may give it by; empty if there is none.
    pub label: &'static str,
    pub positional: bool,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Pattern,
}

/// One signature for each of the text's `|` alternatives. Each text is read once.
pub fn parse(text: &'static str) -> Rc<[Signature]> {
    thread_local!(static READ: RefCell<HashMap<*const str, Rc<[Signature]>>> = RefCell::default());
    READ.with_borrow_mut(|known| known.entry(text).or_insert_with(|| read(text).collect()).clone())
}

fn read(text: &'static str) -> impl Iterator<Item = Signature> {
    let alternatives = text.split([' ', '<']).map(|word| word.split('|').count()).max().unwrap_or(1);
    let (parameters, result) = text.rsplit_once("->").expect("a signature has a result");
    (0..alternatives).map(move |choice| Signature {
        parameters: split(parameters).filter_map(|text| parameter(text.trim(), choice)).collect(),
        result: pattern(result.trim(), choice),
    })
}

/// Splits at the commas that are outside a struct's fields.
fn split(parameters: &'static str) -> impl Iterator<Item = &'static str> {
    let mut depth = 0u32;
    parameters.split(move |character| {
        depth = if character == '>' { depth.saturating_sub(1) } else { depth + u32::from(character == '<') };
        character == ',' && depth == 0
    })
}

fn parameter(text: &'static str, choice: usize) -> Option<Parameter> {
    let (label, rest) = text.split_once(" => ").or(text.split_once(": ")).unwrap_or(("", text));
    let bare = rest.trim_end_matches(['?', '.']);
    let count = match &rest[bare.len()..] {
        "" => Count::Required,
        "?" => Count::Optional,
        _ => Count::Repeated,
    };
    let positional = !text.contains("=>");
    (!text.is_empty()).then(|| Parameter { pattern: pattern(bare, choice), count, label, positional })
}

fn pattern(text: &'static str, choice: usize) -> Pattern {
    if let Some((kind, inner)) = text.strip_suffix('>').and_then(|text| text.split_once('<')) {
        let field = |text: &'static str| {
            let (name, ty) = text.split_once(' ').unwrap_or(("", text));
            (name, pattern(ty, choice))
        };
        return match kind {
            "ARRAY" => Pattern::Array(Box::new(pattern(inner, choice))),
            "RANGE" => Pattern::Range(Box::new(pattern(inner, choice))),
            _ => Pattern::Struct(inner.split(", ").map(field).collect()),
        };
    }
    match text.split('|').nth(choice).unwrap_or(text) {
        "ANY" => Pattern::Any,
        "PRINTABLE" => Pattern::Printable,
        name @ ("T" | "U" | "ORDERED" | "EQUATABLE" | "GROUPABLE") => Pattern::Variable(name),
        name if keyword::is_set(name) => Pattern::Keyword(name),
        name => Pattern::Exact(Type::from_name(name).expect("a signature names known types")),
    }
}

impl Pattern {
    /// The type that this stands for, given those of the variables.
    pub fn instantiate(&self, variable: &dyn Fn(&str) -> Option<Type>) -> Option<Type> {
        Some(match self {
            Pattern::Exact(ty) => ty.clone(),
            Pattern::Any | Pattern::Printable => return None,
            Pattern::Keyword(_) => Type::String,
            Pattern::Variable(name) => variable(name)?,
            Pattern::Array(element) => Type::array(element.instantiate(variable).filter(|ty| ty.element().is_none())?),
            Pattern::Range(bound) => {
                let is_bound = |ty: &Type| matches!(ty, Type::Date | Type::DateTime | Type::Timestamp);
                Type::range(bound.instantiate(variable).filter(is_bound)?)
            }
            Pattern::Struct(fields) => {
                let fields = fields.iter().map(|(name, field)| Some(Field::new(*name, field.instantiate(variable)?)));
                Type::Struct(fields.collect::<Option<_>>()?)
            }
        })
    }

    fn describe(&self) -> String {
        match self {
            Pattern::Exact(ty) => ty.to_string(),
            Pattern::Keyword(_) => "DATE_TIME_PART".into(),
            Pattern::Array(element) => format!("ARRAY<{}>", element.describe()),
            Pattern::Range(bound) => format!("RANGE<{}>", bound.describe()),
            Pattern::Struct(_) => "STRUCT".into(),
            Pattern::Printable => "STRING".into(),
            Pattern::Any | Pattern::Variable(_) => "ANY".into(),
        }
    }
}

impl Parameter {
    /// As BigQuery's messages show it.
    pub fn describe(&self) -> String {
        let arrow = if self.label.is_empty() { "" } else { " => " };
        let shown = format!("{}{arrow}{}", self.label, self.pattern.describe());
        match self.count {
            Count::Required => shown,
            Count::Optional => format!("[{shown}]"),
            Count::Repeated => format!("[{shown}, ...]"),
        }
    }
}
