//! RANGE_SESSIONIZE, the one built-in table function. It is written in SQL, over windows.

use crate::Binder;
use crate::binder::Text;
use crate::scope::{Relation, position_of};
use tabquery_columns::{Error, Result, Type, Value, fail};
use tabquery_syntax::{ast, parse_query, quote_identifier};

const UNSUPPORTED: &[&str] =
    &["ML", "AI", "APPENDS", "CHANGES", "GAP_FILL", "EXTERNAL_QUERY", "EXTERNAL_OBJECT_TRANSFORM", "VECTOR_SEARCH"];

impl Binder<'_> {
    pub(crate) fn built_in_table_function(
        &mut self,
        call: &ast::TableCall,
        piped: Option<Relation>,
    ) -> Result<Relation> {
        if UNSUPPORTED.iter().any(|name| call.name.first().is(name)) {
            return Err(Error::unsupported(format!("the table function {}", call.name)).at(call.name.span));
        }
        if !call.name.to_string().eq_ignore_ascii_case("RANGE_SESSIONIZE") {
            fail!(at call.name.span, "Table-valued function not found: {}", call.name);
        }
        let values: Vec<&ast::Expr> = call.arguments.iter().map(|argument| &argument.value).collect();
        let (table, options) = values.split_at(usize::from(piped.is_none()).min(values.len()));
        let ([range, partition] | [range, partition, _]) = options else {
            fail!(
                "No matching signature for RANGE_SESSIONIZE\n  Signature: RANGE_SESSIONIZE(TABLE, STRING, ARRAY<STRING>, [STRING])"
            )
        };
        let input = piped.map_or_else(|| self.table_argument(table[0]), Ok)?;
        let column = |name: &Value, span| {
            let name = ast::Ident { name: name.as_str().unwrap_or_default().to_owned(), span };
            match position_of(&input.names.columns, &name)? {
                Some(at) => Ok((quote_identifier(&name.name), &input.names.columns[at].expr.ty)),
                None => fail!(at span, "RANGE_SESSIONIZE found no column named \"{name}\" in its table"),
            }
        };
        let (range_column, Type::Range(_)) =
            column(&self.constant(range, &Type::String, "The range column's name")?, range.span)?
        else {
            fail!(at range.span, "The range column of RANGE_SESSIONIZE must have a RANGE type")
        };
        let keys = self.constant(partition, &Type::array(Type::String), "The list of partitioning columns")?;
        let keys = keys
            .items()
            .iter()
            .map(|name| Ok(format!("{}, ", column(name, partition.span)?.0)))
            .collect::<Result<String>>()?;
        let gap = match options.get(2).map(|mode| self.constant(mode, &Type::String, "The mode")).transpose()? {
            None => ">",
            Some(mode) => match mode.as_str().unwrap_or_default() {
                "MEETS" => ">",
                "OVERLAPS" => ">=",
                other => fail!(at options[2].span, "Could not cast literal \"{other}\" to type RANGE_SESSIONIZE_MODE"),
            },
        };
        let (cte, definition) = self.define_table(&ast::Ident { name: "input".to_owned(), span: call.span }, input);
        let (text, query) =
            (Text { ctes: vec![cte], ..Text::default() }, parse_query(&sessions(&range_column, &keys, gap))?);
        let mut rows = self.expand("RANGE_SESSIONIZE".to_owned(), text, call.span, |binder| binder.query(&query))?;
        rows.plan.visit_mut(&mut |plan| plan.span = Some(call.span));
        Ok(Relation { plan: self.wrap_in_definitions(rows.plan, vec![definition])?, ..rows })
    }
}

/// A row starts a session if it lies beyond all the ranges before it. `keys` ends in a comma, unless it is empty.
fn sessions(range: &str, keys: &str, gap: &str) -> String {
    let partition = format!("PARTITION BY {keys}{range} IS NULL");
    format!(
        "FROM input
        |> EXTEND RANGE_START({range}) AS _start, RANGE_END({range}) AS _end
        |> EXTEND _start {gap} MAX(_end) OVER earlier AND NOT LOGICAL_OR(_end IS NULL) OVER earlier AS _opens
           WINDOW earlier AS ({partition} ORDER BY {range} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        |> EXTEND COUNTIF(_opens) OVER ({partition} ORDER BY {range}) AS _session
        |> EXTEND IF({range} IS NULL, NULL, RANGE(
             IF(LOGICAL_OR(_start IS NULL) OVER session, NULL, MIN(_start) OVER session),
             IF(LOGICAL_OR(_end IS NULL) OVER session, NULL, MAX(_end) OVER session))) AS session_range
           WINDOW session AS ({partition}, _session)
        |> DROP _start, _end, _opens, _session"
    )
}
