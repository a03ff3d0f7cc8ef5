//! Roots, powers, logarithms and trigonometry. Finite arguments give a finite answer or an error.

use super::FRACTION;
use crate::decimal::Decimal;
use crate::kernel::Answer;
use crate::scalars::arithmetic::{FRACTIONS, finite, operation, overflow};
use crate::scalars::prelude::*;
use crate::transcendental::Fixed;
use tabquery_columns::i256;

const FLOAT: &str = "FLOAT64 -> FLOAT64";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["SQRT"],
        doc: "The square root.",
        examples: &[("SQRT(NUMERIC '2')", r#"NUMERIC "1.414213562""#), ("SQRT(-1)", "error: cannot be negative")],
        overloads: &[fallible(FRACTION, |call| {
            let is_float = *call.result == Type::Float64;
            let unchecked = is_float.then(|| call.map_checked(|value: f64| finite(value.sqrt()))).flatten();
            unchecked.map_or_else(|| unary(call, f64::sqrt, Fixed::sqrt), Ok)
        })],
    },
    Scalar {
        names: &["CBRT"],
        doc: "The cube root.",
        examples: &[("CBRT(-27)", "-3.0"), ("CBRT(NUMERIC '0.008')", r#"NUMERIC "0.2""#)],
        overloads: &[total(FRACTION, |call| unary(call, f64::cbrt, Fixed::cbrt))],
    },
    Scalar {
        names: &["POW", "POWER"],
        doc: "The first argument to the power of the second.",
        examples: &[
            ("POW(2, 10)", "1024.0"),
            ("POW(NUMERIC '-0.5', 10)", r#"NUMERIC "0.000976563""#),
            ("POW(10, 400)", "error: overflow"),
        ],
        overloads: &[fallible(FRACTIONS, |call| binary(call, power, Fixed::pow))],
    },
    Scalar {
        names: &["EXP"],
        doc: "*e* to the power of the argument.",
        examples: &[
            ("EXP(0)", "1.0"),
            ("EXP(BIGNUMERIC '1')", r#"BIGNUMERIC "2.71828182845904523536028747135266249776""#),
        ],
        overloads: &[fallible(FRACTION, |call| unary(call, f64::exp, Fixed::exp))],
    },
    Scalar {
        names: &["LN"],
        doc: "The natural logarithm.",
        examples: &[("LN(NUMERIC '0.5')", r#"NUMERIC "-0.693147181""#), ("LN(0)", "error: Floating point error")],
        overloads: &[fallible(FRACTION, |call| unary(call, f64::ln, Fixed::ln))],
    },
    Scalar {
        names: &["LOG"],
        doc: "The logarithm to the base given second, or else the natural one.",
        examples: &[("LOG(8, 2)", "3.0"), ("LOG(NUMERIC '81', 3)", r#"NUMERIC "4""#)],
        overloads: &[
            fallible(FRACTION, |call| unary(call, f64::ln, Fixed::ln)),
            fallible(FRACTIONS, |call| binary(call, logarithm, Fixed::log)),
        ],
    },
    Scalar {
        names: &["LOG10"],
        doc: "The logarithm to base 10.",
        examples: &[("LOG10(1000)", "3.0")],
        overloads: &[fallible(FRACTION, |call| unary(call, f64::log10, Fixed::log10))],
    },
    Scalar {
        names: &["ATAN2"],
        doc: "The angle of the point whose y is the first argument and whose x is the second.",
        examples: &[("ATAN2(0, -1)", "3.1415926535897931")],
        overloads: &[total("FLOAT64, FLOAT64 -> FLOAT64", |call| {
            call.rows(|row| Ok(row.float(0).atan2(row.float(1))))
        })],
    },
    Scalar {
        names: &["SIN"],
        doc: "The sine.",
        examples: &[("ROUND(SIN(1), 4)", "0.8415")],
        overloads: &[total(FLOAT, |call| floats(call, f64::sin))],
    },
    Scalar {
        names: &["COS"],
        doc: "The cosine.",
        examples: &[("ROUND(COS(1), 4)", "0.5403")],
        overloads: &[total(FLOAT, |call| floats(call, f64::cos))],
    },
    Scalar {
        names: &["TAN"],
        doc: "The tangent.",
        examples: &[("ROUND(TAN(1), 4)", "1.5574")],
        overloads: &[total(FLOAT, |call| floats(call, f64::tan))],
    },
    Scalar {
        names: &["ASIN"],
        doc: "The inverse sine.",
        examples: &[("ROUND(ASIN(1), 4)", "1.5708")],
        overloads: &[fallible(FLOAT, |call| floats(call, f64::asin))],
    },
    Scalar {
        names: &["ACOS"],
        doc: "The inverse cosine.",
        examples: &[("ROUND(ACOS(0), 4)", "1.5708")],
        overloads: &[fallible(FLOAT, |call| floats(call, f64::acos))],
    },
    Scalar {
        names: &["ATAN"],
        doc: "The inverse tangent.",
        examples: &[("ROUND(ATAN(1), 4)", "0.7854")],
        overloads: &[total(FLOAT, |call| floats(call, f64::atan))],
    },
    Scalar {
        names: &["SINH"],
        doc: "The hyperbolic sine.",
        examples: &[("ROUND(SINH(1), 4)", "1.1752")],
        overloads: &[fallible(FLOAT, |call| floats(call, f64::sinh))],
    },
    Scalar {
        names: &["COSH"],
        doc: "The hyperbolic cosine.",
        examples: &[("ROUND(COSH(1), 4)", "1.5431")],
        overloads: &[fallible(FLOAT, |call| floats(call, f64::cosh))],
    },
    Scalar {
        names: &["TANH"],
        doc: "The hyperbolic tangent.",
        examples: &[("ROUND(TANH(1), 4)", "0.7616")],
        overloads: &[total(FLOAT, |call| floats(call, f64::tanh))],
    },
    Scalar {
        names: &["ASINH"],
        doc: "The inverse hyperbolic sine.",
        examples: &[("ROUND(ASINH(1), 4)", "0.8814")],
        overloads: &[total(FLOAT, |call| floats(call, libm::asinh))],
    },
    Scalar {
        names: &["ACOSH"],
        doc: "The inverse hyperbolic cosine.",
        examples: &[("ROUND(ACOSH(2), 4)", "1.317")],
        overloads: &[fallible(FLOAT, |call| floats(call, libm::acosh))],
    },
    Scalar {
        names: &["ATANH"],
        doc: "The inverse hyperbolic tangent.",
        examples: &[("ROUND(ATANH(0.5), 4)", "0.5493")],
        overloads: &[fallible(FLOAT, |call| floats(call, libm::atanh))],
    },
    Scalar {
        names: &["COT"],
        doc: "The cotangent.",
        examples: &[("ROUND(COT(1), 4)", "0.6421")],
        overloads: &[fallible(FLOAT, |call| floats(call, |angle| 1.0 / angle.tan()))],
    },
    Scalar {
        names: &["SEC"],
        doc: "The secant.",
        examples: &[("ROUND(SEC(1), 4)", "1.8508")],
        overloads: &[total(FLOAT, |call| floats(call, |angle| 1.0 / angle.cos()))],
    },
    Scalar {
        names: &["CSC"],
        doc: "The cosecant.",
        examples: &[("ROUND(CSC(1), 4)", "1.1884")],
        overloads: &[fallible(FLOAT, |call| floats(call, |angle| 1.0 / angle.sin()))],
    },
    Scalar {
        names: &["COTH"],
        doc: "The hyperbolic cotangent.",
        examples: &[("ROUND(COTH(1), 4)", "1.313")],
        overloads: &[fallible(FLOAT, |call| floats(call, |value| 1.0 / value.tanh()))],
    },
    Scalar {
        names: &["SECH"],
        doc: "The hyperbolic secant.",
        examples: &[("ROUND(SECH(1), 4)", "0.6481")],
        overloads: &[total(FLOAT, |call| floats(call, |value| 1.0 / value.cosh()))],
    },
    Scalar {
        names: &["CSCH"],
        doc: "The hyperbolic cosecant.",
        examples: &[("ROUND(CSCH(1), 4)", "0.8509")],
        overloads: &[fallible(FLOAT, |call| floats(call, |value| 1.0 / value.sinh()))],
    },
];

fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { base.powf(exponent) }
}

fn logarithm(value: f64, base: f64) -> f64 {
    if base > 0.0 && base.is_finite() { value.ln() / base.ln() } else { f64::NAN }
}

/// Passes a float unless finite arguments have given one that is not.
#[inline]
fn checked(row: &Row, answer: f64) -> Result<f64> {
    if answer.is_finite() || (0..row.count()).any(|at| !row.float(at).is_finite()) {
        return Ok(answer);
    }
    Err(if answer.is_infinite() && row.float(0) != 0.0 { overflow(row, row.call.name) } else { undefined(row) })
}

#[cold]
fn undefined(row: &Row) -> Error {
    let call = operation(row, row.call.name);
    Error::query(match (row.call.name, row.call.result) {
        ("SQRT", _) => format!("Argument to SQRT cannot be negative: {call}"),
        ("POW", _) if call.starts_with("POW(0,") => format!("division by zero: {call}"),
        (_, Type::Float64) => format!("Floating point error in function: {call}"),
        _ => format!("{call} is undefined"),
    })
}

#[inline(never)]
fn floats(call: &Call, function: fn(f64) -> f64) -> Result<Vector> {
    let careful = || call.rows(|row| checked(row, function(row.float(0))));
    call.map_checked(|value| finite(function(value))).map_or_else(careful, Ok)
}

fn unary(call: &Call, float: fn(f64) -> f64, exact: fn(&Fixed) -> Option<Fixed>) -> Result<Vector> {
    if *call.result == Type::Float64 { floats(call, float) } else { decimals(call, &|arguments| exact(&arguments[0])) }
}

fn binary(call: &Call, float: fn(f64, f64) -> f64, exact: fn(&Fixed, &Fixed) -> Option<Fixed>) -> Result<Vector> {
    match call.result {
        Type::Float64 => call.rows(|row| checked(row, float(row.float(0), row.float(1)))),
        _ => decimals(call, &|arguments| exact(&arguments[0], &arguments[1])),
    }
}

type Exact<'a> = &'a dyn Fn(&[Fixed]) -> Option<Fixed>;

fn decimals(call: &Call, exact: Exact) -> Result<Vector> {
    fn each<D: Decimal + Answer>(call: &Call, exact: Exact) -> Result<Vector> {
        call.rows(|row| {
            let arguments: Vec<Fixed> = (0..row.count()).map(|at| Fixed::new(row.native::<D>(at))).collect();
            exact(&arguments).ok_or_else(|| undefined(row))?.to_decimal::<D>().ok_or_else(|| overflow(row, call.name))
        })
    }
    if *call.result == Type::Numeric { each::<i128>(call, exact) } else { each::<i256>(call, exact) }
}
