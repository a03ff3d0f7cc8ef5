//! Runs the SQL golden files under tests/sql/. `UPDATE_GOLDEN=1 cargo test` rewrites what they expect, and
//! `GOLDEN=joins` runs only the files whose path has that text.
//!
//! A file is a list of cases that share a new database. A case is `[flags]> SQL`, a line of `---`, and the output up
//! to a blank line. Lines that start with `#` between cases are comments. Every SELECT also runs with all optional
//! optimizer rules off, and must give the same rows.
//!
//! | Flag | Effect |
//! |---|---|
//! | `plan` | Prints the optimized plan |
//! | `rewrites` | Also prints the bound plan, and the rules that changed it |
//! | `bytes` | Prints the bytes processed and billed |
//! | `types` | Prints each column's type |
//! | `once` | Skips the run with rules off |
//! | `finds:rule`, `spares:rule` | Asks for advice, which has to have that rule or not, and runs each fix |
//! | `file=gs://…` | Stores the text of the case as a file instead of running it |
//! | `name=value` | Any option of a query, such as `timeZone=Asia/Tokyo` or `dryRun=true` |
//!
//! Rows are printed sorted, unless the query ends in an ORDER BY. The clock stands at 2024-01-31 12:00:00 UTC.

use crate::database::{Database, Host, Shared};
use crate::request::{self, QueryRequest, Rest};
use crate::session::Session;
use crate::statements::Outcome;
use std::cell::Cell;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tabquery_columns::job::{Job, Need, native_stopwatch};
use tabquery_columns::{Result, Type, Value};
use tabquery_functions::text::literal;
use tabquery_syntax::ast::{self, StatementKind};
use tabquery_syntax::parse_script;

const NOW: i64 = 1_706_702_400_000_000;

pub struct Runner {
    database: Database,
}

/// How a case is printed.
struct Flags<'a>(Vec<&'a str>);

impl Flags<'_> {
    fn has(&self, flag: &str) -> bool {
        self.0.contains(&flag)
    }

    fn request(&self, sql: &str) -> Result<QueryRequest> {
        let option =
            |(name, value): (&str, &str)| (name.to_string(), serde_json::from_str(value).unwrap_or(value.into()));
        let options: Rest = self.0.iter().filter_map(|flag| flag.split_once('=')).map(option).collect();
        Ok(QueryRequest { sql: sql.into(), ..request::parse_rest(&options)? })
    }
}

