//! INSERT, UPDATE, DELETE, MERGE and TRUNCATE. The last four are each bound to one plan and a list of clauses, which
//! `apply` carries out.

mod apply;
mod assignments;
mod insert;

use crate::schema::fields_of;
use crate::session::Session;
use crate::statements::Outcome;
use apply::{Action, Change, Clause};
use std::rc::Rc;
use tabquery_binder::{Binder, Relation, scan_of};
use tabquery_columns::{Error, Result, Type, fail};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_plan::{ColumnSet, JoinKind, Node, Plan, ScanColumn, ScanField, implied_by, uses_only};
use tabquery_storage::{ColumnSchema, Partitioning, Table, TableKind};
use tabquery_syntax::ast::{self, JoinCondition, MergeAction, MergeCase, Path};

/// The table that a statement changes, as its plan reads it.
struct Target {
    table: Rc<Table>,
    /// As the meter knows it.
    scan_name: String,
    alias: String,
    row_id: Column,
    /// See [`writable_columns`].
    columns: Vec<ColumnSchema>,
    /// The values of `columns` before the statement, and then `_PARTITIONDATE` if the table has it.
    old: Vec<Column>,
}

impl Target {
    fn partition_keys(&self) -> ColumnSet {
        let key = self.table.partitioning.as_ref().and_then(Partitioning::column);
        let keys = key.map_or(&self.old[self.table.columns.len()..], |key| &self.old[key..=key]);
        keys.iter().map(|column| column.id).collect()
    }

    /// Leaves out of `plan` the target's rows that meet none of `conditions`, so that their partitions are pruned.
    fn prune(&self, plan: &mut Plan, conditions: Vec<Expr>) {
        let is_own = |plan: &Plan| matches!(plan.node, Node::Scan(_)) && plan.node.defined().contains(&&self.row_id);
        let guarded = Expr::new(ExprKind::IfError, vec![Expr::or(conditions), Expr::boolean(true)], Type::Bool);
        let mut filter = Some(guarded);
        plan.visit_mut(&mut |plan| {
            if let Some(filter) = filter.take_if(|_| is_own(plan)) {
                *plan = plan.take().filter(vec![filter]);
            }
        });
    }
}

/// The table's columns, and then `_PARTITIONTIME` if it is partitioned by ingestion time.
fn writable_columns(table: &Table) -> Vec<ColumnSchema> {
    let ingestion = matches!(table.partitioning, Some(Partitioning::Ingestion { .. })).then(|| ColumnSchema {
        default: Some("CURRENT_TIMESTAMP()".into()),
        ..ColumnSchema::new("_PARTITIONTIME", Type::Timestamp)
    });
    table.columns.iter().cloned().chain(ingestion).collect()
}

/// Fails unless `table` is one whose rows can change.
pub fn check_writable(table: &Table) -> Result<()> {
    if table.kind != TableKind::Table || table.is_snapshot() {
        let words = crate::statements::kind_of(table).1;
        fail!("DML statements cannot modify {}, because it is {words}", table.name);
    }
    Ok(())
}

fn is_null(column: &Column) -> Result<Expr> {
    Expr::call("IS NULL", vec![column.expr()])
}

fn is_present(column: &Column) -> Result<Expr> {
    Expr::call("NOT", vec![is_null(column)?])
}

impl Session {
    fn existing_table(&self, path: &Path) -> Result<Rc<Table>> {
        if path.last().name.ends_with('*') {
            fail!(at path.span, "A wildcard table cannot be the target of a DML statement");
        }
        self.catalog.table(&self.table_name(path)?).cloned().map_err(|error| error.at(path.span))
    }

    fn writable_table(&self, path: &Path) -> Result<Rc<Table>> {
        let table = self.existing_table(path)?;
        check_writable(&table).map(|()| table).map_err(|error| error.at(path.span))
    }

    fn target(&self, target: &ast::Target) -> Result<(Target, Relation)> {
        let table = self.writable_table(&target.path)?;
        let (mut scan, row_id) = (scan_of(table.clone()), ScanColumn::new("row_id", Type::Int64, ScanField::RowId));
        let own = Target {
            columns: writable_columns(&table),
            table,
            scan_name: scan.name.clone(),
            alias: target.alias.as_ref().unwrap_or(target.path.last()).name.clone(),
            row_id: row_id.column.clone(),
            old: scan.columns.iter().map(|each| each.column.clone()).collect(),
        };
        scan.columns.push(row_id);
        let Relation { plan, names } = Relation::of_scan(scan, &own.alias);
        Ok((own, Relation { plan: plan.at(target.path.span), names }))
    }

    pub fn truncate(&mut self, path: &Path) -> Result<Outcome> {
        let table = self.writable_table(path)?;
        self.catalog.put_table(Table { chunks: Vec::new(), modified: self.now(), ..Table::clone(&table) })?;
        Ok(Outcome::of_dml(
            "TRUNCATE_TABLE",
            crate::statements::DmlStats { deleted: table.rows(), ..Default::default() },
        ))
    }

    pub async fn delete(&mut self, delete: &ast::Delete) -> Result<Outcome> {
        let (target, mut rows) = self.target(&delete.target)?;
        let when = self.binder().bind_condition(&mut rows, &delete.filter, "WHERE clause")?;
        let is_by_partition = uses_only(&when, &target.partition_keys());
        let clauses = vec![Clause { when, action: Action::Delete }];
        self.apply(Change { target, plan: rows.plan, clauses, is_by_partition }, "DELETE").await
    }

