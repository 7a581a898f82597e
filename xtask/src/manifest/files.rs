//! The project's manifests, each parsed once: the top one and those of its subfolders.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use toml::de::DeTable;

use super::document::{self, Guard};
use super::limits::{self, DEEPEST_SUBFOLDER};
use super::outline::Outline;
use super::{FILE_NAME, Text, paths};
use crate::error::{Error, Result};
use crate::lexical;
use crate::place::{Place, SourceFile};

/// Spaces and quotes that come with text copied from a web page or a word processor.
const LOOK_ALIKES: &str = "\u{a0}\u{200b}\u{202f}\u{feff}‘’“”";

pub struct File {
    /// Both live as long as the program: freeing a large document piece by piece is slow.
    pub source: &'static Arc<SourceFile>,
    pub document: &'static DeTable<'static>,
    /// The index of the file that lists it.
    pub parent: Option<usize>,
    /// What must hold for it to be part of the project, each with the index of the file that says so.
    pub guards: Vec<(usize, Guard)>,
    /// The build directory, which is absolute.
    pub build: Utf8PathBuf,
    /// Its folder there, empty for the top one.
    pub home: Utf8PathBuf,
}

#[derive(Default)]
pub struct Files {
    /// Each before those that it lists.
    pub list: Vec<File>,
    /// For each folder, why it has no file here. That matters only if its condition holds.
    pub listed: HashMap<Utf8PathBuf, Result<(), String>>,
    pub outline: Arc<Outline>,
}

/// An entry of `subfolders`.
struct Subfolder {
    name: Text,
    parent: usize,
    guards: Vec<Guard>,
}

impl File {
    pub fn place(&self, span: Range<usize>) -> Place {
        Place::new(self.source, span)
    }

    /// Its `${build}`.
    pub fn build_folder(&self) -> Utf8PathBuf {
        self.build.iter().chain(&self.home).collect()
    }

    fn parse(source: Arc<SourceFile>, top: &Utf8Path, build: &Utf8Path) -> Result<File> {
        let source: &'static Arc<SourceFile> = Box::leak(Box::new(source));
        limits::check_tokens(&source.text).map_err(|limit| {
            Error::new(format!("{} is past {limit}", source.path)).help("split it into subfolders")
        })?;
        let document = DeTable::parse(&source.text).map_err(|error| {
            let place = Place::new(source, error.span().unwrap_or_default());
            let error = Error::new(error.message()).at(&place);
            match source.text[place.whole_lines()].chars().find(|it| LOOK_ALIKES.contains(*it)) {
                Some(odd) => error.help(format!(
                    "the line holds U+{:04X}, which only looks like a space or a quote; type that anew",
                    odd as u32
                )),
                None => error,
            }
        })?;
        // A folder outside the top one gets a place under `__`.
        let way = lexical::between(top, source.folder());
        Ok(File {
            source,
            document: Box::leak(Box::new(document.into_inner())),
            parent: None,
            guards: Vec::new(),
            build: build.to_owned(),
            home: way.iter().map(|part| if part == ".." { "__" } else { part }).collect(),
        })
    }
}

impl Files {
    /// Finds the files in every branch, so that all options and names are known from the start.
    pub fn find(host: &Host, top: &Utf8Path, build: &Utf8Path) -> Result<Files> {
        let (mut files, mut problems) = (Files::default(), Error::default());
        let source = SourceFile::read(host, &top.join(FILE_NAME)).map_err(Error::new)?;
        let mut waiting = files.add(File::parse(source, top, build)?);
        let mut seen = HashSet::from([top.to_owned()]);
        while let Some(Subfolder { name, parent, guards }) = waiting.pop() {
            let folder = name.path();
            if problems.keep(paths::carried(&name)).is_none() {
                continue;
            }
            if host.resolve(&folder).is_some_and(|real| !seen.insert(real)) {
                let error = name.error(format!("{folder} is already part of the project"));
                problems.add(error.help("list each folder once"));
                continue;
            }
            let above = std::iter::successors(Some(parent), |at| files.list[*at].parent);
            if above.count() > DEEPEST_SUBFOLDER {
                problems
                    .add(name.error(format!("subfolders may nest only {DEEPEST_SUBFOLDER} deep")));
                continue;
            }
            let source = SourceFile::read(host, &folder.join(FILE_NAME));
            files.listed.insert(folder, source.clone().map(drop));
            let Ok(source) = source else { continue };
            let Some(mut file) = problems.keep(File::parse(source, top, build)) else { continue };
            file.parent = Some(parent);
            file.guards = files.list[parent].guards.clone();
            file.guards.extend(guards.into_iter().map(|guard| (parent, guard)));
            waiting.extend(files.add(file));
        }
        files.outline = Arc::new(Outline::of(files.list.iter().map(|file| file.document)));
        problems.or(files)
    }

    /// Adds a file, and gives the folders that it lists, the first one last.
    fn add(&mut self, file: File) -> Vec<Subfolder> {
        let mut listed = Vec::new();
        let project = file.document.get("project");
        if let Some(list) = project.and_then(|project| project.get_ref().get("subfolders")) {
            document::each_branch(list, &mut Vec::new(), &mut |node, guards| {
                if let Some(name) = node.get_ref().as_str() {
                    let name = Text { value: name.to_owned(), place: file.place(node.span()) };
                    listed.push(Subfolder { name, parent: self.list.len(), guards: guards.into() });
                }
            });
        }
        self.list.push(file);
        listed.reverse();
        listed
    }
}
