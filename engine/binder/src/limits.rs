//! Bounds on what a statement may grow into. The parser bounds one text; these also hold when views, routines
//! and CTEs multiply it.

use crate::Binder;
use hashbrown::HashMap;
use tabquery_columns::{Error, Result, Type};
use tabquery_plan::{Node, Plan, SharedId};

const MAX_COLUMNS: usize = 10_000;
pub const MAX_GROUPING_SETS: usize = 4096;
pub const MAX_PLAN_DEPTH: usize = 1500;
const MAX_TYPE_DEPTH: usize = 100;
/// A little over the parser's bound, so that only expansion can reach it.
const MAX_NESTING: usize = tabquery_syntax::MAX_DEPTH + 200;
/// In bytes of expanded text, plus columns and copied expression nodes.
const MAX_WORK: usize = 4 << 20;

/// How many levels of expression nesting a subquery or an expansion counts as.
pub const QUERY_COST: usize = tabquery_syntax::NESTING_COST;

#[derive(Default)]
pub struct Budget {
    nesting: usize,
    work: usize,
    /// The depth of each CTE's definition, since inlining may put it in place of any `Read`.
    shared_depths: HashMap<SharedId, usize>,
}

pub fn too_complex() -> Error {
    Error::exceeded("Not enough resources for query planning - too many subqueries or query is too complex")
}

impl Binder<'_> {
    pub(crate) fn deeper<T>(&mut self, cost: usize, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.budget.nesting + cost > MAX_NESTING {
            return Err(too_complex());
        }
        self.budget.nesting += cost;
        let bound = bind(self);
        self.budget.nesting -= cost;
        bound
    }
}

impl Budget {
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK { Err(too_complex()) } else { Ok(()) }
    }

    pub fn check_depth(&self, plan: &Plan) -> Result<()> {
        if self.depth(plan) > MAX_PLAN_DEPTH { Err(too_complex()) } else { Ok(()) }
    }

    pub fn share(&mut self, id: SharedId, definition: &Plan) {
        self.shared_depths.insert(id, self.depth(definition));
    }

    fn depth(&self, plan: &Plan) -> usize {
        match &plan.node {
            Node::Read { id, .. } => 1 + self.shared_depths.get(id).unwrap_or(&0),
            _ => 1 + plan.inputs.iter().map(|input| self.depth(input)).max().unwrap_or(0),
        }
    }
}

pub fn check_column_count(count: usize) -> Result<()> {
    if count > MAX_COLUMNS {
        Err(Error::exceeded(format!("a query may have at most {MAX_COLUMNS} columns")))
    } else {
        Ok(())
    }
}

/// Types share their parts, so a short query could otherwise make one that takes years to compare or print.
pub fn check_type(ty: &Type) -> Result<()> {
    fn fits(ty: &Type, depth: usize, parts: &mut usize) -> bool {
        *parts += 1;
        let within = depth <= MAX_TYPE_DEPTH && *parts <= 2 * MAX_COLUMNS;
        within && ty.children().into_iter().all(|child| fits(child, depth + 1, parts))
    }
    if fits(ty, 0, &mut 0) {
        return Ok(());
    }
    Err(Error::exceeded(format!("a STRUCT may have {MAX_TYPE_DEPTH} levels and {} fields in all", 2 * MAX_COLUMNS)))
}
