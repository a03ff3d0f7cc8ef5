//! A table with a row for each part of a thing, which a query has to group to get the things back.

use super::prelude::*;

pub const RULE: Rule = Rule { name: "flatData", title: "Nest repeated data", finder: Finder::Query(find) };

const MOST_PARTS: f64 = 100.0;

fn find(subject: &Subject, report: Report) {
    subject.search(&subject.blocks).filter_map(|block| advise(subject, block)).for_each(report);
}

fn advise(subject: &Subject, block: &Block) -> Option<Advice> {
    let [item] = block.items.as_slice() else { return None };
    let keys = block.group_keys(subject).filter(|_| item.scan().is_some() && subject.is_shown())?;
    let key = keys.first()?.as_column()?;
    let name = item.name_of(key)?;
    let spread = block.spread(&subject.statistics, 0, vec![key.clone()])?;
    // A thing has a few parts, where a category has many members.
    let has_few_parts = spread.repeats() && spread.rows_per_key() <= MOST_PARTS.min(spread.keys);
    let is_nested = item.columns.iter().any(|column| column.value.ty.element().is_some());
    if !has_few_parts || is_nested || !is_identifier(name) {
        return None;
    }
    let message = format!(
        "{} has about {} rows for each `{name}`, so every query about one has to shuffle them together again. If that is \
         the usual question, store one row for each with the rest in an array, as `ARRAY_AGG(STRUCT(…))` with this \
         GROUP BY makes it, and read that with UNNEST.",
        item.title(),
        count(spread.rows_per_key().max(2.0)),
    );
    Some(Advice { span: block.select?.group_by.as_ref()?.span, message, rewrite: None })
}

fn is_identifier(name: &str) -> bool {
    let name = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let last_word =
        name.rfind(|character: char| character == '_' || character.is_uppercase()).map_or(name, |at| &name[at..]);
    ["id", "key", "no", "number"].iter().any(|word| last_word.trim_start_matches('_').eq_ignore_ascii_case(word))
        || name.ends_with("ID")
        || name.ends_with("key")
}
