//! Lists the queries and expressions of a syntax tree, so that rules need not walk it.

use tabquery_syntax::ast::*;

/// What becomes of a query's rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// They are the statement's result.
    Outermost,
    /// They are part of the result, through a set operation.
    Branch,
    /// Another query reads them, as a table or as a set.
    Inner,
    /// They become a scalar or an array, in their order.
    Value,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub queries: Vec<(&'a Query, Place)>,
    /// Each with the expression that it is directly inside.
    pub exprs: Vec<(&'a Expr, Option<&'a Expr>)>,
}

impl<'a> Outline<'a> {
    pub fn of(query: &'a Query) -> Outline<'a> {
        let mut outline = Outline::default();
        outline.query(query, Place::Outermost);
        outline
    }

    fn query(&mut self, query: &'a Query, place: Place) {
        self.queries.push((query, place));
        query.with.iter().for_each(|with| self.with(with));
        let is_last_step = query.order_by.is_none() && query.limit.is_none() && query.pipes.is_empty();
        let part = if matches!(place, Place::Outermost | Place::Branch) { Place::Branch } else { Place::Inner };
        match &query.body {
            QueryBody::Select(select) => self.select(select),
            QueryBody::SetOperation { inputs, .. } => inputs.iter().for_each(|input| self.query(input, part)),
            QueryBody::Nested(inner) => self.query(inner, if is_last_step { place } else { Place::Value }),
            QueryBody::From(table) => self.table(table),
        }
        query.order_by.iter().for_each(|order_by| self.order(&order_by.items));
        query.pipes.iter().for_each(|pipe| self.pipe(&pipe.kind));
    }

    fn with(&mut self, with: &'a With) {
        with.tables.iter().for_each(|cte| self.query(&cte.query, Place::Inner));
    }

    fn select(&mut self, select: &'a Select) {
        self.list(&select.items, &select.windows);
        select.from.iter().for_each(|table| self.table(table));
        select.group_by.iter().for_each(|group_by| self.groups(&group_by.items));
        [&select.filter, &select.having, &select.qualify].into_iter().flatten().for_each(|each| self.root(each));
    }

    fn list(&mut self, items: &'a [SelectItem], windows: &'a [(Ident, Window)]) {
        for item in items {
            match item {
                SelectItem::Expr(item) => self.root(&item.expr),
                SelectItem::Star(star) => {
                    star.base.iter().chain(star.replace.iter().map(|(_, value)| value)).for_each(|each| self.root(each))
                }
            }
        }
        for (_, window) in windows {
            window.partition_by.iter().for_each(|key| self.root(key));
            self.order(&window.order_by);
        }
    }

    fn order(&mut self, items: &'a [OrderItem]) {
        items.iter().for_each(|item| self.root(&item.expr));
    }

    fn groups(&mut self, items: &'a [GroupItem]) {
        for item in items {
            match item {
                GroupItem::Key(key) => self.root(&key.expr),
                GroupItem::Rollup(keys) | GroupItem::Cube(keys) => keys.iter().for_each(|key| self.root(key)),
                GroupItem::Sets(sets) => self.groups(sets),
                GroupItem::Empty => {}
            }
        }
    }

    fn table(&mut self, table: &'a Table) {
        match &table.kind {
            TableKind::Named { .. } => {}
            TableKind::Unnest { array, .. } => self.root(array),
            TableKind::Subquery(query) => self.query(query, Place::Inner),
            TableKind::Function(call) => call.arguments.iter().for_each(|argument| self.root(&argument.value)),
            TableKind::Join { left, join } => {
                self.table(left);
                self.join(join);
            }
            TableKind::Nested(input)
            | TableKind::Pivot { input, .. }
            | TableKind::Unpivot { input, .. }
            | TableKind::Sample { input, .. } => self.table(input),
        }
    }

    fn join(&mut self, join: &'a Join) {
        self.table(&join.right);
        if let JoinCondition::On(condition) = &join.condition {
            self.root(condition);
        }
    }

    fn pipe(&mut self, pipe: &'a PipeKind) {
        match pipe {
            PipeKind::Select(select) => self.select(select),
            PipeKind::Extend { items, windows } => self.list(items, windows),
            PipeKind::Set(assignments) => assignments.iter().for_each(|(_, value)| self.root(value)),
            PipeKind::Where(condition) => self.root(condition),
            PipeKind::Aggregate { items, group_by, .. } => {
                items.iter().for_each(|item| self.root(&item.expr));
                group_by.iter().for_each(|group_by| self.groups(&group_by.items));
            }
            PipeKind::OrderBy(order_by) => self.order(&order_by.items),
            PipeKind::Join(join) => self.join(join),
            PipeKind::SetOperation { inputs, .. } => inputs.iter().for_each(|input| self.query(input, Place::Inner)),
            PipeKind::With(with) => self.with(with),
            _ => {}
        }
    }

    fn root(&mut self, expr: &'a Expr) {
        self.expr(expr, None);
    }

    fn expr(&mut self, expr: &'a Expr, parent: Option<&'a Expr>) {
        self.exprs.push((expr, parent));
        expr.children().into_iter().for_each(|child| self.expr(child, Some(expr)));
        if let Some(query) = expr.subquery() {
            let is_value =
                matches!(expr.kind, ExprKind::Subquery { kind: SubqueryKind::Scalar | SubqueryKind::Array, .. });
            self.query(query, if is_value { Place::Value } else { Place::Inner });
        }
    }
}

/// The call that `expr` is, if it is of a function in the space-separated `names`.
pub fn call_of<'a>(expr: &'a Expr, names: &str) -> Option<&'a Call> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    (call.name.parts.len() == 1 && !call.safe && names.split(' ').any(|name| call.name.first().is(name)))
        .then_some(call)
}

