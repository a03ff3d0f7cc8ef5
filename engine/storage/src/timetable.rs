//! The database's clock and its scheduled queries, as they are kept. Times are microseconds since the Unix epoch.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::rc::Rc;
use tabquery_columns::Reason;
use tabquery_functions::civil::{MAX_MICROS, MIN_MICROS};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Clock {
    #[default]
    Machine,
    /// Ticks, this far ahead of the machine.
    Ahead(i64),
    Stopped(i64),
}

impl Clock {
    /// Stands still at the end of the year 9999, as no TIMESTAMP is later.
    pub fn read(self, machine: i64) -> i64 {
        let time = match self {
            Clock::Machine => machine,
            Clock::Ahead(offset) => machine.saturating_add(offset),
            Clock::Stopped(time) => time,
        };
        time.clamp(MIN_MICROS, MAX_MICROS)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    /// The options that it was made with, as JSON.
    pub definition: String,
    pub created: i64,
    pub is_paused: bool,
    pub next_run: Option<i64>,
    /// Oldest first.
    pub runs: VecDeque<Rc<Run>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub meant_for: i64,
    pub started: i64,
    pub error: Option<(Reason, String)>,
    pub destination: Option<String>,
    pub rows: Option<u64>,
    pub bytes_processed: u64,
    pub bytes_billed: u64,
}

#[test]
fn a_ticking_clock_stops_at_the_last_timestamp() {
    assert_eq!([4, 6].map(|machine| Clock::Ahead(MAX_MICROS - 5).read(machine)), [MAX_MICROS - 1, MAX_MICROS]);
}
