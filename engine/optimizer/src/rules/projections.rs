use super::Rule;
use hashbrown::HashMap;
use tabquery_expressions::{Column, ColumnId};
use tabquery_plan::{Node, Plan};

pub const MERGE_PROJECTIONS: Rule = Rule {
    name: "merge_projections",
    why: "A column that only renames another is that column.",
    required: false,
    apply: |query, _| {
        let mut sources = HashMap::new();
        remove_aliases(&mut query.plan, &mut sources);
        for column in &mut query.columns {
            column.id = sources.get(&column.id).map_or(column.id, |source| source.id);
        }
        Ok(!sources.is_empty())
    },
};

/// Inputs come first, so every use of a column is met after its definition.
fn remove_aliases(plan: &mut Plan, sources: &mut HashMap<ColumnId, Column>) {
    plan.inputs.iter_mut().for_each(|input| remove_aliases(input, sources));
    if !sources.is_empty() {
        plan.node
            .exprs_mut()
            .into_iter()
            .for_each(|expr| expr.substitute(&mut |column| sources.get(&column.id).map(Column::expr)));
    }
    match &mut plan.node {
        Node::Read { columns, .. } => {
            columns.iter_mut().for_each(|(_, read)| *read = sources.get(&read.id).unwrap_or(read).clone());
        }
        Node::Compute(columns) if columns.iter().any(|(_, expr)| expr.as_column().is_some()) => {
            // A copy of an outer query's column is not that column: a join above may pad it with NULL.
            let available = plan.inputs[0].output_set();
            columns.retain(|(alias, expr)| match expr.as_column() {
                Some(source) if available.contains(&source.id) && source.ty == alias.ty => {
                    sources.insert(alias.id, source.clone()).is_some()
                }
                _ => true,
            });
            if columns.is_empty() {
                *plan = plan.inputs[0].take();
            }
        }
        _ => {}
    }
}
