//! What is known so far about the JSON values in one place of a record.
//!
//! A detected shape only ever widens: a new key adds a field, and values that no one type can hold make it JSON.

use super::keys::{KeyId, Keys};
use super::tape::{Kind, NodeId, Tape};
use crate::names::{MOST_COLUMNS, column_name, make_unique, name_key};
use crate::options::shown;
use crate::text::column::Column;
use crate::text::spelling::{Reading, Spelling};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use tabquery_columns::{Field, Type};
use tabquery_functions::text;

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
    pub spelling: Spelling,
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

    /// The type of a place that holds only NULLs.
    pub fn unknown_type(&self) -> Type {
        if self.origin == Origin::Parameter { Type::Int64 } else { Type::String }
    }
}

pub struct Shape {
    pub is_guess: bool,
    pub form: Form,
}

pub enum Form {
    /// Only NULLs so far.
    Unknown,
    /// `has_wide_integer`: some integer has more digits than a double keeps.
    Scalar {
        column: Column,
        has_wide_integer: bool,
    },
    Json,
    Array(Box<Shape>),
    Record(Record),
}

/// A struct, or with its type given, a range.
pub struct Record {
    pub members: Vec<Member>,
    pub keys: Keys,
    /// The position of each field by its [`name_key`]. `None` if the fields are being detected.
    given: Option<HashMap<String, usize>>,
    pub range: Option<Type>,
}

pub struct Member {
    pub name: String,
    pub shape: Shape,
}

impl Record {
    /// A key that was not the one expected. If it is new, it may add a field.
    #[cold]
    pub fn find_key(
        &mut self,
        previous: KeyId,
        tape: &Tape,
        range: Range<usize>,
        context: &mut Context,
    ) -> Result<KeyId, String> {
        let (name, members) = (tape.unescaped(range.clone())?, &mut self.members);
        self.keys.find(previous, (&tape.text[range], &name), || {
            let key = String::from_utf8_lossy(&name);
            if let Some(given) = &self.given {
                let field = given.get(&name_key(&key)).copied();
                if field.is_none() && !context.ignores_unknown {
                    return Err(format!(
                        "the schema has no field {}. Set ignoreUnknownValues to leave it out",
                        shown(&name)
                    ));
                }
                return Ok(field);
            }
            context.fields_added += 1;
            if context.fields_added > MOST_COLUMNS {
                return Err(format!("the records have more than {MOST_COLUMNS} different fields. Give a schema."));
            }
            let name = Some(column_name(&key)).filter(|name| !name.is_empty());
            members.push(Member {
                name: name.unwrap_or_else(|| format!("field_{}", members.len())),
                shape: Shape::guessed(),
            });
            context.has_changed = true;
            Ok(Some(members.len() - 1))
        })
    }
}

impl Shape {
    pub fn guessed() -> Shape {
        Shape { is_guess: true, form: Form::Unknown }
    }

    pub fn given(ty: &Type, context: &Context) -> Shape {
        let record = |fields: &[Field], range| {
            let member = |field: &Field| Member { name: field.name.clone(), shape: Shape::given(&field.ty, context) };
            let key = |(at, field): (usize, &Field)| match field.name.as_str() {
                "" => (name_key(&format!("_field_{}", at + 1)), at),
                name => (name_key(name), at),
            };
            let mut keys = Keys::new();
            // An exact name comes before one that only looks like it.
            for (at, field) in fields.iter().enumerate().filter(|(_, field)| !field.name.contains('\\')) {
                keys.add((field.name.as_bytes(), field.name.as_bytes()), Some(at));
            }
            let given = Some(fields.iter().enumerate().rev().map(key).collect());
            Form::Record(Record { members: fields.iter().map(member).collect(), keys, given, range })
        };
        let form = match ty {
            Type::Json => Form::Json,
            Type::Array(element) => Form::Array(Box::new(Shape::given(element, context))),
            Type::Struct(fields) => record(fields, None),
            Type::Range(bound) => {
                record(&["start", "end"].map(|name| Field::new(name, Type::clone(bound))), Some(ty.clone()))
            }
            _ => Form::Scalar { column: Column::given(ty, &context.spelling), has_wide_integer: false },
        };
        Shape { is_guess: false, form }
    }

