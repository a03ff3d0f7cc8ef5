//! Evaluates a function of one column once per dictionary entry instead of once per row. The result
//! is a dictionary again, so later steps gain too. An unused entry may fail: no row sees its fault.

use crate::evaluate::Step;
use crate::scope::Scope;
use std::rc::Rc;
use tabquery_columns::{BATCH_ROWS, Data, NullBuffer, Result, Type, Vector, bits};

/// A dictionary larger than this is too much work for one step.
const MAX_ENTRIES: usize = 1 << 16;

pub(crate) struct PerEntry {
    body: Step,
    dictionary: Option<Rc<Vector>>,
    /// Rows met under `dictionary`. Evaluating it whole waits until they would have paid for that.
    rows_met: usize,
    results: Option<Rc<Vector>>,
    /// Dates and small integers repeat a lot, so a run of them can serve as their dictionary.
    run: Option<Rc<Vector>>,
    is_usable: fn(i64) -> bool,
}

impl PerEntry {
    /// `is_costly` is whether the body takes longer than looking its result up does.
    pub fn new(body: Step, subject: &Type, is_costly: bool) -> PerEntry {
        let run = (is_costly && matches!(subject, Type::Date | Type::Int64)).then(|| Rc::new(Vec::<i64>::new().into()));
        let is_usable = if *subject == Type::Date { tabquery_functions::civil::is_date } else { |_| true };
        PerEntry { body, dictionary: None, rows_met: 0, results: None, run, is_usable }
    }

    pub fn run(&mut self, subject: Vector) -> Result<Vector> {
        let coded = self.run.as_mut().and_then(|run| as_codes(run, &subject, self.is_usable));
        match coded.as_ref().unwrap_or(&subject).data() {
            Data::Constant(single) => Ok(self.evaluate(single)?.repeat(0, subject.len())),
            Data::Dictionary { codes, values } if values.len() <= MAX_ENTRIES => {
                if !self.dictionary.as_ref().is_some_and(|known| Rc::ptr_eq(known, values)) {
                    (self.dictionary, self.rows_met, self.results) = (Some(values.clone()), 0, None);
                }
                self.rows_met += codes.len();
                if self.results.is_none() && self.rows_met * if coded.is_some() { 1 } else { 4 } >= values.len() {
                    self.results = Some(Rc::new(self.evaluate(values)?.flatten()));
                }
                match &self.results {
                    Some(results) => Ok(Vector::dictionary(codes.clone(), results)),
                    None => self.evaluate(&subject.flatten()),
                }
            }
            _ => self.evaluate(&subject),
        }
    }

    fn evaluate(&mut self, values: &Vector) -> Result<Vector> {
        self.body.run(&Scope::new(values.len(), std::slice::from_ref(values)))
    }
}

/// `values` as codes into `run`, which grows to cover them if they lie close enough together. It ends in a NULL.
fn as_codes(run: &mut Rc<Vector>, values: &Vector, is_usable: fn(i64) -> bool) -> Option<Vector> {
    const MARGIN: i64 = 16;
    const LONGEST: u64 = 12_000;
    let Data::Int(slots) = values.data() else { return None };
    let (present, known) = (values.without_nulls(), &run.natives::<i64>()[..run.len().saturating_sub(1)]);
    if present.len() < BATCH_ROWS / 8 {
        return None;
    }
    let is_covered = known.first().is_some_and(|first| {
        let beyond = |all: i64, value: &i64| {
            all | value.wrapping_sub(*first) | (first + known.len() as i64 - 1).wrapping_sub(*value)
        };
        present.natives().iter().fold(0, beyond) >= 0
    });
    if !is_covered {
        let all = present.natives::<i64>().iter().chain(known.first()).chain(known.last());
        let (min, max) = all.fold((i64::MAX, i64::MIN), |(min, max), value| (min.min(*value), max.max(*value)));
        let margin = MARGIN + Some(max.abs_diff(min)).filter(|span| *span < LONGEST)? as i64 / 8;
        let ends = [min.checked_sub(margin)?, max.checked_add(margin)?];
        let entries: Vec<i64> = ends.into_iter().all(is_usable).then(|| (ends[0]..=ends[1]).collect())?;
        let nulls = NullBuffer::new(bits::collect(&entries, |entry| entry != ends[1]));
        *run = Rc::new(Vector::from_natives(entries, Some(nulls)));
    }
    let first = run.natives::<i64>()[0];
    let mut codes: Vec<u32> = slots.iter().map(|value| value.wrapping_sub(first) as u32).collect();
    for row in values.nulls().map(|nulls| bits::rows(&!nulls.inner())).unwrap_or_default() {
        codes[row as usize] = run.len() as u32 - 1;
    }
    Some(Vector::dictionary(codes, run))
}
