//! A tree of links in the shape that clang wants of a CUDA toolkit.

use super::{Content, Context, Graph};

pub fn add(context: Context, graph: &mut Graph) {
    let Some(toolkit) = context.facts.gpu.toolkit.found() else { return };
    let links = [
        ("bin", toolkit.ptxas.as_ref().and_then(|ptxas| ptxas.parent())),
        ("include", toolkit.include_dir.as_deref()),
        ("lib64", toolkit.library_dir.as_deref()),
        ("nvvm", toolkit.libdevice.as_ref().and_then(|file| file.ancestors().nth(2))),
    ];
    for (name, folder) in links {
        graph
            .files
            .extend(folder.map(|to| (format!("cuda/{name}"), Content::Link(to.to_string()))));
    }
}
