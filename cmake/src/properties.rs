//! Named values of a folder, a cache entry, a target, a source, a test or the whole run.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::value::Value;

#[derive(Debug, Clone, Default)]
pub struct Properties(IndexMap<Value, Value, FxBuildHasher>);

/// What `set_property` does with its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Set,
    AppendItems,
    AppendText,
}

impl Properties {
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        self.0.get(name.as_ref())
    }

    pub fn set(&mut self, name: impl AsRef<[u8]>, value: impl Into<Value>) {
        self.0.insert(name.as_ref().into(), value.into());
    }

    pub fn remove(&mut self, name: impl AsRef<[u8]>) {
        self.0.shift_remove(name.as_ref());
    }

    /// Adds items to a list. Adding nothing does not define the property.
    pub fn append(&mut self, name: impl AsRef<[u8]>, items: &[u8]) {
        self.change(name.as_ref(), Change::AppendItems, Some(&items.into()));
    }

    /// `None` stands for no values at all, which removes the property if it is being set.
    pub fn change(&mut self, name: &[u8], change: Change, value: Option<&Value>) {
        match (value, self.0.get_mut(name)) {
            (Some(value), Some(old)) => change.apply(old, value),
            (Some(value), None) if change == Change::Set || !value.is_empty() => {
                self.set(name, value)
            }
            (None, _) if change == Change::Set => self.remove(name),
            _ => {}
        }
    }

    /// In the order in which they were first set.
    pub fn iter(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.0.iter()
    }
}

impl Change {
    pub fn apply(self, old: &mut Value, value: &Value) {
        if self == Change::Set || old.is_empty() {
            *old = value.clone();
        } else if !value.is_empty() {
            if self == Change::AppendItems {
                old.push(b";");
            }
            old.push(value);
        }
    }
}
