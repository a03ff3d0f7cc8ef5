//! The JSON values in one place of a window's records, as the cells of a column.

use super::tape::{Kind, NodeId, Tape};
use crate::options::shown;
use crate::text::Window;
use crate::text::cells::{Cells, Misfit, Widened, nulls_at};
use crate::text::column::Column;
use crate::text::spelling::Spelling;
use std::ops::Range;
use tabquery_columns::{COPY_BLOCK, Data, Ranges, Strings, Type, Value, Vector, copy_range};

pub struct JsonCells<'a> {
    pub window: Window<'a>,
    pub tape: &'a Tape<'a>,
    pub ids: &'a [NodeId],
    pub spelling: &'a Spelling,
}

#[cold]
pub fn mismatch(tape: &Tape, id: NodeId, ty: &Type) -> String {
    format!("could not read {} as {ty}", shown(tape.raw(id)))
}

impl Cells for JsonCells<'_> {
    fn text(&self) -> &[u8] {
        self.tape.text
    }

    fn spelling(&self) -> &Spelling {
        self.spelling
    }

    fn has_null_markers(&self) -> bool {
        false
    }

    #[inline(always)]
    fn ranges(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        self.ids.iter().map(|id| self.tape.node(*id)).map(|node| (!node.is_null()).then(|| node.range()))
    }

    #[inline(never)]
    fn value(&self, row: usize, column: &mut Column, misfits: &mut Vec<Misfit>) -> Result<Value, Widened> {
        let (id, node) = (self.ids[row], self.tape.node(self.ids[row]));
        if node.is_null() {
            return Ok(Value::Null);
        }
        let (scalar, line) = (self.tape.scalar(id), || self.window.line_of(node.range().start));
        if let Ok(Some(text)) = &scalar
            && let Some(value) = column.read_or_widen(text, self.spelling, &line)?
        {
            return Ok(value);
        }
        misfits.push(Misfit { row, fault: scalar.err().unwrap_or_else(|| mismatch(self.tape, id, column.ty())) });
        Ok(Value::Null)
    }

    #[inline(never)]
    fn strings(&self, misfits: &mut Vec<Misfit>) -> Vector {
        let total: usize = self.ranges().flatten().map(|range| range.len()).sum();
        let (mut bytes, mut offsets) = (vec![0; total + COPY_BLOCK], vec![0; self.ids.len() + 1]);
        let (mut null_rows, mut end) = (Vec::new(), 0);
        for (row, (id, offset)) in self.ids.iter().zip(&mut offsets[1..]).enumerate() {
            let node = self.tape.node(*id);
            match node.kind {
                Kind::Text | Kind::Bool | Kind::Integer | Kind::Decimal => {
                    end = copy_range(&mut bytes, end, self.tape.text, node.range());
                }
                Kind::Missing | Kind::Null => null_rows.push(row as u32),
                Kind::Escaped | Kind::Tagged => {
                    let inner = self.tape.node(id + NodeId::from(node.kind == Kind::Tagged)).range();
                    match self.tape.unescape(inner, &mut bytes, end) {
                        Ok(written) => end = written,
                        Err(fault) => misfits.push(Misfit { row, fault }),
                    }
                }
                Kind::Array | Kind::Object => {
                    misfits.push(Misfit { row, fault: mismatch(self.tape, *id, &Type::String) })
                }
            }
            *offset = end as u32;
        }
        let strings = Strings { ranges: Ranges::from_offsets(offsets), bytes: bytes.into() };
        Vector::new(Data::Bytes(strings), nulls_at(&null_rows, self.ids.len()))
    }
}
