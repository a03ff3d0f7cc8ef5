//! Whether filters can be met by any row of a shard, partition or chunk, judged without reading it.
//! Billing and the executor ask the same questions, of partitions' bounds and of chunks' statistics.

use crate::{ColumnSet, Scan, ScanColumn, ScanField, Shard, uses_any, uses_only};
use std::cmp::Ordering;
use tabquery_columns::{Batch, MICROS_PER_DAY, Result, Type, Value, Vector};
use tabquery_expressions::{Column, Evaluator, Expr, ExprKind};
use tabquery_functions::Environment;
use tabquery_storage::{Chunk, Partition, Stats};

/// `subject operator literal`, with the literal moved to the right.
pub fn as_comparison(term: &Expr) -> Option<(&Expr, &'static str, &Value)> {
    const MIRRORS: [(&str, &str); 5] = [("=", "="), ("<", ">"), (">", "<"), ("<=", ">="), (">=", "<=")];
    let (name, [a, b]) = term.as_call()? else { return None };
    let (operator, mirror) = MIRRORS.into_iter().find(|(operator, _)| *operator == name && a.ty == b.ty)?;
    let found = b.as_literal().map(|value| (a, operator, value)).or_else(|| Some((b, mirror, a.as_literal()?)));
    found.filter(|(subject, _, value)| subject.ty.children().is_empty() && !value.as_float().is_some_and(f64::is_nan))
}

/// What the values of a column lie between. The bounds are NULL if they are not known.
pub struct Extent {
    pub min: Value,
    pub max: Value,
    pub has_values: bool,
    pub has_nulls: bool,
}

impl Extent {
    pub fn of_value(value: Value) -> Extent {
        Extent { has_values: !value.is_null(), has_nulls: value.is_null(), min: value.clone(), max: value }
    }

    pub fn of(stats: &Stats, rows: usize) -> Extent {
        Extent {
            min: stats.min.clone(),
            max: stats.max.clone(),
            has_values: stats.nulls < rows,
            has_nulls: stats.nulls > 0,
        }
    }
}

/// The part of some filters that bounds one column.
pub struct RangeTest(Test);

enum Test {
    Unknown,
    All(Vec<Test>),
    Any(Vec<Test>),
    IsNull(bool),
    /// `function(column) operator value` for any of the values, where the function keeps or reverses order.
    Compare {
        function: Option<Box<Evaluator>>,
        operator: &'static str,
        values: Vec<Value>,
    },
}

impl RangeTest {
    pub fn new(terms: &[Expr], column: &Column, environment: &Environment) -> RangeTest {
        RangeTest(Test::All(
            terms.iter().map(|term| test_of(term, column, environment).unwrap_or(Test::Unknown)).collect(),
        ))
    }

    /// Whether it can rule anything out.
    pub fn is_useful(&self) -> bool {
        self.0.is_useful()
    }

    pub fn may_match(&mut self, ty: &Type, extent: &Extent) -> bool {
        self.0.may_match(ty, extent)
    }
}

fn test_of(term: &Expr, column: &Column, environment: &Environment) -> Option<Test> {
    let each = || term.args.iter().map(|term| test_of(term, column, environment).unwrap_or(Test::Unknown)).collect();
    let is_null_test =
        |term: &Expr| matches!(term.as_call(), Some(("IS NULL", [subject])) if subject.as_column() == Some(column));
    let (subject, operator, values) = match &term.kind {
        ExprKind::And => return Some(Test::All(each())),
        ExprKind::Or => return Some(Test::Any(each())),
        ExprKind::Literal(value) if value.as_bool() != Some(true) => return Some(Test::Any(Vec::new())),
        // The guard of a filter that was moved below a join.
        ExprKind::IfError if term.args[1] == Expr::boolean(true) => return test_of(&term.args[0], column, environment),
        ExprKind::In => {
            (&term.args[0], "=", term.args[1..].iter().map(|item| item.as_literal().cloned()).collect::<Option<_>>()?)
        }
        ExprKind::InArray => (&term.args[0], "=", term.args[1].as_literal()?.items().to_vec()),
        _ if is_null_test(term) => return Some(Test::IsNull(true)),
        _ if matches!(term.as_call(), Some(("NOT", [inner])) if is_null_test(inner)) => {
            return Some(Test::IsNull(false));
        }
        _ => as_comparison(term).map(|(subject, operator, value)| (subject, operator, vec![value.clone()]))?,
    };
    is_monotonic(subject, column).then_some(())?;
    let function = match subject.as_column() {
        Some(_) => None,
        None => Some(Evaluator::new(subject, std::slice::from_ref(column), environment).ok()?),
    };
    Some(Test::Compare { function: function.map(Box::new), operator, values })
}

