//! The binder's state, and how it changes on the way into a subquery, a view or a routine.

use crate::Context;
use crate::deferred::Level;
use crate::limits::Budget;
use crate::query::Cte;
use crate::scope::Names;
use hashbrown::HashMap;
use std::mem;
use std::rc::Rc;
use tabquery_columns::{Error, Result, Span, fail};
use tabquery_expressions::Foreign;
use tabquery_storage::DatasetName;

/// Binds the parts of one statement. After an error it should not be used again.
pub struct Binder<'a> {
    pub(crate) context: &'a dyn Context,
    pub(crate) text: Text,
    /// Belongs to the innermost query being bound.
    pub(crate) level: Level,
    pub(crate) budget: Budget,
    /// One instance of each JavaScript function, so that equal calls are equal expressions.
    pub(crate) javascript: HashMap<String, Foreign>,
    pub(crate) trace: Option<crate::Trace>,
    /// The views and routines being expanded, outermost first.
    expanding: Vec<String>,
}

/// What names mean in one SQL text: the statement's, a view's or a routine's.
#[derive(Default)]
pub(crate) struct Text {
    /// Innermost last.
    pub scopes: Vec<Rc<Names>>,
    /// A routine's arguments, which any column hides.
    pub arguments: Names,
    /// The routine is only being checked, so its arguments have types but no values.
    pub arguments_unknown: bool,
    /// Innermost last.
    pub ctes: Vec<Cte>,
    pub home: Option<DatasetName>,
}

impl<'a> Binder<'a> {
    pub fn new(context: &'a dyn Context) -> Binder<'a> {
        let (text, level, javascript, trace, expanding) = Default::default();
        Binder { context, text, level, budget: Budget::within(context.blocks()), javascript, trace, expanding }
    }

    /// Runs `bind` with `names` in scope.
    pub(crate) fn within<T>(&mut self, names: &Rc<Names>, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.text.scopes.push(names.clone());
        let bound = bind(self);
        self.text.scopes.pop();
        bound
    }

    /// Runs `bind` with no column of any enclosing query in scope.
    pub(crate) fn uncorrelated<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let scopes = mem::take(&mut self.text.scopes);
        let bound = bind(self);
        self.text.scopes = scopes;
        bound
    }

    /// Runs `bind` as a query of its own, which places its own subqueries, aggregates and windows.
    pub(crate) fn on_new_level<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = mem::take(&mut self.level);
        let bound = bind(self);
        self.level = outer;
        bound
    }

    /// Whether the text being bound is the statement's own, and so sees parameters and variables.
    pub(crate) fn in_statement(&self) -> bool {
        self.expanding.is_empty()
    }

    /// Runs `bind` on the text of `what`, a view or routine that is used at `span`.
    pub(crate) fn expand<T>(
        &mut self,
        what: String,
        text: Text,
        span: Span,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.expanding.contains(&what) {
            fail!(at span, "Circular reference: {what} refers to itself");
        }
        let outermost = self.in_statement();
        let context = |error: Error| {
            let message = if outermost { format!("{error}; in the definition of {what}") } else { error.to_string() };
            error.with_message(message).moved_to(span)
        };
        self.in_text(what.clone(), text, bind).map_err(context)
    }

    /// Runs `bind` on the body of `what`, which sees nothing of the statement.
    pub(crate) fn in_text<T>(
        &mut self,
        what: String,
        text: Text,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expanding.push(what);
        let outer = mem::replace(&mut self.text, text);
        let bound = self.deeper(crate::limits::QUERY_COST, bind);
        self.text = outer;
        self.expanding.pop();
        bound
    }
}
