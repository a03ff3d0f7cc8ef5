//! The executor does this rule's work, as only it learns a join's keys. The plan stays as it is.

use super::Rule;

pub const JOIN_FILTERS: Rule = Rule {
    name: "join_filters",
    why: "Once a join holds one side, the scans of the other can skip the rows that will not match.",
    required: false,
    apply: |_, _| Ok(false),
};
