//! The options of one project: the built-in table filled in for its plugins, and its own.

use std::collections::BTreeMap;

use super::declarations::{Declarations, ProjectOption};
use super::key::{Members, Named, Spec, Switch, Syntax};
use super::opt::{self, BuildType};
use crate::error::{Error, Result};

pub struct Catalogue {
    pub entries: BTreeMap<String, Entry>,
}

pub struct Entry {
    pub syntax: Syntax,
    /// The values that it is limited to, if it is.
    pub choices: Vec<String>,
    pub default: String,
    pub help: String,
    pub aliases: Vec<String>,
    pub variable: Option<&'static str>,
    /// The project declares it.
    pub is_own: bool,
}

impl Catalogue {
    pub fn new(declared: &Declarations) -> Result<Catalogue> {
        let mut entries = BTreeMap::new();
        for spec in opt::specs() {
            match spec.members {
                Some(members) => entries.extend(family(spec, members, declared)),
                None => drop(entries.insert(spec.name.to_owned(), Entry::built_in(spec))),
            }
        }
        let mut problems = Error::default();
        for option @ ProjectOption { name, .. } in &declared.options {
            if entries.insert(name.value.clone(), Entry::own(option)).is_some() {
                let error = name.error(format!("there is already an option `{name}`"));
                problems.add(error.help("give this one another name"));
            }
        }
        problems.or(Catalogue { entries })
    }

    /// The options that a name or an alias stands for.
    pub fn named(&self, spelling: &str) -> Vec<(&str, &Entry)> {
        let all = self.entries.iter().map(|(name, entry)| (name.as_str(), entry));
        all.filter(|(name, entry)| entry.spellings(name).any(|known| known == spelling)).collect()
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().flat_map(|(name, entry)| entry.spellings(name))
    }
}

fn family(spec: &Spec, members: Members, declared: &Declarations) -> Vec<(String, Entry)> {
    let name_of = |member: &str| spec.name.replace("NAME", member);
    let entry = |member: &str| {
        let mut entry = Entry { aliases: Vec::new(), ..Entry::built_in(spec) };
        for alias in spec.aliases {
            let spellings = [member, &member.to_uppercase()];
            entry.aliases.extend(spellings.map(|member| alias.replace("<NAME>", member)));
        }
        (name_of(member), entry)
    };
    match members {
        Members::BuildTypes => {
            BuildType::NAMES.iter().map(|it| entry(&it.to_lowercase())).collect()
        }
        Members::Dependencies => declared.dependencies.iter().map(|name| entry(name)).collect(),
        Members::Plugins => {
            let mut entries = Vec::new();
            for (plugin, backend) in &declared.plugins {
                let (name, mut entry) = entry(plugin);
                // A back end's name stands for all of its plugins, unless a plugin is called so.
                if declared.plugins.iter().all(|(other, _)| other != backend.name) {
                    entry.aliases.push(name_of(backend.name));
                }
                entries.push((name, entry));
            }
            entries
        }
    }
}

impl Entry {
    pub fn built_in(spec: &Spec) -> Entry {
        Entry {
            syntax: spec.syntax,
            choices: choices(spec.syntax),
            default: spec.default.to_owned(),
            help: spec.help.to_owned(),
            aliases: spec.aliases.iter().map(ToString::to_string).collect(),
            variable: spec.variable,
            is_own: false,
        }
    }

    fn own(option: &ProjectOption) -> Entry {
        let ProjectOption { syntax, choices: own, default, help, aliases, .. } = option.clone();
        let choices = [choices(syntax), own].concat();
        Entry { syntax, choices, default, help, aliases, variable: None, is_own: true }
    }

    /// The option's name, then its aliases.
    pub fn spellings<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        [name].into_iter().chain(self.aliases.iter().map(String::as_str))
    }
}

fn choices(syntax: Syntax) -> Vec<String> {
    let names = match syntax {
        Syntax::Bool => &["on", "off"],
        Syntax::Switch => Switch::NAMES,
        Syntax::Choice(names) => names,
        _ => &[],
    };
    names.iter().map(ToString::to_string).collect()
}
