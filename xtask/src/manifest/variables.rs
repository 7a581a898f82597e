//! Named values, for `${...}` and for templates.

use super::shape::{Key, Shape};
use super::table::Table;
use super::values::Value;
use super::{Text, limits};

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

/// The value that a table of variables gives `key`.
pub fn read(variables: &Table, key: &Text) -> Option<Value> {
    let name = key.as_str();
    let Some(table) = variables.table(name) else {
        if variables.is_list(name) {
            return list(variables, key, variables.strings(name), None);
        }
        let text = variables.written_number(name).or_else(|| variables.string(name));
        return text.map(Value::Text).or_else(|| variables.bool(name).map(Value::Flag));
    };
    let mut items = table.strings("items");
    match table.string("case").as_deref() {
        Some("upper") => items.iter_mut().for_each(|item| *item = item.to_uppercase()),
        Some("lower") => items.iter_mut().for_each(|item| *item = item.to_lowercase()),
        _ => {}
    }
    list(&table, key, items, table.string("join"))
}

fn list(
    table: &Table,
    name: &Text,
    items: Vec<String>,
    separator: Option<String>,
) -> Option<Value> {
    let gap = separator.as_ref().map_or(1, String::len);
    let bytes = items.iter().map(|item| item.len() + gap).sum();
    table.keep(limits::check_value(bytes).map_err(|error| error.at(&name.place)))?;
    table.state().grow(bytes, &name.place)?;
    Some(match separator {
        Some(separator) => Value::Text(items.join(&separator)),
        None => Value::List(items),
    })
}
