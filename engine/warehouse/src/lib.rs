//! The warehouse: a request goes in as JSON, and a resumable job comes out, which ends in a reply as JSON. Rows and
//! files leave as the job's output. Start at [`Database::start`]; SQL statements are in `statements`.
//!
//! Invariant: a job works on its own copy of the catalog, and commits at most once, at its end. Dropping it before
//! that leaves no trace.
//! Invariant: the host runs jobs that write one at a time.

mod advise;
mod billing;
mod database;
mod ddl;
mod destination;
mod details;
mod export;
mod files;
#[cfg(test)]
mod golden;
mod load;
mod lookup;
mod names;
mod options;
mod query;
mod reference;
mod request;
mod result;
mod schema;
mod session;
mod statements;

pub use database::{Database, Host, Started};