impl Runner {
    pub fn new() -> Runner {
        let seed = Cell::new(0);
        let host = Host {
            stopwatch: native_stopwatch(),
            clock: Rc::new(|| NOW),
            sandbox: Rc::new(|_, _| Err(tabquery_columns::Error::unsupported("JavaScript in a golden file"))),
            random: Rc::new(move || seed.replace(seed.get() + 1)),
        };
        let database = Database::new("{}", host);
        database.start(r#"{"open":{}}"#).job.finish(|_| Ok(Vec::new())).unwrap();
        Runner { database }
    }

    fn shared(&self) -> Rc<Shared> {
        self.database.shared().unwrap()
    }

    /// The outcome, and the bytes processed and billed.
    fn execute(&self, request: QueryRequest) -> Result<(Outcome, (u64, u64))> {
        let shared = self.shared();
        let job = Job::new(native_stopwatch(), |task| async move {
            let mut session = Session::new(shared, &request, task)?;
            let outcome = crate::query::run(&mut session, &request, &parse_script(&request.sql)?).await;
            let bytes = session.meter.totals();
            session.commit().await?;
            Ok((outcome?, bytes))
        });
        job.finish(|_| Ok(Vec::new()))
    }

    /// The first column of a query's first row.
    pub fn value(&self, sql: &str) -> Result<Value> {
        Ok(self.execute(Flags(Vec::new()).request(sql)?)?.0.rows.batches[0].columns[0].value(0))
    }

    /// A query's column names and types, and its rows.
    pub fn rows(&self, sql: &str) -> Result<String> {
        let flags = Flags(vec!["types"]);
        let is_ordered =
            matches!(&parse_script(sql)?.last().unwrap().kind, StatementKind::Query(query) if is_ordered(query));
        Ok(show(&self.execute(flags.request(sql)?)?.0, &flags, is_ordered))
    }

    /// The reply to a request that needs nothing of the host.
    pub fn request(&self, request: &serde_json::Value) -> Result<String> {
        self.database.start(&request.to_string()).job.finish(|_| Ok(Vec::new()))
    }

    fn output(&self, flags: &Flags, sql: &str) -> Result<String> {
        if let Some((verb @ ("finds" | "spares"), rule)) = flags.0.first().and_then(|flag| flag.split_once(':')) {
            return crate::advise::tests::check(self, rule, verb == "finds", sql);
        }
        if let Some(uri) = flags.0.iter().find_map(|flag| flag.strip_prefix("file=")) {
            let put = self.database.start(&serde_json::json!({ "putFile": { "uri": uri } }).to_string());
            put.job.finish(|need| {
                Ok(if let Need::Input { .. } = need { format!("{sql}\n").into() } else { Vec::new() })
            })?;
            return Ok("ok\n".into());
        }
        let statements = parse_script(sql)?;
        let query = statements
            .last()
            .and_then(|last| if let StatementKind::Query(query) = &last.kind { Some(query) } else { None });
        let is_ordered = query.is_some_and(|query| is_ordered(query));
        let mut output = String::new();
        if let Some(query) = query.filter(|_| flags.has("plan") || flags.has("rewrites")) {
            let (shared, request, query, traces) =
                (self.shared(), flags.request(sql)?, query.clone(), flags.has("rewrites"));
            let plans = Job::new(native_stopwatch(), |task| async move {
                plans(&Session::new(shared, &request, task)?, &query, traces)
            });
            output += &plans.finish(|_| Ok(Vec::new()))?;
        }

        let (outcome, (processed, billed)) = self.execute(flags.request(sql)?)?;
        let rows = show(&outcome, flags, is_ordered);
        output += &rows;
        if flags.has("bytes") {
            writeln!(output, "bytes: {processed} processed, {billed} billed").unwrap();
        }
        let is_repeatable = !flags.has("once") && flags.request(sql)?.destination.is_none();
        if query.is_some() && is_repeatable && !statements.iter().any(crate::statements::may_write) {
            let request =
                QueryRequest { disabled_rules: optional_rules(), use_cache: Some(false), ..flags.request(sql)? };
            // A rule may remove an error, so only other rows count as a difference.
            let plain = self.execute(request).map(|(outcome, _)| show(&outcome, flags, is_ordered));
            match plain {
                Ok(plain) => assert_eq!(rows, plain, "Other rows with the optimizer's rules off: {sql}"),
                Err(error) => writeln!(output, "with rules off: {error}").unwrap(),
            }
        }
        Ok(output)
    }

    /// The file's text with each case's output as it is now.
    fn run(&self, text: &str) -> String {
        let (mut lines, mut result) = (text.lines(), String::new());
        while let Some(line) = lines.next() {
            writeln!(result, "{line}").unwrap();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (flags, first) = line.split_once('>').unwrap_or_else(|| panic!("A case must start with `>`: {line}"));
            let flags = Flags(
                flags
                    .strip_prefix('[')
                    .and_then(|rest| rest.strip_suffix(']'))
                    .unwrap_or(flags)
                    .split_whitespace()
                    .collect(),
            );
            let mut sql = first.trim_start().to_string();
            for line in lines.by_ref().take_while(|line| *line != "---") {
                writeln!(result, "{line}").unwrap();
                write!(sql, "\n{line}").unwrap();
            }
            let output = self.output(&flags, sql.trim_start()).unwrap_or_else(|error| {
                let error = crate::query::located(error, &sql);
                format!("{}: {error}\n", serde_json::json!(error.reason()).as_str().unwrap())
            });
            result += "---\n";
            output.lines().filter(|line| !line.is_empty()).for_each(|line| writeln!(result, "{line}").unwrap());
            if lines.any(str::is_empty) {
                result.push('\n');
            }
        }
        result
    }
}

fn is_ordered(query: &ast::Query) -> bool {
    query.order_by.is_some() || query.pipes.iter().any(|pipe| matches!(pipe.kind, ast::PipeKind::OrderBy(_)))
}

fn optional_rules() -> Vec<String> {
    tabquery_optimizer::rules().filter(|rule| !rule.required).map(|rule| rule.name.into()).collect()
}

/// The optimized plan, which with `traces` follows the bound one and the rules that changed it.
fn plans(session: &Session, query: &ast::Query, traces: bool) -> Result<String> {
    let bound = session.binder().bind_query(query)?;
    let before = bound.plan.to_string();
    let optimized = tabquery_optimizer::optimize(bound, &session.optimizer_options())?;
    let rules: Vec<&str> = optimized.fired.iter().map(|rule| rule.name).collect();
    let trace = if traces { format!("{before}\nrules: {}\n", rules.join(", ")) } else { String::new() };
    Ok(format!("{trace}{}\n", optimized.query.plan))
}

fn show(outcome: &Outcome, flags: &Flags, is_ordered: bool) -> String {
    let fields = &outcome.rows.fields;
    if fields.is_empty() {
        return outcome.affected_rows.map_or("ok\n".into(), |count| format!("{count} affected\n"));
    }
    let mut rows = Vec::new();
    for batch in &outcome.rows.batches {
        let cells = |row| {
            fields
                .iter()
                .zip(&batch.columns)
                .map(|(field, column)| cell(&field.ty, &column.value(row)))
                .collect::<Vec<_>>()
        };
        rows.extend((0..batch.rows).map(|row| cells(row).join(" | ") + "\n"));
    }
    if !is_ordered {
        rows.sort();
    }
    let header: Vec<String> =
        fields.iter().map(|field| if flags.has("types") { field.to_string() } else { field.name.clone() }).collect();
    header.join(" | ") + "\n" + &rows.concat()
}

fn cell(ty: &Type, value: &Value) -> String {
    if ty.element().is_some() && value.is_null() { "[]".into() } else { literal(ty, value) }
}

fn find_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() { find_files(&path, found) } else { found.push(path) }
    }
}

#[test]
fn golden_files() {
    let mut paths = Vec::new();
    // Cargo runs a test in its crate's folder.
    find_files(Path::new("../../tests/sql"), &mut paths);
    let filter = std::env::var("GOLDEN").unwrap_or_default();
    paths.retain(|path| path.to_string_lossy().contains(&filter));
    assert!(!paths.is_empty(), "There is no golden file to run");

    let mut differences = String::new();
    for path in paths {
        let expected = fs::read_to_string(&path).unwrap();
        // Unoptimized code needs more stack than a test's thread has for the deepest queries allowed.
        let thread = std::thread::Builder::new().name(path.display().to_string()).stack_size(256 << 20);
        let text = expected.clone();
        let actual = thread.spawn(move || Runner::new().run(&text)).unwrap().join().expect("A golden file panicked");
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(&path, actual).unwrap();
            continue;
        }
        for (expected, actual) in
            expected.split("\n\n").zip(actual.split("\n\n")).filter(|(expected, actual)| expected != actual)
        {
            let output = actual.split_once("---\n").map_or(actual, |(_, output)| output);
            write!(differences, "\n{}:\n{expected}\n--- but got\n{output}\n", path.display()).unwrap();
        }
    }
    assert!(differences.is_empty(), "{differences}");
}
