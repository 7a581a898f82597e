//! Source lists: expanding globs and checking that each file exists.
//!
//! Each folder is listed once, which costs far fewer round trips than a `stat` for each file.

use std::collections::HashMap;
use std::fs::FileType;

use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobMatcher};
use offconf_probes::Host;

use super::Text;
use crate::error::{Error, Result};

pub struct Sources<'a> {
    project: &'a Host,
    listing: &'a Host,
    listed: HashMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    C,
    Cxx,
    Assembly,
    Cuda,
    Hip,
}

impl Language {
    pub fn of(source: &str) -> Option<Language> {
        Some(match source.rsplit_once('.')?.1 {
            "c" => Language::C,
            "cc" | "cpp" | "cxx" | "c++" | "C" => Language::Cxx,
            "s" | "S" => Language::Assembly,
            "cu" => Language::Cuda,
            "hip" => Language::Hip,
            _ => return None,
        })
    }
}

impl<'a> Sources<'a> {
    pub fn new(project: &'a Host, listing: &'a Host) -> Sources<'a> {
        Sources { project, listing, listed: HashMap::new() }
    }

    /// The files that `entries` name, each relative to its manifest.
    pub fn expand(&mut self, entries: Vec<Text>, problems: &mut Error) -> Vec<Text> {
        let mut files = Vec::with_capacity(entries.len());
        for entry in entries {
            if entry.value.contains(['*', '?', '[']) {
                files.extend(problems.keep(self.glob(&entry)).unwrap_or_default());
            } else if problems.keep(self.check(&entry)).is_some() {
                files.push(entry);
            }
        }
        files
    }

    fn check(&mut self, entry: &Text) -> Result<()> {
        let path = entry.place.file.folder().join(&entry.value).into_string();
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        if !self.listed.contains_key(folder) {
            self.listed.insert(folder.to_owned(), self.listing.list(folder.into()));
        }
        let names = &self.listed[folder];
        if names.binary_search_by(|known| known.as_str().cmp(name)).is_ok() {
            return Ok(());
        }
        let error = entry.error(format!("there is no file {path}"));
        Err(error.suggest(name, names.iter().map(String::as_str)))
    }

    fn glob(&self, entry: &Text) -> Result<Vec<Text>> {
        let matcher = |part: &str| -> Result<GlobMatcher> {
            let glob = GlobBuilder::new(part).literal_separator(true).build();
            Ok(glob.map_err(|error| entry.error(error.to_string()))?.compile_matcher())
        };
        let base = entry.place.file.folder();
        let mut found = vec![Utf8PathBuf::new()];
        for part in Utf8Path::new(&entry.value) {
            found = match part {
                "**" => found.into_iter().flat_map(|folder| self.descend(base, folder)).collect(),
                _ if !part.contains(['*', '?', '[']) => {
                    found.iter().map(|at| at.join(part)).collect()
                }
                _ => {
                    let matcher = matcher(part)?;
                    let children = found.iter().flat_map(|folder| self.children(base, folder));
                    let paths = children.map(|(path, _)| path);
                    paths.filter(|path| matcher.is_match(path.file_name().unwrap_or(""))).collect()
                }
            };
        }
        found.retain(|path| self.listing.is_file(&base.join(path)));
        if found.is_empty() {
            return Err(entry
                .error(format!("`{}` matches no file", entry.value))
                .help(format!("patterns start at {base}")));
        }
        found.sort();
        Ok(found
            .into_iter()
            .map(|path| Text { value: path.into(), place: entry.place.clone() })
            .collect())
    }

    /// Hidden entries, such as an editor's lock files, never match.
    fn children(&self, base: &Utf8Path, folder: &Utf8Path) -> Vec<(Utf8PathBuf, FileType)> {
        let entries = self.project.entries(&base.join(folder)).into_iter();
        entries
            .filter(|(name, _)| !name.starts_with('.'))
            .map(|(name, kind)| (folder.join(name), kind))
            .collect()
    }

    /// `folder` and all below it. Symlinks are not followed, so a loop cannot trap us.
    fn descend(&self, base: &Utf8Path, folder: Utf8PathBuf) -> Vec<Utf8PathBuf> {
        let below = self.children(base, &folder).into_iter().filter(|(_, kind)| kind.is_dir());
        let below: Vec<_> = below.flat_map(|(child, _)| self.descend(base, child)).collect();
        [folder].into_iter().chain(below).collect()
    }
}
