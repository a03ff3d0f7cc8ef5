//! The latest jobs, for INFORMATION_SCHEMA.JOBS. They are held in memory only.

use crate::billing::Cost;
use crate::session::Session;
use crate::statements::{DmlStats, Outcome};
use std::collections::VecDeque;
use std::rc::Rc;
use tabquery_columns::Error;

const MOST_JOBS: usize = 2000;
/// Longer SQL is cut off in the log.
const MOST_TEXT_BYTES: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct JobRecord {
    pub id: String,
    pub parent: Option<String>,
    pub created: i64,
    pub elapsed_ms: f64,
    /// `None` for a load.
    pub query: Option<String>,
    pub statement_type: Option<&'static str>,
    pub cost: Cost,
    pub cache_hit: bool,
    pub dml: Option<DmlStats>,
    pub error: Option<Error>,
}

/// Oldest first.
pub type JobLog = VecDeque<Rc<JobRecord>>;

impl JobRecord {
    pub fn of_query(sql: &str, outcome: Result<&Outcome, &Error>) -> JobRecord {
        JobRecord {
            query: Some(sql[..sql.floor_char_boundary(MOST_TEXT_BYTES)].into()),
            statement_type: outcome.ok().map(|outcome| outcome.statement_type),
            cache_hit: outcome.is_ok_and(|outcome| outcome.cache_hit),
            dml: outcome.ok().and_then(|outcome| outcome.dml),
            error: outcome.err().cloned(),
            ..JobRecord::default()
        }
    }
}

impl Session {
    pub fn log(&self, record: JobRecord) {
        if !self.is_dry_run {
            let mut log = self.shared.jobs.borrow_mut();
            if log.len() == MOST_JOBS {
                log.pop_front();
            }
            log.push_back(Rc::new(record));
        }
    }

    /// Logs the session's own job, as opposed to a statement of its script.
    pub fn log_job(&self, record: JobRecord) {
        let (id, elapsed_ms) = (self.job_id.clone(), self.task.now_ms() - self.started_ms);
        self.log(JobRecord { id, created: self.created, elapsed_ms, cost: self.meter.total(), ..record });
    }
}
