//! Mathematical functions.

pub mod general;
pub mod real;
pub mod rounding;

/// An INT64 argument becomes a FLOAT64.
const FRACTION: &str = "FLOAT64|NUMERIC|BIGNUMERIC -> FLOAT64|NUMERIC|BIGNUMERIC";
