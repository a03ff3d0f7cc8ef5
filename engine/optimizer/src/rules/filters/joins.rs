//! What a filter means for the join below it: which side each term goes to, and whether the join can
//! be of a cheaper kind.

use super::{Pusher, distinct, is_movable, within};
use hashbrown::HashMap;
use tabquery_columns::{Result, Span, Type};
use tabquery_expressions::{Column, ColumnId, Expr, ExprKind, evaluate_constant};
use tabquery_plan::{ColumnSet, JoinKind, Node, Plan, as_equality, implied_by, split_condition, uses_any, uses_only};

/// A number for each column, which is the same unless a join without a key lies between the two.
#[derive(Default)]
pub(super) struct Islands {
    numbers: HashMap<ColumnId, usize>,
    last: usize,
}

impl Islands {
    pub fn of(plan: &Plan) -> Islands {
        let mut islands = Islands::default();
        islands.add(plan, 0);
        islands
    }

    fn add(&mut self, plan: &Plan, mut number: usize) {
        self.numbers.extend(plan.node.defined().into_iter().map(|column| (column.id, number)));
        let is_split = match &plan.node {
            Node::Join { condition, .. } => condition.iter().all(|term| as_equality(term).is_none()),
            _ => false,
        };
        for input in &plan.inputs {
            self.add(input, number);
            if is_split {
                self.last += 1;
                number = self.last;
            }
        }
    }

    fn are_linked_by(&self, term: &Expr) -> bool {
        let of = |side: &Expr| side.columns().iter().filter_map(|column| self.numbers.get(&column.id)).max();
        as_equality(term).and_then(|(a, b, _)| of(a).zip(of(b))).is_some_and(|(a, b)| a != b)
    }
}

impl Pusher<'_> {
    pub(super) fn push_into_join(&mut self, plan: &mut Plan, mut terms: Vec<Expr>, span: Option<Span>) -> Result<()> {
        let sides = [0, 1].map(|side| plan.inputs[side].output_set());
        let Node::Join { kind, condition } = &mut plan.node else { return Ok(()) };
        if let Some((stricter, mark)) = as_semi_join(kind, &terms) {
            (self.changed, *kind) = (true, stricter);
            *plan = plan.take().compute(vec![mark]);
            return self.push(plan, terms, span);
        }
        let unpadded = self.without_useless_padding(kind, &terms, &sides);
        self.changed |= std::mem::replace(kind, unpadded) != *kind;
        *condition = std::mem::take(condition).into_iter().flat_map(Expr::into_conjuncts).collect();
        if *kind == JoinKind::Inner {
            let keys_in = |terms: &[Expr]| split_condition(terms, &sides[0], &sides[1]);
            // Keys are tested first, so one that may fail would get ahead of the condition's other terms.
            let (keys, others) = keys_in(condition);
            let would_overtake = |term: &Expr| {
                !keys.is_empty()
                    && !others.is_empty()
                    && self.failing.may_fail(term)
                    && !keys_in(std::slice::from_ref(term)).0.is_empty()
            };
            let before = condition.len();
            condition.extend(terms.extract_if(.., |term| is_movable(term) && !would_overtake(term)));
            self.changed |= condition.len() > before;
        }
        // A filter above reaches a side whose rows are never padded; the condition, one whose
        // unmatched rows are dropped.
        let (from_above, from_condition) = match kind {
            JoinKind::Inner => ([false, false], [true, true]),
            JoinKind::Semi => ([true, false], [true, true]),
            JoinKind::Mark { null_aware: true, .. } => ([true, false], [false, false]),
            JoinKind::Left | JoinKind::Anti | JoinKind::Mark { .. } => ([true, false], [false, true]),
            JoinKind::Right => ([false, true], [true, false]),
            _ => ([false, false], [false, false]),
        };
        let mut below = vec![Vec::new(), Vec::new()];
        for side in 0..2 {
            for (applies, source) in [(from_condition[side], &mut *condition), (from_above[side], &mut terms)] {
                if applies {
                    below[side].extend(take_for_side(self, source, &sides[side]));
                }
            }
        }
        let copies = [0, 1].map(|side| {
            if from_condition[side] { across_keys(self, &below[1 - side], condition, &sides[side]) } else { Vec::new() }
        });
        below.iter_mut().zip(copies).for_each(|(terms, copies)| terms.extend(copies));
        *condition = distinct(std::mem::take(condition));
        self.descend(plan, below, terms, span)
    }

    /// Rows padded with NULLs need not be made if the filter would drop them all.
    fn without_useless_padding(&self, kind: &JoinKind, terms: &[Expr], sides: &[ColumnSet; 2]) -> JoinKind {
        let needs = |side: usize| terms.iter().any(|term| self.rejects_nulls(term, &sides[side]));
        let (keeps_left, keeps_right) = match kind {
            JoinKind::Left => (!needs(1), false),
            JoinKind::Right => (false, !needs(0)),
            JoinKind::Full => (!needs(1), !needs(0)),
            _ => return kind.clone(),
        };
        match (keeps_left, keeps_right) {
            (true, true) => JoinKind::Full,
            (true, false) => JoinKind::Left,
            (false, true) => JoinKind::Right,
            (false, false) => JoinKind::Inner,
        }
    }

    /// Whether `term` cannot be true when all of `columns` are NULL.
    fn rejects_nulls(&self, term: &Expr, columns: &ColumnSet) -> bool {
        if uses_any(term, columns) && uses_only(term, columns) && is_movable(term) {
            let mut padded = term.clone();
            padded.substitute(&mut |column| columns.contains(&column.id).then(|| Expr::null(column.ty.clone())));
            return evaluate_constant(&padded, self.environment).is_ok_and(|verdict| verdict.as_bool() != Some(true));
        }
        match term.kind {
            ExprKind::And => term.args.iter().any(|term| self.rejects_nulls(term, columns)),
            ExprKind::Or => term.args.iter().all(|term| self.rejects_nulls(term, columns)),
            _ => is_null_with(term, columns),
        }
    }
}

