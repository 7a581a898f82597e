//! The options of one project: the built-in table filled in for its plugins, and its own.

use std::collections::BTreeMap;

use super::table::{self, Kind, Spec};
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::manifest::options::{self as project, ProjectOption};

pub struct Catalogue<'a> {
    pub entries: BTreeMap<String, Entry<'a>>,
}

pub struct Entry<'a> {
    pub kind: Kind,
    /// The values that it is limited to, if it is.
    pub choices: Vec<&'a str>,
    pub default: &'a str,
    pub help: &'a str,
    pub aliases: Vec<String>,
    pub variable: Option<&'static str>,
    /// The manifest declares it.
    pub is_own: bool,
}

impl<'a> Catalogue<'a> {
    pub fn of(manifest: &'a Manifest) -> Result<Catalogue<'a>> {
        let mut entries = BTreeMap::new();
        for spec in table::specs() {
            if !spec.name.contains("NAME") {
                entries.insert(spec.name.to_owned(), Entry::built_in(spec));
                continue;
            }
            for member in (spec.members)(manifest) {
                let spellings = [member.clone(), member.to_uppercase()];
                let aliases = spec.aliases.iter().flat_map(|alias| {
                    spellings.iter().map(move |member| alias.replace("<NAME>", member))
                });
                let entry = Entry { aliases: aliases.collect(), ..Entry::built_in(spec) };
                entries.insert(spec.name.replace("NAME", &member), entry);
            }
        }
        let mut problems = Error::default();
        for option @ ProjectOption { name, .. } in &manifest.options {
            if entries.insert(name.value.clone(), Entry::own(option)).is_some() {
                let error = name.error(format!("there is already an option `{}`", name.value));
                problems.add(error.help("give this one another name"));
            }
        }
        problems.or(Catalogue { entries })
    }

    /// The options that a name or an alias stands for.
    pub fn named(&self, spelling: &str) -> Vec<(&str, &Entry<'a>)> {
        let all = self.entries.iter().map(|(name, entry)| (name.as_str(), entry));
        all.filter(|(name, entry)| entry.spellings(name).any(|known| known == spelling)).collect()
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().flat_map(|(name, entry)| entry.spellings(name))
    }
}

impl<'a> Entry<'a> {
    pub fn built_in(spec: &Spec) -> Entry<'static> {
        Entry {
            kind: spec.kind,
            choices: choices(spec.kind),
            default: spec.default,
            help: spec.help,
            aliases: spec.aliases.iter().map(|alias| (*alias).to_owned()).collect(),
            variable: spec.variable,
            is_own: false,
        }
    }

    fn own(option: &'a ProjectOption) -> Entry<'a> {
        let (kind, choices) = match &option.kind {
            project::Kind::Bool => (Kind::Bool, choices(Kind::Bool)),
            project::Kind::Choice(own) => (Kind::Choice(&[]), own.iter().map(|c| &**c).collect()),
            project::Kind::String => (Kind::Text, Vec::new()),
            project::Kind::Path => (Kind::Path, Vec::new()),
            project::Kind::List => (Kind::List, Vec::new()),
        };
        let ProjectOption { default, help, aliases, .. } = option;
        Entry {
            kind,
            choices,
            default,
            help,
            aliases: aliases.clone(),
            variable: None,
            is_own: true,
        }
    }

    /// The option's name, then its aliases.
    pub fn spellings<'b>(&'b self, name: &'b str) -> impl Iterator<Item = &'b str> {
        [name].into_iter().chain(self.aliases.iter().map(String::as_str))
    }
}

fn choices(kind: Kind) -> Vec<&'static str> {
    match kind {
        Kind::Bool => vec!["on", "off"],
        Kind::Switch => vec!["auto", "on", "off"],
        Kind::Choice(choices) => choices.to_vec(),
        _ => Vec::new(),
    }
}
