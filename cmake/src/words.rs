//! Command lines, split into words by CMake's rules, which are simpler than a shell's.

use crate::Value;

/// Words may be quoted with `'` or `"`, and a backslash escapes any byte, even within quotes.
pub fn split_unix(mut line: &[u8]) -> Vec<Value> {
    let mut words = Vec::new();
    while let Some((word, rest)) = first_unix_word(line) {
        words.push(word);
        line = rest;
    }
    words
}

/// The first word, and the rest of the line as it was written.
pub fn first_unix_word(line: &[u8]) -> Option<(Value, &[u8])> {
    let mut word: Option<Value> = None;
    let mut quote = None;
    let mut is_escaped = false;
    for (index, &byte) in line.iter().enumerate() {
        match byte {
            _ if is_escaped => {
                word.get_or_insert_default().push(&[byte]);
                is_escaped = false;
            }
            b'\\' => is_escaped = true,
            _ if quote == Some(byte) => quote = None,
            b'\'' | b'"' if quote.is_none() => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            _ if quote.is_none() && is_space(byte) => {
                if let Some(word) = word {
                    return Some((word, &line[index..]));
                }
            }
            _ => word.get_or_insert_default().push(&[byte]),
        }
    }
    Some((word?, &[]))
}

/// Words may be quoted with `"`, and backslashes are special only before one.
pub fn split_windows(line: &[u8]) -> Vec<Value> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut is_quoted = false;
    let mut backslashes = 0_usize;
    for &byte in line {
        if byte == b'"' {
            let word = word.get_or_insert_default();
            word.truncate(word.len() - backslashes.div_ceil(2));
            if backslashes % 2 == 1 {
                word.push(byte);
            } else {
                is_quoted = !is_quoted;
            }
        } else if is_space(byte) && !is_quoted {
            words.extend(word.take().map(Value::from));
        } else {
            word.get_or_insert_default().push(byte);
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word.map(Value::from));
    words
}

/// Whether the C library takes this byte for white space.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}
