//! TOML laid out for people to read.

use std::fmt::Write;

const WIDTH: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Bool(bool),
    Text(String),
    List(Vec<Value>),
    Table(Table),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table(pub Vec<(String, Value)>);

#[derive(Default)]
pub struct Document(pub String);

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

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }
}

impl Document {
    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let line = format!("# {}", line.replace(char::is_control, " "));
            let _ = writeln!(self.0, "{}", line.trim_end());
        }
    }

    /// A table under a header, unless it is empty. What is too long for a line gets its own header.
    pub fn section(&mut self, path: &[&str], table: &Table) {
        let is_long = |(name, value): &&(String, Value)| {
            let holds_tables = matches!(value, Value::List(items) if items.iter().all(is_record));
            (holds_tables || is_record(value)) && name.len() + inline(value).len() + 3 > WIDTH
        };
        let (long, short): (Vec<_>, Vec<_>) = table.0.iter().partition(is_long);
        let header =
            |path: &[&str]| path.iter().map(|name| key(name)).collect::<Vec<_>>().join(".");
        if !short.is_empty() {
            let _ = writeln!(self.0, "\n[{}]", header(path));
            short.into_iter().for_each(|(name, value)| self.entry(name, value));
        }
        for (name, value) in long {
            let path = [path, &[name]].concat();
            match value {
                Value::Table(table) => self.section(&path, table),
                Value::List(items) => {
                    for item in items {
                        let Value::Table(table) = item else { continue };
                        let _ = writeln!(self.0, "\n[[{}]]", header(&path));
                        table.0.iter().for_each(|(name, value)| self.entry(name, value));
                    }
                }
                _ => {}
            }
        }
    }

    fn entry(&mut self, name: &str, value: &Value) {
        let line = format!("{} = {}", key(name), inline(value));
        let _ = match value {
            Value::List(items) if line.len() > WIDTH => {
                writeln!(self.0, "{} = [\n{}]", key(name), wrap(items))
            }
            Value::Text(text) if text.contains('\n') && is_literal(text, "'''") => {
                writeln!(self.0, "{} = '''\n{text}'''", key(name))
            }
            _ => writeln!(self.0, "{line}"),
        };
    }
}

/// A table, other than a conditional item.
fn is_record(value: &Value) -> bool {
    matches!(value, Value::Table(table) if table.get("then").is_none())
}

fn wrap(items: &[Value]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items.iter().map(inline) {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 2 <= WIDTH => {
                line.push_str(&format!(" {item},"))
            }
            _ => lines.push(format!("  {item},")),
        }
    }
    lines.join("\n") + "\n"
}

fn inline(value: &Value) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Text(text) => quote(text),
        Value::List(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Table(table) => {
            let entries =
                table.0.iter().map(|(name, value)| format!("{} = {}", key(name), inline(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}

fn key(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if !name.is_empty() && name.chars().all(is_bare) { name.to_owned() } else { quote(name) }
}

fn is_literal(text: &str, quotes: &str) -> bool {
    let is_odd = |c: char| c.is_control() && c != '\t' && (c != '\n' || quotes == "'");
    !text.contains(quotes) && !text.ends_with('\'') && !text.contains(is_odd)
}

fn quote(text: &str) -> String {
    if text.contains(['"', '\\']) && is_literal(text, "'") {
        return format!("'{text}'");
    }
    // TOML reads JSON's strings, but for a bare DEL.
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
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
            let mut document = Document::default();
            document.comment(&text);
            document.section(&[&text], &Table::of(&text, text.as_str()));
            let read = DeTable::parse(&document.0).unwrap();
            let value = read.get_ref().get(text.as_str()).and_then(|table| table.get_ref().get(text.as_str()));
            prop_assert_eq!(value.and_then(|value| value.get_ref().as_str()), Some(text.as_str()));
        }
    }
}
