//! Functions that measure a string or look for something in it.

use super::Units;
use crate::scalars::comparison::{Affix, same_bytes, with_affix};
use crate::scalars::prelude::*;
use memchr::memmem::{self, Finder};
use tabquery_columns::{Data, places_of};

const TEST: &str = "STRING|BYTES, STRING|BYTES -> BOOL";

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["LENGTH"],
        doc: "The number of characters in a STRING, or of bytes in a BYTES.",
        examples: &[("LENGTH('né')", "2"), ("LENGTH(b'né')", "3")],
        overloads: &[total("STRING|BYTES -> INT64", |call| length(call, Units::of_first(call)))],
    },
    Scalar {
        names: &["CHAR_LENGTH", "CHARACTER_LENGTH"],
        doc: "The number of characters.",
        examples: &[("CHAR_LENGTH('日本')", "2")],
        overloads: &[total("STRING -> INT64", |call| length(call, Units::of_first(call)))],
    },
    Scalar {
        names: &["BYTE_LENGTH", "OCTET_LENGTH"],
        doc: "The number of bytes.",
        examples: &[("BYTE_LENGTH('日本')", "6")],
        overloads: &[total("STRING|BYTES -> INT64", |call| length(call, Units::Bytes))],
    },
    Scalar {
        names: &["STARTS_WITH"],
        doc: "Whether the first value starts with the second.",
        examples: &[("STARTS_WITH('report.csv', 'rep')", "true")],
        overloads: &[total(TEST, |call| has_affix(call, Affix::Start, <[u8]>::starts_with))],
    },
    Scalar {
        names: &["ENDS_WITH"],
        doc: "Whether the first value ends with the second.",
        examples: &[("ENDS_WITH('report.csv', '.CSV')", "false")],
        overloads: &[total(TEST, |call| has_affix(call, Affix::End, <[u8]>::ends_with))],
    },
    Scalar {
        names: &["STRPOS"],
        doc: "Where the second value first occurs in the first, from 1, or 0 if it does not.",
        examples: &[("STRPOS('déjà vu', 'vu')", "6"), ("STRPOS('abc', 'x')", "0")],
        overloads: &[total("STRING|BYTES, STRING|BYTES -> INT64", position)],
    },
    Scalar {
        names: &["INSTR"],
        doc: "STRPOS from a given position, for a given occurrence. A negative position searches backwards.",
        examples: &[("INSTR('helloooo', 'oo', 1, 2)", "6"), ("INSTR('banana', 'an', -1)", "4")],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES, INT64?, INT64? -> INT64", position)],
    },
    Scalar {
        names: &["EDIT_DISTANCE"],
        doc: "The Levenshtein distance, or `max_distance` if that is less.",
        examples: &[("EDIT_DISTANCE('kitten', 'sitting')", "3"), ("EDIT_DISTANCE('abcd', '', max_distance => 2)", "2")],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES, max_distance: INT64? -> INT64", edit_distance)],
    },
];

