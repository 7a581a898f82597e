//! JSON as `string(JSON)` has it.
//!
//! Scripts can see every detail of CMake's dialect, and no general library has them all: comments
//! and final commas, bytes that are not UTF-8, the words of each error, and the exact layout.

mod read;
mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use read::parse;

/// Strings borrow from the text, unless they have escapes.
#[derive(Debug, Clone, PartialEq)]
pub enum Json<'a> {
    Null,
    Boolean(bool),
    Integer(i128),
    Real(f64),
    String(Cow<'a, [u8]>),
    Array(Vec<Element<'a>>),
    Object(BTreeMap<Cow<'a, [u8]>, Json<'a>>),
}

#[derive(Debug, Clone)]
pub struct Element<'a> {
    pub value: Json<'a>,
    /// Comments are not written out, but an array that had one takes a line for each element.
    has_comment: bool,
}

impl<'a> From<Json<'a>> for Element<'a> {
    fn from(value: Json<'a>) -> Self {
        Self { value, has_comment: false }
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Json<'_> {
    pub fn type_name(&self) -> &'static str {
        match self {
            Json::Null => "NULL",
            Json::Boolean(_) => "BOOLEAN",
            Json::Integer(_) | Json::Real(_) => "NUMBER",
            Json::String(_) => "STRING",
            Json::Array(_) => "ARRAY",
            Json::Object(_) => "OBJECT",
        }
    }

    /// Whether `whole` has all that this has. Each element of an array takes the first that fits.
    pub fn is_part_of(&self, whole: &Self) -> bool {
        match (self, whole) {
            (Json::Object(wanted), Json::Object(members)) => wanted.iter().all(|(name, part)| {
                members.get(name).is_some_and(|member| part.is_part_of(member))
            }),
            (Json::Array(wanted), Json::Array(elements)) => {
                let mut unused: Vec<_> = elements.iter().map(|element| &element.value).collect();
                wanted.iter().all(|part| {
                    let found = unused.iter().position(|element| part.value.is_part_of(element));
                    found.map(|index| unused.remove(index)).is_some()
                })
            }
            _ => self == whole,
        }
    }
}

impl Json<'_> {
    /// The same document, which no longer needs its text.
    pub fn into_owned(self) -> Json<'static> {
        let owned = |text: Cow<[u8]>| Cow::Owned(text.into_owned());
        match self {
            Json::Null => Json::Null,
            Json::Boolean(truth) => Json::Boolean(truth),
            Json::Integer(number) => Json::Integer(number),
            Json::Real(number) => Json::Real(number),
            Json::String(text) => Json::String(owned(text)),
            Json::Array(elements) => {
                let element = |Element { value, has_comment }| Element {
                    value: Json::into_owned(value),
                    has_comment,
                };
                Json::Array(elements.into_iter().map(element).collect())
            }
            Json::Object(members) => Json::Object(
                members.into_iter().map(|(name, it)| (owned(name), it.into_owned())).collect(),
            ),
        }
    }
}
