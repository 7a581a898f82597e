//! How CMake reads text as a truth value, a list or a pattern.

use regex_lite::{Regex, RegexBuilder};

use crate::error::{Error, Result};

/// What CMake's constants and numbers mean. Other text is `None`.
pub fn truth(text: &str) -> Option<bool> {
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of(&["on", "yes", "true", "y"]) {
        Some(true)
    } else if is_one_of(&["", "off", "no", "false", "n", "ignore"]) || is_not_found(text) {
        Some(false)
    } else {
        text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number != 0.0)
    }
}

/// Whether a variable with this value is false. All other text is true.
pub fn is_off(text: &str) -> bool {
    text == "0" || text.parse::<f64>().is_err() && truth(text) == Some(false)
}

pub fn is_not_found(text: &str) -> bool {
    text == "NOTFOUND" || text.ends_with("-NOTFOUND")
}

/// The items of a list, empty ones included. `\;` and a `;` in square brackets do not split.
pub fn items(list: &str) -> Vec<String> {
    if list.is_empty() {
        return Vec::new();
    }
    let (mut items, mut item, mut depth) = (Vec::new(), String::new(), 0i32);
    let mut characters = list.chars().peekable();
    while let Some(c) = characters.next() {
        depth += i32::from(c == '[') - i32::from(c == ']');
        match c {
            '\\' if characters.next_if_eq(&';').is_some() => item.push(';'),
            ';' if depth == 0 => items.push(std::mem::take(&mut item)),
            _ => item.push(c),
        }
    }
    items.push(item);
    items
}

/// A pattern in CMake's dialect, which has no counted repeats, classes such as `\d`, or flags.
pub fn regex(pattern: &str) -> Result<Regex> {
    let literal = |c: char| format!("\\x{{{:x}}}", c as u32);
    let mut translated = String::new();
    let mut characters = pattern.chars().peekable();
    while let Some(c) = characters.next() {
        match c {
            '\\' => translated.push_str(&characters.next().map_or("\\".into(), literal)),
            '{' | '}' | ']' => translated.push_str(&literal(c)),
            '[' => {
                translated.push(c);
                translated.extend(characters.next_if_eq(&'^'));
                translated.extend(characters.next_if(|c| "]-".contains(*c)).map(literal));
                while let Some(member) = characters.next_if(|c| *c != ']') {
                    let is_range = member == '-' && characters.peek() != Some(&']');
                    translated.push_str(&if is_range { "-".into() } else { literal(member) });
                }
                translated.extend(characters.next());
            }
            _ => translated.push(c),
        }
    }
    let built = RegexBuilder::new(&translated).dot_matches_new_line(true).build();
    built.map_err(|error| Error::new(format!("`{pattern}` is not a valid pattern: {error}")))
}
