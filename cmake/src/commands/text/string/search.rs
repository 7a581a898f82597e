//! Finding and replacing, by plain text and by regular expression.

use memchr::memmem;

use super::{concatenate, edit, wrong_arguments};
use crate::regex::{self, LastMatch, Replacement};
use crate::value::check_size;
use crate::{Arg, Interpreter, Result, Value};

pub fn find(text: &[u8], wanted: &[u8]) -> Value {
    position(first_place(text, wanted))
}

pub fn find_last(text: &[u8], wanted: &[u8]) -> Value {
    position(match wanted {
        [byte] => memchr::memrchr(*byte, text),
        _ => memmem::rfind(text, wanted),
    })
}

fn position(found: Option<usize>) -> Value {
    found.map_or_else(|| "-1".into(), Value::from)
}

#[inline]
fn first_place(text: &[u8], wanted: &[u8]) -> Option<usize> {
    match wanted {
        [byte] => memchr::memchr(*byte, text),
        // Preparing a searcher takes longer than this takes on short text.
        [first, ..] if text.len() < 128 => {
            memchr::memchr_iter(*first, text).find(|at| text[*at..].starts_with(wanted))
        }
        _ => memmem::find(text, wanted),
    }
}

pub fn replace(text: &Value, old: &[u8], new: &[u8]) -> Result<Value> {
    match (old, new) {
        ([], _) => return Ok(text.clone()),
        (&[old], &[new]) => {
            return Ok(edit::map_bytes(text, |byte| if byte == old { new } else { byte }));
        }
        _ => {}
    }
    let Some(mut at) = first_place(text, old) else { return Ok(text.clone()) };
    let mut replaced = Vec::with_capacity(text.len() + 4 * new.len());
    let mut rest = &text[..];
    loop {
        check_size(replaced.len() + new.len())?;
        replaced.extend_from_slice(&rest[..at]);
        replaced.extend_from_slice(new);
        rest = &rest[at + old.len()..];
        let Some(next) = first_place(rest, old) else { break };
        at = next;
    }
    replaced.extend_from_slice(rest);
    Ok(replaced.into())
}

/// The output variable of `string(REGEX)`, and its value.
pub fn regex<'a>(cx: &mut Interpreter, args: &'a [Arg]) -> Result<(&'a Arg, Value)> {
    let [_, mode, rest @ ..] = args else { return Err(wrong_arguments(args)) };
    Ok(match (&mode[..], rest) {
        (b"MATCH", [pattern, output, inputs @ ..]) if !inputs.is_empty() => {
            (output, first_match(cx, pattern, &concatenate(inputs)?)?)
        }
        (b"MATCHALL", [pattern, output, inputs @ ..]) if !inputs.is_empty() => {
            (output, all_matches(cx, pattern, &concatenate(inputs)?)?)
        }
        (b"REPLACE", [pattern, replacement, output, inputs @ ..]) if !inputs.is_empty() => {
            (output, replace_matches(cx, pattern, replacement, &concatenate(inputs)?)?)
        }
        (b"QUOTE", [output, inputs @ ..]) if !inputs.is_empty() => {
            let pattern = regex::quote(&concatenate(inputs)?);
            check_size(pattern.len())?;
            (output, pattern.into())
        }
        _ => return Err(wrong_arguments(args)),
    })
}

fn first_match(cx: &mut Interpreter, pattern: &Value, text: &Value) -> Result<Value> {
    let whole = regex::find_and_store(cx, pattern, text)?;
    Ok(whole.map(|range| text.slice(range)).unwrap_or_default())
}

fn all_matches(cx: &mut Interpreter, pattern: &Value, text: &Value) -> Result<Value> {
    regex::clear_match(cx);
    let regex = regex::compile(cx, pattern)?;
    let mut found = Value::EMPTY;
    let mut last = LastMatch::default();
    for (index, captures) in regex.all_captures(text, regex::anchoring(cx)).enumerate() {
        if index > 0 {
            found.push(b";");
        }
        found.push(&text[captures.whole()]);
        last.observe(captures);
    }
    check_size(found.len())?;
    last.store(cx, text);
    Ok(found)
}

fn replace_matches(
    cx: &mut Interpreter,
    pattern: &Value,
    replacement: &Value,
    text: &Value,
) -> Result<Value> {
    regex::clear_match(cx);
    let regex = regex::compile(cx, pattern)?;
    regex::replace(cx, &regex, &Replacement::new(replacement)?, text)
}
