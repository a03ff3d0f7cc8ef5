//! Runs the examples in every function's declaration, and keeps docs/functions.md in step with the
//! declarations. `UPDATE_GOLDEN=1 cargo test` rewrites that page.

use super::sections;
use crate::golden::Runner;
use std::fmt::Write;
use tabquery_functions::{KEYWORD_SETS, Page};

const PATH: &str = "../../docs/functions.md";

const INTRODUCTION: &str = "\
# Functions and operators

This page is generated from the functions' declarations, and every example on it runs as a test. To
change it, change a declaration and run `UPDATE_GOLDEN=1 cargo test -p tabquery-warehouse`.

A scalar function gives NULL when an argument is NULL, unless its entry says otherwise. With the
prefix `SAFE.`, it gives NULL in place of its own errors. Examples show values as `FORMAT('%T', …)`
does. Geography, ML, AI, encryption, search and collation functions are refused as `unsupported`.

| In a signature | Meaning |
|---|---|
| `A\\|B` | Either the first choice everywhere in the signature, or the second everywhere |
| `A?`, `A...` | Optional; repeated any number of times |
| `name: A`, `name => A` | May be given as `name => value`; must be |
| `T`, `U` | Any type, the same wherever it appears |
| `ORDERED`, `EQUATABLE`, `GROUPABLE` | Like `T`, for types that have `<`, `=` or GROUP BY |
| `ANY`, `PRINTABLE` | Any type; any type but BYTES that casts to STRING |
| `INT64, …_STEP` | Written `INTERVAL n part` |

| Set of keywords | Members |
|---|---|
";

fn members(set: &str) -> String {
    match KEYWORD_SETS.iter().find(|(name, _)| *name == set) {
        Some((_, listed)) => listed.split(' ').map(members).collect::<Vec<_>>().join(", "),
        None => set.to_string(),
    }
}

fn entry(page: &Page) -> String {
    let names: Vec<String> = page.names.iter().map(|name| format!("`{name}`")).collect();
    let signatures = page.signatures.iter().map(|signature| {
        let (parameters, result) = signature.rsplit_once("-> ").unwrap();
        format!("({}) -> {result}\n", parameters.trim())
    });
    let examples = page.examples.iter().map(|(sql, value)| format!("\n{sql}  -- {value}"));
    let (signatures, examples): (String, String) = (signatures.collect(), examples.collect());
    format!("\n### {}\n\n{}\n\n```sql\n{signatures}{examples}\n```\n", names.join(", "), page.doc)
}

fn markdown() -> String {
    let mut text = INTRODUCTION.to_string();
    KEYWORD_SETS.iter().for_each(|(set, _)| writeln!(text, "| `{set}` | {} |", members(set)).unwrap());
    let link = |title: &str| format!("[{title}](#{})", title.to_lowercase().replace(' ', "-"));
    let links: Vec<String> = sections().iter().map(|section| link(section.title)).collect();
    writeln!(text, "\nFamilies: {}.", links.join(", ")).unwrap();
    for section in sections() {
        writeln!(text, "\n## {}", section.title).unwrap();
        text.extend(section.pages.iter().map(entry));
    }
    text
}

#[test]
fn the_reference_page_is_current() {
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(PATH, markdown()).unwrap();
    }
    let is_current = std::fs::read_to_string(PATH).is_ok_and(|text| text == markdown());
    assert!(is_current, "docs/functions.md is stale: run UPDATE_GOLDEN=1 cargo test -p tabquery-warehouse");
}

#[test]
fn examples_give_their_values() {
    let (runner, mut failures) = (Runner::new(), String::new());
    for page in sections().iter().flat_map(|section| &section.pages) {
        assert!(!page.examples.is_empty(), "{} has no example", page.names[0]);
        for (sql, expected) in page.examples {
            let actual = runner.value(&format!("SELECT FORMAT('%T', {sql})"));
            let is_right = match (&actual, expected.strip_prefix("error: ")) {
                (Ok(value), None) => value.as_str() == Some(expected),
                (Err(error), Some(part)) => error.message().contains(part),
                _ => false,
            };
            if !is_right {
                let actual = actual.map_or_else(|error| error.to_string(), |value| value.as_str().unwrap().into());
                writeln!(failures, "{sql}\n  expected {expected}\n  but got  {actual}").unwrap();
            }
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}
