//! A macro's arguments replace references in the text of its body, before that text is read.
//!
//! Where the arguments hold nothing that the reading would act on, the body is compiled once, with
//! slots for them. Otherwise it is rewritten for the call.

use bstr::ByteSlice;

use crate::error::Result;
use crate::list;
use crate::symbol::Arg;
use crate::syntax::{Quoting, Word};
use crate::value::{self, Value};

#[derive(Clone)]
pub struct Parameters(pub Vec<Value>);

#[derive(Clone, Copy)]
pub enum Slot {
    /// A parameter, or `ARGV0` and so on, which stays a variable if there are too few arguments.
    Numbered(usize),
    /// `ARGC`.
    Count,
    /// `ARGV` or `ARGN`: the arguments from this one on.
    From(usize),
}

impl Slot {
    #[inline]
    pub fn value(self, args: &[Arg]) -> Option<Value> {
        match self {
            Slot::Numbered(index) => args.get(index).map(Value::from),
            Slot::Count => Some(args.len().into()),
            Slot::From(first) => args.get(first..).map(list::join_args),
        }
    }
}

/// Whether the value reads the same wherever it is pasted into a body that `takes_slots`.
#[inline]
pub fn is_inert(value: &Value) -> bool {
    !value.has_any(b"\\{}")
}

impl Parameters {
    pub fn slot(&self, name: &[u8]) -> Option<Slot> {
        if let Some(index) = self.0.iter().position(|parameter| **parameter == *name) {
            return Some(Slot::Numbered(index));
        }
        match name.strip_prefix(b"ARG")? {
            b"C" => Some(Slot::Count),
            b"N" => Some(Slot::From(self.0.len())),
            b"V" => Some(Slot::From(0)),
            b"V0" => Some(Slot::Numbered(0)),
            [b'V', digits @ ..] if matches!(digits[0], b'1'..=b'9') => {
                digits.to_str().ok()?.parse().ok().map(Slot::Numbered)
            }
            _ => None,
        }
    }

    /// The slot that the text starts with a reference to, and the length of that reference.
    pub fn find(&self, text: &[u8]) -> Option<(Slot, usize)> {
        let rest = text.strip_prefix(b"${")?;
        let name = &rest[..rest.find_byte(b'}')?];
        Some((self.slot(name)?, name.len() + 3))
    }

    /// Whether a slot in this word does what pasting an inert value would.
    pub fn takes_slots(&self, word: &Word) -> bool {
        let text = &word.text[..];
        let has_slot = text.find_iter(b"${").any(|start| self.find(&text[start..]).is_some());
        if word.quoting == Quoting::Brackets || !has_slot {
            return true;
        }
        // A pasted value could complete a reference with a loose brace, or with a loose dollar sign.
        let opens_reference = |brace: usize| {
            [&b"$"[..], b"$ENV", b"$CACHE"].iter().any(|start| text[..brace].ends_with(start))
        };
        !text.contains_str(b"\\$") && text.find_iter(b"{").all(opens_reference)
    }

    /// The text with the arguments pasted in. Each kind of reference is replaced in its turn, also
    /// where an earlier argument brought it in.
    pub fn paste(&self, text: &Value, args: &[Arg]) -> Result<Value> {
        let mut text = text.clone();
        let mut replace = |name: &[u8], slot: Slot| -> Result<()> {
            let is_here = |start: usize| {
                text[start + 2..].strip_prefix(name).is_some_and(|rest| rest.starts_with(b"}"))
            };
            let starts = memchr::memchr_iter(b'$', &text);
            let mut starts = starts.filter(|at| text.get(at + 1) == Some(&b'{') && is_here(*at));
            let Some(first) = starts.next() else { return Ok(()) };
            let value = slot.value(args).unwrap_or_default();
            let (mut pasted, mut copied) = (Value::EMPTY, 0);
            for start in std::iter::once(first).chain(starts) {
                value::check_size(pasted.len() + value.len())?;
                pasted.push(text.get(copied..start).unwrap_or_default());
                pasted.push(&value);
                copied = start + name.len() + 3;
            }
            pasted.push(&text[copied..]);
            text = pasted;
            Ok(())
        };
        for (index, name) in self.0.iter().enumerate() {
            replace(name, Slot::Numbered(index))?;
        }
        replace(b"ARGC", Slot::Count)?;
        replace(b"ARGN", Slot::From(self.0.len()))?;
        replace(b"ARGV", Slot::From(0))?;
        for index in 0..args.len() {
            let mut name = Value::from("ARGV");
            name.push(&Value::from(index));
            replace(&name, Slot::Numbered(index))?;
        }
        Ok(text)
    }

    pub fn paste_into(&self, word: &Word, args: &[Arg]) -> Result<Word> {
        if word.quoting == Quoting::Brackets || !word.text.contains(&b'$') {
            return Ok(word.clone());
        }
        Ok(Word { text: self.paste(&word.text, args)?, ..*word })
    }
}