/// The operands of `expr`, if it is a use of `wanted`.
pub fn operands_of(expr: &Expr, wanted: BinaryOperator) -> Option<[&Expr; 2]> {
    match &expr.kind {
        ExprKind::Binary { operator, left, right } if *operator == wanted => Some([left, right]),
        _ => None,
    }
}

/// Whether it is `<`, `<=`, `>` or `>=`.
pub fn is_inequality(operator: BinaryOperator) -> bool {
    use BinaryOperator::*;
    matches!(operator, Less | LessOrEqual | Greater | GreaterOrEqual)
}

/// The operands of a test that is never true if one of them is NULL, with its subject first.
pub fn strict_operands(expr: &Expr) -> Option<Vec<&Expr>> {
    use BinaryOperator::*;
    match &expr.kind {
        ExprKind::Binary { operator, left, right } => (is_inequality(*operator)
            || matches!(operator, Equal | NotEqual | Like | NotLike))
        .then(|| vec![&**left, right]),
        ExprKind::Between { operand, .. }
        | ExprKind::In { operand, set: ValueSet::List(_), .. }
        | ExprKind::Is { operand, test: IsTest::Null, negated: true } => Some(vec![operand]),
        _ => None,
    }
}

/// The terms that have to be all true for `condition` to be.
pub fn terms_of(condition: &Expr) -> Vec<&Expr> {
    match &condition.kind {
        ExprKind::And(terms) => terms.iter().flat_map(terms_of).collect(),
        _ => vec![condition],
    }
}

/// `expr` and the expressions inside it, but not those of its subqueries.
pub fn parts_of(expr: &Expr) -> Vec<&Expr> {
    let (mut parts, mut next) = (vec![expr], 0);
    while let Some(part) = parts.get(next) {
        parts.extend(part.children());
        next += 1;
    }
    parts
}

pub fn as_string(expr: &Expr) -> Option<&str> {
    if let ExprKind::String(text) = &expr.kind { Some(text) } else { None }
}

/// Whether it has the same value in every run, unlike a parameter, a variable or the clock.
pub fn is_literal(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Null | Bool(_) | Integer(_) | Float(_) | String(_) | Bytes(_) | Typed { .. })
}
