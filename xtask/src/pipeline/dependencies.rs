//! Asking a dependency that differs by language, such as MPI, about the languages that use it.

use std::collections::BTreeSet;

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
