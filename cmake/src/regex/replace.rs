//! What a match is replaced with.

use std::fmt;

use super::{Anchoring, Captures, Regex};
use crate::value::{LONGEST, Value};

/// Text in which `\0` to `\9` stand for groups, `\n` for a newline and `\\` for a backslash.
#[derive(Debug, Clone, Copy)]
pub struct Replacement<'a> {
    text: &'a [u8],
    has_escapes: bool,
    highest_group: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplacementError {
    EndsInBackslash,
    UnknownEscape(u8),
    NoSuchGroup(usize),
    TooLong,
}

impl fmt::Display for ReplacementError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EndsInBackslash => write!(formatter, "the replacement ends in a backslash"),
            Self::UnknownEscape(byte) => write!(
                formatter,
                "the replacement has `\\{}`, but only `\\0` to `\\9`, `\\n` and `\\\\` are escapes",
                byte.escape_ascii()
            ),
            Self::NoSuchGroup(group) => {
                write!(
                    formatter,
                    "the replacement has `\\{group}`, but the pattern has no such group"
                )
            }
            Self::TooLong => write!(formatter, "the result would be over {} MiB", LONGEST >> 20),
        }
    }
}

impl std::error::Error for ReplacementError {}

impl From<ReplacementError> for crate::Error {
    fn from(error: ReplacementError) -> Self {
        Self::new(error.to_string())
    }
}

impl<'a> Replacement<'a> {
    pub fn new(text: &'a [u8]) -> Result<Self, ReplacementError> {
        let mut replacement = Self { text, has_escapes: false, highest_group: 0 };
        let mut bytes = text.iter();
        while bytes.any(|byte| *byte == b'\\') {
            replacement.has_escapes = true;
            match *bytes.next().ok_or(ReplacementError::EndsInBackslash)? {
                b'n' | b'\\' => {}
                digit @ b'0'..=b'9' => {
                    let group = usize::from(digit - b'0');
                    replacement.highest_group = replacement.highest_group.max(group);
                }
                other => return Err(ReplacementError::UnknownEscape(other)),
            }
        }
        Ok(replacement)
    }

    fn append_to(&self, result: &mut Value, subject: &[u8], captures: &Captures) {
        let mut rest = self.text;
        while self.has_escapes
            && let Some(backslash) = rest.iter().position(|byte| *byte == b'\\')
            && result.len() <= LONGEST
        {
            result.push(&rest[..backslash]);
            match rest[backslash + 1] {
                b'n' => result.push(b"\n"),
                b'\\' => result.push(b"\\"),
                digit => result.push(&subject[captures.group(usize::from(digit - b'0'))]),
            }
            rest = &rest[backslash + 2..];
        }
        result.push(rest);
    }
}

impl Regex {
    /// Replaces every match, and shows each one to `observe`.
    pub fn replace_all(
        &self,
        subject: &Value,
        replacement: &Replacement,
        anchoring: Anchoring,
        mut observe: impl FnMut(Captures),
    ) -> Result<Value, ReplacementError> {
        let text = &subject[..];
        let mut result = Value::EMPTY;
        let mut copied = 0;
        for captures in self.all_captures(text, anchoring) {
            // CMake minds this only once something has matched.
            if replacement.highest_group > self.group_count() {
                return Err(ReplacementError::NoSuchGroup(replacement.highest_group));
            }
            result.push(&text[copied..captures.whole().start]);
            replacement.append_to(&mut result, text, &captures);
            if result.len() > LONGEST {
                return Err(ReplacementError::TooLong);
            }
            copied = captures.whole().end;
            observe(captures);
        }
        if result.is_empty() {
            return Ok(subject.slice(copied..text.len()));
        }
        result.push(&text[copied..]);
        Ok(result)
    }
}
