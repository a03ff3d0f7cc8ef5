//! Joins of every kind. The right input goes into a table, and the left streams past it.

mod band;
mod dense;
mod failed_keys;
mod packing;
mod pairs;
mod probe;
mod table;
mod tally;

pub(crate) use dense::DenseKeys;

use crate::build::{Site, layout_of, positions, types_of};
use crate::key_filter::Pushed;
use band::Band;
use failed_keys::{FailedKeys, without_faults};
use probe::{Columns, Probe, Source};
use table::JoinTable;
use tabquery_columns::{Batch, Result, Stream, Type, Vector};
use tabquery_expressions::{Column, Expr};
use tabquery_plan::{JoinKey, JoinKind, split_condition};
use tally::Tally;

pub(crate) fn build(
    site: Site,
    kind: &JoinKind,
    condition: &[Expr],
    wanted: &[Column],
    pushed: Vec<Pushed>,
) -> Result<Stream> {
    let sides = [0, 1].map(|side| site.plan.inputs[side].output_set());
    let (keys, residual) = split_condition(condition, &sides[0], &sides[1]);
    let on_side = |side: usize| -> Vec<Column> {
        layout_of(wanted, &residual).into_iter().filter(|column| sides[side].contains(&column.id)).collect()
    };
    let left_layout = layout_of(&on_side(0), keys.iter().map(|key| &key.left));
    let stored = on_side(1);
    let right_layout = layout_of(&stored, keys.iter().map(|key| &key.right));
    let columns = |columns: &[Column]| {
        let source = |column: &Column| {
            let find = |layout: &[Column]| layout.iter().position(|each| each == column);
            let left = find(&left_layout).map(|at| Source::Left(at, column.ty.clone()));
            left.or(find(&stored).map(Source::Right)).unwrap_or(Source::Mark)
        };
        Columns(columns.iter().map(source).collect())
    };
    let band = Band::new(site, &residual, &sides, [&left_layout, &stored])?;
    let tested = layout_of(&[], &residual);
    let residual =
        if residual.is_empty() { None } else { Some((site.predicate(&residual, &tested)?, columns(&tested))) };
    let output = columns(wanted);

    let drops_left = site.context.join_filters
        && matches!(
            kind,
            JoinKind::Inner | JoinKind::Right | JoinKind::Semi | JoinKind::RightSemi | JoinKind::RightAnti
        );
    let own_filter = |key: &JoinKey| key.left.as_column().filter(|_| drops_left && !key.nulls_match).map(Pushed::new);
    let own_filters: Vec<Option<Pushed>> = keys.iter().map(own_filter).collect();
    let [mut left_pushed, right_pushed] = hand_down(kind, &keys, pushed);
    left_pushed.extend(own_filters.iter().flatten().cloned());
    let mut left = site.input(0).build(&left_layout, left_pushed)?;
    let mut right = site.input(1).build(&right_layout, right_pushed)?;
    let mut left_keys = site.evaluators(keys.iter().map(|key| &key.left), &left_layout)?;
    let mut right_keys = site.evaluators(keys.iter().map(|key| &key.right), &right_layout)?;
    let stored_positions = positions(&stored, &right_layout)?;
    let (kind, task, left_estimate) = (kind.clone(), site.context.task.clone(), site.plan.inputs[0].estimate);
    let (observer, key_types) = (site.observer(), keys.iter().map(|key| key.right.ty.clone()).collect::<Vec<Type>>());

    Ok(Stream::new(async move |out| {
        let (mut rows, mut key_values) = (Vec::new(), Vec::new());
        while let Some(batch) = right.next().await? {
            let keys = right_keys.run(&batch)?;
            observer.iter().for_each(|profile| profile.observe_keys(1, &key_types, &keys.columns));
            key_values.push(keys);
            rows.push(batch.project(&stored_positions));
        }
        if rows.is_empty() && drops_left {
            return Ok(());
        }
        let key_values = Batch::gather(&key_types, key_values, &task).await?;
        let (count, types) = (key_values.rows, types_of(&stored));
        if matches!(kind, JoinKind::Left | JoinKind::Full) {
            rows.push(Batch::new(1, types.iter().map(|ty| Vector::null(ty, 1)).collect()));
        }
        let columns = Batch::gather(&types, rows, &task).await?.columns;
        let nulls_match: Vec<bool> = keys.iter().map(|key| key.nulls_match).collect();
        let mut failed = FailedKeys::new(key_values.clone(), nulls_match.clone(), &task).await?;
        let key_values = without_faults(&key_values).columns;
        let table = JoinTable::new(count, columns, &key_values, nulls_match, &task).await?;
        let is_worth_hashing = left_estimate.is_none_or(|rows| rows > 3.0 * table.rows as f64);
        for (pushed, key) in own_filters.iter().zip(&key_values).filter(|_| !failed.any_on_right()) {
            if let Some(pushed) = pushed {
                pushed.publish(table.key_filter(key, is_worth_hashing)?);
            }
        }
        let has_null_key = key_values.iter().any(|key| key.logical_nulls().is_some());
        let mut probe = Probe::new(kind, table, has_null_key, residual, output, task.clone()).await?;
        if let Some(band) = band {
            probe.use_band(band).await?;
        }
        let mut tally =
            observer.clone().and_then(|profile| Tally::new(profile, &probe.table, key_types.clone(), key_values));
        while let Some(batch) = left.next().await? {
            let keys = failed.check(left_keys.run(&batch)?, &task).await?;
            let ids = probe.table.find(&keys)?;
            observer.iter().for_each(|profile| profile.observe_keys(0, &key_types, &keys.columns));
            tally.iter_mut().for_each(|tally| tally.count(&ids));
            probe.push(&batch, &keys, &ids, &out).await?;
        }
        probe.finish(&out).await
    }))
}

/// The filters from above that each side may apply. Where unmatched rows of one side are dropped, a
/// filter on the other's key holds for its key too.
fn hand_down(kind: &JoinKind, keys: &[JoinKey], pushed: Vec<Pushed>) -> [Vec<Pushed>; 2] {
    // A side that can be padded with NULLs must not lose rows to a filter of its own columns.
    let owns = match kind {
        JoinKind::Inner => [true, true],
        JoinKind::Full => [false, false],
        JoinKind::Right | JoinKind::RightSemi | JoinKind::RightAnti => [false, true],
        JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. } => [true, false],
    };
    let mut sides = owns.map(|owns| if owns { pushed.clone() } else { Vec::new() });
    let is_null_aware = matches!(kind, JoinKind::Mark { null_aware: true, .. });
    for key in keys.iter().filter(|_| !is_null_aware) {
        let (Some(left), Some(right)) = (key.left.as_column(), key.right.as_column()) else { continue };
        for (side, from, to) in [(0, left, right), (1, right, left)].into_iter().filter(|(side, ..)| owns[*side]) {
            sides[1 - side].extend(pushed.iter().filter(|each| each.column == *from).map(|each| each.onto(to)));
        }
    }
    // Every join of a long chain adds its own. Those of the nearest joins come last.
    const MOST_FILTERS: usize = 32;
    sides.map(|mut filters| filters.split_off(filters.len().saturating_sub(MOST_FILTERS)))
}
