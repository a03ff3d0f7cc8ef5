//! Functions of RANGE, which holds its start and not its end.

use super::arithmetic::operation;
use super::prelude::*;
use super::time::{shift::add_interval, unit_of};
use crate::kernel::Bounds;
use tabquery_columns::{BooleanBuffer, Data, Interval, MICROS_PER_DAY, bits, memory};

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["RANGE"],
        doc: "The range from a start up to an end. A NULL bound is unbounded.",
        examples: &[("RANGE(DATE '2024-01-01', NULL)", r#"RANGE<DATE> "[2024-01-01, UNBOUNDED)""#)],
        overloads: &[fallible(
            "DATE|DATETIME|TIMESTAMP, DATE|DATETIME|TIMESTAMP -> RANGE<DATE|DATETIME|TIMESTAMP>",
            make,
        )],
    },
    Scalar {
        names: &["RANGE_START"],
        doc: "The start of a range, or NULL if it is unbounded.",
        examples: &[("RANGE_START(RANGE<DATE> '[2024-01-01, 2024-02-01)')", r#"DATE "2024-01-01""#)],
        overloads: &[total("RANGE<T> -> T", |call| Ok(call.args[0].field(0)))],
    },
    Scalar {
        names: &["RANGE_END"],
        doc: "The end of a range, or NULL if it is unbounded.",
        examples: &[("RANGE_END(RANGE<DATE> '[2024-01-01, UNBOUNDED)')", "NULL")],
        overloads: &[total("RANGE<T> -> T", |call| Ok(call.args[0].field(1)))],
    },
    Scalar {
        names: &["RANGE_CONTAINS"],
        doc: "Whether a range holds a value, or all of another range.",
        examples: &[("RANGE_CONTAINS(RANGE<DATE> '[2024-01-01, 2024-02-01)', DATE '2024-02-01')", "false")],
        overloads: &[
            total("RANGE<T>, RANGE<T> -> BOOL", |call| call.rows(|row| Ok(intersection(row) == row.bounds(1)))),
            total("RANGE<T>, T -> BOOL", |call| {
                let ([starts, ends], points) = (bounds_of(&call.args[0]), call.args[1].flatten());
                verdicts(call, &!&is_before(&points, &starts) & &is_before(&points, &ends))
            }),
        ],
    },
    Scalar {
        names: &["RANGE_OVERLAPS"],
        doc: "Whether two ranges have a value in common.",
        examples: &[("RANGE_OVERLAPS(RANGE(NULL, DATE '2024-02-01'), RANGE(DATE '2024-02-01', NULL))", "false")],
        overloads: &[total("RANGE<T>, RANGE<T> -> BOOL", |call| {
            let ([left_starts, left_ends], [right_starts, right_ends]) =
                (bounds_of(&call.args[0]), bounds_of(&call.args[1]));
            verdicts(call, &is_before(&left_starts, &right_ends) & &is_before(&right_starts, &left_ends))
        })],
    },
    Scalar {
        names: &["RANGE_INTERSECT"],
        doc: "What two ranges have in common. It is an error if they have nothing.",
        examples: &[(
            "RANGE_INTERSECT(RANGE(NULL, DATE '2024-03-01'), RANGE(DATE '2024-02-01', NULL))",
            r#"RANGE<DATE> "[2024-02-01, 2024-03-01)""#,
        )],
        overloads: &[fallible("RANGE<T>, RANGE<T> -> RANGE<T>", |call| {
            call.rows(|row| match intersection(row) {
                common if common.start < common.end => Ok(common),
                _ => fail!("Provided RANGE inputs do not overlap: {}", operation(row, call.name)),
            })
        })],
    },
    Scalar {
        names: &["GENERATE_RANGE_ARRAY"],
        doc: "Splits a range into ranges of one length. A shorter last one is kept unless the third argument is FALSE.",
        examples: &[(
            "GENERATE_RANGE_ARRAY(RANGE<DATE> '[2024-01-01, 2024-01-04)', INTERVAL 2 DAY)",
            r#"[RANGE<DATE> "[2024-01-01, 2024-01-03)", RANGE<DATE> "[2024-01-03, 2024-01-04)"]"#,
        )],
        overloads: &[fallible("RANGE<T>, INTERVAL, BOOL? -> ARRAY<RANGE<T>>", split)],
    },
];

/// The starts and the ends, with the extremes of `i64` for unbounded ones.
fn bounds_of(ranges: &Vector) -> [Vector; 2] {
    [(0, i64::MIN), (1, i64::MAX)].map(|(at, unbounded)| {
        let ends = ranges.field(at).flatten();
        let Some(nulls) = ends.nulls() else { return ends };
        let filled =
            ends.natives().iter().zip(nulls).map(|(end, is_bounded)| if is_bounded { *end } else { unbounded });
        filled.collect::<Vec<i64>>().into()
    })
}

fn is_before(left: &Vector, right: &Vector) -> BooleanBuffer {
    bits::collect_pairs(left.natives::<i64>(), right.natives::<i64>(), |left, right| left < right)
}

fn verdicts(call: &Call, passed: BooleanBuffer) -> Result<Vector> {
    Ok(Vector::new(Data::Bool(passed), call.nulls()))
}

fn make(call: &Call) -> Result<Vector> {
    let unchecked = Vector::structure(call.len, call.args.iter().map(Vector::flatten).collect(), None);
    let [starts, ends] = bounds_of(&unchecked);
    if is_before(&starts, &ends).count_set_bits() == call.len {
        return Ok(unchecked);
    }
    let bound = |row: &Row, at, unbounded| if row.is_null(at) { unbounded } else { row.int(at) };
    call.strict_in(0).rows(|row| Bounds::checked(bound(row, 0, i64::MIN), bound(row, 1, i64::MAX)))
}

fn intersection(row: &Row) -> Bounds {
    let (left, right) = (row.bounds(0), row.bounds(1));
    Bounds { start: left.start.max(right.start), end: left.end.min(right.end) }
}

fn split(call: &Call) -> Result<Vector> {
    let bound = call.types[0].children()[0];
    let unit = unit_of(bound);
    call.lists(|row, output| {
        let (Bounds { mut start, end }, step, keeps_rest) = (row.bounds(0), row.interval(1), row.bool_or(2, true));
        let Interval { months, days, micros } = step;
        if start == i64::MIN || end == i64::MAX {
            fail!("GENERATE_RANGE_ARRAY cannot split an unbounded range");
        } else if months < 0 || days < 0 || micros < 0 || step == Interval::default() {
            fail!("The step of GENERATE_RANGE_ARRAY must be positive");
        } else if months != 0 && (days != 0 || micros != 0 || *bound == Type::Timestamp) || unit > 1 && micros != 0 {
            fail!("The step of GENERATE_RANGE_ARRAY has parts that it cannot use for a range of {bound}");
        }
        let shortest = (i64::from(months) * 28 + i64::from(days)) * MICROS_PER_DAY + micros;
        memory::reserve((((end - start) * unit / shortest) as u64).saturating_mul(64))?;
        while start < end {
            let next = add_interval(start * unit, step, 1).map_or(i64::MAX, |micros| micros / unit);
            if next <= end || keeps_rest {
                output.push(Bounds { start, end: next.min(end) });
            }
            start = next;
        }
        Ok(true)
    })
}
