//! ALTER and DROP. Each rule starts after its keyword.

use super::Parser;
use crate::ast::*;
use tabquery_columns::Result;

impl Parser<'_> {
    pub(super) fn drop_object(&mut self) -> Result<StatementKind> {
        let (kind, if_exists, name) = (self.object_kind()?, self.eat("IF EXISTS"), self.object_name()?);
        let cascade =
            kind == ObjectKind::Schema && self.choose(&[("CASCADE", true), ("RESTRICT", false)]) == Some(true);
        Ok(StatementKind::Drop(Box::new(DropObject { kind, name, if_exists, cascade })))
    }

    pub(super) fn alter(&mut self) -> Result<StatementKind> {
        let (kind, if_exists, name) = (self.object_kind()?, self.eat("IF EXISTS"), self.object_name()?);
        Ok(StatementKind::Alter(Box::new(Alter { kind, name, if_exists, actions: self.list(Self::alter_action)? })))
    }

    fn alter_action(&mut self) -> Result<AlterAction> {
        self.refuse_unsupported(&["SET DEFAULT COLLATE", "ADD REPLICA", "DROP REPLICA"])?;
        Ok(if self.eat("SET OPTIONS") {
            AlterAction::SetOptions(self.option_list()?)
        } else if self.eat("RENAME TO") {
            AlterAction::RenameTo(self.object_name()?)
        } else if self.eat("ADD COLUMN") {
            AlterAction::AddColumn { if_not_exists: self.eat("IF NOT EXISTS"), column: Box::new(self.column(None)?) }
        } else if self.eat("ADD CONSTRAINT IF NOT EXISTS") {
            let name = Some(self.ident()?);
            AlterAction::AddConstraint {
                constraint: Constraint { name, ..self.constraint(None)? },
                if_not_exists: true,
            }
        } else if self.eat("ADD") {
            if !self.at_constraint() {
                return Err(self.expected("keyword COLUMN"));
            }
            AlterAction::AddConstraint { constraint: self.constraint(None)?, if_not_exists: false }
        } else if self.eat("DROP PRIMARY KEY") {
            AlterAction::DropConstraint { name: None, if_exists: self.eat("IF EXISTS") }
        } else if self.eat("DROP CONSTRAINT") {
            AlterAction::DropConstraint { if_exists: self.eat("IF EXISTS"), name: Some(self.ident()?) }
        } else if self.eat("DROP COLUMN") {
            self.column_action(|_| Ok(ColumnChange::Drop))?
        } else if self.eat("RENAME COLUMN") {
            self.column_action(|parser| parser.expect("TO").and_then(|()| parser.ident()).map(ColumnChange::RenameTo))?
        } else if self.eat("ALTER COLUMN") {
            self.column_action(Self::column_change)?
        } else {
            return Err(self.expected("an action such as SET OPTIONS, ADD COLUMN or RENAME TO"));
        })
    }

    fn column_action(&mut self, change: fn(&mut Self) -> Result<ColumnChange>) -> Result<AlterAction> {
        Ok(AlterAction::Column { if_exists: self.eat("IF EXISTS"), name: self.ident()?, change: change(self)? })
    }

    fn column_change(&mut self) -> Result<ColumnChange> {
        Ok(if self.eat("SET OPTIONS") {
            ColumnChange::SetOptions(self.option_list()?)
        } else if self.eat("SET DATA TYPE") {
            ColumnChange::SetType(self.column_type()?)
        } else if self.eat("SET DEFAULT") {
            ColumnChange::SetDefault(self.expression()?)
        } else if self.eat("DROP DEFAULT") {
            ColumnChange::DropDefault
        } else if self.eat("DROP NOT NULL") {
            ColumnChange::DropNotNull
        } else {
            return Err(self.expected("SET OPTIONS, SET DATA TYPE, SET DEFAULT, DROP DEFAULT or DROP NOT NULL"));
        })
    }
}
