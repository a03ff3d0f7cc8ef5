//! Expressions that evaluate an argument only for the rows that need it.

use crate::evaluate::Step;
use crate::scope::Scope;
use std::rc::Rc;
use tabquery_columns::{BooleanBuffer, Data, Faults, NullBuffer, Result, Type, Vector, bits, gather};

/// AND or OR. One `decisive` term settles a row, even if another is NULL or fails.
pub(crate) fn junction(decisive: bool, terms: &mut [Step], scope: &Scope) -> Result<Vector> {
    let rows = scope.rows;
    let (mut decided, mut unknown) = (BooleanBuffer::new_unset(rows), BooleanBuffer::new_unset(rows));
    let mut faults = Faults::default();
    for term in terms {
        // Picking rows out costs more than a cheap term does, unless few are left.
        let open = (decided.count_set_bits() * 3 > rows * 2).then(|| bits::rows(&!&decided));
        let verdicts = match &open {
            Some(open) => term.run(&scope.narrow(open))?.flatten(),
            None => term.run(scope)?.flatten(),
        };
        let widen = |mask: BooleanBuffer| match &open {
            Some(open) => bits::from_rows(&gather(open, &bits::rows(&mask)), rows),
            None => mask,
        };
        let mut settles = if decisive { verdicts.bools().clone() } else { !verdicts.bools() };
        if let Some(nulls) = verdicts.nulls() {
            settles = &settles & nulls.inner();
            unknown = &unknown | &widen(!nulls.inner());
            faults = faults
                .or(&verdicts.faults().relocate(|row| Some(open.as_ref().map_or(row, |open| open[row] as usize))));
        }
        decided = &decided | &widen(settles);
    }
    let nulls = NullBuffer::new(&!&unknown | &decided);
    let faults = faults.relocate(|row| (!decided.value(row)).then_some(row));
    Ok(Vector::new(Data::Bool(if decisive { decided } else { !&decided }), Some(nulls)).with_faults(faults))
}

/// `is_cheap` tells for each argument whether it costs less for all rows than picking some out would.
pub(crate) fn case(ty: &Type, args: &mut [Step], is_cheap: &[bool], scope: &Scope) -> Result<Vector> {
    let (mut merge, mut faults) = (Merge::new(scope.rows), Faults::default());
    let mut open = BooleanBuffer::new_set(scope.rows);
    let suits_all = |at: usize, rows: &BooleanBuffer| {
        let count = rows.count_set_bits();
        count == scope.rows || is_cheap[at] && count > scope.rows / 8
    };
    for at in (0..args.len()).step_by(2) {
        let (chosen, result) = match &mut args[at..] {
            [_] => (open.clone(), at),
            [condition, ..] if suits_all(at, &open) => {
                let verdicts = condition.run(scope)?;
                faults = faults.or(&verdicts.faults().relocate(|row| open.value(row).then_some(row)));
                (&verdicts.true_rows() & &open, at + 1)
            }
            rest => {
                let rows = bits::rows(&open);
                let verdicts = rest[0].run(&scope.narrow(&rows))?;
                faults = faults.or(&verdicts.faults().relocate(|row| Some(rows[row] as usize)));
                (bits::from_rows(&gather(&rows, &bits::rows(&verdicts.true_rows())), scope.rows), at + 1)
            }
        };
        if suits_all(result, &chosen) {
            merge.add_where(&chosen, args[result].run(scope)?);
        } else {
            let rows = bits::rows(&chosen);
            merge.add(&rows, args[result].run(&scope.narrow(&rows))?);
        }
        open = &open & &!&chosen;
    }
    Ok(merge.finish(ty)?.with_faults(faults))
}

/// Gives each row the first argument that `rejected` does not list, or else the last.
pub(crate) fn first_accepted(
    ty: &Type,
    args: &mut [Step],
    scope: &Scope,
    rejected: fn(&Vector) -> Vec<u32>,
) -> Result<Vector> {
    let first = args[0].run(scope)?;
    let mut open = rejected(&first);
    if open.is_empty() {
        return Ok(first);
    }
    let mut merge = Merge::starting_with(first);
    for arg in &mut args[1..] {
        let values = arg.run(&scope.narrow(&open))?;
        let still_open = gather(&open, &rejected(&values));
        merge.add(&open, values);
        open = still_open;
    }
    merge.finish(ty)
}

pub(crate) fn failed_rows(values: &Vector) -> Vec<u32> {
    values.faults().iter().map(|(row, _)| row as u32).collect()
}

/// The rows that are NULL and did not fail.
pub(crate) fn plain_nulls(values: &Vector) -> Vec<u32> {
    let rows = |nulls: NullBuffer| bits::rows(&!&(nulls.inner() | &values.faults().mask(values.len())));
    values.logical_nulls().map(rows).unwrap_or_default()
}

/// Puts a vector together from values for some rows at a time. Later values replace earlier ones.
struct Merge {
    parts: Vec<Vector>,
    /// For each row, its position in the parts laid end to end.
    positions: Vec<u32>,
    length: u32,
}

impl Merge {
    fn new(rows: usize) -> Merge {
        Merge { parts: Vec::new(), positions: vec![0; rows], length: 0 }
    }

    fn starting_with(values: Vector) -> Merge {
        let length = values.len() as u32;
        Merge { parts: vec![values], positions: (0..length).collect(), length }
    }

    fn add(&mut self, rows: &[u32], values: Vector) {
        if rows.is_empty() {
            return;
        }
        if rows.len() == self.positions.len() {
            (self.parts, self.length) = (Vec::new(), 0);
        }
        let ((first, stride), positions) = (self.append(values), self.positions.as_mut_slice());
        rows.iter().zip(0..).for_each(|(row, at)| positions[*row as usize] = first + at * stride);
    }

    /// [`Self::add`] where `values` are for all rows.
    fn add_where(&mut self, is_chosen: &BooleanBuffer, values: Vector) {
        let (first, stride) = self.append(values);
        for (at, (position, flag)) in self.positions.iter_mut().zip(bits::flags(is_chosen)).enumerate() {
            *position = if flag == 0 { *position } else { first + at as u32 * stride };
        }
    }

    /// Gives the position of the first value, and the step from each to the next.
    fn append(&mut self, values: Vector) -> (u32, u32) {
        let (part, stride) = values.as_constant().map_or((values.clone(), 1), |single| (single.clone(), 0));
        let first = self.length;
        self.length += part.len() as u32;
        self.parts.push(part);
        (first, stride)
    }

    fn finish(mut self, ty: &Type) -> Result<Vector> {
        let rows = self.positions.len();
        if self.parts.len() == 1 {
            let only = self.parts.remove(0);
            return Ok(if only.len() == rows { only } else { only.repeat(0, rows) });
        }
        let values = Vector::concat(ty, &self.parts)?;
        let is_few_labels = *ty == Type::String && values.len() * 4 < rows;
        Ok(if is_few_labels {
            Vector::dictionary(self.positions, &Rc::new(values))
        } else {
            values.take(&self.positions)
        })
    }
}
