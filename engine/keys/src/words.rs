//! Orderable values as sequences of 64-bit words that compare as the values do.

use crate::Direction;
use tabquery_columns::job::Task;
use tabquery_columns::{Data, Interval, Ranges, Result, Vector, bits, float_rank, memory};

/// Reads the words of a flat vector. NULL rows give arbitrary ones.
pub(crate) struct Words<'a>(pub &'a Vector);

const SIGN: u64 = 1 << 63;
const BYTES_PER_WORD: usize = 7;

impl Words<'_> {
    /// Appends word number `depth` of each of `rows`.
    pub fn read(&self, rows: impl Iterator<Item = u32>, depth: usize, out: &mut Vec<u64>) {
        let rows = rows.map(|row| row as usize);
        match self.0.data() {
            Data::Bool(bits) => out.extend(rows.map(|row| u64::from(bits.value(row)))),
            Data::Int(values) => out.extend(rows.map(|row| values[row] as u64 ^ SIGN)),
            Data::Float(values) => out.extend(rows.map(|row| float_rank(values[row]) as u64 ^ SIGN)),
            Data::Interval(values) => {
                out.extend(rows.map(|row| Interval::from_bits(values[row]).total_micros() as u64 ^ SIGN));
            }
            Data::Numeric(values) => out.extend(rows.map(|row| wide_word(&values[row].to_be_bytes(), depth))),
            Data::BigNumeric(values) => out.extend(rows.map(|row| wide_word(&values[row].to_be_bytes(), depth))),
            Data::Bytes(strings) => {
                let (bytes, mut rows) = (strings.bytes.as_slice(), rows.peekable());
                // Rows lie anywhere, and only in short loops without branches do their cache misses overlap.
                while rows.peek().is_some() {
                    let Ranges { starts, ends } =
                        strings.ranges.take(&rows.by_ref().take(1024).map(|row| row as u32).collect::<Vec<_>>());
                    let rests = starts.iter().zip(&ends).map(|(start, end)| {
                        (*start as usize + depth * BYTES_PER_WORD).min(*end as usize)..*end as usize
                    });
                    std::hint::black_box(rests.clone().fold(0, |any, rest| any | bytes.get(rest.start).unwrap_or(&0)));
                    out.extend(rests.map(|rest| text_word(&bytes[rest.start..], rest.end - rest.start)));
                }
            }
            _ => out.extend(rows.map(|_| 0)),
        }
    }

    /// Whether values that equal that of `row` up to word `depth` may differ in a later word.
    #[inline]
    pub fn continues(&self, row: u32, depth: usize) -> bool {
        match self.0.data() {
            Data::Numeric(_) => depth < 1,
            Data::BigNumeric(_) => depth < 3,
            Data::Bytes(strings) => strings.ranges.get(row as usize).len() > (depth + 1) * BYTES_PER_WORD,
            _ => false,
        }
    }
}

/// `flat`, with a NUMERIC in one word instead of two if every value fits.
pub(crate) async fn narrowed(flat: Vector, task: &Task) -> Result<Vector> {
    let Data::Numeric(wide) = flat.data() else { return Ok(flat) };
    memory::reserve_for::<i64>(wide.len())?;
    let mut narrow: Vec<i64> = Vec::with_capacity(wide.len());
    let fitting = |value: &i128| i64::try_from(*value).ok();
    task.in_strides(wide.len(), &mut |stride| narrow.extend(wide[stride].iter().map_while(fitting))).await?;
    Ok(if narrow.len() == wide.len() { Vector::from_natives(narrow, flat.nulls().cloned()) } else { flat })
}

/// A word for each row, such that a row with a greater one sorts later.
pub fn leading_words(values: &Vector, direction: Direction) -> Vec<u64> {
    let (values, mut words) = (values.flatten(), Vec::new());
    match values.data() {
        Data::Numeric(wide) => {
            words.extend(wide.iter().map(|value| (*value).clamp(i64::MIN.into(), i64::MAX.into()) as u64 ^ SIGN))
        }
        Data::Int(ints) => words.extend(ints.iter().map(|value| *value as u64 ^ SIGN)),
        Data::Float(floats) => words.extend(floats.iter().map(|value| float_rank(*value) as u64 ^ SIGN)),
        Data::Bytes(strings) => {
            let bytes = strings.bytes.as_slice();
            words.extend(strings.ranges.iter().map(|range| text_word(&bytes[range.start..], range.end - range.start)));
        }
        _ => Words(&values).read(0..values.len() as u32, 0, &mut words),
    }
    if direction.descending {
        words.iter_mut().for_each(|word| *word = !*word);
    }
    for row in values.nulls().map(|nulls| bits::rows(&!nulls.inner())).unwrap_or_default() {
        words[row as usize] = if direction.nulls_first { 0 } else { u64::MAX };
    }
    words
}

fn wide_word(big_endian: &[u8], depth: usize) -> u64 {
    u64::from_be_bytes(big_endian.as_chunks::<8>().0[depth]) ^ if depth == 0 { SIGN } else { 0 }
}

/// Up to seven bytes of the `len` at the start of `bytes`, then how many are left, up to eight.
#[inline]
fn text_word(bytes: &[u8], len: usize) -> u64 {
    let block =
        bytes.first_chunk::<8>().copied().unwrap_or_else(|| std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0)));
    let kept = !(u64::MAX >> (8 * len.min(BYTES_PER_WORD)));
    u64::from_be_bytes(block) & kept | len.min(BYTES_PER_WORD + 1) as u64
}
