//! Writing text of CMake's language.

use crate::Value;

pub const HEADER: &str = "# Written by offconf. Edit the project instead.\n";

/// One argument that stays as it is.
pub fn quote(text: &[u8]) -> String {
    let text =
        Value::from(text).text().replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
    format!("\"{text}\"")
}

/// One argument whose variables are replaced when the script runs. Projects rely on that in
/// destinations and the names of files.
pub fn with_variables(text: &[u8]) -> String {
    format!("\"{}\"", Value::from(text))
}

/// `BUILD_TYPE` as a pattern that matches in any case.
pub fn in_any_case(name: &Value) -> String {
    let either = |letter: char| match letter {
        _ if letter.is_ascii_alphabetic() => {
            format!("[{}{}]", letter.to_ascii_uppercase(), letter.to_ascii_lowercase())
        }
        other => other.to_string(),
    };
    name.text().chars().map(either).collect()
}
