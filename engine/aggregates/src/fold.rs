//! Aggregates that add rows to a state. One definition serves groups and sliding windows.

use crate::Groups;
use std::ops::Range;
use tabquery_columns::job::{BoxFuture, Task};
use tabquery_columns::{Builder, Faults, NullBuffer, Result, Type, Value, Vector, bits, memory};

pub(crate) trait Fold: 'static {
    /// A batch of arguments, made ready for [`Fold::add`].
    type Input;
    type State: Clone + Default;
    /// Whether a state is a few numbers, so that keeping several and merging them costs nothing.
    const IS_SMALL: bool = false;

    fn input(&self, args: &[Vector]) -> Result<Self::Input>;
    /// Never sees a row that the function ignores for being NULL.
    fn add(&self, state: &mut Self::State, input: &Self::Input, row: usize);
    fn merge(&self, state: &mut Self::State, other: &Self::State);
    /// Adds a whole batch to one state, if there is a faster way than row by row.
    fn add_all(&self, _state: &mut Self::State, _input: &Self::Input) -> bool {
        false
    }
    fn finish(&self, state: &Self::State) -> Result<Value>;
}

/// Gives the result over each of the next frames of a window, of which neither starts nor ends ever decrease.
pub(crate) type Slider = Box<dyn FnMut(&[Range<u32>]) -> Result<Vector>>;

/// A streaming aggregate with its state type hidden.
pub(crate) trait Accumulator {
    fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()>;
    /// [`Self::update`] for some `rows`, if that is faster than picking them out first. Tells whether it was.
    fn update_rows(&mut self, _groups: &Groups, _args: &[Vector], _rows: &[u32]) -> Result<bool> {
        Ok(false)
    }
    /// Grows to hold `count` groups, with pauses, before an update has to.
    fn make_room<'a>(&'a mut self, _count: usize, _task: &'a Task) -> BoxFuture<'a, Result<()>> {
        Box::pin(std::future::ready(Ok(())))
    }
    /// The results of some groups. Called with ascending ranges, after the last update.
    fn finish(&mut self, groups: Range<usize>, ty: &Type) -> Result<Vector>;
    /// `None` if each frame has to be aggregated afresh.
    fn into_slider(
        self: Box<Self>,
        _args: &[Vector],
        _valid: Option<NullBuffer>,
        _ty: &Type,
    ) -> Result<Option<Slider>> {
        Ok(None)
    }
}

pub(crate) fn folding<F: Fold>(fold: F) -> Box<dyn Accumulator> {
    Box::new(Folding { fold, states: Vec::new() })
}

struct Folding<F: Fold> {
    fold: F,
    states: Vec<F::State>,
}

impl<F: Fold> Folding<F> {
    fn grow(&mut self, count: usize) -> Result<()> {
        if count > self.states.capacity() {
            memory::reserve_for::<F::State>(count)?;
        }
        self.states.resize(count.max(self.states.len()), F::State::default());
        Ok(())
    }

    /// Many states miss the cache, and loads in a loop without branches overlap their misses.
    fn warm(&self, ids: &[u32]) {
        if F::IS_SMALL && size_of_val(self.states.as_slice()) > 1 << 20 {
            ids.iter().for_each(|id| _ = std::hint::black_box(self.states[*id as usize].clone()));
        }
    }

    /// Four states side by side, so that each addition need not wait for the one before.
    #[inline]
    fn add_run(&mut self, group: usize, input: &F::Input, len: usize, row: impl Fn(usize) -> usize) {
        let mut lanes: [F::State; 4] = Default::default();
        for at in (0..len - len % 4).step_by(4) {
            lanes.iter_mut().enumerate().for_each(|(lane, state)| self.fold.add(state, input, row(at + lane)));
        }
        let state = &mut self.states[group];
        lanes.iter().for_each(|lane| self.fold.merge(state, lane));
        (len - len % 4..len).for_each(|at| self.fold.add(state, input, row(at)));
    }
}

/// As arguments, these are known not to overlap, so the loop keeps them in registers.
#[inline(never)]
fn add_scattered<F: Fold>(fold: &F, states: &mut [F::State], ids: &[u32], input: &F::Input) {
    ids.iter().enumerate().for_each(|(row, id)| fold.add(&mut states[*id as usize], input, row));
}

#[inline(never)]
fn add_picked<F: Fold>(fold: &F, states: &mut [F::State], ids: &[u32], input: &F::Input, rows: &[u32]) {
    rows.iter().for_each(|row| fold.add(&mut states[ids[*row as usize] as usize], input, *row as usize));
}

impl<F: Fold> Accumulator for Folding<F> {
    fn update(&mut self, groups: &Groups, args: &[Vector]) -> Result<()> {
        self.grow(groups.count)?;
        self.warm(&groups.ids);
        let input = self.fold.input(args)?;
        if groups.count == 1 && self.fold.add_all(&mut self.states[0], &input) {
            return Ok(());
        } else if F::IS_SMALL && groups.count == 1 {
            self.add_run(0, &input, groups.ids.len(), |at| at);
        } else if F::IS_SMALL
            && let Some(rows_by_group) = groups.rows_by_group()
        {
            for (group, rows) in rows_by_group.iter().enumerate() {
                self.add_run(group, &input, rows.len(), |at| rows[at] as usize);
            }
        } else {
            add_scattered(&self.fold, &mut self.states, &groups.ids, &input);
        }
        Ok(())
    }

