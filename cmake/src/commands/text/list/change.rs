//! The sub-commands that add items to a list or take them out.

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::callback::Callback;
use super::{index, read};
use crate::commands::text::unknown;
use crate::value::check_size;
use crate::{Arg, Interpreter, Result, Value, bail, list, regex};

/// Up to this many items are looked through one by one, since hashing costs more.
const FEW: usize = 8;

#[derive(Clone, Copy)]
pub enum End {
    Front,
    Back,
}

#[inline]
pub fn append(list: &mut Value, items: &[Arg]) -> Result<()> {
    let mut needs_separator = !list.is_empty();
    for item in items {
        check_size(list.len() + item.len())?;
        if needs_separator {
            list.push_item(item);
        } else {
            *list = item.into();
        }
        needs_separator = true;
    }
    Ok(())
}

pub fn prepend(list: &[u8], items: &[Arg]) -> Result<Value> {
    let mut joined = Value::EMPTY;
    append(&mut joined, items)?;
    if list.is_empty() {
        return Ok(joined);
    }
    check_size(joined.len() + list.len())?;
    Ok([&joined[..], b";", list].concat().into())
}

pub fn insert(cx: &mut Interpreter, name: &Arg, index: &Value, items: &[Arg]) -> Result<Value> {
    let index = index::parse(cx, index)?;
    let list = cx.value(name);
    let mut all: Vec<_> = list::all_items(&list).collect();
    let is_at_end = usize::try_from(index) == Ok(all.len());
    let position = if is_at_end { all.len() } else { index::resolve(index, all.len())? };
    all.splice(position..position, items.iter().map(|item| item[..].into()));
    check_size(all.iter().map(|item| item.len()).sum())?;
    Ok(rejoin(&list, all))
}

pub fn remove_at(cx: &mut Interpreter, name: &Arg, indices: &[Arg]) -> Result<Value> {
    let list = cx.value(name);
    let mut is_kept = vec![true; read::length(&list)];
    for text in indices {
        let position = index::resolve(index::parse(cx, text)?, is_kept.len())?;
        is_kept[position] = false;
    }
    let items = list::all_items(&list).zip(is_kept);
    Ok(rejoin(&list, items.filter(|(_, is_kept)| *is_kept).map(|(item, _)| item)))
}

pub fn remove_items(list: &Value, unwanted: &[Arg]) -> Value {
    if unwanted.len() > FEW {
        let unwanted: FxHashSet<&[u8]> = unwanted.iter().map(|item| &item[..]).collect();
        return rejoin(list, list::all_items(list).filter(|item| !unwanted.contains(&item[..])));
    }
    if list.len() > 1024
        && list::is_plain(list)
        && !unwanted.iter().any(|item| list::contains(list, item))
    {
        return list.clone();
    }
    let is_wanted = |item: &&&[u8]| !unwanted.iter().any(|other| list::are_equal(other, item));
    list::with_items(list, |items| rejoin(list, items.iter().filter(is_wanted)))
}

pub fn remove_duplicates(list: &[u8]) -> Value {
    list::with_items(list, |items| {
        if items.len() > 3 * FEW {
            let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), FxBuildHasher);
            return rejoin(list, items.iter().filter(|item| seen.insert(**item)));
        }
        let is_first = |(index, item): &(usize, &&[u8])| {
            !items[..*index].iter().any(|earlier| list::are_equal(earlier, item))
        };
        rejoin(list, items.iter().enumerate().filter(is_first).map(|(_, item)| item))
    })
}

pub fn reverse(list: &[u8]) -> Value {
    list::with_items(list, |items| rejoin(list, items.iter().rev()))
}

/// Takes an item for each output variable, or one item if there is none.
pub fn pop(cx: &mut Interpreter, name: &Arg, outputs: &[Arg], end: End) {
    let list = cx.value(name);
    let count = outputs.len().max(1);
    let rest = match end {
        _ if list.is_empty() => return assign(cx, outputs, std::iter::empty()),
        End::Front if list::is_plain(&list) => {
            assign(cx, outputs, list.split(|byte| *byte == b';'));
            let cut =
                memchr::memchr_iter(b';', &list).nth(count - 1).map_or(list.len(), |at| at + 1);
            list.slice(cut..list.len())
        }
        End::Back if list::is_plain(&list) => {
            assign(cx, outputs, list.rsplit(|byte| *byte == b';'));
            list.slice(0..memchr::memrchr_iter(b';', &list).nth(count - 1).unwrap_or(0))
        }
        End::Front => {
            let items = list::split_all(&list);
            assign(cx, outputs, items.iter().map(|item| &item[..]));
            rejoin(&list, items.iter().skip(count))
        }
        End::Back => {
            let items = list::split_all(&list);
            assign(cx, outputs, items.iter().rev().map(|item| &item[..]));
            rejoin(&list, &items[..items.len().saturating_sub(count)])
        }
    };
    cx.set(name, rest);
}

/// The variables for which no item is left become undefined.
fn assign<'a>(cx: &mut Interpreter, outputs: &[Arg], mut items: impl Iterator<Item = &'a [u8]>) {
    for output in outputs {
        match items.next() {
            Some(item) => cx.set(output, item),
            None => cx.unset(output),
        }
    }
}

pub fn filter(
    cx: &mut Interpreter,
    name: &Arg,
    verdict: &Value,
    method: &Value,
    rest: &[Arg],
) -> Result<()> {
    let keeps_matches = match &verdict[..] {
        b"INCLUDE" => true,
        b"EXCLUDE" => false,
        _ => return Err(unknown("a way to filter", verdict, &["INCLUDE", "EXCLUDE"])),
    };
    let Some(list) = cx.get(name).cloned() else { return Ok(()) };
    let kept = match (&method[..], rest) {
        (b"REGEX", [pattern]) => {
            let regex = regex::compile(cx, pattern)?;
            let items = list::all_items(&list);
            rejoin(&list, items.filter(|item| regex.is_match(item) == keeps_matches))
        }
        (b"PREDICATE", [function]) => {
            let predicate = Callback::new(cx, function)?;
            let mut kept = Vec::new();
            for item in list::all_values(&list) {
                if predicate.is_true(cx, &[&item])? == keeps_matches {
                    kept.push(item);
                }
            }
            rejoin(&list, kept)
        }
        (b"REGEX" | b"PREDICATE", _) => {
            bail!("{method} takes one argument, and got {}", rest.len())
        }
        _ => return Err(unknown("a test to filter by", method, &["REGEX", "PREDICATE"])),
    };
    cx.set(name, kept);
    Ok(())
}

/// Joins items that are about as long as the list that they came from.
#[inline]
pub fn rejoin<T: AsRef<[u8]>>(old: &[u8], items: impl IntoIterator<Item = T>) -> Value {
    let mut joined = Vec::with_capacity(old.len() + 32);
    items.into_iter().for_each(|item| {
        joined.extend_from_slice(item.as_ref());
        joined.push(b';');
    });
    joined.pop();
    joined.into()
}
