//! Matches left batches against the table, and gives what the kind of join asks for.

use super::band::Band;
use super::pairs::{Matches, Pairs};
use super::table::JoinTable;
use crate::build::Selector;
use std::rc::Rc;
use tabquery_columns::job::Task;
use tabquery_columns::{
    BATCH_ROWS, Batch, BooleanBuffer, Data, Emitter, NO_ROW, NullBuffer, Result, Type, Vector, bits, gather,
};
use tabquery_plan::JoinKind;

pub(super) enum Source {
    Left(usize, Type),
    Right(usize),
    Mark,
}

pub(super) struct Columns(pub Vec<Source>);

impl Columns {
    fn assemble(&self, rows: usize, mut column: impl FnMut(&Source) -> Vector) -> Batch {
        Batch::new(rows, self.0.iter().map(&mut column).collect())
    }

    fn of_pairs(&self, left: &Batch, table: &JoinTable, pairs: &Pairs, may_be_padded: bool) -> Batch {
        let is_padded = may_be_padded && pairs.right.contains(&NO_ROW);
        let is_each_row_once = table.starts.is_empty() && pairs.left.len() == left.rows;
        let only_row = pairs.left.first().filter(|first| pairs.left.len() > 1 && pairs.left.last() == Some(first));
        let first = pairs.left.first().copied().unwrap_or(0);
        let covered = pairs.left.last().map_or(0, |last| last - first + 1) as usize;
        self.assemble(pairs.left.len(), |source| match (source, only_row) {
            (Source::Left(at, _), _) if is_each_row_once => left.columns[*at].clone(),
            (Source::Left(at, _), Some(row)) => left.columns[*at].repeat(*row as usize, pairs.left.len()),
            // As a dictionary, strings that the join repeats are worked on once.
            (Source::Left(at, Type::String), None) if pairs.left.len() > 2 * covered => {
                let values = Rc::new(left.columns[*at].slice(first as usize, covered));
                Vector::dictionary(pairs.left.iter().map(|row| row - first).collect::<Vec<_>>(), &values)
            }
            (Source::Left(at, _), None) => left.columns[*at].take(&pairs.left),
            (Source::Right(at), _) => table.take(*at, &pairs.right, is_padded),
            (Source::Mark, _) => Vector::null(&Type::Bool, pairs.left.len()),
        })
    }
}

pub(super) struct Probe {
    kind: JoinKind,
    pub table: JoinTable,
    has_null_key: bool,
    residual: Option<(Selector, Columns)>,
    band: Option<Band>,
    output: Columns,
    task: Task,
    /// Whether rows are paired up, or it is enough to know which keys were found.
    pairs_rows: bool,
    /// By row if rows are paired up, and else by key; empty if the kind has no use for it.
    right_matched: Vec<bool>,
}

impl Probe {
    pub async fn new(
        kind: JoinKind,
        mut table: JoinTable,
        has_null_key: bool,
        residual: Option<(Selector, Columns)>,
        output: Columns,
        task: Task,
    ) -> Result<Probe> {
        let pairs_rows = residual.is_some() || gives_pairs(&kind);
        if pairs_rows {
            table.list_members(&task).await?;
        }
        let tracks_right = matches!(kind, JoinKind::Right | JoinKind::Full | JoinKind::RightSemi | JoinKind::RightAnti);
        let tracked = if pairs_rows { table.rows } else { table.key_count };
        let right_matched = vec![false; if tracks_right { tracked } else { 0 }];
        Ok(Probe { kind, table, has_null_key, residual, band: None, output, task, pairs_rows, right_matched })
    }

    pub async fn use_band(&mut self, band: Band) -> Result<()> {
        self.band = band.prepare(&mut self.table, &self.task).await?;
        Ok(())
    }

