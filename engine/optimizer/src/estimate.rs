//! Estimates rows. A scan's filters are tried on a sample; joins and groups go by how many distinct
//! values their keys have in the tables that they come from.

use hashbrown::HashMap;
use std::rc::Rc;
use tabquery_columns::Batch;
use tabquery_expressions::{Column, ColumnId, Evaluator, Expr, ExprKind};
use tabquery_functions::Environment;
use tabquery_plan::{JoinKind, Node, Plan, Scan, SharedId, Source, split_condition};
use tabquery_storage::{Rows, Table};

const SAMPLED_CHUNKS: usize = 8;
const SAMPLED_ROWS: usize = 128;
const ELEMENTS_PER_ARRAY: f64 = 5.0;

/// The values that a key is drawn from, before any filter.
#[derive(Clone, Copy)]
pub(crate) struct KeyDomain {
    pub values: f64,
    /// The rows of its table, which bound the combinations of several keys.
    pub rows: f64,
}

enum Origin {
    Stored(Rc<Table>, usize),
    Known(KeyDomain),
}

pub(crate) struct Estimator<'a> {
    environment: &'a Environment,
    origins: HashMap<ColumnId, Origin>,
    shared_rows: HashMap<SharedId, f64>,
}

pub(crate) fn rows_of(plan: &Plan) -> f64 {
    plan.estimate.unwrap_or(1.0)
}

/// A guess at the share of rows that meet `term`.
pub(crate) fn selectivity(term: &Expr) -> f64 {
    match (&term.kind, term.as_call()) {
        (ExprKind::IfError, _) => selectivity(&term.args[0]),
        (ExprKind::Or, _) => term.args.iter().map(selectivity).sum::<f64>().min(0.9),
        (ExprKind::And, _) => term.args.iter().map(selectivity).product(),
        (_, Some(("=" | "IS NULL", _))) => 0.1,
        (_, Some(("!=" | "NOT", _))) => 0.9,
        _ => 0.3,
    }
}

/// One over the share of pairs that have equal keys.
pub(crate) fn pairs_per_match(keys: &[[KeyDomain; 2]]) -> f64 {
    let single = keys.iter().map(|[left, right]| left.values.max(right.values)).fold(1.0, f64::max);
    let combined = |side: usize| {
        let most_rows = keys.iter().map(|key| key[side].rows).fold(1.0, f64::max);
        keys.iter().map(|key| key[side].values).product::<f64>().min(most_rows)
    };
    single.max(combined(0).min(combined(1)))
}

