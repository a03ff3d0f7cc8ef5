//! The entry points: a whole query, a lone expression, and the pieces that DML is made of.

use crate::Binder;
use crate::operand::Operand;
use crate::scope::{Item, Relation, materialize};
use tabquery_columns::{Field, Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_functions::coercion::can_assign;
use tabquery_plan::{Node, Plan, Query};
use tabquery_syntax::ast;

impl Binder<'_> {
    /// The result's columns have their names in SQL: an anonymous one has an empty name, and names may repeat.
    pub fn bind_query(&mut self, query: &ast::Query) -> Result<Query> {
        let result = self.query(query)?;
        Ok(materialize(result.plan, result.names.visible()))
    }

    /// Binds the query of a view that is being created, which sees no parameter or variable.
    pub fn bind_view(&mut self, name: &str, query: &ast::Query, home: &tabquery_storage::DatasetName) -> Result<Query> {
        let text = crate::binder::Text { home: Some(home.clone()), ..Default::default() };
        self.in_text(format!("view {name}"), text, |binder| binder.bind_query(query))
    }

    /// A query whose columns are stored in `targets`, as by INSERT.
    pub fn bind_query_into(&mut self, query: &ast::Query, targets: &[Field]) -> Result<Query> {
        let result = self.query(query)?;
        let single_value = result.names.value.is_some() && result.names.visible().count() != targets.len();
        let outputs = if single_value { result.names.outputs() } else { result.names.visible().cloned().collect() };
        check_column_count(outputs.len(), targets.len(), query.span)?;
        let mut items = Vec::new();
        for (index, (output, target)) in outputs.iter().zip(targets).enumerate() {
            let subject = format!("Query column {}", index + 1);
            items.push(Item::new(&target.name, self.insert(output.operand(query.span), target, &subject)?));
        }
        Ok(materialize(result.plan, &items))
    }

    /// The rows after VALUES. `default` gives the value of DEFAULT in the target at a position.
    pub fn bind_values(
        &mut self,
        rows: &[ast::Row],
        targets: &[Field],
        default: &dyn Fn(usize) -> Result<Expr>,
    ) -> Result<Query> {
        let rows = rows.iter().map(|row| self.row(row, targets, default)).collect::<Result<Vec<_>>>()?;
        let columns: Vec<Column> = targets.iter().map(|target| Column::new(&target.name, target.ty.clone())).collect();
        let plan = if self.level.needed(rows.iter().flatten()).is_empty() {
            Plan::new(Node::Values { columns: columns.clone(), rows }, Vec::new())
        } else {
            let inputs = rows.iter().map(|row| self.attach(Plan::unit(), row)).collect::<Result<_>>()?;
            Plan::new(Node::Union { columns: columns.clone(), branches: rows }, inputs)
        };
        Ok(Query { plan, columns })
    }

    /// One row of VALUES that may use the columns of `input`, as in MERGE.
    pub fn bind_row(
        &mut self,
        input: &mut Relation,
        row: &ast::Row,
        targets: &[Field],
        default: &dyn Fn(usize) -> Result<Expr>,
    ) -> Result<Vec<Expr>> {
        let values = self.within(&input.names, |binder| binder.row(row, targets, default))?;
        input.plan = self.attach(input.plan.take(), &values)?;
        Ok(values)
    }

    fn row(&mut self, row: &ast::Row, targets: &[Field], default: &dyn Fn(usize) -> Result<Expr>) -> Result<Vec<Expr>> {
        check_column_count(row.values.len(), targets.len(), row.span)?;
        self.level.inlined.clear();
        let value = |(index, (value, target)): (usize, (&ast::Expr, &Field))| match value.kind {
            ast::ExprKind::Default => default(index),
            _ => self.row_wise(value, "INSERT VALUES").and_then(|operand| self.insert(operand, target, "Value")),
        };
        row.values.iter().zip(targets).enumerate().map(value).collect()
    }

    fn insert(&self, operand: Operand, target: &Field, subject: &str) -> Result<Expr> {
        let Field { name, ty } = target;
        if !can_assign(&operand.argument(), ty) {
            fail!(at operand.span, "{subject} has type {} which cannot be inserted into column {name}, which has type {ty}", operand.ty());
        }
        self.coerce(operand, ty)
    }

    /// A query of one row and one column, for an expression outside any query, such as a script's or an option's.
    /// With a `target`, the value is converted as for storing it there.
    pub fn bind_expression(&mut self, expr: &ast::Expr, target: Option<&Field>) -> Result<Query> {
        let mut input = Relation::unit();
        let value = self.bind_value(&mut input, expr, target, "an expression outside a query")?;
        Ok(materialize(input.plan, &[Item::new("", value)]))
    }

    /// An expression on the rows of `input`, whose plan gains the nodes of any subqueries. With a `target`, the value
    /// is converted as for storing it there. `clause` names the place in messages.
    pub fn bind_value(
        &mut self,
        input: &mut Relation,
        expr: &ast::Expr,
        target: Option<&Field>,
        clause: &str,
    ) -> Result<Expr> {
        let operand = self.within(&input.names, |binder| binder.row_wise(expr, clause))?;
        let value = match target {
            None => operand.expr,
            Some(Field { ty, .. }) if can_assign(&operand.argument(), ty) => self.coerce(operand, ty)?,
            Some(Field { name, ty }) => {
                fail!(at expr.span, "Value of type {} cannot be assigned to {name}, which has type {ty}", operand.ty())
            }
        };
        input.plan = self.attach(input.plan.take(), [&value])?;
        self.budget.depths.check(&input.plan)?;
        Ok(value)
    }

    /// As [`Binder::bind_value`], for a BOOL.
    pub fn bind_condition(&mut self, input: &mut Relation, expr: &ast::Expr, clause: &str) -> Result<Expr> {
        let operand = self.within(&input.names, |binder| binder.row_wise(expr, clause))?;
        let condition = self.require(operand, &Type::Bool, clause)?;
        input.plan = self.attach(input.plan.take(), [&condition])?;
        self.budget.depths.check(&input.plan)?;
        Ok(condition)
    }
}

fn check_column_count(found: usize, expected: usize, span: Span) -> Result<()> {
    if found != expected {
        fail!(at span, "Inserted row has wrong column count; Has {found}, expected {expected}");
    }
    Ok(())
}
