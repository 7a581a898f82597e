//! The keys that a manifest may have, and checking a file against them.

use toml::Spanned;
use toml::de::DeValue;

use super::table::Table;
use crate::error::Error;

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Bool,
    Integer,
    Text,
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

pub const TEXTS: Shape = Shape::List(&Shape::Text);

impl Key {
    pub const fn new(name: &'static str, shape: Shape, help: &'static str) -> Key {
        Key { name, shape, required: false, help }
    }

    pub const fn required(name: &'static str, shape: Shape, help: &'static str) -> Key {
        Key { name, shape, required: true, help }
    }
}

impl Shape {
    fn has_type_of(&self, value: &DeValue) -> bool {
        match self {
            Shape::Bool => value.is_bool(),
            Shape::Integer => value.is_integer(),
            Shape::Text | Shape::Choice(_) => value.is_str(),
            Shape::List(_) => value.is_array(),
            Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => value.is_table(),
            Shape::Either(shapes) => shapes.iter().any(|shape| shape.has_type_of(value)),
        }
    }

    fn describe(&self) -> String {
        match self {
            Shape::Bool => "true or false".to_owned(),
            Shape::Integer => "a whole number".to_owned(),
            Shape::Text | Shape::Choice(_) => "text in quotes".to_owned(),
            Shape::List(_) => "a list in [brackets]".to_owned(),
            Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => "a table".to_owned(),
            Shape::Either(shapes) => {
                shapes.iter().map(Shape::describe).collect::<Vec<_>>().join(" or ")
            }
        }
    }
}

pub fn check(table: &Table, keys: &[Key], problems: &mut Error) {
    check_groups(table, &[keys], problems);
}

fn check_groups(table: &Table, groups: &[&[Key]], problems: &mut Error) {
    let keys = || groups.iter().copied().flatten();
    for (name, value) in table.raw {
        match keys().find(|key| key.name == name.get_ref()) {
            Some(key) => check_value(table, key.name, value, &key.shape, problems),
            None => problems.add(
                Error::new(format!("unknown key `{}`", name.get_ref()))
                    .at(&table.place_of(name))
                    .suggest(name.get_ref(), keys().map(|key| key.name)),
            ),
        }
    }
    for key in keys().filter(|key| key.required && !table.has(key.name)) {
        let error = Error::new(format!("`{}` is missing", key.name));
        problems.add(error.at(&table.place()).help(format!("add `{}`: {}", key.name, key.help)));
    }
}

fn check_value(
    parent: &Table,
    name: &str,
    value: &Spanned<DeValue>,
    shape: &Shape,
    problems: &mut Error,
) {
    if !shape.has_type_of(value.get_ref()) {
        let message = format!("`{name}` has the wrong type: {}", value.get_ref().type_str());
        let help = format!("write {}", shape.describe());
        return problems.add(Error::new(message).at(&parent.place_of(value)).help(help));
    }
    match (shape, value.get_ref(), parent.child(value)) {
        (Shape::Choice(choices), DeValue::String(text), _) if !choices.contains(&text.as_ref()) => {
            let error = Error::new(format!("`{text}` is not a choice for `{name}`"));
            problems.add(error.at(&parent.place_of(value)).suggest(text, choices.iter().copied()));
        }
        (Shape::List(shape), DeValue::Array(items), _) => {
            items.iter().for_each(|item| check_value(parent, name, item, shape, problems));
        }
        (Shape::Table(keys), _, Some(table)) => check(&table, keys, problems),
        (Shape::Joined(groups), _, Some(table)) => check_groups(&table, groups, problems),
        (Shape::Named(shape), _, Some(table)) => {
            for (name, value) in table.raw {
                check_value(&table, name.get_ref(), value, shape, problems);
            }
        }
        (Shape::Either(shapes), found, _) => {
            if let Some(shape) = shapes.iter().find(|shape| shape.has_type_of(found)) {
                check_value(parent, name, value, shape, problems);
            }
        }
        _ => {}
    }
}
