//! The procedural language: blocks, branches, loops and exception handlers.

mod calls;
mod faults;
mod transaction;
mod variables;

use crate::jobs::JobRecord;
use crate::session::Session;
use crate::statements::Outcome;
use faults::Fault;
use tabquery_binder::Constant;
use tabquery_columns::job::BoxFuture;
use tabquery_columns::{Error, Field, Result, Type, Value, fail};
use tabquery_syntax::ast::{self, Expr, ExprKind, Ident, LoopKind, Statement, StatementKind};
pub use transaction::Transaction;
use variables::Variable;

/// Of blocks, branches and loops, counted across procedure calls. Fifty calls with a block and a branch in each fit.
const MOST_BLOCKS: usize = 160;

/// The state of a running script.
#[derive(Default)]
pub struct Script {
    /// Whether there is more to the job than one statement, or than temporary functions and a query.
    pub is_script: bool,
    /// Whether a dry run met a statement that it could not see past.
    pub was_cut_short: bool,
    pub transaction: Option<Transaction>,
    /// Innermost last.
    variables: Vec<Variable>,
    /// The procedure that is running.
    location: Option<String>,
    is_dynamic: bool,
    nesting: usize,
    calls: usize,
    /// The error on its way up, and those that handlers are dealing with, innermost last.
    raised: Option<Fault>,
    caught: Vec<Fault>,
    /// Of the latest statement that BigQuery would run as a child job.
    outcome: Outcome,
    child_jobs: i64,
    query_label: Value,
}

impl Script {
    /// The blocks, branches, loops and calls that the running statement is in.
    pub fn blocks(&self) -> usize {
        self.nesting.saturating_sub(1)
    }
}

/// Where to go after a statement.
enum Flow<'a> {
    Next,
    Break(Option<&'a Ident>),
    Continue(Option<&'a Ident>),
    Return,
}

fn is_labelled(own: &Option<Ident>, wanted: &Ident) -> bool {
    own.as_ref().is_some_and(|own| own.is(&wanted.name))
}

/// Whether BigQuery runs it as a job of its own, rather than as a step of the script.
fn is_job(statement: &Statement) -> bool {
    use StatementKind::*;
    !matches!(
        statement.kind,
        Declare { .. }
            | Set { .. }
            | Block { .. }
            | If { .. }
            | Loop { .. }
            | Break(_)
            | Continue(_)
            | Return
            | Raise { .. }
            | Call { .. }
            | ExecuteImmediate { .. }
    )
}

/// Fails for a DECLARE that is not among the first statements of a script or block.
fn check_declarations<'a>(statements: impl IntoIterator<Item = &'a Statement>, mut is_allowed: bool) -> Result<()> {
    for statement in statements {
        match &statement.kind {
            StatementKind::Declare { .. } if is_allowed => continue,
            StatementKind::Declare { .. } => {
                fail!(at statement.span, "Variable declarations are allowed only at the start of a block or script")
            }
            StatementKind::Block { body, handler, .. } => {
                check_declarations(body, true)?;
                handler.iter().try_for_each(|handler| check_declarations(handler, false))?;
            }
            StatementKind::CreateRoutine(routine) if let ast::RoutineBody::Procedure(body) = &routine.body => {
                check_declarations(vec![body], false)?;
            }
            _ => check_declarations(statement.nested(), false)?,
        }
        is_allowed = false;
    }
    Ok(())
}

pub fn is_script(statements: &[Statement]) -> bool {
    let is_temporary_function =
        |each: &Statement| matches!(&each.kind, StatementKind::CreateRoutine(routine) if routine.temporary);
    statements.split_last().is_some_and(|(last, rest)| !is_job(last) || !rest.iter().all(is_temporary_function))
}

impl Session {
    /// The depth at which the running statement parses other text.
    pub fn depth(&self) -> usize {
        tabquery_syntax::NESTING_COST * self.script.blocks()
    }

