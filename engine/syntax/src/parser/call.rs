//! Function calls, with the modifiers of aggregates and the window after OVER.

use super::Parser;
use super::names::split_at_dots;
use crate::ast::{Call, Expr, ExprKind, Frame, FrameBound, HavingBound, Ident, Path, Window};
use tabquery_columns::{Result, fail};

impl Parser<'_> {
    /// Reads from the opening parenthesis. `receiver` is what a chained call is made on.
    pub(super) fn call(&mut self, name: Path, receiver: Option<Expr>) -> Result<ExprKind> {
        let mut call = Box::new(Call::new(self.function_name(name)?, receiver.into_iter().collect()));
        if call.name.parts.len() > 1 && call.name.first().is("SAFE") {
            call.safe = true;
            call.name.parts.remove(0);
        }
        self.expect("(")?;
        call.distinct = self.eat("DISTINCT");
        call.star = self.eat("*");
        if !call.star && !self.at_any(&[")", "IGNORE", "RESPECT", "WHERE", "HAVING", "ORDER", "LIMIT"]) {
            self.arguments(&mut call)?;
        }
        self.aggregate_modifiers(&mut call)?;
        if self.at_any(&["FROM", "IN", "FOR"]) {
            let found = self.describe_next();
            return Err(self.syntax_error(&format!("Expected \")\" but got {found}; separate arguments with commas")));
        }
        self.expect(")")?;
        call.over = self.after("OVER", Self::window)?;
        Ok(ExprKind::Call(call))
    }

    fn function_name(&self, name: Path) -> Result<Path> {
        if name.parts.iter().all(|part| !part.name.contains('.')) {
            return Ok(name);
        }
        let dot = Ident { name: ".".to_owned(), span: name.span };
        let pieces: Vec<Ident> = name.parts.into_iter().flat_map(|part| [dot.clone(), part]).skip(1).collect();
        split_at_dots(self.sql, &pieces, name.span)
    }

    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        loop {
            match self.argument_name()? {
                Some(name) => call.named_arguments.push((name, self.argument()?)),
                None if call.named_arguments.is_empty() => call.arguments.push(self.argument()?),
                None => {
                    fail!(at self.here(), "Call to function {} must not specify positional arguments after named arguments", call.name)
                }
            }
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    pub(super) fn argument_name(&mut self) -> Result<Option<Ident>> {
        if !self.ahead(1, "=>") {
            return Ok(None);
        }
        let name = self.any_word()?;
        self.advance();
        Ok(Some(name))
    }

    fn argument(&mut self) -> Result<Expr> {
        let start = self.here();
        if self.at("SELECT") {
            return Err(self.syntax_error(
                "Each function argument is an expression, not a query; to use a query as an expression, \
                 the query must be wrapped with additional parentheses to make it a scalar subquery expression",
            ));
        }
        let is_lambda = |parser: &Self, arrow: usize| {
            parser.spelled_at(arrow, "->").is_some() && parser.token(arrow + 1).kind != crate::tokens::Kind::Text
        };
        let parameters = if self.at_ident() && is_lambda(self, self.position + 1) {
            vec![self.ident()?]
        } else if self.at("(") && self.ident_ahead(1) && is_lambda(self, self.peek().closer as usize + 1) {
            self.column_list()?
        } else {
            return self.expression();
        };
        self.expect("->")?;
        let body = self.boxed_expression()?;
        Ok(self.node(start, ExprKind::Lambda { parameters, body }))
    }

    fn aggregate_modifiers(&mut self, call: &mut Call) -> Result<()> {
        call.ignore_nulls = self.choose(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]);
        call.filter = self.after("WHERE", Self::expression)?;
        if self.at("GROUP BY") {
            return Err(tabquery_columns::Error::unsupported("multi-level aggregation").at(self.here()));
        }
        if let Some(max) = self.choose(&[("HAVING MAX", true), ("HAVING MIN", false)]) {
            call.having = Some(HavingBound { max, key: self.expression()? });
        }
        call.order_by = self.order_by()?.map(|order| order.items).unwrap_or_default();
        call.limit = self.after("LIMIT", Self::expression)?;
        Ok(())
    }

    /// A window's name, or its specification in parentheses.
    pub(super) fn window(&mut self) -> Result<Window> {
        let start = self.here();
        let mut window =
            Window { base: None, partition_by: Vec::new(), order_by: Vec::new(), frame: None, span: start };
        let specified = self.eat("(");
        if !specified || self.at_ident() {
            window.base = Some(self.ident()?);
        }
        if specified {
            if self.eat("PARTITION") {
                self.expect("BY")?;
                window.partition_by = self.list(Self::expression)?;
            }
            window.order_by = self.order_by()?.map(|order| order.items).unwrap_or_default();
            window.frame = self.frame()?;
            self.expect(")")?;
        }
        window.span = self.since(start);
        Ok(window)
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        let first = self.here();
        let Some(range) = self.choose(&[("ROWS", false), ("RANGE", true)]) else { return Ok(None) };
        let between = self.eat("BETWEEN");
        let start = self.frame_bound()?;
        let mut end = FrameBound::CurrentRow;
        if between {
            self.expect("AND")?;
            end = self.frame_bound()?;
        }
        Ok(Some(Frame { range, start, end, span: self.since(first) }))
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("CURRENT") {
            return self.expect("ROW").map(|()| FrameBound::CurrentRow);
        }
        let offset = if self.eat("UNBOUNDED") { None } else { Some(self.boxed_expression()?) };
        match self.choose(&[("PRECEDING", true), ("FOLLOWING", false)]) {
            Some(true) => Ok(offset.map_or(FrameBound::UnboundedPreceding, FrameBound::Preceding)),
            Some(false) => Ok(offset.map_or(FrameBound::UnboundedFollowing, FrameBound::Following)),
            None => Err(self.expected("keyword FOLLOWING or keyword PRECEDING")),
        }
    }

    /// The WINDOW clause, if it comes next.
    pub(super) fn named_windows(&mut self) -> Result<Vec<(Ident, Window)>> {
        if !self.eat("WINDOW") {
            return Ok(Vec::new());
        }
        self.list(|parser| {
            let name = parser.ident()?;
            parser.expect("AS")?;
            Ok((name, parser.window()?))
        })
    }
}
