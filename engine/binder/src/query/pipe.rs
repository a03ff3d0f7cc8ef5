//! Pipe operators. Each takes the table so far and gives the next.

use super::regroup::{Keys, Regrouping};
use super::sort_key;
use crate::Binder;
use crate::expr::name_of;
use crate::limits::check_column_count;
use crate::scope::{Item, Names, Relation, TableAlias};
use std::rc::Rc;
use tabquery_columns::{Error, Result, Span, Type, fail};
use tabquery_plan::Node;
use tabquery_syntax::ast::{self, Ident, PipeKind};

impl Binder<'_> {
    pub(super) fn pipe(&mut self, mut input: Relation, pipe: &ast::Pipe) -> Result<Relation> {
        self.define_windows(&[])?;
        self.budget.spend(input.names.columns.len())?;
        if !matches!(pipe.kind, PipeKind::SetOperation { .. }) {
            let Names { columns, value, .. } = Rc::make_mut(&mut input.names);
            columns.iter_mut().chain(value).for_each(|item| *item = item.opaque());
        }
        match &pipe.kind {
            PipeKind::Select(select) => self.select_from(input, select, None, Some("pipe SELECT; use AGGREGATE")),
            PipeKind::Extend { items, windows } => self.extend(input, items, windows),
            PipeKind::Set(assignments) => self.set(input, assignments),
            PipeKind::Drop(names) => drop_columns(input, names),
            PipeKind::Rename(pairs) => rename(input, pairs),
            PipeKind::As(alias) => Ok(input.aliased(Some(alias))),
            PipeKind::Where(condition) => self.pipe_where(input, condition),
            PipeKind::Aggregate { items, group_by, ordered } => {
                self.pipe_aggregate(input, items, group_by.as_ref(), *ordered, pipe.span)
            }
            PipeKind::Distinct => self.distinct(input, pipe.span),
            PipeKind::OrderBy(order_by) => self.sort(input, order_by),
            PipeKind::Limit(limit) => self.limit(input, limit),
            PipeKind::Join(join) => self.join(input, join),
            PipeKind::SetOperation { operator, inputs } => {
                let inputs = [(input, pipe.span)].into_iter().chain(self.set_inputs(inputs)?).collect();
                self.combine(operator, inputs)
            }
            PipeKind::Call { call, alias } => Ok(self.call_table_function(call, Some(input))?.aliased(alias.as_ref())),
            PipeKind::With(with) => self.define_ctes(with).map(|()| input),
            PipeKind::Sample(sample) => self.sample(input, sample),
            PipeKind::Pivot { pivot, alias } => Ok(self.pivot(input, pivot)?.aliased(alias.as_ref())),
            PipeKind::Unpivot { unpivot, alias } => Ok(self.unpivot(input, unpivot)?.aliased(alias.as_ref())),
        }
    }

    fn extend(
        &mut self,
        input: Relation,
        list: &[ast::SelectItem],
        windows: &[(Ident, ast::Window)],
    ) -> Result<Relation> {
        self.define_windows(windows)?;
        let columns = input.plan.output_set();
        let added = self.within(&input.names, |binder| binder.select_list(list, &input.names, &columns))?;
        added.iter().try_for_each(|each| self.level.forbid_aggregates(&each.item.expr, "pipe EXTEND"))?;
        let plan = self.attach(input.plan, added.iter().map(|each| &each.item.expr))?;
        let mut names = Rc::unwrap_or_clone(input.names);
        names.append(&Names::of_columns(added.into_iter().map(|each| each.item).collect()), Span::default())?;
        check_column_count(names.columns.len())?;
        Ok(Relation::new(plan, names))
    }

    fn set(&mut self, input: Relation, assignments: &[(Ident, ast::Expr)]) -> Result<Relation> {
        let columns = input.plan.output_set();
        let positions = positions(&input.names, assignments.iter().map(|(name, _)| name), "SET")?;
        let mut names = Names { value: None, ..Names::clone(&input.names) };
        for ((name, value), position) in assignments.iter().zip(positions) {
            let operand = self.within(&input.names, |binder| binder.operand(value))?;
            self.level.forbid_aggregates(&operand.expr, "pipe SET")?;
            names.columns[position] = self.selected(&name.name, operand, None, &columns).item;
            names.tables.retain(|table| !name.is(&table.name));
        }
        Ok(Relation::new(self.attach(input.plan, names.columns.iter().map(|item| &item.expr))?, names))
    }

    fn pipe_where(&mut self, input: Relation, source: &ast::Expr) -> Result<Relation> {
        let condition = self.within(&input.names, |binder| binder.operand(source))?;
        self.level.forbid_aggregates(&condition.expr, "pipe WHERE clause")?;
        let condition = self.require(condition, &Type::Bool, "WHERE clause")?;
        let plan = self.attach(input.plan, [&condition])?.then(Node::Filter(condition.into_conjuncts()));
        Ok(Relation { plan: plan.at(source.span), ..input })
    }

    fn pipe_aggregate(
        &mut self,
        Relation { plan, names }: Relation,
        items: &[ast::OrderedItem],
        group_by: Option<&ast::GroupBy>,
        ordered: bool,
        span: Span,
    ) -> Result<Relation> {
        if group_by.is_some_and(|group_by| group_by.all) {
            fail!("GROUP BY ALL cannot be used in pipe AGGREGATE");
        }
        let columns = plan.output_set();
        let (grouping, mut list) = self.within(&names, |binder| {
            let grouping = group_by.map(|group_by| binder.group_by(group_by, &[], &columns)).transpose()?.unwrap_or_default();
            let mut list = Vec::new();
            for ast::OrderedItem { expr, alias, .. } in items {
                let operand = binder.operand(expr)?;
                binder.level.forbid_windows(&operand.expr, "pipe AGGREGATE")?;
                if !binder.level.needed([&operand.expr]).iter().any(|each| each.is_aggregate()) {
                    fail!(at expr.span, "Pipe AGGREGATE cannot include non-aggregate expressions; list them after GROUP BY");
                }
                list.push(binder.selected(name_of(expr, alias), operand, Some(expr), &columns));
            }
            Ok((grouping, list))
        })?;
        self.regroup_list(&mut list, &mut Regrouping::new(&grouping.keys, columns))?;
        let keys = grouping.written.iter().map(|(name, position, order)| {
            (Item::new(name, grouping.keys.output(*position)), order.or(ordered.then(ast::Direction::default)))
        });
        let outputs: Vec<_> =
            keys.chain(list.into_iter().zip(items).map(|(each, source)| (each.item, source.order))).collect();
        if outputs.is_empty() {
            fail!("Pipe AGGREGATE cannot have both an empty aggregate list and an empty GROUP BY");
        }
        let exprs = || outputs.iter().map(|(item, _)| &item.expr);
        let plan = self.aggregate(plan, grouping, exprs().collect(), span)?;
        let mut plan = self.attach(plan, exprs())?;
        let order =
            outputs.iter().filter_map(|(item, order)| Some(sort_key(item.operand(span), (*order)?, "ORDER BY")));
        let order = order.collect::<Result<Vec<_>>>()?;
        if !order.is_empty() {
            plan = self.sorted(plan, order)?.at(span);
        }
        Ok(Relation::new(plan, Names::of_columns(outputs.into_iter().map(|(item, _)| item).collect())))
    }

    /// Tables keep their aliases, with the columns that are still there.
    fn distinct(&mut self, input: Relation, span: Span) -> Result<Relation> {
        let mut keys = Keys::default();
        for item in input.names.outputs() {
            if !item.expr.ty.is_groupable() {
                fail!("Column {} of type {} cannot be used in DISTINCT", item.name, item.expr.ty);
            }
            keys.add(&item.name, item.expr, &self.level);
        }
        let mut regrouping = Regrouping::new(&keys, input.plan.output_set());
        let mut kept = |items: &[Item]| -> Vec<Item> {
            let moved = |mut item: Item| regrouping.apply(&mut item.expr, &mut self.level).ok().map(|()| item);
            items.iter().cloned().filter_map(moved).collect()
        };
        let mut names = Names::of_columns(kept(&input.names.columns));
        names.value = kept(input.names.value.as_slice()).pop();
        for table in &input.names.tables {
            let value =
                kept(table.value.clone().map(|value| Item::new("", value)).as_slice()).pop().map(|item| item.expr);
            names.tables.push(Rc::new(TableAlias {
                name: table.name.clone(),
                columns: kept(&table.columns).into(),
                value,
            }));
        }
        Ok(Relation::new(
            input.plan.then(Node::Aggregate { keys: keys.into_columns(), calls: Vec::new() }).at(span),
            names,
        ))
    }
}

