//! Compiles the format models of `CAST(… FORMAT 'YYYY-MM-DD')` for dates and times.

use super::calendar::{Case, Element, Field, Template, WEEKDAY};
use crate::civil::{MONTHS, WEEKDAYS};
use crate::text::Cursor;
use tabquery_columns::{Result, Type, fail};

const fn name(field: Field, names: &'static [&'static str], width: Option<usize>) -> Element {
    Element::Name { field, names, width, case: Case::Upper }
}

/// Each element's spelling, its category and its meaning. A spelling comes before those it starts with.
const ELEMENTS: &[(&str, &str, Element)] = &[
    ("YYYY", "YEAR", Element::number(Field::Year, 4)),
    ("RRRR", "YEAR", Element::number(Field::Year, 4)),
    ("YYY", "YEAR", Element::number(Field::YearEnd, 3)),
    ("YY", "YEAR", Element::number(Field::YearEnd, 2)),
    ("Y,YYY", "YEAR", Element::number(Field::YearEnd, 3)),
    ("Y", "YEAR", Element::number(Field::YearEnd, 1)),
    ("RR", "YEAR", Element::number(Field::NearYear, 2)),
    ("Q", "QUARTER", Element::number(Field::Quarter, 1)),
    ("MM", "MONTH", Element::number(Field::Month, 2)),
    ("MONTH", "MONTH", name(Field::Month, &MONTHS, None)),
    ("MON", "MONTH", name(Field::Month, &MONTHS, Some(3))),
    ("DDD", "DAY", Element::number(Field::DayOfYear, 3)),
    ("DD", "DAY", Element::number(Field::Day, 2)),
    ("DAY", "WEEKDAY", name(WEEKDAY, &WEEKDAYS, Some(9))),
    ("DY", "WEEKDAY", name(WEEKDAY, &WEEKDAYS, Some(3))),
    ("D", "WEEKDAY", Element::number(Field::Weekday { first: 0, base: 1 }, 1)),
    ("HH24", "HOUR", Element::number(Field::Hour, 2)),
    ("HH12", "HOUR", Element::number(Field::Hour12, 2)),
    ("HH", "HOUR", Element::number(Field::Hour12, 2)),
    ("MI", "MINUTE", Element::number(Field::Minute, 2)),
    ("SSSSS", "SECOND", Element::number(Field::SecondOfDay, 5)),
    ("SS", "SECOND", Element::number(Field::Second, 2)),
    ("FF", "FRACTION", Element::Fraction { digits: None, has_point: false }),
    ("A.M.", "MERIDIAN_INDICATOR", name(Field::Meridian, &["A.M.", "P.M."], None)),
    ("P.M.", "MERIDIAN_INDICATOR", name(Field::Meridian, &["A.M.", "P.M."], None)),
    ("AM", "MERIDIAN_INDICATOR", name(Field::Meridian, &["AM", "PM"], None)),
    ("PM", "MERIDIAN_INDICATOR", name(Field::Meridian, &["AM", "PM"], None)),
    ("TZH", "TIME_ZONE", Element::Offset(None)),
    ("TZM", "TIME_ZONE", Element::number(Field::OffsetMinute, 2)),
];

/// The spelling and category of each element that is not a literal.
type Used = Vec<(&'static str, &'static str)>;

pub fn for_writing(format: &[u8], ty: &Type) -> Result<Template> {
    let refusal = |spelling: &str, _: &str| format!("{ty} does not support '{spelling}'");
    Ok(compile(format, ty, &refusal)?.0)
}

pub fn for_reading(format: &[u8], ty: &Type) -> Result<Template> {
    let refusal = |spelling: &str, category: &str| {
        format!("Format element in category {category} ('{spelling}') is not allowed for output type {ty}")
    };
    let (template, used) = compile(format, ty, &refusal)?;
    for (at, &(spelling, category)) in used.iter().enumerate() {
        if matches!(category, "WEEKDAY" | "QUARTER") {
            fail!("Format element '{spelling}' is not supported for parsing");
        } else if used[..at].contains(&(spelling, category)) {
            fail!("Format element '{spelling}' appears more than once in the format string");
        } else if category != "TIME_ZONE" && used[..at].iter().any(|earlier| earlier.1 == category) {
            fail!("More than one format element in category {category} exist");
        }
    }
    let has = |field| template.0.iter().any(|element| element.field() == Some(field));
    if has(Field::DayOfYear) && has(Field::Month) {
        fail!("Format element in category MONTH and format element 'DDD' cannot exist simultaneously");
    } else if has(Field::SecondOfDay) && [Field::Hour, Field::Hour12, Field::Minute].into_iter().any(has) {
        fail!("Format element 'SSSSS' cannot exist together with an hour or a minute");
    } else if has(Field::Hour12) != has(Field::Meridian) {
        fail!("A format element in category MERIDIAN_INDICATOR and 'HH' or 'HH12' each require the other");
    }
    Ok(template)
}

fn compile(format: &[u8], ty: &Type, refusal: &dyn Fn(&str, &str) -> String) -> Result<(Template, Used)> {
    let (mut cursor, mut elements, mut used) = (Cursor(format), Vec::new(), Used::new());
    while let Some(first) = cursor.peek() {
        let start = cursor.0;
        if b"-./,';: ".contains(&first) {
            elements.extend(cursor.next_byte().map(Element::Literal));
        } else if cursor.eat(b'"') {
            quoted(&mut cursor, &mut elements)?;
        } else if let Some((spelling, category, element)) = ELEMENTS.iter().find(|entry| cursor.eat_word(entry.0)) {
            if !element.suits(ty) {
                fail!("{}", refusal(spelling, category));
            }
            let mut element = element.clone();
            match &mut element {
                Element::Name { case, .. } if first.is_ascii_lowercase() => *case = Case::Lower,
                Element::Name { case, .. } if start[1].is_ascii_lowercase() => *case = Case::Title,
                Element::Fraction { digits, .. } => match cursor.number(1, 1) {
                    Some(count @ 1..) => *digits = Some(count as usize),
                    _ => fail!("Failed to parse format element of FFN type"),
                },
                _ if *spelling == "Y,YYY" => {
                    elements.extend([Element::number(Field::Millennium, 1), Element::Literal(b',')])
                }
                _ => {}
            }
            elements.push(element);
            used.push((spelling, category));
        } else {
            fail!("Cannot find matched format element at {}", format.len() - start.len());
        }
    }
    Ok((Template(elements), used))
}

fn quoted(cursor: &mut Cursor, elements: &mut Vec<Element>) -> Result<()> {
    loop {
        match cursor.next_byte() {
            Some(b'"') => return Ok(()),
            Some(b'\\') => match cursor.next_byte() {
                Some(byte @ (b'"' | b'\\')) => elements.push(Element::Literal(byte)),
                _ => fail!("Unsupported escape sequence in text"),
            },
            Some(byte) => elements.push(Element::Literal(byte)),
            None => fail!("Cannot find matching \" for quoted literal"),
        }
    }
}
