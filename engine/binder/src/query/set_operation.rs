//! UNION, INTERSECT and EXCEPT, by position or by name, and the UNION that makes a CTE recursive.

use super::with::Shared;
use crate::Binder;
use crate::expr::not;
use crate::items::Items;
use crate::limits::check_column_count;
use crate::operand::{Operand, supertype, type_list};
use crate::scope::{Item, Names, Relation};
use std::mem;
use tabquery_columns::{Result, Span, fail};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{JoinKind, MAX_DEPTH, Node, Plan, SharedId, too_complex};
use tabquery_syntax::ast::{self, NameMatching, SetKind};

pub(super) type Input = (Relation, Span);

fn title(operator: &ast::SetOperator) -> String {
    let kind = match operator.kind {
        SetKind::Union => "UNION",
        SetKind::Intersect => "INTERSECT",
        SetKind::Except => "EXCEPT",
    };
    format!("{kind} {}", if operator.distinct { "DISTINCT" } else { "ALL" })
}

impl Binder<'_> {
    /// `recursive` is the position of the CTE that the last query may refer to.
    pub(super) fn set_operation(
        &mut self,
        operator: &ast::SetOperator,
        queries: &[ast::Query],
        recursive: Option<usize>,
    ) -> Result<Relation> {
        let recursive = recursive.filter(|_| operator.kind == SetKind::Union);
        let (base, last) = queries.split_at(queries.len() - usize::from(recursive.is_some()));
        let mut inputs = self.set_inputs(base)?;
        if let (Some(position), [term]) = (recursive, last) {
            let is_value = inputs[0].0.names.value.is_some();
            let (columns, _) = self.matched_columns(operator, &inputs)?;
            let id = SharedId::unique();
            let (step, recurses) =
                self.recursive_term(term, position, Shared { id, columns: columns.clone(), is_value })?;
            if recurses {
                return self.recursive_union(operator, inputs, (step, term.span), Shared { id, columns, is_value });
            }
            inputs.push((step, term.span));
        }
        self.combine(operator, inputs)
    }

    pub(super) fn set_inputs(&mut self, queries: &[ast::Query]) -> Result<Vec<Input>> {
        queries.iter().map(|query| Ok((self.query(query)?, query.span))).collect()
    }

    pub(super) fn combine(&mut self, operator: &ast::SetOperator, inputs: Vec<Input>) -> Result<Relation> {
        if operator.kind != SetKind::Union && !operator.distinct {
            fail!(at operator.span, "{} is not supported; write DISTINCT in place of ALL", title(operator));
        }
        if operator.kind != SetKind::Union && inputs.len() > MAX_DEPTH {
            return Err(too_complex());
        }
        let is_value = inputs[0].0.names.value.is_some();
        let (mut columns, mut branches) = self.matched_columns(operator, &inputs)?;
        let mut plans: Vec<Plan> = inputs.into_iter().map(|(input, _)| input.plan).collect();
        let (mut plan, values) = if operator.kind == SetKind::Union {
            let values = columns.iter().map(Column::expr).collect();
            let union = Node::Union { columns: columns.clone(), branches: mem::take(&mut branches) };
            (Plan::new(union, mem::take(&mut plans)).at(operator.span), values)
        } else {
            (plans.remove(0), branches.remove(0))
        };
        if operator.distinct {
            columns = columns.iter().map(Column::twin).collect();
            plan = plan
                .then(Node::Aggregate { keys: columns.iter().cloned().zip(values).collect(), calls: Vec::new() })
                .at(operator.span);
        }
        for (other, values) in plans.into_iter().zip(branches) {
            let same =
                |(column, value): (&Column, Expr)| not(Expr::call("IS DISTINCT FROM", vec![column.expr(), value])?);
            let condition = columns.iter().zip(values).map(same).collect::<Result<_>>()?;
            let kind = if operator.kind == SetKind::Intersect { JoinKind::Semi } else { JoinKind::Anti };
            plan = plan.join(kind, other, condition).at(operator.span);
        }
        Ok(Relation::new(plan, Names::of_outputs(columns.iter().map(Item::of).collect(), is_value)))
    }

    /// The result's columns, and how each input computes them.
    fn matched_columns(
        &mut self,
        operator: &ast::SetOperator,
        inputs: &[Input],
    ) -> Result<(Vec<Column>, Vec<Vec<Expr>>)> {
        let names = output_names(operator, inputs)?;
        check_column_count(names.len())?;
        self.budget.spend(names.len().saturating_mul(inputs.len()))?;
        let rows = inputs.iter().enumerate().map(|(index, input)| aligned(operator, &names, input, index));
        let rows: Vec<Vec<Operand>> = rows.collect::<Result<_>>()?;
        let mut columns = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let values = || rows.iter().map(|row| &row[index]);
            let (number, title) = (index + 1, title(operator));
            match supertype(values()) {
                Some(ty) if ty.is_groupable() || !operator.distinct => columns.push(Column::new(name, ty)),
                Some(ty) => {
                    fail!(at operator.span, "Column {number} in {title} has type that does not support set operation comparisons: {ty}")
                }
                None => {
                    fail!(at inputs[inputs.len().min(2) - 1].1, "Column {number} in {title} has incompatible types: {}", type_list(values()))
                }
            }
        }
        let types: Vec<_> = columns.iter().map(|column| column.ty.clone()).collect();
        Ok((columns, rows.into_iter().map(|row| self.coerce_each(row, &types)).collect::<Result<_>>()?))
    }

    /// The terms before the last decide the columns, and the last has to fit them.
    fn recursive_union(
        &mut self,
        operator: &ast::SetOperator,
        base: Vec<Input>,
        step: Input,
        shared: Shared,
    ) -> Result<Relation> {
        if operator.distinct {
            fail!(at operator.span, "UNION DISTINCT is not allowed in a recursive query; write UNION ALL");
        }
        let Shared { id, columns, is_value } = shared;
        let names: Vec<String> = columns.iter().map(|column| column.name.to_string()).collect();
        let mut step_values = Vec::new();
        for (index, (value, column)) in
            aligned(operator, &names, &step, base.len())?.into_iter().zip(&columns).enumerate()
        {
            if !value.coerces_to(&column.ty) {
                fail!(at step.1, "Cannot coerce column {} of recursive term ({}) to column type in non-recursive term ({})", index + 1, value.ty(), column.ty);
            }
            step_values.push(self.coerce(value, &column.ty)?);
        }
        let (base_columns, branches) = self.matched_columns(operator, &base)?;
        let base_values = base_columns.iter().map(Column::expr).collect();
        let base = Plan::new(
            Node::Union { columns: base_columns, branches },
            base.into_iter().map(|(input, _)| input.plan).collect(),
        );
        let names = Names::of_outputs(columns.iter().map(Item::of).collect(), is_value);
        let node = Node::Recursive { id, columns, branches: vec![base_values, step_values] };
        Ok(Relation::new(Plan::new(node, vec![base, step.0.plan]).at(operator.span), names))
    }
}

