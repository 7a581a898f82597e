//! Lists: items between semicolons. A semicolon after a backslash, or within square brackets,
//! belongs to its item.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use crate::value::Value;

/// Whether every semicolon of the list parts two items.
#[inline]
pub fn is_plain(list: &[u8]) -> bool {
    memchr::memchr3(b'[', b']', b'\\', list).is_none()
}

/// The items that are not empty.
#[inline]
pub fn items(list: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> {
    all_items(list).filter(|item| !item.is_empty())
}

/// All items. An empty text has none.
#[inline]
pub fn all_items(list: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> {
    Spans::new(list).map(|span| {
        let text = &list[span.range];
        if span.has_escape { Cow::Owned(unescape(text)) } else { Cow::Borrowed(text) }
    })
}

/// The items that are not empty, sharing the list's bytes.
#[inline]
pub fn values(list: &Value) -> impl Iterator<Item = Value> {
    Spans::new(list).filter(|span| !span.range.is_empty()).map(|span| span.value(list))
}

/// All items, sharing the list's bytes. An empty text has none.
#[inline]
pub fn all_values(list: &Value) -> impl Iterator<Item = Value> {
    Spans::new(list).map(|span| span.value(list))
}

pub fn split(list: &Value) -> Vec<Value> {
    values(list).collect()
}

pub fn split_all(list: &Value) -> Vec<Value> {
    all_values(list).collect()
}

#[inline]
pub fn join<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Value {
    join_with(items, b";")
}

#[inline]
pub fn join_with<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>, glue: &[u8]) -> Value {
    let mut items = items.into_iter();
    let Some(first) = items.next() else { return Value::EMPTY };
    let mut joined = Value::from(first.as_ref());
    for item in items {
        joined.push(glue);
        joined.push(item.as_ref());
    }
    joined
}

/// Whether one of the items, empty ones included, is `wanted`.
pub fn contains(list: &[u8], wanted: &[u8]) -> bool {
    if wanted.is_empty() || wanted.contains(&b';') || !is_plain(list) {
        return all_items(list).any(|item| *item == *wanted);
    }
    let is_item = |start: usize| {
        (start == 0 || list[start - 1] == b';')
            && list.get(start + wanted.len()).is_none_or(|next| *next == b';')
    };
    if list.len() < 128 {
        return list.split(|byte| *byte == b';').any(|item| item == wanted);
    }
    memchr::memmem::find_iter(list, wanted).any(is_item)
}

fn unescape(item: &[u8]) -> Vec<u8> {
    item.replace(b"\\;", b";")
}

struct Span {
    range: Range<usize>,
    has_escape: bool,
}

impl Span {
    #[inline]
    fn value(self, list: &Value) -> Value {
        if self.has_escape { unescape(&list[self.range]).into() } else { list.slice(self.range) }
    }
}

struct Spans<'a> {
    list: &'a [u8],
    next: usize,
}

impl Spans<'_> {
    #[inline]
    fn new(list: &[u8]) -> Spans<'_> {
        Spans { list, next: usize::from(list.is_empty()) }
    }
}

/// The bytes that have a meaning in a list.
static IS_SPECIAL: [bool; 256] = {
    let mut table = [false; 256];
    table[b';' as usize] = true;
    table[b'\\' as usize] = true;
    table[b'[' as usize] = true;
    table[b']' as usize] = true;
    table
};

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline]
    fn next(&mut self) -> Option<Span> {
        let (list, start) = (self.list, self.next);
        if start > list.len() {
            return None;
        }
        let (mut at, mut nesting, mut has_escape) = (start, 0isize, false);
        while let Some(&byte) = list.get(at) {
            if IS_SPECIAL[usize::from(byte)] {
                match byte {
                    b';' if nesting == 0 => break,
                    b'[' => nesting += 1,
                    b']' => nesting -= 1,
                    b'\\' if list.get(at + 1) == Some(&b';') => {
                        has_escape = true;
                        at += 1;
                    }
                    _ => {}
                }
            }
            at += 1;
        }
        self.next = at + 1;
        Some(Span { range: start..at, has_escape })
    }
}

/// Whether splitting the list and joining its items gives it back.
pub(crate) fn survives_splitting(list: &[u8]) -> bool {
    let ends_well = |end: Option<&u8>| end.is_some_and(|byte| *byte != b';');
    ends_well(list.first()) && ends_well(list.last()) && is_plain(list) && !list.contains_str(";;")
}
