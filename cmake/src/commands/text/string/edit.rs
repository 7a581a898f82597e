//! Changes to one string, which `list(TRANSFORM)` makes too.

use bstr::ByteSlice;

use crate::words::is_space;
use crate::{Value, list};

pub fn to_lower(text: &[u8]) -> Value {
    map_bytes(text, |byte| byte.to_ascii_lowercase())
}

pub fn to_upper(text: &[u8]) -> Value {
    map_bytes(text, |byte| byte.to_ascii_uppercase())
}

pub fn to_identifier(text: &[u8]) -> Value {
    let name = map_bytes(text, |byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' });
    if text.first().is_some_and(u8::is_ascii_digit) {
        [b"_", &name[..]].concat().into()
    } else {
        name
    }
}

pub fn strip(text: &Value) -> Value {
    let end = text.iter().rposition(|byte| !is_space(*byte)).map_or(0, |last| last + 1);
    let start = text[..end].iter().take_while(|byte| is_space(**byte)).count();
    text.slice(start..end)
}

/// Removes each complete `$<...>`, and then the empty items of the list.
pub fn strip_expressions(mut text: &[u8]) -> Value {
    let mut kept = Vec::with_capacity(text.len());
    while let Some(start) = text.find(b"$<")
        && let Some(length) = expression_length(&text[start..])
    {
        kept.extend_from_slice(&text[..start]);
        text = &text[start + length..];
    }
    kept.extend_from_slice(text);
    list::join(kept.split(|byte| *byte == b';').filter(|item| !item.is_empty()))
}

fn expression_length(text: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    for at in memchr::memchr2_iter(b'$', b'>', text) {
        match text[at..] {
            [b'$', b'<', ..] => depth += 1,
            [b'>', ..] if depth == 1 => return Some(at + 1),
            [b'>', ..] => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Short text is changed on the stack, so that a short result needs no allocation.
#[inline]
pub fn map_bytes(text: &[u8], change: impl Fn(u8) -> u8) -> Value {
    let mut buffer = [0; 32];
    let Some(changed) = buffer.get_mut(..text.len()) else {
        return text.iter().map(|byte| change(*byte)).collect::<Vec<u8>>().into();
    };
    for (new, old) in changed.iter_mut().zip(text) {
        *new = change(*old);
    }
    Value::from(&*changed)
}
