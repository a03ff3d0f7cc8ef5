//! A list of columns that can be searched by name, quickly even if there are thousands.

use crate::scope::Item;
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell};
use std::ops::{Deref, DerefMut};
use tabquery_columns::{Result, fail};
use tabquery_syntax::ast::Ident;

/// An index costs about as much as this many searches from end to end.
const SEARCHES_BEFORE_INDEX: usize = 32;

#[derive(Default)]
pub(crate) struct Items {
    list: Vec<Item>,
    /// Since the last change.
    searches: Cell<usize>,
    /// The positions of each name in lower case. Any change drops it.
    index: OnceCell<HashMap<String, Vec<usize>>>,
}

impl Items {
    /// The position of the only item called `name`.
    pub fn position_of(&self, name: &Ident) -> Result<Option<usize>> {
        let found: Vec<usize> = if self.searches.replace(self.searches.get() + 1) < SEARCHES_BEFORE_INDEX {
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
        Items { list, ..Items::default() }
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
        (self.searches, self.index) = Default::default();
        &mut self.list
    }
}
