//! Finds the cheapest order for a run of inner joins: by trying all of them for a few tables, and
//! for more by first making the cheapest joins one at a time.
//!
//! A term that may fail waits for the joins that were written before it, which may drop the rows that it fails on.

use crate::estimate::{Estimator, KeyDomain, pairs_per_match, rows_of, selectivity};
use crate::failing::Failing;
use std::rc::Rc;
use tabquery_columns::{Result, Span, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{ColumnSet, JoinKind, Node, Plan, as_equality, uses_any};

const MAX_RELATIONS: usize = 64;
const MAX_EXHAUSTIVE: usize = 8;
/// Holding a row in a join's table costs about as much as producing this many.
const BUILD_COST: f64 = 2.0;

/// A bit for each relation.
type Relations = u64;

pub(super) fn is_inner_join(plan: &Plan) -> bool {
    matches!(plan.node, Node::Join { kind: JoinKind::Inner, .. })
}

#[derive(Default)]
pub(super) struct Region {
    pub relations: Vec<Plan>,
    /// Each comes after those below it.
    written: Vec<WrittenJoin>,
}

struct WrittenJoin {
    sides: [Relations; 2],
    condition: Vec<Expr>,
    span: Option<Span>,
}

impl WrittenJoin {
    fn relations(&self) -> Relations {
        self.sides[0] | self.sides[1]
    }
}

/// A column that has to equal the others of its class.
struct Member {
    column: Column,
    relation: Relations,
    domain: KeyDomain,
}

#[derive(Default)]
struct Graph {
    classes: Vec<Vec<Member>>,
    /// Any other term, with the relations that it needs and the share of rows that meet it.
    terms: Vec<(Expr, Relations, f64)>,
    /// Sets of relations that have to be joined with each other before any other.
    wholes: Vec<Relations>,
}

struct Tree {
    relations: Relations,
    rows: f64,
    cost: f64,
    sides: Option<[Rc<Tree>; 2]>,
}

impl Region {
    pub fn of(plan: Plan) -> Region {
        let mut region = Region::default();
        region.add(plan, 0);
        region
    }

    /// `waiting` relations are still to be added by the callers.
    fn add(&mut self, mut plan: Plan, waiting: usize) -> Relations {
        match &mut plan.node {
            Node::Join { kind: JoinKind::Inner, condition } if self.relations.len() + waiting + 2 <= MAX_RELATIONS => {
                let sides = [self.add(plan.inputs[0].take(), waiting + 1), self.add(plan.inputs[1].take(), waiting)];
                self.written.push(WrittenJoin { sides, condition: std::mem::take(condition), span: plan.span });
                sides[0] | sides[1]
            }
            _ => {
                self.relations.push(plan);
                1 << (self.relations.len() - 1)
            }
        }
    }

    /// The joined plan, and whether its order differs from the written one.
    pub fn into_best_order(mut self, estimator: &mut Estimator, failing: &Failing) -> Result<(Plan, bool)> {
        let mut graph = self.graph(estimator, failing);
        let leaf = |(at, plan): (usize, &Plan)| {
            Rc::new(Tree { relations: 1 << at, rows: rows_of(plan), cost: 0.0, sides: None })
        };
        let mut parts: Vec<Rc<Tree>> = self.relations.iter().enumerate().map(leaf).collect();
        while parts.len() > MAX_EXHAUSTIVE {
            graph.join_cheapest_pair(&mut parts);
        }
        let mut reordered = false;
        let plan = self.plan_of(&graph.best_of_all(&parts), &mut graph, &mut reordered)?;

        Ok((plan, reordered))
    }

    fn graph(&mut self, estimator: &mut Estimator, failing: &Failing) -> Graph {
        let outputs: Vec<ColumnSet> = self.relations.iter().map(Plan::output_set).collect();
        let relations_of = |expr: &Expr| {
            outputs
                .iter()
                .zip(0..)
                .fold(0, |set: Relations, (columns, at)| set | u64::from(uses_any(expr, columns)) << at)
        };
        let mut domain_of = |expr: &Expr| {
            let relation = self.relations.get(relations_of(expr).trailing_zeros() as usize);
            estimator.domain(expr, relation.map_or(1.0, rows_of))
        };
        // `linked` has the sets of relations that the joins so far tie together.
        let (mut graph, mut linked) = (Graph::default(), Vec::<Relations>::new());
        for join in &mut self.written {
            let mut links = Vec::new();
            for term in std::mem::take(&mut join.condition) {
                let (may_fail, mut needed) = (failing.may_fail(&term) || term.is_volatile(), relations_of(&term));
                let key = as_equality(&term).filter(|(a, b, _)| {
                    relations_of(a) != 0 && relations_of(b) != 0 && relations_of(a) & relations_of(b) == 0
                });
                if may_fail && key.is_some() {
                    graph.wholes.extend(linked.iter().filter(|set| *set & needed != 0));
                }
                if may_fail && (key.is_none() || join.sides.iter().any(|side| side & needed == 0)) {
                    needed = join.relations();
                }
                links.push(needed);
                let mut member = |side: &Expr| {
                    Some(Member {
                        column: side.as_column()?.clone(),
                        relation: relations_of(side),
                        domain: domain_of(side),
                    })
                };
                let is_transitive =
                    |a: &Expr, b: &Expr| a.ty == b.ty && a.ty.children().is_empty() && a.ty != Type::Float64;
                let members = key
                    .filter(|(a, b, nulls_match)| !may_fail && !nulls_match && is_transitive(a, b))
                    .and_then(|(a, b, _)| Some([member(a)?, member(b)?]));
                if members.is_some_and(|members| graph.equate(members)) {
                    continue;
                }
                let share = key.map(|(a, b, _)| 1.0 / pairs_per_match(&[[domain_of(a), domain_of(b)]]));
                let share = share.unwrap_or_else(|| selectivity(&term));
                graph.terms.push((term, needed, share));
            }
            // A cross join is too costly to insist on, unless it only adds the one row of a subquery.
            let is_one_row =
                |side: &Relations| side.is_power_of_two() && rows_of(&self.relations[side.ilog2() as usize]) <= 1.0;
            links.extend(join.sides.iter().any(is_one_row).then(|| join.relations()));
            for link in links {
                let merged = linked.extract_if(.., |set| *set & link != 0).fold(link, |all, set| all | set);
                linked.push(merged);
            }
        }
        graph
    }

    fn plan_of(&mut self, tree: &Tree, graph: &mut Graph, reordered: &mut bool) -> Result<Plan> {
        let Some([left, right]) = &tree.sides else {
            return Ok(self.relations[tree.relations.trailing_zeros() as usize].take());
        };
        let (left_plan, right_plan) = (self.plan_of(left, graph, reordered)?, self.plan_of(right, graph, reordered)?);
        let equal = |[a, b]: [&Member; 2]| Expr::call("=", vec![a.column.expr(), b.column.expr()]);
        let mut condition: Vec<Expr> =
            graph.keys_between(left.relations, right.relations).map(equal).collect::<Result<_>>()?;
        condition
            .extend(graph.terms.extract_if(.., |(_, needed, _)| *needed & !tree.relations == 0).map(|(term, ..)| term));
        *reordered |= self.written.iter().all(|join| join.relations() != tree.relations);
        // The first join as written that has a relation of each side is the nearest in meaning.
        let span = self
            .written
            .iter()
            .find(|join| join.relations() & left.relations != 0 && join.relations() & right.relations != 0)
            .and_then(|join| join.span);
        Ok(Plan { estimate: Some(tree.rows), ..left_plan.join(JoinKind::Inner, right_plan, condition).at(span) })
    }
}

impl Graph {
    /// Puts two columns in one class, unless that would then hold two columns of one relation.
    fn equate(&mut self, members: [Member; 2]) -> bool {
        let class_of = |member: &Member| {
            self.classes.iter().position(|class| class.iter().any(|each| each.column == member.column))
        };
        let found = [class_of(&members[0]), class_of(&members[1])];
        let relations = |side: usize| {
            found[side]
                .map_or(members[side].relation, |at| self.classes[at].iter().fold(0, |all, each| all | each.relation))
        };
        if relations(0) & relations(1) != 0 {
            return found[0].is_some() && found[0] == found[1];
        }
        let class = |(member, at): (Member, Option<usize>)| {
            at.map_or_else(|| vec![member], |at| std::mem::take(&mut self.classes[at]))
        };
        let merged = members.into_iter().zip(found).flat_map(class).collect();
        self.classes.retain(|class| !class.is_empty());
        self.classes.push(merged);
        true
    }

    /// For each class with columns on both sides, one of each: that of the largest table.
    fn keys_between(&self, left: Relations, right: Relations) -> impl Iterator<Item = [&Member; 2]> {
        fn largest(class: &[Member], side: Relations) -> Option<&Member> {
            class
                .iter()
                .filter(|member| member.relation & side != 0)
                .max_by(|a, b| a.domain.rows.total_cmp(&b.domain.rows))
        }
        self.classes.iter().filter_map(move |class| Some([largest(class, left)?, largest(class, right)?]))
    }

    fn join(&self, a: &Rc<Tree>, b: &Rc<Tree>) -> Tree {
        let relations = a.relations | b.relations;
        let splits = |whole: &Relations| {
            let [in_a, in_b] = [a, b].map(|side| side.relations & whole);
            relations & !whole != 0 && in_a | in_b != 0 && in_a != *whole && in_b != *whole
        };
        if self.wholes.iter().any(splits) {
            return Tree { relations, rows: f64::INFINITY, cost: f64::INFINITY, sides: None };
        }
        let domains: Vec<[KeyDomain; 2]> =
            self.keys_between(a.relations, b.relations).map(|key| key.map(|member| member.domain)).collect();
        let terms = self.terms.iter().filter(|(_, needed, _)| {
            needed & !relations == 0 && needed & a.relations != 0 && needed & b.relations != 0
        });
        let pairs = a.rows * b.rows / pairs_per_match(&domains);
        let rows = (pairs * terms.clone().map(|(.., share)| share).product::<f64>()).clamp(1.0, 1e30);
        let tested =
            pairs * terms.filter(|(term, ..)| as_equality(term).is_some()).map(|(.., share)| share).product::<f64>();
        let cost = a.cost + b.cost + rows.max(tested) + BUILD_COST * a.rows.min(b.rows);
        let in_written_order = a.relations.trailing_zeros() < b.relations.trailing_zeros();
        Tree {
            relations,
            rows,
            cost,
            sides: Some(if in_written_order { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] }),
        }
    }

    fn join_cheapest_pair(&self, parts: &mut Vec<Rc<Tree>>) {
        let pairs = (0..parts.len()).flat_map(|a| (0..a).map(move |b| (b, a)));
        let joined = pairs.map(|(a, b)| (a, b, self.join(&parts[a], &parts[b])));
        // The join that grows its larger side least, so that small tables are not multiplied together.
        let growth = |(a, b, tree): &(usize, usize, Tree)| (tree.rows / parts[*a].rows.max(parts[*b].rows), tree.rows);
        if let Some((a, b, tree)) =
            joined.min_by(|x, y| growth(x).partial_cmp(&growth(y)).unwrap_or(std::cmp::Ordering::Equal))
        {
            parts[a] = Rc::new(tree);
            parts.remove(b);
        }
    }

    fn best_of_all(&self, parts: &[Rc<Tree>]) -> Rc<Tree> {
        let mut best: Vec<Rc<Tree>> = vec![parts[0].clone()];
        for subset in 1usize..1 << parts.len() {
            let mut cheapest: Option<Tree> = None;
            // Each way to split the subset in two, once.
            let mut side = (subset - 1) & subset;
            while side > subset ^ side {
                let (a, b) = (&best[subset ^ side], &best[side]);
                if cheapest.as_ref().is_none_or(|known| a.cost + b.cost < known.cost) {
                    let tree = self.join(a, b);
                    cheapest = cheapest.filter(|known| known.cost < tree.cost).or(Some(tree));
                }
                side = (side - 1) & subset;
            }
            best.push(cheapest.map_or_else(|| parts[subset.trailing_zeros() as usize].clone(), Rc::new));
        }
        best.swap_remove(best.len() - 1)
    }
}
