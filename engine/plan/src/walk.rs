//! The columns and expressions of each node, so that passes need not know every kind.

use crate::{AggregateCall, ApplyKind, JoinKind, Node, Plan, SharedId};
use hashbrown::{HashMap, HashSet};
use tabquery_expressions::{Column, ColumnId, Expr};

pub type ColumnSet = HashSet<ColumnId>;

/// Writes each visitor once for shared and once for mutable access.
macro_rules! visitors {
    ($exprs:ident, $defined:ident, $iter:ident $(, $mutable:tt)?) => {
        impl AggregateCall {
            pub fn $exprs(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                let sorts = self.modifiers.having.$iter().chain(self.modifiers.order_by.$iter());
                self.args.$iter().chain(sorts.map(|key| &$($mutable)? key.expr)).collect()
            }
        }

        impl Node {
            /// The expressions of this node, and not of its inputs.
            pub fn $exprs(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
                match self {
                    Node::Scan(scan) => scan.filters.$iter().collect(),
                    Node::Values { rows, .. } | Node::Union { branches: rows, .. } | Node::Recursive { branches: rows, .. } => {
                        rows.$iter().flatten().collect()
                    }
                    Node::Filter(terms)
                    | Node::Join { condition: terms, .. }
                    | Node::Limit { per: terms, .. }
                    | Node::Apply(ApplyKind::Lateral { condition: terms, .. }) => terms.$iter().collect(),
                    Node::Compute(columns) => columns.$iter().map(|(_, expr)| expr).collect(),
                    Node::Apply(ApplyKind::Scalar { value, .. }) => vec![value],
                    Node::Apply(ApplyKind::In { needle, item, .. }) => vec![needle, item],
                    Node::Unnest { array, condition, .. } => std::iter::once(array).chain(condition).collect(),
                    Node::Aggregate { keys, calls } => {
                        keys.$iter().map(|(_, expr)| expr).chain(calls.$iter().flat_map(AggregateCall::$exprs)).collect()
                    }
                    Node::Window { partition_by, order_by, calls } => {
                        let keys = partition_by.$iter().chain(order_by.$iter().map(|key| &$($mutable)? key.expr));
                        keys.chain(calls.$iter().flat_map(|each| each.call.$exprs())).collect()
                    }
                    Node::Top { per, keys, .. } => per.$iter().chain(keys.$iter().map(|key| &$($mutable)? key.expr)).collect(),
                    Node::Sort { keys, .. } => keys.$iter().map(|key| &$($mutable)? key.expr).collect(),
                    Node::Apply(ApplyKind::Exists { .. }) | Node::With { .. } | Node::Read { .. } | Node::Number(_) => Vec::new(),
                }
            }

            /// The columns that come into being at this node.
            pub fn $defined(&$($mutable)? self) -> Vec<&$($mutable)? Column> {
                match self {
                    Node::Scan(scan) => scan.columns.$iter().map(|each| &$($mutable)? each.column).collect(),
                    Node::Values { columns, .. } | Node::Union { columns, .. } | Node::Recursive { columns, .. } => {
                        columns.$iter().collect()
                    }
                    Node::Compute(columns) => columns.$iter().map(|(column, _)| column).collect(),
                    Node::Read { columns, .. } => columns.$iter().map(|(column, _)| column).collect(),
                    Node::Number(output)
                    | Node::Join { kind: JoinKind::Mark { mark: output, .. }, .. }
                    | Node::Apply(ApplyKind::Scalar { output, .. } | ApplyKind::Exists { output } | ApplyKind::In { output, .. }) => {
                        vec![output]
                    }
                    Node::Unnest { element, offset, .. } => std::iter::once(element).chain(offset).collect(),
                    Node::Aggregate { keys, calls } => {
                        let outputs = calls.$iter().map(|call| &$($mutable)? call.output);
                        keys.$iter().map(|(column, _)| column).chain(outputs).collect()
                    }
                    Node::Window { calls, .. } => calls.$iter().map(|each| &$($mutable)? each.call.output).collect(),
                    Node::Filter(_)
                    | Node::Join { .. }
                    | Node::Apply(ApplyKind::Lateral { .. })
                    | Node::Sort { .. }
                    | Node::Top { .. }
                    | Node::Limit { .. }
                    | Node::With { .. } => Vec::new(),
                }
            }
        }
    };
}

visitors!(exprs, defined, iter);
visitors!(exprs_mut, defined_mut, iter_mut, mut);

