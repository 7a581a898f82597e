//! A last look at the whole graph, for what a front end alone cannot see: its outputs may meet
//! those that follow from the architectures, the suites or the toolkit.

use rustc_hash::FxHashSet;

use super::model::Graph;
use crate::error::{Error, Result};
use crate::project::Project;

/// The compilation database repeats a command for each source, and may hold this many bytes.
const LARGEST_DATABASE: usize = 2 << 30;

pub fn check_size(project: &Project) -> Result<()> {
    let mut bytes = 0;
    for target in &project.targets {
        for group in &target.compiles {
            bytes += group.sources.len() * group.command.iter().map(String::len).sum::<usize>();
        }
        if bytes > LARGEST_DATABASE {
            let error = Error::new("the compile commands come to more than 2 GiB")
                .help("move long macros into a header, or give long flags to fewer sources");
            return Err(target.name.iter().fold(error, |error, name| name.locate(error)));
        }
    }
    Ok(())
}

pub fn check(project: &Project, graph: &Graph) -> Result<()> {
    let mut problems = Error::default();
    let steps = graph.steps.iter().flat_map(|step| &step.outputs);
    let files: Vec<&str> = steps.chain(graph.files.keys()).map(String::as_str).collect();
    let mut known = FxHashSet::default();
    let mut clashes: Vec<&str> = files.iter().copied().filter(|f| !known.insert(*f)).collect();
    // A custom command may have a folder as its output.
    let custom = graph.steps.iter().filter(|step| step.is_custom).flat_map(|step| &step.outputs);
    let may_be_folder: FxHashSet<&str> = custom.map(String::as_str).collect();
    for file in &files {
        // Below a symlink, a file would land outside the build directory.
        let mut folders = file.match_indices('/').map(|(at, _)| &file[..at]);
        if let Some(folder) = folders.find(|it| known.contains(it) && !may_be_folder.contains(it)) {
            let error = Error::new(format!("`{file}` cannot be made, as `{folder}` is no folder"));
            problems.add_with(|| locate(project, error.help("rename one"), &[file, folder]));
        }
    }
    for file in project.expected.iter().filter(|file| !known.contains(file.name.as_str())) {
        let error = file.error(format!("nothing makes `{}` in the build directory", file.name));
        let others = files.iter().copied().filter(|other| !other.starts_with('.'));
        problems.add_with(|| error.suggest(&file.name, others));
    }
    let names = graph.aliases.keys().chain(graph.jobs.iter().map(|job| &job.name));
    clashes.extend(names.map(String::as_str).filter(|name| !known.insert(name)));
    for name in clashes {
        let error = Error::new(format!("the build has two things called `{name}`"));
        problems.add_with(|| locate(project, error.help("rename this one"), &[name]));
    }
    problems.or(())
}

/// Points at the line that gave one of `names`, if there is one.
fn locate(project: &Project, error: Error, names: &[&str]) -> Error {
    let products = project.targets.iter().flat_map(|target| &target.product);
    let mut given = (project.files.iter().map(|file| &file.path))
        .chain(project.generators.iter().flat_map(|generator| &generator.outputs))
        .chain(products.flat_map(|one| one.symlinks.iter().map(|it| &it.path).chain([&one.file])))
        .chain(project.targets.iter().flat_map(|target| &target.name))
        .chain(project.groups.iter().map(|group| &group.name));
    match given.find(|one| one.place.is_some() && names.contains(&one.name.as_str())) {
        Some(one) => one.locate(error),
        None => error,
    }
}
