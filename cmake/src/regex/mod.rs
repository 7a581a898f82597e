//! CMake's dialect of regular expressions, on bytes.
//!
//! Most patterns of a project are used a few times on short text, so the time to compile one
//! counts as much as the time to match it. A pattern compiles in one pass, to steps that a
//! backtracking search follows. The `regex` crate takes 50 to 200 times as long to compile such
//! patterns, and matches short text no faster.

mod byte_set;
mod program;
mod replace;
mod search;
mod syntax;
mod variables;

pub use replace::{Replacement, ReplacementError};
pub use search::Captures;
pub use syntax::SyntaxError;
pub(crate) use variables::Compiled;
pub use variables::{
    LastMatch, anchoring, clear_match, compile, find_and_store, matches, replace, store_match,
};

use program::{Lead, Program};
use search::Bounds;

/// A compiled pattern. As in CMake, patterns and texts end at their first NUL byte.
#[derive(Debug)]
pub struct Regex(Program);

/// Where `^` matches when a text is searched again and again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anchoring {
    TextStart,
    /// Also where the last match ended, as before policy CMP0186.
    EachSearch,
}

impl Regex {
    pub fn new(pattern: &[u8]) -> Result<Regex, SyntaxError> {
        Ok(Regex(Program::new(syntax::parse(before_nul(pattern))?)))
    }

    pub fn group_count(&self) -> usize {
        self.0.group_count
    }

    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.find(text, &mut Captures::none(0))
    }

    #[inline]
    fn find(&self, text: &[u8], captures: &mut Captures) -> bool {
        search::search(&self.0, before_nul(text), &Bounds::default(), captures)
    }

    /// The leftmost match.
    #[inline]
    pub fn captures(&self, text: &[u8]) -> Option<Captures> {
        self.search(before_nul(text), Bounds::default())
    }

    /// Every match, from left to right. An empty match may touch another match on either side.
    pub fn all_captures(
        &self,
        text: &[u8],
        anchoring: Anchoring,
    ) -> impl Iterator<Item = Captures> {
        let text = before_nul(text);
        let mut bounds = Bounds::default();
        std::iter::from_fn(move || {
            // What is anchored to the start of the text matches there or nowhere.
            if bounds.from > bounds.text_start && matches!(self.0.lead, Lead::Anchor) {
                return None;
            }
            let captures = self.search(text, bounds)?;
            let whole = captures.whole();
            bounds.from = whole.end;
            bounds.least_end = whole.end + usize::from(whole.is_empty());
            if anchoring == Anchoring::EachSearch {
                bounds.text_start = whole.end;
            }
            Some(captures)
        })
    }

    #[inline]
    fn search(&self, text: &[u8], bounds: Bounds) -> Option<Captures> {
        let mut captures = Captures::none(self.group_count());
        search::search(&self.0, text, &bounds, &mut captures).then_some(captures)
    }
}

/// A pattern that matches `text` itself.
pub fn quote(text: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::with_capacity(text.len() + 8);
    for &byte in text {
        if syntax::is_special(byte) || byte == b']' {
            pattern.push(b'\\');
        }
        pattern.push(byte);
    }
    pattern
}

#[inline]
fn before_nul(text: &[u8]) -> &[u8] {
    // Positions are kept in 32 bits, which is far more than a value may hold.
    &text[..memchr::memchr(0, text).unwrap_or(text.len()).min(u32::MAX as usize - 1)]
}
