//! Finds the fields of delimited text, 64 bytes at a time, without copying or unquoting them.
//!
//! Each block becomes bit masks of its delimiters, line ends and quotes. A running XOR over the quote mask marks
//! the bytes inside quotes, where separators do not count. (`simd-csv` and `csv-core` have no wasm SIMD.)

use crate::text::blocks::{BLOCK, equal, lanes_of, mask, padded, push_positions};
use std::ops::Range;
use tabquery_columns::{COPY_BLOCK, copy_range};

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub delimiter: u8,
    pub quote: Option<u8>,
    /// A space follows every delimiter, and is not part of the value.
    pub is_padded: bool,
}

/// A run of fields. The two halves of a CRLF have an empty row between them.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The index of its first field.
    pub first: u32,
    pub count: u32,
}

impl Row {
    /// `starts` are those of its [`Fields`].
    #[inline(always)]
    pub fn field(self, starts: &[u32], column: usize) -> Range<usize> {
        let at = self.first as usize + column;
        match starts.get(at..at + 2) {
            Some(&[start, next]) if column < self.count as usize => start as usize..next as usize - 1,
            _ => 0..0,
        }
    }
}

#[derive(Default)]
pub struct Fields {
    /// Field `i` is `starts[i]..starts[i + 1] - 1`.
    starts: Vec<u32>,
    pub rows: Vec<Row>,
    /// The text ended inside quotes. Its last row is then left out.
    pub is_quote_open: bool,
    pub has_quotes: bool,
}

