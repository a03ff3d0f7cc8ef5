//! The row loop. A function reads its arguments from a [`Row`], and is not called where one of them
//! is NULL unless it asks to be.

use super::memo::{Compiled, typed};
use super::output::{Answer, list_vector};
use super::{Bounds, Call, Output};
use crate::Zone;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;
use tabquery_columns::{
    Data, Error, Faults, Interval, Native, NullBuffer, Reason, Result, Type, Value, Vector, append_range, bits,
};

/// An argument, with its buffers laid open so that reading a row needs no dispatch.
struct Column<'a> {
    flat: &'a Vector,
    /// All ones, or zero for a constant, whose every row is its first.
    mask: usize,
    ints: &'a [i64],
    starts: &'a [u32],
    ends: &'a [u32],
    bytes: &'a [u8],
    compiled: OnceCell<Compiled>,
}

impl<'a> Column<'a> {
    fn new(vector: &'a Vector) -> Column<'a> {
        let (flat, mask) = vector.as_constant().map_or((vector, usize::MAX), |single| (single, 0));
        let blank = Column { flat, mask, ints: &[], starts: &[], ends: &[], bytes: &[], compiled: OnceCell::new() };
        match flat.data() {
            Data::Int(ints) => Column { ints, ..blank },
            Data::Bytes(all) => {
                Column { starts: &all.ranges.starts, ends: &all.ranges.ends, bytes: &all.bytes, ..blank }
            }
            Data::List(all) => Column { starts: &all.ranges.starts, ends: &all.ranges.ends, ..blank },
            _ => blank,
        }
    }
}

pub struct Row<'a> {
    pub call: &'a Call<'a>,
    columns: &'a [Column<'a>],
    index: usize,
}

impl<'a> Row<'a> {
    #[inline]
    fn at(&self, argument: usize) -> (&'a Column<'a>, usize) {
        let column = &self.columns[argument];
        (column, self.index & column.mask)
    }

    /// The flat vector that holds an argument, and this row's place in it.
    #[inline]
    pub fn locate(&self, argument: usize) -> (&'a Vector, usize) {
        let (column, row) = self.at(argument);
        (column.flat, row)
    }

    /// Whether the call has this argument.
    #[inline]
    pub fn has(&self, argument: usize) -> bool {
        argument < self.columns.len()
    }

    pub fn count(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn is_null(&self, argument: usize) -> bool {
        let (flat, row) = self.locate(argument);
        flat.is_null(row)
    }

    #[inline]
    pub fn int(&self, argument: usize) -> i64 {
        let (column, row) = self.at(argument);
        column.ints[row]
    }

    #[inline]
    pub fn int_or(&self, argument: usize, default: i64) -> i64 {
        if self.has(argument) { self.int(argument) } else { default }
    }

    #[inline]
    pub fn native<T: Native>(&self, argument: usize) -> T {
        let (flat, row) = self.locate(argument);
        flat.natives()[row]
    }

    #[inline]
    pub fn float(&self, argument: usize) -> f64 {
        self.native(argument)
    }

    #[inline]
    pub fn interval(&self, argument: usize) -> Interval {
        Interval::from_bits(self.native(argument))
    }

    pub fn bool_or(&self, argument: usize, default: bool) -> bool {
        if self.has(argument) { self.value(argument).as_bool().unwrap_or(default) } else { default }
    }

    /// Where a string's bytes or an array's elements are.
    #[inline]
    pub fn span(&self, argument: usize) -> Range<usize> {
        let (column, row) = self.at(argument);
        column.starts[row] as usize..column.ends[row] as usize
    }

    #[inline]
    pub fn bytes(&self, argument: usize) -> &'a [u8] {
        &self.columns[argument].bytes[self.span(argument)]
    }

    #[inline]
    pub fn bytes_or(&self, argument: usize, default: &'a [u8]) -> &'a [u8] {
        if self.has(argument) { self.bytes(argument) } else { default }
    }

    /// Copies a string argument to `out`.
    #[inline(always)]
    pub fn append(&self, argument: usize, out: &mut Vec<u8>) {
        append_range(out, self.columns[argument].bytes, self.span(argument));
    }

    /// Copies `part`, a slice of the first argument, to `out`.
    #[inline(always)]
    pub fn append_part(&self, part: &[u8], out: &mut Vec<u8>) {
        append_range(out, self.onwards(part), 0..part.len());
    }

    /// `part`, a slice of the first argument, with whatever follows it, for code that reads whole blocks.
    #[inline]
    pub fn onwards(&self, part: &[u8]) -> &'a [u8] {
        let source = self.columns[0].bytes;
        source.get(part.as_ptr().addr().wrapping_sub(source.as_ptr().addr())..).unwrap_or(source)
    }

