//! The cache: typed and documented variables that lie beneath every scope.

use std::cell::Cell;

use crate::place::Place;
use crate::properties::Properties;
use crate::symbol::Symbol;
use crate::value::Value;

#[derive(Debug, Clone)]
pub struct CacheEntry {
    pub value: Value,
    pub kind: CacheType,
    pub doc: Value,
    /// `ADVANCED`, `MODIFIED` and `STRINGS`.
    pub properties: Properties,
    /// The command that last set the value, and its name in lower case. The caller has no name.
    pub place: Place,
    pub command: Value,
    /// Whether anything has asked for the entry by its name.
    pub is_used: Cell<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheType {
    Bool,
    Path,
    FilePath,
    String,
    Internal,
    Static,
    /// Given with `-D` and no type.
    Uninitialized,
}

impl CacheType {
    pub const ALL: [CacheType; 7] = [
        CacheType::Bool,
        CacheType::Path,
        CacheType::FilePath,
        CacheType::String,
        CacheType::Internal,
        CacheType::Static,
        CacheType::Uninitialized,
    ];

    pub fn parse(name: &[u8]) -> Option<CacheType> {
        CacheType::ALL.into_iter().find(|kind| kind.name().as_bytes() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            CacheType::Bool => "BOOL",
            CacheType::Path => "PATH",
            CacheType::FilePath => "FILEPATH",
            CacheType::String => "STRING",
            CacheType::Internal => "INTERNAL",
            CacheType::Static => "STATIC",
            CacheType::Uninitialized => "UNINITIALIZED",
        }
    }
}

/// The entries, by their symbols.
#[derive(Default)]
pub(crate) struct Cache(Vec<Option<Box<CacheEntry>>>);

impl Cache {
    #[inline]
    pub fn get(&self, name: Symbol) -> Option<&CacheEntry> {
        self.0.get(name.index())?.as_deref().inspect(|entry| entry.is_used.set(true))
    }

    pub fn get_mut(&mut self, name: Symbol) -> Option<&mut CacheEntry> {
        self.0.get_mut(name.index())?.as_deref_mut()
    }

    pub fn replace(&mut self, name: Symbol, entry: Option<CacheEntry>) {
        if self.0.len() <= name.index() {
            self.0.resize_with(name.index() + 1, || None);
        }
        self.0[name.index()] = entry.map(Box::new);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &CacheEntry)> {
        let entries = self.0.iter().enumerate();
        entries.filter_map(|(index, entry)| Some((Symbol::from_index(index), entry.as_deref()?)))
    }
}
