//! The declarations, a family to a file. Listing one in its family's slice registers it.

mod approximate;
mod collecting;
mod counting;
mod extremes;
mod navigation;
mod numbering;
mod percentile;
mod quantiles;
mod statistics;
mod string_extremes;
mod sums;

pub(crate) use collecting::empty_as_null;
pub(crate) use extremes::first_value;
pub(crate) use navigation::first_in_frames;
pub(crate) use sums::summing;

use crate::declaration::Declaration;
use crate::{Function, Kind};
use std::rc::Rc;
use tabquery_columns::{Error, Result, Type, fail};
use tabquery_functions::{Argument, Page, Resolved, Section, resolve_signature};

mod prelude {
    pub(crate) use crate::declaration::{Body, Clause, Declaration, Function, Nulls};
    pub(crate) use crate::fold::{Accumulator, Fold, folding};
    pub(crate) use tabquery_columns::{Error, Result, ScalarBuffer, Type, Value, Vector, fail};

    /// The slots of a fixed-width argument in any encoding.
    pub(crate) fn slots<T: tabquery_columns::Native>(argument: &Vector) -> Result<ScalarBuffer<T>> {
        T::unwrap(argument.flatten().data()).cloned().ok_or_else(|| Error::internal("an argument has the wrong layout"))
    }
}

const FAMILIES: &[(&str, &[&[Declaration]])] = &[
    ("Aggregate", &[counting::ALL, sums::ALL, extremes::ALL, collecting::ALL]),
    ("Statistical aggregate", &[statistics::ALL]),
    ("Approximate aggregate", &[approximate::ALL, quantiles::ALL]),
    ("Numbering", &[numbering::ALL]),
    ("Navigation", &[navigation::ALL, percentile::ALL]),
];

fn members(family: &'static [&'static [Declaration]]) -> impl Iterator<Item = &'static Declaration> {
    family.iter().copied().flatten()
}

fn declarations() -> impl Iterator<Item = &'static Declaration> {
    FAMILIES.iter().flat_map(|(_, family)| members(family))
}

fn find(name: &str) -> Option<&'static Declaration> {
    declarations().find(|each| each.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    declarations().flat_map(|each| each.names).copied()
}

pub fn kind_of(name: &str) -> Option<Kind> {
    find(name).map(Declaration::kind)
}

/// `COUNT(*)` has no arguments.
pub fn resolve(name: &str, arguments: &[Argument]) -> Result<Function> {
    let declaration =
        find(name).ok_or_else(|| Error::query(format!("Function not found: {name}")).suggest(name, names()))?;
    let kind = if declaration.kind() == Kind::Window { "analytic" } else { "aggregate" };
    if declaration.names[0] == "ARRAY_AGG"
        && let [array] = arguments
        && array.ty.element().is_some()
    {
        fail!("The argument to ARRAY_AGG must not be an array type but was {}", array.ty);
    }
    let resolved =
        resolve_signature(&format!("{kind} function {}", name.to_uppercase()), declaration.signatures, arguments)?;
    Ok(Function { declaration, resolved: Rc::new(resolved) })
}

/// The value of a group's only row, for scalar subqueries. A group of more rows fails.
pub fn single_value(ty: &Type) -> Function {
    let resolved = Resolved { overload: 0, parameters: vec![ty.clone()], labels: vec![""], result: ty.clone() };
    Function { declaration: &extremes::SINGLE_VALUE, resolved: Rc::new(resolved) }
}

pub fn reference() -> Vec<Section> {
    let page = |each: &Declaration| Page {
        names: each.names,
        doc: each.doc,
        signatures: each.signatures.to_vec(),
        examples: each.examples,
    };
    FAMILIES.iter().map(|(title, family)| Section { title, pages: members(family).map(page).collect() }).collect()
}