fn output_names(operator: &ast::SetOperator, inputs: &[Input]) -> Result<Vec<String>> {
    let lists: Vec<Vec<Item>> = inputs.iter().map(|(input, _)| input.names.outputs()).collect();
    let names_of = |items: &[Item]| items.iter().map(|item| item.name.to_string()).collect::<Vec<_>>();
    let Some(ast::ByName { mode, columns: listed }) = &operator.by_name else { return Ok(names_of(&lists[0])) };
    let has = |list: &[Item], name: &str| list.iter().any(|item| item.is(name));
    if let Some((_, span)) = inputs.iter().find(|(input, _)| input.names.value.is_some()) {
        fail!(at * span, "Value table type not allowed in set operations when BY NAME or CORRESPONDING is used");
    }
    for (index, name) in listed.iter().enumerate() {
        if listed[..index].iter().any(|earlier| earlier.is(&name.name)) {
            fail!(at name.span, "Duplicate column name {name} in the column list of the set operation");
        }
        let required = if *mode == NameMatching::Left { &lists[..1] } else { &lists[..] };
        let count = required.iter().filter(|list| has(list, &name.name)).count();
        if count == 0 || (count < required.len() && *mode != NameMatching::Full) {
            fail!(at name.span, "The identifier {name} from the column list does not appear in each input that must have it");
        }
    }
    if !listed.is_empty() {
        return Ok(listed.iter().map(|name| name.name.clone()).collect());
    }
    if let Some(index) = lists.iter().position(|list| has(list, "")) {
        fail!(at inputs[index].1, "Anonymous columns are not allowed in set operations when BY NAME or CORRESPONDING is used");
    }
    let mut kept = lists[0].clone();
    for (list, (_, span)) in lists.iter().zip(inputs).skip(1) {
        match mode {
            NameMatching::Strict => {}
            NameMatching::Inner => kept.retain(|item| has(list, &item.name)),
            NameMatching::Full => {
                kept.extend(list.iter().filter(|item| !has(&kept, &item.name)).cloned().collect::<Vec<_>>())
            }
            NameMatching::Left if list.iter().any(|item| has(&kept, &item.name)) => {}
            NameMatching::Left => kept.clear(),
        }
        check_column_count(kept.len())?;
        if kept.is_empty() {
            fail!(
                at * span,
                "Queries of the set operation using BY NAME or CORRESPONDING do not have any columns in common"
            );
        }
    }
    Ok(names_of(&kept))
}

/// The value that input number `index` has for each of the result's columns.
fn aligned(operator: &ast::SetOperator, names: &[String], (input, span): &Input, index: usize) -> Result<Vec<Operand>> {
    let items = Items::from(input.names.outputs());
    let Some(by_name) = &operator.by_name else {
        if items.len() != names.len() {
            let columns = |count: usize| format!("{count} column{}", if count == 1 { "" } else { "s" });
            let (title, first, own) = (title(operator), columns(names.len()), columns(items.len()));
            fail!(
                at * span,
                "Queries in {title} have mismatched column count; query 1 has {first}, query {} has {own}",
                index + 1
            );
        }
        return Ok(items.iter().map(|item| item.operand(*span)).collect());
    };
    let mut values = Vec::new();
    let mut found = 0;
    for name in names {
        let position = items.position_of(&ast::Ident { name: name.clone(), span: *span })?;
        found += usize::from(position.is_some());
        values.push(position.map_or(Operand::null(*span), |at| items[at].operand(*span)));
    }
    if by_name.mode == NameMatching::Strict && (found != names.len() || found != items.len()) {
        let own: Vec<&str> = items.iter().map(|item| &*item.name).collect();
        fail!(
            at * span,
            "BY NAME and STRICT CORRESPONDING require all input queries to have identical column names; expected [{}], but query {} has [{}]",
            names.join(", "),
            index + 1,
            own.join(", ")
        );
    }
    Ok(values)
}
