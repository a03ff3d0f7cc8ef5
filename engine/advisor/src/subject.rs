//! What a rule looks at: a query as it was written and as it was bound, or a routine's definition.

use crate::block::Block;
use crate::outline::{Outline, Place};
use crate::statistics::{Statistics, Stored};
use crate::text::{Text, encloses};
use hashbrown::HashMap;
use std::cell::OnceCell;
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
    billed: OnceCell<Option<Query>>,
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
        let (blocks, billed) = Default::default();
        let mut subject =
            Subject { text, statement, query, bound, trace, environment, outline, statistics, blocks, names, billed };
        subject.blocks = subject.outline.queries.iter().filter_map(|(query, _)| Block::new(&subject, query)).collect();
        subject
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

    /// Whether any of it reads a table, and so can be large.
    pub fn reads_tables(&self) -> bool {
        self.bound.plan.any(&|node| matches!(node, Node::Scan(_)))
    }

    /// Whether rows that arrive in another order could give another result.
    pub fn depends_on_order(&self) -> bool {
        self.bound.plan.any(&|node| match node {
            Node::Limit { .. } | Node::Window { .. } => true,
            Node::Aggregate { calls, .. } => calls.iter().any(|call| {
                call.function.sees_order()
                    || call.function.name().ends_with("_BY")
                    || call.function.name().starts_with("APPROX")
            }),
            _ => false,
        })
    }

    /// Each use of the `scan` at `span` as billing sees it: with the filters that reach it and only the columns used.
    pub fn billed_scans(&self, span: Span, scan: &Scan) -> Vec<&Scan> {
        let billed = self.billed.get_or_init(|| tabquery_optimizer::as_billed(self.bound, self.environment).ok());
        let mut scans = Vec::new();
        if let Some(billed) = billed {
            billed.plan.visit(&mut |plan| match &plan.node {
                Node::Scan(found) if plan.span == Some(span) && found.name == scan.name => scans.push(found),
                _ => {}
            });
        }
        scans
    }

    pub fn place_of(&self, query: &ast::Query) -> Place {
        self.outline
            .queries
            .iter()
            .find(|(known, _)| std::ptr::eq(*known, query))
            .map_or(Place::Inner, |(_, place)| *place)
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
