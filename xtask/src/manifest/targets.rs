//! Libraries, executables and plugins.

use std::collections::HashMap;

use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use super::{Reader, Text};
use crate::backends::{self, Backend};
use crate::error::Error;

const COMMON: &[Key] = &[
    Key::new("sources", TEXTS, "Files or globs."),
    Key::new("includes", TEXTS, "Header folders for this target alone."),
    Key::new("defines", TEXTS, "Macros for this target alone, as `NAME` or `NAME=value`."),
    Key::new("flags", TEXTS, "Compiler flags for this target alone."),
    Key::new("public-includes", TEXTS, "Header folders, also for whatever links it."),
    Key::new("public-defines", TEXTS, "Macros, also for whatever links it."),
    Key::new("public-flags", TEXTS, "Compiler flags, also for whatever links it."),
    Key::new("links", TEXTS, "Libraries that it uses. Their public usage passes on."),
    Key::new("link-flags", TEXTS, "Flags for linking it."),
];
const LIBRARY: &[Key] = &[Key::new(
    "kind",
    Shape::Choice(&["static", "shared", "object", "interface"]),
    "Default: `static`.",
)];
const PLUGIN: &[Key] = &[
    Key::required("backend", Shape::Choice(backends::NAMES), "The kind of device that it drives."),
    Key::new("kind", Shape::Choice(&["static", "shared"]), "Default: `shared`."),
    Key::new(
        "dlopen-sources",
        TEXTS,
        "Sources added when the vendor library is loaded at run time.",
    ),
    Key::new("dlopen-includes", TEXTS, "Header folders added then."),
];

pub const LIBRARIES: Shape = Shape::Named(&Shape::Joined(&[LIBRARY, COMMON]));
pub const EXECUTABLES: Shape = Shape::Named(&Shape::Table(COMMON));
pub const PLUGINS: Shape = Shape::Named(&Shape::Joined(&[PLUGIN, COMMON]));

#[derive(Debug)]
pub struct Target {
    pub name: Text,
    pub kind: Kind,
    pub sources: Vec<Text>,
    pub private: Usage,
    pub public: Usage,
    pub links: Vec<Text>,
    pub link_flags: Vec<String>,
    pub plugin: Option<Plugin>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Static,
    Shared,
    Object,
    Interface,
    Executable,
}

/// What a compiler needs to use something.
#[derive(Debug, Default)]
pub struct Usage {
    pub includes: Vec<Text>,
    pub defines: Vec<String>,
    pub flags: Vec<String>,
}

#[derive(Debug)]
pub struct Plugin {
    pub backend: &'static Backend,
    /// `None` if the plugin has no dlopen form. An empty list still gives it one.
    pub dlopen_sources: Option<Vec<Text>>,
    pub dlopen_includes: Vec<Text>,
}

impl Usage {
    /// Reads `includes`, `defines` and `flags`, each behind `prefix`.
    pub fn read(table: &Table, prefix: &str) -> Usage {
        Usage {
            includes: table.texts(&format!("{prefix}includes")),
            defines: table.strings(&format!("{prefix}defines")),
            flags: table.strings(&format!("{prefix}flags")),
        }
    }

    pub fn args(&self) -> impl Iterator<Item = String> {
        let defines = self.defines.iter().map(|define| format!("-D{define}"));
        let includes = self.includes.iter().map(|folder| format!("-I{}", folder.path()));
        defines.chain(includes).chain(self.flags.iter().cloned())
    }
}

pub fn read(root: &Table, reader: &mut Reader) -> Vec<Target> {
    let sections =
        [("libraries", Kind::Static), ("plugins", Kind::Shared), ("executables", Kind::Executable)];
    let mut targets = Vec::new();
    for (section, default) in sections {
        for (name, table) in root.named(section) {
            let mut sources = |key| reader.sources.expand(table.texts(key), &mut reader.problems);
            let backend = table.text("backend").and_then(|name| backends::named(name.as_str()));
            targets.push(Target {
                name,
                kind: match table.text("kind").as_ref().map(Text::as_str) {
                    Some("static") => Kind::Static,
                    Some("shared") => Kind::Shared,
                    Some("object") => Kind::Object,
                    Some("interface") => Kind::Interface,
                    _ => default,
                },
                sources: sources("sources"),
                private: Usage::read(&table, ""),
                public: Usage::read(&table, "public-"),
                links: table.texts("links"),
                link_flags: table.strings("link-flags"),
                plugin: backend.map(|backend| Plugin {
                    backend,
                    dlopen_sources: table.has("dlopen-sources").then(|| sources("dlopen-sources")),
                    dlopen_includes: table.texts("dlopen-includes"),
                }),
            });
        }
    }
    targets
}

/// Reports names used twice and links to nothing.
pub fn check_links(targets: &[Target], problems: &mut Error) {
    let mut known = HashMap::new();
    for Target { name, .. } in targets {
        if let Some(first) = known.insert(name.as_str(), &name.place) {
            let error = name.error(format!("`{}` is defined twice", name.value));
            problems.add(error.help(format!("the first is at {first}; rename one")));
        }
    }
    for link in targets.iter().flat_map(|target| &target.links) {
        if !known.contains_key(link.as_str()) {
            let error = link.error(format!("there is no library `{}`", link.value));
            problems.add(
                error.suggest(link.as_str(), targets.iter().map(|target| target.name.as_str())),
            );
        }
    }
}