    fn update_rows(&mut self, groups: &Groups, args: &[Vector], rows: &[u32]) -> Result<bool> {
        if groups.are_few() {
            return Ok(false);
        }
        self.grow(groups.count)?;
        self.warm(&groups.ids);
        add_picked(&self.fold, &mut self.states, &groups.ids, &self.fold.input(args)?, rows);
        Ok(true)
    }

    fn make_room<'a>(&'a mut self, count: usize, task: &'a Task) -> BoxFuture<'a, Result<()>> {
        let more = count.saturating_sub(self.states.len());
        Box::pin(task.make_room(&mut self.states, more))
    }

    fn finish(&mut self, groups: Range<usize>, ty: &Type) -> Result<Vector> {
        self.grow(groups.end)?;
        let mut results = Results::new(ty, groups.len());
        self.states[groups].iter().for_each(|state| results.push(self.fold.finish(state)));
        Ok(results.finish())
    }

    /// Two stacks: the frame is a front part, whose suffixes are all aggregated ahead, and a back
    /// part that grows. Each row is added twice at most, and nothing is ever subtracted.
    fn into_slider(self: Box<Self>, args: &[Vector], valid: Option<NullBuffer>, ty: &Type) -> Result<Option<Slider>> {
        let (input, fold, ty, mut stacks) = (self.fold.input(args)?, self.fold, ty.clone(), Default::default());
        Ok(Some(Box::new(move |frames| {
            let add = |state: &mut F::State, row: u32| {
                if valid.as_ref().is_none_or(|valid| valid.is_valid(row as usize)) {
                    fold.add(state, &input, row as usize);
                }
            };
            let (mut suffixes, mut back, mut back_rows): (Vec<F::State>, F::State, Range<u32>) =
                std::mem::take(&mut stacks);
            let mut results = Results::new(&ty, frames.len());
            for frame in frames {
                if frame.start >= back_rows.end {
                    (back, back_rows) = (F::State::default(), frame.start..frame.start);
                } else if frame.start > back_rows.start {
                    memory::reserve_for::<F::State>(back_rows.len())?;
                    let mut suffix = F::State::default();
                    suffixes.clear();
                    for row in (frame.start..back_rows.end).rev() {
                        add(&mut suffix, row);
                        suffixes.push(suffix.clone());
                    }
                    (back, back_rows) = (F::State::default(), back_rows.end..back_rows.end);
                }
                (back_rows.end..frame.end).for_each(|row| add(&mut back, row));
                back_rows.end = back_rows.end.max(frame.end);
                results.push(match (back_rows.start - frame.start).checked_sub(1) {
                    None => fold.finish(&back),
                    Some(at) => {
                        let mut whole = suffixes[at as usize].clone();
                        fold.merge(&mut whole, &back);
                        fold.finish(&whole)
                    }
                });
            }
            stacks = (suffixes, back, back_rows);
            Ok(results.finish())
        })))
    }
}

/// Values or failures, a row at a time.
pub(crate) struct Results {
    ty: Type,
    /// INT64 and FLOAT64, the commonest results by far, are gathered as their bits. Others go to `values`.
    words: Vec<i64>,
    null_rows: Vec<u32>,
    values: Builder,
    faults: Vec<(usize, tabquery_columns::Error)>,
}

impl Results {
    pub fn new(ty: &Type, rows: usize) -> Results {
        Results {
            ty: ty.clone(),
            words: Vec::with_capacity(rows),
            null_rows: Vec::new(),
            values: Builder::new(ty),
            faults: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, result: Result<Value>) {
        match result {
            Ok(Value::Int(value)) => self.words.push(value),
            Ok(Value::Float(value)) => self.words.push(value.to_bits() as i64),
            other => self.push_other(other),
        }
    }

    fn has_words(&self) -> bool {
        self.ty == Type::Float64 || self.ty.is_integer_backed()
    }

    #[inline(never)]
    fn push_other(&mut self, result: Result<Value>) {
        let value = result.unwrap_or_else(|error| {
            self.faults.push((self.values.len() + self.words.len(), error));
            Value::Null
        });
        if self.has_words() {
            self.null_rows.push(self.words.len() as u32);
            self.words.push(0);
        } else {
            self.values.push(&value);
        }
    }

    pub fn finish(self) -> Vector {
        let nulls = Some(NullBuffer::new(!&bits::from_rows(&self.null_rows, self.words.len())));
        let values = match self.ty {
            _ if !self.has_words() => self.values.finish(),
            Type::Float64 => {
                Vector::from_natives(self.words.into_iter().map(|word| f64::from_bits(word as u64)).collect(), nulls)
            }
            _ => Vector::from_natives(self.words, nulls),
        };
        values.with_faults(Faults::from_iter(self.faults))
    }
}
