//! Loops over fixed-width values with no branch for NULLs or errors, so that they vectorize.
//!
//! They also compute the slots of NULL rows, which hold anything, so their functions must not panic.
//! A checked function gives a value and a word that is negative if the value may be wrong. One such
//! word sends the whole batch to a careful fallback, which finds the rows at fault.

use super::{Answer, Call, Row};
use tabquery_columns::{Error, Native, Result, Vector};

/// A fixed-width argument.
pub enum Operand<T> {
    Constant(T),
    Flat(Vector),
}

impl Call<'_> {
    pub fn operand<T: Native>(&self, index: usize) -> Operand<T> {
        match self.args[index].as_constant() {
            Some(single) => Operand::Constant(single.natives()[0]),
            None => Operand::Flat(self.args[index].flatten()),
        }
    }

    /// Maps the first argument. Any others must be constants that the function has read.
    #[inline]
    pub fn map<A: Native, R: Native>(&self, function: impl Fn(A) -> R) -> Result<Vector> {
        let input = self.args[0].flatten();
        Ok(Vector::from_natives(input.natives().iter().map(|value| function(*value)).collect(), self.nulls()))
    }

    /// [`Self::map`] with a checked function; `None` if the fallback is needed.
    #[inline]
    pub fn map_checked<A: Native, R: Native>(&self, function: impl Fn(A) -> (R, i64)) -> Option<Vector> {
        let input = self.args[0].flatten();
        checked(input.natives().iter().map(|value| function(*value))).map(|all| Vector::from_natives(all, self.nulls()))
    }

    /// [`Self::map`] with a function that gives `None` where `failure` applies.
    #[inline]
    pub fn map_or_fail<A: Native, R: Native + Answer>(
        &self,
        function: impl Fn(A) -> Option<R>,
        failure: impl Fn(&Row) -> Error,
    ) -> Result<Vector> {
        let careful = || self.rows(|row| function(row.native(0)).ok_or_else(|| failure(row)));
        self.map_checked(|value| doubted(function(value))).map_or_else(careful, Ok)
    }

    /// Maps the first two arguments.
    #[inline]
    pub fn zip<A: Native, R: Native>(&self, function: impl Fn(A, A) -> R) -> Result<Vector> {
        let zipped = self.zip_checked(|left, right| (function(left, right), 0));
        zipped.ok_or_else(|| Error::internal("an unchecked value was doubted"))
    }

    /// Maps the first two arguments with a checked function; `None` if the fallback is needed.
    #[inline]
    pub fn zip_checked<A: Native, R: Native>(&self, function: impl Fn(A, A) -> (R, i64)) -> Option<Vector> {
        let values = match self.operand::<A>(1) {
            Operand::Constant(right) => return self.map_checked(|left| function(left, right)),
            Operand::Flat(right) => {
                let rights = right.natives::<A>().iter();
                match self.operand::<A>(0) {
                    Operand::Constant(left) => checked(rights.map(|right| function(left, *right))),
                    Operand::Flat(left) => checked(left.natives().iter().zip(rights).map(|(a, b)| function(*a, *b))),
                }
            }
        };
        values.map(|values| Vector::from_natives(values, self.nulls()))
    }
}

#[inline(always)]
fn checked<R>(results: impl Iterator<Item = (R, i64)>) -> Option<Vec<R>> {
    let mut doubt = 0;
    let values = results.map(|(value, word)| {
        doubt |= word;
        value
    });
    let values = values.collect();
    (doubt >= 0).then_some(values)
}

/// The result of a checked function, where `None` is to be doubted.
#[inline(always)]
pub fn doubted<T: Default>(value: Option<T>) -> (T, i64) {
    let word = -i64::from(value.is_none());
    (value.unwrap_or_default(), word)
}
