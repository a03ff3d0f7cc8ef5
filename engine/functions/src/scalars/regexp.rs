//! Functions of regular expressions.

use super::cast::cast;
use super::prelude::*;
use super::string::Units;
use crate::coercion::can_cast;
use crate::kernel::make_room;
use crate::re2::Pattern;
use crate::text::Cursor;
use std::ops::Range;
use std::rc::Rc;
use tabquery_columns::Field;

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["REGEXP_CONTAINS"],
        doc: "Whether any part of a value matches an RE2 pattern.",
        examples: &[
            (r"REGEXP_CONTAINS('order 66', r'\d{2}$')", "true"),
            ("REGEXP_CONTAINS('a', '(')", "error: Cannot parse"),
        ],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES -> BOOL", |call| {
            let mut kept = None;
            call.rows(|row| Ok(pattern(row, &mut kept)?.is_match(row.bytes(0))))
        })
        .refined(check_literal)],
    },
    Scalar {
        names: &["REGEXP_EXTRACT", "REGEXP_SUBSTR"],
        doc: "The first match, or its one group, or NULL. Takes a position to start from and an occurrence.",
        examples: &[
            ("REGEXP_EXTRACT('a@b.org', '@(.*)')", r#""b.org""#),
            (r"REGEXP_EXTRACT('1 2 3', r'\d', 2, 2)", r#""3""#),
        ],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES, INT64?, INT64? -> STRING|BYTES", |call| {
            let mut kept = None;
            call.slices(|row| Ok(occurrence(row, &mut kept)?.map(|found| &row.bytes(0)[found])))
        })],
    },
    Scalar {
        names: &["REGEXP_EXTRACT_ALL"],
        doc: "Every match, or the one group of each.",
        examples: &[(r"REGEXP_EXTRACT_ALL('123456', r'\d(\d)\d')", r#"["2", "5"]"#)],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES -> ARRAY<STRING|BYTES>", |call| {
            let mut kept = None;
            call.slice_lists(|row, output| {
                let (text, pattern) = (row.bytes(0), extractor(row, &mut kept)?);
                extracts(pattern, text, Units::of(&call.types[0]))
                    .for_each(|found| output.push_slice(&text[found.unwrap_or(0..0)]));
                Ok(true)
            })
        })],
    },
    Scalar {
        names: &["REGEXP_EXTRACT_GROUPS"],
        doc: "A struct with a field for each group of a literal pattern. A group named `x__INT64` is cast.",
        examples: &[(r"REGEXP_EXTRACT_GROUPS('id:12', r'(\w+):(?<n__INT64>\d+)(!)?')", r#"("id", 12, NULL)"#)],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES -> STRUCT<STRING|BYTES>", groups).refined(type_groups)],
    },
    Scalar {
        names: &["REGEXP_INSTR"],
        doc: "Where a match starts, or 0. Takes a position, an occurrence, and 1 to get the place after the match.",
        examples: &[("REGEXP_INSTR('é@cd-ef', '@[^-]*')", "2"), ("REGEXP_INSTR('é@cd-ef', '@[^-]*', 1, 1, 1)", "5")],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES, INT64?, INT64?, INT64? -> INT64", position)],
    },
    Scalar {
        names: &["REGEXP_REPLACE"],
        doc: r"Replaces every match. In the replacement, `\0` is the match and `\1` to `\9` are its groups.",
        examples: &[
            (r"REGEXP_REPLACE('Jane Doe', r'(\w+) (\w+)', r'\2, \1')", r#""Doe, Jane""#),
            ("REGEXP_REPLACE('abc', 'b*', '-')", r#""-a-c-""#),
        ],
        overloads: &[fallible("STRING|BYTES, STRING|BYTES, STRING|BYTES -> STRING|BYTES", replace)],
    },
];

fn compile(text: &[u8], ty: &Type) -> Result<Pattern> {
    Pattern::compile(text, *ty == Type::String)
}

fn check_literal(arguments: &[Argument], resolved: &mut Resolved, can_fail: &mut bool) -> Result<()> {
    *can_fail = arguments[1].value().as_bytes().is_none_or(|text| compile(text, &resolved.parameters[1]).is_err());
    Ok(())
}

#[inline]
fn pattern<'k>(row: &Row, kept: &'k mut Option<Rc<Pattern>>) -> Result<&'k Pattern> {
    row.kept(kept, 1, |text| compile(text, &row.call.types[1]))
}

#[inline]
fn extractor<'k>(row: &Row, kept: &'k mut Option<Rc<Pattern>>) -> Result<&'k Pattern> {
    match pattern(row, kept)? {
        pattern if pattern.group_count() <= 1 => Ok(pattern),
        _ => fail!("Regular expressions passed into extraction functions must not have more than 1 capturing group"),
    }
}

/// Where to search after a match: at its end, or one further if it is empty.
fn after(found: &Range<usize>, text: &[u8], units: Units) -> usize {
    found.end + if found.is_empty() { units.each(&text[found.end..]).next().map_or(1, <[u8]>::len) } else { 0 }
}

/// Each match, or its group if it has one, which may have taken no part.
fn extracts<'a>(pattern: &'a Pattern, text: &'a [u8], units: Units) -> impl Iterator<Item = Option<Range<usize>>> + 'a {
    let (mut from, has_group) = (Some(0), pattern.group_count() == 1);
    std::iter::from_fn(move || {
        let found = pattern.find(text, from?, has_group)?;
        from = Some(after(&found, text, units)).filter(|next| *next < text.len());
        Some(if has_group { pattern.group(1) } else { Some(found) })
    })
}

