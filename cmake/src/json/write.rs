//! Writes JSON in CMake's layout.

use bstr::ByteSlice;

use super::{Element, Json};

/// An array is written on one line only if that line is shorter than this.
const MARGIN: usize = 74;

impl Json<'_> {
    /// Indented by two spaces, without a final newline.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        self.write_indented(&mut text, 0);
        text
    }

    /// On one line, and fit to be an item of a CMake list.
    pub fn to_list_item(&self) -> String {
        let mut text = String::new();
        self.write_compact(&mut text, &|string| {
            quote(string).replace('[', "\\u005B").replace(']', "\\u005D").replace(';', "\\;")
        });
        text
    }

    fn write_compact(&self, text: &mut String, quote: &dyn Fn(&[u8]) -> String) {
        match self {
            Json::Null => text.push_str("null"),
            Json::Boolean(truth) => text.push_str(if *truth { "true" } else { "false" }),
            Json::Integer(number) => text.push_str(itoa::Buffer::new().format(*number)),
            Json::Real(number) => text.push_str(&real(*number)),
            Json::String(string) => text.push_str(&quote(string)),
            Json::Array(elements) => {
                text.push('[');
                for (index, element) in elements.iter().enumerate() {
                    text.push_str(separator(index));
                    element.value.write_compact(text, quote);
                }
                text.push(']');
            }
            Json::Object(members) => {
                text.push('{');
                for (index, (name, value)) in members.iter().enumerate() {
                    text.extend([separator(index), &quote(name), ":"]);
                    value.write_compact(text, quote);
                }
                text.push('}');
            }
        }
    }

    fn write_indented(&self, text: &mut String, depth: usize) {
        match self {
            Json::Array(elements) if !elements.is_empty() => {
                if let Some(line) = on_one_line(elements) {
                    return text.push_str(&line);
                }
                open(text, depth, '[');
                for (index, element) in elements.iter().enumerate() {
                    text.push_str(separator(index));
                    new_line(text, depth + 1);
                    element.value.write_indented(text, depth + 1);
                }
                new_line(text, depth);
                text.push(']');
            }
            Json::Object(members) if !members.is_empty() => {
                open(text, depth, '{');
                for (index, (name, value)) in members.iter().enumerate() {
                    text.push_str(separator(index));
                    new_line(text, depth + 1);
                    text.extend([&quote(name), " : "]);
                    value.write_indented(text, depth + 1);
                }
                new_line(text, depth);
                text.push('}');
            }
            _ => self.write_compact(text, &quote),
        }
    }

    fn has_children(&self) -> bool {
        match self {
            Json::Array(elements) => !elements.is_empty(),
            Json::Object(members) => !members.is_empty(),
            _ => false,
        }
    }
}

fn on_one_line(elements: &[Element]) -> Option<String> {
    let mut line = String::from("[");
    for (index, element) in elements.iter().enumerate() {
        if element.has_comment || element.value.has_children() {
            return None;
        }
        line.extend([separator(index), " "]);
        element.value.write_compact(&mut line, &quote);
    }
    line.push_str(" ]");
    (line.len() < MARGIN).then_some(line)
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}

/// The bracket of a member's value starts a line.
fn open(text: &mut String, depth: usize, bracket: char) {
    if text.ends_with(" : ") {
        new_line(text, depth);
    }
    text.push(bracket);
}

fn new_line(text: &mut String, depth: usize) {
    text.push('\n');
    text.extend(std::iter::repeat_n("  ", depth));
}

fn quote(string: &[u8]) -> String {
    let mut quoted = String::with_capacity(string.len() + 2);
    quoted.push('"');
    for character in string.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\x08' => quoted.push_str("\\b"),
            '\x0c' => quoted.push_str("\\f"),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            ' '..='\x7f' => quoted.push(character),
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    quoted.push_str(&format!("\\u{unit:04x}"));
                }
            }
        }
    }
    quoted.push('"');
    quoted
}

/// As by `%.17g`, with `.0` added to what would look like an integer.
fn real(number: f64) -> String {
    let scientific = format!("{number:.16e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return if number < 0.0 { "-1e+9999" } else { "1e+9999" }.into();
    };
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if !(-4..17).contains(&exponent) {
        return format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.'));
    }
    let fixed = format!("{number:.*}", (16 - exponent) as usize);
    let (whole, fraction) = fixed.split_once('.').unwrap_or((&fixed, ""));
    format!("{whole}.{:0<1}", fraction.trim_end_matches('0'))
}