    /// Stops at the first error that nothing handles. Gives the outcome of the last statement that has one.
    pub async fn run_script(&mut self, statements: &[Statement]) -> Result<Outcome> {
        check_declarations(statements, true)?;
        self.script.is_script = is_script(statements);
        self.run_list(statements).await?;
        let outcome = std::mem::take(&mut self.script.outcome);
        Ok(if self.script.is_script { Outcome { statement_type: "SCRIPT", ..outcome } } else { outcome })
    }

    /// The variables that `statements` declare end with them.
    fn run_list<'a: 'b, 'b>(&'b mut self, statements: &'a [Statement]) -> BoxFuture<'b, Result<Flow<'a>>> {
        Box::pin(async move {
            self.task.checkpoint().await?;
            if self.script.nesting > MOST_BLOCKS {
                fail!("Exceeded the maximum of {MOST_BLOCKS} nested blocks, branches and loops");
            }
            let (in_scope, mut flow) = (self.script.variables.len(), Ok(Flow::Next));
            self.script.nesting += 1;
            for statement in statements {
                flow = self.step(statement).await.map_err(|error| self.trace(error, statement));
                if !matches!(flow, Ok(Flow::Next)) {
                    break;
                }
            }
            self.script.nesting -= 1;
            self.script.variables.truncate(in_scope);
            flow
        })
    }

    async fn step<'a>(&mut self, statement: &'a Statement) -> Result<Flow<'a>> {
        use StatementKind::*;
        self.task.checkpoint().await?;
        match &statement.kind {
            If { .. } | Loop { .. } | Call { .. } | ExecuteImmediate { .. } | Raise { .. } if self.is_dry_run => {
                self.script.was_cut_short = true;
                return Ok(Flow::Return);
            }
            Block { label, body, handler } => {
                let flow = match (self.run_list(body).await, handler) {
                    (Err(error), Some(handler)) => {
                        self.catch(error)?;
                        let flow = self.run_list(handler).await;
                        self.script.caught.pop();
                        flow
                    }
                    (flow, _) => flow,
                };
                return Ok(match flow? {
                    Flow::Break(Some(wanted)) if is_labelled(label, wanted) => Flow::Next,
                    flow => flow,
                });
            }
            If { operand, branches, otherwise } => {
                let chosen = self.choose(operand.as_deref(), branches).await?;
                return self.run_list(chosen.unwrap_or(otherwise)).await;
            }
            Loop { label, kind, body } => return self.run_loop(label, kind, body).await,
            Break(label) => return Ok(Flow::Break(label.as_ref())),
            Continue(label) => return Ok(Flow::Continue(label.as_ref())),
            Return => return Ok(Flow::Return),
            Declare { names, type_name, default } => {
                self.declare(names, type_name.as_deref(), default.as_deref()).await?
            }
            Set { target, value } => self.set(target, value).await?,
            Raise { message } => return Err(self.raise(message.as_deref(), statement).await?),
            Call { procedure, arguments } => Box::pin(self.call(procedure, arguments, statement)).await?,
            ExecuteImmediate { sql, into, using } => {
                Box::pin(self.execute_immediate(sql, into, using, statement)).await?
            }
            _ => Box::pin(self.run_job(statement)).await?,
        }
        Ok(Flow::Next)
    }

    async fn run_job(&mut self, statement: &Statement) -> Result<()> {
        // Only the count is left to be read, by @@row_count.
        self.script.outcome.rows = Default::default();
        let before = self.begin_statement();
        let (created, started) = (self.now(), self.task.now_ms());
        let outcome = self.run_statement(statement).await;
        let cost = self.end_statement(before, outcome.is_ok());
        if self.script.is_script {
            self.log(JobRecord {
                id: self.child_job_id(self.script.child_jobs),
                parent: Some(self.job_id.clone()),
                created,
                elapsed_ms: self.task.now_ms() - started,
                cost,
                ..JobRecord::of_query(statement.span.text(&self.sql), outcome.as_ref())
            });
            self.script.child_jobs += 1;
        }
        self.script.outcome = outcome?;
        Ok(())
    }

    fn child_job_id(&self, number: i64) -> String {
        format!("script_{}_{number}", self.job_id)
    }

    /// NULL counts as false.
    pub async fn holds(&mut self, condition: &Expr) -> Result<bool> {
        Ok(self.value_of(condition, Some(&Field::new("the condition", Type::Bool))).await?.value.as_bool()
            == Some(true))
    }

    async fn choose<'a>(
        &mut self,
        operand: Option<&Expr>,
        branches: &'a [(Expr, Vec<Statement>)],
    ) -> Result<Option<&'a Vec<Statement>>> {
        let in_scope = self.script.variables.len();
        // The operand is worked out once, into a variable that no script can name.
        let name = operand.map(|operand| Ident { name: String::new(), span: operand.span });
        if let Some((operand, name)) = operand.zip(name.as_ref()) {
            let value = self.evaluate(operand, None).await?;
            self.script.variables.push(Variable::new(name, value));
        }
        let mut chosen = None;
        for (test, body) in branches {
            let comparison = name.clone().map(|name| {
                let left = Box::new(Expr { span: name.span, kind: ExprKind::Path(name.into()) });
                let kind =
                    ExprKind::Binary { operator: ast::BinaryOperator::Equal, left, right: Box::new(test.clone()) };
                Expr { kind, span: test.span }
            });
            if self.test(comparison.as_ref().unwrap_or(test)).await? {
                chosen = Some(body);
                break;
            }
        }
        self.script.variables.truncate(in_scope);
        Ok(chosen)
    }

    async fn test(&mut self, condition: &Expr) -> Result<bool> {
        self.atomically(async |session| session.holds(condition).await).await
    }

    async fn run_loop<'a>(
        &mut self,
        label: &Option<Ident>,
        kind: &LoopKind,
        body: &'a [Statement],
    ) -> Result<Flow<'a>> {
        let in_scope = self.script.variables.len();
        let (ty, batches) = match kind {
            LoopKind::For { variable, query } => {
                self.check_undeclared(variable)?;
                Box::pin(self.atomically(async |session| session.rows_to_loop_over(query).await)).await?
            }
            _ => (Type::Bool, Vec::new()),
        };
        let mut rows = batches.iter().flat_map(|batch| (0..batch.rows).map(move |row| (batch, row)));
        loop {
            match kind {
                LoopKind::While(condition) if !self.test(condition).await? => return Ok(Flow::Next),
                LoopKind::For { variable, .. } => {
                    let Some((batch, row)) = rows.next() else { return Ok(Flow::Next) };
                    let value = Value::Struct(batch.columns.iter().map(|column| column.value(row)).collect());
                    self.script.variables.push(Variable::new(variable, Constant { ty: ty.clone(), value }));
                }
                _ => {}
            }
            let flow = self.run_list(body).await?;
            self.script.variables.truncate(in_scope);
            let is_own = |wanted: Option<&Ident>| wanted.is_none_or(|wanted| is_labelled(label, wanted));
            match flow {
                Flow::Break(wanted) if is_own(wanted) => return Ok(Flow::Next),
                Flow::Continue(wanted) if is_own(wanted) => {}
                Flow::Next => {}
                flow => return Ok(flow),
            }
            if let LoopKind::Until(condition) = kind
                && self.test(condition).await?
            {
                return Ok(Flow::Next);
            }
        }
    }

    async fn rows_to_loop_over(&mut self, query: &ast::Query) -> Result<(Type, Vec<tabquery_columns::Batch>)> {
        let query = self.binder().bind_query(query)?;
        let ty = Type::structure(crate::schema::fields_of_query(&query));
        Ok((ty, self.execute(query)?.collect().await?))
    }

    pub async fn assert(&mut self, condition: &Expr, description: Option<&str>) -> Result<Outcome> {
        if !self.holds(condition).await? && !self.is_dry_run {
            return Err(Error::query(description.unwrap_or("Assertion failed")));
        }
        Ok(Outcome::of("ASSERT"))
    }
}
