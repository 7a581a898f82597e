//! Text for CMake to read.

/// One entry of a script for `cmake -C`.
pub struct CacheEntry {
    pub name: String,
    pub value: CacheValue,
}

pub enum CacheValue {
    Bool(bool),
    Text(String),
    List(Vec<String>),
}

/// A quoted argument that CMake reads back as exactly `text`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '\\' | '"' | '$' | '@' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// No entry is forced, so a `-D` on CMake's command line wins.
pub fn cache_script(entries: &[CacheEntry]) -> String {
    let mut text = String::from(
        "# What offconf decided, for a CMake build of the same project:\n\
         #   cmake -C offconf-cache.cmake -S SOURCE -B ANOTHER-FOLDER\n",
    );
    for CacheEntry { name, value } in entries {
        let (value, kind) = match value {
            CacheValue::Bool(is_on) => (if *is_on { "ON" } else { "OFF" }.to_owned(), "BOOL"),
            CacheValue::Text(text) => (quote(text), "STRING"),
            CacheValue::List(items) => {
                let items: Vec<_> = items.iter().map(|item| item.replace(';', "\\;")).collect();
                (quote(&items.join(";")), "STRING")
            }
        };
        text.push_str(&format!("set({name} {value} CACHE {kind} \"From offconf\")\n"));
    }
    text
}
