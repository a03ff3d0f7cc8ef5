//! Counts, and aggregates of truth values and bits.

use super::prelude::*;
use tabquery_columns::BooleanBuffer;

const PLAIN: Declaration = Declaration {
    names: &["COUNT"],
    doc: "Counts rows with `*`, or else the values that are not NULL.",
    signatures: &["ANY? -> INT64"],
    examples: &[
        ("(SELECT COUNT(*) FROM UNNEST([1, NULL, 1]))", "3"),
        ("(SELECT COUNT(DISTINCT x) FROM UNNEST([1, NULL, 1]) x)", "1"),
    ],
    clauses: &[Clause::Distinct, Clause::Window],
    nulls: Nulls::Ignored,
    body: Body::Streaming(|_| folding(Count)),
};

pub const ALL: &[Declaration] = &[
    PLAIN,
    Declaration {
        names: &["COUNTIF"],
        doc: "Counts the values that are TRUE.",
        signatures: &["BOOL -> INT64"],
        examples: &[("(SELECT COUNTIF(x > 1) FROM UNNEST([1, 2, 3, NULL]) x)", "2")],
        body: Body::Streaming(|_| folding(Truths(|trues, _| Value::Int(trues)))),
        ..PLAIN
    },
    Declaration {
        names: &["LOGICAL_AND"],
        doc: "Whether every value that is not NULL is TRUE.",
        signatures: &["BOOL -> BOOL"],
        examples: &[("(SELECT LOGICAL_AND(x) FROM UNNEST([TRUE, NULL]) x)", "true")],
        body: Body::Streaming(|_| folding(Truths(|trues, rows| (rows > 0).then_some(trues == rows).into()))),
        ..PLAIN
    },
    Declaration {
        names: &["LOGICAL_OR"],
        doc: "Whether any value is TRUE.",
        signatures: &["BOOL -> BOOL"],
        examples: &[("(SELECT LOGICAL_OR(x) FROM UNNEST([FALSE, NULL]) x)", "false")],
        body: Body::Streaming(|_| folding(Truths(|trues, rows| (rows > 0).then_some(trues > 0).into()))),
        ..PLAIN
    },
    Declaration {
        names: &["BIT_AND"],
        doc: "The bits that are set in every value.",
        signatures: &["INT64 -> INT64"],
        examples: &[("(SELECT BIT_AND(x) FROM UNNEST([6, 12]) x)", "4")],
        body: Body::Streaming(|_| folding(Bits(|a, b| a & b))),
        ..PLAIN
    },
    Declaration {
        names: &["BIT_OR"],
        doc: "The bits that are set in any value.",
        signatures: &["INT64 -> INT64"],
        examples: &[("(SELECT BIT_OR(x) FROM UNNEST([6, 12]) x)", "14")],
        body: Body::Streaming(|_| folding(Bits(|a, b| a | b))),
        ..PLAIN
    },
    Declaration {
        names: &["BIT_XOR"],
        doc: "The bits that are set in an odd number of values.",
        signatures: &["INT64 -> INT64"],
        examples: &[("(SELECT BIT_XOR(x) FROM UNNEST([6, 12]) x)", "10")],
        body: Body::Streaming(|_| folding(Bits(|a, b| a ^ b))),
        ..PLAIN
    },
];

struct Count;

impl Fold for Count {
    type Input = ();
    type State = i64;
    const IS_SMALL: bool = true;

    fn input(&self, _: &[Vector]) -> Result<()> {
        Ok(())
    }

    fn add(&self, count: &mut i64, _: &(), _: usize) {
        *count += 1;
    }

    fn merge(&self, count: &mut i64, other: &i64) {
        *count += other;
    }

    fn finish(&self, count: &i64) -> Result<Value> {
        Ok(Value::Int(*count))
    }
}

/// Makes its result from how many values were TRUE, and how many there were.
struct Truths(fn(i64, i64) -> Value);

impl Fold for Truths {
    type Input = BooleanBuffer;
    type State = (i64, i64);
    const IS_SMALL: bool = true;

    fn input(&self, args: &[Vector]) -> Result<BooleanBuffer> {
        Ok(args[0].true_rows())
    }

    fn add(&self, state: &mut (i64, i64), input: &BooleanBuffer, row: usize) {
        self.merge(state, &(input.value(row).into(), 1));
    }

    fn add_all(&self, state: &mut (i64, i64), input: &BooleanBuffer) -> bool {
        self.merge(state, &(input.count_set_bits() as i64, input.len() as i64));
        true
    }

    fn merge(&self, state: &mut (i64, i64), other: &(i64, i64)) {
        *state = (state.0 + other.0, state.1 + other.1);
    }

    fn finish(&self, (trues, rows): &(i64, i64)) -> Result<Value> {
        Ok(self.0(*trues, *rows))
    }
}

struct Bits<F>(F);

impl<F: Fn(i64, i64) -> i64 + 'static> Fold for Bits<F> {
    type Input = ScalarBuffer<i64>;
    type State = Option<i64>;

    fn input(&self, args: &[Vector]) -> Result<Self::Input> {
        slots(&args[0])
    }

    fn add(&self, state: &mut Option<i64>, input: &Self::Input, row: usize) {
        self.merge(state, &Some(input[row]));
    }

    fn merge(&self, state: &mut Option<i64>, other: &Option<i64>) {
        *state = state.zip(*other).map(|(a, b)| self.0(a, b)).or(*state).or(*other);
    }

    fn finish(&self, state: &Option<i64>) -> Result<Value> {
        Ok((*state).into())
    }
}
