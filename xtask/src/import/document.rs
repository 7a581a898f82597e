//! The values of a manifest, which can be compared, and where `toml_edit` is to put each.

use toml_edit::{DocumentMut, Item};

const WIDTH: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Bool(bool),
    Number(i64),
    Text(String),
    List(Vec<Value>),
    Table(Table),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table(pub Vec<(String, Value)>);

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::Text(text)
    }
}

impl From<Table> for Value {
    fn from(table: Table) -> Value {
        Value::Table(table)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

/// Text that a manifest reads back as it is.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

impl Table {
    pub fn of(key: &str, value: impl Into<Value>) -> Table {
        Table(vec![(key.to_owned(), value.into())])
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        match self.0.iter_mut().find(|(known, _)| known == key) {
            Some((_, old)) => *old = value,
            None => self.0.push((key.to_owned(), value)),
        }
    }

    /// Leaves out what is absent or empty.
    pub fn set_any(&mut self, key: &str, value: Option<impl Into<Value>>) {
        match value.map(Into::into) {
            Some(Value::Text(text)) if text.is_empty() => {}
            Some(Value::List(items)) if items.is_empty() => {}
            Some(Value::Table(table)) if table.0.is_empty() => {}
            Some(value) => self.set(key, value),
            None => {}
        }
    }

    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl Into<Value>>) {
        self.set_any(key, Some(Vec::from_iter(items)));
    }

    pub fn list_mut(&mut self, key: &str) -> Option<&mut Vec<Value>> {
        match self.0.iter_mut().find(|(known, _)| known == key)? {
            (_, Value::List(items)) => Some(items),
            _ => None,
        }
    }

    /// Those of its values that are tables, with their keys.
    pub fn tables_mut(&mut self) -> impl Iterator<Item = (&str, &mut Table)> {
        self.0.iter_mut().filter_map(|(key, value)| match value {
            Value::Table(table) => Some((key.as_str(), table)),
            _ => None,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }
}

pub fn comment(text: &str) -> String {
    text.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect()
}

/// A table under a header, unless it is empty.
pub fn section(path: &[&str], table: &Table) -> String {
    let mut nested = with_header(table);
    for name in path.iter().rev() {
        nested = [(*name, nested)].into_iter().collect();
        nested.set_implicit(true);
    }
    if table.0.is_empty() { String::new() } else { format!("\n{}", DocumentMut::from(nested)) }
}

fn with_header(table: &Table) -> toml_edit::Table {
    let mut outer: toml_edit::Table =
        table.0.iter().map(|(name, value)| (name, item(name, value))).collect();
    outer.set_implicit(true);
    outer
}

/// What is too long for a line gets its own header, or a line for each item.
fn item(name: &str, value: &Value) -> Item {
    // A conditional item stays where it is.
    let record = |value: &Value| match value {
        Value::Table(table) if table.get("then").is_none() => Some(with_header(table)),
        _ => None,
    };
    let mut line = inline(value);
    if name.len() + " = ".len() + line.to_string().len() <= WIDTH {
        return line.into();
    }
    if let Value::List(items) = value
        && let Some(tables) = items.iter().map(record).collect()
    {
        return Item::ArrayOfTables(tables);
    }
    if let Some(items) = line.as_array_mut() {
        items.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
        items.set_trailing_comma(true);
        items.set_trailing("\n");
    }
    record(value).map_or(line.into(), Item::Table)
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.into(),
        Value::List(items) => items.iter().map(inline).collect(),
        Value::Table(table) => table.0.iter().map(|(name, value)| (name, inline(value))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use toml::de::DeTable;

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn text_reads_back_as_it_was(text in "['\"\\\\\n\r\t\u{0}\u{7f}#.é a]{0,12}") {
            let document = comment(&text) + &section(&[&text], &Table::of(&text, text.as_str()));
            let read = DeTable::parse(&document).unwrap();
            let value = read.get_ref().get(text.as_str()).and_then(|table| table.get_ref().get(text.as_str()));
            prop_assert_eq!(value.and_then(|value| value.get_ref().as_str()), Some(text.as_str()));
        }
    }
}
