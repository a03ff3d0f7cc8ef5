//! The values in one place of a window's records to a vector. A record's members are dealt out to its fields, and an
//! array's elements are strung together, so that every leaf is read as a column.

use super::cells::{JsonCells, mismatch};
use super::keys::START;
use super::shape::{Context, Form, Origin, Record, Shape};
use super::tape::{Kind, MISSING, NodeId, Tape};
use crate::options::shown;
use crate::text::Window;
use crate::text::cells::{nulls_at, read_column};
use std::borrow::Cow;
use tabquery_columns::{Builder, Data, Lists, NullBuffer, Result, Type, Value, Vector, memory};
use tabquery_functions::{Zone, text};

/// What is wrong with a value, and the names of the fields around it, innermost first.
pub struct Fault {
    pub node: NodeId,
    path: Vec<String>,
    message: String,
}

impl Fault {
    pub fn describe(mut self) -> String {
        self.path.reverse();
        if self.path.is_empty() { self.message } else { format!("field {}: {}", self.path.join("."), self.message) }
    }
}

pub struct Reading<'a> {
    pub window: Window<'a>,
    pub tape: &'a Tape<'a>,
    pub context: &'a mut Context,
    /// The vectors hold arbitrary values in their place.
    pub faults: Vec<Fault>,
}

