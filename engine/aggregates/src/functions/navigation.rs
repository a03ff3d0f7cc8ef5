//! Window functions that fetch a value from another row.

use super::prelude::*;
use crate::fold::Slider;
use crate::window::{Cursor, WindowCall};
use std::ops::Range;
use tabquery_columns::{NO_ROW, bits};

const LAG: Declaration = Declaration {
    names: &["LAG"],
    doc: "The value that many rows back (one by default), or else the default.",
    signatures: &["T, INT64?, T? -> T"],
    examples: &[("ARRAY(SELECT LAG(x, 1, 0) OVER (ORDER BY x) FROM UNNEST([5, 6, 7]) x ORDER BY x)", "[0, 5, 6]")],
    clauses: &[Clause::OrderedWindow],
    nulls: Nulls::Respected,
    body: Body::Window(|call| Box::pin(async { shifted(call, -1) })),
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
        body: Body::Window(|call| Box::pin(async { shifted(call, 1) })),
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

/// `sign` is the direction to look in.
fn shifted<'a>(call: &'a WindowCall, sign: i32) -> Result<Cursor<'a>> {
    let subject = format!("The offset to the function {}", call.function.name());
    let distance = sign * if call.args.len() > 1 { call.constant_at_least(1, 0, &subject)? as i32 } else { 1 };
    let ty = call.function.result();
    Ok(Box::new(move |rows| {
        let sources = call.partitions.map(rows.clone(), |at| {
            let (row, partition) = (at.row.wrapping_add_signed(distance), at.partition());
            row | u32::from(row.wrapping_sub(partition.start) >= partition.end - partition.start).wrapping_neg()
        });
        let values = call.args[0].take_or_null(ty, &sources);
        let Some(defaults) = call.args.get(2) else { return Ok(values) };
        let both = Vector::concat(ty, &[values, defaults.slice(rows.start as usize, rows.len())])?;
        let either = |(source, at): (&u32, u32)| at + u32::from(*source == NO_ROW) * rows.len() as u32;
        Ok(both.take(&sources.iter().zip(0..).map(either).collect::<Vec<_>>()))
    }))
}

#[derive(Clone, Copy)]
enum Pick {
    /// From 0.
    Nth(u32),
    Last,
}

fn in_frame<'a>(call: &'a WindowCall, pick: Pick) -> Result<Cursor<'a>> {
    let (mut frames, mut picker) =
        (call.frames(), picker(&call.args[0], call.function.result(), pick, call.ignores_nulls()));
    Ok(Box::new(move |rows| picker(&frames.of_rows(rows))))
}

/// The first value in each frame that is not NULL.
pub(crate) fn first_in_frames(values: &Vector, ty: &Type) -> Slider {
    picker(values, ty, Pick::Nth(0), true)
}

fn picker(values: &Vector, ty: &Type, pick: Pick, ignores_nulls: bool) -> Slider {
    let choose = move |mut among: Range<u32>| match pick {
        Pick::Nth(index) => among.nth(index as usize),
        Pick::Last => among.next_back(),
    };
    // A failed row is not one to skip.
    let skippable = ignores_nulls.then(|| values.logical_nulls()).flatten();
    let kept = skippable.map(|nulls| bits::rows(&(nulls.inner() | &values.faults().mask(values.len()))));
    let (values, ty, mut among) = (values.clone(), ty.clone(), 0..0);
    Box::new(move |frames| {
        let row_in = |frame: &Range<u32>| {
            let Some(kept) = &kept else { return choose(frame.clone()).unwrap_or(NO_ROW) };
            let advance = |from: u32, bound: u32| {
                from + kept[from as usize..].iter().take_while(|row| **row < bound).count() as u32
            };
            among = advance(among.start, frame.start)..advance(among.end, frame.end);
            choose(among.clone()).map_or(NO_ROW, |at| kept[at as usize])
        };
        Ok(values.take_or_null(&ty, &frames.iter().map(row_in).collect::<Vec<_>>()))
    })
}
