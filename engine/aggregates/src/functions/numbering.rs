//! Window functions of a row's position alone.

use super::prelude::*;
use crate::window::{Cursor, Position, WindowCall};
use tabquery_columns::Native;
use tabquery_columns::job::BoxFuture;

const RANK: Declaration = Declaration {
    names: &["RANK"],
    doc: "One more than the number of rows ahead of this row's ties.",
    signatures: &["-> INT64"],
    examples: &[("ARRAY(SELECT RANK() OVER (ORDER BY x) FROM UNNEST([5, 5, 7]) x ORDER BY x)", "[1, 1, 3]")],
    clauses: &[Clause::OrderedWindow],
    nulls: Nulls::Respected,
    body: Body::Window(|call| number(call, |at| i64::from(at.peers().start - at.partition().start) + 1)),
};

pub const ALL: &[Declaration] = &[
    Declaration {
        names: &["ROW_NUMBER"],
        doc: "The row's position in its partition, from 1.",
        examples: &[(
            "ARRAY(SELECT ROW_NUMBER() OVER (ORDER BY x) n FROM UNNEST([5, 5, 7]) x ORDER BY n)",
            "[1, 2, 3]",
        )],
        clauses: &[Clause::UnframedWindow],
        body: Body::Window(|call| number(call, |at| i64::from(at.row - at.partition().start) + 1)),
        ..RANK
    },
    RANK,
    Declaration {
        names: &["DENSE_RANK"],
        doc: "Like RANK, without gaps after ties.",
        examples: &[("ARRAY(SELECT DENSE_RANK() OVER (ORDER BY x) FROM UNNEST([5, 5, 7]) x ORDER BY x)", "[1, 1, 2]")],
        body: Body::Window(|call| number(call, |at| i64::from(at.peer_group()) + 1)),
        ..RANK
    },
    Declaration {
        names: &["PERCENT_RANK"],
        doc: "The share of the other rows that come strictly before this one.",
        signatures: &["-> FLOAT64"],
        examples: &[(
            "ARRAY(SELECT PERCENT_RANK() OVER (ORDER BY x) FROM UNNEST([5, 6, 7]) x ORDER BY x)",
            "[0.0, 0.5, 1.0]",
        )],
        body: Body::Window(|call| {
            number(call, |at| {
                f64::from(at.peers().start - at.partition().start) / (at.partition().len() - 1).max(1) as f64
            })
        }),
        ..RANK
    },
    Declaration {
        names: &["CUME_DIST"],
        doc: "The share of rows that come before this one or tie with it.",
        signatures: &["-> FLOAT64"],
        examples: &[("ARRAY(SELECT CUME_DIST() OVER (ORDER BY x) FROM UNNEST([5, 7]) x ORDER BY x)", "[0.5, 1.0]")],
        body: Body::Window(|call| {
            number(call, |at| f64::from(at.peers().end - at.partition().start) / at.partition().len() as f64)
        }),
        ..RANK
    },
    Declaration {
        names: &["NTILE"],
        doc: "Deals the rows into that many buckets of nearly equal size, the larger ones first.",
        signatures: &["INT64 -> INT64"],
        examples: &[("ARRAY(SELECT NTILE(2) OVER (ORDER BY x) FROM UNNEST([5, 6, 7]) x ORDER BY x)", "[1, 1, 2]")],
        body: Body::Window(ntile),
        ..RANK
    },
];

fn number<'a, T: Native>(call: &'a WindowCall, of: impl Fn(&Position) -> T + 'a) -> BoxFuture<'a, Result<Cursor<'a>>> {
    let cursor: Cursor = Box::new(move |rows| Ok(call.partitions.map(rows, &of).into()));
    Box::pin(std::future::ready(Ok(cursor)))
}

fn ntile<'a>(call: &'a WindowCall) -> BoxFuture<'a, Result<Cursor<'a>>> {
    Box::pin(async move {
        let buckets = call.constant_at_least(0, 1, "The N value (number of buckets) for the NTILE function")?;
        let bucket = move |at: &Position| {
            let (row, rows) = (at.row - at.partition().start, at.partition().len() as u32);
            let (size, larger) = (rows / buckets, rows % buckets);
            i64::from(if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }) + 1
        };
        number(call, bucket).await
    })
}
