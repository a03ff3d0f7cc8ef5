//! A key that fails, as a bad cast may, is an error only for a row that the other keys pair with another.
//! Otherwise moving a filter into a join's condition could add an error.

use super::table::JoinTable;
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, NO_ROW, Result, Vector, bits, gather};

pub(super) struct FailedKeys {
    right: Batch,
    nulls_match: Vec<bool>,
    right_failure: Option<(Error, Partners)>,
    /// All right rows, made when a left key first fails.
    all_right: Option<Partners>,
}

/// Some right rows, found by the keys that did not fail.
struct Partners {
    sound: Vec<usize>,
    table: JoinTable,
}

/// The first error, the positions of the keys without any, and the rows with one.
fn failures(keys: &Batch) -> Option<(Error, Vec<usize>, Batch)> {
    let error = keys.check().err()?;
    let sound = (0..keys.columns.len()).filter(|at| keys.columns[*at].check().is_ok()).collect();
    let rows = keys.columns.iter().map(|key| key.faults().mask(keys.rows)).reduce(|all, next| &all | &next)?;
    Some((error, sound, keys.take(&bits::rows(&rows))))
}

pub(super) fn without_faults(keys: &Batch) -> Batch {
    Batch::new(keys.rows, keys.columns.iter().cloned().map(Vector::without_faults).collect())
}

impl Partners {
    async fn new(right: &Batch, sound: Vec<usize>, nulls_match: &[bool], task: &Task) -> Result<Partners> {
        let nulls_match = gather(nulls_match, &sound.iter().map(|at| *at as u32).collect::<Vec<_>>());
        let keys = without_faults(&right.project(&sound)).columns;
        let table = JoinTable::new(right.rows, Vec::new(), &keys, nulls_match, task).await?;
        Ok(Partners { sound, table })
    }

    fn refuse_any_of(&mut self, left: &Batch, error: &Error) -> Result<()> {
        let ids = self.table.find(&without_faults(&left.project(&self.sound)))?;
        if ids.iter().all(|id| *id == NO_ROW) { Ok(()) } else { Err(error.clone()) }
    }
}

impl FailedKeys {
    pub async fn new(right: Batch, nulls_match: Vec<bool>, task: &Task) -> Result<FailedKeys> {
        let right_failure = match failures(&right) {
            Some((error, sound, rows)) => Some((error, Partners::new(&rows, sound, &nulls_match, task).await?)),
            None => None,
        };
        Ok(FailedKeys { right, nulls_match, right_failure, all_right: None })
    }

    pub fn any_on_right(&self) -> bool {
        self.right_failure.is_some()
    }

    /// Raises what has to be, and gives `left` with NULL for its other failures.
    pub async fn check(&mut self, left: Batch, task: &Task) -> Result<Batch> {
        if let Some((error, partners)) = &mut self.right_failure {
            partners.refuse_any_of(&left, error)?;
        }
        let Some((error, sound, rows)) = failures(&left) else { return Ok(left) };
        let partners = match self.all_right.take().filter(|known| known.sound == sound) {
            Some(known) => known,
            None => Partners::new(&self.right, sound, &self.nulls_match, task).await?,
        };
        self.all_right.insert(partners).refuse_any_of(&rows, &error)?;
        Ok(without_faults(&left))
    }
}
