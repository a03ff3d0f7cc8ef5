//! Follows columns back to the tables that store them, and tells from those tables' statistics how many rows and
//! keys a part of the plan has.

use hashbrown::HashMap;
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_binder::Trace;
use tabquery_columns::job::Task;
use tabquery_columns::{Result, Span, Value};
use tabquery_expressions::{Column, ColumnId, Expr};
use tabquery_plan::{Node, Plan, Scan, ScanColumn, SharedId, Source};
use tabquery_storage::{Chunk, Rows, Shape, Table};

const SAMPLED_CHUNKS: usize = 4;
const SAMPLED_ROWS: usize = 512;

/// A column of a scan.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub scan: &'a Scan,
    /// Where the query names the table.
    pub span: Span,
    pub field: &'a ScanColumn,
}

/// How rows spread over the values of a key.
#[derive(Clone, Copy)]
pub struct Spread {
    pub rows: f64,
    pub keys: f64,
}

impl Spread {
    pub fn rows_per_key(self) -> f64 {
        self.rows / self.keys.max(1.0)
    }

    /// Distinct values are estimated, and counted as all distinct from four fifths up.
    pub fn repeats(self) -> bool {
        self.rows_per_key() > 1.2
    }
}

/// How large a plan's result can be, going by its tables and not by its filters.
#[derive(Clone, Copy)]
pub struct Size {
    pub rows: f64,
    /// Whether it gains rows as its tables do.
    pub grows: bool,
}

#[derive(Default)]
pub struct Statistics<'a> {
    stored: HashMap<ColumnId, Stored<'a>>,
    /// The column that each is a plain copy of.
    copies: HashMap<ColumnId, &'a Column>,
    shared: HashMap<SharedId, (&'a Plan, Size)>,
    /// By table and column, since each takes a merge of sketches.
    spreads: RefCell<HashMap<(*const Table, usize), Spread>>,
}

impl<'a> Statistics<'a> {
    pub fn new(plan: &'a Plan, trace: &'a Trace) -> Statistics<'a> {
        let mut statistics = Statistics::default();
        statistics.index(plan);
        // The plan has only a copy of a subquery that follows GROUP BY.
        let scans = trace.tables.values().filter_map(|table| table.plan.as_ref());
        scans.filter(|plan| plan.inputs.is_empty()).for_each(|plan| statistics.index(plan));
        statistics
    }

    fn index(&mut self, plan: &'a Plan) {
        for (at, input) in plan.inputs.iter().enumerate() {
            self.index(input);
            if let (Node::With { id, .. }, 0) = (&plan.node, at) {
                self.shared.insert(*id, (input, self.size(input)));
            }
        }
        match &plan.node {
            Node::Scan(scan) => {
                for field in &scan.columns {
                    self.stored.insert(field.column.id, Stored { scan, span: plan.span.unwrap_or_default(), field });
                }
            }
            Node::Compute(columns) | Node::Aggregate { keys: columns, .. } => {
                for (column, value) in columns {
                    value.as_column().map(|source| self.copies.insert(column.id, source));
                }
            }
            Node::Read { columns, .. } => columns.iter().for_each(|(own, read)| _ = self.copies.insert(own.id, read)),
            _ => {}
        }
    }

    /// The column that this one is a copy of, through any number of steps.
    pub fn root(&self, column: &Column) -> ColumnId {
        let mut id = column.id;
        while let Some(source) = self.copies.get(&id) {
            id = source.id;
        }
        id
    }

    pub fn origin(&self, column: &Column) -> Option<Stored<'a>> {
        self.stored.get(&self.root(column)).copied()
    }

    /// How the rows of its table where `column` is not NULL spread over its values.
    pub fn spread_of(&self, column: &Column) -> Option<Spread> {
        let (table, at) = self.origin(column)?.place().filter(|(table, _)| table.rows() > 0)?;
        let measure = || {
            let nulls: usize = table.chunks.iter().map(|chunk| chunk.segments[at].stats.nulls).sum();
            let rows = table.rows() as f64 - nulls as f64;
            Spread { rows, keys: table.distinct_values(at).min(rows.max(1.0)) }
        };
        Some(*self.spreads.borrow_mut().entry((Rc::as_ptr(table), at)).or_insert_with(measure))
    }

    /// The first node at or below `plan` that does more than pick, order, name or compute columns of rows.
    pub fn source_of<'p>(&self, mut plan: &'p Plan, filters: &mut Vec<&'p Expr>) -> &'p Plan
    where
        'a: 'p,
    {
        loop {
            plan = match &plan.node {
                Node::Filter(terms) => {
                    filters.extend(terms);
                    &plan.inputs[0]
                }
                Node::Compute(_) | Node::Sort { .. } => &plan.inputs[0],
                Node::With { .. } => &plan.inputs[1],
                Node::Read { id, .. } if let Some((definition, _)) = self.shared.get(id) => definition,
                _ => return plan,
            };
        }
    }

    pub fn size(&self, plan: &Plan) -> Size {
        let bounded = |rows: f64| Size { rows, grows: false };
        let inputs: Vec<Size> = plan.inputs.iter().map(|input| self.size(input)).collect();
        let grows = inputs.iter().any(|input| input.grows);
        match &plan.node {
            Node::Scan(Scan { source: Source::External(source), .. }) => {
                Size { rows: source.estimated_rows(), grows: true }
            }
            Node::Scan(scan) => {
                Size { rows: scan.shards().iter().map(|shard| shard.table.rows() as f64).sum(), grows: true }
            }
            Node::Values { rows, .. } => bounded(rows.len() as f64),
            Node::Read { id, .. } => self.shared.get(id).map_or(bounded(1.0), |(_, size)| *size),
            Node::Limit { count, .. } => bounded(inputs[0].rows.min(*count as f64)),
            Node::Aggregate { keys, .. } if keys.is_empty() => bounded(1.0),
            Node::Aggregate { keys, .. } => {
                let values = |column: &Column| self.spread_of(column).map(|spread| spread.keys);
                let used = keys.iter().flat_map(|(_, key)| key.columns());
                let groups: f64 = used.map(|column| values(&column).unwrap_or(inputs[0].rows)).product();
                Size { rows: groups.min(inputs[0].rows), grows }
            }
            Node::With { .. } => inputs[1],
            Node::Union { .. } => Size { rows: inputs.iter().map(|input| input.rows).sum(), grows },
            Node::Join { .. } => Size { rows: inputs[0].rows.max(inputs[1].rows), grows },
            _ => inputs.first().copied().unwrap_or(bounded(1.0)),
        }
    }

    /// How the rows of `plan` spread over `columns`, if they are those of one table. Where it cannot tell how
    /// columns depend on each other, it errs towards more keys.
    pub fn spread(&self, plan: &Plan, mut columns: Vec<Column>) -> Option<Spread> {
        let mut filters = Vec::new();
        let Node::Scan(_) = self.source_of(plan, &mut filters).node else { return None };
        columns.extend(filters.into_iter().filter_map(pinned_column).cloned());
        let mut whole = Spread { rows: f64::INFINITY, keys: 1.0 };
        let mut seen = Vec::new();
        for column in &columns {
            if !seen.contains(&self.root(column)) {
                seen.push(self.root(column));
                let own = self.spread_of(column)?;
                whole = Spread { rows: whole.rows.min(own.rows), keys: whole.keys * own.keys };
            }
        }
        whole.rows.is_finite().then_some(Spread { keys: whole.keys.min(whole.rows), ..whole })
    }
}

