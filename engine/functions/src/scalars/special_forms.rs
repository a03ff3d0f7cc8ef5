//! The reference for what looks like a function and has no declaration: casts, which have their own
//! syntax, and conditionals, which the expression evaluator runs because they skip arguments.

use crate::{Page, Section};

pub fn sections() -> [Section; 2] {
    let page = |names, signature, doc, examples| Page { names, doc, signatures: vec![signature], examples };
    let pages = vec![
        page(&["COALESCE"], "T, T... -> T", "The first argument that is not NULL.", &[("COALESCE(NULL, 2, 3)", "2")]),
        page(
            &["IF"],
            "BOOL, T, T -> T",
            "The second argument if the first is TRUE, and otherwise the third. The other one cannot fail the query.",
            &[("IF(1 < 2, 0.5, 1 / 0)", "0.5"), ("IF(NULL, 1, 2)", "2")],
        ),
        page(
            &["IFNULL"],
            "T, T -> T",
            "The first argument, or the second if that is NULL.",
            &[("IFNULL(NULL, 0)", "0")],
        ),
        page(
            &["NULLIF"],
            "EQUATABLE, EQUATABLE -> EQUATABLE",
            "NULL if the arguments are equal, and otherwise the first.",
            &[("NULLIF(0, 0)", "NULL"), ("NULLIF(1, 0)", "1")],
        ),
        page(
            &["IFERROR"],
            "T, T -> T",
            "The first argument, or the second if computing the first fails.",
            &[("IFERROR(1 / 0, -1)", "-1.0")],
        ),
        page(&["ISERROR"], "ANY -> BOOL", "Whether computing the argument fails.", &[("ISERROR(1 / 0)", "true")]),
        page(
            &["NULLIFERROR"],
            "T -> T",
            "The argument, or NULL if computing it fails.",
            &[("NULLIFERROR(1 / 0)", "NULL")],
        ),
    ];
    let casts = vec![
        page(
            &["CAST"],
            "ANY -> T",
            "`CAST(value AS type [FORMAT model [AT TIME ZONE zone]])` converts a value. Numbers round half away from zero.",
            &[
                ("CAST(-2.5 AS INT64)", "-3"),
                ("CAST('37.8' AS INT64)", "error: Bad int64 value"),
                ("CAST(1234.5 AS STRING FORMAT '$9,999.00')", r#"" $1,234.50""#),
                ("CAST(DATE '2024-07-04' AS STRING FORMAT 'Dy, DD MON YYYY')", r#""Thu, 04 JUL 2024""#),
                ("CAST('03:30 p.m.' AS TIME FORMAT 'HH:MI A.M.')", r#"TIME "15:30:00""#),
                ("CAST(b'abc' AS STRING FORMAT 'BASE8')", r#""30261143""#),
            ],
        ),
        page(
            &["SAFE_CAST"],
            "ANY -> T",
            "CAST, with NULL for a value that does not convert.",
            &[("SAFE_CAST('2023-02-29' AS DATE)", "NULL")],
        ),
    ];
    [Section { title: "Conditionals", pages }, Section { title: "Casts", pages: casts }]
}
