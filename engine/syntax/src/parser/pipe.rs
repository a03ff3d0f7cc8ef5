//! Pipe operators.

use super::Parser;
use crate::ast::{GroupItem, OrderedItem, Pipe, PipeKind};
use tabquery_columns::Result;

impl Parser<'_> {
    pub(super) fn pipe(&mut self) -> Result<Pipe> {
        let start = self.advance();
        let kind = self.below(0, Self::pipe_operator)?;
        Ok(Pipe { kind, span: self.since(start) })
    }

    fn pipe_operator(&mut self) -> Result<PipeKind> {
        self.refuse_unsupported(&["MATCH_RECOGNIZE"])?;
        Ok(if self.at("SELECT") {
            let mut select = self.select_clause()?;
            select.windows = self.named_windows()?;
            select.span = self.since(select.span);
            PipeKind::Select(select)
        } else if self.eat("EXTEND") || self.eat("WINDOW") {
            PipeKind::Extend { items: self.open_list(Self::select_item)?, windows: self.named_windows()? }
        } else if self.eat("SET") {
            PipeKind::Set(self.open_list(|parser| {
                let name = parser.ident()?;
                parser.expect("=")?;
                Ok((name, parser.expression()?))
            })?)
        } else if self.eat("DROP") {
            PipeKind::Drop(self.open_list(Self::ident)?)
        } else if self.eat("RENAME") {
            PipeKind::Rename(self.open_list(|parser| {
                let old = parser.ident()?;
                parser.eat("AS");
                Ok((old, parser.ident()?))
            })?)
        } else if self.eat("AS") {
            PipeKind::As(self.ident()?)
        } else if self.eat("WHERE") {
            PipeKind::Where(self.expression()?)
        } else if self.eat("AGGREGATE") {
            self.pipe_aggregate()?
        } else if self.eat("DISTINCT") {
            PipeKind::Distinct
        } else if self.eat("CALL") {
            let name = self.object_name()?;
            PipeKind::Call { call: self.table_call(name)?, alias: self.alias()? }
        } else if self.at("TABLESAMPLE") {
            PipeKind::Sample(self.sample()?)
        } else if self.at("PIVOT") {
            PipeKind::Pivot { pivot: self.pivot()?, alias: self.alias()? }
        } else if self.at("UNPIVOT") {
            PipeKind::Unpivot { unpivot: self.unpivot()?, alias: self.alias()? }
        } else if let Some(order_by) = self.order_by()? {
            PipeKind::OrderBy(order_by)
        } else if let Some(limit) = self.limit()? {
            PipeKind::Limit(limit)
        } else if let Some(with) = self.with()? {
            PipeKind::With(with)
        } else if let Some(operator) = self.set_operator()? {
            PipeKind::SetOperation { operator, inputs: self.open_list(|parser| parser.parenthesized(Self::query))? }
        } else if !self.at(",")
            && let Some(join) = self.join()?
        {
            PipeKind::Join(join)
        } else {
            return Err(self.expected("a pipe operator such as SELECT, WHERE or AGGREGATE"));
        })
    }

    fn pipe_aggregate(&mut self) -> Result<PipeKind> {
        let items = if self.at("GROUP") { Vec::new() } else { self.open_list(Self::ordered_item)? };
        let ordered = self.at("GROUP AND");
        let key = |parser: &mut Self| match parser.at_any(&["ROLLUP", "CUBE", "GROUPING SETS", "( )"]) {
            true => parser.group_key(),
            false => parser.ordered_item().map(GroupItem::Key),
        };
        let keywords = if ordered { "GROUP AND ORDER BY" } else { "GROUP BY" };
        let group_by = if self.at("GROUP") { Some(self.group_by(keywords, key)?) } else { None };
        Ok(PipeKind::Aggregate { items, group_by, ordered })
    }

    fn ordered_item(&mut self) -> Result<OrderedItem> {
        Ok(OrderedItem { expr: self.expression()?, alias: self.alias()?, order: self.direction() })
    }
}
