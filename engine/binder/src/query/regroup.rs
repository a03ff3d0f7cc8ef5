//! Moves an expression from before a GROUP BY or DISTINCT to after it, where only the keys are left.

use crate::deferred::{Level, equivalent, fingerprint};
use hashbrown::HashMap;
use tabquery_columns::{Error, Span};
use tabquery_expressions::{Column, ColumnId, Expr, ExprKind};
use tabquery_plan::ColumnSet;
use tabquery_syntax::ast;

#[derive(Default)]
pub(crate) struct Keys {
    columns: Vec<(Column, Expr)>,
    /// The expressions that mean a key, and which one. A literal means none, or `GROUP BY 1` would capture every 1.
    /// They are found by [`fingerprint`].
    spellings: HashMap<u64, Vec<(Expr, usize)>>,
    /// Whether some grouping set leaves a key out.
    pub may_be_absent: bool,
}

impl Keys {
    /// The position of the key `expr`, which is added if it is new.
    pub fn add(&mut self, name: &str, expr: Expr, level: &Level) -> usize {
        let definition = level.definition(&expr).clone();
        let known = self.position(&expr).or_else(|| self.position(&definition));
        let position = known.unwrap_or(self.columns.len());
        if known.is_none() {
            self.columns.push((Column::new(name, expr.ty.clone()), expr.clone()));
        }
        for spelling in [expr, definition] {
            if spelling.as_literal().is_none() && !spelling.is_volatile() && self.position(&spelling).is_none() {
                self.spellings.entry(fingerprint(&spelling)).or_default().push((spelling, position));
            }
        }
        position
    }

    pub fn position(&self, expr: &Expr) -> Option<usize> {
        let alike = self.spellings.get(&fingerprint(expr))?;
        alike.iter().find(|(spelling, _)| equivalent(spelling, expr)).map(|(_, position)| *position)
    }

    pub fn output(&self, position: usize) -> Expr {
        self.columns[position].0.expr()
    }

    pub fn into_columns(self) -> Vec<(Column, Expr)> {
        self.columns
    }
}

pub(super) struct Regrouping<'a> {
    keys: &'a Keys,
    /// The columns from before.
    lost: ColumnSet,
    /// The waiting nodes that have been moved, which leaves the originals for any aggregate that needs them.
    moved: HashMap<ColumnId, Column>,
    /// Whether a key that is more than a column or a field is out of use.
    paths_only: bool,
}

/// A column that an expression uses and grouping has removed.
pub(super) struct Lost(Column);

impl Regrouping<'_> {
    pub fn new(keys: &Keys, lost: ColumnSet) -> Regrouping<'_> {
        Regrouping { keys, lost, moved: HashMap::new(), paths_only: false }
    }

    pub fn is_key(&self, expr: &Expr) -> bool {
        self.keys.position(expr).is_some()
    }

    pub fn apply(&mut self, expr: &mut Expr, level: &mut Level) -> Result<(), Lost> {
        match self.keys.position(expr) {
            Some(position) if is_path(expr) => *expr = self.keys.output(position),
            Some(position) if !self.paths_only => {
                // With `ROLLUP(a, a + 1)`, the expression `a + 1` is computed from the key `a`, and NULL where that is.
                self.paths_only = true;
                let is_computed = self.keys.may_be_absent && self.apply(expr, level).is_ok();
                self.paths_only = false;
                if !is_computed {
                    *expr = self.keys.output(position);
                }
            }
            _ => match expr.as_column() {
                Some(column) => *expr = self.column(column, level)?.expr(),
                None => expr.args.iter_mut().try_for_each(|arg| self.apply(arg, level))?,
            },
        }
        Ok(())
    }

    fn column(&mut self, column: &Column, level: &mut Level) -> Result<Column, Lost> {
        if self.lost.contains(&column.id) {
            return Err(Lost(column.clone()));
        }
        if let Some(moved) = self.moved.get(&column.id) {
            return Ok(moved.clone());
        }
        let Some(deferred) = level.deferred.get(&column.id).filter(|each| !each.is_aggregate()) else {
            return Ok(column.clone());
        };
        let (mut plan, mut outcome) = (deferred.plan.clone(), Ok(()));
        plan.visit_mut(&mut |plan| {
            if outcome.is_ok() {
                outcome = plan.node.exprs_mut().into_iter().try_for_each(|expr| self.apply(expr, level));
            }
        });
        outcome?;
        let (plan, twins) = plan.duplicate();
        let moved = twins[&column.id].clone();
        level.defer(moved.clone(), plan);
        self.moved.insert(column.id, moved.clone());
        Ok(moved)
    }
}

impl Lost {
    pub fn ungrouped(&self, clause: &str, source: Option<&ast::Expr>, span: Span) -> Error {
        let (name, span) = self.mention(source, span);
        Error::query(format!("{clause} expression references {name} which is neither grouped nor aggregated")).at(span)
    }

    pub fn hidden_by_distinct(&self, source: &ast::Expr) -> Error {
        let (name, span) = self.mention(Some(source), source.span);
        Error::query(format!("ORDER BY clause expression references {name} which is not visible after SELECT DISTINCT"))
            .at(span)
    }

    /// How and where `source` names the column, outside any aggregate.
    fn mention(&self, source: Option<&ast::Expr>, fallback: Span) -> (String, Span) {
        let mut open: Vec<&ast::Expr> = source.into_iter().collect();
        let mut first_name = None;
        while let Some(expr) = open.pop() {
            match &expr.kind {
                ast::ExprKind::Path(path) if path.parts.iter().any(|part| part.is(&self.0.name)) => {
                    return describe(path);
                }
                ast::ExprKind::Path(path) => first_name = first_name.or(Some(path)),
                ast::ExprKind::Call(call)
                    if call.over.is_none() && tabquery_aggregates::kind_of(&call.name.to_string()).is_some() => {}
                _ => open.extend(expr.children().into_iter().rev()),
            }
        }
        first_name.filter(|_| self.0.name.is_empty()).map_or((format!("column {}", self.0.name), fallback), describe)
    }
}

pub(super) fn is_path(expr: &Expr) -> bool {
    !expr.any(&mut |part| !matches!(part.kind, ExprKind::Column(_) | ExprKind::Field(_)))
}

fn describe(path: &ast::Path) -> (String, Span) {
    (if path.parts.len() == 1 { format!("column {path}") } else { path.to_string() }, path.span)
}
