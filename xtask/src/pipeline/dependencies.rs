//! Asking a dependency that differs by language, such as MPI, about the languages that use it.

use std::collections::BTreeSet;

use camino::Utf8Path;
use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::facts::{Facts, Prober, dependencies};
use crate::languages::Language;
use crate::manifest::{Manifest, Text};

pub fn add_languages(prober: &Prober, manifest: &Manifest, facts: &mut Facts) -> Result<()> {
    let mut problems = Error::default();
    for wanted in manifest.dependencies.iter().filter(|it| it.source.differs_by_language()) {
        let languages = languages_using(manifest, wanted.name.as_str());
        problems.keep(dependencies::add_languages(prober, wanted, &languages, facts));
    }
    problems.or(())
}

/// A warning for each MPI whose Fortran modules are another compiler's. `mpif.h` would still work.
pub fn foreign_modules(prober: &Prober, facts: &Facts) -> Vec<String> {
    let Ok(fortran) = &facts.fortran else { return Vec::new() };
    let usages = facts.dependencies.values().filter_map(|it| it.usages.get(&Language::Fortran));
    let folders = usages.flat_map(|it| &it.compile_flags).filter_map(|it| it.strip_prefix("-I"));
    let modules = folders.map(|folder| Utf8Path::new(folder).join("mpi.mod"));
    let foreign = modules.filter(|module| !fortran.family.may_read(&prober.host, module));
    let warning = |module| {
        format!(
            "{} cannot read {module}, so `use mpi` will not compile; \
             name the compiler of that MPI with -Dfc, or another MPI with -Dmpifc",
            fortran.family.name()
        )
    };
    foreign.map(warning).collect()
}

/// Those of the targets that get its compiler flags.
fn languages_using(manifest: &Manifest, dependency: &str) -> BTreeSet<Language> {
    let (mut passing_on, mut languages) = (FxHashSet::from_iter([dependency]), BTreeSet::new());
    for target in manifest.build_order.targets.iter().map(|at| &manifest.targets[*at]) {
        let gives_it = |link: &Text| passing_on.contains(link.as_str());
        if target.all_links().any(gives_it) {
            languages.extend(target.languages());
        }
        if target.links.iter().any(gives_it) {
            passing_on.insert(target.name.as_str());
        }
    }
    languages
}
