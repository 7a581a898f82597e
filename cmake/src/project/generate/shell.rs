//! The words of commands, and the shell's text for them.

use bstr::ByteSlice;

use crate::words::is_space;
use crate::{Place, Value};

/// A word, with the line that gave it.
#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    pub text: Value,
    pub place: Place,
    /// It holds an operator or an expansion, so `text` is as it was written, with its quotes.
    pub needs_shell: bool,
}

impl Word {
    pub fn new(text: impl Into<Value>, place: Place) -> Word {
        Word { text: text.into(), place, needs_shell: false }
    }

    pub fn after(&self, prefix: &[u8]) -> Word {
        Word { text: [prefix, &self.text].concat().into(), ..*self }
    }
}

/// The words that `sh` makes of this text.
pub fn split(text: &[u8], place: Place) -> Vec<Word> {
    let (mut words, mut at) = (Vec::new(), 0);
    while at < text.len() {
        if is_space(text[at]) {
            at += 1;
            continue;
        }
        let (word, length) = first_word(&text[at..], place);
        words.push(word);
        at += length;
    }
    words
}

/// The same for text that CMake hands to Ninja as it is, so that projects write `$$` for `$`.
pub fn split_from_ninja(text: &[u8], place: Place) -> Vec<Word> {
    if text.contains(&b'$') { split(&text.replace("$$", "$"), place) } else { split(text, place) }
}

fn first_word(text: &[u8], place: Place) -> (Word, usize) {
    let (mut word, mut quote, mut at) = (Word::new("", place), None, 0);
    while let Some(&byte) = text.get(at) {
        let next = text.get(at + 1).copied();
        match (byte, quote) {
            _ if quote == Some(byte) => quote = None,
            (_, Some(b'\'')) => word.text.push(&[byte]),
            (b'\\', _) if next.is_some_and(|it| quote.is_none() || b"\"\\$`".contains(&it)) => {
                at += 1;
                word.text.push(&text[at..=at]);
            }
            (b'\'' | b'"', None) => quote = Some(byte),
            (_, None) if is_space(byte) => break,
            (b'`', _) | (b'|' | b'&' | b';' | b'<' | b'>' | b'(' | b')', None) => {
                word.needs_shell = true
            }
            (b'$', _)
                if next.is_some_and(|it| it.is_ascii_alphanumeric() || b"_{($".contains(&it)) =>
            {
                word.needs_shell = true
            }
            _ => word.text.push(&[byte]),
        }
        at += 1;
    }
    if word.needs_shell || quote.is_some() {
        word = Word { text: text[..at].into(), place, needs_shell: true };
    }
    (word, at)
}

/// The text of which `sh` makes this one word.
pub fn quote(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+=.,/:@%".contains(byte);
    let text = String::from_utf8_lossy(word);
    if !word.is_empty() && word.iter().all(is_plain) {
        return text.into_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A line for `sh`.
pub fn join(words: &[Word]) -> String {
    let text =
        |word: &Word| if word.needs_shell { word.text.to_string() } else { quote(&word.text) };
    words.iter().map(text).collect::<Vec<_>>().join(" ")
}

pub fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.text().into_owned()).collect()
}
