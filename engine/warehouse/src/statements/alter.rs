//! ALTER, of tables, views and schemas.

use super::definition::position_of;
use super::{Outcome, kind_of, rules_of};
use crate::names::{self, already_exists};
use crate::session::Session;
use std::rc::Rc;
use tabquery_binder::resolve_type;
use tabquery_columns::{Batch, Error, Reason, Result, Type, fail};
use tabquery_expressions::{Column, Evaluator};
use tabquery_storage::{Partitioning, Rows, Rules, Segment, Shape, Table, TableKind, TableName};
use tabquery_syntax::ast::{Alter, AlterAction, ColumnChange, Ident, ObjectKind, TypeName};

/// Whether every value of the old type and limits fits the new ones.
fn is_widening(old: (&Type, &Rules), new: (&Type, &Rules)) -> bool {
    let ((from, was), (to, will_be)) = (old, new);
    let digits = |parameters: &[u64]| {
        let scale = parameters.get(1).copied().unwrap_or(0);
        (parameters[0].saturating_sub(scale), scale)
    };
    let has_room = will_be.parameters.is_empty()
        || !was.parameters.is_empty() && {
            let (had, has) = (digits(&was.parameters), digits(&will_be.parameters));
            had.0 <= has.0 && had.1 <= has.1
        };
    let (inner_from, inner_to) = (from.children(), to.children());
    let fits = match (from, to) {
        (Type::Int64, Type::Numeric | Type::BigNumeric | Type::Float64) => true,
        (Type::Numeric, Type::BigNumeric | Type::Float64) | (Type::BigNumeric, Type::Float64) => true,
        (Type::Array(_), _) => from == to,
        _ => from.kind_name() == to.kind_name() && inner_from.len() == inner_to.len(),
    };
    let mut inside = inner_from.into_iter().zip(inner_to).enumerate();
    fits && has_room
        && (was.required || !will_be.required)
        && inside.all(|(at, (from, to))| is_widening((from, was.child(at)), (to, will_be.child(at))))
}

fn check_not_key(table: &Table, at: usize, name: &Ident, verb: &str) -> Result<()> {
    let is_in_key = table.keys.iter().flat_map(|key| &key.columns).any(|column| name.is(column));
    if table.partitioning.as_ref().and_then(Partitioning::column) == Some(at)
        || table.clustering.contains(&at)
        || is_in_key
    {
        fail!(at name.span, "Cannot {verb} the column {name}, because it partitions or clusters the table or is in a key");
    }
    Ok(())
}

fn drop_column(table: &mut Table, at: usize) {
    table.columns.remove(at);
    table.chunks.iter_mut().for_each(|chunk| drop(Rc::make_mut(chunk).segments.remove(at)));
    let keys = table.partitioning.iter_mut().filter_map(Partitioning::column_mut).chain(&mut table.clustering);
    keys.for_each(|key| *key -= usize::from(*key > at));
}

impl Session {
    pub(super) async fn alter(&mut self, alter: &Alter) -> Result<Outcome> {
        let outcome = Outcome::of(match alter.kind {
            ObjectKind::Schema => "ALTER_SCHEMA",
            ObjectKind::View => "ALTER_VIEW",
            ObjectKind::MaterializedView => "ALTER_MATERIALIZED_VIEW",
            _ => "ALTER_TABLE",
        });
        let found = match alter.kind {
            ObjectKind::Schema => self.catalog.dataset(&self.dataset_name(&alter.name)?).map(|_| None),
            _ => self.catalog.table(&self.table_name(&alter.name)?).cloned().map(Some),
        };
        let mut table = match found {
            Err(error) if alter.if_exists && error.reason() == Reason::NotFound => return Ok(outcome),
            Err(error) => return Err(error.at(alter.name.span)),
            Ok(None) => return self.alter_schema(alter).map(|()| outcome),
            Ok(Some(table)) => Table::clone(&table),
        };
        let (kind, words) = kind_of(&table);
        let is_table = matches!(kind, ObjectKind::Table | ObjectKind::ExternalTable | ObjectKind::SnapshotTable);
        if kind != alter.kind && !(is_table && alter.kind == ObjectKind::Table) {
            let message = format!("Cannot alter {} with this statement, because it is {words}", table.name);
            return Err(Error::invalid(message).at(alter.name.span));
        }
        self.catalog.remove_table(&table.name)?;
        for action in &alter.actions {
            let only_describes = matches!(
                action,
                AlterAction::SetOptions(_) | AlterAction::Column { change: ColumnChange::SetOptions(_), .. }
            );
            if !only_describes && (table.kind != TableKind::Table || table.is_snapshot()) {
                fail!(at alter.name.span, "Only the options of {} can be altered, because it is {words}", table.name);
            }
            self.alter_table(&mut table, action).await?;
        }
        names::check_columns(&table.columns)?;
        self.catalog.put_table(Table { modified: self.now(), ..table })?;
        Ok(outcome)
    }

