//! Joins. The right side may use the left's columns only if it is an array or a table function.

use super::unnest::ArrayScan;
use crate::Binder;
use crate::operand::supertype;
use crate::scope::{Item, Names, Relation};
use std::rc::Rc;
use tabquery_columns::{Error, Result, Span, Type, fail};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_plan::{ApplyKind, JoinKind, Node, Plan};
use tabquery_syntax::ast::{self, JoinCondition};

/// What a join's condition comes to.
struct Matching {
    names: Names,
    terms: Vec<Expr>,
    /// The columns of a FULL JOIN's USING list, which come from either side.
    merged: Vec<(Column, Expr)>,
}

impl Binder<'_> {
    pub(crate) fn join(&mut self, left: Relation, join: &ast::Join) -> Result<Relation> {
        let kind = match join.kind {
            ast::JoinKind::Comma | ast::JoinKind::Cross | ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
        };
        let unconditional = join.condition == JoinCondition::None;
        let right = match self.within(&left.names, |binder| binder.array_scan(&join.right))? {
            Some(scan) => {
                let correlated = self.level.reaches(&scan.array, &left.plan.output_set());
                if matches!(kind, JoinKind::Inner | JoinKind::Left) && (correlated || unconditional) {
                    return self.join_array(left, scan, kind == JoinKind::Left, join);
                }
                self.scan_alone(scan)?
            }
            None if matches!(join.right.kind, ast::TableKind::Function(_)) => {
                self.within(&left.names, |binder| binder.bind_table(&join.right))?
            }
            None => self.bind_table(&join.right)?,
        };
        if unconditional
            && !matches!(join.kind, ast::JoinKind::Comma | ast::JoinKind::Cross)
            && !is_correlated(&right.plan, &left.plan)
        {
            let name = if kind == JoinKind::Inner { "INNER" } else { "An outer" };
            fail!(at join.span, "{name} JOIN must have an immediately following ON or USING clause");
        }
        self.bind_join(left, kind, right, &join.condition, join.span)
    }

    /// Joins two tables that are bound already, as UPDATE and MERGE do.
    pub fn bind_join(
        &mut self,
        left: Relation,
        kind: JoinKind,
        right: Relation,
        condition: &JoinCondition,
        span: Span,
    ) -> Result<Relation> {
        let Matching { names, terms, merged } = self.matching(&left.names, &right.names, &kind, condition, span)?;
        let plan = self.join_plans(left.plan, kind, right.plan, terms, span)?;
        Ok(Relation::new(plan.compute(merged), names))
    }

    fn join_array(&mut self, left: Relation, scan: ArrayScan, outer: bool, join: &ast::Join) -> Result<Relation> {
        let kind = if outer { JoinKind::Left } else { JoinKind::Inner };
        let Matching { names, terms, .. } =
            self.matching(&left.names, &scan.names, &kind, &join.condition, join.span)?;
        let plan = if !outer {
            let elements = self.unnest(left.plan, scan, false, Vec::new())?;
            self.attach(elements, &terms)?.filter(terms)
        } else if self.level.needed(&terms).is_empty() {
            self.unnest(left.plan, scan, true, terms)?
        } else {
            let elements = self.scan_alone(scan)?.plan;
            lateral(left.plan, self.attach(elements, &terms)?.filter(terms), true).at(join.span)
        };
        Ok(Relation::new(plan, names))
    }

    fn join_plans(
        &mut self,
        mut left: Plan,
        kind: JoinKind,
        mut right: Plan,
        terms: Vec<Expr>,
        span: Span,
    ) -> Result<Plan> {
        if is_correlated(&right, &left) {
            if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
                fail!(at span, "The right side of a RIGHT or FULL JOIN cannot use the columns of its left side");
            }
            return Ok(lateral(left, self.attach(right, &terms)?.filter(terms), kind == JoinKind::Left).at(span));
        }
        // A subquery in the condition is computed on the one side that it uses, if there is only one.
        let subqueries: Vec<Expr> = self.level.needed(&terms).iter().map(|each| each.output.expr()).collect();
        for subquery in &subqueries {
            if !self.level.reaches(subquery, &left.output_set()) {
                right = self.attach(right, [subquery])?;
            } else if !self.level.reaches(subquery, &right.output_set()) {
                left = self.attach(left, [subquery])?;
            }
            self.budget.depths.check(&left).and(self.budget.depths.check(&right))?;
        }
        let (ready, waiting): (Vec<Expr>, Vec<Expr>) =
            terms.into_iter().partition(|term| self.level.needed([term]).is_empty());
        Ok(match kind {
            _ if waiting.is_empty() => left.join(kind, right, ready).at(span),
            JoinKind::Inner => self.attach(left.join(kind, right, ready).at(span), &waiting)?.filter(waiting),
            JoinKind::Left => lateral(left, self.attach(right.filter(ready), &waiting)?.filter(waiting), true).at(span),
            JoinKind::Right => {
                lateral(right, self.attach(left.filter(ready), &waiting)?.filter(waiting), true).at(span)
            }
            _ => {
                return Err(
                    Error::unsupported("a subquery that uses both sides in the condition of a FULL JOIN").at(span)
                );
            }
        })
    }

    fn matching(
        &mut self,
        left: &Names,
        right: &Names,
        kind: &JoinKind,
        condition: &JoinCondition,
        span: Span,
    ) -> Result<Matching> {
        let (mut left, mut right) = (left.clone(), right.clone());
        self.budget.spend((left.columns.len() + right.columns.len()) / 8)?;
        let mut matching = Matching { names: Names::default(), terms: Vec::new(), merged: Vec::new() };
        if let JoinCondition::Using(list) = condition {
            for name in list {
                let sides = [take_column(&mut left, name, "left")?, take_column(&mut right, name, "right")?];
                self.using(name, sides, kind, &mut matching)?;
            }
        }
        matching.names.append(&left, span)?;
        matching.names.append(&right, span)?;
        if let JoinCondition::On(condition) = condition {
            let names = Rc::new(matching.names);
            let operand = self.within(&names, |binder| binder.row_wise(condition, "JOIN ON clause"))?;
            matching.terms = self.require(operand, &Type::Bool, "JOIN ON clause")?.into_conjuncts();
            matching.names = Rc::unwrap_or_clone(names);
        }
        Ok(matching)
    }

    fn using(&mut self, name: &ast::Ident, sides: [Item; 2], kind: &JoinKind, matching: &mut Matching) -> Result<()> {
        let operands = sides.each_ref().map(|side| side.opaque().operand(name.span));
        let Some(ty) = supertype(&operands).filter(Type::has_equality) else {
            let [left, right] = operands.each_ref().map(|side| side.ty());
            fail!(at name.span, "Column {name} in USING has incompatible types on either side of the join: {left} and {right}")
        };
        let values = self.coerce_all(operands.into(), &ty)?;
        matching.terms.push(Expr::call("=", values.clone())?);
        let [left, right] = sides;
        let value = match kind {
            JoinKind::Right => right.expr,
            JoinKind::Full => {
                let merged = Column::new(&name.name, ty.clone());
                matching.merged.push((merged.clone(), Expr::new(ExprKind::Coalesce, values, ty)));
                merged.expr()
            }
            _ => left.expr,
        };
        matching.names.columns.push(Item::new(&name.name, value));
        Ok(())
    }
}

fn is_correlated(right: &Plan, left: &Plan) -> bool {
    let used = right.outer_columns();
    !used.is_empty() && {
        let columns = left.output_set();
        used.iter().any(|column| columns.contains(&column.id))
    }
}

fn lateral(input: Plan, per_row: Plan, outer: bool) -> Plan {
    Plan::new(Node::Apply(ApplyKind::Lateral { outer, condition: Vec::new() }), vec![input, per_row])
}

/// Removes a column of the USING list from one side. It may be the whole value of a value table.
fn take_column(side: &mut Names, name: &ast::Ident, which: &str) -> Result<Item> {
    let value_table = side.tables.iter().position(|table| name.is(&table.name) && table.value.is_some());
    let value = value_table.map(|at| Item::new(&name.name, side.tables.remove(at).row()));
    let column = side.columns.position_of(name)?.map(|at| side.columns.remove(at));
    value.or(column).ok_or_else(|| {
        let error = Error::query(format!("Column {name} in USING clause not found on {which} side of join"));
        error.at(name.span).suggest(&name.name, side.visible().map(|item| &item.name))
    })
}
