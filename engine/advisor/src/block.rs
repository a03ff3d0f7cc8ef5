//! A FROM clause as a graph: its items, and the conditions that tie them together.

use crate::outline::{Place, call_of, operands_of, parts_of, terms_of};
use crate::statistics::{Spread, Statistics};
use crate::subject::Subject;
use crate::text::Edit;
use hashbrown::HashMap;
use tabquery_aggregates::kind_of;
use tabquery_binder::TracedColumn;
use tabquery_columns::Span;
use tabquery_expressions::{Column, ColumnId, Expr};
use tabquery_plan::{Node, Plan, Scan};
use tabquery_syntax::ast::{self, BinaryOperator, JoinCondition, JoinKind, PipeKind, QueryBody, SelectItem, TableKind};

/// A SELECT, or the start of a query in pipe syntax for as long as it only joins and filters.
pub struct Block<'a> {
    pub query: &'a ast::Query,
    pub place: Place,
    pub select: Option<&'a ast::Select>,
    pub items: Vec<Item<'a>>,
    /// The conditions after WHERE.
    pub filters: Vec<&'a ast::Expr>,
    /// Of those and of the conditions after ON.
    pub terms: Vec<Term<'a>>,
    pub keys: Vec<Key<'a>>,
    owners: HashMap<ColumnId, usize>,
}

pub struct Item<'a> {
    pub table: &'a ast::Table,
    /// The first item has none.
    pub join: Option<&'a ast::Join>,
    /// An array has none.
    pub plan: Option<&'a Plan>,
    pub columns: &'a [TracedColumn],
}

pub struct Term<'a> {
    pub written: &'a ast::Expr,
    /// The items that it mentions, each once.
    pub items: Vec<usize>,
    pub is_filter: bool,
}

/// An equality between the columns of two items, the earlier one first.
pub struct Key<'a> {
    pub items: [usize; 2],
    pub columns: [&'a Column; 2],
    pub span: Span,
}

impl<'a> Item<'a> {
    /// The scan that it is, if it names a table.
    pub fn scan(&self) -> Option<&'a Scan> {
        if let Node::Scan(scan) = &self.plan?.node { Some(scan) } else { None }
    }

    pub fn is_inner(&self) -> bool {
        self.join.is_none_or(|join| matches!(join.kind, JoinKind::Comma | JoinKind::Cross | JoinKind::Inner))
    }

    /// The name that qualifies its columns.
    pub fn alias(&self) -> Option<&'a str> {
        let implicit = if let TableKind::Named { path, .. } = &self.table.kind { Some(path.last()) } else { None };
        self.table.alias.as_ref().or(implicit).map(|alias| alias.name.as_str())
    }

    /// What a message calls it.
    pub fn title(&self) -> String {
        match (&self.table.kind, self.alias()) {
            (TableKind::Named { path, .. }, _) => format!("`{}`", path.last()),
            (_, Some(alias)) => format!("`{alias}`"),
            _ => "a subquery".to_owned(),
        }
    }

    pub fn column(&self, name: &str) -> Option<&'a Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))?.value.as_column()
    }

    /// The name that it gives `column`.
    pub fn name_of(&self, column: &Column) -> Option<&'a str> {
        self.columns.iter().find(|each| each.value.as_column() == Some(column)).map(|each| &*each.name)
    }
}

