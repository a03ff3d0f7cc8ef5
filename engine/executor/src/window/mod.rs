//! Window functions. All rows are read first, each with the id of its partition. [`whole`] then serves aggregates of
//! entire partitions, and [`sorted`] every other call.

mod sorted;
mod whole;

use crate::build::{Evaluators, Site, types_of};
use crate::slot_memory::SlotMemory;
use crate::{Profile, aggregate::options_of};
use std::rc::Rc;
use tabquery_aggregates::{Frame, Kind};
use tabquery_columns::job::Task;
use tabquery_columns::{Batch, Result, Stream, Type};
use tabquery_expressions::{Column, Expr};
use tabquery_keys::KeyIndex;
use tabquery_plan::{SortExpr, WindowCall};

pub(crate) fn build(
    site: Site,
    partition_by: &[Expr],
    order_by: &[SortExpr],
    calls: &[WindowCall],
    wanted: &[Column],
) -> Result<Stream> {
    let layout = site.input_layout(wanted);
    let input = Partitioned {
        rows: site.input(0).build(&layout, Vec::new())?,
        keys: site.evaluators(partition_by, &layout)?,
        key_types: partition_by.iter().map(|key| key.ty.clone()).collect(),
        index: KeyIndex::default(),
        slot: SlotMemory::new(site, "sort operations used for analytic OVER() clauses", types_of(&layout)),
        observer: site.observer(),
        task: site.context.task.clone(),
    };
    let is_of_whole = |WindowCall { call, frame }: &WindowCall| {
        call.function.kind() == Kind::Aggregate && frame.as_ref().is_none_or(Frame::is_unbounded)
    };
    let defined = site.plan.node.defined();
    let carried: Vec<Column> = layout.iter().filter(|column| wanted.contains(column)).cloned().collect();
    let kept = crate::build::positions(wanted, carried.iter().chain(defined))?;
    let columns = Columns { layout, carried, kept };
    if order_by.is_empty() && calls.iter().all(is_of_whole) {
        whole::build(site, input, calls, columns)
    } else {
        sorted::build(site, input, order_by, calls, columns)
    }
}

struct Columns {
    /// Of the input.
    layout: Vec<Column>,
    /// Those of the input that are passed on.
    carried: Vec<Column>,
    /// The output, as positions among the carried columns and then the calls.
    kept: Vec<usize>,
}

struct Partitioned {
    rows: Stream,
    keys: Evaluators,
    key_types: Vec<Type>,
    index: KeyIndex,
    slot: Option<SlotMemory>,
    observer: Option<Rc<Profile>>,
    task: Task,
}

impl Partitioned {
    /// A batch, and the id of each row's partition.
    async fn next(&mut self) -> Result<Option<(Batch, Vec<u32>)>> {
        let Some(batch) = self.rows.next().await? else { return Ok(None) };
        let values = self.keys.run_checked(&batch)?;
        self.index.make_room(batch.rows, &self.task).await?;
        let ids = if values.is_empty() { vec![0; batch.rows] } else { self.index.insert(&values)? };
        self.observer.iter().for_each(|profile| profile.observe_keys(0, &self.key_types, &values));
        self.slot.iter_mut().try_for_each(|slot| slot.hold(&batch, &ids, u64::MAX))?;
        Ok(Some((batch, ids)))
    }

    fn partition_count(&self) -> usize {
        self.index.len().max(1)
    }
}
