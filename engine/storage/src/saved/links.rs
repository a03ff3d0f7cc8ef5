//! How a manifest refers to segments: as runs of `[blob, first, count]`, by `#[serde(with = …)]`.
//!
//! Serde passes no context, so the [`Links`] of the manifest in hand wait in a thread-local. In return, any type in
//! the catalog can hold chunks and simply derive its saved form.

use super::{Blob, Place};
use crate::Segment;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

#[derive(Default)]
pub struct Links {
    /// Whether segments that are stored already are referred to where they are.
    pub reuses_places: bool,
    pub next_blob: u64,
    /// The stored blobs that are referred to.
    pub used: BTreeMap<u64, Rc<Blob>>,
    /// The segments of each blob: those still to be written, or those that a manifest being read may refer to.
    pub segments: BTreeMap<u64, Vec<Rc<Segment>>>,
    pub assigned: HashMap<*const Segment, (u64, usize)>,
}

thread_local!(static LINKS: RefCell<Links> = RefCell::default());

impl Links {
    /// Lends the links to the serde call in `work`.
    pub fn during<T>(self, work: impl FnOnce() -> T) -> (T, Links) {
        LINKS.set(self);
        (work(), LINKS.take())
    }

    fn runs_of(&mut self, segments: &[Rc<Segment>]) -> Vec<(u64, usize, usize)> {
        let mut runs: Vec<(u64, usize, usize)> = Vec::new();
        let new_blob = self.next_blob;
        for segment in segments {
            let (blob, ordinal) = match segment.place.get().filter(|_| self.reuses_places) {
                Some(Place { blob, ordinal, .. }) => {
                    self.used.entry(blob.id).or_insert_with(|| blob.clone());
                    (blob.id, *ordinal)
                }
                None => *self.assigned.entry(Rc::as_ptr(segment)).or_insert_with(|| {
                    self.next_blob = new_blob + 1;
                    let members = self.segments.entry(new_blob).or_default();
                    members.push(segment.clone());
                    (new_blob, members.len() - 1)
                }),
            };
            match runs.last_mut() {
                Some((last, first, count)) if *last == blob && *first + *count == ordinal => *count += 1,
                _ => runs.push((blob, ordinal, 1)),
            }
        }
        runs
    }
}

pub fn serialize<S: Serializer>(segments: &[Rc<Segment>], serializer: S) -> Result<S::Ok, S::Error> {
    LINKS.with_borrow_mut(|links| links.runs_of(segments)).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Rc<Segment>>, D::Error> {
    let runs = Vec::<(u64, usize, usize)>::deserialize(deserializer)?;
    let found = LINKS.with_borrow(|links| {
        let run = |(blob, first, count): &(u64, usize, usize)| links.segments.get(blob)?.get(*first..)?.get(..*count);
        runs.iter().map(run).collect::<Option<Vec<_>>>().map(|runs| runs.concat())
    });
    found.ok_or_else(|| D::Error::custom("it refers to a column that no index lists"))
}
