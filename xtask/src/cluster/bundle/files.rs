//! The files of the project that travel, and the private ones that stay.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::earlier;
use super::privacy::{Git, Private, is_owner_only};
use crate::error::{Error, Result};
use crate::lexical;

/// What a build directory holds about the build, and so about the user's options and variables.
const BOOKKEEPING: &str = "CMakeFiles CMakeCache.txt CTestTestfile.cmake cmake_install.cmake Testing \
    DartConfiguration.tcl install_manifest.txt build.ninja plan.json compile_commands.json";
/// As in the kernel.
const MOST_LINKS: usize = 40;

pub struct Files {
    pub build: Utf8PathBuf,
    /// The source folders, and whatever tests name beside them.
    pub trees: BTreeSet<Utf8PathBuf>,
    /// Paths beside those that only build tools read. They get a place, and nothing in it.
    pub places: BTreeSet<Utf8PathBuf>,
    /// By path on this machine.
    pub items: BTreeMap<Utf8PathBuf, Item>,
    /// Private files that travel, since a test names them.
    pub named: BTreeMap<Utf8PathBuf, Private>,
    passed_over: BTreeMap<Utf8PathBuf, Private>,
    named_folders: BTreeSet<Utf8PathBuf>,
    walked: BTreeSet<(Utf8PathBuf, Take)>,
    git: Git,
}

pub enum Item {
    File,
    Folder,
    /// To this whole path, which lies in one of the trees.
    Link(Utf8PathBuf),
}

/// What is taken from a folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Take {
    Public,
    /// Also what git ignores, since it ignores the whole folder and a test names that.
    AlsoIgnored,
    /// What runs or is loaded.
    Products,
}

impl Files {
    pub fn new(build: &Utf8Path, trees: BTreeSet<Utf8PathBuf>) -> Files {
        Files {
            build: build.to_owned(),
            trees,
            places: BTreeSet::new(),
            items: BTreeMap::new(),
            named: BTreeMap::new(),
            passed_over: BTreeMap::new(),
            named_folders: BTreeSet::new(),
            walked: BTreeSet::new(),
            git: Git::default(),
        }
    }

    pub fn holds(&self, path: &Utf8Path) -> bool {
        self.tree_of(path).is_some()
    }

    /// The folders that move.
    pub fn roots(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.trees.iter().chain([&self.build])
    }

    /// The files that travel, at or under `path`, with links followed.
    pub fn taken_under(&self, path: &Utf8Path) -> Vec<Utf8PathBuf> {
        let inside = self.items.range(path.to_owned()..).take_while(|(it, _)| it.starts_with(path));
        let file = |(path, item): (&Utf8PathBuf, &Item)| match item {
            Item::File => Some(path.clone()),
            Item::Link(_) => path
                .canonicalize_utf8()
                .ok()
                .filter(|it| matches!(self.items.get(it), Some(Item::File))),
            Item::Folder => None,
        };
        inside.filter_map(file).collect()
    }

    /// Whether it travels, or never could.
    pub fn has_dealt_with(&self, path: &Utf8Path) -> bool {
        self.items.contains_key(path) || self.is_never_packed(path)
    }

    /// Takes a folder of the project, and nothing in it.
    pub fn add_folder(&mut self, folder: &Utf8Path) {
        self.reach(folder);
    }

    /// Takes all that is not private in a suite's folder.
    pub fn add_suite(&mut self, folder: &Utf8Path) -> Result<()> {
        self.reach(folder).map_or(Ok(()), |folder| self.walk(&folder, Take::Public))
    }

    /// Takes the programs, libraries and device code in a folder of the build.
    pub fn add_products(&mut self, folder: &Utf8Path) -> Result<()> {
        self.reach(folder).map_or(Ok(()), |folder| self.walk(&folder, Take::Products))
    }

    /// Takes a file or folder unless it is private.
    pub fn add_if_public(&mut self, path: &Utf8Path) -> Result<()> {
        let path = lexical::tidy(path);
        if !self.holds(&path) || self.items.contains_key(&path) || self.is_never_packed(&path) {
            return Ok(());
        }
        if let Some(reason) = self.privacy_with_folders(&path)? {
            self.passed_over.insert(path, reason);
            return Ok(());
        }
        self.reach(path.parent().unwrap_or(&path));
        self.take(&path, Take::Public)
    }

    /// Takes what a test names, private or not, and gives its path with links followed. In a
    /// folder, what is private for a reason of its own still stays.
    pub fn add_named(&mut self, path: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
        let Some(path) = self.reach(path).filter(|path| self.holds(path)) else { return Ok(None) };
        // The rest of the build directory holds the user's variables and options.
        if path == self.build {
            return Ok(None);
        }
        self.list_if_private(&path)?;
        if path.is_file() {
            self.items.insert(path.clone(), Item::File);
        } else if path.is_dir() && !self.named_folders.contains(&path) {
            self.named_folders.insert(path.clone());
            let is_ignored = !path.starts_with(&self.build) && self.git.ignores_folder(&path)?;
            if is_ignored {
                self.named.entry(path.clone()).or_insert(Private::Ignored);
            } else if self.named.get(&path) == Some(&Private::Ignored) {
                // git also lists a folder whose files it all ignores, and those stay.
                self.named.remove(&path);
            }
            self.walk(&path, if is_ignored { Take::AlsoIgnored } else { Take::Public })?;
        }
        Ok(Some(path))
    }

