//! Errors that belong to rows. GoogleSQL never fails for a branch not taken, so a kernel records its
//! failures here, and they are raised only if the row's value is used.

use crate::Error;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use std::rc::Rc;

type Entry = (u32, Rc<Error>);

/// Errors by row, in row order. Costs nothing when there are none.
#[derive(Clone, Debug, Default)]
pub struct Faults(Option<Rc<[Entry]>>);

impl Faults {
    /// Keeps the first fault given for each row.
    fn from_entries(mut entries: Vec<Entry>) -> Faults {
        entries.sort_by_key(|(row, _)| *row);
        entries.dedup_by_key(|(row, _)| *row);
        Faults((!entries.is_empty()).then(|| entries.into()))
    }

    fn entries(&self) -> &[Entry] {
        self.0.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Error)> {
        self.entries().iter().map(|(row, error)| (*row as usize, &**error))
    }

    /// The faults of both; where a row has two, ours.
    pub fn or(self, other: &Faults) -> Faults {
        if other.is_empty() { self } else { Faults::from_entries([self.entries(), other.entries()].concat()) }
    }

    /// Moves each fault to the row that `target` names, or drops it.
    pub fn relocate(&self, mut target: impl FnMut(usize) -> Option<usize>) -> Faults {
        let moved =
            self.entries().iter().filter_map(|(row, error)| Some((target(*row as usize)? as u32, error.clone())));
        Faults::from_entries(moved.collect())
    }

    /// The faults of `vector.take(rows)`.
    pub fn take(&self, rows: &[u32]) -> Faults {
        let Some(entries) = &self.0 else { return Faults::default() };
        let found = rows.iter().zip(0..).filter_map(|(row, position)| {
            let at = entries.binary_search_by_key(row, |(row, _)| *row).ok()?;
            Some((position, entries[at].1.clone()))
        });
        Faults::from_entries(found.collect())
    }

    /// The faults of vectors of the given lengths, laid end to end.
    pub fn concat(parts: impl IntoIterator<Item = (Faults, usize)>) -> Faults {
        let (mut entries, mut start) = (Vec::new(), 0);
        for (faults, len) in parts {
            entries.extend(faults.entries().iter().map(|(row, error)| (row + start, error.clone())));
            start += len as u32;
        }
        Faults::from_entries(entries)
    }

    /// A set bit for each failed row.
    pub fn mask(&self, len: usize) -> BooleanBuffer {
        let mut mask = BooleanBufferBuilder::new(len);
        mask.append_n(len, false);
        self.iter().for_each(|(row, _)| mask.set_bit(row, true));
        mask.finish()
    }
}

impl FromIterator<(usize, Error)> for Faults {
    fn from_iter<I: IntoIterator<Item = (usize, Error)>>(faults: I) -> Faults {
        Faults::from_entries(faults.into_iter().map(|(row, error)| (row as u32, Rc::new(error))).collect())
    }
}
