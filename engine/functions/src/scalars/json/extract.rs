//! Functions that look into JSON. A STRING is read only as far as the value asked for, and is never
//! an error: malformed text gives NULL.

use crate::json::path::{self, Dialect, Mode, Path, Step};
use crate::json::{Numbers, encode, rewrite, scan};
use crate::scalars::prelude::*;
use crate::text::lossy;
use std::collections::BTreeSet;
use std::rc::Rc;

const QUERY: &str = "STRING|JSON, STRING -> STRING|JSON";
const VALUE: &str = "STRING|JSON, STRING? -> STRING";
const QUERY_ARRAY: &str = "STRING|JSON, STRING? -> ARRAY<STRING|JSON>";
const VALUE_ARRAY: &str = "STRING|JSON, STRING? -> ARRAY<STRING>";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["JSON_VALUE"],
        doc: "The string, number or boolean at a JSONPath, as plain text. NULL for any other value.",
        examples: &[
            (r#"JSON_VALUE('{"a.b": [1, "x"]}', '$."a.b"[1]')"#, r#""x""#),
            (r#"JSON_VALUE(JSON '{"a": [1]}', '$.a')"#, "NULL"),
        ],
        overloads: &[fallible(VALUE, value)],
    },
    Scalar {
        names: &["JSON_QUERY"],
        doc: "The value at a JSONPath, as JSON. On a JSON value, a path that starts with `lax` looks into arrays.",
        examples: &[
            (r#"JSON_QUERY('{"a": {"z": 1, "b": [2, 3]}}', '$.a')"#, r#"'{"z":1,"b":[2,3]}'"#),
            (r#"JSON_QUERY(JSON '[{"n": 1}, {"n": 2}]', 'lax $.n')"#, "JSON '[1,2]'"),
        ],
        overloads: &[fallible(QUERY, query)],
    },
    Scalar {
        names: &["JSON_VALUE_ARRAY"],
        doc: "JSON_VALUE of each element of the array at a JSONPath. NULL if one is an array or object.",
        examples: &[(r#"JSON_VALUE_ARRAY('["a", 1, null]')"#, r#"["a", "1", NULL]"#)],
        overloads: &[fallible(VALUE_ARRAY, value_array)],
    },
    Scalar {
        names: &["JSON_QUERY_ARRAY"],
        doc: "The elements of the array at a JSONPath, each as JSON.",
        examples: &[(r#"JSON_QUERY_ARRAY(JSON '{"a": [1, [2]]}', '$.a')"#, "[JSON '1', JSON '[2]']")],
        overloads: &[fallible(QUERY_ARRAY, query_array)],
    },
    Scalar {
        names: &["JSON_EXTRACT_SCALAR"],
        doc: "The older JSON_VALUE, whose paths quote keys as `['a.b']`.",
        examples: &[(r#"JSON_EXTRACT_SCALAR('{"a.b": true}', "$['a.b']")"#, r#""true""#)],
        overloads: &[fallible(VALUE, value)],
    },
    Scalar {
        names: &["JSON_EXTRACT"],
        doc: "The older JSON_QUERY.",
        examples: &[
            (r#"JSON_EXTRACT('{"a": null}', '$.a')"#, "NULL"),
            ("JSON_EXTRACT('[]', '$[*]')", "error: Unsupported operator"),
        ],
        overloads: &[fallible(QUERY, query)],
    },
    Scalar {
        names: &["JSON_EXTRACT_STRING_ARRAY"],
        doc: "The older JSON_VALUE_ARRAY.",
        examples: &[("JSON_EXTRACT_STRING_ARRAY('[1, {}]')", "NULL")],
        overloads: &[fallible(VALUE_ARRAY, value_array)],
    },
    Scalar {
        names: &["JSON_EXTRACT_ARRAY"],
        doc: "The older JSON_QUERY_ARRAY.",
        examples: &[(r#"JSON_EXTRACT_ARRAY('["a", null]')"#, r#"['"a"', "null"]"#)],
        overloads: &[fallible(QUERY_ARRAY, query_array)],
    },
    Scalar {
        names: &["JSON_FLATTEN"],
        doc: "The values in an array and in the arrays directly within it, to any depth.",
        examples: &[("JSON_FLATTEN(JSON '[1, [[2]], []]')", "[JSON '1', JSON '2']")],
        overloads: &[total("JSON -> ARRAY<JSON>", |call| {
            call.slice_lists(|row, output| {
                Mode::LaxRecursive.unwrap(row.bytes(0), &mut |value| output.push_slice(value));
                Ok(true)
            })
        })],
    },
    Scalar {
        names: &["JSON_KEYS"],
        doc: "The paths of all keys, to an optional depth. The modes `lax` and `lax recursive` look into arrays.",
        examples: &[(r#"JSON_KEYS(JSON '{"a": [{"b": 1}], "c.d": 2}', mode => 'lax')"#, r#"['"c.d"', "a", "a.b"]"#)],
        overloads: &[fallible("JSON, max_depth: INT64?, mode => STRING? -> ARRAY<STRING>", keys)],
    },
    Scalar {
        names: &["JSON_TYPE"],
        doc: "One of `object`, `array`, `string`, `number`, `boolean` and `null`.",
        examples: &[("JSON_TYPE(JSON '-1.5')", r#""number""#)],
        overloads: &[total("JSON -> STRING", |call| call.write(|row, out| out.extend(kind(row.bytes(0)).bytes())))],
    },
];

fn kind(json: &[u8]) -> &'static str {
    match json.first() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    }
}

#[inline]
fn path_of(row: &Row) -> Result<Rc<Path>> {
    row.compiled(1, |text| {
        let dialect = match (row.call.name, row.call.result) {
            (name, _) if name.starts_with("JSON_EXTRACT") => Dialect::Legacy,
            ("JSON_QUERY", Type::Json) => Dialect::WithModes,
            _ => Dialect::Standard,
        };
        Path::parse(text, dialect)
    })
}

/// The value at the path, which is the root if there is none.
#[inline]
fn target<'a>(row: &Row<'a>) -> Result<Option<&'a [u8]>> {
    Ok(if row.has(1) { path::find(row.bytes(0), &path_of(row)?.steps) } else { path::find(row.bytes(0), &[]) })
}

fn value(call: &Call) -> Result<Vector> {
    call.texts(|row, out| {
        Ok(target(row)?.and_then(scan::scalar).map(|text| match text {
            std::borrow::Cow::Borrowed(part) => row.append_part(part, out),
            unescaped => out.extend_from_slice(&unescaped),
        }))
    })
}

/// Copies a part of the first argument, which needs checking and compacting unless it is a JSON value.
fn copy(row: &Row, part: &[u8], out: &mut Vec<u8>) -> Option<()> {
    if matches!(row.call.types[0], Type::String) {
        return rewrite(out, part, Numbers::Verbatim).ok();
    }
    row.append_part(part, out);
    Some(())
}

fn query(call: &Call) -> Result<Vector> {
    let is_json = *call.result == Type::Json;
    call.texts(|row, out| {
        let path = path_of(row)?;
        if path.mode == Mode::Strict {
            return Ok(target(row)?
                .filter(|found| is_json || *found != b"null")
                .and_then(|found| copy(row, found, out)));
        }
        let found = path.find_all(row.bytes(0));
        let mut item = |out: &mut Vec<u8>, at: usize| {
            row.append_part(found[at], out);
            Ok(())
        };
        encode::write_list(out, b"[]", found.len(), &mut item).map(Some)
    })
}

/// An array with what `write` makes of each element: `None` for a NULL array, and false for a NULL element.
fn each_element(call: &Call, write: fn(&Row, &[u8], &mut Vec<u8>) -> Option<bool>) -> Result<Vector> {
    let mut scratch = Vec::new();
    call.lists(|row, output| {
        scratch.clear();
        let is_valid =
            |array: &&[u8]| call.types[0] == Type::Json || rewrite(&mut scratch, array, Numbers::Verbatim).is_ok();
        let Some(array) = target(row)?.filter(|found| found.starts_with(b"[")).filter(is_valid) else {
            return Ok(false);
        };
        for element in scan::elements(array) {
            match write(row, element, output.text()) {
                Some(true) => output.push(()),
                Some(false) => output.push_null(&Type::String),
                None => return Ok(false),
            }
        }
        Ok(true)
    })
}

fn query_array(call: &Call) -> Result<Vector> {
    each_element(call, |row, element, out| copy(row, element, out).map(|()| true))
}

fn value_array(call: &Call) -> Result<Vector> {
    each_element(call, |_, element, out| match element {
        b"null" => Some(false),
        _ => scan::scalar(element).map(|text| out.extend_from_slice(&text)).map(|()| true),
    })
}

pub fn subscript(call: &Call) -> Result<Vector> {
    call.slices(|row| match call.types[1] {
        Type::String => Ok(path::child(row.bytes(0), &*row.compiled(1, |key| Ok(Step::Key(key.to_vec())))?)),
        _ => Ok(usize::try_from(row.int(1)).ok().and_then(|index| path::child(row.bytes(0), &Step::Index(index)))),
    })
}

fn keys(call: &Call) -> Result<Vector> {
    let (depth_at, mode_at) = (call.position("max_depth"), call.position("mode"));
    call.strict_in(1).lists(false, |row, output| {
        let depth = if row.has(depth_at) && row.is_null(depth_at) { i64::MAX } else { row.int_or(depth_at, i64::MAX) };
        if depth < 1 {
            fail!("max_depth must be positive.");
        } else if row.has(mode_at) && row.is_null(mode_at) {
            return Ok(false);
        }
        let mode =
            Mode::parse(row.bytes_or(mode_at, b"")).ok_or_else(|| Error::query("Invalid JSON mode specified"))?;
        let (mut found, mut pending) = (BTreeSet::new(), vec![(String::new(), row.bytes(0), depth)]);
        while let Some((prefix, value, depth)) = pending.pop() {
            let mut objects = Vec::new();
            mode.unwrap(value, &mut |object| objects.push(object));
            for (key, inner) in objects.into_iter().flat_map(scan::members) {
                let path = prefix.clone() + &path_key(&lossy(&scan::unquote(key).unwrap_or_default()));
                tabquery_columns::memory::reserve(path.len() as u64)?;
                pending.extend((depth > 1).then(|| (format!("{path}."), inner, depth - 1)));
                found.insert(path);
            }
        }
        for path in found {
            output.text().extend_from_slice(path.as_bytes());
            output.push(());
        }
        Ok(true)
    })
}

fn path_key(key: &str) -> String {
    let is_plain = key.chars().all(|character| character.is_alphanumeric() || "_-: ".contains(character));
    if is_plain { key.to_string() } else { format!("\"{}\"", key.replace('"', "\\\"")) }
}
