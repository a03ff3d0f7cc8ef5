//! What SQL golden files cannot show: input that is generated because of its size. Answers and wording are
//! tested in `tests/sql`.

use crate::*;
use std::rc::Rc;
use tabquery_columns::{Error, Reason, Result};
use tabquery_expressions::Foreign;
use tabquery_functions::Environment;
use tabquery_storage::{DatasetName, Routine, RoutineKind};
use tabquery_syntax::{ast, parse_query};

/// Every name such as `member7` is a view and a function, defined by `body` from its number.
struct Family {
    environment: Environment,
    body: fn(usize) -> String,
}

impl Family {
    fn body(&self, path: &ast::Path) -> Option<String> {
        path.last().name.strip_prefix("member")?.parse().ok().map(self.body)
    }
}

impl Context for Family {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn blocks(&self) -> usize {
        0
    }

    fn table(&self, path: &ast::Path, _: Option<&DatasetName>, _: Option<i64>) -> Result<Found> {
        let sql = self.body(path).unwrap();
        Ok(Found::View { name: path.to_string(), sql, home: DatasetName::default(), columns: Vec::new() })
    }

    fn routine(&self, path: &ast::Path, _: Option<&DatasetName>) -> Option<Rc<Routine>> {
        let definition = format!("CREATE TEMP FUNCTION {path}(x ANY TYPE) AS ({})", self.body(path)?);
        Some(Rc::new(Routine { name: Default::default(), kind: RoutineKind::Function, definition, created: 0 }))
    }

    fn javascript(&self, _: &ast::CreateRoutine, _: &str, _: &Signature) -> Result<Foreign> {
        Err(Error::unsupported("JavaScript"))
    }

    fn parameter(&self, _: ParameterName) -> Option<Constant> {
        None
    }

    fn variable(&self, _: &str) -> Option<Constant> {
        None
    }

    fn system_variable(&self, _: &str) -> Option<Constant> {
        None
    }
}

/// The number of nodes in the plan. Unoptimized frames are several times as large as those of a release build.
fn bind(sql: String, body: fn(usize) -> String) -> Result<usize, (Reason, String)> {
    let run = move || {
        let context = Family { environment: Environment::default(), body };
        let bound = parse_query(&sql, 0).and_then(|query| Binder::new(&context).bind_query(&query));
        bound.map(|query| query.plan.size()).map_err(|error| (error.reason(), error.to_string()))
    };
    std::thread::Builder::new().stack_size(32 << 20).spawn(run).unwrap().join().unwrap()
}

fn assert_refused(sql: impl Into<String>, body: fn(usize) -> String) {
    let sql = sql.into();
    assert_eq!(bind(sql.clone(), body).map_err(|(reason, _)| reason), Err(Reason::ResourcesExceeded), "{sql:.60}");
}

fn ctes(count: usize, step: &str) -> String {
    let steps: String =
        (1..=count).map(|at| format!(", t{at} AS ({})", step.replace('$', &format!("t{}", at - 1)))).collect();
    format!("WITH t0 AS (SELECT 1 AS a){steps} SELECT * FROM t{count}")
}

#[test]
fn views_and_functions_that_multiply_are_refused() {
    assert_refused("SELECT * FROM member40", |at| match at {
        0 => "SELECT 1 AS a".into(),
        _ => format!("SELECT * FROM member{0} UNION ALL SELECT * FROM member{0}", at - 1),
    });
    assert_refused("SELECT member40(1)", |at| match at {
        0 => "x".into(),
        _ => format!("member{0}(x) + member{0}(x)", at - 1),
    });
    assert_refused("SELECT member40(1)", |at| match at {
        0 => "(SELECT x)".into(),
        _ => format!("member{0}(x) + member{0}(x)", at - 1),
    });
}

#[test]
fn endless_chains_are_refused() {
    assert_refused("SELECT * FROM member0", |at| format!("SELECT * FROM member{}", at + 1));
    assert_refused("SELECT member0(1)", |at| format!("member{}(x)", at + 1));
    assert_refused(format!("SELECT {}1{}", "member0(".repeat(200), ")".repeat(200)), |at| match at {
        9 => "x".into(),
        _ => format!("member{}(x){}", at + 1, " + 1".repeat(200)),
    });
    assert_refused(ctes(1400, "SELECT a + 1 AS a FROM $"), |_| String::new());
    assert_refused(format!("SELECT 1 AS a{}", " |> WHERE a > 0".repeat(50_000)), |_| String::new());
    assert_refused(format!("SELECT 1{}", " INTERSECT DISTINCT SELECT 1".repeat(5000)), |_| String::new());
    assert_refused(format!("SELECT 1{}", ", (SELECT 1)".repeat(5000)), |_| String::new());
}

#[test]
fn columns_and_types_that_double_are_refused() {
    assert_refused(ctes(60, "SELECT (a, a) AS a FROM $"), |_| String::new());
    assert_refused(ctes(60, "SELECT *, * FROM $"), |_| String::new());
}

#[test]
fn cycles_are_named() {
    let (_, message) =
        bind("SELECT * FROM member0".into(), |at| format!("SELECT * FROM member{}", 1 - at)).unwrap_err();
    assert_eq!(message, "Circular reference: view member0 refers to itself; in the definition of view member0");
    let (_, message) = bind("SELECT member0(1)".into(), |_| "member0(x)".into()).unwrap_err();
    assert!(message.starts_with("Circular reference: function member0"), "{message}");
}

#[test]
fn long_flat_queries_and_reused_ctes_stay_small() {
    assert_eq!(
        bind(format!("SELECT a = 0{} FROM UNNEST([1]) a", " OR a = 1".repeat(20_000)), |_| String::new()),
        Ok(3)
    );
    assert_eq!(bind(format!("SELECT 0{}", " UNION ALL SELECT 1".repeat(20_000)), |_| String::new()), Ok(40_003));
    assert_eq!(bind(ctes(100, "SELECT a FROM $ UNION ALL SELECT a FROM $"), |_| String::new()), Ok(404));
}