impl<'a> Estimator<'a> {
    pub fn new(environment: &'a Environment) -> Estimator<'a> {
        Estimator { environment, origins: HashMap::new(), shared_rows: HashMap::new() }
    }

    /// The domain of `expr` on an input of `rows` rows.
    pub fn domain(&mut self, expr: &Expr, rows: f64) -> KeyDomain {
        let mut of_column = |column: &Column| {
            let origin = self.origins.get_mut(&column.id)?;
            if let Origin::Stored(table, at) = origin {
                *origin = Origin::Known(KeyDomain { values: table.distinct_values(*at), rows: table.rows() as f64 });
            }
            if let Origin::Known(domain) = origin { Some(*domain) } else { None }
        };
        let known = if let [column] = expr.columns().as_slice() { of_column(column) } else { None };
        known.unwrap_or(KeyDomain { values: if expr.is_constant() { 1.0 } else { rows }, rows })
    }

    /// Sets the estimate of every node.
    pub fn annotate(&mut self, plan: &mut Plan) {
        for at in 0..plan.inputs.len() {
            self.annotate(&mut plan.inputs[at]);
            if let (Node::With { id, .. } | Node::Recursive { id, .. }, 0) = (&plan.node, at) {
                self.shared_rows.insert(*id, rows_of(&plan.inputs[0]));
            }
        }
        self.annotate_node(plan);
    }

    /// Sets the estimate of one node, whose inputs have theirs.
    pub fn annotate_node(&mut self, plan: &mut Plan) {
        let input = plan.inputs.first().map_or(1.0, rows_of);
        let rows = match &plan.node {
            Node::Scan(scan) => {
                self.note_origins(scan);
                plan.estimate.unwrap_or_else(|| self.scan_rows(scan))
            }
            Node::Values { rows, .. } => rows.len() as f64,
            Node::Filter(terms) => input * terms.iter().map(selectivity).product::<f64>(),
            Node::Join { kind, condition } => self.join_rows(kind, condition, &plan.inputs[0], &plan.inputs[1]),
            Node::Aggregate { keys, .. } => {
                let domains: Vec<KeyDomain> = keys.iter().map(|(_, expr)| self.domain(expr, input)).collect();
                self.origins
                    .extend(keys.iter().zip(&domains).map(|((column, _), domain)| (column.id, Origin::Known(*domain))));
                domains.iter().map(|domain| domain.values).product::<f64>().min(input)
            }
            Node::Unnest { array, .. } => input * self.array_length(array),
            Node::Limit { count, per, .. } if per.is_empty() => input.min(*count as f64),
            Node::Sort { keep: Some(keep), .. } => input.min(*keep as f64),
            Node::Union { .. } | Node::Recursive { .. } => plan.inputs.iter().map(rows_of).sum(),
            Node::With { .. } => rows_of(&plan.inputs[1]),
            Node::Read { id, .. } => self.shared_rows.get(id).copied().unwrap_or(1.0),
            _ => input,
        };
        plan.estimate = Some(rows.clamp(1.0, 1e30));
    }

    fn array_length(&self, array: &Expr) -> f64 {
        let bound =
            |at: usize| array.args.get(at).and_then(|bound| bound.as_literal()?.as_int()).map(|bound| bound as f64);
        match (array.as_literal(), array.as_call(), bound(0).zip(bound(1))) {
            (Some(literal), ..) => literal.items().len() as f64,
            (_, Some(("GENERATE_ARRAY" | "GENERATE_DATE_ARRAY", _)), Some((first, last))) => {
                ((last - first) / bound(2).unwrap_or(1.0)).abs().min(1e9) + 1.0
            }
            _ => ELEMENTS_PER_ARRAY,
        }
    }

    fn note_origins(&mut self, scan: &Scan) {
        let Some(shard) = scan.shards().first() else { return };
        for each in &scan.columns {
            if let Some(at) = each.position_in(&shard.table) {
                self.origins.entry(each.column.id).or_insert_with(|| Origin::Stored(shard.table.clone(), at));
            }
        }
    }

    fn scan_rows(&self, scan: &Scan) -> f64 {
        let rows = match &scan.source {
            Source::Tables(shards) => shards.iter().map(|shard| shard.table.rows() as f64).sum(),
            Source::External(source) => source.estimated_rows(),
        };
        let sampled = if scan.filters.is_empty() || rows < 1000.0 { None } else { self.sampled_selectivity(scan) };
        rows * sampled.unwrap_or_else(|| scan.filters.iter().map(selectivity).product())
    }

    fn sampled_selectivity(&self, scan: &Scan) -> Option<f64> {
        let table = &scan.shards().first()?.table;
        let filter = Expr::and(scan.filters.clone());
        let layout = filter.columns();
        let mut evaluator = Evaluator::new(&filter, &layout, self.environment).ok()?;
        let (mut tried, mut passed) = (0, 0);
        let chunks = table.chunks.iter().step_by(table.chunks.len().div_ceil(SAMPLED_CHUNKS).max(1));
        let per_chunk = SAMPLED_ROWS * SAMPLED_CHUNKS / chunks.len().max(1);
        for chunk in chunks {
            // An odd stride does not keep in step with data that repeats in round numbers.
            let rows: Vec<u32> = (0..chunk.rows as u32).step_by((chunk.rows / per_chunk) | 1).collect();
            let read = |column: &Column| {
                let source = scan.columns.iter().find(|each| each.column == *column)?;
                let at = source.position_in(table).filter(|at| table.columns[*at].ty == column.ty)?;
                Some(chunk.segments[at].loaded()?.read(&column.ty, &Rows::Picked(&rows), &source.shape))
            };
            let batch = Batch::new(rows.len(), layout.iter().map(read).collect::<Option<_>>()?);
            (tried, passed) = (tried + rows.len(), passed + evaluator.run(&batch).ok()?.true_rows().count_set_bits());
        }
        Some((passed as f64).max(0.5) / tried.max(1) as f64)
    }

    fn join_rows(&mut self, kind: &JoinKind, condition: &[Expr], left: &Plan, right: &Plan) -> f64 {
        let (keys, residual) = split_condition(condition, &left.output_set(), &right.output_set());
        let (left, right) = (rows_of(left), rows_of(right));
        let domains: Vec<[KeyDomain; 2]> =
            keys.iter().map(|key| [self.domain(&key.left, left), self.domain(&key.right, right)]).collect();
        let pairs = left * right / pairs_per_match(&domains) * residual.iter().map(selectivity).product::<f64>();
        match kind {
            JoinKind::Inner => pairs,
            JoinKind::Left => pairs.max(left),
            JoinKind::Right => pairs.max(right),
            JoinKind::Full => pairs.max(left).max(right),
            JoinKind::Semi => pairs.min(left),
            JoinKind::RightSemi => pairs.min(right),
            JoinKind::Anti => (left - pairs).max(left / 4.0),
            JoinKind::RightAnti => (right - pairs).max(right / 4.0),
            JoinKind::Mark { .. } => left,
        }
    }
}
