//! GAP_FILL. The points of a regular grid are sorted in among the rows, and each looks at the rows on either side.

use super::{BuiltInCall, Expansion};
use crate::Binder;
use crate::scope::Item;
use tabquery_columns::{Field, Result, Type, Value, fail};
use tabquery_expressions::Expr;
use tabquery_syntax::quote_identifier;

pub const PARAMETERS: &[&str] =
    &["ts_column", "bucket_width", "[partitioning_columns]", "[value_columns]", "[origin]", "[ignore_null_values]"];

impl Binder<'_> {
    pub(super) fn gap_fill(&mut self, call: &BuiltInCall) -> Result<Expansion> {
        let (time, ty) = self.named_columns(call, 0, &Type::String)?.remove(0);
        if !matches!(ty, Type::Date | Type::DateTime | Type::Timestamp) {
            fail!("The time series column of GAP_FILL must be a DATE, DATETIME or TIMESTAMP, not {ty}");
        }
        let keys = self.named_columns(call, 2, &Type::array(Type::String))?;
        let mut names: Vec<String> = [time].into_iter().chain(keys.into_iter().map(|(name, _)| name)).collect();
        let mut constant = |position: usize, ty: &Type| {
            let value = call.values[position]
                .map(|value| self.constant(value, ty, PARAMETERS[position].trim_matches(['[', ']'])));
            value.transpose().map(|value| value.filter(|value| !value.is_null()))
        };
        let Some(width) = constant(1, &Type::Interval)? else { fail!("The bucket_width of GAP_FILL must not be NULL") };
        let mut constants = vec![Item::new("width", Expr::literal(width, Type::Interval))];
        constants.extend(constant(4, ty)?.map(|origin| Item::new("origin", Expr::literal(origin, ty.clone()))));
        let skips_nulls = constant(5, &Type::Bool)? != Some(Value::Bool(false));

        let pairs = Type::array(Type::structure([Field::new("", Type::String), Field::new("", Type::String)]));
        let methods: Vec<(String, String)> = match constant(3, &pairs)? {
            Some(listed) => {
                let text = |pair: &Value, at: usize| {
                    pair.items().get(at).and_then(Value::as_str).unwrap_or_default().to_owned()
                };
                listed.items().iter().map(|pair| (text(pair, 0), text(pair, 1).to_lowercase())).collect()
            }
            None => {
                let others = call.input.names.visible().filter(|item| !names.contains(&quote_identifier(&item.name)));
                others.map(|item| (item.name.to_string(), "null".to_owned())).collect()
            }
        };
        let keys: String = (1..names.len()).map(|at| format!("c{at}, ")).collect();
        let mut outputs: Vec<String> = (0..names.len()).map(|at| format!("c{at}")).collect();
        for (name, method) in methods {
            let (name, value_type) =
                call.column(&name, call.values[3].map(|listed| listed.span).unwrap_or_default())?;
            outputs.push(filled(&format!("c{}", names.len()), value_type, &method, ty, skips_nulls)?);
            names.push(name);
        }
        if let Some(at) = (0..names.len()).find(|at| names[..*at].contains(&names[*at])) {
            fail!("Column {} is named more than once in GAP_FILL", names[at]);
        }
        let renamed: Vec<String> = names.iter().enumerate().map(|(at, name)| format!("{name} AS c{at}")).collect();
        let outputs: Vec<String> =
            outputs.iter().zip(&names).map(|(value, name)| format!("{value} AS {name}")).collect();
        let origin = if constants.len() > 1 { ", origin" } else { "" };
        let series = format!("PARTITION BY {keys}TRUE ORDER BY c0, is_grid ROWS BETWEEN");
        let sql = format!(
            "WITH points AS (FROM input |> SELECT {}, FALSE AS is_grid |> WHERE c0 IS NOT NULL)
            FROM points
            |> FULL UNION ALL BY NAME (
              FROM (SELECT {keys}MIN(c0) AS low, MAX(c0) AS high FROM points GROUP BY ALL)
              |> WHERE low IS NOT NULL
              |> EXTEND {ty}_BUCKET(low, width{origin}) AS start
              |> CROSS JOIN UNNEST(GENERATE_RANGE_ARRAY(RANGE(start, CAST(high + width AS {ty})), width)) AS bucket
              |> WHERE RANGE_START(bucket) BETWEEN low AND high
              |> SELECT {keys}RANGE_START(bucket) AS c0, TRUE AS is_grid)
            |> SELECT is_grid AS _is_grid, {}
               WINDOW before AS ({series} UNBOUNDED PRECEDING AND CURRENT ROW), after AS ({series} CURRENT ROW AND UNBOUNDED FOLLOWING)
            |> WHERE _is_grid
            |> DROP _is_grid",
            renamed.join(", "),
            outputs.join(", "),
        );
        Ok((sql, constants))
    }
}

/// The value of `column` at a point of the grid.
fn filled(column: &str, ty: &Type, method: &str, time: &Type, skips_nulls: bool) -> Result<String> {
    let skipped = if skips_nulls { format!("is_grid OR {column} IS NULL") } else { "is_grid".to_owned() };
    let row = format!("IF({skipped}, NULL, STRUCT(c0 AS t, {column} AS v)) IGNORE NULLS");
    let (last, next) = (format!("(LAST_VALUE({row}) OVER before)"), format!("(FIRST_VALUE({row}) OVER after)"));
    let gap = match method {
        "locf" => return Ok(format!("{last}.v")),
        "null" => "NULL".to_owned(),
        "linear" if ty.is_number() => {
            let between = if *time == Type::Timestamp { "TIMESTAMP_DIFF" } else { "DATETIME_DIFF" };
            let (part, whole) = (
                format!("{between}(c0, {last}.t, MICROSECOND)"),
                format!("{between}({next}.t, {last}.t, MICROSECOND)"),
            );
            let exact = if *ty == Type::Float64 { ty } else { &Type::BigNumeric };
            format!(
                "CAST({last}.v + (CAST({next}.v AS {exact}) - {last}.v) * (CAST({part} AS {exact}) / {whole}) AS {ty})"
            )
        }
        "linear" => fail!("Linear interpolation in GAP_FILL needs a numeric column, not {ty}"),
        _ => fail!("Invalid gap-filling method \"{method}\"; there are null, locf and linear"),
    };
    Ok(format!("IF({last}.t = c0, {last}.v, {gap})"))
}
