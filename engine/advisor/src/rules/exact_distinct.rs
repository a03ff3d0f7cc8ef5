//! An exact count of distinct values, which has to remember them all.

use super::prelude::*;
use crate::text::Edit;

pub const RULE: Rule =
    Rule { name: "exactDistinct", title: "Count distinct values approximately", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    let text = subject.text;
    for (expr, _) in subject.search(&subject.outline.exprs) {
        let Some(call) = call_of(expr, "COUNT").filter(|call| call.distinct && call.over.is_none()) else { continue };
        let Some(value) = call.arguments.first().filter(|_| subject.reads_tables) else { continue };
        if subject.meaning(value).is_none_or(|value| !value.ty.children().is_empty()) {
            continue;
        }
        let message = format!(
            "An exact count has to shuffle and remember every different value of `{}`. APPROX_COUNT_DISTINCT keeps a \
             small sketch instead and is usually within about 1%, so use it unless the figure has to be exact.",
            text.excerpt(value.span),
        );
        let keyword = text.before(value.span);
        let is_plain = text.is(keyword, "DISTINCT") && text.is(text.before(keyword), "(");
        let edits: Vec<Edit> = vec![
            replace(call.name.span, text.write("APPROX_COUNT_DISTINCT", &[])),
            replace(between(keyword.start, value.span.start), ""),
        ];
        let rewrite = is_plain.then(|| Rewrite::new("Use APPROX_COUNT_DISTINCT", edits, false));
        // After SELECT DISTINCT, ORDER BY has to repeat the list's own spelling.
        let repeats =
            |block: &Block| block.select.is_some_and(|select| select.distinct) && block.query.order_by.is_some();
        let is_repeated = subject.blocks.iter().any(repeats);
        report(Advice { span: expr.span, message, rewrite: rewrite.map(|rewrite| rewrite.tried_if(is_repeated)) });
    }
}
