//! The FROM clause. This file tells what kind of thing each item is.

mod built_in;
mod join;
mod pivot;
mod table;
mod unnest;
mod unpivot;

pub use table::scan_of;

use crate::Binder;
use crate::scope::Relation;
use tabquery_columns::{Result, Type, fail};
use tabquery_expressions::Expr;
use tabquery_plan::Node;
use tabquery_syntax::ast::{self, TableKind};

impl Binder<'_> {
    /// A FROM clause, or one item of it.
    pub fn bind_table(&mut self, table: &ast::Table) -> Result<Relation> {
        let rows = self.deeper(1, |binder| binder.table(table)).map_err(|error| error.at(table.span))?;
        if let Some(trace) = self.trace().filter(|_| !matches!(table.kind, TableKind::Join { .. })) {
            trace.add_table(table.span, Some(&rows.plan), &rows.names.columns);
        }
        Ok(rows)
    }

    fn table(&mut self, table: &ast::Table) -> Result<Relation> {
        if let Some(array) = self.array_scan(table)? {
            return self.scan_alone(array);
        }
        let rows = match &table.kind {
            TableKind::Join { left, join } => return self.bind_table(left).and_then(|left| self.join(left, join)),
            TableKind::Nested(inner) => return self.bind_table(inner),
            TableKind::Sample { input, sample } => {
                return self.bind_table(input).and_then(|input| self.sample(input, sample));
            }
            TableKind::Named { path, offset: None, system_time } => {
                let rows = self.named_table(path, system_time.as_deref())?;
                return Ok(rows.aliased(table.alias.as_ref().or(Some(path.last()))));
            }
            TableKind::Named { .. } | TableKind::Unnest { .. } => {
                fail!("WITH OFFSET can only be used with array scans")
            }
            TableKind::Subquery(query) => self.query(query)?,
            TableKind::Function(call) => self.call_table_function(call, None)?,
            TableKind::Pivot { input, pivot } => self.bind_table(input).and_then(|input| self.pivot(input, pivot))?,
            TableKind::Unpivot { input, unpivot } => {
                self.bind_table(input).and_then(|input| self.unpivot(input, unpivot))?
            }
        };
        Ok(rows.aliased(table.alias.as_ref()))
    }

    /// Each row is kept by chance, where BigQuery keeps whole blocks.
    pub(crate) fn sample(&mut self, input: Relation, sample: &ast::Sample) -> Result<Relation> {
        if !sample.method.is("SYSTEM") {
            fail!(at sample.method.span, "Sampling method {} is not supported; write TABLESAMPLE SYSTEM", sample.method);
        }
        let percent = self.constant(&sample.percent, &Type::Float64, "TABLESAMPLE")?.as_float();
        let Some(percent) = percent.filter(|percent| (0.0..=100.0).contains(percent)) else {
            fail!(at sample.percent.span, "PERCENT value must be in the range [0, 100]")
        };
        let chosen =
            Expr::call("<", vec![Expr::call("RAND", Vec::new())?, Expr::literal(percent / 100.0, Type::Float64)])?;
        Ok(Relation { plan: input.plan.then(Node::Filter(vec![chosen])).at(sample.span), ..input })
    }
}
