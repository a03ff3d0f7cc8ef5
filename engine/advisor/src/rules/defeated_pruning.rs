//! A filter on a partition column or table suffix, written so that nothing can be skipped.

use super::prelude::*;
use crate::outline::{as_string, is_inequality, is_literal};
use crate::pruning::{KeyTerm, is_pruned, key_terms, prunable_scans, prunes};
use tabquery_functions::civil;

pub const RULE: Rule =
    Rule { name: "defeatedPruning", title: "Write the filter so that it prunes", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    let scans = prunable_scans(subject);
    let terms = if scans.is_empty() { Vec::new() } else { key_terms(subject) };
    for (span, scan) in subject.search(scans) {
        for term in
            terms.iter().filter(|term| term.scan == span && !prunes(subject, term.written, term.key, term.is_suffix))
        {
            let rewrite = on_bare_column(subject, term, &terms).or_else(|| with_variable(subject, term));
            if is_pruned(subject, span, scan) && rewrite.is_none() {
                continue;
            }
            let name = &term.key.name;
            let (cause, cure) = match &term.written.kind {
                _ if has_subquery(term.written) => (
                    "compares it with a subquery, whose value is not known when they are chosen",
                    "Put the value in a variable first",
                ),
                ExprKind::Or(_) => {
                    ("lets rows in by OR that may be in any of them", "Limit it in every branch, or outside the OR")
                }
                _ if subject.meaning(term.written).is_some_and(|bound| bound.columns().len() > 1) => (
                    "compares it with another column, which differs from row to row",
                    "Also compare it with a constant",
                ),
                _ => (
                    "tests it in a form that does not tell which of them can match",
                    "Compare the bare column with constants",
                ),
            };
            let message = format!(
                "`{name}` decides which parts of `{}` are read, but this condition {cause}. {cure}, so that the others are \
                 neither read nor billed.",
                scan.name,
            );
            report(Advice { span: term.written.span, message, rewrite });
        }
    }
}

fn has_subquery(term: &ast::Expr) -> bool {
    crate::outline::parts_of(term).iter().any(|part| part.subquery().is_some())
}

