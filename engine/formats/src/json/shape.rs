//! What is known so far about the JSON values in one place of a record, and their conversion to SQL values.
//!
//! A detected shape only ever widens: a new key adds a field, and values that no one type can hold make it JSON.

use super::tree::{Node, describe};
use crate::names::{MOST_COLUMNS, column_name, make_unique, name_key};
use crate::options::shown;
use crate::text::column::{Column, Line};
use crate::text::spelling::{Reading, Spelling};
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::rc::Rc;
use tabquery_columns::{Field, Type, Value};
use tabquery_functions::{Zone, text};

/// BigQuery's limit on nested records.
const MOST_DEPTH: usize = 15;

/// Where the JSON came from, which decides what a string may be taken for.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// As in BigQuery, a string may spell any type.
    File,
    /// A string may be a date or time in the spelling that results have.
    Objects,
    /// A string is a STRING, and an array may hold NULLs.
    Parameter,
}

pub struct Context {
    pub origin: Origin,
    spelling: Spelling,
    readings: Rc<[Reading]>,
    ignores_unknown: bool,
    fields_added: usize,
    /// Values converted before are void.
    pub has_changed: bool,
}

impl Context {
    pub fn new(origin: Origin, spelling: Spelling, ignores_unknown: bool) -> Context {
        let readings = spelling.readings(&spelling.detectable_types()).into();
        Context { origin, spelling, readings, ignores_unknown, fields_added: 0, has_changed: false }
    }
}

pub struct Shape {
    is_guess: bool,
    kind: Kind,
}

enum Kind {
    /// Only NULLs so far.
    Unknown,
    /// `has_wide_integer`: some integer has more digits than a double keeps.
    Scalar {
        column: Column,
        has_wide_integer: bool,
    },
    Json,
    Array(Box<Shape>),
    /// A struct, or with its type given, a range.
    Record {
        members: Vec<Member>,
        by_key: HashMap<String, usize>,
        range: Option<Type>,
    },
}

struct Member {
    name: String,
    shape: Shape,
}

/// What is wrong with a value, and the names of the fields around it, innermost first.
pub struct Fault {
    path: Vec<String>,
    message: String,
}

impl From<String> for Fault {
    fn from(message: String) -> Fault {
        Fault { path: Vec::new(), message }
    }
}

impl Fault {
    pub fn describe(mut self) -> String {
        self.path.reverse();
        if self.path.is_empty() { self.message } else { format!("field {}: {}", self.path.join("."), self.message) }
    }
}

impl Shape {
    pub fn guessed() -> Shape {
        Shape { is_guess: true, kind: Kind::Unknown }
    }

    pub fn given(ty: &Type, context: &Context) -> Shape {
        let record = |fields: &[Field], range| {
            let member = |field: &Field| Member { name: field.name.clone(), shape: Shape::given(&field.ty, context) };
            let by_key = fields.iter().map(|field| field.name.clone()).zip(0..).collect();
            Kind::Record { members: fields.iter().map(member).collect(), by_key, range }
        };
        let kind = match ty {
            Type::Json => Kind::Json,
            Type::Array(element) => Kind::Array(Box::new(Shape::given(element, context))),
            Type::Struct(fields) => record(fields, None),
            Type::Range(bound) => {
                record(&["start", "end"].map(|name| Field::new(name, Type::clone(bound))), Some(ty.clone()))
            }
            _ => Kind::Scalar { column: Column::given(ty, &context.spelling), has_wide_integer: false },
        };
        Shape { is_guess: false, kind }
    }

    /// `unknown` stands in where there were only NULLs.
    pub fn ty(&self, unknown: &Type) -> Type {
        match &self.kind {
            Kind::Unknown => unknown.clone(),
            Kind::Scalar { column, .. } => column.ty().clone(),
            Kind::Json => Type::Json,
            Kind::Array(element) => Type::array(element.ty(unknown)),
            Kind::Record { range: Some(range), .. } => range.clone(),
            Kind::Record { members, .. } => {
                let field = |member: &Member| Field::new(&member.name, member.shape.ty(unknown));
                let mut fields: Vec<Field> = members.iter().map(field).collect();
                if self.is_guess {
                    make_unique(fields.iter_mut().map(|field| &mut field.name));
                }
                Type::structure(fields)
            }
        }
    }

    /// Makes JSON of nested objects that never had a key, since a STRUCT needs a field.
    pub fn settle_empty_records(&mut self, is_root: bool, context: &mut Context) {
        match &mut self.kind {
            Kind::Record { members, .. } if members.is_empty() && !is_root => self.change(Kind::Json, context),
            Kind::Record { members, .. } => {
                members.iter_mut().for_each(|member| member.shape.settle_empty_records(false, context))
            }
            Kind::Array(element) => element.settle_empty_records(false, context),
            _ => {}
        }
    }

