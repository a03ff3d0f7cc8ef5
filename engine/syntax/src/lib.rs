//! GoogleSQL syntax: text goes in, a tree with exact source ranges comes out. Start at [`parse_script`].
//!
//! `sqlparser` finds the tokens and the grammar here arranges them. Names and types mean nothing yet.
//!
//! Invariant: no `sqlparser` type leaves this crate.

pub mod ast;
mod keywords;
mod literals;
mod parser;
#[cfg(test)]
mod tests;
mod tokens;

pub use keywords::quote_identifier;
use parser::Parser;
use tabquery_columns::{Result, Span};

/// The longest text that is parsed, in bytes.
pub const MAX_SQL_BYTES: usize = 4 << 20;

/// How deep a tree may be. A link in a chain such as `a + b + …` counts 1, and a level of nesting [`NESTING_COST`].
/// Chains of AND, OR and set operations are flat lists and count nothing.
pub const MAX_DEPTH: usize = 1080;
pub const NESTING_COST: usize = 4;

/// Parses any number of statements, separated by semicolons.
pub fn parse_script(sql: &str) -> Result<Vec<ast::Statement>> {
    parse_script_at(sql, 0)
}

/// For a text that is parsed in the midst of other work, whose `depth` it shares the stack with.
pub fn parse_script_at(sql: &str, depth: usize) -> Result<Vec<ast::Statement>> {
    Parser::whole(sql, depth, Parser::script)
}

/// Where each token is. Only white space and comments lie between them.
pub fn token_spans(sql: &str) -> Result<Vec<Span>> {
    Ok(tokens::tokenize(sql)?.iter().filter(|token| token.kind != tokens::Kind::End).map(|token| token.span).collect())
}

pub fn parse_query(sql: &str, depth: usize) -> Result<ast::Query> {
    Parser::whole(sql, depth, Parser::query)
}

pub fn parse_expression(sql: &str, depth: usize) -> Result<ast::Expr> {
    Parser::whole(sql, depth, Parser::expression)
}

pub fn parse_type(sql: &str) -> Result<ast::TypeName> {
    Parser::whole(sql, 0, Parser::type_name)
}
