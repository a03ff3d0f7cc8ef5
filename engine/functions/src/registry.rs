//! Finds a function by name, and says why not when there is none.

use crate::declaration::{Scalar, Section};
use crate::scalars::{FAMILIES, OPERATORS, special_forms};
use crate::signature::pattern::{self, Pattern};
use crate::{Argument, ScalarCall, resolve_signature};
use hashbrown::HashMap;
use std::sync::LazyLock;
use tabquery_columns::{Error, Result};

/// How an argument is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentSyntax {
    Value,
    /// A bare word, to be passed as [`Argument::keyword`].
    Keyword,
    /// `INTERVAL n part`, to be passed as two arguments: `n` and a keyword.
    Interval,
}

/// The starts of the names of BigQuery's functions that are not built.
const UNSUPPORTED: &str = "ST_ S2_ ML. AI. AEAD. KEYS. DETERMINISTIC_ DLP_ KLL_QUANTILES. OBJ. VECTOR_SEARCH SEARCH \
    TEXT_ANALYZE BAG_OF_WORDS TF_IDF COLLATE EXTERNAL_ APPENDS CHANGES AGG";

/// Functions of other dialects and of legacy SQL, and what GoogleSQL has in their place.
const REPLACEMENTS: &[(&str, &str)] = &[
    ("NOW GETDATE SYSDATE", "CURRENT_TIMESTAMP()"),
    ("NVL ISNULL", "IFNULL"),
    ("LEN", "LENGTH"),
    ("RANDOM", "RAND()"),
    ("YEAR MONTH DAY HOUR MINUTE SECOND QUARTER WEEK DAYOFWEEK DAYOFYEAR DATE_PART DATEPART", "EXTRACT(part FROM x)"),
    ("DATEDIFF", "DATE_DIFF"),
    ("DATEADD", "DATE_ADD"),
    ("TO_CHAR DATE_FORMAT STRFTIME STRFTIME_UTC_USEC", "FORMAT_DATE or FORMAT_TIMESTAMP"),
    ("TO_DATE STR_TO_DATE", "PARSE_DATE"),
    ("GROUP_CONCAT GROUP_CONCAT_UNQUOTED LISTAGG", "STRING_AGG"),
    ("REGEXP_MATCH REGEX_MATCH REGEXP_LIKE", "REGEXP_CONTAINS"),
    ("INTEGER FLOAT BOOLEAN", "SAFE_CAST(x AS type)"),
    ("EXACT_COUNT_DISTINCT", "COUNT(DISTINCT x)"),
    ("QUANTILES", "APPROX_QUANTILES"),
    ("MEDIAN", "PERCENTILE_CONT(x, 0.5) OVER () or APPROX_QUANTILES(x, 2)[OFFSET(1)]"),
    ("PI", "ACOS(-1)"),
    ("IIF", "IF"),
    ("ZEROIFNULL", "IFNULL(x, 0)"),
    ("NULLIFZERO", "NULLIF(x, 0)"),
    ("SPLIT_PART", "SPLIT(text, delimiter)[SAFE_ORDINAL(n)]"),
    ("CONCAT_WS", "ARRAY_TO_STRING([a, b], delimiter)"),
    ("ARRAY_CONTAINS ARRAY_INCLUDES", "x IN UNNEST(array)"),
    ("CARDINALITY ARRAY_SIZE", "ARRAY_LENGTH"),
    ("GENERATE_SERIES", "UNNEST(GENERATE_ARRAY(first, last))"),
    ("BOOL_AND EVERY", "LOGICAL_AND"),
    ("BOOL_OR", "LOGICAL_OR"),
    ("TOP", "APPROX_TOP_COUNT"),
    ("NEST", "ARRAY_AGG"),
    ("CHARINDEX LOCATE POSITION", "STRPOS"),
    ("SEC_TO_TIMESTAMP", "TIMESTAMP_SECONDS"),
    ("MSEC_TO_TIMESTAMP", "TIMESTAMP_MILLIS"),
    ("USEC_TO_TIMESTAMP", "TIMESTAMP_MICROS"),
    ("TIMESTAMP_TO_SEC", "UNIX_SECONDS"),
    ("TIMESTAMP_TO_MSEC", "UNIX_MILLIS"),
    ("TIMESTAMP_TO_USEC", "UNIX_MICROS"),
];

fn scalars(families: &'static [&'static [Scalar]]) -> impl Iterator<Item = &'static Scalar> {
    families.iter().copied().flatten()
}

pub(crate) fn functions() -> impl Iterator<Item = &'static Scalar> {
    FAMILIES.iter().flat_map(|(_, files)| scalars(files))
}

fn find(name: &str) -> Option<&'static Scalar> {
    static BY_NAME: LazyLock<HashMap<&str, &Scalar>> = LazyLock::new(|| {
        functions().flat_map(|function| function.names.iter().map(move |name| (*name, function))).collect()
    });
    BY_NAME.get(&*name.to_ascii_uppercase()).copied()
}

pub fn is_scalar(name: &str) -> bool {
    find(name).is_some()
}

pub(crate) fn is_operator(name: &str) -> bool {
    scalars(OPERATORS).any(|operator| operator.names[0] == name)
}

/// How the argument at `position`, counted from 0, is written in a call of `name`.
pub fn argument_syntax(name: &str, position: usize) -> ArgumentSyntax {
    let overloads = find(name).map_or(&[][..], |function| function.overloads);
    for signatures in overloads.iter().map(|overload| pattern::parse(overload.signature)) {
        match signatures[0].parameters.get(position..).unwrap_or_default() {
            [_, next, ..] if next.is_step() => return ArgumentSyntax::Interval,
            [this, ..] if matches!(this.pattern, Pattern::Keyword(_)) && !this.is_step() => {
                return ArgumentSyntax::Keyword;
            }
            _ => {}
        }
    }
    ArgumentSyntax::Value
}

pub fn resolve_scalar(name: &str, arguments: &[Argument]) -> Result<ScalarCall> {
    let function = find(name).ok_or_else(|| not_found(name))?;
    let subject = match function.names[0] {
        "NEGATE" => "operator -".to_string(),
        symbol if is_operator(symbol) => format!("operator {symbol}"),
        _ => name.to_ascii_uppercase(),
    };
    let mut resolved = resolve_signature(&subject, &function.signatures(), arguments)?;
    let mut overload = function.overloads[resolved.overload];
    if let Some(refine) = overload.refine {
        refine(arguments, &mut resolved, &mut overload.can_fail)?;
    }
    Ok(ScalarCall::new(function.names[0], overload, resolved))
}

fn not_found(name: &str) -> Error {
    let upper = name.to_ascii_uppercase();
    if UNSUPPORTED.split(' ').any(|start| upper == start || start.ends_with(['_', '.']) && upper.starts_with(start)) {
        return Error::unsupported(format_args!("the function {upper}"));
    }
    if let Some((_, instead)) = REPLACEMENTS.iter().find(|(names, _)| names.split(' ').any(|known| known == upper)) {
        return Error::query(format!("Function not found: {name}; GoogleSQL has {instead}"));
    }
    let known = functions().filter(|function| !is_operator(function.names[0])).flat_map(|function| function.names);
    Error::query(format!("Function not found: {name}")).suggest(name, known.map(|name| name.to_ascii_lowercase()))
}

/// The reference for every operator and scalar function.
pub fn reference() -> Vec<Section> {
    let declared =
        FAMILIES.iter().map(|(title, files)| Section { title, pages: scalars(files).map(Scalar::page).collect() });
    declared.chain(special_forms::sections()).collect()
}