impl Node {
    /// Whether the columns of input number `input` are among this node's.
    pub fn passes(&self, input: usize) -> bool {
        match self {
            Node::Aggregate { .. } | Node::Union { .. } | Node::Recursive { .. } => false,
            Node::Join { kind: JoinKind::RightSemi | JoinKind::RightAnti, .. } | Node::With { .. } => input == 1,
            Node::Join { kind: JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full, .. }
            | Node::Apply(ApplyKind::Lateral { .. }) => true,
            _ => input == 0,
        }
    }
}

impl Plan {
    fn for_each_output(&self, visit: &mut dyn FnMut(&Column)) {
        let passed = self.inputs.iter().enumerate().filter(|(at, _)| self.node.passes(*at));
        passed.for_each(|(_, input)| input.for_each_output(visit));
        self.node.defined().into_iter().for_each(visit);
    }

    /// The columns that it gives: those passed on from its inputs, then its own.
    pub fn outputs(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.for_each_output(&mut |column| columns.push(column.clone()));
        columns
    }

    pub fn output_set(&self) -> ColumnSet {
        let mut set = ColumnSet::new();
        self.for_each_output(&mut |column| _ = set.insert(column.id));
        set
    }

    /// Visits every node, each before its inputs.
    pub fn visit<'a>(&'a self, visit: &mut dyn FnMut(&'a Plan)) {
        visit(self);
        self.inputs.iter().for_each(|input| input.visit(visit));
    }

    pub fn visit_mut(&mut self, visit: &mut dyn FnMut(&mut Plan)) {
        visit(self);
        self.inputs.iter_mut().for_each(|input| input.visit_mut(visit));
    }

    pub fn any(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        test(&self.node) || self.inputs.iter().any(|input| input.any(test))
    }

    /// How many nodes it has.
    pub fn size(&self) -> usize {
        1 + self.inputs.iter().map(Plan::size).sum::<usize>()
    }

    pub fn is_volatile(&self) -> bool {
        self.any(&|node| node.exprs().into_iter().any(Expr::is_volatile))
    }

    /// The columns that it uses and does not define, which makes it correlated.
    pub fn outer_columns(&self) -> Vec<Column> {
        let (mut defined, mut used) = (ColumnSet::new(), Vec::new());
        self.visit(&mut |plan| {
            defined.extend(plan.node.defined().into_iter().map(|column| column.id));
            used.extend(plan.node.exprs().into_iter().flat_map(Expr::columns));
        });
        used.retain(|column| defined.insert(column.id));
        used
    }

    /// Replaces uses of columns in every node.
    pub fn substitute(&mut self, replacement: &mut dyn FnMut(&Column) -> Option<Expr>) {
        self.visit_mut(&mut |plan| plan.node.exprs_mut().into_iter().for_each(|expr| expr.substitute(replacement)));
    }

    /// A copy that defines new columns, and the new column for each old one.
    pub fn duplicate(&self) -> (Plan, HashMap<ColumnId, Column>) {
        let (mut copy, mut columns, mut shared) = (self.clone(), HashMap::new(), HashMap::new());
        copy.visit_mut(&mut |plan| {
            for column in plan.node.defined_mut() {
                let old = std::mem::replace(column, column.twin());
                columns.insert(old.id, column.clone());
            }
            if let Node::With { id, .. } | Node::Recursive { id, .. } = &mut plan.node {
                let old = std::mem::replace(id, SharedId::unique());
                shared.insert(old, *id);
            }
        });
        copy.substitute(&mut |column| columns.get(&column.id).map(Column::expr));
        copy.visit_mut(&mut |plan| {
            if let Node::Read { id, columns: pairs, .. } = &mut plan.node
                && let Some(new_id) = shared.get(id)
            {
                *id = *new_id;
                pairs.iter_mut().for_each(|(_, read)| *read = columns.get(&read.id).unwrap_or(read).clone());
            }
        });
        (copy, columns)
    }
}

/// Whether `expr` uses no column outside `columns`.
pub fn uses_only(expr: &Expr, columns: &ColumnSet) -> bool {
    let mut within = true;
    expr.for_each_column(&mut |column| within &= columns.contains(&column.id));
    within
}

pub fn uses_any(expr: &Expr, columns: &ColumnSet) -> bool {
    let mut found = false;
    expr.for_each_column(&mut |column| found |= columns.contains(&column.id));
    found
}
