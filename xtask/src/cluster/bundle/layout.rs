//! Where the files of this machine lie in a bundle.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::files::Files;

/// The source trees keep their places to each other, so that `%S/../..` leads where it did.
pub struct Layout<'a> {
    build: &'a Utf8Path,
    /// What `source/` stands for: the project's folder, unless tests name things beside it.
    top: Utf8PathBuf,
    files: &'a Files,
}

impl<'a> Layout<'a> {
    pub fn new(files: &'a Files) -> Layout<'a> {
        let mut top = files.trees.first().cloned().unwrap_or_default();
        for tree in files.trees.iter().chain(&files.places) {
            while !tree.starts_with(&top) && top.pop() {}
        }
        Layout { build: &files.build, top, files }
    }

    /// Of a path in the build directory or in one of the trees.
    pub fn name(&self, path: &Utf8Path) -> Utf8PathBuf {
        let is_built = path.starts_with(self.build);
        let (folder, root) = if is_built { ("build", self.build) } else { ("source", &*self.top) };
        Utf8Path::new(folder).iter().chain(path.strip_prefix(root).unwrap_or(path)).collect()
    }

    /// Each folder that moves, with its name in the bundle.
    pub fn roots(&self) -> BTreeMap<&Utf8Path, Utf8PathBuf> {
        let trees = self.files.trees.iter().chain(&self.files.places).map(Utf8PathBuf::as_path);
        trees.chain([self.build]).map(|tree| (tree, self.name(tree))).collect()
    }
}
