//! Carries out a change. One query gives each affected row's id, the clause that takes it and its new values.

use super::Target;
use crate::session::Session;
use crate::statements::{DmlStats, Outcome};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use tabquery_columns::{Batch, Result, Type, fail};
use tabquery_expressions::{Column, Expr, ExprKind};
use tabquery_optimizer::Scanned;
use tabquery_plan::{Plan, Query};
use tabquery_storage::{Partitioning, Table, TableEditor, TableWriter};

pub(super) enum Action {
    Delete,
    /// By position among the writable columns.
    Update(BTreeMap<usize, Expr>),
    Insert(Vec<Expr>),
}

pub(super) struct Clause {
    pub when: Expr,
    pub action: Action,
}

pub(super) struct Change {
    pub target: Target,
    pub plan: Plan,
    /// The first that applies takes a row.
    pub clauses: Vec<Clause>,
    /// A DELETE that looks at the partitioning column alone.
    pub is_by_partition: bool,
}

/// Which columns the query computes.
struct Layout {
    /// Those that some clause assigns.
    updated: Vec<usize>,
    /// Whether an updated row may belong in another partition or block, and so is deleted and inserted again.
    moves: bool,
    /// Those that the query gives, after the clause's number and the row's id.
    given: Vec<usize>,
}

impl Layout {
    fn of(target: &Target, clauses: &[Clause]) -> Layout {
        let assigned =
            clauses.iter().filter_map(|each| if let Action::Update(list) = &each.action { Some(list) } else { None });
        let updated: Vec<usize> =
            assigned.flat_map(BTreeMap::keys).copied().collect::<BTreeSet<_>>().into_iter().collect();
        let table = &target.table;
        let key = table.partitioning.as_ref().map(|partitioning| partitioning.column().unwrap_or(table.columns.len()));
        let moves = updated.iter().any(|at| Some(*at) == key || table.clustering.contains(at));
        let inserts = clauses.iter().any(|clause| matches!(clause.action, Action::Insert(_)));
        Layout {
            given: if moves || inserts { (0..target.columns.len()).collect() } else { updated.clone() },
            updated,
            moves,
        }
    }

    fn query(&self, target: &Target, plan: Plan, clauses: &[Clause]) -> Result<Query> {
        let (number, literal) = (Column::new("clause", Type::Int64), |at: i64| Expr::literal(at, Type::Int64));
        let plan = if let [only] = clauses {
            plan.filter(only.when.clone().into_conjuncts()).compute(vec![(number.clone(), literal(0))])
        } else {
            let cases = clauses.iter().zip(0..).flat_map(|(clause, at)| [clause.when.clone(), literal(at)]);
            let chosen = Expr::new(ExprKind::Case, cases.chain([literal(-1)]).collect(), Type::Int64);
            plan.compute(vec![(number.clone(), chosen)])
                .filter(vec![Expr::call(">=", vec![number.expr(), literal(0)])?])
        };
        let mut computed = Vec::new();
        for at in &self.given {
            let old = &target.old[*at];
            let mut cases = Vec::new();
            for (clause, position) in clauses.iter().zip(0..) {
                let value = match &clause.action {
                    Action::Insert(row) => row[*at].clone(),
                    Action::Update(list) if self.moves || self.updated.contains(at) => {
                        list.get(at).cloned().unwrap_or_else(|| old.expr())
                    }
                    _ => continue,
                };
                cases.extend([Expr::call("=", vec![number.expr(), literal(position)])?, value]);
            }
            let value = match &cases[..] {
                [_, only] if clauses.len() == 1 => only.clone(),
                _ => Expr::new(ExprKind::Case, [cases, vec![Expr::null(old.ty.clone())]].concat(), old.ty.clone()),
            };
            computed.push((old.twin(), value));
        }
        let columns =
            [number, target.row_id.clone()].into_iter().chain(computed.iter().map(|(column, _)| column.clone()));
        Ok(Query { columns: columns.collect(), plan: plan.compute(computed) })
    }
}

/// What BigQuery charges for rewriting: all of the table or, if it has partitions, all of those that change. Bytes
/// that the statement reads anyway count once.
struct Rewriting {
    /// Each chunk that the statement may change, with the bytes that it reads there.
    read: Vec<(usize, u64)>,
}

impl Rewriting {
    fn of(scanned: &[Scanned], table: &Rc<Table>) -> Rewriting {
        let chunks = scanned.iter().flat_map(|each| &each.chunks).filter(|(of, ..)| *of == Rc::as_ptr(table));
        Rewriting { read: chunks.map(|(_, number, bytes)| (*number, *bytes)).collect() }
    }

