//! Queries: WITH, set operations, SELECT and the clauses after it.

use super::Parser;
use crate::ast::*;
use crate::tokens::Kind;
use tabquery_columns::{Error, Result, fail};

impl Parser<'_> {
    pub(crate) fn query(&mut self) -> Result<Query> {
        self.nested(|parser| {
            let start = parser.here();
            let with = parser.with()?;
            let mut query = Query::of(parser.query_body()?, start);
            query.with = with;
            if !matches!(query.body, QueryBody::From(_)) {
                query.order_by = parser.order_by()?;
                query.limit = parser.limit()?;
            } else if parser.at_any(&["WHERE", "SELECT", "GROUP", "ORDER", "LIMIT", "UNION"]) {
                let clause = parser.text().to_uppercase();
                let message =
                    format!("{clause} not supported after FROM query; Consider using pipe operator `|> {clause}`");
                return Err(parser.syntax_error(&message));
            }
            while parser.at("|>") {
                query.pipes.push(parser.pipe()?);
            }
            query.span = parser.since(start);
            Ok(query)
        })
    }

    pub(super) fn boxed_query(&mut self) -> Result<Box<Query>> {
        self.query().map(Box::new)
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parenthesized(Self::boxed_query)
    }

    /// Whether the parenthesis that comes next holds a query, as in `((SELECT 1) LIMIT 1)` but not `((SELECT 1) + 1)`.
    pub(super) fn at_subquery(&self) -> bool {
        if !self.at("(") {
            return false;
        }
        let is = |index: usize, phrase: &str| self.spelled_at(index, phrase).is_some();
        let mut inner = self.position + 1;
        while is(inner, "(") {
            let next = self.token(inner).closer as usize + 1;
            if !([")", "ORDER", "LIMIT", "|>"].iter().any(|word| is(next, word)) || self.is_set_operator(next)) {
                return false;
            }
            inner += 1;
        }
        is(inner, "SELECT") || is(inner, "FROM") || (is(inner, "WITH") && !is(inner + 1, "("))
    }

    pub(super) fn with(&mut self) -> Result<Option<With>> {
        let start = self.here();
        if !self.eat("WITH") {
            return Ok(None);
        }
        let recursive = self.eat("RECURSIVE");
        let mut tables = vec![self.cte()?];
        while self.eat(",") {
            if self.at_any(&["SELECT", "FROM"]) {
                return Err(
                    self.syntax_error("Trailing comma after the WITH clause before the main query is not allowed")
                );
            }
            if self.at("|>") {
                break;
            }
            tables.push(self.cte()?);
        }
        Ok(Some(With { recursive, tables, span: self.since(start) }))
    }

    fn cte(&mut self) -> Result<Cte> {
        let name = self.ident()?;
        if self.at("(") {
            return Err(
                self.syntax_error("Expected keyword AS but got \"(\"; name the columns in the subquery's SELECT list")
            );
        }
        self.expect("AS")?;
        let query = self.parenthesized(Self::query)?;
        Ok(Cte { span: self.since(name.span), name, query })
    }

    fn query_body(&mut self) -> Result<QueryBody> {
        if self.eat("FROM") {
            return Ok(QueryBody::From(Box::new(self.joined_tables()?)));
        }
        let first = self.set_operand()?;
        let Some(operator) = self.set_operator()? else { return Ok(first.body) };
        let mut inputs = vec![first, self.set_operand()?];
        while let Some(next) = self.set_operator()? {
            if spelling(&next) != spelling(&operator) {
                fail!(at next.span, "Syntax error: Different set operations cannot be used in the same query without using parentheses for grouping");
            }
            inputs.push(self.set_operand()?);
        }
        Ok(QueryBody::SetOperation { operator, inputs })
    }

    fn set_operand(&mut self) -> Result<Query> {
        let start = self.here();
        let body = if self.at("(") {
            QueryBody::Nested(self.subquery()?)
        } else if self.at("SELECT") {
            QueryBody::Select(self.select()?)
        } else {
            return Err(self.expected("\"(\" or keyword SELECT or keyword WITH"));
        };
        Ok(Query::of(body, self.since(start)))
    }

    pub(super) fn is_set_operator(&self, mut index: usize) -> bool {
        let is = |index: usize, words: &[&str]| words.iter().any(|word| self.spelled_at(index, word).is_some());
        index += usize::from(is(index, &["FULL", "LEFT", "INNER"]));
        index += usize::from(is(index, &["OUTER"]));
        is(index, &["UNION", "INTERSECT", "EXCEPT"])
    }

    pub(super) fn set_operator(&mut self) -> Result<Option<SetOperator>> {
        use NameMatching::*;
        if !self.is_set_operator(self.position) {
            return Ok(None);
        }
        let start = self.here();
        let prefixes = [
            ("FULL OUTER", Full),
            ("FULL", Full),
            ("OUTER", Full),
            ("LEFT OUTER", Left),
            ("LEFT", Left),
            ("INNER", Inner),
        ];
        let prefix = self.choose(&prefixes);
        let keyword = self.text().to_uppercase();
        let kinds = [("UNION", SetKind::Union), ("INTERSECT", SetKind::Intersect), ("EXCEPT", SetKind::Except)];
        let kind = self.choose(&kinds).ok_or_else(|| self.unexpected())?;
        let Some(distinct) = self.choose(&[("ALL", false), ("DISTINCT", true)]) else {
            let found = self.describe_next();
            let message = format!(
                "Expected keyword ALL or keyword DISTINCT but got {found}; write {keyword} DISTINCT to drop duplicates"
            );
            return Err(self.syntax_error(&message));
        };
        let forms =
            [("BY NAME", (Strict, "ON")), ("STRICT CORRESPONDING", (Strict, "BY")), ("CORRESPONDING", (Inner, "BY"))];
        if prefix.is_some() && self.at("STRICT") {
            return Err(self.syntax_error("STRICT cannot be used with outer mode in set operations"));
        }
        let by_name = match self.choose(&forms) {
            Some((default, list_keyword)) => {
                let columns = self.after(list_keyword, Self::column_list)?.unwrap_or_default();
                Some(ByName { mode: prefix.unwrap_or(default), columns })
            }
            None if prefix.is_none() => None,
            None => {
                fail!(at start, "{} in set operations cannot be used without BY NAME or CORRESPONDING", start.text(self.sql))
            }
        };
        Ok(Some(SetOperator { kind, distinct, by_name, span: self.since(start) }))
    }

    fn select(&mut self) -> Result<Box<Select>> {
        let mut select = self.select_clause()?;
        select.from = self.after("FROM", Self::joined_tables)?;
        select.filter = self.after("WHERE", Self::expression)?;
        select.group_by = if self.at("GROUP") { Some(self.group_by("GROUP BY", Self::group_key)?) } else { None };
        select.having = self.after("HAVING", Self::expression)?;
        select.qualify = self.after("QUALIFY", Self::expression)?;
        select.windows = self.named_windows()?;
        select.span = self.since(select.span);
        Ok(select)
    }

    /// From SELECT to the end of its list.
    pub(super) fn select_clause(&mut self) -> Result<Box<Select>> {
        let start = self.advance();
        self.refuse_unsupported(&["WITH DIFFERENTIAL_PRIVACY", "WITH AGGREGATION_THRESHOLD"])?;
        if self.at("TOP") && self.kind_ahead(1) == Kind::Number {
            return Err(self.syntax_error("Unexpected TOP; GoogleSQL writes LIMIT count at the end of the query"));
        }
        if self.at("DISTINCT ON") {
            return Err(self.syntax_error(
                "Unexpected DISTINCT ON; GoogleSQL writes QUALIFY ROW_NUMBER() OVER (PARTITION BY … ORDER BY …) = 1",
            ));
        }
        let distinct = self.choose(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false);
        let shapes = [("AS STRUCT", SelectShape::AsStruct), ("AS VALUE", SelectShape::AsValue)];
        let shape = self.choose(&shapes).unwrap_or(SelectShape::Columns);
        if self.at("FROM") {
            return Err(self.syntax_error("SELECT list must not be empty"));
        }
        let items = self.open_list(Self::select_item)?;
        let (from, filter, group_by, having, qualify, windows) = Default::default();
        let span = self.since(start);
        Ok(Box::new(Select { distinct, shape, items, from, filter, group_by, having, qualify, windows, span }))
    }

    /// A list that may end in a comma.
    pub(super) fn open_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            let enders = ["FROM", ")", ";", "|>", "WHERE", "GROUP", "ORDER", "LIMIT", "WINDOW"];
            if self.peek().kind == Kind::End || self.at_any(&enders) || self.is_set_operator(self.position) {
                break;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn select_item(&mut self) -> Result<SelectItem> {
        let start = self.here();
        let mut base = None;
        if !self.eat("*") {
            let expr = self.expression()?;
            if !self.eat(". *") {
                return Ok(SelectItem::Expr(Aliased { expr, alias: self.alias()? }));
            }
            base = Some(expr);
        }
        let (mut except, mut replace) = (Vec::new(), Vec::new());
        if self.at("EXCEPT (") {
            self.advance();
            except = self.column_list()?;
        }
        if self.eat("REPLACE") {
            replace = self.parenthesized_list(|parser| {
                let value = parser.expression()?;
                parser.eat("AS");
                Ok((parser.ident()?, value))
            })?;
        }
        Ok(SelectItem::Star(Star { base, except, replace, span: self.since(start) }))
    }

    pub(super) fn group_by(&mut self, keywords: &str, item: fn(&mut Self) -> Result<GroupItem>) -> Result<GroupBy> {
        let start = self.here();
        self.expect(keywords)?;
        let all = self.eat("ALL");
        let items = if all { Vec::new() } else { self.open_list(item)? };
        Ok(GroupBy { all, items, span: self.since(start) })
    }

    pub(super) fn group_key(&mut self) -> Result<GroupItem> {
        if self.eat("GROUPING SETS") {
            let set = |parser: &mut Self| match parser.at("GROUPING SETS") {
                true => Err(Error::query("Nested GROUPING SETS are not supported").at(parser.here())),
                false => parser.group_key(),
            };
            Ok(GroupItem::Sets(self.parenthesized_list(set)?))
        } else if self.eat("ROLLUP") {
            Ok(GroupItem::Rollup(self.parenthesized_list(Self::expression)?))
        } else if self.eat("CUBE") {
            Ok(GroupItem::Cube(self.parenthesized_list(Self::expression)?))
        } else if self.eat("( )") {
            Ok(GroupItem::Empty)
        } else {
            Ok(GroupItem::Key(OrderedItem { expr: self.expression()?, alias: None, order: None }))
        }
    }

    pub(super) fn order_by(&mut self) -> Result<Option<OrderBy>> {
        let start = self.here();
        if !self.eat("ORDER") {
            return Ok(None);
        }
        self.expect("BY")?;
        let items = self.list(|parser| {
            let expr = parser.expression()?;
            parser.refuse_unsupported(&["COLLATE"])?;
            Ok(OrderItem { expr, direction: parser.direction().unwrap_or_default() })
        })?;
        Ok(Some(OrderBy { items, span: self.since(start) }))
    }

    pub(super) fn direction(&mut self) -> Option<Direction> {
        let descending = self.choose(&[("ASC", false), ("DESC", true)]);
        let nulls_first = self.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]);
        (descending.is_some() || nulls_first.is_some())
            .then(|| Direction { descending: descending == Some(true), nulls_first })
    }

    pub(super) fn limit(&mut self) -> Result<Option<Box<Limit>>> {
        let start = self.here();
        let Some(count) = self.after("LIMIT", Self::expression)? else { return Ok(None) };
        if self.at(",") && self.kind_ahead(1) == Kind::Number {
            return Err(self.syntax_error("Unexpected \",\"; GoogleSQL writes LIMIT count OFFSET skipped"));
        }
        let offset = self.after("OFFSET", Self::expression)?;
        Ok(Some(Box::new(Limit { count, offset, span: self.since(start) })))
    }
}

/// What must agree between the operators of one chain.
fn spelling(operator: &SetOperator) -> impl PartialEq {
    let by_name = operator.by_name.as_ref().map(|by_name| {
        (by_name.mode, by_name.columns.iter().map(|column| column.name.to_lowercase()).collect::<Vec<_>>())
    });
    (operator.kind, operator.distinct, by_name)
}
