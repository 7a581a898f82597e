//! CMake's way with flags: `-Xvalue`, `-X=value`, `-X value`, `--name=value` and `--name value`.

use std::collections::VecDeque;
use std::ffi::OsString;

use crate::error::{Error, Result};

pub struct Words(VecDeque<String>);

pub struct Word {
    /// As it was typed.
    pub text: String,
    /// The length of its flag. A word that is no flag has 0.
    flag_length: usize,
}

/// The flags of one letter that may have their value joined to them.
const JOINING: &[&str] =
    &["-A", "-B", "-C", "-D", "-G", "-H", "-L", "-S", "-T", "-U", "-W", "-j", "-t"];

impl Word {
    /// Empty for a word that is no flag.
    pub fn flag(&self) -> &str {
        &self.text[..self.flag_length]
    }

    pub fn joined(&self) -> Option<&str> {
        let rest = &self.text[self.flag_length..];
        (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest))
    }

    pub fn unknown(&self, known: &str) -> Error {
        let error = Error::usage(format!("unknown argument `{}`", self.text));
        let flags = known.split([' ', '\n', ',', '=', '[', ']']).filter(|it| it.starts_with("--"));
        let near = flags.min_by_key(|flag| strsim::osa_distance(flag, self.flag()));
        match near.filter(|flag| strsim::osa_distance(flag, self.flag()) <= 2) {
            Some(flag) => error.help(format!("did you mean `{flag}`?")),
            None => error.help("`cmake --help` lists what offconf takes"),
        }
    }
}

impl Words {
    pub fn new(words: &[OsString]) -> Result<Words> {
        let text = |word: &OsString| match word.to_str() {
            Some(text) => Ok(text.to_owned()),
            None => Err(Error::usage(format!("the argument {word:?} is not UTF-8"))),
        };
        words.iter().map(text).collect::<Result<_>>().map(Words)
    }

    /// Empty words are passed over, as scripts leave them where a variable was unset.
    pub fn next(&mut self) -> Option<Word> {
        let text = std::iter::from_fn(|| self.0.pop_front()).find(|text| !text.is_empty())?;
        let flag_length = match text.get(..2) {
            Some("--") => text.find('=').unwrap_or(text.len()),
            Some(flag) if JOINING.contains(&flag) => 2,
            _ if text.starts_with('-') => text.len(),
            _ => 0,
        };
        Some(Word { text, flag_length })
    }

    pub fn value(&mut self, word: &Word) -> Result<String> {
        let value = self.optional_value(word).filter(|value| !value.is_empty());
        value.ok_or_else(|| Error::usage(format!("{} needs a value", word.flag())))
    }

    pub fn optional_value(&mut self, word: &Word) -> Option<String> {
        word.joined().map(str::to_owned).or_else(|| self.plain())
    }

    /// The value, and each word after it up to the next flag.
    pub fn values(&mut self, word: &Word) -> Result<Vec<String>> {
        let mut values = vec![self.value(word)?];
        values.extend(std::iter::from_fn(|| self.plain()).filter(|value| !value.is_empty()));
        Ok(values)
    }

    /// The next word, if it is no flag.
    pub fn plain(&mut self) -> Option<String> {
        let is_plain = !self.0.front()?.starts_with('-');
        is_plain.then(|| self.0.pop_front())?
    }

    /// All that is left, as after `--`.
    pub fn rest(&mut self) -> Vec<String> {
        self.0.drain(..).collect()
    }
}

impl From<Vec<String>> for Words {
    fn from(words: Vec<String>) -> Words {
        Words(words.into())
    }
}
