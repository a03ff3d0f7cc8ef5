//! Wide and nested values as byte strings that are equal exactly where GROUP BY finds them equal.

use tabquery_columns::{Data, Interval, Strings, StringsBuilder, Vector, float_rank};

pub(crate) fn key_bytes(vector: &Vector) -> Strings {
    let mut keys = StringsBuilder::with_capacity(vector.len(), vector.len() * 17);
    for row in 0..vector.len() {
        write(vector, row, &mut keys.bytes);
        keys.end_row();
    }
    keys.finish()
}

fn write(vector: &Vector, row: usize, out: &mut Vec<u8>) {
    let is_null = vector.is_null(row);
    out.push(u8::from(is_null));
    if is_null {
        return;
    }
    match vector.data() {
        Data::Bool(bits) => out.push(u8::from(bits.value(row))),
        Data::Int(values) => out.extend(values[row].to_le_bytes()),
        Data::Float(values) => out.extend(float_rank(values[row]).to_le_bytes()),
        Data::Numeric(values) => out.extend(values[row].to_le_bytes()),
        Data::BigNumeric(values) => out.extend(values[row].to_le_bytes()),
        Data::Interval(values) => out.extend(Interval::from_bits(values[row]).total_micros().to_le_bytes()),
        Data::Bytes(strings) => {
            out.extend((strings.get(row).len() as u32).to_le_bytes());
            out.extend_from_slice(strings.get(row));
        }
        Data::List(lists) => {
            out.extend((lists.ranges.get(row).len() as u32).to_le_bytes());
            lists.ranges.get(row).for_each(|at| write(&lists.elements, at, out));
        }
        Data::Struct(fields) => fields.iter().for_each(|field| write(field, row, out)),
        Data::Constant(_) | Data::Dictionary { .. } => {
            out.pop();
            let (flat, row) = vector.locate(row);
            write(flat, row, out);
        }
    }
}
