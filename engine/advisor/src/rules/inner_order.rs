//! A sort in a subquery, whose order nothing promises to keep.

use super::prelude::*;

pub const RULE: Rule =
    Rule { name: "innerOrder", title: "Sort only in the outermost query", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    for (query, place) in subject.search(&subject.outline.queries) {
        let Some(order_by) = query.order_by.as_ref().filter(|_| query.limit.is_none() && query.pipes.is_empty()) else {
            continue;
        };
        if !matches!(place, Place::Inner | Place::Branch) {
            continue;
        }
        let same_result = !subject.depends_on_order;
        let caveat =
            if same_result { "" } else { "; a LIMIT, window or array that relies on it needs an ORDER BY of its own" };
        let message = format!(
            "The query around this one is free to ignore its order, so the sort is wasted work. Remove it, and sort \
             once at the end{caveat}."
        );
        // A call among the keys may be the only aggregate or window function of its query.
        let has_call = subject.text.find(order_by.span, "(").is_some();
        let rewrite = Rewrite::new("Remove this ORDER BY", vec![subject.text.remove(order_by.span)], same_result)
            .tried_if(has_call);
        report(Advice { span: order_by.span, message, rewrite: Some(rewrite) });
    }
}
