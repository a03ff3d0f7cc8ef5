//! PIVOT: one aggregate for each pair of a call and a value, over the rows that have that value.

use crate::Binder;
use crate::expr::{not, restrict};
use crate::limits::check_column_count;
use crate::scope::{Item, Names, Relation};
use tabquery_aggregates::{Kind, kind_of};
use tabquery_columns::{Result, Type, Value, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_functions::text;
use tabquery_plan::{AggregateCall, ColumnSet, Node};
use tabquery_syntax::ast;

impl Binder<'_> {
    pub(crate) fn pivot(&mut self, input: Relation, pivot: &ast::Pivot) -> Result<Relation> {
        if input.names.value.is_some() {
            fail!(at pivot.span, "PIVOT is not allowed on value tables");
        }
        check_column_count(pivot.values.len().saturating_mul(pivot.aggregates.len()))?;
        let (key, mut calls) = self.within(&input.names, |binder| {
            let calls = pivot.aggregates.iter().map(|each| binder.pivot_aggregate(each, pivot.aggregates.len()));
            let calls = calls.collect::<Result<Vec<_>>>()?;
            Ok((binder.row_wise(&pivot.key, "FOR expression of PIVOT")?.expr, calls))
        })?;
        if !key.ty.is_groupable() {
            fail!(at pivot.key.span, "Type {} cannot be used as a FOR expression because it is not groupable", key.ty);
        }
        let used: Vec<&Expr> = calls.iter().flat_map(AggregateCall::exprs).chain([&key]).collect();
        let keys = self.unused_columns(&input.names, &used)?;
        // Computed once, however many values there are.
        let key = self.level.defer_value("pivot", key, pivot.span);
        let mut inputs = vec![key.clone()];
        for argument in calls
            .iter_mut()
            .flat_map(AggregateCall::exprs_mut)
            .filter(|each| !each.columns().is_empty() || each.is_volatile())
        {
            *argument = self.level.defer_value("argument", argument.clone(), pivot.span);
            inputs.push(argument.clone());
        }
        let mut items: Vec<Item> = keys.iter().map(|(column, _)| Item::of(column)).collect();
        let mut restricted = Vec::new();
        for ast::Aliased { expr, alias } in &pivot.values {
            let value = self.constant(expr, &key.ty, "PIVOT IN list item")?;
            let Some(suffix) = alias.as_ref().map(|alias| alias.name.clone()).or_else(|| default_name(&key.ty, &value))
            else {
                fail!(at expr.span, "PIVOT values of type {} must specify an alias", key.ty)
            };
            let matches =
                not(Expr::call("IS DISTINCT FROM", vec![key.clone(), Expr::literal(value, key.ty.clone())])?)?;
            for (call, written) in calls.iter().zip(&pivot.aggregates) {
                let name = match &written.alias {
                    Some(prefix) => format!("{prefix}_{suffix}"),
                    None if alias.is_none()
                        && key.ty != Type::String
                        && suffix.starts_with(|first: char| first.is_ascii_digit()) =>
                    {
                        format!("_{suffix}")
                    }
                    None => suffix.clone(),
                };
                let call = restrict(call.clone(), matches.clone()).map_err(|error| error.at(written.expr.span))?;
                items.push(Item::new(&name, call.output.expr()));
                restricted.push(call);
            }
        }
        let plan = self.attach(input.plan, &inputs)?.then(Node::Aggregate { keys, calls: restricted });
        Ok(Relation::new(plan.at(pivot.span), Names::of_columns(items)))
    }

    fn pivot_aggregate(&mut self, ast::Aliased { expr, alias }: &ast::Aliased, count: usize) -> Result<AggregateCall> {
        if count > 1 && alias.is_none() {
            fail!(at expr.span, "PIVOT expression must specify an alias unless it is the only pivot expression in the PIVOT clause");
        }
        match &expr.kind {
            ast::ExprKind::Call(call)
                if call.over.is_none() && kind_of(&call.name.to_string()) == Some(Kind::Aggregate) =>
            {
                self.plain_aggregate(&call.name.to_string().to_ascii_uppercase(), call)
                    .map_err(|error| error.at(expr.span))
            }
            _ => fail!(at expr.span, "PIVOT expression must be an aggregate function call"),
        }
    }

    /// The columns that `exprs` do not mention, as keys to group by.
    fn unused_columns(&self, names: &Names, exprs: &[&Expr]) -> Result<Vec<(Column, Expr)>> {
        let mut used: ColumnSet = exprs.iter().flat_map(|expr| expr.columns()).map(|column| column.id).collect();
        used.extend(
            self.level.needed(exprs.iter().copied()).iter().flat_map(|each| &each.uses).map(|column| column.id),
        );
        let is_used = |item: &Item| match item.expr.as_column() {
            Some(column) => used.contains(&column.id),
            None => exprs.iter().any(|expr| expr.any(&mut |part| *part == item.expr)),
        };
        let key = |item: &Item| match item.expr.ty.is_groupable() {
            true => Ok((Column::new(&item.name, item.expr.ty.clone()), item.expr.clone())),
            false => fail!(
                "Column {} of type {} is not groupable, so the table before PIVOT must leave it out",
                item.name,
                item.expr.ty
            ),
        };
        names.visible().filter(|item| !is_used(item)).map(key).collect()
    }
}

/// The part of a column's name that a value gives.
fn default_name(ty: &Type, value: &Value) -> Option<String> {
    let written = || text::written(|out| text::write_value(out, ty, value, &tabquery_functions::Zone::utc()));
    Some(match ty {
        _ if value.is_null() => "NULL".to_owned(),
        Type::Bool => written().to_uppercase(),
        Type::String => value.as_str()?.to_owned(),
        Type::Int64 | Type::Numeric | Type::BigNumeric => written().replace('-', "minus_").replace('.', "_point_"),
        Type::Date => written().replace('-', "_"),
        Type::Struct(fields) => {
            let part = |(field, value): (&tabquery_columns::Field, &Value)| {
                let name = default_name(&field.ty, value)?;
                Some(if field.name.is_empty() { name } else { format!("{}_{name}", field.name) })
            };
            fields.iter().zip(value.items()).map(part).collect::<Option<Vec<_>>>()?.join("_")
        }
        _ => return None,
    })
}
