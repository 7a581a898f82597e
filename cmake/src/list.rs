//! Lists: items between semicolons. A semicolon after a backslash, or within square brackets,
//! belongs to its item.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use crate::symbol::Arg;
use crate::value::{Value, matching};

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
    Spans::new(list).map(|span| span.text(list))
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

/// The same as `values`, for the hottest loops.
#[inline(always)]
pub fn for_each(list: &Value, mut take: impl FnMut(Value)) {
    for span in Spans::new(list) {
        if !span.range.is_empty() {
            take(span.value(list));
        }
    }
}

/// All items, in a vector that seldom has to grow.
#[inline]
pub fn collect(list: &[u8]) -> Vec<Cow<'_, [u8]>> {
    let mut items = Vec::with_capacity((list.len() / 4).min(40) + 1);
    for span in Spans::new(list) {
        items.push(span.text(list));
    }
    items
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

/// The same as `join`, and faster.
#[inline]
pub fn join_args(args: &[Arg]) -> Value {
    let Some((first, rest)) = args.split_first() else { return Value::EMPTY };
    let mut joined = first.value.clone();
    rest.iter().for_each(|arg| joined.push_item(arg));
    joined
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
    if list.len() < 256 || wanted.is_empty() || wanted.contains(&b';') || !is_plain(list) {
        return Spans::new(list).any(|Span { range, has_escape }| match &list[range] {
            item if has_escape => unescape(item) == wanted,
            item => item == wanted,
        });
    }
    let is_item = |start: usize| {
        (start == 0 || list[start - 1] == b';')
            && list.get(start + wanted.len()).is_none_or(|next| *next == b';')
    };
    memchr::memmem::find_iter(list, wanted).any(is_item)
}

#[inline(never)]
fn unescape(item: &[u8]) -> Vec<u8> {
    item.replace(b"\\;", b";")
}

struct Span {
    range: Range<usize>,
    has_escape: bool,
}

impl Span {
    #[inline(always)]
    fn text(self, list: &[u8]) -> Cow<'_, [u8]> {
        let text = &list[self.range];
        if self.has_escape { Cow::Owned(unescape(text)) } else { Cow::Borrowed(text) }
    }

    #[inline(always)]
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

/// Where the next semicolon, backslash or bracket is, or else the end.
#[inline(always)]
fn next_special(list: &[u8], mut at: usize) -> usize {
    let special = |word: [u8; 8]| {
        let word = u64::from_le_bytes(word);
        matching(word, b';') | matching(word, b'[') | matching(word, b'\\') | matching(word, b']')
    };
    while let Some(word) = list[at..].first_chunk() {
        match special(*word) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    at + list[at..].iter().take_while(|byte| !matches!(byte, b';' | b'['..=b']')).count()
}

impl Spans<'_> {
    /// The end of an item that has a bracket or a backslash at `at`.
    #[inline(never)]
    fn careful_end(&self, mut at: usize) -> (usize, bool) {
        let (mut nesting, mut has_escape) = (0isize, false);
        loop {
            match self.list[at..] {
                [] => return (at, has_escape),
                [b';', ..] if nesting == 0 => return (at, has_escape),
                [b'[', ..] => nesting += 1,
                [b']', ..] => nesting -= 1,
                [b'\\', b';', ..] => (at, has_escape) = (at + 1, true),
                _ => {}
            }
            at = next_special(self.list, at + 1);
        }
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        let start = self.next;
        if start > self.list.len() {
            return None;
        }
        let at = next_special(self.list, start);
        let is_end = self.list.get(at).is_none_or(|byte| *byte == b';');
        let (end, has_escape) = if is_end { (at, false) } else { self.careful_end(at) };
        self.next = end + 1;
        Some(Span { range: start..end, has_escape })
    }
}

/// Whether splitting the list and joining its items gives it back.
pub(crate) fn survives_splitting(list: &[u8]) -> bool {
    let ends_well = |end: Option<&u8>| end.is_some_and(|byte| *byte != b';');
    ends_well(list.first()) && ends_well(list.last()) && is_plain(list) && !list.contains_str(";;")
}
