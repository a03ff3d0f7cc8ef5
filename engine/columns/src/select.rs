//! Slices and picks rows. It keeps NULLs and faults, and shares strings, array elements and dictionaries with its input.

use crate::{Data, Lists, Strings, Type, Vector, bits, gather, match_fixed};
use arrow_buffer::NullBuffer;

/// Stands for "no row" in a list of row numbers.
pub const NO_ROW: u32 = u32::MAX;

pub(crate) fn take_nulls(nulls: Option<&NullBuffer>, rows: &[u32]) -> Option<NullBuffer> {
    let nulls = nulls?;
    // A dictionary, or a join's table, has one NULL as a rule, and rows can be compared with that many at once.
    let only_null = (nulls.null_count() == 1).then(|| nulls.len().checked_sub(1).filter(|last| nulls.is_null(*last)));
    let is_small = nulls.null_count() == 1 && nulls.len() <= 8 * rows.len();
    let only_null = only_null.flatten().or_else(|| is_small.then(|| (!nulls.inner()).set_indices().next())?);
    let valid = match only_null {
        Some(null) => bits::collect(rows, |row| row != null as u32),
        None => bits::take(nulls.inner(), rows),
    };
    Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0)
}

impl Vector {
    pub fn slice(&self, offset: usize, len: usize) -> Vector {
        if len == self.len {
            return self.clone();
        }
        let data = match_fixed!(&self.data, |values, wrap| wrap(values.slice(offset, len)),
            Data::Bool(bits) => Data::Bool(bits.slice(offset, len)),
            Data::Bytes(Strings { ranges, bytes }) => {
                Data::Bytes(Strings { ranges: ranges.slice(offset, len), bytes: bytes.clone() })
            }
            Data::List(Lists { ranges, elements }) => {
                Data::List(Lists { ranges: ranges.slice(offset, len), elements: elements.clone() })
            }
            Data::Struct(fields) => Data::Struct(fields.iter().map(|field| field.slice(offset, len)).collect()),
            Data::Constant(single) => Data::Constant(single.clone()),
            Data::Dictionary { codes, values } => {
                Data::Dictionary { codes: codes.slice(offset, len), values: values.clone() }
            }
        );
        let faults = self.faults.relocate(|row| row.checked_sub(offset).filter(|row| *row < len));
        Vector { faults, ..Vector::assemble(data, len, self.nulls.as_ref().map(|nulls| nulls.slice(offset, len))) }
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[u32]) -> Vector {
        let data = match_fixed!(&self.data, |values, wrap| wrap(gather(values, rows).into()),
            Data::Bool(bits) => Data::Bool(bits::take(bits, rows)),
            Data::Bytes(Strings { ranges, bytes }) => {
                Data::Bytes(Strings { ranges: ranges.take(rows), bytes: bytes.clone() })
            }
            Data::List(Lists { ranges, elements }) => {
                Data::List(Lists { ranges: ranges.take(rows), elements: elements.clone() })
            }
            Data::Struct(fields) => Data::Struct(fields.iter().map(|field| field.take(rows)).collect()),
            Data::Constant(single) => Data::Constant(single.clone()),
            Data::Dictionary { codes, values } => {
                Data::Dictionary { codes: gather(codes, rows).into(), values: values.clone() }
            }
        );
        let nulls = take_nulls(self.nulls.as_ref(), rows);
        Vector { faults: self.faults.take(rows), ..Vector::assemble(data, rows.len(), nulls) }
    }

    /// [`Self::take`] for rows that are known not to be NULL.
    pub fn take_valid(&self, rows: &[u32]) -> Vector {
        Vector { nulls: None, ..self.clone() }.take(rows)
    }

    /// The rows that are not NULL.
    pub fn without_nulls(&self) -> Vector {
        self.logical_nulls().map_or_else(|| self.clone(), |nulls| self.take_valid(&bits::rows(nulls.inner())))
    }

    /// Like [`Self::take`], with NULL for [`NO_ROW`].
    pub fn take_or_null(&self, ty: &Type, rows: &[u32]) -> Vector {
        if self.is_empty() {
            return Vector::null(ty, rows.len());
        }
        let present = NullBuffer::new(bits::collect(rows, |row| row != NO_ROW));
        let taken = self.take(&rows.iter().map(|row| if *row == NO_ROW { 0 } else { *row }).collect::<Vec<_>>());
        let faults = taken.faults().relocate(|row| present.is_valid(row).then_some(row));
        taken.without_faults().with_nulls(Some(&present)).with_faults(faults)
    }
}

#[cfg(test)]
mod tests {
    use crate::*;
    use std::rc::Rc;

    fn texts(items: &[Option<&str>]) -> Vec<Value> {
        items.iter().map(|item| Value::from(*item)).collect()
    }

    #[test]
    fn concat_keeps_small_dictionaries_and_decodes_large_ones() {
        let values = Rc::new(Vector::from_values(&Type::String, &texts(&[Some("a"), None, Some("c")])));
        let parts = [Vector::dictionary(vec![2, 1, 0, 2], &values), Vector::constant(&Type::String, &"z".into(), 2)];
        let coded = Vector::concat(&Type::String, &parts).unwrap();
        assert!(!coded.is_flat());
        assert!(coded.values().eq(texts(&[Some("c"), None, Some("a"), Some("c"), Some("z"), Some("z")])));
        assert!(Vector::concat(&Type::String, &[parts[0].slice(0, 1)]).unwrap().is_flat());
    }

    #[test]
    fn nested_rows_survive_take_and_concat() {
        let ty = Type::array(Type::structure([Field::new("n", Type::Int64)]));
        let item = |n: i64| Value::Struct([n.into()].into());
        let rows = [Value::Array([item(1), Value::Null].into()), Value::Null, Value::Array([item(3)].into())];
        let vector = Vector::from_values(&ty, &rows);
        let joined = Vector::concat(&ty, &[vector.take(&[2, 0]), vector.slice(1, 2)]).unwrap();
        assert!(joined.values().eq([2, 0, 1, 2].map(|row| rows[row].clone())));
    }

    #[test]
    fn faults_follow_their_rows() {
        let vector = Vector::from(vec![1i64, 2, 3]).with_faults([(0, Error::query("boom"))].into_iter().collect());
        assert!(vector.slice(1, 2).check().is_ok());
        assert!(vector.take_or_null(&Type::Int64, &[NO_ROW, 2]).check().is_ok());
        let moved = Vector::concat(&Type::Int64, &[vector.slice(1, 2), vector.take(&[2, 0])]).unwrap();
        assert_eq!(moved.faults().iter().map(|(row, _)| row).collect::<Vec<_>>(), [3]);
        assert_eq!(moved.without_faults().value(3), Value::Null);
    }
}
