//! From the commands of a test to the files that must travel with it.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::files::{Files, children};
use super::listing::{Command, Test};
use super::privacy::Private;
use crate::error::{Result, say};
use crate::lexical;
use crate::runner::words::{self, Mention};

pub const LARGEST_SCRIPT: u64 = 1 << 20;

/// `needs.json`. `offconf_cluster.lacks` makes the test unresolved unless they are met.
#[derive(Default, Serialize)]
pub struct Needs {
    /// What its commands name and this machine has, spelt as they do.
    pub paths: BTreeSet<Utf8PathBuf>,
    /// Why no node can run it from this bundle.
    pub refusal: Option<String>,
    /// Why a failure of it may be the bundle's fault.
    pub doubt: Option<String>,
    /// Names that it may put together as it runs, by the folder under which they would lie.
    #[serde(skip)]
    hints: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
    /// The folders among those paths, which it may read from end to end.
    #[serde(skip)]
    folders: BTreeSet<Utf8PathBuf>,
}

pub struct Finder<'a> {
    pub files: &'a mut Files,
    /// The folder of the manifest.
    pub project: &'a Utf8Path,
    /// The settings of the test's suite, as text. Paths from there are no sign of a need.
    pub given: &'a str,
    /// Where tests run, if all that lies there is made afresh.
    pub scratch: Option<Utf8PathBuf>,
}

/// Takes the names of tests, each with what is to be said of it, and says each thing once.
pub fn warn_of(tests: impl IntoIterator<Item = (String, String)>) {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    tests.into_iter().for_each(|(name, warning)| names.entry(warning).or_default().push(name));
    for (warning, names) in names {
        let more =
            if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        say(format_args!("warning: {}{more} {warning}", names[0]));
    }
}

impl Needs {
    pub const NAME: &'static str = "needs.json";

    /// Notes that the test may use a file of this name, in its folder or below.
    fn hint(&mut self, path: &Utf8Path) {
        if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
            self.hints.entry(folder.to_owned()).or_default().insert(name.to_owned());
        }
    }

    /// To be called once every test has named its files.
    pub fn check_left_behind(&mut self, files: &Files) {
        for (folder, names) in &self.hints {
            for (path, reason) in files.left_behind(folder) {
                if path.file_name().is_some_and(|name| names.contains(name)) {
                    self.refusal.get_or_insert(format!(
                        "it may need {path}, which is not in the bundle, since {reason}; \
                         name that file in a run line"
                    ));
                }
            }
        }
        for folder in &self.folders {
            if let Some((path, reason)) = files.left_behind(folder).next() {
                self.refusal.get_or_insert(format!(
                    "it names the folder {folder}, and {path} is not in the bundle, since {reason}; \
                     name that file in the test, or move it"
                ));
            }
        }
    }
}

