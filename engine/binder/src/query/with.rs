//! Common table expressions. Each is bound once, as the definition of a `With` node, and read any number of times.

use crate::Binder;
use crate::scope::{Item, Names, Relation, materialize};
use std::mem;
use std::rc::Rc;
use tabquery_columns::{Result, Span, fail};
use tabquery_expressions::Column;
use tabquery_plan::{ApplyKind, JoinKind, MAX_DEPTH, Node, Plan, SharedId, too_complex};
use tabquery_syntax::ast;

pub(crate) struct Cte {
    name: ast::Ident,
    state: State,
    definition: Option<Definition>,
}

enum State {
    /// In WITH RECURSIVE, an entry may be used before its turn. It sees the first `visible` CTEs.
    Waiting {
        query: Rc<ast::Query>,
        visible: usize,
    },
    /// Its query is being bound, and this is no place for it to refer to itself.
    Binding,
    Ready(Shared),
}

/// Rows that a `Read` can get.
#[derive(Clone)]
pub(super) struct Shared {
    pub id: SharedId,
    pub columns: Vec<Column>,
    pub is_value: bool,
}

pub(crate) struct Definition {
    id: SharedId,
    name: ast::Ident,
    plan: Plan,
    /// Made when the definition was complete, so it orders this one after those that it reads.
    completed: Column,
}

impl Binder<'_> {
    pub(super) fn define_ctes(&mut self, with: &ast::With) -> Result<()> {
        let first = self.text.ctes.len();
        if first + with.tables.len() > MAX_DEPTH {
            return Err(too_complex());
        }
        for (index, cte) in with.tables.iter().enumerate() {
            if with.tables[..index].iter().any(|earlier| earlier.name.is(&cte.name.name)) {
                fail!(at cte.name.span, "Duplicate alias {} for WITH subquery", cte.name);
            }
            let entry = if with.recursive {
                let state = State::Waiting { query: Rc::new(cte.query.clone()), visible: first + with.tables.len() };
                Cte { name: cte.name.clone(), state, definition: None }
            } else {
                let rows = self.uncorrelated(|binder| binder.query(&cte.query))?;
                let (entry, definition) = self.define_table(&cte.name, rows);
                Cte { definition: Some(definition), ..entry }
            };
            self.text.ctes.push(entry);
        }
        (first..self.text.ctes.len()).try_for_each(|position| self.complete_cte(position))
    }

    /// Lets `name` stand for `rows`. The definition has to go around every plan that reads it.
    pub(crate) fn define_table(&mut self, name: &ast::Ident, rows: Relation) -> (Cte, Definition) {
        let (id, is_value) = (SharedId::unique(), rows.names.value.is_some());
        let query = materialize(rows.plan, &rows.names.outputs());
        self.budget.depths.share(id, &query.plan);
        let state = State::Ready(Shared { id, columns: query.columns, is_value });
        let completed = Column::new("", tabquery_columns::Type::Bool);
        (
            Cte { name: name.clone(), state, definition: None },
            Definition { id, name: name.clone(), plan: query.plan, completed },
        )
    }

    fn complete_cte(&mut self, position: usize) -> Result<()> {
        let State::Waiting { query, visible } = &self.text.ctes[position].state else { return Ok(()) };
        let (query, visible) = (query.clone(), *visible);
        self.text.ctes[position].state = State::Binding;
        let out_of_sight = self.text.ctes.split_off(visible);
        let rows = self.uncorrelated(|binder| binder.query_defining(&query, Some(position)));
        self.text.ctes.extend(out_of_sight);
        let (entry, definition) = self.define_table(&self.text.ctes[position].name.clone(), rows?);
        self.text.ctes[position] = Cte { definition: Some(definition), ..entry };
        Ok(())
    }

    /// Takes all but the first `kept` CTEs out of scope.
    pub(super) fn end_ctes(&mut self, kept: usize) -> Vec<Definition> {
        self.text.ctes.drain(kept..).filter_map(|cte| cte.definition).collect()
    }

    pub(crate) fn wrap_in_definitions(&mut self, body: Plan, mut definitions: Vec<Definition>) -> Result<Plan> {
        definitions.sort_by_key(|definition| definition.completed.id);
        let wrap = |body: Plan, Definition { id, name, plan, .. }| {
            Plan::new(Node::With { id, name: name.name }, vec![plan, body]).at(name.span)
        };
        let plan = definitions.into_iter().rev().fold(body, wrap);
        self.budget.depths.check(&plan)?;
        Ok(plan)
    }

    pub(crate) fn cte_names(&self) -> impl Iterator<Item = &str> {
        self.text.ctes.iter().map(|cte| cte.name.name.as_str())
    }

    /// The rows of the CTE called `name`, if there is one.
    pub(crate) fn read_cte(&mut self, name: &ast::Ident) -> Result<Option<Relation>> {
        let Some(position) = self.text.ctes.iter().rposition(|cte| cte.name.is(&name.name)) else { return Ok(None) };
        self.complete_cte(position)?;
        let State::Ready(shared) = &self.text.ctes[position].state else {
            fail!(at name.span, "Recursive query {name} must have the form <non-recursive term> UNION ALL <recursive term>, \
                with no ORDER BY or LIMIT, and cannot refer to itself through another table in the WITH clause")
        };
        self.budget.spend(shared.columns.len())?;
        let columns: Vec<(Column, Column)> =
            shared.columns.iter().map(|column| (column.twin(), column.clone())).collect();
        let names = Names::of_outputs(columns.iter().map(|(own, _)| Item::of(own)).collect(), shared.is_value);
        let read = Node::Read { id: shared.id, name: name.name.clone(), columns };
        Ok(Some(Relation::new(Plan::new(read, Vec::new()).at(name.span), names)))
    }

    /// Binds the last term of a UNION, in which the CTE at `position` stands for `previous`. Tells whether it is used.
    pub(super) fn recursive_term(
        &mut self,
        term: &ast::Query,
        position: usize,
        previous: Shared,
    ) -> Result<(Relation, bool)> {
        let id = previous.id;
        let before = mem::replace(&mut self.text.ctes[position].state, State::Ready(previous));
        let step = self.query(term)?;
        self.text.ctes[position].state = before;
        let name = &self.text.ctes[position].name;
        let reads = |plan: &Plan| plan.any(&|node| matches!(node, Node::Read { id: read, .. } if *read == id));
        if self.text.ctes.iter().filter_map(|cte| cte.definition.as_ref()).any(|definition| reads(&definition.plan)) {
            fail!(at term.span, "Recursive query {name} cannot refer to itself through another table in the WITH clause");
        }
        let count = count_reads(&step.plan, id, term.span)?;
        if count > 1 {
            fail!(at term.span, "Multiple recursive references to table {name} are not allowed");
        }
        Ok((step, count == 1))
    }
}

