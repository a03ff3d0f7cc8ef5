//! GoogleSQL syntax: text goes in, a tree with exact source ranges comes out.

pub mod ast;
