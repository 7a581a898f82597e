//! The runner's settings, as they must be inside a bundle.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::files::Files;
use super::layout::Layout;
use crate::project::suites::{Index, Suite};
use crate::runner::Selection;

/// Stands for the folder that the bundle was unpacked to.
const HERE: &str = "/offconf-bundle";
pub const OFFCONF: &str = "bin/offconf";
pub const LIT: &str = "python/start-lit.py";

fn in_bundle(name: &str) -> Utf8PathBuf {
    Utf8Path::new(HERE).join(name)
}

pub fn index(selection: &Selection, arguments: &[String], layout: &Layout) -> Index {
    let mut index = selection.from.index.clone();
    index.lit_args.extend_from_slice(arguments);
    let top = Utf8Path::new("../..");
    let roots = layout.roots().into_iter().map(|(root, name)| (root.to_owned(), top.join(name)));
    index.roots = roots.chain([(HERE.into(), top.to_owned())]).collect();
    index.bundled = true;
    index.lit = Some(in_bundle(LIT));
    index.offconf = Some(in_bundle(OFFCONF));
    index.image = None;
    index.suites = selection.suites.iter().map(|suite| suite.id()).collect();

    let packed: BTreeSet<_> = selection.suites.iter().map(|suite| &suite.target).collect();
    for suite in selection.from.all.iter().filter(|suite| !packed.contains(&suite.target)) {
        index.off.insert(suite.target.clone(), "it is not in this bundle".to_owned());
    }
    // As in a run that names its targets, the other plugins are of no concern.
    if !selection.names.is_empty() {
        index.untested.clear();
    }
    index
}

pub fn suite(suite: &Suite, files: &Files) -> Suite {
    let mut suite = suite.clone();
    suite.library_dirs.retain(|folder| files.holds(folder));
    suite.library_dirs.push(in_bundle("lib"));
    suite.foreign_llvm_dirs.clear();
    for (name, path) in &mut suite.tools {
        *path = in_bundle("bin").join(name);
    }
    // The run node has the CPU that the emulator stood for.
    suite.launcher.clear();
    suite
}
