//! The job that gives advice on SQL text. It walks the statements as a dry run does, and tries out the fixes that
//! need it.

#[cfg(test)]
pub mod tests;

use crate::database::{Shared, Work};
use crate::query::{in_utf16, located};
use crate::request::{QueryRequest, to_json};
use crate::session::Session;
use serde_json::{Value, json};
use std::rc::Rc;
use tabquery_advisor::{Advisor, Finding, Fix, Trial};
use tabquery_columns::job::Task;
use tabquery_columns::{Reason, Result};
use tabquery_syntax::ast::{Statement, StatementKind};
use tabquery_syntax::parse_script;

/// Each trial goes through the whole text, so a very long one gets only its first fixes that need a trial.
const MOST_BYTES_TRIED: usize = 256 << 10;

pub fn advise(shared: Rc<Shared>, request: QueryRequest) -> Work {
    let request = QueryRequest { dry_run: true, ..request };
    Work::new(false, async move |task| {
        let job = Advising { shared, request: &request, task };
        to_json(&job.reply().await.map_err(|error| located(error, &request.sql))?)
    })
}

struct Advising<'a> {
    shared: Rc<Shared>,
    request: &'a QueryRequest,
    task: Task,
}

impl Advising<'_> {
    fn session(&self, sql: &str) -> Result<Session> {
        let mut session = Session::new(self.shared.clone(), self.request, self.task.clone())?;
        session.sql = sql.into();
        Ok(session)
    }

    async fn findings(&self) -> Result<Vec<Finding>> {
        let sql = &self.request.sql;
        let (statements, mut advisor, mut session) = (parse_script(sql)?, Advisor::new(sql)?, self.session(sql)?);
        for statement in &statements {
            advisor.review(statement, &session, &session.default_dataset, &self.task).await?;
            // The review has bound a query already, and a query leaves nothing behind.
            if !matches!(statement.kind, StatementKind::Query(_)) {
                pass(&mut session, statement).await?;
            }
        }
        Ok(advisor.findings())
    }

    /// Nothing if `sql` would be refused. Otherwise, for a trial of billing, the bytes that it would process.
    async fn try_out(&self, sql: &str, trial: Trial) -> Result<Option<u64>> {
        let mut session = self.session(sql)?;
        let work = async {
            for statement in &parse_script(sql)? {
                match &statement.kind {
                    StatementKind::Query(query) if trial == Trial::Binding => drop(session.binder().bind_query(query)?),
                    _ => pass(&mut session, statement).await?,
                }
            }
            self.task.checkpoint().await
        };
        match work.await {
            Ok(()) => Ok(Some(session.meter.totals().0)),
            Err(error) if matches!(error.reason(), Reason::Stopped | Reason::InternalError) => Err(error),
            Err(_) => Ok(None),
        }
    }

    async fn reply(&self) -> Result<Value> {
        let (sql, findings) = (&self.request.sql, self.findings().await?);
        let is_priced = findings.iter().flat_map(|finding| &finding.fix).any(|fix| fix.trial == Trial::Billing);
        let before = if is_priced { self.try_out(sql, Trial::Billing).await? } else { None };
        let (mut replies, mut trials_left) = (Vec::new(), MOST_BYTES_TRIED.div_ceil(sql.len().max(1)));
        for Finding { rule, title, message, span, fix } in findings {
            let mut reply = json!({ "rule": rule, "title": title, "message": message, "span": in_utf16(span, sql) });
            let after = match &fix {
                Some(fix) if fix.trial == Trial::Needless => Some(0),
                Some(fix) if trials_left > 0 => {
                    trials_left -= 1;
                    self.try_out(&fix.sql, fix.trial).await?
                }
                _ => None,
            };
            if let Some((Fix { title, sql, same_result, trial }, after)) = fix.zip(after) {
                reply["fix"] = json!({ "sql": sql, "title": title, "sameResult": same_result });
                if let Some(before) = before.filter(|before| trial == Trial::Billing && *before > after) {
                    reply["bytesSaved"] = (before - after).into();
                }
            }
            replies.push(reply);
        }
        Ok(replies.into())
    }
}

/// Goes through one statement of a dry run.
async fn pass(session: &mut Session, statement: &Statement) -> Result<()> {
    match &statement.kind {
        // As a script of its own, it would end its variables at once.
        StatementKind::Declare { names, type_name, default } => {
            session.declare(names, type_name.as_deref(), default.as_deref()).await
        }
        _ => session.run_script(std::slice::from_ref(statement)).await.map(drop),
    }
}
