//! Arrays in FROM: `UNNEST(array)`, and a path such as `orders.items`.

use crate::Binder;
use crate::scope::{Item, Meaning, Names, Relation};
use tabquery_columns::{Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{Node, Plan};
use tabquery_syntax::ast::{self, TableKind};

pub(super) struct ArrayScan {
    pub array: Expr,
    element: Column,
    offset: Option<Column>,
    pub names: Names,
    span: Span,
}

impl Binder<'_> {
    /// The scan that `table` is, if it is one of an array.
    pub(super) fn array_scan(&mut self, table: &ast::Table) -> Result<Option<ArrayScan>> {
        let (array, alias, offset) = match &table.kind {
            TableKind::Unnest { array, offset } => {
                let array = self.row_wise(array, "UNNEST")?;
                let untyped = array.argument().is_untyped();
                let array = if untyped { self.coerce(array, &Type::array(Type::Int64))? } else { array.expr };
                (array, table.alias.as_ref(), offset)
            }
            TableKind::Named { path, offset, system_time: None } if self.starts_in_scope(path) => match self.path(path)
            {
                Ok(array) => (array, table.alias.as_ref().or(Some(path.last())), offset),
                // A dataset may have the name of an earlier table.
                Err(_) if self.context.table(path, self.text.home.as_ref(), None).is_ok() => return Ok(None),
                Err(error) => return Err(error),
            },
            _ => return Ok(None),
        };
        let Some(ty) = array.ty.element() else {
            fail!(at table.span, "Values referenced in UNNEST must be arrays. UNNEST contains expression of type {}", array.ty)
        };
        let alias = alias.map(|alias| alias.name.as_str());
        let element = Column::new(alias.unwrap_or_default(), ty.clone());
        let mut names = Names::of_value(Item::of(&element)).as_table(alias);
        let offset = offset
            .as_ref()
            .map(|offset| Column::new(offset.alias.as_ref().map_or("offset", |alias| &alias.name), Type::Int64));
        if let Some(offset) = &offset {
            if alias.is_some_and(|alias| alias.eq_ignore_ascii_case(&offset.name)) {
                fail!(at table.span, "Duplicate alias {} found", offset.name);
            }
            names.append(&Names::of_columns(vec![Item::of(offset)]), table.span)?;
        }
        if let Some(trace) = self.trace() {
            trace.add_expr(table.span, &array);
            trace.add_table(table.span, None, &names.columns);
        }
        Ok(Some(ArrayScan { array, element, offset, names, span: table.span }))
    }

    /// One name alone, or a dotted name inside one pair of backticks, is always a table.
    fn starts_in_scope(&self, path: &ast::Path) -> bool {
        path.parts.len() > 1
            && path.first().span.start == path.span.start
            && match self.lookup(path.first()) {
                Ok(Some(Meaning::Table(_))) => true,
                Ok(Some(Meaning::Column(item))) => matches!(item.expr.ty, Type::Struct(_)),
                Ok(None) | Err(_) => false,
            }
    }

    /// The array's elements, joined to nothing.
    pub(super) fn scan_alone(&mut self, scan: ArrayScan) -> Result<Relation> {
        let names = scan.names.clone();
        Ok(Relation::new(self.unnest(Plan::unit(), scan, false, Vec::new())?, names))
    }

    pub(super) fn unnest(&mut self, input: Plan, scan: ArrayScan, outer: bool, condition: Vec<Expr>) -> Result<Plan> {
        let ArrayScan { array, element, offset, span, .. } = scan;
        Ok(self.attach(input, [&array])?.then(Node::Unnest { array, element, offset, outer, condition }).at(span))
    }
}
