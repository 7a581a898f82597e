//! Every name that the project's manifests define, whether or not its condition holds.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use toml::de::DeTable;

use super::document::each_branch;

/// The sections whose names conditions and references use with no prefix.
pub const VALUE_SECTIONS: &[&str] = &["options", "variables", "checks"];

/// Stands for a section that holds the CMake names of the project's options.
pub const ALIASES: &str = "option aliases";

/// For each section, its names in the order written, with the indices of the files that have each.
#[derive(Debug, Default)]
pub struct Outline(FxHashMap<&'static str, IndexMap<&'static str, Vec<usize>, FxBuildHasher>>);

impl Outline {
    pub(super) fn of(documents: impl Iterator<Item = &'static DeTable<'static>>) -> Outline {
        let mut outline = Outline::default();
        for (file, document) in documents.enumerate() {
            for (section, node) in document {
                let section = section.get_ref().as_ref();
                each_branch(node, &mut Vec::new(), &mut |names, _| {
                    for (name, value) in names.get_ref().as_table().into_iter().flatten() {
                        outline.add(section, name.get_ref(), file);
                        if section == "options"
                            && let Some(aliases) = value.get_ref().get("aliases")
                        {
                            each_branch(aliases, &mut Vec::new(), &mut |alias, _| {
                                outline.add(ALIASES, alias.get_ref().as_str().unwrap_or(""), file);
                            });
                        }
                    }
                });
            }
        }
        outline
    }

    pub fn has(&self, section: &str, name: &str) -> bool {
        self.find(section, name).is_some()
    }

    pub fn names(&self, section: &str) -> impl Iterator<Item = &'static str> + use<'_> {
        self.0.get(section).into_iter().flat_map(IndexMap::keys).copied()
    }

    /// The name as a manifest holds it, and the files that define it.
    pub(super) fn find(&self, section: &str, name: &str) -> Option<(&'static str, &[usize])> {
        let (name, files) = self.0.get(section)?.get_key_value(name)?;
        Some((name, files))
    }

    fn add(&mut self, section: &'static str, name: &'static str, file: usize) {
        self.0.entry(section).or_default().entry(name).or_default().push(file);
    }
}
