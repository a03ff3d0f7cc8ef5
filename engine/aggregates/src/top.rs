//! APPROX_TOP_COUNT and APPROX_TOP_SUM. Weights are summed exactly until there are too many values;
//! then each group forgets its lightest, so a result can only fall short, and only for rare values.

use crate::fold::Accumulator;
use crate::functions::{empty_as_null, summing};
use crate::{Function, Groups};
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Error, Faults, Result, Type, Value, Vector, gather};
use tabquery_functions::text;
use tabquery_keys::{Direction, Keep, KeyIndex, Ranked, Ranking, first_rows};

const MAX_COUNT: i64 = 100_000;
/// How many values beyond those asked for a group remembers.
const SLACK: usize = 20_000;
const FIRST_PRUNE_AT: usize = 1 << 18;

pub(crate) struct Top {
    function: Function,
    /// The value, and the weight.
    types: Vec<Type>,
    count: usize,
    /// An entry is a value within a group.
    entries: KeyIndex,
    entry_groups: Vec<u32>,
    entry_values: Vec<Vector>,
    weights: Box<dyn Accumulator>,
    prune_at: usize,
    faults: Faults,
}

impl Top {
    pub fn new(function: &Function) -> Result<Top> {
        let types: Vec<Type> = function.result().children()[0].children().into_iter().cloned().collect();
        Ok(Top {
            function: function.clone(),
            weights: summing(&types[1], false),
            types,
            count: 0,
            entries: KeyIndex::default(),
            entry_groups: Vec::new(),
            entry_values: Vec::new(),
            prune_at: FIRST_PRUNE_AT,
            faults: Faults::default(),
        })
    }

    pub async fn update(&mut self, groups: &Groups, args: &[Vector], task: &Task) -> Result<()> {
        self.entries.make_room(groups.ids.len(), task).await?;
        let (name, at) = (self.function.name(), self.function.parameters().len() - 1);
        let count = args[at].value(0).as_int().filter(|count| (1..=MAX_COUNT).contains(count));
        let bad_count = || Error::query(format!("The last argument to {name} must be between 1 and {MAX_COUNT}"));
        self.count = count.ok_or_else(bad_count)? as usize;
        let weights = if at == 2 { args[1].clone() } else { Vector::from(vec![1i64; args[0].len()]) };
        if at == 2 {
            self.check_weights(groups, &weights);
        }
        self.add(groups, &args[0], &weights)?;
        if self.entries.len() >= self.prune_at {
            let kept = self.heaviest(self.count + SLACK, groups.count, task).await?;
            for (rows, ids) in kept.batches() {
                self.add(&Groups::new(ids, groups.count), &rows.columns[0], &rows.columns[1])?;
                task.checkpoint().await?;
            }
            self.prune_at = FIRST_PRUNE_AT.max(4 * kept.order.len());
        }
        Ok(())
    }

    fn check_weights(&mut self, groups: &Groups, weights: &Vector) {
        let bad = weights.values().zip(&groups.ids).filter(|(weight, _)| match weight {
            Value::Int(weight) => *weight < 0,
            Value::Float(weight) => *weight < 0.0 || weight.is_nan(),
            Value::Numeric(weight) => *weight < 0,
            Value::BigNumeric(weight) => weight.is_negative(),
            _ => false,
        });
        let faults = bad.map(|(weight, group)| {
            let shown = text::literal(&self.types[1], &weight);
            let message =
                format!("APPROX_TOP_SUM does not support negative or NaN weights in the second argument; got {shown}");
            (*group as usize, Error::query(message))
        });
        self.faults = self.faults.clone().or(&faults.collect());
    }

    fn add(&mut self, groups: &Groups, values: &Vector, weights: &Vector) -> Result<()> {
        let known = self.entries.len();
        let ids: Vec<i64> = groups.ids.iter().map(|id| i64::from(*id)).collect();
        let entries = Groups::new(self.entries.insert(&[values.clone(), ids.into()])?, self.entries.len());
        let new_rows = first_rows(&entries.ids, known);
        self.entry_groups.extend(gather(&groups.ids, &new_rows));
        self.entry_values.extend((!new_rows.is_empty()).then(|| values.take(&new_rows)));
        match crate::aggregator::present_rows(weights) {
            Some(rows) => self.weights.update(&entries.take(&rows), &[weights.take(&rows)]),
            None => self.weights.update(&entries, std::slice::from_ref(weights)),
        }
    }

    /// Takes all entries out, and gives each group's `count` heaviest.
    async fn heaviest(&mut self, count: usize, group_count: usize, task: &Task) -> Result<Ranked> {
        let (groups, values) = (std::mem::take(&mut self.entry_groups), std::mem::take(&mut self.entry_values));
        let weights = std::mem::replace(&mut self.weights, summing(&self.types[1], false))
            .finish(0..groups.len(), &self.types[1])?;
        self.faults = self.faults.clone().or(&weights.faults().relocate(|entry| Some(groups[entry] as usize)));
        self.entries = KeyIndex::default();
        let rows = Batch::new(groups.len(), vec![Vector::concat(&self.types[0], &values)?, weights.without_faults()]);
        let mut ranking = Ranking::new(self.types.clone(), vec![(1, Direction::DESCENDING)], Keep::First(count));
        ranking.push(rows, &groups, group_count, task).await?;
        ranking.finish(group_count, task).await
    }

    pub async fn finish(&mut self, group_count: usize, task: &Task) -> Result<Vector> {
        let top = self.heaviest(self.count, group_count, task).await?;
        let rows = top.batch.take(&top.order);
        Ok(empty_as_null(top.offsets, Vector::structure(rows.rows, rows.columns, None))
            .with_faults(self.faults.clone()))
    }
}