impl Finder<'_> {
    pub fn needs_of(&mut self, test: &Test) -> Result<Needs> {
        let mut needs = Needs::default();
        // Where the test has gone with `cd`, unless that is among its own files.
        let mut here: Option<Utf8PathBuf> = None;
        for Command { is_tool, words } in &test.commands {
            if let [program, folder, ..] = words.as_slice()
                && (program == "cd" || program == "pushd")
            {
                here = Some(here.unwrap_or_default().join(folder));
                here = here.filter(|folder| folder.is_absolute() && !self.is_scratch(folder));
                here.iter().try_for_each(|folder| self.enter(folder, &mut needs))?;
                continue;
            }
            for word in words {
                let relative = here.iter().flat_map(|here| words::relative_mentions(word, here));
                for mention in words::mentions(word).into_iter().chain(relative) {
                    match mention {
                        Mention::Whole(path) | Mention::Start(path) if *is_tool => {
                            self.follow_move(&path);
                        }
                        Mention::Whole(path) => self.need(&path, &mut needs)?,
                        Mention::Start(start) => self.offer_all_from(&start, &mut needs)?,
                    }
                }
            }
        }
        let mut texts = needs.paths.clone();
        texts.insert(test.source.clone());
        texts.iter().try_for_each(|path| self.read_text(path, &mut needs))?;
        for mention in test.values.iter().flat_map(|value| words::mentions(value)) {
            if let Mention::Whole(path) = mention
                && !self.files.trees.contains(&path)
            {
                self.offer(&path)?;
            }
        }
        Ok(needs)
    }

    /// Takes a file that a config may want, unless it is private.
    pub fn offer(&mut self, path: &Utf8Path) -> Result<()> {
        if self.is_scratch(path) { Ok(()) } else { self.files.add_if_public(path) }
    }

    /// Takes a path that something names outright, if it is the project's or lies near it.
    pub fn take(&mut self, path: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
        let tidy = lexical::tidy(path);
        if self.is_scratch(path) {
            return Ok(None);
        }
        // A way from the project through `..` must lead somewhere in the bundle.
        let is_near = self.is_near(&tidy) || self.starts_in_project(path);
        if !self.files.holds(&tidy) && is_near && !self.is_above_project(&tidy) && tidy.exists() {
            self.files.trees.insert(tidy.clone());
            self.files.named.insert(tidy, Private::Outside);
        }
        self.files.add_named(path)
    }

    fn need(&mut self, path: &Utf8Path, needs: &mut Needs) -> Result<()> {
        let tidy = lexical::tidy(path);
        let is_special = !(path.is_file() || path.is_dir()) || tidy.starts_with("/proc");
        if self.is_scratch(path) || is_special || (self.is_given(path) && !self.files.holds(path)) {
            return Ok(());
        }
        if self.is_above_project(&tidy) && self.starts_in_project(path) {
            let refusal = format!("it names {tidy}, which holds more than the project");
            needs.refusal.get_or_insert(refusal);
        }
        needs.folders.extend(self.take(path)?.filter(|taken| taken.is_dir()));
        needs.paths.insert(path.to_owned());
        Ok(())
    }

    /// A program or a script may build a name from its own place, as in `$(dirname $0)/../data`.
    /// That is only a hint, so it brings nothing private.
    fn read_text(&mut self, path: &Utf8Path, needs: &mut Needs) -> Result<()> {
        let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SCRIPT);
        if !is_small || !self.files.holds(path) {
            return Ok(());
        }
        let text = std::fs::read_to_string(path).unwrap_or_default();
        for name in words::file_names(&text) {
            for part in name.split('/').filter(|part| !matches!(*part, "" | "." | "..")) {
                needs.hint(&path.with_file_name(part));
            }
            if let Some(start) = name.find("../") {
                let near = lexical::tidy(&path.with_file_name(&name[start..]));
                if near.exists() && !path.starts_with(&near) {
                    self.offer(&near)?;
                    needs.hint(&near);
                }
            }
        }
        Ok(())
    }

    /// What a command does in its folder shows in its words only in part.
    fn enter(&mut self, folder: &Utf8Path, needs: &mut Needs) -> Result<()> {
        if folder.is_dir() {
            self.take(folder)?;
            needs.paths.insert(folder.to_owned());
        }
        Ok(())
    }

    fn offer_all_from(&mut self, start: &Utf8Path, needs: &mut Needs) -> Result<()> {
        let (folder, name) = start.as_str().rsplit_once('/').unwrap_or_default();
        let folder = Utf8Path::new(folder);
        if self.is_scratch(start) || !self.files.holds(&lexical::tidy(folder)) || !folder.is_dir() {
            return Ok(());
        }
        for path in children(folder)? {
            if path.file_name().is_some_and(|one| one.starts_with(name)) {
                self.offer(&path)?;
                needs.hint(&lexical::tidy(&path));
            }
        }
        Ok(())
    }

    /// A config may work a path out from its own place. In the bundle it then spells another one,
    /// which must be known as the same, though nothing there is packed.
    fn follow_move(&mut self, path: &Utf8Path) {
        let is_top_folder = path.iter().count() <= 2;
        if !self.starts_in_project(path) && !is_top_folder && self.is_near(path) {
            self.files.places.insert(lexical::tidy(path));
        }
    }

    fn is_near(&self, path: &Utf8Path) -> bool {
        let top: Utf8PathBuf = self.project.iter().take(2).collect();
        let is_sibling = self.project.parent().is_some_and(|it| it != "/" && path.starts_with(it));
        let is_systems = ["/usr", "/opt", "/var"].contains(&top.as_str());
        (is_sibling || (path.starts_with(&top) && !is_systems)) && !self.is_given(path)
    }

    fn starts_in_project(&self, path: &Utf8Path) -> bool {
        self.files.holds(path)
    }

    pub fn is_above_project(&self, path: &Utf8Path) -> bool {
        !self.files.holds(path) && self.project.starts_with(path)
    }

    fn is_given(&self, path: &Utf8Path) -> bool {
        let mut folders = path.ancestors().take_while(|one| !self.project.starts_with(one));
        folders.any(|one| self.given.contains(&format!("{one}\"")))
    }

    fn is_scratch(&self, path: &Utf8Path) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| lexical::tidy(path).starts_with(scratch))
    }
}