    pub fn collect_columns<'a>(&'a mut self, path: String, found: &mut Vec<(String, &'a mut Column)>) {
        match &mut self.kind {
            Kind::Scalar { column, .. } => found.push((path, column)),
            Kind::Array(element) => element.collect_columns(path, found),
            Kind::Record { members, .. } => {
                for Member { name, shape } in members {
                    shape.collect_columns(if path.is_empty() { name.clone() } else { format!("{path}.{name}") }, found);
                }
            }
            Kind::Unknown | Kind::Json => {}
        }
    }

    fn change(&mut self, kind: Kind, context: &mut Context) {
        self.kind = kind;
        context.has_changed = true;
    }

    /// Widens a detected shape so that it can hold a value of the node's kind.
    fn admit(&mut self, node: &Node, depth: usize, context: &mut Context) {
        let is_plain_element = |raw: &&RawValue| {
            !raw.get().starts_with('[') && (raw.get() != "null" || context.origin == Origin::Parameter)
        };
        let kind = match (&self.kind, node) {
            (Kind::Json, _) | (_, Node::Null) => return,
            (_, Node::Array(items)) if !items.iter().all(is_plain_element) => Kind::Json,
            (Kind::Array(_), Node::Array(_)) | (Kind::Record { .. }, Node::Object(_)) => return,
            (Kind::Unknown, Node::Array(_)) => Kind::Array(Box::new(Shape::guessed())),
            (Kind::Unknown, Node::Object(_)) if depth < MOST_DEPTH => {
                Kind::Record { members: Vec::new(), by_key: HashMap::new(), range: None }
            }
            (_, Node::Array(_) | Node::Object(_)) | (Kind::Array(_) | Kind::Record { .. }, _) => Kind::Json,
            (Kind::Scalar { .. }, _) if context.origin == Origin::File => return,
            (Kind::Unknown, _) if context.origin == Origin::File => {
                Kind::Scalar { column: Column::guessed(context.readings.clone()), has_wide_integer: false }
            }
            (Kind::Unknown | Kind::Scalar { .. }, _) => {
                let own = natural_type(node, context.origin);
                let is_wide = own == Type::Int64
                    && matches!(node, Node::Literal(digits) if digits.parse::<i64>().is_ok_and(|value| value.unsigned_abs() > 1 << 53));
                let (ty, has_wide_integer) = match &self.kind {
                    Kind::Scalar { column, has_wide_integer } => {
                        let ty = common_type(column.ty(), &own, is_wide || *has_wide_integer);
                        if ty == *column.ty() && (*has_wide_integer || !is_wide) {
                            return;
                        }
                        (ty, is_wide || *has_wide_integer)
                    }
                    _ => (own, is_wide),
                };
                Kind::Scalar { column: Column::given(&ty, &context.spelling), has_wide_integer }
            }
        };
        self.change(kind, context);
    }

    pub fn convert(&mut self, raw: &RawValue, depth: usize, context: &mut Context, line: Line) -> Result<Value, Fault> {
        let node = Node::of(raw, context.origin != Origin::File).map_err(|error| describe(&error))?;
        if self.is_guess {
            self.admit(&node, depth, context);
        }
        let is_guess = self.is_guess;
        let value = match (&mut self.kind, &node) {
            (Kind::Json, Node::Null) if !is_guess && context.origin == Origin::File => Some("null".into()),
            (_, Node::Null) => Some(Value::Null),
            // A result gives a JSON value as its text.
            (Kind::Json, Node::Text(text)) if !is_guess && context.origin != Origin::File => Some(json_value(text)?),
            (Kind::Json, _) if context.origin != Origin::File && raw.get().contains("{\"\\u0000") => {
                return Err("a Date, Uint8Array or non-finite number is mixed with values of another kind"
                    .to_string()
                    .into());
            }
            (Kind::Json, _) => Some(json_value(raw.get())?),
            (Kind::Scalar { column, .. }, Node::Literal(text)) => scalar(column, text, context, line),
            (Kind::Scalar { column, .. }, Node::Text(text) | Node::Tagged(_, text)) => {
                scalar(column, text, context, line)
            }
            (Kind::Array(element), Node::Array(items)) => {
                let items: Rc<[Value]> =
                    items.iter().map(|item| element.convert(item, depth, context, line)).collect::<Result<_, _>>()?;
                if context.origin != Origin::Parameter && items.iter().any(Value::is_null) {
                    return Err("an array cannot have a null element".to_string().into());
                }
                Some(Value::Array(items))
            }
            (Kind::Record { range: Some(range), .. }, Node::Text(text)) => {
                text::parse_value(range, text.as_bytes(), &Zone::utc()).ok()
            }
            (Kind::Record { members, by_key, range }, Node::Object(entries)) => {
                let mut values = vec![None; members.len()];
                for (key, item) in entries {
                    let Some(at) = find_member(members, by_key, key, is_guess, context)? else { continue };
                    let Member { name, shape } = &mut members[at];
                    let value = shape.convert(item, depth + 1, context, line).map_err(|mut fault| {
                        fault.path.push(name.clone());
                        fault
                    })?;
                    values.resize(values.len().max(at + 1), None);
                    if values[at].replace(value).is_some() {
                        return Err(format!("the key {} appears twice", shown(key.as_bytes())).into());
                    }
                }
                let values: Rc<[Value]> = values.into_iter().map(Option::unwrap_or_default).collect();
                let is_backwards =
                    range.is_some() && matches!(*values, [Value::Int(start), Value::Int(end)] if start >= end);
                (!is_backwards).then_some(Value::Struct(values))
            }
            _ => None,
        };
        value.ok_or_else(|| {
            format!("could not read {} as {}", shown(raw.get().as_bytes()), self.ty(&Type::String)).into()
        })
    }
}

