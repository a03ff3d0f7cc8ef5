//! A list of columns that can be searched by name, quickly even if there are thousands.

use crate::scope::Item;
use hashbrown::HashMap;
use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};
use tabquery_columns::{Result, fail};
use tabquery_syntax::ast::Ident;

/// A shorter list is searched from end to end.
const LEAST_INDEXED: usize = 64;

#[derive(Default)]
pub(crate) struct Items {
    list: Vec<Item>,
    /// The positions of each name in lower case. Made by the first search, and dropped by any change.
    index: OnceCell<HashMap<String, Vec<usize>>>,
}

impl Items {
    /// The position of the only item called `name`.
    pub fn position_of(&self, name: &Ident) -> Result<Option<usize>> {
        let found: Vec<usize> = if self.len() < LEAST_INDEXED {
            (0..self.len()).filter(|at| self[*at].is(&name.name)).collect()
        } else {
            let index = self.index.get_or_init(|| {
                let mut index: HashMap<String, Vec<usize>> = HashMap::new();
                self.iter().zip(0..).for_each(|(item, at)| index.entry(item.name.to_lowercase()).or_default().push(at));
                index
            });
            index.get(&name.name.to_lowercase()).cloned().unwrap_or_default()
        };
        if found.len() > 1 {
            fail!(at name.span, "Column name {name} is ambiguous");
        }
        Ok(found.first().copied())
    }
}

impl From<Vec<Item>> for Items {
    fn from(list: Vec<Item>) -> Items {
        Items { list, index: OnceCell::new() }
    }
}

impl Clone for Items {
    fn clone(&self) -> Items {
        self.list.clone().into()
    }
}

impl Deref for Items {
    type Target = Vec<Item>;

    fn deref(&self) -> &Vec<Item> {
        &self.list
    }
}

impl DerefMut for Items {
    fn deref_mut(&mut self) -> &mut Vec<Item> {
        self.index.take();
        &mut self.list
    }
}
