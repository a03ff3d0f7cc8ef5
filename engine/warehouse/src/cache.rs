//! The result cache. A query is bound first, and an entry serves only if the same tables and routines were found, so
//! no statement has to invalidate anything.

use crate::lookup::Used;
use crate::result::ResultSet;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use tabquery_columns::{Batch, MICROS_PER_DAY, Type, memory};
use tabquery_expressions::{Expr, ExprKind};
use tabquery_functions::Volatility;
use tabquery_plan::Plan;
use tabquery_storage::{Catalog, Table};

const MOST_ENTRIES: usize = 200;
const MOST_COPIED_BYTES: u64 = 1 << 20;
/// The cache takes at most the memory limit divided by this.
const SHARE_OF_MEMORY: u64 = 16;

/// What a result depends on.
pub struct Key {
    /// The SQL, its settings and the definitions of its routines.
    text: String,
    tables: Vec<Weak<Table>>,
}

struct Entry {
    key: Key,
    made: i64,
    rows: ResultSet,
    bytes: u64,
}

/// Oldest first.
#[derive(Default)]
pub struct Cache(VecDeque<Entry>);

/// Whether the same tables always give the same rows.
pub fn is_repeatable(plan: &Plan) -> bool {
    let mut varies = |expr: &Expr| match &expr.kind {
        ExprKind::Call(call) | ExprKind::SafeCall(call) => call.volatility() != Volatility::Immutable,
        _ => false,
    };
    let mut repeats = true;
    plan.visit(&mut |plan| repeats &= !plan.node.exprs().into_iter().any(|expr| expr.any(&mut varies)));
    repeats
}

impl Key {
    /// `None` for a query that BigQuery does not cache.
    pub fn new(request: &str, plan: &Plan, used: &Used) -> Option<Key> {
        (!used.is_changeable && is_repeatable(plan)).then(|| Key {
            text: used.routines.iter().fold(request.to_string(), |text, routine| text + &routine.definition),
            tables: used.tables.iter().map(Rc::downgrade).collect(),
        })
    }
}

impl Cache {
    pub fn get(&self, key: &Key, now: i64) -> Option<ResultSet> {
        let entry = self.0.iter().find(|entry| entry.key.text == key.text)?;
        let is_current = entry.key.tables.iter().map(Weak::as_ptr).eq(key.tables.iter().map(Weak::as_ptr));
        (is_current && (entry.made..entry.made + MICROS_PER_DAY).contains(&now)).then(|| entry.rows.clone())
    }

    pub fn put(&mut self, key: Key, rows: &ResultSet, now: i64) {
        self.0.retain(|entry| entry.key.text != key.text);
        let (bytes, most) = (rows.bytes + key.text.len() as u64, memory::limit() / SHARE_OF_MEMORY);
        // A few rows may be slices of the large buffers that a sort or a grouping left.
        let types: Vec<Type> = rows.fields.iter().map(|field| field.ty.clone()).collect();
        let copy =
            (bytes <= MOST_COPIED_BYTES && !rows.batches.is_empty()).then(|| Batch::concat(&types, &rows.batches));
        let batches = copy.and_then(Result::ok).map_or_else(|| rows.batches.clone(), |batch| vec![batch]);
        if bytes <= most {
            self.0.push_back(Entry { key, made: now, rows: ResultSet { batches, ..rows.clone() }, bytes });
        }
        while self.0.len() > MOST_ENTRIES || self.0.iter().map(|entry| entry.bytes).sum::<u64>() > most {
            self.drop_oldest();
        }
    }

    /// Frees the entries that can never serve again. Their rows may share buffers with the tables that are gone.
    pub fn drop_outdated(&mut self, catalog: &Catalog) {
        let is_current = |table: &Weak<Table>| {
            table.upgrade().is_some_and(|table| catalog.find(&table.name).is_some_and(|now| Rc::ptr_eq(now, &table)))
        };
        self.0.retain(|entry| entry.key.tables.iter().all(is_current));
    }

    /// Whether there was one.
    pub fn drop_oldest(&mut self) -> bool {
        self.0.pop_front().is_some()
    }
}
