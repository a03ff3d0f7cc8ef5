//! Aggregates that join all of a group's values into one.

use super::prelude::*;
use tabquery_columns::job::Task;
use tabquery_columns::{COPY_BLOCK, Data, Lists, NullBuffer, Ranges, Strings, bits, copy_short, memory};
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
    let (mut bytes, mut end) = (Vec::with_capacity(size as usize + COPY_BLOCK), 0);
    let (mut starts, mut row_starts) = (Vec::with_capacity(rows.offsets.len()), [0; STRIDE]);
    for (values, first) in strides.iter().zip((0..).step_by(STRIDE)) {
        let strings = values.strings();
        bytes.resize(end + strings.ranges.total() as usize + delimiter.len() * strings.len() + COPY_BLOCK, 0);
        end = write_delimited(&mut bytes, end, strings, delimiter, &mut row_starts);
        let begun = rows.offsets[starts.len()..].iter().map(|row| *row as usize - first);
        starts.extend(begun.take_while(|row| *row < strings.len()).map(|row| row_starts[row]));
        task.checkpoint().await?;
    }
    starts.resize(rows.offsets.len(), end as u32);
    // A group's last delimiter lies outside its range.
    let ends = starts.array_windows().map(|[start, next]| next.saturating_sub(delimiter.len() as u32).max(*start));
    let ranges = Ranges { ends: ends.collect(), ..Ranges::from_offsets(starts) };
    Ok(Vector::new(Data::Bytes(Strings { ranges, bytes: bytes.into() }), groups_with_rows(&rows.offsets)))
}

/// Writes each string and a delimiter from `end` on, notes where each starts, and gives the new end.
#[inline(never)]
fn write_delimited(bytes: &mut [u8], mut end: usize, strings: &Strings, delimiter: &[u8], starts: &mut [u32]) -> usize {
    let (source, mut done) = (strings.bytes.as_slice(), 0);
    let (froms, tos): (&[u32], &[u32]) = (&strings.ranges.starts, &strings.ranges.ends);
    // The rows lie anywhere in their buffer, and loads without branches overlap their cache misses.
    let touch = |at: u32| source.get(at as usize).unwrap_or(&0);
    std::hint::black_box(froms.iter().zip(tos).fold(0, |any, (from, to)| any | touch(*from) | touch(*to)));
    let word: [u8; 8] = std::array::from_fn(|at| *delimiter.get(at).unwrap_or(&0));
    loop {
        // Short values take a loop that makes no calls.
        let usual = if delimiter.len() <= word.len() { strings.len() } else { done };
        for ((from, to), start) in froms[done..usual].iter().zip(&tos[done..usual]).zip(&mut starts[done..]) {
            let Some(next) = copy_short(bytes, end, source, *from as usize..*to as usize) else { break };
            bytes[next..next + word.len()].copy_from_slice(&word);
            (*start, end, done) = (end as u32, next + delimiter.len(), done + 1);
        }
        if done == strings.len() {
            return end;
        }
        (starts[done], done) = (end as u32, done + 1);
        for part in [strings.get(done - 1), delimiter] {
            bytes[end..end + part.len()].copy_from_slice(part);
            end += part.len();
        }
    }
}
