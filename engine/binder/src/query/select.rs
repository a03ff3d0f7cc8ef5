//! SELECT. Every clause after WHERE is first bound on the rows of FROM; the clauses then become nodes in the order
//! in which SQL runs them: GROUP BY, HAVING, windows, QUALIFY, DISTINCT, ORDER BY.

use super::regroup::{Keys, Regrouping};
use super::select_list::Selected;
use crate::Binder;
use crate::deferred::equivalent;
use crate::limits::check_type;
use crate::operand::Written;
use crate::scope::{Item, Names, Relation, materialize, struct_of};
use hashbrown::HashMap;
use std::rc::Rc;
use tabquery_columns::{Result, Span, Type, fail};
use tabquery_expressions::Expr;
use tabquery_plan::{Node, Plan, SortExpr};
use tabquery_syntax::ast::{self, SelectShape};

/// The clauses that come after grouping, with what they were bound from.
struct Clauses<'a> {
    list: Vec<Selected<'a>>,
    having: Option<(Expr, &'a ast::Expr)>,
    qualify: Option<(Expr, &'a ast::Expr)>,
    order: Vec<(SortExpr, &'a ast::Expr)>,
}

impl Clauses<'_> {
    fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let conditions = self.having.iter().chain(&self.qualify).map(|(condition, _)| condition);
        self.list
            .iter()
            .map(|each| &each.item.expr)
            .chain(conditions)
            .chain(self.order.iter().map(|(key, _)| &key.expr))
    }
}

