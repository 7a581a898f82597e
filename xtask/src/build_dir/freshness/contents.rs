//! The little that is kept of a source's text.

use std::hash::Hasher;

use camino::Utf8Path;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

const LARGEST: u64 = 16 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Contents {
    /// To know the file again in a copy of the tree.
    pub digest: u64,
    /// The headers that it tests for with `__has_include`. No depfile lists one that was missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests_for: Vec<String>,
    /// What it may ask the assembler to read, of which a depfile knows nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub embeds: Vec<String>,
}

impl Contents {
    pub fn read(path: &Utf8Path) -> Option<Contents> {
        // Reading a pipe would wait for ever.
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST)?;
        let bytes = std::fs::read(path).ok()?;
        let mut hasher = FxHasher::default();
        hasher.write(&bytes);
        let text = String::from_utf8_lossy(&bytes);
        let (tests_for, embeds) = (tested_headers(&text), embedded_files(&text));
        Some(Contents { digest: hasher.finish(), tests_for, embeds })
    }
}

fn tested_headers(text: &str) -> Vec<String> {
    let header = |rest: &str| {
        let argument = rest.trim_start_matches("_next").trim_start().strip_prefix('(')?;
        let name = argument.trim_start().strip_prefix(['<', '"'])?;
        name.split(['>', '"', '\n']).next().map(str::to_owned)
    };
    text.split("__has_include").skip(1).filter_map(header).collect()
}

/// The quoted words after a directive, or after the usual macro for it. Not all of them are files.
fn embedded_files(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for directive in [".incbin", ".include", "INCBIN"] {
        for rest in text.split(directive).skip(1) {
            let words = rest.lines().next().unwrap_or_default().split('"').skip(1);
            let words = words.map(|word| word.trim_end_matches('\\'));
            names.extend(words.filter(|word| !word.trim().is_empty()).map(str::to_owned));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_spelling_of_a_test_gives_its_header() {
        let text = "#if defined(__has_include) && __has_include ( <a/b.h> ) || __has_include_next(\"c.h\")";
        assert_eq!(super::tested_headers(text), ["a/b.h", "c.h"]);
    }
}
