//! The FROM clause: tables, joins and the operators that follow a table.

use super::Parser;
use crate::ast::*;
use tabquery_columns::{Result, Span, fail};

const JOINS: &[(&str, JoinKind)] = &[
    (",", JoinKind::Comma),
    ("JOIN", JoinKind::Inner),
    ("INNER", JoinKind::Inner),
    ("CROSS", JoinKind::Cross),
    ("LEFT", JoinKind::Left),
    ("RIGHT", JoinKind::Right),
    ("FULL", JoinKind::Full),
];

impl Parser<'_> {
    pub(super) fn joined_tables(&mut self) -> Result<Table> {
        self.below(1, |parser| {
            let mut left = parser.table()?;
            while let Some(join) = parser.join()? {
                left = parser.joined(left, join)?;
            }
            Ok(left)
        })
    }

    fn joined(&mut self, left: Table, join: Box<Join>) -> Result<Table> {
        self.lengthen_chain()?;
        Ok(Table { span: self.since(left.span), kind: TableKind::Join { left: Box::new(left), join }, alias: None })
    }

    /// The next join, if there is one.
    pub(super) fn join(&mut self) -> Result<Option<Box<Join>>> {
        let start = self.here();
        if self.is_set_operator(self.position) {
            return Ok(None);
        }
        let bare = self.at_any(&[",", "JOIN"]);
        let Some(kind) = self.choose(JOINS) else { return Ok(None) };
        if matches!(kind, JoinKind::Left | JoinKind::Right | JoinKind::Full) {
            self.eat("OUTER");
        }
        if !bare {
            self.expect("JOIN")?;
        }
        if self.at("EACH") && (self.ident_ahead(1) || self.ahead(1, "(") || self.ahead(1, "[")) {
            return Err(self.unexpected());
        }
        let mut right = self.below(0, Self::table)?;
        let mut condition = JoinCondition::None;
        if kind != JoinKind::Comma {
            if kind != JoinKind::Cross && self.has_later_condition() {
                right = self.nested_joins(right)?;
            }
            condition = self.join_condition(kind)?;
        }
        Ok(Some(Box::new(Join { kind, right, condition, span: self.since(start) })))
    }

    fn join_condition(&mut self, kind: JoinKind) -> Result<JoinCondition> {
        if kind == JoinKind::Cross {
            Ok(JoinCondition::None)
        } else if self.eat("ON") {
            Ok(JoinCondition::On(self.expression()?))
        } else {
            Ok(self.after("USING", Self::column_list)?.map_or(JoinCondition::None, JoinCondition::Using))
        }
    }

    /// Whether other joins come between this one and its condition, as in `a JOIN b JOIN c ON … ON …`.
    fn has_later_condition(&self) -> bool {
        let (mut index, mut waiting) = (self.position, 0);
        let is = |index: usize, words: &[&str]| words.iter().any(|word| self.spelled_at(index, word).is_some());
        if !is(index, &["JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL"]) {
            return false;
        }
        while index < self.tokens.len()
            && !is(index, &[")", ",", ";", "|>", "WHERE", "SELECT", "WHEN MATCHED", "WHEN NOT MATCHED"])
        {
            if is(index, &["ON", "USING"]) {
                if waiting == 0 {
                    return true;
                }
                waiting -= 1;
            }
            waiting += usize::from(is(index, &["JOIN"]) && !is(index - 1, &["CROSS"]));
            index = index.max(self.token(index).closer as usize) + 1;
        }
        false
    }

    fn nested_joins(&mut self, mut inner: Table) -> Result<Table> {
        while let Some(join) = self.nested(Self::join)? {
            inner = self.joined(inner, join)?;
        }
        Ok(Table { span: inner.span, kind: TableKind::Nested(Box::new(inner)), alias: None })
    }

    /// One item with its alias, and any PIVOT, UNPIVOT and TABLESAMPLE after it.
    pub(super) fn table(&mut self) -> Result<Table> {
        let start = self.here();
        let mut table = self.table_primary(start)?;
        loop {
            self.refuse_unsupported(&["MATCH_RECOGNIZE ("])?;
            let kind = if self.at_pivot() && self.at("PIVOT") {
                TableKind::Pivot { input: Box::new(table), pivot: self.pivot()? }
            } else if self.at_pivot() {
                TableKind::Unpivot { input: Box::new(table), unpivot: self.unpivot()? }
            } else if self.at("TABLESAMPLE") {
                TableKind::Sample { input: Box::new(table), sample: self.sample()? }
            } else {
                return Ok(table);
            };
            self.lengthen_chain()?;
            let alias = if matches!(kind, TableKind::Sample { .. }) { None } else { self.table_alias()? };
            table = Table { kind, alias, span: self.since(start) };
        }
    }

    fn table_primary(&mut self, start: Span) -> Result<Table> {
        self.refuse_unsupported(&["GRAPH_TABLE ("])?;
        if self.at_any(&["VALUES (", "( VALUES ("]) {
            return Err(self.syntax_error("Unexpected VALUES; GoogleSQL writes literal rows as UNNEST([STRUCT(…), …])"));
        }
        let mut kind = if self.at_subquery() {
            TableKind::Subquery(self.subquery()?)
        } else if self.at("(") {
            let inner = self.nested(|parser| parser.parenthesized(Self::joined_tables))?;
            if !matches!(inner.kind, TableKind::Join { .. } | TableKind::Nested(_)) {
                fail!(at self.previous(), "Syntax error: Expected keyword JOIN but got \")\"");
            }
            return Ok(Table { kind: TableKind::Nested(Box::new(inner)), alias: None, span: self.since(start) });
        } else if self.eat("UNNEST") {
            TableKind::Unnest { array: self.parenthesized(Self::boxed_expression)?, offset: None }
        } else if self.at("LATERAL") {
            return Err(self.unexpected());
        } else {
            let path = self.object_name()?;
            match self.at("(") {
                true => TableKind::Function(self.table_call(path)?),
                false => TableKind::Named { path, offset: None, system_time: None },
            }
        };
        let alias = self.table_alias()?;
        if let TableKind::Unnest { offset, .. } | TableKind::Named { offset, .. } = &mut kind {
            let with = self.here();
            if self.eat("WITH OFFSET") {
                *offset = Some(WithOffset { alias: self.table_alias()?, span: self.since(with) });
            }
        }
        if let TableKind::Named { system_time, .. } = &mut kind {
            *system_time = self.system_time()?.map(Box::new);
        }
        Ok(Table { kind, alias, span: self.since(start) })
    }

    pub(super) fn system_time(&mut self) -> Result<Option<Expr>> {
        if !self.eat("FOR SYSTEM_TIME") && !self.eat("FOR SYSTEM TIME") {
            return Ok(None);
        }
        self.expect("AS OF")?;
        self.expression().map(Some)
    }

    fn at_pivot(&self) -> bool {
        self.at_any(&["PIVOT (", "UNPIVOT (", "UNPIVOT INCLUDE", "UNPIVOT EXCLUDE"])
    }

    fn table_alias(&mut self) -> Result<Option<Ident>> {
        if self.at_pivot() || self.at("MATCH_RECOGNIZE (") { Ok(None) } else { self.alias() }
    }

    pub(super) fn table_call(&mut self, name: Path) -> Result<TableCall> {
        const LEGACY: [&str; 3] = ["TABLE_DATE_RANGE", "TABLE_DATE_RANGE_STRICT", "TABLE_QUERY"];
        if name.parts.len() == 1 && LEGACY.iter().any(|legacy| name.first().is(legacy)) {
            fail!(at name.span, "Syntax error: {name} is legacy SQL; GoogleSQL writes a wildcard table such as `dataset.prefix*` and filters on _TABLE_SUFFIX");
        }
        if name.parts.len() == 1 && name.first().is("FLATTEN") {
            fail!(at name.span, "Syntax error: FLATTEN is legacy SQL; GoogleSQL writes FROM table, UNNEST(array)");
        }
        self.expect("(")?;
        let arguments = self.list_until(")", Self::table_argument)?;
        Ok(TableCall { span: self.since(name.span), name, arguments })
    }

    fn table_argument(&mut self) -> Result<TableArgument> {
        let name = self.argument_name()?;
        let start = self.here();
        if self.ident_ahead(1) {
            self.refuse_unsupported(&["MODEL", "CONNECTION"])?;
        }
        if !(self.ident_ahead(1) && self.eat("TABLE")) {
            return Ok(TableArgument { name, value: self.expression()? });
        }
        let span = self.here();
        let table = self.nested(|parser| parser.table_primary(parser.here()))?;
        let span = self.since(span);
        let query = Box::new(Query::of(QueryBody::From(Box::new(table)), span));
        Ok(TableArgument { name, value: self.node(start, ExprKind::Subquery { kind: SubqueryKind::Scalar, query }) })
    }

    pub(super) fn pivot(&mut self) -> Result<Box<Pivot>> {
        let start = self.advance();
        self.expect("(")?;
        let aggregates = self.list(Self::aliased)?;
        self.expect("FOR")?;
        let key = *self.nested(Self::compared_operand)?;
        self.expect("IN")?;
        let values = self.parenthesized_list(Self::aliased)?;
        self.expect(")")?;
        Ok(Box::new(Pivot { aggregates, key, values, span: self.since(start) }))
    }

    pub(super) fn unpivot(&mut self) -> Result<Box<Unpivot>> {
        let start = self.advance();
        let include_nulls = self.choose(&[("INCLUDE NULLS", true), ("EXCLUDE NULLS", false)]).unwrap_or(false);
        self.expect("(")?;
        let value_columns = self.one_or_list(Self::ident)?;
        self.expect("FOR")?;
        let label_column = self.ident()?;
        self.expect("IN")?;
        let groups = self.parenthesized_list(|parser| {
            let columns = parser.one_or_list(Self::path)?;
            let labelled = parser.eat("AS") || !parser.at_any(&[",", ")"]);
            Ok(UnpivotGroup { columns, label: if labelled { Some(parser.expression()?) } else { None } })
        })?;
        self.expect(")")?;
        Ok(Box::new(Unpivot { include_nulls, value_columns, label_column, groups, span: self.since(start) }))
    }

    fn one_or_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at("(") { self.parenthesized_list(item) } else { Ok(vec![item(self)?]) }
    }

    pub(super) fn sample(&mut self) -> Result<Box<Sample>> {
        let start = self.advance();
        let method = self.ident()?;
        self.expect("(")?;
        let percent = self.expression()?;
        self.expect("PERCENT )")?;
        Ok(Box::new(Sample { method, percent, span: self.since(start) }))
    }
}