    fn unread_bytes(&self, table: &Table, counts: &dyn Fn(usize) -> bool) -> u64 {
        let counted = self.read.iter().filter(|(number, _)| counts(*number));
        counted.map(|(number, read)| table.chunks[*number].logical_bytes().saturating_sub(*read)).sum()
    }

    /// What to take off the charge for all chunks, once it is known which partitions changed.
    fn refund(&self, table: &Table, editor: &TableEditor, is_by_partition: bool) -> u64 {
        let changed: BTreeSet<_> = editor.touched().map(|(number, _)| table.chunks[number].partition).collect();
        let in_changed = table.chunks.iter().filter(|chunk| changed.contains(&chunk.partition)).count();
        if is_by_partition && editor.touched().filter(|(_, is_emptied)| *is_emptied).count() == in_changed {
            return u64::MAX;
        }
        self.unread_bytes(table, &|number| !changed.contains(&table.chunks[number].partition))
    }
}

impl Session {
    pub(super) async fn apply(&mut self, change: Change, statement_type: &'static str) -> Result<Outcome> {
        let Change { target, plan, clauses, is_by_partition } = change;
        let (table, layout) = (&target.table, Layout::of(&target, &clauses));
        let query = layout.query(&target, plan, &clauses)?;
        let rewriting = Rewriting::of(&self.charge(&query)?, table);
        let only_inserts = clauses.iter().all(|clause| matches!(clause.action, Action::Insert(_)));
        let partitioning: Option<&Partitioning> = table.partitioning.as_ref().filter(|_| !only_inserts);
        match partitioning {
            _ if only_inserts => {}
            Some(_) => self.meter.add_at_most(&target.scan_name, rewriting.unread_bytes(table, &|_| true)),
            None => self.meter.add(&target.scan_name, rewriting.unread_bytes(table, &|_| true)),
        }

        let mut rows = self.start(query)?;
        let mut editor =
            TableEditor::new(Table::clone(table), if layout.moves { Vec::new() } else { layout.updated.clone() });
        let in_place: Vec<usize> =
            layout.updated.iter().map(|at| layout.given.partition_point(|given| given < at)).collect();
        let (mut stats, mut added) = (DmlStats::default(), Vec::new());
        while let Some(batch) = rows.next().await? {
            let numbers = (clauses.len() > 1).then(|| batch.columns[0].flatten());
            for (clause, number) in clauses.iter().zip(0..) {
                let mut own = match &numbers {
                    Some(numbers) => batch.clone().select(&positions_of(number, numbers.natives())),
                    None => batch.clone(),
                };
                if own.rows == 0 {
                    continue;
                }
                let values = Batch::new(own.rows, own.columns.split_off(2));
                let ids = own.columns[1].flatten();
                let (count, fresh) = match clause.action {
                    Action::Insert(_) => (&mut stats.inserted, own.rows),
                    Action::Delete => (&mut stats.deleted, editor.edit(ids.natives(), None)?),
                    Action::Update(_) => (
                        &mut stats.updated,
                        editor.edit(ids.natives(), (!layout.moves).then(|| values.project(&in_place)))?,
                    ),
                };
                *count += fresh as u64;
                // Where rows are only ever deleted, it does no harm that several source rows match one.
                if fresh < own.rows && !layout.updated.is_empty() {
                    fail!("UPDATE/MERGE must match at most one source row for each target row");
                }
                if matches!(clause.action, Action::Insert(_))
                    || layout.moves && matches!(clause.action, Action::Update(_))
                {
                    added.push(values);
                }
            }
        }
        drop(rows);

        if partitioning.is_some() && !self.is_dry_run {
            self.meter.refund(&target.scan_name, rewriting.refund(table, &editor, is_by_partition));
        }
        if stats.total() > 0 {
            let mut writer = TableWriter::new(editor.finish(self.now(), &self.task).await?, self.now(), &self.task);
            for batch in added {
                writer.push(batch).await?;
            }
            let table = writer.finish().await?;
            if stats.total() == stats.inserted {
                self.catalog.put_appended(table)?
            } else {
                self.catalog.put_table(table)?
            }
        }
        Ok(Outcome::of_dml(statement_type, stats))
    }
}

fn positions_of(wanted: i64, numbers: &[i64]) -> Vec<u32> {
    tabquery_columns::bits::rows(&tabquery_columns::bits::collect(numbers, |number| number == wanted))
}
