//! IN. A value that is not found is FALSE, or NULL if a NULL on either side might have matched.

use tabquery_columns::{Data, NO_ROW, NullBuffer, Result, Type, Value, Vector, bits, memory};
use tabquery_functions::Kernel;
use tabquery_keys::KeyIndex;

/// A list of literals.
pub(crate) struct ValueSet {
    index: KeyIndex,
    has_null: bool,
    is_empty: bool,
}

impl ValueSet {
    pub fn new(ty: &Type, items: &[Value]) -> Result<ValueSet> {
        let can_match = |item: &&Value| !item.is_null() && !item.as_float().is_some_and(f64::is_nan);
        let mut index = KeyIndex::default();
        index.insert(&[Vector::from_values(ty, items.iter().filter(can_match))])?;
        Ok(ValueSet { index, has_null: items.iter().any(Value::is_null), is_empty: items.is_empty() })
    }

    pub fn contains(&mut self, needles: &Vector) -> Result<Vector> {
        let found = bits::collect(&self.index.find(std::slice::from_ref(needles))?, |id| id != NO_ROW);
        let nulls = if self.has_null { Some(NullBuffer::new(found.clone())) } else { needles.logical_nulls() };
        Ok(Vector::new(Data::Bool(found), nulls.filter(|_| !self.is_empty)))
    }
}

/// `needle IN UNNEST(array)`, where a NULL array is as an empty one.
pub(crate) fn in_array(equals: &mut dyn Kernel, needles: &Vector, arrays: &Vector) -> Result<Vector> {
    let arrays = arrays.flatten();
    memory::reserve(arrays.lists().ranges.total() * 24)?;
    let (mut owners, mut elements) = (Vec::new(), Vec::new());
    for (row, range) in arrays.lists().ranges.iter().enumerate().filter(|(row, _)| !arrays.is_null(*row)) {
        elements.extend(range.start as u32..range.end as u32);
        owners.resize(elements.len(), row as u32);
    }
    let verdicts = equals.run(&[needles.take(&owners), arrays.lists().elements.take(&elements)], owners.len())?;
    let owners_of = |mask| bits::from_rows(&tabquery_columns::gather(&owners, &bits::rows(&mask)), needles.len());
    let found = owners_of(verdicts.true_rows());
    let nulls = verdicts.logical_nulls().map(|nulls| NullBuffer::new(&!&owners_of(!nulls.inner()) | &found));
    Ok(Vector::new(Data::Bool(found), nulls))
}
