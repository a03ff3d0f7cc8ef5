//! Fits batches that have a schema of their own to another schema. Columns and fields are matched by name, missing
//! ones are NULL, and a type changes only where that loses nothing that the user would miss.

use crate::names::name_key;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use tabquery_columns::{Batch, Data, Error, Field, Lists, MICROS_PER_DAY, Result, Type, Value, Vector};
use tabquery_functions::{Environment, Kernel, Zone, civil, coercion, resolve_cast};

pub fn cast(vector: &Vector, from: &Type, to: &Type) -> Result<Vector> {
    if vector.is_empty() {
        return Ok(Vector::from_values(to, []));
    }
    if *to == Type::Json {
        let parse = |value: Value| {
            value.as_bytes().map(|text| tabquery_functions::text::parse_value(to, text, &Zone::utc())).transpose()
        };
        let values: Vec<Value> =
            vector.values().map(|value| Ok(parse(value)?.unwrap_or_default())).collect::<Result<_>>()?;
        return Ok(Vector::from_values(to, &values));
    }
    let mut kernel = resolve_cast(from, to, 0)?.kernel(&Environment::new(Zone::utc(), 0, 0));
    let result = kernel.run(std::slice::from_ref(vector), vector.len())?;
    result.check().map_err(|error| Error::invalid(error.message()))?;
    Ok(result)
}

/// Reads text as `CAST(text AS ty FORMAT format)` does.
pub struct FormatCast {
    kernel: RefCell<Box<dyn Kernel>>,
    format: Vector,
}

impl FormatCast {
    pub fn new(ty: &Type, format: &str, zone: &Rc<Zone>) -> Result<FormatCast> {
        if format.contains('%') {
            return Err(Error::invalid(format!(
                "Write the format '{format}' as for CAST, such as DD/MM/YYYY HH24:MI:SS"
            )));
        }
        // A format that leaves out the century or the year takes them from this moment.
        let in_2000 = civil::days_of(2000, 1, 1) * MICROS_PER_DAY;
        let kernel = resolve_cast(&Type::String, ty, 1)?.kernel(&Environment::new(zone.clone(), in_2000, 0));
        Ok(FormatCast { kernel: RefCell::new(kernel), format: Vector::constant(&Type::String, &format.into(), 1) })
    }

    pub fn read(&self, text: &[u8]) -> Option<Value> {
        let arguments = [Vector::from_values(&Type::String, [&text.into()]), self.format.clone()];
        Some(self.kernel.borrow_mut().run(&arguments, 1).ok()?.value(0)).filter(|value| !value.is_null())
    }
}

/// How one vector becomes another.
enum Step {
    Keep,
    Cast(Type, Type),
    Elements(Box<Step>),
    Fields(Vec<Filling>),
}

enum Filling {
    From(usize, Step),
    Null(Type),
}

pub struct Conformer {
    targets: Vec<Field>,
    fillings: Vec<Filling>,
}

fn match_fields(sources: &[Field], targets: &[Field], path: &str, ignores_unknown: bool) -> Result<Vec<Filling>> {
    let mut unmatched: HashMap<String, usize> = sources.iter().map(|field| name_key(&field.name)).zip(0..).collect();
    let mut fillings = Vec::new();
    for target in targets {
        fillings.push(match unmatched.remove(&name_key(&target.name)) {
            Some(at) => Filling::From(
                at,
                step(&sources[at].ty, &target.ty, &format!("{path}{}", target.name), ignores_unknown)?,
            ),
            None => Filling::Null(target.ty.clone()),
        });
    }
    match unmatched.into_values().min().filter(|_| !ignores_unknown) {
        Some(at) => Err(Error::invalid(format!(
            "Provided Schema does not match Table. Cannot add fields (field: {path}{}). Set ignoreUnknownValues to \
             leave it out, or allow field addition in schemaUpdateOptions.",
            sources[at].name
        ))),
        None => Ok(fillings),
    }
}

fn step(from: &Type, to: &Type, path: &str, ignores_unknown: bool) -> Result<Step> {
    use Type::*;
    Ok(match (from, to) {
        _ if from == to => Step::Keep,
        (Array(from), Array(to)) => Step::Elements(Box::new(step(from, to, path, ignores_unknown)?)),
        (Struct(from), Struct(to)) => Step::Fields(match_fields(from, to, &format!("{path}."), ignores_unknown)?),
        (Int64 | Numeric | BigNumeric, Float64)
        | (Int64 | Numeric, Numeric | BigNumeric)
        | (Date | DateTime | Timestamp, DateTime | Timestamp)
        | (String, Json) => Step::Cast(from.clone(), to.clone()),
        (String, _) | (_, String) if coercion::can_cast(from, to) => Step::Cast(from.clone(), to.clone()),
        _ => {
            let message =
                format!("Provided Schema does not match Table. Field {path} has changed type from {to} to {from}");
            return Err(Error::invalid(message));
        }
    })
}

fn fill(fillings: &[Filling], rows: usize, source: &dyn Fn(usize) -> Vector) -> Result<Vec<Vector>> {
    let fill = |filling: &Filling| match filling {
        Filling::From(at, step) => step.apply(source(*at)),
        Filling::Null(ty) => Ok(Vector::null(ty, rows)),
    };
    fillings.iter().map(fill).collect()
}

impl Step {
    fn apply(&self, vector: Vector) -> Result<Vector> {
        match self {
            Step::Keep => Ok(vector),
            Step::Cast(from, to) => cast(&vector, from, to),
            Step::Elements(step) => {
                let flat = vector.flatten();
                let mut offsets = vec![0];
                flat.lists().ranges.extend_offsets(&mut offsets);
                let elements = step.apply(flat.lists().used_elements())?;
                Ok(Vector::new(Data::List(Lists::new(offsets, elements)), flat.nulls().cloned()))
            }
            Step::Fields(fillings) => {
                let fields = fill(fillings, vector.len(), &|at| vector.field(at))?;
                Ok(Vector::structure(vector.len(), fields, vector.logical_nulls()))
            }
        }
    }
}

impl Conformer {
    pub fn new(sources: &[Field], targets: &[Field], ignores_unknown: bool) -> Result<Conformer> {
        Ok(Conformer { fillings: match_fields(sources, targets, "", ignores_unknown)?, targets: targets.to_vec() })
    }

    pub fn apply(&self, batch: &Batch) -> Result<Batch> {
        Ok(Batch::new(batch.rows, fill(&self.fillings, batch.rows, &|at| batch.columns[at].clone())?))
    }

    pub(crate) fn targets(&self) -> &[Field] {
        &self.targets
    }

    pub(crate) fn uses(&self, source: usize) -> bool {
        self.fillings.iter().any(|filling| matches!(filling, Filling::From(at, _) if *at == source))
    }

    /// The source column that fills `target` as it is, if one does.
    pub(crate) fn unchanged_source(&self, target: usize) -> Option<usize> {
        if let Filling::From(at, Step::Keep) = self.fillings.get(target)? { Some(*at) } else { None }
    }
}