impl Binder<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, order_by: Option<&ast::OrderBy>) -> Result<Relation> {
        let mut input = match &select.from {
            Some(from) => self.bind_table(from)?,
            None => without_from(select)?,
        };
        if let Some(condition) = &select.filter {
            input = self.filter(input, condition)?;
        }
        let no_aggregates = select.from.is_none().then_some("a SELECT without a FROM clause");
        self.select_from(input, select, order_by, no_aggregates)
    }

    /// `no_aggregates` names the place, if it is one that allows no aggregate function.
    #[inline(never)]
    pub(super) fn select_from(
        &mut self,
        Relation { mut plan, names }: Relation,
        select: &ast::Select,
        order_by: Option<&ast::OrderBy>,
        no_aggregates: Option<&str>,
    ) -> Result<Relation> {
        self.define_windows(&select.windows)?;
        let columns = plan.output_set();
        let (mut clauses, grouping) = self.within(&names, |binder| {
            let list = binder.select_list(&select.items, &names, &columns)?;
            let grouping =
                select.group_by.as_ref().map(|group_by| binder.group_by(group_by, &list, &columns)).transpose()?;
            Ok((binder.later_clauses(list, select, order_by)?, grouping))
        })?;
        if let Some(place) = no_aggregates {
            clauses.exprs().try_for_each(|expr| self.level.forbid_aggregates(expr, place))?;
        }
        let aggregates = |exprs: Vec<&Expr>| self.level.needed(exprs).iter().any(|each| each.is_aggregate());
        let is_grouped = grouping.is_some() || aggregates(clauses.list.iter().map(|each| &each.item.expr).collect());
        let later = clauses.having.iter().map(|(condition, source)| ("HAVING", condition, source));
        let mut later = later.chain(clauses.order.iter().map(|(key, source)| ("ORDER BY", &key.expr, source)));
        if let Some((clause, _, source)) = later.find(|(_, expr, _)| !is_grouped && aggregates(vec![expr])) {
            fail!(at source.span, "The {clause} clause only allows aggregation if GROUP BY or SELECT list aggregation is present");
        }
        if is_grouped || aggregates(clauses.exprs().collect()) {
            let grouping = grouping.unwrap_or_default();
            self.regroup_clauses(&mut clauses, Regrouping::new(&grouping.keys, columns))?;
            let span = select.group_by.as_ref().map_or(select.span, |group_by| group_by.span);
            plan = self.aggregate(plan, grouping, clauses.exprs().collect(), span)?;
        } else if let Some((_, having)) = clauses.having {
            fail!(at having.span, "The HAVING clause requires GROUP BY or aggregation to be present");
        }
        let (plan, items) = self.after_grouping(plan, clauses, select, order_by.map(|order_by| order_by.span))?;
        shaped(plan, items, select)
    }

    /// Binds HAVING, QUALIFY and ORDER BY, where the list's names hide those of FROM.
    fn later_clauses<'a>(
        &mut self,
        list: Vec<Selected<'a>>,
        select: &'a ast::Select,
        order_by: Option<&'a ast::OrderBy>,
    ) -> Result<Clauses<'a>> {
        let mut clauses = Clauses { list, having: None, qualify: None, order: Vec::new() };
        if select.having.is_none() && select.qualify.is_none() && order_by.is_none() {
            return Ok(clauses);
        }
        let aliases = Rc::new(Names::of_columns(self.aliases(&clauses.list)));
        self.within(&aliases, |binder| {
            if let Some(having) = &select.having {
                let condition = binder.operand(having)?;
                binder.level.forbid_windows(&condition.expr, "HAVING clause")?;
                clauses.having = Some((binder.require(condition, &Type::Bool, "HAVING clause")?, having));
            }
            if let Some(qualify) = &select.qualify {
                let condition = binder.operand(qualify)?;
                clauses.qualify = Some((binder.require(condition, &Type::Bool, "QUALIFY clause")?, qualify));
                if !binder.level.needed(clauses.exprs()).iter().any(|each| each.is_window()) {
                    fail!(at qualify.span, "The QUALIFY clause requires analytic function to be present");
                }
            }
            if let Some(order_by) = order_by {
                let columns: Vec<Item> = clauses.list.iter().map(|each| each.item.clone()).collect();
                let keys = binder.sort_keys(order_by, &columns)?;
                clauses.order = keys.into_iter().zip(order_by.items.iter().map(|item| &item.expr)).collect();
            }
            Ok(clauses)
        })
    }

    /// The named items. One that is listed twice under one name is not ambiguous.
    pub(super) fn aliases(&self, list: &[Selected]) -> Vec<Item> {
        let mut first_of_name = HashMap::new();
        let named = list.iter().map(|each| &each.item).filter(|item| !item.name.is_empty());
        let distinct = named.filter(|item| {
            let value = self.level.definition(&item.expr);
            let first = *first_of_name.entry(item.name.to_lowercase()).or_insert(*item);
            std::ptr::eq(first, *item) || !equivalent(self.level.definition(&first.expr), value)
        });
        distinct.map(Item::opaque).collect()
    }

    fn regroup_clauses(&mut self, clauses: &mut Clauses, mut regrouping: Regrouping) -> Result<()> {
        self.regroup_list(&mut clauses.list, &mut regrouping)?;
        let conditions = [("HAVING clause", &mut clauses.having), ("QUALIFY clause", &mut clauses.qualify)];
        for (clause, (condition, source)) in
            conditions.into_iter().filter_map(|(clause, bound)| Some((clause, bound.as_mut()?)))
        {
            regrouping
                .apply(condition, &mut self.level)
                .map_err(|column| column.ungrouped(clause, Some(source), source.span))?;
        }
        for (key, source) in &mut clauses.order {
            let regrouped = regrouping.apply(&mut key.expr, &mut self.level);
            regrouped.map_err(|column| column.ungrouped("ORDER BY clause", Some(source), source.span))?;
        }
        Ok(())
    }

    pub(super) fn regroup_list(&mut self, list: &mut [Selected], regrouping: &mut Regrouping) -> Result<()> {
        for Selected { item, span, source } in list {
            if regrouping.is_key(&item.expr) {
                // A grouping set may make even a literal NULL.
                item.written = if matches!(item.written, Written::Null) { Written::Null } else { Written::Expression };
            }
            let regrouped = regrouping.apply(&mut item.expr, &mut self.level);
            regrouped.map_err(|column| {
                column.ungrouped(if source.is_some() { "SELECT list" } else { "Star expansion" }, *source, *span)
            })?;
        }
        Ok(())
    }

    fn after_grouping(
        &mut self,
        mut plan: Plan,
        mut clauses: Clauses,
        select: &ast::Select,
        order_span: Option<Span>,
    ) -> Result<(Plan, Vec<Item>)> {
        let mut distinct = Keys::default();
        let mut items: Vec<Item> = clauses.list.iter().map(|each| each.item.clone()).collect();
        let mut order = std::mem::take(&mut clauses.order);
        if select.distinct {
            for (item, Selected { span, .. }) in items.iter_mut().zip(&clauses.list) {
                if !item.expr.ty.is_groupable() {
                    fail!(at * span, "Column {} of type {} cannot be used in SELECT DISTINCT", item.name, item.expr.ty);
                }
                let key = distinct.add(&item.name, item.expr.clone(), &self.level);
                item.expr = distinct.output(key);
            }
            let mut regrouping = Regrouping::new(&distinct, plan.output_set());
            for (key, source) in &mut order {
                regrouping.apply(&mut key.expr, &mut self.level).map_err(|column| column.hidden_by_distinct(source))?;
            }
        }
        let order: Vec<SortExpr> = order.into_iter().map(|(key, _)| key).collect();
        if let Some((condition, source)) = clauses.having.take() {
            plan = self.attach(plan, [&condition])?.then(Node::Filter(condition.into_conjuncts())).at(source.span);
        }
        if let Some((condition, source)) = &clauses.qualify {
            // Every window sees the rows from before this filter.
            let early_keys = order.iter().map(|key| &key.expr).filter(|_| !select.distinct);
            let needed = self.level.needed(clauses.exprs().chain(early_keys));
            let windows: Vec<Expr> =
                needed.iter().filter(|each| each.is_window()).map(|each| each.output.expr()).collect();
            plan = self.attach(plan, windows.iter().chain([condition]))?;
            plan = plan.then(Node::Filter(condition.clone().into_conjuncts())).at(source.span);
        }
        plan = self.attach(plan, clauses.list.iter().map(|each| &each.item.expr))?;
        if select.distinct {
            plan = plan.then(Node::Aggregate { keys: distinct.into_columns(), calls: Vec::new() }).at(select.span);
        }
        if order_span.is_some() {
            plan = self.sorted(plan, order)?.at(order_span);
        }
        Ok((plan, items))
    }
}

