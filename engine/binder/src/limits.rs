//! Bounds on what a statement may grow into. The parser bounds one text; these also hold when views, routines
//! and CTEs multiply it.

use crate::Binder;
use tabquery_columns::{Error, Result, Type};
use tabquery_plan::{Depths, too_complex};

const MAX_COLUMNS: usize = 10_000;
pub const MAX_GROUPING_SETS: usize = 4096;
const MAX_TYPE_DEPTH: usize = 100;
/// A little over the parser's bound, so that only expansion can reach it.
const MAX_NESTING: usize = tabquery_syntax::MAX_DEPTH + 200;
/// Expressions are walked before any plan is checked, and casts may deepen them.
const MAX_LEVELS: usize = tabquery_plan::MAX_DEPTH * 2 / 3;
/// In bytes of expanded text, plus columns and copied expression nodes.
const MAX_WORK: usize = 4 << 20;

/// How many levels of expression nesting a subquery or an expansion counts as.
pub const QUERY_COST: usize = tabquery_syntax::NESTING_COST;

#[derive(Default)]
pub struct Budget {
    nesting: usize,
    /// The part of `nesting` that is expressions.
    levels: usize,
    work: usize,
    pub depths: Depths,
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

    /// Binds a part that will lie `levels` further down in its expression.
    pub(crate) fn below<T>(&mut self, levels: usize, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.budget.levels + levels > MAX_LEVELS {
            return Err(too_complex());
        }
        self.budget.levels += levels;
        let bound = self.deeper(levels, bind);
        self.budget.levels -= levels;
        bound
    }
}

impl Budget {
    pub fn within(blocks: usize) -> Budget {
        Budget { nesting: QUERY_COST * blocks, depths: Depths::within(blocks), ..Budget::default() }
    }

    /// The depth at which a view or a routine is parsed, as the parser counts it.
    pub fn depth(&self) -> usize {
        self.nesting + (QUERY_COST - 1) * self.levels
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK { Err(too_complex()) } else { Ok(()) }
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
