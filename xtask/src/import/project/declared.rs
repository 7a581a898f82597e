//! What a CMake project declared, as far as its commands do not show it.

use std::collections::{BTreeMap, BTreeSet};

use offconf_cmake::project::generate::{Generator, LinkItem, Usage};
use offconf_cmake::project::model::{TargetId, TargetKind};
use offconf_cmake::{CacheType, list};

use super::calls::{Calls, line};
use super::installs::{self, Install};
use crate::error::Result;
use crate::import::effects::reached;

/// Ninja targets that every manifest has.
const RESERVED: [&str; 4] = ["all", "check", "clean", "install"];

pub struct Declared {
    pub name: String,
    pub version: String,
    pub build_type: String,
    pub prefix: camino::Utf8PathBuf,
    /// In the order in which they were added.
    pub targets: Vec<Target>,
    pub installs: Vec<Install>,
    pub cache: BTreeMap<String, Entry>,
    /// The files of the source folder that were read.
    pub read: Vec<std::path::PathBuf>,
    /// Those that were written.
    pub written: Vec<std::path::PathBuf>,
    pub calls: Calls,
}

pub struct Entry {
    pub value: String,
    pub kind: CacheType,
    pub help: String,
    pub choices: Vec<String>,
}

pub struct Target {
    pub cmake_name: String,
    /// In the manifest.
    pub name: String,
    pub kind: TargetKind,
    /// `file:line`, or nothing for one that a module added.
    pub line: Option<String>,
    /// Whether its file lies where CMake puts one unasked.
    pub has_usual_place: bool,
    /// Whether it is a custom target with commands of its own.
    pub has_commands: bool,
    pub links: Vec<Link>,
    pub public_includes: Vec<String>,
    pub public_defines: Vec<String>,
    pub install_rpath: Vec<String>,
}

pub struct Link {
    pub to: Linked,
    pub is_public: bool,
}

#[derive(PartialEq)]
pub enum Linked {
    /// By its name in CMake.
    Target(String),
    /// With the project's call that brought it, such as `find_package ZLIB`.
    Imported(String, Vec<String>),
}

impl Declared {
    pub fn read(generator: &Generator) -> Result<Declared> {
        let (cx, model) = (generator.cx, generator.model());
        let calls = cx.existing_state::<Calls>().cloned().unwrap_or_default();
        let own = model.target_ids().filter(|id| !model[*id].is_imported());
        let entries = cx.cache_entries().map(|(name, entry)| {
            let choices = entry.properties.get("STRINGS").map(|it| crate::cmake::items(&it.text()));
            let (value, help) = (entry.value.to_string(), entry.doc.to_string());
            (
                name.to_string(),
                Entry { value, kind: entry.kind, help, choices: choices.unwrap_or_default() },
            )
        });
        let consulted = cx.consulted();
        let [read, written] = [consulted.paths, consulted.written]
            .map(|all| all.into_iter().filter(|path| path.starts_with(&calls.source)).collect());
        Ok(Declared {
            name: cx.value("CMAKE_PROJECT_NAME").to_string(),
            version: cx.value("CMAKE_PROJECT_VERSION").to_string(),
            build_type: cx.value("CMAKE_BUILD_TYPE").to_string(),
            prefix: cx.value("CMAKE_INSTALL_PREFIX").to_string().into(),
            targets: own.map(|id| Target::read(generator, id, &calls)).collect::<Result<_>>()?,
            installs: installs::read(generator, &calls)?,
            cache: entries.collect(),
            read,
            written,
            calls,
        })
    }

    pub fn target(&self, cmake_name: &str) -> Option<&Target> {
        self.targets.iter().find(|target| target.cmake_name == cmake_name)
    }

    pub fn value(&self, entry: &str) -> Option<&str> {
        self.cache.get(entry).map(|entry| entry.value.as_str())
    }

    pub fn compiled(&self) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(|target| target.is_compiled())
    }

    /// Whether one target links another, directly or not. The names are the manifest's.
    pub fn links(&self, user: &str, library: &str) -> bool {
        let direct = |name: &str| {
            let links =
                self.targets.iter().find(|it| it.name == name).into_iter().flat_map(|it| &it.links);
            links.filter_map(|link| match &link.to {
                Linked::Target(name) => Some(self.target(name)?.name.as_str()),
                Linked::Imported(..) => None,
            })
        };
        reached([user], direct).contains(library)
    }

    /// The names that no dependency or generator may take.
    pub fn taken_names(&self) -> BTreeSet<String> {
        let names = self.targets.iter().map(|target| target.name.as_str());
        names.chain(RESERVED).map(String::from).collect()
    }
}

impl Target {
    pub fn is_compiled(&self) -> bool {
        !matches!(self.kind, TargetKind::Interface | TargetKind::Utility)
    }

    fn read(generator: &Generator, id: TargetId, calls: &Calls) -> Result<Target> {
        let (cx, model) = (generator.cx, generator.model());
        let target = &model[id];
        let items = |property: &str| -> Result<Vec<String>> {
            let value = generator.evaluated(id, property)?.unwrap_or_default();
            Ok(list::values(&value).map(|item| item.to_string()).collect())
        };
        let linked = |item: &LinkItem| {
            let (id, name) = (item.target?, item.text.to_string());
            Some(match model[id].is_imported() {
                true => Linked::Imported(name, calls.maker_of(id.0).to_vec()),
                false => Linked::Target(name),
            })
        };
        let mut links: Vec<Link> = Vec::new();
        if target.kind != TargetKind::Utility {
            let public = generator.link_interface(id, id, Usage::Compile)?;
            let public: Vec<Linked> = public.iter().filter_map(linked).collect();
            let own = generator.direct_libraries(id, Usage::Link)?;
            let passed_on = generator.link_interface(id, id, Usage::Link)?;
            for to in own.iter().chain(passed_on.iter()).filter_map(linked) {
                if links.iter().all(|known| known.to != to) {
                    links.push(Link { is_public: public.contains(&to), to });
                }
            }
        }
        let has_file = target.compiles() && target.kind != TargetKind::Object;
        let cmake_name = target.name.to_string();
        let suffix = if RESERVED.contains(&&*cmake_name) { "-target" } else { "" };
        Ok(Target {
            name: format!("{cmake_name}{suffix}"),
            cmake_name,
            kind: target.kind,
            line: line(cx, target.place, calls)
                .filter(|_| calls.maker_of(id.0).first().is_none_or(|it| it != "include")),
            has_usual_place: !has_file
                || generator.artifact(id)?.folder == cx.directory(target.directory).binary_dir,
            has_commands: target.command.as_ref().is_some_and(|it| !it.lines.is_empty()),
            links,
            public_includes: items("INTERFACE_INCLUDE_DIRECTORIES")?,
            public_defines: items("INTERFACE_COMPILE_DEFINITIONS")?,
            install_rpath: items("INSTALL_RPATH")?,
        })
    }
}
