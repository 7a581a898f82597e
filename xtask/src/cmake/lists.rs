//! The `list` command.

use std::collections::BTreeSet;

use super::values::regex;
use super::{Script, check_length, items, outside};
use crate::error::{Error, Result};

impl Script<'_> {
    pub(super) fn list(&mut self, action: &str, name: &str, words: &[&str]) -> Result<()> {
        let before = self.get(name);
        let text = before.as_deref().unwrap_or_default();
        let mut list = items(text);
        match (action, words) {
            ("APPEND" | "PREPEND", []) => return Ok(()),
            ("APPEND" | "PREPEND", _) if text.is_empty() => return self.set(name, words.join(";")),
            ("APPEND", _) => return self.set(name, format!("{text};{}", words.join(";"))),
            ("PREPEND", _) => return self.set(name, format!("{};{text}", words.join(";"))),
            ("LENGTH", [out]) => return self.set(out, list.len().to_string()),
            ("JOIN", [glue, out]) => {
                check_length(glue.len() * list.len())?;
                return self.set(out, list.join(glue));
            }
            ("FIND", [item, out]) => {
                let index = list.iter().position(|other| other == item);
                return self.set(out, index.map_or("-1".to_owned(), |index| index.to_string()));
            }
            ("GET", [_, .., out]) if before.is_none() => return self.set(out, "NOTFOUND"),
            ("GET", [indices @ .., out]) if !indices.is_empty() => {
                let got = indices.iter().map(|text| Ok(list[index(text, list.len(), 0)?].as_str()));
                let got = got.collect::<Result<Vec<_>>>()?;
                check_length(got.iter().map(|item| item.len()).sum())?;
                return self.set(out, got.join(";"));
            }
            ("INSERT", [at, added @ ..]) if !added.is_empty() => {
                let at = index(at, list.len(), 1)?;
                list.splice(at..at, added.iter().map(|item| (*item).to_owned()));
                return self.set(name, list.join(";"));
            }
            ("REMOVE_ITEM", _) => {
                let unwanted: BTreeSet<_> = words.iter().flat_map(|word| word.split(';')).collect();
                list.retain(|item| !unwanted.contains(item.as_str()));
            }
            ("REMOVE_AT", [at]) => drop(list.remove(index(at, list.len(), 0)?)),
            ("REMOVE_DUPLICATES", []) => {
                let mut seen = BTreeSet::new();
                list.retain(|item| seen.insert(item.clone()));
            }
            ("REVERSE", []) => list.reverse(),
            ("SORT", []) => list.sort(),
            ("FILTER", [mode @ ("INCLUDE" | "EXCLUDE"), "REGEX", pattern]) => {
                let pattern = regex(pattern)?;
                list.retain(|item| pattern.is_match(item) == (*mode == "INCLUDE"));
            }
            ("TRANSFORM", [end @ ("APPEND" | "PREPEND"), added]) => {
                check_length(added.len() * list.len())?;
                for item in &mut list {
                    item.insert_str(if *end == "APPEND" { item.len() } else { 0 }, added);
                }
            }
            _ => return Err(outside(&format!("this form of `list({action})`"))),
        }
        if before.is_some() { self.set(name, list.join(";")) } else { Ok(()) }
    }
}

/// A negative index counts from the end. `beyond` is how far past the last item it may point.
fn index(text: &str, length: usize, beyond: usize) -> Result<usize> {
    let index = text.parse::<isize>().ok().and_then(|index| {
        if index < 0 { length.checked_add_signed(index) } else { Some(index as usize) }
    });
    let error = || Error::new(format!("`{text}` is not an index into a list of {length} items"));
    index.filter(|index| *index < length + beyond).ok_or_else(error)
}
