//! A program that the build machine can run.

use super::{Package, Query};
use crate::host::Command;
use crate::libraries::System;
use crate::{Candidate, Origin, Result, Search, Version};

/// The first of `names` that is in a root, in `folders` or on PATH. It is run, with `--version`,
/// only if a version is required.
pub fn find(query: Query, names: &[String], folders: Vec<Candidate>) -> Result<Search<Package>> {
    let Query { host, target, .. } = query;
    let bin = |root: &Candidate| [root.with(root.path.join("bin")), root.clone()];
    let on_path =
        host.var_paths("PATH").into_iter().map(|folder| Candidate::new(folder, Origin::Path));
    let folders: Vec<Candidate> = match query.roots {
        [] => folders.into_iter().chain(on_path).collect(),
        roots => roots.iter().flat_map(bin).collect(),
    };
    let paths = names
        .iter()
        .flat_map(|name| folders.iter().map(move |folder| folder.with(folder.path.join(name))));
    Search::first(paths.filter(|path| host.is_file(&path.path)), |candidate| {
        let Some(path) = System::new(host, target).program(&candidate.path) else {
            return Ok(Err("this machine cannot run it".to_owned()));
        };
        let mut package = Package::at(&path);
        if !query.version.is_any() {
            let output = host.ask(&Command::new(&path).args(["--version"]))?;
            if output.succeeded() {
                package.version = stated_version(&(output.stdout + &output.stderr));
            }
        }
        Ok(query.version.judge(package.version.as_deref()).map(|()| package))
    })
}

/// The first word that is a number with a dot in it, as in `perl 5, version 36 (v5.36.0)`.
fn stated_version(text: &str) -> Option<String> {
    let words = text.split(|c: char| c.is_whitespace() || "()-".contains(c));
    let versions = words.filter_map(|word| Version::leading(word.trim_start_matches(['v', 'V'])));
    versions.map(|version| version.to_string()).find(|version| version.contains('.'))
}
