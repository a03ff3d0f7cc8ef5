//! Aggregates that join all of a group's values into one.

use super::prelude::*;
use tabquery_columns::job::Task;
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
        body: Body::Collecting(|function, rows, task| {
            Box::pin(async {
                let elements = rows.batch.columns[0].take_many(&function.parameters()[0], &rows.order, task).await?;
                Ok(empty_as_null(rows.offsets.clone(), elements))
            })
        }),
    },
    Declaration {
        names: &["ARRAY_CONCAT_AGG"],
        doc: "The elements of all the arrays, as one array.",
        signatures: &["ARRAY<T> -> ARRAY<T>"],
        examples: &[("(SELECT ARRAY_CONCAT_AGG([x, -x] ORDER BY x) FROM UNNEST([2, 1]) x)", "[1, -1, 2, -2]")],
        clauses: &[Clause::OrderAndLimit, Clause::Window],
        nulls: Nulls::Ignored,
        body: Body::Collecting(|_, rows, _| Box::pin(async { concatenate_arrays(rows) })),
    },
    Declaration {
        names: &["STRING_AGG"],
        doc: "Joins the values that are not NULL, with a comma or the given delimiter between them.",
        signatures: &["STRING|BYTES, STRING|BYTES? -> STRING|BYTES"],
        examples: &[("(SELECT STRING_AGG(DISTINCT x, ' & ' ORDER BY x) FROM UNNEST(['b', 'a', 'b']) x)", "\"a & b\"")],
        clauses: &[Clause::Distinct, Clause::OrderAndLimit, Clause::Window],
        nulls: Nulls::Ignored,
        body: Body::Collecting(|function, rows, task| Box::pin(join_strings(function, rows, task))),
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

fn concatenate_arrays(rows: &Ranked) -> Result<Vector> {
    let arrays = rows.batch.columns[0].take(&rows.order).flatten();
    let mut ends = vec![0];
    arrays.lists().ranges.extend_offsets(&mut ends);
    let lists = Lists::new(tabquery_columns::gather(&ends, &rows.offsets), arrays.lists().used_elements());
    Ok(Vector::new(Data::List(lists), groups_with_rows(&rows.offsets)))
}

async fn join_strings(function: &Function, rows: &Ranked, task: &Task) -> Result<Vector> {
    let has_delimiter = function.parameters().len() > 1 && rows.batch.rows > 0;
    let delimiter = if has_delimiter { rows.batch.columns[1].value(0) } else { ",".into() };
    let Some(delimiter) = delimiter.as_bytes() else {
        let error = Error::query("Illegal NULL separator in STRING_AGG");
        return Ok(Vector::failed(function.result(), error, rows.offsets.len() - 1));
    };
    const STRIDE: usize = 1 << 12;
    let (mut strides, mut size) = (Vec::new(), delimiter.len() as u64 * rows.order.len() as u64);
    for order in rows.order.chunks(STRIDE) {
        let values = rows.batch.columns[0].take(order).flatten();
        size += values.strings().ranges.total();
        strides.push(values);
        task.checkpoint().await?;
    }
    memory::reserve(size)?;
    let (mut bytes, mut ends, mut end) = (Vec::with_capacity(size as usize + COPY_BLOCK), vec![0], 0);
    let padded = [delimiter, &[0; COPY_BLOCK]].concat();
    for (values, first) in strides.iter().zip((0..).step_by(STRIDE)) {
        let strings = values.strings();
        // The rows lie anywhere in their buffer, and loads without branches overlap their cache misses.
        let source = strings.bytes.as_slice();
        std::hint::black_box(
            strings.ranges.starts.iter().fold(0, |any, start| any | source.get(*start as usize).unwrap_or(&0)),
        );
        bytes.resize(end + strings.ranges.total() as usize + delimiter.len() * strings.len() + COPY_BLOCK, 0);
        end = join_stride(&mut bytes, end, &mut ends, strings, first, &rows.offsets, &padded);
        task.checkpoint().await?;
    }
    ends.resize(rows.offsets.len(), end as u32);
    let joined = Strings { ranges: Ranges::from_offsets(ends), bytes: bytes.into() };
    Ok(Vector::new(Data::Bytes(joined), groups_with_rows(&rows.offsets)))
}

/// Writes `strings`, the rows from `first` on, at `end`, and gives the new end. A group is added to `ends` only when a
/// later one has a row.
fn join_stride(
    bytes: &mut [u8],
    mut end: usize,
    ends: &mut Vec<u32>,
    strings: &Strings,
    first: u32,
    groups: &[u32],
    padded_delimiter: &[u8],
) -> usize {
    let (source, delimiter_length) = (strings.bytes.as_slice(), padded_delimiter.len() - COPY_BLOCK);
    for (range, row) in strings.ranges.iter().zip(first..) {
        while groups[ends.len()] <= row {
            ends.push(end as u32);
        }
        end = copy_range(
            bytes,
            end,
            padded_delimiter,
            0..if row > groups[ends.len() - 1] { delimiter_length } else { 0 },
        );
        end = copy_range(bytes, end, source, range);
    }
    end
}
