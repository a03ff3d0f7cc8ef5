//! Approximate counts, in bounded memory. All are exact on small input.

use super::prelude::*;
use crate::Groups;
use crate::fold::Results;
use std::ops::Range;
use tabquery_keys::{DistinctCounter, hash_rows};

const COUNT_DISTINCT: Declaration = Declaration {
    names: &["APPROX_COUNT_DISTINCT"],
    doc: "Estimates COUNT(DISTINCT …): exact up to 4,096 values, and then within about 1%.",
    signatures: &["GROUPABLE -> INT64"],
    examples: &[("(SELECT APPROX_COUNT_DISTINCT(MOD(x, 700)) FROM UNNEST(GENERATE_ARRAY(1, 3000)) x)", "700")],
    clauses: &[Clause::Distinct],
    nulls: Nulls::Ignored,
    body: Body::Streaming(|function| counters(function, false)),
};

const TOP_COUNT: Declaration = Declaration {
    names: &["APPROX_TOP_COUNT"],
    doc: "The most frequent values, NULL included, with their counts.",
    signatures: &["GROUPABLE, INT64 -> ARRAY<STRUCT<value GROUPABLE, count INT64>>"],
    examples: &[("(SELECT APPROX_TOP_COUNT(x, 1) FROM UNNEST(['a', 'b', 'b']) x)", "[(\"b\", 2)]")],
    clauses: &[Clause::Distinct],
    nulls: Nulls::Respected,
    body: Body::Top,
};

const MERGE: Declaration = Declaration {
    names: &["HLL_COUNT.MERGE"],
    doc: "Estimates how many distinct values all the sketches saw.",
    signatures: &["BYTES -> INT64"],
    examples: &[(
        "(SELECT HLL_COUNT.MERGE(s) FROM (SELECT HLL_COUNT.INIT(MOD(x, 3)) s FROM UNNEST([1, 2, 4]) x GROUP BY x))",
        "2",
    )],
    body: Body::Streaming(|function| counters(function, true)),
    ..COUNT_DISTINCT
};

pub const ALL: &[Declaration] = &[
    COUNT_DISTINCT,
    TOP_COUNT,
    Declaration {
        names: &["APPROX_TOP_SUM"],
        doc: "The values with the greatest sums of weights, with those sums.",
        signatures: &[
            "GROUPABLE, INT64, INT64 -> ARRAY<STRUCT<value GROUPABLE, sum INT64>>",
            "GROUPABLE, FLOAT64, INT64 -> ARRAY<STRUCT<value GROUPABLE, sum FLOAT64>>",
            "GROUPABLE, NUMERIC, INT64 -> ARRAY<STRUCT<value GROUPABLE, sum NUMERIC>>",
            "GROUPABLE, BIGNUMERIC, INT64 -> ARRAY<STRUCT<value GROUPABLE, sum BIGNUMERIC>>",
        ],
        examples: &[("(SELECT APPROX_TOP_SUM(x, LENGTH(x), 1) FROM UNNEST(['abc', 'b', 'b']) x)", "[(\"abc\", 3)]")],
        ..TOP_COUNT
    },
    Declaration {
        names: &["HLL_COUNT.INIT"],
        doc: "A sketch of the distinct values, with a precision from 10 to 24 (15 by default).",
        signatures: &["INT64|NUMERIC|BIGNUMERIC|STRING|BYTES, INT64? -> BYTES"],
        examples: &[("(SELECT HLL_COUNT.INIT(x, 9) FROM UNNEST([1]) x)", "error: precision")],
        ..COUNT_DISTINCT
    },
    MERGE,
    Declaration {
        names: &["HLL_COUNT.MERGE_PARTIAL"],
        doc: "Merges sketches into one.",
        signatures: &["BYTES -> BYTES"],
        examples: &[(
            "(SELECT HLL_COUNT.MERGE_PARTIAL(s) FROM UNNEST([b'?']) s)",
            "error: Invalid or incompatible sketch",
        )],
        ..MERGE
    },
];

fn counters(function: &Function, merges: bool) -> Box<dyn Accumulator> {
    Box::new(Counters { function: function.clone(), merges, states: Vec::new() })
}

struct Counters {
    function: Function,
    /// Whether the input is sketches.
    merges: bool,
    states: Vec<Option<Result<DistinctCounter>>>,
}

impl Counters {
    fn new_counter(&self, args: &[Vector]) -> Result<DistinctCounter> {
        let given = args.get(1).filter(|_| self.function.parameters().len() > 1).map(|precision| precision.value(0));
        let precision =
            given.map_or(Some(DistinctCounter::DEFAULT_PRECISION), |given| u8::try_from(given.as_int()?).ok());
        let Some(precision) = precision.filter(|precision| DistinctCounter::PRECISIONS.contains(precision)) else {
            fail!("The precision of HLL_COUNT.INIT must be between 10 and 24");
        };
        let tag = self.function.parameters()[0].kind_name().bytes().fold(0, u8::wrapping_add);
        Ok(DistinctCounter::new(tag, precision))
    }
}

impl Accumulator for Counters {
    fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()> {
        self.states.resize(groups.count, None);
        if !self.merges {
            let empty = self.new_counter(args);
            if let [only] = self.states.as_mut_slice() {
                only.get_or_insert(empty).iter_mut().for_each(|counter| counter.add_all(&hash_rows(&args[0])));
                return Ok(());
            }
            for (group, hash) in groups.ids.iter().zip(hash_rows(&args[0])) {
                if let Ok(counter) = self.states[*group as usize].get_or_insert_with(|| empty.clone()) {
                    counter.add(hash);
                }
            }
            return Ok(());
        }
        for (group, bytes) in groups.ids.iter().zip(args[0].flatten().strings().iter()) {
            let state = &mut self.states[*group as usize];
            let merged = match (state.take(), DistinctCounter::from_bytes(bytes)) {
                (None, sketch) => sketch,
                (Some(Ok(mut counter)), Some(sketch)) => counter.merge(&sketch).map(|()| counter),
                _ => None,
            };
            *state =
                Some(merged.ok_or_else(|| {
                    Error::query(format!("Invalid or incompatible sketch in {}", self.function.name()))
                }));
        }
        Ok(())
    }

    fn finish(&mut self, groups: Range<usize>, ty: &Type) -> Result<Vector> {
        let mut results = Results::new(ty, groups.len());
        let value = |counter: DistinctCounter| {
            if *ty == Type::Bytes { counter.to_bytes().as_slice().into() } else { counter.count().into() }
        };
        for group in groups {
            let state = self.states.get_mut(group).and_then(Option::take);
            results.push(state.map_or(Ok(self.function.empty_value()), |counter| counter.map(value)));
        }
        Ok(results.finish())
    }
}
