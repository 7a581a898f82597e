//! The properties of a folder's source files.
//!
//! A relative name may mean a file of the source folder or of the binary one, and stays undecided
//! until some command gives the whole path.

use rustc_hash::FxHashMap;

use super::traced::Traced;
use crate::interpreter::{DirectoryId, Interpreter};
use crate::value::Value;
use crate::{list, paths};

/// The source folder, and then the binary one.
type Folders<'a> = [&'a Value; 2];

#[derive(Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    /// By absolute path, and by the relative name of each that is undecided.
    positions: FxHashMap<Value, usize>,
}

#[derive(Default)]
pub struct SourceFile {
    /// Its absolute path, once a command has given it.
    pub path: Option<Value>,
    pub properties: Traced,
}

impl Sources {
    pub fn find(&self, name: &[u8], folders: Folders) -> Option<&SourceFile> {
        Some(&self.files[self.position(name, folders)?])
    }

    pub fn find_or_add(&mut self, name: &[u8], folders: Folders) -> &mut SourceFile {
        let position = self.position(name, folders).unwrap_or_else(|| {
            self.files.push(SourceFile::default());
            self.files.len() - 1
        });
        let (file, name) = (&mut self.files[position], spelling(name, folders));
        if file.path.is_none() {
            if name.starts_with(b"/") {
                file.path = Some(name.clone());
            }
            self.positions.insert(name, position);
        }
        file
    }

    fn position(&self, name: &[u8], folders: Folders) -> Option<usize> {
        if self.files.is_empty() {
            return None;
        }
        let name = spelling(name, folders);
        let known = |name: &[u8]| self.positions.get(name).copied();
        let mut folders = folders.into_iter();
        if !name.starts_with(b"/") {
            return known(&name)
                .or_else(|| folders.find_map(|it| known(&paths::absolute(&name, it))));
        }
        let undecided = |folder: &Value| {
            let position = known(name.strip_prefix(&folder[..])?.strip_prefix(b"/")?)?;
            self.files[position].path.is_none().then_some(position)
        };
        known(&name).or_else(|| folders.find_map(undecided))
    }
}

impl Interpreter {
    /// What that folder knows of a source, if it knows anything.
    pub fn source_file(&self, id: DirectoryId, name: &[u8]) -> Option<&SourceFile> {
        let directory = self.directory(id);
        self.model().folder(id).sources.find(name, [&directory.source_dir, &directory.binary_dir])
    }

    /// The absolute path that the name of a source has in that folder.
    pub fn source_path(&self, id: DirectoryId, name: &[u8]) -> Value {
        let (directory, file) = (self.directory(id), self.source_file(id, name));
        if let Some(path) = file.and_then(|file| file.path.clone()) {
            return path;
        }
        let in_sources = paths::absolute(name, &directory.source_dir);
        let is_generated = file.is_some_and(|file| file.properties.is_on("GENERATED"));
        if name.starts_with(b"/") || !is_generated && in_sources.path().exists() {
            return in_sources;
        }
        let in_build = paths::absolute(name, &directory.binary_dir);
        let is_made = is_generated || self.model().generated.contains(&in_build);
        if is_made || in_build.path().exists() { in_build } else { in_sources }
    }

    /// The enabled language that takes files of this name's suffix.
    pub fn language_of_suffix(&self, id: DirectoryId, name: &[u8]) -> Option<Value> {
        let suffix = &name[name.iter().rposition(|byte| *byte == b'.')? + 1..];
        let takes = |language: &&Value| {
            let variable = format!("CMAKE_{language}_SOURCE_FILE_EXTENSIONS");
            self.directory_variable(id, variable).is_some_and(|all| list::contains(all, suffix))
        };
        self.model().languages.iter().rev().find(takes).cloned()
    }
}

/// A name that leaves its folder can only be one of the sources.
fn spelling(name: &[u8], folders: Folders) -> Value {
    let path = paths::absolute(name, folders[0]);
    let inside = path.strip_prefix(&folders[0][..]).and_then(|it| it.strip_prefix(b"/"));
    match inside {
        Some(inside) if !name.starts_with(b"/") => inside.into(),
        _ => path,
    }
}
