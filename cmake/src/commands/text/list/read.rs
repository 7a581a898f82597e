//! The sub-commands that only read a list.

use bstr::ByteSlice;

use super::index;
use crate::commands::text::string::edit::map_bytes;
use crate::value::check_size;
use crate::{Arg, Interpreter, Result, Value, bail, list};

/// Semicolons are counted in blocks of this many bytes, which the compiler turns into vector code.
const BLOCK: usize = 128;

pub fn length(list: &[u8]) -> usize {
    if list.len() > 2 * BLOCK && list::is_plain(list) {
        plain_length(list)
    } else {
        list::length(list)
    }
}

fn plain_length(list: &[u8]) -> usize {
    usize::from(!list.is_empty()) + memchr::memchr_iter(b';', list).count()
}

/// Where an item of a plain list starts. One past the last starts one past the end.
fn plain_start(list: &[u8], position: usize) -> usize {
    let (mut start, mut left) = (0, position);
    for block in list.as_chunks::<BLOCK>().0 {
        let semicolons = block.iter().fold(0, |count, byte| count + u8::from(*byte == b';'));
        if usize::from(semicolons) >= left {
            break;
        }
        left -= usize::from(semicolons);
        start += BLOCK;
    }
    while left > 0 {
        left -= usize::from(list.get(start).is_none_or(|byte| *byte == b';'));
        start += 1;
    }
    start
}

/// An item of a plain list, found from the end that its index counts from.
fn plain_item(list: &[u8], index: i32) -> Option<&[u8]> {
    let Ok(position) = usize::try_from(index) else {
        return list.rsplit(|byte| *byte == b';').nth(index.unsigned_abs() as usize - 1);
    };
    if position > list.len() {
        return None;
    }
    list.get(plain_start(list, position)..)?.split(|byte| *byte == b';').next()
}

pub fn get(cx: &mut Interpreter, name: &Arg, indices: &[Arg]) -> Result<Value> {
    let Some(list) = cx.get(name).cloned() else { return Ok("NOTFOUND".into()) };
    if list.is_empty() {
        bail!("the list `{name}` is empty, so it has no item to get");
    }
    // Items are copied: one that shared the list's bytes would make the next append copy them all.
    if let [only] = indices
        && list::is_plain(&list)
    {
        let index = index::parse(cx, only)?;
        let item = plain_item(&list, index).map(Value::from);
        return item.ok_or_else(|| index::out_of_range(index, plain_length(&list)));
    }
    let items: Vec<_> = list::all_items(&list).collect();
    let mut chosen = Vec::with_capacity(indices.len());
    for text in indices {
        chosen.push(&items[index::resolve(index::parse(cx, text)?, items.len())?]);
    }
    check_size(chosen.iter().map(|item| item.len()).sum())?;
    Ok(list::join(chosen))
}

pub fn find(list: &[u8], wanted: &[u8]) -> Value {
    let position = if list.len() < BLOCK || wanted.is_empty() || !list::is_plain(list) {
        list::all_items(list).position(|item| list::are_equal(&item, wanted))
    } else if wanted.contains(&b';') {
        None
    } else {
        let is_item = |start: &usize| {
            list[..*start].last().is_none_or(|before| *before == b';')
                && list.get(start + wanted.len()).is_none_or(|after| *after == b';')
        };
        list.find_iter(wanted).find(is_item).map(|start| plain_length(&list[..=start]) - 1)
    };
    position.map_or_else(|| "-1".into(), Value::from)
}

pub fn join(list: &[u8], glue: &[u8]) -> Result<Value> {
    if let [glue] = *glue
        && list::is_plain(list)
    {
        return Ok(map_bytes(list, |byte| if byte == b';' { glue } else { byte }));
    }
    let longest = list.len() + plain_length(list).saturating_sub(1) * glue.len().saturating_sub(1);
    check_size(longest)?;
    let mut joined = Vec::with_capacity(longest + glue.len());
    for item in list::all_items(list) {
        joined.extend_from_slice(&item);
        joined.extend_from_slice(glue);
    }
    joined.truncate(joined.len().saturating_sub(glue.len()));
    Ok(joined.into())
}

pub fn sublist(cx: &mut Interpreter, name: &Arg, begin: &Value, count: &Value) -> Result<Value> {
    let list = cx.value(name);
    if list.is_empty() {
        return Ok(Value::EMPTY);
    }
    let (begin, count) = (index::parse(cx, begin)?, index::parse(cx, count)?);
    let length = length(&list);
    let Some(first) = usize::try_from(begin).ok().filter(|first| *first < length) else {
        return Err(index::out_of_range(begin, length).help("a sublist begins at 0 or later"));
    };
    let count = match count {
        -1 => length - first,
        0 => return Ok(Value::EMPTY),
        1.. => (length - first).min(count as usize),
        _ => bail!("a sublist cannot have the length {count}; -1 takes the rest"),
    };
    if !list::is_plain(&list) {
        return Ok(list::join(list::all_items(&list).skip(first).take(count)));
    }
    let rest = &list[plain_start(&list, first)..];
    Ok(rest[..plain_start(rest, count) - 1].into())
}
