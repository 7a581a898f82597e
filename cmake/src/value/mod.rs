//! CMake's one type: a string of bytes.

mod short;

use std::borrow::{Borrow, Cow};
use std::ffi::OsStr;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

pub(crate) use self::short::Short;
use self::short::matching;
use crate::error::{Error, Result};

/// The most bytes that a value may have. More is taken for a loop that doubles it.
pub const LONGEST: usize = 1 << 28;

/// Bytes that are cheap to clone, to slice and to append to.
pub struct Value {
    /// The text itself, or else its start and end in the buffer, and its mark.
    short: Short,
    buffer: Option<Rc<Vec<u8>>>,
}

impl Value {
    pub const EMPTY: Value = Value { short: Short::EMPTY, buffer: None };

    #[inline(always)]
    pub fn len(&self) -> usize {
        let [start, end, _] = self.short.0;
        if self.buffer.is_some() { (end - start) as usize } else { self.short.len() }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A part of the value. It shares the bytes, unless it would keep far more alive than its own.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Value {
        let most_kept = (16 * range.len()).max(1 << 14);
        match &self.buffer {
            Some(buffer) if range.len() > short::MOST && buffer.len() > most_kept => {
                Value::long(self[range].to_vec())
            }
            _ => self.share(range),
        }
    }

    /// A part of a value that stays alive anyway.
    #[inline(always)]
    pub fn share(&self, range: Range<usize>) -> Value {
        let length = self[range.clone()].len();
        let Some(buffer) = &self.buffer else {
            return Short::start_of(&self.short.window()[range.start..], length).into();
        };
        let start = self.short.0[0] as usize + range.start;
        if length <= short::MOST {
            return Short::start_of(&buffer[start..], length).into();
        }
        Value::shared(buffer.clone(), start..start + length)
    }

    /// Appends, in place unless another value shares the bytes.
    #[inline]
    pub fn push(&mut self, more: &[u8]) {
        if self.buffer.is_none() && self.short.len() + more.len() <= short::MOST {
            self.short = self.short.and(Short::new(more));
        } else {
            self.extend(more.len(), |buffer| match more {
                [byte] => buffer.push(*byte),
                _ => buffer.extend_from_slice(more),
            });
        }
    }

    /// Appends a semicolon and the item.
    #[inline]
    pub fn push_item(&mut self, item: &Value) {
        if self.buffer.is_none() && self.short.len() + item.len() < short::MOST {
            let item = if item.buffer.is_none() { item.short } else { Short::new(item) };
            self.short = self.short.and(Short::new(b";").and(item));
        } else {
            self.extend(item.len() + 1, |buffer| {
                buffer.push(b';');
                item.append_to(buffer);
            });
        }
    }

    /// Has `write` add about this many bytes to a buffer that ends with the value.
    #[inline(always)]
    fn extend(&mut self, more: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let [start, end, _] = self.short.0;
        // A queue that is taken from at the front gives its dead part back by moving.
        if start > end / 2 || self.buffer.as_mut().and_then(Rc::get_mut).is_none() {
            self.move_to_own_buffer(more);
        }
        if let Some(buffer) = self.buffer.as_mut().and_then(Rc::get_mut) {
            buffer.truncate(self.short.0[1] as usize);
            write(buffer);
            self.short.0 = [self.short.0[0], buffer.len() as u64, 0];
        }
    }

    #[inline(never)]
    fn move_to_own_buffer(&mut self, more: usize) {
        let mut buffer = Vec::with_capacity(self.len() + more + 96);
        self.append_to(&mut buffer);
        *self = Value::shared(Rc::new(buffer), 0..self.len());
    }

    #[inline(always)]
    pub fn append_to(&self, buffer: &mut Vec<u8>) {
        if self.buffer.is_some() {
            return buffer.extend_from_slice(self);
        }
        // A copy of a fixed size needs no call.
        let length = buffer.len() + self.short.len();
        buffer.extend_from_slice(self.short.window());
        buffer.truncate(length);
    }

    /// `start` and then this value, if that is short.
    #[inline(always)]
    pub(crate) fn after(&self, start: Short) -> Option<Short> {
        let fits = self.buffer.is_none() && start.len() + self.short.len() <= short::MOST;
        if fits { Some(start.and(self.short.by_words())) } else { None }
    }

    /// Whether one is a clone of the other, or both are short and equal.
    #[inline]
    pub(crate) fn is_identical(&self, other: &Value) -> bool {
        let address = |value: &Value| value.buffer.as_ref().map(Rc::as_ptr);
        address(self) == address(other) && self.short == other.short
    }

    /// A number that identical values share.
    #[inline]
    pub(crate) fn identity(&self) -> usize {
        let address = self.buffer.as_ref().map(|buffer| Rc::as_ptr(buffer).addr());
        FxBuildHasher.hash_one((self.short, address)) as usize
    }

    /// Lets go of the buffer, if there is one. The value is then of no use.
    #[inline(always)]
    pub(crate) fn release(&mut self) {
        if self.buffer.is_some() {
            *self = Value::EMPTY;
        }
    }

    /// Takes the other's place, a word at a time.
    #[inline(always)]
    pub(crate) fn replace_with(&mut self, other: Value) {
        self.short = other.short.by_words();
        self.buffer = other.buffer;
    }

    /// The same value, moved a word at a time.
    #[inline(always)]
    pub(crate) fn by_words(self) -> Value {
        Value { short: self.short.by_words(), buffer: self.buffer }
    }

    /// Notes that a long value passed a check. Any change erases the note.
    pub(crate) fn mark(&mut self) {
        if self.buffer.is_some() {
            self.short.0[2] = 1;
        }
    }

    pub(crate) fn is_marked(&self) -> bool {
        self.buffer.is_some() && self.short.0[2] == 1
    }

    /// Whether any byte is one of these, none of which may be a control character.
    #[inline(always)]
    pub fn has_any<const N: usize>(&self, wanted: &[u8; N]) -> bool {
        if self.buffer.is_some() {
            return wanted.iter().any(|byte| memchr::memchr(*byte, self).is_some());
        }
        let in_word = |word| wanted.iter().fold(0, |found, byte| found | matching(word, *byte));
        let [first, second, third] = self.short.0;
        in_word(first) != 0 || self.short.len() > 8 && in_word(second) | in_word(third) != 0
    }

    #[inline(always)]
    pub fn has_semicolon(&self) -> bool {
        self.has_any(b";")
    }

    pub fn os_str(&self) -> &OsStr {
        OsStr::from_bytes(self)
    }

    pub fn path(&self) -> &Path {
        Path::new(self.os_str())
    }

    /// The value as text, with a replacement character for what is not UTF-8.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    #[inline(always)]
    fn shared(buffer: Rc<Vec<u8>>, range: Range<usize>) -> Value {
        Value { short: Short([range.start as u64, range.end as u64, 0]), buffer: Some(buffer) }
    }

    #[inline(never)]
    fn long(bytes: Vec<u8>) -> Value {
        let length = bytes.len();
        Value::shared(Rc::new(bytes), 0..length)
    }
}

/// Pushes what is made in its place, where `push` would copy it there and stall.
#[inline(always)]
pub(crate) fn push_with<T>(vector: &mut Vec<T>, make: impl FnOnce() -> T) {
    vector.extend(std::iter::once_with(make));
}

/// Refuses to build a value of this many bytes, if that is too many.
#[inline]
pub fn check_size(length: usize) -> Result<()> {
    if length > LONGEST { Err(too_long()) } else { Ok(()) }
}

#[cold]
fn too_long() -> Error {
    Error::new(format!("a value would be longer than {} MiB", LONGEST >> 20))
        .help("look for a loop or a recursion that keeps adding to it")
}

/// Whether the text is one of CMake's words for true: `1`, `ON`, `YES`, `TRUE` or `Y`.
#[inline]
pub fn is_on(text: &[u8]) -> bool {
    match text.len() {
        1 => matches!(text[0], b'1' | b'y' | b'Y'),
        2 => text.eq_ignore_ascii_case(b"ON"),
        3 => text.eq_ignore_ascii_case(b"YES"),
        4 => text.eq_ignore_ascii_case(b"TRUE"),
        _ => false,
    }
}

/// Whether the text is one of CMake's words for false. Most texts are neither on nor off.
#[inline]
pub fn is_off(text: &[u8]) -> bool {
    match text.len() {
        0 => true,
        1 => matches!(text[0], b'0' | b'n' | b'N'),
        2 => text.eq_ignore_ascii_case(b"NO"),
        3 => text.eq_ignore_ascii_case(b"OFF"),
        5 => text.eq_ignore_ascii_case(b"FALSE"),
        6 => text.eq_ignore_ascii_case(b"IGNORE"),
        _ => is_not_found(text),
    }
}

#[inline]
pub fn is_not_found(text: &[u8]) -> bool {
    text == b"NOTFOUND" || text.ends_with(b"-NOTFOUND")
}

impl Deref for Value {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match &self.buffer {
            None => &self.short.window()[..self.short.len()],
            Some(buffer) => &buffer[self.short.0[0] as usize..self.short.0[1] as usize],
        }
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        Value { short: self.short.by_words(), buffer: self.buffer.clone() }
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::EMPTY
    }
}

