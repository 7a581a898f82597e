//! Gathering all of the project that the chosen suites need.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::files::{Files, Item};
use super::listing::Listing;
use super::needs::{Finder, Needs, warn_of};
use super::records::Records;
use crate::cluster::split::built_in_paths;
use crate::error::{Result, say};
use crate::project::suites::Suite;
use crate::runner::Suites;

/// How many of the private files that stay behind are named in the summary.
const MOST_SHOWN: usize = 5;

pub struct Sources {
    pub files: Files,
    pub records: Records,
    /// By the folder of each test's records.
    pub needs: BTreeMap<Utf8PathBuf, Needs>,
}

impl Sources {
    /// For a bundle with no lit suite.
    pub fn none(build: &Utf8Path, project: &Utf8Path) -> Sources {
        let files = Files::new(build, [project.to_owned()].into());
        Sources { files, records: Records::default(), needs: BTreeMap::new() }
    }
}

/// `lit` is the folder of lit's own package, which travels apart.
pub fn gather(
    build: &Utf8Path,
    project: &Utf8Path,
    suites: &[&Suite],
    listing: &Listing,
    lit: &Utf8Path,
) -> Result<Sources> {
    let folders: Vec<_> = suites.iter().map(|suite| suite.source.as_path()).collect();
    let outside = folders.iter().filter(|it| !it.starts_with(project) && !it.starts_with(build));
    let trees = outside.chain([&project]).map(|tree| tree.to_path_buf()).collect();
    let mut files = Files::new(build, trees);

    let run_from = suites.iter().flat_map(|it| it.library_dirs.iter().chain(&it.program_dirs));
    for folder in run_from.cloned().chain(["bin", "lib", "lit"].map(|name| build.join(name))) {
        if files.holds(&folder) && folder != build && folder.is_dir() {
            files.add_products(&folder)?;
        }
    }
    folders.iter().try_for_each(|folder| files.add_suite(folder))?;

    let (mut records, mut all_needs) = (Records::default(), BTreeMap::new());
    for suite in suites {
        let given = given_by_offconf(suite);
        let scratch = Some(Suites::folder_in(build));
        let mut finder = Finder { files: &mut files, project, given: &given, scratch };
        for test in listing.tests.iter().filter(|test| test.suite == suite.id()) {
            finder.take(&test.source)?;
            let mut needs = finder.needs_of(test)?;
            if let Some(path) = records.add(test)? {
                needs.refusal =
                    Some(format!("the path {path} is compiled in, and a bundle moves it"));
            }
            all_needs.insert(test.store.clone(), needs);
        }
        for path in listing.opened.iter().filter(|it| it.is_file() && !it.starts_with(lit)) {
            // A config cannot load without its parts. What else it reads may be a credential.
            match path.extension() {
                Some("py" | "cfg" | "in") => drop(finder.take(path)?),
                _ => finder.offer(path)?,
            }
        }
    }
    for library in &records.linked {
        if !library.starts_with(Suites::folder_in(build)) {
            files.add_named(library)?;
        }
    }
    let mut refused = Vec::new();
    let fixed = product_with_fixed_path(&files);
    for test in &listing.tests {
        let Some(needs) = all_needs.get_mut(&test.store) else { continue };
        needs.check_left_behind(&files);
        needs.doubt = fixed.clone();
        if let Some(refusal) = &needs.refusal {
            let name = test.source.strip_prefix(project).unwrap_or(&test.source);
            refused.push((
                format!("{} :: {name}", test.suite),
                format!("will be unresolved: {refusal}"),
            ));
        }
    }
    warn_of(refused);
    if let Some(fixed) = fixed {
        say(format_args!("warning: {fixed}, so a test that fails will be unresolved"));
    }
    records.keep_what_travels(&files, &folders);
    Ok(Sources { files, records, needs: all_needs })
}

/// The suite's settings as text, less those that are the manifest's own words.
fn given_by_offconf(suite: &Suite) -> String {
    let mut suite = suite.clone();
    suite.substitutions.clear();
    suite.environment.clear();
    serde_json::to_string(&suite).unwrap_or_default()
}

/// A program or library of the project's that may look for its files on the build machine.
fn product_with_fixed_path(files: &Files) -> Option<String> {
    let roots: Vec<_> = files.roots().cloned().collect();
    for (path, item) in &files.items {
        if matches!(item, Item::File) && path.starts_with(&files.build) {
            let Some(fixed) = built_in_paths(path, &roots).and_then(|it| it.fixed) else {
                continue;
            };
            return Some(format!(
                "the path {fixed} is compiled into {path}, and a bundle moves it"
            ));
        }
    }
    None
}

/// Says which private files travel, and which stay.
pub fn summary(files: &Files, project: &Utf8Path) -> String {
    let line = |(path, reason): (&Utf8PathBuf, _)| {
        format!("  {}: {reason}\n", path.strip_prefix(project).unwrap_or(path))
    };
    let mut text = String::new();
    if !files.named.is_empty() {
        text += "packed only because a test names them:\n";
        text.extend(files.named.iter().map(line));
    }
    let left: Vec<_> = files.left_behind("/".into()).collect();
    if !left.is_empty() {
        text += "left out, since no test names them:\n";
        text.extend(left.iter().take(MOST_SHOWN).copied().map(line));
    }
    if left.len() > MOST_SHOWN {
        text += &format!("  and {} more\n", left.len() - MOST_SHOWN);
    }
    text
}
