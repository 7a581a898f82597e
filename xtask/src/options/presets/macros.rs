//! The macros and conditions of presets.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::file::Declared;
use super::{MOST_NESTED, Presets};
use crate::cmake;
use crate::error::{Error, Result};

const LONGEST_VALUE: usize = 1 << 20;

/// What the macros of one preset stand for.
pub struct Scope<'a> {
    presets: &'a Presets,
    preset: &'a Declared,
    /// The preset's variables that were expanded. One that is being expanded is `None`.
    variables: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Condition {
    Const { value: bool },
    Equals { lhs: String, rhs: String },
    NotEquals { lhs: String, rhs: String },
    InList { string: String, list: Vec<String> },
    NotInList { string: String, list: Vec<String> },
    Matches { string: String, regex: String },
    NotMatches { string: String, regex: String },
    AnyOf { conditions: Vec<Value> },
    AllOf { conditions: Vec<Value> },
    Not { condition: Value },
}

impl<'a> Scope<'a> {
    pub fn new(presets: &'a Presets, preset: &'a Declared) -> Scope<'a> {
        Scope { presets, preset, variables: BTreeMap::new() }
    }

    pub fn expand(&mut self, mut text: &str) -> Result<String> {
        let mut result = String::new();
        while let Some((before, after)) = text.split_once('$') {
            result.push_str(before);
            let is_macro =
                |(space, _): &(&str, &str)| ["", "env", "penv", "vendor"].contains(space);
            let Some((space, rest)) = after.split_once('{').filter(is_macro) else {
                result.push('$');
                text = after;
                continue;
            };
            let unclosed = || self.error(&format!("`${space}{{` has no closing `}}`"));
            let (name, rest) = rest.split_once('}').ok_or_else(unclosed)?;
            result.push_str(&self.value(space, name)?);
            if result.len() > LONGEST_VALUE {
                return Err(self.error("a value is longer than 1 MiB"));
            }
            text = rest;
        }
        Ok(result + text)
    }

    fn value(&mut self, space: &str, name: &str) -> Result<String> {
        let (source, preset) = (&self.presets.source, self.preset);
        let value = match (space, name, preset.environment.get(name)) {
            ("env", _, Some(Some(text))) => return self.own_variable(name, text),
            ("env" | "penv", ..) => return Ok(self.presets.host.var(name).unwrap_or_default()),
            ("", "sourceDir", _) => source.as_str(),
            ("", "sourceParentDir", _) => source.parent().unwrap_or(source).as_str(),
            ("", "sourceDirName", _) => source.file_name().unwrap_or_default(),
            ("", "presetName", _) => &preset.name,
            ("", "generator", _) => preset.generator.as_deref().unwrap_or_default(),
            ("", "hostSystemName", _) => "Linux",
            ("", "fileDir", _) => preset.file.parent().unwrap_or(source).as_str(),
            ("", "dollar", _) => "$",
            ("", "pathListSep", _) => ":",
            _ => return Err(self.error(&format!("there is no macro `${space}{{{name}}}`"))),
        };
        Ok(value.to_owned())
    }

    pub fn own_variable(&mut self, name: &str, text: &str) -> Result<String> {
        let depth = self.variables.values().filter(|value| value.is_none()).count();
        match self.variables.get(name) {
            Some(Some(value)) => Ok(value.clone()),
            None if depth < MOST_NESTED => {
                self.variables.insert(name.to_owned(), None);
                let value = self.expand(text)?;
                self.variables.insert(name.to_owned(), Some(value.clone()));
                Ok(value)
            }
            _ => Err(self
                .error(&format!("`$env{{{name}}}` depends on itself"))
                .help(format!("`$penv{{{name}}}` is the value from outside the preset"))),
        }
    }

    pub fn holds(&mut self, condition: &Value) -> Result<bool> {
        if condition.is_null() || condition.is_boolean() {
            return Ok(condition.as_bool().unwrap_or(true));
        }
        let condition = Condition::deserialize(condition)
            .map_err(|error| self.error(&format!("a condition is wrong: {error}")))?;
        use Condition::*;
        let is_negated = matches!(
            condition,
            NotEquals { .. } | NotInList { .. } | NotMatches { .. } | Not { .. }
        );
        let mut each = |conditions: &[Value]| -> Result<Vec<bool>> {
            conditions.iter().map(|condition| self.holds(condition)).collect()
        };
        let holds = match condition {
            Const { value } => value,
            AnyOf { conditions } => each(&conditions)?.contains(&true),
            AllOf { conditions } => !each(&conditions)?.contains(&false),
            Not { condition } => self.holds(&condition)?,
            Equals { lhs, rhs } | NotEquals { lhs, rhs } => {
                self.expand(&lhs)? == self.expand(&rhs)?
            }
            InList { string, list } | NotInList { string, list } => {
                let list = list.iter().map(|item| self.expand(item)).collect::<Result<Vec<_>>>()?;
                list.contains(&self.expand(&string)?)
            }
            Matches { string, regex } | NotMatches { string, regex } => {
                cmake::regex(&self.expand(&regex)?)?.is_match(&self.expand(&string)?)
            }
        };
        Ok(holds != is_negated)
    }

    fn error(&self, problem: &str) -> Error {
        match self.preset.name.as_str() {
            "" => Error::new(format!("{}: {problem}", self.preset.file)),
            _ => self.preset.error(&format!("cannot be used: {problem}")),
        }
    }
}
