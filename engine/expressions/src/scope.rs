//! The rows that an expression is being evaluated on. A branch narrows them to those that take it.

use tabquery_columns::{Vector, gather};

pub(crate) struct Scope<'a> {
    pub rows: usize,
    columns: &'a [Vector],
    /// Positions in `columns`; `None` is all of them.
    selection: Option<Vec<u32>>,
    /// The values of enclosing `Let`s, already narrowed.
    pub locals: Vec<Vector>,
}

impl<'a> Scope<'a> {
    pub fn new(rows: usize, columns: &'a [Vector]) -> Scope<'a> {
        Scope { rows, columns, selection: None, locals: Vec::new() }
    }

    pub fn column(&self, at: usize) -> Vector {
        self.selection.as_ref().map_or_else(|| self.columns[at].clone(), |rows| self.columns[at].take(rows))
    }

    /// `rows` count within this scope, ascending.
    pub fn narrow(&self, rows: &[u32]) -> Scope<'a> {
        if rows.len() == self.rows {
            return Scope { selection: self.selection.clone(), locals: self.locals.clone(), ..*self };
        }
        let selection = self.selection.as_ref().map_or_else(|| rows.to_vec(), |selection| gather(selection, rows));
        let locals = self.locals.iter().map(|local| local.take(rows)).collect();
        Scope { rows: rows.len(), columns: self.columns, selection: Some(selection), locals }
    }
}
