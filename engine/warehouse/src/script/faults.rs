//! Errors as a script sees them: RAISE, the stack trace, and the `@@error` variables.

use crate::session::Session;
use tabquery_binder::Constant;
use tabquery_columns::{Error, Field, Reason, Result, Span, Type, Value};
use tabquery_syntax::ast::{Expr, Statement};

#[derive(Clone)]
pub struct Fault {
    error: Error,
    message: String,
    statement: String,
    /// Innermost first.
    frames: Vec<Frame>,
}

#[derive(Clone)]
struct Frame {
    line: usize,
    column: usize,
    procedure: Option<String>,
}

impl Frame {
    fn place(&self) -> String {
        format!("{}[{}:{}]", self.procedure.as_deref().unwrap_or_default(), self.line, self.column)
    }
}

impl Session {
    fn frame(&self, span: Span) -> Frame {
        let (line, column) = span.line_and_column(&self.sql);
        Frame { line, column, procedure: self.script.location.clone() }
    }

    /// Notes where an error came from, unless a statement inside this one has.
    pub(super) fn trace(&mut self, error: Error, statement: &Statement) -> Error {
        if self.script.raised.is_none() {
            let frame = self.frame(error.span().unwrap_or(statement.span));
            let message = match error.reason() {
                Reason::InvalidQuery => format!("Query error: {error} at {}", frame.place()),
                _ => error.to_string(),
            };
            self.start_fault(&error, message, statement);
        }
        if self.script.is_script { error.at(statement.span) } else { error }
    }

    fn start_fault(&mut self, error: &Error, message: String, statement: &Statement) {
        let (frames, statement) = (vec![self.frame(statement.span)], statement.span.text(&self.sql).into());
        self.script.raised = Some(Fault { error: error.clone(), message, statement, frames });
    }

    /// Moves an error from a procedure's text, or a dynamic statement's, to the statement that ran it.
    pub(super) fn unwind(&mut self, mut error: Error, caller: &Statement) -> Error {
        let frame = self.frame(caller.span);
        if let Some(fault) = &mut self.script.raised {
            if let [innermost @ Frame { procedure: Some(_), .. }] = &fault.frames[..] {
                let message = format!("{error}; in {}, called", innermost.place());
                error = error.with_message(message);
            }
            fault.frames.push(frame);
        }
        error.moved_to(caller.span)
    }

    /// Hands the error to a handler, if it is one that a script may handle.
    pub(super) fn catch(&mut self, error: Error) -> Result<()> {
        let is_fatal =
            matches!(error.reason(), Reason::Stopped | Reason::InternalError | Reason::BytesBilledLimitExceeded);
        let fault = self.script.raised.take().filter(|_| !is_fatal).ok_or(error)?;
        self.script.caught.push(fault);
        Ok(())
    }

    /// The error to raise: a new one, or the one being handled.
    pub(super) async fn raise(&mut self, message: Option<&Expr>, statement: &Statement) -> Result<Error> {
        let Some(message) = message else {
            let fault = self.script.caught.last().cloned();
            let fault =
                fault.ok_or_else(|| Error::query("Cannot re-raise an exception outside of an exception handler"))?;
            let error = fault.error.clone().moved_to(statement.span);
            self.script.raised = Some(fault);
            return Ok(error);
        };
        let text = self.evaluate(message, Some(&Field::new("the message", Type::String))).await?.value;
        let error = Error::query(text.as_str().unwrap_or_default());
        self.start_fault(&error, error.to_string(), statement);
        Ok(error)
    }

    /// `@@error.name`, which only a handler has.
    pub(super) fn error_variable(&self, name: &str) -> Option<Constant> {
        let fault = self.script.caught.last()?;
        let text = match name {
            "message" => fault.message.clone(),
            "statement_text" => fault.statement.clone(),
            "formatted_stack_trace" => fault.frames.iter().map(|frame| format!("At {}\n", frame.place())).collect(),
            "stack_trace" => {
                let fields = [
                    ("line", Type::Int64),
                    ("column", Type::Int64),
                    ("filename", Type::String),
                    ("location", Type::String),
                ];
                let element = |Frame { line, column, procedure }: &Frame| {
                    Value::Struct(
                        [(*line as i64).into(), (*column as i64).into(), Value::Null, procedure.clone().into()].into(),
                    )
                };
                let ty = Type::array(Type::structure(fields.map(|(name, ty)| Field::new(name, ty))));
                return Some(Constant { ty, value: Value::Array(fault.frames.iter().map(element).collect()) });
            }
            _ => return None,
        };
        Some(Constant { ty: Type::String, value: text.into() })
    }
}
