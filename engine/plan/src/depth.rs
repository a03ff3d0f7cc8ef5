//! How deep a plan may be. Every pass and the executor recurse once for each node and each level of an expression,
//! and what runs out first is the JavaScript engine's own stack: about 500 KB in a Chromium worker.

use crate::{Node, Plan, SharedId};
use hashbrown::HashMap;
use tabquery_columns::{Error, Result};
use tabquery_expressions::Expr;

/// A level takes up to 800 bytes of that stack.
pub const MAX_DEPTH: usize = 500;

pub fn too_complex() -> Error {
    Error::exceeded("Not enough resources for query planning - too many subqueries or query is too complex")
}

/// A block, branch or loop of a script takes as much stack as this many levels.
const BLOCK_LEVELS: usize = 2;

#[derive(Default)]
pub struct Depths {
    /// The depth of each CTE's definition, since it may run in the place of any `Read`.
    shared: HashMap<SharedId, usize>,
    blocks: usize,
}

impl Depths {
    /// For a statement that has `blocks` of a script around it.
    pub fn within(blocks: usize) -> Depths {
        Depths { blocks, ..Depths::default() }
    }

    pub fn check(&mut self, plan: &Plan) -> Result<()> {
        if BLOCK_LEVELS * self.blocks + self.of(plan) > MAX_DEPTH { Err(too_complex()) } else { Ok(()) }
    }

    pub fn share(&mut self, id: SharedId, definition: &Plan) {
        let depth = self.of(definition);
        self.shared.insert(id, depth);
    }

    fn of(&mut self, plan: &Plan) -> usize {
        let mut deepest = plan.node.exprs().into_iter().map(of_expr).max().unwrap_or(0);
        for (at, input) in plan.inputs.iter().enumerate() {
            let depth = self.of(input);
            if let (Node::With { id, .. }, 0) = (&plan.node, at) {
                self.shared.insert(*id, depth);
            }
            deepest = deepest.max(depth);
        }
        match &plan.node {
            Node::Read { id, .. } => 1 + self.shared.get(id).unwrap_or(&0),
            // It becomes a join and the nodes around that.
            Node::Apply(_) => 2 + deepest,
            _ => 1 + deepest,
        }
    }
}

fn of_expr(expr: &Expr) -> usize {
    let mut deepest = 0;
    for arg in &expr.args {
        deepest = deepest.max(1 + of_expr(arg));
    }
    deepest
}
