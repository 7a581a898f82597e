//! The project's manifests: the top one and those of its subfolders.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::table::Table;
use super::{FILE_NAME, Text, paths};
use crate::error::{Error, Result};
use crate::lexical;
use crate::place::{Place, SourceFile};

pub struct File {
    /// Documents borrow their text, and places point into it for as long as the program runs.
    pub source: &'static Arc<SourceFile>,
    /// The index of the file that lists it, and where.
    pub parent: Option<(usize, Place)>,
    /// Its folder under the build directory, empty for the top one.
    pub build: Utf8PathBuf,
}

#[derive(Default)]
pub struct Files {
    /// Each before those that it lists.
    pub list: Vec<File>,
    /// For each folder, why it has no file here. That matters only if its condition holds.
    pub listed: HashMap<Utf8PathBuf, Result<(), String>>,
}

impl File {
    pub fn parse(&self) -> Result<DeTable<'static>> {
        let source = self.source;
        DeTable::parse(&source.text).map(Spanned::into_inner).map_err(|error| {
            Error::new(error.message()).at(&Place::new(source, error.span().unwrap_or_default()))
        })
    }
}

/// Finds the files in every branch, so that all options and names are known from the start.
pub fn find(host: &Host, top: &Utf8Path) -> Result<(Files, Vec<DeTable<'static>>)> {
    let (mut files, mut documents) = (Files::default(), Vec::new());
    let (mut seen, mut problems) = (HashSet::new(), Error::default());
    let mut waiting: Vec<(Utf8PathBuf, Option<(usize, Place)>)> = vec![(top.to_owned(), None)];
    while let Some((folder, parent)) = waiting.pop() {
        let source = match (SourceFile::read(host, &folder.join(FILE_NAME)), &parent) {
            (Ok(source), _) => Box::leak(Box::new(source)),
            (Err(reason), None) => return Err(Error::new(reason)),
            (Err(reason), Some(_)) => {
                files.listed.insert(folder, Err(reason));
                continue;
            }
        };
        let real = if parent.is_some() { host.resolve(&folder) } else { Some(folder.clone()) };
        if let (false, Some((_, place))) = (seen.insert(real), &parent) {
            let error = Error::new(format!("{folder} is already part of the project"));
            problems.add(error.at(place).help("list each folder once"));
            continue;
        }
        let file = File { source, parent, build: build_folder(top, &folder) };
        let Some(document) = problems.keep(file.parse()) else { continue };
        let root = Table::root(file.source, &document);
        let mut listed = Vec::new();
        if let Some(list) = root.table("project").and_then(|table| table.raw.get("subfolders")) {
            collect(&root, list, &mut listed);
        }
        for entry in listed.into_iter().rev() {
            if problems.keep(paths::carried(&entry)).is_some() {
                waiting.push((entry.path(), Some((files.list.len(), entry.place))));
            }
        }
        files.listed.insert(folder, Ok(()));
        files.list.push(file);
        documents.push(document);
    }
    problems.or((files, documents))
}

fn collect(root: &Table, node: &Spanned<DeValue>, out: &mut Vec<Text>) {
    match node.get_ref() {
        DeValue::Array(items) => items.iter().for_each(|item| collect(root, item, out)),
        DeValue::Table(table) => {
            let branches = ["then", "else"].into_iter().filter_map(|key| table.get(key));
            branches.for_each(|branch| collect(root, branch, out));
        }
        _ => out.extend(root.text_of(node)),
    }
}

/// A folder outside the top one gets a place under `__`.
fn build_folder(top: &Utf8Path, folder: &Utf8Path) -> Utf8PathBuf {
    lexical::between(top, folder)
        .iter()
        .map(|part| if part == ".." { "__" } else { part })
        .collect()
}
