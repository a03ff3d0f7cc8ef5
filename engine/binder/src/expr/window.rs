//! Calls with OVER, named windows and frames.

use super::aggregate::same_call;
use crate::Binder;
use crate::query::sort_key;
use tabquery_aggregates::{Bound, Frame, FrameUnits, Over};
use tabquery_columns::{Error, Result, Span, Type, Value, fail};
use tabquery_expressions::Expr;
use tabquery_plan::{Node, SortExpr, WindowCall};
use tabquery_syntax::ast::{self, FrameBound};

impl Binder<'_> {
    /// Brings the entries of a WINDOW clause into scope, in place of any before.
    pub(crate) fn define_windows(&mut self, windows: &[(ast::Ident, ast::Window)]) -> Result<()> {
        self.level.windows.clear();
        for (name, window) in windows {
            if self.level.windows.iter().any(|(known, _)| known.is(&name.name)) {
                fail!(at name.span, "Duplicate window alias {name}");
            }
            self.level.windows.push((name.clone(), self.merged_window(window)?));
        }
        Ok(())
    }

    /// The window with the clauses of the one that it names.
    fn merged_window(&self, window: &ast::Window) -> Result<ast::Window> {
        let Some(name) = &window.base else { return Ok(window.clone()) };
        let Some((_, base)) = self.level.windows.iter().find(|(known, _)| known.is(&name.name)) else {
            let error = Error::query(format!("Unrecognized window alias {name}")).at(name.span);
            return Err(error.suggest(&name.name, self.level.windows.iter().map(|(known, _)| &known.name)));
        };
        if !window.partition_by.is_empty() {
            fail!(at window.span, "If a window has a window reference, it must not contain a PARTITION BY");
        }
        if !window.order_by.is_empty() && !base.order_by.is_empty() {
            fail!(at window.span, "Window specification cannot have an ORDER BY because the referenced window {name} has one");
        }
        if base.frame.is_some() && (window.frame.is_some() || !window.order_by.is_empty()) {
            fail!(at window.span, "Adding window frame or ORDER BY to the referenced window {name} is not allowed, because it has a window frame");
        }
        let order_by = [&base.order_by[..], &window.order_by].concat();
        let frame = base.frame.clone().or(window.frame.clone());
        Ok(ast::Window { base: None, partition_by: base.partition_by.clone(), order_by, frame, span: window.span })
    }

    pub(super) fn window_call(
        &mut self,
        name: &str,
        call: &ast::Call,
        window: &ast::Window,
        span: Span,
    ) -> Result<Expr> {
        let window = self.merged_window(window)?;
        let over = Over { ordered: !window.order_by.is_empty(), framed: window.frame.is_some() };
        let mut call = self.aggregate_call(name, call, Some(over))?;
        let mut partition_by = Vec::new();
        for key in self.operands(&window.partition_by)? {
            if key.ty().contains(&|ty| matches!(ty, Type::Json | Type::Float64)) {
                fail!(at key.span, "Partitioning by expressions of type {} is not allowed", key.ty());
            }
            partition_by.push(key.expr);
        }
        let mut order_by = Vec::new();
        for item in &window.order_by {
            order_by.push(sort_key(self.operand(&item.expr)?, item.direction, "ORDER BY")?);
        }
        let frame = window.frame.as_ref().map(|frame| self.frame(frame, &order_by)).transpose()?;
        // Columns are placed in the order made, and this one may use a subquery in the window's keys.
        call.output = call.output.twin();
        let output = call.output.clone();
        let node = Node::Window { partition_by, order_by, calls: vec![WindowCall { call, frame }] };
        if let Some(inner) = self.level.needed(node.exprs()).into_iter().find(|each| each.is_window()) {
            fail!(at inner.plan.span, "Analytic function cannot be an argument of another analytic function");
        }
        Ok(self.level.defer_call(output, node, span, same_window))
    }

    fn frame(&mut self, frame: &ast::Frame, order_by: &[SortExpr]) -> Result<Frame> {
        use FrameBound::*;
        let rank = |bound: &FrameBound| match bound {
            UnboundedPreceding => 0,
            Preceding(_) => 1,
            CurrentRow => 2,
            Following(_) => 3,
            UnboundedFollowing => 4,
        };
        match (&frame.start, &frame.end) {
            (UnboundedFollowing, _) => {
                fail!(at frame.span, "Starting window framing expression cannot be UNBOUNDED FOLLOWING")
            }
            (_, UnboundedPreceding) => {
                fail!(at frame.span, "Ending window framing expression cannot be UNBOUNDED PRECEDING")
            }
            (start, end) if rank(start) > rank(end) => {
                fail!(at frame.span, "A window frame cannot start after it ends")
            }
            (UnboundedPreceding, UnboundedFollowing) => {}
            _ if frame.range && order_by.is_empty() => {
                fail!(at frame.span, "A RANGE-based window without an ORDER BY clause must be UNBOUNDED in both directions")
            }
            _ => {}
        }
        let mut bound = |bound: &FrameBound| {
            Ok::<Bound, Error>(match bound {
                UnboundedPreceding => Bound::UnboundedPreceding,
                Preceding(offset) => Bound::Preceding(self.frame_offset(offset, frame.range, order_by)?),
                CurrentRow => Bound::CurrentRow,
                Following(offset) => Bound::Following(self.frame_offset(offset, frame.range, order_by)?),
                UnboundedFollowing => Bound::UnboundedFollowing,
            })
        };
        let units = if frame.range { FrameUnits::Range } else { FrameUnits::Rows };
        Ok(Frame { units, start: bound(&frame.start)?, end: bound(&frame.end)? })
    }

    fn frame_offset(&mut self, offset: &ast::Expr, range: bool, order_by: &[SortExpr]) -> Result<Value> {
        let ty = match order_by {
            _ if !range => &Type::Int64,
            [key] if key.expr.ty.is_number() => &key.expr.ty,
            [key] => {
                fail!(at offset.span, "ORDER BY key must be numeric in a RANGE-based window with OFFSET PRECEDING or OFFSET FOLLOWING boundaries, but has type {}", key.expr.ty)
            }
            _ => {
                fail!(at offset.span, "A RANGE-based window with OFFSET PRECEDING or OFFSET FOLLOWING boundaries must have exactly one ORDER BY key")
            }
        };
        let value = self.constant(offset, ty, "Window framing expression")?;
        let is_valid = match &value {
            Value::Int(offset) => *offset >= 0,
            Value::Float(offset) => *offset >= 0.0,
            Value::Numeric(offset) => *offset >= 0,
            Value::BigNumeric(offset) => !offset.is_negative(),
            _ => false,
        };
        if !is_valid {
            fail!(at offset.span, "Window frame offset for PRECEDING or FOLLOWING must be non-negative and not NULL");
        }
        Ok(value)
    }
}

fn same_window(ours: &Node, theirs: &Node) -> bool {
    let (
        Node::Window { partition_by, order_by, calls },
        Node::Window { partition_by: their_partition, order_by: their_order, calls: their_calls },
    ) = (ours, theirs)
    else {
        return false;
    };
    partition_by == their_partition
        && order_by == their_order
        && calls[0].frame == their_calls[0].frame
        && same_call(&calls[0].call, &their_calls[0].call)
        && !ours.exprs().into_iter().any(Expr::is_volatile)
}
