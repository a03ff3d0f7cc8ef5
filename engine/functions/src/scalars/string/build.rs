//! Functions that put a new string together from others.

use super::Units;
use super::search::Needle;
use crate::format::printf::Template;
use crate::kernel::make_room;
use crate::scalars::cast::cast;
use crate::scalars::prelude::*;
use crate::text::lossy;
use hashbrown::HashMap;
use tabquery_columns::{COPY_BLOCK, Data, Ranges, Strings, copy_range, memory};

const PAD: &str = "STRING|BYTES, INT64, STRING|BYTES? -> STRING|BYTES";
const SUBSTITUTE: &str = "STRING|BYTES, STRING|BYTES, STRING|BYTES -> STRING|BYTES";

pub const OPERATORS: &[Scalar] = &[Scalar {
    names: &["||"],
    doc: "Joins two strings, as CONCAT does, or two arrays.",
    examples: &[("'a' || 'b'", r#""ab""#), ("[1] || [2, 3]", "[1, 2, 3]")],
    overloads: &[
        total("STRING|BYTES, STRING|BYTES -> STRING|BYTES", concat),
        total("ARRAY<T>, ARRAY<T> -> ARRAY<T>", crate::scalars::array::concat),
        total("PRINTABLE, PRINTABLE -> STRING", concat),
    ],
}];

pub const FUNCTIONS: &[Scalar] = &[
    Scalar {
        names: &["CONCAT"],
        doc: "Joins values, first casting to STRING any that are not text. NULL if any is NULL.",
        examples: &[("CONCAT('Summer ', 1923)", r#""Summer 1923""#), ("CONCAT('a', NULL)", "NULL")],
        overloads: &[
            total("STRING|BYTES, STRING|BYTES... -> STRING|BYTES", concat),
            total("PRINTABLE, PRINTABLE... -> STRING", concat),
        ],
    },
    Scalar {
        names: &["FORMAT"],
        doc: "Formats values as C's `printf` does. `%t` shows any value, and `%T` shows it as a SQL literal.",
        examples: &[
            ("FORMAT(\"%'d|%-5s|%05.1f|%#x\", 1234567, 'né', -2.25, 255)", r#""1,234,567|né   |-02.2|0xff""#),
            ("FORMAT('%g %.2e %t', 1e-5, NUMERIC '1995', [1, NULL])", r#""1e-05 2.00e+03 [1, NULL]""#),
            ("FORMAT('%d', 'one')", "error: Invalid type for argument 2"),
        ],
        overloads: &[fallible("STRING, ANY... -> STRING", format).refined(check_format)],
    },
    Scalar {
        names: &["REPEAT"],
        doc: "A value, a number of times, up to 1 MiB in all.",
        examples: &[("REPEAT('ab', 3)", r#""ababab""#)],
        overloads: &[fallible("STRING|BYTES, INT64 -> STRING|BYTES", repeat)],
    },
    Scalar {
        names: &["LPAD"],
        doc: "Fills the start with spaces or a pattern, or cuts the end, to reach a length of up to 1 MiB.",
        examples: &[("LPAD('7', 3, '0')", r#""007""#), ("LPAD('hello', 2)", r#""he""#)],
        overloads: &[fallible(PAD, pad)],
    },
    Scalar {
        names: &["RPAD"],
        doc: "LPAD, filling the end.",
        examples: &[("RPAD('a', 4, '-é')", r#""a-é-""#)],
        overloads: &[fallible(PAD, pad)],
    },
    Scalar {
        names: &["REPLACE"],
        doc: "Replaces each occurrence of the second value with the third.",
        examples: &[("REPLACE('a-b-c', '-', '::')", r#""a::b::c""#)],
        overloads: &[total(SUBSTITUTE, replace)],
    },
    Scalar {
        names: &["TRANSLATE"],
        doc: "Replaces each character of the second value with its match in the third, or drops it if there is none.",
        examples: &[("TRANSLATE('hello', 'elo', 'éL')", r#""héLL""#)],
        overloads: &[fallible(SUBSTITUTE, translate)],
    },
    Scalar {
        names: &["REVERSE"],
        doc: "The characters or bytes in the opposite order.",
        examples: &[("REVERSE('né!')", r#""!én""#)],
        overloads: &[total("STRING|BYTES -> STRING|BYTES", |call| {
            let units = Units::of_first(call);
            call.write(|row, out| match units {
                Units::Bytes => out.extend(row.bytes(0).iter().rev()),
                Units::Characters => out.extend(units.each(row.bytes(0)).rev().flatten()),
            })
        })],
    },
];

fn concat(call: &Call) -> Result<Vector> {
    let as_text = |at: usize| cast(&Call { args: &call.args[at..=at], types: &call.types[at..], ..*call });
    let args = (0..call.args.len()).map(as_text).collect::<Result<Vec<_>>>()?;
    let flats: Vec<Vector> = args.iter().map(Vector::flatten).collect();
    let size: u64 = flats.iter().map(|flat| flat.strings().ranges.total()).sum();
    memory::reserve(size)?;
    let parts: Vec<(&[u32], &[u32], &[u8])> = flats
        .iter()
        .map(Vector::strings)
        .map(|part| (&part.ranges.starts[..], &part.ranges.ends[..], part.bytes.as_slice()))
        .collect();
    let (mut bytes, mut offsets, mut end) = (vec![0; size as usize + COPY_BLOCK], vec![0; call.len + 1], 0);
    for (row, offset) in offsets[1..].iter_mut().enumerate() {
        for (starts, ends, source) in &parts {
            end = copy_range(&mut bytes, end, source, starts[row] as usize..ends[row] as usize);
        }
        *offset = end as u32;
    }
    let strings = Strings { ranges: Ranges::from_offsets(offsets), bytes: bytes.into() };
    Ok(Vector::new(Data::Bytes(strings), Call { args: &flats, ..*call }.nulls()))
}

/// With a literal format, a mistake is found before the query runs, and a bare NULL takes its specifier's type.
fn check_format(arguments: &[Argument], resolved: &mut Resolved, _: &mut bool) -> Result<()> {
    let Some(format) = arguments[0].value().as_bytes() else { return Ok(()) };
    let (template, types) = (Template::parse(format)?, &mut resolved.parameters[1..]);
    for (at, expected) in template.expected_types(types)?.into_iter().enumerate() {
        if arguments[at + 1].form == crate::Form::Null {
            types[at] = expected;
        }
    }
    template.checked(types).map(drop)
}

fn format(call: &Call) -> Result<Vector> {
    let compile = |format: &[u8]| Template::parse(format)?.checked(&call.types[1..]);
    let mut template = None;
    call.strict_in(1).texts(|row, out| row.kept(&mut template, 0, compile)?.write(out, row))
}

/// BigQuery's limit on what REPEAT, LPAD and RPAD make.
const MOST_BYTES: u64 = 1 << 20;

fn repeat(call: &Call) -> Result<Vector> {
    call.texts(|row, out| {
        let (size, count) = (row.span(0).len() as u64, row.int(1));
        if count < 0 {
            fail!("Second argument (repeat count) for REPEAT cannot be negative");
        } else if size.saturating_mul(count as u64) > MOST_BYTES {
            fail!("Output of REPEAT exceeds max allowed output size of 1MB");
        }
        (0..if size == 0 { 0 } else { count }).for_each(|_| row.append(0, out));
        Ok(())
    })
}

fn pad(call: &Call) -> Result<Vector> {
    let (units, is_left) = (Units::of(&call.types[0]), call.name == "LPAD");
    call.texts(|row, out| {
        let (length, pattern) = (row.int(1), row.bytes_or(2, b" "));
        if length < 0 {
            fail!("Second argument (output size) for LPAD/RPAD cannot be negative");
        } else if pattern.is_empty() {
            fail!("Third argument (pad pattern) for LPAD/RPAD cannot be empty");
        } else if length as u64 > MOST_BYTES {
            fail!("Output of LPAD/RPAD exceeds max allowed output size of 1MB");
        }
        let kept = units.split(row.bytes(0), length).0;
        let (missing, period) = (length - units.count(kept), units.count(pattern));
        if !is_left {
            row.append_part(kept, out);
        }
        let size = (missing / period) as usize * pattern.len() + units.split(pattern, missing % period).0.len();
        out.extend(pattern.iter().cycle().take(size));
        if is_left {
            row.append_part(kept, out);
        }
        Ok(())
    })
}

fn replace(call: &Call) -> Result<Vector> {
    let mut kept = None;
    call.texts(|row, out| {
        let (mut rest, needle) = (row.bytes(0), row.kept(&mut kept, 1, Needle::new)?);
        while let Some(at) = needle.find(row, rest).filter(|_| needle.size() > 0) {
            make_room(out, row.span(2).len())?;
            row.append_part(&rest[..at], out);
            row.append(2, out);
            rest = &rest[at + needle.size()..];
        }
        row.append_part(rest, out);
        Ok(())
    })
}

/// The position of each character or byte in TRANSLATE's second argument.
struct Sources {
    single_bytes: Vec<Option<usize>>,
    others: HashMap<Vec<u8>, Option<usize>>,
}

impl Sources {
    fn new(text: &[u8], units: Units) -> Result<Sources> {
        let mut sources = Sources { single_bytes: vec![None; 256], others: HashMap::new() };
        for (position, unit) in units.each(text).enumerate() {
            let slot = match unit {
                [byte] => &mut sources.single_bytes[usize::from(*byte)],
                _ => sources.others.entry(unit.to_vec()).or_default(),
            };
            if slot.replace(position).is_some() {
                fail!("Duplicate character \"{}\" in TRANSLATE source characters", lossy(unit));
            }
        }
        Ok(sources)
    }

    fn position(&self, unit: &[u8]) -> Option<usize> {
        if let [byte] = unit { self.single_bytes[usize::from(*byte)] } else { *self.others.get(unit)? }
    }
}

fn translate(call: &Call) -> Result<Vector> {
    let units = Units::of(&call.types[0]);
    call.texts(|row, out| {
        let sources = row.compiled(1, |text| Sources::new(text, units))?;
        let targets = row.compiled(2, |text| Ok(units.each(text).map(<[u8]>::to_vec).collect::<Vec<_>>()))?;
        for unit in units.each(row.bytes(0)) {
            let target =
                sources.position(unit).map_or(unit, |position| targets.get(position).map_or(&[], Vec::as_slice));
            target.iter().for_each(|byte| out.push(*byte));
        }
        Ok(())
    })
}
