//! Source lists: expanding globs and checking that each file exists.
//!
//! Each folder is listed once, which costs far fewer round trips than a `stat` for each file.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs::FileType;

use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobMatcher};
use offconf_probes::Host;

use super::{MOST_SUGGESTIONS, Manifest, Text, paths};
use crate::characters::has_byte;
use crate::error::{Error, Result};
pub use crate::languages::{Language, is_header, is_object};
use crate::lexical;

/// Files that mark a build directory, which `**` does not enter.
const BUILD_MARKS: &[&str] = &[".offconf", "CMakeCache.txt", "meson-private"];

type Listing = Vec<(String, FileType)>;

pub struct Sources<'a> {
    project: &'a Host,
    listing: &'a Host,
    top: Utf8PathBuf,
    build: Utf8PathBuf,
    /// The folders that globs have looked in.
    globbed: HashMap<String, Listing>,
    matchers: HashMap<String, GlobMatcher>,
    /// The entries so far that name a file under the build directory.
    pub(super) generated: Vec<Text>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(
        project: &'a Host,
        listing: &'a Host,
        top: &Utf8Path,
        build: &Utf8Path,
    ) -> Sources<'a> {
        Sources {
            project,
            listing,
            top: top.to_owned(),
            build: build.to_owned(),
            globbed: HashMap::new(),
            matchers: HashMap::new(),
            generated: Vec::new(),
        }
    }

    /// The files that `entries` name, each once. A generated one is an absolute path under the
    /// build directory, and others are relative to their manifest if they can be.
    pub fn expand(&mut self, entries: Vec<Text>, problems: &mut Error) -> Vec<Text> {
        let files = self.expand_unchecked(entries, problems);
        problems.add(self.missing(&files));
        files
    }

    /// The same, for a caller that asks [`Sources::missing`] later.
    pub(super) fn expand_unchecked(
        &mut self,
        entries: Vec<Text>,
        problems: &mut Error,
    ) -> Vec<Text> {
        let mut files: Vec<Text> = Vec::with_capacity(entries.len());
        for mut entry in entries {
            let is_exclusion = entry.value.starts_with('!');
            if is_exclusion {
                entry.value.remove(0);
            }
            let (is_generated, count) = (self.tidy(&mut entry), files.len());
            let is_glob = has_byte(entry.as_str(), |byte| matches!(byte, b'*' | b'?' | b'['));
            if is_generated {
                self.generated.push(entry.clone());
                files.push(entry);
            } else if is_glob && !self.is_literal(&entry) {
                // One that fails stays, as its extension says which compiler may be needed.
                files.extend(problems.keep(self.glob(&entry, is_exclusion)).unwrap_or(vec![entry]));
            } else {
                files.push(entry);
            }
            if is_exclusion {
                let unwanted: HashSet<_> = files.drain(count..).map(|file| file.value).collect();
                files.retain(|file| !unwanted.contains(&file.value));
            }
        }
        drop_repeats(&mut files);
        files
    }

    /// A problem for each source of a target that is not there.
    pub fn missing_of(&self, manifest: &Manifest) -> Error {
        let mut problems =
            self.missing(manifest.targets.iter().flat_map(|target| target.all_sources()));
        problems.retain(|place| manifest.is_certain(place));
        problems
    }

    /// A problem for each file that is not there, or whose path Ninja cannot carry.
    pub(super) fn missing<'t>(&self, files: impl IntoIterator<Item = &'t Text>) -> Error {
        let (mut problems, mut listed) = (Error::default(), HashMap::new());
        let (mut path, mut suggestions) = (String::new(), 0..MOST_SUGGESTIONS);
        for file in files.into_iter().filter(|file| !self.is_generated(file)) {
            path.clear();
            if !file.value.starts_with('/') {
                path.extend([file.folder(), "/"]);
            }
            path.push_str(file.as_str());
            let (folder, name) = path.rsplit_once('/').unwrap_or_default();
            if !self.globbed.contains_key(folder) && !listed.contains_key(folder) {
                listed.insert(folder.to_owned(), self.listing.entries(folder.into()));
            }
            let entries = listed.get(folder).unwrap_or_else(|| &self.globbed[folder]);
            let found = entries.binary_search_by(|(known, _)| known.as_str().cmp(name));
            // A folder may let us open its files and yet not list them.
            if found.is_ok_and(|at| entries[at].1.is_file()) || self.listing.is_file(path.as_ref())
            {
                problems.keep(paths::carried(file));
            } else if !is_pattern(file.as_str()) {
                let error = file.error(format!("there is no file {}", file.path()));
                let others = suggestions.next().into_iter().flat_map(|_| entries);
                let others = others.map(|(other, _)| other.as_str());
                problems.add(error.suggest(name, others.filter(|other| *other != name)));
            }
        }
        problems
    }

    pub(super) fn is_generated(&self, file: &Text) -> bool {
        lexical::under(file.as_str(), &self.build).is_some()
    }

    /// Gives an entry its one spelling, and says whether the build makes it.
    fn tidy(&self, entry: &mut Text) -> bool {
        if let Cow::Owned(normal) = lexical::normal(entry.as_str()) {
            entry.value = normal;
        }
        let is_absolute = entry.value.starts_with('/');
        if !is_absolute && !entry.value.starts_with("../") {
            return false;
        }
        // Either folder may lie inside the other, and the inner one counts.
        let path = entry.path();
        let depth = |folder: &Utf8Path| path.starts_with(folder).then(|| folder.as_str().len());
        let (in_build, in_sources) = (depth(&self.build), depth(&self.top));
        if in_sources > in_build {
            entry.value = lexical::between(entry.folder().into(), &path).into();
        }
        is_absolute && in_build > in_sources
    }

    /// Whether a file has brackets in its very name.
    fn is_literal(&self, entry: &Text) -> bool {
        !entry.value.contains(['*', '?']) && self.project.is_file(&entry.path())
    }

    fn glob(&mut self, entry: &Text, may_be_empty: bool) -> Result<Vec<Text>> {
        let base = Utf8Path::new(entry.folder());
        let mut parts: Vec<&str> = Utf8Path::new(&entry.value).iter().collect();
        parts.dedup_by(|a, b| *a == "**" && *b == "**");
        if parts.last() == Some(&"**") {
            parts.push("*");
        }
        let mut found = vec![Utf8PathBuf::new()];
        for (index, part) in parts.iter().copied().enumerate() {
            let is_last = index + 1 == parts.len();
            found = match part {
                "**" => self.descend(base, found),
                _ if !is_last && !is_pattern(part) => {
                    found.iter().map(|folder| folder.join(part)).collect()
                }
                _ => self.select(base, &found, part, is_last).map_err(|why| entry.error(why))?,
            };
        }
        if found.is_empty() && !may_be_empty {
            let error = entry.error(format!("`{}` matches no file", entry.value));
            return Err(error.help(format!("patterns start at {base}")));
        }
        let mut found: Vec<String> = found.into_iter().map(String::from).collect();
        found.sort_unstable();
        Ok(found.into_iter().map(|path| entry.with(path)).collect())
    }

    /// The files, or else the folders, in `folders` whose name fits `pattern`.
    fn select(
        &mut self,
        base: &Utf8Path,
        folders: &[Utf8PathBuf],
        pattern: &str,
        wants_files: bool,
    ) -> Result<Vec<Utf8PathBuf>, String> {
        // The usual `*.c` needs no regular expression.
        let suffix = pattern.strip_prefix('*').filter(|rest| !rest.contains(['*', '?', '[', '{']));
        if suffix.is_none() && !self.matchers.contains_key(pattern) {
            let glob = GlobBuilder::new(pattern).literal_separator(true).build();
            let matcher = glob.map_err(|error| error.to_string())?.compile_matcher();
            self.matchers.insert(pattern.to_owned(), matcher);
        }
        let mut found = Vec::new();
        for folder in folders {
            let full = self.list(base, folder);
            for (name, kind) in &self.globbed[full.as_str()] {
                let fits = match suffix {
                    Some(suffix) => name.ends_with(suffix),
                    None => self.matchers[pattern].is_match(name),
                };
                let is_wanted = || match kind.is_symlink() {
                    true if wants_files => self.listing.is_file(&full.join(name)),
                    true => self.listing.is_dir(&full.join(name)),
                    false if wants_files => kind.is_file(),
                    false => kind.is_dir() && full.join(name) != self.build,
                };
                // Hidden entries, such as an editor's lock files, match only if asked for.
                if fits && (!name.starts_with('.') || pattern.starts_with('.')) && is_wanted() {
                    found.push(folder.join(name));
                }
            }
        }
        Ok(found)
    }

    /// `folders` and all below them. Symlinks are not followed, so a loop cannot trap us.
    fn descend(&mut self, base: &Utf8Path, mut folders: Vec<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
        let mut found = HashSet::new();
        while let Some(folder) = folders.pop() {
            let full = self.list(base, &folder);
            let entries = &self.globbed[full.as_str()];
            let is_build = entries.iter().any(|(name, _)| BUILD_MARKS.contains(&name.as_str()));
            if (full == base || !is_build) && found.insert(folder.clone()) {
                let below = entries.iter().filter(|(name, kind)| {
                    kind.is_dir() && !name.starts_with('.') && full.join(name) != self.build
                });
                folders.extend(below.map(|(name, _)| folder.join(name)));
            }
        }
        found.into_iter().collect()
    }

    /// Makes sure that a folder is in `globbed`, and gives its key there.
    fn list(&mut self, base: &Utf8Path, folder: &Utf8Path) -> Utf8PathBuf {
        let full = if folder == "" { base.to_owned() } else { base.join(folder) };
        if !self.globbed.contains_key(full.as_str()) {
            self.globbed.insert(full.to_string(), self.project.entries(&full));
        }
        full
    }
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn drop_repeats(files: &mut Vec<Text>) {
    let mut names: Vec<&str> = files.iter().map(Text::as_str).collect();
    names.sort_unstable();
    if names.windows(2).any(|pair| pair[0] == pair[1]) {
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.value.clone()));
    }
}
