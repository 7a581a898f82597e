//! The `string` command.

pub mod edit;
pub mod generate;
mod json;
pub mod random;
pub mod search;

use super::{misuse, unknown};
use crate::commands::text::integer::{lenient_integer, whole_integer};
use crate::hash::{self, Algorithm};
use crate::template::{self, LineEnds};
use crate::value::check_size;
use crate::{Arg, Error, Interpreter, Result, Value, bail, list};

const FORMS: &[&str] = &[
    "APPEND <variable> <input>...",
    "ASCII <number>... <variable>",
    "COMPARE <operator> <string> <string> <variable>",
    "CONCAT <variable> <input>...",
    "CONFIGURE <string> <variable> [@ONLY] [ESCAPE_QUOTES]",
    "FIND <string> <substring> <variable> [REVERSE]",
    "GENEX_STRIP <string> <variable>",
    "HEX <string> <variable>",
    "JOIN <glue> <variable> <input>...",
    "JSON <variable> [ERROR_VARIABLE <variable>] <mode> <json> ...",
    "LENGTH <string> <variable>",
    "MAKE_C_IDENTIFIER <string> <variable>",
    "PREPEND <variable> <input>...",
    "RANDOM [LENGTH <length>] [ALPHABET <alphabet>] [RANDOM_SEED <seed>] <variable>",
    "REGEX MATCH|MATCHALL <pattern> <variable> <input>...",
    "REGEX REPLACE <pattern> <replacement> <variable> <input>...",
    "REGEX QUOTE <variable> <input>...",
    "REPEAT <string> <count> <variable>",
    "REPLACE <old> <new> <variable> <input>...",
    "STRIP <string> <variable>",
    "SUBSTRING <string> <begin> <length> <variable>",
    "TIMESTAMP <variable> [<format>] [UTC]",
    "TOLOWER <string> <variable>",
    "TOUPPER <string> <variable>",
    "UUID <variable> NAMESPACE <uuid> NAME <name> TYPE MD5|SHA1 [UPPER]",
];

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((mode, rest)) = args.split_first() else { return Err(wrong_arguments(args)) };
    let (output, result) = match (&mode[..], rest) {
        (b"APPEND" | b"PREPEND", [_]) => return Ok(()),
        (b"APPEND", [name, inputs @ ..]) => return append(cx.modify(name), inputs),
        (b"PREPEND", [name, inputs @ ..]) => {
            let mut joined = concatenate(inputs)?;
            append(&mut joined, &[cx.value(name)])?;
            (name, joined)
        }
        (b"CONCAT", [output, inputs @ ..]) => (output, concatenate(inputs)?),
        (b"JOIN", [glue, output, inputs @ ..]) => {
            check_size(inputs.iter().map(|input| glue.len() + input.len()).sum())?;
            (output, list::join_with(inputs, glue))
        }
        (b"LENGTH", [text, output]) => (output, text.len().into()),
        (b"SUBSTRING", [text, begin, length, output]) => (output, substring(text, begin, length)?),
        (b"TOLOWER", [text, output, ..]) => (output, edit::to_lower(text)),
        (b"TOUPPER", [text, output, ..]) => (output, edit::to_upper(text)),
        (b"STRIP", [text, output]) => (output, edit::strip(text)),
        (b"GENEX_STRIP", [text, output]) => (output, edit::strip_expressions(text)),
        (b"MAKE_C_IDENTIFIER", [text, output]) => (output, edit::to_identifier(text)),
        (b"REPEAT", [text, count, output]) => (output, repeat(text, count)?),
        (b"FIND", [_, _, output, ..]) if output == "REVERSE" => return Err(wrong_arguments(args)),
        (b"FIND", [text, wanted, output]) => (output, search::find(text, wanted)),
        (b"FIND", [text, wanted, output, option]) if option == "REVERSE" => {
            (output, search::find_last(text, wanted))
        }
        (b"REPLACE", [old, new, output, inputs @ ..]) if !inputs.is_empty() => {
            (output, search::replace(&concatenate(inputs)?, old, new)?)
        }
        (b"REGEX", _) => search::regex(cx, args)?,
        (b"COMPARE", [operator, left, right, output, ..]) => {
            (output, compare(operator, left, right)?.into())
        }
        (b"ASCII", [codes @ .., output]) if !codes.is_empty() => (output, from_codes(codes)?),
        (b"HEX", [text, output]) => {
            check_size(2 * text.len())?;
            (output, hash::hex(text).into())
        }
        (b"CONFIGURE", [text, output, options @ ..]) => (output, configure(cx, text, options)?),
        (b"RANDOM", [options @ .., output]) if !matches!(options.len(), 1 | 3) => {
            (output, random::string(cx, options)?)
        }
        (b"TIMESTAMP", [output, options @ ..]) if options.len() <= 2 => {
            (output, generate::timestamp(cx, options)?)
        }
        (b"UUID", [output, options @ ..]) => (output, generate::uuid(options)?),
        (b"JSON", [output, rest @ ..]) => return json::run(cx, output, rest),
        _ => match (Algorithm::from_name(mode), rest) {
            (Some(algorithm), [output, text]) => (output, algorithm.hex(text).into()),
            (Some(_), _) => {
                return Err(misuse("string", &[&format!("{mode} <variable> <input>")], args));
            }
            (None, _) => return Err(wrong_arguments(args)),
        },
    };
    cx.set(output, result);
    Ok(())
}

