//! The built-in table functions. Each is written in SQL, over a table called `input`.

mod gap_fill;
mod sessionize;

use crate::Binder;
use crate::binder::Text;
use crate::scope::{Item, Names, Relation};
use tabquery_columns::{Error, Result, Span, Type, fail};
use tabquery_syntax::{ast, parse_query, quote_identifier};

const UNSUPPORTED: &[&str] =
    &["ML", "AI", "APPENDS", "CHANGES", "EXTERNAL_QUERY", "EXTERNAL_OBJECT_TRANSFORM", "VECTOR_SEARCH"];

/// A call of one, with its table bound.
struct BuiltInCall<'a> {
    name: String,
    input: Relation,
    /// For each parameter after the table, what was given.
    values: Vec<Option<&'a ast::Expr>>,
}

/// The query that a call stands for, and the constants that it uses by name.
type Expansion = (String, Vec<Item>);

impl Binder<'_> {
    pub(crate) fn built_in_table_function(
        &mut self,
        call: &ast::TableCall,
        piped: Option<Relation>,
    ) -> Result<Relation> {
        if UNSUPPORTED.iter().any(|name| call.name.first().is(name)) {
            return Err(Error::unsupported(format!("the table function {}", call.name)).at(call.name.span));
        }
        let name = call.name.to_string().to_ascii_uppercase();
        let (parameters, expand): (_, fn(&mut Self, &BuiltInCall) -> Result<Expansion>) = match &*name {
            "GAP_FILL" => (gap_fill::PARAMETERS, Self::gap_fill),
            "RANGE_SESSIONIZE" => (sessionize::PARAMETERS, Self::sessionize),
            _ => fail!(at call.name.span, "Table-valued function not found: {}", call.name),
        };
        let mismatch = || {
            Error::query(format!(
                "No matching signature for {name}\n  Signature: {name}(TABLE, {})",
                parameters.join(", ")
            ))
        };
        let mut arguments = call.arguments.iter();
        let input = piped.map_or_else(|| self.table_argument(&arguments.next().ok_or_else(mismatch)?.value), Ok)?;
        let mut values = vec![None; parameters.len()];
        for (at, argument) in arguments.enumerate() {
            let named =
                |label: &ast::Ident| parameters.iter().position(|known| label.is(known.trim_matches(['[', ']'])));
            let slot = argument.name.as_ref().map_or(Some(at), named).and_then(|at| values.get_mut(at));
            *slot.filter(|slot| slot.is_none()).ok_or_else(mismatch)? = Some(&argument.value);
        }
        if parameters.iter().zip(&values).any(|(parameter, value)| value.is_none() && !parameter.starts_with('[')) {
            return Err(mismatch());
        }
        let bound = BuiltInCall { name, input, values };
        let (sql, constants) = expand(self, &bound)?;
        let (cte, definition) =
            self.define_table(&ast::Ident { name: "input".to_owned(), span: call.span }, bound.input);
        let (text, query) = (
            Text { ctes: vec![cte], arguments: Names::of_columns(constants), ..Text::default() },
            parse_query(&sql, self.budget.depth())?,
        );
        let mut rows = self.expand(bound.name, text, call.span, |binder| binder.query(&query))?;
        rows.plan.visit_mut(&mut |plan| plan.span = Some(call.span));
        Ok(Relation { plan: self.wrap_in_definitions(rows.plan, vec![definition])?, ..rows })
    }

    /// The columns that the argument at `position` names, with a STRING or an array of them.
    fn named_columns<'c>(
        &mut self,
        call: &'c BuiltInCall,
        position: usize,
        ty: &Type,
    ) -> Result<Vec<(String, &'c Type)>> {
        let Some(written) = call.values[position] else { return Ok(Vec::new()) };
        let value = self.constant(written, ty, "The name of a column")?;
        let names = if ty.element().is_some() { value.items() } else { std::slice::from_ref(&value) };
        names.iter().map(|name| call.column(name.as_str().unwrap_or_default(), written.span)).collect()
    }
}

impl BuiltInCall<'_> {
    /// A column of the table as SQL names it, and its type.
    fn column(&self, name: &str, span: Span) -> Result<(String, &Type)> {
        let columns = &self.input.names.columns;
        match columns.position_of(&ast::Ident { name: name.to_owned(), span })? {
            Some(at) => Ok((quote_identifier(&columns[at].name), &columns[at].expr.ty)),
            None => fail!(at span, "{} found no column named \"{name}\" in its table", self.name),
        }
    }
}