/// What the third and fourth arguments ask for: an occurrence, from a position.
fn occurrence(row: &Row, kept: &mut Option<Rc<Pattern>>) -> Result<Option<Range<usize>>> {
    let (pattern, units, position, wanted) =
        (extractor(row, kept)?, Units::of(&row.call.types[0]), row.int_or(2, 1), row.int_or(3, 1));
    if position < 1 || wanted < 1 {
        fail!("{} must be positive", if position < 1 { "Position" } else { "Occurrence" });
    }
    let (skipped, text) = units.split(row.bytes(0), position - 1);
    let found = extracts(pattern, text, units).nth(usize::try_from(wanted - 1).unwrap_or(usize::MAX)).flatten();
    Ok(found
        .filter(|_| position == 1 || !text.is_empty())
        .map(|found| found.start + skipped.len()..found.end + skipped.len()))
}

fn position(call: &Call) -> Result<Vector> {
    let (units, mut kept) = (Units::of(&call.types[0]), None);
    call.rows(|row| {
        let found = occurrence(row, &mut kept)?.filter(|_| !row.bytes(1).is_empty() && !row.bytes(0).is_empty());
        let offset = match row.int_or(4, 0) {
            0 => found.map(|found| found.start),
            1 => found.map(|found| found.end),
            _ => fail!("Invalid return_position_after_match; it must be 0 or 1"),
        };
        Ok(offset.map_or(0, |offset| units.count(&row.bytes(0)[..offset]) + 1))
    })
}

/// A replacement: runs of text, each followed by a group or by nothing.
fn replacement(text: &[u8]) -> Result<Vec<(Vec<u8>, Option<usize>)>> {
    let (mut cursor, mut pieces) = (Cursor(text), Vec::new());
    while !cursor.is_done() {
        let run = cursor.take_while(|byte| byte != b'\\');
        pieces.push(match cursor.take(2) {
            [] => (run.to_vec(), None),
            [_, b'\\'] => ([run, b"\\"].concat(), None),
            [_, digit @ b'0'..=b'9'] => (run.to_vec(), Some(usize::from(digit - b'0'))),
            _ => fail!("Invalid REGEXP_REPLACE pattern: '\\' must be followed by a digit or '\\'"),
        });
    }
    Ok(pieces)
}

fn replace(call: &Call) -> Result<Vector> {
    let (units, mut kept, mut kept_pieces) = (Units::of(&call.types[0]), None, None);
    call.texts(|row, out| {
        let (text, pattern) = (row.bytes(0), pattern(row, &mut kept)?);
        let pieces = row.kept(&mut kept_pieces, 2, replacement)?;
        let last_group = pieces.iter().filter_map(|piece| piece.1).max();
        if let Some(group) = last_group.filter(|group| *group > pattern.group_count()) {
            fail!("Invalid REGEXP_REPLACE pattern: it asks for group {group}, which the regular expression lacks");
        }
        let (mut from, mut copied) = (0, None);
        while let Some(found) = (from <= text.len()).then(|| pattern.find(text, from, last_group.is_some())).flatten() {
            from = after(&found, text, units);
            if found.is_empty() && copied == Some(found.start) {
                continue;
            }
            row.append_part(&text[copied.replace(found.end).unwrap_or(0)..found.start], out);
            for (run, group) in pieces.iter() {
                make_room(out, run.len() + found.len())?;
                run.iter().for_each(|byte| out.push(*byte));
                row.append_part(&text[group.and_then(|group| pattern.group(group)).unwrap_or(0..0)], out);
            }
        }
        row.append_part(&text[copied.unwrap_or(0)..], out);
        Ok(())
    })
}

fn type_groups(arguments: &[Argument], resolved: &mut Resolved, _: &mut bool) -> Result<()> {
    let (text_type, mut fields) = (&resolved.parameters[0], Vec::<Field>::new());
    let Some(text) = arguments[1].value().as_bytes() else {
        fail!("The regular expression of REGEXP_EXTRACT_GROUPS must be a literal");
    };
    for name in compile(text, text_type)?.group_names() {
        let (name, ty) =
            name.rsplit_once("__").map_or((name, Some(text_type.clone())), |(name, ty)| (name, Type::from_name(ty)));
        let Some(ty) = ty.filter(|ty| can_cast(text_type, ty)) else {
            fail!("Invalid type for capturing group {name}")
        };
        if !name.is_empty() && fields.iter().any(|field| field.name.eq_ignore_ascii_case(name)) {
            fail!("Duplicate capturing group name: {name}");
        }
        fields.push(Field::new(name, ty));
    }
    if fields.is_empty() {
        fail!("The regular expression of REGEXP_EXTRACT_GROUPS has no capturing group");
    }
    resolved.result = Type::structure(fields);
    Ok(())
}

/// Makes a struct of each group's text, and casts that.
fn groups(call: &Call) -> Result<Vector> {
    let group = |index: usize| {
        let mut kept = None;
        call.giving(&call.types[0]).slices(|row| {
            let (text, pattern) = (row.bytes(0), pattern(row, &mut kept)?);
            Ok(pattern.find(text, 0, true).and_then(|_| Some(&text[pattern.group(index)?])))
        })
    };
    let texts = (1..=call.result.fields().len()).map(group).collect::<Result<Vec<_>>>()?;
    let ty = Type::structure(texts.iter().map(|_| Field::new("", call.types[0].clone())));
    cast(&Call { args: &[Vector::structure(call.len, texts, group(0)?.logical_nulls())], types: &[ty], ..*call })
}
