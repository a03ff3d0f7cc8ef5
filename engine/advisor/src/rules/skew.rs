//! A key of a join or a window with one value far commoner than the rest. All its rows go to one slot.

use super::prelude::*;
use crate::statistics::{Spread, Stored};
use tabquery_expressions::Column;
use tabquery_functions::text::literal;

pub const RULE: Rule = Rule { name: "skew", title: "Deal with the hot key separately", finder: Finder::Query(find) };

/// With fewer, one value's large share is to be expected.
const LEAST_KEYS: f64 = 5.0;
/// How many times its fair share a value has to have.
const LEAST_EXCESS: f64 = 3.0;
const LEAST_ROWS: f64 = 10.0;

/// The keys that rows are sent to slots by, each with where it is written and what it is for.
fn shuffled_keys<'a>(subject: &Subject<'a>) -> Vec<(Stored<'a>, Span, &'static str)> {
    let mut keys: Vec<(&Block, &Column, Span, &str)> = Vec::new();
    for block in &subject.blocks {
        let is_whole =
            |key: &&crate::block::Key| block.keys.iter().filter(|other| other.items == key.items).count() == 1;
        for key in block.keys.iter().filter(is_whole) {
            keys.extend(key.columns.map(|column| (block, column, key.span, "join")));
        }
        for (_, call) in
            block.calls(true).into_iter().filter(|_| block.select.is_some_and(|select| select.group_by.is_none()))
        {
            if let Some([key]) = call.over.as_ref().map(|window| window.partition_by.as_slice()) {
                keys.extend(subject.column(key).map(|column| (block, column, key.span, "window")));
            }
        }
    }
    let stored = |(block, column, span, purpose): (&Block, &Column, Span, &'static str)| {
        let item = block.owner(column)?;
        let mut filters: Vec<_> = block
            .terms
            .iter()
            .filter(|term| term.items == [item])
            .filter_map(|term| subject.meaning(term.written))
            .collect();
        let is_scan = matches!(subject.statistics.source_of(block.items[item].plan?, &mut filters).node, Node::Scan(_));
        // A filter on the key may be there to take out the hot value.
        let is_key = |used: &Column| subject.statistics.root(used) == subject.statistics.root(column);
        let is_filtered = filters.iter().any(|filter| filter.columns().iter().any(is_key));
        Some((subject.statistics.origin(column).filter(|_| is_scan && !is_filtered)?, span, purpose))
    };
    let may_be_skewed = |(key, ..): &(Stored, Span, &str)| {
        let rows = key.place().map_or(0.0, |(table, _)| table.rows() as f64);
        subject
            .statistics
            .spread_of(&key.field.column)
            .is_some_and(|spread| spread.keys >= LEAST_KEYS && Spread { rows, ..spread }.repeats())
    };
    keys.into_iter().filter_map(stored).filter(may_be_skewed).collect()
}

/// The columns whose samples this rule reads.
pub fn sampled_keys<'a>(subject: &Subject<'a>) -> Vec<Stored<'a>> {
    shuffled_keys(subject).into_iter().map(|(key, ..)| key).collect()
}

fn find(subject: &Subject, report: Report) {
    for (key, span, purpose) in shuffled_keys(subject) {
        let Some(((value, share), spread)) = key.commonest().zip(subject.statistics.spread_of(&key.field.column))
        else {
            continue;
        };
        if share * spread.keys < LEAST_EXCESS
            || share * key.place().map_or(0, |(table, _)| table.rows()) as f64 <= LEAST_ROWS
        {
            continue;
        }
        let (name, value) = (&key.field.column.name, literal(&key.field.column.ty, &value));
        let message = format!(
            "About {}% of the rows of `{}` have {value:.40} for `{name}`, and the {purpose} sends them all to one slot while the \
             others wait. Filter that value out first if you do not need it, or handle it in a query of its own and \
             combine the two with UNION ALL.",
            count(share * 100.0),
            key.scan.name,
        );
        report(Advice { span, message, rewrite: None });
    }
}