fn find_member(
    members: &mut Vec<Member>,
    by_key: &mut HashMap<String, usize>,
    key: &str,
    is_guess: bool,
    context: &mut Context,
) -> Result<Option<usize>, Fault> {
    if let Some(at) = by_key.get(key) {
        return Ok(Some(*at));
    }
    let at = if is_guess {
        context.fields_added += 1;
        if context.fields_added > MOST_COLUMNS {
            return Err(format!("the records have more than {MOST_COLUMNS} different fields. Give a schema.").into());
        }
        let name = Some(column_name(key)).filter(|name| !name.is_empty());
        members
            .push(Member { name: name.unwrap_or_else(|| format!("field_{}", members.len())), shape: Shape::guessed() });
        context.has_changed = true;
        members.len() - 1
    } else {
        let wanted = name_key(key);
        let is_meant = |(at, member): &(usize, &Member)| match member.name.as_str() {
            "" => key == format!("_field_{}", at + 1),
            name => name_key(name) == wanted,
        };
        match members.iter().enumerate().find(is_meant) {
            Some((at, _)) => at,
            None if context.ignores_unknown => return Ok(None),
            None => {
                let key = shown(key.as_bytes());
                return Err(format!("the schema has no field {key}. Set ignoreUnknownValues to leave it out").into());
            }
        }
    };
    by_key.insert(key.into(), at);
    Ok(Some(at))
}

fn scalar(column: &mut Column, text: &str, context: &mut Context, line: Line) -> Option<Value> {
    column.read(text.as_bytes(), &context.spelling, line).or_else(|| {
        column.widen(text.as_bytes(), &context.spelling, line).then_some(())?;
        context.has_changed |= std::mem::take(&mut column.has_changed);
        column.read(text.as_bytes(), &context.spelling, line)
    })
}

fn json_value(json: &str) -> Result<Value, Fault> {
    text::parse_value(&Type::Json, json.as_bytes(), &Zone::utc()).map_err(|error| error.message().to_string().into())
}

/// The type that a JavaScript scalar has by itself.
fn natural_type(node: &Node, origin: Origin) -> Type {
    match node {
        Node::Tagged(ty, _) => ty.clone(),
        Node::Literal("true" | "false") => Type::Bool,
        Node::Literal(number) if number.contains(['.', 'e']) => Type::Float64,
        Node::Literal(digits) if digits.parse::<i64>().is_ok() => Type::Int64,
        Node::Literal(digits) if digits.len() < 30 => Type::Numeric,
        Node::Literal(_) => Type::BigNumeric,
        Node::Text(text) if origin == Origin::Objects => match text.as_bytes() {
            text @ [_, _, _, _, b'-', _, _, b'-', _, _] if text::parse_date(text).is_some() => Type::Date,
            text @ [_, _, b':', _, _, b':', _, _, ..]
                if matches!(text.len(), 8 | 15) && text::parse_time(text).is_some() =>
            {
                Type::Time
            }
            text if text.get(10) != Some(&b'T') => Type::String,
            text if matches!(text.len(), 19 | 26) && text::parse_datetime(text).is_some() => Type::DateTime,
            [local @ .., b'Z'] if matches!(local.len(), 19 | 23 | 26) && text::parse_datetime(local).is_some() => {
                Type::Timestamp
            }
            _ => Type::String,
        },
        _ => Type::String,
    }
}

fn common_type(one: &Type, other: &Type, has_wide_integer: bool) -> Type {
    match (one, other) {
        _ if one == other => one.clone(),
        (Type::Int64, Type::Float64) | (Type::Float64, Type::Int64) if !has_wide_integer => Type::Float64,
        (Type::Int64, Type::Numeric) | (Type::Numeric, Type::Int64) => Type::Numeric,
        (Type::Int64 | Type::Numeric, Type::BigNumeric) | (Type::BigNumeric, Type::Int64 | Type::Numeric) => {
            Type::BigNumeric
        }
        _ => Type::String,
    }
}
