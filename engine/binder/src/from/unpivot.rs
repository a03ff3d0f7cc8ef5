//! UNPIVOT: each row is joined to an array with one struct for each group of columns.

use crate::Binder;
use crate::expr::not;
use crate::operand::construct;
use crate::scope::{Item, Names, Relation, fields_of};
use tabquery_columns::{Field, Result, Type, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::Node;
use tabquery_syntax::ast;

impl Binder<'_> {
    pub(crate) fn unpivot(&mut self, input: Relation, unpivot: &ast::Unpivot) -> Result<Relation> {
        if input.names.value.is_some() {
            fail!(at unpivot.span, "UNPIVOT is not allowed on value tables");
        }
        let mut kept: Vec<Item> = input.names.visible().cloned().collect();
        let mut rows: Vec<Vec<Expr>> = Vec::new();
        for group in &unpivot.groups {
            let span = group.columns[0].span;
            if group.columns.len() != unpivot.value_columns.len() {
                fail!(at span, "All column groups in UNPIVOT IN clause must have as many columns as there are value columns");
            }
            let mut row = Vec::new();
            for path in &group.columns {
                let value = self.uncorrelated(|binder| binder.within(&input.names, |binder| binder.path(path)))?;
                let is_it = |item: &Item| item.expr == value && item.is(&path.last().name);
                if !input.names.columns.iter().any(is_it) {
                    fail!(at path.span, "UNPIVOT IN clause can only name columns of its input");
                }
                kept.retain(|item| !is_it(item));
                row.push(value);
            }
            row.push(label(group)?);
            for (value, first) in row.iter_mut().zip(rows.first().into_iter().flatten()) {
                if !value.ty.is_equivalent(&first.ty) {
                    fail!(at span, "The datatype of column does not match with other datatypes in the IN clause. Expected {}, Found {}", first.ty, value.ty);
                }
                *value = value.clone().cast(&first.ty)?;
            }
            rows.push(row);
        }
        let names = unpivot.value_columns.iter().chain([&unpivot.label_column]);
        let row_type =
            Type::structure(names.zip(&rows[0]).map(|(name, value)| Field::new(&name.name, value.ty.clone())));
        let element = Column::new("unpivot", row_type.clone());
        let added = fields_of(&element.expr());
        let array = construct(
            Type::array(row_type.clone()),
            rows.into_iter().map(|row| construct(row_type.clone(), row)).collect(),
        );
        let mut plan = input
            .plan
            .then(Node::Unnest { array, element, offset: None, outer: false, condition: Vec::new() })
            .at(unpivot.span);
        if !unpivot.include_nulls {
            let present =
                added[..added.len() - 1].iter().map(|item| not(Expr::call("IS NULL", vec![item.expr.clone()])?));
            plan = plan.filter(vec![Expr::or(present.collect::<Result<_>>()?)]).at(unpivot.span);
        }
        kept.extend(added);
        Ok(Relation::new(plan, Names::of_columns(kept)))
    }
}

fn label(group: &ast::UnpivotGroup) -> Result<Expr> {
    let names: Vec<&str> = group.columns.iter().map(|path| path.last().name.as_str()).collect();
    match group.label.as_ref().map(|label| (&label.kind, label.span)) {
        None => Ok(Expr::literal(names.join("_"), Type::String)),
        Some((ast::ExprKind::String(text), _)) => Ok(Expr::literal(text.as_str(), Type::String)),
        Some((ast::ExprKind::Integer(number), _)) => Ok(Expr::literal(*number, Type::Int64)),
        Some((_, span)) => fail!(at span, "A label in UNPIVOT must be a string or an integer literal"),
    }
}
