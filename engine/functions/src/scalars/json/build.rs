//! Functions that make JSON values, and changed copies of them.

use super::convert::write_json;
use crate::json::edit::{self, Stripping};
use crate::json::encode::{self, Style};
use crate::json::path::{Dialect, Path, Step};
use crate::json::{check_depth, write_object, write_string};
use crate::scalars::prelude::*;
use std::rc::Rc;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["JSON_ARRAY"],
        doc: "A JSON array of the arguments.",
        examples: &[("JSON_ARRAY(1, 'a', NULL, [TRUE])", r#"JSON '[1,"a",null,[true]]'"#)],
        overloads: &[fallible("ANY... -> JSON", |call| {
            build(call, |row, out| {
                encode::write_list(out, b"[]", row.count(), &mut |out, at| write_json(out, row, at, Style::Rounded))
            })
        })],
    },
    Scalar {
        names: &["JSON_OBJECT"],
        doc: "A JSON object from keys and values in turn, or from an array of each. The first of equal keys wins.",
        examples: &[
            ("JSON_OBJECT('b', 1, 'a', NULL, 'b', 2)", r#"JSON '{"a":null,"b":1}'"#),
            ("JSON_OBJECT(['a'], [1.5])", r#"JSON '{"a":1.5}'"#),
        ],
        overloads: &[
            fallible("STRING..., ANY... -> JSON", |call| {
                build(call, |row, out| {
                    write_object(out, row.count() / 2, &mut |out, at| {
                        write_key(out, row.locate(2 * at))?;
                        write_json(out, row, 2 * at + 1, Style::Rounded)
                    })
                })
            }),
            fallible("ARRAY<STRING>, ARRAY<T> -> JSON", |call| build(call, object_of_arrays)),
        ],
    },
    Scalar {
        names: &["JSON_SET"],
        doc: "Puts a value at each path, making what is missing on the way unless `create_if_missing` is FALSE.",
        examples: &[(
            r#"JSON_SET(JSON '{"c": 1}', '$.b[1].d', 2, '$.c.x', 3)"#,
            r#"JSON '{"b":[null,{"d":2}],"c":1}'"#,
        )],
        overloads: &[fallible("JSON, STRING, ANY, STRING..., ANY..., create_if_missing => BOOL? -> JSON", |call| {
            edit_pairs(call, |json, steps, row, at, creates| {
                edit::set(json, steps, values(row, at, false)?.concat(), creates)
            })
        })],
    },
    Scalar {
        names: &["JSON_REMOVE"],
        doc: "Removes the value at each path in turn.",
        examples: &[("JSON_REMOVE(JSON '[1, 2, 3]', '$[0]', '$[0]', '$.a')", "JSON '[3]'")],
        overloads: &[fallible("JSON, STRING, STRING... -> JSON", |call| {
            edit_each(call, (1..call.args.len()).collect(), &|json, steps, _, _| match steps.split_last() {
                Some((last, steps)) => Ok(edit::remove(json, steps, last)),
                None => fail!("The JSONPath cannot be '$'"),
            })
        })],
    },
    Scalar {
        names: &["JSON_ARRAY_APPEND"],
        doc: "Adds a value to the end of the array at each path. An ARRAY adds each of its elements by default.",
        examples: &[("JSON_ARRAY_APPEND(JSON '[1]', '$', [2, 3])", "JSON '[1,2,3]'")],
        overloads: &[fallible("JSON, STRING, ANY, STRING..., ANY..., append_each_element => BOOL? -> JSON", |call| {
            edit_pairs(call, |json, steps, row, at, spreads| {
                edit::insert(json, steps, None, &values(row, at, spreads)?)
            })
        })],
    },
    Scalar {
        names: &["JSON_ARRAY_INSERT"],
        doc: "Puts a value into an array at the index that ends each path. An ARRAY puts in each element by default.",
        examples: &[(
            "JSON_ARRAY_INSERT(JSON '[1]', '$[2]', [2], insert_each_element => FALSE)",
            "JSON '[1,null,[2]]'",
        )],
        overloads: &[fallible("JSON, STRING, ANY, STRING..., ANY..., insert_each_element => BOOL? -> JSON", |call| {
            edit_pairs(call, |json, steps, row, at, spreads| match steps {
                [steps @ .., Step::Index(index)] => edit::insert(json, steps, Some(*index), &values(row, at, spreads)?),
                _ => Ok(None),
            })
        })],
    },
    Scalar {
        names: &["JSON_STRIP_NULLS"],
        doc: "Removes nulls from objects and, by default, arrays, under an optional path.",
        examples: &[(
            r#"JSON_STRIP_NULLS(JSON '{"a": [null], "b": [1, null]}', remove_empty => TRUE)"#,
            r#"JSON '{"b":[1]}'"#,
        )],
        overloads: &[fallible("JSON, STRING?, include_arrays => BOOL?, remove_empty => BOOL? -> JSON", strip_nulls)],
    },
];

fn build(call: &Call, write: fn(&Row, &mut Vec<u8>) -> Result<()>) -> Result<Vector> {
    call.strict_in(0).texts(|row, out| {
        let start = out.len();
        write(row, out).and_then(|()| check_depth(&out[start..]))
    })
}

fn write_key(out: &mut Vec<u8>, (keys, place): (&Vector, usize)) -> Result<()> {
    if keys.is_null(place) {
        fail!("Invalid input to JSON_OBJECT: A key cannot be NULL");
    }
    write_string(out, keys.strings().get(place));
    out.push(b':');
    Ok(())
}

fn object_of_arrays(row: &Row, out: &mut Vec<u8>) -> Result<()> {
    let ((keys, key_places), (values, value_places)) = (row.elements(0), row.elements(1));
    if row.is_null(0) || row.is_null(1) {
        fail!(
            "Invalid input to JSON_OBJECT: The {} array cannot be NULL",
            if row.is_null(0) { "keys" } else { "values" }
        );
    } else if key_places.len() != value_places.len() {
        fail!("Invalid input to JSON_OBJECT: The number of keys and values must match");
    }
    write_object(out, key_places.len(), &mut |out, at| {
        write_key(out, keys.locate(key_places.start + at))?;
        encode::write(out, row.call.types[1].children()[0], values, value_places.start + at, Style::Rounded)
    })
}

/// An argument as JSON: one value, or with `spreads` one for each element of an ARRAY.
fn values(row: &Row, argument: usize, spreads: bool) -> Result<Vec<Vec<u8>>> {
    let encoded = |ty: &Type, (vector, place): (&Vector, usize)| {
        let mut out = Vec::new();
        encode::write(&mut out, ty, vector, place, Style::Rounded).map(|()| out)
    };
    match &row.call.types[argument] {
        Type::Array(element) if spreads && !row.is_null(argument) => {
            let (elements, places) = row.elements(argument);
            places.map(|place| encoded(element, (elements, place))).collect()
        }
        ty => Ok(vec![encoded(ty, row.locate(argument))?]),
    }
}

fn path_at(row: &Row, argument: usize) -> Result<Rc<Path>> {
    row.compiled(argument, |text| Path::parse(text, Dialect::Standard))
}

type Edited = Result<Option<Vec<u8>>>;
/// Takes the value so far, a path's steps, the row and the path's position among the arguments.
type Edit<'a> = &'a dyn Fn(&[u8], &[Step], &Row, usize) -> Edited;

/// Makes an edit for each of the paths that is not NULL.
fn edit_each(call: &Call, paths: Vec<usize>, edit: Edit) -> Result<Vector> {
    call.strict_in(1).texts(|row, out| {
        let mut json = row.bytes(0).to_vec();
        for at in paths.iter().copied().filter(|at| !row.is_null(*at)) {
            json = edit(&json, &path_at(row, at)?.steps, row, at)?.unwrap_or(json);
        }
        check_depth(&json).map(|()| out.extend_from_slice(&json))
    })
}

/// For pairs of a path and a value, then an optional flag that is TRUE by default and cancels the edits if NULL.
fn edit_pairs(call: &Call, edit: fn(&[u8], &[Step], &Row, usize, bool) -> Edited) -> Result<Vector> {
    let flag = (call.args.len() - 1) | 1;
    edit_each(call, (1..flag).step_by(2).collect(), &|json, steps, row, at| {
        if row.has(flag) && row.is_null(flag) {
            Ok(None)
        } else {
            edit(json, steps, row, at + 1, row.bool_or(flag, true))
        }
    })
}

fn strip_nulls(call: &Call) -> Result<Vector> {
    let (arrays_at, empty_at, has_path) =
        (call.position("include_arrays"), call.position("remove_empty"), call.labels.get(1) == Some(&""));
    call.strict_in(1).texts(|row, out| {
        let stripping =
            Stripping { includes_arrays: row.bool_or(arrays_at, true), removes_empty: row.bool_or(empty_at, false) };
        let stripped = match (0..row.count()).any(|at| row.is_null(at)) {
            true => None,
            false if has_path => stripping.apply(row.bytes(0), &path_at(row, 1)?.steps),
            false => stripping.apply(row.bytes(0), &[]),
        };
        out.extend_from_slice(stripped.as_deref().unwrap_or(row.bytes(0)));
        Ok(())
    })
}
