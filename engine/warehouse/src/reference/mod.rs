//! What the engine says of itself: its functions and its optimizer rules.

#[cfg(test)]
mod extremes;
#[cfg(test)]
mod page;

use crate::request::to_json;
use serde_json::{Value, json};
use tabquery_aggregates::{Kind, kind_of};
use tabquery_columns::Result;
use tabquery_functions::{Page, Section};

fn sections() -> Vec<Section> {
    [tabquery_functions::reference(), tabquery_aggregates::reference()].concat()
}

/// A declared signature as a call, such as `DIV(INT64, INT64) -> INT64`.
fn as_call(name: &str, signature: &str) -> String {
    let (parameters, result) = signature.rsplit_once("-> ").unwrap_or((signature, ""));
    format!("{name}({}) -> {result}", parameters.trim())
}

fn describe(family: &str, page: &Page) -> Value {
    let name = page.names[0];
    let kind = match kind_of(name) {
        Some(Kind::Aggregate) => "aggregate",
        Some(Kind::Window) => "window",
        None if family == "Operators" => "operator",
        None => "scalar",
    };
    let signatures: Value = page.signatures.iter().map(|signature| as_call(name, signature)).collect();
    let examples: Value = page.examples.iter().map(|(sql, value)| json!({ "sql": sql, "value": value })).collect();
    json!({
        "name": name, "aliases": page.names[1..], "family": family, "kind": kind,
        "doc": page.doc, "signatures": signatures, "examples": examples,
    })
}

pub fn functions() -> Result<String> {
    let sections = sections();
    let described = sections.iter().flat_map(|section| section.pages.iter().map(|page| describe(section.title, page)));
    to_json(&described.collect::<Value>())
}

pub fn rules() -> Result<String> {
    let optional = tabquery_optimizer::rules().filter(|rule| !rule.required);
    to_json(&optional.map(|rule| json!({ "name": rule.name, "why": rule.why })).collect::<Value>())
}