/// The column that `term` allows only one value of. It then narrows a join as a key does.
pub fn pinned_column(term: &Expr) -> Option<&Column> {
    match term.as_call() {
        Some(("=", [column, other] | [other, column]))
            if column.as_column().is_some() && other.as_column().is_none() =>
        {
            column.as_column()
        }
        Some(("IS NULL" | "IS TRUE" | "IS FALSE" | "NOT", [column])) => column.as_column(),
        _ => term.as_column(),
    }
}

impl<'a> Stored<'a> {
    /// The table and the column's position in it. The largest of a wildcard's tables stands for them all.
    pub fn place(&self) -> Option<(&'a Rc<Table>, usize)> {
        let table = &self.scan.shards().iter().max_by_key(|shard| shard.table.rows())?.table;
        Some((table, self.field.position_in(table).filter(|at| table.columns[*at].ty == self.field.column.ty)?))
    }

    /// Whether both are the same column of the same table, from any scan.
    pub fn is(&self, other: &Stored) -> bool {
        self.scan.name == other.scan.name && self.field.field == other.field.field
    }

    pub fn bytes(&self) -> u64 {
        let of_table = |table: &Table| Some(table.column_bytes(self.field.position_in(table)?, &Shape::Whole));
        self.scan.shards().iter().filter_map(|shard| of_table(&shard.table)).sum()
    }

    fn sampled_chunks(table: &Table) -> impl Iterator<Item = &Rc<Chunk>> {
        table.chunks.iter().step_by(table.chunks.len().div_ceil(SAMPLED_CHUNKS).max(1))
    }

    /// Brings what [`Stored::commonest`] reads into memory.
    pub async fn load_sample(&self, task: &Task) -> Result<()> {
        let Some((table, at)) = self.place() else { return Ok(()) };
        for chunk in Stored::sampled_chunks(table) {
            chunk.segments[at].load(task).await?;
        }
        Ok(())
    }

    /// The value that more than a fifth of a sample has, if there is one, and its share.
    pub fn commonest(&self) -> Option<(Value, f64)> {
        let (table, at) = self.place()?;
        let total: usize = Stored::sampled_chunks(table).map(|chunk| chunk.rows).sum();
        let mut sample = Vec::new();
        for chunk in Stored::sampled_chunks(table) {
            // Steps of the golden ratio do not keep time with data that repeats.
            let wanted = (SAMPLED_ROWS * chunk.rows.min(1 << 20)).div_ceil(total);
            let mut rows: Vec<u32> = match total <= SAMPLED_ROWS {
                true => (0..chunk.rows as u32).collect(),
                false => {
                    (0..wanted).map(|at| ((at as f64 * 0.618_033_988_75).fract() * chunk.rows as f64) as u32).collect()
                }
            };
            rows.sort_unstable();
            rows.dedup();
            let values = chunk.segments[at].loaded()?.read(&table.columns[at].ty, &Rows::Picked(&rows), &Shape::Whole);
            sample.extend(values.values());
        }
        let count = |value: &Value| sample.iter().filter(|other| *other == value).count();
        let heaviest = frequent(&sample).into_iter().max_by_key(|value| count(value))?;
        Some((heaviest.clone(), count(heaviest) as f64 / sample.len() as f64)).filter(|(_, share)| *share > 0.2)
    }
}

/// At most four values, among which is any that makes up more than a fifth of `sample`, by Misra and Gries's method.
fn frequent(sample: &[Value]) -> Vec<&Value> {
    let mut counters: Vec<(&Value, usize)> = Vec::new();
    for value in sample {
        match counters.iter().position(|(known, _)| *known == value) {
            Some(at) => counters[at].1 += 1,
            None if counters.len() < 4 => counters.push((value, 1)),
            None => counters.retain_mut(|(_, count)| {
                *count -= 1;
                *count > 0
            }),
        }
    }
    counters.into_iter().map(|(value, _)| value).collect()
}
