//! A star in the result that stands for every column of a table. One further in costs nothing by itself, since
//! only the columns that are used get read.

use super::prelude::*;
use crate::statistics::Stored;
use tabquery_binder::TracedColumn;
use tabquery_plan::ScanField;

pub const RULE: Rule =
    Rule { name: "selectStar", title: "Name the columns that you need", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    for block in subject.search(&subject.blocks).filter(|_| subject.is_shown()) {
        let place = block.place;
        if matches!(place, Place::Outermost | Place::Branch) && block.query.pipes.is_empty() {
            block.stars().into_iter().filter_map(|star| advise(subject, block, star, place)).for_each(&mut *report);
        }
    }
}

fn advise(subject: &Subject, block: &Block, star: &ast::Star, place: Place) -> Option<Advice> {
    let listed = subject.trace.stars.get(&star.span)?;
    let origin = |column: &TracedColumn| subject.statistics.origin(column.value.as_column()?);
    let stored: Vec<(&TracedColumn, Stored)> = listed.iter().filter_map(|each| Some((each, origin(each)?))).collect();
    let is_whole = |table: &Stored| {
        let all = table.scan.columns.iter().filter(|each| matches!(each.field, ScanField::Stored(_))).count();
        all > 1 && stored.iter().filter(|(_, each)| std::ptr::eq(each.scan, table.scan)).count() >= all
    };
    stored
        .iter()
        .enumerate()
        .find(|(at, (_, each))| (*at == 0 || !std::ptr::eq(each.scan, stored[at - 1].1.scan)) && is_whole(each))?;

    let mentions = subject.mentions(subject.query.span);
    let mut used: Vec<_> = mentions.iter().map(|(_, column)| subject.statistics.root(column)).collect();
    used.extend(
        subject
            .blocks
            .iter()
            .flat_map(|block| &block.keys)
            .flat_map(|key| key.columns)
            .map(|column| subject.statistics.root(column)),
    );
    let unused = stored.iter().filter(|(_, each)| !used.contains(&each.field.column.id));
    let widest = unused.max_by_key(|(_, each)| each.bytes()).filter(|(_, each)| each.bytes() > 0);
    let total = size(stored.iter().map(|(_, each)| each.bytes()).sum());
    let example = widest.map_or(String::new(), |(column, each)| {
        format!(": leaving out `{}` alone saves up to {}", column.name, size(each.bytes()))
    });
    let message = format!(
        "`{}` reads all {} columns, {total} in all, and neither LIMIT nor an ordinary WHERE makes that less. \
         Name only the columns that you need{example}.",
        subject.text.excerpt(star.span),
        stored.len(),
    );
    let rewrite =
        (place == Place::Outermost).then(|| rewrite(subject, block, star, listed, widest.map(|(column, _)| *column)));
    Some(Advice { span: star.span, message, rewrite: rewrite.flatten() })
}

fn rewrite(
    subject: &Subject,
    block: &Block,
    star: &ast::Star,
    listed: &[TracedColumn],
    dropped: Option<&TracedColumn>,
) -> Option<Rewrite> {
    let (text, select) = (subject.text, block.select?);
    // A number in ORDER BY or GROUP BY would come to mean another column.
    let has_ordinal = select.group_by.is_some()
        || block
            .query
            .order_by
            .iter()
            .flat_map(|order| &order.items)
            .any(|item| matches!(item.expr.kind, ExprKind::Integer(_)));
    let dropped = dropped.filter(|_| !has_ordinal);
    let spelled = |column: &TracedColumn| {
        let name = quote_identifier(&column.name);
        let holders = block.items.iter().filter(|item| item.column(&column.name).is_some()).count();
        let is_hidden =
            block.items.iter().any(|item| item.alias().is_some_and(|alias| alias.eq_ignore_ascii_case(&column.name)));
        let alias = || block.items[block.owner(column.value.as_column()?)?].alias().map(quote_identifier);
        match (&star.base, star.replace.iter().find(|(replaced, _)| replaced.is(&column.name))) {
            _ if column.name.is_empty() => None,
            (_, Some((_, value))) => Some(text.write("{} AS {}", &[text.of(value.span), &name])),
            (Some(base), _) => Some(format!("{}.{name}", text.of(base.span))),
            _ if holders > 1 || is_hidden => Some(alias().map_or(name.clone(), |alias| format!("{alias}.{name}"))),
            _ => Some(name),
        }
    };
    let kept = listed.iter().filter(|column| dropped.is_none_or(|dropped| !std::ptr::eq(dropped, *column)));
    let names = kept.map(spelled).collect::<Option<Vec<_>>>()?;
    let edits = vec![replace(star.span, names.join(&format!(",{}", text.separator(star.span))))];
    let title =
        dropped.map_or("List the columns".to_owned(), |column| format!("List the columns, without {}", column.name));
    Some(Rewrite::priced(
        title,
        edits,
        dropped.is_none() && star.base.as_ref().is_none_or(|base| base.children().is_empty()),
    ))
}
