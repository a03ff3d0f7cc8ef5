//! What a rule looks at: a query as it was written and as it was bound, or a routine's definition.

use crate::block::Block;
use crate::outline::Outline;
use crate::statistics::{Statistics, Stored};
use crate::text::{Text, encloses};
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell};
use tabquery_binder::{Context, Trace};
use tabquery_columns::Span;
use tabquery_expressions::{Column, Expr};
use tabquery_functions::Environment;
use tabquery_plan::{Node, Query, Scan, SharedId};
use tabquery_storage::DatasetName;
use tabquery_syntax::ast;

pub struct Definition<'a> {
    pub text: &'a Text<'a>,
    pub routine: &'a ast::CreateRoutine,
    /// Of the whole statement.
    pub span: Span,
    pub context: &'a dyn Context,
    pub dataset: &'a DatasetName,
}

pub struct Subject<'a> {
    pub text: &'a Text<'a>,
    pub statement: &'a ast::Statement,
    pub query: &'a ast::Query,
    pub bound: &'a Query,
    pub trace: &'a Trace,
    pub environment: &'a Environment,
    pub outline: Outline<'a>,
    pub statistics: Statistics<'a>,
    pub blocks: Vec<Block<'a>>,
    /// What each name in an expression means, by where it starts.
    names: HashMap<u32, &'a Expr>,
    billed: OnceCell<HashMap<Span, Vec<Scan>>>,
    /// Whether any of it reads a table, and so can be large.
    pub reads_tables: bool,
    /// Whether rows that arrive in another order could give another result.
    pub depends_on_order: bool,
    /// How many more findings the rule that is running may have.
    pub room: Cell<usize>,
}

impl<'a> Subject<'a> {
    pub fn new(
        text: &'a Text<'a>,
        statement: &'a ast::Statement,
        query: &'a ast::Query,
        bound: &'a Query,
        trace: &'a Trace,
        environment: &'a Environment,
    ) -> Subject<'a> {
        let outline = Outline::of(query);
        let paths = outline.exprs.iter().filter(|(expr, _)| matches!(expr.kind, ast::ExprKind::Path(_)));
        let names = paths.filter_map(|(path, _)| Some((path.span.start, trace.exprs.get(&path.span)?))).collect();
        let statistics = Statistics::new(&bound.plan, trace);
        let (blocks, billed, room) = Default::default();
        let (reads_tables, depends_on_order) =
            (bound.plan.any(&|node| matches!(node, Node::Scan(_))), bound.plan.any(&sees_order));
        let mut subject = Subject {
            text,
            statement,
            query,
            bound,
            trace,
            environment,
            outline,
            statistics,
            blocks,
            names,
            billed,
            reads_tables,
            depends_on_order,
            room,
        };
        subject.blocks =
            subject.outline.queries.iter().filter_map(|(query, place)| Block::new(&subject, query, *place)).collect();
        subject
    }

    /// The `candidates` for findings, for as long as there is room for more.
    pub fn search<T>(&self, candidates: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        candidates.into_iter().take_while(|_| self.room.get() > 0)
    }

    /// What `expr` was bound to, before any coercion.
    pub fn meaning(&self, expr: &ast::Expr) -> Option<&'a Expr> {
        self.trace.exprs.get(&expr.span)
    }

    pub fn column(&self, expr: &ast::Expr) -> Option<&'a Column> {
        self.meaning(expr)?.as_column()
    }

    /// The stored column that `expr` is a plain copy of.
    pub fn stored(&self, expr: &ast::Expr) -> Option<Stored<'a>> {
        self.statistics.origin(self.column(expr)?)
    }

    /// The column of each name within `span`, subqueries included, and where that name starts.
    pub fn mentions(&self, span: Span) -> Vec<(Span, Column)> {
        let mut found = Vec::new();
        for token in self.text.tokens_in(span) {
            if let Some(meaning) = self.names.get(&token.start) {
                meaning.for_each_column(&mut |column| found.push((*token, column.clone())));
            }
        }
        found
    }

    /// Whether its rows go to the user, and not into a table or a view.
    pub fn is_shown(&self) -> bool {
        matches!(self.statement.kind, ast::StatementKind::Query(_))
    }

    /// Each use of the `scan` at `span` as billing sees it: with the filters that reach it and only the columns used.
    pub fn billed_scans(&self, span: Span, scan: &Scan) -> Vec<&Scan> {
        let by_span = || {
            let mut scans: HashMap<Span, Vec<Scan>> = HashMap::new();
            for billed in tabquery_optimizer::as_billed(self.bound, self.environment).iter() {
                billed.plan.visit(&mut |plan| {
                    if let (Some(span), Node::Scan(scan)) = (plan.span, &plan.node) {
                        scans.entry(span).or_default().push(scan.clone());
                    }
                });
            }
            scans
        };
        self.billed
            .get_or_init(by_span)
            .get(&span)
            .into_iter()
            .flatten()
            .filter(|found| found.name == scan.name)
            .collect()
    }

    pub fn block_of(&self, query: &ast::Query) -> Option<&Block<'a>> {
        self.blocks.iter().find(|block| std::ptr::eq(block.query, query))
    }

    pub fn ctes(&self) -> impl Iterator<Item = &'a ast::Cte> {
        self.outline.queries.iter().flat_map(|(query, _)| &query.with).flat_map(|with| &with.tables)
    }

    /// How often the WITH query `id` is read.
    pub fn reads_of(&self, id: SharedId) -> usize {
        let mut reads = 0;
        self.bound
            .plan
            .visit(&mut |plan| reads += usize::from(matches!(plan.node, Node::Read { id: read, .. } if read == id)));
        reads
    }

    /// Whether `expr` is part of a WHERE or an ON, where no other clause has to repeat its spelling.
    pub fn is_in_condition(&self, expr: &ast::Expr) -> bool {
        let innermost = self.blocks.iter().rfind(|block| encloses(block.query.span, expr.span));
        innermost.is_some_and(|block| block.terms.iter().any(|term| encloses(term.written.span, expr.span)))
    }
}

fn sees_order(node: &Node) -> bool {
    let breaks_ties = |name: &str| name.ends_with("_BY") || name.starts_with("APPROX");
    match node {
        Node::Limit { .. } | Node::Window { .. } => true,
        Node::Aggregate { calls, .. } => {
            calls.iter().any(|call| call.function.sees_order() || breaks_ties(call.function.name()))
        }
        _ => false,
    }
}
