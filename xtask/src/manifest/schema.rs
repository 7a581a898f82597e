//! The manifest's keys as a JSON Schema for editors, and as the reference in the manual.

use std::collections::HashMap;
use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::keys::ROOT;
use super::question::BUILT_IN_NAMES;
use super::shape::{Key, Shape};

pub fn json_schema() -> Value {
    let mut definitions = Map::new();
    let properties = properties(ROOT.keys(), "", &mut definitions);
    let computed = json!({
        "description": "A value that a reference or a condition gives.",
        "anyOf": [
            { "type": "string", "pattern": "\\$\\{" },
            {
                "type": "object",
                "properties": { "when": reference("when"), "then": {}, "else": {} },
                "required": ["when", "then"],
                "additionalProperties": false,
            },
        ],
    });
    let when = json!({
        "description": "A condition, such as `debug && cuda.version >= 11.2`.",
        "type": ["string", "boolean"],
    });
    definitions.extend([("computed".to_owned(), computed), ("when".to_owned(), when)]);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": super::FILE_NAME,
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
        "definitions": definitions,
    })
}

fn properties<'a>(
    keys: impl IntoIterator<Item = &'a Key>,
    path: &str,
    definitions: &mut Map<String, Value>,
) -> Map<String, Value> {
    let property = |key: &Key| {
        let mut schema = any_value(&key.shape, &join(path, key.name), definitions);
        schema["description"] = key.help.into();
        (key.name.to_owned(), schema)
    };
    keys.into_iter().map(property).collect()
}

fn any_value(shape: &Shape, path: &str, definitions: &mut Map<String, Value>) -> Value {
    let plain = shape.alternatives().iter().map(|shape| plain_value(shape, path, definitions));
    json!({ "anyOf": plain.chain([reference("computed")]).collect::<Vec<_>>() })
}

fn plain_value(shape: &Shape, path: &str, definitions: &mut Map<String, Value>) -> Value {
    match shape {
        Shape::Bool => json!({ "type": "boolean" }),
        Shape::Integer => json!({ "type": "integer" }),
        Shape::Text | Shape::Word => json!({ "type": "string" }),
        Shape::Choice(choices) => json!({ "enum": choices }),
        Shape::Either(_) => any_value(shape, path, definitions),
        Shape::List(item) => {
            json!({ "type": "array", "items": any_value(item, path, definitions) })
        }
        Shape::Named(entry) => {
            json!({ "type": "object", "additionalProperties": any_value(entry, path, definitions) })
        }
        Shape::Table(_) | Shape::Joined(_) => {
            let mut properties = properties(shape.keys(), path, definitions);
            let parts = json!({
                "description": "Parts that are merged into this table if their `when` holds.",
                "type": "array",
                "items": { "allOf": [reference(path)], "required": ["when"] },
            });
            properties.extend([("when".to_owned(), reference("when")), ("if".to_owned(), parts)]);
            let table = json!({ "type": "object", "properties": properties, "additionalProperties": false });
            definitions.insert(path.to_owned(), table);
            // A part may supply what the table itself lacks.
            let required: Vec<_> = shape.keys().filter(|k| k.required).map(|k| k.name).collect();
            let complete = json!([{ "required": required }, { "required": ["if"] }]);
            match required.is_empty() {
                true => reference(path),
                false => json!({ "allOf": [reference(path)], "anyOf": complete }),
            }
        }
    }
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

/// Every key and built-in name, in Markdown.
pub fn key_reference() -> String {
    let mut page = String::from(
        "# Manifest keys\n\n\
         Every key of `offload.toml`, as `offconf schema keys` prints them. [The manifest](manifest.md) \
         explains how they work together. Any table also takes `when` and `if`.\n",
    );
    let mut shown = HashMap::new();
    for key in ROOT.keys() {
        describe(key, key.name.to_owned(), &mut shown, &mut page);
    }
    page += "\n## Built-in names\n\nFor `${...}`, conditions and templates.\n\n";
    page += "| Name | Meaning |\n|---|---|\n";
    BUILT_IN_NAMES
        .iter()
        .fold(page, |page, (name, help)| page + &format!("| `{name}` | {help} |\n"))
}

/// Adds a section for a key that holds tables. `shown` says where each key was first described.
fn describe(
    key: &Key,
    mut path: String,
    shown: &mut HashMap<(&'static str, &'static str), String>,
    page: &mut String,
) {
    let mut shape = key.shape;
    while shape.keys().next().is_none() {
        let inner = shape.alternatives().iter().find_map(|shape| match shape {
            Shape::Named(entry) => Some((**entry, ".NAME")),
            Shape::List(item) if item.keys().next().is_some() => Some((**item, "")),
            table => table.keys().next().map(|_| (*table, "")),
        });
        let Some((inner, suffix)) = inner else { break };
        (shape, path) = (inner, path + suffix);
    }
    let (old, new): (Vec<&Key>, Vec<&Key>) =
        shape.keys().partition(|key| shown.contains_key(&(key.name, key.help)));
    if new.is_empty() && !ROOT.keys().any(|root| root.help == key.help) {
        return;
    }
    let _ = write!(page, "\n## `{path}`\n\n{}", key.help);
    if let Shape::Named(entry @ (Shape::Either(_) | Shape::List(_))) = key.shape {
        let _ = write!(page, " Each is: {}.", kind(entry));
    }
    page.push('\n');
    if !new.is_empty() {
        *page += "\n| Key | Value | Meaning |\n|---|---|---|\n";
    }
    for key in &new {
        let required = if key.required { ", required" } else { "" };
        let help = key.help.replace('|', "\\|");
        let _ = writeln!(page, "| `{}` | {}{required} | {help} |", key.name, kind(&key.shape));
        shown.insert((key.name, key.help), path.clone());
    }
    let first = |key: &Key| &shown[&(key.name, key.help)];
    for keys in old.chunk_by(|a, b| first(a) == first(b)) {
        let names: Vec<_> = keys.iter().map(|key| format!("`{}`", key.name)).collect();
        let _ = writeln!(page, "\nAs in `{}`: {}.", first(keys[0]), names.join(", "));
    }
    for key in new {
        describe(key, join(&path, key.name), shown, page);
    }
}

fn kind(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "bool".to_owned(),
        Shape::Integer => "number".to_owned(),
        Shape::Text | Shape::Word => "text".to_owned(),
        Shape::Choice(choices) => format!("`{}`", choices.join("`, `")),
        Shape::List(Shape::Text | Shape::Word) => "list".to_owned(),
        Shape::List(Shape::Table(_) | Shape::Joined(_)) => "list of tables".to_owned(),
        Shape::List(item) => format!("list of {}", kind(item)),
        Shape::Table(_) | Shape::Joined(_) | Shape::Named(_) => "table".to_owned(),
        Shape::Either(shapes) => shapes.iter().map(kind).collect::<Vec<_>>().join(" or "),
    }
}
