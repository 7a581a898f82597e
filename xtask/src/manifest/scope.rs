//! Looking up names during one reading, and noting what the reading rests on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::outline::{ALIASES, Outline, VALUE_SECTIONS};
use super::values::{NAMES, Value, Values};
use crate::error::{Error, Result};
use crate::place::Place;

pub struct Scope<'a> {
    pub values: &'a mut Values,
    pub outline: &'a Outline,
    /// Names that hold only in the file or section being read.
    pub locals: Vec<(&'static str, Value)>,
    /// What each name was when it was first looked up.
    pub used: HashMap<String, Option<Value>>,
}

/// The places whose text or presence rests on something not known yet.
#[derive(Debug, Default)]
pub struct Doubts(HashSet<(usize, usize)>);

impl Scope<'_> {
    /// `None` for a name whose value is not known yet. A misspelt one is an error.
    pub fn look_up(&mut self, name: &str) -> Result<Option<Value>> {
        if let Some((_, value)) = self.locals.iter().find(|(local, _)| *local == name) {
            return Ok(Some(value.clone()));
        }
        // A dependency that is absent has no further answers to check a name against.
        let owner = name.split_once(".values.").map(|(owner, _)| owner);
        let owner = owner.filter(|owner| owner.starts_with("dependencies."));
        let found = owner.map(|owner| self.look_up(owner)).transpose()?;
        let value = self.values.get(name).cloned();
        self.used.entry(name.to_owned()).or_insert_with(|| value.clone());
        match (value, found) {
            (Some(value), _) => Ok(Some(value)),
            (None, Some(None)) => Ok(None),
            (None, Some(Some(found))) if !found.is_true() => Ok(Some(Value::EMPTY)),
            (None, None) if self.will_know(name) => Ok(None),
            (None, _) => Err(self.unknown(name)),
        }
    }

    fn will_know(&mut self, name: &str) -> bool {
        if name.starts_with("options.") {
            // The built-in options are not listed here, so any name passes until they are known.
            let sentinel = "options.build-type";
            let value = self.values.get(sentinel).cloned();
            return self.used.entry(sentinel.to_owned()).or_insert(value).is_none();
        }
        let fits = |pattern: &str| match pattern.split_once(".NAME") {
            None => pattern == name,
            Some((family, field)) => name
                .strip_prefix(family)
                .and_then(|rest| rest.strip_prefix('.')?.strip_suffix(field))
                .is_some_and(|member| self.outline.has(family, member)),
        };
        VALUE_SECTIONS.iter().chain([&ALIASES]).any(|section| self.outline.has(section, name))
            || NAMES.iter().any(|(pattern, _)| fits(pattern))
    }

    fn unknown(&self, name: &str) -> Error {
        let mut known: Vec<String> = self.values.names().map(str::to_owned).collect();
        for (pattern, _) in NAMES {
            match pattern.split_once(".NAME") {
                None => known.push((*pattern).to_owned()),
                Some((family, _)) => known.extend(
                    self.outline.names(family).map(|member| pattern.replace("NAME", member)),
                ),
            }
        }
        let sections = VALUE_SECTIONS.iter().chain([&ALIASES]);
        known.extend(sections.flat_map(|section| self.outline.names(section)).map(str::to_owned));
        known.sort_unstable();
        known.dedup();
        let error = Error::new(format!("there is no option, check or variable `{name}`"));
        match known.iter().find(|full| full.split_once('.').is_some_and(|(_, rest)| rest == name)) {
            Some(full) => error.help(format!("did you mean `{full}`?")),
            None if name.contains('-') && !name.contains('.') => error
                .suggest(name, known.iter().map(String::as_str))
                .help(format!("a built-in option is written `options.{name}`")),
            None => error.suggest(name, known.iter().map(String::as_str)),
        }
    }
}

impl Doubts {
    pub fn add(&mut self, place: &Place) {
        self.0.insert(Doubts::key(place));
    }

    pub fn has(&self, place: &Place) -> bool {
        !self.0.is_empty() && self.0.contains(&Doubts::key(place))
    }

    fn key(place: &Place) -> (usize, usize) {
        (Arc::as_ptr(&place.file).addr(), place.span().start)
    }
}
