//! Operators, from the loosest to the tightest: OR, AND, NOT, comparisons, `|`, `^`, `&`, shifts, `+ -`, `* / ||`,
//! signs, and last fields and subscripts.

use super::Parser;
use crate::ast::{Aliased, BinaryOperator, Expr, ExprKind, IsTest, SubscriptMode, UnaryOperator, ValueSet};
use crate::tokens::Kind;
use tabquery_columns::{Result, Span};

impl Parser<'_> {
    pub(crate) fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| parser.flat_chain("OR", Self::conjunction, ExprKind::Or))
    }

    pub(super) fn boxed_expression(&mut self) -> Result<Box<Expr>> {
        self.expression().map(Box::new)
    }

    pub(super) fn aliased(&mut self) -> Result<Aliased> {
        Ok(Aliased { expr: self.expression()?, alias: self.alias()? })
    }

    pub(super) fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    fn conjunction(&mut self) -> Result<Expr> {
        self.flat_chain("AND", Self::negation, ExprKind::And)
    }

    fn flat_chain(
        &mut self,
        keyword: &str,
        operand: fn(&mut Self) -> Result<Expr>,
        combine: fn(Vec<Expr>) -> ExprKind,
    ) -> Result<Expr> {
        let first = operand(self)?;
        if !self.at(keyword) {
            return Ok(first);
        }
        let start = first.span;
        let mut operands = vec![first];
        while self.eat(keyword) {
            operands.push(self.below(1, operand)?);
        }
        self.lengthen_chain()?;
        Ok(self.node(start, combine(operands)))
    }

    fn negation(&mut self) -> Result<Expr> {
        let start = self.here();
        if !self.eat("NOT") {
            return self.comparison();
        }
        let operand = Box::new(self.nested(Self::negation)?);
        Ok(self.node(start, ExprKind::Unary { operator: UnaryOperator::Not, operand }))
    }

    fn comparison(&mut self) -> Result<Expr> {
        let left = self.arithmetic(0)?;
        let ends_item =
            [",", ")", "FROM", ";"].iter().any(|next| self.ahead(1, next)) || self.kind_ahead(1) == Kind::End;
        if self.at("ILIKE") && !ends_item {
            return Err(self.unexpected());
        }
        if !self.at_comparison() {
            return Ok(left);
        }
        let start = left.span;
        let kind = self.comparison_of(Box::new(left))?;
        self.lengthen_chain()?;
        if self.at_comparison() {
            let operator =
                if self.peek().kind == Kind::Symbol { "comparison".into() } else { self.text().to_uppercase() };
            return Err(self.syntax_error(&format!("Expression to the left of {operator} must be parenthesized")));
        }
        Ok(self.node(start, kind))
    }

    fn at_comparison(&self) -> bool {
        match self.peek().kind {
            Kind::Symbol => matches!(self.text(), "=" | "!=" | "<>" | "<" | "<=" | ">" | ">="),
            Kind::Reserved => self.at_any(&["IS", "IN", "LIKE", "BETWEEN", "NOT IN", "NOT LIKE", "NOT BETWEEN"]),
            _ => false,
        }
    }

    fn comparison_of(&mut self, operand: Box<Expr>) -> Result<ExprKind> {
        use BinaryOperator::*;
        if self.at("= =") {
            return Err(self.syntax_error("Unexpected \"==\"; GoogleSQL compares with a single ="));
        }
        if let Some(operator) = self.choose(COMPARISONS) {
            return Ok(ExprKind::Binary { operator, left: operand, right: self.compared_operand()? });
        }
        if self.eat("IS") {
            let negated = self.eat("NOT");
            let tests = [
                ("NULL", IsTest::Null),
                ("TRUE", IsTest::True),
                ("FALSE", IsTest::False),
                ("UNKNOWN", IsTest::Unknown),
            ];
            let test =
                self.choose(&tests).ok_or_else(|| self.expected("keyword FALSE or keyword NULL or keyword TRUE"))?;
            return Ok(ExprKind::Is { operand, test, negated });
        }
        let negated = self.eat("NOT");
        if self.eat("BETWEEN") {
            let low = self.compared_operand()?;
            self.expect("AND")?;
            return Ok(ExprKind::Between { operand, low, high: self.compared_operand()?, negated });
        }
        if self.eat("IN") {
            return Ok(ExprKind::In { operand, set: self.value_set()?, negated });
        }
        self.expect("LIKE")?;
        Ok(match self.choose(&[("ANY", false), ("SOME", false), ("ALL", true)]) {
            Some(all) => ExprKind::QuantifiedLike { operand, patterns: self.value_set()?, all, negated },
            None => {
                let operator = if negated { NotLike } else { Like };
                ExprKind::Binary { operator, left: operand, right: self.compared_operand()? }
            }
        })
    }

    /// An expression with no comparison or logical operator at its top.
    pub(super) fn compared_operand(&mut self) -> Result<Box<Expr>> {
        if self.at_any(&["ANY (", "SOME (", "ALL ("]) {
            let found = self.describe_next();
            return Err(self.syntax_error(&format!("Unexpected {found}; GoogleSQL writes IN (…) or EXISTS (…)")));
        }
        self.below(1, |parser| parser.arithmetic(0)).map(Box::new)
    }

    fn value_set(&mut self) -> Result<ValueSet> {
        if self.eat("UNNEST") {
            Ok(ValueSet::Unnest(self.parenthesized(Self::boxed_expression)?))
        } else if !self.at("(") {
            Err(self.expected("\"(\" or keyword UNNEST"))
        } else if self.at_subquery() {
            Ok(ValueSet::Query(self.subquery()?))
        } else {
            Ok(ValueSet::List(self.parenthesized_list(Self::expression)?))
        }
    }

    /// Operators that bind at least as tightly as `loosest`, by precedence climbing.
    fn arithmetic(&mut self, loosest: u8) -> Result<Expr> {
        let mut left = self.signed()?;
        while let Some((operator, precedence)) = self.next_arithmetic().filter(|(_, found)| *found >= loosest) {
            self.position += if operator == BinaryOperator::ShiftRight { 2 } else { 1 };
            let right = Box::new(self.below(0, |parser| parser.arithmetic(precedence + 1))?);
            self.lengthen_chain()?;
            left = self.node(left.span, ExprKind::Binary { operator, left: Box::new(left), right });
        }
        Ok(left)
    }

    fn next_arithmetic(&self) -> Option<(BinaryOperator, u8)> {
        use BinaryOperator::*;
        Some(match self.text() {
            "|" => (BitOr, 0),
            "^" => (BitXor, 1),
            "&" => (BitAnd, 2),
            "<<" => (ShiftLeft, 3),
            ">" if self.ahead(1, ">") && self.token(self.position + 1).span.start == self.here().end => (ShiftRight, 3),
            "+" => (Add, 4),
            "-" => (Subtract, 4),
            "*" => (Multiply, 5),
            "/" => (Divide, 5),
            "||" => (Concat, 5),
            _ => return None,
        })
    }

    fn signed(&mut self) -> Result<Expr> {
        let start = self.here();
        let operator = match self.text() {
            // The smallest INT64 can only be written with its sign.
            "-" if self.kind_ahead(1) == Kind::Number => return self.number(),
            "-" => UnaryOperator::Minus,
            "+" => UnaryOperator::Plus,
            "~" => UnaryOperator::BitNot,
            _ => return self.postfix(),
        };
        self.advance();
        let operand = Box::new(self.nested(Self::signed)?);
        Ok(self.node(start, ExprKind::Unary { operator, operand }))
    }

    fn postfix(&mut self) -> Result<Expr> {
        let mut base = self.primary()?;
        loop {
            let start = base.span;
            let kind = if self.eat("[") {
                self.subscript(Box::new(base))?
            } else if self.at(". (") {
                self.advance();
                let name = self.parenthesized(|parser| parser.any_word().and_then(|first| parser.path_from(first)))?;
                self.call(name, Some(base))?
            } else if self.at(".") && !self.ahead(1, "*") {
                self.advance();
                let name = self.any_word()?;
                if self.at("(") {
                    self.call(name.into(), Some(base))?
                } else if name.is("SAFE") && self.at(".") && self.ahead(2, "(") {
                    let name = self.path_from(name)?;
                    self.call(name, Some(base))?
                } else {
                    ExprKind::Field { base: Box::new(base), name }
                }
            } else {
                return Ok(base);
            };
            self.lengthen_chain()?;
            base = self.node(start, kind);
        }
    }

    fn subscript(&mut self, base: Box<Expr>) -> Result<ExprKind> {
        use SubscriptMode::*;
        let modes = [
            ("OFFSET (", Offset),
            ("ORDINAL (", Ordinal),
            ("SAFE_OFFSET (", SafeOffset),
            ("SAFE_ORDINAL (", SafeOrdinal),
        ];
        let mode = self.choose(&modes).unwrap_or(Bare);
        let index = self.boxed_expression()?;
        self.expect(if mode == Bare { "]" } else { ") ]" })?;
        Ok(ExprKind::Subscript { base, index, mode })
    }
}

const COMPARISONS: &[(&str, BinaryOperator)] = &[
    ("=", BinaryOperator::Equal),
    ("!=", BinaryOperator::NotEqual),
    ("<>", BinaryOperator::NotEqual),
    ("<", BinaryOperator::Less),
    ("<=", BinaryOperator::LessOrEqual),
    (">", BinaryOperator::Greater),
    (">=", BinaryOperator::GreaterOrEqual),
    ("IS DISTINCT FROM", BinaryOperator::IsDistinctFrom),
    ("IS NOT DISTINCT FROM", BinaryOperator::IsNotDistinctFrom),
];