    async fn alter_table(&self, table: &mut Table, action: &AlterAction) -> Result<()> {
        match action {
            AlterAction::SetOptions(entries) => self.set_table_options(table, entries)?,
            AlterAction::RenameTo(path) => {
                let name = TableName { table: path.last().name.clone(), ..table.name.clone() };
                if path.parts.len() > 1 && self.table_name(path)?.dataset != name.dataset {
                    fail!(at path.span, "A table cannot be renamed into another dataset");
                }
                names::check_table(&name).map_err(|error| error.at(path.span))?;
                if self.catalog.find(&name).is_some() {
                    return Err(already_exists("Table", name).at(path.span));
                }
                table.name = name;
            }
            AlterAction::AddColumn { column, if_not_exists } => {
                for added in self.defined_columns(std::slice::from_ref(column))? {
                    match table.column_position(&added.name) {
                        Some(_) if *if_not_exists => {}
                        Some(_) => fail!(at column.span, "Column already exists: {}", added.name),
                        None if added.required => {
                            fail!(at column.span, "Cannot add required fields to an existing schema")
                        }
                        None if added.default.is_some() => fail!(
                            at column.span,
                            "Add field with default value to an existing table schema is not supported. Add the column, \
                             and then use ALTER COLUMN … SET DEFAULT."
                        ),
                        None => table.add_column(added)?,
                    }
                }
            }
            AlterAction::Column { name, if_exists: true, .. } if table.column_position(&name.name).is_none() => {}
            AlterAction::Column { name, change, .. } => self.alter_column(table, name, change).await?,
            AlterAction::AddConstraint { constraint, if_not_exists } => {
                let is_taken =
                    constraint.name.as_ref().is_some_and(|name| table.keys.iter().any(|key| name.is(&key.name)));
                if !(is_taken && *if_not_exists) {
                    self.add_key(table, constraint)?;
                }
            }
            AlterAction::DropConstraint { name, if_exists } => {
                let count = table.keys.len();
                table.keys.retain(|key| name.as_ref().map_or(key.references.is_some(), |name| !name.is(&key.name)));
                if table.keys.len() == count && !if_exists {
                    fail!("The table {} has no such key", table.name);
                }
            }
        }
        Ok(())
    }

    async fn alter_column(&self, table: &mut Table, name: &Ident, change: &ColumnChange) -> Result<()> {
        let at = position_of(name, table)?;
        let column = &mut table.columns[at];
        match change {
            ColumnChange::SetOptions(entries) => self.set_column_options(column, entries)?,
            ColumnChange::SetDefault(default) => self.set_default(column, default)?,
            ColumnChange::DropDefault => column.default = None,
            ColumnChange::DropNotNull => column.required = false,
            ColumnChange::Drop => check_not_key(table, at, name, "drop").map(|()| drop_column(table, at))?,
            ColumnChange::RenameTo(new) => {
                check_not_key(table, at, name, "rename")?;
                if table.column_position(&new.name).is_some_and(|other| other != at) {
                    fail!(at new.span, "Column already exists: {new}");
                }
                table.columns[at].name = new.name.clone();
            }
            ColumnChange::SetType(type_name) => {
                check_not_key(table, at, name, "change the type of")?;
                self.set_type(table, at, type_name).await?;
            }
        }
        Ok(())
    }

    async fn set_type(&self, table: &mut Table, at: usize, type_name: &TypeName) -> Result<()> {
        let (column, ty, rules) = (&mut table.columns[at], resolve_type(type_name)?, rules_of(self, type_name)?);
        if !is_widening((&column.ty, &column.rules), (&ty, &rules)) {
            fail!(
                at type_name.span,
                "ALTER TABLE ALTER COLUMN SET DATA TYPE requires that the existing column type ({}) is assignable to the new type ({})",
                crate::ddl::data_type(&column.ty, &column.rules),
                crate::ddl::data_type(&ty, &rules)
            );
        }
        let old = Column::new(&column.name, column.ty.clone());
        let mut cast = Evaluator::new(&old.expr().cast(&ty)?, std::slice::from_ref(&old), &self.environment)?;
        for chunk in table.chunks.iter_mut().filter(|_| old.ty != ty && !self.is_dry_run) {
            let values =
                chunk.segments[at].load(&self.task).await?.read(&old.ty, &Rows::Range(0..chunk.rows), &Shape::Whole);
            let values = cast.run(&Batch::new(chunk.rows, vec![values]))?;
            values.check()?;
            Rc::make_mut(chunk).segments[at] = Rc::new(Segment::new(&ty, &values)?);
            self.task.checkpoint().await?;
        }
        (column.ty, column.rules) = (ty, Rules { rounds_half_even: column.rules.rounds_half_even, ..rules });
        Ok(())
    }
}
