//! The values that references, conditions and templates name.

use std::borrow::Cow;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::error::Result;
use offconf_cmake::value::is_off;

/// Gives the value of a name, or `None` if it is not known.
pub type LookUp<'a> = &'a dyn Fn(&str) -> Result<Option<Rc<Value>>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Flag(bool),
    Text(String),
    List(Vec<String>),
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Values {
    pub(super) by_name: FxHashMap<String, Rc<Value>>,
    /// CMake's variables, which only templates see.
    pub(super) for_templates: FxHashMap<String, Value>,
    /// All that an option can equal, to catch a misspelt comparison.
    pub(super) choices: FxHashMap<String, IndexSet<String>>,
}

impl Value {
    pub const EMPTY: Value = Value::Text(String::new());

    /// Empty for `None`.
    pub fn text(text: Option<impl ToString>) -> Value {
        Value::Text(text.map(|text| text.to_string()).unwrap_or_default())
    }

    pub fn list(items: impl IntoIterator<Item = impl ToString>) -> Value {
        Value::List(items.into_iter().map(|item| item.to_string()).collect())
    }

    pub fn is_true(&self) -> bool {
        match self {
            Value::Flag(flag) => *flag,
            Value::Text(text) => !is_off(text.as_bytes()),
            Value::List(items) => !items.is_empty(),
        }
    }

    /// Those of a list. Any other value has none.
    pub fn items(&self) -> &[String] {
        if let Value::List(items) = self { items } else { &[] }
    }

    /// The bytes that it takes when it is spelt.
    pub fn len(&self) -> usize {
        match self {
            Value::List(items) => items.iter().map(|item| item.len() + 1).sum(),
            other => other.spelt().len(),
        }
    }

    /// As a manifest spells it, where a flag is most often wanted in a macro.
    pub fn spelt(&self) -> Cow<'_, str> {
        match self {
            Value::Flag(flag) => if *flag { "1" } else { "0" }.into(),
            Value::Text(text) => text.into(),
            Value::List(items) => items.join(";").into(),
        }
    }

    pub fn spelt_for_cmake(&self) -> String {
        match self {
            Value::Flag(flag) => if *flag { "ON" } else { "OFF" }.to_owned(),
            other => other.spelt().into_owned(),
        }
    }
}

impl Values {
    pub fn of(name: impl Into<String>, value: Value) -> Values {
        let mut values = Values::default();
        values.set(name, value);
        values
    }

    pub fn set(&mut self, name: impl Into<String>, value: Value) {
        self.by_name.insert(name.into(), Rc::new(value));
    }

    pub fn set_for_templates(&mut self, name: impl Into<String>, value: Value) {
        self.for_templates.insert(name.into(), value);
    }

    pub fn set_choices(&mut self, name: &str, choices: impl IntoIterator<Item = impl ToString>) {
        let choices = choices.into_iter().map(|choice| choice.to_string());
        self.choices.insert(name.to_owned(), choices.collect());
    }

    pub(super) fn extend(&mut self, more: Values) {
        self.by_name.extend(more.by_name);
        self.for_templates.extend(more.for_templates);
    }
}
