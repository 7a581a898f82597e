//! Properties that remember which command gave each part of their value.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::interpreter::DirectoryId;
use crate::list;
use crate::place::Place;
use crate::properties::Change;
use crate::value::{self, Value};

/// What one command gave. It may be a list, and may hold generator expressions.
#[derive(Debug, Clone)]
pub struct Entry {
    pub value: Value,
    pub place: Place,
    /// The folder in which the names of targets in it are looked up.
    pub directory: DirectoryId,
}

/// In these an empty value stays as an item when more is added, and projects can read that.
const LISTS_OF_ENTRIES: &[&str] = &[
    "COMPILE_DEFINITIONS",
    "COMPILE_FEATURES",
    "COMPILE_OPTIONS",
    "INCLUDE_DIRECTORIES",
    "INTERFACE_LINK_LIBRARIES",
    "LINK_DIRECTORIES",
    "LINK_OPTIONS",
];

#[derive(Debug, Clone, Default)]
pub struct Traced(IndexMap<Value, Vec<Entry>, FxBuildHasher>);

impl Traced {
    /// The whole value.
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<Value> {
        Some(match &self.0.get(name.as_ref())?[..] {
            [only] => only.value.clone(),
            entries => list::join(entries.iter().map(|entry| &entry.value)),
        })
    }

    /// The value, unless it is unset or empty.
    pub fn filled(&self, name: impl AsRef<[u8]>) -> Option<Value> {
        self.get(name).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: impl AsRef<[u8]>) -> bool {
        self.get(name).is_some_and(|value| value::is_on(&value))
    }

    pub fn has(&self, name: impl AsRef<[u8]>) -> bool {
        self.0.contains_key(name.as_ref())
    }

    pub fn entries(&self, name: impl AsRef<[u8]>) -> &[Entry] {
        self.0.get(name.as_ref()).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> impl Iterator<Item = &Value> {
        self.0.keys()
    }

    pub fn set(&mut self, name: impl AsRef<[u8]>, entry: Entry) {
        self.0.insert(name.as_ref().into(), vec![entry]);
    }

    pub fn remove(&mut self, name: impl AsRef<[u8]>) {
        self.0.shift_remove(name.as_ref());
    }

    /// Adding nothing does not define the property.
    pub fn append(&mut self, name: impl AsRef<[u8]>, entry: Entry) {
        if !entry.value.is_empty() {
            self.filled_entries(name.as_ref()).push(entry);
        }
    }

    pub fn prepend(&mut self, name: impl AsRef<[u8]>, entry: Entry) {
        if !entry.value.is_empty() {
            self.filled_entries(name.as_ref()).insert(0, entry);
        }
    }

    /// `None` stands for no values at all, which removes the property if it is being set.
    pub fn change(&mut self, name: &[u8], change: Change, entry: Option<Entry>) {
        match (change, entry) {
            (Change::Set, Some(entry)) => self.set(name, entry),
            (Change::Set, None) => self.remove(name),
            (Change::AppendItems, Some(entry)) => self.append(name, entry),
            (Change::AppendText, Some(entry)) => {
                match self.0.get_mut(name).and_then(|entries| entries.last_mut()) {
                    Some(last) => last.value.push(&entry.value),
                    None => self.append(name, entry),
                }
            }
            (_, None) => {}
        }
    }

    fn filled_entries(&mut self, name: &[u8]) -> &mut Vec<Entry> {
        let entries = self.0.entry(name.into()).or_default();
        let keeps_empty = LISTS_OF_ENTRIES.iter().any(|it| it.as_bytes() == name);
        entries.pop_if(|last| last.value.is_empty() && !keeps_empty);
        entries
    }
}
