//! Which leaves of a nested column are used. Only those are read and billed.

use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Whole,
    /// Some children, by position; an array's only child is its elements. With none, only the lengths
    /// and NULLs are used.
    Parts(BTreeMap<usize, Shape>),
}

impl Shape {
    pub const OUTLINE: Shape = Shape::Parts(BTreeMap::new());

    /// The shape that uses `inner` of one child and nothing of the others.
    pub fn within(child: usize, inner: Shape) -> Shape {
        Shape::Parts(BTreeMap::from([(child, inner)]))
    }

    pub fn child(&self, child: usize) -> Option<&Shape> {
        match self {
            Shape::Whole => Some(self),
            Shape::Parts(parts) => parts.get(&child),
        }
    }

    /// Also uses what `other` does.
    pub fn add(&mut self, other: &Shape) {
        match (&mut *self, other) {
            (Shape::Parts(ours), Shape::Parts(theirs)) => {
                theirs.iter().for_each(|(child, inner)| ours.entry(*child).or_insert(Shape::OUTLINE).add(inner));
            }
            _ => *self = Shape::Whole,
        }
    }
}
