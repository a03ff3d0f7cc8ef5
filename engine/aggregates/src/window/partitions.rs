//! Where each sorted row stands in its partition and among its peers.

use std::ops::Range;
use tabquery_columns::job::Task;
use tabquery_columns::{Result, bits, memory};
use tabquery_keys::SortKey;

pub struct Partitions {
    /// Where each partition starts, and then the number of rows.
    pub(crate) starts: Vec<u32>,
    /// The same for each run of rows that tie in the window's order.
    peer_starts: Vec<u32>,
    /// The flat values of the ORDER BY key, if a frame measures distances in it.
    pub(crate) order: Option<SortKey>,
}

/// Its parts are looked up on demand, so a loop pays only for those that it uses.
pub(crate) struct Position<'a> {
    pub row: u32,
    pub partition_number: usize,
    peers_number: usize,
    /// The `peers_number` of the partition's first row.
    first_peers: usize,
    starts: &'a [u32],
    peer_starts: &'a [u32],
}

impl Position<'_> {
    #[inline(always)]
    pub fn partition(&self) -> Range<u32> {
        self.starts[self.partition_number]..self.starts[self.partition_number + 1]
    }

    #[inline(always)]
    pub fn peers(&self) -> Range<u32> {
        self.peer_starts[self.peers_number]..self.peer_starts[self.peers_number + 1]
    }

    /// Counts runs of peers within the partition, from 0.
    #[inline(always)]
    pub fn peer_group(&self) -> u32 {
        (self.peers_number - self.first_peers) as u32
    }
}

/// The number of the run that holds `row`.
fn run_at(starts: &[u32], row: u32) -> usize {
    starts.partition_point(|start| *start <= row) - 1
}

impl Partitions {
    /// No partition may be empty. `is_tied` tells whether each row is a peer of the one before.
    pub async fn new(starts: Vec<u32>, is_tied: &[bool], order: Option<SortKey>, task: &Task) -> Result<Partitions> {
        memory::reserve_for::<u32>(is_tied.len())?;
        let mut peer_starts = Vec::with_capacity(is_tied.len() + 1);
        task.in_strides(is_tied.len(), &mut |stride| {
            let firsts = bits::rows(&bits::collect(&is_tied[stride.clone()], |is_tied| !is_tied));
            peer_starts.extend(firsts.iter().map(|row| row + stride.start as u32));
        })
        .await?;
        peer_starts.push(is_tied.len() as u32);
        Ok(Partitions { starts, peer_starts, order })
    }

    /// Takes no branch at the end of a partition or of peers, as their lengths cannot be predicted.
    #[inline]
    pub(crate) fn map<T>(&self, rows: Range<u32>, mut of: impl FnMut(&Position) -> T) -> Vec<T> {
        let (starts, peer_starts) = (self.starts.as_slice(), self.peer_starts.as_slice());
        let partition_number = run_at(starts, rows.start);
        let (peers_number, first_peers) =
            (run_at(peer_starts, rows.start), run_at(peer_starts, starts[partition_number]));
        let mut at = Position { row: 0, partition_number, peers_number, first_peers, starts, peer_starts };
        if rows.end <= at.peers().end {
            return rows.map(|row| of(&Position { row, ..at })).collect();
        }
        let step = move |row: u32| {
            let is_first = starts.get(at.partition_number + 1) == Some(&row);
            at.row = row;
            at.partition_number += usize::from(is_first);
            at.peers_number += usize::from(peer_starts.get(at.peers_number + 1) == Some(&row));
            at.first_peers = std::hint::select_unpredictable(is_first, at.peers_number, at.first_peers);
            of(&at)
        };
        rows.map(step).collect()
    }
}
