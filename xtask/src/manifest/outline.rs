//! Every name that the project's manifests define, whether or not its condition holds.

use std::collections::{BTreeMap, BTreeSet};

use super::table::Table;

/// The sections whose names conditions and references use with no prefix.
pub const VALUE_SECTIONS: &[&str] = &["options", "variables", "checks"];

/// The sections whose names `links`, `needs` and Ninja share.
pub const TARGET_SECTIONS: &[&str] = &[
    "libraries",
    "plugins",
    "executables",
    "device-libraries",
    "generators",
    "groups",
    "dependencies",
];

/// Stands for a section that holds the CMake names of the project's options.
pub const ALIASES: &str = "option aliases";

#[derive(Debug, Default)]
pub struct Outline(BTreeMap<String, BTreeSet<String>>);

impl Outline {
    pub(super) fn add(&mut self, root: &Table) {
        for (section, value) in root.raw {
            let names = value.get_ref().as_table().into_iter().flat_map(|table| table.keys());
            let known = self.0.entry(section.get_ref().to_string()).or_default();
            known.extend(names.map(|name| name.get_ref().to_string()));
        }
        for (_, option) in root.named("options") {
            self.0.entry(ALIASES.to_owned()).or_default().extend(option.strings("aliases"));
        }
    }

    pub fn has(&self, section: &str, name: &str) -> bool {
        self.0.get(section).is_some_and(|names| names.contains(name))
    }

    pub fn names(&self, section: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(section).into_iter().flatten().map(String::as_str)
    }
}
