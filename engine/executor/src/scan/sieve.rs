//! A scan's filters. For each chunk a filter becomes, where it can, a test of the stored codes, and
//! the filters that cannot fail are put in order of how much they have removed for their cost.

use super::pieces;
use super::reader::ChunkReader;
use crate::build::{Site, layout_of, positions};
use crate::key_filter::{KeyFilter, Members, Pushed};
use crate::profile::Timer;
use std::ops::{Range, RangeInclusive};
use tabquery_columns::{Batch, BooleanBuffer, BooleanBufferBuilder, Result, Value, bits, gather};
use tabquery_expressions::{Column, Evaluator, Expr};
use tabquery_plan::as_comparison;
use tabquery_storage::{Codes, Encoded, Meaning, Packed, Rows};

pub(super) struct Sieve {
    stages: Vec<Stage>,
}

struct Stage {
    filter: Filter,
    /// Positions among the scan's columns.
    columns: Vec<usize>,
    /// How it is done in the current chunk.
    method: Method,
    can_fail: bool,
    tested: f64,
    passed: f64,
}

enum Filter {
    /// With the comparisons to literals that it consists of, if it does.
    Term {
        evaluator: Evaluator,
        timer: Timer,
        comparisons: Vec<(&'static str, Value)>,
        is_pure: bool,
    },
    Pushed(Pushed),
}

enum Method {
    AllPass,
    Within(RangeInclusive<u32>),
    Among(BooleanBuffer),
    Decoded,
}

impl Sieve {
    pub fn new(site: Site, terms: &[Expr], pushed: Vec<Pushed>, layout: &[Column]) -> Result<Sieve> {
        // Both ends of a range are one test of the codes.
        fn compared(term: &Expr) -> Option<&Column> {
            as_comparison(term).filter(|(.., value)| !value.is_null()).and_then(|(subject, ..)| subject.as_column())
        }
        let mut groups: Vec<Vec<Expr>> = Vec::new();
        for term in terms {
            match compared(term).and_then(|own| groups.iter_mut().find(|group| compared(&group[0]) == Some(own))) {
                Some(group) => group.push(term.clone()),
                None => groups.push(vec![term.clone()]),
            }
        }
        let stage = |filter: Filter, columns: &[Column], can_fail: bool| {
            Ok(Stage {
                filter,
                columns: positions(columns, layout)?,
                method: Method::Decoded,
                can_fail,
                tested: 2.0,
                passed: 1.0,
            })
        };
        let mut stages = Vec::new();
        for group in groups {
            let comparisons = group.iter().filter(|term| compared(term).is_some()).filter_map(as_comparison);
            let comparisons = comparisons.map(|(_, operator, value)| (operator, value.clone())).collect();
            let (columns, term) = (layout_of(&[], &group), Expr::and(group));
            let evaluator = Evaluator::new(&term, &columns, &site.context.environment)?;
            stages.push(stage(
                Filter::Term { evaluator, timer: site.timer(&term), comparisons, is_pure: !term.is_volatile() },
                &columns,
                term.can_fail(),
            )?);
        }
        for each in pushed {
            stages.push(stage(Filter::Pushed(each.clone()), &[each.column], false)?);
        }
        Ok(Sieve { stages })
    }

    /// Whether the pushed filters leave any hope for the chunk.
    pub fn may_match(&self, reader: &ChunkReader) -> bool {
        self.stages.iter().all(|stage| match &stage.filter {
            Filter::Pushed(pushed) => {
                pushed.current().is_none_or(|filter| filter.may_match(&reader.extent(stage.columns[0])))
            }
            Filter::Term { .. } => true,
        })
    }

    pub fn start_chunk(&mut self, reader: &ChunkReader) -> Result<()> {
        for stage in &mut self.stages {
            stage.method = stage.choose_method(reader)?;
        }
        self.stages.sort_by(|a, b| a.rank().total_cmp(&b.rank()));
        Ok(())
    }

    /// The rows of `span` that pass; `None` if all do.
    pub fn select(&mut self, reader: &ChunkReader, span: Range<usize>) -> Result<Option<Vec<u32>>> {
        let listed = |mask: &BooleanBuffer| {
            let mut rows = bits::rows(mask);
            rows.iter_mut().for_each(|row| *row += span.start as u32);
            rows
        };
        // While many rows are left, a SIMD test of all of them is cheaper than picking them out.
        let (mut mask, mut picked, mut left): (Option<BooleanBuffer>, Option<Vec<u32>>, _) = (None, None, span.len());
        for stage in self.stages.iter_mut().filter(|stage| !matches!(stage.method, Method::AllPass)) {
            let before = left;
            let is_dense = left == span.len() || stage.is_simd() && left * 12 > span.len();
            if picked.is_none() && is_dense {
                let passed = stage.test(reader, &Rows::Range(span.clone()))?;
                let both = mask.take().map_or(passed.clone(), |mask| &mask & &passed);
                (left, mask) = (both.count_set_bits(), Some(both));
            } else if let Some(rows) = picked.take().or_else(|| mask.as_ref().map(listed)) {
                let rows = gather(&rows, &bits::rows(&stage.test(reader, &Rows::Picked(&rows))?));
                (left, picked) = (rows.len(), Some(rows));
            }
            (stage.tested, stage.passed) = (stage.tested * 0.9 + before as f64, stage.passed * 0.9 + left as f64);
            if left == 0 {
                return Ok(Some(Vec::new()));
            }
        }
        Ok(if left == span.len() { None } else { picked.or_else(|| mask.as_ref().map(listed)) })
    }
}

impl Stage {
    fn is_simd(&self) -> bool {
        match &self.method {
            Method::Among(wanted) => wanted.set_slices().nth(Codes::FEW_RUNS).is_none(),
            method => matches!(method, Method::Within(_)),
        }
    }

