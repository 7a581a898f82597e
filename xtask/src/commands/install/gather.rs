//! Working out every file of an install, so that a mistake is found before anything is copied.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use globset::{Glob, GlobSet};

use super::copy::Payload;
use crate::error::{Error, Result};
use crate::languages::is_header;
use crate::lexical;
use crate::project::install::{DEVELOPMENT, Item, List};

/// By absolute path, without DESTDIR.
type Files = BTreeMap<Utf8PathBuf, Payload>;

/// With no `components`, all are taken.
pub fn files(
    list: &List,
    build: &Utf8Path,
    prefix: &Utf8Path,
    components: &[String],
) -> Result<Files> {
    let package = list.package.files(prefix.as_str());
    let mut known: BTreeSet<_> =
        list.entries.iter().map(|entry| entry.component.as_str()).collect();
    known.extend(package.first().map(|_| DEVELOPMENT));
    if let Some(name) = components.iter().find(|name| !known.contains(name.as_str())) {
        return Err(Error::usage(format!("there is no component `{name}`")).suggest(name, known));
    }
    let is_chosen = |name: &str| components.is_empty() || components.iter().any(|one| one == name);

    let (mut found, mut problems) = (Vec::new(), Error::default());
    for entry in list.entries.iter().filter(|entry| is_chosen(&entry.component)) {
        let to = lexical::tidy(&prefix.join(&entry.to));
        let payloads = match &entry.item {
            Item::Binary { from } => {
                file(build.join(from), None).map(|_| vec![(to, Payload::Binary(build.join(from)))])
            }
            Item::File { from, executable } => {
                file(build.join(from), *executable).map(|payload| vec![(to, payload)])
            }
            Item::Link { text } => Ok(vec![(to, Payload::Link(text.into()))]),
            Item::Headers { from, optional: true } if !from.exists() => continue,
            Item::Headers { from, .. } => folder(from, &to, &is_header, &GlobSet::empty(), build),
            Item::Folder { from, matching, excluding } => {
                let matching = patterns(matching)?;
                let takes = |name: &str| matching.is_empty() || matching.is_match(name);
                folder(from, &to, &takes, &patterns(excluding)?, build)
            }
        };
        found.extend(problems.keep(payloads).unwrap_or_default());
    }
    let package = package.into_iter().filter(|_| is_chosen(DEVELOPMENT));
    // A package file of the project's own takes the place of ours.
    let own: BTreeSet<_> = found.iter().map(|(to, _)| to.clone()).collect();
    let package = package.map(|(to, text)| (lexical::tidy(&prefix.join(to)), Payload::Text(text)));
    found.extend(package.filter(|(to, _)| !own.contains(to)));

    let mut files = Files::new();
    for (to, payload) in found {
        if let Some(other) = files.get(&to).filter(|other| **other != payload) {
            let error =
                Error::new(format!("{other} and {payload} would both be installed as {to}"));
            problems.add(error.help("give one of them another `to`, or leave it out"));
        }
        files.insert(to, payload);
    }
    problems.or(files)
}

fn file(from: Utf8PathBuf, executable: Option<bool>) -> Result<Payload> {
    let metadata = from.metadata().map_err(|error| {
        Error::io("install", &from, error).help("if it is built, run `offconf build` first")
    })?;
    if !metadata.is_file() {
        let error = Error::io("install", &from, "it is not a regular file");
        return Err(error.help("a folder belongs in `install.folders`"));
    }
    Ok(Payload::File { from, executable: executable.unwrap_or(metadata.mode() & 0o100 != 0) })
}

fn folder(
    from: &Utf8Path,
    to: &Utf8Path,
    takes: &dyn Fn(&str) -> bool,
    excluding: &GlobSet,
    build: &Utf8Path,
) -> Result<Vec<(Utf8PathBuf, Payload)>> {
    // Each folder to list has the real paths of those above it, so that a loop of links ends.
    let (mut found, mut folders) = (Vec::new(), vec![(from.to_owned(), to.to_owned(), Vec::new())]);
    while let Some((source, to, mut above)) = folders.pop() {
        let failed = |error| Error::io("list", &source, error);
        let real = source.canonicalize_utf8().map_err(failed)?;
        if above.contains(&real) || real == build && !above.is_empty() {
            continue;
        }
        above.push(real.clone());
        for entry in source.read_dir_utf8().map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (name, path) = (entry.file_name(), entry.path());
            let is_folder = path.is_dir();
            if name.starts_with('.') || excluding.is_match(name) || !is_folder && !takes(name) {
                continue;
            }
            match inner_link(&real.join(name), &above[0]) {
                Some(text) => found.push((to.join(name), Payload::Link(text))),
                None if is_folder => folders.push((path.to_owned(), to.join(name), above.clone())),
                None => found.push((to.join(name), file(path.to_owned(), None)?)),
            }
        }
    }
    Ok(found)
}

/// The text of a link that stays inside the folder `top`. Any other would dangle, and is followed.
fn inner_link(path: &Utf8Path, top: &Utf8Path) -> Option<Utf8PathBuf> {
    path.read_link_utf8().ok().filter(|text| {
        let ends = [path.to_owned(), lexical::tidy(&path.with_file_name(text))];
        text.is_relative() && ends.iter().all(|end| end.starts_with(top))
    })
}

fn patterns(patterns: &[String]) -> Result<GlobSet> {
    let globs: Result<Vec<_>, _> = patterns.iter().map(|pattern| Glob::new(pattern)).collect();
    globs.and_then(GlobSet::new).map_err(|error| Error::new(error.to_string()))
}
