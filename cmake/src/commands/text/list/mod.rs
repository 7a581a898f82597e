//! The `list` command.
//!
//! Most lists have no brackets or backslashes. Those are measured, indexed and cut without being
//! split into items.

mod callback;
pub mod change;
pub mod index;
pub mod order;
pub mod read;
mod sort;
mod transform;

pub use self::order::natural_order;

use super::misuse;
use crate::{Arg, Error, Interpreter, Result};

const FORMS: &[&str] = &[
    "APPEND <list> <item>...",
    "FILTER <list> INCLUDE|EXCLUDE REGEX <pattern>",
    "FILTER <list> INCLUDE|EXCLUDE PREDICATE <function>",
    "FIND <list> <item> <variable>",
    "GET <list> <index>... <variable>",
    "INSERT <list> <index> <item>...",
    "JOIN <list> <glue> <variable>",
    "LENGTH <list> <variable>",
    "POP_BACK <list> [<variable>...]",
    "POP_FRONT <list> [<variable>...]",
    "PREPEND <list> <item>...",
    "REMOVE_AT <list> <index>...",
    "REMOVE_DUPLICATES <list>",
    "REMOVE_ITEM <list> <item>...",
    "REVERSE <list>",
    "SORT <list> [COMPARE <method> | COMPARATOR <function>] [CASE <case>] [ORDER <order>]",
    "SUBLIST <list> <begin> <length> <variable>",
    "TRANSFORM <list> <action> [<selector>] [OUTPUT_VARIABLE <variable>]",
];

pub fn run(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    match args {
        // By far the commonest, so it is spared the set-up of the others.
        [mode, name, _, ..] if mode == "APPEND" => change::append(cx.modify(name), &args[2..]),
        _ => run_other(cx, args),
    }
}

#[inline(never)]
fn run_other(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [mode, name, rest @ ..] = args else { return Err(wrong_arguments(args)) };
    let (output, result) = match (&mode[..], rest) {
        (b"APPEND" | b"PREPEND" | b"REMOVE_ITEM", []) => return Ok(()),
        (b"PREPEND", items) => (name, change::prepend(&cx.value(name), items)?),
        (b"LENGTH", [output]) => (output, cx.get(name).map_or(0, |list| read::length(list)).into()),
        (b"GET", [indices @ .., output]) if !indices.is_empty() => {
            (output, read::get(cx, name, indices)?)
        }
        (b"FIND", [item, output]) => (output, read::find(&cx.value(name), item)),
        (b"JOIN", [glue, output]) => (output, read::join(&cx.value(name), glue)?),
        (b"SUBLIST", [begin, length, output]) => (output, read::sublist(cx, name, begin, length)?),
        (b"INSERT", [index, items @ ..]) if !items.is_empty() => {
            (name, change::insert(cx, name, index, items)?)
        }
        (b"REMOVE_AT", [_, ..]) => (name, change::remove_at(cx, name, rest)?),
        (b"POP_BACK" | b"POP_FRONT", outputs) => {
            let end = if mode == "POP_BACK" { change::End::Back } else { change::End::Front };
            change::pop(cx, name, outputs, end);
            return Ok(());
        }
        (b"TRANSFORM", [action, rest @ ..]) => transform::run(cx, name, action, rest)?,
        (b"SORT", options) => return sort::run(cx, name, options),
        (b"FILTER", [verdict, method, rest @ ..]) => {
            return change::filter(cx, name, verdict, method, rest);
        }
        // These leave an undefined list undefined.
        (b"REMOVE_ITEM", _) | (b"REMOVE_DUPLICATES" | b"REVERSE", []) if cx.get(name).is_none() => {
            return Ok(());
        }
        (b"REMOVE_ITEM", items) => (name, change::remove_items(&cx.value(name), items)),
        (b"REMOVE_DUPLICATES", []) => (name, change::remove_duplicates(&cx.value(name))),
        (b"REVERSE", []) => (name, change::reverse(&cx.value(name))),
        _ => return Err(wrong_arguments(args)),
    };
    cx.set(output, result);
    Ok(())
}

fn wrong_arguments(args: &[Arg]) -> Error {
    misuse("list", FORMS, args)
}