fn wrong_arguments(args: &[Arg]) -> Error {
    misuse("string", FORMS, args)
}

#[inline]
fn append(text: &mut Value, inputs: &[impl AsRef<[u8]>]) -> Result<()> {
    for input in inputs {
        check_size(text.len() + input.as_ref().len())?;
        text.push(input.as_ref());
    }
    Ok(())
}

#[inline]
fn concatenate(inputs: &[Arg]) -> Result<Value> {
    let Some((first, others)) = inputs.split_first() else { return Ok(Value::EMPTY) };
    let mut joined = first.value.clone();
    append(&mut joined, others)?;
    Ok(joined)
}

fn substring(text: &Value, begin: &Value, length: &Value) -> Result<Value> {
    let start = usize::try_from(lenient_integer(begin)).unwrap_or(usize::MAX);
    if start > text.len() {
        bail!("a substring cannot begin at {begin:.40} in a string of {} bytes", text.len());
    }
    let end = match lenient_integer(length) {
        -1 => text.len(),
        length @ 0.. => text.len().min(start + length as usize),
        _ => bail!("a substring cannot have the length {length:.40}; -1 takes the rest"),
    };
    Ok(text.slice(start..end))
}

fn repeat(text: &Value, count: &Value) -> Result<Value> {
    let Some(times) = whole_integer(count).and_then(|times| usize::try_from(times).ok()) else {
        bail!("the count `{count:.40}` is not 0 or a positive integer");
    };
    check_size(text.len().saturating_mul(times))?;
    Ok(text.repeat(times).into())
}

fn compare(operator: &Value, left: &Value, right: &Value) -> Result<bool> {
    Ok(match &operator[..] {
        b"EQUAL" => left == right,
        b"NOTEQUAL" => left != right,
        b"LESS" => left < right,
        b"LESS_EQUAL" => left <= right,
        b"GREATER" => left > right,
        b"GREATER_EQUAL" => left >= right,
        _ => {
            let known = ["EQUAL", "NOTEQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"];
            return Err(unknown("a way to compare strings", operator, &known));
        }
    })
}

pub fn from_codes(codes: &[Arg]) -> Result<Value> {
    let mut text = Value::EMPTY;
    for code in codes {
        match lenient_integer(code) {
            byte @ 1..=255 => text.push(&[byte as u8]),
            _ => bail!("`{code:.40}` is not a character code from 1 to 255"),
        }
    }
    Ok(text)
}

fn configure(cx: &mut Interpreter, text: &Value, words: &[Arg]) -> Result<Value> {
    let mut options = template::Options { line_ends: LineEnds::Kept, ..Default::default() };
    for word in words {
        match &word[..] {
            b"@ONLY" => options.at_only = true,
            b"ESCAPE_QUOTES" => options.escape_quotes = true,
            _ => {
                return Err(unknown(
                    "an option of string(CONFIGURE)",
                    word,
                    &["@ONLY", "ESCAPE_QUOTES"],
                ));
            }
        }
    }
    match template::configure(cx, text, options) {
        Ok(result) => Ok(result.into()),
        Err(fault) => bail!("{fault}, in line {} of the string", fault.line(text)),
    }
}
