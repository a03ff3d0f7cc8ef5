//! The bindings, driven as the scheduler drives them.

use super::*;
use wasm_bindgen_test::wasm_bindgen_test;

fn member(step: &Object, name: &str) -> JsValue {
    Reflect::get(step, &name.into()).unwrap()
}

fn text(step: &Object, name: &str) -> String {
    member(step, name).as_string().unwrap()
}

/// Steps a job to its end. Gives the kinds of its needs, and its last step.
fn finish(mut job: Job, mut answer: impl FnMut(&mut Job, &Object)) -> (Vec<String>, Object) {
    let mut needs = Vec::new();
    loop {
        let step = job.step(10.0).unwrap();
        match text(&step, "kind").as_str() {
            "yield" => {}
            "done" | "failed" => return (needs, step),
            need => {
                needs.push(need.to_string());
                answer(&mut job, &step);
            }
        }
    }
}

fn grant(job: &mut Job, _: &Object) {
    job.answer(Vec::new());
}

fn opened() -> Engine {
    let engine = Engine::new("{}", js_sys::Function::default());
    assert_eq!(text(&finish(engine.start(r#"{"open":{}}"#), grant).1, "kind"), "done");
    engine
}

fn query(engine: &Engine, sql: &str) -> Job {
    engine.start(&serde_json::json!({ "query": { "sql": sql } }).to_string())
}

#[wasm_bindgen_test]
fn a_read_gives_arrow_and_a_reply() {
    let job = query(&opened(), "SELECT 1 AS one");
    assert!(!job.writes());
    let (needs, last) = finish(job, |job, step| {
        assert!(Uint8Array::from(member(step, "bytes")).to_vec().starts_with(&[0xff; 4]));
        grant(job, step);
    });
    assert_eq!(needs, ["output"]);
    assert!(text(&last, "reply").contains(r#"{"name":"one","type":"INT64","mode":"NULLABLE"}"#));
}

#[wasm_bindgen_test]
fn a_load_asks_for_input_and_then_for_its_commit() {
    let engine = opened();
    let job = engine.start(r#"{"load":{"table":"t"}}"#);
    assert!(job.writes());
    let (needs, last) =
        finish(job, |job, step| job.answer(if text(step, "kind") == "input" { b"a\n1\n2\n".into() } else { vec![] }));
    assert_eq!(needs, ["input", "commit"]);
    assert!(text(&last, "reply").contains(r#""rowCount":2"#));
}

#[wasm_bindgen_test]
fn a_refused_commit_fails_the_job_and_changes_nothing() {
    let engine = opened();
    let (_, last) = finish(query(&engine, "CREATE TABLE t (a INT64)"), |job, step| match text(step, "kind").as_str() {
        "commit" => job.refuse("resourcesExceeded", "Full"),
        _ => grant(job, step),
    });
    assert_eq!(text(&last, "failure"), r#"{"message":"Full","reason":"resourcesExceeded","span":null}"#);
    assert!(text(&finish(query(&engine, "SELECT * FROM t"), grant).1, "failure").contains("notFound"));
}

#[wasm_bindgen_test]
fn spans_count_utf16_units() {
    let (_, last) = finish(query(&opened(), "SELECT '😀', nope"), grant);
    assert!(text(&last, "failure").ends_with(r#""span":{"end":17,"start":13}}"#));
}