fn is_null_with(expr: &Expr, columns: &ColumnSet) -> bool {
    const STRICT: [&str; 13] = ["=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "CAST", "LIKE", "NOT"];
    match expr.as_call() {
        Some((name, args)) => STRICT.contains(&name) && args.iter().any(|arg| is_null_with(arg, columns)),
        None => expr.as_column().is_some_and(|column| columns.contains(&column.id)),
    }
}

/// The kind that a mark join can be if a term tests its mark, and the mark's value then.
fn as_semi_join(kind: &JoinKind, terms: &[Expr]) -> Option<(JoinKind, (Column, Expr))> {
    let JoinKind::Mark { mark, null_aware } = kind else { return None };
    let is_mark = |term: &Expr| term.as_column() == Some(mark);
    if terms.iter().any(is_mark) {
        return Some((JoinKind::Semi, (mark.clone(), Expr::boolean(true))));
    }
    let is_negated = terms.iter().any(|term| matches!(term.as_call(), Some(("NOT", [inner])) if is_mark(inner)));
    (is_negated && !null_aware).then(|| (JoinKind::Anti, (mark.clone(), Expr::boolean(false))))
}

/// Takes the terms that one side can test by itself, and what the others imply for it.
fn take_for_side(pusher: &Pusher, terms: &mut Vec<Expr>, columns: &ColumnSet) -> Vec<Expr> {
    // A guard would hide a key from a join that has no other, and leave it to pair every row with every row.
    let mut taken: Vec<Expr> = terms
        .extract_if(.., |term| {
            pusher.failing.may_fail(term) && uses_only(term, columns) && pusher.islands.are_linked_by(term)
        })
        .collect();
    taken.extend(pusher.take_lowered(terms, true, within(columns)));
    let mixed = terms.iter().filter(|term| term.kind == ExprKind::Or && !uses_only(term, columns));
    taken.extend(mixed.filter_map(|term| implied_by(term, columns)).map(|implied| pusher.guarded(&implied)));
    taken
}

/// From `a.k = b.k` and a term on `a.k` alone, the same term on `b.k`, which is among `target`.
fn across_keys(pusher: &Pusher, terms: &[Expr], condition: &[Expr], target: &ColumnSet) -> Vec<Expr> {
    let mut copies = Vec::new();
    for (a, b, _) in condition.iter().filter_map(as_equality) {
        let (from, to) = if uses_any(b, target) { (a, b) } else { (b, a) };
        let is_exact = from.ty == to.ty && (from.ty.is_integer_backed() || from.ty == Type::String);
        let Some(from) = from.as_column().filter(|_| is_exact && to.as_column().is_some() && uses_only(to, target))
        else {
            continue;
        };
        for term in terms.iter().filter(|term| term.columns() == [from.clone()]) {
            let mut copy = pusher.guarded(term);
            copy.substitute(&mut |column| (column == from).then(|| to.clone()));
            copies.push(copy);
        }
    }
    copies
}
