//! A last look at the whole graph, for what the manifest alone cannot show: its outputs may meet
//! those that follow from the architectures, the suites or the toolkit.

use std::collections::HashSet;

use super::{Context, Graph, generated};
use crate::error::{Error, Result};
use crate::manifest::Text;

impl Graph {
    /// Gives `outputs` a name, unless one of them already has it.
    pub(super) fn alias(&mut self, name: &str, outputs: Vec<String>) {
        if !outputs.iter().any(|output| output == name) {
            self.aliases.insert(name.to_owned(), outputs);
        }
    }
}

pub fn check(context: Context, graph: &Graph) -> Result<()> {
    let mut problems = Error::default();
    let steps = graph.steps.iter().flat_map(|step| &step.outputs);
    let files: Vec<&str> = steps.chain(graph.files.keys()).map(String::as_str).collect();
    let mut known = HashSet::with_capacity(files.len() + graph.aliases.len());
    let mut clashes: Vec<&str> = files.iter().copied().filter(|f| !known.insert(*f)).collect();
    for file in &files {
        // Below a symlink, a file would land outside the build directory.
        let mut folders = file.match_indices('/').map(|(at, _)| &file[..at]);
        if let Some(folder) = folders.find(|folder| known.contains(folder)) {
            let error = Error::new(format!("`{file}` cannot be made, as `{folder}` is no folder"));
            problems.add(locate(context, error.help("rename one"), &[file, folder]));
        }
    }
    for file in &context.manifest.generated_inputs {
        let path = generated::relative(context, file.as_str()).unwrap_or_default();
        if !known.contains(path) {
            let error = file.error(format!("nothing makes `{path}` in the build directory"));
            problems
                .add(error.suggest(path, files.iter().copied().filter(|f| !f.starts_with('.'))));
        }
    }
    let names = graph.aliases.keys().chain(graph.jobs.iter().map(|job| &job.name));
    clashes.extend(names.map(String::as_str).filter(|name| !known.insert(name)));
    for name in clashes {
        let error = Error::new(format!("the build has two things called `{name}`"));
        problems.add(locate(context, error.help("rename this one"), &[name]));
    }
    problems.or(())
}

/// Points at the place in a manifest that gave one of `names`, if there is one.
fn locate(context: Context, error: Error, names: &[&str]) -> Error {
    let manifest = context.manifest;
    let artifacts = manifest.targets.iter().filter_map(|target| target.artifact.as_ref());
    let mut texts = (manifest.templates.iter().map(|template| &template.output))
        .chain(manifest.generators.iter().flat_map(|one| one.outputs.iter().chain([&one.name])))
        .chain(artifacts.flat_map(|one| one.links.iter().map(|(link, _)| link).chain([&one.file])))
        .chain(manifest.targets.iter().map(|target| &target.name))
        .chain(manifest.groups.iter().map(|group| &group.name));
    match texts.find(|text: &&Text| names.contains(&text.as_str())) {
        Some(text) => error.at(&text.place),
        None => error,
    }
}
