//! RANGE_SESSIONIZE, over windows.

use super::{BuiltInCall, Expansion};
use crate::Binder;
use tabquery_columns::{Result, Type, fail};

pub const PARAMETERS: &[&str] = &["range_column", "partitioning_columns", "[sessionize_option]"];

impl Binder<'_> {
    pub(super) fn sessionize(&mut self, call: &BuiltInCall) -> Result<Expansion> {
        let (range, Type::Range(_)) = self.named_columns(call, 0, &Type::String)?.remove(0) else {
            fail!("The range column of RANGE_SESSIONIZE must have a RANGE type")
        };
        let keys = self.named_columns(call, 1, &Type::array(Type::String))?;
        let keys: String = keys.iter().map(|(name, _)| format!("{name}, ")).collect();
        let gap = match call.values[2] {
            None => ">",
            Some(mode) => match self.constant(mode, &Type::String, "The mode")?.as_str().unwrap_or_default() {
                "MEETS" => ">",
                "OVERLAPS" => ">=",
                other => fail!(at mode.span, "Could not cast literal \"{other}\" to type RANGE_SESSIONIZE_MODE"),
            },
        };
        Ok((sessions(&range, &keys, gap), Vec::new()))
    }
}

/// A row starts a session if it lies beyond all the ranges before it. `keys` ends in a comma, unless it is empty.
fn sessions(range: &str, keys: &str, gap: &str) -> String {
    let partition = format!("PARTITION BY {keys}{range} IS NULL");
    format!(
        "FROM input
        |> EXTEND RANGE_START({range}) AS _start, RANGE_END({range}) AS _end
        |> EXTEND _start {gap} MAX(_end) OVER earlier AND NOT LOGICAL_OR(_end IS NULL) OVER earlier AS _opens
           WINDOW earlier AS ({partition} ORDER BY {range} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        |> EXTEND COUNTIF(_opens) OVER ({partition} ORDER BY {range}) AS _session
        |> EXTEND IF({range} IS NULL, NULL, RANGE(
             IF(LOGICAL_OR(_start IS NULL) OVER session, NULL, MIN(_start) OVER session),
             IF(LOGICAL_OR(_end IS NULL) OVER session, NULL, MAX(_end) OVER session))) AS session_range
           WINDOW session AS ({partition}, _session)
        |> DROP _start, _end, _opens, _session"
    )
}