/// Refuses a recursive reference under any node whose result would not be the sum of its results for each row.
fn count_reads(plan: &Plan, id: SharedId, term: Span) -> Result<usize> {
    let mut count = usize::from(matches!(plan.node, Node::Read { id: read, .. } if read == id));
    for (index, input) in plan.inputs.iter().enumerate() {
        let below = count_reads(input, id, term)?;
        count += below;
        let place = match (&plan.node, index) {
            _ if below == 0 => continue,
            (Node::Aggregate { .. }, _) => "a query with DISTINCT, GROUP BY or an aggregate function",
            (Node::Window { .. }, _) => "a query with an analytic function",
            (Node::Sort { .. } | Node::Limit { .. }, _) => "a query with ORDER BY or LIMIT",
            (Node::With { .. }, 0) => "an inner WITH clause or a table function's argument",
            (Node::Apply(ApplyKind::Lateral { .. }), _) => continue,
            (Node::Apply(_), 1) => "an expression subquery",
            (Node::Join { kind: JoinKind::Left | JoinKind::Anti, .. }, 1)
            | (Node::Join { kind: JoinKind::Right, .. }, 0)
            | (Node::Join { kind: JoinKind::Full, .. }, _) => "the side of an outer join or EXCEPT that may be missing",
            _ => continue,
        };
        fail!(at plan.span.unwrap_or(term), "A recursive reference is not allowed in {place}");
    }
    Ok(count)
}
