//! Moves each term of a filter as near to the scans as it may go.
//!
//! A term that can fail must not meet rows that it would not have met where it was written. Where it
//! might, it stays, and a copy that lets failing rows pass goes down in its place.

mod joins;

use super::Rule;
use super::constants::simplify;
use crate::failing::Failing;
use joins::Islands;
use tabquery_columns::{Result, Span, Type};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_functions::Environment;
use tabquery_plan::{ColumnSet, Node, Plan, uses_only};

pub const PUSH_DOWN_FILTERS: Rule = Rule {
    name: "push_down_filters",
    why: "Rows are dropped as early as possible, so later steps have fewer; a filter across two tables becomes their join condition.",
    required: false,
    apply: |query, environment| {
        let (failing, islands) = (Failing::of(&query.plan), Islands::of(&query.plan));
        let mut pusher = Pusher { environment, failing, islands, changed: false };
        pusher.push(&mut query.plan, Vec::new(), None)?;
        Ok(pusher.changed)
    },
};

/// Writing a definition into a term stops at this size, as chains of them can double it each time.
const MAX_TERM_SIZE: usize = 400;

struct Pusher<'a> {
    environment: &'a Environment,
    failing: Failing,
    islands: Islands,
    changed: bool,
}

fn is_movable(term: &Expr) -> bool {
    !term.is_volatile() && !term.calls_foreign()
}

fn within(columns: &ColumnSet) -> impl Fn(&Expr) -> Option<Expr> + '_ {
    |term| uses_only(term, columns).then(|| term.clone())
}

/// Leaves out repeats, and guarded copies of terms that are here themselves.
fn distinct(terms: Vec<Expr>) -> Vec<Expr> {
    const MOST_COMPARED: usize = 64;
    if terms.len() > MOST_COMPARED {
        return terms;
    }
    let is_repeat = |at: usize, term: &Expr| {
        terms[..at].contains(term) && !term.is_volatile()
            || term.kind == ExprKind::IfError && terms.contains(&term.args[0])
    };
    terms.iter().enumerate().filter(|(at, term)| !is_repeat(*at, term)).map(|(_, term)| term.clone()).collect()
}

impl Pusher<'_> {
    fn guarded(&self, term: &Expr) -> Expr {
        if self.failing.may_fail(term) {
            Expr::new(ExprKind::IfError, vec![term.clone(), Expr::boolean(true)], Type::Bool)
        } else {
            term.clone()
        }
    }

    /// Takes from `terms` those that `lower` can write in terms of the input. `drops_rows` tells whether
    /// some of the input's rows never reach them now.
    fn take_lowered(
        &self,
        terms: &mut Vec<Expr>,
        drops_rows: bool,
        lower: impl Fn(&Expr) -> Option<Expr>,
    ) -> Vec<Expr> {
        let (mut lowered, mut is_shielded) = (Vec::new(), drops_rows);
        terms.retain(|term| {
            let below = lower(term).filter(is_movable);
            let stays = below.as_ref().is_none_or(|below| is_shielded && self.failing.may_fail(below));
            lowered.extend(below.map(|below| if stays { self.guarded(&below) } else { below }));
            is_shielded |= stays;
            stays
        });
        lowered
    }

    fn written_out<'d>(
        &self,
        term: &Expr,
        definitions: impl Iterator<Item = (&'d Column, &'d Expr)> + Clone,
    ) -> Option<Expr> {
        let mut lowered = term.clone();
        lowered.substitute(&mut |column| {
            definitions.clone().find(|(defined, _)| *defined == column).map(|(_, expr)| expr.clone())
        });
        if lowered != *term {
            simplify(&mut lowered, self.environment);
        }
        (lowered.size() <= MAX_TERM_SIZE.max(term.size())).then_some(lowered)
    }

    /// Makes `plan` give only rows that meet `terms`, which came from a filter at `span`.
    fn push(&mut self, plan: &mut Plan, terms: Vec<Expr>, span: Option<Span>) -> Result<()> {
        let mut terms: Vec<Expr> = terms.into_iter().flat_map(Expr::into_conjuncts).collect();
        let mut below = vec![Vec::new(); plan.inputs.len()];
        match &mut plan.node {
            Node::Filter(own) => {
                let (all, span) = ([std::mem::take(own), terms].concat(), plan.span.or(span));
                *plan = plan.inputs[0].take();
                return self.push(plan, all, span);
            }
            Node::Join { .. } => return self.push_into_join(plan, terms, span),
            _ if terms.is_empty() => {}
            Node::Scan(scan) => {
                let columns = scan.columns.iter().map(|each| each.column.id).collect();
                let taken = self.take_lowered(&mut terms, false, within(&columns));
                self.changed |= !taken.is_empty();
                scan.filters = distinct([std::mem::take(&mut scan.filters), taken].concat());
            }
            Node::Compute(columns) => {
                below[0] = self.take_lowered(&mut terms, false, |term| {
                    self.written_out(term, columns.iter().map(|(column, expr)| (column, expr)))
                });
            }
            Node::Aggregate { keys, .. } if !keys.is_empty() => {
                let is_exact = |ty: &Type| !ty.contains(&|ty| matches!(ty, Type::Float64 | Type::Interval));
                let grouped =
                    keys.iter().filter(|(column, _)| is_exact(&column.ty)).map(|(column, _)| column.id).collect();
                below[0] = self.take_lowered(&mut terms, false, |term| {
                    self.written_out(&within(&grouped)(term)?, keys.iter().map(|(column, expr)| (column, expr)))
                });
            }
            Node::Window { partition_by, .. } => {
                let partitioned = partition_by.iter().filter_map(Expr::as_column).map(|column| column.id).collect();
                below[0] = self.take_lowered(&mut terms, false, within(&partitioned));
            }
            Node::Union { columns, branches } => {
                let lower = |term: &Expr, branch: &[Expr]| {
                    self.written_out(term, columns.iter().zip(branch)).filter(is_movable)
                };
                let moved = self.take_lowered(&mut terms, false, |term| {
                    branches.iter().all(|branch| lower(term, branch).is_some()).then(|| term.clone())
                });
                below = branches
                    .iter()
                    .map(|branch| moved.iter().filter_map(|term| lower(term, branch)).collect())
                    .collect();
            }
            Node::Sort { keep: None, .. } => below[0] = std::mem::take(&mut terms),
            Node::With { .. } => below[1] = std::mem::take(&mut terms),
            Node::Unnest { .. } | Node::Apply(_) => {
                let drops_rows = matches!(
                    plan.node,
                    Node::Unnest { outer: false, .. } | Node::Apply(tabquery_plan::ApplyKind::Lateral { .. })
                );
                below[0] = self.take_lowered(&mut terms, drops_rows, within(&plan.inputs[0].output_set()));
            }
            _ => {}
        }
        self.descend(plan, below, terms, span)
    }

    /// Pushes `below` into the inputs, and puts a filter of the `rest` on top.
    fn descend(&mut self, plan: &mut Plan, below: Vec<Vec<Expr>>, rest: Vec<Expr>, span: Option<Span>) -> Result<()> {
        for (input, terms) in plan.inputs.iter_mut().zip(below) {
            self.changed |= !terms.is_empty();
            self.push(input, terms, span)?;
        }
        if !rest.is_empty() {
            *plan = plan.take().filter(distinct(rest)).at(span);
        }
        Ok(())
    }
}
