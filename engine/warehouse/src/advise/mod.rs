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
use tabquery_advisor::{Advisor, Finding};
use tabquery_columns::job::Task;
use tabquery_columns::{Reason, Result};
use tabquery_syntax::ast::StatementKind;
use tabquery_syntax::parse_script;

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
            match &statement.kind {
                // The review has bound it already, and it leaves nothing behind.
                StatementKind::Query(_) => {}
                // As a script of its own, it would end its variables at once.
                StatementKind::Declare { names, type_name, default } => {
                    session.declare(names, type_name.as_deref(), default.as_deref()).await?;
                }
                _ => drop(session.run_script(std::slice::from_ref(statement)).await?),
            }
        }
        Ok(advisor.findings())
    }

    /// The bytes that `sql` would process, or nothing if it would be refused.
    async fn try_out(&self, sql: &str) -> Result<Option<u64>> {
        let mut session = self.session(sql)?;
        let outcome = async { session.run_script(&parse_script(sql)?).await }.await;
        match outcome {
            Ok(_) => Ok(Some(session.meter.totals().0)),
            Err(error) if matches!(error.reason(), Reason::Stopped | Reason::InternalError) => Err(error),
            Err(_) => Ok(None),
        }
    }

    async fn reply(&self) -> Result<Value> {
        let (sql, mut replies, mut original) = (&self.request.sql, Vec::new(), None);
        for Finding { rule, title, message, span, mut fix } in self.findings().await? {
            let mut reply = json!({ "rule": rule, "title": title, "message": message, "span": in_utf16(span, sql) });
            if let Some(tried) = fix.as_ref().filter(|fix| fix.needs_trial) {
                let bytes = self.try_out(&tried.sql).await?;
                if original.is_none() {
                    original = Some(self.try_out(sql).await?);
                }
                if let Some(saved @ 1..) =
                    original.flatten().zip(bytes).map(|(before, after)| before.saturating_sub(after))
                {
                    reply["bytesSaved"] = saved.into();
                }
                fix = fix.filter(|_| bytes.is_some());
            }
            if let Some(fix) = fix {
                reply["fix"] = json!({ "sql": fix.sql, "title": fix.title, "sameResult": fix.same_result });
            }
            replies.push(reply);
        }
        Ok(replies.into())
    }
}
