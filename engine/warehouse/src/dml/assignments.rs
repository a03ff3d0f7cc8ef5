//! The list after SET, as a new value for each column that it touches.

use super::{Target, insert};
use crate::session::Session;
use std::collections::BTreeMap;
use tabquery_binder::{Binder, Relation};
use tabquery_columns::{Field, Result, fail};
use tabquery_expressions::{Expr, ExprKind};
use tabquery_syntax::ast::{self, Assignment};

/// The positions of a column and of the fields within it, and the value for that place.
type Item = (Vec<usize>, Expr);

/// `old`, with the `items` whose first `depth` steps lead to it put in place. A NULL struct gains NULL fields.
fn rebuilt(old: Expr, items: &[&Item], depth: usize) -> Result<Expr> {
    match items {
        [] => return Ok(old),
        [(steps, value)] if steps.len() == depth => return Ok(value.clone()),
        _ => {}
    }
    let field = |at: usize| {
        let inside: Vec<&Item> = items.iter().copied().filter(|(steps, _)| steps[depth] == at).collect();
        rebuilt(old.clone().field(at), &inside, depth + 1)
    };
    let fields = (0..old.ty.fields().len()).map(field).collect::<Result<_>>()?;
    Ok(Expr::new(ExprKind::Struct, fields, old.ty))
}

impl Session {
    pub(super) fn assignments(
        &self,
        binder: &mut Binder,
        target: &Target,
        rows: &mut Relation,
        list: &[Assignment],
    ) -> Result<BTreeMap<usize, Expr>> {
        let mut items: Vec<Item> = Vec::new();
        for Assignment { path, value } in list {
            let parts = &path.parts[usize::from(path.parts.len() > 1 && path.first().is(&target.alias))..];
            let mut steps = insert::positions_of(&parts[..1], &target.columns, &target.table)?;
            let column = &target.columns[steps[0]];
            let mut ty = &column.ty;
            for name in &parts[1..] {
                let Some(at) = ty.fields().iter().position(|field| name.is(&field.name)) else {
                    fail!(at name.span, "Field name {name} does not exist in {ty}");
                };
                steps.push(at);
                ty = &ty.fields()[at].ty;
            }
            if items.iter().any(|(other, _)| other.starts_with(&steps) || steps.starts_with(other)) {
                fail!(at path.span, "Update item {path} assigned more than once, or overlaps with another");
            }
            let value = match value.kind {
                ast::ExprKind::Default if steps.len() == 1 => self.default_of(column)?,
                _ => {
                    binder.bind_value(rows, value, Some(&Field::new(path.to_string(), ty.clone())), "UPDATE clause")?
                }
            };
            items.push((steps, value));
        }
        let mut by_column: BTreeMap<usize, Vec<&Item>> = BTreeMap::new();
        items.iter().for_each(|item| by_column.entry(item.0[0]).or_default().push(item));
        by_column.into_iter().map(|(at, items)| Ok((at, rebuilt(target.old[at].expr(), &items, 1)?))).collect()
    }
}
