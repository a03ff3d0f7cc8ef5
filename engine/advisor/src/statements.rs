//! Finds the queries in a statement.

use std::borrow::Cow;
use tabquery_syntax::ast::{self, InsertSource, Query, Statement, StatementKind, TableSource};

/// Each with the statement that it is directly part of.
pub fn queries_of(statement: &Statement) -> Vec<(&Statement, Cow<'_, Query>)> {
    let (mut open, mut found) = (vec![statement], Vec::new());
    while let Some(statement) = open.pop() {
        found.extend(own_query(statement).map(|query| (statement, query)));
        open.extend(statement.nested());
    }
    found
}

fn own_query(statement: &Statement) -> Option<Cow<'_, Query>> {
    Some(Cow::Borrowed(match &statement.kind {
        StatementKind::Query(query) | StatementKind::ExportData { query, .. } => query,
        StatementKind::CreateView(view) => &view.query,
        StatementKind::CreateTable(table) => match &table.source {
            TableSource::Query(query) | TableSource::Like { query: Some(query), .. } => query,
            _ => return None,
        },
        StatementKind::Insert(insert) => match &insert.source {
            InsertSource::Query(query) => query,
            InsertSource::Values(_) => return None,
        },
        StatementKind::Delete(delete) => return Some(Cow::Owned(search(&delete.target, &delete.filter))),
        StatementKind::Update(update) if update.from.is_none() => {
            return Some(Cow::Owned(search(&update.target, &update.filter)));
        }
        StatementKind::Merge(merge) => match &merge.source.kind {
            ast::TableKind::Subquery(query) => query,
            _ => return None,
        },
        _ => return None,
    }))
}

/// `FROM target |> WHERE filter`, which finds the rows that an UPDATE or DELETE changes.
fn search(target: &ast::Target, filter: &ast::Expr) -> Query {
    let kind = ast::TableKind::Named { path: target.path.clone(), offset: None, system_time: None };
    let table = ast::Table { kind, alias: target.alias.clone(), span: target.path.span };
    let pipes = vec![ast::Pipe { kind: ast::PipeKind::Where(filter.clone()), span: filter.span }];
    Query { pipes, ..Query::of(ast::QueryBody::From(Box::new(table)), target.path.span.to(filter.span)) }
}
