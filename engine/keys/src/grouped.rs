//! Rows put together by the ids of their groups, with a counting sort that can pause.

use tabquery_columns::job::Task;
use tabquery_columns::{Result, memory};

/// The rows of group `g` are `rows[offsets[g]..offsets[g + 1]]`.
pub struct Grouped {
    pub rows: Vec<u32>,
    pub offsets: Vec<u32>,
}

impl Grouped {
    /// `len` rows in one group.
    pub async fn whole(len: usize, task: &Task) -> Result<Grouped> {
        memory::reserve_for::<u32>(len)?;
        let mut rows = Vec::with_capacity(len);
        task.in_strides(len, &mut |stride| rows.extend(stride.start as u32..stride.end as u32)).await?;
        Ok(Grouped { rows, offsets: vec![0, len as u32] })
    }

    /// Each group's rows stay in order. Rows with an id of `count` or more are left out.
    pub async fn by_ids(ids: &[u32], count: usize, task: &Task) -> Result<Grouped> {
        // A group is counted two places on, and filled from one place on, which leaves its start in its own.
        let (mut offsets, mut rows) = (task.filled(0u32, count + 3).await?, task.filled(0u32, ids.len()).await?);
        task.in_strides(ids.len(), &mut |stride| tally(&ids[stride], &mut offsets[2..])).await?;
        let mut total = 0;
        task.in_strides(offsets.len(), &mut |stride| {
            total = offsets[stride].iter_mut().fold(total, |before, offset| {
                *offset += before;
                *offset
            });
        })
        .await?;
        let mut place = |stride: std::ops::Range<usize>| {
            scatter(&ids[stride.clone()], stride.start as u32, &mut offsets[1..count + 2], &mut rows)
        };
        task.in_strides(ids.len(), &mut place).await?;
        offsets.truncate(count + 1);
        rows.truncate(offsets[count] as usize);
        Ok(Grouped { rows, offsets })
    }
}

fn tally(ids: &[u32], counts: &mut [u32]) {
    let Some(last) = counts.len().checked_sub(1) else { return };
    ids.iter().for_each(|id| counts[last.min(*id as usize)] += 1);
}

fn scatter(ids: &[u32], first_row: u32, next: &mut [u32], rows: &mut [u32]) {
    let Some(last) = next.len().checked_sub(1) else { return };
    for (id, row) in ids.iter().zip(first_row..) {
        let position = &mut next[last.min(*id as usize)];
        rows[*position as usize] = row;
        *position += 1;
    }
}
