//! Calls every aggregate and window function on extreme values. Scalar functions have the like in their own crate.

use crate::golden::Runner;
use tabquery_columns::Reason;

/// For each type, its extremes and an ordinary value or two. NULL is added to each.
const VALUES: &[&str] = &[
    "-9223372036854775808, 9223372036854775807, 9223372036854775807, 0, -1",
    "1.7976931348623157e308, -1.7976931348623157e308, 5e-324, -0.0, CAST('inf' AS FLOAT64), CAST('nan' AS FLOAT64)",
    "NUMERIC '99999999999999999999999999999.999999999', NUMERIC '-99999999999999999999999999999.999999999', 1e-9",
    "BIGNUMERIC '5.78e38', BIGNUMERIC '5.78e38', BIGNUMERIC '-5.78e38', BIGNUMERIC '1e-38'",
    "'', 'é😀', REPEAT('x', 5000)",
    r"b'', b'\xff\x0f\x00', b'\x55\x0f\x01'",
    "TRUE, FALSE",
    "TIMESTAMP '0001-01-01', TIMESTAMP '9999-12-31 23:59:59.999999'",
    "INTERVAL 10000 YEAR, INTERVAL -3660000 DAY, INTERVAL 87840000 HOUR, INTERVAL 10000 YEAR",
    "RANGE<DATE> '[NULL, NULL)', RANGE<DATE> '[0001-01-01, 9999-12-31)'",
    "JSON 'null', JSON '[{}]'",
    "STRUCT([1, NULL] AS a), STRUCT(NULL), STRUCT([])",
];

/// Whole argument lists, where `x` is the column. Those that fit no signature are refused, as they should be.
const ARGUMENTS: &[&str] = &[
    "",
    "x",
    "x.a",
    "x, x",
    "DISTINCT x",
    "x ORDER BY n DESC LIMIT 0",
    "x HAVING MAX x",
    "x, 0",
    "x, 1",
    "x, 12",
    "x, -1",
    "x, NULL",
    "x, 9223372036854775807",
    "x, 0.5",
    "x, 1e308",
    "x, x, 2",
    "x, 9223372036854775807, x",
    "x, ''",
    "0",
    "2",
    "9223372036854775807",
];

const WINDOWS: &[&str] = &[
    "",
    "OVER ()",
    "OVER (ORDER BY n)",
    "OVER (ORDER BY n ROWS BETWEEN 9223372036854775807 PRECEDING AND 1 PRECEDING)",
    "OVER (ORDER BY x DESC RANGE BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING)",
];

#[test]
fn no_aggregate_or_window_function_panics() {
    let runner = Runner::new();
    for (at, values) in VALUES.iter().enumerate() {
        let sql = format!("CREATE TABLE t{at} AS SELECT * FROM UNNEST([{values}, NULL]) AS x WITH OFFSET AS n");
        // A table cannot hold a NULL element, so the arrays stay in a view.
        runner
            .rows(&if values.starts_with("STRUCT") { sql.replace("TABLE", "VIEW").replace('*', "x, n") } else { sql })
            .unwrap();
    }
    for name in tabquery_aggregates::names() {
        let mut answers = 0;
        for (table, arguments) in (0..VALUES.len()).flat_map(|table| ARGUMENTS.iter().map(move |list| (table, list))) {
            for window in WINDOWS {
                let sql = format!("SELECT FORMAT('%T', {name}({arguments}) {window}) FROM t{table}");
                match runner.rows(&sql) {
                    Ok(_) => answers += 1,
                    Err(error) if error.message().starts_with("No matching signature") => break,
                    Err(error) => {
                        assert_ne!(error.reason(), Reason::InternalError, "{sql}: {error}");
                        answers += usize::from(error.span().is_none());
                    }
                }
            }
        }
        assert!(answers > 0, "no call of {name} ran");
    }
}
