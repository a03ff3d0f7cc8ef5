//! Optimization: named rules rewrite a bound query into one that runs faster. Start at [`optimize`].
//! [`scanned`] works out the bytes that BigQuery would charge for it.
//!
//! Invariant: a rule may remove an error, but never adds one.

mod billing;
mod estimate;
mod failing;
mod rules;

pub use billing::{Scanned, as_billed, scanned};
pub use rules::join_filters::JOIN_FILTERS;
pub use rules::{Rule, rules};

use serde::Serialize;
use tabquery_columns::{Error, Result};
use tabquery_functions::Environment;
use tabquery_plan::{Depths, Query};

pub struct Options<'a> {
    pub disabled_rules: &'a [String],
    pub environment: &'a Environment,
    /// The blocks of a script that are around the statement.
    pub blocks: usize,
}

pub struct Optimized {
    pub query: Query,
    /// The rules that changed the plan, each once, in order.
    pub fired: Vec<Fired>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fired {
    pub name: &'static str,
    pub why: &'static str,
}

pub fn optimize(mut query: Query, options: &Options) -> Result<Optimized> {
    let optional = || rules().filter(|rule| !rule.required).map(|rule| rule.name);
    if let Some(unknown) = options.disabled_rules.iter().find(|name| optional().all(|known| known != *name)) {
        let known = optional().collect::<Vec<_>>().join(", ");
        return Err(Error::invalid(format!("{unknown} is not a rule that can be disabled; those are {known}")));
    }
    let mut fired = Vec::new();
    for rule in rules::SCHEDULE.iter().filter(|rule| options.disabled_rules.iter().all(|name| name != rule.name)) {
        let record = Fired { name: rule.name, why: rule.why };
        if (rule.apply)(&mut query, options.environment)? {
            Depths::within(options.blocks).check(&query.plan)?;
            fired.extend((!fired.contains(&record)).then_some(record));
        }
    }
    estimate::Estimator::new(options.environment).annotate(&mut query.plan);
    Ok(Optimized { query, fired })
}
