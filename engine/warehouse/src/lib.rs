//! The warehouse: a request goes in as JSON, and a resumable job comes out, which ends in a reply as JSON. Rows and
//! files leave as the job's output. Start at [`Database::start`]; SQL statements are in `statements`, `dml`
//! and `script`.
//!
//! Invariant: a job works on its own copy of the catalog, and commits at most once, at its end. Dropping it before
//! that leaves no trace.
//! Invariant: the host runs jobs that write one at a time.

mod advise;
mod billing;
mod cache;
mod database;
mod ddl;
mod destination;
mod details;
mod dml;
mod export;
mod files;
#[cfg(test)]
mod golden;
mod history;
mod javascript;
mod jobs;
mod layout;
mod load;
mod lookup;
mod metadata;
mod names;
mod options;
mod query;
mod reference;
mod request;
mod result;
mod schedules;
mod schema;
mod script;
mod session;
mod statements;

pub use database::{Database, Host, Started};