    /// `unknown` stands in where there were only NULLs.
    pub fn ty(&self, unknown: &Type) -> Type {
        match &self.form {
            Form::Unknown => unknown.clone(),
            Form::Scalar { column, .. } => column.ty().clone(),
            Form::Json => Type::Json,
            Form::Array(element) => Type::array(element.ty(unknown)),
            Form::Record(Record { range: Some(range), .. }) => range.clone(),
            Form::Record(Record { members, .. }) => {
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
        match &mut self.form {
            Form::Record(Record { members, .. }) if members.is_empty() && !is_root => self.change(Form::Json, context),
            Form::Record(Record { members, .. }) => {
                members.iter_mut().for_each(|member| member.shape.settle_empty_records(false, context))
            }
            Form::Array(element) => element.settle_empty_records(false, context),
            _ => {}
        }
    }

    pub fn collect_columns<'a>(&'a mut self, path: String, found: &mut Vec<(String, &'a mut Column)>) {
        match &mut self.form {
            Form::Scalar { column, .. } => found.push((path, column)),
            Form::Array(element) => element.collect_columns(path, found),
            Form::Record(Record { members, .. }) => {
                for Member { name, shape } in members {
                    shape.collect_columns(if path.is_empty() { name.clone() } else { format!("{path}.{name}") }, found);
                }
            }
            Form::Unknown | Form::Json => {}
        }
    }

    fn change(&mut self, form: Form, context: &mut Context) {
        self.form = form;
        context.has_changed = true;
    }

    /// Widens a detected shape so that it can hold values of these kinds.
    pub fn admit(&mut self, tape: &Tape, ids: &[NodeId], depth: usize, context: &mut Context) {
        if !self.is_guess || matches!(self.form, Form::Json) {
            return;
        }
        let bit = |kind: Kind| 1_u32 << kind as u8;
        let kinds =
            ids.iter().fold(0, |kinds, id| kinds | bit(tape.node(*id).kind)) & !(bit(Kind::Missing) | bit(Kind::Null));
        let has_plain_elements = || {
            let unfit = bit(Kind::Array) | if context.origin == Origin::Parameter { 0 } else { bit(Kind::Null) };
            ids.iter().all(|id| tape.children(*id).all(|(_, item)| bit(item.kind) & unfit == 0))
        };
        let (are_arrays, are_objects) = (kinds == bit(Kind::Array) && has_plain_elements(), kinds == bit(Kind::Object));
        let are_scalars = kinds & (bit(Kind::Array) | bit(Kind::Object)) == 0;
        let form = match &self.form {
            _ if kinds == 0 => return,
            Form::Unknown if are_arrays => Form::Array(Box::new(Shape::guessed())),
            Form::Unknown if are_objects && depth < MOST_DEPTH => {
                Form::Record(Record { members: Vec::new(), keys: Keys::new(), given: None, range: None })
            }
            Form::Unknown | Form::Scalar { .. } if are_scalars && context.origin != Origin::File => {
                return self.admit_natural(tape, ids, context);
            }
            Form::Unknown if are_scalars => {
                Form::Scalar { column: Column::guessed(context.readings.clone()), has_wide_integer: false }
            }
            Form::Scalar { .. } if are_scalars => return,
            Form::Array(_) if are_arrays => return,
            Form::Record(_) if are_objects => return,
            _ => Form::Json,
        };
        self.change(form, context);
    }

    /// JavaScript scalars have types of their own, so their text is not searched for one.
    fn admit_natural(&mut self, tape: &Tape, ids: &[NodeId], context: &mut Context) {
        let (mut common, mut is_wide) = match &self.form {
            Form::Scalar { column, has_wide_integer } => (Some(column.ty().clone()), *has_wide_integer),
            _ => (None, false),
        };
        for id in ids.iter().filter(|id| !tape.node(**id).is_null()) {
            let own = natural_type(tape, *id, context.origin);
            let digits = &tape.text[tape.node(*id).range()];
            is_wide |= own == Type::Int64
                && digits.len() > 15
                && text::parse_int(digits).is_some_and(|value| value.unsigned_abs() > 1 << 53);
            match &common {
                Some(Type::String) => break,
                Some(ty) if *ty == own => {}
                Some(ty) => common = Some(common_type(ty, &own, is_wide)),
                None => common = Some(own),
            }
        }
        match (&mut self.form, common) {
            (Form::Scalar { column, has_wide_integer }, Some(ty)) if ty == *column.ty() => *has_wide_integer = is_wide,
            (_, Some(ty)) => {
                let column = Column::given(&ty, &context.spelling);
                self.change(Form::Scalar { column, has_wide_integer: is_wide }, context);
            }
            (_, None) => {}
        }
    }
}

/// The type that a JavaScript scalar has by itself.
fn natural_type(tape: &Tape, id: NodeId, origin: Origin) -> Type {
    let node = tape.node(id);
    match (node.kind, &tape.text[node.range()]) {
        (Kind::Tagged, _) => tape.tag(id).unwrap_or(Type::String),
        (Kind::Bool, _) => Type::Bool,
        (Kind::Decimal, _) => Type::Float64,
        (Kind::Integer, digits) if digits.len() < 19 || text::parse_int(digits).is_some() => Type::Int64,
        (Kind::Integer, digits) if digits.len() < 30 => Type::Numeric,
        (Kind::Integer, _) => Type::BigNumeric,
        (Kind::Text, text) if origin == Origin::Objects => match text {
            [_, _, _, _, b'-', _, _, b'-', _, _] if text::parse_date(text).is_some() => Type::Date,
            [_, _, b':', _, _, b':', _, _, ..] if matches!(text.len(), 8 | 15) && text::parse_time(text).is_some() => {
                Type::Time
            }
            _ if text.get(10) != Some(&b'T') => Type::String,
            _ if matches!(text.len(), 19 | 26) && text::parse_datetime(text).is_some() => Type::DateTime,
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
