//! The rules, one to a file. Listing one in [`RULES`] registers it.
//!
//! A message has two sentences: what the query does here, and what to do instead. Where a fix changes the result,
//! the second says how.

mod aggregate_before_join;
mod cross_join;
mod defeated_pruning;
mod exact_distinct;
mod filter_before_join;
mod filter_order;
mod flat_data;
mod hidden_filter;
mod inner_order;
mod javascript_udf;
mod join_explosion;
mod join_order;
mod late_aggregation;
mod latest_record;
mod lower_with_like;
mod no_pruning_filter;
mod ntile;
mod order_without_limit;
mod regexp_for_like;
mod repeated_cte;
mod select_star;
mod self_join;
mod skew;
mod temporary_udf;

pub use skew::sampled_keys;

use crate::Trial;
use crate::subject::{Definition, Subject};
use crate::text::Edit;
use tabquery_columns::Span;

pub const RULES: &[Rule] = &[
    select_star::RULE,
    no_pruning_filter::RULE,
    defeated_pruning::RULE,
    filter_order::RULE,
    hidden_filter::RULE,
    lower_with_like::RULE,
    regexp_for_like::RULE,
    cross_join::RULE,
    join_explosion::RULE,
    skew::RULE,
    join_order::RULE,
    filter_before_join::RULE,
    self_join::RULE,
    aggregate_before_join::RULE,
    late_aggregation::RULE,
    exact_distinct::RULE,
    flat_data::RULE,
    order_without_limit::RULE,
    inner_order::RULE,
    latest_record::RULE,
    ntile::RULE,
    repeated_cte::RULE,
    javascript_udf::RULE,
    temporary_udf::RULE,
];

pub struct Rule {
    pub name: &'static str,
    pub title: &'static str,
    pub finder: Finder,
}

pub enum Finder {
    Query(fn(&Subject, Report)),
    Definition(fn(&Definition) -> Option<Advice>),
}

pub type Report<'a> = &'a mut dyn FnMut(Advice);

pub struct Advice {
    pub span: Span,
    pub message: String,
    pub rewrite: Option<Rewrite>,
}

pub struct Rewrite {
    pub title: String,
    pub edits: Vec<Edit>,
    pub same_result: bool,
    pub trial: Trial,
}

impl Rewrite {
    /// One that is sure to compile, and that reads the same bytes.
    pub fn new(title: impl Into<String>, edits: Vec<Edit>, same_result: bool) -> Rewrite {
        Rewrite { title: title.into(), edits, same_result, trial: Trial::Needless }
    }

    /// One that is offered only if it compiles.
    pub fn tried(title: impl Into<String>, edits: Vec<Edit>, same_result: bool) -> Rewrite {
        Rewrite::new(title, edits, same_result).tried_if(true)
    }

    /// One that is offered with the bytes that it saves, if it compiles.
    pub fn priced(title: impl Into<String>, edits: Vec<Edit>, same_result: bool) -> Rewrite {
        Rewrite { trial: Trial::Billing, ..Rewrite::new(title, edits, same_result) }
    }

    pub fn tried_if(self, is_doubtful: bool) -> Rewrite {
        if is_doubtful { Rewrite { trial: Trial::Binding, ..self } } else { self }
    }
}

mod prelude {
    pub use super::{Advice, Finder, Report, Rewrite, Rule};
    pub use crate::block::Block;
    pub use crate::outline::{Place, call_of, operands_of};
    pub use crate::subject::Subject;
    pub use crate::text::{between, insert, replace};
    pub use crate::wording::{count, size};
    pub use tabquery_columns::{Span, Type};
    pub use tabquery_plan::Node;
    pub use tabquery_syntax::ast::{self, BinaryOperator, ExprKind};
    pub use tabquery_syntax::quote_identifier;
}
