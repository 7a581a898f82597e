//! Quoting for `sh`.

use std::borrow::Cow;

use crate::characters::has_byte;

const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'_' | b'/' | b'.' | b',' | b'=' | b'+' | b':' | b'@' | b'%');
        byte += 1;
    }
    table
};

/// One word of a command line. Flags such as `-DX=1` stay bare, so logs read as people type them.
pub fn quote(word: &str) -> Cow<'_, str> {
    if !word.is_empty() && !has_byte(word, |byte| !IS_PLAIN[byte as usize]) {
        return Cow::Borrowed(word);
    }
    Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
}

pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut line = String::with_capacity(512);
    for word in words {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(&quote(word.as_ref()));
    }
    line
}
