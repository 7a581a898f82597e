//! Targets.

use super::custom::{BuildEvents, CustomCommand};
use super::traced::{Entry, Traced};
use crate::interpreter::DirectoryId;
use crate::place::Place;
use crate::policy::{Policies, PolicyState};
use crate::value::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub usize);

#[derive(Clone)]
pub struct Target {
    pub name: Value,
    pub kind: TargetKind,
    pub origin: Origin,
    pub directory: DirectoryId,
    pub place: Place,
    /// As they were when it was added.
    pub policies: Policies,
    /// `SOURCES`, `LINK_LIBRARIES` and the usage requirements are among them.
    pub properties: Traced,
    /// From `add_dependencies`.
    pub dependencies: Vec<Entry>,
    /// Those of its own include folders that were given as `SYSTEM`.
    pub system_includes: Vec<Entry>,
    pub file_sets: Vec<FileSet>,
    pub events: BuildEvents,
    /// What a custom target runs.
    pub command: Option<Box<CustomCommand>>,
    /// Whether `install` names it.
    pub is_installed: bool,
    pub link_signature: Option<(LinkSignature, Place)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TargetKind {
    Executable,
    Static,
    Shared,
    Module,
    Object,
    Interface,
    /// An imported library that may be static or shared.
    Unknown,
    /// A custom target.
    Utility,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Built,
    /// Seen in its folder and below.
    Imported,
    ImportedGlobal,
}

/// One target may not get both forms of `target_link_libraries`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkSignature {
    Plain,
    Keyword,
}

/// Its files and base folders are in the target's properties, under the names that it gives.
#[derive(Debug, Clone)]
pub struct FileSet {
    pub name: Value,
    pub is_for_self: bool,
    pub is_for_users: bool,
}

impl Target {
    pub fn is_imported(&self) -> bool {
        self.origin != Origin::Built
    }

    pub fn is_new(&self, policy: u16) -> bool {
        self.policies.get(policy) == PolicyState::New
    }

    /// Whether it is built, and from sources.
    pub fn compiles(&self) -> bool {
        !self.is_imported() && !matches!(self.kind, TargetKind::Interface | TargetKind::Utility)
    }

    /// Whether `target_link_libraries` may name it.
    pub fn is_linkable(&self) -> bool {
        match self.kind {
            TargetKind::Executable => self.properties.is_on("ENABLE_EXPORTS"),
            TargetKind::Module | TargetKind::Utility => false,
            _ => true,
        }
    }
}

impl TargetKind {
    /// The value of its `TYPE` property.
    pub fn name(self) -> &'static str {
        match self {
            TargetKind::Executable => "EXECUTABLE",
            TargetKind::Static => "STATIC_LIBRARY",
            TargetKind::Shared => "SHARED_LIBRARY",
            TargetKind::Module => "MODULE_LIBRARY",
            TargetKind::Object => "OBJECT_LIBRARY",
            TargetKind::Interface => "INTERFACE_LIBRARY",
            TargetKind::Unknown => "UNKNOWN_LIBRARY",
            TargetKind::Utility => "UTILITY",
        }
    }

    /// Whether a linker makes its file.
    pub fn is_linked(self) -> bool {
        matches!(self, TargetKind::Executable | TargetKind::Shared | TargetKind::Module)
    }
}

impl FileSet {
    /// `HEADER_SET` or `HEADER_SET_<name>`.
    pub fn files_property(&self) -> String {
        self.property("HEADER_SET")
    }

    /// `HEADER_DIRS` or `HEADER_DIRS_<name>`.
    pub fn folders_property(&self) -> String {
        self.property("HEADER_DIRS")
    }

    fn property(&self, stem: &str) -> String {
        if self.name == "HEADERS" { stem.to_owned() } else { format!("{stem}_{}", self.name) }
    }
}
