//! `CMakeCache.txt`, which people read and edit.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::cache::{CacheEntry, CacheType};
use crate::interpreter::Interpreter;
use crate::value::Value;

pub const NAME: &str = "CMakeCache.txt";

/// The properties of an entry, each of which is kept as an entry `<name>-<property>`.
const PROPERTIES: [&str; 2] = ["ADVANCED", "STRINGS"];

const HEADER: &str = "\
# Written by offconf. You may edit the values; the next build takes them up.
# Each entry is NAME:TYPE=VALUE, under a comment that says what it is for.
";

pub struct Line {
    pub name: Value,
    pub kind: CacheType,
    pub value: Value,
    pub doc: Value,
}

/// Each entry, or else the number of a line that is neither an entry nor a comment.
pub fn parse(text: &[u8]) -> impl Iterator<Item = Result<Line, usize>> {
    let mut doc = Vec::new();
    let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).lines();
    lines.map(<[u8]>::trim_ascii_start).zip(1..).filter_map(move |(line, number)| {
        if let Some(comment) = line.strip_prefix(b"//") {
            doc.extend(comment.replace("\\n", "\n"));
            return None;
        }
        if line.is_empty() || line.starts_with(b"#") {
            return None;
        }
        Some(parse_line(line, std::mem::take(&mut doc).into()).ok_or(number))
    })
}

/// A name may be in double quotes, and a value in single ones.
fn parse_line(line: &[u8], doc: Value) -> Option<Line> {
    let (name, rest) = match line.strip_prefix(b"\"") {
        Some(quoted) => quoted.split_once_str("\"")?,
        None => line.split_at(line.find_byteset(":=")?),
    };
    let (kind, value) = rest.split_once_str("=")?;
    let kind =
        kind.strip_prefix(b":").and_then(CacheType::parse).unwrap_or(CacheType::Uninitialized);
    let value = match value.trim_ascii_end() {
        [b'\'', inner @ .., b'\''] => inner,
        value => value,
    };
    Some(Line { name: name.into(), kind, value: value.into(), doc })
}

impl Interpreter {
    /// Stores what `parse` read.
    pub fn load_cache_lines(&mut self, lines: Vec<Line>) {
        for Line { name, kind, value, doc } in lines {
            let owner = name.rsplit_once_str("-").filter(|_| kind == CacheType::Internal);
            match owner
                .filter(|(_, property)| PROPERTIES.iter().any(|it| it.as_bytes() == *property))
            {
                Some((owner, property)) => {
                    self.cache_entry_mut(owner)
                        .into_iter()
                        .for_each(|it| it.properties.set(property, &value));
                }
                None => self.set_cache(&name, value, kind, doc),
            }
        }
    }

    pub fn cache_text(&self) -> Vec<u8> {
        let entries: BTreeMap<&Value, &CacheEntry> =
            self.cache_entries().filter(|(_, entry)| !is_only_marked(entry)).collect();
        let mut text = HEADER.as_bytes().to_vec();
        text.extend(b"\n# EXTERNAL cache entries\n");
        for (name, entry) in entries.iter().filter(|(_, it)| it.kind != CacheType::Internal) {
            text.push(b'\n');
            write(&mut text, name, entry.kind, &entry.value, &entry.doc);
        }
        text.extend(b"\n# INTERNAL cache entries\n\n");
        for (name, entry) in entries.iter().filter(|(_, it)| it.kind == CacheType::Internal) {
            write(&mut text, name, entry.kind, &entry.value, &entry.doc);
        }
        for (name, entry) in &entries {
            for property in PROPERTIES {
                if let Some(value) = entry.properties.get(property) {
                    let name = [name, &b"-"[..], property.as_bytes()].concat();
                    write(&mut text, &name, CacheType::Internal, value, b"");
                }
            }
        }
        text
    }
}

/// Under an old policy `mark_as_advanced` makes an entry with no value, which must not persist.
fn is_only_marked(entry: &CacheEntry) -> bool {
    entry.kind == CacheType::Uninitialized && entry.command == "mark_as_advanced"
}

/// As in CMake, only the first line of a value is kept.
fn write(text: &mut Vec<u8>, name: &[u8], kind: CacheType, value: &[u8], doc: &[u8]) {
    if !doc.is_empty() {
        text.extend([b"//", &doc.replace("\n", "\n//\\n")[..], b"\n"].concat());
    }
    let is_odd =
        name.find_byteset(":=").is_some() || name.starts_with(b"//") || name.starts_with(b"#");
    let name_quote: &[u8] = if is_odd { b"\"" } else { b"" };
    let value = value.lines().next().unwrap_or_default();
    let would_be_trimmed = value.trim_ascii_end() != value || matches!(value, [b'\'', .., b'\'']);
    let quote: &[u8] = if would_be_trimmed { b"'" } else { b"" };
    text.extend(
        [
            name_quote,
            name,
            name_quote,
            b":",
            kind.name().as_bytes(),
            b"=",
            quote,
            value,
            quote,
            b"\n",
        ]
        .concat(),
    );
}