    pub async fn update(&mut self, update: &ast::Update) -> Result<Outcome> {
        let (target, mut rows) = self.target(&update.target)?;
        let mut binder = self.binder();
        if let Some(from) = &update.from {
            let source = binder.bind_table(from)?;
            rows = binder.bind_join(rows, JoinKind::Inner, source, &JoinCondition::None, from.span)?;
        }
        let condition = binder.bind_condition(&mut rows, &update.filter, "WHERE clause")?;
        rows.plan = rows.plan.filter(condition.into_conjuncts());
        let action = Action::Update(self.assignments(&mut binder, &target, &mut rows, &update.assignments)?);
        let clauses = vec![Clause { when: Expr::boolean(true), action }];
        self.apply(Change { target, plan: rows.plan, clauses, is_by_partition: false }, "UPDATE").await
    }

    pub async fn merge(&mut self, merge: &ast::Merge) -> Result<Outcome> {
        let (target, own) = self.target(&merge.target)?;
        let mut binder = self.binder();
        let (mut source, in_source) = (binder.bind_table(&merge.source)?, Column::new("in_source", Type::Bool));
        source.plan = source.plan.compute(vec![(in_source.clone(), Expr::boolean(true))]);
        let has = |case: MergeCase| merge.clauses.iter().any(|clause| clause.case == case);
        let (keeps_source, keeps_target) = (has(MergeCase::NotMatchedByTarget), has(MergeCase::NotMatchedBySource));
        let kind = match (keeps_target, keeps_source) {
            (false, false) => JoinKind::Inner,
            (true, false) => JoinKind::Left,
            (false, true) => JoinKind::Right,
            (true, true) => JoinKind::Full,
        };
        let (own_names, source_names) = (own.names.clone(), source.names.clone());
        let on = JoinCondition::On(merge.condition.clone());
        let Relation { mut plan, names } = binder.bind_join(own, kind, source, &on, merge.condition.span)?;

        let (mut clauses, mut key_conditions) = (Vec::new(), Vec::new());
        for clause in &merge.clauses {
            let (names, mut terms) = match clause.case {
                MergeCase::Matched => {
                    let sides = [(keeps_source, &target.row_id), (keeps_target, &in_source)];
                    let terms = sides.iter().filter(|(may_lack, _)| *may_lack).map(|(_, column)| is_present(column));
                    (&names, terms.collect::<Result<_>>()?)
                }
                MergeCase::NotMatchedByTarget => (&source_names, vec![is_null(&target.row_id)?]),
                MergeCase::NotMatchedBySource => (&own_names, vec![is_null(&in_source)?]),
            };
            let mut rows = Relation { plan, names: names.clone() };
            let condition = clause
                .condition
                .as_ref()
                .map(|each| binder.bind_condition(&mut rows, each, "WHEN clause"))
                .transpose()?;
            if clause.case != MergeCase::NotMatchedByTarget {
                key_conditions.push(condition.as_ref().and_then(|each| implied_by(each, &target.partition_keys())));
            }
            if let Some(condition) = condition {
                // It must not be tried, and fail, on rows of another case.
                terms = vec![Expr::if_else(Expr::and(terms), condition, Expr::boolean(false))];
            }
            let action = match &clause.action {
                MergeAction::Delete => Action::Delete,
                MergeAction::Update(list) => Action::Update(self.assignments(&mut binder, &target, &mut rows, list)?),
                MergeAction::Insert { columns, values } => {
                    let row = self.merged_row(&mut binder, &target, &mut rows, columns, values.as_ref());
                    Action::Insert(row.map_err(|error| error.at(clause.span))?)
                }
            };
            clauses.push(Clause { when: Expr::and(terms), action });
            plan = rows.plan;
        }
        // A row that no clause can take still matters if matching it keeps a source row from being inserted.
        if (!keeps_source || merge.condition.kind == ast::ExprKind::Bool(false))
            && let Some(conditions) = key_conditions.into_iter().collect()
        {
            target.prune(&mut plan, conditions);
        }
        self.apply(Change { target, plan, clauses, is_by_partition: false }, "MERGE").await
    }

    /// A value for each writable column. Without `values` it is INSERT ROW.
    fn merged_row(
        &self,
        binder: &mut Binder,
        target: &Target,
        source: &mut Relation,
        named: &[ast::Ident],
        values: Option<&ast::Row>,
    ) -> Result<Vec<Expr>> {
        let positions = insert::positions_of(named, &target.columns, &target.table)?;
        let all = fields_of(&target.columns);
        let fields: Vec<_> = positions.iter().map(|at| all[*at].clone()).collect();
        let given = match values {
            Some(row) => {
                binder.bind_row(source, row, &fields, &|at| self.default_of(&target.columns[positions[at]]))?
            }
            None => {
                let row = source.names.star();
                if row.len() != fields.len() {
                    fail!("Inserted row has wrong column count; Has {}, expected {}", row.len(), fields.len());
                }
                let convert = |(value, field): (Expr, &tabquery_columns::Field)| {
                    let argument = tabquery_functions::Argument::expression(value.ty.clone());
                    if !tabquery_functions::coercion::can_assign(&argument, &field.ty) {
                        let (given, name, ty) = (&value.ty, &field.name, &field.ty);
                        return Err(Error::query(format!(
                            "Value has type {given} which cannot be inserted into column {name}, which has type {ty}"
                        )));
                    }
                    value.cast(&field.ty)
                };
                row.into_iter().zip(&fields).map(convert).collect::<Result<_>>()?
            }
        };
        let value = |(position, column): (usize, &ColumnSchema)| match positions.iter().position(|at| *at == position) {
            Some(at) => Ok(given[at].clone()),
            None => self.default_of(column),
        };
        target.columns.iter().enumerate().map(value).collect()
    }
}
