//! What a project's commands have declared so far. Expressions in it are not evaluated yet.

mod custom;
mod folder;
mod imported;
mod inherited;
mod initial;
mod sources;
mod target;
mod traced;

use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::custom::{BuildEvents, CustomCommand};
pub use self::folder::{Folder, Test};
pub use self::initial::{new_target, new_target_in};
pub use self::sources::{SourceFile, Sources};
pub use self::target::{FileSet, LinkSignature, Origin, Target, TargetId, TargetKind};
pub use self::traced::{Entry, Traced};
use crate::error::{Error, Result};
use crate::interpreter::{DirectoryId, Interpreter};
use crate::value::Value;

#[derive(Default)]
pub struct Model {
    /// In the order in which they were added.
    pub targets: Vec<Target>,
    /// The enabled languages, in the order in which they were enabled.
    pub languages: Vec<Value>,
    /// The absolute paths that some folder has marked as made by the build.
    pub generated: FxHashSet<Value>,
    /// The names that every folder sees.
    global_names: FxHashMap<Value, Name>,
    folders: FxHashMap<DirectoryId, Folder>,
    /// What a folder with nothing in it has.
    empty_folder: Folder,
}

/// What a target's name stands for.
#[derive(Debug, Clone, Copy)]
pub struct Name {
    pub target: TargetId,
    pub is_alias: bool,
    pub is_global: bool,
}

impl Model {
    pub fn folder(&self, id: DirectoryId) -> &Folder {
        self.folders.get(&id).unwrap_or(&self.empty_folder)
    }

    pub fn folder_mut(&mut self, id: DirectoryId) -> &mut Folder {
        self.folders.entry(id).or_default()
    }

    pub fn target_ids(&self) -> impl Iterator<Item = TargetId> + use<> {
        (0..self.targets.len()).map(TargetId)
    }

    /// The name as that folder sees it.
    pub fn name(&self, from: DirectoryId, name: &[u8]) -> Option<Name> {
        let local = self.folder(from).local_names.get(name);
        local.or_else(|| self.global_names.get(name)).copied()
    }

    /// The target that this name, or alias, stands for in that folder.
    pub fn find(&self, from: DirectoryId, name: &[u8]) -> Option<TargetId> {
        Some(self.name(from, name)?.target)
    }

    pub fn add_name(&mut self, within: DirectoryId, text: Value, name: Name) {
        if name.is_global {
            self.global_names.insert(text.clone(), name);
        }
        // An imported target keeps hiding a global one of its name.
        if !name.is_global || self[name.target].is_imported() {
            let names = &mut self.folder_mut(within).local_names;
            std::rc::Rc::make_mut(names).insert(text, name);
        }
    }

    pub fn add_target(&mut self, target: Target) -> TargetId {
        let (id, directory) = (TargetId(self.targets.len()), target.directory);
        let is_global = target.origin != Origin::Imported;
        let text = target.name.clone();
        if !target.is_imported() {
            self.folder_mut(directory).targets.push(id);
        }
        self.targets.push(target);
        self.add_name(directory, text, Name { target: id, is_alias: false, is_global });
        id
    }

    /// The error for a name that no target has.
    pub fn no_such_target(&self, from: DirectoryId, name: &[u8]) -> Error {
        let names = self.global_names.keys().chain(self.folder(from).local_names.keys());
        let mut names: Vec<_> = names.map(Value::text).collect();
        names.sort();
        names.dedup();
        Error::new(format!("there is no target `{}`", Value::from(name)))
            .suggest(name, names.iter().map(AsRef::as_ref))
    }
}

impl Index<TargetId> for Model {
    type Output = Target;

    fn index(&self, id: TargetId) -> &Target {
        &self.targets[id.0]
    }
}

impl IndexMut<TargetId> for Model {
    fn index_mut(&mut self, id: TargetId) -> &mut Target {
        &mut self.targets[id.0]
    }
}

impl Interpreter {
    /// Only a project has one.
    pub fn model(&self) -> &Model {
        self.existing_state().expect("a project's interpreter starts with a model")
    }

    pub fn model_mut(&mut self) -> &mut Model {
        self.state()
    }

    pub fn folder_mut(&mut self) -> &mut Folder {
        let id = self.current_directory();
        self.model_mut().folder_mut(id)
    }

    /// The target that this name, or alias, stands for in the current folder.
    pub fn find_target(&self, name: &[u8]) -> Option<TargetId> {
        self.model().find(self.current_directory(), name)
    }

    pub fn require_target(&self, name: &[u8]) -> Result<TargetId> {
        let missing = || self.model().no_such_target(self.current_directory(), name);
        self.find_target(name).ok_or_else(missing)
    }

    /// The same, for a command that changes the target, which an alias does not allow.
    pub fn target_to_change(&self, name: &[u8]) -> Result<TargetId> {
        let id = self.require_target(name)?;
        if self.model().name(self.current_directory(), name).is_some_and(|name| name.is_alias) {
            let error =
                Error::new(format!("`{}` is an alias, which cannot be changed", Value::from(name)));
            return Err(error.help(format!("name `{}` itself", self.model()[id].name)));
        }
        Ok(id)
    }

    /// A value that the running command gives.
    pub fn entry(&self, value: impl Into<Value>) -> Entry {
        Entry { value: value.into(), place: self.place(), directory: self.current_directory() }
    }
}
