//! Packing the records of a test's build tools.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::files::{Files, Item, children};
use super::listing::{Test, read_json};
use crate::cluster::split::{Inputs, Left, Record, Version};
use crate::error::Result;
use crate::runner::Suites;

/// Those of all tests.
#[derive(Default)]
pub struct Records {
    /// By the path of their `record.json`.
    pub all: BTreeMap<Utf8PathBuf, Record>,
    /// The other files in their folders.
    pub files: Vec<Utf8PathBuf>,
    /// See `Libraries::made`.
    pub made: BTreeSet<String>,
    /// The libraries that tests link by their whole paths.
    pub linked: BTreeSet<Utf8PathBuf>,
}

impl Records {
    /// Gives a path that is compiled into one of the test's programs, if there is one.
    pub fn add(&mut self, test: &Test) -> Result<Option<String>> {
        let mut fixed = None;
        let folders = if test.store.is_dir() { children(&test.store)? } else { Vec::new() };
        for folder in folders {
            for path in children(&folder)? {
                if path.file_name() != Some(Record::NAME) {
                    self.files.push(path);
                    continue;
                }
                let record: Record = read_json(&path)?;
                for output in &record.outputs {
                    self.made.extend(output.path.file_name().map(str::to_owned));
                    let Left::File { paths, .. } = &output.left else { continue };
                    fixed = fixed.or(paths.fixed.clone());
                    for (_, text) in &paths.for_loader {
                        self.made.insert(text.clone());
                        self.linked
                            .extend(Some(text.into()).filter(|it: &Utf8PathBuf| it.is_file()));
                    }
                }
                self.all.insert(path, record);
            }
        }
        Ok(fixed)
    }

    /// Drops all that is particular to this node. A file that stays behind cannot change, and one
    /// that was built is checked when the bundle starts.
    pub fn keep_what_travels(&mut self, files: &Files, suites: &[&Utf8Path]) {
        let workplace = Suites::folder_in(&files.build);
        let mut sources = BTreeMap::new();
        for (path, item) in &files.items {
            if matches!(item, Item::File) && !path.starts_with(&files.build) {
                sources.insert(path.canonicalize_utf8().unwrap_or_default(), path);
            }
        }
        for record in self.all.values_mut() {
            let all = std::mem::take(&mut record.inputs);
            let Inputs { read, present, absent, links, .. } = &mut record.inputs;
            for (path, Version { digest, .. }) in all.read {
                let place =
                    if path.starts_with(&workplace) { Some(&&path) } else { sources.get(&path) };
                if let (Some(place), Some(_)) = (place, &digest) {
                    read.insert((*place).clone(), Version { stamp: None, digest });
                }
            }
            present.extend(all.present.into_iter().filter(|path| path.starts_with(&workplace)));
            links.extend(all.links.into_iter().filter(|(path, _)| path.starts_with(&workplace)));
            absent.extend(all.absent.into_iter().filter(|path| {
                path.starts_with(&workplace) || suites.iter().any(|suite| path.starts_with(suite))
            }));
            record.node = serde_json::Value::Null;
        }
    }
}
