//! `${name}` in a string.

use std::rc::Rc;

use super::limits;
use super::values::{LookUp, Value};
use crate::error::{Error, Result};

pub const ESCAPE: &str = "write `$${` for a plain `${`";

/// A string taken apart at the references that name lists.
#[derive(Default)]
struct Pieces {
    /// Each list, after the text that comes before it.
    lists: Vec<(String, Rc<Value>)>,
    end: String,
}

/// The text with its references filled in and lists joined by `;`, or `None` if one is not known.
pub fn fill(text: &str, look_up: LookUp) -> Result<Option<String>> {
    Ok(pieces(text, look_up)?.map(|pieces| pieces.join(|list| list.spelt().into_owned())))
}

/// The same for an item of a list, which is repeated for each item of a list that it names, and
/// vanishes if it comes to nothing.
pub fn spread(text: &str, look_up: LookUp) -> Result<Option<Vec<String>>> {
    let Some(pieces) = pieces(text, look_up)? else { return Ok(None) };
    let lists = || pieces.lists.iter().map(|(_, list)| list.items());
    if lists().any(<[String]>::is_empty) {
        return refuse_lost_architectures(text).map(|()| Some(Vec::new()));
    }
    let mut long = lists().filter(|items| items.len() > 1);
    let first = long.next();
    if long.any(|other| Some(other) != first) {
        return Err(Error::new("one item cannot be repeated for two different lists"));
    }
    let (mut items, mut size) = (Vec::new(), 0);
    for index in 0..first.map_or(1, <[String]>::len) {
        let item = pieces.join(|list| list.items().get(index).unwrap_or(&list.items()[0]).clone());
        size += item.len() + pieces.lists.len();
        limits::check_value(size)?;
        if !item.is_empty() {
            items.push(item);
        }
    }
    Ok(Some(items))
}

/// Without such a flag, a compiler leaves the GPU code out and says nothing.
fn refuse_lost_architectures(text: &str) -> Result<()> {
    let is_flag = text.starts_with('-') && !text.starts_with("-D");
    if text.starts_with("--offload-arch") || is_flag && text.contains("${built.archs}") {
        return Err(Error::new("this flag would vanish, since its list of architectures is empty")
            .help("`built.archs` has only those that a device library, a `.cu` source or an OpenMP suite is built for")
            .help("name them in a `list` option, or give the flag a `when` such as \"built.archs\""));
    }
    Ok(())
}

fn pieces(mut text: &str, look_up: LookUp) -> Result<Option<Pieces>> {
    let (mut pieces, mut size, mut is_known) = (Pieces::default(), 0, true);
    while let Some((before, after)) = text.split_once("${") {
        pieces.end.push_str(before);
        text = after;
        if before.ends_with('$') {
            pieces.end.push('{');
            continue;
        }
        let unclosed = || Error::new("a `${` is never closed").help(ESCAPE);
        let (name, rest) = after.split_once('}').ok_or_else(unclosed)?;
        text = rest;
        let Some(value) = look_up(name.trim())? else {
            is_known = false;
            continue;
        };
        size += value.len().max(1);
        limits::check_value(size)?;
        match *value {
            Value::List(_) => pieces.lists.push((std::mem::take(&mut pieces.end), value)),
            _ => pieces.end.push_str(&value.spelt()),
        }
    }
    pieces.end.push_str(text);
    Ok(if is_known { Some(pieces) } else { None })
}

impl Pieces {
    fn join(&self, spell: impl Fn(&Value) -> String) -> String {
        let mut text = String::new();
        for (before, list) in &self.lists {
            text.extend([before.as_str(), &spell(list)]);
        }
        text + &self.end
    }
}
