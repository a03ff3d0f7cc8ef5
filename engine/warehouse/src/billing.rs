//! Bytes processed and billed, by BigQuery's rules.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use tabquery_columns::{Error, Reason, Result};

const MIB: u64 = 1 << 20;
const LEAST_PER_TABLE: u64 = 10 * MIB;

/// Counts one job's bytes, statement by statement.
#[derive(Debug, Default)]
pub struct Meter {
    /// The bytes of the running statement, by table.
    statement: RefCell<BTreeMap<String, u64>>,
    processed: Cell<u64>,
    billed: Cell<u64>,
    most_billed: Option<f64>,
}

impl Meter {
    pub fn new(most_billed: Option<f64>) -> Meter {
        Meter { most_billed, ..Meter::default() }
    }

    pub fn add(&self, table: &str, bytes: u64) {
        *self.statement.borrow_mut().entry(table.into()).or_default() += bytes;
    }

    fn statement_bytes(&self) -> (u64, u64) {
        let tables = self.statement.borrow();
        let processed: u64 = tables.values().sum();
        let least = if processed == 0 { 0 } else { LEAST_PER_TABLE * tables.len() as u64 };
        (processed, processed.next_multiple_of(MIB).max(least))
    }

    /// Fails if the running statement would take the job past its limit.
    pub fn check_limit(&self) -> Result<()> {
        let needed = self.billed.get() + self.statement_bytes().1;
        match self.most_billed.filter(|most| needed as f64 > *most) {
            Some(most) => Err(Error::new(
                Reason::BytesBilledLimitExceeded,
                format!("Query exceeded limit for bytes billed: {most}. {needed} or higher required."),
            )),
            None => Ok(()),
        }
    }

    /// A statement that failed is free.
    pub fn end_statement(&self, has_succeeded: bool) {
        let (processed, billed) = if has_succeeded { self.statement_bytes() } else { (0, 0) };
        self.processed.set(self.processed.get() + processed);
        self.billed.set(self.billed.get() + billed);
        self.statement.take();
    }

    /// The bytes processed and billed by the statements that have ended.
    pub fn totals(&self) -> (u64, u64) {
        (self.processed.get(), self.billed.get())
    }
}
