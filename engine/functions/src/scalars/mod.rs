//! The declarations of all operators and scalar functions, by family.

mod arithmetic;
mod array;
mod bit;
pub mod cast;
mod comparison;
mod formatted_cast;
mod hash;
mod interval;
mod json;
mod like;
mod math;
mod net;
mod range;
mod regexp;
mod sequence;
pub mod special_forms;
mod string;
mod time;
mod utility;

use crate::declaration::Scalar;

/// What nearly every family needs.
mod prelude {
    pub use crate::declaration::{Scalar, fallible, total};
    pub use crate::kernel::{Call, Row};
    pub use crate::{Argument, Resolved};
    pub use tabquery_columns::{Error, Result, Type, Vector, fail};
}

pub const OPERATORS: &[&[Scalar]] = &[
    comparison::OPERATORS,
    like::OPERATORS,
    arithmetic::OPERATORS,
    bit::OPERATORS,
    string::build::OPERATORS,
    array::OPERATORS,
];

/// Each family's title in the reference, and its declarations.
pub const FAMILIES: &[(&str, &[&[Scalar]])] = &[
    ("Operators", OPERATORS),
    (
        "Strings",
        &[
            string::build::FUNCTIONS,
            string::cut::FUNCTIONS,
            string::search::FUNCTIONS,
            string::unicode::FUNCTIONS,
            string::encoding::FUNCTIONS,
        ],
    ),
    ("Regular expressions", &[regexp::FUNCTIONS]),
    ("Mathematics", &[math::rounding::FUNCTIONS, math::general::FUNCTIONS, math::real::FUNCTIONS]),
    ("Conversion", &[formatted_cast::FUNCTIONS]),
    (
        "Dates and times",
        &[time::construct::FUNCTIONS, time::parts::FUNCTIONS, time::shift::FUNCTIONS, time::text::FUNCTIONS],
    ),
    ("Intervals", &[interval::FUNCTIONS]),
    ("Ranges", &[range::FUNCTIONS]),
    ("Arrays", &[array::FUNCTIONS, sequence::FUNCTIONS]),
    ("JSON", &[json::extract::FUNCTIONS, json::convert::FUNCTIONS, json::build::FUNCTIONS]),
    ("Hashes", &[hash::FUNCTIONS]),
    ("Bits", &[bit::FUNCTIONS]),
    ("Networks", &[net::FUNCTIONS]),
    ("Utilities", &[utility::FUNCTIONS]),
];
