//! A partitioned or wildcard table that is read whole.

use super::prelude::*;
use crate::pruning::{is_pruned, key_terms, keys_of, prunable_scans};
use tabquery_columns::{MICROS_PER_DAY, Value};
use tabquery_functions::text::literal;
use tabquery_plan::{Scan, ScanColumn, ScanField};
use tabquery_storage::Partition;

pub const RULE: Rule =
    Rule { name: "noPruningFilter", title: "Filter on the partition or table suffix", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    let scans = prunable_scans(subject);
    let terms = if scans.is_empty() { Vec::new() } else { key_terms(subject) };
    for (span, scan) in subject.search(scans) {
        // A filter that is there and fails to prune has its own rule.
        if !is_pruned(subject, span, scan) && terms.iter().all(|term| term.scan != span) {
            keys_of(scan).first().and_then(|key| advise(subject, span, scan, key)).map(&mut *report);
        }
    }
}

fn advise(subject: &Subject, span: Span, scan: &Scan, key: &ScanColumn) -> Option<Advice> {
    let (name, ty) = (quote_identifier(&key.column.name), &key.column.ty);
    let (parts, kind, operator, last) = match key.field {
        ScanField::TableSuffix => {
            let last = scan.shards().iter().filter_map(|shard| shard.suffix.as_deref()).max();
            (scan.shards().len(), "tables", "=", last.map(Value::from))
        }
        _ => {
            let mut starts: Vec<i64> = scan
                .shards()
                .first()?
                .table
                .chunks
                .iter()
                .filter_map(|chunk| match chunk.partition {
                    Partition::From(start) if *ty == Type::Date => Some(start.div_euclid(MICROS_PER_DAY)),
                    Partition::From(start) => Some(start),
                    _ => None,
                })
                .collect();
            starts.sort_unstable();
            starts.dedup();
            (starts.len(), "partitions", ">=", starts.last().map(|start| Value::Int(*start)))
        }
    };
    let message = format!(
        "Nothing filters `{}` on `{name}`, so the query reads and pays for all its {kind}, {parts} today. Compare `{name}` \
         with constants to read only the ones that you need.",
        scan.name,
    );
    let rewrite = last.and_then(|last| {
        let names_it =
            |item: &&crate::block::Item| item.scan().is_some() && item.plan.and_then(|plan| plan.span) == Some(span);
        let (block, item) =
            subject.blocks.iter().find_map(|block| Some((block, block.items.iter().find(names_it)?)))?;
        let qualifier = if block.items.len() > 1 { quote_identifier(item.alias()?) + "." } else { String::new() };
        let term = format!("{qualifier}{name} {operator} {}", literal(ty, &last).replace('"', "'"));
        let edit = block.filtered_by(subject, &term).filter(|_| item.is_inner() && subject.is_shown())?;
        Some(Rewrite::priced(format!("Read only the last of the {kind}"), vec![edit], false))
    });
    Some(Advice { span, message, rewrite })
}
