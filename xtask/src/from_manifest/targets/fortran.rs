//! Where the modules of Fortran targets go, and who sees them.

use offconf_probes::Verdict;

use super::node::Node;
use super::web::{Web, reach};
use crate::languages::{FortranFamily, Language};
use crate::project::{Content, File, Modules, Named};

/// The flags that find and place a target's modules.
pub fn modules(web: &Web, at: usize) -> Verdict<(Modules, Vec<String>)> {
    let (node, build) = (&web.nodes[at], web.context.build);
    let compiler = web.context.facts.fortran.as_ref()?.family;
    let folder = node.module_folder().unwrap_or_default();
    let mut flags = match compiler {
        FortranFamily::Gnu => vec![format!("-J{}", build.join(&folder))],
        FortranFamily::Flang => vec!["-module-dir".to_owned(), build.join(&folder).into()],
    };
    // gfortran looks in that folder only after all the others, where an older copy may lie.
    flags.push(format!("-I{}", build.join(&folder)));
    // Private links count too, since flang reads the modules that a module uses.
    let mut visible = Vec::new();
    for used in reach(&Vec::from_iter(node.uses()), |at| web.nodes[at].uses()) {
        if let Some(folder) = web.nodes[used].module_folder() {
            flags.push(format!("-I{}", build.join(folder)));
            visible.push(web.nodes[used].target.name.value.clone());
        }
    }
    let owner = node.target.name.value.clone();
    Ok((Modules { owner, folder, visible, compiler, preprocess: false }, flags))
}

/// Neither compiler looks for modules in a system folder, and flang refuses the flag.
pub fn without_system_folders(flags: &mut [String]) {
    for flag in flags {
        if let Some(folder) = flag.strip_prefix("-isystem") {
            *flag = format!("-I{folder}");
        }
    }
}

impl Node<'_> {
    /// Relative to the build directory. Only a target with Fortran sources has one.
    pub fn module_folder(&self) -> Option<String> {
        let has_fortran = self.languages.has(Language::Fortran);
        has_fortran.then(|| format!("obj/{}/.modules", self.target.name.value))
    }
}

impl Web<'_> {
    /// A file in each module folder, since gfortran warns of a folder that is missing.
    pub fn module_folders(&self) -> impl Iterator<Item = File> {
        self.nodes.iter().filter_map(Node::module_folder).map(|folder| File {
            path: Named::ours(format!("{folder}/.keep")),
            content: Content::Text(String::new()),
        })
    }
}
