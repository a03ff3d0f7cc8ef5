//! The advisor's part of the golden files, which are in tests/sql/advisor/.

use crate::golden::Runner;
use serde_json::{Value, json};
use std::fmt::Write;
use tabquery_columns::Result;

/// Checks that `rule` is among the findings of `sql`, or is not, and prints those that it has. Every fix of every
/// rule has to run and to keep the comments, and one that claims the same result has to give it.
pub fn check(runner: &Runner, rule: &str, is_expected: bool, sql: &str) -> Result<String> {
    let findings: Vec<Value> = match runner.request(&json!({ "advise": { "sql": sql } })) {
        Ok(reply) => serde_json::from_str(&reply).unwrap(),
        Err(error) => return Ok(format!("refused: {error}\n")),
    };
    let is_found = findings.iter().any(|finding| finding["rule"] == rule);
    assert_eq!(is_found, is_expected, "{rule} on {sql}");
    let mut output = String::from(if is_found { "" } else { "no finding\n" });
    for finding in &findings {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let (message, fix) = (text(&finding["message"]), &finding["fix"]);
        assert_eq!(message.matches(". ").count(), 1, "A message has two sentences: {message}");
        if !fix.is_null() {
            let fixed = text(&fix["sql"]);
            let rows = runner.rows(&fixed).unwrap_or_else(|error| panic!("{error} in the fix {fixed}"));
            assert!(fix["sameResult"] == false || rows == runner.rows(sql)?, "Other rows from {fixed}");
            ["--", "/*"]
                .iter()
                .for_each(|mark| assert!(fixed.matches(mark).count() >= sql.matches(mark).count(), "{fixed}"));
        }
        if finding["rule"] == rule {
            let units: Vec<u16> = sql.encode_utf16().collect();
            let [start, end] = ["start", "end"].map(|side| finding["span"][side].as_u64().unwrap() as usize);
            writeln!(output, "at: {}\n{message}", String::from_utf16_lossy(&units[start..end])).unwrap();
            finding.get("bytesSaved").inspect(|bytes| writeln!(output, "saves {bytes} bytes").unwrap());
            if !fix.is_null() {
                let result = if fix["sameResult"] == true { "same" } else { "other" };
                writeln!(output, "{} ({result} result):\n{}", text(&fix["title"]), text(&fix["sql"])).unwrap();
            }
        }
    }
    Ok(output)
}

#[test]
fn every_rule_has_a_trigger_a_near_miss_and_an_entry_in_the_manual() {
    let files = std::fs::read_dir("../../tests/sql/advisor").unwrap();
    let cases: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let manual = std::fs::read_to_string("../../docs/advisor.md").unwrap();
    for rule in tabquery_advisor::rule_names() {
        assert!(cases.contains(&format!("[finds:{rule}]")), "{rule} has no trigger");
        assert!(cases.contains(&format!("[spares:{rule}]")), "{rule} has no near miss");
        assert!(manual.contains(&format!("\n| `{rule}` ")), "{rule} is not in docs/advisor.md");
    }
}
