//! Plans as text: a title and details for each node, and a drawn tree.

use crate::{AggregateCall, ApplyKind, JoinKind, Node, Plan, SortExpr};
use std::fmt::{self, Display, Formatter};
use tabquery_expressions::{Column, Expr};

fn listed<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

/// `label` and `text`, or nothing if there is no text.
fn clause(label: &str, text: String) -> Option<String> {
    (!text.is_empty()).then(|| format!("{label}{text}"))
}

fn terms(label: &str, terms: &[Expr]) -> Option<String> {
    (!terms.is_empty()).then(|| format!("{label}{}", Expr::and(terms.to_vec())))
}

fn named((column, expr): &(Column, Expr)) -> String {
    let text = expr.to_string();
    if column.name.is_empty() || *column.name == text { text } else { format!("{text} AS {}", column.name) }
}

impl Display for SortExpr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let suffix = match (self.direction.descending, self.direction.nulls_first) {
            (false, true) => "",
            (false, false) => " NULLS LAST",
            (true, false) => " DESC",
            (true, true) => " DESC NULLS FIRST",
        };
        write!(out, "{}{suffix}", self.expr)
    }
}

impl Display for AggregateCall {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (name, modifiers) = (self.function.name(), &self.modifiers);
        let parts = [
            modifiers.distinct.then(|| "DISTINCT".to_owned()),
            clause("", listed(&self.args, Expr::to_string)).or((name == "COUNT").then(|| "*".to_owned())),
            modifiers.ignore_nulls.map(|ignore| format!("{} NULLS", if ignore { "IGNORE" } else { "RESPECT" })),
            modifiers
                .having
                .as_ref()
                .map(|key| format!("HAVING {} {}", if key.direction.descending { "MAX" } else { "MIN" }, key.expr)),
            clause("ORDER BY ", listed(&modifiers.order_by, SortExpr::to_string)),
            modifiers.limit.map(|limit| format!("LIMIT {limit}")),
        ];
        write!(out, "{name}({})", parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

impl Node {
    pub fn title(&self) -> &'static str {
        match self {
            Node::Scan(_) => "Scan",
            Node::Values { .. } => "Values",
            Node::Filter(_) => "Filter",
            Node::Compute(_) => "Compute",
            Node::Join { kind: JoinKind::Inner, condition } if condition.is_empty() => "Cross join",
            Node::Join { kind, .. } => match kind {
                JoinKind::Inner => "Inner join",
                JoinKind::Left => "Left join",
                JoinKind::Right => "Right join",
                JoinKind::Full => "Full join",
                JoinKind::Semi => "Semi join",
                JoinKind::Anti => "Anti join",
                JoinKind::RightSemi => "Right semi join",
                JoinKind::RightAnti => "Right anti join",
                JoinKind::Mark { .. } => "Mark join",
            },
            Node::Apply(_) => "Apply",
            Node::Unnest { outer: true, .. } => "Left unnest",
            Node::Unnest { .. } => "Unnest",
            Node::Aggregate { .. } => "Aggregate",
            Node::Window { .. } => "Window",
            Node::Sort { .. } => "Sort",
            Node::Top { .. } => "Top",
            Node::Limit { .. } => "Limit",
            Node::Union { .. } => "Union",
            Node::With { .. } => "With",
            Node::Read { .. } => "Read",
            Node::Recursive { .. } => "Recursive",
            Node::Number(_) => "Number",
        }
    }

    /// Short phrases that say what this node does.
    pub fn details(&self) -> Vec<String> {
        let details = match self {
            Node::Scan(scan) => vec![
                Some(scan.name.clone()),
                Some(format!("({})", listed(&scan.columns, |each| each.column.name.to_string()))),
                terms("WHERE ", &scan.filters),
            ],
            Node::Values { rows, .. } => {
                vec![Some(format!("{} row{}", rows.len(), if rows.len() == 1 { "" } else { "s" }))]
            }
            Node::Filter(all) => vec![terms("", all)],
            Node::Compute(columns) => vec![Some(listed(columns, named))],
            Node::Join { condition, .. } | Node::Apply(ApplyKind::Lateral { condition, .. }) => {
                vec![terms("ON ", condition)]
            }
            Node::Apply(ApplyKind::Scalar { value, .. }) => vec![Some(value.to_string())],
            Node::Apply(ApplyKind::Exists { .. }) => vec![Some("EXISTS".to_owned())],
            Node::Apply(ApplyKind::In { needle, item, .. }) => vec![Some(format!("{needle} IN {item}"))],
            Node::Unnest { array, element, condition, .. } => {
                vec![Some(named(&(element.clone(), array.clone()))), terms("ON ", condition)]
            }
            Node::Aggregate { keys, calls } => vec![
                clause("", listed(calls, AggregateCall::to_string)),
                clause("GROUP BY ", listed(keys, |(_, expr)| expr.to_string())),
            ],
            Node::Window { partition_by, order_by, calls } => vec![
                Some(listed(calls, |each| each.call.to_string())),
                clause("PARTITION BY ", listed(partition_by, Expr::to_string)),
                clause("ORDER BY ", listed(order_by, SortExpr::to_string)),
            ],
            Node::Sort { keys, keep, .. } => {
                vec![Some(listed(keys, SortExpr::to_string)), keep.map(|keep| format!("keep {keep}"))]
            }
            Node::Top { per, keys, count, with_ties } => vec![
                Some(format!("{count}{}", if *with_ties { " with ties" } else { "" })),
                clause("by ", listed(keys, SortExpr::to_string)),
                clause("per ", listed(per, Expr::to_string)),
            ],
            Node::Limit { count, offset, per } => vec![
                Some(count.to_string()),
                (*offset > 0).then(|| format!("offset {offset}")),
                clause("per ", listed(per, Expr::to_string)),
            ],
            Node::With { name, .. } | Node::Read { name, .. } => vec![Some(name.clone())],
            Node::Union { .. } | Node::Recursive { .. } | Node::Number(_) => Vec::new(),
        };
        details.into_iter().flatten().collect()
    }
}

fn draw(plan: &Plan, indent: &str, out: &mut Formatter<'_>) -> fmt::Result {
    out.write_str(plan.node.title())?;
    plan.node.details().iter().try_for_each(|detail| write!(out, " {detail}"))?;
    for (at, input) in plan.inputs.iter().enumerate() {
        let (branch, below) = if at + 1 == plan.inputs.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        write!(out, "\n{indent}{branch}")?;
        draw(input, &format!("{indent}{below}"), out)?;
    }
    Ok(())
}

impl Display for Plan {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        draw(self, "", out)
    }
}
