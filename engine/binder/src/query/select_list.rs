//! The list after SELECT or EXTEND: names its items and expands its stars.

use super::regroup::is_path;
use crate::Binder;
use crate::expr::name_of;
use crate::operand::Operand;
use crate::scope::{Item, Names, fields_of};
use tabquery_columns::{Result, Span, Type, fail};
use tabquery_plan::ColumnSet;
use tabquery_syntax::ast;

/// An item of the list. Its expression is one column, so that a later clause that names it gets the same value.
pub(super) struct Selected<'a> {
    pub item: Item,
    pub span: Span,
    /// What was written; nothing for a column that a star stands for.
    pub source: Option<&'a ast::Expr>,
}

impl Binder<'_> {
    /// `input` is in scope, and `columns` are those of its plan.
    pub(super) fn select_list<'a>(
        &mut self,
        list: &'a [ast::SelectItem],
        input: &Names,
        columns: &ColumnSet,
    ) -> Result<Vec<Selected<'a>>> {
        let mut selected = Vec::new();
        for entry in list {
            match entry {
                ast::SelectItem::Expr(ast::Aliased { expr, alias }) => {
                    let operand = self.operand(expr)?;
                    selected.push(self.selected(name_of(expr, alias), operand, Some(expr), columns));
                }
                ast::SelectItem::Star(star) => selected.extend(self.star(star, input, columns)?),
            }
            crate::limits::check_column_count(selected.len())?;
        }
        self.budget.spend(selected.len())?;
        Ok(selected)
    }

    pub(super) fn selected<'a>(
        &mut self,
        name: &str,
        Operand { expr, written, span }: Operand,
        source: Option<&'a ast::Expr>,
        columns: &ColumnSet,
    ) -> Selected<'a> {
        let is_own =
            expr.as_column().is_some_and(|own| columns.contains(&own.id) || self.level.deferred.contains_key(&own.id));
        let expr = if is_own { expr } else { self.level.defer_value(name, expr, span) };
        Selected { item: Item { written, ..Item::new(name, expr) }, span, source }
    }

    fn star<'a>(&mut self, star: &'a ast::Star, input: &Names, columns: &ColumnSet) -> Result<Vec<Selected<'a>>> {
        let mut items = match &star.base {
            None if input.columns.is_empty() => fail!(at star.span, "SELECT * must have a FROM clause"),
            None => input.visible().map(Item::opaque).collect(),
            Some(base) => self.members(base)?,
        };
        for (index, name) in star.except.iter().enumerate() {
            if star.except[..index].iter().any(|earlier| earlier.is(&name.name)) {
                fail!(at name.span, "Duplicate column {name} in SELECT * EXCEPT list");
            }
            require_column(&items, name, "EXCEPT")?;
            items.retain(|item| !item.is(&name.name));
        }
        if items.is_empty() {
            fail!(at star.span, "SELECT * expands to zero columns after applying EXCEPT");
        }
        for (index, (name, _)) in star.replace.iter().enumerate() {
            if star.replace[..index].iter().any(|(earlier, _)| earlier.is(&name.name)) {
                fail!(at name.span, "Duplicate column {name} in SELECT * REPLACE list");
            }
            if require_column(&items, name, "REPLACE")? > 1 {
                fail!(at name.span, "Column {name} in SELECT * REPLACE list is ambiguous");
            }
        }
        if let Some(trace) = self.trace() {
            trace.stars.insert(star.span, crate::trace::traced(&items));
        }
        let expand = |item: Item| match star.replace.iter().find(|(name, _)| item.is(&name.name)) {
            Some((name, value)) => {
                self.operand(value).map(|operand| self.selected(&name.name, operand, Some(value), columns))
            }
            None => Ok(self.selected(&item.name, item.operand(star.span), None, columns)),
        };
        items.into_iter().map(expand).collect()
    }

    /// What `base.*` stands for.
    fn members(&mut self, base: &ast::Expr) -> Result<Vec<Item>> {
        if let Some(table) = self.table_alias(base)?.filter(|table| table.value.is_none()) {
            return Ok(table.columns.iter().filter(|item| !item.hidden).cloned().collect());
        }
        let mut value = self.operand(base)?.expr;
        if !matches!(&value.ty, Type::Struct(fields) if !fields.is_empty()) {
            fail!(at base.span, "Dot-star is not supported for type {}", value.ty);
        }
        if !is_path(&value) {
            value = self.level.defer_value("struct", value, base.span);
        }
        Ok(fields_of(&value))
    }
}

/// How many items are called `name`, which is at least one.
fn require_column(items: &[Item], name: &ast::Ident, modifier: &str) -> Result<usize> {
    match items.iter().filter(|item| item.is(&name.name)).count() {
        0 => {
            let error =
                tabquery_columns::Error::query(format!("Column {name} in SELECT * {modifier} list does not exist"));
            Err(error.at(name.span).suggest(&name.name, items.iter().map(|item| &item.name)))
        }
        count => Ok(count),
    }
}
