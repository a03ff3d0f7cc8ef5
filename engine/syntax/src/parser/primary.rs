//! Expressions that need no operator: literals, names, constructors, subqueries, CASE, CAST and their like.

use super::Parser;
use crate::ast::{Aliased, Cast, Expr, ExprKind, Path, SubqueryKind, TypeKind, TypeName};
use crate::literals::decode;
use crate::tokens::Kind;
use tabquery_columns::{Error, Result, fail};

const LITERAL_TYPES: &[&str] =
    &["DATE", "TIME", "DATETIME", "TIMESTAMP", "NUMERIC", "DECIMAL", "BIGNUMERIC", "BIGDECIMAL", "JSON"];

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let start = self.here();
        let kind = match self.peek().kind {
            Kind::Number => return self.number(),
            Kind::Text => self.text_literal()?,
            Kind::Symbol => self.symbol_expression()?,
            Kind::Reserved => self.keyword_expression()?,
            Kind::Word if self.kind_ahead(1) == Kind::Text && self.at_any(LITERAL_TYPES) => self.typed_literal()?,
            Kind::Word if self.at("SAFE_CAST (") => self.cast(true)?,
            Kind::Word | Kind::Backticked => {
                let first = self.ident()?;
                let path = self.path_from(first)?;
                if self.at("(") { self.call(path, None)? } else { ExprKind::Path(path) }
            }
            Kind::End => return Err(self.unexpected()),
        };
        Ok(self.node(start, kind))
    }

    /// A number, with its minus sign if it has one.
    pub(super) fn number(&mut self) -> Result<Expr> {
        let start = self.here();
        let sign = if self.eat("-") { "-" } else { "" };
        let digits = self.text();
        self.advance();
        if self.touches_previous() && matches!(self.peek().kind, Kind::Word | Kind::Reserved) {
            return Err(self.syntax_error("Missing whitespace between literal and alias"));
        }
        let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let text = format!("{sign}{}", hexadecimal.unwrap_or(digits));
        if hexadecimal.is_none() && digits.contains(['.', 'e', 'E']) {
            if !text.parse().is_ok_and(f64::is_finite) {
                fail!(at self.since(start), "Invalid floating point literal: {text}");
            }
            return Ok(self.node(start, ExprKind::Float(text)));
        }
        match i64::from_str_radix(&text, if hexadecimal.is_some() { 16 } else { 10 }) {
            Ok(value) => Ok(self.node(start, ExprKind::Integer(value))),
            Err(_) if hexadecimal.is_some() => {
                fail!(at self.since(start), "Invalid hex integer literal: {sign}{digits}")
            }
            Err(_) => fail!(at self.since(start), "Invalid integer literal: {text}"),
        }
    }

    /// Literals that follow one another are one literal.
    fn text_literal(&mut self) -> Result<ExprKind> {
        let (prefix, mut content) = decode(self.text(), self.advance(), false)?;
        while self.peek().kind == Kind::Text {
            if self.touches_previous() {
                let message = "concatenated string literals must be separated by whitespace or comments";
                return Err(self.syntax_error(message));
            }
            let (next_prefix, next) = decode(self.text(), self.here(), false)?;
            if next_prefix.bytes != prefix.bytes {
                return Err(self.syntax_error("string and bytes literals cannot be concatenated"));
            }
            content.extend(next);
            self.advance();
        }
        Ok(if prefix.bytes {
            ExprKind::Bytes(content)
        } else {
            ExprKind::String(String::from_utf8_lossy(&content).into())
        })
    }

    fn typed_literal(&mut self) -> Result<ExprKind> {
        let type_name = Box::new(self.type_name()?);
        let start = self.here();
        match if self.peek().kind == Kind::Text { self.text_literal()? } else { ExprKind::Null } {
            ExprKind::String(text) => Ok(ExprKind::Typed { type_name, text }),
            _ => fail!(at start, "Syntax error: Expected string literal after {}", type_name.span.text(self.sql)),
        }
    }

    fn symbol_expression(&mut self) -> Result<ExprKind> {
        if self.at_subquery() {
            Ok(ExprKind::Subquery { kind: SubqueryKind::Scalar, query: self.subquery()? })
        } else if self.eat("(") {
            self.parenthesized_or_tuple()
        } else if self.at("[") {
            self.array(None)
        } else if self.eat("?") {
            self.positional_parameters += 1;
            Ok(ExprKind::PositionalParameter(self.positional_parameters - 1))
        } else if self.eat("@") {
            Ok(ExprKind::Parameter(self.any_word()?))
        } else if self.eat("@@") {
            Ok(ExprKind::SystemVariable(self.system_variable()?))
        } else {
            Err(self.unexpected())
        }
    }

    pub(super) fn system_variable(&mut self) -> Result<Path> {
        let first = self.any_word()?;
        self.path_from(first)
    }

    fn parenthesized_or_tuple(&mut self) -> Result<ExprKind> {
        let first = self.expression()?;
        if self.eat(")") {
            return Ok(first.kind);
        }
        self.expect(",")?;
        let rest = self.list(Self::expression)?;
        self.close_list(")")?;
        let fields = [first].into_iter().chain(rest).map(|expr| Aliased { expr, alias: None });
        Ok(ExprKind::Struct { type_name: None, fields: fields.collect(), tuple: true })
    }

    fn keyword_expression(&mut self) -> Result<ExprKind> {
        match self.text().to_ascii_uppercase().as_str() {
            "NULL" => Ok(self.one_token(ExprKind::Null)),
            "TRUE" => Ok(self.one_token(ExprKind::Bool(true))),
            "FALSE" => Ok(self.one_token(ExprKind::Bool(false))),
            "CASE" => self.case(),
            "CAST" => self.cast(false),
            "EXTRACT" => self.extract(),
            "INTERVAL" => self.interval(),
            "STRUCT" => self.structure(),
            "WITH" if self.ahead(1, "(") => self.with_expression(),
            "EXISTS" => self.keyword_subquery(SubqueryKind::Exists),
            "ARRAY" if self.ahead(1, "(") => self.keyword_subquery(SubqueryKind::Array),
            "ARRAY" if self.ahead(1, "<") => match self.type_name()? {
                TypeName { kind: TypeKind::Array(element), .. } => self.array(Some(element)),
                _ => Err(self.unexpected()),
            },
            "ARRAY" => {
                self.advance();
                self.array(None)
            }
            "RANGE" if self.ahead(1, "<") => self.typed_literal(),
            "IF" | "LEFT" | "RIGHT" | "GROUPING" | "RANGE" | "COLLATE" if self.ahead(1, "(") => {
                let name = self.any_word()?;
                self.call(name.into(), None)
            }
            _ => Err(self.unexpected()),
        }
    }

    pub(super) fn one_token(&mut self, kind: ExprKind) -> ExprKind {
        self.advance();
        kind
    }

    fn keyword_subquery(&mut self, kind: SubqueryKind) -> Result<ExprKind> {
        self.advance();
        Ok(ExprKind::Subquery { kind, query: self.subquery()? })
    }

    fn array(&mut self, element_type: Option<Box<TypeName>>) -> Result<ExprKind> {
        self.expect("[")?;
        Ok(ExprKind::Array { element_type, elements: self.list_until("]", Self::expression)? })
    }

    fn structure(&mut self) -> Result<ExprKind> {
        let type_name = if self.eat("STRUCT (") { None } else { Some(Box::new(self.type_name()?)) };
        if type_name.is_some() {
            self.expect("(")?;
        }
        let field =
            |parser: &mut Self| Ok(Aliased { expr: parser.expression()?, alias: parser.after("AS", Self::ident)? });
        Ok(ExprKind::Struct { type_name, fields: self.list_until(")", field)?, tuple: false })
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.advance();
        let operand = if self.at("WHEN") { None } else { Some(self.boxed_expression()?) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.at("WHEN") {
            self.expect("WHEN")?;
            let when = self.expression()?;
            self.expect("THEN")?;
            branches.push((when, self.expression()?));
        }
        let otherwise = self.after("ELSE", Self::boxed_expression)?;
        self.expect("END")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }

    fn cast(&mut self, safe: bool) -> Result<ExprKind> {
        self.advance();
        self.expect("(")?;
        let operand = self.expression()?;
        self.expect("AS")?;
        let target = self.type_name()?;
        let format = self.after("FORMAT", Self::expression)?;
        let time_zone = if format.is_some() { self.after("AT TIME ZONE", Self::expression)? } else { None };
        self.expect(")")?;
        Ok(ExprKind::Cast(Box::new(Cast { operand, target, safe, format, time_zone })))
    }

    fn extract(&mut self) -> Result<ExprKind> {
        self.expect("EXTRACT (")?;
        let part = self.boxed_expression()?;
        self.expect("FROM")?;
        let source = self.boxed_expression()?;
        let time_zone = self.after("AT TIME ZONE", Self::boxed_expression)?;
        self.expect(")")?;
        Ok(ExprKind::Extract { part, source, time_zone })
    }

    fn interval(&mut self) -> Result<ExprKind> {
        self.advance();
        let value = self.boxed_expression()?;
        if !self.at_ident() {
            let error = self.expected("a date part");
            return Err(Error::query(format!("{error}; GoogleSQL writes INTERVAL 1 DAY")).at(error.span()));
        }
        Ok(ExprKind::Interval { value, part: self.ident()?, last_part: self.after("TO", Self::ident)? })
    }

    fn with_expression(&mut self) -> Result<ExprKind> {
        self.expect("WITH (")?;
        let mut variables = Vec::new();
        while variables.is_empty() || self.ahead(1, "AS") {
            let name = self.ident()?;
            self.expect("AS")?;
            variables.push((name, self.expression()?));
            self.expect(",")?;
        }
        let body = self.boxed_expression()?;
        self.expect(")")?;
        Ok(ExprKind::With { variables, body })
    }
}
