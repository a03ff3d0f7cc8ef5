//! A JavaScript function that does nothing that SQL cannot.

use super::prelude::*;
use crate::javascript::{Kind, translate};
use crate::subject::Definition;
use tabquery_binder::resolve_type;

pub const RULE: Rule =
    Rule { name: "javascriptUdf", title: "Write the function in SQL", finder: Finder::Definition(find) };

/// Words of code that has a reason to be JavaScript.
const BEYOND_SQL: &str = "for while do function try new JSON async map reduce filter forEach sort";

fn find(definition: &Definition) -> Option<Advice> {
    let Definition { text, routine, span, .. } = *definition;
    let (ast::RoutineBody::JavaScript(code), Some(ast::ParameterType::Value(result))) =
        (&routine.body, &routine.returns)
    else {
        return None;
    };
    let mut words = code.split(|character: char| !character.is_alphanumeric() && character != '_');
    if words.any(|word| BEYOND_SQL.split(' ').any(|known| known == word))
        || routine.options.iter().any(|option| option.name.is("library"))
    {
        return None;
    }
    let message = format!(
        "Every call of `{}` leaves the engine for a JavaScript sandbox, yet it has no loop or library that needs one. A SQL \
         function is inlined into the query and costs nothing extra, though it gives NULL for NULL where JavaScript \
         takes 0, and is exact past 2^53.",
        routine.name.last(),
    );
    let parameter = |each: &'_ ast::Parameter| match &each.parameter_type {
        ast::ParameterType::Value(ty) => Some((each.name.name.clone(), Kind::of(&resolve_type(ty).ok()?)?)),
        _ => None,
    };
    let rewrite = routine.parameters.iter().map(parameter).collect::<Option<Vec<_>>>().and_then(|parameters| {
        let (mut body, ty) = (translate(code, &parameters)?, resolve_type(result).ok()?);
        let is_whole = |each: &ast::Parameter| matches!(&each.parameter_type, ast::ParameterType::Value(ty) if resolve_type(ty) == Ok(Type::Int64));
        if ty == Type::Int64 && (body.contains(['/', '.', '(']) || !routine.parameters.iter().all(is_whole)) {
            body = format!("CAST({body} AS INT64)");
        }
        let clauses = between(text.after(result.span).start, span.end);
        let edits = vec![replace(clauses, text.write("AS ({})", &[&body]))];
        routine.options.is_empty().then(|| Rewrite::tried("Rewrite it in SQL", edits, false))
    });
    Some(Advice { span: between(span.start, routine.name.span.end), message, rewrite })
}
