//! Usage requirements: a target's own settings, and then those of its libraries.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::Generator;
use super::shell::Word;
use crate::project::genex::{Evaluation, Scope, Usage};
use crate::project::model::{Entry, Model, TargetId};
use crate::{Error, Result, Value, paths, value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Requirement {
    Definitions,
    Features,
    Options,
    Includes,
    SystemIncludes,
    PrecompiledHeaders,
    Sources,
    LinkOptions,
    LinkFolders,
    LinkDepends,
}

/// In the order of the variants, each with the property that a target's users read.
const REQUIREMENTS: [(Requirement, &str); 10] = [
    (Requirement::Definitions, "INTERFACE_COMPILE_DEFINITIONS"),
    (Requirement::Features, "INTERFACE_COMPILE_FEATURES"),
    (Requirement::Options, "INTERFACE_COMPILE_OPTIONS"),
    (Requirement::Includes, "INTERFACE_INCLUDE_DIRECTORIES"),
    (Requirement::SystemIncludes, "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES"),
    (Requirement::PrecompiledHeaders, "INTERFACE_PRECOMPILE_HEADERS"),
    (Requirement::Sources, "INTERFACE_SOURCES"),
    (Requirement::LinkOptions, "INTERFACE_LINK_OPTIONS"),
    (Requirement::LinkFolders, "INTERFACE_LINK_DIRECTORIES"),
    (Requirement::LinkDepends, "INTERFACE_LINK_DEPENDS"),
];

impl Requirement {
    /// By its name without `INTERFACE_`.
    pub fn named(name: &[u8]) -> Option<Requirement> {
        REQUIREMENTS.iter().map(|(it, _)| *it).find(|it| it.own_name().as_bytes() == name)
    }

    fn interface_name(self) -> &'static str {
        REQUIREMENTS[self as usize].1
    }

    fn own_name(self) -> &'static str {
        &self.interface_name()["INTERFACE_".len()..]
    }

    pub fn is_for_link(self) -> bool {
        matches!(self, Self::LinkOptions | Self::LinkFolders | Self::LinkDepends)
    }
}

pub struct Known {
    /// What each target gives, where that is the same for every user.
    interfaces: Vec<[OnceCell<Vec<Word>>; REQUIREMENTS.len()]>,
    /// Whether any target gives it.
    is_given: [bool; REQUIREMENTS.len()],
}

impl Known {
    pub fn new(model: &Model) -> Known {
        let is_given = |name| model.targets.iter().any(|target| target.properties.has(name));
        Known {
            interfaces: model.target_ids().map(|_| Default::default()).collect(),
            is_given: REQUIREMENTS.map(|(_, name)| is_given(name)),
        }
    }
}

impl Generator<'_> {
    /// All items for the target that the evaluation builds, each once.
    pub(super) fn required(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        what: Requirement,
    ) -> Result<Vec<Word>> {
        let mut items = self.required_with_repeats(within, id, what)?;
        remove_repeats(&mut items);
        Ok(items)
    }

    pub(super) fn required_with_repeats(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        what: Requirement,
    ) -> Result<Vec<Word>> {
        let mut items = self.own_requirement(within, id, what)?;
        if self.requirements.is_given[what as usize] {
            let is_link = what.is_for_link() && self.model[id].is_new(99);
            let usage = if is_link { Usage::Link } else { Usage::Compile };
            let language = match what {
                Requirement::Sources => Value::EMPTY,
                _ if what.is_for_link() => self.linker_language(id)?,
                _ => within.scope.language.clone(),
            };
            let runtime = self.runtime_targets(id, &language, usage)?;
            for used in runtime.iter().chain(self.used_targets(id, usage)?.iter()) {
                self.add_interface(within, *used, what, &mut items)?;
            }
        }
        Ok(items)
    }

    pub(super) fn own_requirement(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        what: Requirement,
    ) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let mut items =
            self.requirement_items(within, id, what, target.properties.entries(what.own_name()))?;
        if what == Requirement::Definitions && target.compiles() {
            let entries = self.cx.folder_entries(target.directory, what.own_name());
            items.extend(self.requirement_items(within, id, what, &entries)?);
        }
        Ok(items)
    }

    /// Adds what this one target gives to its users.
    pub(super) fn add_interface(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        what: Requirement,
        items: &mut Vec<Word>,
    ) -> Result<()> {
        let known = &self.requirements.interfaces[id.0][what as usize];
        if let Some(known) = known.get() {
            items.extend_from_slice(known);
            return Ok(());
        }
        let mut own = self.evaluation(Scope { owner: Some(id), ..within.scope.clone() });
        let entries = self.model[id].properties.entries(what.interface_name());
        let given = self.requirement_items(&mut own, id, what, entries)?;
        if what == Requirement::Includes && self.model[id].is_imported() {
            self.check_folders_exist(id, &given)?;
        }
        items.extend_from_slice(&given);
        if !own.depends_on_head && own.needed.is_empty() {
            known.get_or_init(|| given);
        }
        within.depends_on_head |= own.depends_on_head;
        within.needed.extend(own.needed);
        Ok(())
    }

    fn requirement_items(
        &self,
        within: &mut Evaluation,
        owner: TargetId,
        what: Requirement,
        entries: &[Entry],
    ) -> Result<Vec<Word>> {
        let mut items = self.items(within, entries)?;
        for item in &mut items {
            match what {
                Requirement::Includes | Requirement::SystemIncludes | Requirement::LinkFolders => {
                    item.text = paths::with_forward_slashes(&item.text);
                    if value::is_not_found(&item.text) {
                        return Err(self.not_found(owner, item.text.clone(), item.place));
                    }
                }
                Requirement::Definitions if item.text.starts_with(b"-D") => {
                    item.text = item.text.slice(2..item.text.len());
                }
                _ => {}
            }
        }
        Ok(items)
    }

    fn check_folders_exist(&self, id: TargetId, folders: &[Word]) -> Result<()> {
        let Some(absent) = folders.iter().find(|folder| !folder.text.path().exists()) else {
            return Ok(());
        };
        self.cx.consult(absent.text.path());
        let (name, folder) = (&self.model[id].name, &absent.text);
        let error = Error::new(format!("the include folder {folder} of `{name}` does not exist"));
        Err(self
            .at(error.help("its package may be moved, or installed only in part"), absent.place))
    }

    pub(super) fn not_found(&self, id: TargetId, text: Value, place: crate::Place) -> Error {
        let name = &self.model[id].name;
        let error = Error::new(format!("`{name}` uses `{text}`, which a search did not find"));
        let path = text.text();
        let variable = path.rsplit('/').next().unwrap_or_default().trim_end_matches("-NOTFOUND");
        self.at(error.help(format!("install what is missing, or give -D{variable}=PATH")), place)
    }
}

/// Keeps the first of each.
pub fn remove_repeats(items: &mut Vec<Word>) {
    if items.len() > 1 {
        let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
        items.retain(|item| seen.insert(item.text.clone()));
    }
}