    /// A STRING argument. This checks the encoding, so hot functions work on [`Self::bytes`].
    pub fn text(&self, argument: usize) -> &'a str {
        str::from_utf8(self.bytes(argument)).unwrap_or_default()
    }

    /// The vector that holds an array's elements, and their places in it.
    pub fn elements(&self, argument: usize) -> (&'a Vector, Range<usize>) {
        (&self.columns[argument].flat.lists().elements, self.span(argument))
    }

    pub fn bounds(&self, argument: usize) -> Bounds {
        let (flat, row) = self.locate(argument);
        let Data::Struct(ends) = flat.data() else { unreachable!("a range is laid out as a struct") };
        let bound = |end: &Vector, unbounded| {
            let (flat, row) = end.locate(row);
            if flat.is_null(row) { unbounded } else { flat.natives()[row] }
        };
        Bounds { start: bound(&ends[0], i64::MIN), end: bound(&ends[1], i64::MAX) }
    }

    pub fn value(&self, argument: usize) -> Value {
        let (flat, row) = self.locate(argument);
        flat.value(row)
    }

    /// What `compile` makes of a string argument. It runs once for each distinct text.
    #[inline(never)]
    pub fn compiled<T: 'static>(&self, argument: usize, compile: impl Fn(&[u8]) -> Result<T>) -> Result<Rc<T>> {
        match self.columns[argument].compiled.get() {
            Some(compiled) => compiled.clone().map(typed),
            None => self.compile(argument, &|text| Ok(Rc::new(compile(text)?))).map(typed),
        }
    }

    /// [`Self::compiled`] for a hot function: a constant is looked up once, and then stays in `kept`.
    #[inline(always)]
    pub fn kept<'k, T: 'static>(
        &self,
        kept: &'k mut Option<Rc<T>>,
        argument: usize,
        compile: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<&'k T> {
        if self.columns[argument].mask != 0 {
            *kept = None;
        }
        Ok(match kept {
            Some(known) => known,
            None => kept.insert(self.compiled(argument, compile)?),
        })
    }

    fn compile(&self, argument: usize, compile: &dyn Fn(&[u8]) -> Compiled) -> Compiled {
        let (column, compiled) = (&self.columns[argument], self.call.memo.get(argument, self.bytes(argument), compile));
        if column.mask == 0 { column.compiled.get_or_init(|| compiled).clone() } else { compiled }
    }

    /// [`Self::zone`], as [`Self::kept`] does it.
    #[inline]
    pub fn kept_zone<'k>(&self, kept: &'k mut Option<Rc<Zone>>, argument: usize) -> Result<&'k Zone> {
        if self.has(argument) {
            return self.kept(kept, argument, Zone::parse);
        }
        Ok(kept.get_or_insert_with(|| self.call.environment.zone.clone()))
    }

    /// The time zone that an optional argument names, or else the default one.
    pub fn zone(&self, argument: usize) -> Result<Rc<Zone>> {
        if self.has(argument) { self.compiled(argument, Zone::parse) } else { Ok(self.call.environment.zone.clone()) }
    }
}

/// Stores the answers of some rows. It stops at the first that is NULL or fails, and gives that row and its error.
type Run<'s> = &'s mut dyn for<'a> FnMut(
    &'a Call<'a>,
    &'a [Column<'a>],
    Range<usize>,
    &mut Output,
) -> Option<(usize, Option<Error>)>;

/// A way to run the loop that also visits rows with NULL arguments.
pub struct Rows<'a> {
    call: &'a Call<'a>,
    /// The rows to visit; the others are NULL.
    visited: Option<NullBuffer>,
}

