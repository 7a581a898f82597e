//! The text of a `.pc` file.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::{Result, Value, bail, value, words};

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    Strict,
    Permissive,
    BestEffort,
}

impl Strictness {
    pub fn parse(name: Option<&Value>) -> Result<Self> {
        match name.map(|name| &name[..]) {
            Some(b"STRICT") => Ok(Strictness::Strict),
            Some(b"PERMISSIVE") | None => Ok(Strictness::Permissive),
            Some(b"BEST_EFFORT") => Ok(Strictness::BestEffort),
            Some(_) => bail!("STRICTNESS takes STRICT, PERMISSIVE or BEST_EFFORT"),
        }
    }
}

type Table = BTreeMap<Vec<u8>, Vec<u8>>;

pub struct Package(Table);

/// The names of the stages at which a file can be refused.
const PARSING: &str = "Parsing";
const RESOLUTION: &str = "Resolution";

impl Package {
    pub fn parse(
        text: &[u8],
        strictness: Strictness,
        given: &[(&str, Value)],
    ) -> Result<Self, &'static str> {
        let is_strict = strictness == Strictness::Strict;
        // A folder with a space must stay one word when the flags are split.
        let escaped =
            |(name, value): &(&str, Value)| (name.as_bytes().to_vec(), value.replace(" ", "\\ "));
        let mut variables: Table = given.iter().map(escaped).collect();
        let mut fields = Table::new();
        for line in text.replace("\r\n", "\n").replace("\\\n", "").lines().map(without_comment) {
            let Some(mark) = line.find_byteset(":=") else { continue };
            let (name, text) = (line[..mark].trim_ascii(), line[mark + 1..].trim_ascii());
            let text = match expand(text, &variables, is_strict) {
                Err(_) if strictness == Strictness::BestEffort => continue,
                text => text?,
            };
            let is_repeat = if line[mark] == b'=' {
                variables.insert(name.to_vec(), text).is_some()
            } else {
                let field = fields.entry(name.replace("CFlags", "Cflags")).or_default();
                let is_repeat = !field.is_empty();
                field.extend(is_repeat.then_some(b' ').into_iter().chain(text));
                is_repeat
            };
            if is_repeat && is_strict {
                return Err(RESOLUTION);
            }
        }
        let is_whole = ["Name", "Description", "Version"]
            .iter()
            .all(|name| fields.contains_key(name.as_bytes()));
        if is_whole || strictness == Strictness::BestEffort {
            Ok(Package(fields))
        } else {
            Err(RESOLUTION)
        }
    }

    pub fn field(&self, name: &str) -> &[u8] {
        self.0.get(name.as_bytes()).map_or(&[], Vec::as_slice)
    }

    pub fn words(&self, name: &str) -> Vec<Value> {
        words::split_unix(self.field(name))
    }

    /// The names in a field such as `Requires: a >= 1, b`.
    pub fn packages(&self, name: &str) -> Vec<&[u8]> {
        let (mut names, mut rest) = (Vec::new(), self.field(name));
        loop {
            rest = rest.trim_start_with(|letter| letter == ',' || letter.is_whitespace());
            let operator = rest.find_not_byteset("<>=!").unwrap_or(rest.len());
            rest = rest[operator..].trim_ascii_start();
            let word;
            (word, rest) = rest.split_at(rest.find_byteset(" \t,<>=!").unwrap_or(rest.len()));
            match (word, operator) {
                (b"", 0) if rest.is_empty() => return names,
                ([_, ..], 0) => names.push(word),
                _ => {}
            }
        }
    }
}

fn without_comment(line: &[u8]) -> Vec<u8> {
    let start =
        (0..line.len()).find(|&index| line[index] == b'#' && !line[..index].ends_with(b"\\"));
    line[..start.unwrap_or(line.len())].replace("\\#", "#")
}

fn expand(mut text: &[u8], variables: &Table, is_strict: bool) -> Result<Vec<u8>, &'static str> {
    let mut expanded = Vec::new();
    while let Some((before, rest)) = text.split_once_str("${") {
        let (name, after) = rest.split_once_str("}").ok_or(PARSING)?;
        let value = variables.get(name);
        if (is_strict && value.is_none()) || expanded.len() > value::LONGEST {
            return Err(RESOLUTION);
        }
        expanded.extend(before.iter().chain(value.into_iter().flatten()));
        text = after;
    }
    expanded.extend(text);
    Ok(expanded)
}
