//! Source lists: expanding globs and checking that each file exists.
//!
//! Each folder is listed once, which costs far fewer round trips than a `stat` for each file.

use std::borrow::Cow;
use std::fs::FileType;
use std::sync::{Arc, Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;
use offconf_probes::Host;
use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::{self, LONGEST_PATH, TABLE_BYTES};
use super::table::Table;
use super::{Text, paths};
use crate::characters::has_byte;
use crate::error::{Error, Result};
use crate::lexical;

/// Files that mark a build directory, which `**` does not enter.
const BUILD_MARKS: &[&str] = &[".offconf", "CMakeCache.txt", "meson-private"];

/// Sorted by name.
type Listing = Arc<[(String, FileType)]>;

pub struct SourceTree<'a> {
    /// Its trail takes files and globbed folders, which Ninja watches.
    pub(super) project: &'a Host,
    /// Its trail takes the folders that only show that a listed source exists.
    listing: &'a Host,
    top: Utf8PathBuf,
    build: Utf8PathBuf,
    globbed: Cache<Listing>,
    listed: Cache<Listing>,
    matchers: Cache<Result<Arc<GlobSet>>>,
}

struct Cache<T>(Mutex<FxHashMap<String, T>>);

impl<'a> SourceTree<'a> {
    pub fn new(project: &'a Host, listing: &'a Host, top: &Utf8Path, build: &Utf8Path) -> Self {
        let (top, build) = (top.to_owned(), build.to_owned());
        let (globbed, listed, matchers) = (Cache::new(), Cache::new(), Cache::new());
        SourceTree { project, listing, top, build, globbed, listed, matchers }
    }

    /// The files that a key names, each once. A generated one is an absolute path under the build
    /// directory, and others are relative to their manifest if they can be.
    pub(super) fn files(&self, table: &Table, key: &str) -> Vec<Text> {
        let files = self.unchecked_files(table, key);
        table.keep(self.missing(&files).or(()));
        files
    }

    /// The same, for a caller that asks [`SourceTree::missing`] later.
    pub(super) fn unchecked_files(&self, table: &Table, key: &str) -> Vec<Text> {
        let entries = table.one_or_more(key);
        let mut files: Vec<Text> = Vec::with_capacity(entries.len());
        // For each name that is taken out, how many files came before its last `!`.
        let mut excluded = FxHashMap::default();
        for mut entry in entries {
            let is_exclusion = entry.value.starts_with('!');
            if is_exclusion {
                entry.value.remove(0);
            }
            let count = files.len();
            if self.tidy(&mut entry) {
                table.state().generated_inputs.borrow_mut().push(entry.clone());
                files.push(entry);
            } else if is_pattern(entry.as_str()) && !self.is_literal(&entry) {
                match self.glob(table, &entry, is_exclusion) {
                    Some(found) => files.extend(found),
                    // Its extension still says which compiler may be needed.
                    None if table.state().is_draft => files.push(entry),
                    None => {}
                }
            } else {
                files.push(entry);
            }
            if is_exclusion {
                excluded.extend(files.drain(count..).map(|file| (file.value, count)));
            }
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(files.len(), Default::default());
        let stays = files.iter().enumerate().map(|(at, file)| {
            excluded.get(&file.value).is_none_or(|count| at >= *count) && seen.insert(file.as_str())
        });
        let mut stays = stays.collect_vec().into_iter();
        files.retain(|_| stays.next() == Some(true));
        files
    }

    /// A problem for each file that is not there, or whose path Ninja cannot carry.
    pub fn missing<'t>(&self, files: impl IntoIterator<Item = &'t Text>) -> Error {
        let (mut problems, mut path) = (Error::default(), String::new());
        for file in files.into_iter().filter(|file| !self.is_generated(file)) {
            path.clear();
            if !file.value.starts_with('/') {
                path.extend([file.folder(), "/"]);
            }
            path.push_str(file.as_str());
            let (folder, name) = path.rsplit_once('/').unwrap_or_default();
            let entries = self.entries(folder);
            let found = entries.binary_search_by(|(known, _)| known.as_str().cmp(name));
            // A folder may let us open its files and yet not list them.
            if found.is_ok_and(|at| entries[at].1.is_file()) || self.listing.is_file(path.as_ref())
            {
                problems.keep(paths::carried(file));
            } else {
                let others = entries.iter().map(|(other, _)| other.as_str());
                problems.add_with(|| {
                    let error = file.error(format!("there is no file {}", file.path()));
                    error.suggest(name, others.filter(|other| *other != name))
                });
            }
        }
        problems
    }

