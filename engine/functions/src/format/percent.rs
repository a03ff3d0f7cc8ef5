//! Compiles the `%` format elements of FORMAT_DATE, PARSE_DATE and their kin.

use super::calendar::{Case, Element, Field, Template, WEEKDAY};
use crate::civil::{MONTHS, WEEKDAYS};
use crate::text::{Cursor, lossy};
use tabquery_columns::{Result, Type, fail};

/// An element that is unknown, or that `ty` has no part for, is written as it stands.
pub fn for_writing(format: &[u8], ty: &Type) -> Template {
    let suited = pieces(format).into_iter().flat_map(|(text, elements)| {
        let elements = elements.filter(|elements| elements.iter().all(|element| element.suits(ty)));
        elements.unwrap_or_else(|| text.iter().copied().map(Element::Literal).collect())
    });
    Template(suited.collect())
}

pub fn for_reading(format: &[u8], ty: &Type) -> Result<Template> {
    let mut all = Vec::new();
    for (text, elements) in pieces(format) {
        match elements {
            Some(elements) if text != b"%P" && elements.iter().all(|element| element.suits(ty)) => all.extend(elements),
            _ => fail!("Invalid format: {} is not allowed for the {ty} type.", lossy(text)),
        }
    }
    Ok(Template(all))
}

/// The text of each literal byte or element, and what it compiles to if it is known.
fn pieces(format: &[u8]) -> Vec<(&[u8], Option<Vec<Element>>)> {
    let (mut cursor, mut pieces) = (Cursor(format), Vec::new());
    while let (start, Some(byte)) = (cursor.0, cursor.next_byte()) {
        let elements = if byte == b'%' { flagged(&mut cursor) } else { Some(vec![Element::Literal(byte)]) };
        pieces.push((&start[..start.len() - cursor.0.len()], elements));
    }
    pieces
}

/// An element after its `%`, which may start with one of glibc's flags.
fn flagged(cursor: &mut Cursor) -> Option<Vec<Element>> {
    let flag = cursor.peek().filter(|byte| b"-_0^".contains(byte) && cursor.eat(*byte));
    let mut elements = if cursor.eat(b'E') { extended(cursor)? } else { plain(cursor)? };
    match (flag, elements.as_mut_slice()) {
        (Some(b'-'), [Element::Number { fill, .. }]) => *fill = None,
        (Some(b'_'), [Element::Number { fill, .. }]) => *fill = Some(b' '),
        (Some(b'0'), [Element::Number { fill, .. }]) => *fill = Some(b'0'),
        (Some(b'^'), [Element::Name { case, .. }]) => *case = Case::Upper,
        _ => {}
    }
    Some(elements)
}

fn extended(cursor: &mut Cursor) -> Option<Vec<Element>> {
    let digits = cursor.number(1, 2).map(|digits| digits as usize);
    if digits.is_none() && !cursor.eat(b'*') {
        return if cursor.eat(b'z') { Some(vec![Element::Offset(Some(":"))]) } else { plain(cursor) };
    }
    match (cursor.next_byte()?, digits) {
        (b'S', _) => Some(vec![Element::number(Field::Second, 2), Element::Fraction { digits, has_point: true }]),
        (b'f', _) => Some(vec![Element::Fraction { digits, has_point: false }]),
        (b'Y', Some(4)) => Some(vec![Element::number(Field::Year, 4)]),
        _ => None,
    }
}

fn plain(cursor: &mut Cursor) -> Option<Vec<Element>> {
    let name = |field, names: &'static [&str], width, case| Element::Name { field, names, width, case };
    let spaced = |field| Element::Number { field, width: 2, fill: Some(b' ') };
    let short_for = |format: &str| Some(for_writing(format.as_bytes(), &Type::Timestamp).0);
    cursor.eat(b'O');
    Some(vec![match cursor.next_byte()? {
        b'A' => name(WEEKDAY, &WEEKDAYS, None, Case::Title),
        b'a' => name(WEEKDAY, &WEEKDAYS, Some(3), Case::Title),
        b'B' => name(Field::Month, &MONTHS, None, Case::Title),
        b'b' | b'h' => name(Field::Month, &MONTHS, Some(3), Case::Title),
        b'C' => Element::number(Field::Century, 2),
        b'c' => return short_for("%a %b %e %T %Y"),
        b'D' | b'x' => return short_for("%m/%d/%y"),
        b'd' => Element::number(Field::Day, 2),
        b'e' => spaced(Field::Day),
        b'F' => return short_for("%Y-%m-%d"),
        b'G' => Element::number(Field::IsoYear, 1),
        b'g' => Element::number(Field::ShortIsoYear, 2),
        b'H' => Element::number(Field::Hour, 2),
        b'I' => Element::number(Field::Hour12, 2),
        b'J' => Element::number(Field::IsoDayOfYear, 3),
        b'j' => Element::number(Field::DayOfYear, 3),
        b'k' => spaced(Field::Hour),
        b'l' => spaced(Field::Hour12),
        b'M' => Element::number(Field::Minute, 2),
        b'm' => Element::number(Field::Month, 2),
        b'n' => Element::Literal(b'\n'),
        b'P' => name(Field::Meridian, &["AM", "PM"], None, Case::Lower),
        b'p' => name(Field::Meridian, &["AM", "PM"], None, Case::Upper),
        b'Q' => Element::number(Field::Quarter, 1),
        b'R' => return short_for("%H:%M"),
        b'r' => return short_for("%I:%M:%S %p"),
        b'S' => Element::number(Field::Second, 2),
        b's' => Element::number(Field::EpochSecond, 1),
        b'T' | b'X' => return short_for("%H:%M:%S"),
        b't' => Element::Literal(b'\t'),
        b'U' => Element::number(Field::Week(0), 2),
        b'u' => Element::number(Field::Weekday { first: 1, base: 1 }, 1),
        b'V' => Element::number(Field::IsoWeek, 2),
        b'W' => Element::number(Field::Week(1), 2),
        b'w' => Element::number(WEEKDAY, 1),
        b'Y' => Element::number(Field::Year, 1),
        b'y' => Element::number(Field::ShortYear, 2),
        b'Z' => Element::ZoneName,
        b'z' => Element::Offset(Some("")),
        b'%' => Element::Literal(b'%'),
        _ => return None,
    }])
}
