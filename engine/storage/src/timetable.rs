//! The database's clock and its scheduled queries, as they are kept. Times are microseconds since the Unix epoch.

use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::rc::Rc;
use tabquery_columns::Reason;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Clock {
    #[default]
    Machine,
    /// Ticks, this far ahead of the machine.
    Ahead(i64),
    Stopped(i64),
}

impl Clock {
    pub fn read(self, machine: i64) -> i64 {
        match self {
            Clock::Machine => machine,
            Clock::Ahead(offset) => machine.saturating_add(offset),
            Clock::Stopped(time) => time,
        }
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
