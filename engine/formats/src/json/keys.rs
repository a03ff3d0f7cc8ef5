//! Which field each key of an object stands for. Records nearly always list their keys in one order, so a key is
//! first compared with the one that came after its predecessor last time.

use super::tape::lane_at;
use crate::names::MOST_COLUMNS;
use std::collections::HashMap;
use std::ops::Range;

/// A key's position among those seen.
pub type KeyId = usize;
/// Stands before an object's first key, and matches none.
pub const START: KeyId = 0;

struct Key {
    /// As first written, and padded so that any part of it fills a lane.
    spelling: Vec<u8>,
    length: usize,
    /// `None` for a key that is left out.
    field: Option<usize>,
    successor: KeyId,
}

pub struct Keys {
    seen: Vec<Key>,
    by_name: HashMap<Vec<u8>, KeyId>,
}

impl Keys {
    pub fn new() -> Keys {
        let start = Key { spelling: Vec::new(), length: usize::MAX, field: None, successor: START };
        Keys { seen: vec![start], by_name: HashMap::new() }
    }

    #[inline(always)]
    pub fn field(&self, key: KeyId) -> Option<usize> {
        self.seen[key].field
    }

    /// The key at `range`, if it is the one expected after `previous`.
    #[inline(always)]
    pub fn expected(&self, previous: KeyId, text: &[u8], range: Range<usize>) -> Option<KeyId> {
        let id = self.seen[previous].successor;
        let Key { spelling, length, .. } = &self.seen[id];
        (*length == range.len()).then_some(())?;
        let mut at = 0;
        while at < *length {
            let same = lane_at(spelling, at).simd_eq(lane_at(text, range.start + at)).to_bitmask();
            (same.trailing_ones() as usize >= (length - at).min(16)).then_some(())?;
            at += 16;
        }
        Some(id)
    }

    pub fn add(&mut self, (spelling, name): (&[u8], &[u8]), field: Option<usize>) -> KeyId {
        let padded = [spelling, &[0; 16]].concat();
        self.seen.push(Key { spelling: padded, length: spelling.len(), field, successor: START });
        self.by_name.insert(name.into(), self.seen.len() - 1);
        self.seen.len() - 1
    }

    /// Finds any other key. `resolve` gives the field of one not seen before.
    pub fn find(
        &mut self,
        previous: KeyId,
        (spelling, name): (&[u8], &[u8]),
        resolve: impl FnOnce() -> Result<Option<usize>, String>,
    ) -> Result<KeyId, String> {
        let id = match self.by_name.get(name) {
            Some(id) => *id,
            None => {
                let field = resolve()?;
                // There is no end to the keys that can be left out.
                if field.is_none() && self.seen.len() > MOST_COLUMNS {
                    return Ok(START);
                }
                self.add((spelling, name), field)
            }
        };
        self.seen[previous].successor = id;
        Ok(id)
    }
}
