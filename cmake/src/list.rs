//! Lists: items between semicolons. A semicolon after a backslash, or within square brackets,
//! belongs to its item.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use crate::symbol::Arg;
use crate::value::{Value, push_with};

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
    Spans::new(list).map(
        #[inline(always)]
        |span| span.text(list),
    )
}

/// The items that are not empty, sharing the list's bytes.
#[inline]
pub fn values(list: &Value) -> impl Iterator<Item = Value> {
    Spans::new(list).filter(|span| !span.range.is_empty()).map(|span| span.value(list))
}

/// All items, sharing the list's bytes. An empty text has none.
#[inline]
pub fn all_values(list: &Value) -> impl Iterator<Item = Value> {
    Spans::new(list).map(
        #[inline(always)]
        |span| span.value(list),
    )
}

/// Adds the items that are not empty to a command's arguments.
#[inline]
pub fn split_into(list: &Value, args: &mut Vec<Arg>) {
    for span in Spans::new(list).filter(|span| !span.range.is_empty()) {
        push_with(args, || span.value(list).by_words().into());
    }
}

/// Gives `body` all the items, to put in order or to thin out.
#[inline]
pub fn with_items<T>(list: &[u8], body: impl FnOnce(&mut [&[u8]]) -> T) -> T {
    // Most lists are short, and need no memory of their own.
    let (mut few, mut count) = ([&list[..0]; 32], 0);
    let has_too_many = any_plain_item(list, |item| {
        count += 1;
        few.get_mut(count - 1).map(|place| *place = item).is_none()
    });
    if has_too_many == Some(false) {
        return body(&mut few[..count]);
    }
    let items: Vec<_> = all_items(list).collect();
    body(&mut Vec::from_iter(items.iter().map(|item| &item[..])))
}

/// Whether `test` holds for some item, or `None` on meeting a bracket or a backslash. It stands
/// beside [`Spans`] because hot loops gain from not following brackets and escapes.
#[inline(always)]
fn any_plain_item<'a>(list: &'a [u8], mut test: impl FnMut(&'a [u8]) -> bool) -> Option<bool> {
    let (mut start, mut block) = (0, 0);
    while block < list.len() {
        let mut ahead = specials_at(list, block);
        while ahead != 0 {
            let at = block + ahead.trailing_zeros() as usize;
            if list[at] != b';' {
                return None;
            } else if test(&list[start..at]) {
                return Some(true);
            }
            (start, ahead) = (at + 1, ahead & (ahead - 1));
        }
        block += 16;
    }
    Some(!list.is_empty() && test(&list[start..]))
}

/// Items tend to differ at their ends, and a call to compare them costs more than a look there.
#[inline(always)]
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.last() == right.last() && left == right
}

/// How many items there are, with the empty ones.
#[inline]
pub fn length(list: &[u8]) -> usize {
    Spans::new(list).count()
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
        let found = any_plain_item(list, |item| are_equal(item, wanted));
        return found.unwrap_or_else(|| all_items(list).any(|item| *item == *wanted));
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
    /// Where the next item starts.
    next: usize,
    /// The start of a block, and a bit for each of its special bytes that is still ahead.
    block: usize,
    ahead: u32,
}

#[inline(always)]
fn is_special(byte: &u8) -> bool {
    matches!(byte, b';' | b'[' | b']' | b'\\')
}

/// A bit for each byte that `is_special`.
#[inline(always)]
fn specials(block: &[u8; 16]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    unsafe {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_movemask_epi8, _mm_or_si128, _mm_set1_epi8};
        let equal = |byte: u8| _mm_cmpeq_epi8(bytemuck::cast(*block), _mm_set1_epi8(byte as i8));
        let brackets = _mm_or_si128(equal(b'['), equal(b']'));
        _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(equal(b';'), equal(b'\\')), brackets)) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    block.iter().rev().fold(0, |bits, byte| bits << 1 | u32::from(is_special(byte)))
}

/// The same for the block that starts at `at`, which may be cut short by the end.
#[inline(always)]
fn specials_at(list: &[u8], at: usize) -> u32 {
    match (list[at..].first_chunk(), list.last_chunk()) {
        (Some(block), _) => specials(block),
        (None, Some(block)) => specials(block) >> (16 - (list.len() - at)),
        (None, None) => list.iter().rev().fold(0, |bits, it| bits << 1 | u32::from(is_special(it))),
    }
}

impl Spans<'_> {
    #[inline(always)]
    fn new(list: &[u8]) -> Spans<'_> {
        Spans { list, next: usize::from(list.is_empty()), block: 0, ahead: specials_at(list, 0) }
    }

    /// Where the next semicolon, bracket or backslash is.
    #[inline(always)]
    fn next_special(&mut self) -> Option<usize> {
        while self.ahead == 0 {
            self.block += 16;
            if self.block >= self.list.len() {
                return None;
            }
            self.ahead = specials_at(self.list, self.block);
        }
        let at = self.block + self.ahead.trailing_zeros() as usize;
        self.ahead &= self.ahead - 1;
        Some(at)
    }

    /// Where an item ends that has a bracket or a backslash at `first`, and whether it holds a `\;`.
    #[inline(always)]
    fn end_of_odd_item(&mut self, first: usize) -> (usize, bool) {
        let (list, mut special) = (self.list, Some(first));
        let (mut nesting, mut has_escape) = (0isize, false);
        while let Some(at) = special {
            match list[at] {
                b';' if list[at - 1] == b'\\' => has_escape = true,
                b';' if nesting == 0 => return (at, has_escape),
                b'[' => nesting += 1,
                b']' => nesting -= 1,
                _ => {}
            }
            special = self.next_special();
        }
        (list.len(), has_escape)
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        let (list, start) = (self.list, self.next);
        if start > list.len() {
            return None;
        }
        let (end, has_escape) = match self.next_special() {
            Some(at) if list[at] != b';' => self.end_of_odd_item(at),
            end => (end.unwrap_or(list.len()), false),
        };
        self.next = end + 1;
        Some(Span { range: start..end, has_escape })
    }
}

/// Whether splitting the list and joining its items gives it back.
pub(crate) fn survives_splitting(list: &[u8]) -> bool {
    let ends_well = |end: Option<&u8>| end.is_some_and(|byte| *byte != b';');
    ends_well(list.first()) && ends_well(list.last()) && is_plain(list) && !list.contains_str(";;")
}
