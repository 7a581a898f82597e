//! The generator expressions that need no target to work out. An item with any other is left out,
//! and what it stood for is taken from the File API instead.

use crate::cmake;

const DEEPEST: usize = 32;

/// Whether link items count that pass on no usage.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Compile,
    Link,
}

/// The items of a target's property.
pub fn items(property: &str, purpose: Purpose) -> Vec<String> {
    let values = split(property, ';').into_iter().filter_map(|item| evaluate(item, purpose, 0));
    // `::@` marks the folder that the items after it were added from.
    let items = values.flat_map(|value| cmake::items(&value));
    items.filter(|item| !item.is_empty() && !item.starts_with("::@")).collect()
}

/// Splits at each `separator` that is in no expression.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, c) in text.char_indices() {
        if c == separator && depth == 0 {
            parts.push(&text[start..at]);
            start = at + 1;
        } else if text[at..].starts_with("$<") {
            depth += 1;
        } else if c == '>' {
            depth = depth.saturating_sub(1);
        }
    }
    parts.push(&text[start..]);
    parts
}

fn evaluate(text: &str, purpose: Purpose, depth: usize) -> Option<String> {
    let Some((before, rest)) = text.split_once("$<") else { return Some(text.to_owned()) };
    let evaluate = |text: &str| (depth < DEEPEST).then(|| evaluate(text, purpose, depth + 1))?;
    let inside = split(rest, '>')[0];
    let after = evaluate(rest.get(inside.len() + 1..)?)?;
    let name = split(inside, ':')[0];
    let content = inside.get(name.len() + 1..).unwrap_or_default();
    let arguments = || split(content, ',').into_iter().map(evaluate).collect::<Option<Vec<_>>>();
    let digit = |is_true: bool| u8::from(is_true).to_string();
    let value = match evaluate(name)?.as_str() {
        "0" | "INSTALL_INTERFACE" => String::new(),
        "LINK_ONLY" if purpose == Purpose::Compile => String::new(),
        "1" | "BUILD_INTERFACE" | "BUILD_LOCAL_INTERFACE" | "LINK_ONLY" | "TARGET_NAME" => {
            evaluate(content)?
        }
        "LINK_LIBRARY" | "LINK_GROUP" => arguments()?[1..].join(";"),
        "SEMICOLON" => ";".to_owned(),
        "COMMA" => ",".to_owned(),
        "BOOL" => digit(!cmake::is_off(&evaluate(content)?)),
        "NOT" => digit(evaluate(content)? == "0"),
        "AND" => digit(arguments()?.iter().all(|value| value == "1")),
        "OR" => digit(arguments()?.iter().any(|value| value == "1")),
        "PLATFORM_ID" if !content.is_empty() => {
            digit(arguments()?.iter().any(|name| name == "Linux"))
        }
        _ => return None,
    };
    Some([before, &value, &after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_it_can_work_out() {
        let property = "a;$<BUILD_INTERFACE:b;c>;$<INSTALL_INTERFACE:d>;$<$<NOT:$<BOOL:off>>:x::e>;\
            $<$<CONFIG:Debug>:f>;$<LINK_ONLY:g>;::@(0x1);$<LINK_LIBRARY:WHOLE_ARCHIVE,h,i>;$<open";
        assert_eq!(items(property, Purpose::Link), ["a", "b", "c", "x::e", "g", "h", "i"]);
        let compiled = items(property, Purpose::Compile);
        assert!(!compiled.contains(&"g".to_owned()), "{compiled:?}");
    }
}
