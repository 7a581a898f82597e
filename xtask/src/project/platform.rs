//! Where the target's loader looks, where it must never look, and the rpaths that follow.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::{Target, cuda};

use crate::lexical;

/// Folders that every loader searches, beside the target's multiarch ones.
const SYSTEM_FOLDERS: &[&str] = &["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

pub struct Platform<'a> {
    pub target: &'a Target,
    /// The folders where a vendor's library was found as a stub.
    pub stub_folders: Vec<Utf8PathBuf>,
}

/// A library that the project does not build.
#[derive(Debug, Clone)]
pub struct OutsideLibrary {
    pub path: Utf8PathBuf,
    /// Its folder, if the loader must be told of it.
    pub run_folder: Option<Utf8PathBuf>,
    /// It, or one that it loads, is here only for linking: the real one is on the run node.
    pub is_stub: bool,
}

/// Folders for the loader, each once and none of stubs.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Rpath {
    folders: Vec<String>,
    /// Its text is padded to this length, so that another can be written in its place.
    pub room: usize,
}

impl Platform<'_> {
    /// Whether a folder is one of stubs, which are good for linking and would hide the real driver.
    pub fn holds_stubs(&self, folder: &Utf8Path) -> bool {
        cuda::is_named_stubs(folder) || self.stub_folders.iter().any(|known| known == folder)
    }

    pub fn library(&self, file: &Utf8Path) -> OutsideLibrary {
        let is_stub = file.parent().is_some_and(|folder| self.holds_stubs(folder));
        OutsideLibrary { path: file.to_owned(), run_folder: self.run_folder(file), is_stub }
    }

    /// The folder of a shared library, if the loader must be told of it.
    fn run_folder(&self, file: &Utf8Path) -> Option<Utf8PathBuf> {
        let (folder, name) = (file.parent()?, file.file_name()?);
        let is_shared = name.ends_with(".so") || name.contains(".so.");
        let is_needed = is_shared && !name.starts_with("libcuda.so") && self.needs_rpath(folder);
        if is_needed { Some(folder.to_owned()) } else { None }
    }

    /// False where the loader looks anyway, and where it must never look.
    pub fn needs_rpath(&self, folder: &Utf8Path) -> bool {
        let target = self.target;
        let plain = folder.parent().filter(|_| folder.ends_with(target.triple.multiarch()));
        let is_system = SYSTEM_FOLDERS.contains(&plain.unwrap_or(folder).as_str())
            || target.sysroot.as_ref().is_some_and(|sysroot| folder.starts_with(sysroot))
            || target.cross && target.library_dirs.iter().any(|known| known == folder);
        !is_system && !self.holds_stubs(folder)
    }

    /// Package managers list the folders of stubs among all the others, so they are dropped here.
    pub fn rpath(&self, entries: &[String]) -> Rpath {
        let folders = entries.iter().flat_map(|joined| joined.split(':')).dedup().unique();
        let kept = folders.filter(|entry| !entry.is_empty() && !self.holds_stubs(entry.as_ref()));
        Rpath { folders: kept.map(String::from).collect(), room: 0 }
    }
}

impl Rpath {
    pub fn folders(&self) -> &[String] {
        &self.folders
    }

    pub fn text(&self) -> String {
        let text = self.folders.join(":");
        let padding = ":".repeat(self.room.saturating_sub(text.len()));
        text + &padding
    }
}

/// The entry that leads from a file in `from` to `to`, wherever the two are moved together.
pub fn from_origin(from: &Utf8Path, to: &Utf8Path) -> String {
    if to.is_absolute() && from.is_relative() {
        return to.to_string();
    }
    match lexical::between(from, to).as_str() {
        "" => "$ORIGIN".to_owned(),
        way => format!("$ORIGIN/{way}"),
    }
}
