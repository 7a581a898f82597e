//! The files through which others use what a project builds: pkg-config files, a CMake package, and
//! tables of embedded device code.

mod cmake;
pub mod images;
mod pkg_config;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

/// An installed project. Each path in it is relative to the prefix, or else absolute.
#[derive(Debug, Serialize, Deserialize)]
pub struct Package {
    pub project: String,
    pub version: Option<String>,
    /// Its name for `find_package`.
    pub name: String,
    pub namespace: String,
    /// `same-major`, `same-minor`, `any-newer` or `exact`.
    pub compatibility: String,
    pub libdir: String,
    pub includedir: String,
    pub cmake: bool,
    pub pkg_config: bool,
    pub targets: Vec<Target>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub name: String,
    pub kind: Kind,
    /// Whether consumers can name it. The others only pass on what they need.
    pub exported: bool,
    /// Its pkg-config name, if the manifest gives one.
    pub pkg_config: Option<String>,
    pub file: Option<String>,
    /// What gets its device code into a program with none of its own. It follows `file`, and needs it again.
    pub device_link: Option<String>,
    /// The name beside `file` that the linker finds it by.
    pub link_name: Option<String>,
    pub soname: Option<String>,
    /// The folders of its installed headers.
    pub includes: Vec<String>,
    /// The other compiler flags that its users need.
    pub flags: Vec<String>,
    /// Those for C alone, and for C++ alone. Only CMake can tell them apart.
    pub language_flags: [Vec<String>; 2],
    /// What its users must add to their link, apart from targets.
    pub link_args: Vec<String>,
    /// The targets whose usage it passes on, as indices.
    pub public: Vec<usize>,
    /// The targets that its users must link too.
    pub linked: Vec<usize>,
    /// Those of them that must be linked whole.
    pub whole: Vec<usize>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Shared,
    Static,
    Program,
    #[default]
    Interface,
}

/// All that it takes to use some targets.
struct Usage<'a> {
    includes: Vec<&'a str>,
    flags: Vec<&'a str>,
    language_flags: [Vec<&'a str>; 2],
    /// Users come before what they use. The flag says that it is linked whole.
    libraries: Vec<(&'a Target, bool)>,
    link_args: Vec<&'a str>,
}

impl Package {
    /// Each package file's path and text. `prefix` is written only where no relative path will do.
    pub fn files(&self, prefix: &str) -> Vec<(String, String)> {
        let mut files = Vec::new();
        let has_library = self.exported_libraries().next().is_some();
        if has_library && self.cmake {
            files.extend(cmake::files(self, prefix));
        }
        if has_library && self.pkg_config {
            files.extend(pkg_config::files(self, prefix));
        }
        files
    }

    fn exported_libraries(&self) -> impl Iterator<Item = usize> {
        let is_library = |target: &Target| target.exported && target.kind != Kind::Program;
        (0..self.targets.len()).filter(move |at| is_library(&self.targets[*at]))
    }

    fn usage(&self, roots: &[usize]) -> Usage<'_> {
        let public = self.reach(roots, |target| &target.public);
        let linked = self.reach(roots, |target| &target.linked);
        let whole: HashSet<_> = linked.iter().flat_map(|at| &self.targets[*at].whole).collect();
        let each = |order: &[usize], list: fn(&Target) -> &Vec<String>| -> Vec<&str> {
            // Flags come in pairs, so only whole lists can be told to be repeats.
            let mut seen = HashSet::new();
            let lists = order.iter().map(|at| list(&self.targets[*at]));
            lists.filter(|list| seen.insert(*list)).flatten().map(String::as_str).collect()
        };
        let libraries = linked.iter().map(|at| (&self.targets[*at], whole.contains(at)));
        Usage {
            includes: each(&public, |target| &target.includes),
            flags: each(&public, |target| &target.flags),
            language_flags: [
                each(&public, |target| &target.language_flags[0]),
                each(&public, |target| &target.language_flags[1]),
            ],
            libraries: libraries.filter(|(target, _)| target.file.is_some()).collect(),
            link_args: each(&linked, |target| &target.link_args),
        }
    }

    /// `roots` and all that `edges` lead to, users first.
    fn reach(&self, roots: &[usize], edges: fn(&Target) -> &Vec<usize>) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut stack: Vec<_> = roots.iter().map(|at| (*at, false)).collect();
        while let Some((at, is_finished)) = stack.pop() {
            if is_finished {
                order.push(at);
            } else if let Some(target) = self.targets.get(at).filter(|_| seen.insert(at)) {
                stack.push((at, true));
                stack.extend(edges(target).iter().map(|next| (*next, false)));
            }
        }
        order.reverse();
        order
    }
}

/// A name as both formats can hold it: neither has a way to quote one.
pub fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.+-:".contains(c), "_")
}

/// The way from `folder` up to the prefix, unless the folder lies outside it.
fn up_to_prefix(folder: &str) -> Option<String> {
    let parts = || folder.split('/').filter(|part| !part.is_empty());
    let is_inside = !folder.starts_with('/') && parts().all(|part| part != "..");
    is_inside.then(|| "/..".repeat(parts().count()))
}

/// `name` in `folder`, where an empty folder is the prefix itself.
fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}
