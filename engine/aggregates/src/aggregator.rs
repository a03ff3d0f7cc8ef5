//! One aggregate call over groups. The clauses that all functions share are dealt with here, in this
//! order: HAVING MAX, NULL handling, DISTINCT, ORDER BY and LIMIT.

use crate::declaration::{Body, Collect, Nulls};
use crate::fold::Accumulator;
use crate::top::Top;
use crate::{Function, Groups};
use std::collections::BTreeMap;
use std::ops::Range;
use tabquery_columns::job::{STRIDE, Task};
use tabquery_columns::{Batch, Error, Result, Type, Vector, bits};
use tabquery_keys::{Direction, Keep, KeySet, Ranking};

#[derive(Clone, Default)]
pub struct Options {
    pub distinct: bool,
    pub ignore_nulls: Option<bool>,
    pub having: Option<(Type, Direction)>,
    pub order_by: Vec<(Type, Direction)>,
    pub limit: Option<u64>,
    pub safe: bool,
}

/// The arguments of a call, then its HAVING key if any, then its ORDER BY keys.
pub type Arguments = Batch;

pub struct Aggregator {
    function: Function,
    safe: bool,
    ignores_nulls: bool,
    /// The rows that HAVING MAX or MIN has not ruled out, and the column of its key.
    candidates: Option<(Ranking, usize)>,
    seen: Option<KeySet>,
    state: State,
    /// The first fault among each group's arguments.
    faults: BTreeMap<u32, Error>,
}

enum State {
    Streaming(Box<dyn Accumulator>),
    Collecting(Ranking, Collect),
    Top(Box<Top>),
    Finished(Vector),
}

impl Function {
    pub(crate) fn ignores_nulls(&self, options: &Options) -> bool {
        options.ignore_nulls.unwrap_or(self.declaration.nulls == Nulls::Ignored) && !self.parameters().is_empty()
    }
}

impl Aggregator {
    pub fn new(function: &Function, options: &Options) -> Result<Aggregator> {
        let mut types = function.parameters().to_vec();
        let mut key_after_arguments = |(ty, direction): &(Type, Direction)| {
            types.push(ty.clone());
            (types.len() - 1, *direction)
        };
        let mut having = options.having.as_ref().map(&mut key_after_arguments);
        let order: Vec<(usize, Direction)> = options.order_by.iter().map(key_after_arguments).collect();
        let state = match function.declaration.body {
            Body::Streaming(make) => State::Streaming(make(function)),
            Body::Collecting(finish) => {
                let keep = options.limit.map_or(Keep::All, |limit| Keep::First(limit.min(u32::MAX.into()) as usize));
                State::Collecting(Ranking::new(types.clone(), order, keep), finish)
            }
            Body::Extreme { greatest } => {
                having = Some((1, if greatest { Direction::DESCENDING } else { Direction::ASCENDING }));
                State::Streaming(crate::functions::first_value())
            }
            Body::Top => State::Top(Box::new(Top::new(function)?)),
            Body::Window(_) => return Err(Error::internal("a window function was used as an aggregate")),
        };
        Ok(Aggregator {
            function: function.clone(),
            safe: options.safe,
            ignores_nulls: function.ignores_nulls(options),
            candidates: having.map(|key| (Ranking::new(types, vec![key], Keep::Best), key.0)),
            seen: options.distinct.then(KeySet::default),
            state,
            faults: BTreeMap::new(),
        })
    }

    pub async fn update(&mut self, groups: &Groups, mut arguments: Arguments, task: &Task) -> Result<()> {
        for column in &mut arguments.columns {
            let faults = column.faults();
            faults
                .iter()
                .for_each(|(row, error)| _ = self.faults.entry(groups.ids[row]).or_insert_with(|| error.clone()));
            *column = column.clone().without_faults();
        }
        let Some((candidates, key)) = &mut self.candidates else { return self.accept(groups, arguments, task).await };
        match present_rows(&arguments.columns[*key]) {
            Some(rows) => candidates.push(arguments.take(&rows), &groups.take(&rows).ids, groups.count, task).await,
            None => candidates.push(arguments, &groups.ids, groups.count, task).await,
        }
    }

    async fn accept(&mut self, groups: &Groups, mut arguments: Arguments, task: &Task) -> Result<()> {
        let (mut narrowed, arity): (Option<Groups>, _) = (None, self.function.parameters().len());
        if let (State::Streaming(accumulator), true) = (&mut self.state, groups.count > 16 * STRIDE) {
            accumulator.make_room(groups.count, task).await?;
        }
        if self.ignores_nulls
            && let Some(rows) = present_rows(&arguments.columns[0])
        {
            if let (State::Streaming(accumulator), None) = (&mut self.state, &self.seen)
                && accumulator.update_rows(groups, &arguments.columns[..arity], &rows)?
            {
                return Ok(());
            }
            let first = arguments.columns.remove(0).take_valid(&rows);
            (narrowed, arguments) = (Some(groups.take(&rows)), arguments.take(&rows));
            arguments.columns.insert(0, first);
        }
        if let Some(seen) = &mut self.seen {
            seen.make_room(arguments.rows, task).await?;
            let groups = narrowed.as_ref().unwrap_or(groups);
            let rows = match groups.is_only_one {
                true => seen.insert(&arguments.columns[..1])?,
                false => seen.insert_in_groups(&arguments.columns[0], &groups.ids, groups.count)?,
            };
            (narrowed, arguments) = (Some(groups.take(&rows)), arguments.take(&rows));
        }
        let groups = narrowed.as_ref().unwrap_or(groups);
        match &mut self.state {
            _ if arguments.rows == 0 => Ok(()),
            State::Streaming(accumulator) => accumulator.update(groups, &arguments.columns[..arity]),
            State::Collecting(ranking, _) => ranking.push(arguments, &groups.ids, groups.count, task).await,
            State::Top(top) => top.update(groups, &arguments.columns, task).await,
            State::Finished(_) => Err(Error::internal("an aggregate got rows after its end")),
        }
    }

    /// Call once, after the last update.
    pub async fn close(&mut self, group_count: usize, task: &Task) -> Result<()> {
        if let Some((mut candidates, _)) = self.candidates.take() {
            let best = candidates.finish(group_count, task).await?;
            for (rows, ids) in best.batches() {
                self.accept(&Groups::new(ids, group_count), rows, task).await?;
                task.checkpoint().await?;
            }
        }
        self.seen = None;
        self.state = State::Finished(match &mut self.state {
            State::Collecting(ranking, finish) => {
                finish(&self.function, &ranking.finish(group_count, task).await?, task).await?
            }
            State::Top(top) => top.finish(group_count, task).await?,
            _ => return Ok(()),
        });
        Ok(())
    }

    /// The results of some groups, after [`Self::close`].
    pub fn results(&mut self, groups: Range<usize>) -> Result<Vector> {
        let results = match &mut self.state {
            State::Streaming(accumulator) => accumulator.finish(groups.clone(), self.function.result())?,
            State::Finished(all) => all.slice(groups.start, groups.len()),
            _ => return Err(Error::internal("an aggregate was read before its end")),
        };
        let faults = self.faults.range(groups.start as u32..groups.end as u32);
        let faults = faults.map(|(group, error)| (*group as usize - groups.start, error.clone())).collect();
        Ok(if self.safe { results.without_faults() } else { results }.with_faults(faults))
    }
}

/// The rows that are not NULL, unless that is all of them.
pub(crate) fn present_rows(values: &Vector) -> Option<Vec<u32>> {
    values.logical_nulls().map(|nulls| bits::rows(nulls.inner()))
}