fn on_bare_column(subject: &Subject, term: &KeyTerm, others: &[KeyTerm]) -> Option<Rewrite> {
    let ExprKind::Binary { operator, left, right } = &term.written.kind else { return None };
    let (text, is_equal) = (subject.text, *operator == BinaryOperator::Equal);
    let symbol = text.of(text.after(left.span));
    let (left, right, symbol) = match subject.meaning(left)?.is_constant() {
        true if symbol.contains('<') => (right, left, symbol.replace('<', ">")),
        true => (right, left, symbol.replace('>', "<")),
        false => (left, right, symbol.to_owned()),
    };
    let is_key = |expr: &ast::Expr| subject.column(expr) == Some(term.key);
    let range = |column: &ast::Expr, year: i64, month: Option<i64>| {
        let (first, months) =
            (civil::date_from_parts(year, month.unwrap_or(1), 1)?, if month.is_some() { 1 } else { 12 });
        let (column, [first, end]) =
            (text.of(column.span), [first, civil::add_months(first, months)?].map(quoted_date));
        Some(text.write("{} >= {} AND {} < {}", &[column, &first, column, &end]))
    };
    let condition = match &left.kind {
        ExprKind::Cast(cast) if is_key(&cast.operand) && cast.format.is_none() && term.key.ty == Type::Date => {
            let day = as_string(right).filter(|_| is_equal || is_inequality(*operator))?;
            let [year, month, date] = [0..4, 5..7, 8..10].map(|digits| day.get(digits).and_then(number));
            let quoted = quoted_date(civil::date_from_parts(year?, month?, date?)?);
            (quoted.trim_matches('\'') == day).then(|| format!("{} {symbol} {quoted}", text.of(cast.operand.span)))?
        }
        ExprKind::Call(_) if is_equal => {
            let [format, column] = call_of(left, "FORMAT_DATE FORMAT_DATETIME FORMAT_TIMESTAMP")?.arguments.as_slice()
            else {
                return None;
            };
            let (format, sought) = (as_string(format)?, as_string(right).filter(|_| is_key(column))?);
            // %Y is not padded, so only four digits that start with no zero are a year.
            let (year, rest) = (number(sought.get(..4)?).filter(|year| *year >= 1000)?, sought.get(4..)?);
            match format.strip_prefix("%Y")?.strip_suffix("%m") {
                Some(separator @ ("" | "-" | "/")) => range(
                    column,
                    year,
                    Some(rest.strip_prefix(separator).filter(|month| month.len() == 2).and_then(number)?),
                )?,
                None if format == "%Y" && rest.is_empty() => range(column, year, None)?,
                _ => return None,
            }
        }
        ExprKind::Extract { source, .. } if is_key(source) => {
            let is_beside = |other: &&KeyTerm| {
                std::ptr::eq(other.block, term.block) && other.key == term.key && other.is_filter && term.is_filter
            };
            let year = others.iter().filter(is_beside).find_map(|other| extracted(subject, other, "YEAR"))?;
            range(source, year, Some(extracted(subject, term, "MONTH")?))?
        }
        ExprKind::Binary { operator: step, left: column, right: distance }
            if is_key(column) && (is_equal || is_inequality(*operator)) =>
        {
            // Months are left alone: adding one and taking it away again may give another day.
            let is_even = match &distance.kind {
                ExprKind::Interval { value, part, last_part: None } => {
                    is_literal(value) && ["DAY", "HOUR", "MINUTE", "SECOND"].iter().any(|unit| part.is(unit))
                }
                other => matches!(other, ExprKind::Integer(_)),
            };
            let limit =
                subject.meaning(right).filter(|limit| is_even && limit.is_constant() && limit.ty != Type::Float64)?;
            let inverse = [(BinaryOperator::Add, "-"), (BinaryOperator::Subtract, "+")]
                .into_iter()
                .find(|(known, _)| known == step)?
                .1;
            let prefix =
                if limit.ty == Type::String { format!("{} ", subject.meaning(left)?.ty) } else { String::new() };
            format!(
                "{} {symbol} {prefix}{} {inverse} {}",
                text.of(column.span),
                text.operand(right),
                text.of(distance.span)
            )
        }
        _ => return None,
    };
    Some(Rewrite::priced(
        format!("Compare {} itself", term.key.name),
        vec![replace(term.written.span, condition)],
        true,
    ))
}

fn number(digits: &str) -> Option<i64> {
    digits.parse().ok().filter(|_| digits.bytes().all(|digit| digit.is_ascii_digit()))
}

fn quoted_date(days: i64) -> String {
    let (year, month, day) = civil::date_parts(days);
    format!("'{year:04}-{month:02}-{day:02}'")
}

/// The number in `EXTRACT(part FROM key) = number`.
fn extracted(subject: &Subject, term: &KeyTerm, wanted: &str) -> Option<i64> {
    match operands_of(term.written, BinaryOperator::Equal)?.map(|side| &side.kind) {
        [ExprKind::Extract { part, source, time_zone: None }, ExprKind::Integer(number)] => {
            (part.as_ident()?.is(wanted) && subject.column(source) == Some(term.key)).then_some(*number)
        }
        _ => None,
    }
}

/// Computes a scalar subquery in a statement of its own. DECLARE has to open the script.
fn with_variable(subject: &Subject, term: &KeyTerm) -> Option<Rewrite> {
    let ExprKind::Binary { left, right, .. } = &term.written.kind else { return None };
    let (text, statement) = (subject.text, subject.statement.span);
    let is_alone = matches!(right.kind, ExprKind::Subquery { kind: ast::SubqueryKind::Scalar, .. })
        && subject.column(left) == Some(term.key)
        && subject.query.with.is_none()
        && std::ptr::eq(term.block.query, subject.query)
        && term.block.items_in(subject, right.span).is_empty()
        && text.tokens_in(between(0, statement.start)).is_empty();
    let name = text.fresh("wanted");
    let declare = text.write("DECLARE {} DEFAULT {};\n", &[&name, text.of(right.span)]);
    is_alone.then(|| {
        Rewrite::new("Compute the value first", vec![insert(statement.start, declare), replace(right.span, name)], true)
    })
}
