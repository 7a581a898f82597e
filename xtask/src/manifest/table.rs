//! Typed access to a resolved table. A value of the wrong type reads as missing: `resolve` reports it.

use std::ops::Range;
use std::sync::Arc;

use camino::Utf8PathBuf;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::error::Error;
use crate::lexical;
use crate::place::{Place, SourceFile};

/// Up to this many keys, comparing them all is quicker than hashing one.
const FEW_KEYS: usize = 16;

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
        match self.value.starts_with('/') {
            true => lexical::normal(&self.value).as_ref().into(),
            false => lexical::normal(&[self.folder(), "/", &self.value].concat()).as_ref().into(),
        }
    }

    /// The folder of its manifest.
    pub fn folder(&self) -> &str {
        let path = self.place.file.path.as_str();
        path.strip_suffix(super::FILE_NAME).map_or(path, |folder| folder.trim_end_matches('/'))
    }

    /// Other text in the same place.
    pub fn with(&self, value: impl Into<String>) -> Text {
        Text { value: value.into(), place: self.place.clone() }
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
        self.get(key).is_some()
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.get_ref().as_bool()
    }

    /// One that came from a reference is still text.
    pub fn integer(&self, key: &str) -> Option<i64> {
        match self.get(key)?.get_ref() {
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok(),
            other => other.as_str()?.parse().ok(),
        }
    }

    pub fn text(&self, key: &str) -> Option<Text> {
        self.text_of(self.get(key)?)
    }

    /// A key that takes a number or text, as text.
    pub fn number_or_text(&self, key: &str) -> Option<Text> {
        self.text(key).or_else(|| {
            let place = self.place_of(self.get(key)?);
            Some(Text { value: self.integer(key)?.to_string(), place })
        })
    }

    /// The strings of a list. A missing list is empty.
    pub fn texts(&self, key: &str) -> Vec<Text> {
        let items = self.items(key);
        let mut texts = Vec::with_capacity(items.len());
        texts.extend(items.iter().filter_map(|item| self.text_of(item)));
        texts
    }

    pub fn strings(&self, key: &str) -> Vec<String> {
        self.items(key).iter().filter_map(|item| item.get_ref().as_str()).map(From::from).collect()
    }

    pub fn table(&self, key: &str) -> Option<Table<'a>> {
        self.child(self.get(key)?)
    }

    /// The tables of a list.
    pub fn tables(&self, key: &str) -> Vec<Table<'a>> {
        self.items(key).iter().filter_map(|item| self.child(item)).collect()
    }

    /// This table's own keys, in the file's order.
    pub fn keys(&self) -> Vec<Text> {
        self.raw.keys().map(|key| self.name(key)).collect()
    }

    /// Each `[key.NAME]`, in the file's order.
    pub fn named(&self, key: &str) -> Vec<(Text, Table<'a>)> {
        let entries = self.table(key).into_iter().flat_map(|outer| outer.raw);
        entries.filter_map(|(name, value)| Some((self.name(name), self.child(value)?))).collect()
    }

    pub fn place(&self) -> Place {
        Place::new(self.file, self.span.clone())
    }

    pub(super) fn text_of(&self, value: &Spanned<DeValue>) -> Option<Text> {
        Some(Text { value: value.get_ref().as_str()?.to_owned(), place: self.place_of(value) })
    }

    fn get(&self, key: &str) -> Option<&'a Spanned<DeValue<'a>>> {
        if self.raw.len() > FEW_KEYS {
            return self.raw.get(key);
        }
        self.raw.iter().find_map(|(name, value)| (name.get_ref() == key).then_some(value))
    }

    fn name(&self, key: &Spanned<DeString>) -> Text {
        Text { value: key.get_ref().to_string(), place: self.place_of(key) }
    }

    fn place_of<T>(&self, value: &Spanned<T>) -> Place {
        Place::new(self.file, value.span())
    }

    fn child(&self, value: &'a Spanned<DeValue<'a>>) -> Option<Table<'a>> {
        Some(Table { raw: value.get_ref().as_table()?, file: self.file, span: value.span() })
    }

    fn items(&self, key: &str) -> &'a [Spanned<DeValue<'a>>] {
        self.get(key).and_then(|value| value.get_ref().as_array()).map_or(&[], |list| list)
    }
}
