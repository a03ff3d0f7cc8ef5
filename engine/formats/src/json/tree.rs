//! One level of a JSON value. Numbers stay text, so that no digit is lost before a type is chosen.

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;
use tabquery_columns::Type;

pub enum Node<'a> {
    Null,
    /// A number, `true` or `false`.
    Literal(&'a str),
    Text(Cow<'a, str>),
    /// What JSON cannot spell, as the client writes it: an object whose one key is a NUL and a type's name.
    Tagged(Type, Cow<'a, str>),
    Array(Vec<&'a RawValue>),
    Object(Vec<(Cow<'a, str>, &'a RawValue)>),
}

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Members<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((Text(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}

impl<'a> Node<'a> {
    pub fn of(raw: &'a RawValue, allows_tags: bool) -> serde_json::Result<Node<'a>> {
        let text = raw.get();
        Ok(match text.as_bytes().first() {
            Some(b'"') => Node::Text(serde_json::from_str::<Text>(text)?.0),
            Some(b'[') => Node::Array(serde_json::from_str(text)?),
            Some(b'{') => {
                let members = serde_json::from_str::<Members>(text)?.0;
                if let [(key, value)] = &members[..]
                    && let Some(ty) = key.strip_prefix('\0').filter(|_| allows_tags).and_then(Type::from_name)
                {
                    return Ok(Node::Tagged(ty, serde_json::from_str::<Text>(value.get())?.0));
                }
                Node::Object(members)
            }
            Some(b'n') | None => Node::Null,
            Some(_) => Node::Literal(text),
        })
    }
}

/// serde_json's message without its position, which counts from the start of a fragment.
pub fn describe(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!("invalid JSON: {}", message.split(" at line ").next().unwrap_or_default())
}