impl Fields {
    #[inline(always)]
    pub fn range(&self, row: Row, column: usize) -> Range<usize> {
        row.field(&self.starts, column)
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    pub fn start(&self, row: Row) -> usize {
        self.starts[row.first as usize] as usize
    }

    /// Where the row after `row` starts; one past the text if that ends without a line end.
    pub fn end(&self, row: Row) -> usize {
        self.starts[(row.first + row.count) as usize] as usize
    }

    /// Finds the complete rows of `text`, which starts at a row's start.
    pub fn scan(&mut self, text: &[u8], is_last: bool, dialect: Dialect) {
        self.starts.clear();
        self.rows.clear();
        self.starts.push(0);
        self.has_quotes = false;
        let (blocks, rest) = text.as_chunks::<BLOCK>();
        let last_block = padded(rest);

        // `inside` is all ones within quotes. `may_open` says whether the next block's first byte may open them.
        let (mut inside, mut may_open, mut row_first) = (0_u64, 1_u64, 0);
        for (index, block) in blocks.iter().chain([&last_block]).enumerate() {
            let base = index * BLOCK;
            let present = if index == blocks.len() { (1 << rest.len()) - 1 } else { u64::MAX };
            let lanes = lanes_of(block);
            let mut line_ends = mask(&lanes, |lane| equal(lane, b'\n') | equal(lane, b'\r'));
            let mut separators = line_ends | (mask(&lanes, |lane| equal(lane, dialect.delimiter)) & present);
            let mut quotes = dialect.quote.map_or(0, |quote| mask(&lanes, |lane| equal(lane, quote)) & present);

            while quotes | inside != 0 {
                self.has_quotes = true;
                let quoted = running_xor(quotes) ^ inside;
                // A quote opens only at a field's start, or as the second of a doubled pair. Elsewhere, as in
                // `5" nail`, it is an ordinary character.
                let mut strays = quotes & quoted & !((separators | quotes) << 1 | may_open);
                while dialect.is_padded
                    && strays != 0
                    && is_after_padding(text, base + strays.trailing_zeros() as usize, dialect)
                {
                    strays &= strays - 1;
                }
                if strays == 0 {
                    (separators, line_ends) = (separators & !quoted, line_ends & !quoted);
                    inside = (quoted as i64 >> 63) as u64;
                    break;
                }
                quotes ^= strays.isolate_lowest_one();
            }
            may_open = (separators | quotes) >> 63;

            while line_ends != 0 {
                let up_to_here = line_ends ^ (line_ends - 1);
                let next_first = self.starts.len() as u32 - 1 + (separators & up_to_here).count_ones();
                self.rows.push(Row { first: row_first, count: next_first - row_first });
                row_first = next_first;
                line_ends &= line_ends - 1;
            }
            push_positions(&mut self.starts, base + 1, separators);
        }

        self.is_quote_open = is_last && inside != 0;
        if is_last && inside == 0 && (self.starts[row_first as usize] as usize) < text.len() {
            self.starts.push(text.len() as u32 + 1);
            self.rows.push(Row { first: row_first, count: self.starts.len() as u32 - 1 - row_first });
        }
    }
}

/// Sets each bit to the XOR of itself and all lower bits.
#[inline(always)]
fn running_xor(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

fn is_after_padding(text: &[u8], at: usize, dialect: Dialect) -> bool {
    text[..at].ends_with(&[dialect.delimiter, b' '])
}

/// A field's value within its raw text.
pub enum Cell {
    Bare(Range<usize>),
    /// Without its outer quotes.
    Quoted(Range<usize>),
    /// It opens a quote and does not end with one.
    Malformed,
}

impl Dialect {
    #[inline(always)]
    pub fn cell(&self, text: &[u8], mut range: Range<usize>) -> Cell {
        if self.is_padded && text[range.clone()].starts_with(b" ") {
            range.start += 1;
        }
        match (&text[range.clone()], self.quote) {
            ([first, .., last], Some(quote)) if *first == quote && *last == quote => {
                Cell::Quoted(range.start + 1..range.end - 1)
            }
            (raw @ [first, ..], Some(quote)) if *first == quote => match raw.trim_ascii_end() {
                [_, inner @ .., last] if *last == quote => Cell::Quoted(range.start + 1..range.start + 1 + inner.len()),
                _ => Cell::Malformed,
            },
            _ => Cell::Bare(range),
        }
    }

    /// Writes a quoted value at `at`, with its doubled quotes halved, and gives its end. Fails on a quote that is not
    /// doubled. `out` must have [`COPY_BLOCK`] bytes to spare.
    #[inline(never)]
    pub fn unescape(&self, text: &[u8], mut inner: Range<usize>, out: &mut [u8], mut at: usize) -> Option<usize> {
        let quote = self.quote.unwrap_or(b'"');
        while !inner.is_empty() {
            let (start, length) = (inner.start, inner.len().min(BLOCK - 1));
            let quotes_of = |block: &[u8; BLOCK]| mask(&lanes_of(block), |lane| equal(lane, quote));
            let mut quotes = text[start..].first_chunk().map_or_else(|| quotes_of(&padded(&text[start..])), quotes_of);
            quotes &= (1 << length) - 1;
            while quotes != 0 {
                let second = start + quotes.trailing_zeros() as usize + 1;
                (second < inner.end && text[second] == quote).then_some(())?;
                (at, inner.start) = (copy_range(out, at, text, inner.start..second), second + 1);
                quotes &= quotes - 1;
                quotes &= quotes.wrapping_sub(1);
            }
            let end = inner.start.max(start + length);
            (at, inner.start) = (copy_range(out, at, text, inner.start..end), end);
        }
        Some(at)
    }

    /// A field's value as text, for cold paths. A malformed one is given raw.
    pub fn value(&self, text: &[u8], range: Range<usize>) -> Vec<u8> {
        let mut value = vec![0; range.len() + COPY_BLOCK];
        match self.cell(text, range.clone()) {
            Cell::Quoted(inner) if let Some(end) = self.unescape(text, inner.clone(), &mut value, 0) => {
                value[..end].to_vec()
            }
            Cell::Bare(bare) => text[bare].to_vec(),
            _ => text[range].to_vec(),
        }
    }
}
