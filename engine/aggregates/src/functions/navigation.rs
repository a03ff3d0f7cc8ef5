//! Window functions that fetch a value from another row.

use super::prelude::*;
use crate::window::{Position, WindowCall};
use std::ops::Range;
use tabquery_columns::NO_ROW;

const LAG: Declaration = Declaration {
    names: &["LAG"],
    doc: "The value that many rows back (one by default), or else the default.",
    signatures: &["T, INT64?, T? -> T"],
    examples: &[("ARRAY(SELECT LAG(x, 1, 0) OVER (ORDER BY x) FROM UNNEST([5, 6, 7]) x ORDER BY x)", "[0, 5, 6]")],
    clauses: &[Clause::OrderedWindow],
    nulls: Nulls::Respected,
    body: Body::Window(|call| Box::pin(async { shifted(call, u32::checked_sub) })),
};

const FIRST_VALUE: Declaration = Declaration {
    names: &["FIRST_VALUE"],
    doc: "The value in the frame's first row.",
    signatures: &["T -> T"],
    examples: &[("ARRAY(SELECT FIRST_VALUE(x) OVER (ORDER BY x) FROM UNNEST([5, 6]) x)", "[5, 5]")],
    clauses: &[Clause::FramedWindow, Clause::NullHandling],
    nulls: Nulls::Respected,
    body: Body::Window(|call| Box::pin(async { in_frame(call, Pick::Nth(0)) })),
};

pub const ALL: &[Declaration] = &[
    LAG,
    Declaration {
        names: &["LEAD"],
        doc: "The value that many rows ahead (one by default), or else the default.",
        examples: &[("ARRAY(SELECT LEAD(x, 2, 0) OVER (ORDER BY x) FROM UNNEST([5, 6, 7]) x ORDER BY x)", "[7, 0, 0]")],
        body: Body::Window(|call| Box::pin(async { shifted(call, u32::checked_add) })),
        ..LAG
    },
    FIRST_VALUE,
    Declaration {
        names: &["LAST_VALUE"],
        doc: "The value in the frame's last row.",
        examples: &[(
            "ARRAY(SELECT LAST_VALUE(x IGNORE NULLS) OVER (ORDER BY o) FROM UNNEST([5, NULL, 7]) x WITH OFFSET o ORDER BY o)",
            "[5, 5, 7]",
        )],
        body: Body::Window(|call| Box::pin(async { in_frame(call, Pick::Last) })),
        ..FIRST_VALUE
    },
    Declaration {
        names: &["NTH_VALUE"],
        doc: "The value in the frame's row of that number, from 1.",
        signatures: &["T, INT64 -> T"],
        examples: &[(
            "ARRAY(SELECT NTH_VALUE(x, 2) OVER (ORDER BY x) FROM UNNEST([5, 6, 7]) x ORDER BY x)",
            "[NULL, 6, 6]",
        )],
        body: Body::Window(|call| {
            Box::pin(async {
                in_frame(call, Pick::Nth(call.constant_at_least(1, 1, "The N value for the NthValue function")? - 1))
            })
        }),
        ..FIRST_VALUE
    },
];

fn shifted(call: &WindowCall, shift: fn(u32, u32) -> Option<u32>) -> Result<Vector> {
    let subject = format!("The offset to the function {}", call.function.name());
    let offset = if call.args.len() > 1 { call.constant_at_least(1, 0, &subject)? } else { 1 };
    let (ty, rows) = (call.function.result(), call.args[0].len() as u32);
    let source = |at: &Position| shift(at.row, offset).filter(|row| at.partition.contains(row));
    let Some(defaults) = call.args.get(2) else {
        return Ok(call.args[0].take_or_null(ty, &call.partitions.map(|at| source(at).unwrap_or(NO_ROW))));
    };
    let (defaults, stride) = defaults.as_constant().map_or((defaults, 1), |single| (single, 0));
    let both = Vector::concat(ty, &[call.args[0].clone(), defaults.clone()])?;
    Ok(both.take(&call.partitions.map(|at| source(at).unwrap_or(rows + at.row * stride))))
}

#[derive(Clone, Copy)]
enum Pick {
    /// From 0.
    Nth(u32),
    Last,
}

fn in_frame(call: &WindowCall, pick: Pick) -> Result<Vector> {
    Ok(picked(&call.args[0], call.function.result(), &call.frames(), pick, call.ignores_nulls))
}

/// The first value in each frame that is not NULL.
pub(crate) fn first_in_frame(values: &Vector, ty: &Type, frames: &[Range<u32>]) -> Vector {
    picked(values, ty, frames, Pick::Nth(0), true)
}

fn picked(values: &Vector, ty: &Type, frames: &[Range<u32>], pick: Pick, ignores_nulls: bool) -> Vector {
    let choose = |mut among: Range<u32>| match pick {
        Pick::Nth(index) => among.nth(index as usize),
        Pick::Last => among.next_back(),
    };
    // A failed row is not one to skip.
    let skippable = ignores_nulls.then(|| values.logical_nulls()).flatten();
    let kept =
        skippable.map(|nulls| tabquery_columns::bits::rows(&(nulls.inner() | &values.faults().mask(values.len()))));
    let Some(kept) = kept else {
        return values
            .take_or_null(ty, &frames.iter().map(|frame| choose(frame.clone()).unwrap_or(NO_ROW)).collect::<Vec<_>>());
    };
    let mut among = 0..0;
    let rows = frames.iter().map(|frame| {
        let advance =
            |from: u32, bound: u32| from + kept[from as usize..].iter().take_while(|row| **row < bound).count() as u32;
        among = advance(among.start, frame.start)..advance(among.end, frame.end);
        choose(among.clone()).map_or(NO_ROW, |at| kept[at as usize])
    });
    values.take_or_null(ty, &rows.collect::<Vec<_>>())
}
