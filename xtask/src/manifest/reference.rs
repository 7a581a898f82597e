//! `${name}` in a string.

use super::scope::Scope;
use super::values::Value;
use crate::error::{Error, Result};

/// The most that one string may grow to. Variables that repeat each other double at every step.
const MOST_BYTES: usize = 4 << 20;
const ESCAPE: &str = "write `$${` for a plain `${`";

/// The text with its references filled in and lists joined by `;`, or `None` if one is not known.
pub fn fill(text: &str, scope: &mut Scope) -> Result<Option<String>> {
    Ok(pieces(text, scope)?.map(|pieces| pieces.iter().map(Value::spelt).collect()))
}

/// The same for an item of a list, which is repeated for each item of a list that it names, and
/// vanishes if it comes to nothing.
pub fn spread(text: &str, scope: &mut Scope) -> Result<Option<Vec<String>>> {
    let Some(pieces) = pieces(text, scope)? else { return Ok(None) };
    let mut lists = pieces.iter().filter_map(|piece| match piece {
        Value::List(items) => Some(items),
        _ => None,
    });
    let list = lists.next();
    if lists.any(|other| Some(other) != list) {
        return Err(Error::new("one item cannot be repeated for two different lists"));
    }
    let (mut items, mut size) = (Vec::new(), 0);
    for index in 0..list.map_or(1, Vec::len) {
        let spell = |piece: &Value| match piece {
            Value::List(items) => items[index].clone(),
            other => other.spelt(),
        };
        let item: String = pieces.iter().map(spell).collect();
        size = within_limit(size + item.len())?;
        items.extend(Some(item).filter(|item| !item.is_empty()));
    }
    Ok(Some(items))
}

pub fn within_limit(size: usize) -> Result<usize> {
    if size > MOST_BYTES {
        return Err(Error::new(format!("this grows past the limit of {} MiB", MOST_BYTES >> 20)));
    }
    Ok(size)
}

fn pieces(mut text: &str, scope: &mut Scope) -> Result<Option<Vec<Value>>> {
    let (mut pieces, mut size) = (Vec::new(), 0);
    while let Some((before, after)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            pieces.push(Some(Value::Text(format!("{before}${{"))));
            text = after;
            continue;
        }
        let unclosed = || Error::new("a `${` is never closed").help(ESCAPE);
        let (name, rest) = after.split_once('}').ok_or_else(unclosed)?;
        let value = scope.look_up(name.trim()).map_err(|error| error.help(ESCAPE))?;
        size = within_limit(size + value.as_ref().map_or(0, |value| value.spelt().len()))?;
        pieces.extend([Some(Value::Text(before.to_owned())), value]);
        text = rest;
    }
    pieces.push(Some(Value::Text(text.to_owned())));
    Ok(pieces.into_iter().collect())
}
