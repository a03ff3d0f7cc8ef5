//! Keeps what a kernel has compiled from text (patterns, formats, zones, paths) between batches.

use hashbrown::HashMap;
use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use tabquery_columns::Result;

pub type Compiled = Result<Rc<dyn Any>>;

/// Enough for a column of time zones or formats; bounds the memory of a column of patterns.
const CAPACITY: usize = 64;

/// For each argument, its compiled values by their text.
#[derive(Default)]
pub struct Memo(RefCell<Vec<HashMap<Vec<u8>, Compiled>>>);

impl Memo {
    pub fn get(&self, argument: usize, text: &[u8], compile: &dyn Fn(&[u8]) -> Compiled) -> Compiled {
        let mut all = self.0.borrow_mut();
        if all.len() <= argument {
            all.resize_with(argument + 1, HashMap::new);
        }
        let known = &mut all[argument];
        if let Some(compiled) = known.get(text) {
            return compiled.clone();
        }
        if known.len() == CAPACITY {
            known.clear();
        }
        known.entry(text.to_vec()).or_insert(compile(text)).clone()
    }

    /// The compiled form of an argument, which has to be compiled to the same type every time.
    pub fn compiled<T: 'static>(&self, argument: usize, text: &[u8], compile: fn(&[u8]) -> Result<T>) -> Result<Rc<T>> {
        Ok(typed(self.get(argument, text, &|text| Ok(Rc::new(compile(text)?)))?))
    }
}

#[inline]
pub fn typed<T: 'static>(compiled: Rc<dyn Any>) -> Rc<T> {
    compiled.downcast().unwrap_or_else(|_| unreachable!("an argument has one compiled form"))
}