impl<'a> Block<'a> {
    pub fn new(subject: &Subject<'a>, query: &'a ast::Query, place: Place) -> Option<Block<'a>> {
        let (select, mut table) = match &query.body {
            QueryBody::Select(select) => (Some(&**select), select.from.as_ref()?),
            QueryBody::From(table) => (None, &**table),
            _ => return None,
        };
        let (mut joins, mut filters) = (Vec::new(), Vec::from_iter(select.and_then(|select| select.filter.as_ref())));
        while let TableKind::Join { left, join } = &table.kind {
            joins.insert(0, &**join);
            table = left;
        }
        for pipe in query.pipes.iter().filter(|_| select.is_none()) {
            match &pipe.kind {
                PipeKind::Where(condition) => filters.push(condition),
                PipeKind::Join(join) => joins.push(join),
                _ => break,
            }
        }
        let (items, terms, keys, owners) = Default::default();
        let mut block = Block { query, place, select, items, filters, terms, keys, owners };
        block.add_item(subject, table, None)?;
        for join in joins {
            block.add_item(subject, &join.right, Some(join))?;
        }
        for filter in block.filters.clone() {
            block.add_terms(subject, filter, true);
        }
        Some(block)
    }

    fn add_item(&mut self, subject: &Subject<'a>, table: &'a ast::Table, join: Option<&'a ast::Join>) -> Option<()> {
        let (traced, at) = (subject.trace.tables.get(&table.span)?, self.items.len());
        for column in &traced.columns {
            column.value.for_each_column(&mut |column| _ = self.owners.insert(column.id, at));
        }
        self.items.push(Item { table, join, plan: traced.plan.as_ref(), columns: &traced.columns });
        match join.map(|join| &join.condition) {
            Some(JoinCondition::On(condition)) => self.add_terms(subject, condition, false),
            Some(JoinCondition::Using(names)) => {
                for name in names {
                    let left = self.items.iter().find_map(|item| item.column(&name.name));
                    self.add_key([left, self.items[at].column(&name.name)], name.span);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_terms(&mut self, subject: &Subject<'a>, condition: &'a ast::Expr, is_filter: bool) {
        for written in terms_of(condition) {
            self.terms.push(Term { written, items: self.items_in(subject, written.span), is_filter });
            if let Some(sides) = operands_of(written, BinaryOperator::Equal) {
                self.add_key(sides.map(|side| subject.column(side)), written.span);
            }
        }
    }

    fn add_key(&mut self, sides: [Option<&'a Column>; 2], span: Span) -> Option<()> {
        let mut columns = [sides[0]?, sides[1]?];
        let mut items = [self.owner(columns[0])?, self.owner(columns[1])?];
        if items[0] > items[1] {
            items.reverse();
            columns.reverse();
        }
        (items[0] != items[1]).then(|| self.keys.push(Key { items, columns, span }))
    }

    /// What a message calls two items, which may be the same table.
    pub fn titles(&self, items: [usize; 2]) -> [String; 2] {
        let [first, second] = items.map(|at| self.items[at].title());
        let alias = |at: usize| format!("`{}`", self.items[at].alias().unwrap_or_default());
        if first == second && first.starts_with('`') { items.map(alias) } else { [first, second] }
    }

    /// The item that `column` belongs to.
    pub fn owner(&self, column: &Column) -> Option<usize> {
        self.owners.get(&column.id).copied()
    }

    /// The items that the names within `span` belong to, each once.
    pub fn items_in(&self, subject: &Subject, span: Span) -> Vec<usize> {
        let mut items = Vec::new();
        for item in subject.mentions(span).iter().filter_map(|(_, column)| self.owner(column)) {
            if !items.contains(&item) {
                items.push(item);
            }
        }
        items
    }

    /// How the rows of an item spread over `columns`, if that is known.
    pub fn spread(&self, statistics: &Statistics, item: usize, columns: Vec<Column>) -> Option<Spread> {
        statistics.spread(self.items[item].plan?, columns)
    }

    pub fn stars(&self) -> Vec<&'a ast::Star> {
        let star = |item: &'a SelectItem| if let SelectItem::Star(star) = item { Some(star) } else { None };
        self.select.iter().flat_map(|select| &select.items).filter_map(star).collect()
    }

    /// Whether the order and number of the items' columns show in the result.
    pub fn shows_every_column(&self) -> bool {
        self.select.is_none() || self.stars().iter().any(|star| star.base.is_none())
    }

    /// Every expression in the SELECT list, HAVING, QUALIFY and ORDER BY, but not in their subqueries.
    pub fn results(&self) -> Vec<&'a ast::Expr> {
        let Some(select) = self.select else { return Vec::new() };
        let mut roots: Vec<&ast::Expr> = select.having.iter().chain(&select.qualify).collect();
        roots.extend(self.query.order_by.iter().flat_map(|order_by| &order_by.items).map(|item| &item.expr));
        for item in &select.items {
            match item {
                SelectItem::Expr(item) => roots.push(&item.expr),
                SelectItem::Star(star) => roots.extend(star.replace.iter().map(|(_, value)| value)),
            }
        }
        roots.into_iter().flat_map(parts_of).collect()
    }

    /// The calls of aggregate functions or, with `is_windowed`, those with OVER.
    pub fn calls(&self, is_windowed: bool) -> Vec<(&'a ast::Expr, &'a ast::Call)> {
        let call = |expr: &'a ast::Expr| match &expr.kind {
            ast::ExprKind::Call(call) if call.over.is_some() == is_windowed => {
                kind_of(&call.name.to_string()).map(|_| (expr, &**call))
            }
            _ => None,
        };
        self.results().into_iter().filter_map(call).collect()
    }

    /// What it groups by, with numbers and aliases looked up. Nothing without GROUP BY or with grouping sets.
    pub fn group_keys(&self, subject: &Subject<'a>) -> Option<Vec<&'a Expr>> {
        let select = self.select?;
        let group_by = select.group_by.as_ref()?;
        let listed = |item: &'a SelectItem| if let SelectItem::Expr(item) = item { Some(item) } else { None };
        let list: Vec<&ast::Aliased> = select.items.iter().map(listed).collect::<Option<_>>()?;
        if group_by.all {
            let keys = list.iter().filter_map(|item| subject.meaning(&item.expr));
            let keys: Vec<&Expr> =
                keys.filter(|key| key.columns().iter().any(|each| self.owner(each).is_some())).collect();
            return (!keys.is_empty()).then_some(keys);
        }
        let key = |item: &'a ast::GroupItem| {
            let ast::GroupItem::Key(ast::OrderedItem { expr, .. }) = item else { return None };
            let is_meant = |at: &usize| {
                let implicit =
                    if let ast::ExprKind::Path(path) = &list[*at].expr.kind { Some(path.last()) } else { None };
                let name = list[*at].alias.as_ref().or(implicit);
                expr.kind == ast::ExprKind::Integer(*at as i64 + 1)
                    || name.zip(expr.as_ident()).is_some_and(|(name, key)| name.is(&key.name))
            };
            subject.meaning((0..list.len()).find(is_meant).map_or(expr, |at| &list[at].expr))
        };
        group_by.items.iter().map(key).collect()
    }

    /// The edits that add `term` to its WHERE clause.
    pub fn filtered_by(&self, subject: &Subject, term: &str) -> Option<Edit> {
        let text = subject.text;
        Some(match (self.filters.first(), &self.query.body) {
            (Some(filter), _) if matches!(filter.kind, ast::ExprKind::Or(_)) => {
                crate::text::replace(filter.span, text.write("{} AND ({})", &[term, text.of(filter.span)]))
            }
            (Some(filter), _) => crate::text::insert(filter.span.start, text.write("{} AND ", &[term])),
            (None, QueryBody::Select(select)) => {
                let from = select.from.as_ref()?.span;
                text.append(from, text.before(from), &text.write("WHERE {}", &[term]))
            }
            (None, _) => {
                let last = self.items.last()?;
                let end = last.join.map_or(last.table.span, |join| join.span);
                text.append(end, text.after(end), &text.write("|> WHERE {}", &[term]))
            }
        })
    }
}

/// Whether it is a plain call of a function in the space-separated `names`, with no modifier.
pub fn is_plain_call(expr: &ast::Expr, names: &str) -> bool {
    call_of(expr, names)
        .is_some_and(|call| !call.distinct && call.filter.is_none() && call.having.is_none() && call.over.is_none())
}

/// Sets of items that conditions have tied together.
pub struct Groups(Vec<usize>);

impl Groups {
    pub fn apart(block: &Block) -> Groups {
        Groups((0..block.items.len()).collect())
    }

    /// Tells whether any of them were apart.
    pub fn tie(&mut self, items: &[usize]) -> bool {
        let leaders: Vec<usize> = items.iter().map(|item| self.0[*item]).collect();
        let Some(&first) = leaders.iter().min() else { return false };
        self.0.iter_mut().filter(|leader| leaders.contains(leader)).for_each(|leader| *leader = first);
        leaders.iter().any(|leader| *leader != first)
    }
}
