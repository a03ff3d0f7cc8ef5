//! INSERT, UPDATE, DELETE and MERGE. Each rule starts after its keyword.

use super::Parser;
use crate::ast::*;
use tabquery_columns::{Result, fail};

impl Parser<'_> {
    pub(super) fn insert(&mut self) -> Result<StatementKind> {
        let overwrite = self.eat("OVERWRITE TABLE");
        if !overwrite {
            self.eat("INTO");
        }
        let table = self.object_name()?;
        let columns = if self.at("(") && !self.at_subquery() { self.column_list()? } else { Vec::new() };
        let source = match self.eat("VALUES") {
            true => InsertSource::Values(self.list(Self::row)?),
            false => InsertSource::Query(self.boxed_query()?),
        };
        Ok(StatementKind::Insert(Box::new(Insert { table, overwrite, columns, source })))
    }

    fn row(&mut self) -> Result<Row> {
        let start = self.here();
        Ok(Row { values: self.parenthesized_list(Self::value_or_default)?, span: self.since(start) })
    }

    fn value_or_default(&mut self) -> Result<Expr> {
        let start = self.here();
        if self.eat("DEFAULT") { Ok(self.node(start, ExprKind::Default)) } else { self.expression() }
    }

    fn target(&mut self) -> Result<Target> {
        Ok(Target { path: self.object_name()?, alias: self.alias()? })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("SET")?;
        self.list(|parser| {
            let path = parser.path()?;
            parser.expect("=")?;
            Ok(Assignment { path, value: parser.value_or_default()? })
        })
    }

    fn required_filter(&mut self, statement: &str) -> Result<Expr> {
        match self.after("WHERE", Self::expression)? {
            Some(filter) => Ok(filter),
            None if self.at_statement_end() => {
                fail!(at self.previous(), "{statement} must have a WHERE clause; to change every row, write WHERE TRUE")
            }
            None => Err(self.expected("keyword WHERE")),
        }
    }

    pub(super) fn update(&mut self) -> Result<StatementKind> {
        let (target, assignments) = (self.target()?, self.assignments()?);
        let from = self.after("FROM", Self::joined_tables)?;
        Ok(StatementKind::Update(Box::new(Update {
            target,
            assignments,
            from,
            filter: self.required_filter("UPDATE")?,
        })))
    }

    pub(super) fn delete(&mut self) -> Result<StatementKind> {
        self.eat("FROM");
        Ok(StatementKind::Delete(Box::new(Delete { target: self.target()?, filter: self.required_filter("DELETE")? })))
    }

    pub(super) fn merge(&mut self) -> Result<StatementKind> {
        self.eat("INTO");
        let target = self.target()?;
        self.expect("USING")?;
        let source = self.table()?;
        self.expect("ON")?;
        let condition = self.expression()?;
        let mut clauses = vec![self.merge_clause()?];
        while self.at("WHEN") {
            clauses.push(self.merge_clause()?);
        }
        Ok(StatementKind::Merge(Box::new(Merge { target, source, condition, clauses })))
    }

    fn merge_clause(&mut self) -> Result<MergeClause> {
        let start = self.here();
        self.expect("WHEN")?;
        let cases = [
            ("MATCHED", MergeCase::Matched),
            ("NOT MATCHED BY SOURCE", MergeCase::NotMatchedBySource),
            ("NOT MATCHED BY TARGET", MergeCase::NotMatchedByTarget),
            ("NOT MATCHED", MergeCase::NotMatchedByTarget),
        ];
        let case = self.choose(&cases).ok_or_else(|| self.expected("keyword MATCHED or keyword NOT"))?;
        let condition = self.after("AND", Self::expression)?;
        self.expect("THEN")?;
        let action = if case == MergeCase::NotMatchedByTarget {
            self.expect("INSERT")?;
            let columns = if self.at("(") { self.column_list()? } else { Vec::new() };
            let values = if self.eat("ROW") { None } else { Some(self.expect("VALUES").and_then(|()| self.row())?) };
            MergeAction::Insert { columns, values }
        } else if self.eat("UPDATE") {
            MergeAction::Update(self.assignments()?)
        } else if self.eat("DELETE") {
            MergeAction::Delete
        } else {
            return Err(self.expected("keyword DELETE or keyword UPDATE"));
        };
        Ok(MergeClause { case, condition, action, span: self.since(start) })
    }
}
