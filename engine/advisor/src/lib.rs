//! The advisor: finds anti-patterns in a statement, from its syntax, its bound plan and its tables' statistics.
//! Start at [`Advisor::review`]; the rules are in `rules`, one to a file.
//!
//! Invariant: it runs no query. It reads stored data only to sample the keys of joins and windows.
//! Invariant: a fix changes only the text that it has to, and keeps every comment.

mod block;
mod javascript;
mod outline;
mod pruning;
mod rules;
mod statements;
mod statistics;
mod subject;
mod text;
mod wording;

use rules::{Advice, Finder, RULES, Rule};
use subject::{Definition, Subject};
use tabquery_binder::{Binder, Context};
use tabquery_columns::job::Task;
use tabquery_columns::{Result, Span};
use tabquery_storage::DatasetName;
use tabquery_syntax::ast::{Statement, StatementKind};
use text::Text;

/// Each fix holds the whole text, so their number has to be bounded.
const MAX_FINDINGS_PER_RULE: usize = 20;

pub struct Finding {
    pub rule: &'static str,
    pub title: &'static str,
    pub message: String,
    pub span: Span,
    pub fix: Option<Fix>,
}

pub struct Fix {
    pub title: String,
    /// The whole text, rewritten.
    pub sql: String,
    /// Whether it gives the same rows on any data.
    pub same_result: bool,
    pub trial: Trial,
}

/// What has to be found out about a fix before it is offered. Each trial takes about as long as the advice itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Trial {
    Needless,
    /// Whether it compiles.
    Binding,
    /// That, and the bytes that it processes.
    Billing,
}

pub fn rule_names() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.name)
}

/// Collects the findings of one text.
pub struct Advisor<'a> {
    text: Text<'a>,
    findings: Vec<Finding>,
}

impl<'a> Advisor<'a> {
    pub fn new(sql: &'a str) -> Result<Advisor<'a>> {
        Ok(Advisor { text: Text::new(sql)?, findings: Vec::new() })
    }

    /// Looks at one statement of the text, in the state that those before it leave. `dataset` is the default one.
    pub async fn review(
        &mut self,
        statement: &Statement,
        context: &dyn Context,
        dataset: &DatasetName,
        task: &Task,
    ) -> Result<()> {
        let mut found = Vec::new();
        if let StatementKind::CreateRoutine(routine) = &statement.kind {
            let definition = Definition { text: &self.text, routine, span: statement.span, context, dataset };
            for rule in RULES {
                if let Finder::Definition(find) = rule.finder {
                    found.extend(find(&definition).map(|advice| (rule, advice)));
                }
            }
        }
        for (owner, query) in statements::queries_of(statement) {
            let (bound, trace) = match Binder::new(context).trace_query(&query) {
                Ok(traced) => traced,
                Err(error) if matches!(statement.kind, StatementKind::Query(_)) => return Err(error),
                // It may need what the statement itself declares. Whoever runs the statement finds real mistakes.
                Err(_) => continue,
            };
            let subject = Subject::new(&self.text, owner, &query, &bound, &trace, context.environment());
            for key in rules::sampled_keys(&subject) {
                key.load_sample(task).await?;
            }
            for rule in RULES {
                if let Finder::Query(find) = rule.finder {
                    subject.room.set(MAX_FINDINGS_PER_RULE.saturating_sub(self.count_of(rule)));
                    find(&subject, &mut |advice| {
                        subject.room.set(subject.room.get().saturating_sub(1));
                        found.push((rule, advice));
                    });
                }
            }
            task.checkpoint().await?;
        }
        found.into_iter().for_each(|(rule, advice)| self.add(rule, advice));
        Ok(())
    }

    fn count_of(&self, rule: &Rule) -> usize {
        self.findings.iter().filter(|finding| finding.rule == rule.name).count()
    }

    fn add(&mut self, rule: &Rule, Advice { span, message, rewrite }: Advice) {
        let is_known = |finding: &Finding| finding.rule == rule.name && finding.span == span;
        if self.count_of(rule) >= MAX_FINDINGS_PER_RULE || self.findings.iter().any(is_known) {
            return;
        }
        let fix = rewrite.and_then(|rewrite| {
            let sql = self.text.edited(rewrite.edits)?;
            Some(Fix { title: rewrite.title, sql, same_result: rewrite.same_result, trial: rewrite.trial })
        });
        let at = self.findings.partition_point(|finding| finding.span.start <= span.start);
        self.findings.insert(at, Finding { rule: rule.name, title: rule.title, message, span, fix });
    }

    /// In the order of the text.
    pub fn findings(self) -> Vec<Finding> {
        self.findings
    }
}
