//! Named values, for `${...}` and for templates.

use toml::de::DeValue;

use super::reference::within_limit;
use super::shape::{Key, Shape};
use super::values::Value;
use crate::error::Result;

const LINES: Shape = Shape::List(&Shape::Text);

pub const SHAPE: Shape = Shape::Named(&Shape::Either(&[
    Shape::Bool,
    Shape::Integer,
    Shape::Text,
    LINES,
    Shape::Table(&[
        Key::required("items", LINES, "A list. An item that names a list is repeated for it."),
        Key::new("join", Shape::Text, "Makes one text of the items, with this between them."),
        Key::new("case", Shape::Choice(&["upper", "lower"]), "Changes the case of the items."),
    ]),
]));

/// The value of a resolved definition.
pub fn value(definition: &DeValue) -> Result<Value> {
    let text = |key| definition.get(key).and_then(|text| text.get_ref().as_str());
    let list = definition.get("items").map_or(definition, |items| items.get_ref());
    let items = match list {
        DeValue::Boolean(flag) => return Ok(Value::Flag(*flag)),
        DeValue::Integer(number) => return Ok(Value::Text(number.to_string())),
        DeValue::Array(items) => items.iter().filter_map(|item| item.get_ref().as_str()),
        other => return Ok(Value::text(other.as_str())),
    };
    let recase = |item: &str| match text("case") {
        Some("upper") => item.to_uppercase(),
        Some("lower") => item.to_lowercase(),
        _ => item.to_owned(),
    };
    let items: Vec<String> = items.map(recase).collect();
    within_limit(items.iter().map(|item| item.len() + text("join").map_or(1, str::len)).sum())?;
    Ok(match text("join") {
        Some(separator) => Value::Text(items.join(separator)),
        None => Value::List(items),
    })
}
