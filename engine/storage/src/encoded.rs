//! A column as it rests in memory, and how rows are read from it.

use crate::{Codes, Packed, Shape};
use std::ops::Range;
use std::rc::Rc;
use tabquery_columns::{Data, Lists, NullBuffer, Ranges, ScalarBuffer, Type, Vector, bits};

/// Some rows of a chunk, ascending.
#[derive(Clone, Debug)]
pub enum Rows<'a> {
    Range(Range<usize>),
    Picked(&'a [u32]),
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Rows::Range(range) => range.len(),
            Rows::Picked(rows) => rows.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn of_nulls(&self, nulls: &Option<NullBuffer>) -> Option<NullBuffer> {
        nulls.as_ref().map(|nulls| match self {
            Rows::Range(range) => nulls.slice(range.start, range.len()),
            Rows::Picked(rows) => NullBuffer::new(bits::take(nulls.inner(), rows)),
        })
    }
}

#[derive(Clone, Debug)]
pub enum Encoded {
    /// Every row is NULL.
    Null,
    /// A flat vector of a scalar layout.
    Plain(Vector),
    Packed(Packed),
    /// NULL, where it occurs, is one of the values.
    Dictionary {
        codes: Codes,
        values: Rc<Vector>,
    },
    /// BigQuery stores a NULL array as an empty one.
    List {
        offsets: ScalarBuffer<u32>,
        elements: Box<Encoded>,
    },
    /// The fields of a NULL row are NULL.
    Struct {
        nulls: Option<NullBuffer>,
        fields: Vec<Encoded>,
    },
}

impl Encoded {
    /// Leaves outside `shape` come back as NULL.
    pub fn read(&self, ty: &Type, rows: &Rows, shape: &Shape) -> Vector {
        let child = |at: usize, child: &Encoded, ty: &Type, rows: &Rows| match shape.child(at) {
            Some(shape) => child.read(ty, rows, shape),
            None => Vector::null(ty, rows.len()),
        };
        match (self, rows) {
            (Encoded::Null, _) => Vector::null(ty, rows.len()),
            (Encoded::Plain(values), Rows::Range(range)) => values.slice(range.start, range.len()),
            (Encoded::Plain(values), Rows::Picked(rows)) => values.take(rows),
            (Encoded::Packed(packed), _) => packed.read(rows),
            (Encoded::Dictionary { codes, values }, _) => Vector::dictionary(codes.map(rows, |code| code), values),
            (Encoded::Struct { nulls, fields }, _) => {
                let fields = fields.iter().zip(ty.children()).enumerate();
                let fields = fields.map(|(at, (field, ty))| child(at, field, ty, rows)).collect();
                Vector::structure(rows.len(), fields, rows.of_nulls(nulls))
            }
            (Encoded::List { offsets, elements }, _) => {
                let all = Ranges::from_offsets(offsets.clone());
                let picked: Vec<u32>;
                let (ranges, element_rows) = match rows {
                    Rows::Range(range) => {
                        let covered = offsets[range.start] as usize..offsets[range.end] as usize;
                        (all.slice(range.start, range.len()), Rows::Range(covered))
                    }
                    Rows::Picked(rows) => {
                        let ranges = all.take(rows);
                        picked = ranges.iter().flatten().map(|at| at as u32).collect();
                        (ranges, Rows::Picked(&picked))
                    }
                };
                let mut offsets = vec![0];
                ranges.extend_offsets(&mut offsets);
                let elements = child(0, elements, ty.children()[0], &element_rows);
                Vector::new(Data::List(Lists::new(offsets, elements)), None)
            }
        }
    }

    pub fn stored_bytes(&self) -> u64 {
        let of_nulls = |nulls: Option<&NullBuffer>| nulls.map_or(0, |nulls| nulls.len().div_ceil(8) as u64);
        let of_flat = |values: &Vector| {
            let rows = values.len() as u64;
            of_nulls(values.nulls())
                + match values.data() {
                    Data::Bool(_) => rows.div_ceil(8),
                    Data::Bytes(strings) => strings.ranges.total() + 4 * rows,
                    Data::Numeric(_) | Data::Interval(_) => 16 * rows,
                    Data::BigNumeric(_) => 32 * rows,
                    _ => 8 * rows,
                }
        };
        let of_codes = |codes: &Codes| match codes {
            Codes::U8(codes) => codes.len() as u64,
            Codes::U16(codes) => 2 * codes.len() as u64,
            Codes::U32(codes) => 4 * codes.len() as u64,
        };
        match self {
            Encoded::Null => 0,
            Encoded::Plain(values) => of_flat(values),
            Encoded::Packed(packed) => of_codes(&packed.codes),
            Encoded::Dictionary { codes, values } => of_codes(codes) + of_flat(values),
            Encoded::List { offsets, elements } => 4 * offsets.len() as u64 + elements.stored_bytes(),
            Encoded::Struct { nulls, fields } => {
                of_nulls(nulls.as_ref()) + fields.iter().map(Encoded::stored_bytes).sum::<u64>()
            }
        }
    }

    pub fn codes(&self) -> Option<&Codes> {
        match self {
            Encoded::Dictionary { codes, .. } | Encoded::Packed(Packed { codes, .. }) => Some(codes),
            _ => None,
        }
    }

    /// The value of each code, where testing those is cheaper than testing rows.
    pub fn domain(&self) -> Option<Vector> {
        match self {
            Encoded::Dictionary { codes, values } if values.len() * 3 <= codes.len() => Some(Vector::clone(values)),
            Encoded::Packed(packed) if packed.max_code as usize <= packed.codes.len() / 12 => Some(packed.domain()),
            _ => None,
        }
    }
}
