//! Typed access to a TOML table. A value of the wrong type reads as missing: `shape` reports it.

use std::ops::Range;
use std::sync::Arc;

use camino::Utf8PathBuf;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::Error;
use crate::place::{Place, SourceFile};

/// A string from a manifest, with where it stands.
#[derive(Debug, Clone)]
pub struct Text {
    pub value: String,
    pub place: Place,
}

pub struct Table<'a> {
    pub(super) raw: &'a DeTable<'a>,
    file: &'a Arc<SourceFile>,
    span: Range<usize>,
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.value
    }

    /// As an absolute path: a relative one starts at the folder of its manifest.
    pub fn path(&self) -> Utf8PathBuf {
        self.place.file.folder().join(&self.value).components().collect()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(&self.place)
    }
}

impl<'a> Table<'a> {
    pub(super) fn root(file: &'a Arc<SourceFile>, raw: &'a DeTable<'a>) -> Table<'a> {
        Table { raw, file, span: 0..0 }
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw.contains_key(key)
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        self.raw.get(key)?.get_ref().as_bool()
    }

    pub fn integer(&self, key: &str) -> Option<i64> {
        let number = self.raw.get(key)?.get_ref().as_integer()?;
        i64::from_str_radix(number.as_str(), number.radix()).ok()
    }

    pub fn text(&self, key: &str) -> Option<Text> {
        self.text_of(self.raw.get(key)?)
    }

    /// The strings of a list. A missing list is empty.
    pub fn texts(&self, key: &str) -> Vec<Text> {
        self.items(key).filter_map(|item| self.text_of(item)).collect()
    }

    pub fn strings(&self, key: &str) -> Vec<String> {
        self.texts(key).into_iter().map(|text| text.value).collect()
    }

    pub fn table(&self, key: &str) -> Option<Table<'a>> {
        self.child(self.raw.get(key)?)
    }

    /// The tables of a list.
    pub fn tables(&self, key: &str) -> Vec<Table<'a>> {
        self.items(key).filter_map(|item| self.child(item)).collect()
    }

    /// This table's own keys, in the file's order.
    pub fn keys(&self) -> Vec<Text> {
        let text = |key: &Spanned<std::borrow::Cow<str>>| Text {
            value: key.get_ref().to_string(),
            place: self.place_of(key),
        };
        self.raw.keys().map(text).collect()
    }

    /// Each `[key.NAME]`, in the file's order.
    pub fn named(&self, key: &str) -> Vec<(Text, Table<'a>)> {
        let Some(outer) = self.table(key) else { return Vec::new() };
        let entry = |name: Text| outer.table(name.as_str()).map(|table| (name, table));
        outer.keys().into_iter().filter_map(entry).collect()
    }

    pub fn place(&self) -> Place {
        Place::new(self.file, self.span.clone())
    }

    pub(super) fn place_of<T>(&self, value: &Spanned<T>) -> Place {
        Place::new(self.file, value.span())
    }

    pub(super) fn child(&self, value: &'a Spanned<DeValue<'a>>) -> Option<Table<'a>> {
        Some(Table { raw: value.get_ref().as_table()?, file: self.file, span: value.span() })
    }

    fn items(&self, key: &str) -> impl Iterator<Item = &'a Spanned<DeValue<'a>>> + use<'a> {
        let list = self.raw.get(key).and_then(|value| value.get_ref().as_array());
        list.into_iter().flat_map(|list| list.iter())
    }

    fn text_of(&self, value: &Spanned<DeValue>) -> Option<Text> {
        Some(Text { value: value.get_ref().as_str()?.to_owned(), place: self.place_of(value) })
    }
}
