//! All that the binder knows of the world outside a statement's text.

use crate::Signature;
use std::rc::Rc;
use tabquery_columns::{Field, Result, Type, Value};
use tabquery_expressions::Foreign;
use tabquery_functions::Environment;
use tabquery_plan::ExternalSource;
use tabquery_storage::{Dataset, DatasetName, Routine, Table};
use tabquery_syntax::ast;

/// Inside a view or a stored routine, `home` is the dataset that unqualified names belong to, and temporary
/// tables and functions are out of sight. In the statement's own text it is `None`.
pub trait Context {
    fn environment(&self) -> &Environment;

    /// The blocks of a script that are around the statement, and leave it less of the stack.
    fn blocks(&self) -> usize;

    /// What `path` names in a FROM clause; `as_of` is the timestamp after FOR SYSTEM_TIME AS OF.
    fn table(&self, path: &ast::Path, home: Option<&DatasetName>, as_of: Option<i64>) -> Result<Found>;

    /// Asked for every function call, built-in ones included.
    fn routine(&self, path: &ast::Path, home: Option<&DatasetName>) -> Option<Rc<Routine>>;

    /// The function that runs `code`, the body of a JavaScript UDF.
    fn javascript(&self, definition: &ast::CreateRoutine, code: &str, signature: &Signature) -> Result<Foreign>;

    fn parameter(&self, name: ParameterName) -> Option<Constant>;

    /// A script's variable.
    fn variable(&self, name: &str) -> Option<Constant>;

    /// `@@name`. The fields of `@@error.message` and its like are part of the name, which is in lower case.
    fn system_variable(&self, name: &str) -> Option<Constant>;
}

pub enum Found {
    Table(Rc<Table>),
    /// The dataset of a name that ends in `*`. The binder picks the tables.
    Wildcard(Rc<Dataset>),
    /// `columns` renames the query's columns, unless it is empty.
    View {
        name: String,
        sql: String,
        home: DatasetName,
        columns: Vec<String>,
    },
    /// `SELECT *` leaves out the `pseudo_columns`, such as `_FILE_NAME`.
    External {
        name: String,
        source: Rc<dyn ExternalSource>,
        columns: Vec<Field>,
        pseudo_columns: Vec<Field>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum ParameterName<'a> {
    Named(&'a str),
    /// Counted from 0.
    Positional(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    pub ty: Type,
    pub value: Value,
}