    pub async fn push(&mut self, left: &Batch, keys: &Batch, ids: &[u32], out: &Emitter) -> Result<()> {
        let matched = if self.pairs_rows {
            self.pair_up(left, ids, out).await?
        } else {
            mark(&mut self.right_matched, ids);
            Some(bits::collect(ids, |id| id != NO_ROW))
        };
        let Some(matched) = matched else { return Ok(()) };
        let rows = match &self.kind {
            JoinKind::Semi => bits::rows(&matched),
            JoinKind::Anti | JoinKind::Left | JoinKind::Full => bits::rows(&!&matched),
            JoinKind::Mark { .. } => (0..left.rows as u32).collect(),
            _ => return Ok(()),
        };
        out.emit(self.output.assemble(rows.len(), |source| match source {
            Source::Left(at, _) if rows.len() == left.rows => left.columns[*at].clone(),
            Source::Left(at, _) => left.columns[*at].take(&rows),
            Source::Right(at) => self.table.take(*at, &vec![NO_ROW; rows.len()], true),
            Source::Mark => self.marks(&matched, keys),
        }))
        .await;
        Ok(())
    }

    fn marks(&self, matched: &BooleanBuffer, keys: &Batch) -> Vector {
        let nulls = match self.kind {
            JoinKind::Mark { null_aware: true, .. } if self.has_null_key => Some(NullBuffer::new(matched.clone())),
            JoinKind::Mark { null_aware: true, .. } if self.table.rows > 0 => keys.columns[0].logical_nulls(),
            _ => None,
        };
        Vector::new(Data::Bool(matched.clone()), nulls)
    }

    /// Emits the pairs if the kind gives any. Returns which left rows matched, if that is still to be used.
    async fn pair_up(&mut self, left: &Batch, ids: &[u32], out: &Emitter) -> Result<Option<BooleanBuffer>> {
        let keeps_left = matches!(self.kind, JoinKind::Left | JoinKind::Full);
        // Padding in place keeps the left side's order.
        let pads = keeps_left && self.residual.is_none();
        let tracks_left =
            keeps_left && !pads || matches!(self.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. });
        let mut left_matched = vec![false; if tracks_left { left.rows } else { 0 }];
        let mut matches = Matches::new(&self.table, ids, pads);
        self.band.iter_mut().try_for_each(|band| band.narrow(left, &mut matches.runs))?;
        for mut pairs in matches {
            if let Some((predicate, columns)) = &mut self.residual {
                let passed = predicate.select(&columns.of_pairs(left, &self.table, &pairs, false))?;
                pairs = Pairs { left: gather(&pairs.left, &passed), right: gather(&pairs.right, &passed) };
            }
            mark(&mut left_matched, &pairs.left);
            mark(&mut self.right_matched, &pairs.right);
            if gives_pairs(&self.kind) {
                out.emit(self.output.of_pairs(left, &self.table, &pairs, pads)).await;
            }
            if !self.table.starts.is_empty() {
                self.task.checkpoint().await?;
            }
        }
        Ok(tracks_left.then(|| bits::collect(&left_matched, |matched| matched)))
    }

    /// Gives the right rows that could only be judged once every left row had passed.
    pub async fn finish(self, out: &Emitter) -> Result<()> {
        let wants_matched = match self.kind {
            JoinKind::RightSemi => true,
            JoinKind::RightAnti | JoinKind::Right | JoinKind::Full => false,
            _ => return Ok(()),
        };
        let is_wanted = |at: u32| self.right_matched.get(at as usize).copied().unwrap_or(false) == wants_matched;
        let rows = match self.pairs_rows {
            true => bits::rows(&bits::collect(&self.right_matched, |matched| matched == wants_matched)),
            false => bits::rows(&bits::collect(&self.table.ids, is_wanted)),
        };
        for rows in rows.chunks(BATCH_ROWS) {
            out.emit(self.output.assemble(rows.len(), |source| match source {
                Source::Left(_, ty) => Vector::null(ty, rows.len()),
                Source::Right(at) => self.table.take(*at, rows, false),
                Source::Mark => Vector::null(&Type::Bool, rows.len()),
            }))
            .await;
            self.task.checkpoint().await?;
        }
        Ok(())
    }
}

fn gives_pairs(kind: &JoinKind) -> bool {
    matches!(kind, JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full)
}

/// Sets the flags at `positions`, leaving out [`NO_ROW`].
fn mark(flags: &mut [bool], positions: &[u32]) {
    if !flags.is_empty() {
        positions.iter().for_each(|at| flags.get_mut(*at as usize).into_iter().for_each(|flag| *flag = true));
    }
}
