//! The reference for conditional functions. They decide which of their arguments count, so the
//! expression evaluator runs them itself.

use crate::{Page, Section};

pub fn section() -> Section {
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
    Section { title: "Conditional", pages }
}
