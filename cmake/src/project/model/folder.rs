//! What a folder of a project has beside its variables and plain properties.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Name;
use super::custom::CustomCommand;
use super::sources::Sources;
use super::target::TargetId;
use super::traced::{Entry, Traced};
use crate::interpreter::{DirectoryId, Interpreter};
use crate::place::Place;
use crate::policy::Policies;
use crate::properties::Properties;
use crate::value::Value;

#[derive(Default)]
pub struct Folder {
    /// Those that it builds.
    pub targets: Vec<TargetId>,
    pub sources: Sources,
    /// Those that have outputs.
    pub commands: Vec<CustomCommand>,
    /// The position in `commands` for each output.
    pub command_of: FxHashMap<Value, usize>,
    pub tests: IndexMap<Value, Test, FxBuildHasher>,
    /// The arguments of `add_definitions` that define no macro, as text for the shell.
    pub flags: Vec<Entry>,
    /// The include folders that were given as `SYSTEM`.
    pub system_includes: Vec<Entry>,
    /// The parts of list properties such as `COMPILE_OPTIONS`, with their lines.
    pub traced: Traced,
    /// Imported targets and their aliases. A subfolder starts with those of its parent.
    pub(super) local_names: Rc<FxHashMap<Value, Name>>,
}

pub struct Test {
    pub command: Vec<Value>,
    pub configurations: Vec<Value>,
    /// Whether it was added with `NAME`. Only such a test may name targets and hold expressions.
    pub has_keywords: bool,
    pub expands_lists: bool,
    pub build_depends: Vec<Value>,
    /// `WORKING_DIRECTORY` is among them.
    pub properties: Properties,
    pub place: Place,
    pub policies: Policies,
}

impl Folder {
    /// What a subfolder starts with.
    pub fn child(&self) -> Folder {
        Folder {
            flags: self.flags.clone(),
            system_includes: self.system_includes.clone(),
            traced: self.traced.clone(),
            local_names: self.local_names.clone(),
            ..Folder::default()
        }
    }
}

impl Interpreter {
    /// A list property of a folder, by the commands that gave it where those are known.
    pub fn folder_entries(&self, id: DirectoryId, property: &str) -> Vec<Entry> {
        let value = self.directory(id).properties.get(property).filter(|value| !value.is_empty());
        let traced = &self.model().folder(id).traced;
        match value {
            None => Vec::new(),
            Some(value) if traced.get(property).as_ref() == Some(value) => {
                traced.entries(property).to_vec()
            }
            // `set_property` has changed it.
            Some(value) => {
                vec![Entry { value: value.clone(), place: Place::default(), directory: id }]
            }
        }
    }
}
