//! The keys that a manifest may have.

use toml::de::DeValue;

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

    /// The alternative that has the value's TOML type.
    pub(super) fn for_value(&self, value: &DeValue) -> Option<&Shape> {
        self.alternatives().iter().find_map(|shape| {
            let fits = match shape {
                Shape::Bool => value.is_bool(),
                Shape::Integer => value.is_integer(),
                Shape::Text | Shape::Word | Shape::Choice(_) => value.is_str(),
                Shape::List(_) => value.is_array(),
                Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => value.is_table(),
                Shape::Either(_) => return shape.for_value(value),
            };
            fits.then_some(shape)
        })
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Shape::Bool => "true or false".to_owned(),
            Shape::Integer => "a whole number".to_owned(),
            Shape::Text | Shape::Word | Shape::Choice(_) => "text in quotes".to_owned(),
            Shape::List(_) => "a list in [brackets]".to_owned(),
            Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => "a table".to_owned(),
            Shape::Either(shapes) => {
                shapes.iter().map(Shape::describe).collect::<Vec<_>>().join(" or ")
            }
        }
    }
}