impl AsRef<[u8]> for Value {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Value {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self[..].hash(state);
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        if self.buffer.is_some() || other.buffer.is_some() {
            return self[..] == other[..];
        }
        self.short == other.short
    }
}

impl Eq for Value {}

impl PartialEq<str> for Value {
    #[inline(always)]
    fn eq(&self, other: &str) -> bool {
        // A keyword becomes three constants when this is compiled.
        match Short::of(other.as_bytes()) {
            Some(short) if self.buffer.is_none() => self.short == short,
            _ => &self[..] == other.as_bytes(),
        }
    }
}

impl PartialEq<&str> for Value {
    #[inline(always)]
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Value) -> std::cmp::Ordering {
        self[..].cmp(&other[..])
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Value) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(bstr::BStr::new(&self[..]), f)
    }
}

macro_rules! convert {
    ($($from:ty: |$name:ident| $value:expr;)*) => {$(
        impl From<$from> for Value {
            #[inline(always)]
            fn from($name: $from) -> Value {
                $value
            }
        }
    )*};
}

convert! {
    Short: |short| Value { short, buffer: None };
    &[u8]: |bytes| match bytes.len() {
        ..=short::MOST => Short::new(bytes).into(),
        _ => Value::long(bytes.to_vec()),
    };
    Vec<u8>: |bytes| if bytes.len() <= short::MOST { bytes[..].into() } else { Value::long(bytes) };
    &Value: |value| value.clone();
    &str: |text| text.as_bytes().into();
    String: |text| text.into_bytes().into();
    Cow<'_, [u8]>: |bytes| bytes[..].into();
    &OsStr: |text| text.as_bytes().into();
    &Path: |path| path.as_os_str().into();
    PathBuf: |path| path.into_os_string().into_vec().into();
    i64: |number| match number {
        0..100_000_000 => Short::of_number(number as u32).into(),
        _ => itoa::Buffer::new().format(number).into(),
    };
    usize: |number| i64::try_from(number).map_or_else(|_| number.to_string().into(), Value::from);
    bool: |truth| Short::of_number(truth.into()).into();
}