    /// Puts a file that travels in the summary, if it is private.
    pub fn list_if_private(&mut self, path: &Utf8Path) -> Result<()> {
        if self.holds(path)
            && let Some(reason) = self.privacy_with_folders(path)?
        {
            self.named.entry(path.to_owned()).or_insert(reason);
        }
        Ok(())
    }

    /// The private files under `folder` that did not travel.
    pub fn left_behind<'a>(
        &'a self,
        folder: &'a Utf8Path,
    ) -> impl Iterator<Item = (&'a Utf8PathBuf, &'a Private)> {
        let from = self.passed_over.range(folder.to_owned()..);
        let inside = from.take_while(move |(path, _)| path.starts_with(folder));
        inside.filter(|(path, _)| !self.items.contains_key(*path))
    }

    fn tree_of<'a>(&self, path: &'a Utf8Path) -> Option<&'a Utf8Path> {
        path.ancestors().find(|folder| *folder == self.build || self.trees.contains(*folder))
    }

    /// Takes the folders and links on the way to a path, so that it can be spelt the same way in
    /// the bundle. A link out of the project is taken for what it leads to.
    fn reach(&mut self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let steps = |path: &Utf8Path| Vec::from_iter(path.iter().rev().map(str::to_owned));
        let (mut ahead, mut at, mut links) = (steps(path), Utf8PathBuf::new(), 0);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                at.pop();
                continue;
            }
            at.push(name);
            if !self.holds(&at) {
                continue;
            }
            if let Some(target) = self.link_in_project(&at) {
                links += 1;
                if links > MOST_LINKS {
                    return None;
                }
                ahead.extend(steps(&target));
                self.items.insert(at.clone(), Item::Link(target));
            } else if at.is_dir() {
                self.items.insert(at.clone(), Item::Folder);
            }
        }
        at.exists().then_some(at)
    }

    fn link_in_project(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let target = lexical::tidy(&path.parent()?.join(path.read_link_utf8().ok()?));
        let real = path.canonicalize_utf8().ok();
        if self.holds(&target) && target.canonicalize_utf8().ok() == real {
            return Some(target);
        }
        real.filter(|real| self.holds(real))
    }

    fn walk(&mut self, folder: &Utf8Path, take: Take) -> Result<()> {
        if !self.walked.insert((folder.to_owned(), take)) {
            return Ok(());
        }
        for path in children(folder)? {
            let is_for_linking = matches!(path.extension(), Some("a" | "o"));
            if self.is_never_packed(&path) || (take == Take::Products && is_for_linking) {
                continue;
            }
            match self.privacy(&path, take)? {
                None => self.take(&path, take)?,
                Some(_) if take == Take::Products => {}
                Some(reason) => drop(self.passed_over.insert(path, reason)),
            }
        }
        Ok(())
    }

    fn take(&mut self, path: &Utf8Path, take: Take) -> Result<()> {
        if let Some(target) = self.link_in_project(path) {
            self.items.insert(path.to_owned(), Item::Link(target.clone()));
            // A link to a folder above it would bring the whole project.
            if !path.starts_with(&target) {
                self.add_if_public(&target)?;
            }
        } else if path.is_dir() {
            self.items.insert(path.to_owned(), Item::Folder);
            self.walk(path, take)?;
        } else if path.is_file() {
            self.items.insert(path.to_owned(), Item::File);
        }
        Ok(())
    }

    fn is_never_packed(&self, path: &Utf8Path) -> bool {
        let is_other_tools = matches!(path.file_name(), Some(".git" | "__pycache__"));
        let is_a_build = path == self.build || path.join(".offconf").is_dir();
        let is_bookkeeping = path.strip_prefix(&self.build).is_ok_and(|inside| {
            inside.iter().any(|part| BOOKKEEPING.split(' ').any(|name| name == part))
        });
        is_other_tools || is_bookkeeping || is_a_build || earlier::is_bundle(path)
    }

    /// What tells against this file or folder itself.
    fn privacy(&mut self, path: &Utf8Path, take: Take) -> Result<Option<Private>> {
        let tree = self.tree_of(path).unwrap_or(path);
        if path.is_symlink() && self.link_in_project(path).is_none() {
            return Ok(Some(Private::LinkedOut));
        }
        // Under a strict umask, all that is built is like that.
        let is_as_built = tree == self.build && is_owner_only(&tree.join("build.ninja"));
        if !path.is_symlink() && is_owner_only(path) && !is_as_built {
            return Ok(Some(Private::OwnerOnly));
        }
        let mut objection = None;
        if tree != self.build && take != Take::AlsoIgnored {
            objection = self.git.objection(path, tree)?;
        } else if path.file_name().is_some_and(|name| name.starts_with('.')) {
            objection = Some(Private::Hidden);
        }
        Ok(objection)
    }

    fn privacy_with_folders(&mut self, path: &Utf8Path) -> Result<Option<Private>> {
        let tree = self.tree_of(path).unwrap_or(path);
        for one in path.ancestors().take_while(|one| *one != tree) {
            if let Some(reason) = self.privacy(one, Take::Public)? {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }
}

pub fn children(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let entries = folder.read_dir_utf8().and_then(|entries| {
        entries.map(|entry| Ok(entry?.into_path())).collect::<std::io::Result<Vec<_>>>()
    });
    let mut paths = entries.map_err(|error| Error::io("pack", folder, error))?;
    paths.sort();
    Ok(paths)
}
