//! The keys that a manifest may have.

use itertools::Itertools;
use toml::de::DeValue;

use crate::characters::has_byte;
use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Bool,
    Integer,
    Text,
    /// Text that may end up on a command line, and so holds no line break.
    Word,
    Choice(&'static [&'static str]),
    List(&'static Shape),
    Table(&'static [Key]),
    /// A table with the keys of several groups.
    Joined(&'static [&'static [Key]]),
    /// A table whose keys are the user's own names.
    Named(&'static Shape),
    /// The first of these with the value's TOML type.
    Either(&'static [Shape]),
}

#[derive(Debug, Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    /// A sentence for the schema and the reference.
    pub help: &'static str,
}

pub const TEXTS: Shape = Shape::List(&Shape::Word);
pub const NUMBER_OR_TEXT: Shape = Shape::Either(&[Shape::Integer, Shape::Word]);

impl Key {
    pub const fn new(name: &'static str, shape: Shape, help: &'static str) -> Key {
        Key { name, shape, required: false, help }
    }

    pub const fn required(name: &'static str, shape: Shape, help: &'static str) -> Key {
        Key { name, shape, required: true, help }
    }
}

impl Shape {
    /// The plain shapes that this one allows.
    pub(super) fn alternatives(&self) -> &[Shape] {
        match self {
            Shape::Either(shapes) => shapes,
            plain => std::slice::from_ref(plain),
        }
    }

    /// The keys of a table. Other shapes have none.
    pub(super) fn keys(&self) -> impl Iterator<Item = &'static Key> + use<> {
        let (keys, groups): (&[Key], &[&[Key]]) = match *self {
            Shape::Table(keys) => (keys, &[]),
            Shape::Joined(groups) => (&[], groups),
            _ => (&[], &[]),
        };
        keys.iter().chain(groups.iter().copied().flatten())
    }

    /// The shape of a key of a table, or `None` if it has no such key.
    pub(super) fn of_key(&self, name: &str) -> Option<&'static Shape> {
        match *self {
            Shape::Named(shape) => Some(shape),
            _ => self.keys().find(|key| key.name == name).map(|key| &key.shape),
        }
    }

    pub(super) fn of_items(&self) -> &'static Shape {
        let items =
            |shape: &Shape| if let Shape::List(items) = *shape { Some(items) } else { None };
        self.alternatives().iter().find_map(items).unwrap_or(&Shape::Text)
    }

    pub(super) fn is_named(&self) -> bool {
        matches!(self, Shape::Named(_))
    }

    pub(super) fn takes_text(&self) -> bool {
        self.for_value(&DeValue::String("".into())).is_some()
    }

    /// Whether a string with references may stand for it.
    pub(super) fn takes_reference(&self) -> bool {
        self.takes_text() || matches!(self.alternatives(), [Shape::Bool | Shape::Integer, ..])
    }

    /// The alternative that has the value's TOML type.
    pub(super) fn for_value(&self, value: &DeValue) -> Option<&Shape> {
        self.alternatives().iter().find(|shape| match shape {
            Shape::Bool => value.is_bool(),
            Shape::Integer => value.is_integer(),
            Shape::Text | Shape::Word | Shape::Choice(_) => value.is_str(),
            Shape::List(_) => value.is_array(),
            Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => value.is_table(),
            Shape::Either(_) => false,
        })
    }

    /// Refuses a text that is not one of the choices, or that a command could not carry.
    pub(super) fn check_text(&self, key: &str, text: &str) -> Result<()> {
        match self.for_value(&DeValue::String(text.into())) {
            Some(Shape::Word) if has_byte(text, |byte| matches!(byte, b'\n' | b'\r' | b'\0')) => {
                let error = Error::new(format!("`{key}` holds a line break or a NUL character"));
                Err(error.help("a command cannot carry one; use a template"))
            }
            Some(Shape::Choice(choices)) if !choices.contains(&text) => {
                let error = Error::new(format!("`{text}` is not a choice for `{key}`"));
                Err(error.suggest(text, choices.iter().copied()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Shape::Bool => "true or false".to_owned(),
            Shape::Integer => "a whole number".to_owned(),
            Shape::Text | Shape::Word | Shape::Choice(_) => "text in quotes".to_owned(),
            Shape::List(_) => "a list in [brackets]".to_owned(),
            Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => "a table".to_owned(),
            Shape::Either(shapes) => shapes.iter().map(Shape::describe).join(" or "),
        }
    }
}