    /// Lists the folders of those entries that plainly lie below `home`.
    pub(super) fn list_ahead<'e>(&self, home: &Utf8Path, entries: impl Iterator<Item = &'e str>) {
        let folders = entries.filter_map(|entry| Some(entry.rsplit_once('/')?.0)).dedup();
        for folder in folders.filter(|it| !it.contains(['$', '!', '.']) && !is_pattern(it)) {
            self.entries(&format!("{home}/{folder}"));
        }
    }

    fn entries(&self, folder: &str) -> Listing {
        self.listed.get(folder, || self.listing.entries(folder.into()).into())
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
        let depth =
            |folder: &Utf8Path| path.strip_prefix(folder).ok().map(|_| folder.as_str().len());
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

    fn glob(&self, table: &Table, entry: &Text, may_be_empty: bool) -> Option<Vec<Text>> {
        table.keep(paths::check_length(entry))?;
        let mut parts: Vec<&str> = Utf8Path::new(&entry.value).iter().collect();
        parts.dedup_by(|a, b| *a == "**" && *b == "**");
        if parts.last() == Some(&"**") {
            parts.push("*");
        }
        let search = Search { tree: self, table, entry };
        let mut found = vec![Utf8PathBuf::new()];
        for (index, part) in parts.iter().copied().enumerate() {
            let is_last = index + 1 == parts.len();
            found = match part {
                "**" => search.descend(found)?,
                _ if is_last || is_pattern(part) => search.select(&found, part, is_last)?,
                _ => found.iter().map(|folder| folder.join(part)).collect(),
            };
            search.grow(limits::list_bytes(&found))?;
        }
        if found.is_empty() && !may_be_empty {
            let error = entry.error(format!("`{}` matches no file", entry.value));
            table.report(error.help(format!("patterns start at {}", entry.folder())));
            return None;
        }
        Some(
            found
                .into_iter()
                .map(String::from)
                .sorted_unstable()
                .map(|it| entry.with(it))
                .collect(),
        )
    }
}

/// The expansion of one glob. Its steps give `None` after a problem.
struct Search<'a> {
    tree: &'a SourceTree<'a>,
    table: &'a Table<'a>,
    entry: &'a Text,
}

impl Search<'_> {
    /// The files, or else the folders, in `folders` whose name fits `pattern`.
    fn select(
        &self,
        folders: &[Utf8PathBuf],
        pattern: &str,
        wants_files: bool,
    ) -> Option<Vec<Utf8PathBuf>> {
        let SourceTree { listing, build, matchers, .. } = self.tree;
        let matcher = matchers.get(pattern, || {
            self.grow(TABLE_BYTES * 2);
            matcher(pattern).map(Arc::new)
        });
        let matcher = self.table.keep(matcher.map_err(|error| error.at(&self.entry.place)))?;
        let mut found = Vec::new();
        for folder in folders {
            let (full, entries) = self.list(folder)?;
            for (name, kind) in entries.iter() {
                let is_wanted = || match kind.is_symlink() {
                    true if wants_files => listing.is_file(&full.join(name)),
                    true => listing.is_dir(&full.join(name)),
                    false if wants_files => kind.is_file(),
                    false => kind.is_dir() && full.join(name) != *build,
                };
                // Hidden entries, such as an editor's lock files, match only if asked for.
                let is_seen = !name.starts_with('.') || pattern.starts_with('.');
                if is_seen && matcher.is_match(name) && is_wanted() {
                    found.push(folder.join(name));
                }
            }
        }
        Some(found)
    }

    /// `folders` and all below them. Symlinks are not followed, so a loop cannot trap us.
    fn descend(&self, mut folders: Vec<Utf8PathBuf>) -> Option<Vec<Utf8PathBuf>> {
        let mut found = FxHashSet::default();
        while let Some(folder) = folders.pop() {
            let (full, entries) = self.list(&folder)?;
            let is_build = entries.iter().any(|(name, _)| BUILD_MARKS.contains(&name.as_str()));
            if (folder == "" || !is_build) && found.insert(folder.clone()) {
                let below = entries.iter().filter(|(name, kind)| {
                    kind.is_dir() && !name.starts_with('.') && full.join(name) != self.tree.build
                });
                folders.extend(below.map(|(name, _)| folder.join(name)));
            }
        }
        Some(found.into_iter().collect())
    }

    /// The full path of a folder, and what it holds.
    fn list(&self, folder: &Utf8Path) -> Option<(Utf8PathBuf, Listing)> {
        let full: Utf8PathBuf = Utf8Path::new(self.entry.folder()).iter().chain(folder).collect();
        let entries = self.tree.globbed.get(full.as_str(), || {
            self.grow(TABLE_BYTES / 2);
            let entries = Listing::from(self.tree.project.entries(&full));
            self.tree.listed.get(full.as_str(), || entries.clone());
            entries
        });
        self.grow(entries.len())?;
        Some((full, entries))
    }

    fn grow(&self, bytes: usize) -> Option<()> {
        self.table.state().grow(bytes, &self.entry.place)
    }
}

impl<T: Clone> Cache<T> {
    fn new() -> Cache<T> {
        Cache(Mutex::default())
    }

    fn get(&self, key: &str, make: impl FnOnce() -> T) -> T {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known.get(key) {
            return value.clone();
        }
        known.entry(key.to_owned()).or_insert_with(make).clone()
    }
}

/// A set of one, which needs no regular expression for the usual `*.c`, and fails without a panic.
pub(super) fn matcher(pattern: &str) -> Result<GlobSet> {
    if pattern.len() > LONGEST_PATH {
        return Err(Error::new(format!("a pattern is at most {LONGEST_PATH} bytes long")));
    }
    let glob = GlobBuilder::new(pattern).build();
    glob.and_then(|glob| GlobSet::new([glob])).map_err(|error| Error::new(error.to_string()))
}

fn is_pattern(text: &str) -> bool {
    has_byte(text, |byte| matches!(byte, b'*' | b'?' | b'['))
}
