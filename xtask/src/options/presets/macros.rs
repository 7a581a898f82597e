//! The macros and conditions of presets.

use std::collections::HashMap;

use camino::Utf8Path;
use offconf_probes::Host;
use serde::Deserialize;
use serde_json::Value;

use super::file::Declared;
use crate::cmake;
use crate::error::{Error, Result};

const LONGEST_VALUE: usize = 1 << 20;
/// The most that the macros of one preset may add up to.
const MOST_EXPANDED: usize = 64 << 20;
/// The limit on variables that use each other.
const MOST_NESTED: usize = 64;

/// What the macros of one preset stand for.
pub struct Scope<'a> {
    host: &'a Host,
    source: &'a Utf8Path,
    /// The preset, and then all that it inherits from, in the order that their fields count.
    lineage: &'a [&'a Declared],
    /// The preset's variables that were expanded. One that is being expanded is `None`.
    variables: HashMap<String, Option<String>>,
    depth: usize,
    expanded: usize,
    /// It met `$vendor{}`, which marks a preset for some other tool.
    pub is_foreign: bool,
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
    pub fn new(host: &'a Host, source: &'a Utf8Path, lineage: &'a [&'a Declared]) -> Scope<'a> {
        let variables = HashMap::new();
        Scope { host, source, lineage, variables, depth: 0, expanded: 0, is_foreign: false }
    }

    /// The preset's own value of a field, or else the one that it inherits.
    pub fn field<T>(&self, pick: impl Fn(&'a Declared) -> Option<T>) -> Option<T> {
        self.lineage.iter().copied().find_map(pick)
    }

    /// The same for a path such as `output/quiet`, since objects are inherited field by field.
    pub fn nested_field(&self, path: &str) -> Option<&'a Value> {
        self.field(|preset| {
            let mut keys = path.split('/');
            let outer = preset.rest.get(keys.next()?)?;
            keys.try_fold(outer, |value, key| value.get(key)).filter(|value| !value.is_null())
        })
    }

    pub fn expand(&mut self, mut text: &str) -> Result<String> {
        let mut result = String::new();
        while let Some((before, after)) = text.split_once('$') {
            result.push_str(before);
            let opening = |space| Some((space, after.strip_prefix(space)?.strip_prefix('{')?));
            let Some((space, rest)) = ["", "env", "penv", "vendor"].into_iter().find_map(opening)
            else {
                result.push('$');
                text = after;
                continue;
            };
            let unclosed = || self.error(&format!("`${space}{{` has no closing `}}`"));
            let (name, rest) = rest.split_once('}').ok_or_else(unclosed)?;
            let value = self.value(space, name)?;
            self.expanded += value.len();
            result += &value;
            if result.len() > LONGEST_VALUE {
                return Err(self.error("a value is longer than 1 MiB"));
            } else if self.expanded > MOST_EXPANDED {
                return Err(self.error("its macros give more than 64 MiB in all"));
            }
            text = rest;
        }
        Ok(result + text)
    }

    fn value(&mut self, space: &str, name: &str) -> Result<String> {
        let (source, preset) = (self.source, self.lineage[0]);
        let value = match (space, name, self.field(|it| it.environment.get(name))) {
            ("env", _, Some(Some(text))) => return self.own_variable(name, text),
            ("env" | "penv", ..) => return Ok(self.host.var(name).unwrap_or_default()),
            ("", "sourceDir", _) => source.as_str(),
            ("", "sourceParentDir", _) => source.parent().unwrap_or(source).as_str(),
            ("", "sourceDirName", _) => source.file_name().unwrap_or_default(),
            ("", "presetName", _) => &preset.name,
            ("", "generator", _) => self.field(|it| it.generator.as_deref()).unwrap_or_default(),
            ("", "hostSystemName", _) => "Linux",
            ("", "fileDir", _) => preset.file.parent().unwrap_or(source).as_str(),
            ("", "dollar", _) => "$",
            ("", "pathListSep", _) => ":",
            ("vendor", ..) => {
                self.is_foreign = true;
                return Err(self.error(&format!("`$vendor{{{name}}}` is for another tool")));
            }
            _ => return Err(self.error(&format!("there is no macro `${space}{{{name}}}`"))),
        };
        Ok(value.to_owned())
    }

    pub fn own_variable(&mut self, name: &str, text: &str) -> Result<String> {
        match self.variables.get(name) {
            Some(Some(value)) => Ok(value.clone()),
            None if self.depth < MOST_NESTED => {
                self.variables.insert(name.to_owned(), None);
                self.depth += 1;
                let value = self.expand(text)?;
                self.depth -= 1;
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
        // As in CMake, what follows the deciding condition is not looked at.
        let mut any_is = |conditions: &[Value], wanted: bool| -> Result<bool> {
            for condition in conditions {
                if self.holds(condition)? == wanted {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let holds = match condition {
            Const { value } => value,
            AnyOf { conditions } => any_is(&conditions, true)?,
            AllOf { conditions } => !any_is(&conditions, false)?,
            Not { condition } => self.holds(&condition)?,
            Equals { lhs, rhs } | NotEquals { lhs, rhs } => {
                self.expand(&lhs)? == self.expand(&rhs)?
            }
            InList { string, list } | NotInList { string, list } => {
                let list = list.iter().map(|item| self.expand(item)).collect::<Result<Vec<_>>>()?;
                list.contains(&self.expand(&string)?)
            }
            Matches { string, regex } | NotMatches { string, regex } => {
                cmake::regex(&self.expand(&regex)?)?.is_match(self.expand(&string)?.as_bytes())
            }
        };
        Ok(holds != is_negated)
    }

    pub fn error(&self, problem: &str) -> Error {
        match self.lineage[0].name.as_str() {
            "" => Error::new(format!("{}: {problem}", self.lineage[0].file)),
            _ => self.lineage[0].error(&format!("cannot be used: {problem}")),
        }
    }
}