/// The column itself, or within the functions through which BigQuery prunes partitions.
fn is_monotonic(expr: &Expr, column: &Column) -> bool {
    let Some((name, args)) = expr.as_call() else { return expr.as_column() == Some(column) };
    let is_moment = |ty: &Type| matches!(ty, Type::Date | Type::DateTime | Type::Timestamp);
    let has_word = |at: usize, words: &[&str]| {
        args[at].as_literal().and_then(Value::as_str).is_some_and(|word| words.contains(&word))
    };
    let keeps_order = match name {
        "CAST" | "DATE" | "DATETIME" | "TIMESTAMP" => is_moment(&expr.ty),
        "EXTRACT" => has_word(1, &["DATE", "YEAR"]),
        "FORMAT_TIMESTAMP" | "FORMAT_DATE" | "FORMAT_DATETIME" => has_word(0, &["%F", "%Y-%m-%d", "%Y%m%d"]),
        _ => name.split_once('_').is_some_and(|(ty, verb)| {
            ["DATE", "DATETIME", "TIMESTAMP"].contains(&ty) && ["ADD", "SUB", "DIFF", "TRUNC"].contains(&verb)
        }),
    };
    let mut varying = args.iter().filter(|arg| arg.as_literal().is_none());
    keeps_order
        && varying.next().is_some_and(|arg| is_moment(&arg.ty) && is_monotonic(arg, column))
        && varying.next().is_none()
}

impl Test {
    fn is_useful(&self) -> bool {
        match self {
            Test::Unknown => false,
            Test::All(tests) => tests.iter().any(Test::is_useful),
            Test::Any(tests) => tests.iter().all(Test::is_useful),
            Test::IsNull(_) | Test::Compare { .. } => true,
        }
    }

    fn may_match(&mut self, ty: &Type, extent: &Extent) -> bool {
        match self {
            Test::Unknown => true,
            Test::All(tests) => tests.iter_mut().all(|test| test.may_match(ty, extent)),
            Test::Any(tests) => tests.iter_mut().any(|test| test.may_match(ty, extent)),
            Test::IsNull(true) => extent.has_nulls,
            Test::IsNull(false) => extent.has_values,
            Test::Compare { .. } if !extent.has_values => false,
            Test::Compare { function, operator, values } => {
                let mut ends = [extent.min.clone(), extent.max.clone()];
                if let Some(function) = function {
                    let Ok(mapped) = function.run(&Batch::new(2, vec![Vector::from_values(ty, &ends)])) else {
                        return true;
                    };
                    ends = [mapped.value(0), mapped.value(1)];
                    ends.sort_by(Value::order);
                }
                let may_hold = |value: &Value| match (*operator, ends[0].order(value), ends[1].order(value)) {
                    ("=", low, high) => low.is_le() && high.is_ge(),
                    ("<" | "<=", low, _) => low == Ordering::Less || low.is_eq() && operator.ends_with('='),
                    (_, _, high) => high == Ordering::Greater || high.is_eq() && operator.ends_with('='),
                };
                ends[0].is_null() || values.iter().any(|value| !value.is_null() && may_hold(value))
            }
        }
    }
}

impl ScanColumn {
    /// Its value throughout a chunk, for a pseudo column that has just one.
    pub fn constant_in(&self, shard: &Shard, chunk: Option<&Chunk>) -> Option<Value> {
        match (&self.field, chunk.map(|chunk| chunk.partition)) {
            (ScanField::TableSuffix, _) => Some(shard.suffix.as_deref().into()),
            (ScanField::IngestionTime, Some(Partition::From(micros))) if self.column.ty == Type::Date => {
                Some(micros.div_euclid(MICROS_PER_DAY).into())
            }
            (ScanField::IngestionTime, Some(Partition::From(micros))) => Some(micros.into()),
            (ScanField::IngestionTime, Some(_)) => Some(Value::Null),
            _ => None,
        }
    }
}

impl Scan {
    /// The shards that its filters on `_TABLE_SUFFIX` leave. A shard on which they fail is kept.
    pub fn matching_shards(&self, environment: &Environment) -> Result<Vec<&Shard>> {
        let Some(suffix) = self.columns.iter().find(|column| column.field == ScanField::TableSuffix) else {
            return Ok(self.shards().iter().collect());
        };
        let only_suffix = ColumnSet::from_iter([suffix.column.id]);
        let terms = self.filters.iter().filter_map(|term| implied_by(term, &only_suffix)).collect();
        let suffixes: Vec<Value> = self.shards().iter().map(|shard| shard.suffix.as_deref().into()).collect();
        let batch = Batch::new(suffixes.len(), vec![Vector::from_values(&Type::String, &suffixes)]);
        let verdicts =
            Evaluator::new(&Expr::and(terms), std::slice::from_ref(&suffix.column), environment)?.run(&batch)?;
        let kept = &verdicts.true_rows() | &verdicts.faults().mask(batch.rows);
        Ok(kept.set_indices().map(|at| &self.shards()[at]).collect())
    }
}

/// A condition on `columns` alone that is true wherever `term` is.
pub fn implied_by(term: &Expr, columns: &ColumnSet) -> Option<Expr> {
    if uses_only(term, columns) {
        return (uses_any(term, columns) && !term.is_volatile() && !term.calls_foreign()).then(|| term.clone());
    }
    let parts = term.args.iter().map(|part| implied_by(part, columns));
    match term.kind {
        ExprKind::And => Some(parts.flatten().collect::<Vec<_>>()).filter(|parts| !parts.is_empty()).map(Expr::and),
        ExprKind::Or => parts.collect::<Option<_>>().map(Expr::or),
        _ => None,
    }
}
