use crate::ast::*;
use crate::*;
use tabquery_columns::Reason;

/// The expression's text with a pair of brackets around every node that has children.
fn grouping(sql: &str) -> String {
    fn show(expr: &Expr, sql: &str) -> String {
        let (mut text, mut at) = (String::new(), expr.span.start as usize);
        for child in expr.children() {
            text += &sql[at..child.span.start as usize];
            text += &show(child, sql);
            at = child.span.end as usize;
        }
        text += &sql[at..expr.span.end as usize];
        if expr.children().is_empty() { text } else { format!("{{{text}}}") }
    }
    show(&parse_expression(sql, 0).unwrap(), sql)
}

fn error(sql: &str) -> String {
    parse_script(sql).expect_err(sql).message().to_owned()
}

#[test]
fn operators_follow_googlesql_precedence() {
    assert_eq!(grouping("a | b ^ c & d << 1 + 2 * -e"), "{a | {b ^ {c & {d << {1 + {2 * {-e}}}}}}}");
    assert_eq!(grouping("a + b || c >> 1"), "{{a + {b || c}} >> 1}");
    assert_eq!(grouping("NOT a = b OR c AND d IS NULL OR e"), "{{NOT {a = b}} OR {c AND {d IS NULL}} OR e}");
    assert_eq!(grouping("a BETWEEN 1 AND 2 AND b - 1 - 2 > 0"), "{{a BETWEEN 1 AND 2} AND {{{b - 1} - 2} > 0}}");
    assert_eq!(grouping("'é' ||/* c */ f(x)._y[OFFSET(0)]"), "{'é' ||/* c */ {{{f(x)}._y}[OFFSET(0)]}}");
}

#[test]
fn spans_cover_closing_tokens() {
    assert_eq!(
        grouping("(a + b) * CAST(c AS INT64) + SUM(d) OVER (ORDER BY e)"),
        "{{{(a + b)} * {CAST(c AS INT64)}} + {SUM(d) OVER (ORDER BY e)}}"
    );
    assert_eq!(grouping("((SELECT 1) + 1)"), "{((SELECT 1) + 1)}");
    assert!(parse_expression("((SELECT 1) UNION ALL (SELECT 2))", 0).unwrap().subquery().is_some());
}

#[test]
fn literals_are_decoded_from_the_source() {
    let literal = |sql| parse_expression(sql, 0).unwrap().kind;
    assert_eq!(literal(r"'\x41\u00e9\101\n'"), ExprKind::String("AéA\n".into()));
    assert_eq!(literal(r"r'a\'b\\'"), ExprKind::String(r"a\'b\\".into()));
    assert_eq!(literal("'''a'b\nc''' \"d\""), ExprKind::String("a'b\ncd".into()));
    assert_eq!(literal(r"b'\xff\''"), ExprKind::Bytes(vec![255, b'\'']));
    assert_eq!(literal(r"RB'\x'"), ExprKind::Bytes(br"\x".to_vec()));
    assert_eq!(literal("0X1f"), ExprKind::Integer(31));
    assert_eq!(literal("-9223372036854775808"), ExprKind::Integer(i64::MIN));
    assert_eq!(literal("-.5e3"), ExprKind::Float("-.5e3".into()));
}

#[test]
fn table_names_take_dashes_digits_and_backticks() {
    let parse_table_name = |sql| Parser::whole(sql, 0, Parser::object_name);
    for sql in ["my-project-12.logs.2024_01", "`my-project-12.logs.2024_01`", "`my-project-12`.logs.`2024_01`"] {
        let path = parse_table_name(sql).unwrap();
        assert_eq!(path.names(), ["my-project-12", "logs", "2024_01"]);
        assert_eq!(path.parts[1].span.text(sql), "logs");
    }
    assert_eq!(parse_table_name("`logs.day_*`").unwrap().names(), ["logs", "day_*"]);
}

#[test]
fn quoted_identifiers_parse_back() {
    for name in ["plain", "select", "1st", "a b", "a`b\\", "line\nbreak"] {
        assert_eq!(parse_expression(&quote_identifier(name), 0).unwrap().as_ident().unwrap().name, name);
    }
}