fn missing(names: &Names, name: &Ident, operator: &str) -> Error {
    let error = Error::query(format!("Column name in pipe {operator} not found in input table: {name}")).at(name.span);
    error.suggest(&name.name, names.visible().map(|item| &item.name))
}

/// The position of each of `listed`, which may not repeat.
fn positions<'a>(names: &Names, listed: impl Iterator<Item = &'a Ident>, operator: &str) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for name in listed {
        let position = names.columns.position_of(name)?.ok_or_else(|| missing(names, name, operator))?;
        if positions.contains(&position) {
            fail!(at name.span, "Duplicate column name in pipe {operator}: {name}");
        }
        positions.push(position);
    }
    Ok(positions)
}

fn drop_columns(input: Relation, dropped: &[Ident]) -> Result<Relation> {
    let mut names = Names { value: None, ..Rc::unwrap_or_clone(input.names) };
    for name in dropped {
        if !names.visible().any(|item| item.is(&name.name)) {
            return Err(missing(&names, name, "DROP"));
        }
        names.columns.retain(|item| !item.is(&name.name));
        names.tables.retain(|table| !name.is(&table.name));
    }
    if names.visible().next().is_none() {
        fail!("Pipe DROP dropped all columns in the input table");
    }
    Ok(Relation::new(input.plan, names))
}

fn rename(input: Relation, pairs: &[(Ident, Ident)]) -> Result<Relation> {
    let positions = positions(&input.names, pairs.iter().map(|(old, _)| old), "RENAME")?;
    let mut names = Names { value: None, ..Rc::unwrap_or_clone(input.names) };
    for ((old, new), position) in pairs.iter().zip(positions) {
        names.columns[position].name = new.name.as_str().into();
        names.tables.retain(|table| !old.is(&table.name));
    }
    Ok(Relation::new(input.plan, names))
}
