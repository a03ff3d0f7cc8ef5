//! BigQuery allows a NULL in an array inside a query, but not in a result or a table.

use crate::{Result, Type, Vector, bits, fail, memory};

impl Vector {
    /// Fails if any array in the column `name`, of type `ty`, holds a NULL.
    pub fn check_array_elements(&self, ty: &Type, name: &str) -> Result<()> {
        if !ty.contains(&|ty| ty.element().is_some()) {
            return Ok(());
        }
        let present = self.logical_nulls().map_or_else(|| self.clone(), |nulls| self.take(&bits::rows(nulls.inner())));
        if let Some(element) = ty.element() {
            let arrays = present.flatten();
            // Rows may share one large array, of which each gets a copy from here on.
            if arrays.lists().ranges.contiguous().is_none() {
                memory::reserve(12 * arrays.lists().ranges.total())?;
            }
            let elements = arrays.lists().used_elements();
            if elements.logical_nulls().is_some() {
                fail!("Array cannot have a null element; error in writing field {name}");
            }
            return elements.check_array_elements(element, name);
        }
        let mut fields = ty.fields().iter().enumerate();
        fields.try_for_each(|(at, field)| {
            present.field(at).check_array_elements(&field.ty, &format!("{name}.{}", field.name))
        })
    }
}
