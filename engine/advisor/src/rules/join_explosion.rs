//! A join on keys that repeat on both sides, which multiplies rows.

use super::prelude::*;
use crate::block::{Groups, Key, Term};
use crate::statistics::{Spread, pinned_column};

pub const RULE: Rule =
    Rule { name: "joinExplosion", title: "Join on a key that is unique on one side", finder: Finder::Query(find) };

fn find(subject: &Subject, report: Report) {
    for block in subject.search(&subject.blocks).filter(|block| !block.keys.is_empty()) {
        let (mut groups, mut suspects) = (Groups::apart(block), Vec::new());
        for key in &block.keys {
            match repeating_sides(subject, block, key) {
                Some(sides) => suspects.push((key, sides)),
                None => _ = groups.tie(&key.items),
            }
        }
        // Between tables that sound joins already connect, a further equality only filters.
        for (key, [left, right]) in suspects {
            if !groups.tie(&key.items) {
                continue;
            }
            let [first, second] = block.titles(key.items);
            let message = format!(
                "This key is unique on neither side, with about {} rows for each value in {first} and {} in {second}, so \
                 the join gives some {} rows and counts each input row many times. Join on a key that is unique on one \
                 side, or first reduce one side to a row per key with GROUP BY.",
                count(left.rows_per_key().max(2.0)),
                count(right.rows_per_key().max(2.0)),
                count(left.rows * right.rows / left.keys.max(right.keys)),
            );
            report(Advice { span: key.span, message, rewrite: None });
        }
    }
}

/// How the two items that `key` joins spread over all that ties them, if it is known to repeat in both.
fn repeating_sides(subject: &Subject, block: &Block, key: &Key) -> Option<[Spread; 2]> {
    let side = |at: usize| {
        let item = key.items[at];
        let keys = block.keys.iter().filter(|other| other.items == key.items).map(|other| other.columns[at]);
        let mut columns: Vec<_> = keys.cloned().collect();
        let is_between_both = |term: &&Term| key.items.iter().all(|item| term.items.contains(item));
        // Two inequalities make a range, as in a lookup of the version that was valid at a time.
        let is_range = block.terms.iter().filter(is_between_both).filter(|term| is_bound(term.written)).count() > 1;
        for term in block.terms.iter().filter(|term| term.items.contains(&item)) {
            let bound = subject.meaning(term.written)?;
            if term.items.len() == 1 {
                columns.extend(pinned_column(bound).cloned());
            } else if is_between_both(&term) && (is_range || is_narrow(term.written)) {
                columns.extend(bound.columns().into_iter().filter(|column| block.owner(column) == Some(item)));
            }
        }
        block.spread(&subject.statistics, item, columns).filter(|spread| spread.repeats())
    };
    Some([side(0)?, side(1)?])
}

fn is_bound(term: &ast::Expr) -> bool {
    matches!(term.kind, ExprKind::Binary { operator, .. } if crate::outline::is_inequality(operator))
}

/// Whether a condition between two rows may well leave each row one match.
fn is_narrow(term: &ast::Expr) -> bool {
    matches!(term.kind, ExprKind::Between { .. }) || operands_of(term, BinaryOperator::Equal).is_some()
}
