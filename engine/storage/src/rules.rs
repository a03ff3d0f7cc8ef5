//! What a column's definition asks of its values besides their type: NOT NULL, and the limits of `STRING(10)` or
//! `NUMERIC(5, 2)`, at any depth.

use crate::ColumnSchema;
use serde::{Deserialize, Serialize};
use tabquery_columns::{Error, Result, Type, Value, Vector, fail, i256};
use tabquery_functions::text::literal;

/// Follows the shape of a type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// The numbers in brackets after the type's name.
    pub parameters: Vec<u64>,
    pub rounds_half_even: bool,
    /// Of a nested field. A column has its own.
    pub required: bool,
    pub description: Option<String>,
    /// One for each field of a struct, or for an array's elements. It may be left short.
    pub children: Vec<Rules>,
}

static NONE: Rules =
    Rules { parameters: Vec::new(), rounds_half_even: false, required: false, description: None, children: Vec::new() };

impl Rules {
    pub fn child(&self, at: usize) -> &Rules {
        self.children.get(at).unwrap_or(&NONE)
    }

    pub fn is_empty(&self) -> bool {
        *self == NONE
    }

    fn constrains(&self) -> bool {
        self.required || !self.parameters.is_empty() || self.children.iter().any(Rules::constrains)
    }

    /// The value as it is kept in `name`, which may be rounded.
    pub fn apply(&self, name: &str, ty: &Type, value: Value) -> Result<Value> {
        let limit = self.parameters.first().copied().unwrap_or(u64::MAX);
        Ok(match (&value, ty) {
            (Value::Null, _) if self.required => fail!("Required field {name} cannot be null"),
            _ if !self.constrains() => value,
            (Value::Array(items), Type::Array(element)) => Value::Array(
                items.iter().map(|item| self.child(0).apply(name, element, item.clone())).collect::<Result<_>>()?,
            ),
            (Value::Struct(items), Type::Struct(fields)) => {
                let each = items.iter().zip(fields.iter()).enumerate().map(|(at, (item, field))| {
                    self.child(at).apply(&format!("{name}.{}", field.name), &field.ty, item.clone())
                });
                Value::Struct(each.collect::<Result<_>>()?)
            }
            _ if self.parameters.is_empty() => value,
            (Value::Bytes(bytes), _) => {
                let length =
                    value.as_str().filter(|_| *ty == Type::String).map_or(bytes.len(), |text| text.chars().count());
                if length as u64 > limit {
                    fail!(
                        "Field {name}: {ty}({limit}) has maximum length {limit} but got a value with length {length}"
                    );
                }
                value
            }
            (Value::Numeric(units), _) => {
                let rounded = self.round(i256::from_i128(*units), 9).and_then(i256::to_i128);
                rounded.ok_or_else(|| self.out_of_range(name, ty, &value))?.into()
            }
            (Value::BigNumeric(units), _) => {
                self.round(*units, 38).ok_or_else(|| self.out_of_range(name, ty, &value))?.into()
            }
            _ => value,
        })
    }

    fn precision_and_scale(&self) -> (u32, u32) {
        let parameter = |at: usize| self.parameters.get(at).map_or(0, |number| *number as u32);
        (parameter(0), parameter(1))
    }

    /// `units` has `places` decimal places. `None` if the result has too many digits.
    fn round(&self, units: i256, places: u32) -> Option<i256> {
        let ((precision, scale), [two, ten]) = (self.precision_and_scale(), [2, 10].map(i256::from_i128));
        let (step, size) = (ten.checked_pow(places.checked_sub(scale)?)?, units.checked_abs()?);
        let (whole, twice_rest) = (size / step, size % step * two);
        let stays_even = self.rounds_half_even && whole % two == i256::ZERO;
        let whole = if twice_rest > step || (twice_rest == step && !stays_even) { whole + i256::ONE } else { whole };
        (whole < ten.checked_pow(precision)?).then(|| whole.checked_mul(step * units.signum()))?
    }

    fn out_of_range(&self, name: &str, ty: &Type, value: &Value) -> Error {
        let ((precision, scale), value) = (self.precision_and_scale(), literal(ty, value));
        Error::query(format!(
            "Field {name}: {ty}({precision}, {scale}) has precision {precision} and scale {scale} but got a value \
             that is out of range: {value}"
        ))
    }
}

impl ColumnSchema {
    /// The values as this column stores them. Raises their deferred errors.
    pub(crate) fn admit(&self, values: &Vector) -> Result<Vector> {
        values.check()?;
        if self.required && values.logical_nulls().is_some_and(|nulls| nulls.null_count() > 0) {
            fail!("Required field {} cannot be null", self.name);
        }
        values.check_array_elements(&self.ty, &self.name)?;
        if !self.rules.constrains() {
            return Ok(values.clone());
        }
        let kept = values.values().map(|value| self.rules.apply(&self.name, &self.ty, value));
        Ok(Vector::from_values(&self.ty, &kept.collect::<Result<Vec<_>>>()?))
    }
}
