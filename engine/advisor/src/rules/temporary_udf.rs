//! A temporary function, whose definition every query that uses it has to repeat.

use super::prelude::*;
use crate::subject::Definition;

pub const RULE: Rule =
    Rule { name: "temporaryUdf", title: "Store a function that you reuse", finder: Finder::Definition(find) };

fn find(definition: &Definition) -> Option<Advice> {
    let Definition { text, routine, span, context, dataset } = *definition;
    let name = routine.name.last();
    let is_call = |token: &&Span| {
        text.is(**token, &name.name) && text.is(text.after(**token), "(") && !text.is(text.before(**token), ".")
    };
    let calls: Vec<Span> = text.tokens_in(between(span.end, u32::MAX)).iter().filter(is_call).copied().collect();
    if !routine.temporary || calls.is_empty() {
        return None;
    }
    let path = ast::Path { parts: vec![ast::Ident { name: dataset.dataset.clone(), span }, name.clone()], span };
    let stored_name = format!("{}.{}", quote_identifier(&dataset.dataset), quote_identifier(&name.name));
    let stored = context.routine(&path, None);
    let is_copy =
        stored.as_ref().is_some_and(|stored| from_parameters(&stored.definition) == from_parameters(text.of(span)));
    let cure = match (&stored, is_copy) {
        (_, true) => format!("`{stored_name}` is the same function already, so call that"),
        (Some(_), _) => {
            "Store it once in a dataset, under a name that is free, and every query and view can call it".to_owned()
        }
        (None, _) => {
            format!("If more than one needs it, store it once as `{stored_name}`, which every query and view can call")
        }
    };
    let message = format!(
        "`{name}` lasts only for this script, so each query that uses it carries a copy that can drift from the others. {cure}."
    );

    let mut edits: Vec<_> = calls.into_iter().map(|call| replace(call, &*stored_name)).collect();
    edits.push(match is_copy {
        true => replace(between(span.start, text.after(text.after(span)).start), ""),
        false => {
            let kind = if matches!(routine.body, ast::RoutineBody::Aggregate(_)) { "AGGREGATE " } else { "" };
            replace(
                between(span.start, name.span.end),
                text.write(&format!("CREATE {kind}FUNCTION IF NOT EXISTS {{}}"), &[&stored_name]),
            )
        }
    });
    let title = if is_copy { "Call the stored function" } else { "Store the function" };
    let rewrite = (is_copy || stored.is_none()).then(|| Rewrite::tried(title, edits, true));
    Some(Advice { span: between(span.start, name.span.end), message, rewrite })
}

/// The tokens of a definition from its parameters on.
fn from_parameters(definition: &str) -> Vec<&str> {
    let tokens = tabquery_syntax::token_spans(definition).unwrap_or_default();
    tokens.into_iter().map(|token| token.text(definition)).skip_while(|token| *token != "(").collect()
}
