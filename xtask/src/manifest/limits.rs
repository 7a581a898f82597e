//! How large a project's manifests may be, and how far they may grow when they are read.

use toml_parser::lexer::TokenKind;

use crate::error::{Error, Result};

/// The TOML parser takes about 100 bytes of memory for each token, and 700 for each table.
const MOST_TOKENS: usize = 3_000_000;
const MOST_TABLES: usize = 400_000;

/// The most bytes that one value may grow to. Variables that repeat each other double at each step.
const LARGEST_VALUE: usize = 4 << 20;

/// The most bytes that references, globs, defaults and templates may give in all. Each of them
/// can multiply the size of a small file.
pub const MOST_GROWTH: usize = 128 << 20;
/// What an item of a list takes beside its text.
pub const ITEM_BYTES: usize = 64;
/// The same for a target, a check or another named table.
pub const TABLE_BYTES: usize = 2048;

pub const DEEPEST_CONDITION: usize = 32;
pub const DEEPEST_SUBFOLDER: usize = 100;
/// How many values may be waiting for each other, since each takes room on the stack.
pub const LONGEST_CHAIN: usize = 100;
/// In bytes, for a path or for one part of a glob.
pub const LONGEST_PATH: usize = 4096;

/// Refuses a file that would take too much memory to parse.
pub fn check_tokens(text: &str) -> Result<(), String> {
    if text.len() <= MOST_TABLES {
        return Ok(());
    }
    let mut tables = 0;
    for (count, token) in toml_parser::Source::new(text).lex().enumerate() {
        use TokenKind::{Dot, LeftCurlyBracket, LeftSquareBracket};
        tables += usize::from(matches!(token.kind(), Dot | LeftCurlyBracket | LeftSquareBracket));
        if count > MOST_TOKENS {
            return Err(format!("the limit of {MOST_TOKENS} keys, values, signs and gaps"));
        }
        if tables > MOST_TABLES {
            return Err(format!("the limit of {MOST_TABLES} tables and lists"));
        }
    }
    Ok(())
}

pub fn check_value(bytes: usize) -> Result<()> {
    if bytes > LARGEST_VALUE {
        let limit = LARGEST_VALUE >> 20;
        return Err(Error::new(format!("this grows past the limit of {limit} MiB")));
    }
    Ok(())
}

/// What a list of these texts counts for against [`MOST_GROWTH`].
pub fn list_bytes<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> usize {
    items.into_iter().map(|item| item.as_ref().len() + ITEM_BYTES).sum()
}