fn without_from(select: &ast::Select) -> Result<Relation> {
    let clauses = [
        ("WHERE", select.filter.as_ref().map(|filter| filter.span)),
        ("GROUP BY", select.group_by.as_ref().map(|group_by| group_by.span)),
        ("HAVING", select.having.as_ref().map(|having| having.span)),
    ];
    match clauses.into_iter().find(|(_, span)| span.is_some()) {
        Some((clause, span)) => fail!(at span, "Query without FROM clause cannot have a {clause} clause"),
        None => Ok(Relation::unit()),
    }
}

/// Applies `AS STRUCT` or `AS VALUE`.
fn shaped(plan: Plan, items: Vec<Item>, select: &ast::Select) -> Result<Relation> {
    match select.shape {
        SelectShape::Columns => Ok(Relation::new(plan, Names::of_columns(items))),
        SelectShape::AsValue if items.len() > 1 => {
            fail!(at select.span, "SELECT AS VALUE query must have exactly one column")
        }
        SelectShape::AsValue => Ok(Relation::new(plan, Names::of_value(Item { name: "".into(), ..items[0].clone() }))),
        SelectShape::AsStruct => {
            let row = Item::new("", struct_of(&items));
            check_type(&row.expr.ty)?;
            let query = materialize(plan, [&row]);
            let written = Written::Struct(items.iter().map(|item| item.written.clone()).collect());
            let value = Item { written, ..Item::of(&query.columns[0]) };
            Ok(Relation::new(query.plan, Names::of_value(value)))
        }
    }
}
