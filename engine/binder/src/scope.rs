//! The names that a table brings into scope.

use crate::items::Items;
use crate::operand::{Operand, Written, construct, field_of};
use std::rc::Rc;
use tabquery_columns::{Field, Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{Plan, Query, Scan, ScanField};
use tabquery_syntax::ast::Ident;

/// A plan, and what names mean on its rows.
#[derive(Clone)]
pub struct Relation {
    pub plan: Plan,
    pub names: Rc<Names>,
}

#[derive(Clone, Default)]
pub struct Names {
    /// In the order of `SELECT *`. The struct of a value table is here as its fields.
    pub(crate) columns: Items,
    pub(crate) tables: Vec<Rc<TableAlias>>,
    /// Set if each row is one value rather than a list of columns.
    pub(crate) value: Option<Item>,
}

/// In a relation, `expr` is a column of the plan or a field of one, so an outer join can make it NULL.
#[derive(Clone)]
pub(crate) struct Item {
    /// Empty if the column has no name.
    pub name: Rc<str>,
    pub expr: Expr,
    /// Only a query's own result remembers literals, for a set operation or INSERT to coerce.
    pub written: Written,
    /// A pseudo column, which `*` leaves out.
    pub hidden: bool,
}

/// A range variable.
pub(crate) struct TableAlias {
    pub name: String,
    pub columns: Items,
    pub value: Option<Expr>,
}

pub(crate) enum Meaning<'a> {
    Table(&'a Rc<TableAlias>),
    Column(&'a Item),
}

impl Item {
    pub fn new(name: &str, expr: Expr) -> Item {
        Item { name: name.into(), expr, written: Written::Expression, hidden: false }
    }

    pub fn of(column: &Column) -> Item {
        Item::new(&column.name, column.expr())
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || (!name.is_ascii() && self.name.to_lowercase() == name.to_lowercase())
    }

    pub fn operand(&self, span: Span) -> Operand {
        Operand { expr: self.expr.clone(), written: self.written.clone(), span }
    }

    /// The same column, no longer known to be a literal.
    pub fn opaque(&self) -> Item {
        Item { written: Written::Expression, ..self.clone() }
    }
}

pub(crate) fn fields_of(value: &Expr) -> Vec<Item> {
    let fields = value.ty.fields().iter().enumerate();
    fields.map(|(index, field)| Item::new(&field.name, field_of(value.clone(), index))).collect()
}

/// A struct with one field for each item.
pub(crate) fn struct_of<'a>(items: impl IntoIterator<Item = &'a Item>) -> Expr {
    let parts = items.into_iter().map(|item| (Field::new(&*item.name, item.expr.ty.clone()), item.expr.clone()));
    let (fields, values): (Vec<Field>, Vec<Expr>) = parts.unzip();
    construct(Type::structure(fields), values)
}

impl TableAlias {
    /// The whole row, as one value.
    pub fn row(&self) -> Expr {
        self.value.clone().unwrap_or_else(|| struct_of(self.columns.iter().filter(|item| !item.hidden)))
    }
}

impl Names {
    pub(crate) fn of_columns(columns: Vec<Item>) -> Names {
        Names { columns: columns.into(), ..Names::default() }
    }

    pub(crate) fn of_value(value: Item) -> Names {
        let columns =
            if matches!(value.expr.ty, Type::Struct(_)) { fields_of(&value.expr) } else { vec![value.clone()] };
        Names { value: Some(value), ..Names::of_columns(columns) }
    }

    /// The reverse of [`Names::outputs`].
    pub(crate) fn of_outputs(mut outputs: Vec<Item>, is_value: bool) -> Names {
        if is_value && outputs.len() == 1 { Names::of_value(outputs.remove(0)) } else { Names::of_columns(outputs) }
    }

    pub(crate) fn visible(&self) -> impl Iterator<Item = &Item> {
        self.columns.iter().filter(|item| !item.hidden)
    }

    /// What a query with these names gives: its one value, or its columns.
    pub(crate) fn outputs(&self) -> Vec<Item> {
        self.value.clone().map_or_else(|| self.visible().cloned().collect(), |value| vec![value])
    }

    /// These columns as those of one table, which `alias` names.
    pub(crate) fn as_table(&self, alias: Option<&str>) -> Names {
        let mut names = match &self.value {
            Some(value) => Names::of_value(Item::new(alias.unwrap_or_default(), value.expr.clone())),
            None => Names::of_columns(self.columns.iter().map(Item::opaque).collect()),
        };
        if let Some(alias) = alias {
            let value = names.value.as_ref().map(|value| value.expr.clone());
            names.tables.push(Rc::new(TableAlias { name: alias.to_owned(), columns: names.columns.clone(), value }));
        }
        names
    }

    /// A table's alias hides a column of the same name.
    pub(crate) fn find(&self, name: &Ident) -> Result<Option<Meaning<'_>>> {
        if let Some(table) = self.tables.iter().find(|table| name.is(&table.name)) {
            return Ok(Some(Meaning::Table(table)));
        }
        Ok(self.columns.position_of(name)?.map(|at| Meaning::Column(&self.columns[at])))
    }

    /// Adds the names of the table that is joined on the right at `span`.
    pub(crate) fn append(&mut self, right: &Names, span: Span) -> Result<()> {
        for table in &right.tables {
            if self.tables.iter().any(|known| known.name.eq_ignore_ascii_case(&table.name)) {
                fail!(at span, "Duplicate table alias {} in the same FROM clause", table.name);
            }
        }
        self.tables.extend(right.tables.iter().cloned());
        self.columns.extend(right.columns.iter().cloned());
        self.value = None;
        Ok(())
    }

    /// The values of the columns that `SELECT *` gives.
    pub fn star(&self) -> Vec<Expr> {
        self.visible().map(|item| item.expr.clone()).collect()
    }
}

impl Relation {
    pub(crate) fn new(plan: Plan, names: Names) -> Relation {
        Relation { plan, names: Rc::new(names) }
    }

    /// One row of no columns.
    pub fn unit() -> Relation {
        Relation::new(Plan::unit(), Names::default())
    }

    /// A table under the name `alias`. A column that is not stored is a pseudo column, and a row id has no name.
    pub fn of_scan(scan: Scan, alias: &str) -> Relation {
        let named = scan.columns.iter().filter(|each| each.field != ScanField::RowId);
        let items =
            named.map(|each| Item { hidden: !matches!(each.field, ScanField::Stored(_)), ..Item::of(&each.column) });
        let names = Names::of_columns(items.collect()).as_table(Some(alias));
        Relation::new(Plan::new(tabquery_plan::Node::Scan(scan), Vec::new()), names)
    }

    pub(crate) fn aliased(self, alias: Option<&Ident>) -> Relation {
        Relation::new(self.plan, self.names.as_table(alias.map(|alias| alias.name.as_str())))
    }
}

/// Makes each item a column of `plan`, named as the item is.
pub(crate) fn materialize<'a>(plan: Plan, items: impl IntoIterator<Item = &'a Item>) -> Query {
    let mut computed = Vec::new();
    let column = |item: &Item| match item.expr.as_column() {
        Some(column) => Column { name: item.name.clone(), ..column.clone() },
        None => {
            let column = Column::new(&item.name, item.expr.ty.clone());
            computed.push((column.clone(), item.expr.clone()));
            column
        }
    };
    let columns = items.into_iter().map(column).collect();
    Query { plan: plan.compute(computed), columns }
}
