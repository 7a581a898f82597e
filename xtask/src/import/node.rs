//! What is known of one of CMake's targets. Each part of an import fills in its share.

use camino::Utf8PathBuf;

use super::conditions::When;
use super::seen::file_api::Target;
use super::seen::{Line, Seen};
use crate::languages::Language;
use crate::lexical;
use crate::manifest::targets::TargetKind;

/// One of CMake's targets, on its way to a table.
pub struct Node<'a> {
    pub cmake_name: &'a str,
    pub name: String,
    pub kind: TargetKind,
    pub api: &'a Target,
    pub lines: Vec<Line>,
    pub when: When,
    pub backend: Option<&'static str>,
    pub links: Vec<(Linked, Scope)>,
    pub link_flags: Vec<String>,
    pub version_script: Option<String>,
    pub compiled: Vec<Compiled>,
    pub public: Vec<Argument>,
    pub is_pic: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Linked {
    Target(usize),
    Dependency(String),
    /// A library that the compiler finds.
    System(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Public,
    Private,
    Whole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Include,
    Define,
    Flag,
}

/// A folder, a macro, or a flag with its argument.
#[derive(Debug, Clone)]
pub struct Argument {
    pub slot: Slot,
    pub words: Vec<String>,
    pub when: When,
    pub is_system: bool,
    /// What it was to CMake, which is what makes two the same.
    pub raw: Vec<String>,
}

/// Sources that are compiled alike.
pub struct Compiled {
    pub language: Language,
    /// Indices into the sources of the File API.
    pub sources: Vec<usize>,
    pub settings: Vec<Argument>,
}

impl PartialEq for Argument {
    fn eq(&self, other: &Argument) -> bool {
        (self.slot, &self.raw) == (other.slot, &other.raw)
    }
}

impl Node<'_> {
    /// Its file in the scratch build.
    pub fn artifact(&self, seen: &Seen) -> Option<Utf8PathBuf> {
        let file = self.api.artifacts.first().filter(|_| self.folder().is_some())?;
        Some(lexical::tidy(&seen.folders.build.join(&file.text)))
    }

    pub fn section(&self) -> &'static str {
        match (self.kind, self.backend) {
            (TargetKind::Executable, _) => "executables",
            (_, Some(_)) => "plugins",
            _ => "libraries",
        }
    }

    pub fn folder(&self) -> Option<&'static str> {
        match self.kind {
            TargetKind::Executable => Some("bin"),
            TargetKind::Static | TargetKind::Shared => Some("lib"),
            TargetKind::Object | TargetKind::Interface => None,
        }
    }
}
