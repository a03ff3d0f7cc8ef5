//! Functions of STRING and BYTES. Both are worked on as bytes; they differ in what they count.

pub mod build;
pub mod cut;
pub mod encoding;
pub mod search;
pub mod unicode;

use super::prelude::*;
use crate::text::utf8;

/// What positions and lengths count.
#[derive(Clone, Copy, PartialEq)]
pub enum Units {
    Bytes,
    Characters,
}

impl Units {
    pub fn of(ty: &Type) -> Units {
        if *ty == Type::Bytes { Units::Bytes } else { Units::Characters }
    }

    /// The units of the first argument, which are bytes also for a batch that is seen to be all ASCII.
    pub fn of_first(call: &Call) -> Units {
        let strings = call.args[0].is_flat().then(|| call.args[0].strings());
        let all = strings.and_then(|strings| Some(&strings.bytes[strings.ranges.contiguous()?]));
        // Unlike `is_ascii`, this has SIMD in wasm.
        let is_ascii = |bytes: &[u8]| bytes.iter().fold(0, |any, byte| any | byte) < 0x80;
        if all.is_some_and(is_ascii) { Units::Bytes } else { Units::of(&call.types[0]) }
    }

    #[inline]
    pub fn count(self, text: &[u8]) -> i64 {
        (if self == Units::Bytes { text.len() } else { utf8::count(text) }) as i64
    }

    /// Splits after `count` units, or at the nearer end if there is no such place.
    #[inline]
    pub fn split(self, text: &[u8], count: i64) -> (&[u8], &[u8]) {
        let count = count.clamp(0, text.len() as i64) as usize;
        text.split_at(if self == Units::Bytes { count } else { utf8::skip(text, count) })
    }

    pub fn each(self, text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
        text.chunk_by(move |_, next| self == Units::Characters && !utf8::starts_character(*next))
    }
}
