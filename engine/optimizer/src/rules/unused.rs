use super::Rule;
use hashbrown::HashMap;
use tabquery_expressions::{Column, ColumnId, Expr, ExprKind};
use tabquery_plan::{AggregateCall, ApplyKind, JoinKind, Node, Plan};
use tabquery_storage::Shape;

pub const PRUNE_COLUMNS: Rule = Rule {
    name: "prune_columns",
    why: "A column, or a field of one, that nothing uses is not read or computed.",
    required: false,
    apply: |query, _| {
        let mut pruner =
            Pruner { used: query.columns.iter().map(|column| (column.id, Shape::Whole)).collect(), changed: false };
        pruner.prune(&mut query.plan);
        Ok(pruner.changed)
    },
};

struct Pruner {
    /// What the nodes met so far use. Every use of a column is met before its definition.
    used: HashMap<ColumnId, Shape>,
    changed: bool,
}

impl Pruner {
    fn shape_of(&self, column: &Column) -> Option<Shape> {
        self.used.get(&column.id).cloned()
    }

    fn retain<T>(&mut self, items: &mut Vec<T>, column: impl Fn(&T) -> &Column) {
        let before = items.len();
        items.retain(|item| self.used.contains_key(&column(item).id));
        self.changed |= items.len() < before;
    }

    /// Notes that `shape` of the value of `expr` is used.
    fn need(&mut self, expr: &mut Expr, shape: &Shape) {
        let name = expr.as_call().map(|(name, _)| name.to_owned());
        let is_array = expr.args.first().is_some_and(|first| first.ty.element().is_some());
        let count = expr.args.len();
        if let ExprKind::Column(column) = &expr.kind {
            return self.used.entry(column.id).or_insert(Shape::OUTLINE).add(shape);
        }
        for (at, arg) in expr.args.iter_mut().enumerate().rev() {
            let part = match (&expr.kind, name.as_deref()) {
                (ExprKind::Field(index), _) => Some(Shape::within(*index, shape.clone())),
                (ExprKind::Struct, _) => shape.child(at).cloned(),
                (ExprKind::Array, _) => shape.child(0).cloned(),
                (ExprKind::Let(local), _) if at == 0 => self.shape_of(local),
                (ExprKind::Let(_) | ExprKind::Coalesce, _) => Some(shape.clone()),
                (ExprKind::Case, _) if at % 2 == 1 || at + 1 == count => Some(shape.clone()),
                (_, Some("ARRAY_LENGTH" | "IS NULL")) => Some(Shape::OUTLINE),
                (_, Some("OFFSET" | "ORDINAL" | "SAFE_OFFSET" | "SAFE_ORDINAL" | "[]")) if is_array && at == 0 => {
                    Some(Shape::within(0, shape.clone()))
                }
                _ => Some(Shape::Whole),
            };
            match part {
                Some(part) => self.need(arg, &part),
                None => *arg = Expr::null(arg.ty.clone()),
            }
        }
    }

    fn need_all(&mut self, exprs: Vec<&mut Expr>) {
        exprs.into_iter().for_each(|expr| self.need(expr, &Shape::Whole));
    }

    /// Notes that `expr` is used as far as `column`, which it defines, is.
    fn need_as(&mut self, expr: &mut Expr, column: &Column) {
        self.need(expr, &self.shape_of(column).unwrap_or(Shape::OUTLINE));
    }

    fn need_call(&mut self, call: &mut AggregateCall) {
        let shape = self.shape_of(&call.output).filter(|_| !call.modifiers.distinct).unwrap_or(Shape::Whole);
        let first = match call.function.name() {
            "ANY_VALUE" | "SINGLE_VALUE" => shape,
            "ARRAY_AGG" => shape.child(0).cloned().unwrap_or(Shape::OUTLINE),
            _ => Shape::Whole,
        };
        for (at, expr) in call.exprs_mut().into_iter().enumerate() {
            self.need(expr, if at == 0 { &first } else { &Shape::Whole });
        }
    }

    fn prune(&mut self, plan: &mut Plan) {
        match &mut plan.node {
            Node::Compute(columns) => self.retain(columns, |(column, _)| column),
            Node::Window { calls, .. } => self.retain(calls, |each| &each.call.output),
            _ => {}
        }
        let only_adds_columns = matches!(
            plan.node,
            Node::Compute(_)
                | Node::Window { .. }
                | Node::Join { kind: JoinKind::Mark { .. }, .. }
                | Node::Apply(ApplyKind::Scalar { .. } | ApplyKind::Exists { .. } | ApplyKind::In { .. })
        );
        if only_adds_columns && plan.node.defined().iter().all(|column| !self.used.contains_key(&column.id)) {
            (self.changed, *plan) = (true, plan.inputs[0].take());
            return self.prune(plan);
        }
        self.prune_node(&mut plan.node);
        // A subquery uses its input's columns, and the body of a WITH its definition's.
        plan.inputs.iter_mut().rev().for_each(|input| self.prune(input));
    }

    fn prune_node(&mut self, node: &mut Node) {
        match node {
            Node::Scan(scan) => {
                self.need_all(scan.filters.iter_mut().collect());
                self.retain(&mut scan.columns, |each| &each.column);
                scan.columns
                    .iter_mut()
                    .for_each(|each| each.shape = self.shape_of(&each.column).unwrap_or(Shape::Whole));
            }
            Node::Compute(columns) => columns.iter_mut().for_each(|(column, expr)| self.need_as(expr, column)),
            Node::Apply(ApplyKind::Scalar { output, value }) => self.need_as(value, output),
            Node::Values { columns, rows } | Node::Union { columns, branches: rows } => {
                for row in rows {
                    let mut columns = columns.iter();
                    row.retain_mut(|expr| {
                        columns
                            .next()
                            .and_then(|column| self.shape_of(column))
                            .map(|shape| self.need(expr, &shape))
                            .is_some()
                    });
                }
                self.retain(columns, |column| column);
            }
            Node::Read { columns, .. } => {
                self.retain(columns, |(own, _)| own);
                columns.iter().for_each(|(own, read)| self.need_as(&mut read.expr(), own));
            }
            Node::Unnest { array, element, condition, .. } => {
                self.need_all(condition.iter_mut().collect());
                self.need(array, &self.shape_of(element).map_or(Shape::OUTLINE, |shape| Shape::within(0, shape)));
            }
            Node::Aggregate { keys, calls } => {
                self.retain(calls, |call| &call.output);
                calls.iter_mut().for_each(|call| self.need_call(call));
                self.need_all(keys.iter_mut().map(|(_, expr)| expr).collect());
            }
            _ => self.need_all(node.exprs_mut()),
        }
    }
}
