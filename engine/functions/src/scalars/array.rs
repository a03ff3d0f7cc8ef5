//! Functions that take arrays apart and join them. They work out positions, and then gather the
//! elements once, whatever their type.

use super::prelude::*;
use crate::kernel::make_room;
use std::rc::Rc;
use tabquery_columns::{Data, Lists, NO_ROW, Ranges, memory};

const SUBSCRIPT: &str = "ARRAY<T>, INT64 -> T";

pub const OPERATORS: &[Scalar] = &[
    Scalar {
        names: &["[]"],
        doc: "An array's element, counted from 0, or a JSON array's element or object's member.",
        examples: &[("[10, 20][1]", "20"), (r#"(JSON '{"a": [1, 2]}').a[1]"#, "JSON '2'")],
        overloads: &[
            fallible(SUBSCRIPT, |call| subscript(call, 0)),
            total("JSON, INT64|STRING -> JSON", super::json::extract::subscript),
        ],
    },
    Scalar {
        names: &["OFFSET"],
        doc: "`array[OFFSET(n)]` is an element, counted from 0.",
        examples: &[("[10, 20][OFFSET(0)]", "10"), ("[10, 20][OFFSET(2)]", "error: out of bounds")],
        overloads: &[fallible(SUBSCRIPT, |call| subscript(call, 0))],
    },
    Scalar {
        names: &["ORDINAL"],
        doc: "`array[ORDINAL(n)]` is an element, counted from 1.",
        examples: &[("[10, 20][ORDINAL(2)]", "20")],
        overloads: &[fallible(SUBSCRIPT, |call| subscript(call, 1))],
    },
    Scalar {
        names: &["SAFE_OFFSET"],
        doc: "OFFSET, with NULL where there is no such element.",
        examples: &[("[10, 20][SAFE_OFFSET(2)]", "NULL")],
        overloads: &[total(SUBSCRIPT, |call| subscript(call, 0))],
    },
    Scalar {
        names: &["SAFE_ORDINAL"],
        doc: "ORDINAL, with NULL where there is no such element.",
        examples: &[("[10, 20][SAFE_ORDINAL(0)]", "NULL")],
        overloads: &[total(SUBSCRIPT, |call| subscript(call, 1))],
    },
];

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["ARRAY_LENGTH"],
        doc: "The number of elements.",
        examples: &[("ARRAY_LENGTH([1, NULL])", "2")],
        overloads: &[total("ARRAY<T> -> INT64", |call| {
            let lengths = call.args[0].flatten().lists().ranges.iter().map(|range| range.len() as i64).collect();
            Ok(Vector::from_natives::<i64>(lengths, call.nulls()))
        })],
    },
    Scalar {
        names: &["ARRAY_FIRST"],
        doc: "The first element. It is an error if there is none.",
        examples: &[("ARRAY_FIRST([10, 20])", "10")],
        overloads: &[fallible("ARRAY<T> -> T", |call| pick(call, |row| end_element(row.span(0).next(), "first")))],
    },
    Scalar {
        names: &["ARRAY_LAST"],
        doc: "The last element. It is an error if there is none.",
        examples: &[("ARRAY_LAST([10, 20])", "20")],
        overloads: &[fallible("ARRAY<T> -> T", |call| pick(call, |row| end_element(row.span(0).next_back(), "last")))],
    },
    Scalar {
        names: &["ARRAY_SLICE"],
        doc: "The elements from one offset to another, both included. A negative offset counts from the end.",
        examples: &[("ARRAY_SLICE([1, 2, 3, 4], 1, -2)", "[2, 3]")],
        overloads: &[total("ARRAY<T>, INT64, INT64 -> ARRAY<T>", slice)],
    },
    Scalar {
        names: &["ARRAY_REVERSE"],
        doc: "The elements in the opposite order.",
        examples: &[("ARRAY_REVERSE([1, 2, 3])", "[3, 2, 1]")],
        overloads: &[total("ARRAY<T> -> ARRAY<T>", reverse)],
    },
    Scalar {
        names: &["ARRAY_CONCAT"],
        doc: "Joins arrays. NULL if any is NULL.",
        examples: &[("ARRAY_CONCAT([1], [], [2, 3])", "[1, 2, 3]")],
        overloads: &[total("ARRAY<T>, ARRAY<T>... -> ARRAY<T>", concat)],
    },
    Scalar {
        names: &["ARRAY_TO_STRING"],
        doc: "Joins the elements with a delimiter. NULLs are left out, unless a third argument stands for them.",
        examples: &[
            ("ARRAY_TO_STRING(['a', NULL, 'c'], '-')", r#""a-c""#),
            ("ARRAY_TO_STRING(['a', NULL], '-', '?')", r#""a-?""#),
        ],
        overloads: &[total("ARRAY<STRING|BYTES>, STRING|BYTES, STRING|BYTES? -> STRING|BYTES", join)],
    },
];

/// The vector that holds the elements of an array in any encoding.
fn elements_of(arrays: &Vector) -> &Rc<Vector> {
    &arrays.locate(0).0.lists().elements
}

/// The element at the place that `place` gives for each row.
fn pick(call: &Call, place: impl Fn(&Row) -> Result<Option<usize>>) -> Result<Vector> {
    let places = call.giving(&Type::Int64).rows(|row| Ok(place(row)?.map(|place| place as i64)))?;
    let slots = places.natives::<i64>().iter().enumerate();
    let rows: Vec<u32> = slots.map(|(row, place)| if places.is_null(row) { NO_ROW } else { *place as u32 }).collect();
    Ok(elements_of(&call.args[0]).take_or_null(call.result, &rows).with_faults(places.faults()))
}

fn subscript(call: &Call, first: i64) -> Result<Vector> {
    let is_safe = call.name.starts_with("SAFE_");
    pick(call, |row| match usize::try_from(row.int(1).saturating_sub(first)).ok().and_then(|at| row.span(0).nth(at)) {
        None if !is_safe => {
            let index = row.int(1);
            fail!("Array index {index} is out of bounds ({})", if index < first { "underflow" } else { "overflow" })
        }
        place => Ok(place),
    })
}

fn end_element(place: Option<usize>, which: &str) -> Result<Option<usize>> {
    match place {
        None => fail!("ARRAY_{} cannot get the {which} element of an empty array", which.to_ascii_uppercase()),
        place => Ok(place),
    }
}

fn slice(call: &Call) -> Result<Vector> {
    let places = |argument: usize, past: i64| {
        let places = call.giving(&Type::Int64).rows(|row| {
            let (span, offset) = (row.span(0), row.int(argument));
            let offset = if offset < 0 { offset + span.len() as i64 } else { offset };
            Ok(span.start as i64 + offset.saturating_add(past).clamp(0, span.len() as i64))
        });
        places.map(|places| places.natives::<i64>().iter().map(|place| *place as u32).collect::<Vec<u32>>())
    };
    let starts = places(1, 0)?;
    let ends = places(2, 1)?.iter().zip(&starts).map(|(end, start)| *end.max(start)).collect();
    let lists = Lists { ranges: Ranges { starts: starts.into(), ends }, elements: elements_of(&call.args[0]).clone() };
    Ok(Vector::new(Data::List(lists), call.nulls()))
}

/// The arrays of a flat vector, if their elements fit in memory when laid end to end.
fn affordable(flat: &Vector) -> Result<&Lists> {
    memory::reserve(flat.lists().ranges.total().saturating_mul(32)).map(|()| flat.lists())
}

fn reverse(call: &Call) -> Result<Vector> {
    let (flat, mut offsets) = (call.args[0].flatten(), vec![0]);
    let lists = affordable(&flat)?;
    let places: Vec<u32> = lists.ranges.iter().flat_map(|range| range.rev().map(|place| place as u32)).collect();
    lists.ranges.extend_offsets(&mut offsets);
    Ok(Vector::new(Data::List(Lists::new(offsets, lists.elements.take(&places))), call.nulls()))
}

pub fn concat(call: &Call) -> Result<Vector> {
    let (mut parts, mut bounds) = (Vec::new(), Vec::<Vec<u32>>::new());
    for flat in call.args.iter().map(Vector::flatten) {
        let (lists, mut offsets) = (affordable(&flat)?, vec![bounds.last().map_or(0, |earlier| earlier[call.len])]);
        lists.ranges.extend_offsets(&mut offsets);
        parts.push(lists.used_elements());
        bounds.push(offsets);
    }
    let (mut places, mut offsets) = (Vec::new(), vec![0]);
    for row in 0..call.len {
        bounds.iter().for_each(|part| places.extend(part[row]..part[row + 1]));
        offsets.push(places.len() as u32);
    }
    let elements = Vector::concat(call.result.children()[0], &parts)?.take(&places);
    Ok(Vector::new(Data::List(Lists::new(offsets, elements)), call.nulls()))
}

fn join(call: &Call) -> Result<Vector> {
    call.texts(|row, out| {
        let ((elements, places), mut is_first) = (row.elements(0), true);
        for (flat, place) in
            places.map(|place| elements.locate(place)).filter(|(flat, at)| row.has(2) || !flat.is_null(*at))
        {
            make_room(out, 0)?;
            if !std::mem::take(&mut is_first) {
                row.append(1, out);
            }
            match flat.strings() {
                _ if flat.is_null(place) => row.append(2, out),
                strings => tabquery_columns::append_range(out, &strings.bytes, strings.ranges.get(place)),
            }
        }
        Ok(())
    })
}
