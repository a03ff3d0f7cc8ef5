//! The rules, a file to each, and the order in which they run.

pub(crate) mod constants;
pub(crate) mod ctes;
pub(crate) mod filters;
mod grouping_sets;
pub(crate) mod join_filters;
mod joins;
pub(crate) mod projections;
mod subqueries;
mod top_n;
mod top_per_group;
pub(crate) mod unused;

use tabquery_columns::Result;
use tabquery_functions::Environment;
use tabquery_plan::Query;

#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    /// Shown to learners beside the plan.
    pub why: &'static str,
    /// Whether the executor depends on it, so that it cannot be disabled.
    pub required: bool,
    /// Tells whether it changed anything.
    pub(crate) apply: fn(&mut Query, &Environment) -> Result<bool>,
}

/// Each rule once, in the order in which they first run.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let is_first = |(at, rule): &(usize, &Rule)| SCHEDULE[..*at].iter().all(|earlier| earlier.name != rule.name);
    SCHEDULE.iter().enumerate().filter(is_first).map(|(_, rule)| rule)
}

/// Filters move before subqueries become joins, so that those start from few rows, and again after.
pub(crate) const SCHEDULE: &[Rule] = &[
    grouping_sets::ROLL_UP_GROUPS,
    ctes::INLINE_CTES,
    projections::MERGE_PROJECTIONS,
    constants::FOLD_CONSTANTS,
    unused::PRUNE_COLUMNS,
    filters::PUSH_DOWN_FILTERS,
    subqueries::SUBQUERIES_TO_JOINS,
    projections::MERGE_PROJECTIONS,
    filters::PUSH_DOWN_FILTERS,
    unused::PRUNE_COLUMNS,
    joins::REORDER_JOINS,
    joins::CHOOSE_BUILD_SIDE,
    join_filters::JOIN_FILTERS,
    top_n::TOP_N,
    top_per_group::TOP_N_PER_GROUP,
];
