//! `OPTIONS (…)` lists. A statement takes the options that it knows, and any that is left is an error.

use crate::session::Session;
use tabquery_columns::{Error, Result, Span, Type, Value, fail};
use tabquery_functions::Zone;
use tabquery_functions::text::{literal, parse_value};
use tabquery_storage::Options;
use tabquery_syntax::ast::{ExprKind, OptionEntry};

/// Options that only describe an object, and their types.
pub const DESCRIPTIVE: [(&str, Expected); 3] =
    [("description", Expected::Text), ("friendly_name", Expected::Text), ("labels", Expected::Labels)];

#[derive(Clone, Copy)]
pub enum Expected {
    Text,
    Texts,
    Flag,
    Count,
    /// More than 0, and maybe not whole.
    Amount,
    Moment,
    Period,
    Labels,
}

impl Expected {
    fn ty(self) -> Type {
        let text = || tabquery_columns::Field::new("", Type::String);
        match self {
            Expected::Text => Type::String,
            Expected::Texts => Type::array(Type::String),
            Expected::Flag => Type::Bool,
            Expected::Count => Type::Int64,
            Expected::Amount => Type::Float64,
            Expected::Moment => Type::Timestamp,
            Expected::Period => Type::Interval,
            Expected::Labels => Type::array(Type::structure([text(), text()])),
        }
    }
}

pub struct OptionList<'a> {
    session: &'a Session,
    left: Vec<&'a OptionEntry>,
    known: Vec<&'static str>,
}

impl<'a> OptionList<'a> {
    pub fn new(session: &'a Session, entries: &'a [OptionEntry]) -> Result<OptionList<'a>> {
        let mut seen = std::collections::HashSet::new();
        if let Some(repeat) = entries.iter().find(|entry| !seen.insert(entry.name.name.to_lowercase())) {
            fail!(at repeat.name.span, "Duplicate option specified for '{}'", repeat.name);
        }
        Ok(OptionList { session, left: entries.iter().collect(), known: Vec::new() })
    }

    /// `None` if the option is absent or NULL.
    pub fn take(&mut self, name: &'static str, expected: Expected) -> Result<Option<Value>> {
        self.known.push(name);
        let Some(at) = self.left.iter().position(|entry| entry.name.is(name)) else { return Ok(None) };
        let entry = self.left.remove(at);
        let value = self.session.constant(&entry.value, name, &expected.ty())?;
        let is_out_of_range = value.as_float().is_some_and(|amount| !(amount > 0.0 && amount.is_finite()));
        if is_out_of_range || value.as_int().is_some_and(|count| count < 0) || value.items().iter().any(Value::is_null)
        {
            fail!(at entry.value.span, "Invalid value for the option {name}");
        }
        Ok(Some(value).filter(|value| !value.is_null()))
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<String>> {
        Ok(self.take(name, Expected::Text)?.and_then(|value| value.as_str().map(Into::into)))
    }

    pub fn texts(&mut self, name: &'static str) -> Result<Vec<String>> {
        let value = self.take(name, Expected::Texts)?.unwrap_or_default();
        Ok(value.items().iter().filter_map(Value::as_str).map(Into::into).collect())
    }

    pub fn flag(&mut self, name: &'static str) -> Result<Option<bool>> {
        Ok(self.take(name, Expected::Flag)?.and_then(|value| value.as_bool()))
    }

    pub fn count(&mut self, name: &'static str) -> Result<Option<u64>> {
        Ok(self.take(name, Expected::Count)?.and_then(|value| value.as_int()).map(|count| count as u64))
    }

    /// Takes options as the catalog keeps them.
    pub fn keep(&mut self, wanted: &[(&'static str, Expected)]) -> Result<Options> {
        let mut kept = Options::new();
        for (name, expected) in wanted {
            if let Some(value) = self.take(name, *expected)? {
                kept.insert(name.to_string(), (expected.ty(), literal(&expected.ty(), &value)));
            }
        }
        Ok(kept)
    }

    /// Refuses the options that nothing took. `not_built` are those that BigQuery has here.
    pub fn finish(self, not_built: &[&str]) -> Result<()> {
        let Some(OptionEntry { name, .. }) = self.left.first() else { return Ok(()) };
        Err(match not_built.iter().any(|known| name.is(known)) {
            true => Error::unsupported(format_args!("the option {name}")),
            false => Error::query(format!("Unknown option: {name}")).suggest(&name.name, self.known),
        }
        .at(name.span))
    }
}

pub fn missing(name: &str, span: Span) -> Error {
    Error::query(format!("Option '{name}' is missing or empty")).at(span)
}

/// The value of a scalar option that the catalog keeps.
pub fn option_value(options: &Options, name: &str) -> Option<Value> {
    let (ty, text) = options.get(name)?;
    let text = match tabquery_syntax::parse_expression(text, 0).ok()?.kind {
        ExprKind::String(inner) | ExprKind::Typed { text: inner, .. } => inner,
        _ => text.clone(),
    };
    parse_value(ty, text.as_bytes(), &Zone::utc()).ok()
}

pub fn text_option(options: &Options, name: &str) -> Option<String> {
    option_value(options, name)?.as_str().map(Into::into)
}

pub fn number_option(options: &Options, name: &str) -> Option<f64> {
    options.get(name)?.1.parse().ok()
}
