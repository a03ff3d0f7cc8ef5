//! GROUP BY, with ROLLUP, CUBE and GROUPING SETS, and the nodes that aggregate.

use super::ordinal;
use super::regroup::Keys;
use super::select_list::Selected;
use crate::Binder;
use crate::expr::name_of;
use crate::items::Items;
use crate::limits::{MAX_GROUPING_SETS, check_column_count};
use hashbrown::HashMap;
use tabquery_columns::{Result, Span, Type, fail};
use tabquery_expressions::{Column, ColumnId, Expr};
use tabquery_plan::{AggregateCall, ColumnSet, Node, Plan, SharedId};
use tabquery_syntax::ast::{self, GroupItem};

/// Positions among the keys.
type Set = Vec<usize>;

#[derive(Default)]
pub(super) struct Grouping {
    pub keys: Keys,
    /// With fewer than two, the one set is all the keys.
    sets: Vec<Set>,
    /// The names that the SELECT list gives.
    aliases: Items,
    /// The name and order that pipe syntax gives each key that is written.
    pub written: Vec<(String, usize, Option<ast::Direction>)>,
}

impl Binder<'_> {
    /// `list` is what numbers and aliases refer to, and `columns` are those of the input.
    pub(super) fn group_by(
        &mut self,
        group_by: &ast::GroupBy,
        list: &[Selected],
        columns: &ColumnSet,
    ) -> Result<Grouping> {
        let mut grouping =
            Grouping { sets: vec![Vec::new()], aliases: self.aliases(list).into(), ..Grouping::default() };
        for each in list.iter().filter(|_| group_by.all) {
            let is_row_wise = self.level.require_row_wise(&each.item.expr, "").is_ok();
            if is_row_wise && self.level.reaches(&each.item.expr, columns) {
                self.add_key(&mut grouping, &each.item.name, each.item.expr.clone(), each.span)?;
            }
        }
        for item in &group_by.items {
            let choices = self.grouping_sets(item, list, &mut grouping, false)?;
            if let ([set], [more]) = (&mut grouping.sets[..], &choices[..]) {
                set.extend(more);
                continue;
            }
            check_set_count(grouping.sets.len() * choices.len()).map_err(|error| error.at(group_by.span))?;
            grouping.sets = grouping
                .sets
                .iter()
                .flat_map(|set| choices.iter().map(move |more| [&set[..], more].concat()))
                .collect();
            self.budget.spend(grouping.sets.iter().map(Vec::len).sum::<usize>() / 16)?;
        }
        grouping.keys.may_be_absent = grouping.sets.len() > 1;
        Ok(grouping)
    }

    /// In a list of sets, `(a, b)` is a set of two keys rather than one struct.
    fn grouping_sets(
        &mut self,
        item: &GroupItem,
        list: &[Selected],
        grouping: &mut Grouping,
        in_list: bool,
    ) -> Result<Vec<Set>> {
        Ok(match item {
            GroupItem::Empty => vec![Vec::new()],
            GroupItem::Key(key) if in_list => vec![self.key_list(&key.expr, list, grouping)?],
            GroupItem::Key(key) => vec![vec![self.key(&key.expr, &key.alias, key.order, list, grouping)?]],
            GroupItem::Rollup(parts) | GroupItem::Cube(parts) => {
                let is_cube = matches!(item, GroupItem::Cube(_));
                check_set_count(if is_cube { 1 << parts.len().min(20) } else { parts.len() + 1 })?;
                let parts: Vec<Set> =
                    parts.iter().map(|part| self.key_list(part, list, grouping)).collect::<Result<_>>()?;
                if is_cube {
                    let double = |sets: Vec<Set>, part: &Set| {
                        sets.into_iter().flat_map(|set| [[&set[..], part].concat(), set]).collect()
                    };
                    parts.iter().fold(vec![Vec::new()], double)
                } else {
                    (0..=parts.len()).rev().map(|kept| parts[..kept].concat()).collect()
                }
            }
            GroupItem::Sets(items) => {
                let mut sets = Vec::new();
                for item in items {
                    sets.extend(self.grouping_sets(item, list, grouping, true)?);
                    check_set_count(sets.len())?;
                }
                sets
            }
        })
    }

    fn key_list(&mut self, expr: &ast::Expr, list: &[Selected], grouping: &mut Grouping) -> Result<Set> {
        let keys =
            if matches!(expr.kind, ast::ExprKind::Struct { tuple: true, .. }) { expr.children() } else { vec![expr] };
        keys.into_iter().map(|key| self.key(key, &None, None, list, grouping)).collect()
    }

    fn key(
        &mut self,
        expr: &ast::Expr,
        alias: &Option<ast::Ident>,
        order: Option<ast::Direction>,
        list: &[Selected],
        grouping: &mut Grouping,
    ) -> Result<usize> {
        let mut listed = ordinal(expr, list.len(), "GROUP BY")?.map(|at| list[at].item.clone());
        if let Some(name) = expr.as_ident() {
            listed = grouping.aliases.position_of(name)?.map(|at| grouping.aliases[at].clone());
        }
        let position = match listed {
            Some(item) => {
                let needed = self.level.needed([&item.expr]);
                if let Some(found) = needed.iter().rfind(|each| each.is_aggregate() || each.is_window()) {
                    let kind = if found.is_window() { "an analytic" } else { "an aggregation" };
                    let name = if item.name.is_empty() { &found.output.name } else { &item.name };
                    fail!(at expr.span, "Column {name} contains {kind} function, which is not allowed in GROUP BY");
                }
                self.add_key(grouping, &item.name, item.expr, expr.span)?
            }
            None => {
                use ast::ExprKind::*;
                if !list.is_empty()
                    && matches!(expr.kind, Null | Bool(_) | Float(_) | String(_) | Bytes(_) | Typed { .. })
                {
                    fail!(at expr.span, "Cannot GROUP BY literal values");
                }
                let key = self.row_wise(expr, "GROUP BY")?.expr;
                self.add_key(grouping, name_of(expr, alias), key, expr.span)?
            }
        };
        let name = name_of(expr, alias);
        if list.is_empty() && !grouping.written.iter().any(|(known, at, _)| *at == position && known == name) {
            grouping.written.push((name.to_owned(), position, order));
        }
        Ok(position)
    }

    fn add_key(&mut self, grouping: &mut Grouping, name: &str, key: Expr, span: Span) -> Result<usize> {
        if !key.ty.is_groupable() {
            fail!(at span, "Grouping by expressions of type {} is not allowed", key.ty);
        }
        let position = grouping.keys.add(name, key, &self.level);
        check_column_count(position + 1)?;
        Ok(position)
    }

    /// Groups `input`, computing the aggregates that `exprs` need.
    pub(super) fn aggregate(&mut self, input: Plan, grouping: Grouping, exprs: Vec<&Expr>, span: Span) -> Result<Plan> {
        let needed: Vec<ColumnId> =
            self.level.needed(exprs).iter().filter(|each| each.is_aggregate()).map(|each| each.output.id).collect();
        let (mut calls, mut flags) = (Vec::new(), Vec::new());
        for id in needed {
            let Some(Plan { node: Node::Aggregate { keys, calls: own }, span, .. }) =
                self.level.deferred.remove(&id).map(|each| each.plan)
            else {
                continue;
            };
            calls.extend(own);
            for (flag, key) in keys {
                match grouping.keys.position(&key).or_else(|| grouping.keys.position(self.level.definition(&key))) {
                    Some(position) => flags.push((flag, position)),
                    None => {
                        fail!(at span, "GROUPING must have an argument that exists within the group-by expression list")
                    }
                }
            }
        }
        let keys = grouping.keys.into_columns();
        let inputs = keys.iter().map(|(_, key)| key).chain(calls.iter().flat_map(AggregateCall::exprs));
        let input = self.attach(input, inputs.collect::<Vec<_>>())?;
        if grouping.sets.len() > 1 {
            let size: usize = calls.iter().flat_map(AggregateCall::exprs).map(Expr::size).sum();
            self.budget.spend(grouping.sets.len().saturating_mul(size + keys.len() + calls.len() + flags.len()))?;
            return Ok(self.aggregate_sets(input, keys, calls, flags, &grouping.sets, span));
        }
        let zeros = flags.into_iter().map(|(flag, _)| (flag, Expr::literal(0i64, Type::Int64))).collect();
        Ok(input.then(Node::Aggregate { keys, calls }).at(span).compute(zeros))
    }

    /// One `Aggregate` for each set, all reading the same rows. `flags` are the calls of GROUPING, with their keys.
    fn aggregate_sets(
        &mut self,
        input: Plan,
        keys: Vec<(Column, Expr)>,
        calls: Vec<AggregateCall>,
        flags: Vec<(Column, usize)>,
        sets: &[Set],
        span: Span,
    ) -> Plan {
        let (id, name) = (SharedId::unique(), "grouping sets".to_owned());
        let own_columns = input.output_set();
        let mut arguments: Vec<Column> = calls.iter().flat_map(AggregateCall::exprs).flat_map(Expr::columns).collect();
        let mut seen = ColumnSet::new();
        arguments.retain(|column| own_columns.contains(&column.id) && seen.insert(column.id));
        let sources: Vec<Column> = keys.iter().map(|(key, _)| key.twin()).collect();
        let mut columns: Vec<Column> = keys.iter().map(|(key, _)| key.clone()).collect();
        columns.extend(calls.iter().map(|call| call.output.clone()).chain(flags.iter().map(|(flag, _)| flag.clone())));
        let shared = input.compute(sources.iter().cloned().zip(keys.into_iter().map(|(_, expr)| expr)).collect());
        self.budget.depths.share(id, &shared);
        let branch = |set: &Set| {
            let grouped = || sources.iter().enumerate().filter(|(at, _)| set.contains(at)).map(|(_, source)| source);
            let read: Vec<(Column, Column)> =
                grouped().chain(&arguments).map(|source| (source.twin(), source.clone())).collect();
            let own: HashMap<ColumnId, Expr> = read.iter().map(|(own, source)| (source.id, own.expr())).collect();
            let keys: Vec<(Column, Expr)> = grouped().map(|source| (source.twin(), own[&source.id].clone())).collect();
            let mut outputs = keys.iter().map(|(key, _)| key.expr());
            let key_value = |(at, source): (usize, &Column)| {
                set.contains(&at).then(|| outputs.next()).flatten().unwrap_or_else(|| Expr::null(source.ty.clone()))
            };
            let mut values: Vec<Expr> = sources.iter().enumerate().map(key_value).collect();
            let mut calls = calls.clone();
            for call in &mut calls {
                call.output = call.output.twin();
                call.exprs_mut()
                    .into_iter()
                    .for_each(|expr| expr.substitute(&mut |column| own.get(&column.id).cloned()));
                values.push(call.output.expr());
            }
            values.extend(flags.iter().map(|(_, key)| Expr::literal(i64::from(!set.contains(key)), Type::Int64)));
            let read = Plan::new(Node::Read { id, name: name.clone(), columns: read }, Vec::new());
            (read.then(Node::Aggregate { keys, calls }).at(span), values)
        };
        let (inputs, branches) = sets.iter().map(branch).unzip();
        let union = Plan::new(Node::Union { columns, branches }, inputs).at(span);
        Plan::new(Node::With { id, name }, vec![shared, union]).at(span)
    }
}

fn check_set_count(count: usize) -> Result<()> {
    if count > MAX_GROUPING_SETS {
        fail!("At most {MAX_GROUPING_SETS} grouping sets are allowed");
    }
    Ok(())
}
