//! Operators with two operands, and chains of them such as `a + b + …`.

use super::locals::bind_local;
use super::not_if;
use crate::Binder;
use crate::operand::Operand;
use tabquery_columns::{Result, Span};
use tabquery_expressions::{Column, Expr};
use tabquery_syntax::ast::{self, BinaryOperator, ExprKind as Syntax};

/// A longer chain is cut into pieces of this length, each the value of a `Let`, so that its tree stays shallow.
const PIECE_LINKS: usize = 100;

impl Binder<'_> {
    pub(super) fn binary(&mut self, operator: BinaryOperator, left: &ast::Expr, right: &ast::Expr) -> Result<Expr> {
        let (mut first, mut links) = (left, Vec::new());
        while let Syntax::Binary { operator, left, right } = &first.kind {
            links.push((*operator, &**right, first.span));
            first = left;
        }
        if links.len() < PIECE_LINKS {
            return self.operand(left).and_then(|left| self.link(left, operator, right));
        }
        self.below(PIECE_LINKS + links.len() / PIECE_LINKS, |binder| binder.chain(first, &links, operator, right))
    }

    /// `links` are those between `first` and the last operator, from right to left.
    fn chain(
        &mut self,
        first: &ast::Expr,
        links: &[(BinaryOperator, &ast::Expr, Span)],
        operator: BinaryOperator,
        right: &ast::Expr,
    ) -> Result<Expr> {
        let (mut value, mut pieces) = (self.operand(first)?, Vec::new());
        for (at, (operator, right, span)) in links.iter().copied().rev().enumerate() {
            let mut expr = self.link(value, operator, right).map_err(|error| error.at(span))?;
            if (at + 1) % PIECE_LINKS == 0 {
                let local = Column::new("value", expr.ty.clone());
                pieces.push((std::mem::replace(&mut expr, local.expr()), local));
            }
            value = Operand::new(expr, span);
        }
        let last = self.link(value, operator, right)?;
        Ok(pieces.into_iter().rev().fold(last, |body, (value, local)| bind_local(local, value, body)))
    }

    fn link(&mut self, left: Operand, operator: BinaryOperator, right: &ast::Expr) -> Result<Expr> {
        use BinaryOperator::*;
        let name = match operator {
            Multiply => "*",
            Divide => "/",
            Concat => "||",
            Add => "+",
            Subtract => "-",
            ShiftLeft => "<<",
            ShiftRight => ">>",
            BitAnd => "&",
            BitXor => "^",
            BitOr => "|",
            Equal => "=",
            NotEqual => "!=",
            Less => "<",
            LessOrEqual => "<=",
            Greater => ">",
            GreaterOrEqual => ">=",
            Like | NotLike => "LIKE",
            IsDistinctFrom | IsNotDistinctFrom => "IS DISTINCT FROM",
        };
        let operands = vec![left, self.operand(right)?];
        not_if(matches!(operator, NotLike | IsNotDistinctFrom), self.operator(name, operands)?)
    }
}
