//! Evaluates a function of one column once per dictionary entry instead of once per row. The result
//! is a dictionary again, so later steps gain too. An unused entry may fail: no row sees its fault.

use crate::evaluate::Step;
use crate::scope::Scope;
use std::rc::Rc;
use tabquery_columns::{BATCH_ROWS, Data, Result, Vector};

/// A dictionary larger than this is too much work for one step.
const MAX_ENTRIES: usize = 1 << 16;

pub(crate) struct PerEntry {
    body: Step,
    dictionary: Option<Rc<Vector>>,
    /// Rows met under `dictionary`. Evaluating it whole waits until they would have paid for that.
    rows_met: usize,
    results: Option<Rc<Vector>>,
    /// Dates repeat a lot, so a run of days can serve as their dictionary.
    calendar: Option<Rc<Vector>>,
}

impl PerEntry {
    pub fn new(body: Step, over_dates: bool) -> PerEntry {
        let calendar = over_dates.then(|| Rc::new(Vec::<i64>::new().into()));
        PerEntry { body, dictionary: None, rows_met: 0, results: None, calendar }
    }

    pub fn run(&mut self, subject: Vector) -> Result<Vector> {
        let coded = self.calendar.as_mut().and_then(|calendar| as_days(calendar, &subject));
        match coded.as_ref().unwrap_or(&subject).data() {
            Data::Constant(single) => Ok(self.evaluate(single)?.repeat(0, subject.len())),
            Data::Dictionary { codes, values } if values.len() <= MAX_ENTRIES => {
                if !self.dictionary.as_ref().is_some_and(|known| Rc::ptr_eq(known, values)) {
                    (self.dictionary, self.rows_met, self.results) = (Some(values.clone()), 0, None);
                }
                self.rows_met += codes.len();
                if self.results.is_none() && self.rows_met * 4 >= values.len() {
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

/// `dates` as codes into `calendar`, which grows to cover them if they lie close enough together.
fn as_days(calendar: &mut Rc<Vector>, dates: &Vector) -> Option<Vector> {
    const MARGIN: i64 = 64;
    let Data::Int(days) = dates.data() else { return None };
    if dates.nulls().is_some() || days.len() < BATCH_ROWS / 8 {
        return None;
    }
    let known: &[i64] = calendar.natives();
    let ends = known.first().into_iter().chain(known.last());
    let (min, max) =
        days.iter().chain(ends).fold((i64::MAX, i64::MIN), |(min, max), day| (min.min(*day), max.max(*day)));
    if (max - min) as usize >= known.len() {
        let (first, last) = (min - MARGIN - (max - min) / 8, max + MARGIN + (max - min) / 8);
        let is_usable = [first, last].into_iter().all(tabquery_functions::civil::is_date) && last - first < 20_000;
        *calendar = Rc::new(is_usable.then(|| (first..=last).collect::<Vec<_>>())?.into());
    }
    let first = calendar.natives::<i64>()[0];
    Some(Vector::dictionary(days.iter().map(|day| (day - first) as u32).collect::<Vec<_>>(), calendar))
}