#[test]
fn every_kind_of_statement_parses() {
    let statements = [
        "WITH RECURSIVE a AS (SELECT 1 n UNION ALL SELECT n + 1 FROM a) SELECT * EXCEPT (n) REPLACE (1 AS m), FROM a",
        "SELECT 1 FROM a JOIN b JOIN c ON x ON y LEFT JOIN a.tags t WITH OFFSET o, UNNEST([1]) TABLESAMPLE SYSTEM (1 PERCENT)",
        "SELECT * FROM t FULL OUTER UNION ALL BY NAME ON (a) SELECT * FROM u FOR SYSTEM_TIME AS OF @at",
        "FROM t |> EXTEND a + 1 b |> AGGREGATE SUM(b) s DESC GROUP AND ORDER BY a |> CALL d.f(TABLE u, k => ?) |> LIMIT 1",
        "SELECT * FROM t PIVOT(SUM(v) FOR k IN (1 one)) UNPIVOT INCLUDE NULLS ((a, b) FOR k IN ((c, d) AS 'x'))",
        "SELECT ARRAY<STRUCT<a ARRAY<INT64>>>[], RANGE<DATE> '[NULL, NULL)', WITH(a AS 1, a), @@error.message",
        "CREATE OR REPLACE TABLE d.t (a INT64 PRIMARY KEY NOT ENFORCED NOT NULL, b STRUCT<c STRING(3) OPTIONS (description = 'x')>) PARTITION BY DATE(ts) CLUSTER BY a AS SELECT 1",
        "CREATE SNAPSHOT TABLE d.s CLONE d.t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP() OPTIONS ()",
        "CREATE TEMP FUNCTION f(x ANY TYPE) RETURNS INT64 DETERMINISTIC LANGUAGE js AS r'''return x'''",
        "CREATE TABLE FUNCTION d.f(t TABLE<a INT64>) AS SELECT * FROM t",
        "CREATE PROCEDURE d.p(INOUT a INT64, out INT64) BEGIN SET (a, out) = (1, 2); EXCEPTION WHEN ERROR THEN RAISE; END",
        "ALTER TABLE IF EXISTS t ADD COLUMN IF NOT EXISTS a INT64, ALTER COLUMN b DROP NOT NULL, RENAME COLUMN c TO d",
        "MERGE t USING s ON TRUE WHEN MATCHED THEN UPDATE SET t.a = DEFAULT WHEN NOT MATCHED THEN INSERT ROW",
        "top: FOR r IN (SELECT 1) DO REPEAT IF a THEN BREAK top; ELSEIF b THEN CONTINUE; END IF; UNTIL c END REPEAT; END FOR top",
        "EXECUTE IMMEDIATE 'SELECT @a' INTO b USING 1 AS a",
        "LOAD DATA OVERWRITE d.t (a INT64) FROM FILES (format = 'CSV', uris = ['gs://b/f'])",
        "EXPORT DATA OPTIONS (uri = 'gs://b/*') AS SELECT 1",
        "INSERT OVERWRITE TABLE d.t SELECT * FROM d.u",
        "BEGIN",
    ];
    let script = statements.join(";\n");
    let parsed: Vec<&str> = parse_script(&script).unwrap().iter().map(|each| each.span.text(&script)).collect();
    assert_eq!(parsed, statements);
}

#[test]
fn hive_tables_have_their_own_escapes_and_types() {
    let sql = r"CREATE external TABLE d.t (a double) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\|' LOCATION 's3://b/'";
    let StatementKind::CreateTable(table) = parse_script(sql).unwrap().remove(0).kind else { panic!() };
    let TableSource::External(Some(storage)) = table.source else { panic!() };
    assert_eq!(storage.field_delimiter.as_deref(), Some("|"));
    assert!(matches!(&table.definition.columns[0].type_name.kind, TypeKind::Named { name, .. } if name.is("FLOAT64")));
}

#[test]
fn other_dialects_get_the_googlesql_form() {
    for (sql, hint) in [
        ("SELECT a::INT64", "CAST(value AS type)"),
        ("SELECT a ILIKE 'x'", "LOWER(value) LIKE"),
        ("SELECT TOP 3 a FROM t", "LIMIT"),
        ("SELECT DISTINCT ON (a) a FROM t", "QUALIFY"),
        ("SELECT 1 UNION SELECT 2", "UNION DISTINCT"),
        ("SELECT * FROM [p:d.t]", "legacy SQL"),
        ("SELECT * FROM TABLE_DATE_RANGE(t, a, b)", "_TABLE_SUFFIX"),
        ("SELECT * FROM d.t_*", "`d.t_*`"),
        ("SELECT ‘a’", "typographic quote"),
        ("SELECT 'it''s'", r"\'"),
        ("SELECT 5 % 2", "MOD"),
        ("SELECT 1 = 1 = TRUE", "must be parenthesized"),
        ("SELECT 'a", "Unclosed string literal"),
        ("SELEC 1", "Did you mean SELECT?"),
    ] {
        let message = error(sql);
        assert!(message.starts_with("Syntax error: ") && message.contains(hint), "{sql}: {message}");
    }
}

#[test]
fn deep_input_is_refused_and_flat_input_is_not() {
    let check = || {
        let deep = [
            format!("SELECT {}1{}", "(".repeat(100_000), ")".repeat(100_000)),
            format!("{}SELECT 1{}", "(".repeat(100_000), ")".repeat(100_000)),
            format!("SELECT 1{}", " + 1".repeat(50_000)),
            format!("SELECT {}a", "NOT ".repeat(50_000)),
            format!("SELECT a{}", "[0]".repeat(50_000)),
            format!("SELECT CAST(1 AS {}", "ARRAY<".repeat(50_000)),
            format!("SELECT 1 FROM t{}", ", t".repeat(50_000)),
            format!("SELECT {}1{}", "(".repeat(100), format!("{})", " + 1".repeat(100)).repeat(100)),
            "BEGIN ".repeat(50_000),
        ];
        for sql in deep {
            assert_eq!(parse_script(&sql).unwrap_err().reason(), Reason::ResourcesExceeded, "{}", &sql[..40]);
        }
        assert!(parse_script(&format!("SELECT a = 1{}", " OR a = 1 AND b".repeat(50_000))).is_ok());
        assert!(parse_script(&format!("SELECT 1{}", " UNION ALL SELECT 1 + 1".repeat(50_000))).is_ok());
        assert!(parse_script(&format!("SELECT 1{}", " + a.b * 2".repeat(900))).is_ok());
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}