/// Bytes to look for in many strings.
pub struct Needle(Finder<'static>);

impl Needle {
    pub fn new(bytes: &[u8]) -> Result<Needle> {
        Ok(Needle(Finder::new(bytes).into_owned()))
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.0.needle().len()
    }

    /// A bit for each place in a short `text` where its first and last bytes are. The library goes a byte at a time
    /// there, as it may not read past the end. `text` is a slice of `row`'s first argument.
    #[inline(always)]
    pub fn candidates(&self, row: &Row, text: &[u8]) -> Option<u64> {
        let (needle, padded) = (self.0.needle(), row.onwards(text));
        let places = Some((text.len() + 1).saturating_sub(needle.len())).filter(|places| *places < 64)?;
        let firsts = places_of(*needle.first()?, padded.first_chunk()?) & ((1 << places) - 1);
        let [_, .., last] = needle else { return Some(firsts) };
        Some(firsts & places_of(*last, padded.get(needle.len() - 1..)?.first_chunk()?))
    }

    /// Its first place in `text`, which is as for [`Self::candidates`].
    #[inline(always)]
    pub fn find(&self, row: &Row, text: &[u8]) -> Option<usize> {
        let (Some(mut candidates), needle) = (self.candidates(row, text), self.0.needle()) else {
            return self.0.find(text);
        };
        while candidates != 0 {
            let at = candidates.trailing_zeros() as usize;
            if needle.len() <= 2 || same_bytes(&text[at..at + needle.len()], needle) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        None
    }
}

fn length(call: &Call, units: Units) -> Result<Vector> {
    let flat = call.args[0].flatten();
    let lengths = match units {
        Units::Bytes => flat.strings().ranges.iter().map(|range| range.len() as i64).collect(),
        Units::Characters => flat.strings().iter().map(|text| units.count(text)).collect(),
    };
    Ok(Vector::from_natives::<i64>(lengths, call.nulls()))
}

fn has_affix(call: &Call, place: Affix, passes: fn(&[u8], &[u8]) -> bool) -> Result<Vector> {
    let Some(part) = call.constant_bytes(1) else { return call.rows(|row| Ok(passes(row.bytes(0), row.bytes(1)))) };
    Ok(Vector::new(Data::Bool(with_affix(call.args[0].flatten().strings(), part, place)), call.nulls()))
}

fn position(call: &Call) -> Result<Vector> {
    let (units, mut needle) = (Units::of_first(call), None);
    call.rows(|row| {
        let (text, start, occurrence) = (row.bytes(0), row.int_or(2, 1), row.int_or(3, 1));
        let found = match (start, occurrence) {
            (0, _) => fail!("Position must be non-zero"),
            (_, ..1) => fail!("Occurrence must be positive"),
            (1, 1) => row.kept(&mut needle, 1, Needle::new)?.find(row, text),
            _ if start != 1 && start.unsigned_abs() > units.count(text) as u64 => None,
            (1.., _) => find_forwards(
                row,
                row.kept(&mut needle, 1, Needle::new)?,
                units.split(text, start - 1).0.len(),
                occurrence,
                units,
            ),
            _ => find_backwards(text, row.bytes(1), units.split(text, units.count(text) + start).0.len(), occurrence),
        };
        Ok(found.map_or(0, |at| units.count(&text[..at]) + 1))
    })
}

/// Occurrences may overlap.
fn find_forwards(row: &Row, needle: &Needle, from: usize, occurrence: i64, units: Units) -> Option<usize> {
    let text = row.bytes(0);
    let find = |from: usize| Some(from + needle.find(row, &text[from..])?);
    (1..occurrence).try_fold(find(from)?, |at, _| find(at + units.each(&text[at..]).next()?.len()))
}

fn find_backwards(text: &[u8], needle: &[u8], latest: usize, occurrence: i64) -> Option<usize> {
    let find = |latest: usize| memmem::rfind(&text[..text.len().min(latest + needle.len())], needle);
    (1..occurrence).try_fold(find(latest)?, |at, _| find(at.checked_sub(1)?))
}

/// The most pairs of characters that one EDIT_DISTANCE compares, since it cannot be interrupted.
const MOST_PAIRS: u64 = 1 << 28;

fn edit_distance(call: &Call) -> Result<Vector> {
    call.rows(|row| {
        let (left, right, most) = (row.bytes(0), row.bytes(1), row.int_or(2, i64::MAX));
        if most < 0 {
            fail!("max_distance must be non-negative");
        } else if left.len() as u64 * right.len() as u64 > MOST_PAIRS {
            return Err(Error::exceeded("the values given to EDIT_DISTANCE are too long."));
        }
        let distance = match call.types[0] {
            Type::String => strsim::levenshtein(row.text(0), row.text(1)),
            _ => strsim::generic_levenshtein(&left.to_vec(), &right.to_vec()),
        };
        Ok(most.min(distance as i64))
    })
}