impl Reading<'_> {
    /// `depth` counts the records around the values.
    pub fn vector(&mut self, shape: &mut Shape, ids: &[NodeId], depth: usize) -> Result<Vector> {
        memory::reserve(32 * ids.len() as u64)?;
        shape.admit(self.tape, ids, depth, self.context);
        let is_guess = shape.is_guess;
        let (vector, kind) = match &mut shape.form {
            Form::Unknown => return Ok(Vector::null(&self.context.unknown_type(), ids.len())),
            Form::Json => return Ok(self.values(&Type::Json, ids, &|reading, _, id| reading.json(id, is_guess))),
            Form::Scalar { column, .. } => {
                let cells = JsonCells { window: self.window, tape: self.tape, ids, spelling: &self.context.spelling };
                let mut misfits = Vec::new();
                let vector = read_column(&cells, column, &mut misfits);
                self.context.has_changed |= std::mem::take(&mut column.has_changed);
                misfits.into_iter().for_each(|misfit| self.fault(ids[misfit.row], misfit.fault));
                return Ok(vector);
            }
            Form::Array(element) => (self.lists(element, ids, depth)?, Kind::Array),
            Form::Record(record) => {
                let bounds = self.structs(record, ids, depth)?;
                if let Some(ty) = &record.range {
                    return Ok(self.values(ty, ids, &|reading, row, id| reading.range(ty, id, bounds.value(row))));
                }
                (bounds, Kind::Object)
            }
        };
        for id in ids {
            let node = self.tape.node(*id);
            if node.kind != kind && !node.is_null() {
                self.fault(*id, mismatch(self.tape, *id, &shape.ty(&Type::String)));
            }
        }
        Ok(vector)
    }

    #[cold]
    fn fault(&mut self, node: NodeId, message: String) {
        self.faults.push(Fault { node, path: Vec::new(), message });
    }

    fn nulls_unless(&self, kind: Kind, ids: &[NodeId]) -> Option<NullBuffer> {
        let others = ids.iter().zip(0..).filter(|(id, _)| self.tape.node(**id).kind != kind);
        nulls_at(&others.map(|(_, row)| row).collect::<Vec<_>>(), ids.len())
    }

    fn lists(&mut self, element: &mut Shape, ids: &[NodeId], depth: usize) -> Result<Vector> {
        let (tape, mut offsets, mut items) = (self.tape, vec![0], Vec::new());
        for id in ids {
            for (item, node) in tape.children(*id).filter(|_| tape.node(*id).kind == Kind::Array) {
                items.push(item);
                let is_value = self.context.origin == Origin::File && matches!(element.form, Form::Json);
                if node.is_null() && self.context.origin != Origin::Parameter && !is_value {
                    self.fault(item, "an array cannot have a null element".into());
                }
            }
            offsets.push(items.len() as u32);
        }
        let lists = Lists::new(offsets, self.vector(element, &items, depth)?);
        Ok(Vector::new(Data::List(lists), self.nulls_unless(Kind::Array, ids)))
    }

    fn structs(&mut self, record: &mut Record, ids: &[NodeId], depth: usize) -> Result<Vector> {
        let (dealt, mut fields) = (self.deal(record, ids)?, Vec::new());
        for (at, member) in record.members.iter_mut().enumerate() {
            let earlier_faults = self.faults.len();
            fields.push(self.vector(&mut member.shape, &dealt[at * ids.len()..][..ids.len()], depth + 1)?);
            self.faults[earlier_faults..].iter_mut().for_each(|fault| fault.path.push(member.name.clone()));
        }
        Ok(Vector::structure(ids.len(), fields, self.nulls_unless(Kind::Object, ids)))
    }

    /// The values of the first field in each object, then those of the second, and so on.
    #[inline(never)]
    fn deal(&mut self, record: &mut Record, ids: &[NodeId]) -> Result<Vec<NodeId>> {
        let (tape, mut dealt) = (self.tape, Vec::new());
        let make_room = |dealt: &mut Vec<NodeId>, fields: usize| {
            let length = fields as u64 * ids.len() as u64;
            if length > dealt.capacity() as u64 {
                memory::reserve(2 * length * size_of::<NodeId>() as u64)?;
            }
            dealt.resize(length as usize, MISSING);
            Result::<()>::Ok(())
        };
        make_room(&mut dealt, record.members.len())?;
        for (row, id) in ids.iter().enumerate().filter(|(_, id)| tape.node(**id).kind == Kind::Object) {
            let mut key = START;
            for (child, node) in tape.children(*id) {
                key = match record.keys.expected(key, tape.text, node.key()) {
                    Some(key) => key,
                    None => match record.find_key(key, tape, node.key(), self.context) {
                        Ok(key) => make_room(&mut dealt, record.members.len()).map(|()| key)?,
                        Err(message) => {
                            self.fault(child, message);
                            break;
                        }
                    },
                };
                if let Some(field) = record.keys.field(key)
                    && std::mem::replace(&mut dealt[field * ids.len() + row], child) != MISSING
                {
                    self.fault(child, format!("the key {} appears twice", shown(&tape.text[node.key()])));
                }
            }
        }
        Ok(dealt)
    }

    /// For the types that have no loop of their own. `read` is given a row and its node.
    fn values(&mut self, ty: &Type, ids: &[NodeId], read: ReadValue) -> Vector {
        let mut builder = Builder::new(ty);
        for (row, id) in ids.iter().enumerate() {
            builder.push(&read(self, row, *id).unwrap_or_else(|message| {
                self.fault(*id, message);
                Value::Null
            }));
        }
        builder.finish()
    }

    fn json(&self, id: NodeId, is_guess: bool) -> Result<Value, String> {
        let (node, raw, is_file) = (self.tape.node(id), self.tape.raw(id), self.context.origin == Origin::File);
        let json = match node.kind {
            Kind::Null if is_file && !is_guess => raw.into(),
            Kind::Missing | Kind::Null => return Ok(Value::Null),
            // A result gives a JSON value as its text.
            Kind::Text | Kind::Escaped if !is_file && !is_guess => Cow::from(self.tape.unescaped(node.range())?),
            _ if !is_file && memchr::memmem::find(raw, b"{\"\\u0000").is_some() => {
                return Err("a Date, Uint8Array or non-finite number is mixed with values of another kind".into());
            }
            _ => raw.into(),
        };
        text::parse_value(&Type::Json, &json, &Zone::utc()).map_err(|error| error.message().to_string())
    }

    /// A range is an object of its `bounds`, or text.
    fn range(&self, ty: &Type, id: NodeId, bounds: Value) -> Result<Value, String> {
        let node = self.tape.node(id);
        let range = match node.kind {
            Kind::Missing | Kind::Null => Some(Value::Null),
            Kind::Text | Kind::Escaped => text::parse_value(ty, &self.tape.unescaped(node.range())?, &Zone::utc()).ok(),
            Kind::Object if matches!(bounds.items(), [Value::Int(start), Value::Int(end)] if start >= end) => None,
            Kind::Object => Some(bounds),
            _ => None,
        };
        range.ok_or_else(|| mismatch(self.tape, id, ty))
    }
}

type ReadValue<'a> = &'a dyn Fn(&Reading, usize, NodeId) -> Result<Value, String>;
