//! UNNEST: a row for each element of each row's array, in order.

use crate::build::{Site, positions};
use crate::key_filter::Pushed;
use tabquery_columns::{
    BATCH_ROWS, Batch, Error, NO_ROW, NullBuffer, Result, Stream, Type, Vector, bits, gather, memory,
};
use tabquery_expressions::Column;
use tabquery_plan::Node;

/// One input batch, and its arrays.
struct Expansion {
    batch: Batch,
    arrays: Vector,
    element_type: Type,
}

/// Pairs of an input row and a position among the elements, which is [`NO_ROW`] for padding.
#[derive(Default)]
struct Pairs {
    owners: Vec<u32>,
    elements: Vec<u32>,
}

pub(crate) fn build(site: Site, wanted: &[Column], pushed: Vec<Pushed>) -> Result<Stream> {
    let Node::Unnest { array, element, outer, condition, .. } = &site.plan.node else {
        return Err(Error::internal("not an UNNEST"));
    };
    let layout = site.input_layout(wanted);
    let all: Vec<&Column> = layout.iter().chain(site.plan.node.defined()).collect();
    let tested = crate::build::layout_of(&[], condition);
    let (kept, tested_positions) = (positions(wanted, all.iter().copied())?, positions(&tested, all)?);
    let mut predicate = if condition.is_empty() { None } else { Some(site.predicate(condition, &tested)?) };
    let (mut arrays, mut input) = (site.evaluators([array], &layout)?, site.input(0).build(&layout, pushed)?);
    let (outer, element_type, task) = (*outer, element.ty.clone(), site.context.task.clone());
    Ok(Stream::new(async move |out| {
        while let Some(batch) = input.next().await? {
            let expansion = Expansion {
                arrays: arrays.run_checked(&batch)?[0].flatten(),
                batch,
                element_type: element_type.clone(),
            };
            for rows in expansion.runs() {
                let mut pairs = expansion.pairs(rows.clone())?;
                if let Some(predicate) = &mut predicate {
                    let all = std::mem::take(&mut pairs);
                    for (owners, elements) in all.pieces() {
                        let passed = predicate.select(&expansion.rows(owners, elements, &tested_positions))?;
                        pairs.owners.extend(gather(owners, &passed));
                        pairs.elements.extend(gather(elements, &passed));
                        task.checkpoint().await?;
                    }
                }
                if outer {
                    pairs = pairs.padded(rows);
                }
                for (owners, elements) in pairs.pieces() {
                    out.emit(expansion.rows(owners, elements, &kept)).await;
                    task.checkpoint().await?;
                }
            }
        }
        Ok(())
    }))
}

impl Pairs {
    fn pieces(&self) -> impl Iterator<Item = (&[u32], &[u32])> {
        self.owners.chunks(BATCH_ROWS).zip(self.elements.chunks(BATCH_ROWS))
    }

    /// With padding for each of `rows` that has no pair.
    fn padded(self, rows: std::ops::Range<u32>) -> Pairs {
        let (mut padded, mut at) = (Pairs::default(), 0);
        for row in rows {
            let count = self.owners[at..].iter().take_while(|owner| **owner == row).count();
            padded.elements.extend_from_slice(if count == 0 { &[NO_ROW] } else { &self.elements[at..at + count] });
            padded.owners.resize(padded.elements.len(), row);
            at += count;
        }
        padded
    }
}

impl Expansion {
    /// Runs of rows with few enough elements to list at once: many rows may share one long array.
    fn runs(&self) -> Vec<std::ops::Range<u32>> {
        let (mut runs, mut start, mut elements) = (Vec::new(), 0, 0);
        for (range, row) in self.arrays.lists().ranges.iter().zip(1..) {
            elements += range.len();
            if elements >= 16 * BATCH_ROWS || row as usize == self.batch.rows {
                runs.push(start..row);
                (start, elements) = (row, 0);
            }
        }
        runs
    }

    fn pairs(&self, rows: std::ops::Range<u32>) -> Result<Pairs> {
        let ranges = self.arrays.lists().ranges.slice(rows.start as usize, rows.len());
        memory::reserve(8 * ranges.total())?;
        let size = ranges.total() as usize;
        let mut pairs = Pairs { owners: Vec::with_capacity(size), elements: Vec::with_capacity(size) };
        for (range, row) in ranges.iter().zip(rows).filter(|(_, row)| !self.arrays.is_null(*row as usize)) {
            pairs.elements.extend(range.start as u32..range.end as u32);
            pairs.owners.resize(pairs.elements.len(), row);
        }
        Ok(pairs)
    }

    /// The columns at `positions` among the input's, the element and the offset.
    fn rows(&self, owners: &[u32], elements: &[u32], positions: &[usize]) -> Batch {
        let lists = self.arrays.lists();
        let (first, last) = (elements[0], elements[elements.len() - 1]);
        let is_run = last != NO_ROW
            && elements.iter().zip(0..).fold(true, |all, (element, at)| all & (*element == first.wrapping_add(at)));
        let column = |at: &usize| match at.checked_sub(self.batch.columns.len()) {
            None if owners[0] == owners[owners.len() - 1] => {
                self.batch.columns[*at].repeat(owners[0] as usize, owners.len())
            }
            None => self.batch.columns[*at].take(owners),
            Some(0) if is_run && first != NO_ROW => lists.elements.slice(first as usize, elements.len()),
            Some(0) => lists.elements.take_or_null(&self.element_type, elements),
            Some(_) => {
                let offset = |(owner, element): (&u32, &u32)| {
                    i64::from(element.wrapping_sub(lists.ranges.starts[*owner as usize]))
                };
                let present = NullBuffer::new(bits::collect(elements, |element| element != NO_ROW));
                Vector::from_natives(owners.iter().zip(elements).map(offset).collect(), Some(present))
            }
        };
        Batch::new(owners.len(), positions.iter().map(column).collect())
    }
}
