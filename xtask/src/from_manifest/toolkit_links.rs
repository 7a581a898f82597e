//! Trees of links that give outside files the shape that compilers and sources expect.

use std::collections::BTreeMap;

use offconf_probes::cuda::{TREE_FOLDER, Toolkit};

use super::context::Context;
use crate::project::Content;

/// Stands in for each folder that a toolkit lacks, since clang wants them all to exist.
const STAND_IN: &str = "absent";

pub fn files(context: Context) -> BTreeMap<String, Content> {
    let (gpu, mut files) = (&context.facts.gpu, BTreeMap::new());
    if let Some(toolkit) = gpu.toolkit.found().filter(|toolkit| !toolkit.suits_clang) {
        add_toolkit(toolkit, &mut files);
    }
    for (link, to) in context.facts.toolchain.sysroot_links.iter().chain(&gpu.hsa_links) {
        files.insert(link.clone(), Content::Link(to.to_string()));
    }
    for programs in [&context.facts.cuda, &context.facts.hip].into_iter().flatten() {
        let empty = |name: &String| (name.clone(), Content::Text(String::new()));
        files.extend(programs.build_files.iter().map(empty));
    }
    files
}

/// Each of the four names is always a link, so that no file is ever written through one.
fn add_toolkit(toolkit: &Toolkit, files: &mut BTreeMap<String, Content>) {
    for (name, folder) in toolkit.clang_folders() {
        let leads_to = folder.map_or(STAND_IN, |folder| folder.as_str());
        files.insert(format!("{TREE_FOLDER}/{name}"), Content::Link(leads_to.to_owned()));
        if folder.is_none() {
            let header = Content::Text(stand_in_header(toolkit));
            files.insert(format!("{TREE_FOLDER}/{STAND_IN}/cuda.h"), header);
        }
    }
}

/// Clang reads the release from `cuda.h` alone, and without one assumes the newest that it knows.
fn stand_in_header(toolkit: &Toolkit) -> String {
    let define = toolkit.version.as_ref().map(|version| {
        let number =
            version.major().saturating_mul(1000).saturating_add(version.minor().min(99) * 10);
        format!("#define CUDA_VERSION {number}\n")
    });
    define.unwrap_or_default() + "#error \"the CUDA toolkit has no cuda.h for this target\"\n"
}