impl Call<'_> {
    /// Visits the rows in which no argument is NULL.
    pub fn strict(&self) -> Rows<'_> {
        Rows { call: self, visited: self.nulls() }
    }

    /// Visits the rows in which none of the first `count` arguments is NULL.
    pub fn strict_in(&self, count: usize) -> Rows<'_> {
        Rows { call: self, visited: Call { args: &self.args[..count], ..*self }.nulls() }
    }

    /// A fixed-width answer for each row.
    pub fn rows<A: Answer>(&self, answer: impl FnMut(&Row) -> Result<A>) -> Result<Vector> {
        self.strict().rows(answer)
    }

    /// A string for each row, written to the buffer given. The answer is `()`, or `None` for NULL.
    pub fn texts<A: Answer>(&self, write: impl FnMut(&Row, &mut Vec<u8>) -> Result<A>) -> Result<Vector> {
        self.strict().texts(write)
    }

    /// [`Self::texts`] for a function that always has an answer.
    pub fn write(&self, mut write: impl FnMut(&Row, &mut Vec<u8>)) -> Result<Vector> {
        self.texts(|row, out| {
            write(row, out);
            Ok(())
        })
    }

    /// A part of the first argument for each row, which is not copied.
    pub fn slices(&self, mut cut: impl for<'r> FnMut(&Row<'r>) -> Result<Option<&'r [u8]>>) -> Result<Vector> {
        self.strict().each(true, |row, output| Ok(cut(row)?.map(|slice| output.push_slice(slice)).is_some()))
    }

    /// An array for each row, whose elements are pushed to the output. The answer is false for NULL.
    pub fn lists(&self, fill: impl FnMut(&Row, &mut Output) -> Result<bool>) -> Result<Vector> {
        self.strict().lists(false, fill)
    }

    /// [`Self::lists`] of parts of the first argument.
    pub fn slice_lists(&self, fill: impl FnMut(&Row, &mut Output) -> Result<bool>) -> Result<Vector> {
        self.strict().lists(true, fill)
    }
}

impl Rows<'_> {
    pub fn rows<A: Answer>(self, mut answer: impl FnMut(&Row) -> Result<A>) -> Result<Vector> {
        self.each(false, |row, output| Ok(answer(row)?.store(output)))
    }

    pub fn texts<A: Answer>(self, mut write: impl FnMut(&Row, &mut Vec<u8>) -> Result<A>) -> Result<Vector> {
        self.each(false, |row, output| {
            let answer = write(row, output.text())?;
            output.check_growth().map(|()| answer.store(output))
        })
    }

    /// An array for each row, whose elements are pushed to the output. The answer is false for NULL.
    pub fn lists(self, slices_first: bool, mut fill: impl FnMut(&Row, &mut Output) -> Result<bool>) -> Result<Vector> {
        self.each(slices_first, |row, output| {
            let is_stored = fill(row, output)?;
            output.check_growth()?;
            output.list_ends.extend(is_stored.then_some(output.len() as u32));
            Ok(is_stored)
        })
    }

    /// `step` stores one row's answer, or returns false for NULL. Only this innermost loop is compiled for each use.
    #[inline]
    fn each(self, slices_first: bool, mut step: impl FnMut(&Row, &mut Output) -> Result<bool>) -> Result<Vector> {
        self.run(slices_first, &mut |call, columns, rows, output| {
            for index in rows {
                match step(&Row { call, columns, index }, output) {
                    Ok(true) => {}
                    outcome => return Some((index, outcome.err())),
                }
            }
            None
        })
    }

    #[inline(never)]
    fn run(self, slices_first: bool, answer: Run) -> Result<Vector> {
        let Rows { call, visited } = self;
        let decode = |vector: &Vector| if vector.as_constant().is_some() { vector.clone() } else { vector.flatten() };
        let vectors: Vec<Vector> = call.args.iter().map(decode).collect();
        let columns: Vec<Column> = vectors.iter().map(Column::new).collect();
        let element: Option<&Type> = call.result.element();
        let source = slices_first.then(|| columns[0].flat.strings());
        let mut output = Output::new(element.unwrap_or(call.result), call.len, source);
        let (mut null_lists, mut faults) = (Vec::new(), Vec::<(usize, Error)>::new());
        let mut skipped =
            visited.map(|visited| bits::rows(&!visited.inner())).unwrap_or_default().into_iter().peekable();
        let mut start = 0;
        while start < call.len {
            let end = skipped.peek().map_or(call.len, |row| *row as usize);
            let (null_row, error) = answer(call, &columns, start..end, &mut output).unwrap_or((end, None));
            match error {
                Some(error) if error.reason() == Reason::ResourcesExceeded => return Err(error),
                error => faults.extend(error.map(|error| (null_row, error))),
            }
            if null_row < call.len && element.is_some() {
                output.discard_text();
                output.list_ends.push(output.len() as u32);
                null_lists.push(null_row as u32);
            } else if null_row < call.len {
                output.push_null(call.result);
            }
            skipped.next_if_eq(&(null_row as u32));
            start = null_row + 1;
        }
        let result = match element {
            Some(element) => list_vector(std::mem::take(&mut output.list_ends), output.finish(element), &null_lists),
            None => output.finish(call.result),
        };
        Ok(if faults.is_empty() { result } else { result.with_faults(Faults::from_iter(faults)) })
    }
}