    /// Lower runs first. Those that can fail stay last and in order, as earlier terms may guard them.
    fn rank(&self) -> f64 {
        let cost = match (&self.method, &self.filter) {
            _ if self.can_fail => return f64::INFINITY,
            _ if self.is_simd() => 1.0,
            (Method::Decoded, Filter::Term { .. }) => 25.0,
            _ => 8.0,
        };
        cost / (1.001 - self.passed / self.tested)
    }

    fn choose_method(&mut self, reader: &ChunkReader) -> Result<Method> {
        let encoded = if let [column] = self.columns[..] { reader.encoded(column) } else { None };
        let packed = if let Some(Encoded::Packed(packed)) = encoded { Some(packed) } else { None };
        let domain = || encoded?.domain();
        match &mut self.filter {
            Filter::Term { comparisons, .. }
                if !comparisons.is_empty()
                    && let Some(packed) = packed =>
            {
                let is_ruled_out = |value: &Value, sign: &str| {
                    comparisons.iter().any(|(operator, bound)| {
                        let order = if sign == ">" { value.order(bound) } else { bound.order(value) };
                        (*operator == "=" || operator.starts_with(sign))
                            && (order.is_lt() || order.is_eq() && *operator == sign)
                    })
                };
                Ok(between(packed, &|value| is_ruled_out(value, ">"), &|value| is_ruled_out(value, "<")))
            }
            Filter::Term { evaluator, timer, is_pure: true, .. } if let Some(values) = domain() => {
                let verdicts = timer.time(|| evaluator.run(&Batch::new(values.len(), vec![values])))?;
                Ok(if verdicts.faults().is_empty() { among(verdicts.true_rows()) } else { Method::Decoded })
            }
            Filter::Term { .. } => Ok(Method::Decoded),
            Filter::Pushed(pushed) => Ok(match pushed.current().as_deref() {
                None => Method::AllPass,
                Some(filter @ KeyFilter { members: Members::Any, .. }) => match packed {
                    Some(packed) if !(packed.has_nulls && filter.passes_nulls) => {
                        between(packed, &|value| filter.is_below(value), &|value| filter.is_above(value))
                    }
                    _ => Method::AllPass,
                },
                // A filter that passes nearly all is rested, and tried again as that memory fades.
                Some(_) if self.passed > 0.85 * self.tested => {
                    self.passed *= 0.99;
                    Method::AllPass
                }
                Some(filter) => domain().and_then(|values| filter.test(&values)).map_or(Method::Decoded, among),
            }),
        }
    }

    fn test(&mut self, reader: &ChunkReader, rows: &Rows) -> Result<BooleanBuffer> {
        let encoded = self.columns.first().and_then(|column| reader.encoded(*column));
        match (&self.method, encoded.and_then(Encoded::codes)) {
            (Method::Within(wanted), Some(codes)) => return Ok(codes.within(rows, wanted.clone())),
            (Method::Among(wanted), Some(codes)) => return Ok(codes.among(rows, wanted)),
            _ => {}
        }
        let filter = if let Filter::Pushed(pushed) = &self.filter { pushed.current() } else { None };
        if let (Some(KeyFilter { members: Members::Exactly(keys), .. }), Some(Encoded::Packed(packed))) =
            (filter.as_deref(), encoded)
            && packed.step == 1
            && packed.meaning == Meaning::Int
            && let Some(contains) = keys.test_of_offsets(packed.base)
        {
            return Ok(packed.codes.test(rows, contains));
        }
        let mut passed = BooleanBufferBuilder::new(rows.len());
        for piece in pieces(rows) {
            let batch = reader.batch(&self.columns, &piece);
            passed.append_buffer(&match &mut self.filter {
                Filter::Term { evaluator, timer, .. } => timer.time(|| evaluator.run_checked(&batch))?.true_rows(),
                Filter::Pushed(_) => {
                    let verdicts = filter.as_ref().and_then(|filter| filter.test(&batch.columns[0]));
                    verdicts.unwrap_or_else(|| BooleanBuffer::new_set(batch.rows))
                }
            });
        }
        Ok(passed.finish())
    }
}

fn among(wanted: BooleanBuffer) -> Method {
    if wanted.count_set_bits() == wanted.len() { Method::AllPass } else { Method::Among(wanted) }
}

/// The codes whose values are neither too low nor too high.
fn between(packed: &Packed, is_too_low: &dyn Fn(&Value) -> bool, is_too_high: &dyn Fn(&Value) -> bool) -> Method {
    let (start, end) = (packed.first_code_not(is_too_low), packed.first_code_not(|value| !is_too_high(value)));
    match end.checked_sub(1) {
        Some(last) if start == 0 && last == packed.max_code && !packed.has_nulls => Method::AllPass,
        Some(last) => Method::Within(start..=last),
        None => Method::Among(BooleanBuffer::new_unset(1)),
    }
}
