//! Aggregates that join all of a group's values into one.

use super::prelude::*;
use tabquery_columns::{COPY_BLOCK, Data, Lists, NullBuffer, Ranges, Strings, bits, copy_range, memory};
use tabquery_keys::Ranked;

pub const ALL: &[Declaration] = &[
    Declaration {
        names: &["ARRAY_AGG"],
        doc: "The values as an array. With ORDER BY and LIMIT it holds only that many rows a group.",
        signatures: &["T -> ARRAY<T>"],
        examples: &[(
            "(SELECT ARRAY_AGG(x IGNORE NULLS ORDER BY x DESC LIMIT 2) FROM UNNEST([1, NULL, 3, 2]) x)",
            "[3, 2]",
        )],
        clauses: &[Clause::Distinct, Clause::NullHandling, Clause::OrderAndLimit, Clause::Window],
        nulls: Nulls::Respected,
        body: Body::Collecting(|_, rows| {
            Ok(empty_as_null(rows.offsets.clone(), rows.batch.columns[0].take(&rows.order)))
        }),
    },
    Declaration {
        names: &["ARRAY_CONCAT_AGG"],
        doc: "The elements of all the arrays, as one array.",
        signatures: &["ARRAY<T> -> ARRAY<T>"],
        examples: &[("(SELECT ARRAY_CONCAT_AGG([x, -x] ORDER BY x) FROM UNNEST([2, 1]) x)", "[1, -1, 2, -2]")],
        clauses: &[Clause::OrderAndLimit, Clause::Window],
        nulls: Nulls::Ignored,
        body: Body::Collecting(concatenate_arrays),
    },
    Declaration {
        names: &["STRING_AGG"],
        doc: "Joins the values that are not NULL, with a comma or the given delimiter between them.",
        signatures: &["STRING|BYTES, STRING|BYTES? -> STRING|BYTES"],
        examples: &[("(SELECT STRING_AGG(DISTINCT x, ' & ' ORDER BY x) FROM UNNEST(['b', 'a', 'b']) x)", "\"a & b\"")],
        clauses: &[Clause::Distinct, Clause::OrderAndLimit, Clause::Window],
        nulls: Nulls::Ignored,
        body: Body::Collecting(join_strings),
    },
];

/// NULL for each group without rows.
fn groups_with_rows(offsets: &[u32]) -> Option<NullBuffer> {
    Some(NullBuffer::new(bits::collect_pairs(&offsets[..offsets.len() - 1], &offsets[1..], |start, end| start < end)))
}

pub(crate) fn empty_as_null(offsets: Vec<u32>, elements: Vector) -> Vector {
    let nulls = groups_with_rows(&offsets);
    Vector::new(Data::List(Lists::new(offsets, elements)), nulls)
}

fn concatenate_arrays(_: &Function, rows: &Ranked) -> Result<Vector> {
    let arrays = rows.batch.columns[0].take(&rows.order).flatten();
    let mut ends = vec![0];
    arrays.lists().ranges.extend_offsets(&mut ends);
    let lists = Lists::new(tabquery_columns::gather(&ends, &rows.offsets), arrays.lists().used_elements());
    Ok(Vector::new(Data::List(lists), groups_with_rows(&rows.offsets)))
}

fn join_strings(function: &Function, rows: &Ranked) -> Result<Vector> {
    let has_delimiter = function.parameters().len() > 1 && rows.batch.rows > 0;
    let delimiter = if has_delimiter { rows.batch.columns[1].value(0) } else { ",".into() };
    let Some(delimiter) = delimiter.as_bytes() else {
        let error = Error::query("Illegal NULL separator in STRING_AGG");
        return Ok(Vector::failed(function.result(), error, rows.offsets.len() - 1));
    };
    let values = rows.batch.columns[0].take(&rows.order).flatten();
    let strings = values.strings();
    let size = strings.ranges.total() + delimiter.len() as u64 * strings.len() as u64;
    memory::reserve(size)?;
    let (mut bytes, mut offsets, mut end) = (vec![0; size as usize + COPY_BLOCK], vec![0], 0);
    let source = strings.bytes.as_slice();
    let padded = [delimiter, &[0; COPY_BLOCK]].concat();
    for group in rows.offsets.windows(2) {
        for (at, range) in (group[0]..group[1]).map(|row| strings.ranges.get(row as usize)).enumerate() {
            end = copy_range(&mut bytes, end, &padded, 0..if at > 0 { delimiter.len() } else { 0 });
            end = copy_range(&mut bytes, end, source, range);
        }
        offsets.push(end as u32);
    }
    let joined = Strings { ranges: Ranges::from_offsets(offsets), bytes: bytes.into() };
    Ok(Vector::new(Data::Bytes(joined), groups_with_rows(&rows.offsets)))
}
