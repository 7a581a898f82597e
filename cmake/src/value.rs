//! CMake's one type: a string of bytes.

use std::borrow::{Borrow, Cow};
use std::ffi::OsStr;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::error::{Error, Result};

/// The most bytes that a value holds without an allocation.
const INLINE: usize = 22;

/// The most bytes that a value may have. More is taken for a loop that doubles it.
pub const LONGEST: usize = 1 << 29;

/// Bytes that are cheap to clone, to slice and to append to.
#[derive(Clone)]
pub struct Value(Storage);

#[derive(Clone)]
enum Storage {
    Inline { length: u8, bytes: [u8; INLINE] },
    Shared { buffer: Rc<Vec<u8>>, start: u32, end: u32, is_marked: bool },
}

impl Value {
    pub const EMPTY: Value = Value(Storage::Inline { length: 0, bytes: [0; INLINE] });

    /// A part of the value, which shares its bytes.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Value {
        let part = &self[range.clone()];
        match &self.0 {
            Storage::Shared { buffer, start, .. } if part.len() > INLINE => {
                let (start, end) = (start + range.start as u32, start + range.end as u32);
                Value(Storage::Shared { buffer: buffer.clone(), start, end, is_marked: false })
            }
            _ => Value::inline(part),
        }
    }

    /// Appends, in place unless another value shares the bytes.
    #[inline]
    pub fn push(&mut self, more: &[u8]) {
        match &mut self.0 {
            Storage::Inline { length, bytes } => {
                let used = usize::from(*length);
                if let Some(room) = bytes.get_mut(used..used + more.len()) {
                    copy_short(room, more);
                    *length += more.len() as u8;
                    return;
                }
            }
            Storage::Shared { buffer, start, end, is_marked } => {
                *is_marked = false;
                // A queue that is taken from at the front gives its dead part back by moving.
                if *start <= *end / 2
                    && let Some(buffer) = Rc::get_mut(buffer)
                {
                    buffer.truncate(*end as usize);
                    buffer.extend_from_slice(more);
                    *end = offset(buffer.len());
                    return;
                }
            }
        }
        self.push_to_copy(more);
    }

    fn push_to_copy(&mut self, more: &[u8]) {
        let length = self.len() + more.len();
        let mut buffer = Vec::with_capacity(length + 64);
        buffer.extend_from_slice(self);
        buffer.extend_from_slice(more);
        *self = Value::shared(buffer);
    }

    /// Notes that a long value passed a check. Any change erases the note.
    pub(crate) fn mark(&mut self) {
        if let Storage::Shared { is_marked, .. } = &mut self.0 {
            *is_marked = true;
        }
    }

    pub(crate) fn is_marked(&self) -> bool {
        matches!(self.0, Storage::Shared { is_marked: true, .. })
    }

    #[inline]
    pub fn has_semicolon(&self) -> bool {
        match &self.0 {
            Storage::Inline { bytes, .. } => {
                bytes.iter().fold(false, |any, it| any | (*it == b';'))
            }
            Storage::Shared { .. } => memchr::memchr(b';', self).is_some(),
        }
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

    #[inline]
    fn inline(from: &[u8]) -> Value {
        let mut bytes = [0; INLINE];
        copy_short(&mut bytes[..from.len()], from);
        Value(Storage::Inline { length: from.len() as u8, bytes })
    }

    fn shared(buffer: Vec<u8>) -> Value {
        Value(Storage::Shared {
            end: offset(buffer.len()),
            start: 0,
            buffer: Rc::new(buffer),
            is_marked: false,
        })
    }
}

/// `check_size` keeps values far below what an offset can count.
fn offset(length: usize) -> u32 {
    u32::try_from(length).unwrap_or(u32::MAX)
}

/// Copies with two overlapping moves of a fixed size, which is faster than a call to `memcpy`.
#[inline]
fn copy_short(to: &mut [u8], from: &[u8]) {
    fn both_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        let tail = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[tail..tail + N].copy_from_slice(&from[tail..]);
    }
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => both_ends::<2>(to, from),
        4..8 => both_ends::<4>(to, from),
        8..16 => both_ends::<8>(to, from),
        _ => both_ends::<16>(to, from),
    }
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

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { length, bytes } => &bytes[..usize::from(*length).min(INLINE)],
            Storage::Shared { buffer, start, end, .. } => &buffer[*start as usize..*end as usize],
        }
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
        match (&self.0, &other.0) {
            // The bytes past the length are always zero.
            (
                Storage::Inline { length, bytes },
                Storage::Inline { length: other_length, bytes: other_bytes },
            ) => length == other_length && bytes == other_bytes,
            _ => self[..] == other[..],
        }
    }
}

impl Eq for Value {}

impl PartialEq<str> for Value {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        &self[..] == other.as_bytes()
    }
}

impl PartialEq<&str> for Value {
    #[inline]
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

impl From<&[u8]> for Value {
    #[inline]
    fn from(bytes: &[u8]) -> Value {
        if bytes.len() <= INLINE { Value::inline(bytes) } else { Value::shared(bytes.to_vec()) }
    }
}

impl From<Vec<u8>> for Value {
    #[inline]
    fn from(bytes: Vec<u8>) -> Value {
        if bytes.len() <= INLINE { Value::inline(&bytes) } else { Value::shared(bytes) }
    }
}

macro_rules! convert {
    ($($from:ty: |$name:ident| $value:expr;)*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from($name: $from) -> Value {
                $value
            }
        }
    )*};
}

convert! {
    &Value: |value| value.clone();
    &str: |text| text.as_bytes().into();
    String: |text| text.into_bytes().into();
    Cow<'_, [u8]>: |bytes| bytes[..].into();
    &OsStr: |text| text.as_bytes().into();
    &Path: |path| path.as_os_str().into();
    PathBuf: |path| path.into_os_string().into_vec().into();
    i64: |number| itoa::Buffer::new().format(number).into();
    usize: |number| itoa::Buffer::new().format(number).into();
    bool: |truth| Value::inline(if truth { b"1" } else { b"0" });
}
