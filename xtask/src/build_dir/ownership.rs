//! Which files of a build directory offconf made, and may therefore replace or remove.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;

use camino::Utf8Path;
use offconf_probes::host::Stamp;
use rustc_hash::FxHashSet;

use super::files::remove;
use super::freshness::{History, Steps};
use super::{BuildDir, PRIVATE, Saved, State, has_our_ninja_file};
use crate::error::{Error, Result, say};
use crate::fortran::Listing;
use crate::lexical;

pub struct Ownership<'a> {
    dir: &'a BuildDir,
    /// There was a configuration before.
    pub was_configured: bool,
    /// What the last configure wrote, unless both lists of that are lost.
    written: Option<BTreeSet<String>>,
    /// Has the stamps that those files were left with.
    state: Option<&'a State>,
    /// The outputs that are no longer made.
    leftovers: BTreeSet<String>,
    /// A CMake project makes empty folders on purpose.
    keeps_folders: bool,
    /// Among the sources, a file is never taken for a command's by its time or by its name alone.
    is_among_sources: bool,
    history: OnceCell<History>,
}

impl<'a> Ownership<'a> {
    pub fn new(
        dir: &'a BuildDir,
        saved: Option<&Saved>,
        state: Option<&'a State>,
    ) -> Ownership<'a> {
        let written = match (saved, state) {
            (Some(saved), _) => Some(saved.made.clone()),
            (None, Some(state)) => Some(state.outputs.keys().cloned().collect()),
            (None, None) => None,
        };
        let has_options = dir.path.join(super::saved::PATH).exists();
        let was_configured = written.is_some() || has_options || has_our_ninja_file(&dir.path);
        Ownership {
            dir,
            was_configured,
            written: if was_configured { written } else { Some(BTreeSet::new()) },
            state,
            leftovers: BTreeSet::new(),
            keeps_folders: dir.path.join("CMakeCache.txt").exists(),
            is_among_sources: saved.is_some_and(Saved::builds_among_sources),
            history: OnceCell::new(),
        }
    }

    /// Works out what `new` no longer makes, and refuses it if it would replace a file of the user's.
    pub fn change_steps(&mut self, new: &Steps) -> Result<()> {
        let old = Steps::load(self.dir);
        if self.was_configured {
            self.leftovers = self.dropped(old.as_ref(), new);
        }
        let declared: FxHashSet<&str> = old.iter().flat_map(Steps::products).collect();
        let ours = new.others.iter().filter(|step| !step.is_custom);
        let mut problems = Error::default();
        for name in ours.flat_map(|step| step.outputs.iter()) {
            if declared.contains(name.as_str()) || name.starts_with('/') || self.is_free(name) {
                continue;
            }
            let history = self.history(old.as_ref());
            if !self.is_among_sources && history.is_side_effect(&self.dir.path.join(name)) {
                self.leftovers.insert(name.clone());
            } else if !self.was_configured || !(history.is_lost || history.has_made(name)) {
                problems.add(self.dir.in_the_way(name));
            }
        }
        problems.or(())
    }

    /// Refuses to let configure write over a file of the user's.
    pub(super) fn require_free(&self, name: &str) -> Result<()> {
        if self.written.is_none() || self.is_free(name) {
            Ok(())
        } else {
            Err(self.dir.in_the_way(name))
        }
    }

    /// `written` holds what the new configuration writes.
    pub(super) fn remove_leftovers(&self, written: &BTreeSet<String>) -> Result<()> {
        let all = self.written.iter().flatten().chain(&self.leftovers);
        for name in all.filter(|name| !written.contains(*name)) {
            let path = self.dir.path.join(name);
            if path.is_dir() && !path.is_symlink() {
                continue;
            }
            if self.is_replaced(name) {
                say_it_stays(&path);
                continue;
            }
            remove(&path)?;
            let folders = path.ancestors().skip(1).take(name.matches('/').count());
            for folder in folders.filter(|_| !self.keeps_folders && !name.starts_with('/')) {
                if fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Whether a file that configure wrote has become someone's work, and was not only touched.
    fn is_replaced(&self, name: &str) -> bool {
        let then = self.state.and_then(|state| *state.outputs.get(name)?);
        let stamps = then.zip(Stamp::at(&self.dir.path.join(name)));
        !name.starts_with(PRIVATE) && stamps.is_some_and(|(then, now)| then.size != now.size)
    }

    fn dropped(&self, old: Option<&Steps>, new: &Steps) -> BTreeSet<String> {
        let objects: Vec<String> = new.objects().collect();
        let kept: FxHashSet<&str> =
            objects.iter().map(String::as_str).chain(new.products()).collect();
        let is_dropped = |name: &&str| !kept.contains(name);
        let Some(old) = old else {
            let kept: FxHashSet<_> = kept.iter().map(|name| lexical::normal(name)).collect();
            let made = self.history(None).outputs();
            let inside = made.filter(|name| !name.starts_with('/') && !name.starts_with(PRIVATE));
            return inside.filter(|name| !kept.contains(*name)).map(str::to_owned).collect();
        };
        let mut dropped: BTreeSet<String> =
            old.objects().filter(|name| is_dropped(&name.as_str())).collect();
        for listing in old.listings().into_iter().filter(is_dropped) {
            dropped.extend(Listing::read(&self.dir.path.join(listing)).module_files().cloned());
        }
        for step in &old.others {
            for name in step.outputs.iter().map(String::as_str).filter(is_dropped) {
                let path = self.dir.path.join(name);
                // What a project generates into its sources may well be checked in.
                let is_in_sources = name.starts_with('/') || self.is_among_sources;
                if step.is_custom && is_in_sources || path.symlink_metadata().is_err() {
                    continue;
                }
                let history = self.history(Some(old));
                if path.is_dir() && !path.is_symlink() {
                    let is_made = |file: &String| history.is_side_effect(&self.dir.path.join(file));
                    dropped.extend(self.files_in(name).into_iter().filter(is_made));
                } else if history.has_made(name) {
                    dropped.insert(name.to_owned());
                } else {
                    say_it_stays(&path);
                }
            }
        }
        dropped
    }

    /// Whether nothing of the user's has the name, once the leftovers are gone.
    fn is_free(&self, name: &str) -> bool {
        let is_ours = |name: &str| {
            self.leftovers.contains(name)
                || self.written.as_ref().is_some_and(|all| all.contains(name))
        };
        if is_ours(name) {
            return true;
        }
        match self.dir.path.join(name).symlink_metadata() {
            Ok(file) if file.is_dir() => self.files_in(name).iter().all(|file| is_ours(file)),
            Ok(_) => false,
            Err(_) => true,
        }
    }

    /// At any depth, without following links.
    fn files_in(&self, folder: &str) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in self.dir.path.join(&folder).read_dir_utf8().into_iter().flatten().flatten()
            {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let list = if is_folder { &mut folders } else { &mut files };
                list.push(format!("{folder}/{}", entry.file_name()));
            }
        }
        files
    }

    fn history(&self, old: Option<&Steps>) -> &History {
        self.history.get_or_init(|| History::load(self.dir, old))
    }
}

fn say_it_stays(path: &Utf8Path) {
    say(format_args!("note: {path} is not what offconf made, so it stays"));
}
