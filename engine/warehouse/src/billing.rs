//! Bytes processed and billed, by BigQuery's rules.

use std::cell::RefCell;
use std::collections::BTreeMap;
use tabquery_columns::{Error, Reason, Result};
use tabquery_optimizer::Scanned;
use tabquery_storage::TableName;

const MIB: u64 = 1 << 20;
pub const LEAST_PER_TABLE: u64 = 10 * MIB;
/// As in BigQuery, the list of a job's tables stops here.
const MOST_REFERENCED_TABLES: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct Cost {
    pub processed: u64,
    pub billed: u64,
    pub partitions: usize,
    pub tables: Vec<TableName>,
    /// Whether a run may cost less than its dry run says.
    pub is_upper_bound: bool,
}

impl Cost {
    fn refer_to<'a>(&mut self, tables: impl Iterator<Item = &'a TableName>) {
        for table in tables.take(MOST_REFERENCED_TABLES) {
            if self.tables.len() < MOST_REFERENCED_TABLES && !self.tables.contains(table) {
                self.tables.push(table.clone());
            }
        }
    }
}

/// Counts one job's bytes, statement by statement.
#[derive(Debug, Default)]
pub struct Meter {
    /// The bytes of the running statement by table, and the rest of its cost.
    statement: RefCell<(BTreeMap<String, u64>, Cost)>,
    total: RefCell<Cost>,
    most_billed: Option<f64>,
}

impl Meter {
    pub fn new(most_billed: Option<f64>) -> Meter {
        Meter { most_billed, ..Meter::default() }
    }

    pub fn add(&self, table: &str, bytes: u64) {
        *self.statement.borrow_mut().0.entry(table.into()).or_default() += bytes;
    }

    pub fn add_scan(&self, scanned: &Scanned) {
        self.add(&scanned.name, scanned.bytes);
        let cost = &mut self.statement.borrow_mut().1;
        cost.partitions += scanned.partitions;
        cost.refer_to(scanned.tables.iter().map(|table| &table.name));
    }

    /// Adds bytes of which some may be given back by [`Self::refund`].
    pub fn add_at_most(&self, table: &str, bytes: u64) {
        self.add(table, bytes);
        self.statement.borrow_mut().1.is_upper_bound = true;
    }

    pub fn refund(&self, table: &str, bytes: u64) {
        if let Some(charged) = self.statement.borrow_mut().0.get_mut(table) {
            *charged = charged.saturating_sub(bytes);
        }
    }

    fn statement_bytes(&self) -> (u64, u64) {
        let tables = &self.statement.borrow().0;
        let processed: u64 = tables.values().sum();
        let least = if processed == 0 { 0 } else { LEAST_PER_TABLE * tables.len() as u64 };
        (processed, processed.next_multiple_of(MIB).max(least))
    }

    /// Fails if the running statement would take the job past its limit.
    pub fn check_limit(&self) -> Result<()> {
        let needed = self.totals().1 + self.statement_bytes().1;
        match self.most_billed.filter(|most| needed as f64 > *most) {
            Some(most) => Err(Error::new(
                Reason::BytesBilledLimitExceeded,
                format!("Query exceeded limit for bytes billed: {most}. {needed} or higher required."),
            )),
            None => Ok(()),
        }
    }

    /// Gives the statement's cost. One that failed is free.
    pub fn end_statement(&self, has_succeeded: bool) -> Cost {
        let (processed, billed) = self.statement_bytes();
        let rest = self.statement.take().1;
        let cost = if has_succeeded { Cost { processed, billed, ..rest } } else { Cost::default() };
        let mut total = self.total.borrow_mut();
        total.processed += cost.processed;
        total.billed += cost.billed;
        total.partitions += cost.partitions;
        total.is_upper_bound |= cost.is_upper_bound;
        total.refer_to(cost.tables.iter());
        cost
    }

    /// Of the statements that have ended.
    pub fn total(&self) -> Cost {
        self.total.borrow().clone()
    }

    /// The bytes processed and billed of [`Self::total`].
    pub fn totals(&self) -> (u64, u64) {
        let total = self.total.borrow();
        (total.processed, total.billed)
    }
}
